"""Lays out a brief for HTML and PDF. The words are the outline's; page one is set for a glance."""

from dataclasses import replace

from autodecision.analysis.brief.tags import without_tags
from autodecision.reports.brief.document import brief_outline
from autodecision.reports.brief.page_one import shortened, why_not_higher
from autodecision.reports.brief.phrases import sentence
from autodecision.reports.charts.brief import (
    convergence_charts,
    limit_charts,
    outcome_charts,
    probability_charts,
    tornado_charts,
)
from autodecision.reports.layout import Headline, PageLayout, TagNote, as_terms, with_quotations
from autodecision.reports.outline import (
    Block,
    Bullets,
    Grid,
    Notice,
    Phrase,
    Prose,
    Section,
    inlines,
    labelled,
    plain,
    tagged,
    tags_in,
)
from autodecision.schemas.brief import Brief

_KIND = "Decision Brief"
_LONGEST_TITLE = 160
_LONGEST_CELL = 110
_LIMITS_SHOWN = 2


def brief_layout(brief: Brief) -> PageLayout:
    outline = brief_outline(brief)
    title = shortened(brief.decision, _LONGEST_TITLE)
    shown = {"Recommendation", "Confidence", *(["Decision"] if title == brief.decision else [])}
    summary = next(block for block in outline.blocks if isinstance(block, Section))
    blocks = [_page_one(summary, shown) if each is summary else each for each in outline.blocks]
    used = tags_in(outline)
    notes = {
        each.tag: TagNote(without_tags(each.claim), each.source, each.url)
        for each in brief.references
        if each.tag in used
    }
    return PageLayout(
        replace(outline, title=without_tags(title), blocks=blocks),
        charts={
            summary.heading: outcome_charts(brief),
            "Effects Map": probability_charts(brief),
            "Decision Model": limit_charts(brief) + tornado_charts(brief),
            "Convergence Log": convergence_charts(brief),
        },
        notes=with_quotations(notes, brief.facts),
        headline=headline(brief),
        kind=_KIND,
    )


def headline(brief: Brief) -> Headline:
    advice = brief.recommendation
    return Headline(
        label=f"Recommendation · {advice.hypothesis_id}" if brief.recommended else "Recommendation",
        action=tagged(sentence(advice.action)),
        reasoning=tagged(sentence(advice.reasoning)),
        confidence=brief.confidence.level,
        limits=tagged(sentence(why_not_higher(brief, _LIMITS_SHOWN))),
    )


def _page_one(summary: Section, shown: set[str]) -> Section:
    """Puts dissent and the options first, so that no long text pushes them off the page."""
    first: list[Block] = [each for each in summary.blocks if isinstance(each, Notice)]
    first += [_terse(each) for each in summary.blocks if isinstance(each, Grid)]
    items = []
    for block in summary.blocks:
        if isinstance(block, Bullets):
            items += [labelled(name, text) for name, text in as_terms(block) if name not in shown]
        elif isinstance(block, Prose):
            items.append(inlines(block.text))
    return Section(summary.heading, [*first, Bullets(items)])


def _terse(options: Grid) -> Grid:
    """Shortens titles and effects for page one. Later sections have them in full."""
    return Grid(options.columns, [list(map(_terse_cell, row)) for row in options.rows])


def _terse_cell(cell: Phrase) -> Phrase:
    """An effect keeps its probability and range, which follow the last colon."""
    words, colon, chance = (text := plain(cell)).rpartition(": ")
    if chance[:1].isdigit() and chance.endswith("]") and len(chance) < _LONGEST_CELL:
        return tagged(shortened(words, _LONGEST_CELL) + colon + chance)
    return tagged(shortened(text, _LONGEST_CELL))
