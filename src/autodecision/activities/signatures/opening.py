"""The steps that open a run. Each stores its output under its seat, which is called its key."""

from datetime import datetime

from autodecision.schemas.base import Record
from autodecision.schemas.case import OpeningTerms
from autodecision.schemas.gates import Corrections
from autodecision.schemas.steps import Step


class Asked(Record):
    """What was changed about the question at a gate."""

    question: str | None = None
    suggested: bool = False
    """A model worded the question, and may have drawn on the documents."""
    meanings: dict[str, str] = {}


class Inheritance(Record):
    inherits: bool
    question: str | None = None
    """As a person reworded it."""


class Reading(Record):
    """One share of a document's parts."""

    scope: str
    document: int
    share: int
    shares: int


class Scoped(Record):
    readings: list[Reading]
    has_material: bool
    """There are documents or inherited facts, so a failed search does not leave the run bare."""
    is_decision: bool = True
    rewording: str = ""


class QueryOrder(Record):
    asked: Asked
    count: int
    angle: str = ""
    reveal: bool = False
    """Return the queries themselves, for a gate to show."""


class QueriesWritten(Record):
    count: int
    revealed: list[str] = []
    withheld: bool = False
    """There are none, since all that were written would have given the question away."""


class SearchOrder(Record):
    scope: str
    queries: str
    """The key of the stored queries."""
    number: int
    rewritten: str | None = None
    """A person's own query, to send in place of the stored one."""
    party: str = ""
    angle: str = ""


class Found(Record):
    facts: int
    failure: str | None = None


class Gathered(Record):
    keys: list[str] = []
    """Of stored findings, in the order in which their facts get tags."""
    lost: list[str] = []
    """Why the searches that left no findings failed."""


class Settlement(Record):
    """All that a case is made from, so that settling twice gives the same case."""

    terms: OpeningTerms
    scope: str
    gathered: Gathered
    reworded: bool = False
    offers_similar: bool = False
    """A person is about to be asked, and may take earlier decisions in."""
    corrections: Corrections | None = None
    corrected_at: datetime | None = None
    searched_again: Gathered | None = None
    """Takes the place of the earlier searches, after a meaning was corrected."""


class Settled(Record):
    seats: dict[str, str]
    """Persona names by id."""
    tags: list[str]
    similar: list[str] = []


SCOPE_QUESTION = Step("scope", "scope", Asked, Scoped)
TAKE_QUESTION = Step("take-question", "scope", Inheritance, Scoped, local=True)
WRITE_QUERIES = Step("queries", "scope", QueryOrder, QueriesWritten)
SEARCH = Step("search", "ground", SearchOrder, Found)
READ = Step("read", "ground", Reading, Found)
SETTLE_CASE = Step("settle-case", "ground", Settlement, Settled, local=True)
