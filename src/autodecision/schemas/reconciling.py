"""What the model replies when it reconciles a case's sources."""

from typing import Annotated

from pydantic import Field

from autodecision.schemas.replies import Label, Reply, Sentence, items, length

Statement = Annotated[Sentence, length(600)]


class ConflictReply(Reply):
    finding: Annotated[
        Statement, Field(description="What each source says, which one governs, and why")
    ]
    governs: Annotated[
        list[Label], items(0, 4), Field(description="Tags, such as D7. Empty if it is unsettled")
    ]
    overruled: Annotated[
        list[Label], items(0, 4), Field(description="Tags of the facts that must not be relied on")
    ]
    about: Annotated[Label, Field(description="What is in dispute, in a few words")]


class ReconcileReply(Reply):
    key_figures: Annotated[list[Statement], items(0, 14)]
    conflicts: Annotated[list[ConflictReply], items(0, 8)]
    constraints: Annotated[list[Statement], items(0, 10)]
    unknowns: Annotated[list[Statement], items(0, 5)]
