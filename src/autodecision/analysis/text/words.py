"""Reduces texts to what they are about, so that two wordings of one thing can be matched."""

import re
import unicodedata
from functools import lru_cache

from autodecision.analysis.text.stemming import stem

# Scripts without spaces are taken in overlapping pairs of characters.
_WORD = re.compile(r"(?=([\u3040-\u9fff]{2}))|(\d+(?:[.,]\d+)*|[^\W\d_\u3040-\u9fff]+)")
_NEGATION = re.compile(r"\b(?:can|won|shan)['’]t\b|n['’]t\b|\bcannot\b")
_ACCENTS = re.compile("[\u0300-\u036f]")
_MOST_WORDS = 120
_FILLERS = frozenset(
    """
    a about all also am an and any are as at be been being best better but by can could did do does
    for from get go going good had has have how i idea if in instead into is it its just let make
    me might my now of on onto or our ours ourselves out over rather really right s sense shall
    should so some than that the their them then there these they this those time to up us very
    was we were what when whether which while who will wise with worth would yet you your
    """.split()  # noqa: SIM905
)
# Adding one of these to a claim makes it another claim.
_OPPOSING = """
    not no never without more less above below high higher low lower before after
    raise rise increase grow boost lift hike cut fall decrease reduce reduction shrink decline
"""


def search_terms(text: str) -> list[str]:
    return list(dict.fromkeys(_terms(text)))


def related(question: str, other: str) -> bool:
    """Returns whether two questions share enough for one to be shown beside the other."""
    ones, others = set(_terms(question)), set(_terms(other))
    shared, shorter = len(ones & others), min(len(ones), len(others))
    return shared >= max(min(2, shorter), 1, shorter / 5)


def in_latin_script(text: str) -> bool:
    letters = [each for each in text if each.isalpha()]
    return 2 * sum(each.isascii() for each in letters) > len(letters)


def wording(statement: str) -> str:
    """Returns a key that is equal for statements that differ only in fillers and endings."""
    return " ".join(_terms(statement)) or statement


def same_claim(one: str, other: str) -> bool:
    """Returns whether two wordings mostly agree, and differ in no figure, negation or direction."""
    ones, others = set(one.split()), set(other.split())
    opposing = _terms(_OPPOSING)
    if any(word in opposing or word[0].isdigit() for word in ones ^ others):
        return False
    # Words may be added. One put in another's place could be its opposite.
    return (ones <= others or others <= ones) and 2 * len(ones & others) >= len(ones | others)


@lru_cache(maxsize=256)
def _terms(text: str) -> tuple[str, ...]:
    return tuple(stem(word) for word in _words(text)[:_MOST_WORDS] if word not in _FILLERS)


def _words(text: str) -> list[str]:
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    found = _WORD.findall(_NEGATION.sub(" not", plain))
    return [pair or word.replace(",", "").replace(".", "p") for pair, word in found]
