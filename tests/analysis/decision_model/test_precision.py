import math

import pytest
from pytest import approx

from autodecision.analysis.decision_model.evaluation import evaluate, what_if
from autodecision.schemas.amounts import amount
from autodecision.schemas.decision_model import DecisionModel


def normal(mean, sd, **more):
    return {"normal": {"mean": mean, "sd": sd}} | more


def found(inputs, options, **more):
    return what_if(DecisionModel(inputs=inputs, options=options, **more), {})


@pytest.mark.parametrize(("goal", "sign"), [("maximize", 1), ("minimize", -1)])
def test_the_downside_and_the_certainty_equivalent(goal, sign):
    inputs = {"x": normal(10 * sign, 20), "sure": 7 * sign}
    options = {"bet": "x", "safe": "sure"}
    result = evaluate(DecisionModel(inputs=inputs, options=options, goal=goal, risk_tolerance=50))
    bet = result.options["bet"]
    assert (bet.certainty_equivalent, bet.tail_mean) == approx((6 * sign, -31.25 * sign), rel=0.01)
    assert (result.best, result.tied) == ("safe", [])
    assert [each.at for each in result.inputs["sure"].switches] == [approx(6 * sign, rel=0.01)]
    assert result.evpi == found(inputs, options, goal=goal).evpi


def test_risk_is_exact_where_the_model_is_discrete():
    options = {"bet": "100 - 1100 * e", "safe": 0}
    model = DecisionModel(inputs={"e": {"bernoulli": 0.01}}, options=options, risk_tolerance=500)
    result, good, bad = evaluate(model), math.exp(-0.2), math.exp(2)
    bet = result.options["bet"]
    assert bet.tail_mean == approx(0.2 * -1000 + 0.8 * 100, abs=1e-6)
    assert bet.certainty_equivalent == approx(-500 * math.log(0.99 * good + 0.01 * bad), abs=1e-6)
    assert result.inputs["e"].switches[0].at == approx((1 - good) / (bad - good), abs=1e-6)


@pytest.mark.parametrize(("tolerance", "expected"), [(1e-3, -1000), (1e18, 89)])
def test_extreme_risk_tolerances(tolerance, expected):
    result = found({"e": {"bernoulli": 0.01}}, {"a": "100 - 1100 * e"}, risk_tolerance=tolerance)
    assert result.options["a"].certainty_equivalent == approx(expected, abs=0.01)


@pytest.mark.parametrize("chance", [0.002, 1e-7])
def test_a_rare_event_is_not_left_to_the_seed(chance):
    inputs = {"fire": {"bernoulli": chance}, "loss": {"lognormal": {"p10": 1, "p90": 4}}}
    options = {"bear": f"-fire * loss / {chance}", "insure": -2.1}
    for seed in range(20):
        result = found(inputs, options, draws=2000, seed=seed)
        assert (result.best, result.tied) == ("insure", [])
        assert result.options["bear"].expected == approx(-2.31497, rel=0.01)
        assert result.options["insure"].p_best == approx(chance)


def test_rare_events_together_and_rare_values():
    table = {"discrete": {"values": [0, 1, 1e6], "probabilities": [0.5, 0.499999, 1e-6]}}
    inputs = {"a": {"bernoulli": 1e-3}, "b": {"bernoulli": 1e-4}, "d": table, "x": normal(1, 0.1)}
    options = found(inputs, {"both": "1e7 * a * b * x", "tail": "d"}, draws=2000).options
    assert (options["both"].expected, options["tail"].expected) == approx((1, 1.5), rel=0.01)


def test_many_rare_events_share_few_draws():
    inputs = {f"e{n}": {"bernoulli": 0.001} for n in range(30)}
    result = found(inputs, {"any": " + ".join(inputs)}, draws=1000)
    assert result.options["any"].expected == approx(0.03, rel=0.03)


def test_a_tie_is_judged_by_the_paired_difference():
    inputs = {"x": normal(0, 100), "y": normal(0, 100)}
    result = found(inputs, {"a": "x + 1", "near": "y", "paired": "x + 0.99"}, draws=2000)
    assert {result.best, *result.tied} >= {"a", "near"}
    assert found(inputs, {"a": "x + 1", "paired": "x + 0.99"}, draws=2000).tied == []


@pytest.mark.parametrize("draws", [2000, 20_000])
@pytest.mark.parametrize("g", [normal(1, 1), {"uniform": {"low": 0, "high": 2}}])
def test_a_mean_that_does_not_exist_names_no_best(g, draws):
    for seed in range(10):
        result = found({"g": g}, {"a": "100 / g", "b": 80}, seed=seed, draws=draws)
        assert (result.best, result.nearest, result.options["a"].shown()) == (None, None, "no mean")
        assert "a has no mean" in result.notes[0]


@pytest.mark.parametrize(
    ("g", "formula"),
    [
        (normal(10, 1), "100 / g"),
        (normal(1, 1), "100 / g if g > 0.2 else 0"),
        (normal(1, 1), "max(-500, min(500, 100 / g))"),
        ({"lognormal": {"p10": 0.01, "p90": 10}}, "1 / g"),
    ],
)
def test_other_ratios_keep_their_mean(g, formula):
    assert found({"g": g}, {"a": formula, "b": -1}, draws=20_000).best == "a"


@pytest.mark.parametrize(
    ("share", "stays"),
    [
        ({"lognormal": {"p10": 0.0001, "p90": 0.1}}, True),
        (normal(0.9, 0.1), True),
        ({"estimate": {"p10": 0.01, "p50": 0.5, "p90": 0.9, "min": 0}}, True),
        ({"estimate": {"p10": -0.05, "p50": 0.02, "p90": 0.1}}, False),
        ({"estimate": {"p10": 0.01, "p50": 0.05, "p90": 0.1, "min": -1}}, False),
    ],
)
def test_a_share_stays_within_one_unless_it_is_stated_beyond(share, stays):
    result = found({"p": share | {"unit": "share"}}, {"within": "0 <= p <= 1"}, draws=5000)
    assert (result.options["within"].expected == 1) == stays


@pytest.mark.parametrize(
    ("value", "unit", "error", "shown"),
    [
        (12.8412, "", 0.22, "12.8"),
        (1_234_567, "$", 45_000, "$1.23M"),
        (0.61937, "share", 0.011, "62%"),
        (-0.004, "$", 0.3, "$0"),
        (3.6795, "x", 0, "3.68x"),
    ],
)
def test_a_figure_has_the_digits_that_its_error_supports(value, unit, error, shown):
    assert amount(value, unit, error) == shown


def test_a_switch_has_an_error_where_other_inputs_are_sampled():
    model = DecisionModel(
        inputs={"x": normal(5, 10), "y": 0}, options={"a": "x", "b": "y"}, draws=2000
    )
    inputs = evaluate(model).inputs
    assert inputs["y"].switches[0].error == approx(10 / math.sqrt(2000), rel=0.6)
    assert inputs["x"].switches[0].error == 0
