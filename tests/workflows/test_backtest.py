import json
import re
import threading

import pytest

from autodecision.prompts.library import load_personas
from autodecision.schemas.backtest import Backtest
from autodecision.schemas.loop.requests import Quick
from autodecision.schemas.tribunal import TribunalQuestion
from autodecision.workflows import backtest
from tests.support.ballots import seats_answer
from tests.support.environment import eventually
from tests.support.journals import add_decisions, decision
from tests.support.model_server import NO_THINKING, Failure, Reply
from tests.support.temporal import worker_in

TODAY = r"Today is ([\d-]+)"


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
    assert "asked after 2026-10-31" in command("backtest", path, expect=1).err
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
        return {"reason": "scripted", "probability": 80 if "Your own answer" in call.prompt else 60}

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
    assert run.summary[0].startswith(
        "The council did not clearly beat one call: the Brier score was 0.1200 better on 1"
        " question, too few to tell from chance."
    )
    assert world.read(run, "BACKTEST.md").startswith("# Backtest\n\nThe council did not clearly")
    assert "This does not measure the rest of a run" in world.read(run, "BACKTEST.md")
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
    past = {"decision": "Should we cut prices?", "documents": ["memo.md"]}
    path = questions(tmp_path, 2, **past, evidence_date="2026-10-01")
    run = world.finish(Backtest(path=path, max_cost=0.6))
    (member,) = world.home.glob(f"runs/{run.name}.*")
    assert (member / "DECISION-BRIEF.md").exists()
    forecasts = world.server.titled("ForecastReply")
    assert all("Churn is 4%" in call.prompt for call in forecasts)
    assert sum("your council concluded" in call.prompt for call in forecasts) == 20
    paid = [json.loads(path.read_text())["cost"] for path in world.home.glob("runs/*/calls/*")]
    assert len(paid) == world.server.count
    assert {day for c in world.server.calls for day in re.findall(TODAY, c.prompt)} == {
        "2026-11-02"
    }
    assert all(re.search(TODAY, call.prompt) for call in world.server.calls)
    assert not any(re.search("search_web|fetch_page", call.prompt) for call in world.server.calls)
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


def test_a_decision_stays_with_its_endpoint_also_on_a_schedule(world):
    add_decisions(world.home, decision("cut"), decision("sale", "Sell the firm?", number=1))
    for name in ("cut", "sale"):
        world.client.record_outcome(name, chose="H1")
    world.client.resolve("sale", "F1", "yes")
    world.client.resolve("cut", "F1", "yes")
    for name, url in {"sale": world.server.url, "cut": f"{world.server.url}/private"}.items():
        (folder := world.home / "runs" / name / "endpoints").mkdir()
        (folder / "anthropic.json").write_text(json.dumps({"url": url}))
    request = Backtest(path="journal", forecasters=["single"], keep_known=True)
    first = world.finish(request)
    world.client.create_schedule("bound-journal", request, cron="0 0 29 2 *")
    try:
        world.client.resolve("cut", "F2", "no")
        world.client.trigger_schedule("bound-journal")
        (state,) = eventually(lambda: list(world.home.glob("runs/bound-journal.*/state.json")))
        second = world.wait(state.parent.name)
    finally:
        world.client.delete_schedule("bound-journal")
    reports = [world.client.backtest_report(run.name) for run in (first, second)]
    assert [each.skipped["bound to another endpoint"] for each in reports] == [1, 2]
    assert ["Sell the firm" in call.prompt for call in world.server.calls] == [True, True]


def test_a_seat_is_blind_and_then_has_its_own_answer_and_the_range(world, tmp_path):
    personas = load_personas(world.home)
    votes = dict(zip((each.name for each in personas), (10, 23, 37, 44, 90), strict=True))

    def seat_of(call):
        return re.search(r"You are the (.+?)\. You pursue", call.prompt)[1]

    def forecast(call):
        seat = seat_of(call)
        return {"answer": f"{seat} answers", "reason": f"{seat} holds", "probability": votes[seat]}

    world.server.on("ForecastReply", forecast)
    run = world.finish(Backtest(path=questions(tmp_path, 1), forecasters=["council"]))
    assert world.client.backtest_report(run.name).forecasters["council"].brier == 0.1369
    first, second = world.server.calls[:5], world.server.calls[5:]
    assert {seat_of(call) for call in first} == {seat_of(call) for call in second} == set(votes)
    for call in first:
        persona = next(each for each in personas if each.name == seat_of(call))
        assert persona.misses in call.prompt
        assert persona.must_answer in call.prompt
        assert not re.search("Seats put|Your own answer", call.prompt)
    for call in second:
        assert "Seats put the chance of yes anywhere from 10% to 90%." in call.prompt
        assert [name for name in votes if f"{name} holds" in call.prompt] == [seat_of(call)]
        assert re.findall(r"The chance of yes: (\d+)", call.prompt) == [str(votes[seat_of(call)])]
        assert "37%" not in call.prompt


def test_a_council_without_a_quorum_has_no_second_round(world, tmp_path):
    world.server.on("ForecastReply", Reply(stop="refusal"))
    run = world.finish(Backtest(path=questions(tmp_path, 1), forecasters=["council"]))
    assert run.summary[0] == "There is no verdict: no forecast by the council could be scored."
    assert not list(world.home.glob("runs/*/calls/*round-2*"))


def test_what_a_model_may_know_is_left_out_and_named(world, command, tmp_path):
    rows = ["Early?,2026-10-30,2026-12-01,1,", "Late?,2026-11-02,2026-12-01,1,It shipped"]
    (path := tmp_path / "q.csv").write_text(
        "\n".join(["question,asked,settled,outcome,evidence", *rows])
    )
    undated, dated = "anthropic:claude-sonnet-4-5", "anthropic:claude-opus-5-6"
    words = ["backtest", path, "--forecaster", "single", "--model", undated]
    assert f"cutoff of {undated} is unknown" in command(*words, expect=1).err
    out = command(*words, "--model", dated).out
    assert out.startswith("One call did not")
    assert f"no known cutoff: 1 ({undated}). To take them in: --keep-known" in out
    assert "2026-10-31: 1 (2026-10-30/Early?). To take them in: --keep-known" in out
    assert "evidence of questions: 1 (2026-11-02/Late?). To take them in: --keep-undated" in out
    assert ["It shipped" in call.prompt for call in world.server.calls] == [False]
    report = command(*words, "--keep-known", "--keep-undated", "--json").json
    assert (report["models"], report["left_out"], report["questions"]) == ([undated], [], 2)
    assert report["verdict"].endswith("A model may have known 2 of the answers.")
    assert sum("It shipped" in call.prompt for call in world.server.calls) == 1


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
    request = Backtest(
        path=questions(tmp_path, 1), forecasters=["single"], model=[forecaster], keep_known=True
    )
    report = world.read(world.finish(request), "BACKTEST.md")
    assert "claude-sonnet-4-5" in report
    assert "opus" not in report
