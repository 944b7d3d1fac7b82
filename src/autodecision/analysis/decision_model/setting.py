"""Sets a model's inputs to a person's own values or ranges, as `--set` does."""

import math
from collections.abc import Mapping

import numpy as np

from autodecision.analysis.decision_model.formula import did_you_mean
from autodecision.analysis.decision_model.sampling import bounds, quantiles
from autodecision.analysis.decision_model.values import Setting, read_setting
from autodecision.errors import BadInput
from autodecision.schemas.decision_model import DecisionModel, ModelInput, Reach


def pinned(model: DecisionModel, pins: Mapping[str, Setting]) -> DecisionModel:
    """Returns the model with these inputs set. Raises `BadInput` for a value that cannot be meant.

    A bernoulli input takes its probability. A `by_period` input takes one value for every period,
    or a percentage of its own values.
    """
    inputs = dict(model.inputs)
    for name, given in pins.items():
        if name not in inputs:
            hint = did_you_mean(name, inputs) or f" Its inputs: {', '.join(inputs) or 'none'}."
            raise BadInput(f"The model has no input {name!r} to set.{hint}")
        try:
            inputs[name] = read_setting(inputs[name], reach_of(inputs[name]), given)
        except ValueError as error:
            raise BadInput(f"{name} cannot be set: {error}.") from None
    return model.model_copy(update={"inputs": inputs})


def reach_of(each: ModelInput) -> Reach:
    least, most = (bound if math.isfinite(bound) else None for bound in bounds(each))
    stated = each.by_period or quantiles(each, np.array([0.1, 0.9]))
    return Reach(least=least, most=most, size=float(np.abs(stated).max()))
