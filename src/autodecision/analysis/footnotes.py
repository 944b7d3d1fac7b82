"""Footnotes in the place of tags, for a document that people read straight through."""

import re
from collections.abc import Sequence

from autodecision.analysis.brief.tags import TAG, without_tags
from autodecision.schemas.paper import Footnote

_RAISED = str.maketrans("0123456789,", "⁰¹²³⁴⁵⁶⁷⁸⁹˒")
# A sentence with the tags that follow its full stop. After "29." or "Mr." it goes on.
_SENTENCE = re.compile(
    rf".+?(?:(?:(?<=[^\s.]{{3}}[.!?])|(?<=[]%][.!?]))(?: ?{TAG.pattern})*(?= [^\Wa-zß-ÿ\d])|。|$)"
)


def mark(*numbers: int) -> str:
    return ",".join(map(str, numbers)).translate(_RAISED)


def with_marks(text: str, footnotes: Sequence[Footnote], also: Sequence[str] = ()) -> str:
    """Returns the text with each sentence's footnotes at its end. So are those of `also`."""
    numbers = {tag: each.number for each in footnotes for tag in each.tags}

    def marked(sentence: str, *others: str) -> str:
        tags = (tag for each in (sentence, *others) for tag in TAG.findall(each))
        words = without_tags(sentence).strip()
        marks = mark(*sorted({numbers[tag] for tag in tags if tag in numbers}))
        return words + " " * (words[-1:].isdigit() and bool(marks)) + marks

    if also:
        return marked(text, *also)
    return " ".join(marked(each[0]) for each in _SENTENCE.finditer(text))
