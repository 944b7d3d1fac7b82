"""What a colleague's form shows, how it reads figures, and how those are pooled."""

from datetime import UTC, datetime, timedelta, timezone

import pytest

from autodecision.analysis.decision_model.colleagues import with_people
from autodecision.analysis.people.questionnaire import Form, deadline_of
from autodecision.errors import BadAnswer
from autodecision.schemas import DecisionModel, PersonsAnswer
from autodecision.schemas.case import Case
from autodecision.schemas.loop.hypotheses import Hypothesis, Slate
from autodecision.schemas.model_results import ModelResult
from autodecision.schemas.people import Invitation
from tests.support.decision_models import fact

NOW = datetime(2026, 3, 2, 9, tzinfo=UTC)
MODEL = DecisionModel.model_validate(
    {
        "inputs": {
            "cost": {"estimate": {"p10": 7, "p50": 8, "p90": 9, "min": 0}, "unit": "$"},
            "churn": {"uniform": {"low": 0.1, "high": 0.2}, "unit": "share"},
            "delay": {"estimate": {"p10": 1, "p50": 2, "p90": 3}, "unit": "months"},
            "rival": {"bernoulli": 0.3},
            "rent": {"value": 5},
            "quoted": {"estimate": {"p10": 1, "p50": 2, "p90": 3}, "source": "D1"},
        },
        "options": {"H1": "cost + churn + delay + rival + rent + quoted", "H2": "0"},
    }
)


def form():
    earlier = fact("J1", "We dismissed the founder.")
    earlier = earlier.model_copy(
        update={"origin": earlier.origin.model_copy(update={"kind": "journal"})}
    )
    case = Case(
        question="Move?",
        facts=[fact("D1", "Rent is due monthly."), earlier],
        key_figures=["Moving is cheapest [D1]."],
    )
    options = [
        Hypothesis(hypothesis_id="H1", title="Move", description="It saves $2M."),
        Hypothesis(hypothesis_id="H2", title="Sublet", description="It wins.", origin="proposed"),
    ]
    invitation = Invitation(id="a", person="Controller", by="owner", created=NOW, deadline=NOW)
    return Form(invitation, 1, case, Slate(hypotheses=options), MODEL)


def read(name, low="", middle="", high=""):
    typed = {"low": low, "middle": middle, "high": high}
    return form().read(PersonsAnswer(ranges={name: typed}), NOW)


def test_the_form_has_sources_and_guessed_inputs_and_no_reading_of_them():
    shown = form().blind_fields()
    assert shown["evidence"] == {"notes.md": ["Rent is due monthly."]}
    assert [each.name for each in shown["inputs"]] == ["churn", "cost", "delay", "rival"]
    assert {each.title for each in shown["options"]} == {"Move", "Sublet"}
    assert not any(hidden in str(shown) for hidden in ("cheapest", "founder", "wins", "$2M", "H1"))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (("cost", "45,000", "", "55 000"), (45_000, 50_000, 55_000)),
        (("cost", "$900k", "1.1m", "$1,250,000"), (9e5, 1.1e6, 1.25e6)),
        (("churn", "3", "", "8 %"), (0.03, 0.055, 0.08)),
        (("delay", "-1 months", "2 months", "6 months"), (-1, 2, 6)),
        (("rival", "", "70%", ""), (0.7, 0.7, 0.7)),
    ],
)
def test_figures_are_read_as_people_write_them(typed, meant):
    found = read(*typed).ranges[typed[0]].estimate
    assert (found.p10, found.p50, found.p90) == meant


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (("cost", "9", "", "3"), "from low to high"),
        (("cost", "9", "", "$11M"), "both ends"),
        (("cost", "€1", "", "€2"), "not €"),
        (("cost", "2.800", "", "3.500"), "ambiguous"),
        (("cost", "little", "", "a lot"), "as a number"),
        (("cost", "1", "", "9" * 39), "too large"),
        (("rival", "", "70", ""), "probability"),
        (("rent", "1", "", "2"), "not asked for"),
    ],
)
def test_a_figure_that_cannot_be_meant_is_refused(typed, message):
    with pytest.raises(BadAnswer, match=message):
        read(*typed)


def test_a_range_replaces_a_guess_at_the_askers_knowledge_and_joins_any_other():
    answer = read("cost", "100", "110", "120")
    joined, replaced = (
        with_people(ModelResult(status="evaluated", only_asker_knows=own), MODEL, [answer])[1]
        .inputs["cost"]
        .estimate
        for own in ([], ["cost"])
    )
    assert joined.p10 < 8 and joined.p90 > 110
    assert (replaced.p10, replaced.p50, replaced.p90) == pytest.approx((100, 110, 120), rel=1e-3)


def test_a_range_does_not_count_for_another_quantity_of_the_same_name():
    other = MODEL.inputs | {"cost": MODEL.inputs["cost"].model_copy(update={"unit": "$k"})}
    model = MODEL.model_copy(update={"inputs": other})
    assert (
        with_people(ModelResult(status="evaluated"), model, [read("cost", "1", "", "2")])[1]
        == model
    )


def test_a_deadline_without_a_zone_is_local():
    now = NOW.astimezone(timezone(timedelta(hours=2)))
    assert deadline_of("2026-03-03", now) == datetime(2026, 3, 3, 21, 59, tzinfo=UTC)
    assert deadline_of("90m", now) == NOW + timedelta(minutes=90)
