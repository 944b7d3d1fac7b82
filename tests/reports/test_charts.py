from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autodecision.analysis.decision_model.evaluation import evaluate
from autodecision.reports.charts.brief import (
    convergence_charts,
    limit_charts,
    outcome_charts,
    probability_charts,
    tornado_charts,
)
from autodecision.reports.charts.drawing import to_svg
from autodecision.reports.charts.kinds import RangeChart, RangeRow
from autodecision.reports.charts.scores import score_charts
from autodecision.reports.layout import ems, wrapped
from autodecision.reports.outline import plain
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.model_results import ModelResult
from autodecision.schemas.scores import Interval, ReliabilityBin, Score
from tests.support.briefs import HOSTILE, sample_brief

FIGURES = st.floats(-1e18, 1e18)


def shapes(drawing, name):
    return ElementTree.fromstring(drawing).findall(f".//{{*}}{name}")


def with_model(**fields):
    model = DecisionModel(**fields)
    result = ModelResult(status="evaluated", model=model, evaluation=evaluate(model))
    return sample_brief().model_copy(update={"decision_model": result})


def test_the_tornado_of_the_textbook_case_shows_the_lead_and_both_switches():
    options = {"small": "8 if strong else 7", "medium": "14 if strong else 5"}
    options["large"] = "20 if strong else -9"
    [chart] = tornado_charts(with_model(inputs={"strong": {"bernoulli": 0.8}}, options=options))
    [row] = chart.rows
    assert (row.span, row.ends) == ((-16, 6), ("no", "yes"))
    assert row.note == "medium leads below a chance of 70%; small leads below a chance of 25%"
    assert chart.bars(row) == [(-16, 0, "harm"), (0, 6, "accent")]


def test_an_input_that_moves_only_a_rival_is_in_the_tornado_and_a_fixed_one_is_not():
    [chart] = tornado_charts(sample_brief())
    assert [row.ends for row in chart.rows] == [
        ("$180,000", "$800,000"),
        ("20%", "3%"),
        ("40%", "5%"),
    ]


def test_when_less_is_better_the_cheapest_option_comes_first():
    brief = with_model(goal="minimize", options={"H1": "9", "H2": "2"})
    [chart] = outcome_charts(brief)
    assert [row.mark for row in chart.rows] == [2, 9]
    assert "Lower is better" in plain(chart.caption)
    assert tornado_charts(brief) == []


def test_every_vote_has_a_disc_and_none_hides_another():
    brief = sample_brief()
    [chart] = probability_charts(brief)
    discs = [(each.get("cx"), each.get("cy")) for each in shapes(to_svg(chart, 700), "circle")]
    votes = sum(len(each.votes) for each in brief.top_effects)
    assert len(set(discs)) == votes + len(brief.seats)


def test_a_brief_has_no_chart_of_what_it_lacks():
    brief = sample_brief(mode="medium", numbers=False)
    assert outcome_charts(brief) == tornado_charts(brief) == convergence_charts(brief) == []


def test_a_label_stays_text():
    chart = RangeChart("", "", [RangeRow(f"\x00{HOSTILE}", "</text>", (0, 1))])
    labels = [each.text for each in shapes(to_svg(chart, 350), "text")]
    assert "</text>" in labels
    assert labels[0].startswith("<img src=x")


@given(FIGURES, FIGURES, st.sampled_from([350, 760]))
def test_a_bar_stays_inside_its_chart_whatever_its_size(one, other, width):
    chart = RangeChart("", "", [RangeRow("a", "", tuple(sorted((one, other))))])
    [bar] = shapes(to_svg(chart, width), "rect")
    left, length = float(bar.get("x")), float(bar.get("width"))
    assert 0 <= left <= left + length <= width


def test_a_reliability_dot_lies_where_its_bin_says():
    span = Interval(low=0, high=1)
    bins = [
        ReliabilityBin(forecast=x, observed=y, n=4, interval=span) for x, y in ((0, 0), (1, 0.5))
    ]
    _, chart = score_charts({"a": Score(n=8, brier=0.3, reliability=bins), "none": Score(n=0)})
    origin, dot = shapes(to_svg(chart, 700), "circle")
    across = float(dot.get("cx")) - float(origin.get("cx"))
    assert float(origin.get("cy")) - float(dot.get("cy")) == pytest.approx(across / 2)
    assert across > 0


@given(st.text("aW 価", max_size=200), st.integers(3, 40))
def test_wrapping_loses_nothing_and_keeps_to_its_width(text, width):
    lines = wrapped(text, width)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(ems(line) <= width + 1e-9 for line in lines)
    assert len(wrapped(text, width, 2)) == min(len(lines), 2)


def test_a_cut_never_leaves_part_of_a_figure():
    assert wrapped("$464,000 a year", 5, 1) == ["$…"]


def with_a_limit(at_most):
    debt = {"by_option": {"H1": "2", "H2": "4", "H3": "1"}, "at_most": at_most, "unit": "x"}
    options = {"H1": "5 if good else 1", "H2": "9", "H3": "2"}
    return with_model(inputs={"good": {"bernoulli": 0.5}}, options=options, measures={"debt": debt})


def test_an_option_that_breaks_a_limit_comes_last_and_is_never_best():
    [chart], [limit] = outcome_charts(brief := with_a_limit(3)), limit_charts(brief)
    assert [row.note for row in chart.rows] == [
        "Expected 3 · best in 50% of cases",
        "Expected 2 · best in 50% of cases",
        "Ruled out: it breaks a limit · Expected 9",
    ]
    assert limit.baseline == 3
    assert limit.rows[1].note == "Breaks the limit · 4.00x · 100% chance of a breach"
    assert limit.rows[0].note == "Within the limit · 2.00x"


def test_nothing_is_ranked_if_no_option_is_allowed_or_a_ruled_out_one_took_part():
    judged = with_a_limit(5)
    result = judged.decision_model.model_copy(update={"ruled_out": ["H2"]})
    for brief in (with_a_limit(0), judged.model_copy(update={"decision_model": result})):
        [chart] = outcome_charts(brief)
        assert not any("best" in row.note for row in chart.rows)
        assert chart.rows[-1].note.startswith("Ruled out")
        assert tornado_charts(brief) == []
