"""Giving each effect and assumption one id, whatever a model calls it."""

from collections.abc import Iterable
from functools import cached_property

from rapidfuzz import fuzz, process

from autodecision.analysis.council.wordings import conflict, same_words, wording_of
from autodecision.analysis.text.names import slug

_LEAST_LIKENESS = 80


class Vocabulary:
    """Ids with their texts. A known id stands for its text, and any text for its id.

    An id that was coined here stands for nothing, since whoever coins it again has not seen its
    text. It joins two texts only if they do not conflict.
    """

    def __init__(self, known: Iterable[tuple[str, str]] = ()) -> None:
        self.texts = dict(known)
        self._known = set(self.texts)
        self._senses: dict[str, dict[str, str]] = {}
        """For each coined id, the ids that it became, with their directions."""

    def enter(self, coined: str, text: str, direction: str = "") -> str | None:
        """The id for what a model wrote, or None if it is unknown and has no text."""
        if coined in self._known or self.texts.get(coined) == text:
            return coined
        if not (wording := wording_of(text)):
            return coined if coined in self.texts else None
        if same := self._by_wording(wording) or self._by_coinage(coined, wording, direction):
            return same
        fresh = stem = coined or as_id(text) or "unnamed"
        number = 1
        while fresh in self.texts:
            number += 1
            fresh = f"{stem}_{number}"
        self._wordings[fresh], self.texts[fresh] = wording, text
        if coined:
            self._senses.setdefault(coined, {})[fresh] = direction
        return fresh

    @cached_property
    def _wordings(self) -> dict[str, str]:
        return {known: wording_of(text) for known, text in self.texts.items()}

    def _by_wording(self, wording: str) -> str | None:
        alike = process.extract(
            wording, self._wordings, scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS
        )
        return next((known for other, _, known in alike if same_words(wording, other)), None)

    def _by_coinage(self, coined: str, wording: str, direction: str) -> str | None:
        for known, its_direction in self._senses.get(coined, {}).items():
            if direction == its_direction and not conflict(wording, self._wordings[known]):
                return known
        return None


def as_id(text: str) -> str:
    return slug(text, "").replace("-", "_")
