"""Signals by key: the message is a file in the run's folder, and Temporal carries its name."""

from typing import Any

from pydantic import Field

from autodecision.schemas.base import Record, Strict

SIGNALS = "signals"


class SignalKey(Strict):
    """Names `signals/KEY.json`. Only who may write to the store can make that file."""

    key: str = Field(pattern=r"^[A-Za-z0-9_-]{1,100}$")


class SignalQuery(Record):
    key: str | None
    """With None, all the run's signals."""


class StoredSignals(Record):
    run: str
    messages: dict[str, dict[str, Any]]
    """By key, in the order of their writing."""
