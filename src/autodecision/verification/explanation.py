"""Explains what stands behind a tag, and what rests on it."""

from collections.abc import Iterable, Iterator

from autodecision.analysis.brief.references import fact_reference
from autodecision.analysis.keyed_figures import figures_of
from autodecision.analysis.text.quotations import locate
from autodecision.errors import BadInput
from autodecision.schemas.brief import Brief
from autodecision.schemas.checking import Excerpt, Explanation
from autodecision.schemas.evidence import SOURCE, Fact
from autodecision.store.case import find_case
from autodecision.store.runs import RunFolder

_AROUND = 300
_TAGS_LISTED = 40
_LISTS_OF_FACTS = ("Data Foundation", "Sources")


async def explain_tag(
    folder: RunFolder, tag: str, brief: Brief | None, document: str
) -> Explanation:
    case = await find_case(folder)
    facts = {fact.tag: fact for fact in (case.facts if case else [])}
    references = brief.references if brief else [fact_reference(each) for each in facts.values()]
    wanted, _, number = tag.strip("[]{} ").replace("_", "-").casefold().partition(".")
    reference = next((each for each in references if each.tag.casefold() == wanted), None)
    if reference is None:
        known = ", ".join(each.tag for each in references[:_TAGS_LISTED]) or "none"
        more = " …" if len(references) > _TAGS_LISTED else "."
        raise BadInput(f"{folder.name} has no tag {tag!r}. It has: {known}{more}")
    fact = facts.get(reference.tag)
    figures, key = figures_of([fact] if fact else []), f"{reference.tag}.{number}"
    if number and key not in figures:
        known = ", ".join(list(figures)[:_TAGS_LISTED]) or "none"
        raise BadInput(f"{reference.tag} has no figure {key}. Its figures are: {known}.")
    return Explanation(
        run=folder.name,
        reference=reference,
        fact=fact,
        figure=figures.get(key),
        excerpt=await _excerpt(folder, fact) if fact else None,
        supports=[
            *_computed_from(facts.values(), reference.tag),
            *(_supported(brief, reference.tag) if brief else []),
        ],
        cited_in=list(_citing(document, reference.tag)),
    )


async def _excerpt(folder: RunFolder, fact: Fact) -> Excerpt | None:
    text = (await folder.load(SOURCE.at(id=fact.origin.id))).text
    span = (0, len(text)) if fact.quotation == text else locate(fact.quotation, text)
    if span is None:
        return None
    start, end = span
    return Excerpt(
        before="…" * (start > _AROUND) + text[max(0, start - _AROUND) : start],
        quotation=text[start:end],
        after=text[end : end + _AROUND] + "…" * (end + _AROUND < len(text)),
    )


def _computed_from(facts: Iterable[Fact], tag: str) -> Iterator[str]:
    for fact in facts:
        if fact.computation and any(each.tag == tag for each in fact.computation.inputs):
            yield f"Computed fact [{fact.tag}]: {fact.claim}"


def _supported(brief: Brief, tag: str) -> Iterator[str]:
    for each in brief.assumptions:
        if tag in each.sources:
            relied_on = each.assumption_id in brief.recommendation.depends_on
            line = f"Assumption: {each.text} (effects that rest on it: {len(each.effects)})"
            yield f"{line}. The recommendation depends on it." if relied_on else line
    if brief.decision_model and (model := brief.decision_model.model):
        for name, given in model.inputs.items():
            if given.source.partition(".")[0] == tag:
                yield f"Input of the decision model: {model.input_label(name)} ({name})"


def _citing(document: str, tag: str) -> Iterator[str]:
    heading = ""
    for line in document.splitlines():
        if line.startswith("## "):
            heading = line[3:]
        elif heading and heading not in _LISTS_OF_FACTS and f"[{tag}]" in line:
            yield f"{heading}: {line.removeprefix('- ').strip('| ').replace('**', '')}"
