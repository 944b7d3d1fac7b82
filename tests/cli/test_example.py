"""The recorded example opens with no key and no server, is labelled, and is nobody's decision."""

import io
import re
import shlex
import zipfile

import pytest
from pypdf import PdfReader

from autodecision import BadInput, Client
from autodecision.client.example import EXAMPLE
from autodecision.journal.events import joins_journal
from autodecision.protocols.prepare import prepare
from autodecision.providers.catalog import DEFAULT_MODEL
from autodecision.schemas.revise import Revise
from autodecision.schemas.runs import CONFIG, EXAMPLE_NOTICE
from tests.support.cases import CASES

LABEL = "a fictional case"


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_prints_the_labelled_paper_and_starts_nothing(command, tmp_path):
    printed = command("example")
    assert EXAMPLE_NOTICE in printed.out
    assert printed.out == command("show", EXAMPLE, "--paper").out
    assert not (tmp_path / "home" / "service").exists()
    before = files_of(tmp_path / "home" / "runs")
    assert command("example").out == printed.out and files_of(tmp_path / "home" / "runs") == before


def test_what_it_suggests_works_and_is_labelled(command):
    suggested = {
        shlex.split(e)[1]: shlex.split(e)[1:] for e in command("example", "--json").json["try"]
    }
    assert {"show", "explain", "render", "evaluate", "verify"} <= suggested.keys()
    for name in ("show", "explain", "evaluate"):
        printed = command(*suggested[name])
        assert EXAMPLE_NOTICE in printed.out + printed.err
    page = PdfReader(command(*suggested["render"]).out.strip()).pages[0]
    assert LABEL in " ".join(page.extract_text().split())


@pytest.mark.parametrize("to", ["md", "html", "docx", "pptx", "xlsx"])
async def test_every_format_has_the_label(to):
    client = Client()
    content = (await client.render((await client.example()).name, to)).content
    if to.endswith("x"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    assert LABEL.encode() in content


async def test_it_names_no_model_and_no_cost():
    client = Client()
    run = await client.example()
    (masthead,) = re.findall(r".*Models: .*", await client.document(run.name))
    assert "Models: model-written replies, relayed" in masthead and "Cost" not in masthead
    assert run.cost_usd == 0 and LABEL in await client.summarize(run.name)


def test_it_is_no_decision_of_the_person(command):
    empty = [command(name, "--json").json for name in ("review", "due", "assumptions")]
    command("example")
    assert [command(name, "--json").json for name in ("review", "due", "assumptions")] == empty
    assert "journal keeps no" in command("review", EXAMPLE, expect=1).err


async def test_a_revision_needs_a_model_and_is_an_example_too():
    client = Client()
    await client.example()
    with pytest.raises(BadInput, match="no model to call"):
        await client.preview(Revise(run=EXAMPLE, tilt="risk"))
    request = Revise(run=EXAMPLE, tilt="risk", model=[DEFAULT_MODEL], search="none")
    config = (await prepare(client.session, request, install=False)).config
    assert config.example and not joins_journal(config)


async def test_a_run_of_the_same_name_is_left_alone():
    client = Client()
    folder = await client.session.folder((await client.example()).name)
    await folder.save(CONFIG, (await folder.load(CONFIG)).model_copy(update={"example": False}))
    with pytest.raises(BadInput, match="A run of yours"):
        await client.example()


def test_no_recording_names_a_machine_or_a_hosted_model():
    unwanted = re.compile(rb"/(tmp|home|root|Users)/|127\.0\.0\.1|localhost|gpt-|claude-|\"root\"")
    recordings = [case.recording for case in CASES.values() if case.recording.exists()]
    assert recordings
    for recording in recordings:
        with zipfile.ZipFile(recording) as archive:
            assert not [name for name in archive.namelist() if unwanted.search(archive.read(name))]
