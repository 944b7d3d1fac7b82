"""The mean and percentiles of sampled values, their errors, and whether the mean exists."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from autodecision.analysis.decision_model.operations import Array
from autodecision.analysis.decision_model.program import CompiledModel
from autodecision.analysis.decision_model.sampling import Sample
from autodecision.schemas.amounts import tidy

LARGEST = 1e100
"""Beyond this, sums of squares overflow."""
_PERCENTILES = np.array([0.1, 0.5, 0.9])
_PERCENTILE_ERROR = 0.67
"""That of a normal curve's 10th percentile, in spans from p10 to p90 over the root of the draws."""
_WORST = 0.05
_HEAVY_TAIL = 1.5
"""A tail's index is 1 beside a divisor's zero, and over 2 wherever the variance exists."""


def spreads(
    rows: Array, sample: Sample, expected: Array, without_mean: Sequence[bool], draws: int
) -> list[dict[str, Any]]:
    """Returns the fields of a `Spread` for each row. `expected` was taken over `draws` draws."""
    errors = sample.error(rows) * math.sqrt(sample.size / draws)
    blur = 0 if sample.exact else _PERCENTILE_ERROR / math.sqrt(sample.size)
    percentiles = sample.quantiles(rows, _PERCENTILES).tolist()
    found = []
    for mean, error, (p10, p50, p90), lacking in zip(
        expected.tolist(), errors.tolist(), percentiles, without_mean, strict=True
    ):
        cancels_out = abs(mean) < 1e-14 * max(abs(p10), abs(p90))
        found.append(
            {
                "expected": tidy(p50 if lacking else 0 if cancels_out else mean),
                "p10": tidy(p10),
                "p50": tidy(p50),
                "p90": tidy(p90),
                "standard_error": tidy(blur * (p90 - p10) if lacking else error),
                "percentile_error": tidy(blur * (p90 - p10), 3),
                "has_mean": not lacking,
            }
        )
    return found


def tail_mean(scores: Array, sample: Sample) -> float:
    """Returns the mean of the lowest 5%."""
    ordered, weights = sample.ordered(scores)
    within = np.diff(np.minimum(np.cumsum(weights), _WORST), prepend=0)
    return float(ordered[0] + np.add.reduce((ordered - ordered[0]) * within) / _WORST)


def certainty_equivalent(scores: Array, sample: Sample, tolerance: float) -> Array:
    """Returns it over the last axis, under exponential utility."""
    if not scores.ndim:
        return scores
    possible = scores if sample.weights is None else np.where(sample.weights > 0, scores, np.inf)
    worst = possible.min(axis=-1, keepdims=True)
    below = (worst - possible) / tolerance
    # Near 1 the logarithm needs the distance from 1, and near 0 the value itself.
    mean, short = sample.mean(np.exp(below)), sample.mean(np.expm1(below))
    return np.asarray(
        worst[..., 0] - tolerance * np.where(mean > 0.5, np.log1p(short), np.log(mean))
    )


def lacks_mean(
    program: CompiledModel, first: Sample, slots: Sequence[int], rows: Array
) -> list[bool]:
    """Tells for each row whether it has the tail of a ratio, and a divisor that reaches zero."""
    lacking = [False] * len(slots)
    if rows.shape[1] == 1 or not program.divisors:
        return lacking
    for index, (slot, row) in enumerate(zip(slots, rows, strict=True)):
        lacking[index] = slot in program.after_division and _has_heavy_tail(row)
    suspect = program.after(_through_zero(program, first)) if any(lacking) else set()
    return [heavy and slot in suspect for heavy, slot in zip(lacking, slots, strict=True)]


def _has_heavy_tail(row: Array) -> bool:
    """Uses Hill's estimate of the tail's index."""
    ordered, count = np.sort(row), math.isqrt(len(row))
    ends = np.concatenate([ordered[: count + 1], ordered[-count - 1 :]])
    far = np.sort(np.abs(ends - ordered[len(row) // 2]))[-count - 1 :]
    far = far[far > 0]  # Most draws may be alike, where the ratio only counts after an event.
    return len(far) > 1 and bool(np.log(far[1:] / far[0]).mean() > 1 / _HEAVY_TAIL)


def _through_zero(program: CompiledModel, sample: Sample) -> set[int]:
    """Returns the slots of the divisions whose divisors reach zero."""
    needed = program.behind(program.divisors.values())
    slots = program.slots_for(sample)
    slots.compute([node for node in program.nodes if node.slot in needed], {}, {})
    inputs = program.model.inputs.items()
    never_zero = program.mask_of(n for n, each in inputs if each.lognormal)
    found = set()
    for slot, divisor in program.divisors.items():
        values = slots.values[divisor]
        touches = np.abs(values).min() < 10 * np.median(np.abs(values)) / sample.size
        if values.min() < 0 < values.max() or (touches and not program.masks[divisor] & never_zero):
            found.add(slot)
    return found
