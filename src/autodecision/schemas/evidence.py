"""Sources as they were seen, and the facts that quote them."""

from datetime import datetime
from typing import Literal

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.documents import Cell

SourceKind = Literal["search", "document", "user", "journal", "computed"]
TAG_LETTERS: dict[SourceKind, str] = {
    "search": "G",
    "document": "D",
    "user": "U",
    "journal": "J",
    "computed": "Q",
}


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


class KeyedFigure(Record):
    """A number that a model cites by its key, and that code prints."""

    key: str
    tag: str
    value: float
    shown: str


class Computation(Record):
    """How code arrived at a computed fact. `verify` does it again."""

    kind: Literal["sum", "query"]
    text: str
    """The formula, or the SQL."""
    inputs: list[KeyedFigure] = []
    tables: list[str] = []
    columns: list[str] = []
    units: list[str] = []
    """Of each column, as the model that asked named them."""
    rows: list[list[Cell]]


class Fact(Record):
    """A claim with the words that it rests on. A person's own fact quotes that person."""

    tag: str = ""
    """`G1`, `D1` or `U1`, given when the fact joins a case."""
    claim: str
    quotation: str
    origin: Origin
    flaw: str | None = None
    """Why the check failed. Such a fact is an unverified claim, and must be shown as one."""
    rank: int = 0
    """When facts outgrow a prompt, those with the lowest rank stay."""
    party: str = ""
    """Whose own research found it, in a debate."""
    figures: list[StatedFigure] | None = None
    """None where they are simply those that the quotation shows."""
    computation: Computation | None = None

    @property
    def verified(self) -> bool:
        return self.flaw is None

    @property
    def kind(self) -> SourceKind:
        return self.origin.kind

    @property
    def precedence(self) -> tuple[bool, bool, int]:
        """Sorts a person's facts first and unverified claims last."""
        return self.kind != "user", not self.verified, self.rank


class Evidence(Stored):
    """What one search or one reading found, or all of them together."""

    facts: list[Fact] = []
    queries: list[str] = []
    failed_searches: list[str] = []
    """One sentence each, for the brief."""
    notes: list[str] = []
    """What was left out or could not be read. One sentence each, for the brief."""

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


SOURCE = File("sources/{id}.json", Source)
FINDINGS = File("grounding/findings-{key}.json", Evidence)
SEARCH_RESULT = File("grounding/results-{key}.json", SearchResult)
