"""The paper in HTML, PDF, Word and slides."""

import re
from io import BytesIO
from zipfile import ZipFile

import pytest
from docx import Document
from markdown_it import MarkdownIt
from pptx import Presentation

from autodecision.reports.formats import render
from autodecision.reports.layout import figure_columns
from autodecision.reports.markdown import to_markdown
from autodecision.reports.outline import Grid
from autodecision.reports.paper import paper_outline
from tests.reports.test_html import Markup
from tests.support.pages import pdf_pages, squeezed
from tests.support.papers import german_paper, hostile_paper, manuscript, section, warehouse_paper

FORMATS = ("html", "pdf", "docx", "pptx")


def made(paper, to, *, alone=True):
    return render(manuscript(paper, alone=alone), to).content


def text_in(paper, to, *, alone=True):
    content = made(paper, to, alone=alone)
    if to == "html":
        text = Markup(content.decode().partition("<body>")[2]).text
    elif to == "pdf":
        text = "".join(pdf_pages(content))
    elif to == "docx":
        text = "".join(Document(BytesIO(content)).element.xpath("//w:t/text()"))
    else:
        slides = Presentation(BytesIO(content)).slides
        text = "".join(each for slide in slides for each in slide.element.xpath("//a:t/text()"))
    return squeezed(text).replace("\N{NON-BREAKING HYPHEN}", "-")


@pytest.mark.parametrize("to", FORMATS)
@pytest.mark.parametrize("write", [warehouse_paper, german_paper])
def test_the_paper_alone_has_every_cell_whole_and_no_tag(write, to):
    paper = write()
    text = text_in(paper, to)
    blocks = [*paper.opening, *(block for each in paper.sections for block in each.blocks)]
    cells = [c.text for each in blocks if each.kind == "table" for row in each.rows for c in row]
    for words in (paper.title, *paper.notices, paper.basis, *cells):
        assert squeezed(re.sub(r" \[\w+\]", "", words)) in text
    assert not re.search(r"D2\d|Q1|C3|H1", text)


@pytest.mark.parametrize("to", ["html", "pdf", "pptx"])
def test_the_paper_comes_first_and_the_brief_follows(to):
    text = text_in(warehouse_paper(), to, alone=False)
    assert text.index("Renewthelease") < text.index("Basis:") < text.index("Donotcutprices")


def test_a_paper_of_full_length_takes_two_pages_and_so_does_a_longer_one():
    paper = warehouse_paper()
    assert len(to_markdown(paper_outline(paper)).replace("|", "").split()) > 1150
    more = section("More", *["The bank has yet to answer our letter of last week. " * 6] * 4)
    for each in (paper, paper.model_copy(update={"sections": [*paper.sections, more]})):
        assert len(pdf_pages(made(each, "pdf"))) == 2


def test_a_mark_opens_the_words_of_its_source_and_a_unit_is_no_mark():
    page = made(german_paper(), "html").decode()
    notes = dict(re.findall(r'<aside popover id="(note-\d+)">(.*?)</aside>', page))
    assert set(re.findall(r'popovertarget="(note-\d+)"', page)) == notes.keys()
    assert "This offer ends on 29 January." in notes["note-1"]
    assert "3 * $3.9M" in notes["note-6"]
    assert "11.000 m² bis" in page
    assert re.search(r'class="figure breach"><b>3,82: verletzt</b>', page)


def test_the_action_is_bold_in_markdown():
    page = MarkdownIt().render(to_markdown(paper_outline(warehouse_paper())))
    assert "29 January 2027.</strong> It costs" in page


def test_word_has_its_own_headings_tables_and_one_footnote_for_each_source():
    content = made(paper := warehouse_paper(), "docx")
    file = Document(BytesIO(content))
    headings = [each.text for each in file.paragraphs if each.style.name == "Heading 1"]
    assert headings == ["Recommendation", *(each.heading for each in paper.sections)]
    assert len(file.tables) == 4
    assert file.element.xpath("//w:footnoteReference/@w:id") == list("1234567")
    notes = ZipFile(BytesIO(content)).read("word/footnotes.xml").decode()
    assert all(each.source.replace("&", "&amp;") in notes for each in paper.footnotes)


@pytest.mark.parametrize("to", FORMATS)
def test_hostile_text_stays_text(to):
    assert text_in(hostile_paper(), to).count('#panic("x")<imgsrc=xonerror=alert(1)>') >= 12
    content = made(hostile_paper(), to)
    if to == "html":
        page = Markup(content.decode())
        assert not page.links
        assert not page.names & {"img", "script", "onerror"}
    elif to == "pdf":
        assert b"/URI" not in content
    else:
        files = ZipFile(BytesIO(content))
        assert not any(b"External" in files.read(n) for n in files.namelist() if ".rels" in n)


def test_figures_line_up_on_the_right_and_dates_and_words_do_not():
    rows = [
        ["1st", "-$2,027", "8 January 2027", "Sign", "CHF 4m"],
        ["2nd", "–", "2027-01-15", "Wait", "5% (May 2027): holds"],
    ]
    assert figure_columns(Grid(list("abcde"), rows)) == [False, True, False, False, True]
