"""How the options and their limits move as one input is held at other values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from autodecision.analysis.decision_model.measures import ROUNDING
from autodecision.analysis.decision_model.operations import Array, bent_by
from autodecision.analysis.decision_model.program import CompiledModel
from autodecision.analysis.decision_model.sampling import Sample
from autodecision.analysis.decision_model.slots import DECIDE, Node, Slots
from autodecision.analysis.decision_model.spread import certainty_equivalent

Curve = Callable[[Array], Array]
"""For each value of the input a row, with a column for each thing that is watched."""
# Arrays of this size stay in the processor's cache.
_CELLS_AT_ONCE = 8000
_EVALUATIONS_PER_CURVE = 40
_OPERATIONS_PER_CHOICE = 600
_PARTS = 8


class Watched(NamedTuple):
    """A column of a curve. More is better, and a limit is met where its margin is not negative."""

    slot: int
    kind: str
    """`mean`, `certainty` for the certainty equivalent, or a limit's `margin`."""
    tolerance: float = 0


@dataclass(frozen=True)
class Dependence:
    """How a program's options and limits depend on its inputs."""

    nodes: list[Node]
    bent: int
    """A bit for each input in which the options' scores or the limits are not straight lines."""
    repeats: int
    """The operations that must be repeated as each input changes, added up over the inputs."""
    work: int
    """About how many operations all curves take for each draw."""


def dependence(program: CompiledModel) -> Dependence:
    rooms = [each.room for each in program.limits if each.room is not None]
    needed, masks = program.behind([*program.options.values(), *rooms]), program.masks
    nodes = [node for node in program.nodes if node.slot in needed]
    bent = 0
    for node in nodes:
        bent |= bent_by(node.symbol, [masks[each] for each in node.arguments])
    for slot in program.options.values() if program.model.risk_tolerance else ():
        bent |= masks[slot]
    repeats = work = 0
    for slot, symbol, arguments in nodes:
        every, slow = masks[slot].bit_count(), (masks[slot] & bent).bit_count()
        size = _OPERATIONS_PER_CHOICE if symbol == DECIDE else len(arguments)
        repeats += every * (size if symbol == DECIDE else 1)
        work += size * (every - slow + slow * _EVALUATIONS_PER_CURVE)
    return Dependence(nodes, bent, repeats, work)


def line(curve: Curve, near: float, far: float) -> Curve:
    """Rebuilds a curve that is known to be straight from two of its points."""
    start, end = curve(np.array([near, far]))
    slope = (end - start) / (far - near) if far != near else np.zeros_like(start)
    return lambda values: start + (values[:, None] - near) * slope


class Curves:
    def __init__(self, program: CompiledModel, nodes: list[Node], sample: Sample) -> None:
        self.sample = sample
        self._program = program
        self._slots = program.run_on(sample, keep_all=True)
        self._behind = cache(lambda slots: _needed_for(program, nodes, slots))
        self._unmoved: dict[Watched, Array] = {}

    def at_base(self, watched: Sequence[Watched]) -> Array:
        return np.array([self._base(each) for each in watched])

    def of(self, name: str, watched: Sequence[Watched]) -> Curve:
        """For a bernoulli input, the curve's values are probabilities."""
        slot, nodes = self._repeated(name, watched)
        is_event = self._program.model.inputs[name].bernoulli is not None
        at_once = 1 if is_event else max(1, _CELLS_AT_ONCE // self.sample.size)
        moved = [self._program.masks[each.slot] >> slot & 1 for each in watched]
        # Unless a later choice depends on it, an event's two outcomes need computing only once.
        reused = is_event and all(node.symbol != DECIDE for node in nodes)
        both = self._held(slot, nodes, np.array([0.0, 1.0])) if reused else None

        def curve(values: Array) -> Array:
            rows = np.tile(self.at_base(watched), (len(values), 1))
            for start in range(0, len(values) if any(moved) else 0, at_once):
                part = values[start : start + at_once]
                chance = float(part[0]) if is_event else None
                held = both or self._held(slot, nodes, part, chance)
                for column in np.flatnonzero(moved).tolist():
                    each = watched[column]
                    figures = self._figure(each, held[each.slot], self.sample, chance)
                    rows[start : start + at_once, column] = figures
            return rows

        return curve

    def error(self, name: str, watched: Sequence[Watched], at: float) -> float:
        """Returns the standard error of the first column, less any second, at one value."""
        if self.sample.exact:
            return 0
        slot, nodes = self._repeated(name, watched)
        chance = at if self._program.model.inputs[name].bernoulli is not None else None
        held, figures = self._held(slot, nodes, np.array([at]), chance), []
        for start in range(_PARTS):
            part, weights = slice(start, None, _PARTS), self.sample.weights
            weights = None if weights is None else weights[part] / weights[part].sum()
            sample = Sample({}, len(range(self.sample.size)[part]), weights)
            rows = [held[each.slot] for each in watched]
            rows = [row[..., part] if row.ndim and row.shape[-1] > 1 else row for row in rows]
            first, *second = (
                float(self._figure(each, row, sample, chance).ravel()[0])
                for each, row in zip(watched, rows, strict=True)
            )
            figures.append(first - sum(second))
        return float(np.std(figures) / np.sqrt(_PARTS - 1))

    def turns_a_divisor(self, name: str, result: int, at: float) -> bool:
        """Says if something that the result divides by has the opposite sign at this value.

        A ratio that has turned negative is under any ceiling, which is no way to keep a limit.
        """
        slot, masks = self._program.inputs[name], self._program.masks
        divisors = {
            node.arguments[1]
            for node in self._behind(frozenset([result]))
            if node.symbol == "/" and masks[node.arguments[1]] >> slot & 1
        }
        if not divisors or self._program.model.inputs[name].bernoulli is not None:
            return False
        nodes = [node for node in self._behind(frozenset(divisors)) if masks[node.slot] >> slot & 1]
        before = self._slots
        held = Slots(before.values | {slot: np.asarray(at)}, before.decide, before.any_undefined)
        held.compute(nodes, {}, {})
        return any(
            self.sample.chance(held.values[d] * before.values[d] < 0) > 0.5 for d in divisors
        )

    def _repeated(self, name: str, watched: Sequence[Watched]) -> tuple[int, list[Node]]:
        slot, masks = self._program.inputs[name], self._program.masks
        nodes, bit = self._behind(frozenset(each.slot for each in watched)), 1 << slot
        return slot, [node for node in nodes if masks[node.slot] & bit]

    def _base(self, each: Watched) -> Array:
        if each not in self._unmoved:
            figure = self._figure(each, self._slots.values[each.slot], self.sample, None)
            self._unmoved[each] = figure.ravel()[0]
        return self._unmoved[each]

    def _held(
        self, slot: int, nodes: list[Node], values: Array, chance: float | None = None
    ) -> Mapping[int, Array]:
        """Returns the values with a row for each held one, or for an event's two outcomes."""
        values = values if chance is None else np.array([0.0, 1.0])
        sample, shape = self.sample, (len(values), self.sample.size)

        def decide(choice: int, given: list[Array]) -> Array:
            take = self._program.decisions[choice].take
            given = [np.broadcast_to(each, shape) for each in given]
            if chance is not None:
                weights = _mixed(sample, chance).weights
                return take([each.ravel() for each in given], weights, exact=sample.exact).reshape(
                    shape
                )
            rows = zip(*given, strict=True)
            return np.array([take(row, sample.weights, exact=sample.exact) for row in rows])

        given = self._slots.values | {slot: values[:, None]}
        held = Slots(given, decide, self._slots.any_undefined)
        held.compute(nodes, self._program.spent, {})
        return held.values

    def _figure(self, each: Watched, values: Array, sample: Sample, chance: float | None) -> Array:
        if chance is not None and values.ndim == 2:
            values = np.broadcast_to(values, (2, sample.size)).reshape(1, -1)
            sample = _mixed(sample, chance)
            if each.kind == "margin":
                return each.tolerance * (1 + ROUNDING) - sample.mean(1.0 * ~(values >= 0))
        if each.kind == "mean" or not values.ndim or values.shape[-1] == 1:
            return sample.mean(values) * (1 if each.kind == "margin" else self._program.sign)
        if each.kind == "certainty":
            return certainty_equivalent(values * self._program.sign, sample, each.tolerance)
        return _margin(np.atleast_2d(values), sample, each.tolerance)


def _needed_for(program: CompiledModel, nodes: list[Node], slots: frozenset[int]) -> list[Node]:
    needed = program.behind(slots)
    return [node for node in nodes if node.slot in needed]


def _mixed(sample: Sample, chance: float) -> Sample:
    """Returns the weights of the draws without an event, and then of the same draws with it."""
    weights = np.full(sample.size, 1 / sample.size) if sample.weights is None else sample.weights
    return Sample({}, 2 * sample.size, np.outer([1 - chance, chance], weights).ravel())


def _margin(rooms: Array, sample: Sample, tolerance: float) -> Array:
    """Returns each row's least headroom, once the breaches that are tolerated are set aside."""
    allowed = tolerance * (1 + ROUNDING)
    if sample.weights is None:
        position = min(int(allowed * sample.size), sample.size - 1)
        margins = np.partition(rooms, position, axis=-1)[:, position]
    else:
        margins = np.empty(len(rooms))
        for index, (ordered, weights) in enumerate(map(sample.ordered, rooms)):
            position = int(np.searchsorted(np.cumsum(weights), allowed, side="right"))
            margins[index] = ordered[min(position, sample.size - 1)]
    return np.where(np.isnan(rooms).any(axis=-1), np.nan, margins)
