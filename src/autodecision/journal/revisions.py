"""Treats a decision and its revisions as one, so that nothing is listed or scored twice."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from autodecision.schemas.journal import ForecastClaim, JournalEntry


class Lineage(NamedTuple):
    entry: str
    run: str
    revises: str | None
    started: float


def first_runs(decisions: Sequence[Lineage]) -> dict[str, str]:
    """Returns, by entry, a key that a decision shares with all its revisions."""
    keys: dict[str, str] = {}
    by_run: dict[str, str] = {}
    # In order of time, since a name can be used again once its run is deleted.
    for each in sorted(decisions, key=lambda each: each.started):
        key = by_run.get(each.revises, each.revises) if each.revises else each.entry
        keys[each.entry] = by_run[each.run] = key
    return keys


def counted_once(entries: Sequence[JournalEntry]) -> list[JournalEntry]:
    """Marks what another version of the same decision stands for."""
    decisions = [each.decision for each in entries]
    keys = first_runs(
        [Lineage(d.entry, d.run, d.revises, d.started.timestamp()) for d in decisions]
    )
    families: dict[str, list[JournalEntry]] = {}
    for entry in sorted(entries, key=lambda each: each.decision.started):
        families.setdefault(keys[entry.decision.entry], []).append(entry)
    return [each for key, family in families.items() for each in _marked(key, family)]


def _marked(key: str, family: Sequence[JournalEntry]) -> list[JournalEntry]:
    """The version on which a choice was last recorded stands, or else the newest."""
    acted_on = {each.chosen_at: each for each in family if each.chosen_at}
    standing = acted_on[max(acted_on)] if acted_on else family[-1]
    # The oldest forecast is scored, since a later one may have been made with hindsight.
    scored = {
        mark: entry.decision.run
        for entry in reversed(family)
        for forecast in entry.scored
        for mark in _marks(entry, forecast)
    }
    marked = []
    for entry in family:
        instead = None if entry is standing else standing.decision.run
        changes = {
            "family": key,
            "superseded_by": instead,
            "revised": family[-1].decision.started if entry is not family[-1] else None,
            "forecasts": [_forecast(entry, each, scored, instead) for each in entry.forecasts],
        }
        marked.append(entry.model_copy(update=changes))
    return marked


def _forecast(
    entry: JournalEntry,
    forecast: ForecastClaim,
    scored: Mapping[tuple[str, str], str],
    instead: str | None,
) -> ForecastClaim:
    where = next((scored[mark] for mark in _marks(entry, forecast) if mark in scored), instead)
    if where in (None, entry.decision.run) or forecast.result == "void":
        return forecast
    return forecast.model_copy(update={"counted_in": where})


def _marks(entry: JournalEntry, forecast: ForecastClaim) -> list[tuple[str, str]]:
    """Two versions' forecasts are one if they share the option, and the id or the words."""
    option = entry.decision.hypotheses.get(forecast.hypothesis_id, "").casefold()
    return [(option, forecast.id), (option, forecast.statement.casefold())]
