"""The case: all that the opening of a run hands to the phases after it."""

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.contract import Effort
from autodecision.schemas.evidence import Evidence, Fact
from autodecision.schemas.gates import Line
from autodecision.schemas.models import Model
from autodecision.schemas.personas import Persona

MAX_FACTS = 200
MAX_QUERY = 200
QUERIES_BY_EFFORT: dict[Effort, int] = {"minimal": 2, "balanced": 3, "thorough": 5, "exhaustive": 8}

_SMALL_MODEL_FACT_BYTES = 1200
_MOST_FACT_BYTES = 60_000
_BYTES_AROUND_A_CLAIM = 12


class Meaning(Record):
    """What a name in the question is taken to mean."""

    name: str
    meaning: str


class Scope(Stored):
    question: str
    """As reworded, if it was. Later phases use this one and not the configuration's."""
    language: str = ""
    """In English: "Spanish". Empty when it is not known."""
    sub_questions: list[str] = []
    constraints: list[str] = []
    meanings: list[Meaning] = []
    assumptions: list[str] = []


class Case(Scope, Evidence):
    options: list[str] = []
    """Pinned by a person: each must become a hypothesis."""
    personas: list[Persona] = []
    """The council, after any changes at elicit."""
    documents: list[str] = []
    """The hashes of the documents that were read."""

    def facts_for(self, model: Model) -> list[Fact]:
        """The facts that fit this model's prompts, in the order of the case."""
        room = min(model.context_tokens // 2, _MOST_FACT_BYTES)
        room = min(room, _SMALL_MODEL_FACT_BYTES) if model.small else room
        kept = set()
        for fact in sorted(self.facts, key=lambda fact: fact.precedence):
            size = len(fact.claim.encode()) + _BYTES_AROUND_A_CLAIM
            if size <= room:
                room -= size
                kept.add(fact.tag)
        return [fact for fact in self.facts if fact.tag in kept]

    def citable_by(self, model: Model) -> list[str]:
        """The tags to offer a model: those of the verified facts that it is shown."""
        return [fact.tag for fact in self.facts_for(model) if fact.verified]

    def seen_by(self, party: str) -> "Case":
        """The case without what other parties' research found."""
        facts = [fact for fact in self.facts if fact.party in ("", party)]
        return self.model_copy(update={"facts": facts})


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


class Queries(Stored):
    queries: list[str]


CASE = File("case.json", Case)
INHERITED_CASE = File("grounding/inherited-case.json", Case)
SCOPE = File("grounding/scope-{key}.json", Scope)
OWN_QUESTION = File("grounding/own-question.json", Scope)
"""A revision's question in words that no document shaped, for the writer of its queries."""
QUERIES = File("grounding/queries-{key}.json", Queries)
REVIEW_PAGE = "elicit.md"
