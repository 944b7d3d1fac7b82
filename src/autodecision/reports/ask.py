"""Writes the answers to the questions that were put to a run."""

from collections.abc import Sequence

from autodecision.analysis.brief.tags import without_tags
from autodecision.analysis.text.names import one_line
from autodecision.reports.outline import Block, Notice, Outline, Section
from autodecision.reports.paper import footnote_blocks, footnoted_blocks
from autodecision.schemas.ask import FollowUpAnswer

_LONGEST_LINE = 600


def answers_outline(run: str, answers: Sequence[FollowUpAnswer]) -> Outline:
    sections = [Section(" ".join(each.question.split()), _blocks(each)) for each in answers]
    return Outline(f"Asked of {run}", sections)


def answer_lines(answer: FollowUpAnswer) -> list[str]:
    """Returns the notices and the first paragraph."""
    first = answer.texts[: len(answer.notices) + 1]
    return [one_line(without_tags(each), _LONGEST_LINE) for each in first]


def _blocks(answer: FollowUpAnswer) -> list[Block]:
    return [
        *map(Notice, answer.notices),
        *footnoted_blocks(answer.blocks, answer.footnotes),
        *footnote_blocks(answer.footnotes, tags=True),
    ]
