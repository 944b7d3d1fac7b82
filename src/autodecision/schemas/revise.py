"""A revision: a new run that starts from a finished one, with something changed."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.brief import BRIEF, SEAL, Brief, Circumstances
from autodecision.schemas.gates import Line
from autodecision.schemas.loop.hypotheses import HYPOTHESES, Slate
from autodecision.schemas.loop.requests import LoopTerms
from autodecision.schemas.loop.steps import DECIDE
from autodecision.schemas.modelling import Pins
from autodecision.schemas.numbers_only import NEW_NUMBERS, Fit
from autodecision.schemas.personas import Tilt
from autodecision.schemas.replies import Reply, Sentence
from autodecision.schemas.requests import Request
from autodecision.schemas.runs import Outcome
from autodecision.schemas.steps import Nothing, Step

ChangeKind = Literal["assumption", "option", "data"]
RestartPoint = Literal["simulate", "hypothesize", "ground", "decide"]
EARLIER_BRIEF = File("revision/earlier-brief.json", Brief)
EARLIER_HYPOTHESES = File("revision/earlier-hypotheses.json", Slate)
REVISION_PAGE = "REVISION-DIFF.md"


class Revise(Request):
    """What is left out stays as in the first run, its models included."""

    protocol = "revise"

    run: str
    change: Line | None = None
    change_kind: ChangeKind | None = None
    """What `change` is, where that should not be inferred."""
    pins: dict[str, float | str] = {}
    """Values or ranges for inputs of the decision model."""
    decision_model: Path | None = None
    """A person's own model, which takes the place of the run's."""
    tilt: Tilt | None = None
    numbers_only: bool = False
    """Issue the paper again on the new numbers, with no council."""
    late_answers: bool = Field(
        default=False, description="Take in the colleagues' answers that came too late for the run."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.numbers_only:
            if self.change or self.change_kind or self.tilt or self.context:
                raise ValueError(
                    "--numbers-only takes only --set, --decision-model or --late-answers; leave it"
                    " out to have the council weigh a change in words, a tilt or new documents"
                )
            return self
        numbers = self.pins or self.decision_model or self.late_answers
        if not (self.change or self.tilt or self.context or numbers):
            raise ValueError(
                "nothing is changed; describe it, or give --set, --decision-model, --tilt or"
                " --context"
            )
        if self.change_kind and not self.change:
            raise ValueError("--kind says what a described change is, and there is none")
        return self


class Change(Record):
    """A person's words, and what they are taken for."""

    text: str
    kind: ChangeKind | None
    """None until a model has said."""


class RevisionTerms(LoopTerms):
    parent: str
    quick: bool
    change: Change | None
    pins: Pins
    has_documents: bool
    has_new_options: bool = False
    """The person's own model has an option that the first run lacks."""
    searches: bool
    """New data may be searched for."""
    incumbent: Line | None
    """The course that was recommended. It is pinned if hypotheses are laid out anew."""
    changes: list[str]
    """All that was changed, for readers."""
    numbers_only: bool = False


class ChangeReply(Reply):
    course: Sentence = Field(description="For an option, the new course as a title. Else empty")
    kind: ChangeKind


class Movement(Record):
    """Something that differs between the two briefs. None is where a brief lacks it."""

    subject: str
    before: str | None
    after: str | None


class RevisionDiff(Stored):
    parent: str
    changes: list[str]
    restart: RestartPoint
    held: bool | None
    """None unless both briefs recommend something."""
    advice: list[Movement]
    hypotheses: list[Movement]
    values: list[Movement]
    effects: list[Movement]
    steady_effects: int
    assumptions: list[Movement]
    new_facts: list[str]
    fit: Fit | None = None
    """With the numbers alone revised: whether the council's choice still fits them."""
    numbers: list[Movement] = []
    """With the numbers alone revised: the inputs, values, limits and verdicts that moved."""


REVISION_DIFF = File("revision/diff.json", RevisionDiff)


class Revised(Record):
    changes: list[str]
    restart: RestartPoint
    outcome: Outcome


SORT_CHANGE = Step("sort-change", "scope", Change, Change, reads=(EARLIER_HYPOTHESES,))
KEEP_HYPOTHESES = Step(
    "keep-hypotheses",
    "hypothesize",
    Nothing,
    Nothing,
    reads=(EARLIER_HYPOTHESES,),
    writes=(HYPOTHESES,),
    local=True,
)
REISSUE = Step(
    "reissue",
    "decide",
    Circumstances,
    Outcome,
    reads=(*DECIDE.reads, EARLIER_BRIEF, NEW_NUMBERS),
    writes=DECIDE.writes,
)
"""Writes the brief and the paper on new numbers, from the files of the earlier council."""
WRITE_DIFF = Step(
    "revision-diff",
    "decide",
    Revised,
    Outcome,
    reads=(EARLIER_BRIEF, BRIEF, NEW_NUMBERS, SEAL),
    writes=(REVISION_DIFF, SEAL),
    local=True,
)
