"""Past decisions, and recording what came of them."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from autodecision.client.running import Running
from autodecision.errors import BadInput, NoUsableReply, UnknownRun
from autodecision.schemas.plugin import PLUGIN
from autodecision.schemas.requests import MAX_QUESTION
from autodecision.schemas.runs import CONFIG

if TYPE_CHECKING:
    from autodecision.schemas.journal import Chose, Happened, JournalEntry, Resolved
    from autodecision.schemas.review import Proposals

_LONGEST_READING_SECONDS = 600


class Reviewing(Running):
    async def journal(self, limit: int | None = 20) -> list["JournalEntry"]:
        """Past decisions, the newest first."""
        return await self._journal().newest(limit)

    async def review(self, run: str) -> "JournalEntry":
        """One decision, with its forecasts and assumptions as they stand."""
        journal = self._journal()
        try:
            folder = await self._folder(run)
        except UnknownRun:
            # An entry outlives its run's folder.
            if entries := await journal.of_run(run):
                return entries[0]
            raise
        if entries := await journal.of_run(run) or await journal.of_run(folder.name):
            return entries[0]
        await self._enter_late(folder.name)
        if entries := await self._journal().of_run(folder.name):
            return entries[0]
        raise BadInput(
            f"The entry of {folder.name} is damaged. Delete that file to have it rebuilt."
        )

    async def similar_decisions(self, run: str) -> dict[str, str]:
        """What the open gate offers, by label, in the words that the run would be given."""
        from autodecision.analysis.journal.recall import retold
        from autodecision.schemas.journal import SIMILAR

        folder = await self._folder(run)
        if not ((gate := (await self._state(folder)).gate) and gate.similar):
            return {}
        offered = await self._journal().on_offer(await folder.load(SIMILAR))
        return {label: retold(entry) for label, entry in offered.items()}

    async def record_outcome(
        self, run: str, text: str | None = None, *, chose: str | None = None
    ) -> "JournalEntry":
        """Record what happened, what was chosen, or both. Roads not taken become void."""
        from autodecision.analysis.journal.entries import course_named
        from autodecision.schemas.journal import Chose, Happened

        if text is not None or chose is None:
            text = _checked(text or "", "outcome")
            if not text:
                raise BadInput("The outcome is empty. Say what happened.")
        entry = await self.review(run)
        if chose is not None and (course := course_named(entry, chose)) != entry.chosen:
            await self._append(entry, Chose, hypothesis_id=course)
        if text and text not in [each.text for each in entry.outcomes[-1:]]:
            await self._append(entry, Happened, text=text)
        return await self.review(entry.decision.run)

    async def propose(
        self, run: str, *, model: Sequence[str] = (), local: bool = False
    ) -> "Proposals":
        """Ask a model what the recorded outcome settles. This records nothing."""
        from autodecision.analysis.journal.proposals import open_claims, open_courses
        from autodecision.schemas.review import PROPOSALS, Proposals, Review

        entry = await self.review(run)
        if not entry.outcomes or not (open_claims(entry) or open_courses(entry)):
            return Proposals()
        request = Review(entry=entry, model=list(model), local=local, ask="until-blocked")
        reading = await self.start(request)
        reading = await self.wait(reading.name, timeout=_LONGEST_READING_SECONDS)
        if reading.status != "done":
            raise NoUsableReply(reading.error or f"{reading.name} is {reading.status}.")
        return await (await self._folder(reading.name)).load(PROPOSALS)

    async def resolve(self, run: str, claim: str, result: str, *, note: str = "") -> "JournalEntry":
        """Settle a forecast ("F1") or an assumption ("A1"). Saying it again corrects it."""
        from autodecision.analysis.journal.entries import claim_named, result_named
        from autodecision.schemas.journal import Resolved

        entry = await self.review(run)
        found, note = claim_named(entry, claim), _checked(note, "note")
        settled = result_named(entry, found, result)
        await self._append(entry, Resolved, subject=found.id, result=settled, note=note)
        return await self.review(entry.decision.run)

    async def _append(
        self, entry: "JournalEntry", kind: "type[Chose | Happened | Resolved]", **fields: Any
    ) -> None:
        from autodecision.store.journal.events import append

        now, decision = datetime.now(UTC), entry.decision
        name = f"{kind.model_fields['type'].default}.{now:%Y%m%d%H%M%S%f}.{secrets.token_hex(4)}"
        event = kind(id=name, entry=decision.entry, run=decision.run, at=now, **fields)
        await append(self._store, event)

    async def _enter_late(self, name: str) -> None:
        """A finished run's folder holds all that its entry does."""
        from autodecision.analysis.journal.plugin import bare_decision
        from autodecision.analysis.journal.recording import can_be_reviewed, decided
        from autodecision.store.journal.entering import concluded
        from autodecision.store.journal.events import append

        folder = await self._folder(name)
        state = await self._state(folder)
        if state.status not in ("done", "unresolved"):
            raise BadInput(f"{name} is {state.status}. Only a finished run is in the journal.")
        if state.protocol == PLUGIN:
            event = bare_decision(name, state.question, state.created)
        elif can_be_reviewed(config := await folder.load(CONFIG)):
            event = decided(config, state, await concluded(folder, config.protocol))
        else:
            raise BadInput(f"The journal keeps no {config.protocol} like {name}.")
        await append(self._store, event)


def _checked(text: str, what: str) -> str:
    if len(text) > MAX_QUESTION:
        raise BadInput(f"The {what} is over the limit of {MAX_QUESTION:,} characters.")
    return text.encode(errors="replace").decode().strip()
