"""What models write in the opening of a run."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from autodecision.schemas.replies import Label, Reply, Sentence, items, length, one_of, shape
from autodecision.schemas.shapes import NOTHING

Bearing = Literal["decisive", "relevant", "background"]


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


class FactReply(Reply):
    source: Annotated[str, one_of("source")]
    quotation: Annotated[
        Sentence, Field(description="One unbroken stretch, copied exactly"), length(600)
    ]
    claim: Sentence
    bearing: Bearing


class FactsReply(Reply):
    facts: Annotated[list[FactReply], items(0, 25)]


class LinesReply(Reply):
    """The lines that a model picks as facts, if it cannot copy a quotation."""

    lines: Annotated[list[Annotated[str, one_of("line")]], items(6, 6)]


class TranscriptReply(Reply):
    lines: Annotated[list[Sentence], items(0, 300, tight=20)]
