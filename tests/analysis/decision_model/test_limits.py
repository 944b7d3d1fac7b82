import random
from itertools import pairwise
from statistics import NormalDist

import pytest
from pytest import approx

from autodecision.analysis.decision_model.evaluation import evaluate, what_if
from autodecision.analysis.decision_model.program import CompiledModel
from autodecision.analysis.decision_model.text import read_model, write_model
from autodecision.errors import BadInput
from autodecision.schemas.decision_model import DecisionModel
from tests.support.example_models import example

WAREHOUSE = example("warehouse", draws=500)


@pytest.fixture(scope="module")
def warehouse():
    return evaluate(WAREHOUSE)


def by_label(measure):
    return {each.label: each.expected for each in measure.periods}


def test_buying_the_warehouse_is_cheapest_and_breaks_both_covenants(warehouse):
    renew, buy, outsource = warehouse.options.values()
    assert by_label(buy.measures["leverage"])["Jun 2027"] == approx((5800 + 8550) / 3900, abs=1e-6)
    assert by_label(buy.measures["cash"])["Jun 2027"] == approx(422, abs=1e-6)
    assert [each.feasible for each in (renew, buy, outsource)] == [True, False, False]
    assert (warehouse.best, buy.p_best, renew.p_best, warehouse.evpi) == ("renew", 0, 1, 0)
    assert warehouse.limit_cost == approx(renew.expected - buy.expected)
    assert warehouse.limit_cost > 0
    cash = renew.measures["cash"]
    assert (cash.worst_period, cash.expected, cash.limit, cash.headroom) == (9, 2280, 1500, 780)
    assert list(by_label(renew.measures["leverage"])) == [
        f"{m} 2027" for m in ("Mar", "Jun", "Sep", "Dec")
    ]
    assert "occupancy" not in outsource.measures
    assert renew.measures["occupancy"].headroom is None


def test_what_it_would_take_to_allow_an_option(warehouse):
    ways = dict(warehouse.ways_to_meet("buy", "leverage"))
    worst = warehouse.options["buy"].measures["leverage"].expected
    assert ways["ebitda"].at == approx(3900 * worst / 3, rel=1e-4)
    assert (ways["ebitda"].kind, ways["ebitda"].met) == ("feasibility", "above")
    assert (ways["ebitda"].feasible, ways["ebitda"].changes_best) == (False, False)
    [price] = warehouse.inputs["price"].plausible_switches
    assert (price.below, price.above, price.measure, price.feasible) == (
        "buy",
        "renew",
        "cash",
        True,
    )
    assert what_if(WAREHOUSE, {"price": price.at * 0.99}).best == "buy"
    assert what_if(WAREHOUSE, {"price": price.at * 1.01}).best == "renew"
    scale = dict(warehouse.ways_to_meet("outsource", "cash"))["forecast"].at
    assert what_if(WAREHOUSE, {"forecast": f"{scale * 101}%"}).options["outsource"].feasible


def test_a_what_if_gives_the_same_options_and_no_sensitivities(warehouse):
    periods = {"options": {"__all__": {"measures": {"__all__": {"periods"}}}}}
    whole = warehouse.model_copy(update={"inputs": {}})
    assert what_if(WAREHOUSE, {}).model_dump(exclude=periods) == whole.model_dump(exclude=periods)


@pytest.mark.parametrize("name", ["warehouse", "pilot"])
def test_a_model_is_read_as_it_was_written(name):
    model = example(name)
    assert read_model(write_model(model)) == model
    assert DecisionModel.model_validate_json(model.model_dump_json()) == model


def limited(x, limit, **more):
    measures = {"m": {"by_option": {"bold": "x"}} | limit}
    return DecisionModel(inputs={"x": x}, options={"safe": 1, "bold": 2}, measures=measures, **more)


@pytest.mark.parametrize(("tolerance", "best"), [("15%", "safe"), ("17%", "bold")])
def test_the_chance_of_a_breach_is_held_to_the_tolerance(tolerance, best):
    model = limited({"normal": {"mean": 2, "sd": 1}}, {"at_most": 3, "tolerance": tolerance})
    result = evaluate(model)
    assert result.options["bold"].measures["m"].p_breach == approx(NormalDist().cdf(-1), rel=0.001)
    assert result.best == best


def test_a_value_at_its_limit_and_a_chance_at_its_tolerance_pass():
    assert evaluate(limited(0.1 + 0.2, {"at_most": 0.3})).best == "bold"
    assert evaluate(limited(0.3 - 0.1 - 0.2, {"at_least": 0})).best == "bold"
    result = evaluate(limited({"bernoulli": 0.05}, {"at_most": 0}))
    [switch] = result.inputs["x"].switches
    assert (result.best, switch.at, switch.below, switch.above) == ("bold", 0.05, "bold", "safe")


def test_with_no_feasible_option_the_nearest_is_named():
    measures = {"m": {"by_option": {"a": "9 * x", "b": "4 * x"}, "at_most": "cap"}}
    model = DecisionModel(inputs={"x": 1, "cap": 3}, options={"a": 2, "b": 1}, measures=measures)
    result = evaluate(model)
    assert (result.best, result.nearest, result.limit_cost, result.evpi) == (None, "b", None, 0)
    found = [(each.at, each.below, each.above) for each in result.inputs["cap"].switches]
    assert found == [(4, None, "b"), (9, "b", "a")]


def test_a_breach_in_any_period_counts():
    model = DecisionModel(
        periods=3,
        inputs={"a": {"bernoulli": 0.04}, "b": {"bernoulli": 0.03}},
        options={"it": 0},
        measures={"m": {"by_option": {"it": "a * (t == 2) + b * (t == 3)"}, "at_most": 0.5}},
    )
    found = evaluate(model).options["it"].measures["m"]
    assert (found.p_breach, found.met, found.worst_period) == (approx(1 - 0.96 * 0.97), False, 2)
    assert [each.p_breach for each in found.periods] == [0, 0.04, 0.03]


def test_a_series_has_percentiles_in_each_period():
    inputs = {"x": {"uniform": {"low": 0, "high": 1}}}
    measures = {"m": {"by_option": {"it": "x * t"}}}
    model = DecisionModel(periods=2, inputs=inputs, options={"it": 0}, measures=measures)
    found = evaluate(model).options["it"].measures["m"]
    figures = [value for each in found.periods for value in (each.p10, each.expected, each.p90)]
    assert figures == approx([0.1, 0.5, 0.9, 0.2, 1, 1.8], rel=0.001)
    assert (found.expected, found.worst_period) == (found.periods[-1].expected, None)


@pytest.mark.parametrize("seed", range(15))
def test_a_tighter_limit_never_makes_an_option_feasible(seed):
    rng = random.Random(seed)
    inputs = {"x": {"normal": {"mean": 0, "sd": 1}}, "e": {"bernoulli": rng.choice([0.01, 0.3])}}
    formulas = {name: f"{rng.random()} * x * t + {rng.uniform(0, 3)} * e" for name in "abc"}
    allowed, costs = [], []
    for limit in (20, 4, 3, 2, 1, -20):
        measures = {"m": {"by_option": formulas, "at_most": limit}}
        options = {"a": "x", "b": 1, "c": "2 * e"}
        model = DecisionModel(
            periods=3, inputs=inputs, options=options, measures=measures, draws=300
        )
        result = what_if(model, {})
        allowed.append({name for name, each in result.options.items() if each.feasible})
        costs += [result.limit_cost] if result.best else []
        assert result.best in (allowed[-1] or {None})
    assert (len(allowed[0]), len(allowed[-1])) == (3, 0)
    assert all(loose >= tight for loose, tight in pairwise(allowed))
    assert costs == sorted(costs)


TIMED = """
periods: 4
inputs:
  a: {by_period: [1, 2, 3, 4]}
  cycle: {by_period: [1, 2, 3], then: repeat}
  ends: {by_period: [5], then: 0}
  fee: 10
series:
  cash: prev(cash, 100) + a - interest
  interest: prev(cash, 100) * 0 + 1
  flat: fee
"""


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("sum(a * t)", 30),
        ("last(cash)", 106),
        ("min(cash) + max(a - cycle)", 103),
        ("sum(min(a, 2))", 7),
        ("sum(flat) + sum(ends)", 45),
        ("npv(100%, -1, a)", -1 + 1 / 2 + 2 / 4 + 3 / 8 + 4 / 16),
        ("npv(100%, 0, flat, 32)", 10 * 15 / 16 + 1),
        ("sum(prev(a, 7)) + max(a / sum(a))", 13.4),
        ("sum(fee / (a - 1) if a > 1 else 0)", 10 + 5 + 10 / 3),
    ],
)
def test_series(formula, expected):
    result = evaluate(read_model(f"{TIMED}options:\n  it: {formula}"))
    assert result.options["it"].expected == approx(expected, abs=1e-9)


def test_a_files_own_names_win():
    inputs = {"t": 5, "sum": 1, "last": 2, "prev": 3}
    for more in ({}, {"periods": 2}):
        model = DecisionModel(inputs=inputs, options={"it": "t + sum + last + prev"}, **more)
        assert evaluate(model).options["it"].expected == 11


def test_what_only_a_limit_needs_is_in_use():
    assert CompiledModel(WAREHOUSE).used_names() == {
        *WAREHOUSE.inputs,
        *WAREHOUSE.derived,
        *WAREHOUSE.series,
    }
    assert CompiledModel(read_model(TIMED + "options: {it: sum(flat)}")).used_names() == {
        "flat",
        "fee",
    }


def measure(text):
    return f"{TIMED}options: {{it: 1}}\nmeasures:\n  m: {text}"


LONG = "+".join("t" * 900)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TIMED + "options: {it: cash}", "options.it: this has a value in each period"),
        (TIMED + "derived: {d: a}\noptions: {it: 1}", "derived.d: this has a value in each"),
        (TIMED + "  x: x + 1\noptions: {it: 1}", "series.x: a cycle, x -> x. For an earlier"),
        (TIMED + "  x: sum(x * 2)\noptions: {it: 1}", "series.x: a cycle"),
        (TIMED + "  fee: 1\noptions: {it: 1}", "series.fee: an input has the same name"),
        (
            TIMED + "  x: 1 / (a - 3)\noptions: {it: 1}",
            "series.x: the result is not finite in period 3",
        ),
        (TIMED + "options:\n  it: npv(1, a)", "options.it: npv takes one rate, what is paid now"),
        (TIMED + "options:\n  it: npv(1, 0, a, a)", "options.it: npv takes one series"),
        (TIMED + "options: {it: 1}\nperiod_labels: [a]", "period_labels: 1 labels for 4 periods"),
        ("series: {x: 1}\noptions: {it: 1}", "series.x: the model needs `periods`"),
        ("periods: 3\ninputs: {x: {by_period: [1]}}\noptions: {a: 1}", "inputs.x.by_period: 1 num"),
        ("periods: 100000\noptions: {it: 1}", "periods: Input should be less than or equal to 600"),
        (
            f"periods: 600\nseries: {{x: {LONG}}}\noptions: {{it: 1}}",
            "series.x: a model has at most",
        ),
        (measure("{by_option: {it: 1e200}}"), "measures.m.by_option.it: its values go beyond"),
        (measure("{by_option: {its: 1}}"), "measures.m.by_option: there is no option 'its'. Did"),
        (measure("{by_option: {it: fees}}"), "measures.m.by_option.it: unknown name 'fees'"),
        (
            measure("{by_option: {it: {go: 1}}}"),
            "measures.m.by_option.it: this option has no later",
        ),
        (measure("{by_option: {it: 1}, at_most: cap}"), "measures.m.at_most: unknown name 'cap'"),
        (measure("{by_option: {it: 1}, at_most: 3x}"), "measures.m.at_most: '3x' is not a number"),
        (
            measure("{by_option: {it: 1}, at_most: 1, at_least: 2}"),
            "measures.m: at_least <= at_most",
        ),
        (measure("{by_option: {it: 1}, tolerance: 5}"), "measures.m.tolerance"),
        (measure("{by_option: {it: a}, when: a > 1}"), "measures.m.when: it may depend on t alone"),
        (measure("{by_option: {it: a}, when: t > 9}"), "measures.m.when: it holds in no period"),
        ("options: {it: {knowing: [x]}}", "options.it.choose: Field required"),
        ("options: {it: {knowing: [x], choose: {a: 1, b: 2}}}", "options.it.knowing: unknown name"),
        ("options: {it: {knowing: [], choose: {a: 1, b: y}}}", "options.it.choose.b: unknown name"),
        (
            TIMED + "options: {it: {knowing: [a], choose: {a: 1, b: 2}}}",
            "options.it.knowing: a is a",
        ),
    ],
    ids=lambda text: text[-30:],
)
def test_a_faulty_file_is_refused_by_its_place(text, message):
    with pytest.raises(BadInput) as refusal:
        evaluate(read_model(text))
    assert str(refusal.value).startswith(message)
