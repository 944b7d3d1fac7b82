"""Footnotes in the place of tags, for a document that people read straight through."""

from collections.abc import Iterable, Sequence

from autodecision.analysis.brief.tags import TAG
from autodecision.schemas.paper import Footnote

_RAISED = str.maketrans("0123456789,", "⁰¹²³⁴⁵⁶⁷⁸⁹˒")


def mark(*numbers: int) -> str:
    return ",".join(map(str, numbers)).translate(_RAISED)


def cited_in(texts: Iterable[str], footnotes: Sequence[Footnote]) -> list[int]:
    """Returns the numbers of the footnotes that hold the texts' tags."""
    tags = {tag for text in texts for tag in TAG.findall(text)}
    return [each.number for each in footnotes if not tags.isdisjoint(each.tags)]
