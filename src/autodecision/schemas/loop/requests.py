"""What a caller asks of the loop, and the terms on which its workflows run."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from autodecision.schemas.base import Record
from autodecision.schemas.gates import Line
from autodecision.schemas.opening import OpeningTerms
from autodecision.schemas.personas import MAX_PERSONAS, Persona, Tilt, persona_named
from autodecision.schemas.requests import Question, Request

MAX_ITERATIONS = 5
MAX_OPTIONS = 4
"""With doing nothing, they fill a slate of five."""

MAX_CONSTRAINTS = 20

IterationCount = Annotated[int, Field(ge=1, le=MAX_ITERATIONS)]


def _read_persona(given: object) -> object:
    """Reads "CFO: A long runway" as a persona. A bare word stays an id."""
    if not isinstance(given, str) or ":" not in given:
        return given
    name, _, pursues = given.partition(":")
    return persona_named(name, pursues)


class Quick(Request):
    """One grounded analyst: no council and no iteration."""

    protocol = "quick"
    inherits: ClassVar[bool] = False

    question: Question
    template: str | None = None
    """The name of a template, or the path of its file."""
    tilt: Tilt = "balanced"
    option: list[Line] = Field(default=[], max_length=MAX_OPTIONS)
    """Courses of action that must be among the hypotheses."""
    constraint: list[Line] = Field(default=[], max_length=MAX_CONSTRAINTS)
    """What must hold. Each becomes a fact of the person's own."""
    private: bool = False
    """Show the searches for approval before any leaves the machine."""


class QuickOnSharedEvidence(Quick):
    """One side of a comparison, which hands it the scope and the facts."""

    inherits = True


class Decide(Quick):
    """A question for the council."""

    protocol = "run"

    iterations: IterationCount | None = None
    """How many to plan, whatever the contract says. 1 is medium mode."""
    skip_elicit: bool = False
    persona: list[Annotated[str | Persona, BeforeValidator(_read_persona)]] = Field(
        default=[], max_length=MAX_PERSONAS
    )
    """Ids choose among the known personas, of whom all sit otherwise. Whole personas join them."""
    decision_model: Path | None = None
    """A person's own model, which is used as it is. Its options are pinned."""


class Plan(Decide):
    """A decision that is scoped and saved, to be started later."""


class Resumption(Record):
    """A start after the opening, in a folder that already holds the earlier phases' files."""

    at: Literal["hypothesize", "simulate"]
    """The first needs the case; the second also the first iteration's hypotheses."""
    seats: dict[str, str]
    """The name of each of the case's personas, by id."""


class QuickTerms(Record):
    opening: OpeningTerms = OpeningTerms()
    resume: Resumption | None = None
    full_model: bool = False
    """Review and amend the decision model, and draft one in a quick run. Format 1 did neither."""


class LoopTerms(QuickTerms):
    iterations: IterationCount | None = None
    finds_out: bool = False
    """Find out between iterations, and ask the asker. Format 1 did neither."""
