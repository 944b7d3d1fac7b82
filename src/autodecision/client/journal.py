"""The client's methods for the journal: past decisions, outcomes and calibration."""

import asyncio
import secrets
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autodecision.errors import BadInput, NoUsableReply, UnknownRun
from autodecision.schemas.people import LONGEST_NAME
from autodecision.schemas.plugin import PLUGIN
from autodecision.schemas.requests import MAX_QUESTION
from autodecision.schemas.rights import HOME_OWNER
from autodecision.schemas.runs import CONFIG

if TYPE_CHECKING:
    from autodecision.client.api import Client
    from autodecision.schemas.brief import Brief
    from autodecision.schemas.decision_model import DecisionModel
    from autodecision.schemas.journal import (
        Alert,
        AssumptionRecord,
        Calibration,
        Chose,
        Decided,
        Dismissed,
        DueItem,
        Happened,
        JournalEntry,
        Measured,
        Resolved,
    )
    from autodecision.schemas.review import Proposals
    from autodecision.store.runs import RunFolder

_LONGEST_READING_SECONDS = 600
_FURTHEST_DAYS = 36_500
_MOST_DISSENTERS = 20


async def journal(client: "Client", limit: int | None = 20) -> list["JournalEntry"]:
    """Returns past decisions, the newest first."""
    return await client.session.journal().newest(limit)


async def review(client: "Client", run: str) -> "JournalEntry":
    """Returns one decision, with its forecasts and assumptions as they stand."""
    return await _entry_of(client, run, to_change=False)


async def similar_decisions(client: "Client", run: str) -> dict[str, str]:
    """Returns the decisions that the open gate offers, by label, as the run would get them."""
    from autodecision.journal.retelling import retold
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
    return await _reviewed_again(client, entry)


async def record_decision(
    client: "Client",
    run: str,
    chose: str,
    *,
    by: str | None = None,
    on: date | None = None,
    why: str = "",
    dissent: Mapping[str, str] | None = None,
) -> "JournalEntry":
    """Records who decided what, when and why. `dissent` gives reasons by person, or "".

    It takes the place of an earlier record, whose event stays in the journal.
    """
    from autodecision.journal.entries import course_named
    from autodecision.schemas.journal import Chose, Dissent

    # Somewhere it is tomorrow already.
    if on and on > datetime.now(UTC).date() + timedelta(days=1):
        raise BadInput(f"{on} lies ahead. Record a decision once it has been made.")
    if len(dissent or {}) > _MOST_DISSENTERS:
        raise BadInput(f"The record takes at most {_MOST_DISSENTERS} people's dissent.")
    fields: dict[str, Any] = {
        "decided_by": _name(by or client.person),
        "decided_on": on or date.today(),
        "why": _checked(why, "reason"),
        "dissent": [
            Dissent(person=_name(person), reason=_checked(reason, "dissent"))
            for person, reason in (dissent or {}).items()
        ],
    }
    entry = await _entry_of(client, run, to_change=True)
    course = course_named(entry, chose)
    await _append(client, entry, Chose, hypothesis_id=course, **fields)
    return await _reviewed_again(client, entry)


async def recorded(client: "Client", run: str) -> "JournalEntry | None":
    """Returns the run's entry if a choice is recorded for it, whatever kind of run it is."""
    entries = await client.session.journal().of_run((await client.session.folder(run)).name)
    return entries[0] if entries and entries[0].record else None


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
    client: "Client",
    run: str,
    claim: str,
    result: str | float,
    *,
    note: str = "",
    by: str | None = None,
) -> "JournalEntry":
    """Settles a forecast ("F1") or an assumption ("A1"), or records an input's actual value.

    Saying it again corrects it. The entry's `alert` says if actual values change the decision.
    """
    from autodecision.journal.entries import result_named, subject_named
    from autodecision.schemas.journal import Measured, Resolved

    entry = await _entry_of(client, run, to_change=True)
    given, note = _checked(str(result), "result"), _checked(note, "note")
    # A label needs no decision model, so a damaged brief does not stand in its way.
    is_label = claim.upper() in [each.label for each in entry.claims]
    brief = None if is_label else await _brief_of(client, entry)
    model = _model_in(brief)
    subject = subject_named(entry, model.inputs if model else (), claim, given)
    if isinstance(subject, str):
        fields = await _measured(entry, brief, subject, given)
        await _append(client, entry, Measured, note=note, by=by, **fields)
    else:
        settled = result_named(entry, subject, given)
        await _append(client, entry, Resolved, subject=subject.id, result=settled, note=note, by=by)
    return await _reviewed_again(client, entry)


async def open_inputs(client: "Client", run: str) -> dict[str, str]:
    """Describes, by name, the decision model's uncertain inputs that have no actual value yet."""
    entry = await client.review(run)
    if (model := _model_in(await _brief_of(client, entry))) is None:
        return {}
    units = {n: "yes or no" if e.bernoulli is not None else e.unit for n, e in model.inputs.items()}
    return {
        name: model.input_label(name) + (f" ({units[name]})" if units[name] else "")
        for name, each in model.inputs.items()
        if not (each.is_known or name in entry.actuals)
    }


async def alerts(client: "Client") -> list["Alert"]:
    """Returns the decisions that actual values have overturned, until revised or dismissed."""
    entries = await client.session.journal().measured()
    found = (each.alert for each in entries if each.alert and each.in_inbox)
    return sorted(found, key=lambda each: each.since)


async def dismiss_alert(client: "Client", run: str) -> None:
    """Takes a run's alert out of the inbox, until it has something new to say."""
    from autodecision.schemas.journal import Dismissed

    entry = await client.review(run)
    if entry.alert is None:
        raise BadInput(f"{entry.decision.run} has no alert.")
    await _append(client, entry, Dismissed, findings=entry.alert.findings)


async def due(
    client: "Client", within_days: int = 0, *, limit: int | None = None
) -> list["DueItem"]:
    """Returns the reviews and open forecasts whose date has come, or will within so many days.

    With a `limit`, it stops at that many, from the decisions that came due last.
    """
    ahead = timedelta(days=min(max(within_days, 0), _FURTHEST_DAYS))
    return await client.session.journal().due(datetime.now(UTC).date() + ahead, limit)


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


async def _brief_of(client: "Client", entry: "JournalEntry") -> "Brief | None":
    from autodecision.schemas.brief import BRIEF

    try:
        return await (await client.session.folder(entry.decision.run)).find(BRIEF)
    except UnknownRun:  # An entry outlives its run's folder.
        return None


def _model_in(brief: "Brief | None") -> "DecisionModel | None":
    return brief.decision_model.model if brief and brief.decision_model else None


async def _measured(
    entry: "JournalEntry", brief: "Brief | None", name: str, given: str
) -> dict[str, Any]:
    """Returns an actual value's fields, with what all the values so far do to the decision."""
    from autodecision.journal.actuals import actual_value, reassessed

    model = _model_in(brief)
    assert brief and model
    actual = None if given.casefold() in ("open", "void") else actual_value(brief, name, given)
    known = {other: each.actual for other, each in entry.actuals.items()} | {name: actual}
    now = await asyncio.to_thread(reassessed, model, {n: a for n, a in known.items() if a})
    return {"input": name, "actual": actual, "reassessment": now}


async def _reviewed_again(client: "Client", before: "JournalEntry") -> "JournalEntry":
    """Returns the entry as it now stands, and tells the webhook if its alert says something new."""
    entry, url = await client.review(before.decision.run), client.settings.webhook_url
    said = set(before.alert.findings if before.alert else ())
    if url and entry.alert and entry.in_inbox and not said.issuperset(entry.alert.findings):
        from autodecision.activities.webhook import alert_message, post, with_link
        from autodecision.store.web_address import run_link

        decision = entry.decision
        private = decision.confidential or decision.local or decision.owner != HOME_OWNER
        link = await run_link(client.session.store, decision.run)
        message = with_link(alert_message(entry.alert, private=private), link)
        if failure := await post(url.get_secret_value(), message):
            client.notify(f"The webhook did not take the alert: {failure}.")
    return entry


async def _append(
    client: "Client",
    entry: "JournalEntry",
    kind: "type[Chose | Happened | Resolved | Measured | Dismissed]",
    by: str | None = None,
    **fields: Any,
) -> None:
    from autodecision.journal.events import append

    now, decision = datetime.now(UTC), entry.decision
    name = f"{kind.model_fields['type'].default}.{now:%Y%m%d%H%M%S%f}.{secrets.token_hex(4)}"
    event = kind(
        id=name, entry=decision.entry, run=decision.run, at=now, by=by or client.person, **fields
    )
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
        kind = "example" if config.example else f"{config.protocol} like {state.name}"
        raise BadInput(f"The journal keeps no {kind}. It holds only your own decisions.")
    return decided(config, state, await concluded(folder, config.protocol)), joins_journal(config)


def _checked(text: str, what: str) -> str:
    if len(text) > MAX_QUESTION:
        raise BadInput(f"The {what} is over the limit of {MAX_QUESTION:,} characters.")
    return text.encode(errors="replace").decode().strip()


def _name(text: str) -> str:
    if not 0 < len(name := " ".join(_checked(text, "name").split())) <= LONGEST_NAME:
        raise BadInput(f"A name has 1 to {LONGEST_NAME} characters. Put a reason after a colon.")
    return name
