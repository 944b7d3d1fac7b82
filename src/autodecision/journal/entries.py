"""Works out how decisions stand from their events.

Of two events about one thing, the later counts.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import Any

from autodecision.errors import BadInput, not_one_of
from autodecision.journal.revisions import counted_once
from autodecision.schemas.journal import (
    NONE_OF_THEM,
    Alert,
    AnyEvent,
    Chose,
    Claim,
    ClaimResult,
    Decided,
    Dismissed,
    DueItem,
    ForecastClaim,
    Happened,
    JournalEntry,
    JournalForecast,
    JournalMetric,
    Measured,
    MetricClaim,
    Resolved,
)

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


def entries_of(events: Iterable[AnyEvent]) -> list[JournalEntry]:
    """Groups events into entries, the newest first."""
    by_entry: dict[str, list[AnyEvent]] = {}
    for event in sorted(events, key=lambda each: (each.at, each.id)):
        by_entry.setdefault(event.entry, []).append(event)
    entries = counted_once(list(filter(None, map(_entry, by_entry.values()))))
    return sorted(entries, key=lambda each: (each.decision.at, each.decision.entry), reverse=True)


def due_by(entries: Iterable[JournalEntry], day: date) -> list[DueItem]:
    """Returns what is due by that day, the longest overdue first."""
    items = (item for entry in entries for item in _awaited(entry) if item.due <= day)
    return sorted(items, key=lambda item: (item.due, item.run, item.label or ""))


def road_not_taken(hypothesis_id: str, chosen: str | None) -> bool:
    return chosen not in (None, hypothesis_id)


def subject_named(
    entry: JournalEntry, inputs: Collection[str], name: str, result: str
) -> Claim | str:
    """Returns the claim, or the name of the model's input, that this result is for."""
    claim = next((e for e in entry.claims if name.upper() == e.label or name == e.id), None)
    # An assumption's id may also be an input's name. Then the kind of result tells them apart.
    settles_claim = claim and result.strip().casefold() in _RESULTS and name not in entry.actuals
    if name in inputs and not settles_claim:
        return name
    if claim:
        return claim
    if not (known := [*(each.label for each in entry.claims), *inputs]):
        raise BadInput(f"{entry.decision.run} has no forecast, assumption or input to settle.")
    raise not_one_of("forecast, assumption or input", name, known)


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
    untaken = isinstance(claim, ForecastClaim | MetricClaim) and road_not_taken(
        claim.hypothesis_id, entry.chosen
    )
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
    choice = next((each for each in reversed(events) if isinstance(each, Chose)), None)
    chosen = choice.hypothesis_id if choice else None
    measured = [each for each in events if isinstance(each, Measured)]
    actuals = {name: e for name, e in {e.input: e for e in measured}.items() if e.actual}
    alert = _alert(decision, chosen, measured[-1], actuals) if actuals else None
    seen = {line for each in events if isinstance(each, Dismissed) for line in each.findings}
    results: dict[str, dict[str, Any]] = {
        each.subject: {"result": each.result, "resolved_on": each.at.date(), "note": each.note}
        for each in events
        if isinstance(each, Resolved)
    }
    presupposing: list[JournalForecast | JournalMetric] = [*decision.forecasts, *decision.metrics]
    results |= {
        each.id: {"result": "void", "note": "The road was not taken."}
        for each in presupposing
        if road_not_taken(each.hypothesis_id, chosen)
    }
    return JournalEntry(
        decision=decision,
        chosen=chosen,
        chosen_at=choice.at if choice else None,
        record=choice,
        actuals=actuals,
        alert=alert,
        alert_dismissed=bool(alert and seen.issuperset(alert.findings)),
        outcomes=[each for each in events if isinstance(each, Happened)],
        forecasts=[
            ForecastClaim(label=f"F{number}", **vars(each), **results.get(each.id, {}))
            for number, each in enumerate(decision.forecasts, start=1)
        ],
        metrics=[
            MetricClaim(label=f"M{number}", **vars(each), **results.get(each.id, {}))
            for number, each in enumerate(decision.metrics, start=1)
        ],
        assumptions=[
            Claim(label=f"A{number}", **vars(each), **results.get(each.id, {}))
            for number, each in enumerate(decision.assumptions, start=1)
        ],
    )


def _alert(
    decision: Decided, chosen: str | None, latest: Measured, actuals: Mapping[str, Measured]
) -> Alert | None:
    def titled(option: str) -> str:
        return (
            f"{option} ({decision.hypotheses[option]})" if option in decision.hypotheses else option
        )

    now, findings = latest.reassessment, []
    if now.best and now.best != now.best_before:
        was = f", and no longer {titled(now.best_before)}" if now.best_before else ""
        findings.append(f"The best option is now {titled(now.best)}{was}.")
    elif now.best_before and not now.any_feasible:
        findings.append("No option meets all the limits any more.")
    taken = chosen or decision.recommended or ""
    broken = now.broken.get(taken, [])
    findings += [
        f"{titled(taken)}, which was {'chosen' if chosen else 'recommended'}, now breaks the limit"
        f" on {limit}."
        for limit in broken
    ]
    if not findings:
        return None
    return Alert(
        run=decision.run,
        since=latest.at,
        findings=findings,
        actuals={name: each.actual.shown for name, each in actuals.items() if each.actual},
        best=now.best,
        broken_limits=broken,
    )


def _awaited(entry: JournalEntry) -> Iterator[DueItem]:
    decision = entry.decision
    about: dict[str, Any] = {"run": decision.run, "entry": decision.entry}
    about |= {"confidential": decision.confidential, "local": decision.local}
    if decision.review_date and not (entry.outcomes or entry.superseded_by):
        yield DueItem(**about, statement=decision.question, due=decision.review_date)
    for each in entry.forecasts:
        if each.result == "open" and not each.counted_in:
            yield DueItem(
                **about,
                label=each.label,
                statement=each.statement,
                presupposes=decision.hypotheses.get(each.hypothesis_id),
                due=each.settles_on,
            )
    for metric in entry.metrics:
        if metric.result == "open":
            yield DueItem(
                **about,
                label=metric.label,
                statement=metric.statement,
                presupposes=decision.hypotheses.get(metric.hypothesis_id),
                due=metric.due,
            )
