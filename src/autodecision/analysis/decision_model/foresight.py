"""Finds formulas that act on what is not yet known, as `max(demand, 0)` does for a pilot."""

from collections.abc import Iterator

import numpy as np

from autodecision.analysis.decision_model.operations import Array
from autodecision.analysis.decision_model.program import CompiledModel
from autodecision.analysis.decision_model.sampling import Sample, batches
from autodecision.analysis.decision_model.slots import Node, Slots
from autodecision.schemas.decision_model import DecisionModel

_DRAWS = 1000
_MOST_TRIED = 40
_MOST_ALTERNATIVES = 6
_MATERIAL = 0.05
"""The least gain that counts, as a share of the mean gap between the outcome and an alternative."""
_OFTEN = 0.1
"""The least share of draws in which it must gain over each alternative."""


def foresight(model: DecisionModel) -> list[str]:
    """Returns a sentence for each `max`, `min` or `if` by which an option picks its better outcome.

    That is one which beats each of its own alternatives on average, by using uncertain values that
    no `knowing` lists. A cap such as `min(demand, capacity)` never does. Passed over are series,
    what all options share, and floors that seldom bind. Arithmetic cannot tell such a pick from a
    contract that grants it, such as insurance, so a reviewer has the last word.
    """
    program, found = CompiledModel(model), dict[str, None]()
    sample = next(batches(model, _DRAWS, _DRAWS))
    behind = {path: program.behind([slot]) for path, slot in program.branches.items()}
    shared = set.intersection(*behind.values()) if len(behind) > 1 else set()
    shared |= program.behind(slot for (_, period), slot in program.cells.items() if period)
    with np.errstate(all="ignore"):
        slots = program.run_on(sample, keep_all=True)
        for path, end in program.branches.items():
            choice = program.choices.get(path[:-1])
            certain = program.following_from(choice.known.values() if choice else ())
            nodes = [node for node in program.nodes if node.slot in behind[path]]
            picks = [n for n in nodes if n.slot not in shared and _is_pick(n, certain)]
            for node in picks[:_MOST_TRIED]:
                if _gains(program, sample, slots, nodes, node, end):
                    found[_sentence(program, path, node, certain)] = None
    return list(found)


def _is_pick(node: Node, certain: set[int]) -> bool:
    if node.symbol == "if":
        return node.arguments[1] not in certain
    few = 1 < len(node.arguments) <= _MOST_ALTERNATIVES
    return node.symbol in ("min", "max") and few and node.slot not in certain


def _gains(
    program: CompiledModel, sample: Sample, slots: Slots, nodes: list[Node], pick: Node, end: int
) -> bool:
    def scores() -> Iterator[Array]:
        for alternative in pick.arguments[::2] if pick.symbol == "if" else pick.arguments:
            given = slots.values | {pick.slot: slots.values[alternative]}
            forced = Slots(given, slots.decide, slots.any_undefined)
            forced.compute([node for node in nodes if node.slot > pick.slot], {}, {})
            yield forced.values[end] * program.sign

    gains = [slots.values[end] * program.sign - each for each in scores()]
    return all(
        sample.mean(gain) > _MATERIAL * sample.mean(np.abs(gain))
        and sample.mean(np.asarray(gain > 0)) >= _OFTEN
        for gain in gains
    )


def _sentence(program: CompiledModel, path: tuple[str, ...], node: Node, certain: set[int]) -> str:
    deciding = program.masks[node.arguments[1] if node.symbol == "if" else node.slot]
    names = [
        n for n, slot in program.inputs.items() if deciding >> slot & 1 and slot not in certain
    ]
    place = ".choose.".join((f"options.{path[0]}", *path[1:]))
    return (
        f"{place} uses `{node.symbol}` to take the better outcome as if {' and '.join(names[:4])}"
        f" {'were' if names[1:] else 'was'} already known. If someone chooses there, write a later"
        " choice with `knowing` and `choose`, knowing only what can be seen by then, such as a"
        " noisy signal."
    )
