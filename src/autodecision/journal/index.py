"""A SQLite index of the journal's events. It is a cache, and is rebuilt from them at need."""

import asyncio
import copy
import hashlib
import json
import sqlite3
import time
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from autodecision import __version__
from autodecision.analysis.text.words import search_terms, wording
from autodecision.errors import DamagedFile
from autodecision.journal.assumptions import Use
from autodecision.journal.events import EVENTS, can_be_recalled, event_ids, read_event
from autodecision.journal.plugin_runs import read_plugin_journal
from autodecision.journal.revisions import Lineage, first_runs
from autodecision.providers.embedding import SENTENCE_MODEL
from autodecision.registry import PROTOCOLS
from autodecision.schemas.journal import AnyEvent, Decided, JournalAssumption, Resolved
from autodecision.schemas.runs import RunState
from autodecision.store.base import Store
from autodecision.store.rights import runs_shared_with

_PATIENCE_SECONDS = 2
_TABLES = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS events (id PRIMARY KEY, entry, type, at, subject, result) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS events_by_entry ON events (entry, subject);
CREATE INDEX IF NOT EXISTS events_by_type ON events (type);
CREATE TABLE IF NOT EXISTS decisions
    (number INTEGER PRIMARY KEY, event UNIQUE, entry, run, at, due, forecasts, local,
    revises, started, owner);
CREATE INDEX IF NOT EXISTS decisions_by_run ON decisions (run);
CREATE INDEX IF NOT EXISTS revisions ON decisions (revises) WHERE revises IS NOT NULL;
CREATE TABLE IF NOT EXISTS uses (decision, id, statement, wording);
CREATE INDEX IF NOT EXISTS uses_by_id ON uses (id);
CREATE INDEX IF NOT EXISTS uses_by_wording ON uses (wording);
CREATE TABLE IF NOT EXISTS runs (name PRIMARY KEY, created, protocol, question, status, owner);
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5 (question, options);
CREATE TABLE IF NOT EXISTS vectors (decision INTEGER PRIMARY KEY, question, vector);
CREATE INDEX IF NOT EXISTS vectors_missing ON vectors (decision) WHERE vector IS NULL;
PRAGMA user_version = 1;
COMMIT;
"""
_GIVEN = "(SELECT value FROM json_each(?))"
_T = TypeVar("_T")
AT_ONCE = 200
INDEXES = "cache/index-"
# Listing a long journal for each of many runs would cost more than the runs do.
_FRESH_SECONDS_PER_EVENT = 0.0002


class Index:
    """One open connection to the index, with its queries."""

    def __init__(self, place: str) -> None:
        self._db = sqlite3.connect(place, timeout=_PATIENCE_SECONDS, isolation_level=None)
        self.show_only(lambda run, owner: True)

    def show_only(self, seen: Callable[[str, str], bool]) -> None:
        """Limits what is asked from now on to the runs for whose name and owner `seen` holds."""
        self.seen = seen
        self._db.create_function("seen", 2, seen)

    def close(self) -> None:
        self._db.close()

    def prepare(self) -> bool:
        """Creates the tables if they are missing, and returns whether they were."""
        self._db.execute("PRAGMA synchronous = OFF")
        # When another machine deletes a run, its text must leave this file too.
        self._db.execute("PRAGMA secure_delete = ON")
        if is_new := not self._column("PRAGMA user_version")[0]:
            self._db.executescript(_TABLES)
        return is_new

    def event_ids(self) -> set[str]:
        return set(self._column("SELECT id FROM events"))

    def add_events(self, events: Iterable[AnyEvent]) -> None:
        with self._writing():
            for event in events:
                said = (
                    (event.subject, event.result) if isinstance(event, Resolved) else (None, None)
                )
                row = (event.id, event.entry, event.type, event.at.timestamp(), *said)
                added = self._db.execute("INSERT OR IGNORE INTO events VALUES (?,?,?,?,?,?)", row)
                if added.rowcount and isinstance(event, Decided):
                    self._add_decision(event)

    def forget_events(self, ids: Collection[str]) -> None:
        numbers = f"(SELECT number FROM decisions WHERE event IN {_GIVEN})"
        with self._writing():
            for rows in (
                f"uses WHERE decision IN {numbers}",
                f"vectors WHERE decision IN {numbers}",
                f"terms WHERE rowid IN {numbers}",
                f"runs WHERE name IN (SELECT run FROM decisions WHERE event IN {_GIVEN})",
                f"decisions WHERE event IN {_GIVEN}",
                f"events WHERE id IN {_GIVEN}",
            ):
                self._db.execute(f"DELETE FROM {rows}", [_given(ids)])
            self._db.execute("INSERT INTO terms (terms) VALUES ('rebuild')")

    def forget_runs(self, names: Collection[str]) -> None:
        self._db.execute(f"DELETE FROM runs WHERE name IN {_GIVEN}", [_given(names)])

    def events_of(self, entries: Collection[str]) -> list[str]:
        return self._column(f"SELECT id FROM events WHERE entry IN {_GIVEN}", _given(entries))

    def newest(self, limit: int | None) -> list[str]:
        query = "SELECT entry FROM decisions WHERE seen(run, owner) GROUP BY entry"
        return self._column(f"{query} ORDER BY max(at) DESC, entry DESC LIMIT ?", limit or -1)

    def of_run(self, run: str) -> list[str]:
        return self._column("SELECT entry FROM decisions WHERE run = ?", run)

    def due_by(self, day: date) -> list[str]:
        """Returns the entries whose first date has come, whatever was settled since."""
        query = "SELECT entry FROM decisions WHERE due <= ? ORDER BY due DESC, at DESC"
        return list(dict.fromkeys(self._column(query, day.isoformat())))

    def followed_up(self) -> list[str]:
        query = "SELECT DISTINCT entry FROM events WHERE type IN ('choice', 'resolution', 'actual')"
        return list({*self._column(query), *self.families()})

    def measured(self) -> list[str]:
        return self._column("SELECT DISTINCT entry FROM events WHERE type = 'actual'")

    def families(self) -> dict[str, str]:
        """Returns, for each entry that revises or was revised, the key that its versions share."""
        query = """
            SELECT entry, run, revises, started FROM decisions
            WHERE revises IS NOT NULL AND seen(run, owner) UNION
            SELECT entry, run, revises, started FROM decisions
            WHERE run IN (SELECT revises FROM decisions WHERE revises IS NOT NULL)
            AND seen(run, owner)
        """
        return first_runs(list(map(Lineage._make, self._db.execute(query))))

    def forecasts_made(self) -> int:
        return int(self._column("SELECT total(forecasts) FROM decisions WHERE seen(run, owner)")[0])

    def matching(self, question: str, limit: int, *, with_local: bool) -> dict[str, float]:
        """Returns entries with their BM25 scores, the best and then the newest first."""
        match = " OR ".join(f'"{term}"' for term in search_terms(question))
        query = """
            SELECT entry, -bm25(terms, 1, 0.3) FROM terms JOIN decisions ON number = terms.rowid
            WHERE terms MATCH ? AND local <= ? AND seen(run, owner) ORDER BY 2 DESC, at DESC LIMIT ?
        """
        return dict(self._db.execute(query, (match, with_local, limit))) if match else {}

    def can_recall(self, count: int) -> bool:
        """Tells whether at least `count` decisions can be recalled."""
        return bool(self._column("SELECT 1 FROM vectors LIMIT 1 OFFSET ?", count - 1))

    def without_vectors(self, limit: int) -> dict[int, str]:
        query = "SELECT decision, question FROM vectors WHERE vector IS NULL ORDER BY 1 DESC"
        return dict(self._db.execute(f"{query} LIMIT ?", [limit]))

    def add_vectors(self, vectors: dict[int, bytes]) -> None:
        with self._writing():
            pairs = [(vector, number) for number, vector in vectors.items()]
            self._db.executemany("UPDATE vectors SET vector = ? WHERE decision = ?", pairs)

    def vectors(self, *, with_local: bool) -> dict[str, bytes]:
        query = """
            SELECT entry, vector FROM vectors JOIN decisions ON number = decision
            WHERE vector IS NOT NULL AND local <= ? AND seen(run, owner) ORDER BY decision DESC
        """
        return dict(self._db.execute(query, [with_local]))

    def uses(
        self, like: Collection[JournalAssumption] | None = None, *, with_local: bool = True
    ) -> list[Use]:
        """Returns the uses of assumptions, the oldest first; with `like`, only of similar ones."""
        query = """
            SELECT entry, run, id, statement, wording, (
                SELECT result FROM events WHERE entry = decisions.entry AND subject = uses.id
                ORDER BY at DESC, id DESC LIMIT 1
            ) FROM uses JOIN decisions ON number = decision WHERE local <= ? AND seen(run, owner)
        """
        values: list[object] = [with_local]
        if like is not None:
            query += f" AND (id IN {_GIVEN} OR wording IN {_GIVEN})"
            values += [_given(e.id for e in like), _given(wording(e.statement) for e in like)]
        rows, families = (
            self._db.execute(f"{query} ORDER BY at, entry, id", values),
            self.families(),
        )
        return [Use(families.get(entry, entry), *rest) for entry, *rest in rows]

    def has_resolutions(self) -> bool:
        return bool(self._column("SELECT 1 FROM events WHERE type = 'resolution' LIMIT 1"))

    def run_names(self) -> set[str]:
        return set(self._column("SELECT name FROM runs"))

    def add_runs(self, states: Iterable[RunState]) -> None:
        with self._writing():
            for each in states:
                self._add_run(each.name, each.created.timestamp(), each, each.status)

    def runs(
        self, status: str | None, protocol: str | None, words: str, *, unlisted: bool = False
    ) -> list[str]:
        """Returns runs' names, the newest first. A status that can still change excludes none."""
        query = """
            SELECT name FROM runs
            WHERE (?1 IS NULL OR status NOT IN ('done', 'unresolved', 'ended')
                OR (status IN (?1, 'ended') AND ?1 IN ('done', 'unresolved')))
            AND (protocol = ?2 OR ?2 IS NULL AND protocol NOT IN (SELECT value FROM json_each(?4)))
            AND instr(name || ' ' || question, ?3) AND seen(name, owner)
            ORDER BY created DESC, name
        """
        left_out = _given(n for n, each in PROTOCOLS.items() if not (each.listed or unlisted))
        return self._column(query, status, protocol, words.casefold(), left_out)

    def _add_decision(self, event: Decided) -> None:
        dates = [*(e.settles_on for e in event.forecasts), *(e.due for e in event.metrics)]
        days = filter(None, [event.review_date, *dates])
        due = min((day.isoformat() for day in days), default=None)
        row = (event.id, event.entry, event.run, event.at.timestamp(), due, len(event.forecasts))
        number = self._db.execute(
            "INSERT INTO decisions VALUES (NULL,?,?,?,?,?,?,?,?,?,?)",
            (*row, event.local, event.revises, event.started.timestamp(), event.owner),
        ).lastrowid
        # What a confidential decision assumed or asked cannot be found, since it is not here.
        assumed = [] if event.confidential else event.assumptions
        self._db.executemany(
            "INSERT INTO uses VALUES (?,?,?,?)",
            [(number, e.id, e.statement, wording(e.statement)) for e in assumed],
        )
        if can_be_recalled(event):
            texts = (event.question, " ".join(event.hypotheses.values()))
            self._db.execute(
                "INSERT INTO terms (rowid, question, options) VALUES (?,?,?)",
                (number, *(" ".join(search_terms(text)) for text in texts)),
            )
            self._db.execute("INSERT INTO vectors VALUES (?,?,NULL)", (number, event.question))
        # This spares `list` the reading of the run's state.
        self._add_run(event.run, event.started.timestamp(), event, "ended")

    def _add_run(self, name: str, created: float, run: RunState | Decided, status: str) -> None:
        self._db.execute(
            "REPLACE INTO runs SELECT ?1, ?2, ?3, ?4, ?5, ?6"
            " WHERE NOT EXISTS (SELECT 1 FROM runs WHERE name = ?1 AND created > ?2)",
            (name, created, run.protocol, run.question.casefold(), status, run.owner),
        )

    def _column(self, query: str, *values: object) -> list[Any]:
        return [value for (value,) in self._db.execute(query, values)]

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield


def _given(values: Iterable[str]) -> str:
    return json.dumps(list(values), ensure_ascii=False)


class IndexedEvents:
    """The journal's events in the store, with an index that is brought up to date at each use."""

    def __init__(self, store: Store, home: Path, warn: Callable[[str], None]) -> None:
        self.store, self.home, self.warn = store, home, warn
        # Another version may index other words, two models' vectors cannot be compared, and one
        # home may serve several stores.
        made_from = f"{__version__} {SENTENCE_MODEL} {store.location(EVENTS)} {_TABLES}"
        mark = hashlib.sha256(made_from.encode()).hexdigest()[:12]
        self._path = home / f"{INDEXES}{mark}.sqlite"
        self._from_plugin: dict[str, AnyEvent] = {}
        self._fresh_until = 0.0
        self._had_home = False
        self._catching_up = asyncio.Lock()
        self._whole, self._account = self, cast(str | None, None)

    def seen_by(self, account: str | None) -> Self:
        """Returns a view that holds only what the account may see. With None it holds all."""
        view = copy.copy(self)
        view._account = account
        return view

    async def consult(self, ask: Callable[[Index], Awaitable[_T]]) -> _T:
        """Runs `ask` on the index, as far as this view shows it."""
        if (account := self._account) is None:
            return await self._whole._consult_or_rebuild(ask)
        shared = await runs_shared_with(self.store, account)

        async def ask_within_view(index: Index) -> _T:
            index.show_only(lambda run, owner: owner == account or run in shared)
            return await ask(index)

        return await self._whole._consult_or_rebuild(ask_within_view)

    async def _consult_or_rebuild(self, ask: Callable[[Index], Awaitable[_T]]) -> _T:
        """Rebuilds a damaged index, and uses memory for a locked one."""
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
        """Reads events from their files, and skips those that are damaged."""
        return await read_each(ids, self._event, self.warn)

    async def ids(self) -> list[str]:
        self._whole._from_plugin, damage = await read_plugin_journal(self.store)
        for message in damage:
            self.warn(message)
        return list(dict.fromkeys([*await event_ids(self.store), *self._whole._from_plugin]))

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
        return self._whole._from_plugin.get(event_id) or await read_event(self.store, event_id)


async def read_each(
    names: Sequence[str],
    read: Callable[[str], Awaitable[_T | None]],
    warn: Callable[[str], None] = lambda _: None,
) -> list[_T]:
    """Reads many at once, as a bucket is slow. It reports and skips what is damaged."""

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
