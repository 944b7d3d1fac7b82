"""The loop from a question to a brief, with scripted replies."""

import subprocess
import threading
from dataclasses import replace

import pytest

from autodecision import cluster
from autodecision.protocols import loop
from autodecision.schemas.loop.requests import Decide, LoopTerms, Resumption
from autodecision.store.folder import FolderStore
from autodecision.store.picture import load_picture
from autodecision.store.runs import RunFolder
from autodecision.verification.loop import recount
from autodecision.verification.rebuilt_model import RebuiltModel
from tests.support.brief_rules import assert_well_formed, sections
from tests.support.council import (
    COUNCIL,
    adversary_reply,
    choices,
    effect,
    script_council,
    seat_reply,
    voting,
)
from tests.support.decision_models import script_decision_model
from tests.support.environment import eventually
from tests.support.model_server import Failure, Reply, asking

QUESTION = "Should we cut prices by 20%?"


def decide(**fields):
    return Decide(**{"question": QUESTION, "search": "none", "skip_elicit": True} | fields)


def files(world, run, under):
    folder = world.home / "runs" / run.name / under
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*.*")}


def states(world, run):
    return [entry["state"] for entry in world.read(run, "convergence-log.json")]


def assert_follows_from_the_ledger(world, run):
    folder = RunFolder(FolderStore(world.home), run.name)
    stored = world.background.do(load_picture(folder)).iterations
    assert world.background.do(recount(folder, RebuiltModel(folder))) == list(stored)


def calls_in_sequence(world, run):
    """The longest chain of steps in which each was scheduled after the one before had ended."""

    async def history():
        return await (await cluster.connect()).get_workflow_handle(run.name).fetch_history()

    depths, longest = {}, 0
    for event in world.background.do(history()).events:
        if event.HasField("activity_task_scheduled_event_attributes"):
            depths[event.event_id] = longest + 1
        elif event.HasField("activity_task_completed_event_attributes"):
            ended = event.activity_task_completed_event_attributes.scheduled_event_id
            longest = max(longest, depths[ended])
    return longest


def test_a_default_run_is_one_full_iteration_and_one_light(world):
    run = world.finish(decide(tilt="moat", option=["Raise prices"], template="pricing"))
    light = {f"council/{persona}.json" for persona in COUNCIL} | {
        *("hypotheses.json", "next-hypotheses.json", "effects-chains.json"),
        *("judge-score.json", "convergence-summary.md", "still-moving.md"),
    }
    scrutiny = {"peer-review.json", "critique.json", "adversary.json", "sensitivity.json"}
    finding_out = {"open.json", "sought.json", "questions.json"}
    assert files(world, run, "iteration-1") == light | scrutiny | finding_out
    assert files(world, run, "iteration-2") == light | {"questions.json"}
    assert states(world, run) == ["baseline", "converged"]
    assert "Raise prices" in world.read(run, "DECISION-BRIEF.md")
    assert_follows_from_the_ledger(world, run)
    assert calls_in_sequence(world, run) == 7

    names = [persona["name"] for persona in world.read(run, "config.json")["personas"]]
    seats = [call.prompt.split("You are the ") for call in world.server.titled("SeatReply")]
    assert len(seats) == 10 and len({shared for shared, _ in seats}) == 2
    for shared, own in seats:
        assert sum(name in shared + own for name in names) == 1
        assert "Volume decides it" not in shared
        assert "hard to copy" in own and "hard to copy" not in shared
    (review,) = world.server.titled("CritiqueReply")
    assert not any(word in review.prompt for word in [*names, "optimist", "claude"])
    asked = [own.partition("You must answer: ")[2].partition("\n")[0] for _, own in seats]
    assert all(f"Asked: {question} Its answer: " in review.prompt for question in asked)


def test_what_a_seat_looks_up_reaches_the_others_in_the_next_iteration_and_no_sooner(world):
    def seat(call):
        if "You are the Risk Pessimist" not in call.prompt or "After iteration" in call.prompt:
            return None
        if "What you have looked up" not in call.prompt:
            return asking(("calculate", "{U1.1} * 2", "$"))
        return seat_reply() | {"answer": "It comes to {Q1.1}"}

    world.server.on("SeatReply", seat)
    run = world.finish(decide(constraint=["We can spend $1,200"]))
    for title in ("HypothesesReply", "SeatReply", "CritiqueReply", "AdversaryReply"):
        assert all("calculate" in call.tools for call in world.server.titled(title))
    others = [c for c in world.server.titled("SeatReply") if "the Risk Pessimist" not in c.prompt]
    assert ["[Q1]" in call.prompt for call in others] == [False] * 4 + [True] * 4
    assert all("new since then: [Q1]" in call.prompt for call in others[4:])
    assert_follows_from_the_ledger(world, run)


def test_the_council_sees_the_model_votes_on_joined_statements_and_an_attack_is_computed(world):
    def seat(call):
        own = call.prompt.partition("You are the ")[2][:4].lower()
        if "votes" not in call.schema["properties"]:
            war = effect(f"war_{own}", 40, text=f"Rivals answer ({own})", direction="bad")
            return seat_reply(*seat_reply()["effects"], war) | {"answer": f"Mine is {own}"}
        votes = {"H1.more_signups": 60, "H1.referrals": 30, "H1.war_grow": 45}
        votes |= {"H2.learning": 80, "H3.slow_decline": 50}
        assert set(choices(call, "votes", "statement")) == set(votes)
        return voting(votes, moved_by="The computed values moved me")

    def reviewer(call):
        keys = [k for k in choices(call, "same_effects", "effects") if ".war_" in k]
        return call.random(same_effects=[{"effects": keys}], certain_effects=[], opposed_effects=[])

    def adversary(call):
        reply = adversary_reply(*choices(call, "worst_cases", "hypothesis"))
        fixed = {"revenue": 1e6, "margin": 0.5, "churn": 0.9, "discount_rate": 0}
        reply["black_swans"] = [
            reply["worst_cases"][0] | {"settings": [{"input": "churn", "value": -3}]}
        ]
        reply["worst_cases"][0] |= {
            "settings": [{"input": k, "value": v} for k, v in fixed.items()]
        }
        return reply

    world.server.awkward = 0
    script_decision_model(world.server)
    for title, rule in (("Seat", seat), ("Critique", reviewer), ("Adversary", adversary)):
        world.server.on(f"{title}Reply", rule)
    run = world.finish(decide())

    seats = world.server.titled("SeatReply")
    for call in (*world.server.titled("CritiqueReply"), *world.server.titled("AdversaryReply")):
        assert "H1: expected $" in call.prompt and "two_years * kept * margin" in call.prompt
    assert ["H1: expected $" in call.prompt for call in seats] == [False] * 5 + [True] * 5
    assert all(c.prompt.count("Mine is") == 1 and "H1.war_grow: 40" in c.prompt for c in seats[5:])
    attacks = world.read(run, "iteration-1/adversary.json")
    assert attacks["worst_cases"][0]["computed"]["expected"]["H1"] == pytest.approx(100_000)
    assert attacks["black_swans"][0]["not_computed"].startswith("churn cannot be set")
    assert_well_formed(brief := world.read(run, "DECISION-BRIEF.md"))
    assert "H1 then comes to $100" in brief and "The computed values moved me" in brief
    assert brief.count("raised unprompted by 5 of 5") == 2
    assert states(world, run) == ["baseline", "converged"]
    assert world.client.verify(run.name).differences == []


def test_scant_and_awkward_random_replies_give_a_brief(world):
    world.server.lengths, world.server.awkward = (0, 2), 0.6
    for title in ("HypothesesReply", "SeatReply", "CritiqueReply", "AdversaryReply"):
        world.server.on(title, lambda call: call.random())
    run = world.finish(decide(ask="until-blocked", iterations=3))
    assert "## Recommendation" in world.read(run, "DECISION-BRIEF.md")
    assert_follows_from_the_ledger(world, run)


def test_a_small_model_is_asked_for_no_votes_and_gets_its_brief(world):
    world.set(catalog={"openai:tiny": {"small": True, "context_tokens": 8192}})
    for title in ("HypothesesReply", "SeatReply", "CritiqueReply", "AdversaryReply"):
        world.server.on(title, lambda call: call.random())
    run = world.finish(decide(ask="until-blocked", model=["openai:tiny"]))
    seats = world.server.titled("SeatReply")
    assert len(seats) == 10 and not any("votes" in call.schema["properties"] for call in seats)
    assert world.client.verify(run.name).differences == []


def test_seats_are_dealt_among_the_models_and_a_lost_one_is_named(world):
    declined = Reply(stop="refusal")
    world.server.on("SeatReply", lambda c: declined if "Risk Pessimist" in c.prompt else None)
    models = ["anthropic:claude-sonnet-5-6", "anthropic:claude-haiku-5-5"]
    run = world.finish(decide(model=models, iterations=1))
    pool = world.read(run, "iteration-1/effects-chains.json")
    dealt = [world.read(run, f"iteration-1/council/{seat}.json")["model"] for seat in pool["seats"]]
    assert dealt == [models[0], models[0], models[1], models[0]]
    assert pool["lost_seats"] == ["pessimist"]
    brief = world.read(run, "DECISION-BRIEF.md")
    assert "> The council lost the seat of: Risk Pessimist." in brief
    assert "**Confidence:** HIGH" not in brief
    assert "Risk Pessimist gave no answer in “simulate 1”." in brief
    assert world.client.verify(run.name).differences == []
    assert states(world, run) == []


def test_what_the_adversary_skipped_or_never_saw_is_attacked_before_the_brief(world):
    def seat(call):
        if "H4" not in choices(call, "ranking"):
            return seat_reply(proposes=["Go freemium"])
        upsell = effect("upsell", on="H4", text="Free users upgrade")
        usual = seat_reply()["effects"]
        return seat_reply(*usual, upsell, ranking=["H4", "H1", "H2", "H3"], proposes=["Merge"])

    def forgetful(call):
        return adversary_reply(choices(call, "worst_cases", "hypothesis")[-1])

    world.server.on("SeatReply", seat)
    world.server.on("AdversaryReply", forgetful)
    run = world.finish(decide(ask="until-blocked"))  # A new leader has not converged.
    assert world.read(run, "iteration-1/adversary.json")["attacked"] == ["H2"]
    assert world.read(run, "iteration-2/adversary.json")["attacked"] == ["H4", "H1"]
    assert [call.title for call in world.server.calls[-2:]] == ["WriterReply", "PaperReply"]
    assert "Merge" in world.read(run, "DECISION-BRIEF.md")
    assert_follows_from_the_ledger(world, run)


def test_a_leader_that_cannot_be_attacked_fails_the_run_and_retry_pays_only_for_the_rest(world):
    broken = world.server.on("AdversaryReply", Reply("no JSON"))
    run = world.finish(decide(iterations=1), expect="failed")
    assert "DECISION-BRIEF.md" not in files(world, run, "")
    world.server.off(broken)
    world.client.retry(run.name)
    world.wait(run.name)
    assert world.read(run, "iteration-1/adversary.json")["attacked"] == ["H1", "H2"]
    assert len(world.server.titled("SeatReply")) == 5


def test_without_convergence_one_more_is_offered_with_the_picture_so_far(world):
    world.server.awkward = 0
    script_council(world.server, converging=False)
    run = world.finish(decide(), expect="waiting")
    assert (run.gate.id, run.gate.yes_no) == ("iteration-3", ("continue", "finish"))
    assert "Run iteration 3: about $" in run.gate.options[0].label
    assert "H1 leads. No effect that a majority had voted on" in run.gate.question
    assert "In the lead: H1, Cut prices" in world.client.gate_details(run.name)
    assert_well_formed(so_far := world.client.document(run.name))
    assert "> This is the picture so far." in so_far
    assert "| No |" in sections(so_far)["Convergence Log"]
    assert not world.client.brief(run.name).is_final and not world.server.titled("WriterReply")

    world.client.steer(run.name, "keep going")
    eventually(lambda: world.client.get(run.name).course.decisions)
    assert world.wait(run.name, expect="waiting").gate.id == "iteration-4"
    assert "critique.json" in files(world, run, "iteration-3")
    world.client.answer(run.name, "finish")
    assert states(world, world.wait(run.name)) == ["baseline", "not-converged", "not-converged"]


@pytest.mark.parametrize(
    ("converging", "contract", "iterations"),
    [
        pytest.param(True, {"effort": "minimal"}, 1, marks=pytest.mark.slow),
        (False, {}, 2),
        pytest.param(False, {"effort": "thorough"}, 3, marks=pytest.mark.slow),
        pytest.param(False, {"effort": "exhaustive"}, 5, marks=pytest.mark.slow),
        pytest.param(False, {"stopping": "diminishing-returns"}, 5, marks=pytest.mark.slow),
        pytest.param(True, {"stopping": "budget"}, 5, marks=pytest.mark.slow),
    ],
)
def test_unattended_runs_go_as_far_as_the_contract_plans(world, converging, contract, iterations):
    script_council(world.server, converging=converging)
    world.finish(decide(ask="until-blocked", **contract))
    assert len(world.server.titled("SeatReply")) == 5 * iterations


@pytest.mark.slow
def test_every_step_asks_before_each_phase_that_costs_money(world):
    run, asked = world.finish(decide(ask="every-step"), expect="waiting"), []
    while run.status == "waiting":
        asked.append((run.gate.id, len(world.server.titled("SeatReply"))))
        world.client.answer(run.name, "go")
        run = world.wait(run.name, expect=None)
    assert asked[-6:] == [
        ("confirm-hypothesize", 0),
        ("confirm-simulate-1", 0),
        ("confirm-critique-1", 5),
        ("confirm-find-out-1", 5),
        ("confirm-simulate-2", 5),
        ("confirm-decide", 10),
    ]


@pytest.mark.slow
def test_user_anytime_leaves_a_brief_after_the_first_iteration(world):
    release = threading.Event()
    world.server.on(
        "SeatReply", lambda c: Reply(hold=release) if "After iter" in c.prompt else None
    )
    run = world.client.start(decide(stopping="user-anytime"))
    eventually(lambda: len(world.server.titled("SeatReply")) > 5)
    assert "## Effects Map" in world.read(run, "DECISION-BRIEF.md")
    release.set()
    assert states(world, world.wait(run.name)) == ["baseline", "converged"]


def steered_during(world, title, phrase, request, *, saying="", expect="done"):
    release = threading.Event()
    holding = world.server.on(title, lambda c: Reply(hold=release) if saying in c.prompt else None)
    run = world.client.start(request)
    eventually(lambda: any(saying in call.prompt for call in world.server.titled(title)))

    async def signal():
        temporal = await cluster.connect()
        await temporal.get_workflow_handle(run.name).signal("steer", {"phrase": phrase})

    world.background.do(signal())
    release.set()
    world.server.off(holding)
    return world.wait(run.name, expect=expect)


@pytest.mark.parametrize(
    ("phase", "seats", "reviews", "remains"),
    [
        ("HypothesesReply", 0, 0, "analysis of each hypothesis"),
        ("SeatReply", 5, 0, "The peer review of the analyses"),
        pytest.param("CritiqueReply", 5, 1, "Iteration 2, to check", marks=pytest.mark.slow),
    ],
)
def test_wrapping_up_gives_a_brief_that_lists_what_remains(world, phase, seats, reviews, remains):
    run = steered_during(world, phase, "wrap up", decide())
    brief = world.read(run, "DECISION-BRIEF.md")
    assert remains in brief and "**Confidence:** LOW" in brief
    assert len(world.server.titled("SeatReply")) == seats
    assert len(world.server.titled("CritiqueReply")) == reviews
    if seats:
        assert world.read(run, "iteration-1/adversary.json")["attacked"] == ["H1", "H2"]


@pytest.mark.slow
def test_wrapping_up_in_a_later_iteration_starts_no_further_one(world):
    script_council(world.server, converging=False)
    run = steered_during(world, "SeatReply", "wrap up", decide(iterations=4), saying="After iter")
    assert len(world.server.titled("SeatReply")) == 10
    assert "Iterations 3 to 4, to check" in world.read(run, "DECISION-BRIEF.md")


@pytest.mark.slow
def test_a_steer_changes_this_run_and_not_the_next(world):
    steered_during(world, "HypothesesReply", "go light", decide())
    assert len(world.server.titled("SeatReply")) == 5
    world.finish(decide())
    assert len(world.server.titled("SeatReply")) == 15


def test_a_spent_budget_gives_the_brief_so_far_without_another_call(world):
    world.server.on("CritiqueReply", Reply(input_tokens=2_500_000))
    run = world.finish(decide(), expect="waiting")
    calls = world.server.count
    assert run.gate.kind == "budget"
    world.client.answer(run.name, "wrap-up")
    brief = world.read(world.wait(run.name), "DECISION-BRIEF.md")
    assert "Iteration 2, to check" in brief and "**Confidence:** LOW" in brief
    assert world.server.count == calls


@pytest.mark.slow
def test_retry_keeps_an_iteration_that_a_later_steer_would_not_have_planned(world):
    broken = world.server.on("WriterReply", Failure(402, "credit balance too low"))
    options = {"saying": "After iteration 1", "expect": "failed"}
    run = steered_during(world, "SeatReply", "go light", decide(), **options)
    world.server.off(broken)
    world.client.retry(run.name)
    assert states(world, world.wait(run.name)) == ["baseline", "converged"]
    assert len(world.server.titled("SeatReply")) == 10


@pytest.mark.slow
def test_a_run_can_start_at_simulate_on_files_from_another(world, monkeypatch):
    first = world.finish(decide(iterations=1))
    folder, design = world.home / "runs" / first.name, loop.design
    kept = {p: (folder / p).read_bytes() for p in ("case.json", "iteration-1/hypotheses.json")}
    resume = Resumption(at="simulate", seats={seat: seat for seat in COUNCIL})

    async def resuming(client, request):
        terms = LoopTerms(resume=resume, iterations=1)
        return replace(await design(client, request), terms=terms, files=kept)

    monkeypatch.setattr(loop, "PROTOCOL", replace(loop.PROTOCOL, design=resuming))
    world.server.calls.clear()
    second = world.finish(decide(iterations=1))
    assert not {"ScopeReply", "HypothesesReply"} & {call.title for call in world.server.calls}
    assert len(world.server.titled("SeatReply")) == 5
    assert_follows_from_the_ledger(world, second)


@pytest.mark.parametrize(("effort", "sent"), [("minimal", "low"), ("thorough", "high")])
def test_the_contracts_effort_is_sent_to_the_model(world, effort, sent):
    world.finish(decide(effort=effort, iterations=1))
    seats = world.server.titled("SeatReply")
    assert {call.body["output_config"]["effort"] for call in seats} == {sent}


def test_a_run_names_its_steps_for_the_temporal_ui(world):
    run = world.finish(decide(iterations=1))

    async def labels():
        temporal = await cluster.connect()
        handle = temporal.get_workflow_handle(run.name)
        steps = [
            event.user_metadata.summary
            for event in (await handle.fetch_history()).events
            if event.HasField("activity_task_scheduled_event_attributes")
        ]
        return await temporal.data_converter.decode(steps)

    steps = world.background.do(labels())
    assert len(set(steps)) == len(steps) and any("Risk Pessimist" in each for each in steps)


def test_a_spanish_run_on_a_windows_1252_console(world, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    words = ["quick", "¿Deberíamos subir los precios un 15 %? 📈", "--unattended"]
    done = subprocess.run(world.command(*words), capture_output=True, timeout=150)
    name = "deberíamos-subir-los-precios-un-15"
    assert done.returncode == 0 and name in (done.stdout + done.stderr).decode("cp1252")
    assert "precios un 15 %" in world.client.document(name)
