"""Explains what stands behind a tag, and what rests on it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from autodecision.analysis.brief.figures import (
    effect_figures,
    figures_in,
    meanings_of,
    model_figures,
)
from autodecision.analysis.brief.references import fact_reference
from autodecision.analysis.brief.tags import COMPUTED
from autodecision.analysis.brief.tracing import behind_formulas, behind_key
from autodecision.analysis.brief.wording import question_tag
from autodecision.analysis.keyed_figures import figures_of, question_figures
from autodecision.analysis.model_facts import formulas_in
from autodecision.analysis.text.quotations import locate
from autodecision.errors import BadInput
from autodecision.schemas.brief import Brief, Reference
from autodecision.schemas.checking import Excerpt, Explanation
from autodecision.schemas.evidence import SOURCE, Fact, KeyedFigure
from autodecision.schemas.paper import PAPER, Footnote, Paper
from autodecision.store.case import find_case_with_paper
from autodecision.store.runs import RunFolder

_AROUND = 300
_TAGS_LISTED = 40
_LISTS_OF_FACTS = ("Data Foundation", "Sources")

_Labelled = Mapping[str, tuple[str, KeyedFigure]]


async def explain_tag(
    folder: RunFolder, tag: str, brief: Brief | None, document: str
) -> Explanation:
    case = await find_case_with_paper(folder)
    facts = {fact.tag: fact for fact in (case.facts if case else [])}
    listed = {each.tag: each for each in brief.references} if brief else {}
    references = [
        *listed.values(),
        *(fact_reference(f) for f in facts.values() if f.tag not in listed),
    ]
    paper, asked = await folder.find(PAPER), tag.strip("[]{} ")
    labelled: _Labelled = _code_figures(brief) if brief else {}
    if paper and (note := next((e for e in paper.footnotes if str(e.number) == asked), None)):
        return _of_footnote(paper, note, references, labelled)
    if paper and (keys := _keys_printed_as(paper, asked)):
        if len(keys) > 1:
            choices = "; ".join(_with_meaning(key, key, labelled, facts) for key in keys)
            raise BadInput(f"The paper has {asked} from several figures. Name one: {choices}")
        tag = asked = keys[0]
    if asked.startswith("model.") and asked not in labelled:
        raise BadInput(
            f"{folder.name} has no figure {asked}. The tag {COMPUTED} lists those of the paper."
        )
    label, of_code = labelled.get(asked, ("", None))
    wanted, _, number = (
        (of_code.tag if of_code else asked).replace("_", "-").casefold().partition(".")
    )
    reference = next((each for each in references if each.tag.casefold() == wanted), None)
    if reference is None:
        known = ", ".join(each.tag for each in references[:_TAGS_LISTED]) or "none"
        more = " …" if len(references) > _TAGS_LISTED else "."
        raise BadInput(f"{folder.name} has no tag {tag!r}. It has: {known}{more}")
    fact = facts.get(reference.tag)
    figures, key = figures_of([fact] if fact else []), f"{reference.tag}.{number}"
    if case and reference.tag == question_tag(case):
        figures = {
            f"{reference.tag}.{k.partition('.')[2]}": f
            for k, f in question_figures(case.question).items()
        }
    if number and key not in figures:
        known = ", ".join(list(figures)[:_TAGS_LISTED]) or "none"
        raise BadInput(f"{reference.tag} has no figure {key}. Its figures are: {known}.")
    printed = next((e for e in (paper.figures if paper else []) if e.key == asked), None)
    cites = printed.shown if of_code and printed else f"[{asked if of_code else reference.tag}]"
    return Explanation(
        run=folder.name,
        reference=reference,
        fact=fact,
        figure=printed or of_code or figures.get(key),
        behind=[label] * bool(label) + _behind(brief, asked if of_code else "", fact),
        in_paper=_figures_with(paper, [reference.tag], labelled) if paper and not of_code else [],
        excerpt=await _excerpt(folder, fact) if fact else None,
        supports=[
            *_computed_from(facts.values(), reference.tag),
            *(_supported(brief, reference.tag) if brief else []),
        ],
        cited_in=[
            *(f"Paper: {each}" for each in (paper.texts if paper else []) if cites in each),
            *([] if of_code else _citing(document, reference.tag)),
        ],
    )


def _of_footnote(
    paper: Paper, note: Footnote, references: Sequence[Reference], labelled: _Labelled
) -> Explanation:
    cited = [each for each in references if each.tag in note.tags]
    reference = Reference(
        tag=str(note.number),
        type="Footnote",
        claim=note.source,
        source=", ".join(note.tags),
        url=note.url,
    )
    return Explanation(
        run=paper.run,
        reference=reference,
        behind=[f"[{each.tag}] {each.claim} ({each.source})" for each in cited],
        in_paper=_figures_with(paper, note.tags, labelled),
        cited_in=[f"Paper: {t}" for t in paper.texts if any(f"[{e}]" in t for e in note.tags)],
    )


def _keys_printed_as(paper: Paper, asked: str) -> list[str]:
    """Spaces do not count, since a reader cannot tell which of them are non-breaking."""
    return [each.key for each in paper.figures if each.shown.split() == asked.split()]


def _figures_with(paper: Paper, tags: Sequence[str], labelled: _Labelled) -> list[str]:
    own = (each for each in paper.figures if each.tag in tags)
    return [_with_meaning(f"{each.shown} is {each.key}", each.key, labelled, {}) for each in own]


def _with_meaning(text: str, key: str, labelled: _Labelled, facts: Mapping[str, Fact]) -> str:
    if key in labelled:
        return f"{text}: {labelled[key][0]}"
    fact = facts.get(key.partition(".")[0])
    return f"{text}: {fact.origin.label}" if fact else text


def _code_figures(brief: Brief) -> _Labelled:
    """Returns what code pooled and computed, by key, each with what it is."""
    groups = [effect_figures(each)._replace(about=each.description) for each in brief.effects]
    groups += model_figures(brief.decision_model)
    meanings = meanings_of(groups)
    return {each.key: (meanings[each.key], each) for each in figures_in(groups)}


def _behind(brief: Brief | None, key: str, fact: Fact | None) -> list[str]:
    if not (brief and (result := brief.decision_model) and result.model):
        return []
    if key.startswith("model."):
        return behind_key(result, key)
    how = fact.computation if fact else None
    if how and how.kind == "formula":
        return behind_formulas(result, [], formulas_in(how.text))
    return behind_key(result, "model.what-if") if how and how.kind == "what-if" else []


async def _excerpt(folder: RunFolder, fact: Fact) -> Excerpt | None:
    text = (await folder.load(SOURCE.at(id=fact.origin.id))).text
    # The same words may stand twice in a source. A fact of format 1 has no start.
    start = fact.start or 0
    if text.startswith(fact.quotation, start):
        end = start + len(fact.quotation)
    elif span := locate(fact.quotation, text):
        start, end = span
    else:
        return None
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
