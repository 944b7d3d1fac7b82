"""Keeping the index in step with the files, whatever has happened to it."""

import asyncio
import hashlib
import sqlite3
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from autodecision import __version__
from autodecision.errors import DamagedFile
from autodecision.providers.embedding.files import SENTENCE_MODEL
from autodecision.schemas.journal import AnyEvent
from autodecision.store.base import Store
from autodecision.store.journal.events import EVENTS, event_ids, read_event
from autodecision.store.journal.index import Index
from autodecision.store.plugin import read_plugin_journal

_T = TypeVar("_T")
AT_ONCE = 200
INDEXES = "cache/index-"
# Listing a long journal for each of many runs would cost more than the runs do.
_FRESH_SECONDS_PER_EVENT = 0.0002


class IndexedEvents:
    def __init__(self, store: Store, home: Path, warn: Callable[[str], None]) -> None:
        self.store, self.home, self.warn = store, home, warn
        # Another version may index other words, two models' vectors cannot be compared, and one
        # home may serve several stores.
        made_from = f"{__version__} {SENTENCE_MODEL} {store.location(EVENTS)}"
        mark = hashlib.sha256(made_from.encode()).hexdigest()[:12]
        self._path = home / f"{INDEXES}{mark}.sqlite"
        self._from_plugin: dict[str, AnyEvent] = {}
        self._fresh_until = 0.0
        self._had_home = False
        self._catching_up = asyncio.Lock()

    async def consult(self, ask: Callable[[Index], Awaitable[_T]]) -> _T:
        """A damaged index is built again. One that is locked or cannot be kept is done without."""
        for _ in range(2):
            try:
                if not self._had_home:  # Later, a missing home is one that was moved.
                    self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
                    self._had_home = True
                self._path.parent.mkdir(mode=0o700, exist_ok=True)
                return await self._consult(str(self._path), ask)
            except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
                if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                    break
                with suppress(OSError):
                    self._path.unlink()
        return await self._consult(":memory:", ask)

    async def read(self, ids: Sequence[str]) -> list[AnyEvent]:
        """From the files themselves, less those that are damaged."""
        return await read_each(ids, self._event, self.warn)

    async def ids(self) -> list[str]:
        self._from_plugin, damage = await read_plugin_journal(self.store)
        for message in damage:
            self.warn(message)
        return list(dict.fromkeys([*await event_ids(self.store), *self._from_plugin]))

    async def _consult(self, place: str, ask: Callable[[Index], Awaitable[_T]]) -> _T:
        with closing(Index(place)) as index:
            async with self._catching_up:
                if index.prepare() or time.monotonic() >= self._fresh_until:
                    await self._catch_up(index)
            return await ask(index)

    async def _catch_up(self, index: Index) -> None:
        # In this order, what another process indexes meanwhile is not taken for deleted.
        self._fresh_until, known, ids = 0, index.event_ids(), await self.ids()
        if gone := known.difference(ids):
            index.forget_events(gone)
        new = [each for each in ids if each not in known]
        for start in range(0, len(new), AT_ONCE):
            index.add_events(await self.read(new[start : start + AT_ONCE]))
        if len(ids) > AT_ONCE:
            self._fresh_until = time.monotonic() + len(ids) * _FRESH_SECONDS_PER_EVENT

    async def _event(self, event_id: str) -> AnyEvent:
        return self._from_plugin.get(event_id) or await read_event(self.store, event_id)


async def read_each(
    names: Sequence[str],
    read: Callable[[str], Awaitable[_T | None]],
    warn: Callable[[str], None] = lambda _: None,
) -> list[_T]:
    """Many at once, for a bucket's sake. What is damaged is reported, and the rest still read."""

    async def attempt(name: str) -> _T | None:
        try:
            return await read(name)
        except DamagedFile as error:
            warn(f"{error} It is left out.")
            return None

    found: list[_T] = []
    for start in range(0, len(names), AT_ONCE):
        batch = await asyncio.gather(*map(attempt, names[start : start + AT_ONCE]))
        found += [each for each in batch if each is not None]
    return found
