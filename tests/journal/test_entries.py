from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autodecision.analysis.text.words import related, wording
from autodecision.journal.assumptions import Use, records_of
from autodecision.journal.entries import entries_of
from autodecision.journal.events import decided
from autodecision.journal.outcomes import calibration_of
from autodecision.journal.plugin_runs import plugin_events
from autodecision.schemas.journal import Chose, Resolved
from autodecision.schemas.runs import RunState
from tests.support.briefs import sample_brief, sample_dossier
from tests.support.journals import BEGAN, RIVALS, decision


def test_an_entry_keeps_the_briefs_forecasts_with_each_seats_own():
    brief, config = sample_brief(), sample_dossier().config
    event = decided(config, RunState.beginning(config), brief)
    assert 3 <= len(event.forecasts) <= 7
    assert [each.model_dump() for each in event.forecasts] == [
        each.model_dump(exclude={"probability_range"}) for each in brief.forecasts
    ]
    assert event.assumptions[0].id == brief.recommendation.depends_on[0]
    assert (event.confidence, event.review_date) == (brief.confidence.level, brief.review_date)


@pytest.mark.parametrize(("decisions", "enough"), [(9, False), (10, True)])
def test_intervals_need_enough_decisions(decisions, enough):
    forecasts = [each.model_dump() | {"hypothesis_id": "H1"} for each in decision("d").forecasts]
    made = [decision(f"d{number}", forecasts=forecasts) for number in range(decisions)]
    settled = [
        Resolved(
            id=f"resolution.{each.run}.{forecast.id}",
            entry=each.entry,
            run=each.run,
            at=BEGAN + timedelta(days=1),
            subject=forecast.id,
            result="yes" if number % 3 else "no",
        )
        for number, each in enumerate(made)
        for forecast in each.forecasts
    ]
    chosen = [
        Chose(id=f"choice.{each.run}", entry=each.entry, run=each.run, at=BEGAN, hypothesis_id="H1")
        for each in made
    ]
    report = calibration_of(entries_of([*settled, *made, *chosen]), 3 * decisions)
    assert (report.caution is None, report.overall.brier_interval is not None) == (enough, enough)


@pytest.mark.parametrize(
    ("other_id", "other", "same"),
    [
        ("another", "Competitors won't match our price cuts.", True),
        ("rivals", "Large competitors will not match the price cut", True),
        ("another", "Large competitors will not match the price cut", False),
        ("rivals", "Competitors will match the price cut", False),
        ("rivals", "Competitors will not match the price rise", False),
        ("rivals", "Competitors will not match the 30% price cut", False),
        ("rivals", "Competitors will not match the price cut, or increase", False),
        ("rivals", "Competitors will not match the 2 price cuts", False),
        ("rivals", "Competitors will not notice the price cut", False),
    ],
)
def test_which_assumptions_are_one(other_id, other, same):
    uses = [
        Use("a", "a", "rivals", RIVALS, wording(RIVALS), "yes"),
        Use("b", "b", other_id, other, wording(other), "no"),
    ]
    assert len(records_of(uses)) == (1 if same else 2)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Should we cut prices?", "Is it wise to keep cutting our pricing?", True),
        ("Should we cut prices?", "Should we cut the hedge?", False),
        ("¿Subimos los precios básicos?", "Subir precios basicos", True),
        ("価格を下げるべきか", "来年は価格を下げる", True),
        ("Should we?", "Should we?", False),
    ],
)
def test_related_questions(one, other, expected):
    assert related(one, other) == expected


_FIELDS = ["timestamp", "outcome", "hypotheses", "top_effects", "key", "decisions_referenced"]
_FIELDS += ["load_bearing_assumptions", "probability", "held", "result", "confidence"]
_VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_FIELDS), inner),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from(_FIELDS), _VALUES))
def test_any_line_of_the_plugin_gives_an_entry(fields):
    line = fields | {"decision_id": "old"}
    assert [each.decision.run for each in entries_of(plugin_events([line], [line]))] == ["old"]
