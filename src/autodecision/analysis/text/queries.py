"""Keeps the question's wording and its figures out of search queries."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from autodecision.analysis.evidence import distinct
from autodecision.analysis.text.figures import Figure, find_figures, same_figure
from autodecision.analysis.text.quotations import fold
from autodecision.schemas.opening import MAX_QUERY

# In bytes, so that it is about eight words in any script.
_LONGEST_SHARED = 36
_MOST_ALIKE = 0.8


def safe_queries(
    written: Iterable[str], wordings: Sequence[str], remarks: Sequence[str] = ()
) -> list[str]:
    """Drops the queries that repeat a wording of the question, and cuts its figures from the rest.

    The `remarks` that came with the question may be repeated, but not their figures.
    """
    figures = [figure for text in (*wordings, *remarks) for figure in find_figures(text)]
    cut = (without_figures(query[:MAX_QUERY], figures) for query in written)
    own = [_letters(text) for text in wordings]
    return distinct(query for query in cut if not _repeats(_letters(query), own))


def without_figures(text: str, among: Sequence[Figure] | None = None, blank: str = " ") -> str:
    """Removes the figures in `among`, however they are written, or else all figures."""
    for figure in reversed(find_figures(text)):
        if among is None or any(_tells(figure, each) for each in among):
            text = text[: figure.start] + blank + text[figure.end :]
    return " ".join(text.split())


def _tells(one: Figure, other: Figure) -> bool:
    """The same digits give a figure away even with another unit: "4.2" tells "$4.2M"."""
    digits = {re.sub(r"\D", "", each.text) for each in (one, other)}
    return same_figure(one, other) or len(digits) == 1


def _letters(text: str) -> bytes:
    return re.sub(r"[\W_]", "", fold(without_figures(text))).encode()


def _repeats(query: bytes, asked: Sequence[bytes]) -> bool:
    if not query:
        return True
    for text in filter(None, asked):
        matcher = SequenceMatcher(None, query, text, autojunk=False)
        shared = matcher.find_longest_match().size
        if shared >= min(len(text), _LONGEST_SHARED) or matcher.ratio() >= _MOST_ALIKE:
            return True
    return False
