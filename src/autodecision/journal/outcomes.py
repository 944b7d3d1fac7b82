"""Turns outcomes into what a person confirms, and into scores."""

from collections import defaultdict
from collections.abc import Sequence

from autodecision.analysis.scoring import FEWEST_GROUPS, Judged, score, wilson
from autodecision.analysis.text.quotations import locate
from autodecision.journal.entries import road_not_taken
from autodecision.schemas.journal import (
    NONE_OF_THEM,
    Calibration,
    Claim,
    Coverage,
    JournalEntry,
    Range,
    RangeCalibration,
)
from autodecision.schemas.review import Proposals, ProposedResult, ReviewReply

FEWEST_OUTCOMES = 30


def open_claims(entry: JournalEntry) -> dict[str, Claim]:
    return {each.label: each for each in entry.claims if each.result == "open"}


def open_courses(entry: JournalEntry) -> list[str]:
    """Returns the ids of the courses that may still be named as the choice."""
    undecided = entry.decision.hypotheses and entry.chosen is None
    return [*entry.decision.hypotheses, NONE_OF_THEM] if undecided else []


def proposals_of(entry: JournalEntry, reply: ReviewReply) -> Proposals:
    chosen = reply.chosen if reply.chosen in open_courses(entry) else None
    claims, results = open_claims(entry), []
    for forecast in entry.forecasts:
        if road_not_taken(forecast.hypothesis_id, chosen):
            claims.pop(forecast.label, None)
    for metric in entry.metrics:
        if road_not_taken(metric.hypothesis_id, chosen):
            claims.pop(metric.label, None)
    for each in reply.findings:
        quoted = any(locate(each.quotation, outcome.text) for outcome in entry.outcomes)
        if quoted and (claim := claims.pop(each.claim, None)):
            results.append(
                ProposedResult(
                    label=claim.label,
                    statement=claim.statement,
                    result=each.came_true,
                    quotation=each.quotation,
                )
            )
    return Proposals(chosen=chosen, results=results, dropped=len(reply.findings) - len(results))


def calibration_of(entries: Sequence[JournalEntry], forecasts_made: int) -> Calibration:
    """Scores the forecasts. Intervals resample whole decisions, whose forecasts correlate."""
    pooled: list[Judged] = []
    personas: dict[str, list[Judged]] = defaultdict(list)
    models: dict[str, list[Judged]] = defaultdict(list)
    for entry in entries:
        for forecast in entry.scored:
            judged = Judged(forecast.probability, forecast.result == "yes", entry.family)
            pooled.append(judged)
            for seat in forecast.seats:
                own = judged._replace(probability=seat.probability)
                personas[seat.persona].append(own)
                models[seat.model or "unknown"].append(own)
    decisions = len({each.group for each in pooled})
    forecasts = [each for entry in entries for each in entry.forecasts]
    closed = sum(each.result != "open" or bool(each.counted_in) for each in forecasts)
    caution = (
        f"Too few outcomes to judge by: {len(pooled)} so far, and it takes {FEWEST_OUTCOMES}"
        f" from at least {FEWEST_GROUPS} decisions."
    )
    return Calibration(
        decisions=decisions,
        open=forecasts_made - closed,
        void=sum(each.result == "void" for each in forecasts),
        overall=score(pooled),
        personas={name: score(own) for name, own in sorted(personas.items())},
        models={name: score(own) for name, own in sorted(models.items())},
        caution=caution if len(pooled) < FEWEST_OUTCOMES or decisions < FEWEST_GROUPS else None,
        awaiting_choice={
            e.decision.run: len(e.settled) for e in entries if e.settled and not e.chosen
        },
        ranges=_ranges_of(entries),
    )


def _ranges_of(entries: Sequence[JournalEntry]) -> RangeCalibration | None:
    """Scores each quantity once: where several versions have it, as it was last recorded."""
    events = [(entry.family, each) for entry in entries for each in entry.actuals.values()]
    events.sort(key=lambda each: each[1].at)
    pooled: list[tuple[Range, float]] = []
    personas: dict[str, list[tuple[Range, float]]] = defaultdict(list)
    models: dict[str, list[tuple[Range, float]]] = defaultdict(list)
    people: dict[str, list[tuple[Range, float]]] = defaultdict(list)
    spelled: dict[str, str] = {}
    ranged = {(key, e.input): e.actual for key, e in events if e.actual and e.actual.expected}
    for actual in ranged.values():
        assert actual.expected and actual.value is not None
        pooled.append((actual.expected, actual.value))
        for seat in actual.seats:
            personas[seat.persona].append((seat, actual.value))
            models[seat.model or "unknown"].append((seat, actual.value))
        for own in actual.people:
            name = spelled.setdefault(own.person.casefold(), own.person)
            people[name].append((own, actual.value))
    if not pooled:
        return None
    few = len(pooled) < FEWEST_OUTCOMES or len({key for key, _ in ranged}) < FEWEST_GROUPS
    caution = (
        f"Too few actual values to judge by: {len(pooled)} so far, and it takes {FEWEST_OUTCOMES}"
        f" from at least {FEWEST_GROUPS} decisions."
    )
    return RangeCalibration(
        overall=_coverage(pooled),
        personas={name: _coverage(own) for name, own in sorted(personas.items())},
        models={name: _coverage(own) for name, own in sorted(models.items())},
        people={name: _coverage(own) for name, own in sorted(people.items())},
        caution=caution if few else None,
    )


def _coverage(outcomes: Sequence[tuple[Range, float]]) -> Coverage:
    held = sum(stated.holds(value) for stated, value in outcomes)
    below = sum(value < stated.low for stated, value in outcomes)
    n = len(outcomes)
    return Coverage(n=n, held=held, below=below, above=n - held - below, interval=wilson(held, n))
