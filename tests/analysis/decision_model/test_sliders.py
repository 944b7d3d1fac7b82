import pytest

from autodecision.analysis.decision_model.evaluation import evaluate, what_if
from autodecision.analysis.decision_model.sliders import position, sliders, tried, tried_switches
from autodecision.analysis.decision_model.text import read_model
from autodecision.reports.what_if import switch_lines

MODEL = read_model("""
periods: 2
draws: 500
inputs:
  idle: {value: 0}
  price: {value: 100, unit: $}
  rent: {value: 400, unit: $k}
  sales: {by_period: [600, 400], unit: $}
  margin: {by_period: [0.5, 0.6], unit: share}
  slump: {bernoulli: 0.3}
  growth: {estimate: {p10: -0.02, p50: 0.031, p90: 0.09, min: -0.05}, unit: share}
  size: {discrete: {values: [1, 2, 8], probabilities: [0.2, 0.5, 0.3]}}
  swing: {normal: {mean: -20000, sd: 9000}, unit: €}
options:
  buy: sum(sales) - price + growth + slump
  lease: 1000 - rent + growth + slump + 0 * idle * size * swing * sum(margin)
labels: {buy: Buy it, lease: Lease it}
measures:
  debt: {by_option: {buy: price}, at_most: 110}
""")
SLIDERS = {each.name: each for each in sliders(MODEL, evaluate(MODEL))}


def test_inputs_that_change_the_answer_come_first():
    assert next(iter(SLIDERS)) == "price"
    assert list(SLIDERS).index("sales") < list(SLIDERS).index("margin")


def test_every_stop_is_a_setting_that_means_that_stop():
    assert [name for name, each in SLIDERS.items() if not each.stops] == ["margin"]
    for name, slider in SLIDERS.items():
        assert [position(MODEL, name, text) for text in slider.texts] == pytest.approx(slider.stops)
        assert slider.base in slider.stops or name == "margin"


def test_a_range_lies_at_its_middle_and_a_flat_series_nowhere():
    assert position(MODEL, "growth", "2%..6%") == pytest.approx(0.04)
    assert position(MODEL, "sales", "700") is None


def test_switch_points_follow_the_other_settings_on_each_sliders_own_scale():
    def lines(name, **settings):
        return switch_lines(MODEL, SLIDERS[name], tried_switches(MODEL, settings, [name])[name])

    assert lines("price") == lines("price", price="0") == ["Above $110, “Lease it” is best."]
    assert lines("sales") == lines("sales", sales="50%") == ["Below 70%, “Lease it” is best."]
    assert lines("sales", rent="200") == ["Below 90%, “Lease it” is best."]
    assert [tried(MODEL, {"sales": each}).best for each in ("69%", "71%")] == ["lease", "buy"]


@pytest.mark.parametrize("sales", ["0%", "80%", "700"])
def test_a_slider_gives_the_figures_that_a_revision_would(sales):
    settings = {"sales": sales, "growth": "2%..6%", "slump": "1"}
    quick, whole = (each(MODEL, settings).options["buy"] for each in (tried, what_if))
    assert (quick.expected, quick.base) == pytest.approx((whole.expected, whole.base))
