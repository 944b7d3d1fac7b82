"""Resolves the autonomy contract from its layers, and changes it by a steer."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar, get_args

from autodecision.schemas.contract import Contract, ContractLayer, ContractSource, Effort, Stopping

PLANNED_ITERATIONS: dict[Effort, int] = {
    "minimal": 1,
    "balanced": 2,
    "thorough": 3,
    "exhaustive": 5,
}
_RELAXING: tuple[Stopping, ...] = ("criteria-met", "diminishing-returns", "budget")
_RungT = TypeVar("_RungT")


def resolve(layers: Sequence[tuple[ContractSource, ContractLayer]]) -> Contract:
    """Merges the layers. For each field, the first layer that sets it wins."""
    contract = Contract(sources=dict.fromkeys(ContractLayer.model_fields, "default"))
    for source, layer in reversed(layers):
        contract = _overlay(contract, source, layer)
    return contract


def _overlay(contract: Contract, source: ContractSource, layer: ContractLayer) -> Contract:
    changes = layer.model_dump(include=set(ContractLayer.model_fields), exclude_none=True)
    sources = contract.sources | dict.fromkeys(changes, source)
    return contract.model_copy(update=changes | {"sources": sources})


def _next_step_up(ladder: Sequence[_RungT], rung: _RungT) -> _RungT:
    return ladder[min(ladder.index(rung) + 1, len(ladder) - 1)]


def _relaxed(contract: Contract) -> Stopping:
    # `user-anytime` stops as `criteria-met` does, so it relaxes from there.
    return _next_step_up(
        _RELAXING, contract.stopping if contract.stopping in _RELAXING else "criteria-met"
    )


def _deeper(contract: Contract) -> ContractLayer:
    return ContractLayer(
        effort=_next_step_up(get_args(Effort), contract.effort), stopping=_relaxed(contract)
    )


def _onward(contract: Contract) -> ContractLayer:
    if contract.stopping == "criteria-met":
        return _deeper(contract)
    return ContractLayer(stopping=_relaxed(contract))


STEERS: dict[tuple[str, ...], Callable[[Contract], ContractLayer]] = {
    ("leave it here", "that's enough", "wrap up"): lambda _: ContractLayer(stopping="user-anytime"),
    ("go deeper", "be thorough"): _deeper,
    ("keep going", "keep pushing"): _onward,
    ("go light", "just the MVP"): lambda _: ContractLayer(
        effort="minimal", stopping="criteria-met"
    ),
    ("check with me more",): lambda _: ContractLayer(ask="every-step"),
    ("run with it", "don't ask"): lambda _: ContractLayer(ask="until-blocked"),
}
PHRASES = [phrase for phrases in STEERS for phrase in phrases]


def steered(contract: Contract, phrase: str) -> Contract | None:
    """Returns the contract after a steer, or None for a phrase that is not on the list."""
    for phrases, change in STEERS.items():
        if _letters(phrase) in map(_letters, phrases):
            return _overlay(contract, "steer", change(contract))
    return None


def asks_for_more(phrase: str) -> bool:
    """Says whether a steer is also a yes to another iteration."""
    onward = (phrases for phrases, change in STEERS.items() if change in (_deeper, _onward))
    return any(_letters(phrase) in map(_letters, phrases) for phrases in onward)


def _letters(phrase: str) -> str:
    return re.sub(r"[\W_]", "", phrase.casefold())
