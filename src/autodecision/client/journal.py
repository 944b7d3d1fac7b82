"""The client's methods for the journal: past decisions, outcomes, calibration and archives."""

import secrets
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from autodecision.client.runs import Running
from autodecision.decoding import system_path
from autodecision.errors import BadInput, NoUsableReply, UnknownRun, not_one_of
from autodecision.schemas.plugin import PLUGIN
from autodecision.schemas.requests import MAX_QUESTION
from autodecision.schemas.runs import CONFIG, Run, Status

if TYPE_CHECKING:
    from autodecision.schemas.journal import (
        AssumptionRecord,
        Calibration,
        Chose,
        DueItem,
        Happened,
        JournalEntry,
        Resolved,
        Transfer,
    )
    from autodecision.schemas.review import Proposals

_LONGEST_READING_SECONDS = 600
_FURTHEST_DAYS = 36_500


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
        from autodecision.journal.entries import retold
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
        from autodecision.journal.entries import course_named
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
        from autodecision.journal.outcomes import open_claims, open_courses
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
        from autodecision.journal.entries import claim_named, result_named
        from autodecision.schemas.journal import Resolved

        entry = await self.review(run)
        found, note = claim_named(entry, claim), _checked(note, "note")
        settled = result_named(entry, found, result)
        await self._append(entry, Resolved, subject=found.id, result=settled, note=note)
        return await self.review(entry.decision.run)

    async def _append(
        self, entry: "JournalEntry", kind: "type[Chose | Happened | Resolved]", **fields: Any
    ) -> None:
        from autodecision.journal.events import append

        now, decision = datetime.now(UTC), entry.decision
        name = f"{kind.model_fields['type'].default}.{now:%Y%m%d%H%M%S%f}.{secrets.token_hex(4)}"
        event = kind(id=name, entry=decision.entry, run=decision.run, at=now, **fields)
        await append(self._store, event)

    async def _enter_late(self, name: str) -> None:
        """A finished run's folder holds all that its entry does."""
        from autodecision.journal.events import append, can_be_reviewed, concluded, decided
        from autodecision.journal.plugin_runs import bare_decision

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


class Learning(Reviewing):
    async def runs(
        self,
        limit: int | None = 20,
        *,
        status: str | None = None,
        protocol: str | None = None,
        match: str = "",
    ) -> list[Run]:
        """The newest first. `match` is looked for in names and questions. Needs no server."""
        from autodecision.journal.reading import RunFilter, newest_runs

        if status not in (None, *get_args(Status)):
            raise not_one_of("status", status, get_args(Status))
        only = RunFilter(status, protocol, match)
        states = await newest_runs(self._journal(), only, limit, self._find_state)
        return [self._report(state) for state in states]

    async def due(self, within_days: int = 0) -> list["DueItem"]:
        """The reviews and open forecasts whose date has come, or will within so many days."""
        ahead = timedelta(days=min(max(within_days, 0), _FURTHEST_DAYS))
        return await self._journal().due(datetime.now(UTC).date() + ahead)

    async def due_calendar(self) -> str:
        """All open reviews and forecasts, whatever their date, as iCalendar."""
        from autodecision.reports.calendar import to_calendar

        return to_calendar(await self._journal().due(date.max), datetime.now(UTC))

    async def assumptions(self, *, everything: bool = False) -> list["AssumptionRecord"]:
        """Those that recur or were put to the test, the most used first."""
        records = await self._journal().library()
        return [each for each in records if everything or each.used > 1 or each.held or each.failed]

    async def calibration(self) -> "Calibration":
        """How good the settled forecasts were."""
        from autodecision.journal.outcomes import calibration_of

        journal = self._journal()
        return calibration_of(await journal.followed_up(), await journal.forecasts_made())

    def calibration_page(self, report: "Calibration") -> str:
        """The report as one HTML page, with charts."""
        from autodecision.reports.calibration import calibration_layout
        from autodecision.reports.html import to_html

        return to_html(calibration_layout(report))

    async def save_calibration_page(
        self, report: "Calibration", path: str | Path, *, force: bool = False
    ) -> None:
        """Write that page. Without `force`, it replaces only an earlier one that is unedited."""
        from autodecision.publishing.outputs import WRITTEN, Outputs

        page = {Path(path).expanduser(): self.calibration_page(report).encode()}
        await Outputs(self._store, f"{WRITTEN}/calibration").write(page, force=force)

    async def export_archive(self, path: str | Path, *, overwrite: bool = False) -> "Transfer":
        """Write the runs, the journal and the tribunal's log to one zip file."""
        from autodecision.journal.archive import write_archive
        from autodecision.publishing.outputs import check_free

        target = system_path(path).expanduser().absolute()
        # Not even an earlier archive is replaced: it may hold runs that were deleted since.
        check_free(target, force=overwrite)
        return await write_archive(self._journal(), target)

    async def import_archive(self, path: str | Path, *, skip_taken: bool = False) -> "Transfer":
        """Add what an archive holds and the store lacks."""
        from autodecision.journal.archive import restore_archive

        source = system_path(path).expanduser().absolute()
        added = await restore_archive(self._journal(), source, skip_taken=skip_taken)
        await self.runs(limit=1)  # The index is built now, and not by the next command.
        return added
