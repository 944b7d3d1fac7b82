"""A comparison of two courses, or of two finished runs."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.brief import SEAL, Brief, Reference
from autodecision.schemas.case import CASE_FILES, LOOK_UP_READS, LOOK_UP_WRITES
from autodecision.schemas.documents import DOCUMENT, TABLE_FILES
from autodecision.schemas.evidence import INHERITED_ATTACHMENTS, SOURCE
from autodecision.schemas.gates import Line
from autodecision.schemas.opening import OpeningTerms
from autodecision.schemas.personas import Tilt
from autodecision.schemas.replies import Paragraph, Reply, Sentence, items
from autodecision.schemas.requests import Request
from autodecision.schemas.runs import MEMBER_CONFIG, Outcome
from autodecision.schemas.steps import Nothing, Step

SideLabel = Literal["A", "B"]
SIDES: tuple[SideLabel, ...] = ("A", "B")
COMPARED_BRIEF = File("compared/{side}.json", Brief)
"""A finished run's brief, as it was when the comparison began."""
COMPARISON_PAGE = "COMPARISON.md"


class Compare(Request):
    """Quick runs of two courses on shared evidence, then one table."""

    protocol = "compare"

    first: Line
    second: Line
    existing: bool = False
    """`first` and `second` name finished runs."""
    question: Line | None = None
    """What the choice is for, where the two courses do not say."""
    template: str | None = None
    tilt: Tilt = "balanced"
    private: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.first.casefold() == self.second.casefold():
            raise ValueError("the two sides are the same")
        if self.existing and (self.context or self.template or self.tilt != "balanced"):
            raise ValueError("finished runs take no documents, template or tilt; revise them first")
        return self


class CompareTerms(Record):
    opening: OpeningTerms | None
    """None for finished runs."""


class TipReply(Reply):
    condition: Sentence = Field(description="Something that can be found out or observed")
    favours: SideLabel


class ComparisonReply(Reply):
    difference: Sentence = Field(description="The trade-off that the choice comes down to")
    reasoning: Paragraph = Field(alias="explanation", description="In 60 words")
    tips: Annotated[list[TipReply], items(2, 5, tight=2)]
    leaning: Literal["A", "B", "too close", "neither"]


class ComparedSide(Record):
    label: SideLabel
    run: str
    title: str
    rows: dict[str, list[str]]
    """Its column of the table, by the heading of each row."""
    notices: list[str]
    references: list[Reference]
    ruled_out: bool = False
    """Its course breaks a hard constraint."""


class Tip(Record):
    condition: str
    favours: SideLabel


class Comparison(Stored):
    """Text carries tags. One that belongs to a single side ends in its label: `C1:A`."""

    sides: list[ComparedSide]
    shares_evidence: bool
    notices: list[str]
    leaning: Literal["A", "B", "too close", "neither"]
    difference: str
    reasoning: str
    tips: list[Tip]
    references: list[Reference]
    check_notes: list[str] = []
    """On the sentences of the verdict. Each side's run has checked its own."""


COMPARISON = File("comparison.json", Comparison)


SHARE_EVIDENCE = Step(
    "share-evidence",
    "ground",
    Nothing,
    Nothing,
    reads=(*CASE_FILES, SOURCE, MEMBER_CONFIG, DOCUMENT, INHERITED_ATTACHMENTS, *TABLE_FILES),
    local=True,
)
"""Hands the case to both sides, before either starts."""
WEIGH_SIDES = Step(
    "compare",
    "compare",
    CompareTerms,
    Outcome,
    reads=(COMPARED_BRIEF, MEMBER_CONFIG, *LOOK_UP_READS),
    writes=(COMPARISON, SEAL, *LOOK_UP_WRITES),
)
"""Asks the writer, then writes the table."""
