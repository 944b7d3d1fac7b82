"""What the planner, the seats, the reviewer and the adversary are asked to write.

A field has a default only where format 1's replies lack it. Models are still asked for it.
"""

from typing import Annotated, Self

from pydantic import Field, create_model, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from autodecision.schemas.loop.effects import Direction, EffectSize, Timeframe
from autodecision.schemas.loop.scrutiny import Level
from autodecision.schemas.replies import (
    Label,
    Paragraph,
    Percent,
    Reply,
    Sentence,
    items,
    length,
    one_of,
    shape,
)
from autodecision.schemas.shapes import NOTHING

# In capitals, which no id has.
NEW = "NEW"
NEW_ASSUMPTIONS = ("NEW-1", "NEW-2", "NEW-3")

# A small model gives everything the same id. Left empty, an id is made from the text.
CoinedId = Annotated[
    str, length(40), shape(NOTHING), Field(description="Two to four English words in snake_case")
]
HypothesisReference = Annotated[str, one_of("hypothesis")]
EffectReference = Annotated[str, one_of("effect")]
AssumptionReference = Annotated[str, one_of("assumption")]
SourceReference = Annotated[str, one_of("source")]


class PlannedAssumption(Reply):
    text: Sentence
    sources: Annotated[list[SourceReference], items(0, 3, tight=0)]
    assumption_id: CoinedId


class PlannedEffect(Reply):
    description: Sentence
    effect_id: CoinedId
    timeframe: Timeframe | SkipJsonSchema[None] = None


class Baseline(Reply):
    title: Label
    description: Annotated[Sentence, length(700)]
    assumptions: Annotated[list[PlannedAssumption], items(2, 4, tight=1)]
    expected_effects: Annotated[list[PlannedEffect], items(4, 6, tight=2)]


class PlannedCourse(Baseline):
    # A small model would write "First course". Left empty, the description is the title.
    title: Annotated[Label, shape(NOTHING)]
    option: Annotated[str, one_of("option")] = Field(
        description="The pinned option that this course is, or NEW"
    )


class HypothesesReply(Reply):
    """Two courses have fields of their own, since not every service holds a list to a length."""

    doing_nothing: Annotated[list[Baseline], items(0, 1, filled=True)] = Field(
        description="Empty unless carrying on as now is really open"
    )
    first_course: PlannedCourse
    second_course: PlannedCourse
    further_courses: Annotated[list[PlannedCourse], items(0, 3, tight=0)]

    @field_validator("doing_nothing", mode="before")
    @classmethod
    def _from_format_1(cls, written: object) -> object:
        return [written] if isinstance(written, dict) else written


class CoinedAssumption(Reply):
    text: Sentence
    assumption_id: CoinedId


class StatedEffect(Reply):
    known_effect: EffectReference = Field(description="Its id if it is listed, else NEW")
    new_id: CoinedId
    description: Sentence
    assumptions: Annotated[list[AssumptionReference], items(0, 3, filled=True)]
    direction: Direction
    size: EffectSize
    timeframe: Timeframe


class Consequence(StatedEffect):
    probability_given_cause: Percent | SkipJsonSchema[None] = None
    probability: SkipJsonSchema[Percent | None] = None
    """What format 1 asked for in its place: the chance of cause and consequence together."""

    @model_validator(mode="after")
    def _has_a_chance(self) -> Self:
        if self.probability_given_cause is None and self.probability is None:
            raise ValueError("probability_given_cause is missing")
        return self


class _Subject(Reply):
    hypothesis: HypothesisReference


# Fields come from the last base first, so a model names the hypothesis before the effect.
class ForeseenEffect(StatedEffect, _Subject):
    probability: Percent
    second_order: Annotated[list[Consequence], items(0, 2, filled=True)]
    in_my_field: bool = False


class _LoneEffect(ForeseenEffect):
    in_my_field: SkipJsonSchema[bool] = False


class ProposedCourse(Reply):
    description: Sentence
    title: Label


class Vote(Reply):
    statement: Annotated[str, one_of("statement")]
    probability: Percent


class SeatReply(Reply):
    """The skipped fields are asked for only in `VotingSeatReply`."""

    answer: Sentence = Field(description="To the question that you must answer")
    votes: SkipJsonSchema[list[Vote]] = []
    doubted_assumptions: SkipJsonSchema[list[str]] = []
    new_assumptions: Annotated[list[CoinedAssumption], items(0, 3, tight=0)] = Field(
        description="Only those that are not listed. Effects cite them as NEW-1, NEW-2, NEW-3"
    )
    effects: Annotated[list[ForeseenEffect], items(3, 40, tight=3)]
    proposals: Annotated[list[ProposedCourse], items(0, 1, tight=0)]
    moved_by: SkipJsonSchema[Sentence] = ""
    reasoning: Sentence = Field(alias="explanation", description="What decides your ranking")
    ranking: Annotated[list[HypothesisReference], items(2, 12, tight=3, filled=True)] = Field(
        description="Every hypothesis once, the best first"
    )


# These keep the name, since the ledger reads every seat's reply as a `SeatReply`.
VotingSeatReply: type[SeatReply] = create_model(
    "SeatReply",
    __base__=SeatReply,
    votes=(Annotated[list[Vote], items(1, 120)], []),
    doubted_assumptions=(Annotated[list[AssumptionReference], items(0, 8)], []),
    effects=(Annotated[list[ForeseenEffect], items(0, 16)], ...),
    moved_by=(Sentence, ""),
)
_LoneSeatReply: type[SeatReply] = create_model(
    "SeatReply",
    __base__=SeatReply,
    effects=(Annotated[list[_LoneEffect], items(3, 40, tight=3)], ...),
)


def seat_reply_for(seats: int, *, voting: bool) -> type[SeatReply]:
    """An analyst who works alone has no field that sets it apart from others."""
    return VotingSeatReply if voting else SeatReply if seats > 1 else _LoneSeatReply


class _Reviewed(Reply):
    strength: Sentence
    flaw: Sentence
    analysis: Annotated[str, one_of("letter")]


class OpposedPair(Reply):
    first: EffectReference
    second: EffectReference


class SameEffects(Reply):
    effects: Annotated[list[EffectReference], items(2, 8)]


class CertainEffect(Reply):
    effect: EffectReference
    source: SourceReference


class CritiqueReply(Reply):
    assessments: Annotated[list[_Reviewed], items(1, 12, tight=1)]
    ranking: Annotated[list[Annotated[str, one_of("letter")]], items(1, 12, tight=5)] = Field(
        description="Every letter once, the strongest analysis first"
    )
    key_disagreement: Sentence
    flaws: Annotated[list[Sentence], items(1, 5)]
    blind_spots: Annotated[list[Sentence], items(1, 4)]
    opposed_effects: Annotated[list[OpposedPair], items(0, 6)]
    same_effects: Annotated[list[SameEffects], items(0, 40, tight=0)] = []
    certain_effects: Annotated[list[CertainEffect], items(0, 10, tight=0)] = []


class InputSetting(Reply):
    input: Annotated[str, one_of("input")]
    value: float


class Attack(Reply):
    hypothesis: HypothesisReference
    title: Label
    description: Annotated[Paragraph, length(600)]
    early_sign: Sentence
    settings: Annotated[list[InputSetting], items(0, 5, tight=0)] = []
    severity: Level
    probability: Percent


class AdversaryReply(Reply):
    worst_cases: Annotated[list[Attack], items(1, 12)]
    black_swans: Annotated[list[Attack], items(1, 4)]
    irrational_actors: Annotated[list[Attack], items(1, 4)]


class ShiftedEffect(Reply):
    effect: EffectReference
    probability_if_false: Percent


class VariedAssumption(Reply):
    assumption: AssumptionReference
    boundary: Sentence = Field(description="The observable point at which it breaks")
    shifts: Annotated[list[ShiftedEffect], items(0, 6)]
    supported_by: Annotated[list[SourceReference], items(0, 3, tight=0)] = []
    best_if_false: HypothesisReference
    fragility: Level = Field(description="How easily it could prove false")


class SensitivityReply(Reply):
    assumptions: Annotated[list[VariedAssumption], items(1, 8, tight=2)]
