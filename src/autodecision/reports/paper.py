"""The paper as an outline, with footnotes in the place of its tags."""

from collections.abc import Iterator, Sequence

from autodecision.analysis.brief.tags import without_tags
from autodecision.analysis.footnotes import cited_in, mark
from autodecision.analysis.text.locales import local_date
from autodecision.reports.outline import (
    Block,
    Bold,
    Breach,
    Bullets,
    Grid,
    Lead,
    Link,
    Marks,
    Notice,
    Outline,
    Phrase,
    Prose,
    Section,
    SmallPrint,
    inlines,
    joined,
    plain,
)
from autodecision.schemas.paper import Footnote, Paper, PaperBlock, Passage, Points, Table


def paper_outline(paper: Paper) -> Outline:
    """The outline holds `Marks`, and no `Tag`."""
    notes = Section(paper.say("Notes"), [*basis_blocks(paper), *footnote_blocks(paper.footnotes)])
    byline = Prose(f"{paper.say('Decision paper')} · {local_date(paper.dated, paper.language)}")
    return Outline(without_tags(paper.title), [byline, *paper_body(paper), notes])


def paper_body(paper: Paper) -> list[Block]:
    """Returns the notices, the recommendation and the sections."""
    notes = paper.footnotes
    lead = _passage(Passage(lead=paper.action, text=paper.reasons), notes)
    return [
        *(Notice(_marked(each, notes)) for each in paper.notices),
        Section(paper.say("Recommendation"), [Lead(lead), *footnoted_blocks(paper.opening, notes)]),
        *(
            Section(without_tags(each.heading), [*footnoted_blocks(each.blocks, notes)])
            for each in paper.sections
        ),
    ]


def basis_blocks(paper: Paper) -> list[Block]:
    basis = Passage(lead=f"{paper.say('Basis')}:", text=paper.basis)
    return [SmallPrint(_passage(basis, paper.footnotes))] if paper.basis else []


def footnote_blocks(footnotes: Sequence[Footnote], *, tags: bool = False) -> list[Block]:
    """Returns the footnotes as one paragraph. `explain` takes a paper's numbers, or else `tags`."""
    notes = [
        inlines(
            f"{mark(each.number)} {each.source}",
            [" ", Link(each.url)] if each.url else "",
            f" ({', '.join(each.tags)})" if tags else "",
        )
        for each in footnotes
    ]
    return [Prose(joined(notes, " · "))] if notes else []


def footnoted_blocks(blocks: Sequence[PaperBlock], notes: Sequence[Footnote]) -> Iterator[Block]:
    for block in blocks:
        match block:
            case Passage():
                yield Prose(_passage(block, notes))
            case Points():
                yield Bullets([_passage(each, notes) for each in block.items], block.numbered)
            case Table():
                yield from _table(block, notes)


def _marked(text: str, notes: Sequence[Footnote], also: Sequence[str] = ()) -> Phrase:
    """Returns the text with all of its marks at its end, and those of the texts in `also`."""
    words, cited = without_tags(text).strip(), cited_in([text, *also], notes)
    # A mark that touches a digit reads as a power.
    return inlines(words + " " * words[-1:].isdigit(), Marks(cited)) if cited else inlines(words)


def _passage(passage: Passage, notes: Sequence[Footnote]) -> Phrase:
    lead = without_tags(passage.lead).strip()
    text = _marked(passage.text, notes, also=[passage.lead])
    return inlines(Bold(lead) if lead else "", " " if lead and passage.text else "", text)


def _table(table: Table, notes: Sequence[Footnote]) -> Iterator[Block]:
    """A mark beside a figure reads as a power, so a row's marks follow its name."""

    def row(cells: Sequence[str]) -> list[Phrase]:
        return [_marked(cells[0], notes, also=cells[1:]), *map(without_tags, cells[1:])]

    yield Grid(
        row(table.columns),
        [
            [
                [Breach(plain(text))] if cell.breach else text
                for cell, text in zip(cells, row([each.text for each in cells]), strict=True)
            ]
            for cells in table.rows
        ],
    )
    if table.note:
        yield SmallPrint(_marked(table.note, notes))
