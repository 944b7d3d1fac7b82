"""Runs a compiled model's operations on arrays of draws, and notes where a value is undefined."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from autodecision.analysis.decision_model.operations import OPERATIONS, Array, apply_carefully

DECIDE = "decide"
"""The symbol of a node that makes a later choice."""


class Node(NamedTuple):
    """One operation. It reads the slots in `arguments` and fills `slot`."""

    slot: int
    symbol: str
    arguments: tuple[int, ...]


@dataclass
class Slots:
    """The values in a program, over a sample."""

    values: dict[int, Array]
    decide: Callable[[int, list[Array]], Array]
    """Makes a later choice, given its slot and its arguments."""
    any_undefined: bool = False
    undefined: dict[int, int] = field(default_factory=dict)
    """For each watched slot that is undefined somewhere, the first such draw."""

    def compute(
        self,
        nodes: Iterable[Node],
        spent: Mapping[int, Sequence[int]],
        watched: Mapping[int, object],
    ) -> None:
        """`spent` has, by a node's slot, the values that nothing needs after it."""
        values, fetch = self.values, self.values.__getitem__
        with np.errstate(all="raise", under="ignore"):
            for slot, symbol, arguments in nodes:
                if symbol == DECIDE:
                    with np.errstate(all="ignore"):
                        values[slot] = self.decide(slot, list(map(fetch, arguments)))
                elif self.any_undefined:
                    self._compute_carefully(slot, symbol, arguments, watched)
                else:
                    try:
                        values[slot] = OPERATIONS[symbol](*map(fetch, arguments))
                    except FloatingPointError:
                        self.any_undefined = True
                        self._compute_carefully(slot, symbol, arguments, watched)
                for each in spent.get(slot, ()):
                    del values[each]

    def _compute_carefully(
        self, slot: int, symbol: str, arguments: Sequence[int], watched: Mapping[int, object]
    ) -> None:
        self.values[slot] = apply_carefully(symbol, [self.values[each] for each in arguments])
        if slot in watched and (gaps := np.isnan(self.values[slot])).any():
            self.undefined[slot] = int(gaps.argmax())
