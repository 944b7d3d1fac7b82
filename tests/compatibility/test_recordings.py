"""What a release stored, waiting workflows included, opens whole in this version."""

import json
import re
import zipfile
from pathlib import Path

import pytest

from autodecision import Client
from autodecision.journal.events import read_event
from autodecision.store.folder import FolderStore
from tests.compatibility.homes import (
    FINISHED,
    RECORDINGS,
    UNFINISHED,
    holds,
    manifest_of,
    unpack_home,
)
from tests.compatibility.record import FAILED, WAITING
from tests.compatibility.record_histories import histories_in
from tests.support.environment import TEST_KEY
from tests.support.protocols import BASE

each_recording = pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.stem)


@each_recording
async def test_its_home_opens_whole_with_no_service(recording, tmp_path):
    home, client, waiting = unpack_home(recording, tmp_path), Client(), set()
    for folder in (home / "runs").iterdir():
        stored = json.loads((folder / "state.json").read_bytes())
        run = await client.get(folder.name)
        assert holds(run.model_dump(mode="json"), stored), run.name
        assert len(await client.logs(run.name)) >= len(list(folder.glob("calls/*.json")))
        document = await client.document(run.name)
        if run.document:
            assert document == (folder / run.document).read_text()
        if has_pooled := (folder / "iteration-1" / "effects-chains.json").exists():
            assert document, run.name
        if (run.document or has_pooled) and run.status != "failed":
            assert b"<h1" in (await client.render(run.name, "html")).content
        if run.status != "running":
            assert (await client.verify(run.name)).differences == [], run.name
        if run.gate:
            waiting.add(run.name)
            assert bool(await client.gate_details(run.name)) == bool(run.gate.detail_file)
        await assert_results_and_people_open(client, folder)
    assert waiting
    assert {run.name for run in await client.inbox()} == waiting
    for path in (home / "journal").glob("*.json"):
        assert is_in(await read_event(FolderStore(home), path.stem), path), path.name
    assert {each.decision.run for each in await client.journal()} == {
        json.loads(path.read_bytes())["run"] for path in home.glob("journal/decision.*.json")
    }


def is_in(record, path):
    return holds(record.model_dump(mode="json"), json.loads(path.read_bytes()))


async def assert_results_and_people_open(client, folder):
    run = folder.name
    if (folder / "paper.json").exists():
        assert is_in(await client.paper(run), folder / "paper.json"), run
    for path in folder.glob("tags/Q*.json"):
        assert (await client.explain(run, path.stem)).fact.computation, (run, path.stem)
    if (folder / "answer.json").exists():
        parent = (await client.get(run)).parent
        assert any(is_in(each, folder / "answer.json") for each in await client.answers(parent))
    if invited := list(folder.glob("invitations/*.json")):
        people = await client.invitations(run)
        assert len(people) == len(invited), run
        for path in folder.glob("invitations/answers/*.json"):
            assert any(each.answer and is_in(each.answer, path) for each in people), run
    shared = {json.loads(path.read_bytes())["person"] for path in folder.glob("shared/*")}
    for person in shared:
        assert (await client.for_person(person).get(run)).name == run


def test_the_first_home_keeps_its_results_and_its_failed_run_goes_on(world, command):
    unpack_home(FINISHED, world.folder)
    assert b"<svg" in world.client.render(BASE, "html").content
    assert "We held the price." in command("review", BASE).out
    assert world.client.backtest_report("backtest").forecasters["single"].n == 1
    assert WAITING in [run.name for run in world.client.inbox()]
    paid = len(list((world.home / "runs" / FAILED / "calls").glob("scope*")))
    world.wait(world.client.retry(FAILED).name)
    assert (paid, world.server.titled("ScopeReply")) == (1, [])


async def test_the_unfinished_home_is_as_its_manifest_says(tmp_path):
    unpack_home(UNFINISHED, tmp_path)
    client, runs = Client(), manifest_of(UNFINISHED)["runs"]
    for name, noted in runs.items():
        run = await client.get(name)
        assert run.status == noted["status"]
        assert (run.gate and {"id": run.gate.id, "kind": run.gate.kind}) == noted["gate"]
        assert [each.gate_id for each in run.course.decisions] == noted["answered"]
        assert [each.place for each in run.course.lost] == noted["lost"]
    assert {each["gate"]["kind"] for each in runs.values() if each["gate"]} == {
        *("reword", "queries", "no-evidence", "elicit", "iteration", "budget"),
        *("confirm", "reframe", "tie", "save", "defer"),
    }
    begun = [row.run for row in await client.batch_rows("batch") if row.run in runs]
    assert [runs[name]["status"] for name in begun] == ["done", "running"]


@pytest.mark.parametrize(
    "recording", sorted(Path(__file__).parent.glob("*.zip")), ids=lambda p: p.stem
)
def test_it_holds_no_key_and_no_path_of_a_working_machine(recording):
    private = re.compile(rb"(?<![\w-])/(?:work|root|home|Users|opt)/|" + TEST_KEY.encode())
    with zipfile.ZipFile(recording) as archive:
        contents = [archive.read(name) for name in archive.namelist()]
    # A history's JSON has its payloads in base64.
    contents += [e.SerializeToString() for each in histories_in(recording) for e in each.events]
    assert [found for content in contents for found in private.findall(content)] == []
