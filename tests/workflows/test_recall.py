"""Another decision's text enters a run only by a person's choice."""

import io
import json

import pytest

from autodecision.errors import BadInput
from autodecision.schemas.compare import Compare
from autodecision.schemas.loop.requests import Decide, Quick
from tests.support.environment import eventually
from tests.support.http_server import HttpResponse, HttpServer
from tests.support.journals import RIVALS, add_decisions, decision, files_under
from tests.workflows.engine.test_oversight import worker_with

QUESTION = "Is it time to cut our pricing?"
EARLIER = "Should we cut prices for Halvard by 20%?"
OUTCOME = "We went ahead in April. Sign-ups rose by 14% in the quarter."
THEIR_WORDS = ("Halvard", "cut-halvard", "went ahead in April", "Cut prices for new customers")


@pytest.fixture(autouse=True)
def _journal(world):
    add_decisions(
        world.home,
        decision("cut-halvard", EARLIER),
        decision("office", "Should we move the office to Leeds?", assumptions=[]),
        decision("on-the-laptop", "Should we cut prices for Ingrid?", local=True),
        decision("run-0a1b", "Should we cut prices for Ingrid again?", confidential=True),
    )
    world.client.record_outcome("cut-halvard", OUTCOME, chose="H1")
    for run, result in [("cut-halvard", "failed"), ("on-the-laptop", "held"), ("run-0a1b", "held")]:
        world.client.resolve(run, "A1", result)


def at_elicit(world):
    return world.finish(Decide(question=QUESTION, iterations=1, search="none"), expect="waiting")


def to_the_end(world, name):
    while gate := world.wait(name, expect=None).gate:
        world.client.answer(name, gate.unattended)
    return world.wait(name)


def all_text(world, name):
    """The run's files and every prompt."""
    files = files_under(world.home / "runs" / name)
    stored = [each.decode(errors="ignore") for each in files.values()]
    return "\n".join([*files, *stored, *(json.dumps(call.body) for call in world.server.calls)])


def tags(world, name):
    return [fact["tag"] for fact in world.read(name, "case.json")["facts"]]


def test_an_offer_that_is_not_taken_leaves_no_trace(world, command):
    heard = []
    with (
        HttpServer(lambda request: heard.append(request.json) or HttpResponse()) as hook,
        worker_with(world, webhook_url=hook.url),
    ):
        name = at_elicit(world).name
        eventually(lambda: heard)
        (label, text), *others = world.client.similar_decisions(name).items()
        assert (label, others) == ("S1", [])
        assert EARLIER in text and OUTCOME in text
        assert f"S1: {text}" in command("inbox").out
        to_the_end(world, name)
    everything = all_text(world, name) + json.dumps(heard)
    assert QUESTION in everything
    assert [each for each in THEIR_WORDS if each in everything] == []


def test_a_person_takes_an_offer_and_an_agent_cannot(world, command):
    name = at_elicit(world).name
    with pytest.raises(BadInput, match="Only a person can take"):
        world.client.answer(name, "correct", {"recall": ["S1"]}, by="agent")
    assert "Known: S1." in command("answer", name, "correct", "--recall", "S2", expect=1).err
    add_decisions(world.home, decision("later", number=5, assumptions=[]))
    command("answer", name, "correct", "--recall", "s1")
    to_the_end(world, name)
    first, second = (fact["claim"] for fact in world.read(name, "case.json")["facts"])
    assert EARLIER in first
    assert second == f"The assumption “{RIVALS}” was used in 1 decision, held in 0, failed in 1."
    assert any("Sign-ups rose by 14%" in call.prompt for call in world.server.calls)
    assert "[J1]" in world.read(name, "DECISION-BRIEF.md")
    forecasts = [each["id"] for each in world.read(name, "brief.json")["forecasts"]]
    assert [each.id for each in world.client.review(name).forecasts] == forecasts
    assert world.client.verify(name).differences == []


def test_the_terminal_shows_the_offer_and_takes_it(world, command, monkeypatch):
    name = at_elicit(world).name
    monkeypatch.setattr("autodecision.cli.gates.interactive", lambda: True)
    monkeypatch.setattr("sys.stdin", io.StringIO("correct\nS9\ns1\n" + "\n" * 11))
    printed = command("answer", name, "--json")
    assert OUTCOME in printed.err
    assert printed.json["data"] == {"recall": ["S1"]}


def test_a_decision_that_left_the_journal_since_the_offer_is_reported(world):
    name = at_elicit(world).name
    (world.home / "journal" / "decision.cut-halvard.1.json").unlink()
    assert world.client.similar_decisions(name) == {}
    world.client.answer(name, "correct", {"recall": ["S1"]})
    to_the_end(world, name)
    assert tags(world, name) == []
    assert "no longer in the journal" in world.read(name, "DECISION-BRIEF.md")


def test_recall_takes_what_may_be_told_without_asking(world):
    name = world.finish(Quick(question=QUESTION, search="none", recall=True)).name
    everything = all_text(world, name)
    assert tags(world, name) == ["J1", "J2"]
    assert OUTCOME in everything
    assert "Ingrid" not in everything and "Leeds" not in everything


def test_publish_warns_of_what_was_taken_in(world, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "never-sent")

    def warnings(request):
        name = world.finish(request).name
        return name, world.client.publish(name, "gist", agree=lambda _: False).warnings

    plain, none = warnings(Quick(question=QUESTION))
    told, quoting = warnings(Quick(question=QUESTION, recall=True))
    assert none == []
    assert quoting == ["DECISION-PAPER.md may repeat earlier decisions and their outcomes."]
    compared, both = warnings(Compare(first=plain, second=told, existing=True, confidential=True))
    assert both[0] == f"{compared} is confidential."
    assert "earlier decisions" in both[1]


def test_otherwise_a_run_gets_only_counts_of_its_own_assumptions(world):
    first = world.finish(Quick(question=QUESTION, search="none"))
    assert not any(each["track_record"] for each in world.read(first, "brief.json")["assumptions"])

    def assume_the_same(call):
        reply = call.random()
        reply["first_course"]["assumptions"][0] |= {"text": RIVALS, "assumption_id": "no_match"}
        return reply

    world.server.on("HypothesesReply", assume_the_same)
    name = world.finish(Quick(question=QUESTION, search="none")).name
    assumptions = world.read(name, "brief.json")["assumptions"]
    records = {each["text"]: each["track_record"] for each in assumptions if each["track_record"]}
    assert records == {RIVALS: {"used": 1, "held": 0, "failed": 1}}
    assert "decisions: used 1, held 0, failed 1." in world.read(name, "DECISION-BRIEF.md")
    assert "held 0, failed 1" in world.server.titled("WriterReply")[-1].prompt
    everything = all_text(world, name)
    assert [each for each in THEIR_WORDS if each in everything] == []
    world.client.resolve("cut-halvard", "A1", "held")
    assert world.client.verify(name).differences == []


def test_facts_that_a_run_holds_unasked_stay_when_it_goes_on(world):
    """Format 1 recalled for every run, and knew no `recall` in the configuration."""
    request = Decide(question=QUESTION, iterations=1, search="none", recall=True)
    run = world.finish(request, expect="waiting")
    assert (run.gate.facts, run.gate.similar) == (["J1", "J2"], [])
    world.client.cancel(run.name)
    path = world.home / "runs" / run.name / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"recall": False}))
    world.client.retry(run.name)
    assert world.wait(run.name, expect="waiting").gate.facts == ["J1", "J2"]
    world.client.answer(run.name, "correct", {"removed_facts": ["J2"]})
    assert tags(world, to_the_end(world, run.name).name) == ["J1"]
