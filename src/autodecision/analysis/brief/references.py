"""What every tag of a brief stands for."""

from collections.abc import Sequence

from autodecision.analysis.brief.dossier import Dossier
from autodecision.analysis.brief.tags import (
    COLLEAGUES,
    COMPUTED,
    ESTIMATED,
    MEASURED,
    POOLED,
    QUICK_RUN,
    seat_tag,
)
from autodecision.analysis.brief.wording import spelled_out
from autodecision.analysis.people.phrases import OfPeople
from autodecision.schemas.brief import CouncilSeat, Reference
from autodecision.schemas.case import STATED_BY_AGENT
from autodecision.schemas.evidence import Fact
from autodecision.schemas.loop.effects import EFFECTS
from autodecision.schemas.model_results import MODEL_YAML
from autodecision.schemas.people import SITTINGS


def references(dossier: Dossier, seats: Sequence[CouncilSeat]) -> list[Reference]:
    case, pool, say = dossier.case, dossier.picture.pool, dossier.say
    pinned = f" {say('Options')}: {'; '.join(case.options)}" if case.options else ""
    asker = "Agent" if dossier.config.by_agent else "User"
    rows = [
        (dossier.question_tag, asker, case.question + pinned, say("The question, as it was put"))
    ]
    if pool:
        claim = say("Probabilities: the median of the seats' own, with the lowest and the highest")
        rows.append((POOLED, "Council", claim, EFFECTS.at(iteration=pool.iteration).path))
    rows += [
        (
            seat_tag(seat.id),
            "Council",
            f"{say('The judgement of one seat')}: {seat.name}",
            seat.model,
        )
        for seat in seats
        if seat.model
    ]
    claim = say("A model's own estimate: it gave no source, and code did not compute it")
    rows.append((ESTIMATED, "Estimate", claim, say("A model's judgement")))
    if dossier.decision_model and dossier.decision_model.evaluation:
        claim = say("Computed from the decision model, on sourced inputs and the seats' estimates")
        rows.append((COMPUTED, "Computed", claim, MODEL_YAML))
    claim = say("Recorded or measured by code: convergence, cost, failures and answers")
    rows.append((MEASURED, "Computed", claim, say("The run's own files")))
    if quick := dossier.quick_run:
        rows.append(
            (QUICK_RUN, "Council", say("A quick run of the same question"), f"Run {quick.run}")
        )
    if dossier.people:
        rows.append((COLLEAGUES, "Colleague", say(OfPeople.SOURCE), f"{SITTINGS}/"))
    return [fact_reference(fact, case.question) for fact in case.facts] + [
        Reference(tag=tag, type=kind, claim=claim, source=source)
        for tag, kind, claim, source in rows
    ]


def fact_reference(fact: Fact, question: str = "") -> Reference:
    origin = fact.origin
    by_agent = fact.kind == "user" and origin.title.startswith(STATED_BY_AGENT)
    dated = f", {origin.published}" if origin.published else ""
    return Reference(
        tag=fact.tag,
        type=("Agent" if by_agent else fact.kind.capitalize())
        + ("" if fact.verified else ", unverified"),
        claim=_words(fact, question),
        source=origin.label + dated,
        url=origin.url,
    )


def _words(fact: Fact, question: str) -> str:
    """A claim of format 1 that failed its check has no words in its source."""
    return (
        fact.words if fact.verified and not fact.computation else spelled_out(fact.claim, question)
    )
