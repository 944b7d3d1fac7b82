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
)
from autodecision.schemas.case import REVIEW_PAGE, Case
from autodecision.schemas.evidence import Fact
from autodecision.schemas.gates import Corrections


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
        *listed("Constraints", case.constraints),
        *_meanings(case),
        *listed("Assumptions", case.assumptions),
    ]
    return Outline("Scope", blocks)


def _evidence(case: Case) -> Outline:
    facts = map(sourced_fact, case.facts)
    blocks = [*_facts(facts), *listed("Searches", case.queries), *_gaps(case)]
    return Outline("Evidence", blocks)


def _review(case: Case) -> Outline:
    council = (labelled(f"{each.name} ({each.id})", each.pursues) for each in case.personas)
    blocks = [
        Prose(case.question),
        *_meanings(case),
        *_facts(inlines(_claim(fact), f" ({fact.origin.label})") for fact in case.facts),
        *_gaps(case),
        *listed("Constraints", case.constraints),
        *listed("Assumptions", case.assumptions),
        *listed("Pinned options", case.options),
        *listed("Personas", council),
    ]
    return Outline("Before the council starts", blocks)


def _inputs(case: Case, changes: Corrections, reworded: bool) -> Outline:
    taken = [_claim(fact) for fact in case.facts if fact.kind == "journal"]
    blocks = [
        *listed("Reworded question", [case.question] if reworded else []),
        *listed("Facts", (_claim(fact) for fact in case.facts if fact.kind == "user")),
        *listed("Corrected facts", (labelled(*each) for each in changes.corrected_facts.items())),
        *listed("Removed facts", changes.removed_facts),
        *listed("Pinned options", case.options),
        *listed("Meanings", (labelled(*each) for each in changes.meanings.items())),
        *listed("Added or edited personas", (f"{p.name} ({p.id})" for p in changes.personas)),
        *listed("Removed personas", changes.removed_personas),
        *listed("Earlier decisions taken in", taken if changes.recall else []),
    ]
    return Outline("What the person put in", blocks or [Prose("Nothing was added or changed.")])


def _facts(phrases: Iterable[Phrase]) -> list[Block]:
    return listed("Facts", phrases) or [Section("Facts", [Prose("There are none.")])]


def _meanings(case: Case) -> list[Block]:
    meanings = (labelled(each.name, each.meaning) for each in case.meanings)
    return listed("What names are taken to mean", meanings)


def _gaps(case: Case) -> list[Block]:
    return listed("Gaps", [*case.failed_searches, *case.notes])


def _claim(fact: Fact) -> Phrase:
    claim = labelled(f"Unverified, since {fact.flaw}", fact.claim) if fact.flaw else fact.claim
    return inlines(Tag(fact.tag), " ", claim)


def _quotation(fact: Fact) -> Phrase:
    if fact.verified and fact.claim in " ".join(fact.quotation.split()):
        return ""
    return inlines(" ", labelled("Quotation", f"“{fact.quotation}”"))


def _provenance(fact: Fact) -> Phrase:
    origin = fact.origin
    published = f", published {origin.published}" if origin.published else ""
    where = f"{origin.label}{published}, retrieved {origin.retrieved:%Y-%m-%d} "
    return inlines(" ", labelled("Source", where, Link(origin.url) if origin.url else ""))
