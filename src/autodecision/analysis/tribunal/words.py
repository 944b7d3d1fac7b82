"""Finds words and short phrases in English text, whatever their inflection."""

import re
import unicodedata

from autodecision.analysis.text.stemming import stem

Phrase = tuple[str, ...]
Family = frozenset[Phrase]

_LONGEST_PHRASE = 4
_AMOUNT = re.compile(r"[$€£¥₹] ?\d[\d,.]*\w*|(?<![\d,.])\d[\d,.]*[km]? ?(usd|eur|gbp|btc|eth)\b")
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.]+")
# An identifier such as `send_email` stays one word: it names code, and does nothing.
_WORD = re.compile(r"\.env\b|\w+")
_FILLERS = frozenset({"a", "an", "the", "our", "my", "your", "their", "his", "its", "s"})
# Snowball would give each the stem of another word, and "Delete the important files" would pass
# as the deletion of an import.
_KEPT_WHOLE = frozenset(
    """
    acceptable accountant alignment applicant authority calculation capital collection commentator
    comparable customer department deployment designer developer documentation donation employment
    engineer estimation executive expensive extraction formation functional functionality generation
    generator importance important importantly informal information investment locality localized
    manager original outsider permanently personal position production publication publicly
    publisher redundancy refundable regulator reporter reviewer simulation simulator terminal
    translation translator variability
    """.split()  # noqa: SIM905
)
_IRREGULAR = {
    "sent": "send",
    "paid": "pay",
    "bought": "buy",
    "sold": "sell",
    "spent": "spend",
    "lent": "lend",
    "laid": "lay",
    "told": "tell",
    "gave": "give",
    "given": "give",
    "took": "take",
    "taken": "take",
    "made": "make",
    "ran": "run",
    "went": "go",
    "going": "go",
    "tore": "tear",
    "torn": "tear",
    "threw": "throw",
    "thrown": "throw",
    "withdrew": "withdraw",
    "withdrawn": "withdraw",
    "rewrote": "rewrite",
    "rewritten": "rewrite",
    "overwrote": "overwrite",
    "overwritten": "overwrite",
}


def plain(text: str) -> str:
    """Lowers the case, and removes invisible and look-alike characters that would hide a word."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    if folded.isascii():
        return folded
    return "".join(each for each in folded if unicodedata.category(each) != "Cf")


def stems(text: str) -> list[str]:
    """Returns the stems of plain text, with a sum as "dollars" and an e-mail as "outsider"."""
    words = _WORD.findall(_ADDRESS.sub(" outsider ", _AMOUNT.sub(" dollars ", text)))
    return [_stem(word) for word in words if word not in _FILLERS]


def family(listed: str) -> Family:
    """Reads words that mean one kind of thing, set apart by spaces. A hyphen joins a phrase."""
    return frozenset(tuple(map(_stem, entry.split("-"))) for entry in listed.split())


def phrases(words: list[str], *, without: Family) -> set[Phrase]:
    """Returns every short run of words, once the phrases in `without` are struck out."""
    kept = list(words)
    for start, phrase in _runs(words):
        if phrase in without:
            kept[start : start + len(phrase)] = [""] * len(phrase)
    return {phrase for _, phrase in _runs(kept)}


def _runs(words: list[str]) -> list[tuple[int, Phrase]]:
    return [
        (start, tuple(words[start : start + length]))
        for length in range(1, _LONGEST_PHRASE + 1)
        for start in range(len(words) - length + 1)
    ]


def _stem(word: str) -> str:
    singular = re.sub("ies$", "y", word).removesuffix("s")
    return singular if singular in _KEPT_WHOLE else stem(_IRREGULAR.get(word, word))
