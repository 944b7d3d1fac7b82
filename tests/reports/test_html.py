from html.parser import HTMLParser

import pytest

from autodecision.reports.brief.page_layout import brief_layout
from autodecision.reports.html import to_html
from autodecision.reports.layout import PageLayout
from autodecision.reports.outline import Link, Outline, Prose
from tests.support.briefs import hostile_brief, sample_brief
from tests.support.pages import BRIEFS
from tests.support.papers import manuscript, warehouse_paper

_OUTSIDE_THEIR_CHART = """() => [...document.querySelectorAll('svg text')].filter(text => {
  const inner = text.getBoundingClientRect(), outer = text.closest('svg').getBoundingClientRect();
  return inner.width && (inner.left < outer.left - 3 || inner.right > outer.right + 3);
}).map(text => text.textContent)"""


class Markup(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names, self.links, self.text = set(), [], ""
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.names |= {tag, *dict(attrs)}
        self.links += [dict(attrs)["href"]] if tag == "a" else []

    def handle_data(self, data):
        self.text += data


def html_of(brief):
    return to_html(brief_layout(brief))


def test_hostile_text_adds_no_element_attribute_or_link():
    hostile, sample = Markup(html_of(hostile_brief())), Markup(html_of(sample_brief()))
    assert (hostile.names, hostile.links) == (sample.names, sample.links)
    assert "<img src=x onerror=alert(1)> </script> a | b ## c" in hostile.text


def test_only_a_web_address_becomes_a_link():
    web = 'https://example.org/"onclick="x'
    outline = Outline("", [Prose([Link("javascript:alert(1)"), Link(web)])])
    assert Markup(to_html(PageLayout(outline))).links == [web]


@pytest.fixture
def show(browser, tmp_path):
    """Opens a brief. Any message, dialog, error or request fails the test."""
    page, file, events = browser.new_page(), tmp_path / "brief.html", []
    page.set_default_timeout(120_000)
    for name in ("console", "pageerror"):
        page.on(name, events.append)
    page.on("dialog", lambda dialog: (events.append(dialog), dialog.dismiss()))
    page.on("request", lambda asked: asked.url == file.as_uri() or events.append(asked))

    def opened(brief):
        file.write_text(html_of(brief), encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield opened
    page.close()
    assert events == []


@pytest.mark.slow
@pytest.mark.parametrize("shape", BRIEFS)
def test_a_page_is_quiet_and_fits_a_desktop_and_a_phone(shape, show):
    page = show(BRIEFS[shape]())
    for width in (1300, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(_OUTSIDE_THEIR_CHART) == []
        assert page.locator("svg:visible").count() == page.locator("figure").count()
    assert page.locator("img, script").count() == 0


@pytest.mark.slow
@pytest.mark.parametrize("make", [sample_brief, hostile_brief])
def test_a_tag_opens_its_quotation(make, show):
    brief = make()
    page = show(brief)
    for fact in brief.facts:
        assert page.locator("blockquote:visible").count() == 0
        page.locator(f".tag[popovertarget=tag-{fact.tag}]").first.click()
        assert page.locator("blockquote:visible").inner_text() == " ".join(fact.quotation.split())
        assert ("Unverified" in page.locator("aside:visible").inner_text()) != fact.verified
        page.keyboard.press("Escape")


@pytest.mark.slow
def test_dark_mode_is_for_screens_and_paper_gets_the_quotations(show):
    page = show(brief := sample_brief())
    ground = "getComputedStyle(document.body).backgroundColor"
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(ground) == "rgb(18, 23, 30)"
    page.emulate_media(media="print")
    assert page.evaluate(ground) == "rgb(255, 255, 255)"
    assert page.locator("blockquote:visible").count() >= len(brief.facts)


@pytest.mark.slow
def test_the_paper_fits_a_phone_and_a_mark_opens_its_source(browser):
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.set_content(to_html(manuscript(warehouse_paper(), alone=False).layout))
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator(".lead .mark").first.click()
    assert "This offer ends on 29 January." in page.locator(":popover-open").inner_text()
    page.close()
