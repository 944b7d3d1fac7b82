"""Near ties, thresholds, digits and look-ups, as a reader of the paper gets them."""

from datetime import UTC, datetime

import pytest
from pytest import approx

from autodecision.analysis.brief.figures import figures_in, main_figures, model_figures
from autodecision.analysis.brief.limits import switches_of
from autodecision.analysis.computed_facts import computed_fact, query_with_values
from autodecision.analysis.decision_model.estimates import pooled
from autodecision.analysis.decision_model.evaluation import evaluate, what_if
from autodecision.analysis.model_facts import formula_computation, what_if_computation
from autodecision.analysis.stated_figures import stated_figures
from autodecision.analysis.text.queries import without_figures
from autodecision.errors import BadInput
from autodecision.schemas.decision_model import DecisionModel, Estimate, ModelInput
from autodecision.schemas.evidence import KeyedFigure
from autodecision.schemas.model_results import ModelResult

CARRIERS = DecisionModel(
    unit="$",
    goal="minimize",
    draws=4000,
    inputs={
        "price": {"value": 5_015_123, "unit": "$"},
        "loss": {"estimate": {"p10": 250, "p50": 1300, "p90": 6000, "min": 0}, "unit": "$"},
        "agrees": {"bernoulli": 0.2},
    },
    options={
        "sure": "price + 3 * loss",
        "cheap": "5000123 + 18 * loss",
        "haggle": "5000123 + 8 * loss if agrees else price + 3 * loss",
    },
    measures={"losses": {"unit": "$", "by_option": {"sure": "3 * loss", "cheap": "18 * loss"}}},
)


def result_of(model):
    return ModelResult(status="evaluated", model=model, evaluation=evaluate(model))


def words(computation):
    return computed_fact("Result", computation, datetime(2030, 1, 1, tzinfo=UTC))[0].quotation


@pytest.fixture(scope="module")
def carriers():
    return result_of(CARRIERS)


def test_a_near_tie_neither_wins_alone_nor_sets_the_threshold(carriers):
    found = carriers.evaluation
    assert (found.best, found.tied, found.close) == ("haggle", [], ["sure"])
    assert found.chance_of_leading("sure") == approx(1 - found.options["cheap"].p_best)
    [switch] = switches_of(carriers, "loss")
    assert (switch.below, switch.above, switch.at) == ("cheap", "sure", approx(1000, rel=1e-3))


def test_a_small_lead_that_is_certain_is_no_near_tie():
    model = DecisionModel(
        inputs={"x": {"normal": {"mean": 1e6, "sd": 1e5}}}, options={"a": "x + 1", "b": "x"}
    )
    assert what_if(model, {}).leading == ["a"]


def test_a_chance_of_being_best_that_is_all_ties_says_so():
    model = DecisionModel(inputs={"won": {"bernoulli": 0.7}}, options={"sign": "0", "ask": "won"})
    sign, ask = evaluate(model).options.values()
    assert (sign.p_best, sign.only_by_ties, ask.only_by_ties) == (approx(0.15), True, False)


def test_close_totals_keep_their_digits_and_a_skewed_guess_shows_its_mean(carriers):
    keyed = {each.key: each for each in figures_in(model_figures(carriers))}
    shown = [keyed[f"model.{key}.base"].shown for key in ("sure", "cheap", "cheap.losses")]
    assert shown == ["$5,019,023", "$5,023,523", "$23,400"]
    mean = carriers.evaluation.options["sure"].measures["losses"].expected / 3
    assert keyed["model.input.loss.mean"].value == approx(mean, rel=0.01)
    main = {each.key for each in figures_in(main_figures(carriers))}
    assert "model.sure.base" in main and len(main) < len(keyed) / 2


def limited(formula, inputs, **limit):
    return result_of(
        DecisionModel(
            periods=2,
            draws=2000,
            inputs=inputs | {"noise": {"uniform": {"low": -20, "high": 20}}},
            series={"level": formula},
            options={"go": "1", "stay": "0"},
            measures={"level": {"by_option": {"go": "level"}, **limit}},
        )
    )


def test_a_threshold_beside_a_stretch_at_the_limit_is_no_grid_point():
    topped_up = "max(400 + noise, min(floor, 400 + noise + credit))"
    result = limited(topped_up, {"floor": 1000, "credit": 437}, at_least="floor")
    inputs = result.evaluation.inputs
    assert [each.at for each in inputs["credit"].switches] == [approx(618, abs=1.5)]
    assert [each.at for each in inputs["floor"].switches] == [approx(819, abs=1.5)]
    assert not switches_of(result, "floor")


def test_a_negative_divisor_is_no_way_to_keep_a_limit():
    result = limited("4000 / (profit - 300 + noise)", {"profit": 1000}, at_most=4)
    [switch] = result.evaluation.inputs["profit"].switches
    assert (switch.met, switch.at) == ("above", approx(1318, abs=2))


def test_a_what_if_gives_what_moved_and_a_formula_its_label():
    *moved, same = words(what_if_computation(CARRIERS, "price = 6000000")).splitlines()
    assert len(moved) == 2 and "base case: $6,003,900" in moved[0] and "losses" not in moved[0]
    assert same == "Option: cheap (unchanged)"
    assert "losses, base case: $300" in words(what_if_computation(CARRIERS, "loss = 100"))
    base, expected = words(formula_computation(CARRIERS, "Lost: 2 * loss", ["$"])).splitlines()
    assert base == "Case: base case; Lost: $2,600" and expected.startswith("Case: expected")


def test_a_what_if_agrees_with_the_whole_evaluation():
    result = limited("400 + noise - 10 * t", {}, at_least=370)
    whole = result.evaluation.options["go"].measures["level"]
    quick = what_if(result.model, {}).options["go"].measures["level"]
    assert quick == whole.model_copy(update={"periods": whole.periods[1:]})


def test_a_query_takes_figures_by_their_keys():
    figure = KeyedFigure(key="D7.2", tag="D7", value=-0.55, shown="-$0.55")
    sql, inputs = query_with_values("SELECT n-{D7.2}, {D7.2} FROM t", {figure.key: figure})
    assert (sql, inputs) == ("SELECT n-(-0.55::DOUBLE), (-0.55::DOUBLE) FROM t", [figure])
    with pytest.raises(BadInput, match=r"D7\.3"):
        query_with_values("SELECT {D7.3} FROM t", {figure.key: figure})


def test_a_number_in_a_name_is_no_figure():
    assert without_figures("Use 2FA on 5GB", blank="…") == "Use 2FA on …GB"
    found = stated_figures("A 3PL keeps 40 pallets in Depot 2. We gave Acme 6 weeks.")
    assert [each.value for each in found] == [40, 6]


@pytest.mark.parametrize(
    ("given", "stated"),
    [
        ({"estimate": {"p10": 0, "p50": 4, "p90": 9}}, {"low": 0, "base": 4, "high": 9}),
        ({"estimate": {"p10": -9, "p50": -4, "p90": 0}}, {"low": -9, "base": -4, "high": 0}),
        ({"estimate": {"p10": -3, "p50": 0, "p90": 1_234_567}}, {"base": 0, "high": 1_234_567}),
        ({"lognormal": {"p10": 3, "p90": 1_234_567}}, {"low": 3, "high": 1_234_567}),
        ({"normal": {"mean": 0, "sd": 5}}, {"base": 0}),
        ({"value": 5_015_123}, {"low": 5_015_123, "base": 5_015_123, "high": 5_015_123}),
    ],
)
def test_what_was_given_for_an_input_is_reported_exactly(given, stated):
    inputs = {"delay": given, "noise": {"normal": {"mean": 1, "sd": 1}}}
    model = DecisionModel(draws=1000, inputs=inputs, options={"go": "delay", "stay": "noise"})
    reported = evaluate(model).inputs["delay"]
    assert {name: getattr(reported, name) for name in stated} == stated


def test_estimates_that_agree_on_zero_are_pooled_to_zero():
    agreed = Estimate(p10=0, p50=4, p90=9)
    assert pooled(ModelInput(estimate=agreed), [agreed] * 3).estimate == agreed
