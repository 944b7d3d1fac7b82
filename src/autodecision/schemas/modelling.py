"""How a run comes by its decision model: a draft, a review, amendments and the seats' estimates.

The replies' fields that format 1 lacked have defaults, so that its replies are still read.
"""

from typing import Annotated, Literal

from pydantic import Field

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.case import CASE_FILES, LOOK_UP_READS, LOOK_UP_WRITES
from autodecision.schemas.decision_model import DecisionModel, Goal, ModelInput
from autodecision.schemas.loop.finding_out import ROUND_FILES
from autodecision.schemas.loop.hypotheses import HYPOTHESES, NEXT_HYPOTHESES
from autodecision.schemas.model_results import ConstraintVerdict, ReviewFinding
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
from autodecision.schemas.steps import Nothing, Step, replies_of

Quantity = Literal["amount", "signed", "share", "event"]
PeriodLength = Literal["none", "day", "week", "month", "quarter", "year"]
Pins = dict[str, float | ModelInput]
"""Inputs that a person has set, by name. Nobody estimates them."""
_Formula = Annotated[str, length(1000), shape(FORMULA)]
_Hypothesis = Annotated[str, one_of("hypothesis")]
_Constraint = Annotated[str, one_of("constraint")]


class SourcedInput(Reply):
    name: Label = Field(description="snake_case, as the formulas spell it")
    about: Label = Field(description="A short label for a reader, with its period")
    reference: _Formula = Field(description="Keys, such as D7.2, and never a number")
    unit: Label


class DraftedInput(Reply):
    name: Label
    about: Label
    kind: Quantity
    unit: Label
    only_asker_knows: bool = False
    is_deviation: bool = Field(default=False, description="It is 0 in the base case")
    low: float
    middle: float
    high: float


class DraftedStep(Reply):
    name: Label
    formula: _Formula
    about: Label = ""


class DraftedBranch(Reply):
    formula: _Formula
    name: Label


class DraftedChoice(Reply):
    name: Label
    knowing: list[Label]
    branches: Annotated[list[DraftedBranch], items(2, 6)]


class DraftedOption(Reply):
    formula: _Formula
    hypothesis: _Hypothesis


class MeasuredOption(Reply):
    hypothesis: _Hypothesis
    formula: _Formula
    branch: Label = Field(default="", description="Empty, unless it differs by a later choice")


class DraftedMeasure(Reply):
    name: Label
    about: Label
    unit: Label
    by_option: list[MeasuredOption]
    constraints: list[_Constraint] = Field(default=[], description="Those that its limit tests")
    at_most: Label = Field(default="", description="The name of the limit's input, or empty")
    at_least: Label = ""
    when: _Formula = Field(default="", description="A condition on t, or empty for all periods")
    tolerance: float = Field(default=0.05, description="The accepted chance of a breach: 0.05")


class Judgement(Reply):
    constraint: _Constraint
    hypotheses: list[_Hypothesis]
    reason: Sentence
    to_allow: Sentence = Field(default="", description="If it breaks. Else empty")
    verdict: Literal["holds", "breaks", "unclear"]


class RepeatedLimit(Reply):
    constraint: _Constraint
    same_as: _Constraint


class SupersededFact(Reply):
    reason: Sentence = Field(description="What it gets wrong, without its figures")
    fact: Annotated[str, one_of("computed")]


class ModelDraftReply(Reply):
    reasoning: Paragraph = Field(
        alias="explanation", description="How to model it, or why numbers would mislead"
    )
    has_numbers: bool
    measure: Label = Field(description="What every option's formula gives, with its horizon")
    unit: Label
    goal: Goal
    periods: int = Field(default=0, description="0 if there is no series")
    period_length: PeriodLength = "none"
    first_day: Label = Field(default="", description="Of period 1, as YYYY-MM-DD, or empty")
    risk_tolerance: float = Field(default=0, description="0 unless the person has stated one")
    sourced: list[SourcedInput] = []
    inputs: list[DraftedInput]
    derived: list[DraftedStep]
    series: list[DraftedStep] = []
    choices: list[DraftedChoice] = []
    options: list[DraftedOption]
    measures: list[DraftedMeasure] = []
    repeats: list[RepeatedLimit] = []
    verdicts: list[Judgement] = []
    superseded: list[SupersededFact] = []


class FindingAnswer(Reply):
    finding: int = Field(description="Its number")
    answer: Sentence
    outcome: Literal["mended", "disputed", "open"]


class AmendmentReply(ModelDraftReply):
    """Holds only the parts that are new or changed."""

    removed_measures: list[Label] = []
    answers: list[FindingAnswer] = []


class TestedConstraint(Reply):
    constraint: _Constraint
    measure: Annotated[str, one_of("measure")]


class VerdictsReply(Reply):
    """For a model that may not be changed, or where there is none."""

    tested: list[TestedConstraint]
    repeats: list[RepeatedLimit] = []
    verdicts: list[Judgement]


class FoundFault(Reply):
    problem: Paragraph = Field(description="What is wrong, the source that shows it, the remedy")
    place: Label = Field(description="The name of the input, step, option, measure or verdict")


class ModelReviewReply(Reply):
    findings: Annotated[list[FoundFault], items(0, 10)]


class InputEstimate(Reply):
    input: Annotated[str, one_of("input")]
    basis: Sentence
    low: float
    middle: float
    high: float


class EstimatesReply(Reply):
    estimates: Annotated[list[InputEstimate], items(1, 200, tight=2)]


class ModelDraft(Stored):
    """What code made of the replies so far."""

    reply: ModelDraftReply | None = None
    """The first, if a model was asked for one."""
    pins: Pins = {}
    model: DecisionModel | None = None
    """With the drafter's own ranges, which no seat is shown."""
    own: bool = False
    """The model is a person's file, which nobody amends or estimates."""
    reason: str = ""
    """Why there is no model."""
    to_estimate: list[str] = []
    only_asker_knows: list[str] = []
    choices: dict[str, DraftedChoice] = {}
    """The later choices by name, which the model itself does not keep."""
    chooses: dict[str, str] = {}
    """For an option that is a later choice, that choice's name."""
    redefined: list[str] = []
    """Inputs whose meaning changed after the seats first estimated them."""
    tested: dict[str, list[str]] = {}
    """The measures that test a hard constraint, by its words."""
    repeats: dict[str, str] = {}
    """For a hard constraint that states the same limit as another, that one. Both by words."""
    judged: list[ConstraintVerdict] = []
    superseded: dict[str, str] = {}
    """The computed facts that the model corrects, by tag, each with what it gets wrong."""
    reviewed: bool = False
    findings: list[ReviewFinding] = []
    flaws: list[str] = []
    """What the drafter could mend."""
    doubts: list[str] = []
    """What may be a flaw. The drafter and the reviewer have the last word."""
    notes: list[str] = []
    unknown_tags: list[str] | None = None
    """Those in the last reply that no fact had then. None if no reply of this run was read."""


class OwnModel(Stored):
    model: DecisionModel
    notes: list[str] = []


MODEL_DRAFT = File("decision-model/draft.json", ModelDraft)
AMENDED_DRAFT = File("decision-model/after-{place}.json", ModelDraft)
"""The whole draft, as the step at this place left it."""
OWN_MODEL = File("decision-model/own.json", OwnModel)
DRAFTS = (MODEL_DRAFT, AMENDED_DRAFT)


class DraftOrder(Record):
    pins: Pins = {}
    like_run: str | None = None
    """A run whose draft is taken over unpaid, so that the pins' names keep their meaning."""


class EstimateOrder(Record):
    asks_again: bool = False
    """Send back figures that cannot be in their unit. Format 1 did not."""


class Drafted(Record):
    to_estimate: int
    """How many inputs wait for the seats. None do where there is no usable draft."""
    to_review: bool = False
    to_mend: bool = False
    to_complete: bool = False
    """It was taken over, and lacks a formula or a verdict."""
    own: bool = False


_READS = (*LOOK_UP_READS, HYPOTHESES, NEXT_HYPOTHESES, *DRAFTS)
_WRITES = (AMENDED_DRAFT, *LOOK_UP_WRITES)
DRAFT_MODEL = Step(
    "draft-model",
    "sensitivity",
    DraftOrder,
    Drafted,
    reads=(*_READS, OWN_MODEL),
    writes=(MODEL_DRAFT, *LOOK_UP_WRITES),
)
COMPLETE_MODEL = Step(
    "complete-model", "sensitivity", Nothing, Drafted, reads=_READS, writes=_WRITES
)
"""Gives a formula and verdicts to each option that lacks them. It makes no call if none does."""
REVIEW_MODEL = Step("review-model", "sensitivity", Nothing, Drafted, reads=_READS, writes=_WRITES)
MEND_MODEL = Step("mend-model", "sensitivity", Nothing, Drafted, reads=_READS, writes=_WRITES)
_ESTIMATE_READS = (*CASE_FILES, *DRAFTS, *ROUND_FILES)
ESTIMATE = Step("estimate", "sensitivity", EstimateOrder, Nothing, reads=_ESTIMATE_READS)
EVALUATION_READS = (*_ESTIMATE_READS, replies_of(ESTIMATE.name))
