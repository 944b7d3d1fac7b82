"""A run finds out, asks and is told. Every reply is scripted."""

import threading

import pytest

from autodecision import cluster
from autodecision.errors import BadInput
from autodecision.schemas.revise import Revise
from tests.support.brief_rules import assert_well_formed
from tests.support.council import choices, seat_reply
from tests.support.defaults.finding_out import finding
from tests.support.environment import eventually
from tests.support.finding_out import QUESTION, only_the_asker_knows, script_open_question
from tests.support.model_server import Reply, asking
from tests.workflows.opening.conftest import memo, tavily  # noqa: F401
from tests.workflows.test_loop import calls_in_sequence, decide

LOOKED_UP = "# What you have looked up"


def brief_of(world, run, mode="full"):
    assert world.client.verify(run.name).differences == []
    assert_well_formed(text := world.read(run, "DECISION-BRIEF.md"), mode)
    return text


def test_two_answers_lead_to_two_papers(world, command):
    script_open_question(world.server)
    low, high = (world.finish(decide(name=name), expect="waiting") for name in ("low", "high"))
    (asked,) = low.gate.questions
    assert (low.gate.id, asked.id, asked.text) == ("find-out-1", "refunds", f"{QUESTION} In $.")
    assert asked.hangs_on.startswith("Above $50,000, “Cut prices” breaks its limit (Refunds paid)")
    assert "not a percentage" in command("answer", "low", "answer", "--value", "1=5%", expect=1).err

    command("answer", "low", "answer", "--value", "1=$5,000")
    world.client.answer("high", "answer", {"answers": {"refunds": "$70k"}}, by="agent")
    for run in (low, high):
        # The values have moved, so the run has not converged.
        offer = world.wait(run.name, expect=None).gate
        if offer:
            assert offer.id == "iteration-3" and "finding out" in offer.question
            world.client.answer(run.name, "finish")
        world.wait(run.name)

    briefs = [world.client.brief(run.name) for run in (low, high)]
    assert [each.recommendation.hypothesis_id for each in briefs] == ["H1", "H2"]
    assert [each.decision_model.ruled_out for each in briefs] == [[], ["H1"]]
    assert not briefs[1].convergence[-1].converged
    papers = [world.read(run, "DECISION-PAPER.md") for run in (low, high)]
    assert ["Ruled out" in each for each in papers] == [False, True]
    assert "The answer: $5,000 [U2]" in brief_of(world, low).replace("\\", "")
    text = brief_of(world, high).replace("\\", "")
    assert "An agent answered: $70k [U2]" in text and "| [U2] | Agent |" in text
    assert "best option: from H1 to H2" in text
    later = [call.prompt for call in world.server.titled("SeatReply") if "$70k [U2]" in call.prompt]
    assert len(later) == 5 and all("ruled out by a limit" in each for each in later)
    assert len(world.server.titled("EstimatesReply")) == 10, "a value needs no estimates"


def test_unattended_nobody_is_asked_and_the_paper_states_the_threshold(world):
    def researcher(call):
        if LOOKED_UP not in call.prompt:
            return asking(("calculate", "{U1.1} * 2", "share"))
        return only_the_asker_knows(
            call, finding("item-2", "found", "It was {Q1.1}", "", ["uptake"])
        )

    script_open_question(world.server)
    world.server.on("FindOutReply", researcher)
    run = world.finish(decide(ask="until-blocked", constraint=["Uptake must pass 15%"]))
    assert [e.gate_id for e in run.course.decisions if e.kind == "find-out"] == ["find-out-1"]
    assert "$50,000" in world.read(run, "DECISION-PAPER.md").partition("Only you")[2][:400]
    text = brief_of(world, run)
    assert "Found. It was 30% [Q1]" in text and "Not asked, since the run" in text
    again = world.server.titled("EstimatesReply")[5:]
    assert [choices(call, "estimates", "input") for call in again] == [["uptake"]] * 5
    assert all("It was {Q1.1}" in call.prompt for call in again)
    assert calls_in_sequence(world, run) == 8


def test_a_single_pass_asks_too_and_words_are_estimated(world):
    script_open_question(world.server)
    world.server.on("SeatReply", seat_reply(ranking=("H1", "H3", "H2")))
    run = world.finish(decide(iterations=1), expect="waiting")

    async def signal():
        handle = (await cluster.connect()).get_workflow_handle(run.name)
        for said in ("-5", "rather more than all our cash"):
            data = {"answers": {"refunds": said}}
            await handle.signal(
                "answer", {"gate_id": run.gate.id, "option": "answer", "data": data}
            )

    world.background.do(signal())
    eventually(lambda: world.client.get(run.name).course.decisions)
    brief = world.client.brief(world.wait(run.name).name)
    assert brief.evaluation.inputs["refunds"].base == pytest.approx(70_000, rel=0.01)
    assert brief.recommendation.hypothesis_id == "H2", "though the seats had eliminated it"
    assert not world.server.titled("FindOutReply")
    brief_of(world, run, "medium")

    stored = world.home / "runs" / run.name / "iteration-1" / "answers.json"
    stored.write_text(stored.read_text().replace("rather more", "rather less"))
    assert any(
        "the gate's answer gives" in str(e) for e in world.client.verify(run.name).differences
    )


def test_a_dry_run_counts_the_calls_and_a_small_model_makes_none(world):
    def planned(**fields):
        calls = {each.phase: each.calls for each in world.client.preview(decide(**fields)).phases}
        return calls.get("find out"), calls.get("new estimates")

    assert (planned(iterations=3), planned(iterations=1)) == ((2, 10), (None, None))
    world.set(catalog={"openai:tiny": {"small": True, "context_tokens": 8192}})
    assert planned(model=["openai:tiny"]) == (None, None)
    world.finish(decide(model=["openai:tiny"], ask="until-blocked"))
    assert len(world.server.titled("SeatReply")) == 10 and not world.server.titled("FindOutReply")


def test_an_answer_holds_in_a_revision(world):
    script_open_question(world.server)
    run = world.finish(decide(iterations=1), expect="waiting")
    world.client.answer(run.name, "answer", {"answers": {"1": "$70,000"}})
    world.wait(run.name)
    revised = world.finish(Revise(run=run.name, tilt="risk"))
    assert world.client.brief(revised.name).decision_model.ruled_out == ["H1"]


def test_held_queries_join_the_same_gate(world, memo, tavily):  # noqa: F811
    def searching(query):
        return lambda call: (
            asking(("search_web", query))
            if "search_web" in call.tools and LOOKED_UP not in call.prompt
            else None
        )

    script_open_question(world.server)
    world.server.on("FindOutReply", searching("Kestrel element"))
    world.server.on("SeatReply", searching("Kestrel rivals"))
    run = world.finish(decide(search="tavily", context=[memo]), expect="waiting")
    assert "“Kestrel element”; “Kestrel rivals”" in run.gate.question and run.gate.questions
    with pytest.raises(BadInput, match="Only a person"):
        world.client.answer(run.name, "send", by="agent")
    assert tavily.queries == ["mercury fees"]

    world.client.answer(run.name, "send", {"queries": ["Kestrel element"]})
    world.wait(run.name)
    assert tavily.queries == ["mercury fees", "Kestrel element"]
    assert "Mercury boils at" in world.server.titled("SeatReply")[-1].prompt
    text = brief_of(world, run)
    assert "I don't know" in text and "no person approved it: “Kestrel rivals”" in text


def test_a_steer_tells_a_fact_and_a_direction_until_it_is_too_late(world, command):
    writing = threading.Event()
    world.server.on("WriterReply", Reply(hold=writing))
    run = world.finish(decide(skip_elicit=False), expect="waiting")
    told = command("steer", run.name, "--fact", "Rent is $900", "--direction", "Try leasing").err
    assert "when the opening ends" in told and "from iteration 1 on" in told
    world.client.answer(run.name, "correct", {"facts": ["We have two vans"]})
    try:
        eventually(lambda: world.server.titled("WriterReply"), 120)
        with pytest.raises(BadInput, match="too late"):
            world.client.steer(run.name, "go deeper", fact="Rent is $950")
    finally:
        writing.set()
    run = world.wait(run.name)
    assert run.course.contract.effort == "balanced"
    facts = {each.tag: each.claim for each in world.client.brief(run.name).facts}
    assert facts == {"U1": "We have two vans", "U3": "Rent is $900"}
    for call in (*world.server.titled("SeatReply"), *world.server.titled("FindOutReply")):
        assert "Rent is $900" in call.prompt and "Try leasing" in call.prompt
    assert world.client.verify(run.name).differences == []


def test_a_fact_that_comes_between_iterations_joins_at_once(world):
    script_open_question(world.server)
    run = world.finish(decide(), expect="waiting")
    (told,) = world.client.steer(run.name, fact="A rival has closed", by="agent").told
    assert "every call that has not begun" in told
    world.client.answer(run.name, "skip")
    world.wait(run.name)
    seen = ["A rival has closed" in call.prompt for call in world.server.titled("SeatReply")]
    assert seen == [False] * 5 + [True] * 5
    assert "| [U2] | Agent |" in brief_of(world, run).replace("\\", "")


def test_a_seat_searches_at_once_where_no_approval_is_needed(world, tavily):  # noqa: F811
    def seat(call):
        is_first = "the Risk Pessimist" in call.prompt and "After iteration" not in call.prompt
        return (
            asking(("search_web", "element")) if is_first and LOOKED_UP not in call.prompt else None
        )

    world.server.on("SeatReply", seat)
    run = world.finish(decide(search="tavily"))
    assert tavily.queries == ["mercury fees", "element"] and not run.course.decisions


def test_wrapping_up_at_the_gate_keeps_the_findings_and_asks_no_seat_again(world):
    script_open_question(world.server)
    world.server.on("FindOutReply", lambda call: call.random())
    run = world.finish(decide(), expect="waiting")
    world.client.steer(run.name, "wrap up")
    eventually(lambda: world.client.get(run.name).course.decisions)
    assert "Finding Out After Iteration 1" in brief_of(world, world.wait(run.name))
    assert len(world.server.titled("SeatReply")) == 5
