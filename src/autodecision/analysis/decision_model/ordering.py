"""Finds the order in which a model's named values can be computed, or names their cycle."""

import heapq
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from autodecision.analysis.decision_model.expressions import (
    Expression,
    Expressions,
    Previous,
    Whole,
)
from autodecision.errors import BadInput

_Cell = tuple[str, int]
"""A name and a period, which is 0 for what is no series."""


def in_order(expressions: Expressions, periods: range) -> Iterator[_Cell]:
    """Yields each value after those it needs, period by period, so that few are held at once."""
    named, sorter = expressions.named, TopologicalSorter[_Cell]()
    for name, expression in named.items():
        steps = dict.fromkeys(expression.steps)
        same = [step for step in steps if isinstance(step, str) and step in named]
        earlier = [step.name for step in steps if isinstance(step, Previous) and step.name in named]
        wholes = [step.name for step in steps if isinstance(step, Whole) and step.name in named]
        for whole in wholes:  # A series' cell 0 stands for all of it.
            sorter.add((whole, 0), *((whole, period) for period in periods))
        for period in periods if expression.is_series else [0]:
            sorter.add(
                (name, period),
                *((each, period if named[each].is_series else 0) for each in same),
                *((each, period - 1) for each in earlier if period > 1),
                *((each, 0) for each in wholes),
            )
    try:
        sorter.prepare()
    except CycleError as error:
        raise _cycle(named, [name for name, _ in reversed(error.args[1])]) from None
    ready: list[tuple[int, str]] = []
    while sorter.is_active():
        for name, period in sorter.get_ready():
            heapq.heappush(ready, (period, name))
        period, name = heapq.heappop(ready)
        if period or not named[name].is_series:
            yield name, period
        sorter.done((name, period))


def _cycle(named: Mapping[str, Expression], names: list[str]) -> BadInput:
    own = [name for name in dict.fromkeys(names) if not name.startswith("#")]
    hint = " For an earlier period's value, use prev." if named[own[0]].is_series else ""
    return BadInput(f"{named[own[0]].place}: a cycle, {' -> '.join([*own, own[0]][:12])}.{hint}")
