"""Finds the values of an input at which the lead passes from one column of a curve to another."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from autodecision.analysis.decision_model.curves import Curve
from autodecision.analysis.decision_model.operations import Array

MAX_SWITCHES = 50
_MOST_STEPS = 100
_ROUNDING = 1e-12
_NOTHING = 1e-9


class Crossing(NamedTuple):
    at: float
    below: int
    above: int
    slope: float
    """How fast the lead changes there."""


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
    costly: bool = False
    """Whether to stop as soon as the secant settles, without closing in from both sides."""

    def along(self, grid: Array, rows: Array) -> list[Crossing]:
        """`rows` are the curve's on the grid. Ties and undefined stretches are no change."""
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
        slope = first_gap / ((high.at - low.at) or 1)
        on_zero = 0
        for step in range(_MOST_STEPS):
            if high.at - low.at <= resolution:
                break
            # The secant is quick on a smooth curve, and halving is sure on one that jumps.
            halve = step % 3 == 2 if self.costly else step % 2
            beside = low.at + resolution / 2 if lead(low) < lead(high) else high.at - resolution / 2
            at = (low.at + high.at) / 2 if halve or on_zero else secant()
            at = beside if on_zero == 1 else at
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
                # A lead of nothing is the crossing, or a stretch where a formula holds a value at
                # its limit. One look beside it tells which, and only halving leaves a stretch.
                on_zero += self.costly and lead(point) < first_gap * _NOTHING
                low, high = (point, high) if leading[below] else (low, point)
                settled = abs(secant() - at) <= resolution and lead(point) < first_gap / 100
                if self.costly and settled and not on_zero:
                    break
        if lead(low) + lead(high) > 1000 * first_gap:
            return []  # The values run off to infinity here: a pole, not a crossing.
        at = secant()
        return [Crossing(0.0 if abs(at) <= resolution else at, below, above, slope)]
