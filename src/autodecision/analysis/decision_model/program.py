"""Compiles a model's formulas to one list of operations, and runs it on whole samples."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autodecision.analysis.decision_model.formula import Operation, Postfix, did_you_mean, parse
from autodecision.errors import BadInput
from autodecision.schemas.decision_model import DecisionModel

Array = NDArray[Any]
MAX_OPERATIONS = 20_000


def _truth(test: Callable[..., Array]) -> Callable[..., Array]:
    return lambda *values: test(*values).astype(np.float64)


def _choose(then: Array, condition: Array, otherwise: Array) -> Array:
    return np.where(condition != 0, then, otherwise)


def _pmt(rate: Array, periods: Array, principal: Array) -> Array:
    free = rate == 0
    interest = np.where(free, 1.0, rate)
    annuity = -np.expm1(-periods * np.log1p(interest)) / interest
    return np.asarray(principal / np.where(free, periods, annuity))


def _npv(rate: Array, *flows: Array) -> Array:
    growth = 1 + rate
    return reduce(lambda later, flow: flow + later / growth, reversed(flows))


OPERATIONS: dict[str, Callable[..., Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "//": lambda a, b: np.floor(a / b),
    "%": np.mod,
    "**": np.power,
    "negate": np.negative,
    "<": _truth(np.less),
    "<=": _truth(np.less_equal),
    ">": _truth(np.greater),
    ">=": _truth(np.greater_equal),
    "==": _truth(np.equal),
    "!=": _truth(np.not_equal),
    "and": _truth(np.logical_and),
    "or": _truth(np.logical_or),
    "not": _truth(np.logical_not),
    "if": _choose,
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
    "sin": np.sin,
    "pmt": _pmt,
    "npv": _npv,
}


def apply_carefully(symbol: str, values: Sequence[Array]) -> Array:
    """Applies an operation so that an undefined value spreads, except from a branch not taken."""
    with np.errstate(all="ignore"):
        result = OPERATIONS[symbol](*values)
    undefined = [np.isnan(value) for value in values]
    if symbol == "if":
        undefined = [undefined[1]]
    elif symbol in ("and", "or"):
        undefined[1] = undefined[1] & ((values[0] != 0) == (symbol == "and"))
    return np.where(reduce(np.logical_or, undefined, ~np.isfinite(result)), np.nan, result)


def keeps_linear(symbol: str, varies: Sequence[bool]) -> bool:
    """Returns whether the result is linear in an input, given that its varying arguments are."""
    match symbol:
        case "+" | "-" | "negate":
            return True
        case "*":
            return not all(varies)
        case "/" | "if":
            return not varies[1]
        case "npv":
            return not varies[0]
        case "pmt":
            return not any(varies[:2])
    return False


class Node(NamedTuple):
    slot: int
    symbol: str
    arguments: tuple[int, ...]


@dataclass
class Slots:
    """The value of everything in a program, over a sample."""

    values: dict[int, Array]
    any_undefined: bool = False

    def compute(self, nodes: Iterable[Node]) -> None:
        with np.errstate(all="raise", under="ignore"):
            for slot, symbol, arguments in nodes:
                given = [self.values[each] for each in arguments]
                try:
                    if not self.any_undefined:
                        self.values[slot] = OPERATIONS[symbol](*given)
                        continue
                except FloatingPointError:
                    self.any_undefined = True
                self.values[slot] = apply_carefully(symbol, given)


class CompiledModel:
    def __init__(self, model: DecisionModel) -> None:
        """Raises `BadInput` for a formula that does not parse, an unknown name or a cycle."""
        if twice := [name for name in model.derived if name in model.inputs]:
            raise BadInput(f"derived.{twice[0]}: an input has the same name.")
        self.nodes: list[Node] = []
        self.inputs = {name: slot for slot, name in enumerate(model.inputs)}
        self._names = dict(self.inputs)
        self._known: dict[object, int] = {}
        self._constants: dict[int, Array] = {}
        self._size = 0
        derived = {
            name: self._parse(model, text, f"derived.{name}")
            for name, text in model.derived.items()
        }
        for name in _in_order(derived):
            self._names[name] = self._add(derived[name])
        self.derived = {name: slot for name, slot in self._names.items() if name in derived}
        self.options = {
            name: self._add(self._parse(model, text, f"options.{name}"))
            for name, text in model.options.items()
        }

    def run(self, inputs: Mapping[str, Array]) -> Slots:
        slots = Slots(self._constants | {self.inputs[name]: inputs[name] for name in self.inputs})
        slots.compute(self.nodes)
        return slots

    def require_finite(self, slots: Slots) -> None:
        """Raises if a formula is undefined, naming the first and its inputs' values there."""
        if not slots.any_undefined:
            return
        for section, formulas in (("derived", self.derived), ("options", self.options)):
            for name, slot in formulas.items():
                if (undefined := np.flatnonzero(np.isnan(slots.values[slot]))).size:
                    raise BadInput(
                        f"{section}.{name}: the result is not finite"
                        f"{self._when(slots, slot, int(undefined[0]))}. Look for a division by"
                        " zero, the log or root of a negative number, or an overflow."
                    )

    def behind(self, slots: Iterable[int]) -> set[int]:
        """Returns these slots and all that they are computed from."""
        needed = set(slots)
        for node in reversed(self.nodes):
            if node.slot in needed:
                needed.update(node.arguments)
        return needed

    def _when(self, slots: Slots, slot: int, draw: int) -> str:
        behind = self.behind([slot])
        values = [
            f"{name} = {np.take(slots.values[each], draw, mode='clip'):.4g}"
            for name, each in self.inputs.items()
            if each in behind
        ]
        return f" when {', '.join(values[:6])}" if values else ""

    def _parse(self, model: DecisionModel, formula: str, place: str) -> Postfix:
        postfix = parse(formula, place)
        for name in postfix:
            if isinstance(name, str) and name not in model.inputs and name not in model.derived:
                hint = did_you_mean(name, [*model.inputs, *model.derived])
                raise BadInput(f"{place}: unknown name {name!r}.{hint}")
        self._size += sum(each.arity - 1 or 1 for each in postfix if isinstance(each, Operation))
        if self._size > MAX_OPERATIONS:
            raise BadInput(f"{place}: a model has at most {MAX_OPERATIONS:,} operations in all.")
        return postfix

    def _add(self, postfix: Postfix) -> int:
        stack: list[int] = []
        for each in postfix:
            fresh = len(self.inputs) + len(self._known)
            if isinstance(each, str):
                slot = self._names[each]
            elif isinstance(each, Operation):
                arguments = tuple(stack[-each.arity :])
                del stack[-each.arity :]
                if (slot := self._known.setdefault((each.symbol, arguments), fresh)) == fresh:
                    self.nodes.append(Node(slot, each.symbol, arguments))
            else:
                slot = self._known.setdefault(each, fresh)
                self._constants[slot] = np.asarray(each)
            stack.append(slot)
        return stack[0]


def _in_order(derived: Mapping[str, Postfix]) -> list[str]:
    needs = {
        name: [each for each in postfix if isinstance(each, str) and each in derived]
        for name, postfix in derived.items()
    }
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise BadInput(f"derived.{cycle[0]}: a cycle, {' -> '.join(cycle[:12])}.") from None
