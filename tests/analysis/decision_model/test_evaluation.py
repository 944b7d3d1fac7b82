import math
import random
from pathlib import Path
from statistics import NormalDist

import pytest
from pytest import approx

from autodecision.analysis.decision_model.evaluation import evaluate
from autodecision.analysis.decision_model.setting import pinned
from autodecision.analysis.decision_model.text import read_model
from autodecision.errors import BadInput
from autodecision.schemas.decision_model import DecisionModel

BUILDING = read_model((Path(__file__).parents[3] / "examples/building.yaml").read_text())
UNIT = {"uniform": {"low": 0, "high": 1}}


def evaluated(inputs, options, **more):
    return evaluate(DecisionModel(inputs=inputs, options=options, **more))


def switches(evaluation, name):
    return [(each.at, each.below, each.above) for each in evaluation.inputs[name].switches]


def test_the_textbook_building():
    result = evaluate(BUILDING)
    options = result.options.values()
    assert (result.method, result.best, result.evpi) == ("exact", "large", 3.2)
    assert [each.expected for each in options] == [7.8, 12.2, 14.2]
    assert [each.p_best for each in options] == [0.2, 0, 0.8]
    assert [each.expected_regret for each in options] == [9.6, 5.2, 3.2]
    assert [(each.p10, each.p50, each.p90) for each in options][2] == (-9, 20, 20)
    assert switches(result, "strong") == [(0.25, "small", "medium"), (0.7, "medium", "large")]
    assert switches(result, "large_if_strong") == [(17.5, "medium", "large")]
    assert switches(result, "large_if_weak") == [(-19, "medium", "large")]
    strong = result.inputs["strong"]
    assert (strong.evppi, strong.swing, strong.lead_at_low, strong.lead_at_high) == (
        3.2,
        29,
        -16,
        6,
    )
    assert result.find_out_first == "strong"


@pytest.mark.parametrize(("goal", "sign"), [("maximize", 1), ("minimize", -1)])
def test_a_normal_bet_against_nothing(goal, sign):
    bet = {"normal": {"mean": sign, "sd": 2}}
    result = evaluated({"x": bet}, {"bet": "x", "pass": 0}, goal=goal)
    assert (result.method, result.best) == ("sampled", "bet")
    assert result.options["bet"].p_best == approx(0.691462, rel=0.001)
    assert result.evpi == approx(0.395593, rel=0.001)
    assert result.inputs["x"].evppi == approx(0.395593, rel=0.001)
    assert result.options["bet"].standard_error == approx(2 / math.sqrt(100_000), rel=0.01)
    assert [each.at for each in result.inputs["x"].switches] == [0]


@pytest.mark.parametrize("gain", [0, 0.2, UNIT, {"estimate": {"p10": 0.1, "p50": 0.2, "p90": 0.4}}])
@pytest.mark.parametrize(("cost", "break_even"), [(0.2, 0.6), (0, 3 / 7)])
def test_a_price_cut_breaks_even(gain, cost, break_even):
    options = {"hold": "1 - cost", "cut": "(0.7 - cost) * (1 + gain)"}
    result = evaluated({"gain": gain, "cost": cost}, options, draws=1000)
    assert switches(result, "gain") == [(approx(break_even, abs=1e-6), "hold", "cut")]


@pytest.mark.parametrize(
    ("given", "mean", "percentiles"),
    [
        ({"uniform": {"low": 2, "high": 12}}, 7, (3, 7, 11)),
        ({"triangular": {"low": 0, "mode": 0, "high": 3}}, 1, (0.15395, 0.87868, 2.05132)),
        ({"triangular": {"low": 4, "mode": 4, "high": 4}}, 4, (4, 4, 4)),
        ({"lognormal": {"p10": 1, "p90": 4}}, 2.31497, (1, 2, 4)),
        ({"estimate": {"p10": 1, "p50": 2, "p90": 5}}, 2.62259, (1, 2, 5)),
        ({"discrete": {"values": [9, 1, 5], "probabilities": [0.1, 0.1, 0.8]}}, 5, (1, 5, 5)),
    ],
)
def test_each_kind_of_input_has_its_mean_and_percentiles(given, mean, percentiles):
    found = evaluated({"x": given}, {"it": "x"}).options["it"]
    assert (found.expected, found.p10, found.p50, found.p90) == approx((mean, *percentiles), 0.002)


def test_an_estimate_stays_strictly_within_its_bounds():
    churn = {"estimate": {"p10": 0.01, "p50": 0.5, "p90": 0.98, "min": 0, "max": 1}}
    result = evaluated({"x": churn}, {"inside": "0 < x < 1", "x": "x"})
    assert result.options["inside"].expected == 1
    assert (result.options["x"].p10, result.options["x"].p90) == approx((0.01, 0.98), rel=0.01)


def test_partial_information_among_several_inputs():
    normal, standard = ({"normal": {"mean": 0.5, "sd": sd}} for sd in (2, 1)), NormalDist()
    result = evaluated(dict(zip("xy", normal, strict=True)), {"go": "x + y", "stay": 0})

    def worth(sd):
        return sd * standard.pdf(1 / sd) - standard.cdf(-1 / sd)

    found = (result.inputs["x"].evppi, result.inputs["y"].evppi, result.evpi)
    assert found[:2] == approx((worth(2), worth(1)), rel=0.002)
    assert found[2] == approx(worth(math.sqrt(5)), rel=0.01)


def test_curved_and_stepped_models():
    inputs = {"x": UNIT, "y": {"uniform": {"low": 0, "high": 2}}}
    curved = evaluated(inputs, {"go": "x ** 2 * y", "stay": 0.25})
    assert switches(curved, "x") == [
        (approx(-0.5, rel=0.001), "go", "stay"),
        (approx(0.5, rel=0.001), "stay", "go"),
    ]
    assert [each.at for each in curved.inputs["x"].plausible_switches] == [approx(0.5, rel=0.001)]
    assert curved.inputs["x"].evppi == approx(1 / 12, rel=0.005)
    stepped = evaluated(inputs, {"go": "10 * y if x > 0.93 else 0", "stay": 1})
    assert switches(stepped, "x") == [(approx(0.93, rel=0.001), "stay", "go")]
    assert stepped.inputs["x"].evppi == approx(0.07 * 9, rel=0.005)


def test_a_rate_of_return_is_found_exactly():
    result = evaluated({"rate": 0.05}, {"invest": "npv(rate, -100, 0, 121)", "keep": 0})
    assert switches(result, "rate") == [(approx(0.1, abs=1e-9), "invest", "keep")]


def test_a_pole_and_a_tie_at_the_edge_are_no_switches():
    assert switches(evaluated({"x": 2}, {"a": "1 / (x - 0.777)", "b": 0}), "x") == []
    assert switches(evaluated({"e": {"bernoulli": 0.5}}, {"a": 0, "b": "e"}), "e") == []


def test_ties_are_shared_and_named():
    result = evaluated({"x": UNIT}, {"a": "x * 0.3", "b": "x * 0.1 + x * 0.2", "c": -1}, draws=500)
    assert [each.p_best for each in result.options.values()] == [0.5, 0.5, 0]
    assert (result.best, result.tied, result.evpi, switches(result, "x")) == ("a", ["b"], 0, [])


def test_a_rare_event_is_exact_and_too_many_combinations_are_sampled():
    assert evaluated({"e": {"bernoulli": 1e-9}}, {"a": "1e9 * e"}).options["a"].expected == 1
    coins = {f"c{n}": {"bernoulli": 0.5} for n in range(40)}
    result = evaluated(coins, {"heads": " + ".join(coins)}, draws=2000)
    assert (result.method, result.options["heads"].expected) == ("sampled", approx(20))
    assert "too many combinations" in result.notes[0]


def test_an_impossible_outcome_need_not_be_defined():
    assert evaluated({"e": {"bernoulli": 1}}, {"a": "1 / e", "b": 0}).inputs["e"].swing == 0


def test_draws_that_are_not_finite_name_their_place():
    with pytest.raises(BadInput, match=r"options\.a: the result is not finite when x = -"):
        evaluated({"x": {"normal": {"mean": 1, "sd": 1}}}, {"a": "log(x)"})
    with pytest.raises(BadInput, match=r"inputs\.x: its values go beyond"):
        evaluated({"x": {"lognormal": {"p10": 1e-200, "p90": 1e200}}}, {"a": "x"})


def test_setting_one_input_leaves_the_draws_of_the_others():
    model = DecisionModel(inputs=dict.fromkeys("xyz", UNIT), options={"a": "y * z"}, draws=500)
    assert evaluate(pinned(model, {"x": 1})).options == evaluate(model).options
    assert evaluate(model.model_copy(update={"seed": 1})).options != evaluate(model).options


TERMS = ["x", "y", "z", "1", "-2", "x * y", "max(y, z)", "(x if z > 0 else y)"]


def random_model(seed, *, discrete):
    rng = random.Random(seed)

    def any_input():
        low, middle, high = sorted(rng.choices(range(-9, 10), k=3))
        kinds = [
            middle,
            {"bernoulli": rng.choice([0, 0.1, 0.5, 1])},
            {"discrete": {"values": [high, low, middle], "probabilities": [0.2, 0.3, 0.5]}},
            {"normal": {"mean": middle, "sd": high - low}},
            {"estimate": {"p10": low, "p50": middle, "p90": high}},
        ]
        return rng.choice(kinds[:3] if discrete else kinds)

    return DecisionModel(
        inputs={name: any_input() for name in "xyz"},
        options={name: " - ".join(rng.choices(TERMS, k=rng.randint(1, 3))) for name in "abc"},
        goal=rng.choice(["maximize", "minimize"]),
        draws=500,
        seed=seed,
    )


@pytest.mark.parametrize("seed", range(40))
def test_what_holds_for_every_model(seed):
    model = random_model(seed, discrete=False)
    result = evaluate(model)
    assert result == evaluate(model)
    assert sum(each.p_best for each in result.options.values()) == approx(1, abs=1e-9)
    assert all(result.evpi >= each.evppi >= 0 for each in result.inputs.values())
    assert result.evpi == approx(min(each.expected_regret for each in result.options.values()))
    assert all(each.p10 <= each.p50 <= each.p90 for each in result.options.values())


@pytest.mark.parametrize("seed", range(20))
def test_switches_and_evppi_agree_with_setting_the_input(seed):
    model = random_model(seed, discrete=True)
    result, sign = evaluate(model), 1 if model.goal == "maximize" else -1

    def held(name, value):
        options = evaluate(pinned(model, {name: value})).options
        return {option: sign * each.expected for option, each in options.items()}

    for name, found in result.inputs.items():
        for switch in found.switches[:2]:
            for side, option in ((-1e-7, switch.below), (1e-7, switch.above)):
                values = held(name, switch.at + side)
                assert values[option] == approx(max(values.values()), abs=1e-4)
        if table := model.inputs[name].discrete:
            pairs = zip(table.values, table.probabilities, strict=True)
            knowing = sum(chance * max(held(name, value).values()) for value, chance in pairs)
            not_knowing = sign * result.options[result.best].expected
            assert found.evppi == approx(knowing - not_knowing, abs=1e-9)
