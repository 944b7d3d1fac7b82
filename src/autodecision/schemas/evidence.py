"""Sources as they were seen, and the facts that quote them."""

import re
from datetime import date, datetime
from typing import Literal

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.documents import Attachment, Cell

SourceKind = Literal["search", "document", "user", "journal", "computed"]
TAG_LETTERS: dict[SourceKind, str] = {
    "search": "G",
    "document": "D",
    "user": "U",
    "journal": "J",
    "computed": "Q",
}
_BYTES_OF_A_KEY = 12
_TAG = re.compile(r"\b[A-Z]\d+\b")


def tags_in(text: str) -> list[str]:
    """Returns each tag in the text once, in order. The key `D7.2` counts as its tag, `D7`."""
    return list(dict.fromkeys(_TAG.findall(text)))


class Origin(Record):
    """A source without its text. Code fills it in; no part of it comes from a model."""

    id: str
    kind: SourceKind
    title: str
    """A page's title, or a document's file name."""
    url: str | None = None
    place: str = ""
    """Where in a file: "page 3", "sheet Costs, rows 2–40"."""
    published: str | None = None
    retrieved: datetime
    sha256: str
    """Of the source's text, as UTF-8."""

    @property
    def label(self) -> str:
        return ", ".join(part for part in (self.title or self.url, self.place) if part)


class Source(Stored):
    origin: Origin
    text: str


class StatedFigure(Record):
    """A number in a fact's quotation."""

    end: int
    """Where it ends in the quotation."""
    value: float
    """In plain units: 0.62 for "62%", and 4200000 for "4,200" in a table in thousands."""
    shown: str
    """As a document prints it, with its unit."""


class Notation(Record):
    """How a stretch of a source writes its numbers, as the extractor stated it."""

    start: int
    end: int
    """In the source's text."""
    columns: list[str] = []
    """The cells of a row that it holds for. Empty for all."""
    scale: float = 1
    unit: str = ""
    decimal_mark: Literal[".", ","] = "."
    brackets_negative: bool = False


class Context(Record):
    """Words that a fact needs beside it: a heading, scale note, footnote, speaker or date."""

    text: str
    source: str
    """The id of the source that holds them, which may be another passage than the fact's."""


class KeyedFigure(Record):
    """A number that a model cites by its key, and that code prints."""

    key: str
    tag: str
    value: float
    shown: str

    @property
    def day(self) -> date | None:
        """The date that it stands for, if its value is that date's number in the calendar."""
        if not (self.value.is_integer() and 1 <= self.value <= date.max.toordinal()):
            return None
        day = date.fromordinal(int(self.value))
        return day if day.isoformat() == self.shown else None


class Computation(Record):
    """How code arrived at a computed fact. `verify` does it again."""

    kind: Literal["sum", "query", "what-if", "formula"]
    """The last two are of the run's decision model."""
    text: str
    """The formula, the SQL, or the inputs that were set."""
    inputs: list[KeyedFigure] = []
    tables: list[str] = []
    columns: list[str] = []
    units: list[str] = []
    """Of each column, as the model that asked named them."""
    asked_units: list[str] = []
    """Of a model's formulas, in the model's own scale. `units` and `rows` are in plain units."""
    rows: list[list[Cell]]


class Fact(Record):
    """A source's own words. Show it by `in_full`, or to a model by `for_prompt`."""

    tag: str = ""
    """`G1`, `D1` or `U1`, given when the fact joins a case."""
    claim: str
    """The quotation on one line. In a fact from format 1 it is a model's paraphrase."""
    quotation: str
    origin: Origin
    flaw: str | None = None
    """Why a fact from format 1 failed its check. It must be shown as one that failed."""
    rank: int = 0
    """When facts outgrow a prompt, those with the lowest rank stay."""
    party: str = ""
    """Whose own research found it, in a debate."""
    figures: list[StatedFigure] | None = None
    """None where they are simply those that the quotation shows."""
    computation: Computation | None = None
    start: int | None = None
    """Where the quotation begins in its source, if it was picked by number."""
    context: list[Context] = []
    notations: list[Notation] = []
    translation: str = ""
    """A model's, where the source's language is not the question's. Nothing checks it."""
    looked_up: bool = False
    """A look-up took it from a document, after the reading."""
    told_later: bool = False
    """A person stated it after the opening, in an answer or a steer."""

    @property
    def words(self) -> str:
        """The source's words on one line, also for a fact from format 1."""
        return self.claim if self.computation else " ".join(self.quotation.split())

    @property
    def context_line(self) -> str:
        return " | ".join(" ".join(each.text.split()) for each in self.context)

    @property
    def beside(self) -> str:
        """The context and the translation, each labelled, or "" if there is neither."""
        parts = {"Context": self.context_line, "A model's translation": self.translation}
        return " ".join(f"({label}: {text})" for label, text in parts.items() if text)

    @property
    def in_full(self) -> str:
        """The fact as a reader is shown it."""
        return f"{self.words} {self.beside}".rstrip()

    def prompt_bytes(self, *, with_keys: bool) -> int:
        """Returns about how much of a prompt it takes."""
        keys = len(self.origin.label.encode()) + _BYTES_OF_A_KEY * len(self.figures or ())
        return len(self.in_full.encode()) + _BYTES_OF_A_KEY + keys * with_keys

    @property
    def source_ids(self) -> set[str]:
        return {self.origin.id, *(each.source for each in self.context)}

    @property
    def verified(self) -> bool:
        """Its words stand in its source. That says nothing of any reading of them."""
        return self.flaw is None

    @property
    def kind(self) -> SourceKind:
        return self.origin.kind

    @property
    def precedence(self) -> tuple[bool, bool, int]:
        """Sorts a person's facts first and those that failed their check last."""
        return self.kind != "user", not self.verified, self.rank


class Evidence(Stored):
    """What one search or one reading found, or all of them together."""

    facts: list[Fact] = []
    queries: list[str] = []
    failed_searches: list[str] = []
    """One sentence each, for the brief."""
    notes: list[str] = []
    """What was left out or could not be read. One sentence each, for the brief."""
    passages: list[Source] = []
    """All the text of the documents, in order, where they are short enough to show whole."""

    @property
    def has_sources(self) -> bool:
        """Some fact from a search or a document passed its check."""
        sourced = ("search", "document", "computed")
        return any(fact.verified and fact.kind in sourced for fact in self.facts)


class SearchResult(Stored):
    """What a search service gave. It is kept, so that `retry` sees the same pages."""

    sources: list[Source] = []
    error: str | None = None
    notes: list[str] = []


class InheritedAttachments(Stored):
    """The documents of earlier runs whose case this one builds on. They are not read again."""

    attachments: list[Attachment]

    def before(self, own: list[Attachment]) -> list[Attachment]:
        known = {each.sha256 for each in self.attachments}
        return [*self.attachments, *(each for each in own if each.sha256 not in known)]


INHERITED_ATTACHMENTS = File("documents/inherited.json", InheritedAttachments)
SOURCE = File("sources/{id}.json", Source)
FINDINGS = File("grounding/findings-{key}.json", Evidence)
SEARCH_RESULT = File("grounding/results-{key}.json", SearchResult)
