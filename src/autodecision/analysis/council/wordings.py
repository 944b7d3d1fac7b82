"""Tests whether two short texts say the same, or contradict each other."""

import re

_WORD = re.compile(r"[^\W_]+|[<>+%$€£]|-(?=\d)")
_CONTRACTED_NOT = re.compile(r"n['’]t\b")
_FILLERS = frozenset({"a", "an", "the", "our", "is", "are", "be", "will", "would", "that", "very"})
_NEGATIONS = frozenset({"no", "not", "non", "none", "never", "neither", "cannot", "without"})
_DENIALS = _NEGATIONS | {"lack", "lacks", "fail", "fails"}
_NEGATING_PREFIXES = ("un", "in", "im", "ir", "il", "dis", "non")
_ENDINGS = [
    (re.compile(ending), base)
    for ending, base in (
        (r"(?<=...)(?:s|ed|ing)$", ""),
        (r"(?<=..)(?:ed|ing)$", "e"),
        (r"(?<=.[sxzho])es$", ""),
        (r"(?<=..)ie[sd]$", "y"),
        (r"(?<=..)(.)\1(?:ed|ing)$", r"\1"),
    )
]
_TREND_WORDS = {
    "up": "rise rose grow grew growth increase gain climb improve expand raise strengthen"
    " up more high higher above strong faster better >",
    "down": "fall fell drop decline decrease shrink lose loss erode worsen reduce weaken"
    " down less fewer low lower below weak slower worse <",
}
_TRENDS = {word: trend for trend, words in _TREND_WORDS.items() for word in words.split()}


def wording_of(text: str) -> str:
    """Reduces a text to the words that carry its sense."""
    words = _WORD.findall(_CONTRACTED_NOT.sub(" not", text.casefold()))
    return " ".join(word for word in words if word not in _FILLERS)


def same_words(one: str, other: str) -> bool:
    """Likeness alone would merge "churn rises" with "churn falls", and 10% with 20%."""
    ones, others = one.split(), other.split()
    return len(ones) == len(others) and all(
        a == b or _bases(a) & _bases(b) for a, b in zip(ones, others, strict=True)
    )


def conflict(one: str, other: str) -> bool:
    """Returns whether one wording denies the other, points the other way, or has other figures."""
    ones, others = one.split(), other.split()
    figures = [{word for word in words if word[0].isdigit()} for words in (ones, others)]
    return (
        _is_negated(ones, others) != _is_negated(others, ones)
        or {_trend(ones), _trend(others)} == {"up", "down"}
        or not (figures[0] <= figures[1] or figures[1] <= figures[0])
    )


def _bases(word: str) -> set[str]:
    """Returns the word and what it may be an inflection of. "Noted" is no form of "not"."""
    if not word.isalpha():
        return {word}
    return {word} | ({ending.sub(base, word) for ending, base in _ENDINGS} - _NEGATIONS)


def _is_negated(words: list[str], beside: list[str]) -> bool:
    opposites = {prefix + word for word in beside for prefix in _NEGATING_PREFIXES} - {*beside}
    return any(word in _DENIALS or word in opposites for word in words)


def _trend(words: list[str]) -> str | None:
    """Returns the first direction that the words name, since later ones tend to give the cause."""
    bases = (base for word in words for base in sorted(_bases(word)))
    return next((_TRENDS[base] for base in bases if base in _TRENDS), None)
