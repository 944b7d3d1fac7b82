"""Sets colleagues' ranges and rankings beside the models'."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from autodecision.analysis.council.rankings import ballot, standings
from autodecision.analysis.decision_model.colleagues import as_range, pooled_as
from autodecision.analysis.decision_model.evaluation import what_if
from autodecision.errors import BadInput
from autodecision.schemas.amounts import SHARE, amount
from autodecision.schemas.decision_model import DecisionModel, Estimate, ModelInput
from autodecision.schemas.loop.effects import SeatRanking
from autodecision.schemas.loop.picture import Picture
from autodecision.schemas.model_results import ModelResult
from autodecision.schemas.people import (
    Colleague,
    ComparedOption,
    ComparedRange,
    PeopleView,
    Sitting,
)

_CHANCES_APART = 0.2


def people_view(heard: Sitting, picture: Picture, result: ModelResult | None) -> PeopleView | None:
    """Returns None if nobody was invited."""
    if not (heard.invited or heard.answers):
        return None
    ids = {each.title: each.hypothesis_id for each in picture.slate.hypotheses}
    colleagues = [
        Colleague(
            person=each.person,
            ranking=[ids[title] for title in each.ranking if title in ids],
            worry=each.worry,
        )
        for each in heard.answers
    ]
    answered, blends = {e.person.casefold() for e in colleagues}, result.people if result else {}
    view = PeopleView(
        colleagues=colleagues,
        silent=[n for n in dict.fromkeys(heard.invited.values()) if n.casefold() not in answered],
        options=_options(colleagues, picture),
        left_out=[
            (each.person, given.about or name)
            for each in heard.answers
            for name, given in each.ranges.items()
            if name not in blends or each.person not in blends[name].people
        ],
    )
    if not (result and result.model and blends):
        return view
    model = result.model
    theirs = {name: pooled_as(e.before, e.people.values()) for name, e in blends.items()}
    numbers = {
        "ranges": sorted(_ranges(result, model), key=lambda each: (not each.differs, -_gap(each))),
        "best_by_models": _best(model, {name: each.before for name, each in blends.items()}),
        "best_by_people": _best(model, theirs),
    }
    return view.model_copy(update=numbers)


def range_in_words(estimate: Estimate, unit: str, is_event: bool) -> str:
    """Returns "4% (3% to 8%)", with the middle first."""
    if is_event:
        return amount(estimate.p50, SHARE)
    low, middle, high = (amount(each, unit) for each in (estimate.p10, estimate.p50, estimate.p90))
    return middle if low == high else f"{middle} ({low} to {high})"


def _ranges(result: ModelResult, model: DecisionModel) -> Iterator[ComparedRange]:
    for name, blend in result.people.items():
        models, is_event = as_range(blend.before), blend.before.bernoulli is not None
        for person, own in blend.people.items():
            overlap = models.p10 <= own.p50 <= models.p90 and own.p10 <= models.p50 <= own.p90
            apart = round(abs(own.p50 - models.p50), 9) >= _CHANCES_APART
            yield ComparedRange(
                input=name,
                label=model.input_label(name),
                unit=blend.before.unit,
                is_event=is_event,
                person=person,
                own=own,
                models=models,
                pooled=as_range(model.inputs[name]),
                differs=apart if is_event else not overlap,
            )


def _gap(each: ComparedRange) -> float:
    """Returns the distance between the middles, in half-widths of the two ranges together."""
    widths = (each.own.p90 - each.own.p10 + each.models.p90 - each.models.p10) / 2
    scale = 2 * _CHANCES_APART if each.is_event else widths or abs(each.models.p50) or 1
    return round(abs(each.own.p50 - each.models.p50) / scale, 6)


def _best(model: DecisionModel, inputs: Mapping[str, ModelInput]) -> str | None:
    with suppress(BadInput):  # One side's ranges alone may leave a formula undefined.
        return what_if(model.model_copy(update={"inputs": {**model.inputs, **inputs}}), {}).best
    return None


def _options(colleagues: list[Colleague], picture: Picture) -> list[ComparedOption]:
    options = list(picture.slate.by_id)
    people = {each.person: ballot(each.ranking, options) for each in colleagues if each.ranking}
    if not people:
        return []
    seats = {each.persona: each.ranking for each in picture.analyses}
    everyone = {str(n): each for n, each in enumerate([*seats.values(), *people.values()])}

    def places(ballots: Mapping[str, SeatRanking]) -> dict[str, int]:
        counts = any(each.order for each in ballots.values())
        return {e.hypothesis_id: e.rank for e in standings(ballots, options)} if counts else {}

    by_models, by_people = places(seats), places(people)
    return [
        ComparedOption(
            option=option,
            models=by_models.get(option),
            people=by_people.get(option),
            together=place,
            first_choice_of=[name for name, each in people.items() if each.order[:1] == [option]],
        )
        for option, place in places(everyone).items()
    ]
