"""What one input does to a decision: its swing, its switches, and the worth of knowing it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from autodecision.analysis.decision_model.program import (
    Array,
    CompiledModel,
    Node,
    Slots,
    keeps_linear,
)
from autodecision.analysis.decision_model.sampling import (
    Sample,
    bounds,
    normal_shares,
    outcomes,
    quantiles,
)
from autodecision.schemas.amounts import SHARE
from autodecision.schemas.decision_model import InputResult, ModelInput, Switch

Curve = Callable[[Array], Array]
"""For each value of the input a row, with a column for each option. More is better."""
# Arrays of this size stay in the processor's cache.
_CELLS_AT_ONCE = 8000
MAX_SWITCHES = 50
_MOST_STEPS = 100
_ROUNDING = 1e-12
_LANDMARKS = np.array([0.001, 0.1, 0.5, 0.9, 0.999])
_SCORES = np.linspace(-5.5, 5.5, 441)
_FARTHEST = 1000


@dataclass(frozen=True)
class Dependents:
    """The operations that must be repeated when one input changes."""

    slot: int
    nodes: list[Node]
    linear: bool


def dependents(program: CompiledModel) -> dict[str, Dependents]:
    needed = program.behind(program.options.values())
    used = [node for node in program.nodes if node.slot in needed]
    found = {}
    for name, slot in program.inputs.items():
        varying, nodes, linear = {slot}, [], True
        for node in used:
            if not varying.isdisjoint(node.arguments):
                varies = [each in varying for each in node.arguments]
                linear = linear and keeps_linear(node.symbol, varies)
                varying.add(node.slot)
                nodes.append(node)
        found[name] = Dependents(slot, nodes, linear)
    return found


def line(curve: Curve, near: float, far: float) -> Curve:
    """Rebuilds a curve that is known to be straight from two of its points."""
    start, end = curve(np.array([near, far]))
    slope = (end - start) / (far - near) if far != near else np.zeros_like(start)
    return lambda values: start + (values[:, None] - near) * slope


class Curves:
    def __init__(self, program: CompiledModel, sample: Sample, slots: Slots, sign: int) -> None:
        self._options = list(program.options.values())
        self._sample = sample
        self._slots = slots
        self._sign = sign
        self._expected = np.array([sample.mean(slots.values[each]) for each in self._options])

    def of(self, changing: Dependents) -> Curve:
        at_once = max(1, _CELLS_AT_ONCE // self._sample.size)

        def curve(values: Array) -> Array:
            rows = np.empty((len(values), len(self._options)))
            rows[:] = self._expected
            for start in range(0, len(values), at_once):
                part = slice(start, start + at_once)
                self._fill(rows[part], changing, values[part])
            return rows * self._sign

        return curve

    def _fill(self, rows: Array, changing: Dependents, values: Array) -> None:
        held = Slots(
            self._slots.values | {changing.slot: values[:, None]}, self._slots.any_undefined
        )
        held.compute(changing.nodes)
        for column, slot in enumerate(self._options):
            if held.values[slot].ndim == 2:
                rows[:, column] = self._sample.mean(held.values[slot])


class Crossing(NamedTuple):
    at: float
    below: int
    above: int


class _Point(NamedTuple):
    at: float
    values: Array


def leaders(values: Array, scale: float, axis: int = -1) -> Array:
    """Marks the best options, rounding aside. `scale` is the size of the numbers involved."""
    top = values.max(axis=axis, keepdims=True)
    return np.asarray(values >= top - _ROUNDING * (np.abs(top) + scale))


@dataclass(frozen=True)
class SwitchSearch:
    curve: Curve
    scale: float
    precision: float

    def along(self, grid: Array) -> list[Crossing]:
        """Finds where the lead changes. Ties and undefined stretches are no change."""
        rows = self.curve(grid)
        leading = leaders(rows, self.scale)
        found: list[Crossing] = []
        holders = leading[0]
        for index in (np.flatnonzero((leading[1:] != leading[:-1]).any(axis=1)) + 1).tolist():
            kept = holders & leading[index]
            if not kept.any() and holders.any() and leading[index].any():
                low, high = (_Point(float(grid[i]), rows[i]) for i in (index - 1, index))
                above = int(leading[index].argmax())
                found += self._between(low, high, int(holders.argmax()), above, len(holders))
            holders = kept if kept.any() else leading[index]
            if len(found) >= MAX_SWITCHES:
                break
        return found

    def _between(
        self, low: _Point, high: _Point, below: int, above: int, splits: int
    ) -> list[Crossing]:
        def lead(point: _Point) -> float:
            return abs(float(point.values[below] - point.values[above]))

        def secant() -> float:
            return low.at + (high.at - low.at) * lead(low) / ((lead(low) + lead(high)) or 1)

        resolution = self.precision * max(abs(low.at), abs(high.at))
        first_gap = lead(low) + lead(high)
        for step in range(_MOST_STEPS):
            if high.at - low.at <= resolution:
                break
            # The secant is quick on a smooth curve, and halving is sure on one that jumps.
            at = (low.at + high.at) / 2 if step % 2 else secant()
            point = _Point(at, self.curve(np.array([at]))[0])
            leading = leaders(point.values, self.scale)
            if not leading.any():
                return []
            if leading[below] and leading[above]:
                low = high = point
            elif splits and not leading[below] and not leading[above]:
                third = int(leading.argmax())
                before = self._between(low, point, below, third, splits // 2)
                return before + self._between(point, high, third, above, splits // 2)
            else:
                low, high = (point, high) if leading[below] else (low, point)
        if lead(low) + lead(high) > 1000 * first_gap:
            return []  # The values run off to infinity here: a pole, not a crossing.
        at = secant()
        return [Crossing(0.0 if abs(at) <= resolution else at, below, above)]


def tidy(value: float | Array, digits: int = 12) -> float:
    """Drops the last digits, which are rounding and differ between processors."""
    return float(f"{float(value):.{digits}g}") + 0.0


class _Reach(NamedTuple):
    base: float
    low: float
    high: float
    plausible: tuple[float, float]
    grid: Array
    """Where to look for switches."""


@dataclass(frozen=True)
class InputStudy:
    curves: Curves
    options: list[str]
    best: int
    expected: Array
    """Of each option, as a curve gives them."""
    sign: int
    scale: float
    evpi: float
    exact: bool
    points: int
    """How closely a curve is looked at."""

    def of(self, each: ModelInput, changing: Dependents) -> InputResult:
        reach, curve = _reach(each, self.points, changing.linear), self.curves.of(changing)
        if each.bernoulli is not None:
            curve = line(curve, 0, 1)
        elif changing.linear:
            farthest = reach.grid[np.abs(reach.grid - reach.base).argmax()]
            curve = line(curve, reach.base, farthest)
        crossings = SwitchSearch(curve, self.scale, 1e-13 if self.exact else 1e-4).along(reach.grid)
        ends = curve(np.array([reach.low, reach.high])) if reach.low < reach.high else self.expected
        ends = np.broadcast_to(
            np.where(np.isfinite(ends), ends, self.expected), (2, len(self.options))
        )
        at_low, at_high = ends[:, self.best] * self.sign
        rivals = np.delete(ends, self.best, axis=1) if len(self.options) > 1 else ends
        lead_at_low, lead_at_high = ends[:, self.best] - rivals.max(axis=1)
        digits = 12 if self.exact else 6
        return InputResult(
            evppi=tidy(min(self.evpi, self._worth_of_knowing(each, curve, crossings))),
            swing=tidy(abs(at_high - at_low)),
            switches=[
                Switch(at=tidy(at, digits), below=self.options[below], above=self.options[above])
                for at, below, above in crossings
            ],
            base=tidy(reach.base, digits),
            low=tidy(reach.low, digits),
            high=tidy(reach.high, digits),
            expected_at_low=tidy(at_low),
            expected_at_high=tidy(at_high),
            lead_at_low=tidy(lead_at_low),
            lead_at_high=tidy(lead_at_high),
            plausible=(tidy(reach.plausible[0], digits), tidy(reach.plausible[1], digits)),
        )

    def _worth_of_knowing(self, each: ModelInput, curve: Curve, crossings: list[Crossing]) -> float:
        possible = outcomes(each)
        if each.value is not None or not (possible or crossings):
            return 0
        values, weights = possible or self._where_others_lead(each, crossings)
        rows = curve(values)
        gains = rows.max(axis=1) - rows[:, self.best]
        worth = float(np.add.reduce(np.where(np.isfinite(gains), gains, 0) * weights))
        return worth if worth > 1e-12 * self.scale else 0

    def _where_others_lead(
        self, each: ModelInput, crossings: list[Crossing]
    ) -> tuple[Array, Array]:
        """Returns values and weights that integrate over the stretches where knowing would pay."""
        scores, weights = [np.empty(0)], [np.empty(0)]
        values = quantiles(each, normal_shares(_SCORES))
        edges = np.interp([-math.inf, *(c.at for c in crossings), math.inf], values, _SCORES)
        leading = [crossings[0].below, *(c.above for c in crossings)]
        nodes, node_weights = _gauss_legendre(self.points)
        for (start, end), leader in zip(pairwise(edges), leading, strict=True):
            if leader != self.best and start < end:
                scores.append((start + end + (end - start) * nodes) / 2)
                density = np.exp(-(scores[-1] ** 2) / 2) / math.sqrt(2 * math.pi)
                weights.append(density * node_weights * (end - start) / 2)
        return quantiles(each, normal_shares(np.concatenate(scores))), np.concatenate(weights)


@cache
def _gauss_legendre(points: int) -> tuple[Array, Array]:
    return np.polynomial.legendre.leggauss(points)


def _reach(each: ModelInput, points: int, linear: bool) -> _Reach:
    if each.bernoulli is not None:
        return _Reach(each.bernoulli, 0, 1, (0, 1), np.array([0.0, 1.0]))
    least, low, median, high, most = quantiles(each, _LANDMARKS).tolist()
    if possible := outcomes(each):
        least, most = low, high = possible[0][[0, -1]].tolist()
    if least == most:
        return _reach_of_fixed(median, each.unit, points, linear)
    width = most - least
    grid = [np.array([least - width, least, most, most + width])]
    if not linear:
        beyond = width * np.array([0.03, 0.15, 0.5])
        within = quantiles(each, np.linspace(0.01, 0.99, points))
        grid += [least - beyond, most + beyond, within]
        grid += [possible[0], np.linspace(least, most, points)] if possible else []
    searched = np.sort(np.clip(np.concatenate(grid), *bounds(each)))
    return _Reach(median, low, high, (least, most), searched)


def _reach_of_fixed(value: float, unit: str, points: int, linear: bool) -> _Reach:
    size = abs(value) or 1
    if linear:
        multiples = np.array([-_FARTHEST, -10, 0, 1, 10, _FARTHEST])
    else:
        # Far beyond a change of sign, a rate's formulas have roots that mean nothing.
        ladder = np.geomspace(1 / _FARTHEST, _FARTHEST, points)
        multiples = np.concatenate([-ladder[ladder <= 10], np.linspace(0, 3, points), ladder])
    grid = np.sort(multiples * math.copysign(size, value))
    least, most = sorted((0, 3 * value)) if value else (-1, 1)
    most = min(most, 1) if unit == SHARE and value <= 1 else most
    return _Reach(value, value, value, (least, most), grid)
