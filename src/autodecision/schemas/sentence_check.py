"""The replies of the check that compares a document's sentences with the sources that they cite."""

from typing import Annotated

from pydantic import Field

from autodecision.schemas.replies import Paragraph, Reply, Sentence, one_of


class SentenceVerdict(Reply):
    sentence: Annotated[str, one_of("sentence")]
    problem: Sentence = Field(description="What the source says instead; empty if it is supported")
    supported: bool


class SentenceCheckReply(Reply):
    verdicts: list[SentenceVerdict]


class MendedSentence(Reply):
    text: Paragraph = Field(description="What takes the sentence's place; empty to leave it out")
    sentence: Annotated[str, one_of("sentence")]


class MendedSentencesReply(Reply):
    sentences: list[MendedSentence]
