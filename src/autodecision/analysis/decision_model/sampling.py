"""The values that a model is evaluated on: every combination of its inputs, or seeded draws."""

import heapq
import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from autodecision.analysis.decision_model.operations import Array
from autodecision.schemas.amounts import SHARE, tidy
from autodecision.schemas.decision_model import DecisionModel, Estimate, ModelInput, Triangular

_Z90 = 1.2815515655446004
_RARE = 0.05
_MOST_RARE_VALUES = 4
_MOST_STRATA = 64
_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)

_Outcomes = tuple[Array, Array]
"""Values in order, and their probabilities."""
_Stratum = tuple[float, dict[str, _Outcomes]]
"""Its probability, and the outcomes to which it restricts inputs."""


@dataclass(frozen=True)
class Sample:
    inputs: dict[str, Array]
    """A fixed input is one number. That of a `by_period` input scales its values."""
    size: int
    weights: Array | None = None
    """They sum to 1. Without them, all draws weigh the same."""
    strata: tuple[int, ...] = ()
    """The sizes of the stretches of draws that weigh the same."""

    @property
    def exact(self) -> bool:
        return self.weights is not None and not self.strata

    def mean(self, values: Array) -> Array:
        """Averages over the last axis."""
        if not values.ndim or values.shape[-1] == 1:
            return values.reshape(values.shape[:-1])
        if self.weights is None:
            return np.asarray(np.add.reduce(values, axis=-1) / self.size)
        return np.asarray(np.add.reduce(values * self.weights, axis=-1))

    def chance(self, holds: Array) -> float:
        if self.weights is None or not holds.ndim:
            return np.count_nonzero(holds) / holds.size
        return float(self.mean(holds))

    def error(self, values: Array) -> Array:
        """Returns the standard error of `mean`, as if the draws of a stratum were independent."""
        if self.exact:
            return np.zeros(values.shape[:-1])
        if self.weights is None:
            return np.asarray((values - values[..., :1]).std(axis=-1) / math.sqrt(self.size - 1))
        sizes = np.array(self.strata)
        starts = np.cumsum(sizes) - sizes
        moved = values - np.repeat(values[..., starts], sizes, axis=-1)
        moved -= np.repeat(np.add.reduceat(moved, starts, axis=-1) / sizes, sizes, axis=-1)
        return np.asarray(np.sqrt(np.add.reduce((moved * self.weights) ** 2, axis=-1)))

    def ordered(self, values: Array) -> tuple[Array, Array]:
        """Returns one row of values in order, and their weights."""
        if self.weights is None:
            return np.sort(values), np.broadcast_to(1 / self.size, self.size)
        order = values.argsort()
        return values[order], self.weights[order]

    def quantiles(self, values: Array, shares: Array) -> Array:
        """Returns these quantiles of each row."""
        if self.weights is None:
            positions = np.ceil(shares * self.size - 1e-9).astype(int) - 1
            return np.sort(values, axis=-1)[..., positions]
        return np.array([weighted_quantiles(*self.ordered(row), shares) for row in values])


def joined(samples: Sequence[Sample]) -> Sample:
    """Returns the weights of batches that stand side by side."""
    size = sum(each.size for each in samples)
    weights = [each.weights * (each.size / size) for each in samples if each.weights is not None]
    strata = tuple(stratum for each in samples for stratum in each.strata)
    return Sample({}, size, np.concatenate(weights) if weights else None, strata)


def middles(model: DecisionModel) -> dict[str, Array]:
    """Returns one scenario: each input at its median, and each event at its likelier outcome."""
    return {
        name: np.asarray(
            quantiles(each, np.array([0.5]))[0]
            if each.bernoulli is None
            else float(each.bernoulli >= 0.5)
        )
        for name, each in model.inputs.items()
    }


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


def batches(
    model: DecisionModel, draws: int, most: int, together: Sequence[str] = ()
) -> Iterator[Sample]:
    """Yields draws in batches of at most `most`, with a Latin hypercube in each stratum.

    The inputs in `together` are also spread evenly against each other.
    """
    # A stream for each name, so that setting one input leaves the others' draws as they were.
    streams = {
        name: np.random.default_rng([model.seed, zlib.crc32(name.encode()), len(name)])
        for name in model.inputs
    }
    bases = dict(zip(together, _PRIMES, strict=False))
    count = math.ceil(draws / most)
    strata = _strata(model.inputs, draws // count)
    chances = np.array([chance for chance, _ in strata])
    for batch in range(count):
        size, inputs = (draws + batch) // count, {}
        sizes = _allocate(chances, size)
        for name, each in model.inputs.items():
            if each.is_known:
                inputs[name] = np.asarray(1.0 if each.value is None else each.value)
            else:
                parts = [
                    _draw(each, within.get(name), part, streams[name], bases.get(name))
                    for part, (_, within) in zip(sizes, strata, strict=True)
                ]
                inputs[name] = np.concatenate(parts)
        if len(strata) == 1:
            yield Sample(inputs, size)
        else:
            yield Sample(inputs, size, np.repeat(chances / sizes, sizes), tuple(sizes))


def _draw(
    each: ModelInput,
    within: _Outcomes | None,
    size: int,
    stream: np.random.Generator,
    base: int | None,
) -> Array:
    shares = (np.arange(size) + stream.random()) / size
    values = weighted_quantiles(*within, shares) if within else quantiles(each, shares)
    if base is None:
        stream.shuffle(values)
        return values
    # The order of a scrambled Halton sequence.
    points = np.zeros(1)
    while len(points) < size:
        points = np.add.outer(stream.permutation(base) / (base * len(points)), points).ravel()
    return values[points[:size].argsort().argsort()]


def _strata(inputs: Mapping[str, ModelInput], size: int) -> list[_Stratum]:
    """Parts the outcomes by which rare values occur, as finely as the draws allow."""
    rare = [(name, parts) for name, each in inputs.items() if (parts := _rare_and_usual(each))]
    rare.sort(key=lambda pair: (pair[1][0][0], pair[0]))
    singles = 1 + sum(len(parts) - 1 for _, parts in rare)
    most = max(min(_MOST_STRATA, size // 60), min(singles, size // 8))
    done: list[_Stratum] = []
    # The stratum in which nothing rare happens is split to its end first.
    waiting: list[tuple[bool, float, int, dict[str, _Outcomes]]] = [(False, -1.0, 0, {})]
    made = 0
    while waiting:
        unusual, minus_chance, _, within = heapq.heappop(waiting)
        name, parts = rare[len(within)] if len(within) < len(rare) else ("", [])
        if not parts or len(done) + len(waiting) + len(parts) > most:
            done.append((-minus_chance, within))
            continue
        for index, (chance, part) in enumerate(parts, start=1):
            made += 1
            is_rare = unusual or index < len(parts)
            heapq.heappush(waiting, (is_rare, minus_chance * chance, made, within | {name: part}))
    return done


def _rare_and_usual(each: ModelInput) -> list[tuple[float, _Outcomes]]:
    """Returns an input's most extreme rare values, then the rest, each with its probability."""
    if not (possible := outcomes(each)):
        return []
    values, chances = possible
    extreme = np.argsort(-np.abs(values - values @ chances), kind="stable")
    rare = extreme[chances[extreme] < _RARE][:_MOST_RARE_VALUES]
    if not rare.size:
        return []
    parts = [*rare[:, None], np.delete(np.arange(len(values)), rare)]
    return [
        (float(chances[at].sum()), (values[at], chances[at] / chances[at].sum())) for at in parts
    ]


def _allocate(chances: Array, size: int) -> list[int]:
    """Shares half of the draws by probability, and half nearly evenly."""
    even = chances**0.03
    shares = (chances + even / even.sum()) / 2
    sizes: list[int] = (4 + (size - 4 * len(chances)) * shares).astype(int).tolist()
    sizes[int(chances.argmax())] += size - sum(sizes)
    return sizes


def outcomes(each: ModelInput) -> _Outcomes | None:
    """Returns an input's values in order and their probabilities, or None if it is continuous."""
    if each.is_known:
        pairs = [(1.0 if each.value is None else each.value, 1.0)]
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
    values = _continuous(each, shares)
    return np.clip(values, 0, 1) if is_bounded_share(each) else values


def percentiles(each: ModelInput, digits: int) -> tuple[float, float, float]:
    """Returns the 10th, 50th and 90th percentile. Only those that were not given are rounded."""
    if given := each.estimate:
        return given.p10, given.p50, given.p90
    low, median, high = (tidy(x, digits) for x in quantiles(each, np.array([0.1, 0.5, 0.9])))
    if each.lognormal:
        return each.lognormal.p10, median, each.lognormal.p90
    return low, each.normal.mean if each.normal else median, high


def is_bounded_share(each: ModelInput) -> bool:
    """Says if the input is a share that stays within 0 and 1. A growth rate may not be one."""
    if each.unit != SHARE or each.by_period:
        return False
    if possible := outcomes(each):
        stated = possible[0].tolist()
    else:
        has_ends = each.uniform or each.triangular
        shares = [0, 1] if has_ends else [0.1, 0.5 if each.normal else 0.9]
        stated = _continuous(each, np.array(shares)).tolist()
    if each.estimate:
        stated += [each.estimate.min or 0, each.estimate.max or 0]
    return bool(min(stated) > -1e-6 and max(stated) < 1 + 1e-6)


def share_clipped(each: ModelInput) -> float:
    """Returns the chance that a share is held at 0 or 1, where its curve would go beyond."""
    if outcomes(each) or not is_bounded_share(each):
        return 0
    values = _continuous(each, (np.arange(1000) + 0.5) / 1000)
    return float(((values < 0) | (values > 1)).mean())


def _continuous(each: ModelInput, shares: Array) -> Array:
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
    # A growth rate is a share too, so someone may well ask about a negative one.
    least, most = 0 if each.lognormal else -math.inf, 1 if is_bounded_share(each) else math.inf
    if own := each.estimate:
        return least if own.min is None else own.min, most if own.max is None else own.max
    return least, most


def normal_scores(shares: Array) -> Array:
    scores, table = _normal_table()
    found = np.interp(shares, table, scores)
    # People state these three, and the table's millionth would turn their 0 into -5e-07.
    return np.select([shares == 0.1, shares == 0.5, shares == 0.9], [-_Z90, 0, _Z90], found)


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
