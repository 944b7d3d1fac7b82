"""What the writer is asked for: a choice among attacked hypotheses, and prose."""

from functools import lru_cache
from typing import Annotated

from pydantic import Field, create_model, field_validator

from autodecision.schemas.loop.scrutiny import Level
from autodecision.schemas.replies import Label, Paragraph, Reply, Sentence, items, one_of, shape
from autodecision.schemas.shapes import NOTHING, WEEK_OR_MONTH, beginning


class MilestoneReply(Reply):
    action: Annotated[Sentence, shape(beginning("The first step is to"))]
    depends_on: Annotated[Sentence, shape(beginning("It needs"))] = Field(
        description="What must be in place first"
    )
    decision_point: Annotated[Sentence, shape(beginning("Then decide whether"))] = Field(
        description="What is decided at the end of this step"
    )
    kill_criteria: Annotated[Sentence, shape(beginning("Stop if"))] = Field(
        description="The observation that means: stop"
    )
    when: Annotated[Label, shape(WEEK_OR_MONTH)] = Field(
        description='From now, such as "Weeks 1–2"'
    )


class WriterReply(Reply):
    # The choice comes first: a small model that explains first goes on to name another course.
    hypothesis: Annotated[str, one_of("hypothesis")]
    reasoning: Annotated[Paragraph, shape(beginning("This is the best choice because"))] = Field(
        alias="explanation", description="Why this option beats the next best, in 60 words"
    )
    # Left empty, it is the chosen course's title, which a small model would contradict.
    action: Annotated[Sentence, shape(NOTHING)] = Field(
        description="What to do, as an instruction of at most 30 words"
    )
    departure: Annotated[Sentence, shape(NOTHING)] = Field(
        description="Why you overrule the rankings or the decision model; empty if you do not"
    )
    deepest_disagreement: Annotated[Sentence, shape(beginning("A critic would object that"))]
    dominant_risk: Annotated[Sentence, shape(beginning("The biggest risk is that"))]
    depends_on: Annotated[list[Annotated[str, one_of("assumption")]], items(1, 4)] = Field(
        description="The load-bearing assumption first"
    )
    monitor: Annotated[
        list[Annotated[Sentence, shape(beginning("Watch whether"))]], items(1, 4)
    ] = Field(description="Early, observable signs")
    pre_mortem: Annotated[Paragraph, shape(beginning("The plan could fail if"))] = Field(
        description="A year on, this has failed. How? In 60 words"
    )
    review_trigger: Annotated[Sentence, shape(beginning("Reconsider if"))] = Field(
        description="The event that reopens the decision"
    )
    timeline: Annotated[list[MilestoneReply], items(1, 5)]
    confidence_reasoning: Annotated[Sentence, shape(beginning("It is not yet known whether"))] = (
        Field(alias="confidence_basis")
    )
    confidence: Level


@lru_cache(maxsize=128)
def writer_reply_among(candidates: tuple[str, ...]) -> type[WriterReply]:
    """Returns a reply class that fails to validate unless it recommends one of the candidates."""

    def check(hypothesis: str) -> str:
        if hypothesis not in candidates:
            raise ValueError(f"it must be one of {', '.join(candidates)}")
        return hypothesis

    validators = {"check": field_validator("hypothesis")(check)}
    return create_model(WriterReply.__name__, __base__=WriterReply, __validators__=validators)
