"""What each operation of a formula does to whole samples."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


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


def _pick(which: Array, first: Array, *others: Array) -> Array:
    for index, other in enumerate(others, start=1):
        first = np.where(which == index, other, first)
    return first


def slack(limit: Array) -> Array:
    """Returns how far a value may pass a limit by rounding alone."""
    return np.where(limit == 0, 1e-9, 1e-12 * np.abs(limit))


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
    "sum": lambda *values: reduce(np.add, values),
    # No formula can name these three.
    "pick": _pick,
    "room_under": lambda limit, value: limit + slack(limit) - value,
    "room_over": lambda limit, value: value - (limit - slack(limit)),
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


def bent_by(symbol: str, inputs: Sequence[int]) -> int:
    """Returns the inputs in which the result is not linear, even if its arguments are.

    `inputs` has a bit mask for each argument, of the inputs that it depends on.
    """
    match symbol:
        case "+" | "-" | "negate" | "sum":
            return 0
        case "*":
            return inputs[0] & inputs[1]
        case "/" | "if":
            return inputs[1]
        case "npv" | "pick":
            return inputs[0]
        case "pmt":
            return inputs[0] | inputs[1]
    return reduce(or_, inputs)
