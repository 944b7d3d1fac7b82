"""Works out how decisions stand from their events, and words them as sources.

Of two events about one thing, the later counts.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import Any

from autodecision.analysis.evidence import source_of
from autodecision.errors import BadInput, not_one_of
from autodecision.schemas.evidence import Fact, Source
from autodecision.schemas.journal import (
    NONE_OF_THEM,
    AnyEvent,
    AssumptionRecord,
    Chose,
    Claim,
    ClaimResult,
    Decided,
    DueItem,
    ForecastClaim,
    Happened,
    JournalEntry,
    Resolved,
)
from autodecision.schemas.runs import RunConfig

_RESULTS: dict[str, ClaimResult] = {
    "yes": "yes",
    "no": "no",
    "true": "yes",
    "false": "no",
    "held": "yes",
    "failed": "no",
    "void": "void",
    "open": "open",
}
_MOST_RECORDS = 5
_MOST_FORECASTS = 3
_LONGEST_PART = 300
# Where room is short, they give way to the facts that bear on the decision itself.
_RANK = 200


def entries_of(events: Iterable[AnyEvent]) -> list[JournalEntry]:
    """Groups events into entries, the newest first."""
    by_entry: dict[str, list[AnyEvent]] = {}
    for event in sorted(events, key=lambda each: (each.at, each.id)):
        by_entry.setdefault(event.entry, []).append(event)
    entries = filter(None, map(_entry, by_entry.values()))
    return sorted(entries, key=lambda each: (each.decision.at, each.decision.entry), reverse=True)


def due_by(entries: Iterable[JournalEntry], day: date) -> list[DueItem]:
    """Returns what is due by that day, the longest overdue first."""
    items = (item for entry in entries for item in _awaited(entry) if item.due <= day)
    return sorted(items, key=lambda item: (item.due, item.run, item.label or ""))


def road_not_taken(hypothesis_id: str, chosen: str | None) -> bool:
    return chosen not in (None, hypothesis_id)


def claim_named(entry: JournalEntry, name: str) -> Claim:
    for claim in entry.claims:
        if name.upper() == claim.label or name == claim.id:
            return claim
    if not entry.claims:
        raise BadInput(f"{entry.decision.run} has no forecast and no assumption to settle.")
    raise not_one_of("forecast or assumption", name, (claim.label for claim in entry.claims))


def course_named(entry: JournalEntry, name: str) -> str:
    """Returns the id of a hypothesis, given that or its title."""
    courses = entry.decision.hypotheses | {NONE_OF_THEM: "another course"}
    for known, title in courses.items():
        if name.strip().casefold() in (known.casefold(), title.casefold()):
            return known
    raise not_one_of("option", name, (f"{known} ({title})" for known, title in courses.items()))


def result_named(entry: JournalEntry, claim: Claim, name: str) -> ClaimResult:
    if (result := _RESULTS.get(name.strip().casefold())) is None:
        raise not_one_of("result", name, _RESULTS)
    untaken = isinstance(claim, ForecastClaim) and road_not_taken(claim.hypothesis_id, entry.chosen)
    if untaken and result != "void":
        raise BadInput(
            f"{claim.label} is about a road not taken, so it is void. If the choice is wrong:"
            f" autodecision review {entry.decision.run} --chose OPTION"
        )
    return result


def _entry(events: Sequence[AnyEvent]) -> JournalEntry | None:
    decision = next((each for each in reversed(events) if isinstance(each, Decided)), None)
    if decision is None:
        return None
    chosen = next((e.hypothesis_id for e in reversed(events) if isinstance(e, Chose)), None)
    results: dict[str, dict[str, Any]] = {
        each.subject: {"result": each.result, "resolved_on": each.at.date(), "note": each.note}
        for each in events
        if isinstance(each, Resolved)
    }
    results |= {
        each.id: {"result": "void", "note": "The road was not taken."}
        for each in decision.forecasts
        if road_not_taken(each.hypothesis_id, chosen)
    }
    return JournalEntry(
        decision=decision,
        chosen=chosen,
        outcomes=[each for each in events if isinstance(each, Happened)],
        forecasts=[
            ForecastClaim(label=f"F{number}", **vars(each), **results.get(each.id, {}))
            for number, each in enumerate(decision.forecasts, start=1)
        ],
        assumptions=[
            Claim(label=f"A{number}", **vars(each), **results.get(each.id, {}))
            for number, each in enumerate(decision.assumptions, start=1)
        ],
    )


def _awaited(entry: JournalEntry) -> Iterator[DueItem]:
    decision = entry.decision
    about: dict[str, Any] = {"run": decision.run, "entry": decision.entry}
    about |= {"confidential": decision.confidential, "local": decision.local}
    if decision.review_date and not entry.outcomes:
        yield DueItem(**about, statement=decision.question, due=decision.review_date)
    for each in entry.forecasts:
        if each.result == "open":
            yield DueItem(
                **about,
                label=each.label,
                statement=each.statement,
                presupposes=decision.hypotheses.get(each.hypothesis_id),
                due=each.settles_on,
            )


def may_recall(config: RunConfig) -> bool:
    """Tells whether the run looks for similar decisions, to take them or to offer them."""
    opening = config.terms.get("opening")
    elicits = opening is not None and not opening["skip_elicit"]
    offers = elicits and config.policy.contract.ask != "until-blocked"
    return (config.recall or offers) and not config.policy.background


def entry_hash(entry: str) -> str:
    return hashlib.sha256(entry.encode()).hexdigest()[:16]


def recalled(
    entries: Sequence[JournalEntry], records: Sequence[AssumptionRecord], now: datetime
) -> list[Source]:
    tested = list(dict.fromkeys(map(_assumption, records)))[:_MOST_RECORDS]
    texts = [
        *((f"Earlier decision {each.decision.run}", retold(each)) for each in entries),
        *(("Assumption library", each) for each in tested),
    ]
    return [source_of("journal", title, text, now) for title, text in texts]


def as_fact(source: Source) -> Fact:
    return Fact(claim=source.text, quotation=source.text, origin=source.origin, rank=_RANK)


def retold(entry: JournalEntry) -> str:
    """Words a decision as a run is given it, and as a person sees it before taking it."""
    decision = entry.decision
    parts = [f"An earlier decision, of {decision.at:%Y-%m-%d}, asked {_quoted(decision.question)}."]
    if decision.recommendation:
        parts.append(f"The advice then was {_quoted(decision.recommendation)}.")
    if entry.course_taken:
        parts.append(f"The choice was {_quoted(entry.course_taken)}.")
    parts += [f"What happened: {_quoted(each.text)}." for each in entry.outcomes[-2:]]
    for each in entry.scored[:_MOST_FORECASTS]:
        fate = "came true" if each.result == "yes" else "did not come true"
        parts.append(f"{_quoted(each.statement)}, forecast at {each.probability:.0%}, {fate}.")
    if not entry.outcomes and not entry.scored:
        parts.append("No outcome is recorded, so that advice is untested.")
    return " ".join(parts)


def _assumption(record: AssumptionRecord) -> str:
    return f"The assumption {_quoted(record.statement)} was {record}."


def _quoted(text: str) -> str:
    line = " ".join(text.split())
    if len(line) > _LONGEST_PART:
        line = f"{line[:_LONGEST_PART].rsplit(' ', 1)[0]} …"
    return f"“{line}”"
