"""The questions that are put to the journal."""

from collections.abc import Callable, Sequence
from datetime import date

from autodecision.analysis.journal.entries import due_by, entries_of
from autodecision.analysis.journal.library import record_of, records_of
from autodecision.analysis.journal.recall import entry_hash
from autodecision.schemas.journal import (
    AssumptionRecord,
    DueItem,
    JournalAssumption,
    JournalEntry,
    SimilarDecisions,
)
from autodecision.store.journal.cache import IndexedEvents
from autodecision.store.journal.index import Index


class Journal(IndexedEvents):
    async def newest(self, limit: int | None = None) -> list[JournalEntry]:
        return await self._entries(lambda index: index.newest(limit))

    async def of_run(self, run: str) -> list[JournalEntry]:
        return await self._entries(lambda index: index.of_run(run))

    async def followed_up(self) -> list[JournalEntry]:
        """The decisions in which something may be settled."""
        return await self._entries(Index.followed_up)

    async def due(self, day: date) -> list[DueItem]:
        return due_by(await self._entries(lambda index: index.due_by(day)), day)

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
        """How each of these fared, if it was ever put to the test."""

        async def ask(index: Index) -> list[AssumptionRecord | None]:
            uses = index.uses(assumptions, with_local=with_local) if index.has_resolutions() else []
            return [record_of(each, uses) for each in assumptions]

        return await self.consult(ask)

    async def on_offer(self, similar: SimilarDecisions) -> dict[str, JournalEntry]:
        """By label, less those that have left the journal since."""
        labels = {hashed: label for label, hashed in similar.by_label.items()}
        entries = await self._entries(
            lambda index: [each for each in index.newest(None) if entry_hash(each) in labels]
        )
        found = {labels[entry_hash(each.decision.entry)]: each for each in entries}
        return {label: found[label] for label in similar.by_label if label in found}

    async def _entries(self, pick: Callable[[Index], list[str]]) -> list[JournalEntry]:
        return await self.consult(lambda index: self.load(index, pick(index)))

    async def load(self, index: Index, entries: list[str]) -> list[JournalEntry]:
        return entries_of(await self.read(index.events_of(entries))) if entries else []
