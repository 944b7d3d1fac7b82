"""What the check of a document's citing sentences found, and what the document says of it."""

import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from autodecision.schemas.brief.phrasebook import Phrasebook
from autodecision.schemas.sentence_check import SentenceCheckReply

_NOT_CHECKED = "The sentences that cite a source were not checked against it."
_CHECKED = (
    "A separate model call compared the sentences that cite a source with that source."
    " Supported: {supported}. Not supported: {unsupported}. Not checked: {unchecked}."
)
_OBJECTION = "Not supported: “{sentence}” {problem}"
NOTES = (_NOT_CHECKED, _CHECKED, _OBJECTION)


class Citation(NamedTuple):
    """A sentence that cites sources."""

    sentence: str
    """With its keys."""
    printed: str
    tags: tuple[str, ...]
    mendable: bool
    """The writer may mend it. An analyst's words are a record, and are only marked."""

    @property
    def id(self) -> str:
        """It follows from the text, so a stored verdict is never read against another sentence."""
        return f"{zlib.crc32(self.sentence.encode()):08x}"


@dataclass(frozen=True)
class SentenceCheck:
    """Sentences are held with their keys. The default is a check that was not made."""

    verdicts: Mapping[str, str | None] = field(default_factory=dict)
    """What is wrong with each sentence that was checked, or None if its sources support it."""
    mended: Mapping[str, str] = field(default_factory=dict)
    """What the writer put in the place of its sentences that failed."""
    cited: tuple[Citation, ...] | None = None
    """The document's citing sentences, once it is mended."""

    @property
    def problems(self) -> dict[str, str]:
        return {text: problem for text, problem in self.verdicts.items() if problem is not None}

    def missed(self, sentence: str) -> bool:
        """Says if others were checked and this one was not. If none was, one note says so."""
        return bool(self.verdicts) and sentence not in self.verdicts

    def notes(self, say: Phrasebook, printed: Callable[[str], str]) -> list[str]:
        if not self.verdicts:
            return [] if self.cited == () else [say(_NOT_CHECKED)]
        cited, problems = self.cited or (), self.problems
        failed = [each for each in cited if each.sentence in problems]
        missed = sum(self.missed(each.sentence) for each in cited)
        passed = len(cited) - len(failed) - missed
        return [
            say(_CHECKED, supported=passed, unsupported=len(failed), unchecked=missed),
            *(
                say(_OBJECTION, sentence=each.printed, problem=printed(problems[each.sentence]))
                for each in failed
            ),
        ]


def verdicts_of(reply: SentenceCheckReply, asked: Iterable[Citation]) -> dict[str, str | None]:
    """A sentence that the reply leaves out has no verdict. Of two, the one against it stands."""
    by_id = {each.id: each.sentence for each in asked}
    return {
        by_id[each.sentence]: None if each.supported else each.problem
        for each in sorted(reply.verdicts, key=lambda each: not each.supported)
        if each.sentence in by_id
    }
