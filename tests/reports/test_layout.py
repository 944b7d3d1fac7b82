from autodecision.reports.brief.document import brief_outline
from autodecision.reports.brief.page_layout import brief_layout
from autodecision.reports.markdown import to_markdown
from autodecision.reports.markdown_reader import markdown_layout
from autodecision.reports.outline import phrases_in, plain
from tests.support.briefs import hostile_brief, sample_brief


def words(outline):
    return [" ".join(plain(each).split()) for each in phrases_in(outline.blocks)]


def test_markdown_reads_back_as_the_outline_that_it_was_written_from():
    outline = brief_outline(hostile_brief())
    again = markdown_layout(to_markdown(outline), "untitled").outline
    assert words(again) == words(outline)
    assert [type(each) for each in again.blocks] == [type(each) for each in outline.blocks]


def test_tags_in_markdown_get_their_sources_and_quotations():
    brief = sample_brief()
    notes = markdown_layout(to_markdown(brief_outline(brief)), "", brief.facts).notes
    assert notes.keys() == brief_layout(brief).notes.keys()
    assert notes["G2"].quotation == "The median gain in volume was 18%"
    assert (notes["G2"].url, bool(notes["G2"].flaw)) == ("https://example.org/price-cuts", True)


def test_markdown_with_no_title_gets_one_and_its_markup_stays_text():
    page_layout = markdown_layout("<b>x</b>\n\n1. one\n2. [two](javascript:a)", "run")
    assert page_layout.outline.title == "run"
    assert words(page_layout.outline) == ["<b>x</b>", "one", "[two](javascript:a)"]


def test_page_one_loses_only_what_its_headline_and_title_say():
    brief = sample_brief()
    lost = set(words(brief_outline(brief))) - set(words(brief_layout(brief).outline))
    assert {each.partition(":")[0] for each in lost} == {"Decision", "Recommendation", "Confidence"}
