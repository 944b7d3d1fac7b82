"""`paper.json`: the decision on about two pages, as data.

Its text carries tags, as the brief's does: "rent is $8.25 [D7]". Readers get footnotes in their
place, and each tag is in one of the paper's `footnotes`.
"""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import Field

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.brief.phrasebook import Phrasebook
from autodecision.schemas.evidence import Fact, KeyedFigure
from autodecision.schemas.loop.scrutiny import Level

MOST_WORDS = 1300


class Passage(Record):
    """A paragraph, or an item of a list."""

    kind: Literal["passage"] = "passage"
    lead: str = ""
    """The words that open it, in bold."""
    text: str
    asks: bool = False
    """It states the threshold of something that only the asker knows."""


class Points(Record):
    kind: Literal["points"] = "points"
    items: list[Passage]
    numbered: bool = False


class Cell(Record):
    text: str
    breach: bool = False
    """It is beyond a limit, which its text says too."""


class Table(Record):
    """Every row has one cell for each column. The first cell names the row."""

    kind: Literal["table"] = "table"
    columns: list[str]
    rows: list[list[Cell]]
    note: str = ""


PaperBlock = Annotated[Passage | Points | Table, Field(discriminator="kind")]


class PaperSection(Record):
    heading: str
    blocks: list[PaperBlock]


class Footnote(Record):
    number: int
    source: str
    """A file with the places in it, a page's title, or the kind of a calculation."""
    url: str | None = None
    tags: list[str]
    """What `explain` takes."""


class Paper(Stored):
    run: str
    question: str
    language: str = ""
    phrasebook: Phrasebook = Phrasebook()
    written: datetime
    dated: date
    """The day on which the question was asked."""
    by_writer: bool
    """Otherwise code built it from the brief."""

    title: str
    notices: list[str] = []
    """What stands above all else: the run was cut short, the decision model could not be built."""
    option: str | None
    """The id of the brief's recommended hypothesis. None when nothing can be recommended."""
    action: str
    """What to do, and by when."""
    reasons: str = ""
    """Their first paragraph."""
    confidence: Level
    opening: list[PaperBlock] = []
    """The rest of page one: further reasons, the table of options, the downside, the confidence."""
    sections: list[PaperSection] = []
    basis: str = ""
    """What the figures assume and leave out."""
    footnotes: list[Footnote] = []
    figures: list[KeyedFigure] = []
    """Every figure that it cites, by the key that `explain` takes."""
    facts: list[Fact] = []
    """What its writer looked up. The brief has all other facts."""

    @property
    def texts(self) -> list[str]:
        """Every text and cell, in reading order."""
        texts = [self.title, *self.notices, self.action, self.reasons, *texts_of(self.opening)]
        for section in self.sections:
            texts += [section.heading, *texts_of(section.blocks)]
        return [each for each in (*texts, self.basis) if each]

    @property
    def say(self) -> Phrasebook:
        return self.phrasebook


def texts_of(blocks: Sequence[PaperBlock]) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, Table):
            yield from (
                *block.columns,
                *(cell.text for row in block.rows for cell in row),
                block.note,
            )
        else:
            for each in block.items if isinstance(block, Points) else [block]:
                yield from (each.lead, each.text)


PAPER = File("paper.json", Paper)
PAPER_MARKDOWN = "DECISION-PAPER.md"
