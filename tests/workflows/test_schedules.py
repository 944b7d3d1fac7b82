import threading
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from autodecision.errors import BadInput
from autodecision.schemas.backtest import Backtest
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
