"""Counts a run's calls in sequence from its ledger, with look-up turns and repairs apart."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from autodecision.calls.stored import asks_for_look_ups
from autodecision.schemas.steps import LedgerEntry

_MENDS_SENTENCES = re.compile(r"--(\w+-)?(mend|recheck-\d+)$")


@dataclass(frozen=True)
class Shape:
    calls: int
    in_sequence: int
    look_up_turns: int
    repairs: int
    """Further tries at a reply, and the calls that mend sentences and check them again."""
    path: int
    """The requests in sequence, with look-up turns and repairs."""

    def __str__(self) -> str:
        return (
            f"{self.calls} calls, {self.in_sequence} in sequence; apart from those,"
            f" look-up turns: {self.look_up_turns}, repairs: {self.repairs}"
        )


def shape_of(ledger: Sequence[LedgerEntry]) -> Shape:
    answered = [each for each in ledger if each.reply]
    turns, by_call = sum(map(asks_for_look_ups, answered)), defaultdict(list)
    for each in answered:
        if not _MENDS_SENTENCES.search(each.call):
            by_call[each.call].append(each)
    return Shape(
        calls=len(by_call),
        in_sequence=_longest_chain(by_call.values()),
        look_up_turns=turns,
        repairs=len(answered) - turns - len(by_call),
        path=_longest_chain([each] for each in answered),
    )


def _longest_chain(calls: Iterable[Sequence[LedgerEntry]]) -> int:
    """Returns the most calls of which each began after the one before it had ended."""
    spans = sorted(
        (
            max(each.started.timestamp() + each.seconds for each in entries),
            min(each.started.timestamp() for each in entries),
        )
        for entries in calls
    )
    length, last_end = 0, float("-inf")
    for end, start in spans:
        if start >= last_end:
            length, last_end = length + 1, end
    return length
