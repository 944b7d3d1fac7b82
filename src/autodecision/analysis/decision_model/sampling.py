"""The values that a model is evaluated on: every combination of its inputs, or seeded draws."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from autodecision.analysis.decision_model.program import Array
from autodecision.schemas.decision_model import DecisionModel, Estimate, ModelInput, Triangular

_Z90 = 1.2815515655446004


@dataclass(frozen=True)
class Sample:
    inputs: dict[str, Array]
    """A fixed input is one number."""
    size: int
    weights: Array | None = None
    """Each combination's probability. Draws all weigh the same."""

    def mean(self, values: Array) -> Array:
        """Averages over the last axis."""
        if not values.ndim or values.shape[-1] == 1:
            return values.reshape(values.shape[:-1])
        if self.weights is None:
            return np.asarray(np.add.reduce(values, axis=-1) / self.size)
        return np.asarray(np.add.reduce(values * self.weights, axis=-1))


def count_combinations(model: DecisionModel) -> int | None:
    """Counts the combinations of the inputs' values. Returns None if any input is continuous."""
    possible = [outcomes(each) for each in model.inputs.values()]
    return math.prod(len(each[0]) for each in possible if each) if all(possible) else None


def every_combination(model: DecisionModel, size: int) -> Sample:
    inputs, weights, stride = {}, np.ones(size), 1
    for name, each in model.inputs.items():
        possible = outcomes(each)
        assert possible
        values, chances = possible
        which = np.arange(size) // stride % len(values) if len(values) > 1 else 0
        inputs[name] = np.asarray(values[which])
        weights *= chances[which]
        stride *= len(values)
    return Sample(inputs, size, weights)


def batches(model: DecisionModel, most: int) -> Iterator[Sample]:
    """Yields the model's draws, in Latin hypercubes of at most `most` each."""
    # A stream for each name, so that setting one input leaves the others' draws as they were.
    streams = {
        name: np.random.default_rng([model.seed, zlib.crc32(name.encode()), len(name)])
        for name in model.inputs
    }
    count = math.ceil(model.draws / most)
    for batch in range(count):
        size, inputs = (model.draws + batch) // count, {}
        for name, each in model.inputs.items():
            if each.value is not None:
                inputs[name] = np.asarray(each.value)
            else:
                shares = (np.arange(size) + streams[name].random()) / size
                inputs[name] = quantiles(each, shares)
                streams[name].shuffle(inputs[name])
        yield Sample(inputs, size)


def outcomes(each: ModelInput) -> tuple[Array, Array] | None:
    """Returns an input's values in order and their probabilities, or None if it is continuous."""
    if each.value is not None:
        pairs = [(each.value, 1.0)]
    elif each.bernoulli is not None:
        pairs = [(0.0, 1 - each.bernoulli), (1.0, each.bernoulli)]
    elif each.discrete:
        pairs = sorted(zip(each.discrete.values, each.discrete.probabilities, strict=True))
    else:
        return None
    values, chances = np.array([pair for pair in pairs if pair[1] > 0]).T
    return values, chances / chances.sum()


def quantiles(each: ModelInput, shares: Array) -> Array:
    """Returns the values that the input stays at or under with these probabilities."""
    if possible := outcomes(each):
        return weighted_quantiles(*possible, shares)
    if each.uniform:
        return each.uniform.low + shares * (each.uniform.high - each.uniform.low)
    if each.triangular:
        return _triangular(each.triangular, shares)
    if each.normal:
        return each.normal.mean + each.normal.sd * normal_scores(shares)
    if each.lognormal:
        low, high = math.log(each.lognormal.p10), math.log(each.lognormal.p90)
        return np.asarray(np.exp((low + high + (high - low) * normal_scores(shares) / _Z90) / 2))
    assert each.estimate
    return estimate_quantiles(each.estimate, shares)


def weighted_quantiles(ordered: Array, weights: Array, shares: Array) -> Array:
    # The margin keeps 1 - 0.9 from falling short of a tenth.
    positions = np.searchsorted(np.cumsum(weights), shares - 1e-12)
    return np.take(ordered, positions, mode="clip")


def estimate_quantiles(estimate: Estimate, shares: Array) -> Array:
    """Fits half a normal curve on each side of the median. The tails bend short of a bound."""
    scores = normal_scores(shares) / _Z90
    spread = np.where(scores < 0, estimate.p50 - estimate.p10, estimate.p90 - estimate.p50)
    values: Array = estimate.p50 + scores * spread
    for bound, edge, tail in (
        (estimate.min, estimate.p10, scores < -1),
        (estimate.max, estimate.p90, scores > 1),
    ):
        if bound is not None:
            gap = edge - bound
            left = np.exp(np.maximum((values[tail] - edge) / gap, -30)) if gap else 0
            values[tail] = bound + gap * left
    return values


def bounds(each: ModelInput) -> tuple[float, float]:
    """Returns the values beyond which an input has no meaning."""
    if each.estimate:
        least, most = each.estimate.min, each.estimate.max
        return -math.inf if least is None else least, math.inf if most is None else most
    return 0 if each.lognormal else -math.inf, math.inf


def normal_scores(shares: Array) -> Array:
    scores, table = _normal_table()
    return np.asarray(np.interp(shares, table, scores))


def normal_shares(scores: Array) -> Array:
    return np.asarray(np.interp(scores, *_normal_table()))


@cache
def _normal_table() -> tuple[Array, Array]:
    """Tabulates the normal curve to a millionth, which spares every worker the import of scipy."""
    scores = np.linspace(-7, 7, 14_001)
    return scores, np.array([math.erfc(-score / math.sqrt(2)) / 2 for score in scores.tolist()])


def _triangular(shape: Triangular, shares: Array) -> Array:
    width, rise = shape.high - shape.low, shape.mode - shape.low
    return np.where(
        shares * width < rise,
        shape.low + np.sqrt(shares * width * rise),
        shape.high - np.sqrt((1 - shares) * width * (shape.high - shape.mode)),
    )
