from io import BytesIO
from zipfile import ZipFile

import pytest
from pptx import Presentation

from autodecision.reports.layout import wrapped
from autodecision.reports.slides import render_slides
from tests.support.briefs import hostile_brief, sample_brief
from tests.support.pages import BRIEFS, long_brief

SLIDES = {"sample": 8, "quick": 6, "cut-short": 6, "bare": 5, "hostile": 8, "long": 8}


def deck_of(brief):
    return Presentation(BytesIO(render_slides(brief)))


def text_of(slide):
    return " ".join(each.text_frame.text for each in slide.shapes if each.has_text_frame)


def height_of_text(shape):
    height = 0
    for paragraph in shape.text_frame.paragraphs:
        for run in paragraph.runs:
            lines = wrapped(run.text, shape.width.pt / run.font.size.pt)
            height += len(lines) * run.font.size.pt * 1.2 + paragraph.space_before.pt
    return height


@pytest.mark.parametrize("shape", BRIEFS)
def test_there_are_five_to_eight_slides_and_nothing_leaves_its_place(shape):
    deck = deck_of(brief := BRIEFS[shape]())
    assert len(deck.slides) == SLIDES[shape]
    for text in (brief.recommendation.action[:40], brief.confidence.level, *brief.notices):
        assert text in text_of(deck.slides[0])
    for each in (each for slide in deck.slides for each in slide.shapes):
        assert 0 <= each.left <= each.left + each.width <= deck.slide_width
        assert 0 <= each.top <= each.top + each.height <= deck.slide_height
        assert not each.has_text_frame or height_of_text(each) <= each.height.pt + 1


def test_a_chart_is_native_and_holds_the_computed_figures():
    brief = sample_brief()
    [chart] = [each.chart for each in deck_of(brief).slides[2].shapes if each.has_chart]
    held = {float(each.text) for each in chart._chartSpace.xpath(".//c:xVal//c:v")}
    for each in brief.evaluation.options.values():
        assert {each.p10, each.expected, each.p90} <= held


def test_text_that_was_cut_is_whole_in_the_notes():
    brief = long_brief()
    slide = deck_of(brief).slides[-1]
    assert brief.facts[0].origin.title in slide.notes_slide.notes_text_frame.text


def test_hostile_text_is_shown_and_makes_no_link_or_formula():
    deck = ZipFile(content := BytesIO(render_slides(hostile_brief())))
    assert "<img src=x onerror=alert(1)> </script>" in text_of(Presentation(content).slides[0])
    assert not any(b"External" in deck.read(name) for name in deck.namelist() if ".rels" in name)
    books = [ZipFile(BytesIO(deck.read(name))) for name in deck.namelist() if name.endswith("xlsx")]
    assert len(books) == 3
    assert not any(b"SUM(" in book.read(name) for book in books for name in book.namelist())
