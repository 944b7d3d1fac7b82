"""Where runs meet the journal."""

import os
import signal
import threading

import pytest

from autodecision.schemas.backtest import Backtest
from autodecision.schemas.loop.requests import Quick
from tests.support.environment import eventually
from tests.support.http_server import HttpResponse, HttpServer
from tests.support.journals import add_decisions, decision
from tests.support.model_server import Failure, Reply
from tests.support.probe import Probe
from tests.workflows.engine.test_oversight import worker_with

OUTCOME = "We went ahead in April. Sign-ups rose by 14% in the quarter."


def test_a_run_joins_once_it_is_done_and_its_folder_can_rebuild_the_entry(world):
    refusing = world.server.on("ProbeReply", Failure(402))
    name = world.finish(Probe(), expect="failed").name
    assert world.client.journal() == []
    world.server.off(refusing)
    world.client.retry(name)
    run = world.wait(name)
    (entry,) = world.client.journal()
    assert (entry.decision.run, entry.decision.recommendation) == (name, " ".join(run.summary))
    (world.home / "journal" / f"{entry.decision.id}.json").unlink()
    assert world.client.review(name) == entry


def test_a_model_proposes_and_only_a_person_records(world, command):
    add_decisions(world.home, decision("cut"))
    findings = [
        {"claim": "F1", "quotation": "Sign-ups rose by 14%", "came_true": "yes"},
        {"claim": "F2", "quotation": "The margin collapsed entirely", "came_true": "yes"},
        {"claim": "F3", "quotation": "We went ahead in April", "came_true": "no"},
    ]
    world.server.on("ReviewReply", {"chosen": "H1", "findings": findings})
    printed = command("review", "cut", "--outcome", OUTCOME, "--json")
    assert "autodecision resolve cut F1 yes" in printed.err
    assert printed.json["proposals"]["dropped"] == 2
    assert [each["result"] for each in printed.json["forecasts"]] == ["open"] * 3
    agreed = command("review", "cut", "--outcome", OUTCOME, "--yes", "--json").json
    assert [each["result"] for each in agreed["forecasts"]] == ["yes", "open", "void"]
    assert (agreed["chosen"], len(agreed["outcomes"])) == ("H1", 1)
    assert len(world.client.journal()) == 1


def test_a_scheduled_backtest_of_the_journal_takes_in_new_outcomes_and_shows_none(world):
    add_decisions(world.home, decision("cut"))
    world.client.record_outcome("cut", OUTCOME, chose="H1")
    world.client.resolve("cut", "F1", "yes", note="by the dashboard")
    request = Backtest(path="journal", forecasters=["single"], keep_known=True)
    world.client.create_schedule("own", request, cron="0 0 29 2 *")
    try:
        world.client.resolve("cut", "F2", "no")
        world.client.trigger_schedule("own")
        (run,) = eventually(lambda: world.client.runs(protocol="backtest", status="done"))
    finally:
        world.client.delete_schedule("own")
    report = world.client.backtest_report(run.name)
    assert (report.forecasters["single"].n, report.skipped) == (2, {"void": 1})
    prompts = "".join(call.prompt for call in world.server.calls)
    assert "Sign-ups rise by 10%" in prompts
    assert not any(leak in prompts for leak in ("14%", "dashboard"))
    assert len(world.client.journal()) == 1


def test_the_due_check_tells_the_webhook(world):
    add_decisions(world.home, decision("cut", "Cut <!channel>?"))
    heard = []

    def listen(request):
        heard.append(request.json)
        return HttpResponse()

    with HttpServer(listen) as hook, worker_with(world, webhook_url=hook.url):
        world.client.create_schedule("reminder", cron="0 0 29 2 *")
        try:
            world.client.trigger_schedule("reminder")
            message = eventually(lambda: heard)[0]
        finally:
            world.client.delete_schedule("reminder")
    assert (message["event"], message["due"]) == ("due", 3)
    assert "Cut &lt;!channel&gt;?" in message["text"]


@pytest.mark.slow
def test_twenty_runs_ending_while_the_worker_is_killed_give_twenty_entries(own_world):
    world, release = own_world, threading.Event()
    world.server.on("WriterReply", Reply(hold=release))
    request = Quick(question="Should we cut prices?", search="none", ask="until-blocked")
    names = [world.client.start(request).name for _ in range(20)]
    worker = world.json("status")["worker_pid"]
    eventually(lambda: len(world.server.titled("WriterReply")) >= 20, seconds=120)
    release.set()
    eventually(lambda: any(world.home.glob("journal/decision.*")), every=0.002)
    os.kill(worker, signal.SIGKILL)
    for name in names:
        world.wait(name)
    assert sorted(each.decision.run for each in world.client.journal(None)) == sorted(names)
    assert len(list(world.home.glob("journal/decision.*"))) == 20
