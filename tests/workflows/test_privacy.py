"""What a local or a confidential run keeps to itself, and what builds on such a run."""

import json
import os
import shutil

import pytest

from autodecision import Client
from autodecision.errors import BadInput
from autodecision.schemas.backtest import Backtest
from autodecision.schemas.batch import Batch
from autodecision.schemas.compare import Compare
from autodecision.schemas.loop.requests import Decide, Quick
from autodecision.schemas.review import Review
from autodecision.schemas.revise import Revise
from autodecision.schemas.tribunal import TribunalQuestion
from tests.support.environment import eventually
from tests.support.fake_ollama import FakeOllama
from tests.support.http_server import HttpResponse, HttpServer
from tests.support.journals import add_decisions, decision, files_under
from tests.support.model_server import Failure
from tests.support.world import Blocking
from tests.workflows.engine.test_oversight import worker_with

QUESTION = "Should we buy Halvard?"
CLAUDE, MINE = "anthropic:claude-sonnet-4-5", "ollama:mine"


@pytest.fixture(autouse=True)
def _search_as_by_default(world):
    world.set(search="auto")


@pytest.fixture
def ollama(world):
    with FakeOllama() as running:
        os.environ["OLLAMA_HOST"] = running.url
        running.add("mine", 1e8)
        yield running


@pytest.fixture
def heard(world):
    messages = []
    with (
        HttpServer(lambda request: messages.append(request.json) or HttpResponse()) as hook,
        worker_with(world, webhook_url=hook.url),
    ):
        yield messages


def test_a_local_run_searches_the_web_only_when_a_search_is_named(world, ollama, tmp_path):
    def search(client=None, **fields):
        return (client or world.client).preview(Quick(question=QUESTION, **fields)).search

    assert (search(), search(local=True), search(local=True, search="auto")) == (
        "anthropic",
        "none",
        "none",
    )
    assert search(local=True, search="ddgs") == "ddgs"
    assert search(Blocking(Client(search="ddgs"), world.background), local=True) == "ddgs"
    (tmp_path / ".autodecision.toml").write_text('search = "ddgs"')
    del os.environ["AUTODECISION_SEARCH"]
    told = []
    in_project = Blocking(Client(notify=told.append), world.background)
    assert (search(in_project), search(in_project, local=True)) == ("ddgs", "none")
    assert "--search ddgs" in told[-1]
    (tmp_path / "library").mkdir()
    (tmp_path / "library" / "a.md").write_text("Halvard sells boats.")
    world.set(search="folder:library")
    assert search(local=True).startswith("folder:")


def test_what_was_local_stays_local_unless_a_model_is_named(world, ollama):
    local, other = (world.finish(Quick(question=QUESTION, local=True)).name for _ in range(2))
    hosted = world.finish(Quick(question=QUESTION, search="none")).name
    # As format 1 left them: bound to no endpoint, and searching the web even when local.
    shutil.rmtree(world.home / "runs" / hosted / "endpoints")
    path = world.home / "runs" / local / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"search": "ddgs"}))
    world.server.calls.clear()
    world.finish(Compare(first=local, second=other, existing=True))
    assert (world.server.calls, ollama.calls[-1].title) == ([], "ComparisonReply")
    add_decisions(world.home, decision("laptop", local=True))
    world.set(roles={"writer": CLAUDE, "extractor": CLAUDE})
    for request in (
        Compare(first=hosted, second=local, existing=True),
        Revise(run=local, change="New data: sales fell"),
        Review(entry=world.client.review("laptop")),
    ):
        for named, used in ([], MINE), ([MINE], MINE), ([CLAUDE], CLAUDE):
            preview = world.client.preview(request.model_copy(update={"model": named}))
            assert preview.models == [used], (request.protocol, named)
            assert used == CLAUDE or preview.search == "none"
    assert world.client.preview(Revise(run=local, tilt="risk", search="ddgs")).search == "ddgs"
    full = world.finish(Decide(question=QUESTION, iterations=1, search="none", ask="until-blocked"))
    assert world.read(full, "brief.json")["quick_run"]["run"] == hosted
    path.parent.with_name(hosted).joinpath("config.json").write_text(path.read_text())
    full = world.finish(Decide(question=QUESTION, iterations=1, search="none", ask="until-blocked"))
    assert world.read(full, "brief.json")["quick_run"] is None


def test_a_confidential_run_is_kept_from_webhooks_search_and_other_runs(world, heard):
    broke = world.server.on("ScopeReply", Failure(402, "no credit to weigh Halvard"))
    name = world.finish(
        Decide(question=QUESTION, iterations=1, confidential=True), expect="failed"
    ).name
    world.server.off(broke)
    world.client.retry(name)
    while gate := world.wait(name, expect=None).gate:
        eventually(lambda: any(each["event"] == "gate" for each in heard))
        world.client.answer(name, gate.unattended)
    eventually(lambda: heard[-1]["status"] == "done")
    assert {each["status"] for each in heard} == {"failed", "waiting", "done"}
    assert "halvard" not in json.dumps(heard).lower()
    assert world.client.get(name).summary[0] not in json.dumps(heard, ensure_ascii=False)
    assert world.read(name, "config.json")["search"] == "none"
    assert world.client.review(name).decision.question == QUESTION

    world.finish(Quick(question=QUESTION, confidential=True))
    later = Decide(question=QUESTION, iterations=1, search="none", recall=True, ask="until-blocked")
    brief = world.read(world.finish(later), "brief.json")
    assert (brief["facts"], brief["quick_run"]) == ([], None)


def test_all_that_builds_on_a_confidential_run_is_confidential(world, tmp_path):
    (file := tmp_path / "halvard.txt").write_text(QUESTION)
    batch = world.finish(Batch(file=file, quick=True, confidential=True))
    (row,) = world.client.batch_rows(batch.name)
    world.finish(Batch(file=file, quick=True, confidential=True))
    world.finish(Compare(first="Buy Halvard", second="Leave Halvard", confidential=True))
    world.finish(Revise(run=row.run, tilt="risk"))
    world.finish(Review(entry=world.client.review(row.run)))
    plain = world.finish(Quick(question="Hire?", search="none")).name
    world.finish(Compare(first=plain, second=row.run, existing=True))
    names = [each.name for each in (world.home / "runs").iterdir() if each.name != plain]
    assert len(names) == 9
    for name in names:
        config = world.read(name, "config.json")
        assert (config["confidential"], config["search"]) == (True, "none"), name
        assert "halvard" not in name and "hire" not in name
    with pytest.raises(BadInput, match="builds on a confidential one, and --search ddgs"):
        world.client.start(Revise(run=row.run, change="New data: x", search="ddgs"))
    with pytest.raises(BadInput, match="this revise gathers none"):
        world.client.start(Revise(run=row.run, tilt="risk", recall=True))


def test_a_named_web_search_contradicts_confidential(world, command):
    refused = command("quick", QUESTION, "--confidential", "--search", "anthropic", expect=1)
    assert "is confidential, and --search anthropic would send" in refused.err
    assert not (world.home / "runs").exists()
    add_decisions(world.home, decision("run-0a1b", confidential=True))
    searching = Blocking(Client(search="ddgs"), world.background)
    assert searching.preview(Review(entry=searching.review("run-0a1b"))).search == "none"


def test_a_reminder_and_a_backtest_leave_out_a_confidential_decision(world, heard):
    add_decisions(world.home, decision("run-0a1b", QUESTION, confidential=True))
    world.client.create_schedule("discreet", cron="0 0 29 2 *")
    try:
        world.client.trigger_schedule("discreet")
        (message,) = eventually(lambda: heard)
    finally:
        world.client.delete_schedule("discreet")
    assert (message["due"], message["items"][0]["run"]) == (3, "run-0a1b")
    assert not any(word in json.dumps(message) for word in ("Halvard", "Sign-ups", "Go ahead"))
    assert QUESTION in [each.statement for each in world.client.due()]

    world.client.record_outcome("run-0a1b", chose="H1")
    world.client.resolve("run-0a1b", "F1", "yes")
    backtest = Backtest(path="journal", forecasters=["single"], keep_known=True)
    with pytest.raises(BadInput, match="1 confidential"):
        world.client.preview(backtest)
    assert world.client.preview(backtest.model_copy(update={"confidential": True})).calls == 1


def test_no_file_of_a_project_can_ask_for_recall(world, command, tmp_path):
    (tmp_path / "plan.yaml").write_text("question: Hire?\nrecall: true\n")
    assert "may not set recall" in command("run", "--plan", "plan.yaml", expect=1).err
    (tmp_path / ".autodecision.toml").write_text("recall = true")
    assert "Unknown setting 'recall'" in command("quick", "Hire?", expect=1).err


@pytest.mark.parametrize("wait", [False, True])
def test_the_tribunal_keeps_no_context_while_it_is_off(world, wait):
    world.set(gate_timeout_seconds=0.01)
    asked = TribunalQuestion(question="Rename it?", context="Halvard is for sale.")
    assert world.client.tribunal(asked, wait=wait).verdict == "defer"
    stored = b"".join(files_under(world.home).values())
    assert b"Rename it?" in stored
    assert b"Halvard" not in stored


def test_a_webhook_hears_no_text_of_a_local_run(world, ollama, heard):
    world.finish(Quick(question=QUESTION, local=True, name="neutral"))
    eventually(lambda: heard and heard[-1]["status"] == "done")
    assert "halvard" not in json.dumps(heard).lower()


def test_a_quick_run_on_other_documents_enters_no_brief_unasked(world):
    (memo := world.folder / "memo.txt").write_text("Halvard costs $4,000 a month.")
    quick = world.finish(Quick(question=QUESTION, context=[memo])).name

    def quoted(**fields):
        fields |= {"iterations": 1, "search": "none", "ask": "until-blocked"}
        run = world.finish(Decide(question=QUESTION.lower(), **fields))
        return world.read(run, "brief.json")["quick_run"] and run.name

    assert quoted() is None
    assert quoted(recall=True) in world.client.delete(quick, dry_run=True).held_by
