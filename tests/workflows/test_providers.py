"""Whole runs on scripted services that think at length, or refuse or ignore a schema."""

import json
import os
import shutil
import threading

import pytest

from autodecision.analysis.text.tokens import count_tokens, worst_cost
from autodecision.providers.catalog import DEFAULT_MODEL
from autodecision.schemas.loop.requests import Decide, Quick
from autodecision.schemas.models import Model, ModelRequest
from tests.support.environment import TEST_KEY, eventually
from tests.support.model_server import Failure, Reply
from tests.support.probe import Probe

QUESTION = "Should we cut prices?"
# Assumed lengths. No live service was measured.
THINKING = {"low": 1500, "medium": 6000, "high": 20_000, "max": 50_000}
TOO_LARGE = Failure(400, "The compiled grammar is too large", "invalid_request_error")


def stops(world):
    entries = [json.loads(path.read_text()) for path in world.home.glob("runs/*/calls/*.json")]
    return [entry["reply"]["stop"] for entry in entries if entry.get("reply")]


@pytest.mark.parametrize(
    ("effort", "model"),
    [
        ("exhaustive", DEFAULT_MODEL),
        ("thorough", DEFAULT_MODEL),
        ("thorough", "openai:gpt-6.2-sol"),
        ("thorough", "openrouter:anthropic/claude-sonnet-5.5"),
    ],
)
def test_long_thinking_is_paid_once_and_is_within_the_dry_runs_range(world, effort, model):
    os.environ |= {"OPENROUTER_API_KEY": TEST_KEY, "OPENROUTER_BASE_URL": world.server.url}
    world.server.thinking = THINKING
    request = Decide(
        question=QUESTION, effort=effort, model=[model], iterations=1, max_cost=50, skip_elicit=True
    )
    preview, run = world.client.preview(request), world.finish(request)
    assert stops(world) == ["complete"] * world.server.count
    # The high end also allows for look-up turns, of which this run takes none.
    turns = 1 + preview.look_up_turns / preview.calls
    assert 2 < run.cost_usd <= preview.cost_high_usd < run.cost_usd * 3 * turns


def test_a_default_run_has_its_seats_side_by_side_and_meets_no_budget_gate(world):
    world.server.thinking = THINKING
    world.server.on("SeatReply", Reply(hold=(release := threading.Event()), output_tokens=6000))
    request = Decide(question=QUESTION, skip_elicit=True)
    preview, name = world.client.preview(request), world.client.start(request).name
    eventually(lambda: len(world.server.titled("SeatReply")) == 5)
    release.set()
    run = world.wait(name)
    assert [each for each in run.course.decisions if each.kind == "budget"] == []
    assert set(stops(world)) == {"complete"}
    assert preview.cost_low_usd < run.cost_usd < preview.cost_high_usd


def test_a_dollar_ends_with_a_brief_within_it(world):
    world.server.thinking = THINKING
    world.server.on("SeatReply", Reply(output_tokens=6000))
    run = world.finish(Decide(question=QUESTION, skip_elicit=True, max_cost=1), expect="waiting")
    world.client.answer(run.name, "wrap-up")
    run = world.wait(run.name)
    assert run.cost_usd <= 1 and run.document == "DECISION-BRIEF.md"
    assert (len(world.server.titled("SeatReply")), set(stops(world))) == (5, {"complete"})


def test_a_model_with_no_more_room_is_asked_to_think_less(world):
    world.set(catalog={DEFAULT_MODEL: {"max_output_tokens": 16_000}})
    world.server.thinking = THINKING
    world.finish(Quick(question=QUESTION, effort="thorough"))
    asked = [(call.effort, call.max_tokens) for call in world.server.titled("HypothesesReply")]
    assert asked == [("high", 16_000), ("low", 16_000)]


def test_only_a_schema_that_is_too_large_moves_to_the_prompt(world):
    world.set(attempts=1)
    world.server.on("SeatReply", lambda call: TOO_LARGE if call.enforced_schema else None)
    first = world.finish(Quick(question=QUESTION))
    refused, shown = world.server.titled("SeatReply")
    assert refused.shown_schema is None and shown.enforced_schema is None
    assert world.server.titled("WriterReply")[0].enforced_schema
    assert first.cost_usd == pytest.approx(0.004 * (world.server.count - 1))
    world.finish(Quick(question="Should we hire?"))
    assert len(world.server.titled("SeatReply")) == 3


def test_a_server_that_takes_no_schema_serves_a_whole_run_that_verifies(world):
    refusal = Failure(400, "response_format of type json_schema is not supported")
    world.server.on("*", lambda call: refusal if call.enforced_schema else None)
    run = world.finish(
        Decide(question=QUESTION, model=["openai:own-model"], iterations=1, skip_elicit=True)
    )
    assert run.course.lost == [] and "schema_refused" in stops(world)
    assert world.client.verify(run.name).ok


def test_one_call_pays_to_learn_that_a_server_ignores_the_schema(world):
    world.server.on("*", lambda call: None if call.shown_schema else "I would cut them.")
    for question in (QUESTION, "Should we hire?"):
        world.finish(Quick(question=question))
    assert [call.number for call in world.server.calls if not call.shown_schema] == [1]


def test_what_was_learned_is_forgotten_after_a_day(world):
    world.server.on("*", lambda call: None if call.shown_schema else "Yes.")
    world.finish(Probe())
    (path,) = world.home.glob("schema-support/*")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"seen": "2020-01-01T00:00:00Z"}))
    before = world.server.count
    world.finish(Probe())
    assert world.server.calls[before].shown_schema is None


@pytest.mark.parametrize("answer", [TOO_LARGE, "I would cut them."])
def test_the_ledger_alone_tells_a_call_how_to_go_on(world, answer):
    broke = world.server.on("*", Failure(402))
    world.server.on("*", lambda call: None if call.shown_schema else answer)
    run = world.finish(Quick(question=QUESTION), expect="failed")
    shutil.rmtree(world.home / "schema-support")
    world.server.off(broke)
    world.wait(world.client.retry(run.name).name)
    assert (
        sum(
            call.title == world.server.calls[0].title and not call.shown_schema
            for call in world.server.calls
        )
        == 1
    )


def test_the_worst_case_holds_a_large_schema():
    schema = {"enum": [f"effect_{number}" for number in range(2000)]}
    request = ModelRequest(
        model=Model(provider="openai", name="m"), prompt="", json_schema=schema, max_tokens=1
    )
    assert worst_cost(request).unpriced_tokens > count_tokens("".join(schema["enum"]))
