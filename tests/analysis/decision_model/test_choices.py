import math
import random
from statistics import NormalDist

import pytest
from pytest import approx

from autodecision.analysis.decision_model.evaluation import evaluate, what_if
from autodecision.analysis.decision_model.foresight import foresight
from autodecision.schemas.decision_model import DecisionModel
from tests.support.example_models import example


def normal(mean, sd):
    return {"normal": {"mean": mean, "sd": sd}}


def later(knowing, **choose):
    return {"knowing": knowing.split(), "choose": choose}


@pytest.mark.parametrize("seed", range(3))
def test_the_pilot(seed):
    result = what_if(example("pilot", seed=seed), {})
    pilot = result.options["pilot"]
    assert (pilot.expected, pilot.information_value) == approx((12.84, 17.84), rel=0.01)
    assert pilot.rule == "launch if the signal is over 0, otherwise stop"
    assert pilot.branches == approx({"launch": 0.5, "stop": 0.5}, abs=0.01)
    assert result.evpi == approx(39.894 - 12.84, rel=0.01)
    seeing = what_if(example("pilot", seed=seed), {"noise": 0})
    assert seeing.options["pilot"].expected == approx(34.894, rel=0.001)


@pytest.mark.parametrize("seed", range(3))
def test_the_vignette_of_the_voi_package(seed):
    inputs = {"a": normal(1, 1), "b": normal(0, 2), "error": normal(0, 1 / math.sqrt(10))}
    options = {"no": 0, "yes": "a - b", "study": later("seen", no=0, yes="a - b")}
    model = DecisionModel(inputs=inputs, derived={"seen": "a + error"}, options=options, seed=seed)
    result = what_if(model, {})
    worth = result.options["study"].information_value
    assert (worth, result.evpi + worth) == approx((0.0723, 0.4798), rel=0.01)


WELL = {
    "inputs": {"oil": {"bernoulli": 0.3}, "errs": {"bernoulli": 0.2}, "again": {"bernoulli": 0.1}},
    "derived": {"test": "oil != errs", "retest": "oil != again", "drill": "100 * oil - 40"},
}


def test_a_discrete_test_is_exact():
    options = {"sell": 0, "survey": later("test", drill="drill - 2", leave=-2)}
    spend = {"by_option": {"survey": {"drill": 42, "leave": 2}}}
    result = evaluate(DecisionModel(**WELL, options=options, measures={"spend": spend}))
    survey = result.options["survey"]
    assert (result.method, result.best) == ("exact", "survey")
    assert survey.information_value == approx(0.24 * 60 - 0.14 * 40, abs=1e-9)
    assert survey.rule == "drill if the test is 1, otherwise leave"
    assert survey.measures["spend"].expected == approx(2 + 0.38 * 40, abs=1e-9)
    # The survey pays while 48p - 8(1 - p) exceeds its cost, and the rule is made anew for each p.
    [switch] = result.inputs["oil"].switches
    assert (switch.at, switch.below, switch.above) == (approx(10 / 56), "sell", "survey")
    assert result.inputs["errs"].evppi == approx(0.3 * 60 - 8.8, abs=1e-9)


def test_a_branch_may_be_a_choice_which_remembers_what_was_known():
    second = later("retest", drill="drill - 1", leave=-1)
    options = {"survey": later("test", again=second, leave=0)}
    survey = evaluate(DecisionModel(**WELL, options=options)).options["survey"]
    after_good = 0.3 * 0.8 * 0.9 * 60 - 0.7 * 0.2 * 0.1 * 40 - 0.38
    after_bad = 0.3 * 0.2 * 0.9 * 60 - 0.7 * 0.8 * 0.1 * 40 - 0.62
    assert survey.expected == approx(after_good + after_bad, abs=1e-9)
    assert (
        survey.rule == "again (then drill if the retest is 1, otherwise leave) whatever is learned"
    )


def test_a_choice_sees_nothing_but_what_is_known():
    inputs = {"x": normal(0, 100), "unrelated": normal(0, 1)}
    options = {"it": later("unrelated", go="x", stop=0), "blind": later("", go="x + 1", stop=0)}
    found = what_if(DecisionModel(inputs=inputs, options=options), {}).options
    assert found["it"].information_value < 0.2
    assert (found["blind"].information_value, found["blind"].branches["go"]) == (0, 1)


def test_what_a_choice_will_know_anyway_is_not_worth_finding_out():
    options = {"it": later("x", low="y - x", middle=0.5, high="x")}
    inputs = {"x": normal(0, 1), "y": normal(0, 1)}
    result = evaluate(DecisionModel(inputs=inputs, options=options, draws=2000))
    assert (result.inputs["x"].evppi, result.find_out_first) == (0, "y")
    assert "middle if the x is between -0.5 and 0.5" in result.options["it"].rule


def test_two_known_values_a_step_and_a_cost():
    inputs = {"x": normal(0, 3), "y": normal(0, 4), "z": normal(1, 1)}
    options = {
        "both": later("x y", go="x + y + z - 1", stop=0),
        "step": later("x", go="(-10 if x > 4 else 1) * z", stop=0),
    }
    found = what_if(DecisionModel(inputs=inputs, options=options, goal="minimize"), {}).options
    assert found["both"].expected == approx(-5 * NormalDist().pdf(0), rel=0.01)
    assert found["both"].rule.endswith("of cases, depending on the x and the y")
    assert found["step"].expected == approx(-10 * NormalDist().cdf(-4 / 3), rel=0.01)
    assert found["step"].rule == "go if the x is over 4, otherwise stop"


@pytest.mark.parametrize("seed", range(25))
def test_a_tests_worth_lies_between_nothing_and_the_evpi(seed):
    rng = random.Random(seed)
    kinds = [
        {"bernoulli": 0.3},
        {"discrete": {"values": [-2, 1, 9], "probabilities": [0.6, 0.39, 0.01]}},
    ]
    kinds += [normal(0.5, 2), {"lognormal": {"p10": 1, "p90": 5}}] * (seed % 2)
    terms = ["x", "y", "x * y", "1", "abs(x)", "-y"]
    ends = {name: " - ".join(rng.choices(terms, k=2)) for name in "abc"}
    shared = {
        "inputs": {name: rng.choice(kinds) for name in "xyz"},
        "derived": {"signal": rng.choice(["x + z", "x > z", "z", "x * y"])},
        "goal": rng.choice(["maximize", "minimize"]),
        "draws": 400,
    }
    options = {"test": later(rng.choice(["signal", "signal y"]), **ends)}
    tested = evaluate(DecisionModel(**shared, options=options | ends))
    worth, blind = tested.options["test"].information_value, [tested.options[n] for n in ends]
    assert 0 <= worth <= min(each.expected_regret for each in blind) + 1e-9
    assert all(0 <= each.evppi <= tested.evpi for each in tested.inputs.values())


def flagged(formula, goal="maximize"):
    inputs = {"demand": normal(0, 100), "sales": normal(100, 40), "rival": {"bernoulli": 0.4}}
    return foresight(DecisionModel(inputs=inputs, options={"hold": 0, "it": formula}, goal=goal))


@pytest.mark.parametrize(
    ("formula", "goal"),
    [
        ("max(demand, 0) - 5", "maximize"),
        ("demand - 5 if demand > 10 else -5", "maximize"),
        ("-min(sales, 100)", "maximize"),
        ("min(sales, 90 + 20 * rival)", "minimize"),
        (later("rival", go="max(demand, 0)", stop=0), "maximize"),
    ],
)
def test_a_formula_that_sees_the_future_is_told(formula, goal):
    [sentence] = flagged(formula, goal)
    assert sentence.startswith("options.it")
    assert "already known" in sentence


@pytest.mark.parametrize(
    "formula",
    [
        "min(sales, 110) * 3",
        "max(sales, 0) * 3",
        "demand - 0.25 * max(demand, 0)",
        "sales * (0.5 if rival else 1)",
        "sales - (50 if sales > 120 else 0)",
        later("demand", go="max(demand, 0)", stop=0),
    ],
)
def test_caps_floors_taxes_and_events_are_no_choices(formula):
    assert flagged(formula) == []


def test_the_examples_see_no_future():
    assert [foresight(example(name)) for name in ("warehouse", "pilot", "building")] == [[]] * 3
