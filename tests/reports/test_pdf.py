from functools import cache
from io import BytesIO

import pytest
import typst
from pypdf import PdfReader

from autodecision.analysis.brief.tags import without_tags
from autodecision.reports.brief.page_layout import brief_layout
from autodecision.reports.layout import PageLayout
from autodecision.reports.outline import Bullets, Grid, Link, Outline, Prose, Section
from autodecision.reports.pdf import to_pdf, typesetting
from tests.support.briefs import hostile_brief, sample_brief
from tests.support.pages import BRIEFS, pdf_pages, squeezed


@cache
def own_fonts():
    return typst.Fonts(include_system_fonts=False)


@pytest.fixture(autouse=True)
def _only_the_fonts_that_typst_brings(monkeypatch):
    monkeypatch.setattr(typesetting, "_fonts", own_fonts)


@pytest.mark.parametrize("shape", ["sample", "cut-short", "bare", "long"])
def test_page_one_has_the_recommendation_the_confidence_and_the_options(shape):
    brief = BRIEFS[shape]()
    typeset = to_pdf(brief_layout(brief))
    first = squeezed(PdfReader(BytesIO(typeset.content)).pages[0].extract_text())
    options = [f"{each.hypothesis_id}: {each.title[:8]}" for each in brief.hypotheses]
    for text in (
        brief.recommendation.action[:60],
        brief.confidence.level,
        *options,
        *brief.notices,
    ):
        assert squeezed(without_tags(text)) in first
    assert typeset.warnings == []


def test_it_has_every_section_chart_and_quotation():
    page_layout = brief_layout(brief := sample_brief())
    text = "".join(pdf_pages(to_pdf(page_layout).content))
    headings = [each.heading for each in page_layout.outline.blocks if isinstance(each, Section)]
    charts = [chart for each in page_layout.charts.values() for chart in each]
    assert len(charts) == 4
    drawn = [chart.rows[0].note for chart in charts]
    for words in (*headings[1:], *drawn, *(fact.quotation for fact in brief.facts)):
        assert squeezed(words) in text


def test_hostile_text_is_printed_and_leads_nowhere():
    content = to_pdf(brief_layout(hostile_brief())).content
    assert (
        squeezed("a | b ## c --> #let x = `y` *z* {{ w }} [l](javascript:") in pdf_pages(content)[0]
    )
    links = (each for page in PdfReader(BytesIO(content)).pages for each in page.get("/Annots", []))
    addresses = {each["/A"].get("/URI") for each in links if "/A" in each}
    assert addresses - {None} == {"https://example.org/price-cuts"}


def test_a_typesetting_command_is_text_in_every_place():
    command = '"] #panic("x") $a^b$ @c <d> \\ // e'
    blocks = [Prose(command), Bullets([command]), Grid([command], [[command]]), Bullets([])]
    outline = Outline(command, [Section(command, [*blocks, Prose([Link(command)])])])
    [page] = pdf_pages(to_pdf(PageLayout(outline)).content)
    assert page.count(squeezed(command)) == 7


def test_a_script_that_the_fonts_lack_is_reported_and_attached():
    typeset = to_pdf(PageLayout(Outline("Цена, τιμή, ¿qué?", [Prose("価格 📈")])))
    [warning] = typeset.warnings
    assert "3 of the characters (CJK, SYMBOLS)" in warning
    assert squeezed(warning) in pdf_pages(typeset.content)[0]
    [attached] = PdfReader(BytesIO(typeset.content)).attachments["text.md"]
    assert "価格 📈" in attached.decode()
