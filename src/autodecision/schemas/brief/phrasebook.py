"""The sentences that code writes into a brief, in the language of its question."""

import re
from typing import Annotated

from autodecision.schemas.base import Record
from autodecision.schemas.replies import Paragraph, Reply, one_of

SLOT = re.compile(r"\{([a-z]+)\}")


class Phrasebook(Record):
    """`say("Review on {date}", date=day)`. A sentence with no translation stays English."""

    translations: dict[str, str] = {}

    def __call__(self, english: str, /, **values: object) -> str:
        text = self.translations.get(english, str(english))
        return SLOT.sub(lambda slot: str(values[slot[1]]), text) if values else text


class TranslatedPhrase(Reply):
    text: Paragraph
    phrase: Annotated[str, one_of("phrase")]


class TranslationReply(Reply):
    translations: list[TranslatedPhrase]
