"""The steps of a run's opening: their terms, arguments, results and files."""

from datetime import datetime

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.case import (
    CASE,
    CASE_FILES,
    FURTHER_RESULT,
    LATER_FACTS,
    LOOK_UP_READS,
    OWN_QUESTION,
    Case,
    Reconciled,
    Scope,
)
from autodecision.schemas.contract import Effort
from autodecision.schemas.documents import DOCUMENT
from autodecision.schemas.evidence import (
    FINDINGS,
    SEARCH_RESULT,
    SOURCE,
)
from autodecision.schemas.gates import Corrections, Line
from autodecision.schemas.journal import SIMILAR
from autodecision.schemas.look_ups import LOOK_UP_RECORDS
from autodecision.schemas.personas import Persona
from autodecision.schemas.steps import Step

MAX_QUERY = 200
QUERIES_BY_EFFORT: dict[Effort, int] = {"minimal": 2, "balanced": 3, "thorough": 5, "exhaustive": 8}
FURTHER_SEARCHES_BY_EFFORT: dict[Effort, int] = {
    "minimal": 1,
    "balanced": 3,
    "thorough": 5,
    "exhaustive": 8,
}
"""The most searches and pages that one step's model may ask for."""
RESEARCH_TURNS_BY_EFFORT: dict[Effort, int] = {
    "minimal": 0,
    "balanced": 2,
    "thorough": 3,
    "exhaustive": 4,
}
MOST_HELD_QUERIES = 5
REVIEW_PAGE = "elicit.md"


class OpeningTerms(Record):
    skip_scope: bool = False
    """Take the question as it stands, with no model call and no offer to reword it."""
    skip_elicit: bool = False
    searches: bool = True
    """False spares the step that writes queries, where it is known that none will be sent."""
    private: bool = False
    """Show the search queries at a gate before any is sent."""
    options: list[Line] = []
    facts: list[Line] = []
    """A person's own, given before the start."""
    inherits: bool = False
    """Build on `INHERITED_CASE`: keep its scope and facts, and read only new documents."""
    reconciles: bool = False
    """Reconcile the sources, if there are any. A run of format 1 did not."""
    queries_approved: bool = False
    """A person's setting lets the queries of calls that have seen documents leave unasked."""


class Queries(Stored):
    queries: list[str]


INHERITED_CASE = File("grounding/inherited-case.json", Case)
SCOPE = File("grounding/scope-{key}.json", Scope)
RECONCILED = File("grounding/reconciled.json", Reconciled)
QUERIES = File("grounding/queries-{key}.json", Queries)


class Asked(Record):
    """What a person changed about the question at a gate."""

    question: str | None = None
    suggested: bool = False
    """A model worded the question, and may have drawn on the documents."""
    meanings: dict[str, str] = {}


class ScopeOrder(Asked):
    stated: list[str] = []
    """The person's own facts and constraints."""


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
    asked: Asked = Asked()
    queries: str
    """The key of the stored queries."""
    number: int
    rewritten: str | None = None
    """A person's own query, to send in place of the stored one."""
    party: str = ""
    angle: str = ""


class ApprovedQuery(Record):
    """A query that a person saw or wrote. It is sent as it is."""

    query: str


class Found(Record):
    facts: int
    failure: str | None = None


class Gathered(Record):
    keys: list[str] = []
    """The keys of stored findings, in the order in which their facts get tags."""
    lost: list[str] = []
    """Why the searches that left no findings failed."""
    skipped: list[str] = []
    """Held queries that no person approved."""


class CaseInputs(Record):
    """All that a case is made from, so that writing it twice gives the same case."""

    terms: OpeningTerms
    scope: str
    gathered: Gathered
    reconciled: bool = False
    approved: Gathered = Gathered()
    """What came of the reconciler's held queries."""
    reworded: bool = False
    offers_similar: bool = False
    """A person is about to be asked, and may take earlier decisions in."""
    corrections: Corrections | None = None
    corrected_at: datetime | None = None
    corrected_by_agent: bool = False
    searched_again: Gathered | None = None
    """Takes the place of the earlier searches, after a meaning was corrected."""


class Reconciling(Record):
    done: bool
    """False for a model that cannot look things up."""
    held: list[str] = []
    """Its web queries that wait for a person's approval."""


class WrittenCase(Record):
    seats: dict[str, str]
    """Persona names by id."""
    tags: list[str]
    similar: list[str] = []
    statements: list[str] = []
    """The labels of `Case.statements`."""
    suggested_personas: list[Persona] = []


SCOPE_QUESTION = Step("scope", "scope", ScopeOrder, Scoped, reads=(DOCUMENT,), writes=(SCOPE,))
TAKE_QUESTION = Step(
    "take-question",
    "scope",
    Inheritance,
    Scoped,
    reads=(INHERITED_CASE,),
    writes=(SCOPE,),
    local=True,
)
WRITE_QUERIES = Step(
    "queries", "scope", QueryOrder, QueriesWritten, reads=(OWN_QUESTION, QUERIES), writes=(QUERIES,)
)
"""Its queries leave the machine, so it reads no document, nor the scope, which has seen them."""
SEARCH = Step(
    "search",
    "ground",
    SearchOrder,
    Found,
    reads=(OWN_QUESTION, QUERIES, SEARCH_RESULT, FURTHER_RESULT, FINDINGS),
    writes=(SEARCH_RESULT, FURTHER_RESULT, SOURCE, FINDINGS),
)
"""Its model sends further queries, so it too reads neither a document nor the scope."""
SEARCH_APPROVED = Step(
    "search-approved",
    "ground",
    ApprovedQuery,
    Found,
    reads=(SEARCH_RESULT, FINDINGS),
    writes=(SEARCH_RESULT, SOURCE, FINDINGS),
)
KEEP_SEARCHES = Step(
    "keep-searches",
    "ground",
    Gathered,
    Found,
    reads=(FINDINGS, *CASE_FILES, *LOOK_UP_RECORDS),
    writes=(LATER_FACTS, *LOOK_UP_RECORDS),
    local=True,
)
"""Adds what `search_held` gathered to a case that is past its opening."""
READ = Step(
    "read", "ground", Reading, Found, reads=(SCOPE, DOCUMENT, FINDINGS), writes=(SOURCE, FINDINGS)
)
_GATHERED = (SCOPE, INHERITED_CASE, FINDINGS)
RECONCILE = Step(
    "reconcile",
    "reconcile",
    CaseInputs,
    Reconciling,
    reads=(*_GATHERED, *LOOK_UP_READS),
    writes=(RECONCILED, FINDINGS, FURTHER_RESULT, *LOOK_UP_RECORDS),
)
WRITE_CASE = Step(
    "settle-case",
    "ground",
    CaseInputs,
    WrittenCase,
    reads=(*_GATHERED, RECONCILED, SIMILAR),
    writes=(CASE, SOURCE, FINDINGS, SIMILAR),
    local=True,
)
