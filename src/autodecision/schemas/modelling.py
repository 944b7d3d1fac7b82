"""How a run comes by its decision model: one draft, and each seat's estimates."""

from typing import Annotated, Literal

from pydantic import Field

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.case import CASE_FILES
from autodecision.schemas.decision_model import DecisionModel, Goal
from autodecision.schemas.loop.hypotheses import HYPOTHESES
from autodecision.schemas.replies import (
    Label,
    Paragraph,
    Reply,
    Sentence,
    items,
    length,
    one_of,
    shape,
)
from autodecision.schemas.shapes import FORMULA
from autodecision.schemas.steps import Nothing, Step

NO_SOURCE = "none"
Quantity = Literal["amount", "signed", "share", "event"]
_Formula = Annotated[str, length(600), shape(FORMULA)]


class DraftedInput(Reply):
    name: Label = Field(description="snake_case, as the formulas spell it")
    about: Label = Field(description="A short label for a reader, with its period")
    kind: Quantity
    unit: Label
    source: Annotated[str, one_of("source")]
    low: float
    middle: float
    high: float


class DraftedStep(Reply):
    formula: _Formula
    name: Label


class DraftedOption(Reply):
    formula: _Formula
    hypothesis: Annotated[str, one_of("hypothesis")]


class ModelDraftReply(Reply):
    reasoning: Paragraph = Field(
        alias="explanation", description="How to model it, or why numbers would mislead"
    )
    has_numbers: bool
    measure: Label = Field(description="What every option's formula gives, with its horizon")
    unit: Label
    goal: Goal
    inputs: Annotated[list[DraftedInput], items(0, 14, tight=2)]
    derived: Annotated[list[DraftedStep], items(0, 14)]
    options: Annotated[list[DraftedOption], items(0, 8, tight=4)]


class InputEstimate(Reply):
    input: Annotated[str, one_of("input")]
    basis: Sentence
    low: float
    middle: float
    high: float


class EstimatesReply(Reply):
    estimates: Annotated[list[InputEstimate], items(1, 14, tight=2)]


class ModelDraft(Stored):
    """A reply, and what code made of it."""

    reply: ModelDraftReply
    pins: dict[str, float] = {}
    model: DecisionModel | None = None
    """With the drafter's own ranges, which no seat is shown."""
    reason: str = ""
    """Why there is no model."""
    to_estimate: list[str] = []
    flaws: list[str] = []
    """What the drafter could mend."""
    notes: list[str] = []


MODEL_DRAFT = File("decision-model/draft.json", ModelDraft)


class DraftOrder(Record):
    pins: dict[str, float] = {}
    """Inputs that a person has set. Nobody estimates them."""
    like_run: str | None = None
    """A run whose draft is taken over unpaid, so that the pins' names keep their meaning."""


class Drafted(Record):
    to_estimate: int
    """How many inputs wait for the seats. None do where there is no usable draft."""


DRAFT_MODEL = Step(
    "draft-model",
    "sensitivity",
    DraftOrder,
    Drafted,
    reads=(*CASE_FILES, HYPOTHESES),
    writes=(MODEL_DRAFT,),
)
ESTIMATE = Step("estimate", "sensitivity", Nothing, Nothing, reads=(*CASE_FILES, MODEL_DRAFT))
