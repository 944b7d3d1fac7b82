import pytest

from autodecision.schemas.challenge import Challenge
from autodecision.schemas.compare import Compare
from tests.support.brief_rules import assert_tagged_text, rows, sections
from tests.support.notes import attach_notes


def failure(title, description, probability, severity="HIGH"):
    return {
        "title": title,
        "description": description,
        "early_sign": "Renewals slip",
        "kill_criterion": "Stop at 9% [C2] refunds | by June",
        "safeguard": "<b>Pilot</b> first",
        "severity": severity,
        "probability": probability,
    }


def test_a_challenge_ranks_failures_and_accounts_for_every_figure(world, command):
    reply = {
        "assumptions": [{"text": "Accounts stay", "test": "Ask ten", "sources": ["D1", "G7"]}],
        "worst_cases": [failure("Slow leak", "Monthly churn of {D1.1} costs $2M [G7]", 60, "LOW")],
        "black_swans": [failure("", "", 50)],
        "irrational_actors": [failure("Price war", "A rival gives it away", 20)],
    }
    world.server.on("ChallengeReply", reply)
    notes = attach_notes(world)
    words = ["challenge", "Bill everyone yearly", "--search", "none", "--context", notes]
    planned = command(*words, "--dry-run", "--json").json
    run = command(*words, "--json").json

    titles = [call.title for call in world.server.calls]
    assert titles[2:] == ["ChallengeReply", "ChallengeReply", "SentenceCheckReply"]
    assert "have no key: $2M." in world.server.calls[3].prompt
    assert planned["calls"] == len(titles) - 1
    page = world.read(run["name"], "CHALLENGE.md")
    assert_tagged_text(page)
    assert "Monthly churn of 4% [D1] costs $2M (model's estimate) [C2]" in page
    assert [row[1] for row in rows(sections(page)["Early Signs"])] == ["Price war", "Slow leak"]
    assert rows(sections(page)["Key Assumptions"]) == [["Accounts stay", "[D1]", "Ask ten"]]
    assert world.client.challenge_result(run["name"]).dropped == 1
    assert world.client.verify(run["name"]).differences == []
    assert "Stop if: Stop at 9% (model's estimate) refunds" in command("summarize", run["name"]).out


def test_an_adversary_with_nothing_to_say_is_asked_again_and_clears_nothing(world):
    fields = ("assumptions", "worst_cases", "black_swans", "irrational_actors")
    world.server.on("ChallengeReply", {field: [] for field in fields})
    run = world.finish(Challenge(action="Bill yearly", search="none"))

    assert len(world.server.calls) == 2
    assert "no sign that the action is safe" in world.read(run, "CHALLENGE.md")


@pytest.mark.parametrize(
    "asked",
    [
        Challenge(action="Bill yearly", search="none", ask="every-step"),
        Compare(first="Build", second="Buy", search="none", ask="every-step"),
    ],
    ids=["challenge", "compare"],
)
def test_a_run_that_wrapping_up_cannot_shorten_says_so(world, asked):
    name = world.finish(asked, expect="waiting").name
    world.client.steer(name, "wrap up")
    run = world.client.wait(name, through_gates=True, timeout=150)
    assert run.status == "done" and "could not shorten" in run.summary[-1]
