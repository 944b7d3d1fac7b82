"""Pools colleagues' ranges into a decision model. Each person counts as one seat."""

from collections.abc import Collection, Sequence

from autodecision.analysis.decision_model.estimates import pooled
from autodecision.analysis.decision_model.sampling import bounds, percentiles
from autodecision.analysis.decision_model.setting import reach_of
from autodecision.schemas.decision_model import DecisionModel, Estimate, ModelInput
from autodecision.schemas.model_results import Blend, ModelResult
from autodecision.schemas.people import Contribution, GivenRange


def open_to_people(model: DecisionModel, pinned: Collection[str] = ()) -> dict[str, ModelInput]:
    """Returns the inputs that are somebody's guess, and that the owner has not set."""
    return {
        name: each
        for name, each in model.inputs.items()
        if not (each.is_known or each.discrete or each.source or name in pinned)
    }


def with_people(
    result: ModelResult,
    model: DecisionModel,
    answers: Sequence[Contribution],
    pinned: Collection[str] = (),
) -> tuple[ModelResult, DecisionModel]:
    """Adds these answers to those that the result has pooled, and returns both anew."""
    blends, inputs = dict(result.people), dict(model.inputs)
    for name, held in open_to_people(model, pinned).items():
        new = {
            answer.person: given.estimate
            for answer in answers
            if (given := answer.ranges.get(name)) and _is_about(given, held)
        }
        if not new:
            continue
        old = blends.get(name) or Blend(before=held, people={})
        again = {person.casefold() for person in new}
        kept = {person: e for person, e in old.people.items() if person.casefold() not in again}
        blends[name] = blend = Blend(before=old.before, people=kept | new)
        seats = list(result.estimates.get(name, {}).values())
        # A range that stands in for the asker's knowledge is no estimate.
        if not seats and name not in result.only_asker_knows:
            seats = [as_range(blend.before)]
        inputs[name] = pooled_as(blend.before, [*seats, *blend.people.values()])
    return result.model_copy(update={"people": blends}), model.model_copy(update={"inputs": inputs})


def pooled_as(given: ModelInput, estimates: Collection[Estimate]) -> ModelInput:
    if given.bernoulli is None and given.estimate is None:
        labels = given.model_dump(include={"unit", "about", "plain"})
        given = ModelInput(estimate=as_range(given), **labels)
    return pooled(given, estimates)


def as_range(given: ModelInput) -> Estimate:
    """Returns an uncertain input's percentiles. For an event, all three are its chance."""
    if given.estimate:
        return given.estimate
    if (chance := given.bernoulli) is not None:
        return Estimate(p10=chance, p50=chance, p90=chance)
    p10, p50, p90 = percentiles(given, 5)
    reach = reach_of(given)
    return Estimate(p10=p10, p50=p50, p90=p90, min=reach.least, max=reach.most)


def _is_about(given: GivenRange, held: ModelInput) -> bool:
    """Says if the range is for this quantity, since a revision may reuse an input's name."""
    least, most = bounds(held)
    is_within = least <= given.estimate.p10 and given.estimate.p90 <= most
    is_event = held.bernoulli is not None
    return is_within and (given.about, given.unit, given.is_event) == (
        held.about,
        held.unit,
        is_event,
    )
