"""No command replaces a file that a person made or edited."""

import asyncio
import json
import os
import shutil
from pathlib import Path

import pytest

from autodecision import Client, FileInTheWay
from tests.support.pages import store_run

WRITERS = {
    "a.html": ["render", "sample", "--to", "html", "--out", "a.html"],
    "DEBATE.md": ["render", "sample", "--to", "md", "--out", "."],
    "home/runs/sample/DEBATE.html": ["render", "sample", "--to", "html"],
    "sample/DEBATE.md": ["publish", "sample", "--to", "local"],
    "sample-debate.eml": ["publish", "sample", "--to", "email"],
    "c.html": ["calibration", "--html", "c.html"],
}


@pytest.fixture(autouse=True)
def run():
    return store_run("DEBATE.md", "# Tabs?\n\nSpaces.\n")


def another(run, name):
    shutil.copytree(run, copy := run.with_name(name), ignore=shutil.ignore_patterns("written"))
    (copy / "DEBATE.md").write_text(f"# {name}\n")
    state = json.loads((run / "state.json").read_text())
    (copy / "state.json").write_text(json.dumps(state | {"name": name}))


@pytest.mark.parametrize("name", WRITERS)
def test_its_own_output_is_replaced_until_a_person_edits_it(name, run, command):
    path, words = Path(name), WRITERS[name]
    command(*words)
    (run / "DEBATE.md").write_text("# Tabs?\n\nOverridden.\n")
    command(*words)
    assert b"Overridden" in path.read_bytes() or words[0] == "calibration"

    path.write_bytes(edited := path.read_bytes() + b"My note")
    assert "--force" in command(*words, expect=1).err
    assert path.read_bytes() == edited
    command(*words, "--force")
    assert b"My note" not in path.read_bytes()


@pytest.mark.parametrize("name", sorted(WRITERS.keys() - {"DEBATE.md"}))
def test_a_persons_file_stays_and_nothing_is_written_beside_it(name, command):
    (path := Path(name)).parent.mkdir(exist_ok=True)
    path.write_text("mine")
    before = os.listdir(path.parent)
    assert f"{name} exists" in command(*WRITERS[name], expect=1).err
    assert (path.read_text(), os.listdir(path.parent)) == ("mine", before)


def test_runs_that_share_a_folder_each_keep_a_name(run, command):
    another(run, "other")
    for flags in ([], [], ["--force"]):
        for name, file in {"sample": "DEBATE.md", "other": "DEBATE-other.md"}.items():
            told = command("render", name, "--to", "md", "--out", ".", *flags)
            assert Path(told.out.strip()).name == file
            assert Path(file).read_text() == (run.with_name(name) / "DEBATE.md").read_text()
    assert "was taken" in told.err
    command("render", "other", "--to", "md", "--out", "DEBATE.md", expect=1)


async def test_links_lead_to_no_loss():
    Path("mine.md").write_text("mine")
    for link, target in {"link.md": "mine.md", "dangling.md": "nowhere.md"}.items():
        Path(link).symlink_to(target)
        with pytest.raises(FileInTheWay):
            await Client().render_to_file("sample", "md", link)
    assert Path("mine.md").read_text() == "mine"
    assert not Path("nowhere.md").exists()


async def test_an_empty_file_and_a_pipe_hold_nothing_to_lose():
    Path("empty").touch()
    await Client().render_to_file("sample", "md", "empty")
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    await Client().render_to_file("sample", "md", "pipe")
    assert os.read(reader, 99) == Path("empty").read_bytes() == b"# Tabs?\n\nSpaces.\n"
    os.close(reader)


def test_open_shows_the_run_and_keeps_an_edited_page(run):
    (run / "DEBATE.html").write_text("mine")
    page = Path(asyncio.run(Client().render_for_browser("sample")).path)
    assert page.is_relative_to(run)
    assert "Spaces." in page.read_text()
    assert (run / "DEBATE.html").read_text() == "mine"


def test_nothing_of_a_run_is_kept_in_the_home_outside_its_folder(run, command):
    for words in WRITERS.values():
        command(*words)
    shutil.rmtree(run)
    for path in Path("home").rglob("*"):
        found = str(path).encode() + (path.read_bytes() if path.is_file() else b"")
        assert b"sample" not in found and b"Tabs" not in found
