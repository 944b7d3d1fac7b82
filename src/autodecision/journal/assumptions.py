"""The assumption library: which assumptions are the same one, and how each has fared."""

from collections.abc import Iterable
from typing import NamedTuple

from autodecision.analysis.text.words import same_claim, wording
from autodecision.schemas.journal import AssumptionRecord, JournalAssumption

_MOST_COMPARED = 20


class Use(NamedTuple):
    """One decision's reliance on an assumption."""

    entry: str
    """The same for a decision and its revisions."""
    run: str
    id: str
    statement: str
    wording: str
    result: str | None


def records_of(uses: Iterable[Use]) -> list[AssumptionRecord]:
    """Groups uses, given oldest first, into assumptions' records, the most used first."""
    groups: dict[str, list[Use]] = {}
    known_as: dict[str, str] = {}
    namesakes: dict[str, list[str]] = {}
    for use in uses:
        if use.wording not in known_as:
            # Models coin the ids, so an equal id is a hint and the words must bear it out.
            earlier = namesakes.setdefault(use.id, [])
            alike = (each for each in earlier[-_MOST_COMPARED:] if same_claim(each, use.wording))
            known_as[use.wording] = next(alike, use.wording)
            if known_as[use.wording] == use.wording:
                earlier.append(use.wording)
        groups.setdefault(known_as[use.wording], []).append(use)
    records = map(_record, groups.values())
    return sorted(records, key=lambda each: (-each.used, -each.held - each.failed, each.statement))


def record_of(assumption: JournalAssumption, uses: Iterable[Use]) -> AssumptionRecord | None:
    """Returns an assumption's record, or None if it was never put to the test."""
    own = wording(assumption.statement)
    alike = [
        use
        for use in uses
        if use.wording == own or (use.id == assumption.id and same_claim(own, use.wording))
    ]
    if not any(use.result in ("yes", "no") for use in alike):
        return None
    return _record(alike).model_copy(update={"statement": assumption.statement})


def _record(all_uses: list[Use]) -> AssumptionRecord:
    """Counts each decision once: by its last use that was put to the test, or else its first."""
    by_decision: dict[str, Use] = {}
    for use in all_uses:
        if use.entry not in by_decision or use.result in ("yes", "no"):
            by_decision[use.entry] = use
    uses = list(by_decision.values())
    return AssumptionRecord(
        statement=uses[0].statement,
        used=len(uses),
        held=sum(use.result == "yes" for use in uses),
        failed=sum(use.result == "no" for use in uses),
        runs=[use.run for use in uses],
    )
