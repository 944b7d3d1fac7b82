"""Writes a one-page summary. It only selects from a run's result, and adds no figure."""

from autodecision.reports.brief.page_one import executive_summary, masthead, shortened
from autodecision.reports.brief.phrases import entry, sentences
from autodecision.reports.outline import (
    Block,
    Bullets,
    Grid,
    Outline,
    Prose,
    Tag,
    inlines,
    joined,
    labelled,
    plain,
    tagged,
    tags_in,
)
from autodecision.schemas.brief import Brief
from autodecision.schemas.runs import RunState

_LONGEST_TITLE, _LONGEST_ENTRY, _LONGEST_CELL, _LONGEST_SOURCE = 160, 320, 110, 50
_MOST_OPTIONS, _MOST_SIGNS = 4, 2
_LEFT_OUT = ("Decision:", "Hypotheses explored:")


def brief_summary(brief: Brief) -> Outline:
    title = tagged(f"Summary: {shortened(brief.decision, _LONGEST_TITLE)}")
    blocks = [*masthead(brief), *map(_trimmed, executive_summary(brief).blocks), *_next(brief)]
    used = tags_in(Outline(title, blocks))
    legend = [
        inlines(Tag(each.tag), " ", shortened(each.source, _LONGEST_SOURCE))
        if each.tag[0] in "GD"
        else inlines(Tag(each.tag), " ", each.type.lower())
        for each in brief.references
        if each.tag in used
    ]
    whole = f". The whole brief is in the run {brief.run}."
    return Outline(title, [*blocks, Prose(labelled("Sources", joined(legend), whole))])


def result_summary(state: RunState) -> Outline:
    """Sums up a run that has no brief by its closing lines."""
    title = f"Summary: {shortened(' '.join(state.question.split()), _LONGEST_TITLE)}"
    lines = [shortened(line, 2 * _LONGEST_ENTRY) for line in state.summary if line.strip()]
    whole = f"The whole result is in the {state.protocol} run {state.name}."
    return Outline(title, [Bullets(lines), Prose(whole)])


def _trimmed(block: Block) -> Block:
    match block:
        case Bullets():
            entries = (plain(each) for each in block.items)
            kept = (each.partition(": ") for each in entries if not each.startswith(_LEFT_OUT))
            return Bullets([entry(name, shortened(text, _LONGEST_ENTRY)) for name, _, text in kept])
        case Grid():
            rows = block.rows[:_MOST_OPTIONS]
            cells = [[tagged(shortened(plain(c), _LONGEST_CELL)) for c in row] for row in rows]
            return Grid(block.columns, cells)
    return block


def _next(brief: Brief) -> list[Block]:
    advice = brief.recommendation
    texts = {
        "First step": sentences(*(step.action for step in advice.timeline[:1])),
        "Monitor": sentences(*advice.monitor[:_MOST_SIGNS]),
        "Review trigger": advice.review_trigger,
    }
    items = [entry(name, shortened(text, _LONGEST_ENTRY)) for name, text in texts.items() if text]
    return [Bullets(items)] if items else []
