"""Writes a one-page summary. It only selects from a run's result, and adds no figure."""

from autodecision.analysis.brief.tags import TAG, without_tags
from autodecision.reports.brief.page_one import executive_summary, masthead, shortened
from autodecision.reports.brief.phrases import entry, sentences
from autodecision.reports.outline import (
    Block,
    Bullets,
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
from autodecision.reports.paper import footnote_blocks, paper_body
from autodecision.schemas.brief import Brief
from autodecision.schemas.paper import Paper
from autodecision.schemas.runs import RunState

_LONGEST_TITLE, _LONGEST_ENTRY, _LONGEST_SOURCE = 160, 320, 50
_MOST_SIGNS = 2
_LEFT_OUT = ("Decision:", "Hypotheses explored:")


def paper_summary(paper: Paper) -> Outline:
    """Returns the paper's opening, whole, with the footnotes that it cites."""
    opening = paper.model_copy(update={"sections": [], "basis": ""})
    tags = {tag for text in opening.texts for tag in TAG.findall(text)}
    notes = [each for each in paper.footnotes if tags.intersection(each.tags)]
    whole = Prose(f"The whole paper and the brief are in the run {paper.run}.")
    title = f"Summary: {without_tags(paper.title)}"
    return Outline(title, [*paper_body(opening), *footnote_blocks(notes), whole])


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
    """Shortens the bullets. The options stay whole, so that like is compared with like."""
    if not isinstance(block, Bullets):
        return block
    entries = (plain(each) for each in block.items)
    kept = (each.partition(": ") for each in entries if not each.startswith(_LEFT_OUT))
    return Bullets([entry(name, shortened(text, _LONGEST_ENTRY)) for name, _, text in kept])


def _next(brief: Brief) -> list[Block]:
    advice = brief.recommendation
    texts = {
        "First step": sentences(*(step.action for step in advice.timeline[:1])),
        "Monitor": sentences(*advice.monitor[:_MOST_SIGNS]),
        "Review trigger": advice.review_trigger,
    }
    items = [entry(name, shortened(text, _LONGEST_ENTRY)) for name, text in texts.items() if text]
    return [Bullets(items)] if items else []
