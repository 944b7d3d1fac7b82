"""Writes COMPARISON.md, with two briefs side by side."""

from collections.abc import Collection, Iterator

from autodecision.analysis.brief.limits import ruled_out
from autodecision.analysis.brief.tags import TAG, checkable_figures, under, without_tags
from autodecision.reports.brief import phrases
from autodecision.reports.brief.evidence import with_sources
from autodecision.reports.brief.page_one import option_values, shortened, why_not_higher
from autodecision.reports.brief.phrases import cell, entry, sentence, sentences
from autodecision.reports.outline import (
    Block,
    Bullets,
    Grid,
    Notice,
    Outline,
    Prose,
    Section,
    tagged,
)
from autodecision.schemas.brief import Brief, RankedAssumption, WeighedHypothesis
from autodecision.schemas.compare import ComparedSide, Comparison, SideLabel

_LONGEST_NAME = 80
_IN_A_CELL = 3
_LONGEST_TEXT = 300


def comparison_outline(result: Comparison) -> Outline:
    first, second = result.sides
    rows = [
        [name, *(cell(sentences(*side.rows[name])) for side in result.sides)] for name in first.rows
    ]
    tips = (sentences(*_tips(result, side.label)) for side in result.sides)
    rows.append(["What would tip the choice this way", *map(cell, tips)])
    basis = (
        "Each side had one analyst and no adversary. Both had the same evidence."
        if result.shares_evidence
        else "The runs gathered their own evidence, so their figures may not be comparable."
    )
    verdict = [entry("Leaning", _leaning(result)), entry("The trade-off", result.difference)]
    blocks: list[Block] = [
        *(Notice(tagged(each)) for each in result.notices),
        Section("Verdict", [Bullets(verdict), *(Prose(tagged(e)) for e in result.check_notes)]),
        Section(
            "Side by Side",
            [
                Grid(["Aspect", "A", "B"], rows),
                Prose(f"A is the run {first.run}, and B is the run {second.run}. {basis}"),
            ],
        ),
    ]
    names = " vs ".join(shortened(side.title, _LONGEST_NAME) for side in result.sides)
    return with_sources(Outline(tagged(f"Comparison: {names}"), blocks), result.references)


def comparison_lines(result: Comparison) -> list[str]:
    """Returns the verdict, for a terminal."""
    lines = [
        *result.notices,
        *(f"{side.label}: {side.title}" for side in result.sides),
        f"Leaning: {_leaning(result)}",
        *([f"The trade-off: {sentence(result.difference)}"] if result.difference else []),
        *(f"Tips it to {each.favours}: {sentence(each.condition)}" for each in result.tips),
    ]
    return list(map(without_tags, lines))


def _leaning(result: Comparison) -> str:
    names = {"too close": "Too close to call", "neither": "Neither"}
    for side in result.sides:
        names[side.label] = f"{side.label} ({side.title.rstrip('.')})"
    return sentences(names[result.leaning], result.reasoning)


def _tips(result: Comparison, label: str) -> list[str]:
    return [each.condition for each in result.tips if each.favours == label]


def tag_in_table(tag: str, label: SideLabel) -> str:
    """Returns the name of a tag that belongs to one side alone."""
    return f"{tag}{'-' if ':' in tag else ':'}{label}"


def side_of(
    brief: Brief, label: SideLabel, shared: Collection[str], *, shares_evidence: bool
) -> ComparedSide:
    """Sums up one side. A fresh run stands for the course asked about, whatever it recommends."""
    out = ruled_out(brief.decision_model)
    best = min(
        brief.hypotheses,
        key=lambda each: (each.hypothesis_id in out, each.standing.rank if each.standing else 99),
    )
    subject = brief.hypotheses[0] if shares_evidence else brief.recommended or best

    def own(tag: str) -> str:
        return tag if tag in shared else tag_in_table(tag, label)

    def marked(text: str) -> str:
        return TAG.sub(lambda tag: f"[{own(tag[1])}]", shortened(text, _LONGEST_TEXT))

    rows = _rows(brief, subject)
    if not shares_evidence:
        rows = {"Question": [brief.decision], **rows}
    return ComparedSide(
        label=label,
        run=brief.run,
        title=marked(subject.title),
        rows={name: list(map(marked, texts[:_IN_A_CELL])) for name, texts in rows.items()},
        notices=list(map(marked, brief.notices)),
        references=[each.model_copy(update={"tag": own(each.tag)}) for each in brief.references],
        ruled_out=subject.hypothesis_id in out,
    )


def _rows(brief: Brief, subject: WeighedHypothesis) -> dict[str, list[str]]:
    name = subject.hypothesis_id
    effects = [each for each in brief.effects if each.hypothesis_id == name]
    needed = {*subject.assumptions, *(id for each in effects for id in each.assumptions)}
    assumptions = [each for each in brief.assumptions if each.assumption_id in needed]
    gains, harms = (
        [phrases.claim(brief, each) for each in effects if each.direction == direction]
        for direction in ("good", "bad")
    )
    worst = [each.title for each in brief.adversary.worst_cases if each.hypothesis_id == name]
    return {
        "Course": [subject.title],
        "Effects": gains,
        "Risks": [*worst[:1], *harms],
        "Assumptions": list(map(_supported, assumptions)),
        "Numbers": list(_numbers(brief, name, assumptions)),
        "Standing in its run": [phrases.standing(brief, subject)],
        "Its run recommends": [brief.recommendation.action],
        "Confidence": [brief.confidence.level, why_not_higher(brief, 1)],
    }


def _supported(assumption: RankedAssumption) -> str:
    tags = "".join(f" [{tag}]" for tag in assumption.sources if f"[{tag}]" not in assumption.text)
    return assumption.text.rstrip(".") + (tags if assumption.sources else " (no source)")


def _numbers(brief: Brief, name: str, assumptions: list[RankedAssumption]) -> Iterator[str]:
    """Lists what the decision model expects, then the sourced figures that the course rests on."""
    if brief.evaluation and name in brief.evaluation.options:
        expected, best = option_values(brief, name)
        yield f"Expected value: {expected}"
        yield f"Chance of being best in its run: {best}"
    cited = {tag for each in assumptions for tag in each.sources}
    for each in brief.references:
        if each.tag in cited and checkable_figures(each.claim):
            yield under(each.tag, each.claim, closing=True)
