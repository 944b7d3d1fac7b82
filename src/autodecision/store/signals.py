"""Stores the answers and steers that were sent to a run."""

import json
from contextlib import suppress
from datetime import datetime
from typing import Any

from autodecision.schemas.lifecycle import SIGNALS
from autodecision.store.runs import RunFolder


async def store_signal(folder: RunFolder, message: bytes, at: datetime, mark: str) -> str:
    """Stores it and returns its key. Keys sort by time; `mark` tells those of one moment apart."""
    key = f"{at:%Y%m%d-%H%M%S-%f}-{mark}"
    await folder.store.create(_place(folder, key), message)
    return key


async def withdraw_signal(folder: RunFolder, key: str) -> None:
    await folder.store.delete(_place(folder, key))


async def read_signals(folder: RunFolder, key: str | None) -> dict[str, dict[str, Any]]:
    """Reads one message, or all without a key. It skips a file that is no JSON object."""
    files = [key] if key else await folder.store.children(folder.key(SIGNALS))
    messages = {}
    for each in (file.removesuffix(".json") for file in files):
        with suppress(ValueError):
            message = json.loads(await folder.store.get(_place(folder, each)) or b"")
            if isinstance(message, dict):
                messages[each] = message
    return messages


def _place(folder: RunFolder, key: str) -> str:
    return folder.key(f"{SIGNALS}/{key}.json")
