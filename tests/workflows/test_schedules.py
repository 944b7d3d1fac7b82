import json
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from autodecision.activities import schedules
from autodecision.errors import BadInput
from autodecision.schemas.backtest import Backtest
from autodecision.schemas.schedules import ScheduledTime
from tests.support.environment import eventually
from tests.support.model_server import NO_THINKING, Reply
from tests.workflows.test_backtest import questions


def reports(world):
    return sorted(path.parent.name for path in world.home.glob("runs/*/BACKTEST.md"))


@pytest.mark.slow
def test_a_schedule_fires_skips_an_overlap_and_reports_the_change(world, tmp_path):
    release = threading.Event()
    world.server.on("*", Reply(hold=release))
    request = Backtest(path=questions(tmp_path, 1), forecasters=["single"])
    world.client.create_schedule("nightly", request, every="1s")
    try:
        eventually(lambda: world.client.schedule("nightly").skipped >= 2 and world.server.count)
        assert (world.client.schedule("nightly").fired, world.server.count) == (1, 1)
        questions(tmp_path, 2)
        release.set()
        eventually(lambda: len(reports(world)) >= 2)
        assert world.client.pause_schedule("nightly").paused
        first, second = reports(world)[:2]
        report = world.client.backtest_report(second)
        assert (report.previous, report.previous_questions, report.questions) == (first, 1, 2)
    finally:
        world.client.delete_schedule("nightly")
    assert world.client.schedules() == []


def fire_on(day, schedule, world, monkeypatch):
    """Returns the run, its report, and the calls that it made with the runs that it reused."""
    # A day of its own names each run, however quickly they follow each other.
    at, before = datetime(2020, 1, day, tzinfo=UTC), world.server.count
    fixed = ScheduledTime(schedule=schedule, at=at)
    eventually(lambda: not world.client.schedule(schedule).running)
    monkeypatch.setattr("autodecision.workflows.schedules.ScheduledTime", lambda **_: fixed)
    world.client.trigger_schedule(schedule)
    name = f"{schedule}.202001{day:02}-000000"
    state = world.home / "runs" / name / "state.json"
    # Not `wait`, which would start a run that looks this old by itself.
    eventually(lambda: state.exists() and world.client.get(name).finished, 150)
    run, report = world.client.get(name), world.client.backtest_report(name)
    reused = {each.run: each.questions for each in report.reused}
    return run, report, (world.server.count - before, reused)


@pytest.mark.slow
def test_a_past_decision_is_not_run_again_for_reused_forecasts(world, tmp_path, monkeypatch):
    path = questions(tmp_path, 1, decision="Should we cut prices?")
    request = Backtest(path=path, effort="minimal")
    world.client.create_schedule("past-decisions", request, cron="0 0 29 2 *")
    try:
        first, scored, _ = fire_on(1, "past-decisions", world, monkeypatch)
        second, again, paid = fire_on(2, "past-decisions", world, monkeypatch)
    finally:
        world.client.delete_schedule("past-decisions")
    assert world.server.titled("HypothesesReply")
    assert (paid, second.cost_usd, again.verdict) == ((0, {first.name: 1}), 0, scored.verdict)
    assert world.client.verify(second.name).differences == []


def test_later_runs_reuse_forecasts_until_something_changes(world, tmp_path, monkeypatch):
    world.server.on("*", Reply(input_tokens=0, output_tokens=3000))
    path, days = Path(questions(tmp_path, 2)), iter(range(1, 9))
    request = Backtest(path=str(path), forecasters=["single"])
    world.client.create_schedule("thrifty", request, cron="0 0 29 2 *")

    def fire():
        return fire_on(next(days), "thrifty", world, monkeypatch)

    try:
        first, _, paid = fire()
        assert paid == (2, {})
        rows = [json.loads(line) for line in path.read_text().splitlines()]
        rows[1] |= {"evidence": "It is late", "evidence_date": "2026-11-01"}
        path.write_text("\n".join(map(json.dumps, reversed(rows))))
        second, report, paid = fire()
        single = report.forecasters["single"]
        assert paid == (1, {first.name: 1})
        assert (single.n, single.cost_usd, single.reused_usd, second.cost_usd) == (
            2,
            0.03,
            0.03,
            0.03,
        )
        assert f"1 of 2 questions from {first.name}, which paid $0.03" in " ".join(second.summary)
        assert world.read(second, "forecasts/2.json") == world.read(first, "forecasts/1.json")
        assert fire()[2] == (0, {first.name: 1, second.name: 1})
        world.client.delete(first.name)
        assert fire()[2] == (1, {second.name: 1})
        monkeypatch.setattr(schedules, "prompts_hash", lambda: "other prompts")
        assert fire()[2] == (2, {})
    finally:
        world.client.delete_schedule("thrifty")


def missed_firings(world, request):
    """Create a schedule whose only five firings fall while the service is down."""
    for lead in (6, 20, 60, 180):
        world.cli("up")
        start = int(time.time() + lead) // 5 * 5 + 5
        at = datetime.fromtimestamp(start, UTC)
        cron = f"{at.second}-{at.second + 4} {at.minute} {at.hour} {at.day} {at.month} * {at.year}"
        name = world.client.create_schedule(f"missed-{lead}", request, cron=cron).name
        world.cli("down")
        if time.time() < start:
            eventually(lambda end=start + 6: time.time() > end, seconds=300)
            return name
    pytest.fail("The service never stopped in time.")


@pytest.mark.slow
def test_after_downtime_a_schedule_runs_once(own_world, tmp_path):
    world = own_world
    name = missed_firings(world, Backtest(path=questions(tmp_path, 1), forecasters=["single"]))
    world.cli("up")
    made = eventually(lambda: [each for each in reports(world) if each.startswith(f"{name}.")], 150)
    described = world.client.schedule(name)
    assert (described.fired, described.skipped, len(made)) == (1, 4, 1)


def test_a_firing_whose_questions_cannot_be_read_shows_as_a_failed_run(world, tmp_path):
    path = questions(tmp_path, 1)
    world.client.create_schedule("broken", Backtest(path=path), cron="0 0 1 1 * 2099")
    try:
        Path(path).write_text("not JSON")
        world.client.trigger_schedule("broken")
        (state,) = eventually(lambda: list(world.home.glob("runs/*/state.json")))
        run = world.client.get(state.parent.name)
        assert (run.status, "line 1" in run.error) == ("failed", True)
    finally:
        world.client.delete_schedule("broken")


def test_a_firing_asks_nobody_and_keeps_to_its_cost_limit(world, command, tmp_path):
    world.set(ask="every-step")
    world.server.on("*", Reply(input_tokens=0, output_tokens=3000))
    world.set(catalog=NO_THINKING)
    words = ["--backtest", questions(tmp_path, 3), "--forecaster", "single", "--max-cost", "0.05"]
    assert "--every" in command("schedule", "create", "capped", *words, expect=1).err
    command("schedule", "create", "capped", *words, "--cron", "0 0 29 2 *")
    try:
        assert (
            "exists"
            in command("schedule", "create", "capped", "--due", "--every", "1d", expect=1).err
        )
        command("schedule", "trigger", "capped")
        report = world.client.backtest_report(eventually(lambda: reports(world))[0])
        assert (world.server.count, report.skipped) == (1, {"budget spent": 2})
        assert [each["name"] for each in command("schedule", "list", "--json").json] == ["capped"]
    finally:
        command("schedule", "delete", "capped")
    with pytest.raises(BadInput, match="no schedule"):
        world.client.trigger_schedule("capped")
