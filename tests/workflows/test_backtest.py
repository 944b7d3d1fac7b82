import json
import re
import threading

import pytest

from autodecision.journal.outcomes import known_questions
from autodecision.schemas.backtest import Backtest
from autodecision.schemas.loop.requests import Quick
from autodecision.schemas.models import Model
from autodecision.schemas.tribunal import TribunalQuestion
from autodecision.workflows import backtest
from tests.support.ballots import seats_answer
from tests.support.environment import eventually
from tests.support.journals import add_decisions, decision
from tests.support.model_server import NO_THINKING, Failure, Reply
from tests.support.temporal import worker_in


def questions(tmp_path, count, **more):
    rows = (
        {"question": f"Will item {n} ship?", "asked": "2026-11-02", "outcome": n % 2, **more}
        for n in range(count)
    )
    path = tmp_path / "questions.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    return str(path)


def in_ledger(world):
    entries = (json.loads(path.read_text()) for path in world.home.glob("runs/*/calls/*"))
    return round(sum(entry["cost"]["usd"] for entry in entries), 6)


def test_the_crowd_scores_as_published_and_needs_no_model(world, command, shared_data):
    report = command(
        "backtest", shared_data / "forecastbench", "--forecaster", "crowd", "--json"
    ).json
    crowd = report["forecasters"]["crowd"]
    assert (crowd["n"], crowd["brier"], crowd["log_loss"]) == (251, 0.122737, 0.382384)
    assert (report["skipped"]["no crowd price"], world.server.count) == (22, 0)


def test_forecasts_made_elsewhere_score_as_published(command, shared_data):
    groups = command("backtest", "score", shared_data / "deliberation/forecasts.csv", "--json").json
    assert [
        column["pools"]["median"]["brier"]
        for condition in ("diverse_full", "homo_full")
        for column in groups["groups"][condition].values()
    ] == [0.162072, 0.153231, 0.170608, 0.177317]


def test_no_request_holds_an_address_a_price_or_an_outcome(world, command, shared_data):
    path = shared_data / "forecastbench"
    assert "settled after 2026-10-31" in command("backtest", path, expect=1).err
    world.finish(Backtest(path=str(path), forecasters=["single"], keep_known=True, limit=25))
    assert world.server.count == 25
    for call in world.server.calls:
        assert not re.search(
            r"https?:|www\.|\.com/|resolved_to|prediction market puts", call.prompt
        )
        assert re.search("Today is 2026-(03-01|04-12)", call.prompt)


def test_a_council_is_scored_in_both_rounds_and_a_failure_is_never_a_guess(world, tmp_path):
    def forecast(call):
        if "item 0" in call.prompt and "You are the" not in call.prompt:
            return Reply(stop="refusal", input_tokens=0, output_tokens=0)
        return {"reason": "scripted", "probability": 80 if "You first said" in call.prompt else 60}

    world.server.on("ForecastReply", forecast)
    path = questions(tmp_path, 2, evidence="news from June", evidence_date="2027-06-01")
    run = world.finish(Backtest(path=path, forecasters=["council", "single", "samples"]))
    scores = world.client.backtest_report(run.name).forecasters
    assert {name: (each.n, each.failed, each.brier) for name, each in scores.items()} == {
        "council": (2, 0, 0.34),
        "council-round-1": (2, 0, 0.26),
        "single": (1, 1, 0.16),
        "samples": (1, 1, 0.16),
    }
    assert (scores["council"].cost_usd, scores["samples"].cost_usd) == (0.08, 0.04)
    assert not any("June" in call.prompt for call in world.server.calls)
    assert "no difference shown" in world.read(run, "BACKTEST.md")
    assert "Reliability: " in world.read(run, "BACKTEST.html")


def test_one_budget_holds_across_histories_and_retry(world, tmp_path, monkeypatch):
    monkeypatch.setattr(backtest, "QUESTIONS_PER_HISTORY", 2)
    world.set(catalog=NO_THINKING)
    world.server.on("*", Reply(input_tokens=0, output_tokens=3000))
    broke = world.server.on("*", lambda call: Failure(402) if "item 3" in call.prompt else None)
    request = Backtest(path=questions(tmp_path, 7), forecasters=["single"], max_cost=0.17)
    run = world.finish(request, expect="failed")
    world.server.off(broke)
    run = world.wait(world.client.retry(run.name).name, expect="waiting")
    assert (run.gate.kind, run.cost_usd, world.server.count) == ("budget", 0.15, 6)
    world.client.answer(run.name, "wrap-up")
    report = world.client.backtest_report(world.wait(run.name).name)
    assert (report.forecasters["single"].n, report.skipped) == (5, {"budget spent": 2})


def test_wrap_up_finishes_the_question_in_flight_and_scores_it(world, tmp_path):
    release = threading.Event()
    world.server.on("*", Reply(hold=release))
    request = Backtest(path=questions(tmp_path, 3), forecasters=["single"], at_once=1)
    name = world.client.start(request).name
    eventually(lambda: world.server.count)
    world.client.steer(name, "wrap up")
    release.set()
    report = world.client.backtest_report(world.wait(name).name)
    assert (world.server.count, report.skipped) == (1, {"wrapped up": 2})


def test_wrap_up_answers_an_open_budget_gate(world, tmp_path):
    request = Backtest(path=questions(tmp_path, 1), forecasters=["single"], max_cost=0.0001)
    name = world.finish(request, expect="waiting").name
    world.client.steer(name, "wrap up")
    run = world.client.wait(name, through_gates=True, timeout=150)
    assert (run.status, run.course.decisions[0].decider) == ("done", "contract")


@pytest.mark.slow
def test_a_past_decision_goes_through_the_whole_loop_first(world, tmp_path):
    (tmp_path / "memo.md").write_text("Churn is 4% a month, and the margin is 80%.")
    path = questions(tmp_path, 2, decision="Should we cut prices?", documents=["memo.md"])
    run = world.finish(Backtest(path=path, max_cost=0.6))
    (member,) = world.home.glob(f"runs/{run.name}.*")
    assert (member / "DECISION-BRIEF.md").exists()
    forecasts = world.server.titled("ForecastReply")
    assert all("Churn is 4%" in call.prompt for call in forecasts)
    assert sum("your council concluded" in call.prompt for call in forecasts) == 20
    paid = [json.loads(path.read_text())["cost"] for path in world.home.glob("runs/*/calls/*")]
    assert len(paid) == world.server.count
    assert run.cost_usd == pytest.approx(sum(each["usd"] for each in paid))


def test_a_retry_at_the_limit_counts_what_the_second_round_has_paid(world, tmp_path):
    world.set(catalog=NO_THINKING)
    world.server.on("*", Reply(input_tokens=0, output_tokens=3000))

    def outage(call):
        if "You are the Growth" in call.prompt:
            return next(once, None)
        return Failure(402) if "You are the" not in call.prompt else None

    once = iter([Reply(stop="refusal", input_tokens=0, output_tokens=0)] * 2)
    broke = world.server.on("*", outage)
    request = Backtest(path=questions(tmp_path, 1), forecasters=["council", "single"], max_cost=0.4)
    run = world.finish(request, expect="failed")
    assert run.cost_usd == 0.27
    world.server.off(broke)
    state = world.read(run, "state.json")
    state["course"]["limit"]["usd"] = 0.28
    (world.home / "runs" / run.name / "state.json").write_text(json.dumps(state))

    run = world.wait(world.client.retry(run.name).name, expect="waiting")
    assert (run.gate.kind, run.cost_usd, in_ledger(world)) == ("budget", 0.27, 0.27)
    world.client.answer(run.name, "raise")
    assert (world.wait(run.name).cost_usd, in_ledger(world)) == (0.33, 0.33)
    assert world.client.backtest_report(run.name).forecasters["council"].cost_usd == 0.3


def test_questions_that_outgrow_their_allowances_keep_within_each_limit(world, tmp_path):
    world.set(catalog=NO_THINKING)
    world.server.on("*", Reply(input_tokens=0, output_tokens=3000))
    path, limit = questions(tmp_path, 2), 0.2
    request = Backtest(path=path, forecasters=["council", "samples"], max_cost=limit)
    name = world.client.start(request).name
    for raised in (0.7, 1.3):
        run = world.wait(name, expect="waiting")
        billed = round(0.03 * world.server.count, 6)
        assert limit - 0.04 < billed <= limit
        assert (run.gate.kind, run.cost_usd, in_ledger(world)) == ("budget", billed, billed)
        world.client.answer(name, "raise", {"max_cost": (limit := raised)})
    assert (world.wait(name).cost_usd, world.server.count) == (1.2, 40)
    scores = world.client.backtest_report(name).forecasters
    assert (scores["council"].cost_usd, scores["samples"].cost_usd) == (0.6, 0.6)


def test_a_local_decision_is_kept_from_hosted_forecasters(world, command):
    secret = decision("secret", "Should we sell the firm?", number=1, local=True)
    add_decisions(world.home, decision("cut"), secret)
    for name in ("cut", "secret"):
        command("review", name, "--chose", "H1")
        command("resolve", name, "F1", "yes")
    request = Backtest(path="journal", forecasters=["single"], keep_known=True)
    report = world.client.backtest_report(world.finish(request).name)
    assert (report.questions, report.skipped) == (1, {"void": 1, "kept from hosted models": 1})
    assert ["sell the firm" in call.prompt for call in world.server.calls] == [False]
    local = Model(provider="ollama", name="small")
    entries = [world.client.review(name) for name in ("cut", "secret")]
    assert len(known_questions(entries, [local]).questions) == 2


def test_a_past_decision_is_told_nothing_of_a_later_one(world, tmp_path):
    question, advice = "Should we cut prices by 20%?", "Hindsight says to hold the price."
    later = decision("later", question, recommendation=advice)
    add_decisions(world.home, later)
    path = questions(tmp_path, 1, asked="2020-01-06", decision=question)
    world.finish(Backtest(path=path, keep_known=True, effort="minimal"))
    assert world.server.titled("HypothesesReply")
    assert not any(advice in call.prompt for call in world.server.calls)

    world.finish(Quick(recall=True, question=question, search="none"))
    assert advice in world.server.titled("HypothesesReply")[-1].prompt


def test_a_backtest_that_holds_all_the_calls_it_can_leaves_room_for_people(world, tmp_path):
    world.set(concurrent_calls={"anthropic": 4}, tribunal="binding", tribunal_seconds=150)
    world.set(task_queue=f"{tmp_path.name}-narrow")
    world.server.on("ForecastReply", Reply(hold=(release := threading.Event())))
    seats_answer(world.server)
    with worker_in(world.background):
        name = world.client.start(Backtest(path=questions(tmp_path, 2))).name
        eventually(lambda: world.server.count >= 3)
        world.finish(Quick(question="Hire?", search="none"))
        verdict = world.client.tribunal(TribunalQuestion(question="Sort the list by name?"))
        assert (verdict.verdict, len(world.server.titled("ForecastReply"))) == ("yes", 3)
        release.set()
        world.wait(name)


def test_the_report_credits_only_the_models_that_forecast(world, tmp_path):
    forecaster, idle = "anthropic:claude-sonnet-4-5", "anthropic:claude-opus-5-6"
    world.set(roles={"extractor": idle}, seats={"optimist": idle})
    request = Backtest(path=questions(tmp_path, 1), forecasters=["single"], model=[forecaster])
    report = world.read(world.finish(request), "BACKTEST.md")
    assert "claude-sonnet-4-5" in report
    assert "opus" not in report
