"""The paper, its sources, the sliders, questions, downloads and outcomes, over HTTP."""

import re
from html import unescape
from html.parser import HTMLParser

from autodecision.reports.html.embedded import embedded_paper
from autodecision.schemas.evidence import KeyedFigure
from tests.compatibility.homes import FINISHED, unpack_home
from tests.support.briefs import HOSTILE, hostile_brief, sample_brief
from tests.support.journals import add_decisions, decision
from tests.support.pages import store_run
from tests.support.papers import hostile_paper, warehouse_paper

PAGES = ("paper", "brief", "what-if", "formulas", "questions", "downloads", "outcome")


def words(html):
    return " ".join(unescape(re.sub("<[^>]*>", "", html)).split())


def active_parts(html):
    """What the content policy would block, or what hostile text would bring in."""
    found = []

    def look(tag, pairs):
        attributes = dict(pairs)
        if tag in ("img", "style") or (tag == "script" and "src" not in attributes):
            found.append(tag)
        found.extend(name for name in attributes if name == "style" or name.startswith("on"))
        found.extend(v for v in attributes.values() if (v or "").startswith("javascript:"))

    parser = HTMLParser()
    parser.handle_starttag = look
    parser.feed(html)
    return found


def test_a_figure_links_to_the_key_that_was_cited_and_a_like_number_does_not():
    figures = [
        KeyedFigure(key="D21.1", tag="D21", value=5, shown="5%"),
        KeyedFigure(key="D22.4", tag="D22", value=-5, shown="-$5"),
    ]
    reasons = "Is 5% much? It is 5% (estimate) [D21], not 15% [D21] or 5% [D23]\U000f0000."
    changes = {"reasons": reasons, "action": "Pay -$5 [D22]", "figures": figures}

    html = embedded_paper(warehouse_paper().model_copy(update=changes), " ".join)

    links = re.findall(r'(\w+) <a class="keyed" href="(.*?)" data-source>(.*?)</a>', html)
    assert links == [("Pay", "D22.4", "-$5"), ("is", "D21.1", "5%")]
    assert max(html) < "\U000f0000"


def test_hostile_text_is_inert_on_every_page(web):
    records = {"brief.json": hostile_brief(), "paper.json": hostile_paper()}
    store_run("DECISION-BRIEF.md", "# Brief", records=records)
    hostile = {"set.margin": HOSTILE, f"set.{HOSTILE}": "1", "key": ["C3", HOSTILE]}
    web.post("/runs/sample/outcome", data={"text": HOSTILE})

    for part in (*PAGES, "source", "revise"):
        reply = web.get(f"/runs/sample/{part}", params=hostile)
        assert reply.status_code == (400 if part == "revise" else 200), part
        assert active_parts(reply.text) == [], part
        assert "&lt;img src=x" in reply.text or part in ("questions", "downloads"), part
    result = web.get("/runs/sample/what-if/result?set.margin=50%25").json()
    assert "&lt;img src=x" in result["html"] and active_parts(result["html"]) == []
    saved = web.get("/runs/sample/download?to=html")
    assert saved.headers["content-disposition"].startswith("attachment;")


def test_a_setting_is_worked_out_with_no_model_and_a_bad_one_gives_no_figures(web, world):
    store_run("DECISION-BRIEF.md", "# Brief", records={"brief.json": sample_brief()})

    def tried(**settings):
        fields = {f"set.{name}": value for name, value in settings.items()}
        return web.get("/runs/sample/what-if/result", params=fields).json()

    assert tried()["tone"] == "" and "is best on the numbers" in tried()["verdict"]
    for option in sample_brief().evaluation.options.values():
        assert option.shown("base", sample_brief().evaluation.unit) in tried()["html"]
    moved = tried(volume_gain="100%")
    assert moved["tone"] == "changed" and moved["verdict"].startswith("The best option changes")
    assert "$1.68M" in moved["html"]  # 4.2M * (0.6 * 2 - 0.8)
    bad = tried(volume_gain="100%", margin="80")
    assert list(bad["mistakes"]) == ["margin"] and "$" not in bad["html"]
    assert world.server.calls == []


def test_runs_of_format_1_have_their_pages(web, world, tmp_path):
    unpack_home(FINISHED, tmp_path)

    for part in PAGES:
        assert web.get(f"/runs/base/{part}").status_code == 200, part
    brief = web.get("/runs/base/paper").text
    assert "no two-page paper" in brief
    for fact in {each.verified: each for each in world.client.brief("base").facts}.values():
        source = f"/runs/base/source?key={fact.tag}"
        assert f'href="{source}"' in brief
        assert ("<mark>" if fact.verified else "Unverified") in web.get(source).text
    assert 'class="document"' in web.get("/runs/debate/paper").text
    assert "has no decision model" in web.get("/runs/debate/what-if").text
    assert "nothing to read" in web.get("/runs/failed-for-credit/paper").text
    assert "nothing to record" in web.get("/runs/backtest/outcome").text


def test_an_outcome_is_kept_after_a_mistake_and_proposals_count_once_confirmed(web, world):
    add_decisions(world.home, decision("cut"))

    reply = web.post("/runs/cut/outcome", data={"text": "Sales rose.", "chose": "H9"})

    assert reply.status_code == 400 and "Unknown option" in reply.text
    assert "Sales rose.</textarea>" in reply.text and world.client.review("cut").outcomes == []
    found = {"claim": "F1", "quotation": "Sign-ups rose", "came_true": "yes"}
    world.server.on("ReviewReply", {"chosen": "H1", "findings": [found]})
    proposed = web.post("/runs/cut/outcome/propose", data={"text": "Sign-ups rose by 12%."})
    assert 'value="F1 yes"' in proposed.text and world.client.review("cut").settled == []
    web.post("/runs/cut/outcome/confirm", data={"chose": "H1", "settled": ["F1 yes", "A1 no"]})
    entry = world.client.review("cut")
    assert [each.result for each in entry.claims] == ["yes", "open", "void", "no"]
    assert "0.0400" in words(web.get("/calibration").text)  # (1 - 0.8) ** 2
