import re

import pytest

from autodecision.reports.brief.document import brief_outline
from autodecision.reports.brief.page_one import shortened
from autodecision.reports.markdown import to_markdown
from autodecision.reports.summary import brief_summary, paper_summary
from tests.support.briefs import hostile_brief, sample_brief
from tests.support.papers import warehouse_paper


def numbers(text):
    return set(re.findall(r"\d+(?:[.,]\d+)*", text))


@pytest.mark.parametrize("brief", [sample_brief, lambda: sample_brief(mode="quick"), hostile_brief])
def test_a_summary_has_no_figure_that_the_brief_lacks(brief):
    page = to_markdown(brief_summary(brief()))
    assert numbers(page)
    assert numbers(page) <= numbers(to_markdown(brief_outline(brief())))
    assert "<img" not in page


def test_a_long_winded_brief_still_gives_one_page_with_its_notices():
    brief = sample_brief(ending="budget")
    advice = brief.recommendation.model_copy(update={"reasoning": "It is better. " * 300})
    page = to_markdown(brief_summary(brief.model_copy(update={"recommendation": advice})))
    assert len(page.split()) < 500
    assert "cut short" in page


@pytest.mark.parametrize(
    "figure", ["4.5 million dollars", "USD 4 500 000", "12 per cent", "4 to 5 million", "3 in 10"]
)
def test_a_cut_keeps_a_figure_whole_or_leaves_it_out(figure):
    text = f"It is {figure} when all is said and done"
    cuts = {shortened(text, most) for most in range(6, len(f"It is {figure} w"))}
    assert cuts == {"It is …", f"It is {figure} …"}


def test_a_summary_keeps_every_option():
    brief = sample_brief()
    more = [
        brief.hypotheses[0].model_copy(update={"hypothesis_id": f"H{n}", "title": f"Plan {n}"})
        for n in range(4, 9)
    ]
    brief = brief.model_copy(update={"hypotheses": [*brief.hypotheses, *more]})
    page = to_markdown(brief_summary(brief))
    assert all(f"| {each.hypothesis_id}: " in page for each in brief.hypotheses)


def test_a_papers_summary_is_its_opening_with_only_the_sources_of_that():
    page = to_markdown(paper_summary(warehouse_paper()))
    assert "| Renew | Buy | Outsource |" in page
    assert "loan-amendment.pdf" in page
    assert "market-report.pdf" not in page
    assert len(page.split()) < 300
