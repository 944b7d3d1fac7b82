"""The case: all that the opening of a run hands to the phases after it."""

import re
from collections.abc import Collection, Sequence

from pydantic import Field

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.documents import DOCUMENT, TABLE_FILES
from autodecision.schemas.evidence import (
    INHERITED_ATTACHMENTS,
    Evidence,
    Fact,
    SearchResult,
)
from autodecision.schemas.look_ups import LOOK_UP_RECORDS
from autodecision.schemas.models import Model
from autodecision.schemas.people import SITTING_FILES
from autodecision.schemas.personas import Persona

MAX_FACTS = 200
STATED_BY_AGENT = "Stated by an agent"
"""How the title of an agent's fact starts."""
CONSTRAINT = "Constraint: "
"""What begins a fact in which a person states a hard constraint."""
_CITED = re.compile(r"\[([A-Z]\d+)\]")
_STATEMENTS = {
    "key_figures": "figure",
    "conflicts": "conflict",
    "constraints": "constraint",
    "assumptions": "assumption",
    "unknowns": "unknown",
}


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
    parties: dict[str, str] = {}
    """Whom each seat stands for in this case, by its persona's id."""
    suggested_personas: list[Persona] = []
    """Views that the council lacks. They sit only if a person adds them at elicit."""


class Conflict(Record):
    """A point on which sources disagree, or one is outdated, as a model reads them."""

    about: str
    finding: str
    """What each says, which governs and why."""
    governs: list[str] = []
    """Tags. It is empty if the sources do not settle the point."""
    overruled: list[str] = []

    @property
    def text(self) -> str:
        sides = {"Governs": self.governs, "Overruled": self.overruled}
        cited = (f"{side}: [{'] ['.join(tags)}]." for side, tags in sides.items() if tags)
        return " ".join([f"{self.about}: {self.finding}" if self.about else self.finding, *cited])


class Reconciled(Evidence):
    """What the reconcile step found. Code has printed each figure of its texts, with its tag."""

    key_figures: list[str] = []
    """What the computed facts show."""
    conflicts: list[Conflict] = []
    constraints: list[str] = []
    """Those that the question and the sources impose. A person's own are facts."""
    unknowns: list[str] = []
    """What the decision turns on and no source gives."""


class Case(Scope, Reconciled):
    options: list[str] = []
    """Pinned by a person: each must become a hypothesis."""
    personas: list[Persona] = []
    """The council, after any changes at elicit."""
    documents: list[str] = []
    """The hashes of the documents that were read."""
    withdrawn: list[Fact] = []
    """Those that a person removed or corrected. Their tags are never given again."""
    worries: list[str] = Field(default=[], exclude=True)
    """Colleagues', without their names. `load_case` adds them from the run's sittings."""
    superseded: dict[str, str] = Field(default={}, exclude=True)
    """The facts that `without_superseded` has retired for a writer, by tag, with the reasons."""

    @property
    def stated_constraints(self) -> list[str]:
        """The hard constraints that a person typed, word for word, each with its tag."""
        return [
            f"{fact.quotation.removeprefix(CONSTRAINT)} [{fact.tag}]"
            for fact in self.facts
            if fact.kind == "user" and fact.quotation.startswith(CONSTRAINT)
        ]

    @property
    def statements(self) -> dict[str, str]:
        """What models wrote about the case, by the label under which a person can remove it."""
        return {
            f"{label}-{number}": each.text if isinstance(each, Conflict) else each
            for field, label in _STATEMENTS.items()
            for number, each in enumerate(getattr(self, field), start=1)
        }

    def without(self, names: Collection[str]) -> "Case":
        """Returns the case without these tags and labels, and without all that rests on them."""
        gone = set(names)
        for fact in self.facts:  # A sum comes after its inputs, among the computed facts.
            if fact.computation and any(each.tag in gone for each in fact.computation.inputs):
                gone.add(fact.tag)
        gone |= {at for at, text in self.statements.items() if gone & set(_CITED.findall(text))}
        kept = {
            field: [
                each
                for number, each in enumerate(getattr(self, field), start=1)
                if f"{label}-{number}" not in gone
            ]
            for field, label in _STATEMENTS.items()
        }
        facts = [fact for fact in self.facts if fact.tag not in gone]
        return self.model_copy(update={"facts": facts, **kept})

    def with_later(self, found: Sequence[Evidence]) -> "Case":
        """Returns the case with facts that were looked up after the opening, and have tags."""
        later = {fact.tag: fact for each in found for fact in each.facts}
        for fact in self.facts:
            later.pop(fact.tag, None)
        in_order = sorted(later.values(), key=lambda fact: (fact.tag[0], int(fact.tag[1:])))
        notes = dict.fromkeys(note for each in (self, *found) for note in each.notes)
        return self.model_copy(update={"facts": [*self.facts, *in_order], "notes": list(notes)})

    def facts_for(self, model: Model) -> list[Fact]:
        """The facts that fit this model's prompts, in the order of the case."""
        bytes_left = model.profile.fact_bytes
        kept = set()
        for fact in sorted(self.facts, key=lambda fact: fact.precedence):
            size = fact.prompt_bytes(with_keys=model.profile.reads_detail)
            if size <= bytes_left:
                bytes_left -= size
                kept.add(fact.tag)
        return [fact for fact in self.facts if fact.tag in kept]

    def citable_by(self, model: Model) -> list[str]:
        """The tags to offer a model: those of the verified facts that it is shown."""
        return [fact.tag for fact in self.facts_for(model) if fact.verified]

    def seen_by(self, party: str) -> "Case":
        """The case without what other parties' research found."""
        return self.without([fact.tag for fact in self.facts if fact.party not in ("", party)])


CASE = File("case.json", Case)
LATER_FACTS = File("later-facts/{key}.json", Evidence)
"""What one step looked up and cited."""
CASE_FILES = (CASE, LATER_FACTS, *SITTING_FILES)
"""What `load_case` reads."""
FURTHER_RESULT = File("searches/{step}/{key}.json", SearchResult)
"""A search or a page that a step's model asked for."""
OWN_QUESTION = File("grounding/own-question.json", Scope)
"""A revision's question in words that no document shaped, for the writer of its queries."""
LOOK_UP_READS = (
    *CASE_FILES,
    *LOOK_UP_RECORDS,
    FURTHER_RESULT,
    OWN_QUESTION,
    DOCUMENT,
    INHERITED_ATTACHMENTS,
    *TABLE_FILES,
)
LOOK_UP_WRITES = (LATER_FACTS, FURTHER_RESULT, *LOOK_UP_RECORDS)
"""What a step with look-ups declares."""
