"""Footnotes in the place of tags, for a document that people read straight through."""

import re
from collections.abc import Sequence

from autodecision.analysis.brief.tags import TAG, without_tags
from autodecision.schemas.paper import Footnote

_RAISED = str.maketrans("0123456789,", "⁰¹²³⁴⁵⁶⁷⁸⁹˒")
# A sentence with the tags that follow its full stop. After "29." or "Mr." it goes on.
_SENTENCE = re.compile(
    rf".+?(?:(?:(?<=[^\s.]{{3}}[.!?])|(?<=[]%][.!?]))(?: ?{TAG.pattern})*(?= [^\Wa-zß-ÿ\d])|。|$)",
    re.DOTALL,
)


def mark(*numbers: int) -> str:
    return ",".join(map(str, numbers)).translate(_RAISED)


def cited_sentences(
    text: str, footnotes: Sequence[Footnote], also: Sequence[str] = ()
) -> list[tuple[str, list[int]]]:
    """Returns each sentence without its tags, and the numbers of its footnotes.

    With `also`, the text stays in one piece, and takes the footnotes of those texts too.
    """
    numbers = {tag: each.number for each in footnotes for tag in each.tags}

    def cited(sentence: str, *others: str) -> tuple[str, list[int]]:
        tags = (tag for each in (sentence, *others) for tag in TAG.findall(each))
        found = sorted({numbers[tag] for tag in tags if tag in numbers})
        words = without_tags(sentence).strip()
        return words + " " * (words[-1:].isdigit() and bool(found)), found

    return [cited(text, *also)] if also else [cited(each[0]) for each in _SENTENCE.finditer(text)]
