"""Finds a quotation in a text, spacing and typography aside."""

import unicodedata
from bisect import bisect_right
from itertools import accumulate

_SHORTEST_QUOTATION = 4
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
