import random

import pytest
import yaml
from pytest import approx

from autodecision.analysis.decision_model.drafting import read_draft
from autodecision.analysis.decision_model.evaluation import evaluate
from autodecision.analysis.decision_model.result import against, model_result
from autodecision.analysis.decision_model.text import read_model, write_model
from autodecision.calls.wire_schema import wire_schema
from autodecision.schemas.decision_model import DecisionModel, ModelResult
from autodecision.schemas.modelling import EstimatesReply, ModelDraftReply
from tests.support.decision_models import draft_reply, drafted_input, estimates_reply, fact
from tests.support.random_replies import random_value

TITLES = {"H1": "Hold", "H2": "Cut", "H3": "Add a tier"}


def drafted(facts=(), pins=None, **changes):
    reply = ModelDraftReply(**draft_reply(list(TITLES), **changes))
    return read_draft(reply, facts, TITLES, pins or {})


def one_input(each, facts=()):
    return drafted(facts, inputs=[each], derived=[], formulas=["x", "1", "2"])


def pool(kind, *triples):
    draft = one_input(drafted_input("x", kind, 0.1, 0.2, 0.3))
    replies = {
        f"seat{n}": EstimatesReply(
            estimates=[{"input": "x", "basis": "", "low": low, "middle": middle, "high": high}]
        )
        for n, (low, middle, high) in enumerate(triples)
    }
    return model_result(draft, replies, seed=1)


def percentiles(result):
    estimate = result.model.inputs["x"].estimate
    return estimate.p10, estimate.p50, estimate.p90


@pytest.mark.parametrize(
    ("quotation", "flaw", "kind", "value", "sourced"),
    [
        ("Revenue was $4.2M.", None, "amount", 4.2e6, True),
        ("Revenue was $4.2M.", None, "amount", 42e6, False),
        ("Revenue was $4.2M.", "it is not in the source", "amount", 4.2e6, False),
        ("Churn is 4%.", None, "share", 0.04, True),
        ("Churn is 0.4%.", None, "share", 0.4, False),
        ("Sales fell by 5%.", None, "signed", -0.05, False),
        ("Sales grew by 5%.", None, "signed", -0.05, False),
        ("Growth was -5%.", None, "signed", 0.05, False),
    ],
)
def test_a_tag_stays_only_if_the_verified_fact_holds_the_value(
    quotation, flaw, kind, value, sourced
):
    each = drafted_input("x", kind, value, value, value, source="D1")
    draft = one_input(each, [fact("D1", quotation, flaw)])
    found = draft.model.inputs["x"]
    assert (found.source, found.value) == (("D1", value) if sourced else ("", None))
    assert (draft.to_estimate, len(draft.notes)) == (([], 0) if sourced else (["x"], 1))


def test_the_pool_keeps_the_seats_spread():
    assert percentiles(pool("amount", *[(8, 10, 15)] * 5)) == approx((8, 10, 15))
    low, middle, high = percentiles(pool("amount", (9, 10, 11), (19, 20, 21), (39, 40, 41)))
    assert (low < 10, middle, high > 40) == (True, 20, True)


def test_disordered_and_absurd_estimates_are_made_usable():
    result = pool("amount", (15, 8, 10), (8, 10, 15), (8, 10, 15), (8e6, 1e7, 2e7), (0, 1, 1e300))
    assert percentiles(result) == approx((8, 10, 15))
    assert list(result.estimates["x"]) == ["seat0", "seat1", "seat2"]
    assert result.notes == ["Estimates that were repeated or out of all scale were dropped: 2."]
    assert percentiles(pool("share", (2, 5, 9))) == approx((0.02, 0.05, 0.09))
    assert percentiles(pool("share", (-1, 0.5, 1.2))) == approx((0, 0.5, 1))


def test_an_event_takes_the_median_probability():
    result = pool("event", (0, 0.1, 1), (20, 30, 40), (0.8, 0.9, 1))
    assert result.model.inputs["x"].bernoulli == 0.3


def test_without_estimates_the_draft_stands_and_the_result_says_so():
    result = pool("amount")
    assert percentiles(result) == (0.1, 0.2, 0.3)
    assert "No seat gave a usable estimate" in result.notes[0]


@pytest.mark.parametrize(
    ("changes", "status", "reason"),
    [
        ({"has_numbers": False, "reasoning": "It is about trust."}, "declined", "about trust"),
        ({"formulas": ["revenue *", "1", "2"]}, "failed", "options.H1, character 10"),
        ({"formulas": ["1", "2", "3"]}, "failed", "uses an input"),
        ({"formulas": ["1 / rival_matches", "1", "2"]}, "failed", "not finite"),
        ({"formulas": ["log(churn - 0.05)", "1", "2"]}, "failed", "with the seats' estimates"),
        ({"options": []}, "failed", "fewer than two"),
    ],
)
def test_without_a_model_the_reason_is_recorded(changes, status, reason):
    result = against(model_result(drafted(**changes), {}, seed=1), TITLES)
    assert (result.status, result.model, result.unvalued) == (status, None, [])
    assert reason in result.reason


def test_pins_are_not_estimated_and_unused_inputs_are_dropped():
    draft = drafted(pins={"churn": 0.05, "nonsense": 1}, formulas=["churn", "margin", "1"])
    assert (draft.to_estimate, draft.model.inputs["churn"].value) == (["margin"], 0.05)
    assert [
        word in note for word, note in zip(("9", "Churn", "nonsense"), draft.notes, strict=True)
    ] == [True] * 3


def test_the_written_model_gives_the_runs_own_figures():
    draft = drafted()
    seats = {str(n): EstimatesReply(**estimates_reply(draft.to_estimate, n)) for n in (0.9, 1.1)}
    result = against(model_result(draft, seats, seed=7), [*TITLES, "H4"])
    assert evaluate(read_model(write_model(result.model))) == result.evaluation
    assert ModelResult.model_validate_json(result.model_dump_json()) == result
    assert result.unvalued == ["H4"]


@pytest.mark.parametrize("usable_formulas", [False, True])
def test_any_replies_that_fit_their_schemas_give_a_result(usable_formulas):
    choices = {"hypothesis": list(TITLES), "source": ["none", "D1"], "input": ["x"]}

    def reply(schema, rng):
        return random_value(wire_schema(schema, choices, tight=False), rng, 0.3, (1, 3))

    statuses = set()
    for rng in map(random.Random, range(60)):
        given = reply(ModelDraftReply, rng)
        if usable_formulas and given["inputs"]:
            given["inputs"][0]["name"] = "x"
            options = draft_reply(list(TITLES), ["x", "1 / (2 + abs(x))"])["options"]
            given |= {"derived": [], "options": options, "has_numbers": True}
        draft = read_draft(ModelDraftReply(**given), [fact("D1", "5%")], TITLES, {})
        seats = {seat: EstimatesReply(**reply(EstimatesReply, rng)) for seat in "abc"}
        result = model_result(draft, seats, seed=1)
        assert bool(result.evaluation) != bool(result.reason)
        if result.model:
            assert read_model(write_model(result.model)) == result.model
        statuses.add(result.status)
    assert ("evaluated" if usable_formulas else "failed") in statuses


@pytest.mark.parametrize("text", ["no", "1e3", "a: b # c", 'é "📈" \\ \x85\u2028\n.', "[x]"])
def test_a_written_model_is_the_same_to_any_reader_of_yaml(text):
    inputs = {"on": {"discrete": {"values": [1e-5, 2e22], "probabilities": [0.5, 0.5]}}}
    model = DecisionModel(name=text, inputs=inputs, options={text: "on", "other": "1"})
    written = write_model(model)
    assert yaml.safe_load(written) == {"format": 1, "goal": "maximize"} | model.model_dump(
        exclude_defaults=True
    )
