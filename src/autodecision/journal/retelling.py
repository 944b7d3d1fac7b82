"""Words earlier decisions as the sources and facts that a new run may take in."""

import hashlib
from collections.abc import Sequence
from datetime import datetime

from autodecision.analysis.evidence import source_of
from autodecision.schemas.evidence import Fact, Source
from autodecision.schemas.journal import AssumptionRecord, JournalEntry
from autodecision.schemas.runs import RunConfig

_MOST_RECORDS = 5
_MOST_FORECASTS = 3
_LONGEST_PART = 300
# Where room is short, they give way to the facts that bear on the decision itself.
_RANK = 200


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
