"""What the paper's writer is asked for. It has no unions, which some services refuse."""

from typing import Annotated

from pydantic import Field

from autodecision.schemas.replies import Label, Paragraph, Reply, Sentence, items, one_of


class PaperPoint(Reply):
    text: Paragraph
    lead: Label = Field(description="A few words that open it in bold, with their full stop")


class PaperOption(Reply):
    option: Annotated[str, one_of("option")]
    figures: Annotated[list[Label], items(0, 4)] = Field(description="One for each `compared_by`")
    why_not: Paragraph = Field(
        description="Why it loses and, if ruled out, what would allow it. Empty if recommended"
    )
    name: Label = Field(description="One to three words, as the reader would call it")


class PaperSectionReply(Reply):
    heading: Label
    columns: Annotated[list[Label], items(0, 7)] = Field(description="Empty if it has no table")
    rows: Annotated[list[Annotated[list[Sentence], items(2, 7)]], items(0, 10)] = Field(
        description="Each has a cell for every column, and the first names the row"
    )
    paragraph: Paragraph = Field(description="It follows the table. May be empty")
    points: Annotated[list[PaperPoint], items(0, 4)]


class PaperStep(Reply):
    action: Sentence
    owner: Label = Field(description="A role or a department, and never a name")
    person: Label = Field(default="", description="Their name if a source gives it, else empty")
    by: Label = Field(description="A date")


class PaperReply(Reply):
    title: Label
    action: Sentence = Field(description="What to do and by when, as an instruction")
    reasons: Paragraph
    compared_by: Annotated[list[Label], items(0, 4)] = Field(
        description="Rows to add to the table of options"
    )
    options: Annotated[list[PaperOption], items(1, 10)]
    downside: Paragraph
    confidence_basis: Sentence
    sections: Annotated[list[PaperSectionReply], items(0, 3)]
    would_change: Annotated[list[PaperPoint], items(0, 4)]
    conflicts: Annotated[list[PaperPoint], items(0, 5)]
    dissent: Paragraph
    steps: Annotated[list[PaperStep], items(1, 5)]
    basis: Paragraph
