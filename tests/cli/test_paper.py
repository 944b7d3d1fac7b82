"""How the paper is shown, rendered, summarized and published."""

import email
import email.policy
from pathlib import Path

import pytest
from mcp import Client as Agent

from autodecision import Client
from autodecision.analysis.paper.assembly import written_paper
from autodecision.mcp_server import build_server
from tests.support.briefs import sample_brief
from tests.support.pages import pdf_pages, store_run
from tests.support.papers import german_paper
from tests.support.warehouse import paper_reply, warehouse_brief, warehouse_dossier

ACTION, BRIEFS_ACTION = "Den Mietvertrag", "Do not cut prices"


@pytest.fixture
def folder():
    records = {"brief.json": sample_brief(), "paper.json": german_paper()}
    return store_run("DECISION-BRIEF.md", "# The brief\n", records=records)


def test_show_and_summarize_give_the_paper(folder, command):
    assert command("show", "sample").out == "# The brief\n"
    assert ACTION in command("show", "sample", "--paper").out
    assert "3,82: verletzt" in command("summarize", "sample").out


async def test_an_agent_reads_the_paper(folder):
    async with Agent(build_server(Client())) as agent:
        reply = await agent.call_tool("read_brief", {"run": "sample", "paper": True})
    assert ACTION in reply.content[0].text


def test_a_page_has_the_brief_after_the_paper_unless_told_otherwise(folder, command):
    command("render", "sample", "--to", "html")
    command("render", "sample", "--to", "html", "--paper")
    whole, alone = ((folder / f"DECISION-{n}.html").read_text("utf-8") for n in ("BRIEF", "PAPER"))
    assert whole.index(ACTION) < whole.index(BRIEFS_ACTION)
    assert ACTION in alone
    assert BRIEFS_ACTION not in alone
    assert command("render", "sample", "--to", "docx").out == f"{folder}/DECISION-PAPER.docx\n"
    assert "xlsx" in command("render", "sample", "--to", "xlsx", "--paper", expect=1).err


def test_an_edited_paper_is_shown_and_kept(folder, command):
    (own := folder / "DECISION-PAPER.md").write_text("# Edited\n")
    assert "stays as it is" in command("render", "sample", "--to", "md", "--paper").err
    assert command("show", "sample", "--paper").out == own.read_text() == "# Edited\n"


@pytest.mark.parametrize(
    ("document", "status", "reason"),
    [
        ("DECISION-BRIEF.md", "done", "has a brief but no decision paper"),
        ("DEBATE.md", "done", "Only run, quick and revise write"),
        (None, "failed", "is failed and has no decision paper"),
    ],
)
def test_a_run_without_a_paper_says_why(document, status, reason, command):
    store_run(document, "# Text\n", status=status, records={"brief.json": sample_brief()})
    for words in (["show", "--paper"], ["render", "--to", "docx"]):
        assert reason in command(*words, "sample", expect=1).err


@pytest.mark.parametrize(
    ("flags", "files"),
    [
        ([], ["DECISION-PAPER.md", "DECISION-BRIEF.md", "DECISION-BRIEF.pdf"]),
        (["--paper"], ["DECISION-PAPER.md", "DECISION-PAPER.pdf"]),
        (["--brief"], ["DECISION-BRIEF.md", "DECISION-BRIEF.pdf"]),
    ],
)
def test_a_folder_gets_the_paper_and_the_brief(flags, files, folder, command):
    sent = command("publish", "sample", "--to", "local", *flags, "--json").json
    assert sent["files"] == files
    pages = "".join(pdf_pages(Path(sent["url"], files[-1]).read_bytes()))
    assert ("Donotcutprices" in pages) is ("--paper" not in flags)


def test_a_mail_has_the_paper_as_its_text_and_warns_of_the_documents_it_cites(folder, command):
    sent = command("publish", "sample", "--to", "email", "--json").json
    draft = email.message_from_bytes(Path(sent["url"]).read_bytes(), policy=email.policy.default)
    assert ACTION in draft.get_body().get_content()
    assert "DECISION-PAPER.md quotes attached documents." in sent["warnings"]


def test_explain_takes_a_footnote_or_a_figure_as_it_is_printed(command):
    dossier = warehouse_dossier()
    brief = warehouse_brief(dossier)
    reasons = "It costs {model.H1.base}, over {model.H1.cash.limit} and {model.H3.cash.limit}."
    paper = written_paper(dossier, brief, paper_reply(reasons=reasons, downside="It is {D2.1}."))
    records = {"brief.json": brief, "paper.json": paper, "case.json": dossier.case}
    store_run("DECISION-BRIEF.md", "# The brief\n", records=records)
    base = next(each.shown for each in paper.figures if each.key == "model.H1.base")
    number = next(each.number for each in paper.footnotes if "D2" in each.tags)
    assert "80% is D2.1" in command("explain", "sample", str(number)).out
    assert f"model.H1.base is {base}" in command("explain", "sample", base).out
    limit = next(each.shown for each in paper.figures if each.key == "model.H1.cash.limit")
    assert "model.H3.cash.limit: H3" in command("explain", "sample", limit, expect=1).err
