"""What one input does to a decision: its swing, its switches, and the worth of knowing it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from autodecision.analysis.decision_model.crossings import (
    MAX_SWITCHES,
    Crossing,
    SwitchSearch,
    leaders,
)
from autodecision.analysis.decision_model.curves import Curve, Curves, Watched, line
from autodecision.analysis.decision_model.operations import Array
from autodecision.analysis.decision_model.program import CompiledModel
from autodecision.analysis.decision_model.sampling import (
    bounds,
    normal_shares,
    outcomes,
    percentiles,
    quantiles,
)
from autodecision.schemas.amounts import SHARE, tidy
from autodecision.schemas.decision_model import ModelInput
from autodecision.schemas.model_results import InputResult, Switch

_LANDMARKS = np.array([0.001, 0.1, 0.5, 0.9, 0.999])
_SCORES = np.linspace(-5.5, 5.5, 441)
_FARTHEST = 1000
_BASE_PRECISION = 1e-8


class _Reach(NamedTuple):
    base: float
    low: float
    high: float
    plausible: tuple[float, float]
    grid: Array
    """Where to look for switches."""


@dataclass(frozen=True)
class Standing:
    """What the whole sample says of the options."""

    expected: Array
    """More is better."""
    feasible: Array
    shown: int
    """The option whose swings are given: the best, or else the nearest."""
    near_ties: list[int]
    """The best option, and those that the figures cannot tell from it."""
    comparable: bool
    """False where a mean is lacking, so that no option can be said to lead."""
    scale: float
    evpi: float


class InputStudy:
    def __init__(
        self, program: CompiledModel, curves: Curves, standing: Standing, name: str, *, linear: bool
    ) -> None:
        self._program, self._curves, self._standing, self._name = program, curves, standing, name
        self._input = each = program.model.inputs[name]
        self._options = list(program.options)
        sample, risk = curves.sample, program.model.risk_tolerance
        self._precision, self._digits = (1e-13, 12) if sample.exact else (1e-4, 6)
        self._costly = not sample.exact and bool(program.model.periods or program.decisions)
        self._precision *= 5 if self._costly else 1
        few = sample.exact and sample.size <= 256 and len(program.nodes) <= 2000
        self._points = 200 if few else min(40, max(16, sample.size // 1000))
        # Without these, all that is watched is a straight line in an event's probability.
        bends = risk or program.decisions or program.limits
        self._linear = linear if each.bernoulli is None else not bends
        self._reach = _reach(each, self._points, self._linear)
        self._means = [Watched(slot, "mean") for slot in program.options.values()]
        self._scores = [Watched(m.slot, "certainty", risk) if risk else m for m in self._means]
        self._margins = [Watched(m.room or 0, "margin", m.tolerance) for m in program.limits]
        self._curve = cache(self._make_curve)

    def result(self, base: Curves) -> InputResult:
        """`base` are the curves of the base case."""
        reach, standing, digits = self._reach, self._standing, self._digits
        means = self._curve(tuple(self._means))
        rows = self._everything(reach.grid)
        moves = reach.low < reach.high and standing.comparable
        ends = means(np.array([reach.low, reach.high])) if moves else standing.expected
        ends = np.broadcast_to(
            np.where(np.isfinite(ends), ends, standing.expected), (2, len(self._options))
        )
        at_low, at_high = ends[:, standing.shown] * self._program.sign
        rivals = standing.feasible & (np.arange(len(self._options)) != standing.shown)
        closest = ends[:, rivals].max(axis=1) if rivals.any() else ends[:, standing.shown]
        lead_at_low, lead_at_high = ends[:, standing.shown] - closest
        worth = self._worth_of_knowing(rows[:, : len(self._options)]) if standing.evpi else 0
        switches = self._switches(rows)
        low, middle, high = (
            (reach.low, reach.base, reach.high)
            if outcomes(self._input)
            else percentiles(self._input, digits)
        )
        return InputResult(
            evppi=tidy(min(standing.evpi, worth)),
            swing=tidy(abs(at_high - at_low)),
            switches=[self._with_base(each, base) for each in switches],
            direct_switches=[
                self._with_base(each, base) for each in self._direct_switches(switches, rows)
            ],
            mean=self._mean(),
            base=middle,
            low=low,
            high=high,
            expected_at_low=tidy(at_low),
            expected_at_high=tidy(at_high),
            lead_at_low=tidy(lead_at_low),
            lead_at_high=tidy(lead_at_high),
            plausible=(tidy(reach.plausible[0], digits), tidy(reach.plausible[1], digits)),
        )

    def _with_base(self, switch: Switch, base: Curves) -> Switch:
        """Adds where the same switch lies with all other inputs at their base."""
        program, (least, most) = self._program, self._reach.plausible
        is_far = self._input.is_known and not least <= switch.at <= most
        if is_far or not program.uncertain & ~(1 << program.inputs[self._name]):
            return switch
        if switch.kind == "best":
            found = self._base_leads(switch, base)
        else:
            found = self._base_limits(switch, base)
        at = min(found, key=lambda each: abs(each - switch.at), default=None)
        return switch if at is None else switch.model_copy(update={"base_at": tidy(at, 7)})

    def _base_leads(self, switch: Switch, base: Curves) -> Iterator[float]:
        standing = self._standing
        pair = [self._options.index(each or "") for each in (switch.below, switch.above)]
        allowed: list[int] = np.flatnonzero(standing.feasible).tolist()
        rivals = [each for each in allowed if each not in standing.near_ties]
        curve = base.of(self._name, [self._means[each] for each in [*pair, *rivals]])
        for each in self._base_crossings(lambda values: curve(values)[:, :2], standing.scale):
            # If a third option is better there, neither of the two is best.
            row = curve(np.array([each.at]))[0]
            if each.below == 0 and leaders(row, standing.scale)[:2].any():
                yield each.at

    def _base_limits(self, switch: Switch, base: Curves) -> Iterator[float]:
        limits = [(each.option, each.name) for each in self._program.limits]
        watched = self._margins[limits.index((switch.option or "", switch.measure or ""))]
        margin = base.of(self._name, [watched])
        for each in self._base_crossings(lambda values: _beside_zeros(margin(values)[:, 0]), 0):
            is_same = (each.above == 0) == (switch.met == "above")
            if is_same and not base.turns_a_divisor(self._name, watched.slot, each.at):
                yield each.at

    def _base_crossings(self, curve: Curve, scale: float) -> list[Crossing]:
        search, grid = SwitchSearch(curve, scale, _BASE_PRECISION, costly=True), self._reach.grid
        return search.along(grid, curve(grid))

    def _mean(self) -> float | None:
        if self._input.is_known or self._input.bernoulli is not None:
            return None
        values, weights = outcomes(self._input) or self._stretches([], None)
        return tidy(np.average(values, weights=weights), 4)

    def _direct_switches(self, switches: list[Switch], rows: Array) -> Iterator[Switch]:
        """Passes over a near tie that rests on more guesses than its rival, such as a hedge."""
        program, count = self._program, len(self._options)
        guesses = {
            name: (program.masks[slot] & program.uncertain).bit_count()
            for name, slot in program.options.items()
            if self._options.index(name) in self._standing.near_ties
        }
        for first, second in pairwise(each for each in switches if each.changes_best):
            ends = [each for each in (first.below, second.above) if each]
            fewest = min((guesses[each] for each in ends if each in guesses), default=math.inf)
            is_plain = first.kind == second.kind == "best" and len(set(ends)) == 2
            if is_plain and guesses.get(first.above or "", 0) > fewest:
                columns = np.array([self._options.index(each) for each in ends])
                found = self._best_switches(self._reach.grid, rows[:, count + columns], columns)
                yield from (each for each in found if first.at <= each.at <= second.at)

    def switches_across(self, each: ModelInput) -> list[Switch]:
        """Returns the switches over the reach of `each`: this input as it was before a setting."""
        self._reach = _reach(each, self._points, self._linear)
        return self._switches(self._everything(self._reach.grid))

    def _make_curve(self, watched: tuple[Watched, ...]) -> Curve:
        curve, reach = self._curves.of(self._name, watched), self._reach
        if not self._linear:
            return curve
        if self._input.bernoulli is not None:
            return line(curve, 0, 1)
        return line(curve, reach.base, reach.grid[np.abs(reach.grid - reach.base).argmax()])

    def _everything(self, values: Array) -> Array:
        """Returns the options' means, then their scores, then the limits' margins."""
        watched = [*self._means, *self._scores, *self._margins]
        distinct = tuple(dict.fromkeys(watched))
        return self._curve(distinct)(values)[:, [distinct.index(each) for each in watched]]

    def _switches(self, rows: Array) -> list[Switch]:
        grid, count = self._reach.grid, len(self._options)
        crossings = list(self._limit_crossings(rows[:, 2 * count :]))
        switches = []
        if crossings:
            # The points just beside each crossing tell which options are allowed there.
            at = np.array([each.at for _, each in crossings])
            size = np.maximum(np.abs(at), np.ptp(self._reach.plausible) / 100)
            beside = (at + np.outer([-1, 1], size * max(2 * self._precision, 1e-9))).T.ravel()
            more = self._everything(beside)
            for (limit, crossing), sides in zip(
                crossings, more.reshape(len(at), 2, -1), strict=True
            ):
                sides[:, 2 * count + limit] = (-1, 1) if crossing.above == 0 else (1, -1)
                switches.append(self._limit_switch(limit, crossing, sides))
            grid = np.concatenate([grid, beside])
            order = grid.argsort(kind="stable")
            grid, rows = grid[order], np.concatenate([rows, more])[order]
        feasible = self._feasible(rows)
        for allowed, run in groupby(range(len(grid)), lambda index: tuple(feasible[index])):
            if sum(allowed) > 1 and self._standing.comparable:
                part, columns = list(run), np.flatnonzero(allowed)
                switches += self._best_switches(grid[part], rows[part][:, count + columns], columns)
        return sorted(switches, key=lambda switch: switch.at)[:MAX_SWITCHES]

    def _feasible(self, rows: Array) -> Array:
        count = len(self._options)
        ruled_out = self._program.model.ruled_out
        feasible = np.tile([each not in ruled_out for each in self._options], (len(rows), 1))
        for limit, margins in zip(self._program.limits, rows[:, 2 * count :].T, strict=True):
            feasible[:, self._options.index(limit.option)] &= margins >= 0
        return feasible

    def _limit_crossings(self, margins: Array) -> Iterator[tuple[int, Crossing]]:
        """A margin races a column of zeros, so the limit is met where column 0 leads."""
        for limit, (watched, column) in enumerate(zip(self._margins, margins.T, strict=True)):
            ruled_out = self._program.limits[limit].option in self._program.model.ruled_out
            if ruled_out or not ((column >= 0).any() and (column < 0).any()):
                continue
            margin = self._curve((watched,))

            def against_zero(values: Array, margin: Curve = margin) -> Array:
                return _beside_zeros(margin(values)[:, 0])

            search = SwitchSearch(against_zero, 0, self._precision, self._costly)
            for crossing in search.along(self._reach.grid, _beside_zeros(column)):
                if not self._curves.turns_a_divisor(self._name, watched.slot, crossing.at):
                    yield limit, crossing

    def _limit_switch(self, limit: int, crossing: Crossing, sides: Array) -> Switch:
        measured, count = self._program.limits[limit], len(self._options)
        feasible, met_above = self._feasible(sides), crossing.above == 0
        scores = np.where(feasible, sides[:, count : 2 * count], -np.inf)
        below, above = (
            self._options[int(leaders(row, self._standing.scale).argmax())]
            if np.isfinite(row.max()) and self._standing.comparable
            else None
            for row in scores
        )
        return Switch(
            at=tidy(crossing.at, min(self._digits, 10)),
            error=self._error([self._margins[limit]], crossing),
            below=below,
            above=above,
            kind="feasibility",
            option=measured.option,
            measure=measured.name,
            met="above" if met_above else "below",
            feasible=bool(feasible[int(met_above), self._options.index(measured.option)]),
        )

    def _best_switches(self, grid: Array, rows: Array, columns: Array) -> Iterator[Switch]:
        watched = tuple(self._scores[each] for each in columns)
        for each in self._search(watched).along(grid, rows):
            yield Switch(
                at=tidy(each.at, self._digits),
                error=self._error([watched[each.below], watched[each.above]], each),
                below=self._options[columns[each.below]],
                above=self._options[columns[each.above]],
            )

    def _search(self, watched: tuple[Watched, ...]) -> SwitchSearch:
        def curve(values: Array) -> Array:
            return self._curve(watched)(values)

        return SwitchSearch(curve, self._standing.scale, self._precision, self._costly)

    def _error(self, watched: Sequence[Watched], crossing: Crossing) -> float:
        error = self._curves.error(self._name, watched, crossing.at) / (crossing.slope or math.inf)
        return tidy(error, 2) if error > 1e-9 * abs(crossing.at) else 0

    def _worth_of_knowing(self, means: Array) -> float:
        """It is risk-neutral, and among the options that are feasible as things stand."""
        each, standing = self._input, self._standing
        if each.is_known:
            return 0
        columns = np.flatnonzero(standing.feasible)
        watched = tuple(self._means[column] for column in columns)
        best = int(standing.expected[columns].argmax())
        masks, slot = self._program.masks, self._program.inputs[self._name]
        # Knowing the input can also improve a later choice within the option that stays best.
        informs = any(
            masks[choice.slot] >> slot & 1 and slot not in choice.known.values()
            for path, choice in self._program.choices.items()
            if path[0] == self._options[columns[best]]
        )
        if not (possible := outcomes(each)):
            crossings = self._search(watched).along(self._reach.grid, means[:, columns])
            if not (crossings or informs):
                return 0
            possible = self._stretches(crossings, None if informs else best)
        values, weights = possible
        rows = self._curve(watched)(values)
        gains = rows.max(axis=1) - (
            self._curves.at_base(watched)[best] if informs else rows[:, best]
        )
        worth = float(np.add.reduce(np.where(np.isfinite(gains), gains, 0) * weights))
        noise = 1e-3 if informs and not self._curves.sample.exact else 0
        return worth if worth > max(1e-12 * standing.scale, noise * standing.evpi) else 0

    def _stretches(self, crossings: list[Crossing], without: int | None) -> tuple[Array, Array]:
        """Returns values and weights that integrate over all but where `without` leads."""
        scores, weights = [np.empty(0)], [np.empty(0)]
        values = quantiles(self._input, normal_shares(_SCORES))
        edges = np.interp([-math.inf, *(c.at for c in crossings), math.inf], values, _SCORES)
        leading = [crossings[0].below if crossings else -1, *(c.above for c in crossings)]
        nodes, node_weights = _gauss_legendre(self._points if without is not None else 40)
        for (start, end), leader in zip(pairwise(edges), leading, strict=True):
            if leader != without and start < end:
                scores.append((start + end + (end - start) * nodes) / 2)
                density = np.exp(-(scores[-1] ** 2) / 2) / math.sqrt(2 * math.pi)
                weights.append(density * node_weights * (end - start) / 2)
        shares = normal_shares(np.concatenate(scores))
        return quantiles(self._input, shares), np.concatenate(weights)


def _beside_zeros(margins: Array) -> Array:
    return np.column_stack([margins, np.zeros(len(margins))])


@cache
def _gauss_legendre(points: int) -> tuple[Array, Array]:
    return np.polynomial.legendre.leggauss(points)


def _reach(each: ModelInput, points: int, linear: bool) -> _Reach:
    if each.bernoulli is not None:
        return _Reach(each.bernoulli, 0, 1, (0, 1), np.linspace(0, 1, 2 if linear else points))
    least, low, median, high, most = quantiles(each, _LANDMARKS).tolist()
    if possible := outcomes(each):
        least, most = low, high = possible[0][[0, -1]].tolist()
    if least == most:
        return _reach_of_fixed(median, "" if each.by_period else each.unit, points, linear)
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
