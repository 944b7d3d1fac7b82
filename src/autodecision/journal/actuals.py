"""Reads what a decision model's input turned out to be, and works out what that changes."""

from collections.abc import Mapping

import numpy as np

from autodecision.analysis.brief.tags import without_tags
from autodecision.analysis.decision_model.evaluation import what_if
from autodecision.analysis.decision_model.sampling import quantiles
from autodecision.analysis.decision_model.setting import pinned
from autodecision.errors import BadInput
from autodecision.schemas.amounts import amount
from autodecision.schemas.brief import Brief
from autodecision.schemas.decision_model import DecisionModel, ModelInput
from autodecision.schemas.journal import ActualValue, PersonRange, Range, Reassessment, SeatRange

_EVENT_RESULTS = {"yes": "1", "true": "1", "no": "0", "false": "0"}


def actual_value(brief: Brief, name: str, given: str) -> ActualValue:
    """Reads the value in the input's own unit, and keeps the 80% ranges that were stated for it."""
    assert brief.decision_model and brief.decision_model.model
    model = brief.decision_model.model
    stated = model.inputs[name]
    if stated.bernoulli is not None:
        given = _EVENT_RESULTS.get(given.casefold(), given)
        if given not in ("0", "1"):
            raise BadInput(f"{name} is an event. Say whether it happened: yes or no.")
        return ActualValue(given=given, value=float(given), shown="yes" if given == "1" else "no")
    held = pinned(_unbounded(model), {name: given}).inputs[name]
    if held.by_period:
        return ActualValue(given=given, value=None, shown=given)
    if held.value is None:
        raise BadInput(f"{name} turned out to be one value, not a range.")
    models = {seat.id: seat.model or "" for seat in brief.seats}
    blend = brief.decision_model.people.get(name)
    return ActualValue(
        given=given,
        value=held.value,
        shown=amount(held.value, stated.unit),
        unit=stated.unit,
        expected=_range_of(stated),
        seats=[
            SeatRange(persona=seat, model=models.get(seat, ""), low=each.p10, high=each.p90)
            for seat, each in brief.decision_model.estimates.get(name, {}).items()
            if stated.estimate
        ],
        people=[
            PersonRange(person=person, low=each.p10, high=each.p90)
            for person, each in (blend.people if blend else {}).items()
        ],
    )


def reassessed(model: DecisionModel, actuals: Mapping[str, ActualValue]) -> Reassessment:
    """Evaluates the model as it was, and with all the actual values together."""
    before = what_if(model, {})
    now = what_if(_unbounded(model), {name: each.given for name, each in actuals.items()})
    broken = {
        option: [
            without_tags(model.measure_label(name))
            for name, measure in result.measures.items()
            if not measure.met and before.options[option].measures[name].met
        ]
        for option, result in now.options.items()
    }
    return Reassessment(
        best_before=before.best,
        # A lead within the sampling error changes nothing.
        best=before.best if before.best in now.tied else now.best,
        any_feasible=any(each.feasible for each in now.options.values()),
        broken={option: limits for option, limits in broken.items() if limits},
    )


def _unbounded(model: DecisionModel) -> DecisionModel:
    """Drops the estimates' bounds, which the world need not keep, except those of a share."""
    inputs = dict(model.inputs)
    for name, each in inputs.items():
        if each.estimate and each.estimate.max != (100 if each.unit == "%" else 1):
            free = each.estimate.model_copy(update={"min": None, "max": None})
            inputs[name] = each.model_copy(update={"estimate": free})
    return model.model_copy(update={"inputs": inputs})


def _range_of(stated: ModelInput) -> Range | None:
    """A known or discrete input has no range that should hold four times in five."""
    if stated.is_known or stated.discrete:
        return None
    if ends := stated.estimate or stated.lognormal:
        return Range(low=ends.p10, high=ends.p90)
    low, high = quantiles(stated, np.array([0.1, 0.9])).tolist()
    return Range(low=low, high=high)
