"""The decision model inside whole runs."""

from collections import Counter

import pytest

from autodecision.errors import BadInput
from autodecision.schemas.loop.requests import Decide, Quick
from autodecision.schemas.revise import Revise
from tests.support.council import script_council, seat_reply
from tests.support.decision_models import (
    INPUTS,
    draft_reply,
    estimates_reply,
    judgement,
    offered,
    script_decision_model,
)
from tests.support.model_server import Reply, asking
from tests.support.notes import attach_notes

OWN = """
inputs:
  demand: {estimate: {p10: 50, p50: 100, p90: 150}, source: D9}
options: {buy: demand * 2, rent: demand, build: demand * 3}
labels: {buy: Buy it, rent: Rent it, build: Build it}
measures:
  debt: {by_option: {buy: 90, rent: 0, build: 10}, at_most: 50}
draws: 500
"""
RESULT = "decision-model/result.json"


def decide(world, **fields):
    request = Decide(question="Should we cut prices?", search="none", ask="until-blocked", **fields)
    return world.finish(request.model_copy(update={"skip_elicit": True}))


def broken_draft(call):
    return draft_reply(offered(call, "options", "hypothesis"), ["revenue *", "1"])


def test_a_mended_draft_is_estimated_by_the_seats_and_can_be_evaluated_again(world, command):
    script_council(world.server)
    script_decision_model(world.server)
    world.server.on(
        "ModelDraftReply", lambda call: None if "options.H1" in call.prompt else broken_draft(call)
    )
    declined = Reply("", stop="refusal")
    world.server.on(
        "EstimatesReply",
        lambda call: declined if "You are the Risk Pessimist" in call.prompt else None,
    )
    run = decide(world)

    result = world.read(run, RESULT)
    assert result["status"] == "evaluated"
    assert len(world.server.titled("ModelDraftReply")) == 2
    assert set(result["estimates"]["churn"]) == {"optimist", "competitor", "regulator", "customer"}
    assert not any("4200000" in call.prompt for call in world.server.titled("EstimatesReply"))
    assert command("evaluate", run.name, "--json").json == result["evaluation"]
    changed = command("evaluate", run.name, "--set", "churn=90%", "--json").json
    assert changed["options"]["H1"]["expected"] < result["evaluation"]["options"]["H1"]["p10"]
    assert world.client.verify(run.name).differences == []


def test_a_draft_that_stays_broken_leaves_a_run_with_a_reason(world, command):
    script_council(world.server)
    world.server.on("ModelDraftReply", broken_draft)
    run = decide(world, iterations=1)

    assert world.read(run, RESULT)["status"] == "failed"
    assert len(world.server.titled("ModelDraftReply")) == 2
    assert not world.server.titled("EstimatesReply")
    assert "could not be evaluated" in world.read(run, "DECISION-BRIEF.md")
    assert "options.H1, character 10" in command("evaluate", run.name, expect=1).err


def test_a_draft_with_look_ups_is_reviewed_mended_and_given_a_later_option(world):
    server = world.server
    script_council(server)
    script_decision_model(server)
    server.on("SeatReply", seat_reply(proposes=["Bundle support"]))

    def drafter(call):
        if "[Q1]" not in call.prompt:
            return asking(("calculate", "{D1.1} * 3", "share"))
        churn = {"name": "churn", "about": "Churn at {D1.1}", "reference": "Q1.1", "unit": "share"}
        verdicts = [judgement("LIMIT-1", ["H1", "H3"], "holds")]
        verdicts.append(judgement("LIMIT-1", ["H2"], "breaks", to_allow="The board's consent."))
        guesses = [each for each in INPUTS if each["name"] != "churn"]
        parts = {"sourced": [churn], "inputs": guesses, "verdicts": verdicts}
        return draft_reply(["H1", "H2", "H3"], **parts)

    def mender(call):
        if "1. H3: It forgets the launch." not in call.prompt:
            return None
        answers = [{"finding": 1, "answer": "It is in now.", "outcome": "mended"}]
        options = [{"hypothesis": "H3", "formula": "kept - launch_cost"}]
        return draft_reply([], inputs=[], derived=[], options=options, answers=answers)

    def in_points(call):
        is_first = (
            "You are the Risk Pessimist" in call.prompt and "is a fraction" not in call.prompt
        )
        return estimates_reply(["margin"], 100) if is_first else None

    server.on("ReconcileReply", lambda call: call.random(constraints=[]))
    server.on("ScopeReply", lambda call: call.random(is_decision=True, constraints=[]))
    server.on("ModelDraftReply", drafter)
    server.on(
        "ModelReviewReply", {"findings": [{"place": "H3", "problem": "It forgets the launch."}]}
    )
    server.on("AmendmentReply", mender)
    server.on("EstimatesReply", in_points)
    run = decide(world, iterations=2, context=[attach_notes(world)], constraint=["No pilots"])

    result = world.read(run, RESULT)
    model, asked = result["model"], Counter(call.title for call in server.calls)
    assert (asked["EstimatesReply"], asked["ModelReviewReply"], asked["AmendmentReply"]) == (
        6,
        1,
        2,
    )
    assert len(result["estimates"]["margin"]) == 5 and "churn" not in result["estimates"]
    churn = {"value": 0.12, "unit": "share", "about": "Churn at 4%", "source": "Q1"}
    assert model["inputs"]["churn"] == churn
    assert (model["options"]["H3"], result["unmended"]) == ("kept - launch_cost", [])
    assert [each["outcome"] for each in result["findings"]] == ["mended"]
    assert (list(model["options"]), result["unvalued"]) == (["H1", "H2", "H3", "H4"], [])
    assert [each["verdict"] for each in result["verdicts"]] == ["holds", "breaks", "holds", "holds"]
    assert result["ruled_out"] == list(model["ruled_out"]) == ["H2"]
    assert "H2 is judged to break" in server.titled("AdversaryReply")[0].prompt
    assert world.client.verify(run.name).differences == []

    ledger = world.home / "runs" / run.name / "calls" / "mend-model-1.1.json"
    ledger.write_text(ledger.read_text().replace("kept - launch_cost", "kept"))
    assert RESULT in {each.file for each in world.client.verify(run.name).differences}


def test_a_quick_run_has_a_model_and_a_correction_of_it_outlives_revisions(world):
    script_decision_model(world.server)
    first = world.finish(Quick(question="Should we cut prices?", search="none"))
    asked = Counter(call.title for call in world.server.calls)
    assert (asked["ModelDraftReply"], asked["EstimatesReply"], asked["ModelReviewReply"]) == (
        1,
        0,
        0,
    )
    assert world.read(first, RESULT)["model"]["inputs"]["churn"]["estimate"]["p90"] == 0.15
    assert world.client.verify(first.name).differences == []

    ranged = world.finish(Revise(run=first.name, pins={"churn": "20%..40%"}))
    assert world.read(ranged, RESULT)["model"]["inputs"]["churn"]["estimate"]["p90"] == 0.4

    file = world.home / "runs" / first.name / "model.yaml"
    text = file.read_text()
    file.write_text(text.replace("two_years * kept * margin", "kept *"))
    with pytest.raises(BadInput, match=r"model\.yaml: options\.H1"):
        world.finish(Revise(run=first.name, tilt="risk"))
    file.write_text(text.replace("two_years * kept * margin", "kept * margin"))
    second = world.finish(Revise(run=first.name, pins={"churn": "5%"}))
    third = world.finish(Revise(run=second.name, tilt="risk"))
    result = world.read(third, RESULT)
    assert result["model"]["options"]["H1"] == "kept * margin"
    assert (result["model"]["inputs"]["churn"]["value"], result["own_model"]) == (0.05, True)
    assert len(world.server.titled("ModelDraftReply")) == 1
    assert world.client.verify(third.name).differences == []


def test_a_persons_own_model_is_checked_first_reviewed_and_never_changed(world, command):
    script_council(world.server)
    file = world.folder / "mine.yaml"
    file.write_text(OWN.replace("demand * 2", "demnad * 2"))
    refused = command("run", "Buy or rent?", "--decision-model", file, expect=1)
    assert "mine.yaml: options.buy" in refused.err and not world.server.calls

    file.write_text(OWN)
    world.server.on("ScopeReply", lambda call: call.random(is_decision=True, constraints=[]))
    world.server.on("ModelReviewReply", {"findings": [{"place": "H2", "problem": "No rent."}]})
    judged = [judgement("LIMIT-2", ["H1", "H2", "H4", "H5"], "holds")]
    judged += [judgement("LIMIT-2", ["H3"], "breaks"), judgement("LIMIT-1", ["H4", "H5"], "holds")]
    tested = [{"constraint": "LIMIT-1", "measure": "debt"}]
    world.server.on("VerdictsReply", {"tested": tested, "verdicts": judged})
    run = decide(world, iterations=1, decision_model=file, constraint=["Low debt", "No building"])

    result, asked = world.read(run, RESULT), {call.title for call in world.server.calls}
    assert asked.isdisjoint({"ModelDraftReply", "EstimatesReply", "AmendmentReply"})
    assert result["model"]["labels"] == {"H1": "Buy it", "H2": "Rent it", "H3": "Build it"}
    own = command("evaluate", file, "--json").json["options"]
    assert result["evaluation"]["options"]["H2"]["expected"] == own["rent"]["expected"]
    assert (result["ruled_out"], result["evaluation"]["best"]) == (["H1", "H3"], "H2")
    assert (result["verdicts"][0]["basis"], result["unmended"]) == ("computed", ["H2: No rent."])
    assert world.client.verify(run.name).differences == []

    file.write_text(OWN.replace("Build it", "Lease it"))
    revised = world.finish(Revise(run=run.name, decision_model=file))
    assert "Lease it" in world.read(revised, RESULT)["model"]["labels"].values()
    assert "Build it" not in world.read(revised, "case.json")["options"]
    assert world.client.verify(revised.name).differences == []


def test_a_dry_run_counts_the_calls_of_the_model(world, command):
    def calls(*words):
        phases = command(*words, "Cut prices?", "--dry-run", "--json").json["phases"]
        names = ("decision model", "estimates", "model review", "model mending", "new options")
        return [sum(each["calls"] for each in phases if each["phase"] == name) for name in names]

    (file := world.folder / "mine.yaml").write_text(OWN)
    assert calls("run", "--iterations", 3) == [1, 5, 1, 1, 2]
    assert calls("run", "--iterations", 1, "--decision-model", file) == [1, 0, 1, 0, 0]
    assert calls("quick") == [1, 0, 0, 0, 0]


def test_the_only_allowed_option_is_recommended_though_every_seat_put_it_last(world):
    server = world.server
    script_council(server)
    script_decision_model(server)
    verdicts = [judgement("LIMIT-1", ["H1", "H2"], "breaks"), judgement("LIMIT-1", ["H3"], "holds")]
    server.on("ReconcileReply", lambda call: call.random(constraints=[]))
    server.on("ScopeReply", lambda call: call.random(is_decision=True, constraints=[]))
    server.on("SeatReply", seat_reply(ranking=["H1", "H2", "H3"]))
    server.on("ModelDraftReply", draft_reply(["H1", "H2", "H3"], verdicts=verdicts))
    server.on(
        "SensitivityReply",
        lambda call: {
            "assumptions": [each | {"best_if_false": "H3"} for each in call.random()["assumptions"]]
        },
    )
    run = decide(world, iterations=1, constraint=["No pilots"])

    assert "H1 ruled out, H2 ruled out, H3 leading." in server.titled("SensitivityReply")[0].prompt
    tests = world.read(run, "iteration-1/sensitivity.json")["assumptions"]
    assert {each["flips_leader"] for each in tests} == {False}
    page = world.read(run, "iteration-1/still-moving.md")
    assert "In the lead: H3" in page and "Ruled out: H1" in page
    assert world.read(run, RESULT)["ruled_out"] == ["H1", "H2"]
    assert world.read(run, "paper.json")["option"] == "H3"
    assert world.client.verify(run.name).differences == []


def test_the_writers_do_not_see_a_key_figure_that_the_model_has_corrected(world):
    server = world.server
    script_council(server)
    script_decision_model(server)

    def reconciler(call):
        if "[Q1]" not in call.prompt:
            return asking(("calculate", "{D1.1} * 3.3", "share"))
        figures = ["Churn over the term is {Q1.1}.", "Churn is {D1.1} today."]
        return {"key_figures": figures, "conflicts": [], "constraints": [], "unknowns": []}

    def mender(call):
        superseded = [{"fact": "Q1", "reason": "It does not compound."}]
        answers = [{"finding": 1, "answer": "It is superseded.", "outcome": "mended"}]
        return draft_reply([], inputs=[], derived=[], superseded=superseded, answers=answers)

    server.on("ReconcileReply", reconciler)
    server.on("ModelReviewReply", {"findings": [{"place": "kept", "problem": "They differ."}]})
    server.on("AmendmentReply", mender)
    run = decide(world, iterations=1, context=[attach_notes(world)])

    assert "13.2%" in server.titled("ModelDraftReply")[0].prompt
    assert "[Q1] is superseded" in server.titled("AdversaryReply")[0].prompt
    for title in ("WriterReply", "PaperReply"):
        prompt = server.titled(title)[0].prompt
        assert "13.2%" not in prompt and "[Q1] It does not compound." in prompt
    assert world.client.brief(run.name).key_figures == ["Churn is 4% [D1] today."]
    assert world.client.verify(run.name).differences == []
