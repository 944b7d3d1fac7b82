"""The base case is one scenario that can be checked by hand."""

import pytest

from autodecision.analysis.brief.figures import figures_in, model_figures
from autodecision.analysis.decision_model.evaluation import evaluate
from autodecision.analysis.decision_model.verdicts import verdicts
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.model_results import ModelResult

STOCK = {
    "unit": "$",
    "periods": 4,
    "period_labels": ["May", "June", "July", "August"],
    "draws": 2000,
    "inputs": {
        "forecast": {"by_period": [900, 700, 500, 800]},
        "slip": {"normal": {"mean": -30, "sd": 60}, "plain": 0},
        "fee": {"uniform": {"low": 100, "high": 300}},
        "fire": {"bernoulli": 0.2},
    },
    "options": {"keep": "-fee - 50 * fire", "lease": "slip", "spend": "10"},
    "measures": {
        "cash": {
            "about": "Cash",
            "unit": "$",
            "at_least": 200,
            "by_option": {
                "keep": "forecast + slip",
                "lease": "forecast + slip - 250",
                "spend": "forecast + slip - 600",
            },
        }
    },
}


@pytest.fixture(scope="module")
def result():
    model = DecisionModel.model_validate(STOCK)
    evaluation = evaluate(model)
    found = verdicts([], [], list(model.options), model, evaluation)
    return ModelResult(status="evaluated", model=model, evaluation=evaluation, verdicts=found)


def test_inputs_stand_at_their_plain_value_or_else_their_middle(result):
    assert [each.base for each in result.evaluation.options.values()] == [-200, 0, 10]


def test_a_limit_over_time_has_its_first_breach_and_its_worst_period(result):
    base = result.evaluation.options["spend"].measures["cash"].base
    assert (base.first_breach.label, base.first_breach.value) == ("June", 100)
    assert (base.label, base.value, base.headroom) == ("July", -100, -300)
    assert "$100 in June, the first breach, and -$100 in July at worst" in result.verdicts[2].reason
    keyed = {each.key: each.value for each in figures_in(model_figures(result))}
    names = ("base", "first", "base_headroom", "t4")
    assert [keyed[f"model.spend.cash.{name}"] for name in names] == [-100, 100, -300, 200]


def test_an_option_that_fails_only_on_the_ranges_is_too_risky(result):
    assert [(each.verdict, each.too_risky) for each in result.verdicts] == [
        ("holds", False),
        ("breaks", True),
        ("breaks", False),
    ]
    assert "first breach" not in result.verdicts[1].reason
    assert "where 5% is accepted" in result.verdicts[1].reason


def test_an_undefined_base_case_does_not_stop_the_evaluation():
    inputs = {"x": {"uniform": {"low": 1, "high": 2}, "plain": 0}}
    found = evaluate(DecisionModel(inputs=inputs, options={"a": "1 / x", "b": "x"}, draws=100))
    assert [each.base for each in found.options.values()] == [None, 0]
