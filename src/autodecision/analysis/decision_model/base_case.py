"""The base case: the one scenario, with no sampling, that a reader can check by hand."""

import math

import numpy as np

from autodecision.analysis.decision_model.operations import slack
from autodecision.analysis.decision_model.program import CompiledModel, Measured
from autodecision.analysis.decision_model.sampling import Sample, middles
from autodecision.schemas.amounts import tidy
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.model_results import BaseMeasure, BasePeriod


def base_inputs(model: DecisionModel) -> dict[str, float]:
    """Returns each input's `plain` value, or else its middle. A `by_period` input's is a scale."""
    return {
        name: tidy(middle, 15) if (plain := model.inputs[name].plain) is None else plain
        for name, middle in middles(model).items()
    }


def base_sample(model: DecisionModel) -> Sample:
    inputs = {name: np.asarray(value) for name, value in base_inputs(model).items()}
    return Sample(inputs, 1, np.ones(1))


class BaseCase:
    """What is undefined in this scenario, such as a ratio to zero, has no base value."""

    def __init__(self, program: CompiledModel) -> None:
        self._program = program
        self._values = program.run_on(base_sample(program.model)).values

    def option(self, name: str) -> float | None:
        value = self._at(self._program.options[name])
        return tidy(value) if math.isfinite(value) else None

    def measure(self, measured: Measured) -> BaseMeasure | None:
        periods = [self._period(measured, index) for index in range(len(measured.periods))]
        if not all(math.isfinite(each.value + (each.headroom or 0)) for each in periods):
            return None
        worst = (
            periods[-1] if measured.room is None else min(periods, key=lambda p: p.headroom or 0)
        )
        if worst.period is None:
            return BaseMeasure(**dict(worst))
        first = next((each for each in periods if not each.met), None)
        return BaseMeasure(**dict(worst), first_breach=first, periods=periods)

    def _period(self, measured: Measured, index: int) -> BasePeriod:
        value, period = self._at(measured.values[index]), measured.periods[index]
        sides = [
            (side * (self._at(slots[index]) - value), self._at(slots[index]))
            for slots, side in ((measured.at_most, 1), (measured.at_least, -1))
            if slots
        ]
        headroom = limit = None
        if sides:
            room, limit = min(sides)
            headroom = 0.0 if abs(room) <= slack(np.asarray(limit)) else tidy(room, 10)
        return BasePeriod(
            value=tidy(value),
            period=period or None,
            label=self._program.model.period_label(period) if period else "",
            limit=limit and tidy(limit),
            headroom=headroom,
        )

    def _at(self, slot: int) -> float:
        return float(self._values[slot].item())
