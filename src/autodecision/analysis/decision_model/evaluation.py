"""Evaluates a decision model: exactly where it is discrete and small enough, else by sampling."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from autodecision.analysis.decision_model.base_case import BaseCase, base_sample
from autodecision.analysis.decision_model.choices import rule
from autodecision.analysis.decision_model.crossings import MAX_SWITCHES, leaders
from autodecision.analysis.decision_model.curves import Curves, Dependence, dependence
from autodecision.analysis.decision_model.measures import Measures
from autodecision.analysis.decision_model.operations import Array
from autodecision.analysis.decision_model.program import CompiledModel, Slots, compiled
from autodecision.analysis.decision_model.sampling import (
    Sample,
    batches,
    count_combinations,
    every_combination,
    joined,
    share_held,
)
from autodecision.analysis.decision_model.sensitivity import InputStudy, Standing
from autodecision.analysis.decision_model.setting import pinned
from autodecision.analysis.decision_model.spread import (
    LARGEST,
    certainty_equivalent,
    lacks_mean,
    spreads,
    tail_mean,
)
from autodecision.analysis.decision_model.values import Setting
from autodecision.errors import BadInput
from autodecision.schemas.amounts import tidy
from autodecision.schemas.decision_model import DecisionModel, ModelInput
from autodecision.schemas.model_results import (
    Evaluation,
    InputResult,
    MeasureResult,
    OptionResult,
    Switch,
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
_MOST_REPEATS = 4_000_000
_ERRORS_IN_A_TIE = 2
_CLOSE_IN_SIZE = 0.01
_CLOSE_IN_SPREAD = 0.25
"""A near tie is a lead under both of these: of the best value, and of the lead's own spread."""
_WORTH_A_NOTE = 0.02


def evaluate(model: DecisionModel) -> Evaluation:
    """Evaluates a model, the same for the same seed. Raises `BadInput`, which names the place."""
    return _evaluate(model, with_inputs=True)


def what_if(model: DecisionModel, settings: Mapping[str, Setting]) -> Evaluation:
    """Evaluates the options and measures with some inputs set.

    It leaves `inputs` empty, and a measure's `periods` hold only the one that it describes.
    """
    return _evaluate(pinned(model, settings), with_inputs=False)


def switches_across(
    model: DecisionModel, inputs: Mapping[str, ModelInput]
) -> dict[str, list[Switch]]:
    """Returns the switches of these inputs alone, each across the reach of the one given for it."""
    program = compiled(model)
    plan = _Plan(program)
    with np.errstate(all="ignore"):
        found = _Outcomes.of(program, plan, every_period=False)
        standing, bent = _Verdict(program, found).standing(), plan.dependence.bent
        curves = Curves(program, plan.dependence.nodes, plan.for_curves(found.first))
        return {
            name: InputStudy(
                program, curves, standing, name, linear=not bent >> program.inputs[name] & 1
            ).switches_across(each)
            for name, each in inputs.items()
        }


def _evaluate(model: DecisionModel, *, with_inputs: bool) -> Evaluation:
    program = compiled(model)
    plan = _Plan(program)
    if with_inputs and plan.dependence.repeats > _MOST_REPEATS:
        raise BadInput(
            "inputs: too many inputs bear on too many operations to study each one. Use fewer"
            " periods, or write the inputs that are certain into the formulas."
        )
    # Operations watch for undefined values themselves, and curves pass over them.
    with np.errstate(all="ignore"):
        found = _Outcomes.of(program, plan, every_period=with_inputs)
        verdict = _Verdict(program, found)
        options, inputs = verdict.options(), {}
        if with_inputs and model.inputs:
            inputs = _study(program, plan, found.first, verdict.standing())
    names, best = list(model.options), verdict.best
    return Evaluation(
        name=model.name,
        unit=model.unit,
        goal=model.goal,
        method="exact" if plan.exact else "sampled",
        draws=None if plan.exact else model.draws,
        seed=None if plan.exact else model.seed,
        best=None if best is None else names[best],
        tied=[names[each] for each in verdict.tied],
        close=[names[each] for each in verdict.close],
        nearest=None if verdict.feasible.any() else names[verdict.nearest()],
        limit_cost=verdict.limit_cost(),
        evpi=verdict.evpi,
        options=options,
        inputs=inputs,
        labels=model.labels,
        notes=[
            *(f"{model.option_label(n)} is ruled out. {why}" for n, why in model.ruled_out.items()),
            *_notes(model, plan, options, inputs),
        ],
    )


class _Plan:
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
class _Outcomes:
    first: Sample
    whole: Sample
    values: Array
    """A row for each option, and a column for each draw or combination."""
    hindsight: dict[str, Array]
    """For an option with a later choice, the score of its best branch in each draw."""
    choices: dict[str, dict[str, Any]]
    """For such an option, the fields of its result that tell of the choice."""
    measures: dict[str, dict[str, MeasureResult]]
    base: BaseCase

    @classmethod
    def of(cls, program: CompiledModel, plan: _Plan, *, every_period: bool) -> "_Outcomes":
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


class _Verdict:
    """Compares the options. In a score, more is better whatever the goal."""

    def __init__(self, program: CompiledModel, found: _Outcomes) -> None:
        self._program, self._found, whole = program, found, found.whole
        self._names, self._risk = list(program.options), program.model.risk_tolerance
        self._scores = scores = found.values if program.sign > 0 else -found.values
        self._means = self._merits = whole.mean(scores)
        if self._risk:
            self._merits = np.array([certainty_equivalent(s, whole, self._risk) for s in scores])
        slots = list(program.options.values())
        self._no_mean = np.array(lacks_mean(program, found.first, slots, scores))
        self.feasible = np.array(
            [all(each.met for each in found.measures[name].values()) for name in self._names]
        ) & [name not in program.model.ruled_out for name in self._names]
        self._comparable = not (self._no_mean & self.feasible).any()
        allowed = np.where(self.feasible, self._merits, -np.inf)
        self._scale = float(whole.mean(np.abs(scores[allowed.argmax()])))
        self._leading = leaders(allowed, self._scale) & self.feasible & self._comparable
        self.best = int(self._leading.argmax()) if self._leading.any() else None
        self._ever_alone: set[int] = set()
        self._p_best, self._regrets = self._in_hindsight()
        self.evpi = min(self._regrets.values(), default=0.0)

    def _in_hindsight(self) -> tuple[dict[int, float], dict[int, float]]:
        """Returns each feasible option's chance of being best, and its expected regret."""
        whole, which = self._found.whole, np.flatnonzero(self.feasible).tolist()
        if not which:
            return {}, {}
        scores = self._scores if self.feasible.all() else self._scores[which]
        # A ratio's wild draws would make every difference look like rounding.
        scale = self._scale if self._comparable else 0
        top, leading = scores.max(axis=0), leaders(scores, scale, axis=0)
        shares = 1 / leading.sum(axis=0)
        p_best = {i: tidy(whole.mean(shares * row)) for i, row in zip(which, leading, strict=True)}
        alone = (leading & (shares == 1)).any(axis=1)
        self._ever_alone = {index for index, is_so in zip(which, alone, strict=True) if is_so}
        for index in which:
            top = np.maximum(top, self._found.hindsight.get(self._names[index], top))
        rounding = 1e-12 * (np.abs(top) + scale)
        regrets = {
            index: tidy(whole.mean((top - row) * (top - row > rounding)))
            for index, row in zip(which, scores, strict=True)
        }
        return p_best, regrets if self._comparable else {}

    def options(self) -> dict[str, OptionResult]:
        found, sign, results = self._found, self._program.sign, {}
        for index, name in enumerate(self._names):
            row, has_mean = slice(index, index + 1), not self._no_mean[index]
            expected, size = self._means[row] * sign, found.whole.size
            [spread] = spreads(found.values[row], found.whole, expected, [not has_mean], size)
            tail = tidy(tail_mean(self._scores[index], found.whole) * sign)
            certain = tidy(self._merits[index] * sign) if self._risk and has_mean else None
            results[name] = OptionResult(
                **spread,
                **found.choices.get(name, {}),
                base=found.base.option(name),
                p_best=self._p_best.get(index, 0),
                only_by_ties=bool(self._p_best.get(index)) and index not in self._ever_alone,
                expected_regret=self._regrets.get(index),
                tail_mean=tail if has_mean else None,
                certainty_equivalent=certain,
                feasible=bool(self.feasible[index]),
                measures=found.measures[name],
            )
        return results

    @cached_property
    def tied(self) -> list[int]:
        if (best := self.best) is None:
            return []
        tied, own = [], self._influence(best)
        for index in np.flatnonzero(self.feasible).tolist():
            error = self._found.whole.error(own - self._influence(index))
            close = self._merits[best] - self._merits[index] <= _ERRORS_IN_A_TIE * error
            if index != best and (close or self._leading[index]):
                tied.append(index)
        return tied

    @cached_property
    def close(self) -> list[int]:
        if (best := self.best) is None:
            return []
        close, whole = [], self._found.whole
        for index in np.flatnonzero(self.feasible).tolist():
            leads = self._scores[best] - self._scores[index]
            spread = float(np.sqrt(whole.mean((leads - whole.mean(leads)) ** 2)))
            most = min(_CLOSE_IN_SIZE * abs(self._merits[best]), _CLOSE_IN_SPREAD * spread)
            if index not in (best, *self.tied) and self._merits[best] - self._merits[index] < most:
                close.append(index)
        return close

    def _influence(self, index: int) -> Array:
        """Returns values whose mean has the same error as the option's merit."""
        scores: Array = self._scores[index]
        if not self._risk:
            return scores
        return np.asarray(-self._risk * np.expm1((self._merits[index] - scores) / self._risk))

    def nearest(self) -> int:
        """Returns the option that breaks its limits least often, and then by the least share."""

        def distance(index: int) -> tuple[bool, float, float]:
            measures = self._found.measures[self._names[index]].items()
            broken = {name: each for name, each in measures if not each.met}
            tolerances = sum(self._program.model.measures[name].tolerance for name in broken)
            return (
                self._names[index] in self._program.model.ruled_out,
                tidy(sum(each.p_breach for each in broken.values()) - tolerances, 9),
                -sum((each.headroom or 0) / abs(each.limit or 1) for each in broken.values()),
            )

        return min(range(len(self._names)), key=distance)

    def limit_cost(self) -> float | None:
        if self.best is None:
            return None
        forgone = self._merits[~self.feasible & ~self._no_mean] - self._merits[self.best]
        return tidy(forgone.max(initial=0))

    def standing(self) -> Standing:
        options = self.options().values() if self._no_mean.any() else []
        expected = np.array([each.expected * self._program.sign for each in options])
        return Standing(
            expected=expected if expected.size else self._means,
            feasible=self.feasible,
            shown=self.nearest() if self.best is None else self.best,
            near_ties=[] if self.best is None else [self.best, *self.tied, *self.close],
            comparable=self._comparable,
            scale=self._scale,
            evpi=self.evpi,
        )


def _study(
    program: CompiledModel, plan: _Plan, first: Sample, standing: Standing
) -> dict[str, InputResult]:
    curves, bent = (
        Curves(program, plan.dependence.nodes, plan.for_curves(first)),
        plan.dependence.bent,
    )
    base = Curves(program, plan.dependence.nodes, base_sample(program.model))
    return {
        name: InputStudy(program, curves, standing, name, linear=not bent >> slot & 1).result(base)
        for name, slot in program.inputs.items()
    }


def _notes(
    model: DecisionModel,
    plan: _Plan,
    options: Mapping[str, OptionResult],
    inputs: Mapping[str, InputResult],
) -> Iterator[str]:
    for name, each in inputs.items():
        if len(each.switches) >= MAX_SWITCHES:
            yield f"{name} has {MAX_SWITCHES} switches or more; only the lowest are listed."
    for name, given in model.inputs.items():
        if (held := share_held(given)) >= _WORTH_A_NOTE:
            yield (
                f"{name} is a share, so it was held at 0 or 1 in {held:.0%} of the draws. If it can"
                " go beyond them, make it an estimate with a `min` or `max` that says so."
            )
    if plan.combinations and not plan.exact:
        yield "The inputs have too many combinations to go through, so they were sampled."
    why = "it divides by a value that can reach zero. Give that value a bound, such as `min`."
    for name, option in options.items():
        label = model.option_label(name)
        if not option.has_mean:
            yield f"{label} has no mean{', so no option is named best' * option.feasible}: {why}"
        for key, measure in option.measures.items():
            if not all(each.has_mean for each in [measure, *measure.periods]):
                yield f"For {label}, {model.measure_label(key)} has no mean: {why}"
