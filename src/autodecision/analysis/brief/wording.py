"""A model's text as readers get it. Every protocol's documents print theirs through `Wording`.

    wording = Wording.of(case)
    wording("Rent is {D7.1}, or 9% more")     # Rent is $8.25 [D7], or 9% [C2] more
    wording.of_writer("It saves 9%")          # It saves 9% (model's estimate) [C2]
    wording.flaw_in(["It saves 9%"])          # what the writer is asked to mend

A figure has a source only by its key. No tag is ever given because two values match.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from itertools import count
from operator import attrgetter
from typing import Any, Self, TypeVar

from pydantic import BaseModel

from autodecision.analysis.brief.keys import KEY, read_keys, unit_at_start
from autodecision.analysis.brief.sentence_check import NOTES, Citation, SentenceCheck
from autodecision.analysis.brief.tags import (
    ESTIMATED,
    PER_UNIT,
    TAG,
    Finder,
    checkable_figures,
    every_figure,
    only_tags,
    under,
    untagged_figures,
    with_tag,
    without_tags,
)
from autodecision.analysis.keyed_figures import QUESTION_TAG, figures_of, question_figures
from autodecision.schemas.brief.phrasebook import Phrasebook
from autodecision.schemas.case import Case
from autodecision.schemas.evidence import Fact, KeyedFigure

_ESTIMATE = "model's estimate"
_NO_FIGURE = "figure missing"
_UNSUPPORTED = "Not supported by its source"
_UNCHECKED = "Not checked against its source"
PHRASES = (_ESTIMATE, _NO_FIGURE, _UNSUPPORTED, _UNCHECKED, *NOTES)
"""All that a `Wording` may add to a document, for its translator."""

OPTION_ID = re.compile(r"(?<![\w.{\[-])H\d+\b(?!\.\w|[ /-]20\d\d)")
"""Not the "H1 2027" of a calendar."""
_SNAKE_CASE = re.compile(r"(?<![\w/])\w*[^\W_]_+[^\W_]\w*+(?!\.[a-z]{2,4}\b)")
# In doubt, as after "Mr." or "29.", two sentences stay together and are checked as one.
_SENTENCE_END = re.compile(
    r"(?:(?<=[^\s.]{3}[.!?] )|(?<=[]}%][.!?] ))(?=[^\Wa-zß-ÿ\d])|(?<=[。！？])(?! ?\[)"
)

_ValueT = TypeVar("_ValueT")


def spelled_out(text: str, keep: str = "") -> str:
    """`price_war` as "price war". File names stay, and so do the words of `keep`."""
    if "_" not in text:
        return text
    return _SNAKE_CASE.sub(lambda id: id[0] if id[0] in keep else id[0].replace("_", " "), text)


def said_once(text: str, label: str) -> str:
    """Drops " (label)" from each sentence that says the word anyway."""
    mark, sentences = f" ({label})", []
    for sentence in _SENTENCE_END.split(text):
        said = label.casefold() in sentence.replace(mark, "").casefold()
        sentences.append(sentence.replace(mark, "") if said else sentence)
    return "".join(sentences)


def question_tag(case: Case) -> str:
    """The person's question is a source too, and comes after their facts of the opening.

    What they tell later must not move it, since the decision model's texts already cite it.
    """
    own = {int(fact.tag[1:]): fact for fact in case.facts if fact.kind == "user"}
    last = max((number for number, fact in own.items() if not fact.told_later), default=0)
    return f"U{next(number for number in count(last + 1) if number not in own)}"


@dataclass(frozen=True)
class Wording:
    facts: Sequence[Fact]
    question: str = ""
    question_tag: str = ""
    more_figures: Sequence[KeyedFigure] = ()
    """Those that are in no fact: the question's, and what code pooled or computed."""
    check: SentenceCheck = field(default_factory=SentenceCheck)
    say: Phrasebook = field(default_factory=Phrasebook)
    keeps_ids: bool = False
    """`max_connections` stays as it is, for a document that may be about code."""
    for_model: bool = False
    """Figures are printed with their keys, so that the next model can cite them."""
    small_numbers: bool = False
    """A plain number such as 3.68 or 420 needs a key too."""
    meanings: Mapping[str, str] = field(default_factory=dict)
    """What some of `more_figures` are, by key. A sentence that cites one of them is checked too."""
    printed_as: Callable[[KeyedFigure], str] = field(default=attrgetter("shown"), compare=False)
    citations: dict[str, Citation] = field(default_factory=dict, compare=False)
    """Collects each sentence that was printed with a source's tag. A `replace` shares it."""

    @classmethod
    def of(cls, case: Case, more_figures: Iterable[KeyedFigure] = (), **options: Any) -> Self:
        tag = question_tag(case)
        asked = [
            e.model_copy(update={"tag": tag}) for e in question_figures(case.question).values()
        ]
        question = "\n".join([case.question, *case.options])
        return cls(case.facts, question, tag, [*asked, *more_figures], **options)

    @cached_property
    def figures(self) -> Mapping[str, KeyedFigure]:
        return figures_of(self.facts) | {each.key: each for each in self.more_figures}

    @cached_property
    def tags(self) -> set[str]:
        """Those of the sources."""
        return {self.question_tag, *(fact.tag for fact in self.facts)} - {""}

    def __call__(self, text: str) -> str:
        """Prints any model's text on one line. A number without a key is tagged as an estimate."""
        if text and text in self.question.splitlines():  # An option that the person pinned.
            return under(self.question_tag, " ".join(text.split()))
        return "".join(self._checked(each, False) for each in self._sentences(text)).strip()

    def of_writer(self, text: str) -> str:
        """Prints the text of a document's writer, which may have mended some of its sentences."""
        return "".join(self._checked(each, True) for each in self._sentences(text)).strip()

    def of_cell(self, text: str, about: str) -> str:
        """Prints a writer's cell. The check sees it behind `about`, its row and column."""
        keyed, where = self.keyed_cell(text, about), self._where(about)
        printed = self._labelled(self._printed(keyed))
        return self._marked(where + keyed, printed, True, f"(In a table) {where}")

    def keyed_cell(self, text: str, about: str) -> str:
        """Returns a cell with its keys, as its writer left it or mended it."""
        keyed, where = self._keyed(text), self._where(about)
        mended = self.check.mended.get(where + keyed)
        return keyed if mended is None else self._keyed(mended.removeprefix(where.rstrip()))

    def _where(self, about: str) -> str:
        """It names a cell's verdict, so it must not depend on how figures are printed."""
        return f"{without_tags(self._with_values(about, attrgetter('shown')))}: "

    def findings(self, texts: Iterable[str]) -> list[str]:
        """Returns those that the writer did not strike out."""
        return list(filter(None, map(self.printed_earlier, texts)))

    def printed_earlier(self, text: str) -> str:
        """Takes a finding whose figures an earlier step has printed. The writer may mend it."""
        text = only_tags(self._with_question_tag(" ".join(text.split())), {*self.tags, ESTIMATED})
        text = spelled_out(text, self.question)
        if (mended := self.check.mended.get(text)) is not None:
            return self.of_writer(mended)
        return self._marked(text, text, True)

    def plain(self, text: str) -> str:
        """Prints the keys with no tag and changes nothing else, for a page with no sources."""
        return self._with_values(text, self.printed_as)

    def _with_values(self, text: str, printed_as: Callable[[KeyedFigure], str]) -> str:
        def shown(key: re.Match[str]) -> str:
            figure = self.figures.get(key[1])
            return printed_as(figure) if figure else f"({self.say(_NO_FIGURE)})"

        return KEY.sub(shown, read_keys(text, self.figures).text)

    def throughout(self, value: _ValueT) -> _ValueT:
        """Prints the keys, with no tag, in every text of a record. All else stays as it is."""
        changed: Any = value
        if isinstance(value, str) and KEY.search(value):
            changed = self.plain(value)
        elif isinstance(value, BaseModel):
            changed = value.model_copy(update=self.throughout(dict(value)))
        elif is_dataclass(value) and not isinstance(value, type):
            changed = replace(
                value, **{f.name: self.throughout(getattr(value, f.name)) for f in fields(value)}
            )
        elif isinstance(value, dict):
            changed = {key: self.throughout(each) for key, each in value.items()}
        elif isinstance(value, list):
            changed = [self.throughout(each) for each in value]
        kept: _ValueT = changed
        return kept

    def backing(self, text: str, tags: Sequence[str]) -> list[str]:
        """Returns the sources that a model listed for a text, or none if they failed the check."""
        tags = [tag for tag in dict.fromkeys(tags) if tag in self.tags]
        cited = "".join(f" [{tag}]" for tag in tags)
        # Its numbers are not tagged as estimates here, since these sources are said to give them.
        sentence = " ".join(without_tags(self.plain(text)).split()) + cited
        self._marked(sentence, sentence, False)
        return tags if self.check.verdicts.get(sentence) is None else []

    def assumption(self, text: str, tags: Sequence[str]) -> tuple[str, list[str]]:
        """Returns an assumption as printed, and its sources. It is checked once, as no finding."""
        printed = self._printed(self._keyed(text))
        listed = [tag for tag in dict.fromkeys(tags) if tag in self.tags]
        unprinted = "".join(f" [{tag}]" for tag in listed if f"[{tag}]" not in printed)
        sentence = self._keyed(text) + unprinted
        marked = self._marked(sentence, printed + unprinted, False, "(An assumption) ")
        cites = not self.tags.isdisjoint(TAG.findall(printed))
        failed = self.check.verdicts.get(sentence) is not None
        return marked.removesuffix(unprinted) if cites else printed, [] if failed else listed

    def flaw_in(self, texts: Iterable[str]) -> str | None:
        """Returns what a writer is asked to mend. A number that it tagged as a guess may stay."""
        read = [read_keys(" ".join(text.split()), self.figures) for text in texts]
        parts = (part for each in read for part in KEY.split(each.text)[::2])
        loose = dict.fromkeys(
            f.text for part in parts for f in untagged_figures(part, ESTIMATED, self._find)
        )
        flaws = list(dict.fromkeys(flaw for each in read for flaw in each.flaws))
        flaws += [f"these numbers have no key: {', '.join(loose)}"] * bool(loose)
        if not flaws:
            return None
        return (
            f"{'; '.join(flaws)}. Write each figure as its key alone. If it has none, compute it"
            " with a look-up where you have those, or leave it out. Only after a threshold or a"
            f" guess of your own, write [{ESTIMATED}]"
        )

    def check_notes(self) -> list[str]:
        """Says what the sentence check did, and what it held against each marked sentence."""
        return self.check.notes(self.say, lambda text: self._printed(self._keyed(text)))

    def _keyed(self, text: str) -> str:
        text = " ".join(text.replace(f"({self.say(_ESTIMATE)})", "").split())
        known = {*self.tags, ESTIMATED, *(each.tag for each in self.more_figures)}
        keyed = self._with_question_tag(read_keys(text, self.figures).text)
        parts = KEY.split(only_tags(keyed, known))
        keep = text if self.keeps_ids else self.question
        return "".join(
            f"{{{part}}}" if at % 2 else spelled_out(part, keep) for at, part in enumerate(parts)
        )

    def _with_question_tag(self, text: str) -> str:
        return text.replace(f"[{QUESTION_TAG}]", f"[{self.question_tag or QUESTION_TAG}]")

    def _sentences(self, text: str) -> list[str]:
        return _SENTENCE_END.split(self._keyed(text))

    def _checked(self, written: str, by_writer: bool) -> str:
        sentence = written.rstrip()
        space = written[len(sentence) :]
        if by_writer and sentence in self.check.mended:
            sentence = self._keyed(self.check.mended[sentence])
            space *= bool(sentence)
        text = self._printed(sentence)
        return (
            self._marked(sentence, self._labelled(text) if by_writer else text, by_writer) + space
        )

    def _labelled(self, text: str) -> str:
        return text.replace(f"[{ESTIMATED}]", f"({self.say(_ESTIMATE)}) [{ESTIMATED}]")

    @property
    def _find(self) -> Finder:
        return every_figure if self.small_numbers else checkable_figures

    def _marked(self, sentence: str, printed: str, mendable: bool, context: str = "") -> str:
        """Notes a sentence that cites sources. Its mark comes first, where no cut can lose it."""
        tags = tuple(t for t in dict.fromkeys(TAG.findall(printed)) if t in self.tags)
        if not tags and self.meanings.keys().isdisjoint(KEY.findall(sentence)):
            return printed
        mendable |= sentence in self.citations and self.citations[sentence].mendable
        self.citations[sentence] = Citation(sentence, context + printed, tags, mendable)
        if self.check.verdicts.get(sentence) is not None:
            return f"({self.say(_UNSUPPORTED)}) {printed}"
        return f"({self.say(_UNCHECKED)}) {printed}" if self.check.missed(sentence) else printed

    def _printed(self, keyed: str) -> str:
        first, *rest = KEY.split(keyed)
        text = with_tag(first, ESTIMATED, self._find)
        for key, after in zip(rest[::2], rest[1::2], strict=True):
            if (figure := self.figures.get(key)) is None:
                text += f"({self.say(_NO_FIGURE)})"
            elif self.for_model:
                text += f"{figure.shown}{{{key}}}"
            else:
                unit = unit_at_start(after)
                reach = 0 if unit.kind == "ratio" or unit.text == "1 times" else unit.end - 1
                per = PER_UNIT.match(after, reach)
                reach = per.end() if per else reach
                shown = TAG.sub(r"(\1)", spelled_out(self.printed_as(figure)))
                text, after = f"{text}{shown}{after[:reach]} [{figure.tag}]", after[reach:]
            text += with_tag(after, ESTIMATED, self._find)
        return text


def as_label(text: str) -> str:
    """Returns a model's text as the label of a row, without tags, ids or a full stop."""
    return spelled_out(without_tags(text)).rstrip(". ")
