"""The health of the service behind a client."""

from typing import Literal

from autodecision.schemas.base import Record


class Stall(Record):
    """A step that Temporal keeps trying, with the reason of its last failure."""

    run: str
    step: str
    attempt: int
    reason: str


class ServiceStatus(Record):
    local: bool
    """False when Temporal's own settings name a cluster. The pids are then None."""
    address: str | None = None
    namespace: str = "default"
    ui_url: str | None = None
    server_pid: int | None = None
    worker_pid: int | None = None
    ollama_pid: int | None = None
    web_url: str | None = None
    web_pid: int | None = None
    """Of the web app that `web` started in the background, also beside a cluster."""
    workers: list[str] = []
    """Each as PID@HOST. A cluster goes on naming a worker for a few minutes after its end."""
    running: int = 0
    """Unfinished runs that are not at a gate."""
    waiting: int = 0
    awaited: dict[str, list[str]] = {}
    """By run, the colleagues that it waits for."""
    stalls: list[Stall] = []
    logs: str | None = None


Level = Literal["ok", "warning", "problem"]
Verdict = tuple[Level, str]


class Finding(Record):
    """One line of `doctor`."""

    subject: str
    level: Level
    detail: str
    cost_usd: float | None = None
    """What a live check cost. None for other checks, and where a price is unknown."""


class WebApp(Record):
    """Where the web app is."""

    url: str
    """A link that signs the home's owner in, for an hour."""
    address: str
    public_url: str | None = None
    pid: int | None = None
