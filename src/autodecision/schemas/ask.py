"""A question to a finished run. Each is a small run of its own, which belongs to that one."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.brief import SEAL, Brief
from autodecision.schemas.case import LOOK_UP_READS, LOOK_UP_WRITES
from autodecision.schemas.evidence import KeyedFigure
from autodecision.schemas.paper import Footnote, PaperBlock, texts_of
from autodecision.schemas.replies import Label, Paragraph, Reply, Sentence, items, shape
from autodecision.schemas.requests import Question, Request
from autodecision.schemas.runs import Outcome
from autodecision.schemas.shapes import NOTHING
from autodecision.schemas.steps import Nothing, Step

Answered = Literal["yes", "partly", "no"]


class FollowUp(Request):
    """Answer a question about a finished run from its documents, facts and decision model, with
    sums and what-ifs and no web search. It takes a few calls, and leaves that run as it is."""

    protocol = "ask"

    run: str = Field(description="The name of the finished run.")
    question: Question = Field(description="It may refer to earlier questions to that run.")


class AnswerReply(Reply):
    answer: Paragraph = Field(description="The direct answer first, in one to three sentences")
    columns: Annotated[list[Label], items(0, 7, tight=0)] = Field(
        description="Empty if it needs no table"
    )
    rows: Annotated[list[Annotated[list[Sentence], items(2, 7)]], items(0, 12, tight=0)] = Field(
        description="Each has a cell for every column, and the first names the row"
    )
    details: Annotated[list[Paragraph], items(0, 3, tight=0)]
    missing: Annotated[Sentence, shape(NOTHING)] = Field(
        description="What the run lacks for a full answer, and who would have it. Else empty"
    )
    answered: Answered = Field(description="Whether what the run holds answers the question")


class FollowUpAnswer(Stored):
    """Its text carries tags, as the paper's does."""

    name: str
    """Of the question's own run."""
    run: str
    """The run that was asked."""
    question: str
    asked: datetime
    answered: Answered
    notices: list[str] = []
    blocks: list[PaperBlock]
    footnotes: list[Footnote] = []
    figures: list[KeyedFigure] = []
    """Every figure that it cites, by the key that `explain` takes."""

    @property
    def texts(self) -> list[str]:
        return [each for each in (*self.notices, *texts_of(self.blocks)) if each]


class Exchange(Record):
    question: str
    answer: str


class AskedRun(Stored):
    """What a question is told of its run, beside the case."""

    documents: list[str]
    """Its paper and its main document, as far as they fit."""
    brief: Brief | None = None
    earlier: list[Exchange] = []


class ReservedTag(Stored):
    """Creating this file in the asked run's folder gives a tag to one of its questions."""

    seed: int
    """That of the question's run. It holds no text, so it can stay when the question is deleted."""


RESERVED_TAG = File("question-tags/{tag}.json", ReservedTag)
ASKED_RUN = File("asked-run.json", AskedRun)
ANSWER = File("answer.json", FollowUpAnswer)
ANSWER_PAGE = "ANSWER.md"
QUESTIONS = "questions"
"""In the asked run's folder: an empty file with the name of each question's run."""
ANSWER_QUESTION = Step(
    "answer-question",
    "answer",
    Nothing,
    Outcome,
    reads=(*LOOK_UP_READS, ASKED_RUN),
    writes=(ANSWER, SEAL, *LOOK_UP_WRITES),
)
