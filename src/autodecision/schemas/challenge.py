"""A challenge: how one action fails, the early signs, and when to give it up."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.brief import SEAL, Circumstances, Reference
from autodecision.schemas.case import LOOK_UP_READS, LOOK_UP_WRITES
from autodecision.schemas.evidence import Fact
from autodecision.schemas.loop.scrutiny import Level
from autodecision.schemas.opening import OpeningTerms
from autodecision.schemas.replies import (
    Label,
    Paragraph,
    Percent,
    Reply,
    Sentence,
    items,
    length,
    one_of,
)
from autodecision.schemas.requests import Question, Request
from autodecision.schemas.runs import Outcome
from autodecision.schemas.steps import Step

FailureKind = Literal["worst-case", "black-swan", "irrational-actor"]
CHALLENGE_PAGE = "CHALLENGE.md"


class Challenge(Request):
    """Grounding and the adversary alone."""

    protocol = "challenge"

    action: Question
    private: bool = False
    """Show the searches for approval before any leaves the machine."""


class ChallengeTerms(Record):
    opening: OpeningTerms


class FailureReply(Reply):
    title: Label
    description: Annotated[Paragraph, length(600)]
    early_sign: Sentence
    kill_criterion: Sentence = Field(description="The observation, with its date, that means: stop")
    safeguard: Sentence
    severity: Level
    probability: Percent


class PremiseReply(Reply):
    text: Sentence
    test: Sentence = Field(description="The cheapest way to find out before committing")
    sources: Annotated[list[Annotated[str, one_of("source")]], items(0, 3)]


class ChallengeReply(Reply):
    assumptions: Annotated[list[PremiseReply], items(2, 5, tight=1)]
    worst_cases: Annotated[list[FailureReply], items(2, 4, tight=1)]
    black_swans: Annotated[list[FailureReply], items(1, 2)]
    irrational_actors: Annotated[list[FailureReply], items(1, 2)]


class FailureMode(Record):
    kind: FailureKind
    title: str
    description: str
    early_sign: str
    kill_criterion: str
    safeguard: str
    severity: Level
    probability: float


class Premise(Record):
    """An assumption that the action needs."""

    text: str
    test: str
    sources: list[str]


class ChallengeResult(Stored):
    """Text for readers carries its tags, as in a brief."""

    action: str
    started: datetime
    model: str
    notices: list[str]
    failures: list[FailureMode]
    """The gravest first."""
    assumptions: list[Premise]
    dropped: int
    facts: list[Fact]
    key_figures: list[str] = []
    conflicts: list[str] = []
    evidence_notes: list[str]
    references: list[Reference]


CHALLENGE_RESULT = File("challenge.json", ChallengeResult)


CHALLENGE = Step(
    "challenge",
    "adversary",
    Circumstances,
    Outcome,
    reads=LOOK_UP_READS,
    writes=(CHALLENGE_RESULT, SEAL, *LOOK_UP_WRITES),
)
"""Asks the adversary, then writes the document."""
