"""The decision model inside whole runs."""

from autodecision.schemas.decision_model import MODEL_RESULT
from autodecision.schemas.loop.requests import Decide
from autodecision.verification.loop import recompute_model
from tests.support.council import script_council
from tests.support.decision_models import (
    draft_reply,
    offered,
    script_decision_model,
)
from tests.support.model_server import Reply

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

    folder = world.background.do(world.client.session.folder(run.name))
    recomputed = world.background.do(recompute_model(folder, list(result["model"]["options"])))
    assert recomputed == world.background.do(folder.load(MODEL_RESULT))


def test_a_draft_that_stays_broken_leaves_a_run_with_a_reason(world, command):
    script_council(world.server)
    world.server.on("ModelDraftReply", broken_draft)
    run = decide(world, iterations=1)

    assert world.read(run, RESULT)["status"] == "failed"
    assert len(world.server.titled("ModelDraftReply")) == 2
    assert not world.server.titled("EstimatesReply")
    assert "could not be evaluated" in world.read(run, "DECISION-BRIEF.md")
    assert "options.H1, character 10" in command("evaluate", run.name, expect=1).err
