from io import BytesIO
from zipfile import ZipFile

import pytest
from pptx import Presentation

from autodecision.reports.brief.page_one import options_table
from autodecision.reports.charts.brief import probability_charts
from autodecision.reports.layout import running, wrapped
from autodecision.reports.outline import plain
from autodecision.reports.slides import render_slides
from tests.support.briefs import hostile_brief, sample_brief
from tests.support.pages import BRIEFS, long_brief, squeezed

SLIDES = {"sample": 8, "quick": 6, "cut-short": 6, "bare": 5}


def deck_of(brief):
    return Presentation(BytesIO(render_slides(brief)))


def text_of(slide):
    return " ".join(each.text_frame.text for each in slide.shapes if each.has_text_frame)


def height_of_text(shape):
    height = 0
    for paragraph in shape.text_frame.paragraphs:
        for run in paragraph.runs[:1]:
            lines = wrapped(paragraph.text, shape.width.pt / run.font.size.pt)
            height += len(lines) * run.font.size.pt * 1.2 + paragraph.space_before.pt
    return height


@pytest.mark.parametrize("shape", BRIEFS)
def test_a_brief_of_usual_length_has_five_to_eight_slides_and_nothing_leaves_its_place(shape):
    deck = deck_of(brief := BRIEFS[shape]())
    assert shape not in SLIDES or len(deck.slides) == SLIDES[shape]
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
    reasons = "It saves 4% to 9% of costs. " * 200
    advice = brief.recommendation.model_copy(update={"reasoning": reasons})
    slide = deck_of(brief.model_copy(update={"recommendation": advice})).slides[0]
    assert reasons.strip() in slide.notes_slide.notes_text_frame.text
    assert text_of(slide).count("4%") == text_of(slide).count("9%") > 0


@pytest.mark.parametrize("shape", ["sample", "long"])
def test_no_cell_and_no_range_is_cut(shape):
    slides = deck_of(brief := BRIEFS[shape]()).slides
    text = squeezed(
        "".join(each for slide in slides for each in slide.element.xpath("//a:t/text()"))
    )
    cells = [plain(cell) for row in options_table(brief).rows for cell in row]
    notes = [row.note for chart in probability_charts(brief, 6) for row in chart.rows]
    assert any("range" in each for each in notes)
    for each in (*cells, *notes):
        assert squeezed(running(each)) in text


def test_hostile_text_is_shown_and_makes_no_link_or_formula():
    deck = ZipFile(content := BytesIO(render_slides(hostile_brief())))
    assert "<img src=x onerror=alert(1)> </script>" in text_of(Presentation(content).slides[0])
    assert not any(b"External" in deck.read(name) for name in deck.namelist() if ".rels" in name)
    books = [ZipFile(BytesIO(deck.read(name))) for name in deck.namelist() if name.endswith("xlsx")]
    assert len(books) >= 3
    assert not any(b"SUM(" in book.read(name) for book in books for name in book.namelist())


def test_the_downside_is_among_the_risks():
    assert any("DOWNSIDE" in text_of(slide) for slide in deck_of(sample_brief()).slides)


def test_the_last_slide_notes_the_evidence_and_lists_no_other_sources():
    brief = sample_brief()
    text = text_of(list(deck_of(brief).slides)[-1])
    assert all(each in text for each in brief.evidence_notes) and "[C1]" in text
    assert not [each for each in brief.facts if f"{each.origin.title}:" in text]
