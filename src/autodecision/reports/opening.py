"""Writes a run's opening as Markdown: its scope, its facts, and what a person put in."""

from collections.abc import Iterable

from autodecision.reports.markdown import to_markdown
from autodecision.reports.outline import (
    Block,
    Link,
    Outline,
    Phrase,
    Prose,
    Section,
    Tag,
    inlines,
    labelled,
    listed,
    tagged,
)
from autodecision.schemas.case import Case
from autodecision.schemas.evidence import Fact
from autodecision.schemas.gates import Corrections
from autodecision.schemas.opening import REVIEW_PAGE
from autodecision.schemas.personas import Persona

_HEADINGS = {
    "figure": "Key figures, computed from the sources",
    "conflict": "Conflicts, as a model reads the sources",
    "unknown": "Needed, and in no source",
    "constraint": "Constraints",
    "assumption": "Assumptions",
}


def opening_pages(
    case: Case, corrections: Corrections | None, *, reworded: bool, review: bool
) -> dict[str, str]:
    """Returns the text of each page, by its file's name."""
    pages = {
        "context-extracted.md": _scope(case),
        "ground-data.md": _evidence(case),
        "user-inputs.md": _inputs(case, corrections or Corrections(), reworded),
    }
    if review:
        pages[REVIEW_PAGE] = _review(case)
    return {name: to_markdown(outline) for name, outline in pages.items()}


def sourced_fact(fact: Fact) -> Phrase:
    return inlines(_claim(fact), _quotation(fact), _provenance(fact))


def _scope(case: Case) -> Outline:
    blocks = [
        Prose(case.question),
        *listed("Sub-questions", case.sub_questions),
        *listed("Constraints", map(tagged, [*case.stated_constraints, *case.constraints])),
        *_meanings(case),
        *listed("Assumptions", case.assumptions),
    ]
    return Outline("Scope", blocks)


def _evidence(case: Case) -> Outline:
    facts = map(sourced_fact, case.facts)
    found = _statements(case, "figure", "conflict", "unknown")
    blocks = [*found, *_facts(facts), *listed("Searches", case.queries), *_gaps(case)]
    return Outline("Evidence", blocks)


def _review(case: Case) -> Outline:
    blocks = [
        Prose(case.question),
        *_meanings(case),
        *_facts(inlines(_claim(fact), f" ({fact.origin.label})") for fact in case.facts),
        *_gaps(case),
        *_statements(case, "figure", "conflict", "unknown"),
        *listed("Your constraints", map(tagged, case.stated_constraints)),
        *_statements(case, "constraint", "assumption"),
        *listed("Pinned options", case.options),
        *listed("Personas", (_persona(each, case) for each in case.personas)),
        *listed(
            "Personas that could be added", (_persona(e, case) for e in case.suggested_personas)
        ),
    ]
    return Outline("Before the council starts", blocks)


def _inputs(case: Case, changes: Corrections, reworded: bool) -> Outline:
    taken = [_claim(fact) for fact in case.facts if fact.kind == "journal"]
    blocks = [
        *listed("Reworded question", [case.question] if reworded else []),
        *listed("Facts", (_claim(fact) for fact in case.facts if fact.kind == "user")),
        *listed("Corrected facts", (labelled(*each) for each in changes.corrected_facts.items())),
        *listed("Removed facts", changes.removed_facts),
        *listed("Removed statements", changes.removed_statements),
        *listed("Assumptions", changes.assumptions),
        *listed("Pinned options", case.options),
        *listed("Meanings", (labelled(*each) for each in changes.meanings.items())),
        *listed("Added or edited personas", (f"{p.name} ({p.id})" for p in changes.personas)),
        *listed("Removed personas", changes.removed_personas),
        *listed("Earlier decisions taken in", taken if changes.recall else []),
    ]
    return Outline("What the person put in", blocks or [Prose("Nothing was added or changed.")])


def _facts(phrases: Iterable[Phrase]) -> list[Block]:
    return listed("Facts", phrases) or [Section("Facts", [Prose("There are none.")])]


def _statements(case: Case, *kinds: str) -> list[Block]:
    def of_kind(kind: str) -> Iterable[Phrase]:
        labels = (label for label in case.statements if label.startswith(kind))
        return (labelled(label, tagged(case.statements[label])) for label in labels)

    return [block for kind in kinds for block in listed(_HEADINGS[kind], of_kind(kind))]


def _persona(persona: Persona, case: Case) -> Phrase:
    party = f" (Here: {case.parties[persona.id]})" if persona.id in case.parties else ""
    return labelled(f"{persona.name} ({persona.id})", persona.pursues, party)


def _meanings(case: Case) -> list[Block]:
    meanings = (labelled(each.name, each.meaning) for each in case.meanings)
    return listed("What names are taken to mean", meanings)


def _gaps(case: Case) -> list[Block]:
    return listed("Gaps", [*case.failed_searches, *case.notes])


def _claim(fact: Fact) -> Phrase:
    claim = labelled(f"Unverified, since {fact.flaw}", fact.claim) if fact.flaw else fact.in_full
    return inlines(Tag(fact.tag), " ", claim)


def _quotation(fact: Fact) -> Phrase:
    if fact.verified:
        return ""
    return inlines(" ", labelled("Quotation", f"“{fact.quotation}”"))


def _provenance(fact: Fact) -> Phrase:
    origin = fact.origin
    published = f", published {origin.published}" if origin.published else ""
    where = f"{origin.label}{published}, retrieved {origin.retrieved:%Y-%m-%d} "
    return inlines(" ", labelled("Source", where, Link(origin.url) if origin.url else ""))
