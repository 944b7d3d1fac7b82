"""Compiles a model's formulas to one list of operations, and runs it on whole samples.

A series becomes one value for each period. What is the same in two places is computed once.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from autodecision.analysis.decision_model.choices import Decision
from autodecision.analysis.decision_model.expressions import (
    PERIOD,
    Expression,
    Expressions,
    MeasureExpressions,
    Path,
    Previous,
    Whole,
)
from autodecision.analysis.decision_model.formula import Operation
from autodecision.analysis.decision_model.operations import OPERATIONS, Array
from autodecision.analysis.decision_model.ordering import in_order
from autodecision.analysis.decision_model.sampling import Sample, outcomes
from autodecision.analysis.decision_model.slots import DECIDE, Node, Slots
from autodecision.errors import BadInput
from autodecision.schemas.decision_model import Choice, DecisionModel

_MOST_THAT_FOLLOW = 12


@dataclass(frozen=True)
class Measured:
    """One option's measure, as slots. The lists have an entry for each period that counts."""

    option: str
    name: str
    periods: list[int]
    """Just 0, for a measure that is no series."""
    values: list[int]
    at_most: list[int]
    at_least: list[int]
    room: int | None
    """The least headroom in any period, which is negative in a breach. None without a limit."""
    tolerance: float


class CompiledModel:
    """A model as nodes in the order of computing. Every value has a number, its slot."""

    def __init__(self, model: DecisionModel) -> None:
        """Raises `BadInput` for a formula that does not parse, an unknown name or a cycle."""
        self.model = model
        self.expressions = expressions = Expressions(model)
        self.sign = 1 if model.goal == "maximize" else -1
        self.nodes: list[Node] = []
        self.inputs = {name: slot for slot, name in enumerate(model.inputs)}
        self.masks = [1 << slot for slot in self.inputs.values()]
        """For each slot, a bit for every input that it depends on."""
        self.uncertain = self.mask_of(n for n, each in model.inputs.items() if not each.is_known)
        self.continuous = self.mask_of(n for n, each in model.inputs.items() if not outcomes(each))
        self.constants: dict[int, Array] = {}
        self.places: dict[int, tuple[str, int]] = {}
        """The place and period of each slot that is a whole formula's value."""
        self.decisions: dict[int, Decision] = {}
        self._made: dict[object, int] = {}
        self._periods = range(1, (model.periods or 0) + 1)
        self.cells = {(name, 0): slot for name, slot in self.inputs.items()}
        self._add_given_series()
        for name, period in in_order(expressions, self._periods):
            self.cells[name, period] = self._add(expressions.named[name], period)
        self.derived = {name: self.cells[name, 0] for name in model.derived}
        self.branches = {path: self._add(each, 0) for path, each in expressions.options.items()}
        self.choices: dict[Path, Decision] = {}
        self.options = {
            name: self._add_option(option, (name,), {}) for name, option in model.options.items()
        }
        before_measures = len(self.nodes)
        self.measures = [
            each
            for name, read in expressions.measures.items()
            for each in self._measure(name, read)
        ]
        self.limits = [each for each in self.measures if each.room is not None]
        self._bring_forward(before_measures)

    def run(self, inputs: Mapping[str, Array]) -> Slots:
        """Computes every value, for draws that weigh the same."""
        return self.run_on(Sample(dict(inputs), 0), keep_all=True)

    def run_on(self, sample: Sample, *, keep_all: bool = False, over: Slots | None = None) -> Slots:
        """Computes what results are made of, and with `keep_all` keeps what leads up to that.

        It overwrites the values in `over` one by one. Freeing a batch at once would hand its
        memory back to the system, and getting that again costs as much as the arithmetic.
        """
        slots = self.slots_for(sample)
        if over:
            over.values |= slots.values
            slots.values = over.values
        slots.compute(self.nodes, {} if keep_all else self.spent, self.places)
        return slots

    def slots_for(self, sample: Sample) -> Slots:
        def decide(slot: int, given: list[Array]) -> Array:
            return self.decisions[slot].take(given, sample.weights, exact=sample.exact)

        given = {slot: sample.inputs[name] for name, slot in self.inputs.items()}
        return Slots(self.constants | given, decide)

    def require_finite(self, slots: Slots) -> None:
        """Raises if a formula is undefined, naming the first and its inputs' values there."""
        for slot, draw in slots.undefined.items():
            place, period = self.places[slot]
            values = [
                f"{name} = {np.take(slots.values[each], draw, mode='clip'):.4g}"
                for name, each in self.inputs.items()
                if self.masks[slot] >> each & 1 and not self.model.inputs[name].by_period
            ]
            where = f" in {self.model.period_label(period)}" if period else ""
            when = f" when {', '.join(values[:6])}" if values else ""
            raise BadInput(
                f"{place}: the result is not finite{where}{when}. Look for a division by zero, the"
                " log or root of a negative number, or an overflow."
            )

    def behind(self, slots: Iterable[int]) -> set[int]:
        """Returns these slots and all that they are computed from."""
        needed = set(slots)
        for node in reversed(self.nodes):
            if node.slot in needed:
                needed.update(node.arguments)
        return needed

    def mask_of(self, inputs: Iterable[str]) -> int:
        return sum(1 << self.inputs[name] for name in inputs)

    def following_from(self, known: Iterable[int]) -> set[int]:
        """Returns the slots whose values are certain once these are known."""
        found = {*known, *(s for s, mask in enumerate(self.masks) if not mask & self.uncertain)}
        for node in self.nodes:
            if found.issuperset(node.arguments):
                found.add(node.slot)
        return found

    def used_names(self) -> set[str]:
        """Returns the inputs, derived values and series on which an option or a measure rests."""
        read = self.expressions
        waiting = [*read.options.values()]
        for measure in read.measures.values():
            waiting += [*measure.values.values(), *filter(None, measure[1:])]
        known = [name for each in self.decisions.values() for name in each.known]
        waiting.append(Expression("", [*known], False))
        used: set[str] = set()
        while waiting:
            for step in waiting.pop().steps:
                name = step.name if isinstance(step, Whole | Previous) else step
                if isinstance(name, str) and name not in used:
                    used.add(name)
                    waiting += [read.named[name]] if name in read.named else []
        return used & {*self.model.inputs, *self.model.derived, *self.model.series}

    @cached_property
    def spent(self) -> dict[int, list[int]]:
        """For a node's slot, the values of which it is the last use. Results are never spent."""
        kept = {*self.inputs.values(), *self.options.values(), *self.branches.values()}
        for decision in self.decisions.values():
            kept |= {decision.slot, *decision.known.values()}
        for each in self.measures:
            kept.update(each.values, each.at_most, each.at_least, filter(None, [each.room]))
        last = {slot: node.slot for node in self.nodes for slot in (node.slot, *node.arguments)}
        spent: dict[int, list[int]] = {}
        for slot, user in last.items():
            if slot not in kept and self.masks[slot]:
                spent.setdefault(user, []).append(slot)
        return spent

    @cached_property
    def divisors(self) -> dict[int, int]:
        """For each division by a value that varies continuously, the slot of that value."""
        found = {}
        for slot, symbol, arguments in self.nodes:
            inverts = symbol == "**" and self.constants.get(arguments[1], 0) < 0
            if inverts or symbol in ("/", "//"):
                found[slot] = arguments[0 if inverts else 1]
        return {slot: each for slot, each in found.items() if self.masks[each] & self.continuous}

    @cached_property
    def after_division(self) -> set[int]:
        """The slots that rest on one of the divisions in `divisors`."""
        return self.after(self.divisors)

    def after(self, slots: Iterable[int]) -> set[int]:
        """Returns these slots and all that are computed from them."""
        found = set(slots)
        for node in self.nodes:
            if not found.isdisjoint(node.arguments):
                found.add(node.slot)
        return found

    @cached_property
    def most_at_once(self) -> int:
        """Returns how many arrays of draws a run holds at its fullest."""
        held = most = self.uncertain.bit_count()
        for node in self.nodes:
            held += bool(self.masks[node.slot] & self.uncertain)
            most = max(most, held)
            for each in self.spent.get(node.slot, ()):
                held -= bool(self.masks[each] & self.uncertain)
        return most + 1

    def _bring_forward(self, start: int) -> None:
        """Moves the nodes from `start` on to just after their arguments, which are then cached."""
        turns = {node.slot: turn for turn, node in enumerate(self.nodes[:start])}
        for node in self.nodes[start:]:
            turns[node.slot] = max(turns.get(each, -1) for each in node.arguments)
        self.nodes.sort(key=lambda node: turns[node.slot])

    def _add_given_series(self) -> None:
        if self.expressions.counts_periods:
            self.cells |= {(PERIOD, t): self._constant(float(t)) for t in self._periods}
        for name, each in self.model.inputs.items():
            if each.by_period:
                for period, value in enumerate(each.over(len(self._periods)), start=1):
                    scaled = self._node("*", (self.inputs[name], self._constant(value)))
                    self.cells[name, period] = scaled

    def _add(self, expression: Expression, period: int) -> int:
        stack: list[tuple[int, ...]] = []
        series, cells = self.expressions.series, self.cells
        for step in expression.steps:
            if isinstance(step, str):
                stack.append((cells[step, period if step in series else 0],))
            elif isinstance(step, Operation):
                arguments = sum(stack[-step.arity :], ())
                stack[-step.arity :] = [(self._node(step.symbol, arguments),)]
            elif isinstance(step, float):
                stack.append((self._constant(step),))
            elif isinstance(step, Whole):
                stack.append(tuple(cells[step.name, each] for each in self._periods))
            elif period > 1:
                stack[-1] = (cells[step.name, period - 1],)
        self.places.setdefault(stack[0][0], (expression.place, period))
        return stack[0][0]

    def _constant(self, value: float) -> int:
        if (slot := self._made.get(value)) is None:
            slot = self._made[value] = len(self.masks)
            self.masks.append(0)
            self.constants[slot] = np.asarray(value)
        return slot

    def _node(self, symbol: str, arguments: tuple[int, ...]) -> int:
        if (slot := self._made.get((symbol, arguments))) is None:
            mask = 0
            for each in arguments:
                mask |= self.masks[each]
            if (slot := self._without_computing(symbol, arguments, mask)) is None:
                slot = len(self.masks)
                self.masks.append(mask)
                self.nodes.append(Node(slot, symbol, arguments))
            self._made[symbol, arguments] = slot
        return slot

    def _without_computing(self, symbol: str, arguments: tuple[int, ...], mask: int) -> int | None:
        """Returns the slot that already holds the result, or that of a constant, if any."""
        constants = self.constants
        if symbol == "last":
            return arguments[-1]
        if symbol == "if" and arguments[1] in constants:
            return arguments[0 if constants[arguments[1]] else 2]
        if not mask and all(each in constants for each in arguments):
            with np.errstate(all="ignore"):
                value = float(OPERATIONS[symbol](*(constants[each] for each in arguments)))
            return self._constant(value) if math.isfinite(value) else None
        if symbol in ("+", "-", "*") and arguments[1] == self._made.get(float(symbol == "*")):
            return arguments[0]
        return None

    def _add_option(self, option: str | Choice, path: Path, known: dict[str, int]) -> int:
        if isinstance(option, str):
            return self.branches[path]
        # What was known at an earlier choice is not forgotten.
        known = known | {name: self.cells[name, 0] for name in option.knowing}
        branches = {n: self._add_option(b, (*path, n), known) for n, b in option.choose.items()}
        certain, behind = self.following_from(known.values()), self.behind(branches.values())
        parts = [*branches.values()]
        for node in reversed(self.nodes):
            if node.slot in behind and node.slot not in certain:
                parts += node.arguments
        follows = [
            each
            for each in dict.fromkeys(parts)
            if each in certain and self.masks[each] & self.uncertain and each not in known.values()
        ]
        later = {n: self.choices[*path, n] for n in branches if (*path, n) in self.choices}
        decision = Decision(
            len(self.masks), known, tuple(follows[:_MOST_THAT_FOLLOW]), branches, later, self.sign
        )
        mask = 0
        for each in decision.arguments:
            mask |= self.masks[each]
        self.masks.append(mask)
        self.nodes.append(Node(decision.slot, DECIDE, decision.arguments))
        self.decisions[decision.slot] = self.choices[path] = decision
        return self._node("pick", (decision.slot, *branches.values()))

    def _measure(self, name: str, read: MeasureExpressions) -> Iterator[Measured]:
        periods = self._periods_that_count(read) if read.is_series else [0]
        at_most, at_least = (
            [self._add(limit, period) for period in periods] if limit else []
            for limit in (read.at_most, read.at_least)
        )

        def value(path: Path, period: int) -> int:
            if path in read.values:
                return self._add(read.values[path], period)
            choice = self.choices[path]
            values = (value((*path, branch), period) for branch in choice.branches)
            return self._node("pick", (choice.slot, *values))

        for option in dict.fromkeys(path[0] for path in read.values):
            values = [value((option,), period) for period in periods]
            rooms = self._rooms("room_under", "max", at_most, values)
            rooms += self._rooms("room_over", "min", at_least, values)
            room = self._node("min", tuple(rooms)) if rooms else None
            tolerance = self.model.measures[name].tolerance
            yield Measured(option, name, periods, values, at_most, at_least, room, tolerance)

    def _rooms(self, symbol: str, worst: str, limits: list[int], values: list[int]) -> list[int]:
        if len(set(limits)) == 1:
            return [self._node(symbol, (limits[0], self._node(worst, tuple(values))))]
        return [self._node(symbol, pair) for pair in zip(limits, values, strict=False)]

    def _periods_that_count(self, read: MeasureExpressions) -> list[int]:
        if read.when is None:
            return list(self._periods)
        tests = {period: self._add(read.when, period) for period in self._periods}
        if not all(slot in self.constants for slot in tests.values()):
            raise BadInput(f"{read.when.place}: it may depend on t alone, as in t % 3 == 0.")
        if not (periods := [period for period, slot in tests.items() if self.constants[slot]]):
            raise BadInput(f"{read.when.place}: it holds in no period.")
        return periods


def compiled(model: DecisionModel) -> CompiledModel:
    """Compiles the model, or takes the last program if only the inputs' numbers differ."""
    inputs = [
        (name, each.is_known, bool(outcomes(each)), each.by_period, each.then)
        for name, each in model.inputs.items()
    ]
    shape = repr(inputs) + model.model_dump_json(exclude={"inputs"})
    program = copy(_compiled(_Shaped(shape, model)))
    program.model = model
    return program


@dataclass(frozen=True)
class _Shaped:
    shape: str
    model: DecisionModel = field(compare=False)


@lru_cache(maxsize=2)
def _compiled(shaped: _Shaped) -> CompiledModel:
    program = CompiledModel(shaped.model)
    _ = program.most_at_once, program.after_division  # Its copies then share these.
    return program
