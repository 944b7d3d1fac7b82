"""Which translations of code's sentences are wanted, and which of them can be trusted."""

import re
import zlib
from collections.abc import Iterable

from autodecision.analysis.brief.wording import spelled_out
from autodecision.schemas.brief.phrasebook import SLOT, Phrasebook, TranslationReply

_FIXED = re.compile(rf"{SLOT.pattern}|\d+|[{{}}\[\]%$€£]")


class Listener(Phrasebook):
    """Speaks English, and collects each sentence that it is asked for."""

    def __call__(self, english: str, /, **values: object) -> str:
        if english:
            self.translations[english] = english
        return super().__call__(english, **values)


def by_key(phrases: Iterable[str]) -> dict[str, str]:
    """Keyed by their text, so that a stored reply can never be read against other sentences."""
    return {f"{zlib.crc32(each.encode()):08x}": each for each in phrases}


def phrasebook_of(reply: TranslationReply, phrases: Iterable[str]) -> Phrasebook:
    """The translations that keep every slot and figure of their sentence, and add none."""
    asked, kept = by_key(phrases), dict[str, str]()
    for each in reply.translations:
        english, text = asked.get(each.phrase, ""), spelled_out(" ".join(each.text.split()))
        # A tag must stay near its figure, so a sentence may not grow without end.
        if english and 0 < len(text) <= 2 * len(english) + 20 and _fixed(text) == _fixed(english):
            kept.setdefault(english, text)
    return Phrasebook(translations=kept)


def _fixed(text: str) -> list[str]:
    return sorted(found[0] for found in _FIXED.finditer(text))
