"""The paper as an outline, with footnotes in the place of its tags."""

from collections.abc import Iterator, Sequence

from autodecision.analysis.brief.tags import without_tags
from autodecision.analysis.footnotes import mark, with_marks
from autodecision.reports.outline import (
    Block,
    Bold,
    Bullets,
    Grid,
    Link,
    Notice,
    Outline,
    Phrase,
    Prose,
    Section,
    inlines,
    joined,
)
from autodecision.schemas.paper import Footnote, Paper, PaperBlock, Passage, Points, Table


def paper_outline(paper: Paper) -> Outline:
    """The outline holds no `Tag`: a footnote's mark is a raised digit in the text."""
    notes, say = paper.footnotes, paper.say
    lead = _passage(Passage(lead=paper.action, text=paper.reasons), notes)
    basis = [Passage(lead=f"{say('Basis')}:", text=paper.basis)] if paper.basis else []
    return Outline(
        without_tags(paper.title),
        [
            Prose(f"{say('Decision paper')} · {paper.dated}"),
            *(Notice(with_marks(each, notes)) for each in paper.notices),
            Section(say("Recommendation"), [Prose(lead), *_blocks(paper.opening, notes)]),
            *(
                Section(without_tags(each.heading), [*_blocks(each.blocks, notes)])
                for each in paper.sections
            ),
            Section(say("Notes"), [*_blocks(basis, notes), *footnote_blocks(notes)]),
        ],
    )


def footnote_blocks(footnotes: Sequence[Footnote]) -> list[Block]:
    """Returns the footnotes as one paragraph, each with the tags that `explain` takes."""
    notes = [
        inlines(
            f"{mark(each.number)} {each.source}",
            [" ", Link(each.url)] if each.url else "",
            f" ({', '.join(each.tags)})",
        )
        for each in footnotes
    ]
    return [Prose(joined(notes, " · "))] if notes else []


def _blocks(blocks: Sequence[PaperBlock], notes: Sequence[Footnote]) -> Iterator[Block]:
    for block in blocks:
        match block:
            case Passage():
                yield Prose(_passage(block, notes))
            case Points():
                yield Bullets([_passage(each, notes) for each in block.items], block.numbered)
            case Table():
                yield from _table(block, notes)


def _passage(passage: Passage, notes: Sequence[Footnote]) -> Phrase:
    lead, text = with_marks(passage.lead, notes), with_marks(passage.text, notes)
    return inlines([Bold(lead)] if lead else "", " " if lead and text else "", text)


def _table(table: Table, notes: Sequence[Footnote]) -> Iterator[Block]:
    """A mark beside a figure reads as a power, so a row's marks follow its name."""

    def row(cells: Sequence[str]) -> list[str]:
        return [with_marks(cells[0], notes, also=cells[1:]), *map(without_tags, cells[1:])]

    yield Grid(
        row(table.columns),
        [
            [
                [Bold(text)] if cell.breach else text
                for cell, text in zip(cells, row([each.text for each in cells]), strict=True)
            ]
            for cells in table.rows
        ],
    )
    if table.note:
        yield Prose(with_marks(table.note, notes))
