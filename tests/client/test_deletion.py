"""`delete`, on a Temporal server that counts as a cluster. service/ has the local one."""

import json
import threading
import zipfile

import pytest

from autodecision import BadInput, Client, DamagedFile, StoreUnavailable, UnknownRun, cluster
from autodecision.cli import output
from autodecision.cli.runs import _describe
from autodecision.client.deletion import until_deleted
from autodecision.schemas import Backtest, Batch, Compare, Decide, Quick, Revise, TribunalQuestion
from autodecision.store.folder import FolderStore
from tests.support.ballots import seats_answer
from tests.support.environment import eventually
from tests.support.journals import add_decisions, add_plugin_runs, decision
from tests.support.model_server import Failure, Reply
from tests.support.protocols import request_for
from tests.support.traces import traces

SECRET = "Should we buy Zorblax Ltd?"
NAME = "should-we-buy-zorblax-ltd"


def quick(world, question=SECRET, **fields):
    return world.finish(Quick(question=question, ask="until-blocked", **fields))


def workflows(world):
    async def listed():
        query = f"TaskQueue = '{cluster.task_queues(world.client.settings.task_queue)[0]}'"
        return {each.id async for each in (await cluster.connect()).list_workflows(query)}

    return world.background.do(listed())


def batch_of(world, *questions, expect="done", **fields):
    (path := world.folder / "rows.txt").write_text("\n".join(questions))
    run = world.finish(Batch(file=path, quick=True, at_once=1, **fields), expect=expect)
    return run, [row.run for row in world.client.batch_rows(run.name)]


def test_nothing_is_left_of_a_run_and_another_is_whole(world, command):
    (memo := world.folder / "memo.md").write_text("The price of Quuxcorp is $4M.")
    other, run = quick(world, "Should we hire?"), quick(world, context=[memo])
    world.client.record_outcome(run.name, "It went to Plughville.")
    world.client.propose(run.name)
    world.client.runs()
    (world.home / "journal" / ".partial-killed").write_text(json.dumps({"run": NAME}))
    words = ("Zorblax", "Quuxcorp", "Plughville")
    before = {path.split("/")[0] for path in traces(world.home, *words)}
    assert before == {"runs", "journal", "cache", "quick-runs"}

    deletion = command("delete", NAME, "--yes", "--json").json

    assert (deletion["deleted"], deletion["with_runs"]) == (True, [f"review-{NAME}"])
    assert "cluster's database files" in " ".join(deletion["not_reached"])
    assert traces(world.home, *words) == []
    eventually(lambda: workflows(world) == {other.name}, every=0.3)
    assert [each.decision.run for each in world.client.journal()] == [other.name]
    assert world.client.verify(other.name).ok
    assert quick(world).name == NAME


def test_it_asks_first_and_takes_a_prefix_only_when_it_can_show_the_run(
    world, command, monkeypatch
):
    quick(world)
    assert "Add --yes" in command("delete", NAME, expect=1).err
    assert f"is the start of {NAME}" in command("delete", "should", "--yes", expect=1).err
    assert SECRET in command("delete", "should", "--dry-run").out
    assert "There is no run" in command("delete", "../x", "--yes", expect=1).err
    monkeypatch.setattr(output, "interactive", lambda: True)
    monkeypatch.setattr(output, "prompt", lambda *_: "n")
    declined = command("delete", "should")
    assert (NAME in declined.err, declined.out) == (True, "Nothing was deleted.\n")
    assert world.client.verify(NAME).ok

    monkeypatch.setattr(output, "prompt", lambda *_: "y")
    assert f"Deleted {NAME}" in command("delete", "should").out
    assert traces(world.home, "Zorblax") == []


def test_a_step_in_flight_writes_neither_the_folder_back_nor_into_its_successor(world):
    release = threading.Event()
    held = world.server.on("*", Reply({"secret": "Plughville"}, hold=release))
    world.client.start(Quick(question=SECRET, name="deal"))
    eventually(lambda: world.server.count)
    watching = world.background.submit(world.client.inner.wait("deal"))

    world.client.delete("deal")
    world.server.off(held)
    successor = world.client.start(Quick(question="Hire?", name="deal", ask="until-blocked"))
    watching.cancel()
    release.set()

    assert world.client.verify(world.wait(successor.name).name).ok
    assert traces(world.home, "Zorblax", "Plughville") == []


def test_a_waiting_run_leaves_the_inbox_and_the_tribunals_log(world):
    world.set(tribunal="binding", tribunal_seconds=150)
    seats_answer(world.server)
    verdict = world.client.tribunal(TribunalQuestion(question="Sort Zorblax's list by name?"))
    world.finish(Decide(question=SECRET), expect="waiting")
    assert {"inbox", "tribunal"} <= {path.split("/")[0] for path in traces(world.home, "Zorblax")}
    for name in (NAME, verdict.run):
        world.client.delete(name)
    assert traces(world.home, "Zorblax") == world.client.inbox() == []


@pytest.mark.parametrize("protocol", ["compare", "batch", "consensus"])
def test_its_members_and_look_ups_go_with_it(world, protocol):
    fields = {"quick": True, "rows": 2} if protocol == "batch" else {}
    run = world.finish(request_for(protocol, "zorblax", world.folder, **fields), expect=None)
    if protocol == "compare":
        with pytest.raises(BadInput, match="To delete both: autodecision delete zorblax"):
            world.client.delete("zorblax.a")
    deletion = world.client.delete(run.name)
    assert len(deletion.with_runs) == (0 if protocol == "consensus" else 2)
    assert traces(world.home, "Zorblax") == []
    assert list(world.home.glob("consensus-briefs/*")) == []
    eventually(lambda: not workflows(world), every=0.3)


def test_a_row_leaves_every_batch_that_lists_it_and_the_batch_goes_on(world):
    world.server.on(
        "SeatReply", lambda call: Failure(400, "no Zorblax") if "Zorblax" in call.prompt else None
    )
    first, (kept, row) = batch_of(world, "Hire?", SECRET, expect="failed")
    second, _ = batch_of(world, "Hire?", SECRET, expect="failed")
    (world.home / "runs" / first.name / "BATCH.html").write_text(world.read(first, "BATCH.md"))
    assert "Zorblax" in first.error

    assert world.client.delete(row).batches == [first.name, second.name]

    assert traces(world.home, "Zorblax") == []
    world.server.calls.clear()
    again = world.wait(world.client.retry(second.name).name)
    assert (world.server.calls, again.spent) == ([], second.spent)
    # The second batch found this row done, and did not start it.
    assert world.client.delete(second.name).with_runs == []
    assert world.client.verify(kept).ok


def test_a_row_of_a_live_batch_is_refused_with_the_way_to_delete_it(world):
    (path := world.folder / "rows.txt").write_text(f"{SECRET}\nHire?")
    request = Batch(file=path, quick=True, at_once=1, ask="every-step")
    batch = world.finish(request, expect="waiting").name
    world.client.answer(batch, "go")
    eventually(lambda: (gate := world.client.get(batch).gate) and "run 2" in gate.question)
    row = world.client.batch_rows(batch)[0].run
    with pytest.raises(BadInput, match=f"autodecision cancel {batch}"):
        world.client.delete(row)
    assert world.client.delete(batch).with_runs == [row]
    assert traces(world.home, "Zorblax") == []


def test_it_names_the_runs_that_took_its_text_and_leaves_them(world):
    run, other = quick(world, name="deal"), quick(world, "Should we hire?", name="dea")
    world.finish(Revise(run=run.name, change="It is cheaper", name="again", ask="until-blocked"))
    world.finish(Compare(first=run.name, second=other.name, existing=True, name="both"))
    receipt = {"posts": [{"id": "1", "url": "https://gist.example/1"}]}
    (world.home / "runs/deal/published").mkdir()
    (world.home / "runs/deal/published/a.json").write_text(json.dumps(receipt))

    deletion = world.client.delete("deal")

    assert deletion.held_by == ["again", "both"]
    assert "Published at https://gist.example/1" in deletion.not_reached
    assert "Published at" in _describe(deletion)
    assert {each.name for each in world.client.runs()} == {"dea", "again", "both"}


def test_deleting_again_finishes_from_wherever_it_was_interrupted(world, monkeypatch):
    batch, _ = batch_of(world, SECRET, "Should we sell Zorblax?", name="zorblax")
    delete, allowed = FolderStore.delete, 0

    async def delete_a_few(store, key):
        nonlocal allowed
        if await store.get(key) is not None and (allowed := allowed - 1) < 0:
            raise StoreUnavailable("The disk is gone.")
        await delete(store, key)

    monkeypatch.setattr(FolderStore, "delete", delete_a_few)
    interruptions = 0
    while traces(world.home, "Zorblax"):
        allowed = 3
        try:
            world.client.delete(batch.name)
        except StoreUnavailable as error:
            assert "To finish: autodecision delete zorblax" in str(error)
            interruptions += 1
            with pytest.raises(DamagedFile, match="is being deleted"):
                world.client.get(batch.name)
    assert interruptions > 10

    async def removed():  # A cluster removes workflows a moment after it is asked to.
        queue = world.client.settings.task_queue
        await until_deleted(await cluster.connect(), queue, [batch.name])

    world.background.do(removed())
    with pytest.raises(UnknownRun):
        world.client.delete(batch.name)


def test_an_export_leaves_out_a_run_that_is_partly_deleted(world, monkeypatch):
    quick(world)

    async def interrupted(*_):
        raise StoreUnavailable("The disk is gone.")

    monkeypatch.setattr("autodecision.client.deletion._erase_files", interrupted)
    with pytest.raises(StoreUnavailable):
        world.client.delete(NAME)
    world.client.export_archive(world.folder / "all.zip")
    assert not [n for n in zipfile.ZipFile(world.folder / "all.zip").namelist() if NAME in n]


def test_a_damaged_run_and_one_whose_folder_was_removed_by_hand_can_be_deleted(world):
    quick(world), quick(world, "Should we sell Zorblax?", name="sale")
    for name in ("config.json", "state.json"):
        (world.home / "runs" / NAME / name).write_text("")
    next(world.home.glob(f"journal/decision.{NAME}*")).write_text("")
    (world.home / "runs" / "sale").rename(world.folder / "removed")
    for name in (NAME, "sale"):
        world.client.delete(name)
    assert traces(world.home, "Zorblax") == []


def test_a_run_of_the_plugins_leaves_its_files_too(world):
    add_plugin_runs(world.home)
    assert {"journal.jsonl", "assumptions.jsonl"} <= set(traces(world.home, "old-pricing"))
    world.client.delete("old-pricing")
    assert traces(world.home, "old-pricing") == []
    assert [each.name for each in world.client.runs()] == ["unlogged"]


def test_another_machines_index_forgets_the_run_when_it_next_looks(world):
    quick(world)
    colleague = Client(world.folder / "colleague", store=str(world.home))
    assert world.background.do(colleague.runs())
    assert traces(world.folder / "colleague", "Zorblax")
    world.client.delete(NAME)
    assert world.background.do(colleague.runs()) == []
    assert traces(world.folder / "colleague", "Zorblax") == []


def test_a_scheduled_backtest_of_the_journal_keeps_no_copy(world):
    add_decisions(world.home, decision("run-0a1b", "Should we buy Zorblax?"))
    world.client.record_outcome("run-0a1b", chose="H1")
    world.client.resolve("run-0a1b", "F1", "yes")
    backtest = Backtest(path="journal", forecasters=["single"], keep_known=True)
    world.client.create_schedule("scores", backtest, cron="0 0 29 2 *")
    assert any("schedules" in path for path in traces(world.home, "Zorblax"))
    world.client.delete("run-0a1b")
    left = traces(world.home, "Zorblax")
    world.client.delete_schedule("scores")
    assert not left
