"""Lays out the paper for HTML, PDF, Word and slides."""

from collections.abc import Sequence
from dataclasses import replace

from autodecision.analysis.brief.tags import without_tags
from autodecision.analysis.text.locales import local_date
from autodecision.reports.layout import (
    PageLayout,
    PaperLayout,
    SourceNote,
    TagNote,
    with_quotations,
)
from autodecision.reports.outline import Link, inlines
from autodecision.reports.paper import basis_blocks, paper_body
from autodecision.schemas.brief import Reference
from autodecision.schemas.evidence import Fact
from autodecision.schemas.paper import Paper

RECORD = "The record"


def paper_layout(
    paper: Paper,
    facts: Sequence[Fact] = (),
    references: Sequence[Reference] = (),
    record: PageLayout | None = None,
) -> PaperLayout:
    """`facts` and `references` give the words behind each footnote."""
    notes = {each.tag: TagNote(each.claim, "") for each in references}
    notes |= {each.tag: TagNote(each.claim, each.origin.place) for each in facts}
    notes = with_quotations(notes, facts)
    footnotes = [
        SourceNote(
            each.number,
            inlines(without_tags(each.source), [" ", Link(each.url)] if each.url else ""),
            [_untagged(notes[tag]) for tag in each.tags if tag in notes],
        )
        for each in paper.footnotes
    ]
    return PaperLayout(
        title=without_tags(paper.title),
        byline=f"{paper.say('Decision paper')} · {local_date(paper.dated, paper.language)}",
        blocks=paper_body(paper),
        notes_heading=paper.say("Notes"),
        basis=basis_blocks(paper),
        footnotes=footnotes,
        record=record and replace(record, kind=f"{RECORD} · {record.kind}"),
    )


def _untagged(note: TagNote) -> TagNote:
    # A computed fact's place is a list of tags.
    source = "" if note.working else note.source
    claim, working = without_tags(note.claim), without_tags(note.working)
    return replace(note, claim=claim, working=working, source=source)
