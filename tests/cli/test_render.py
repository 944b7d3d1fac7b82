import os
import webbrowser
from pathlib import Path

import pytest

from autodecision import Client
from autodecision.errors import BadInput
from tests.support.briefs import sample_brief
from tests.support.pages import pdf_pages, store_run

STARTS = {"md": b"# Decision", "html": b"<!doctype", "pdf": b"%PDF", "xlsx": b"PK", "pptx": b"PK"}


@pytest.fixture
def folder():
    return store_run("DECISION-BRIEF.md", "# Kept\n", records={"brief.json": sample_brief()})


@pytest.mark.parametrize("to", STARTS)
def test_every_format_comes_from_the_brief(to, folder, command):
    path = Path(command("render", "sam", "--to", to, "--out", f"new/b.{to}", "--json").json["path"])
    assert path.read_bytes().startswith(STARTS[to])


def test_a_file_goes_to_the_runs_folder_unless_told_otherwise(folder, command):
    before = set(os.listdir())
    assert command("render", "sample", "--to", "html").out == f"{folder}/DECISION-BRIEF.html\n"
    assert (folder / "DECISION-BRIEF.html").is_file()
    assert set(os.listdir()) == before
    command("render", "sample", "--to", "html", "--out", ".")
    assert set(os.listdir()) - before == {"DECISION-BRIEF.html"}
    blocked = command("render", "sample", "--to", "md", "--out", "DECISION-BRIEF.html/a", expect=1)
    assert "cannot be written" in blocked.err


def test_a_runs_own_document_is_never_written_over(folder, command):
    own = folder / "DECISION-BRIEF.md"
    told = command("render", "sample", "--to", "md")
    assert (told.out, own.read_text()) == (f"{own}\n", "# Kept\n")
    assert "stays as it is" in told.err

    own.unlink()
    assert command("render", "sample", "--to", "md").err == ""
    assert own.read_bytes().startswith(STARTS["md"])


def test_another_protocols_document_has_a_pdf_and_no_slides(command):
    folder = store_run("DEBATE.md", "# Tabs?\n\n## Verdict\n\nSpaces.\n")
    command("render", "sample", "--to", "pdf")
    assert "VerdictSpaces" in pdf_pages((folder / "DEBATE.pdf").read_bytes())[0]
    assert "need a decision brief" in command("render", "sample", "--to", "pptx", expect=1).err


def test_a_failed_run_has_nothing_to_render(command):
    store_run(None, "", status="failed")
    assert "autodecision retry" in command("render", "sample", "--to", "html", expect=1).err


async def test_an_unknown_format_is_named(folder):
    with pytest.raises(BadInput, match="Unknown format 'odt'"):
        await Client().render("sample", "odt")


def test_open_hands_the_page_to_a_browser_or_says_that_there_is_none(folder, command, monkeypatch):
    asked = []
    monkeypatch.setattr(webbrowser, "open", asked.append)
    assert "No browser" in command("open", "sample").err
    assert asked == [(folder / "DECISION-BRIEF.html").as_uri()]


def test_publishing_the_summary_sends_that_page_and_its_pdf(folder, command):
    sent = command("publish", "sample", "--to", "local", "--summary", "--json").json
    assert sorted(os.listdir(sent["url"])) == sent["files"] == ["SUMMARY.md", "SUMMARY.pdf"]
    assert "starter plan" in Path(sent["url"], "SUMMARY.md").read_text(encoding="utf-8")
    [page] = pdf_pages(Path(sent["url"], "SUMMARY.pdf").read_bytes())
    assert "starterplan" in page
