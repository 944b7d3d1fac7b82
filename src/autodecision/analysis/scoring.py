"""Scores forecasts against what happened, with 95% intervals, and compares ways to pool them."""

import math
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean, median
from typing import NamedTuple

from autodecision.schemas.scores import Difference, Interval, ReliabilityBin, Score

NO_DIFFERENCE = "no difference shown"
CLIP = 0.001
FEWEST_GROUPS = 10
_RESAMPLES, _AT_ONCE = 2000, 100
_Z = 1.959964
_FOLDS = 5
_STRETCHES = (0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 2.5)


class Judged(NamedTuple):
    """A forecast beside its outcome. Those with one `group` are about the same question."""

    probability: float
    outcome: bool
    group: str


def score(forecasts: Sequence[Judged]) -> Score:
    if not forecasts:
        return Score(n=0)
    losses = [(each.group, brier(each.probability, each.outcome)) for each in forecasts]
    return Score(
        n=len(forecasts),
        brier=round(fmean(loss for _, loss in losses), 6),
        log_loss=round(fmean(log_loss(each.probability, each.outcome) for each in forecasts), 6),
        brier_interval=bootstrap_mean(losses),
        reliability=reliability(forecasts),
    )


def reliability(forecasts: Sequence[Judged]) -> list[ReliabilityBin]:
    count = 10 if len(forecasts) >= 200 else 5
    bins: dict[int, list[Judged]] = {}
    for each in forecasts:
        bins.setdefault(min(int(each.probability * count + 1e-9), count - 1), []).append(each)
    return [
        ReliabilityBin(
            forecast=round(fmean(each.probability for each in held), 6),
            observed=round(fmean(each.outcome for each in held), 6),
            n=len(held),
            interval=wilson(sum(each.outcome for each in held), len(held)),
        )
        for _, held in sorted(bins.items())
    ]


def difference(
    first: str, second: str, forecasts: Mapping[str, Mapping[str, Judged]]
) -> Difference | None:
    """Compares two forecasters on the questions that both answered, if there are any."""
    others = forecasts[second]
    gaps = [
        (one.group, brier(one.probability, one.outcome) - brier(other.probability, other.outcome))
        for key, one in forecasts[first].items()
        if (other := others.get(key))
    ]
    if not gaps:
        return None
    interval = bootstrap_mean(gaps)
    verdict = NO_DIFFERENCE
    if interval and not interval.low <= 0 <= interval.high:
        verdict = f"{first if interval.high < 0 else second} is better"
    mean = round(fmean(gap for _, gap in gaps), 6)
    return Difference(
        first=first, second=second, n=len(gaps), brier=mean, interval=interval, verdict=verdict
    )


def clipped(probability: float) -> float:
    return min(max(probability, CLIP), 1 - CLIP)


def brier(probability: float, outcome: bool) -> float:
    """Returns the squared error: 0 is perfect, and always saying 50% scores 0.25."""
    return (probability - outcome) ** 2


def log_loss(probability: float, outcome: bool) -> float:
    """Returns the surprise in nats, clipped so that one wrong certainty is not infinite."""
    return -math.log(clipped(probability if outcome else 1 - probability))


def bootstrap_mean(values: Iterable[tuple[str, float]]) -> Interval | None:
    """Returns an interval for the mean of (group, value) pairs, drawing whole groups."""
    import numpy as np

    totals: dict[str, tuple[float, int]] = {}
    for group, value in values:
        total, count = totals.get(group, (0, 0))
        totals[group] = total + value, count + 1
    if len(totals) < FEWEST_GROUPS:
        return None
    sums, counts = np.array([totals[group] for group in sorted(totals)]).T
    generator = np.random.default_rng(0)
    shape = (_AT_ONCE, len(sums))
    draws = (generator.integers(len(sums), size=shape) for _ in range(_RESAMPLES // _AT_ONCE))
    means = [sums[at].sum(axis=1) / counts[at].sum(axis=1) for at in draws]
    low, high = np.quantile(means, [0.025, 0.975])
    return Interval(low=round(float(low), 6), high=round(float(high), 6))


def wilson(successes: int, trials: int) -> Interval:
    """Returns Wilson's interval for a share, which holds up with few trials."""
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    return Interval(low=round(max(0, centre - half), 6), high=round(min(1, centre + half), 6))


class Panel(NamedTuple):
    """Several forecasts of one question."""

    probabilities: Sequence[float]
    outcome: bool


def mean_log_odds(probabilities: Sequence[float], stretch: float = 1) -> float:
    """Averages in log-odds. A stretch above 1 moves the result away from 50%."""
    log_odds = fmean(math.log(p / (1 - p)) for p in map(clipped, probabilities))
    return 1 / (1 + math.exp(-stretch * log_odds))


POOLS: dict[str, Callable[[Sequence[float]], float]] = {
    "median": median,
    "mean": fmean,
    "log-odds": mean_log_odds,
}


def pool_all_ways(panels: Mapping[str, Panel]) -> dict[str, dict[str, Judged]]:
    """Pools each panel by every rule. The result is keyed by rule, then by question."""
    pooled = {
        name: {key: Judged(pool(each[0]), each.outcome, key) for key, each in panels.items()}
        for name, pool in POOLS.items()
    }
    return pooled | {"recalibrated": _recalibrated(panels)}


def _recalibrated(panels: Mapping[str, Panel]) -> dict[str, Judged]:
    """Pools in log-odds with a fitted stretch. No question helps fit its own stretch."""
    folds = {key: zlib.crc32(key.encode()) % _FOLDS for key in panels}

    def fit(without: int) -> float:
        rest = [panel for key, panel in panels.items() if folds[key] != without]
        losses = {s: sum(brier(mean_log_odds(p, s), o) for p, o in rest) for s in _STRETCHES}
        return min(losses, key=losses.__getitem__) if rest else 1

    stretches = [fit(fold) for fold in range(_FOLDS)]
    return {
        key: Judged(mean_log_odds(panel[0], stretches[folds[key]]), panel.outcome, key)
        for key, panel in panels.items()
    }
