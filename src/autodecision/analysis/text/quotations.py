"""Whether a quotation stands in its source, and a claim's figures in its quotation."""

import unicodedata
from bisect import bisect_right
from itertools import accumulate

from autodecision.analysis.text.figures import find_figures, same_figure, setting, signs_agree

_SHORTEST_QUOTATION = 4
_AROUND = 30
_QUOTES = dict.fromkeys('‘’‚‛′“”„‟″«»‹›"', "'")
# Hyphens come and go with line breaks, and stars with Markdown.
_IGNORED = frozenset("*`−")
_IGNORED_CATEGORIES = frozenset({"Pd", "Cf", "Cc", "Zs", "Zl", "Zp"})


class _Folding(dict[int, str]):
    """What each character comes to once spacing, case and typography are set aside."""

    def __missing__(self, code: int) -> str:
        self[code] = "".join(
            _QUOTES.get(each, each)
            for each in unicodedata.normalize("NFKD", chr(code)).casefold()
            if each not in _IGNORED and unicodedata.category(each) not in _IGNORED_CATEGORIES
        )
        return self[code]


_FOLDING = _Folding()


def fold(text: str) -> str:
    """The text without its spacing, case and typography."""
    return text.translate(_FOLDING)


def locate(quotation: str, text: str) -> tuple[int, int] | None:
    """Where the quotation starts and ends in the text, spacing and typography aside."""
    wanted = fold(quotation).strip("'")
    if len(wanted) < _SHORTEST_QUOTATION:
        return None
    if (start := text.find(quotation)) >= 0:
        return start, start + len(quotation)
    if (start := fold(text).find(wanted)) < 0:
        return None
    ends = list(accumulate(map(len, map(_FOLDING.__getitem__, map(ord, text)))))
    return bisect_right(ends, start), bisect_right(ends, start + len(wanted) - 1) + 1


def flaw_in_fact(claim: str, quotation: str, text: str) -> str | None:
    """Why a fact cannot count as verified against its source's text, or None if it can."""
    span = locate(quotation, text)
    if span is None:
        return "its quotation is not in the source"
    # Figures are read from the source, so that quoting "$4" out of "$4.2M" proves nothing.
    offset = max(0, span[0] - _AROUND)
    stretch = text[offset : span[1] + _AROUND]
    quoted = [
        figure
        for figure in find_figures(stretch)
        if figure.end + offset > span[0] and figure.start + offset < span[1]
    ]
    for figure in find_figures(claim):
        alike = [each for each in quoted if same_figure(figure, each)]
        if not alike:
            return f"{figure.text} is not in its quotation"
        words = setting(figure, claim)
        if not any(signs_agree(figure.value, words, e.value, setting(e, stretch)) for e in alike):
            return f"{figure.text} has another sign in its quotation"
    return None
