import json
from collections import Counter

import pytest

from autodecision.errors import BadInput
from autodecision.schemas.compare import Compare
from autodecision.schemas.loop.requests import Decide, Quick
from autodecision.schemas.revise import Revise
from tests.support.brief_rules import assert_well_formed
from tests.support.decision_models import script_decision_model
from tests.support.journals import add_decisions, decision
from tests.support.notes import CHURN, attach_notes
from tests.support.writer import recommend

QUESTION = "Should we cut prices?"


def files_of(world, run):
    folder = world.home / "runs" / run.name
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def revise(world, run, **fields):
    """The new run, and how many replies of each kind it asked for."""
    world.server.calls.clear()
    revised = world.finish(Revise(run=run.name, **fields))
    assert world.client.verify(revised.name).differences == []
    return revised, Counter(call.title for call in world.server.calls)


def test_a_set_value_restarts_at_simulate_and_leaves_the_first_run_alone(world, command):
    script_decision_model(world.server)
    recommend(world, "H1")
    request = Decide(question=QUESTION, search="none", skip_elicit=True, iterations=1)
    first = world.finish(request.model_copy(update={"context": [attach_notes(world)]}))
    untouched = files_of(world, first)
    assert "no input 'chrun'" in command("revise", first.name, "--set", "chrun=1", expect=1).err

    recommend(world, "H2")
    second, asked = revise(world, first, pins={"churn": "90%"})

    assert not asked.keys() & {"ScopeReply", "FactsReply", "HypothesesReply", "ModelDraftReply"}
    assert all("Churn is set to 90%" in call.prompt for call in world.server.titled("SeatReply"))
    assert files_of(world, first) == untouched
    assert second.parent == first.name
    ledger = (world.home / "runs" / second.name / "calls").iterdir()
    costs = [world.read(second, f"calls/{path.name}")["cost"]["usd"] for path in ledger]
    assert len(costs) == asked.total()
    assert second.cost_usd == pytest.approx(sum(costs))
    assert_well_formed(world.read(second, "DECISION-BRIEF.md"), "medium")
    assert "The recommendation changed." in world.read(second, "REVISION-DIFF.md")
    cut = world.client.revision(second.name).values[0]
    assert cut.before != cut.after

    third, _ = revise(world, second, pins={"churn": 0.5, "rival_matches": "false"})
    brief = world.client.brief(third.name)
    stated = [fact.claim for fact in brief.facts if fact.kind == "user"]
    assert stated == ["Churn is set to 50%", "Rival matches is set to 0%"]
    assert brief.decision_model.model.inputs["churn"].value == 0.5
    assert world.client.revision(third.name).held


def test_each_kind_of_change_pays_only_from_its_restart_point(world, command):
    recommend(world, "H1")
    first = world.finish(Quick(question=QUESTION, search="none", context=[attach_notes(world)]))
    rest = {"SeatReply": 1, "ModelDraftReply": 1, "WriterReply": 1, "PaperReply": 1}

    tilted, asked = revise(world, first, tilt="risk")
    assert asked == rest
    assert world.client.brief(tilted.name).tilt == "risk"

    world.server.on("ChangeReply", {"course": "License it", "kind": "option"})
    wider, asked = revise(world, first, change="What about licensing?")
    assert asked == rest | {"ChangeReply": 1, "HypothesesReply": 1}
    diff = world.client.revision(wider.name)
    assert (diff.restart, diff.held) == ("hypothesize", True)
    assert [each.subject for each in diff.hypotheses if not each.before] == ["License it"]

    news = "A rival cut its prices by 15% in May."
    informed, asked = revise(world, first, context=[attach_notes(world, "news.md", news)])
    assert asked == rest | {"FactsReply": 1, "ReconcileReply": 1, "HypothesesReply": 1}
    assert [fact.claim for fact in world.client.brief(informed.name).facts] == [CHURN, news]
    assert world.client.revision(informed.name).new_facts == [news]

    plan = command(
        "revise", first.name, "Rivals match", "--kind", "assumption", "--dry-run", "--json"
    )
    assert [each["phase"] for each in plan.json["phases"]] == [
        "reconcile",
        "simulate",
        "decision model",
        "decide",
        "paper",
        "check",
    ]
    assert "no decision model" in command("revise", first.name, "--set", "a=1", expect=1).err
    assert "nothing is changed" in command("revise", first.name, expect=1).err


def test_new_data_is_looked_up(world):
    pages = attach_notes(world).parent / "pages"
    pages.mkdir()
    (pages / "churn.md").write_text(CHURN)
    world.server.on("QueriesReply", {"queries": ["monthly churn small accounts"]})
    first = world.finish(Quick(question=QUESTION, search="none"))

    revised, _ = revise(world, first, change="New data: churn rose", search=f"folder:{pages}")

    assert "churn rose" in world.server.titled("QueriesReply")[0].prompt
    assert world.client.revision(revised.name).new_facts == ["New data: churn rose", CHURN]


def test_a_revision_keeps_the_effort_and_stopping_rule_unless_flags_say_otherwise(world):
    kept = {"effort": "minimal", "stopping": "user-anytime"}
    first = world.finish(Quick(question=QUESTION, search="none", **kept))
    for flags in ({}, {"effort": "thorough"}):
        revised = world.finish(Revise(run=first.name, tilt="risk", **flags))
        contract = world.read(revised, "config.json")["policy"]["contract"]
        assert (kept | flags).items() <= contract.items()


def test_what_a_local_run_recalled_is_kept_from_hosted_models(world):
    add_decisions(world.home, decision("secret"))
    told = world.finish(Quick(question=QUESTION, search="none", recall=True)).name
    untold = world.finish(Quick(question="Move the office to Leeds?", search="none")).name
    hosted = ["anthropic:claude-sonnet-4-5"]
    assert world.client.preview(Revise(run=told, tilt="risk", model=hosted)).calls
    for name in (told, untold):
        path = world.home / "runs" / name / "config.json"
        config = json.loads(path.read_text())
        config["casting"] = {"models": [config["casting"]["models"][0] | {"provider": "ollama"}]}
        path.write_text(json.dumps(config))

    assert world.client.preview(Revise(run=told, tilt="risk")).calls
    assert world.client.preview(Revise(run=untold, tilt="risk", model=hosted)).calls
    for request in (
        Revise(run=told, tilt="risk", model=hosted),
        Compare(first=untold, second=told, existing=True, model=hosted),
    ):
        with pytest.raises(BadInput, match=f"{told} ran on local models"):
            world.client.preview(request)
