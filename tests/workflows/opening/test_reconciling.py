"""The reconcile step, and what a person can do with its findings. Replies are scripted."""

import pytest

from autodecision.schemas.loop.requests import Quick
from autodecision.schemas.revise import Revise
from tests.support.model_server import Failure, asking
from tests.workflows.opening.opener import Open, facts_of

TYPED = ["Constraint: Debt stays under 3.00x  EBITDA.", "The debt is $12M."]
FOUND = {
    "key_figures": ["EBITDA is {Q1.1}.", "Leverage is {Q3.1}, over the limit of {U1.1}."],
    "conflicts": [
        {"about": "Debt", "finding": "It is {U2.1}.", "governs": ["[U2]", "D99"], "overruled": []}
    ],
    "constraints": ["Sign by 1 March."],
    "unknowns": ["The price of a delay."],
}


@pytest.fixture
def accounts(world, tmp_path):
    (tmp_path / "accounts.csv").write_text("month,ebitda\nJan,1000000\nFeb,2000000\n")
    turns = [
        asking(
            ("sql", "SELECT sum(ebitda) AS total FROM t1_accounts", "$"), ("calculate", "{U2.1}*2")
        ),
        asking(("calculate", "{U2.1} / {Q1.1}", "x")),
        FOUND,
    ]
    world.server.on("ReconcileReply", lambda _: turns.pop(0) if turns else None)
    return tmp_path / "accounts.csv"


def test_computed_facts_and_conflicts_join_the_case_and_a_person_can_remove_them(world, accounts):
    scope = {
        "is_decision": True,
        "assumptions": ["Rates hold.", "Nobody leaves."],
        "parties": [{"persona": "regulator", "party": "The lender"}],
        "missing_personas": [
            {"name": "Works council", "pursues": "Jobs"},
            {"name": "?", "pursues": ""},
        ],
    }
    world.server.on("ScopeReply", lambda call: call.random(**scope))
    run = world.finish(Open(context=[accounts], terms={"facts": TYPED}), expect="waiting")
    computed = {t: f["computation"]["rows"] for t, f in facts_of(world, run).items() if t[0] == "Q"}
    assert computed == {"Q1": [[3_000_000]], "Q3": [[4]]}
    case = world.read(run, "case.json")
    assert case["key_figures"][1].endswith("[Q3], over the limit of 3.00x [U1].")
    assert case["conflicts"][0]["governs"] == ["U2"]
    assert (case["constraints"], case["parties"]) == (
        FOUND["constraints"],
        {"regulator": "The lender"},
    )
    shown = world.client.gate_details(run.name)
    assert all(text in shown for text in ("conflict-1", "price of a delay", "Here: The lender"))
    assert [each.id for each in run.gate.suggested_personas] == ["works-council"]

    world.cli(
        *("answer", run.name, "correct", "--remove", "u2", "--remove", "assumption-1"),
        *("--assume", "Rates rise.", "--constraint", "No new debt."),
        *("--add-persona", "works-council"),
    )
    case = world.read(run := world.wait(run.name), "case.json")
    assert [each["tag"] for each in case["withdrawn"]] == ["U2", "Q3"]
    assert (len(case["key_figures"]), case["conflicts"]) == (1, [])
    assert case["assumptions"] == ["Nobody leaves.", "Rates rise."]
    assert facts_of(world, run)["U3"]["quotation"] == "Constraint: No new debt."
    assert facts_of(world, run)["U1"]["quotation"] == TYPED[0]
    assert run.summary[-1] == "works-council"
    assert len(world.server.titled("ReconcileReply")) == 3


def test_a_run_goes_on_without_a_reconciler_that_fails(world, memo):
    world.server.on("ReconcileReply", "No JSON.")
    run = world.finish(Open(context=[memo]))
    assert [each.place for each in run.course.lost] == ["reconcile"]


def test_nothing_is_reconciled_without_sources_or_the_term(world, memo):
    world.server.on("ReconcileReply", Failure(400))
    world.finish(Open())
    world.finish(Open(context=[memo], terms={"skip_elicit": True, "reconciles": False}))
    assert not world.server.titled("ReconcileReply")


def test_a_revision_reconciles_again_only_with_something_new(world, memo, tmp_path):
    nothing = dict.fromkeys(FOUND, ())
    world.server.on("ReconcileReply", nothing | {"unknowns": ["The old gap."]})
    first = world.finish(Quick(question="Should we sell?", context=[memo]))
    world.server.on("ReconcileReply", nothing | {"unknowns": ["The new gap."]})
    (tmp_path / "news.md").write_text("Churn is now 5%.")
    tilted = world.finish(Revise(run=first.name, tilt="risk"))
    informed = world.finish(Revise(run=first.name, context=[tmp_path / "news.md"]))
    assert world.read(tilted, "case.json")["unknowns"] == ["The old gap."]
    assert world.read(informed, "case.json")["unknowns"] == ["The new gap."]


def test_a_number_without_a_key_is_sent_back_once_and_then_marked(world, memo):
    guess = dict.fromkeys(FOUND, ()) | {"key_figures": ["The {U0.1} saves $7M."]}
    world.server.on("ReconcileReply", guess)
    run = world.finish(Open(question="Should we cut prices by 20%?", context=[memo]))
    assert "have no key: $7M" in world.server.titled("ReconcileReply")[1].prompt
    printed = "The 20% [U0] saves $7M (model's estimate) [C2]."
    assert world.read(run, "case.json")["key_figures"] == [printed]
