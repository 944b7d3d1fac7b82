"""Gives each statement one id. Only the same words are the same statement."""

import re
from collections.abc import Iterable

from autodecision.analysis.text.names import slug

_WORD = re.compile(r"[^\W_]+|[<>+%$€£]|-(?=\d)")


class Vocabulary:
    """Ids with their texts. Texts that differ only in case and punctuation share an id."""

    def __init__(self, known: Iterable[tuple[str, str]] = ()) -> None:
        self.texts = dict(known)
        self._known = set(self.texts)
        self._by_words = {words_of(text): name for name, text in reversed(self.texts.items())}

    def enter(self, name: str, text: str) -> str | None:
        """Returns `name` if it was known from the start, and otherwise the text's id."""
        return name if name in self._known else self.coin(name, text)

    def coin(self, name: str, text: str) -> str | None:
        """Returns the text's id, or None if there is neither a text nor an id in use.

        A name that another text has is numbered, since one id must not join two claims.
        """
        if not (words := words_of(text)):
            return name if name in self.texts else None
        if words not in self._by_words:
            fresh = stem = name or as_id(text) or "unnamed"
            number = 1
            while fresh in self.texts:
                number += 1
                fresh = f"{stem}_{number}"
            self._by_words[words], self.texts[fresh] = fresh, text
        return self._by_words[words]


def words_of(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold()))


def as_id(text: str) -> str:
    return slug(text, "").replace("-", "_")
