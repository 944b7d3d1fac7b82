import pytest

from autodecision.schemas.debate import Debate
from autodecision.schemas.loop.requests import Quick
from autodecision.schemas.revise import Revise
from tests.support.environment import eventually
from tests.workflows.opening.opener import BANK, ELEMENT, Open, facts_of


def test_a_question_that_is_no_decision_can_be_reworded(world):
    better = "Should we open an account?"
    world.server.on("ScopeReply", lambda call: call.random(is_decision=False, rewording=better))
    run = world.finish(Open(question="What is a bank?"), expect="waiting")
    assert run.gate.kind == "reword"
    assert better in run.gate.options[0].label
    world.client.answer(run.name, "reword")
    assert world.read(world.wait(run.name), "case.json")["question"] == better
    assert better in world.server.titled("ScopeReply")[1].prompt


def test_a_private_run_sends_nothing_until_a_person_agrees(world, tavily):
    request = Open(terms={"private": True}, ask="until-blocked")
    run = world.finish(request, expect="waiting")
    assert "mercury fees" in run.gate.question
    assert tavily.queries == []
    world.client.answer(run.name, "rewrite", {"text": "bank fees; wire fees"})
    decisions = world.wait(run.name).course.decisions
    assert sorted(tavily.queries) == ["bank fees", "wire fees"]
    assert [(each.kind, each.decider) for each in decisions][1] == ("elicit", "contract")


def test_with_no_source_the_run_asks_and_can_search_again(world, tavily):
    world.set(outage_seconds=0.2)
    tavily.status = 429
    run = world.finish(Open(), expect="waiting")
    assert run.gate.kind == "no-evidence"
    assert "Tavily answered 429" in run.gate.question
    tavily.status = 200
    world.client.answer(run.name, "retry")
    case = world.read(world.wait(run.name), "case.json")
    assert ([each["claim"] for each in case["facts"]], case["failed_searches"]) == ([BANK], [])


def test_elicit_shows_the_case_and_takes_corrections(world, memo, tavily):
    def scope(call):
        return call.random(is_decision=True, meanings=[{"name": "Mercury", "meaning": "a metal"}])

    world.server.on("ScopeReply", scope)
    world.server.on(
        "QueriesReply",
        lambda call: {"queries": ["fees" if "the bank" in call.prompt else "element"]},
    )
    run = world.finish(Open(context=[memo], terms={"options": ["Wait"]}), expect="waiting")
    shown = world.client.gate_details(run.name)
    assert all(text in shown for text in ("a metal", f"[G1] {ELEMENT}", "Risk Pessimist"))
    assert run.gate.facts == ["D1", "G1"]
    corrections = {
        "facts": ["We hold $1M."],
        "corrected_facts": {"D1": "Churn is 4%."},
        "options": ["Split the accounts"],
        "meanings": {"mercury": "the bank"},
        "personas": [{"id": "cfo", "name": "Finance chief", "pursues": "Cash"}],
        "removed_personas": ["regulator"],
    }
    world.client.answer(run.name, "correct", corrections)
    run = world.wait(run.name)
    case = world.read(run, "case.json")
    assert {tag: each["claim"] for tag, each in facts_of(world, run).items()} == {
        "U1": "Churn is 4%.",
        "U2": "We hold $1M.",
        "G2": BANK,
    }
    assert case["meanings"] == [{"name": "mercury", "meaning": "the bank"}]
    assert case["options"] == ["Wait", "Split the accounts"]
    assert run.summary == ["optimist", "pessimist", "competitor", "customer", "cfo"]
    assert "Finance chief" in world.read(run, "user-inputs.md")
    assert "the bank" in world.read(run, "context-extracted.md")


def test_every_step_confirms_before_each_paid_phase(world, memo):
    run = world.finish(Open(context=[memo], ask="every-step"), expect="waiting")
    assert (run.gate.id, len(world.server.calls)) == ("confirm-scope", 0)
    world.client.answer(run.name, "go")
    eventually(lambda: [each for each in world.client.inbox() if each.gate.id == "confirm-ground"])
    assert len(world.server.calls) == 1


@pytest.mark.parametrize("small", [False, True])
def test_no_query_is_the_question_or_holds_its_figures(world, tavily, small):
    world.set(catalog={"openai:m": {"context_tokens": 8192, "small": small}})
    question = "Should we move our $3.5M to Mercury?"
    world.server.on("QueriesReply", {"queries": [question, "bank fees on 3.5 million"]})
    world.finish(Open(question=question, model=["openai:m"]))
    assert tavily.queries == ["bank fees on"]
    assert "3.5" not in world.server.titled("QueriesReply")[0].prompt


def test_when_every_query_repeats_the_question_a_person_may_write_some(world, tavily):
    world.server.on("QueriesReply", {"queries": [Open().question]})
    unattended = world.finish(Open(ask="until-blocked"))
    assert [(each.kind, each.option) for each in unattended.course.decisions] == [
        ("queries", "skip")
    ]
    assert len(world.server.titled("QueriesReply")) == 2
    run = world.finish(Open(), expect="waiting")
    world.client.answer(run.name, "rewrite", {"text": "bank fees"})
    world.wait(run.name)
    assert tavily.queries == ["bank fees"]


def test_a_rewording_from_documents_reaches_no_query_writer(world, memo, tavily):
    better = "Should we sell Project Kestrel?"
    world.server.on("ScopeReply", lambda call: call.random(is_decision=False, rewording=better))
    run = world.finish(Quick(question="What next?", context=[memo]), expect="waiting")
    world.client.answer(run.name, "reword")
    for _ in range(2):
        assert world.read(world.wait(run.name), "case.json")["question"] == better
        run = world.finish(Revise(run=run.name, change="New data: fees rose"))
    prompts = [call.prompt for call in world.server.titled("QueriesReply")]
    assert ["What next?" in each and "Kestrel" not in each for each in prompts] == [True] * 4


def test_a_debates_reframing_from_documents_reaches_no_query_writer(world, memo, tavily):
    titles = {
        side: {"title": f"{verb} Kestrel", "summary": ""}
        for side, verb in [("a", "Sell"), ("b", "Keep")]
    }
    doubt = {"topic_kind": "choice", "flaw": "leading", "better_topic": "Sell or keep Kestrel?"}
    world.server.on("FramingReply", lambda call: call.random(**titles, **doubt))
    run = world.finish(Debate(topic="Should we act?", context=[memo]), expect="waiting")
    world.client.answer(run.name, "reframe")
    world.wait(run.name, expect=None)
    prompts = [call.prompt for call in world.server.titled("QueriesReply")]
    assert ["Kestrel" in each for each in prompts] == [False] * 3
