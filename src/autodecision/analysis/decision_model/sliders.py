"""Sliders on a decision model's inputs: their order, their stops, and what a setting comes to."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from autodecision.analysis.decision_model.evaluation import switches_across, what_if
from autodecision.analysis.decision_model.result import DRAWS_IN_A_RUN
from autodecision.analysis.decision_model.sampling import bounds
from autodecision.analysis.decision_model.setting import pinned
from autodecision.schemas.amounts import SHARE, currency_and_scale, tidy
from autodecision.schemas.decision_model import DecisionModel, ModelInput
from autodecision.schemas.model_results import Evaluation, InputResult, Switch
from autodecision.schemas.written_amounts import read_number

_STEPS = 50
_FAR_FOR_A_KNOWN_VALUE = 0.25
"""A change by this share of a known value ranks like one across an estimate's 80% range."""


@dataclass(frozen=True)
class Slider:
    name: str
    unit: str
    base: float
    stops: list[float]
    """Ascending, with `base` among them. Empty if a value can only be typed."""

    @property
    def texts(self) -> list[str]:
        return [*map(self.written, self.stops)]

    def written(self, value: float) -> str:
        """Returns a value as `--set` takes it."""
        if self.unit == SHARE:
            return f"{value * 100:.10g}%"
        currency, scale = currency_and_scale(self.unit)
        if currency and scale == 1:
            return f"{'-' * (value < 0)}{currency}{abs(value):,.12g}"
        return f"{value:.12g}"

    def nearest(self, value: float) -> int:
        """Returns the number of the stop that is closest to a value."""
        return min(range(len(self.stops)), key=lambda n: abs(self.stops[n] - value), default=0)

    def within_reach(self, switches: Iterable[Switch]) -> list[Switch]:
        """Returns those that change the best option or allow an option, the nearest first."""
        found = (
            each
            for each in switches
            if self.stops and self.stops[0] <= each.at <= self.stops[-1] and _decides(each)
        )
        return sorted(found, key=lambda each: abs(each.at - self.base))


def sliders(model: DecisionModel, evaluation: Evaluation) -> list[Slider]:
    """Returns one for each input. Those that most easily change the answer come first."""

    def rank(slider: Slider) -> tuple[float, ...]:
        found = evaluation.inputs[slider.name]
        width = found.high - found.low or abs(found.base) * _FAR_FOR_A_KNOWN_VALUE or 1
        # Allowing an option that still loses matters half as much as a new best option.
        distance = min(
            (
                abs(each.at - found.base) / width * (1 if each.changes_best else 2)
                for each in slider.within_reach(found.switches)
            ),
            default=math.inf,
        )
        lead = abs(found.lead_at_high - found.lead_at_low)
        return -found.evppi, min(distance, 1), -lead, -found.swing, distance

    made = (
        Slider(name, model.input_unit(name), found.base, _stops(model.inputs[name], found))
        for name, found in evaluation.inputs.items()
    )
    return sorted(made, key=rank)


def tried(model: DecisionModel, settings: Mapping[str, str]) -> Evaluation:
    """Evaluates the options and their limits with these settings, quickly enough for a slider."""
    return what_if(_as_set(model, settings), {})


def tried_switches(
    model: DecisionModel, settings: Mapping[str, str], names: Iterable[str]
) -> dict[str, list[Switch]]:
    """Returns these inputs' switches with the settings, on the scales of their sliders."""
    flat = {name for name, given in settings.items() if position(model, name, given) is None}
    asked = {name: model.inputs[name] for name in names}
    found = switches_across(_as_set(model, settings), asked)
    return {name: [] if name in flat else each for name, each in found.items()}


def position(model: DecisionModel, name: str, setting: str) -> float | None:
    """Returns where a setting lies on its slider: a range's middle. Raises `BadInput` if it is bad.

    One value for every period of a series lies nowhere, since that slider scales the series.
    """
    held = pinned(model, {name: setting}).inputs[name]
    if held.by_period:
        scales = setting.endswith("%") and held.unit not in (SHARE, "%")
        return read_number(setting) if scales else None
    return held.estimate.p50 if held.estimate else held.value or held.bernoulli or 0.0


def _as_set(model: DecisionModel, settings: Mapping[str, str]) -> DecisionModel:
    """Also leaves out the measures that have no limit, and draws no more than a run does."""
    inputs = dict(pinned(model, settings).inputs)
    for name, given in settings.items():
        if inputs[name].by_period and (scale := position(model, name, given)) is not None:
            # A series is sampled as its scale. New values would have the model compiled again.
            inputs[name] = model.inputs[name].model_copy(update={"value": scale})
    limits = {name: each for name, each in model.measures.items() if each.has_limit}
    draws = min(model.draws, DRAWS_IN_A_RUN)
    return model.model_copy(update={"inputs": inputs, "measures": limits, "draws": draws})


def _decides(switch: Switch) -> bool:
    return switch.changes_best or bool(switch.feasible)


def _stops(given: ModelInput, found: InputResult) -> list[float]:
    if given.by_period and given.unit in (SHARE, "%"):
        return []  # A percentage would be its value, and not a share of its values.
    if given.discrete:
        return sorted({*given.discrete.values, found.base})
    low, high = found.plausible
    if given.is_known and found.base:
        near = [0, 2 * found.base, *(each.at * 1.1 for each in found.plausible_switches)]
        low, high = max(low, min(near)), min(high, max(near))
    if not (rough := (high - low) / _STEPS):
        return []
    power = 10.0 ** math.floor(math.log10(rough))
    step = next((each * power for each in (1, 2, 5) if each * power * 1.6 >= rough), 10 * power)
    least, most = (0, 1) if given.bernoulli is not None else bounds(given)
    steps = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    stops = (tidy(number * step) for number in steps)
    return sorted({found.base, *(each for each in stops if least <= each <= most)})
