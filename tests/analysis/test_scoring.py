import random

import pytest

from autodecision.analysis.scoring import (
    Judged,
    Panel,
    bootstrap_mean,
    difference,
    pool_all_ways,
    score,
    wilson,
)


def test_a_worked_example():
    scored = score([Judged(0.8, True, "a"), Judged(0.4, False, "b"), Judged(0.0, True, "c")])
    assert scored.brier == pytest.approx((0.04 + 0.16 + 1) / 3, abs=1e-6)
    assert scored.log_loss == pytest.approx((0.223144 + 0.510826 + 6.907755) / 3, abs=1e-5)
    assert scored.brier_interval is None
    assert [(each.forecast, each.observed) for each in scored.reliability] == [
        (0, 1),
        (0.4, 0),
        (0.8, 1),
    ]


def test_wilsons_interval():
    interval = wilson(8, 10)
    assert (interval.low, interval.high) == pytest.approx((0.4902, 0.9433), abs=1e-4)


def test_repeating_a_question_does_not_narrow_the_interval():
    values = [(str(n), random.Random(n).random()) for n in range(30)]
    assert bootstrap_mean(values * 5) == bootstrap_mean(values)


def test_a_difference_is_shown_only_where_its_interval_leaves_out_zero():
    rng = random.Random(3)
    outcomes = {str(n): rng.random() < 0.5 for n in range(60)}

    def forecaster(guess):
        return {key: Judged(guess(outcome), outcome, key) for key, outcome in outcomes.items()}

    forecasts = {
        "sharp": forecaster(lambda outcome: 0.2 + 0.6 * outcome),
        "noise": forecaster(lambda _: rng.random()),
        "other noise": forecaster(lambda _: 1 - rng.random()),
    }
    assert difference("noise", "sharp", forecasts).verdict == "sharp is better"
    assert difference("noise", "other noise", forecasts).verdict == "no difference shown"


def test_a_question_does_not_shape_its_own_recalibration():
    rng = random.Random(2)
    panels = {str(n): Panel([rng.random()], rng.random() < 0.5) for n in range(12)}
    for key, panel in panels.items():
        flipped = panels | {key: panel._replace(outcome=not panel.outcome)}
        before, after = (pool_all_ways(each)["recalibrated"][key] for each in (panels, flipped))
        assert before.probability == after.probability
