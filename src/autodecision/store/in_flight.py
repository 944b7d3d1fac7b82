"""Records in the store which calls living workers still wait for.

While a worker has calls out, it rewrites one small file each second.
"""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

from autodecision.errors import DamagedFile, StoreUnavailable
from autodecision.schemas.base import Stored
from autodecision.schemas.steps import SentCall
from autodecision.store.base import Store
from autodecision.store.parsing import find_stored
from autodecision.store.runs import RunFolder

WORKERS = "workers"
_REPORT_SECONDS = 1
_LEASE = timedelta(seconds=10)
# After a sleep or an outage of the store every report is old, and clocks may disagree.
_WATCH_SECONDS = 3
_LOOK_SECONDS = 0.2


class _Report(Stored):
    at: datetime
    calls: list[str]


class InFlight:
    """One worker's calls, from just before each is marked until its outcome is stored."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._calls: set[str] = set()

    @asynccontextmanager
    async def holding(self) -> AsyncIterator[tuple[str, str]]:
        """Gives the names of the worker's report and of one more call in it."""
        if not self._calls:
            # Each busy spell has its own file, so that the last one's removal cannot hit it.
            self._name, self._idle = uuid.uuid4().hex, asyncio.Event()
            self._reporting = asyncio.create_task(self._report(self._name, self._idle))
        self._calls.add(call := uuid.uuid4().hex)
        try:
            yield self._name, call
        finally:
            self._calls.remove(call)
            if not self._calls:
                self._idle.set()
                await asyncio.shield(self._reporting)

    async def is_abandoned(self, folder: RunFolder, path: str, sent: SentCall) -> bool:
        """Waits until the mark at `path` is gone (False), or its worker is (True)."""
        mark = await self._store.get(folder.key(path))
        alive_at, watched_since = sent.entry.started, time.monotonic()
        while mark and sent.id.encode() in mark:
            report = await _read(self._store, _key(sent.worker))
            if report and sent.id in report.calls and report.at != alive_at:
                alive_at, watched_since = report.at, time.monotonic()
            silent = time.monotonic() - watched_since > _WATCH_SECONDS
            if silent and sent.id not in self._calls and not _is_fresh(alive_at):
                if report and not _is_fresh(report.at):
                    await self._store.delete(_key(sent.worker))
                return True
            await asyncio.sleep(_LOOK_SECONDS)
            mark = await self._store.get(folder.key(path))
        return False

    async def _report(self, name: str, idle: asyncio.Event) -> None:
        while not idle.is_set():
            report = _Report(at=datetime.now(UTC), calls=list(self._calls))
            with suppress(StoreUnavailable):
                await self._store.put(_key(name), report.model_dump_json().encode())
            with suppress(TimeoutError):
                await asyncio.wait_for(idle.wait(), _REPORT_SECONDS)
        with suppress(StoreUnavailable):
            await self._store.delete(_key(name))


async def calls_in_flight(store: Store) -> int:
    """Counts the calls that living workers have sent and not stored, as of a second ago."""
    reports = [await _read(store, f"{WORKERS}/{file}") for file in await store.children(WORKERS)]
    return sum(len(report.calls) for report in reports if report and _is_fresh(report.at))


async def _read(store: Store, key: str) -> _Report | None:
    with suppress(DamagedFile):  # A power cut can leave one empty.
        return await find_stored(store, key, _Report)
    return None


def _key(name: str) -> str:
    return f"{WORKERS}/{name}.json"


def _is_fresh(at: datetime) -> bool:
    return datetime.now(UTC) - at < _LEASE
