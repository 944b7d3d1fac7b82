"""What models write in the opening of a run."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from autodecision.schemas.replies import Label, Reply, Sentence, items, length, one_of, shape
from autodecision.schemas.shapes import NOTHING

Bearing = Literal["decisive", "relevant", "background"]
Scale = Literal["ones", "thousands", "lakhs", "millions", "crores", "billions"]
SCALES: dict[Scale, float] = {
    "ones": 1,
    "thousands": 1e3,
    "lakhs": 1e5,
    "millions": 1e6,
    "crores": 1e7,
    "billions": 1e9,
}
MOST_PICKS = 80
LONGEST_RUN = 4


class MeaningReply(Reply):
    meaning: Sentence
    name: Annotated[Label, Field(description="Exactly as the question writes it")]


class PartyReply(Reply):
    party: Annotated[Sentence, Field(description="Who that is in this case")]
    persona: Annotated[str, one_of("persona")]


class PersonaReply(Reply):
    pursues: Sentence
    name: Label


class ScopeReply(Reply):
    """A tight schema allows no constraints or meanings: its model sees no document to get them."""

    language: Annotated[
        Label, Field(description="The question's language, named in English"), shape(NOTHING)
    ]
    sub_questions: Annotated[list[Sentence], items(2, 5)]
    constraints: Annotated[list[Sentence], items(0, 6, tight=0)]
    meanings: Annotated[list[MeaningReply], items(0, 6, tight=0)]
    assumptions: Annotated[list[Sentence], items(0, 6, tight=0)]
    parties: Annotated[list[PartyReply], items(0, 12, tight=0)]
    missing_personas: Annotated[list[PersonaReply], items(0, 2, tight=0)]
    rewording: Annotated[
        Sentence,
        Field(description="If it is no decision, the nearest question that is; otherwise empty"),
        shape(NOTHING),
    ]
    is_decision: Annotated[bool, Field(description="True when in doubt")]

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, data: object) -> object:
        return {"parties": [], "missing_personas": []} | data if isinstance(data, dict) else data


class QueriesReply(Reply):
    queries: Annotated[list[Sentence], items(1, 8, tight=2)]


class PickReply(Reply):
    """A sentence or a row, by its number."""

    unit: Annotated[str, one_of("unit")]
    following: Annotated[int, Field(json_schema_extra={"x-range": [0, LONGEST_RUN - 1, 0, 0]})]
    context: Annotated[list[int], items(0, 4, tight=0)]
    translation: Annotated[Sentence, length(1500), shape(NOTHING)]
    bearing: Bearing


class NotationReply(Reply):
    first: int
    last: int
    columns: Annotated[list[Label], items(0, 30)]
    scale: Scale
    unit: Label
    stated_in: Annotated[list[int], items(0, 3)]
    decimal_mark: Literal["point", "comma"]
    brackets_negative: bool


class FactsReply(Reply):
    facts: Annotated[list[PickReply], items(0, MOST_PICKS)]
    notations: Annotated[list[NotationReply], items(0, 30, tight=0)]

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, reply: Any) -> Any:
        """Format 1 gave quotations or lines. A quotation stands in for its unit's number."""
        if not isinstance(reply, dict) or "notations" in reply:
            return reply
        plain = {"following": 0, "context": [], "translation": "", "bearing": "relevant"}
        match reply:
            case {"lines": list(lines)}:
                picks = [plain | {"unit": each} for each in lines]
            case {"facts": list(facts)} if all(isinstance(each, dict) for each in facts):
                picks = [plain | {"unit": each.get("quotation")} | each for each in facts]
            case _:
                return reply
        return {"facts": picks, "notations": []}


class LinesReply(FactsReply):
    """The same in a tight schema, whose model would pick nothing if it were free to."""

    facts: Annotated[list[PickReply], items(6, 6)]


class TranscriptReply(Reply):
    lines: Annotated[list[Sentence], items(0, 300, tight=20)]
