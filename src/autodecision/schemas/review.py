"""Asking a model what an outcome settles. It proposes; only a person records."""

from typing import Annotated, Literal

from pydantic import Field

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.journal import JournalEntry
from autodecision.schemas.replies import Reply, Sentence, items, one_of
from autodecision.schemas.requests import Request
from autodecision.schemas.runs import Outcome
from autodecision.schemas.steps import Nothing, Step

UNKNOWN = "unknown"


class Review(Request):
    protocol = "review"

    entry: JournalEntry


class ReviewedEntry(Stored):
    entry: JournalEntry


class FindingReply(Reply):
    claim: Annotated[str, one_of("claim")]
    quotation: Sentence = Field(description="The words of the account that settle it, verbatim")
    came_true: Literal["yes", "no"]


class ReviewReply(Reply):
    chosen: Annotated[str, one_of("course")]
    findings: Annotated[list[FindingReply], items(0, 14, tight=2)]


class ProposedResult(Record):
    label: str
    statement: str
    result: Literal["yes", "no"]
    quotation: str


class Proposals(Stored):
    chosen: str | None = None
    results: list[ProposedResult] = []
    dropped: int = 0
    """Findings that named nothing open, or quoted words that the person never wrote."""


REVIEWED = File("entry.json", ReviewedEntry)
PROPOSALS = File("proposals.json", Proposals)


READ_OUTCOME = Step(
    "read-outcome", "review", Nothing, Outcome, reads=(REVIEWED,), writes=(PROPOSALS,)
)
