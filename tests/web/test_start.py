import html
import re

import pytest

from autodecision.registry import public_protocols
from autodecision.settings import Settings
from autodecision.web import uploads, wording
from autodecision.web.request_fields import form_fields
from autodecision.web.upkeep import do_upkeep
from tests.support.journals import add_run
from tests.support.protocols import PROTOCOLS

HOSTILE = '</textarea><script>alert(1)</script>"><img src=x onerror=alert(1)>'
MEMO = ("memo.txt", b"Churn is 3% a month.")


def hidden_fields(response):
    """What a browser would send again from a page: the draft, its uploads, and the start button."""
    found = re.findall(r'name="(draft|kept|start)" value="([^"]*)"', response.text)
    return {name: [html.unescape(v) for n, v in found if n == name] for name, _ in found}


def test_every_field_of_every_protocol_has_words(tmp_path):
    for name, spec in public_protocols().items():
        fields = form_fields(spec.request, Settings(home=tmp_path))
        assert name in wording.PROTOCOLS
        assert all({e.name, f"{name}.{e.name}"} & wording.FIELDS.keys() for e in fields), name
        assert 1 <= sum(each.first for each in fields) <= 4, name


def test_a_run_starts_once_and_only_as_it_was_priced(world, web):
    typed = {"action": "Cut prices", "search": "none"}
    priced = web.post("/start/challenge", data=typed, files={"context": MEMO})
    assert "About $0." in priced.text and "Churn is 3% a month." in priced.text

    typed["action"] = "Cut prices by half"
    again = web.post("/start/challenge", data=typed | hidden_fields(priced))
    assert "nothing was started" in again.text
    assert not world.client.runs() and not world.server.calls

    for _ in range(2):
        started = web.post("/start/challenge", data=typed | hidden_fields(again))
        assert started.url.path == "/runs/cut-prices-by-half"
    (run,) = world.client.runs()
    assert [e["name"] for e in world.read(run, "config.json")["attachments"]] == ["memo.txt"]
    assert not list(world.home.glob("uploads/**/memo.txt"))


def test_deleting_a_run_leaves_the_uploads_of_an_open_form(world, web):
    typed = {"action": "Raise prices", "search": "none"}
    priced = web.post("/start/challenge", data=typed, files={"context": MEMO})
    add_run(world.home, "cut-prices")
    draft = uploads.Draft(world.client.session.store, world.client.session.owner, "")
    world.background.do(draft.finish("digest", "cut-prices"))

    assert "start forms that started no run" in world.client.delete("cut-prices").not_reached[0]

    assert world.background.do(draft.started("digest")) is None
    started = web.post("/start/challenge", data=typed | hidden_fields(priced))
    assert started.url.path == "/runs/raise-prices"
    assert world.read("raise-prices", "config.json")["attachments"][0]["name"] == "memo.txt"


def test_old_uploads_are_erased_and_a_form_left_open_takes_new_ones(world, web, monkeypatch):
    typed = {"action": "Cut prices", "search": "none", "draft": f"1000000000-{'a' * 32}"}
    priced = web.post("/start/challenge", data=typed, files={"context": MEMO})
    world.background.do(do_upkeep(world.client.inner))
    assert (
        "Churn is 3%"
        in web.post(
            "/start/challenge",
            data=typed
            | {name: value for name, value in hidden_fields(priced).items() if name != "start"},
        ).text
    )

    monkeypatch.setattr(uploads, "_KEPT_SECONDS", -1)
    world.background.do(do_upkeep(world.client.inner))
    assert not list(world.home.glob("uploads/*/*"))


def test_a_mistake_keeps_the_text_and_the_good_uploads(site, web, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_FILE_BYTES", 2**10)
    files = [("../../memo.txt", MEMO[1]), ("scan.pdf", b"%PDF-1.4 no"), ("big.txt", b"a" * 2000)]
    typed = {"question": HOSTILE, "iterations": "9"}
    page = web.post("/start/run", data=typed, files=[("context", each) for each in files])
    assert page.status_code == 400
    assert HOSTILE not in page.text and HOSTILE in html.unescape(page.text)
    assert "big.txt is over the limit" in page.text and "less than or equal to 5" in page.text
    assert re.search(r"[ >]scan\.pdf [^<]* It was left out", page.text)
    assert hidden_fields(page)["kept"] == ["context/memo.txt"]

    mended = {"question": "Cut prices?"} | hidden_fields(page)
    assert (
        "Churn is 3%" not in site.signed_in("ben@example.com").post("/start/run", data=mended).text
    )
    assert "Churn is 3%" in web.post("/start/run", data=mended).text

    monkeypatch.setattr(uploads, "_KEPT_SECONDS", -1)
    assert "memo.txt is no longer here" in web.post("/start/run", data=mended).text


def test_a_browser_cannot_name_a_file_of_the_server(world, web):
    (secret := world.folder / "secret.yaml").write_text("watch: [Salaries]")
    decision = "question,asked,outcome,decision,documents\nWill it?,2026-11-02,yes,Go?,"
    for protocol, field, table in [
        ("batch", "file", f"question,context\nGo?,{secret}"),
        ("batch", "file", f"question,context\nGo?,../../../../../../../..{secret}"),
        ("batch", "file", f"question,context\nGo?,{world.folder}"),
        ("batch", "file", f"question,template\nGo?,{secret}"),
        ("backtest", "path", f"{decision}{secret}"),
    ]:
        typed = {"forecasters": "single"}
        page = web.post(f"/start/{protocol}", data=typed, files={field: ("rows.csv", table)})
        assert "is not among your uploads" in page.text, table
    for field, value in [("template", secret), ("search", f"folder:{world.folder}")]:
        page = web.post("/start/run", data={"question": "Go?", field: str(value)})
        assert "Choose from the list" in page.text
    page = web.post("/start/run", data={"question": "Go?", "context": str(secret)})
    assert page.status_code == 200 and "What was read" not in page.text

    files = {"file": ("rows.csv", "question,context\nGo?,memo.txt"), "row_documents": MEMO}
    assert "Start the run" in web.post("/start/batch", files=files).text


@pytest.mark.slow
def test_every_protocol_starts_from_its_form(world, web):
    known = '{"question": "Will it ship?", "asked": "2026-11-02", "outcome": "yes"}'
    memo, question = {"context": MEMO}, {"question": "Should we cut prices?"}
    forms = {
        "run": (question, memo),
        "quick": (question, memo),
        "compare": ({"first": "Cut prices", "second": "Add a free plan"}, memo),
        "revise": ({"run": "run", "change": "Assume that the rival matches us"}, None),
        "ask": ({"run": "run", "question": "Why?"}, None),
        "challenge": ({"action": "Cut prices"}, memo),
        "debate": ({"topic": "Cut the price, or hold it?"}, memo),
        "consensus": ({"brief": "# Question\n\nOne queue or two?"}, None),
        "batch": ({"quick": "on"}, memo | {"file": ("list.txt", "Should we move?")}),
        "backtest": ({"forecasters": "single"}, {"path": ("known.jsonl", known)}),
    }
    assert forms.keys() == set(PROTOCOLS)
    for protocol, (typed, files) in forms.items():
        typed = typed | {"name": protocol, "search": "none", "ask": "until-blocked"}
        priced = web.post(f"/start/{protocol}", data=typed, files=files)
        assert priced.status_code == 200, re.findall(r'(?:alert|mistake)"[^>]*>(.*)<', priced.text)
        started = web.post(f"/start/{protocol}", data=typed | hidden_fields(priced))
        assert started.url.path == f"/runs/{protocol}"
        assert world.wait(protocol, expect=None).status in ("done", "unresolved"), protocol
        assert web.get(f"/runs/{protocol}").status_code == 200
