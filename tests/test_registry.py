"""A line in the table and a record are all that the shared code needs to serve a protocol."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import autodecision
from autodecision import worker
from autodecision.cli.command_table import command_modules
from autodecision.errors import BadInput
from autodecision.mcp_server import build_server
from autodecision.registry import PROTOCOLS, get_protocol, load_module
from autodecision.schemas.base import File
from autodecision.store.runs import seal
from tests.support import probe
from tests.support.protocols import PROTOCOLS as PUBLIC
from tests.support.protocols import request_for

WORD = File("word.json", probe.Word)


@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_line_leads_to_a_record_a_workflow_and_a_command(name):
    entry = PROTOCOLS[name]
    assert get_protocol(name).request.protocol == name
    assert name in [getattr(e, "__temporal_workflow_definition").name for e in worker.workflows()]
    if entry.command:
        assert callable(getattr(load_module(entry.command), name)) and entry.help
        assert command_modules()[name] == entry.command, "Another command has this name."
    if entry.shortcut:
        assert load_module(entry.shortcut).run_without_parser(["--help"]) is False
    if checks := get_protocol(name).checks:
        assert all(map(callable, checks().values()))


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_protocol_has_a_description_for_agents_and_a_sample(name, tmp_path):
    request = get_protocol(name).request
    assert request.__doc__
    assert type(request_for(name, "sample", tmp_path)) is request


def test_an_unknown_protocol_is_named():
    with pytest.raises(BadInput, match=r"no protocol 'poll'\. There are: run, quick"):
        get_protocol("poll")


def test_asking_for_one_record_imports_no_other_protocol_and_no_check():
    script = (
        "import sys, autodecision.registry as r; r.get_protocol('challenge'); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    modules = {f"autodecision{entry.module}" for entry in PROTOCOLS.values()}
    assert loaded & modules == {"autodecision.protocols.challenge"}
    assert not {"temporalio", "autodecision.verification"} & loaded


def test_no_code_compares_a_protocol_with_a_name():
    switch = re.compile(r"\bprotocol (==|!=|in|not in) [(\[{]?\"|match \S*protocol:")
    root = Path(autodecision.__file__).parent
    found = {
        p.relative_to(root).as_posix()
        for p in root.rglob("*.py")
        if switch.search(p.read_text("utf-8"))
    }
    # The loop's own steps serve both `run` and `quick`.
    assert found <= {"activities/loop/brief.py"}


def test_the_probe_gets_every_face_from_its_line_and_its_record(world, command, monkeypatch):
    async def check(audit):
        audit.compare(WORD.path, (await audit.folder.load(WORD)).word, "yes", "the probe gives")

    async def delivery(folder, state):
        word, out = (await folder.load(WORD)).word, world.folder / "word.txt"
        return lambda: out.write_text(word) and out

    async def design(session, request):
        files = {WORD.path: b'{"word": "maybe"}', "PROBE.md": b"Maybe."}
        return replace(await probe.design(session, request), files=files)

    record = replace(
        probe.PROTOCOL,
        design=design,
        document="PROBE.md",
        result=WORD,
        is_unresolved=lambda result: result.word == "maybe",
        checks=lambda: {"The word": check},
        findings=lambda result: {"recommendation": f"Say {result.word}"},
        delivery=delivery,
    )
    monkeypatch.setattr(probe, "PROTOCOL", record)

    assert re.search(r"probe +Try the engine", command("--help").out)
    tools = world.background.do(build_server(world.client.inner).list_tools())
    assert "gate" in {t.name: t for t in tools}["start_probe"].input_schema["properties"]
    assert command("probe", "--name", "p", "--json").json["result"] == {"word": "maybe"}
    assert (world.folder / "word.txt").read_text() == "maybe"
    assert world.client.review("p").decision.recommendation == "Say maybe"

    folder = world.background.do(world.client.session.folder("p"))
    world.background.do(seal(folder, ["PROBE.md"]))
    assert [each.file for each in world.client.verify("p").differences] == [WORD.path]
    (world.home / "runs/p/state.json").write_text("")
    rebuilt = world.client.get("p")
    assert (rebuilt.status, rebuilt.document) == ("unresolved", "PROBE.md")
