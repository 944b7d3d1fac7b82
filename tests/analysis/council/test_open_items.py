"""What is ranked, asked and accepted as an answer."""

import pytest

from autodecision.analysis.answers import AGENT, objection_to
from autodecision.analysis.council.finding_out import findings_in, told_in
from autodecision.analysis.council.open_items import open_inputs, open_items, questions_for_asker
from autodecision.analysis.council.scrutiny import attack
from autodecision.analysis.decision_model.evaluation import evaluate
from autodecision.cli.gate_prompts import describe_gate, fill_in
from autodecision.schemas.case import Case
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.gates import Answer, Answers
from autodecision.schemas.loop.finding_out import (
    Answered,
    Asking,
    Finding,
    FindOutReply,
    OpenItem,
    Round,
    Sought,
)
from autodecision.schemas.loop.picture import Iteration, Picture
from autodecision.schemas.loop.replies import AdversaryReply
from autodecision.schemas.loop.scrutiny import Critique
from autodecision.schemas.model_results import ModelResult
from autodecision.workflows.finding_out import questions_gate
from tests.support.council import adversary_reply, effect, pool_of, seat_reply, slate_of
from tests.support.defaults.finding_out import finding


def between(low, high, **more):
    return {"estimate": {"p10": low, "p50": (low + high) / 2, "p90": high, "min": 0}} | more


MODEL = DecisionModel(
    unit="€",
    inputs={
        "idle": between(1, 2),
        "repairs": between(500, 3500, unit="€", about="Repairs"),
        "growth": {"uniform": {"low": 0.1, "high": 0.5}, "unit": "share", "about": "Growth"},
        "load": {"uniform": {"low": 0, "high": 100}, "unit": "t", "about": "Load"},
        "strike": {"bernoulli": 0.3},
        "rent": 25_000,
    },
    options={"H1": "100000 * growth - repairs - 9000 * strike + idle", "H2": "rent + idle"},
    labels={"H1": "Buy the vans", "H2": "Hire"},
    measures={"weight": {"by_option": {"H1": "load"}, "at_most": 80, "tolerance": 0.3}},
    draws=2000,
)
ASKERS = ["idle", "repairs", "growth", "load", "strike"]
RESULT = ModelResult(
    status="evaluated", model=MODEL, evaluation=evaluate(MODEL), only_asker_knows=ASKERS
)
CASE = Case(question="Which?", unknowns=["The rent after 2030"])


def picture():
    votes = [
        seat_reply(effect("more_signups", p), effect("learning", p // 2, on="H2"))
        for p in (10, 50, 90)
    ]
    attacks = adversary_reply("H1", "H2")
    attacks["worst_cases"][1] |= {"probability": 30, "description": "The hirer folds"}
    attacks["black_swans"] = [attacks["worst_cases"][0] | {"probability": 90, "severity": "LOW"}]
    found = attack(AdversaryReply(**attacks), ["H1", "H2"])
    critique = Critique(blind_spots=["Drivers", "Fuel"])
    return Picture([Iteration(slate_of(), pool_of(*votes), critique=critique, adversary=found)])


def test_feasibility_comes_before_worth_and_what_decides_nothing_is_left_out():
    items = open_inputs(RESULT)
    assert [(each.input, each.kind) for each in items[:2]] == [
        ("load", "feasibility"),
        ("growth", "value"),
    ]
    assert {each.input for each in items[2:]} == {"strike", "repairs"}
    assert (
        items[0].hangs_on
        == "Above 80 t, “Buy the vans” breaks its limit (weight), and “Hire” is best."
    )
    assert items[1].hangs_on.startswith("Above 27%, “Buy the vans” is best; below it, “Hire”.")


def test_the_councils_doubts_follow_in_order_and_nothing_is_sought_twice():
    items = open_items(picture(), None, CASE, directions=["Look at leasing"])
    assert [(each.kind, each.text) for each in items] == [
        ("direction", "Look at leasing"),
        ("split", "H1: Sign-ups rise"),
        ("blind-spot", "Drivers"),
        ("attack", "H2: The hirer folds"),
        ("unknown", "The rent after 2030"),
    ]
    done = Round(iteration=1, sought=Sought(findings=[Finding(item=each) for each in items]))
    later = open_items(picture(), RESULT, CASE, [done], ["Look at leasing"])
    assert [each.input or each.text for each in later][:2] == ["load", "growth"]
    assert [each.text for each in later[4:]] == ["H2: Demand becomes known", "Fuel"]


@pytest.mark.parametrize(("decider", "again"), [("person", 1), ("timeout", 1), ("contract", 3)])
def test_three_questions_at_most_and_only_one_that_nobody_saw_is_put_again(decider, again):
    asked = questions_for_asker(RESULT, [])
    assert [each.question.id for each in asked][:2] == ["load", "growth"] and len(asked) == 3
    done = Round(iteration=1, asking=Asking(questions=asked), answered=Answered(decider=decider))
    assert len(questions_for_asker(RESULT, [], [done], repeats_skipped=True)) == again


def test_a_finding_without_a_known_source_is_not_found_and_moves_no_estimate():
    items = [OpenItem(kind="value", text=name, input=name) for name in ("growth", "load", "idle")]
    said = [finding("item-1", "found", "It is {D1.1}"), finding("item-2", "found", "Low [D9]")]
    found = findings_in(FindOutReply(findings=said), items, ["D1"], ASKERS)
    assert [(each.outcome, each.inputs) for each in found] == [
        ("found", ["growth"]),
        ("not-found", []),
        ("not-found", []),
    ]


def gate_for(*names, queries=()):
    result = RESULT.model_copy(update={"only_asker_knows": list(names)})
    return questions_gate(1, Asking(questions=questions_for_asker(result, []), queries=queries))


@pytest.mark.parametrize(
    ("name", "said", "meant"),
    [
        ("growth", "27%", [0.27]),
        ("growth", "27 %", [0.27]),
        ("growth", 0.27, [0.27]),
        ("growth", "10-20%", [0.1, 0.15, 0.2]),
        ("repairs", "€2,800", [2800]),
        ("repairs", "2800 €", [2800]),
        ("repairs", "€1k to €3k", [1000, 2000, 3000]),
        ("load", "75 t", [75]),
        ("strike", "Yes", [1]),
        ("repairs", "about what one extra shift costs", None),
        ("repairs", "2 vans at 900 each", None),
    ],
)
def test_values_are_read_as_people_write_them_and_words_are_left_to_models(name, said, meant):
    (told,) = told_in(Answers(answers={"1": said}), gate_for(name).questions)
    given = told.value
    if given and (each := given.estimate):
        assert [each.p10, each.p50, each.p90] == meant
    else:
        assert (given and [given.bernoulli if given.value is None else given.value]) == meant


@pytest.mark.parametrize(
    ("answers", "complaint"),
    [
        ({"growth": "27"}, "write 27%"),
        ({"growth": "150%"}, "at most 100%"),
        ({"repairs": "2.800 €"}, "ambiguous"),
        ({"repairs": "$2,800"}, "its unit is €"),
        ({"repairs": "-5"}, "at least €0"),
        ({"repairs": "900..100"}, "from low to high"),
        ({"3": "1"}, "Unknown question '3'"),
    ],
)
def test_a_value_that_cannot_be_meant_is_refused(answers, complaint):
    gate = gate_for("growth", "repairs")
    answer = Answer(gate_id=gate.id, option="answer", data={"answers": answers})
    assert complaint in objection_to(answer, gate)


@pytest.mark.parametrize(
    ("unit", "guess", "said", "complaint", "plainly", "meant"),
    [
        ("share", (0.01, 0.05), "0.5", "write 0.5% or 50%", "0.5%", 0.005),
        ("share", (0.2, 0.7), "1", "write 1% or 100%", "100%", 1),
        ("share", (0.5, 1.5), "27", "write 27% or", "27%", 0.27),
        ("$k", (200, 800), "500000", "that is $500M", "$500,000", 500),
        ("months", (6, 24), "18m", "read as million", "18 months", 18),
    ],
)
def test_an_answer_in_another_unit_is_asked_again(unit, guess, said, complaint, plainly, meant):
    result = result_for({"x": between(*guess, unit=unit)}, {"H1": "x", "H2": str(sum(guess) / 2)})
    gate = questions_gate(1, Asking(questions=questions_for_asker(result, [])))

    def objection(text):
        answer = Answer(gate_id=gate.id, option="answer", data={"answers": {"x": text}})
        return objection_to(answer, gate)

    assert complaint in objection(said)
    assert objection(plainly) is None
    assert told_in(Answers(answers={"x": plainly}), gate.questions)[0].value.value == meant


def test_only_a_persons_own_choice_sends_queries():
    gate = gate_for("growth", queries=["van prices"])

    def objection(option, by, **data):
        return objection_to(Answer(gate_id=gate.id, option=option, data=data, by=by), gate)

    assert (gate.options[0].id, gate.cheapest, gate.unattended) == ("skip",) * 3
    assert (gate.options[0].takes, gate.options[0].sends, gate.yes_no) == (None, False, None)
    assert "Only a person" in objection("send", AGENT)
    assert "sends no queries" in objection("answer", AGENT, queries=["van prices"])
    assert objection("answer", AGENT, answers={"growth": "5%"}) is None
    assert objection("send", "ann", answers={"growth": "5%"}) is None


def test_the_form_asks_again_for_a_bad_value_and_keeps_the_rest():
    gate = gate_for("load", "growth", "repairs", queries=["van prices"])
    typed = iter(["70", "27", "27%", "", "lease rates", ""])
    data = fill_in(gate, gate.options[-1], lambda *_: next(typed))
    assert data["queries"] == ["lease rates"]
    told = told_in(Answers(**data), gate.questions)
    assert [(each.question, each.value.value) for each in told] == [("load", 70), ("growth", 0.27)]
    assert "Question 1 (load): Load? In t. Above 80 t" in describe_gate(gate)


def result_for(inputs, options, **more):
    model = DecisionModel(inputs=inputs, options=options, draws=4000, **more)
    return ModelResult(
        status="evaluated", model=model, evaluation=evaluate(model), only_asker_knows=list(inputs)
    )


@pytest.mark.parametrize(("most", "tells_both"), [(4000, True), (40, False)])
def test_a_threshold_leads_with_the_base_case(most, tells_both):
    inputs = {
        "delay": between(100, 3000, unit="€"),
        "overrun": {"uniform": {"low": 0, "high": most}, "plain": 0},
    }
    result = result_for(inputs, {"A": "1869.5 + overrun", "B": "2 * delay"}, goal="minimize")
    [switch] = result.evaluation.inputs["delay"].switches
    assert (switch.base_at, switch.at) == (934.75, pytest.approx(934.75 + most / 4, rel=0.01))
    [text] = [e.question.hangs_on for e in questions_for_asker(result, []) if e.item.key == "delay"]
    assert text.startswith("Above €934.75, “A” is best; below it, “B”.")
    assert ("Allowing for the risks that we estimate" in text) == tells_both
    assert text.endswith("The base case holds our guess, €1,550.")


def test_a_limit_has_a_base_case_threshold_and_a_losers_limit_gives_way():
    inputs = {
        "load": {"uniform": {"low": 0, "high": 100}},
        "extra": {"uniform": {"low": 0, "high": 20}, "plain": 0},
    }
    weight = {"by_option": {"C": "load + extra"}, "at_most": 80}
    result = result_for(inputs, {"A": "load", "B": "30", "C": "-1"}, measures={"weight": weight})
    [limit] = result.evaluation.inputs["load"].limit_switches
    assert (limit.base_at, limit.at) == (80, pytest.approx(61, abs=0.5))
    [item] = [each for each in open_inputs(result) if each.input == "load"]
    assert item.hangs_on == "Above 30, “A” is best; below it, “B”."


def test_an_input_that_is_worth_next_to_nothing_is_not_open():
    found = RESULT.evaluation
    for worth, is_open in ((0.00255, False), (found.evpi / 2, True)):
        inputs = found.inputs | {"idle": found.inputs["idle"].model_copy(update={"evppi": worth})}
        result = RESULT.model_copy(
            update={"evaluation": found.model_copy(update={"inputs": inputs})}
        )
        assert ("idle" in [each.input for each in open_inputs(result)]) == is_open
