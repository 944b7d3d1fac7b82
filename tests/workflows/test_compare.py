import threading

from autodecision.schemas.compare import Compare
from tests.support.brief_rules import assert_tagged_text, rows, sections
from tests.support.model_server import Failure, Reply
from tests.support.notes import CHURN, attach_notes
from tests.support.writer import recommend

VERDICT = {
    "difference": "Reach against margin",
    "reasoning": "Sign-ups rise at 60% [C1:analyst-B], and it earns $7M",
    "tips": [{"condition": "Rivals hold their prices", "favours": "A"}],
    "leaning": "B",
}


def test_both_courses_run_at_once_on_evidence_that_was_gathered_once(world, command):
    both = threading.Event()

    def hold_until_both_ask(_):
        if len(world.server.titled("HypothesesReply")) == 2:
            both.set()
        return Reply(hold=both)

    world.server.on("HypothesesReply", hold_until_both_ask)
    world.server.on("ComparisonReply", VERDICT)
    recommend(world, "H1")
    words = ["compare", "Cut prices", "vs", "Add a free plan", "--search", "none"]
    words += ["--context", attach_notes(world)]
    assert command(*words, "--dry-run", "--json").json["calls"] == 15
    name = command(*words, "--json").json["name"]

    assert len(world.server.titled("ScopeReply")) == len(world.server.titled("FactsReply")) == 1
    keyed = f"[D1]«{CHURN.replace('%', '%{D1.1}')}»"
    assert [keyed in call.prompt for call in world.server.titled("SeatReply")] == [True, True]
    assert "have no key: 60%, $7M" in world.server.titled("ComparisonReply")[1].prompt
    page = world.read(name, "COMPARISON.md")
    assert_tagged_text(page)
    assert "$7M (model's estimate) [C2]" in page
    table = {row[0]: row[1:] for row in rows(sections(page)["Side by Side"])}
    assert table["Course"] == ["Cut prices.", "Add a free plan."]
    assert {"Effects", "Risks", "Assumptions", "Numbers"} <= table.keys()
    assert table["What would tip the choice this way"] == ["Rivals hold their prices.", "—"]
    assert list(world.client.review(name).decision.hypotheses) == ["A", "B"]
    assert [entry.decision.run for entry in world.client.journal()] == [name]
    assert world.client.review(f"{name}.a").decision.protocol == "quick"
    sides = [world.client.get(f"{name}.{seat}") for seat in "ab"]
    assert world.client.get(name).cost_usd > sum(side.cost_usd for side in sides) > 0
    assert (
        world.client.verify(sides[1].name).differences
        == world.client.verify(name).differences
        == []
    )

    world.server.calls.clear()
    again = command("compare", "--existing", sides[0].name, sides[1].name, "--json").json
    assert {call.title for call in world.server.calls} == {"ComparisonReply"}
    assert_tagged_text(world.read(again["name"], "COMPARISON.md"))
    assert "no decision brief" in command("compare", "--existing", name, f"{name}.a", expect=1).err


def test_a_failed_side_fails_the_comparison_and_retry_pays_for_nothing_twice(world, command):
    broke = world.server.on("SeatReply", Failure(402, "credit balance too low"))
    run = world.finish(Compare(first="Build", second="Buy", search="none"), expect="failed")
    assert "credit balance too low" in run.error
    assert "is failed and has no result" in command("summarize", run.name, expect=1).err

    world.server.off(broke)
    world.wait(world.client.retry(run.name).name)
    assert len(world.server.titled("HypothesesReply")) == 2


def test_bad_sides_are_refused_before_any_cost(command):
    assert "two sides" in command("compare", "Build", "vs", expect=1).err
    assert "the same" in command("compare", "Build", "vs", "build", expect=1).err
    assert "no run 'one'" in command("compare", "--existing", "one", "two", expect=1).err
