"""The client's methods for the journal: past decisions, outcomes and calibration."""

import secrets
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autodecision.errors import BadInput, NoUsableReply
from autodecision.schemas.plugin import PLUGIN
from autodecision.schemas.requests import MAX_QUESTION
from autodecision.schemas.runs import CONFIG

if TYPE_CHECKING:
    from autodecision.client.api import Client
    from autodecision.schemas.journal import (
        AssumptionRecord,
        Calibration,
        Chose,
        Decided,
        DueItem,
        Happened,
        JournalEntry,
        Resolved,
    )
    from autodecision.schemas.review import Proposals
    from autodecision.store.runs import RunFolder

_LONGEST_READING_SECONDS = 600
_FURTHEST_DAYS = 36_500


async def journal(client: "Client", limit: int | None = 20) -> list["JournalEntry"]:
    """Returns past decisions, the newest first."""
    return await client.session.journal().newest(limit)


async def review(client: "Client", run: str) -> "JournalEntry":
    """Returns one decision, with its forecasts and assumptions as they stand."""
    return await _entry_of(client, run, to_change=False)


async def similar_decisions(client: "Client", run: str) -> dict[str, str]:
    """Returns the decisions that the open gate offers, by label, as the run would get them."""
    from autodecision.journal.entries import retold
    from autodecision.schemas.journal import SIMILAR

    folder = await client.session.folder(run)
    if not ((gate := (await client.session.run(folder)).gate) and gate.similar):
        return {}
    offered = await client.session.journal().on_offer(await folder.load(SIMILAR))
    return {label: retold(entry) for label, entry in offered.items()}


async def record_outcome(
    client: "Client", run: str, text: str | None = None, *, chose: str | None = None
) -> "JournalEntry":
    """Records what happened, what was chosen, or both. Roads not taken become void."""
    from autodecision.journal.entries import course_named
    from autodecision.schemas.journal import Chose, Happened

    if text is not None or chose is None:
        text = _checked(text or "", "outcome")
        if not text:
            raise BadInput("The outcome is empty. Say what happened.")
    entry = await _entry_of(client, run, to_change=True)
    if chose is not None and (course := course_named(entry, chose)) != entry.chosen:
        await _append(client, entry, Chose, hypothesis_id=course)
    if text and text not in [each.text for each in entry.outcomes[-1:]]:
        await _append(client, entry, Happened, text=text)
    return await client.review(entry.decision.run)


async def propose(
    client: "Client", run: str, *, model: Sequence[str] = (), local: bool = False
) -> "Proposals":
    """Asks a model what the recorded outcome settles. This records nothing."""
    from autodecision.journal.outcomes import open_claims, open_courses
    from autodecision.schemas.review import PROPOSALS, Proposals, Review

    entry = await client.review(run)
    if not entry.outcomes or not (open_claims(entry) or open_courses(entry)):
        return Proposals()
    request = Review(entry=entry, model=list(model), local=local, ask="until-blocked")
    reading = await client.start(request)
    reading = await client.wait(reading.name, timeout=_LONGEST_READING_SECONDS)
    if reading.status != "done":
        raise NoUsableReply(reading.error or f"{reading.name} is {reading.status}.")
    return await (await client.session.folder(reading.name)).load(PROPOSALS)


async def resolve(
    client: "Client", run: str, claim: str, result: str, *, note: str = ""
) -> "JournalEntry":
    """Settles a forecast ("F1") or an assumption ("A1"). Saying it again corrects it."""
    from autodecision.journal.entries import claim_named, result_named
    from autodecision.schemas.journal import Resolved

    entry = await _entry_of(client, run, to_change=True)
    found, note = claim_named(entry, claim), _checked(note, "note")
    settled = result_named(entry, found, result)
    await _append(client, entry, Resolved, subject=found.id, result=settled, note=note)
    return await client.review(entry.decision.run)


async def due(client: "Client", within_days: int = 0) -> list["DueItem"]:
    """Returns the reviews and open forecasts whose date has come, or will within so many days."""
    ahead = timedelta(days=min(max(within_days, 0), _FURTHEST_DAYS))
    return await client.session.journal().due(datetime.now(UTC).date() + ahead)


async def due_calendar(client: "Client") -> str:
    """Returns all open reviews and forecasts, whatever their date, as iCalendar."""
    from autodecision.reports.calendar import to_calendar

    return to_calendar(await client.session.journal().due(date.max), datetime.now(UTC))


async def assumptions(client: "Client", *, everything: bool = False) -> list["AssumptionRecord"]:
    """Returns the assumptions that recur or were put to the test, the most used first."""
    records = await client.session.journal().library()
    return [each for each in records if everything or each.used > 1 or each.held or each.failed]


async def calibration(client: "Client") -> "Calibration":
    """Scores the settled forecasts."""
    from autodecision.journal.outcomes import calibration_of

    journal = client.session.journal()
    return calibration_of(await journal.followed_up(), await journal.forecasts_made())


def calibration_page(client: "Client", report: "Calibration") -> str:
    """Returns the report as one HTML page, with charts."""
    from autodecision.reports.calibration import calibration_layout
    from autodecision.reports.html import to_html

    return to_html(calibration_layout(report))


async def save_calibration_page(
    client: "Client", report: "Calibration", path: str | Path, *, force: bool = False
) -> None:
    """Writes `calibration_page`. Without `force`, it replaces only an unedited earlier one."""
    from autodecision.publishing.outputs import WRITTEN, Outputs

    page = {Path(path).expanduser(): client.calibration_page(report).encode()}
    await Outputs(client.session.store, f"{WRITTEN}/calibration").write(page, force=force)


async def _append(
    client: "Client",
    entry: "JournalEntry",
    kind: "type[Chose | Happened | Resolved]",
    **fields: Any,
) -> None:
    from autodecision.journal.events import append

    now, decision = datetime.now(UTC), entry.decision
    name = f"{kind.model_fields['type'].default}.{now:%Y%m%d%H%M%S%f}.{secrets.token_hex(4)}"
    event = kind(id=name, entry=decision.entry, run=decision.run, at=now, **fields)
    await append(client.session.store, event)


async def _entry_of(client: "Client", run: str, *, to_change: bool) -> "JournalEntry":
    """Returns a run's entry, and restores one that the journal has lost.

    Some runs, such as the sides of a comparison, join the journal only when a person records
    something about them. Until then their entry is made from their files, and not stored.
    """
    from autodecision.journal.entries import entries_of
    from autodecision.journal.events import append

    journal = client.session.journal()
    if entries := await journal.of_run(run):  # An entry outlives its run's folder.
        return entries[0]
    folder = await client.session.folder(run)
    if entries := await journal.of_run(folder.name):
        return entries[0]
    event, was_lost = await _decision_from_files(client, folder)
    if not (was_lost or to_change):
        return entries_of([event])[0]
    await append(client.session.store, event)
    if entries := await client.session.journal().of_run(folder.name):
        return entries[0]
    raise BadInput(f"The entry of {folder.name} is damaged. Delete that file to have it rebuilt.")


async def _decision_from_files(client: "Client", folder: "RunFolder") -> "tuple[Decided, bool]":
    """Returns a finished run's event, and whether the run's end should have stored it."""
    from autodecision.journal.events import can_be_reviewed, concluded, decided, joins_journal
    from autodecision.journal.plugin_runs import bare_decision

    state = await client.session.state(folder)
    if state.status not in ("done", "unresolved"):
        raise BadInput(f"{state.name} is {state.status}. Only a finished run is in the journal.")
    if state.protocol == PLUGIN:
        return bare_decision(state.name, state.question, state.created), False
    if not can_be_reviewed(config := await folder.load(CONFIG)):
        raise BadInput(f"The journal keeps no {config.protocol} like {state.name}.")
    return decided(config, state, await concluded(folder, config.protocol)), joins_journal(config)


def _checked(text: str, what: str) -> str:
    if len(text) > MAX_QUESTION:
        raise BadInput(f"The {what} is over the limit of {MAX_QUESTION:,} characters.")
    return text.encode(errors="replace").decode().strip()
