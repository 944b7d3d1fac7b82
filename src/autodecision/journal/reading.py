"""Reads the journal and the list of runs, through the index."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import date

from autodecision.journal.assumptions import record_of, records_of
from autodecision.journal.entries import due_by, entries_of
from autodecision.journal.index import AT_ONCE, Index, IndexedEvents, read_each
from autodecision.journal.retelling import entry_hash
from autodecision.schemas.journal import (
    AssumptionRecord,
    DueItem,
    JournalAssumption,
    JournalEntry,
    SimilarDecisions,
)
from autodecision.schemas.runs import RunState
from autodecision.store.runs import RUNS, RunFolder


class Journal(IndexedEvents):
    async def newest(self, limit: int | None = None) -> list[JournalEntry]:
        return await self._entries(lambda index: index.newest(limit))

    async def of_run(self, run: str) -> list[JournalEntry]:
        return await self._entries(lambda index: index.of_run(run))

    async def followed_up(self) -> list[JournalEntry]:
        """Returns the decisions in which something may be settled or superseded."""
        return await self._entries(Index.followed_up)

    async def measured(self) -> list[JournalEntry]:
        """Returns the decisions for which an actual value was recorded."""
        return await self._entries(Index.measured)

    async def due(self, day: date, limit: int | None = None) -> list[DueItem]:
        async def ask(index: Index) -> list[DueItem]:
            names, found = index.due_by(day), list[JournalEntry]()
            step = limit or len(names)
            while names and (limit is None or len(due_by(found, day)) < limit):
                found += await self.load(index, names[:step])
                names, step = names[step:], step * 2
            return due_by(found, day)[:limit]

        return await self.consult(ask)

    async def forecasts_made(self) -> int:
        async def ask(index: Index) -> int:
            return index.forecasts_made()

        return await self.consult(ask)

    async def library(self) -> list[AssumptionRecord]:
        async def ask(index: Index) -> list[AssumptionRecord]:
            return records_of(index.uses())

        return await self.consult(ask)

    async def records(
        self, assumptions: Sequence[JournalAssumption], *, with_local: bool
    ) -> list[AssumptionRecord | None]:
        """Returns each assumption's record, or None for one that was never put to the test."""

        async def ask(index: Index) -> list[AssumptionRecord | None]:
            uses = index.uses(assumptions, with_local=with_local) if index.has_resolutions() else []
            return [record_of(each, uses) for each in assumptions]

        return await self.consult(ask)

    async def on_offer(self, similar: SimilarDecisions) -> dict[str, JournalEntry]:
        """Returns the offered decisions by label, less those that have left the journal."""
        labels = {hashed: label for label, hashed in similar.by_label.items()}
        entries = await self._entries(
            lambda index: [each for each in index.newest(None) if entry_hash(each) in labels]
        )
        found = {labels[entry_hash(each.decision.entry)]: each for each in entries}
        return {label: found[label] for label in similar.by_label if label in found}

    async def _entries(self, pick: Callable[[Index], list[str]]) -> list[JournalEntry]:
        return await self.consult(lambda index: self.load(index, pick(index)))

    async def load(self, index: Index, entries: list[str]) -> list[JournalEntry]:
        """Reads the entries. How one stands depends on its other versions, so they are read too."""
        families, wanted = index.families(), set(entries)
        keys = {families[each] for each in wanted & families.keys()}
        related = wanted | {entry for entry, key in families.items() if key in keys}
        found = entries_of(await self.read(index.events_of(related)))
        seen = (each for each in found if index.seen(each.decision.run, each.decision.owner))
        return [each for each in seen if each.decision.entry in wanted]


@dataclass(frozen=True)
class RunFilter:
    status: str | None = None
    protocol: str | None = None
    words: str = ""
    unlisted: bool = False
    """Also take the runs that `list` leaves out, such as follow-up questions."""


async def newest_runs(
    events: IndexedEvents,
    only: RunFilter,
    limit: int | None,
    find_state: Callable[[RunFolder], Awaitable[RunState | None]],
) -> list[RunState]:
    async def state_of(name: str) -> RunState | None:
        return await find_state(RunFolder(events.store, name))

    async def ask(index: Index) -> list[RunState]:
        known = index.run_names()
        names = {name for name in await events.store.children(RUNS) if name[0] != "."}
        if gone := known - names:
            index.forget_runs(gone)
        unseen = list(names - known)
        for start in range(0, len(unseen), AT_ONCE):
            index.add_runs(await read_each(unseen[start : start + AT_ONCE], state_of, events.warn))
        indexed = index.runs(only.status, only.protocol, only.words, unlisted=only.unlisted)
        fitting = [name for name in indexed if name in names]
        wanted, found = limit or len(fitting), list[RunState]()
        count = 0
        while fitting and len(found) < wanted:
            count = max(wanted, 2 * count) if only.status else wanted - len(found)
            states, fitting = (
                await read_each(fitting[:count], state_of, events.warn),
                fitting[count:],
            )
            if only.status:  # What has ended since need not be read for the next such list.
                index.add_runs(each for each in states if each.finished)
            # The index may still describe a deleted namesake.
            seen = (each for each in states if index.seen(each.name, each.owner))
            found += [each for each in seen if only.status in (None, each.status)]
        return sorted(found, key=lambda each: -each.created.timestamp())[:wanted]

    return await events.consult(ask)
