"""Text stays text, through every protocol and in every locale."""

import email
import email.policy
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from autodecision.logs import CONTROL
from tests.support import random_replies
from tests.support.protocols import BASE, PROTOCOLS, finish_base, request_for

HOSTILE = "é\x1b[2J\x9b\x07 <img src=x onerror=y> ![i](http://a.example/i) [l](javascript:y)"
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def markup_in(markdown):
    """The HTML, images and named links that a viewer would act on."""
    parser = MarkdownIt().enable("table")
    parser.validateLink = lambda _: True
    tokens = [each for top in parser.parse(markdown) for each in (top, *(top.children or ()))]
    return [
        each.content or each.attrs
        for each in tokens
        if each.type in ("html_inline", "html_block", "image", "link_open")
        and each.markup != "autolink"
        and not each.content.startswith("<!-- validator-refs")
    ]


def hostile(request):
    """The request with hostile text in its question, whether that is a field or in a file."""
    fields = request.model_dump()
    for name in fields.keys() & {"brief", "file", "path"}:
        path = Path(fields[name])
        text = json.dumps(HOSTILE)[1:-1] if name == "path" else HOSTILE
        path.write_text(path.read_text().replace("odd", f"odd {text}"), encoding="utf-8")
    asked = fields.keys() & {"question", "action", "first", "change", "topic", "changed"}
    asked -= {"first"} if "brief" in fields else set()
    return request.model_copy(update={name: f"{fields[name]} {HOSTILE}" for name in asked})


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_hostile_questions_and_replies_stay_text(protocol, world, command, monkeypatch):
    monkeypatch.setattr(random_replies, "AWKWARD", [f"{n} {HOSTILE}" for n in range(20)])
    world.server.awkward = 0.7
    request = hostile(request_for(protocol, "odd", world.folder))
    if BASE in dict(request).values():
        finish_base(world)
    run = world.finish(request, expect=None)
    assert run.status in ("done", "unresolved"), (run.error, run.gate)

    # brief.md is the person's own file, as it was given.
    pages = [path for path in world.home.glob("runs/**/*.md") if path.name != "brief.md"]
    texts = {str(path): path.read_bytes().decode() for path in pages}
    texts["summary"] = world.client.summarize("odd")
    assert protocol == "backtest" or any("onerror" in text for text in texts.values())
    for name, text in texts.items():
        assert (name, markup_in(text), CONTROL.findall(text)) == (name, [], [])

    for words in (["show", "odd"], ["logs", "odd"], ["list"], ["review"]):
        printed = command(*words)
        assert not CONTROL.search(printed.out + printed.err), words
    page = world.client.render("odd", "html").content.decode()
    assert "<img src=x" not in page and not CONTROL.search(page)
    sent = world.client.publish("odd", "email", summary=True)
    draft = email.message_from_bytes(Path(sent.url).read_bytes(), policy=email.policy.default)
    assert not CONTROL.search(sent.title + draft["Subject"])


def test_commands_take_accents_under_an_ascii_locale(world, monkeypatch):
    Path("coûts.md").write_text("Le coût est de 5 €.", encoding="utf-8")
    for name, value in ASCII_LOCALE.items():
        monkeypatch.setenv(name, value)
    run = world.json("quick", "Fermer le café?", "--context", "coûts.md", "--unattended")
    assert (run["name"], run["question"]) == ("fermer-le-café", "Fermer le café?")
    world.cli("render", "fermer-le-café", "--to", "md", "--out", "résumé.md")
    assert "Fermer le café?" in Path("résumé.md").read_text(encoding="utf-8")
    assert "Fermer le café?" in world.cli("list").stdout


def test_a_program_takes_accents_under_an_ascii_locale(world):
    Path("coûts.md").write_text("Faut-il fermer le café?", encoding="utf-8")
    Path("program.py").write_text(
        """
import asyncio, sys
from autodecision import Client
from autodecision.schemas import Consensus

async def main():
    assert sys.getfilesystemencoding() == "ascii"
    client = Client()
    asked = Consensus(brief="coûts.md", context=["coûts.md"], name="café", out="é", max_turns=2)
    await client.wait((await client.start(asked)).name)
    await client.deliver("café")
    assert [run.name for run in await client.runs()] == ["café"]
    await client.render_to_file("caf", "html", "résumé.html")
    await client.publish("café", "local", "publié")
    assert (await client.export_archive("é.zip")).runs == 1
    await client.import_archive("é.zip")

asyncio.run(main())
""",
        encoding="utf-8",
    )

    subprocess.run([sys.executable, "program.py"], env=os.environ | ASCII_LOCALE, check=True)
    for name in ("é/DECISION.md", "résumé.html", "publié/café/DECISION.md"):
        assert "fermer le café" in Path(name).read_text(encoding="utf-8")
    assert Path("é.zip").is_file()
