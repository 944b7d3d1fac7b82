"""Runs a compiled model on its draws, in batches that bound memory and time."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from autodecision.analysis.decision_model.base_case import BaseCase
from autodecision.analysis.decision_model.choices import rule
from autodecision.analysis.decision_model.curves import Dependence, dependence
from autodecision.analysis.decision_model.measures import Measures
from autodecision.analysis.decision_model.operations import Array
from autodecision.analysis.decision_model.program import CompiledModel
from autodecision.analysis.decision_model.sampling import (
    Sample,
    batches,
    count_combinations,
    every_combination,
    joined,
)
from autodecision.analysis.decision_model.slots import Slots
from autodecision.analysis.decision_model.spread import (
    LARGEST,
)
from autodecision.errors import BadInput
from autodecision.schemas.amounts import tidy
from autodecision.schemas.model_results import (
    MeasureResult,
)

_MOST_COMBINATIONS = 2**20
_MOST_IN_A_BATCH = 50_000
_FEWEST_IN_A_BATCH = 256
_MOST_CELLS = 25_000_000
"""Numbers in memory at once."""
_CELLS_IN_A_BATCH = 4_000_000
_WORK_WHEN_SAMPLED = 250_000_000
"""Operations on single numbers, over all curves. An exact answer is worth more of them."""
_WORK_WHEN_EXACT = 2_000_000_000
_MOST_WORK = 40_000_000_000


class SamplingPlan:
    """Sizes the samples, so that memory and time are bounded for any model."""

    def __init__(self, program: CompiledModel) -> None:
        self._program, model = program, program.model
        self.combinations = count = count_combinations(model)
        self.exact = count is not None and (
            count <= _FEWEST_IN_A_BATCH
            or count <= min(self._largest(_WORK_WHEN_EXACT), _MOST_COMBINATIONS)
        )
        self.size = count if count and self.exact else model.draws
        if self.size * len(program.nodes) > _MOST_WORK:
            most = _MOST_WORK // len(program.nodes)
            raise BadInput(f"draws: a model of this size takes at most {most:,}.")

    @cached_property
    def dependence(self) -> Dependence:
        return dependence(self._program)

    def samples(self) -> Iterator[Sample]:
        if self.exact:
            return iter([every_combination(self._program.model, self.size)])
        # A later choice is fitted to each batch, so it needs them large.
        cells = _MOST_CELLS if self._program.decisions else _CELLS_IN_A_BATCH
        most = max(_FEWEST_IN_A_BATCH, cells // self._program.most_at_once)
        return self._batches(self.size, min(most, _MOST_IN_A_BATCH))

    def for_curves(self, first: Sample) -> Sample:
        size = self._largest(_WORK_WHEN_SAMPLED)
        return first if self.exact or first.size <= size else next(self._batches(size, size))

    def _batches(self, draws: int, most: int) -> Iterator[Sample]:
        # The worth of a test is a small difference, which evenly spread draws find far better.
        program, together = self._program, []
        known = [slot for each in program.decisions.values() for slot in each.known.values()]
        for slot in [*known, *program.decisions]:
            mask = program.masks[slot] & program.uncertain
            together += [name for name, bit in program.inputs.items() if mask >> bit & 1]
        return batches(program.model, draws, most, list(dict.fromkeys(together)))

    def _largest(self, most_work: int) -> int:
        program = self._program
        arrays = len(program.inputs) + len(program.nodes) + len(program.options)
        by_time = most_work // max(self.dependence.work, 1)
        return max(_FEWEST_IN_A_BATCH, min(_MOST_CELLS // arrays, by_time))


@dataclass(frozen=True)
class Outcomes:
    """What the model gave for every option, over all batches of draws."""

    first: Sample
    """The first batch, with its inputs."""
    whole: Sample
    """The weights of all draws, without their inputs."""
    values: Array
    """A row for each option, and a column for each draw or combination."""
    hindsight: dict[str, Array]
    """For an option with a later choice, the score of its best branch in each draw."""
    choices: dict[str, dict[str, Any]]
    """For such an option, the fields of its result that tell of the choice."""
    measures: dict[str, dict[str, MeasureResult]]
    base: BaseCase

    @classmethod
    def of(cls, program: CompiledModel, plan: SamplingPlan, *, every_period: bool) -> "Outcomes":
        samples, measures = plan.samples(), Measures(program, plan.size, every_period=every_period)
        first, weights = next(samples), list[Sample]()
        values, filled = np.empty((len(program.options), plan.size)), 0
        later = {p[0]: _LaterChoice(program, p[0], plan.size) for p in program.choices if not p[1:]}
        slots: Slots | None = None
        for sample in chain([first], samples):
            slots, part = _run(program, sample, slots), slice(filled, filled + sample.size)
            for row, slot in zip(values, program.options.values(), strict=True):
                row[part] = slots.values[slot]
            for each in later.values():
                each.add(slots.values, sample, part)
            measures.add(slots.values, sample)
            weights.append(Sample({}, sample.size, sample.weights, sample.strata))
            filled += sample.size
        hindsight = {name: each.hindsight for name, each in later.items()}
        choices = {name: each.fields() for name, each in later.items()}
        base = BaseCase(program)
        results = measures.results(first, base)
        return cls(first, joined(weights), values, hindsight, choices, results, base)


class _LaterChoice:
    """An option's later choice, over the batches so far."""

    def __init__(self, program: CompiledModel, option: str, draws: int) -> None:
        self._program, self._option = program, option
        self._decision = program.choices[option,]
        self._ends = [slot for path, slot in program.branches.items() if path[0] == option]
        self._gains = np.zeros(len(self._ends))
        self._chances = np.zeros(len(self._decision.branches))
        self._rule = ""
        self.hindsight = np.full(draws, -np.inf)

    def add(self, values: Mapping[int, Array], sample: Sample, part: slice) -> None:
        program, share = self._program, sample.size / len(self.hindsight)
        weights = (
            np.full(sample.size, 1 / sample.size) if sample.weights is None else sample.weights
        )
        own = values[program.options[self._option]]
        for index, slot in enumerate(self._ends):
            self.hindsight[part] = np.maximum(self.hindsight[part], values[slot] * program.sign)
            self._gains[index] += share * sample.mean(own - values[slot]) * program.sign
        taken = np.broadcast_to(values[self._decision.slot], sample.size).astype(int)
        self._chances += share * np.bincount(taken, weights, len(self._chances))
        self._rule = self._rule or rule(program.model, self._decision, values, weights)

    def fields(self) -> dict[str, Any]:
        chances = zip(self._decision.branches, self._chances, strict=True)
        return {
            "rule": self._rule,
            "information_value": tidy(max(0, self._gains.min())),
            "branches": {name: tidy(chance, 10) for name, chance in chances},
        }


def _run(program: CompiledModel, sample: Sample, last: Slots | None) -> Slots:
    _require_moderate((f"inputs.{name}", values) for name, values in sample.inputs.items())
    slots = program.run_on(sample, over=last)
    program.require_finite(slots)
    options = program.branches.items()
    _require_moderate((f"options.{path[0]}", slots.values[slot]) for path, slot in options)
    return slots


def _require_moderate(placed: Iterable[tuple[str, Array]]) -> None:
    for place, values in placed:
        if not np.abs(values).max() <= LARGEST:
            raise BadInput(f"{place}: its values go beyond ±{LARGEST:g}.")
