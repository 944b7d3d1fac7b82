"""Look-ups: what a step's model asks for before it answers, and what it is given."""

from typing import Annotated

from pydantic import Field

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.contract import Effort
from autodecision.schemas.evidence import SOURCE, Fact
from autodecision.schemas.replies import Label, Reply, Sentence, items, length, one_of, shape
from autodecision.schemas.shapes import NOTHING

TURNS_BY_EFFORT: dict[Effort, int] = {"minimal": 1, "balanced": 3, "thorough": 5, "exhaustive": 8}
MOST_PER_TURN = 10


class LookUp(Reply):
    tool: Annotated[str, one_of("tool")]
    about: Sentence = Field(description="What the result is, as a title for the reader")
    text: Annotated[str, length(4000), shape(NOTHING)] = Field(description="What the tool takes")
    units: Annotated[list[Label], items(0, 40)] = Field(
        default=[], description="Of a sum, or of each column of a query in order; otherwise empty"
    )


class LookUpsReply(Reply):
    """A turn in which the model asks for more, in place of its answer."""

    look_ups: Annotated[list[LookUp], items(0, MOST_PER_TURN)] = Field(
        description="Empty when you give the answer"
    )


class LookUpResult(Record):
    look_up: LookUp
    facts: list[Fact] = []
    """With their tags."""
    text: str = ""
    """What the model is shown besides the facts."""
    refusal: str = ""
    held: bool = False
    """It would leave the machine, and waits for a person's approval."""


class LookUpTurn(Stored):
    """The results of one turn. They are kept, so that a later try shows the model the same."""

    results: list[LookUpResult]


class ClaimedTag(Stored):
    """Creating this file gives a tag to a fact, once, however many steps look things up at once."""

    fact: Fact


LOOK_UP_TURN = File("look-ups/{call}.{attempt}.json", LookUpTurn)
CLAIMED_TAG = File("tags/{tag}.json", ClaimedTag)
LOOK_UP_RECORDS = (LOOK_UP_TURN, CLAIMED_TAG, SOURCE)
