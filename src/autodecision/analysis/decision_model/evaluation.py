"""Evaluates a decision model: exactly where it is discrete and small enough, else by sampling."""

import math
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from autodecision.analysis.decision_model.program import Array, CompiledModel, Slots
from autodecision.analysis.decision_model.sampling import (
    Sample,
    batches,
    count_combinations,
    every_combination,
    weighted_quantiles,
)
from autodecision.analysis.decision_model.sensitivity import (
    MAX_SWITCHES,
    Curves,
    Dependents,
    InputStudy,
    dependents,
    leaders,
    tidy,
)
from autodecision.errors import BadInput
from autodecision.schemas.decision_model import DecisionModel, Evaluation, OptionResult

_MOST_COMBINATIONS = 2**20
_MOST_IN_A_BATCH = 50_000
_MOST_CELLS = 25_000_000
"""Numbers in memory at once."""
_WORK_WHEN_SAMPLED = 250_000_000
"""Operations on single numbers, over all curves. An exact answer is worth more of them."""
_WORK_WHEN_EXACT = 2_000_000_000
_EVALUATIONS_PER_CURVE = 40
_LARGEST = 1e100
"""Beyond this, sums of squares overflow."""
_PERCENTILES = np.array([0.1, 0.5, 0.9])


def evaluate(model: DecisionModel) -> Evaluation:
    """Evaluates a model, the same for the same seed. Raises `BadInput`, which names the place."""
    program = CompiledModel(model)
    # Operations watch for undefined values themselves, and curves pass over them.
    with np.errstate(all="ignore"):
        return _evaluate(model, program)


def _evaluate(model: DecisionModel, program: CompiledModel) -> Evaluation:
    changing = dependents(program)
    largest, combinations = (
        _largest_sample(program, changing, _WORK_WHEN_EXACT),
        count_combinations(model),
    )
    exact = combinations is not None and combinations <= min(largest, _MOST_COMBINATIONS)
    samples: Iterator[Sample]
    if exact and combinations:
        samples = iter([every_combination(model, combinations)])
    else:
        samples = batches(
            model, min(_largest_sample(program, changing, _WORK_WHEN_SAMPLED), _MOST_IN_A_BATCH)
        )
    first = next(samples)
    slots = _run(program, first)
    whole = first if exact else Sample({}, model.draws)
    outcomes = _outcomes(program, (first, slots), samples, whole.size)
    sign = 1 if model.goal == "maximize" else -1
    expected = whole.mean(outcomes)
    scale = float(whole.mean(np.abs(outcomes[(expected * sign).argmax()])))
    best, *tied = np.flatnonzero(leaders(expected * sign, scale)).tolist()
    names, results = list(model.options), _results(outcomes, whole, sign, scale)
    study = InputStudy(
        Curves(program, first, slots, sign),
        options=names,
        best=best,
        expected=expected * sign,
        sign=sign,
        scale=scale,
        evpi=results[best].expected_regret,
        exact=exact,
        points=200 if exact and first.size <= 256 else min(40, max(16, first.size // 1000)),
    )
    inputs = {name: study.of(each, changing[name]) for name, each in model.inputs.items()}
    notes = [
        f"{name} has {MAX_SWITCHES} switches or more; only the lowest are listed."
        for name, each in inputs.items()
        if len(each.switches) >= MAX_SWITCHES
    ]
    if combinations and not exact:
        notes.append("The inputs have too many combinations to go through, so they were sampled.")
    return Evaluation(
        name=model.name,
        unit=model.unit,
        goal=model.goal,
        method="exact" if exact else "sampled",
        draws=None if exact else model.draws,
        seed=None if exact else model.seed,
        best=names[best],
        tied=[names[each] for each in tied],
        evpi=study.evpi,
        options=dict(zip(names, results, strict=True)),
        inputs=inputs,
        labels=model.labels,
        notes=notes,
    )


def _largest_sample(
    program: CompiledModel, changing: Mapping[str, Dependents], most_work: int
) -> int:
    """Returns how large a sample may be, so that memory and time are bounded for any model."""
    arrays = len(program.inputs) + len(program.nodes) + len(program.options)
    work = sum(
        len(node.arguments) * (1 if each.linear else _EVALUATIONS_PER_CURVE)
        for each in changing.values()
        for node in each.nodes
    )
    return max(256, min(_MOST_CELLS // arrays, most_work // max(work, 1)))


def _run(program: CompiledModel, sample: Sample) -> Slots:
    _require_moderate("inputs", sample.inputs.items())
    slots = program.run(sample.inputs)
    program.require_finite(slots)
    _require_moderate("options", ((name, slots.values[s]) for name, s in program.options.items()))
    return slots


def _require_moderate(section: str, named: Iterable[tuple[str, Array]]) -> None:
    for name, values in named:
        if not np.abs(values).max() <= _LARGEST:
            raise BadInput(f"{section}.{name}: its values go beyond ±{_LARGEST:g}.")


def _outcomes(
    program: CompiledModel, first: tuple[Sample, Slots], rest: Iterable[Sample], size: int
) -> Array:
    """Returns an array with a row for each option, and a column for each draw or combination."""
    outcomes, filled = np.empty((len(program.options), size)), 0

    def keep(sample: Sample, slots: Slots) -> None:
        nonlocal filled
        for row, slot in zip(outcomes, program.options.values(), strict=True):
            row[filled : filled + sample.size] = slots.values[slot]
        filled += sample.size

    keep(*first)
    for sample in rest:
        keep(sample, _run(program, sample))
    return outcomes


def _results(outcomes: Array, whole: Sample, sign: int, scale: float) -> list[OptionResult]:
    scores = outcomes if sign > 0 else -outcomes
    top, leading = scores.max(axis=0), leaders(scores, scale, axis=0)
    shares = 1 / leading.sum(axis=0)
    results = []
    for values, score, leads in zip(outcomes, scores, leading, strict=True):
        if whole.weights is None:
            positions = np.ceil(_PERCENTILES * whole.size).astype(int) - 1
            p10, p50, p90 = np.sort(values)[positions]
            error = (values - values[0]).std() / math.sqrt(whole.size - 1)
        else:
            order = values.argsort()
            p10, p50, p90 = weighted_quantiles(values[order], whole.weights[order], _PERCENTILES)
            error = 0
        expected = whole.mean(values)
        cancels_out = abs(expected) < 1e-14 * max(abs(p10), abs(p90))
        results.append(
            OptionResult(
                expected=0 if cancels_out else tidy(expected),
                p10=tidy(p10),
                p50=tidy(p50),
                p90=tidy(p90),
                p_best=tidy(whole.mean(shares * leads)),
                expected_regret=tidy(whole.mean((top - score) * ~leads)),
                standard_error=tidy(error),
            )
        )
    return results
