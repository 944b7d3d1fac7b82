"""The writer's verdict on two sides, which cites the figures of their table by key."""

from collections.abc import Sequence
from dataclasses import replace

from autodecision.analysis.brief.references import fact_reference
from autodecision.analysis.brief.tags import ESTIMATED, TAG, checkable_figures
from autodecision.analysis.brief.wording import Wording
from autodecision.analysis.caveats import no_advice
from autodecision.schemas.brief import Reference
from autodecision.schemas.case import Case
from autodecision.schemas.compare import ComparedSide, Comparison, ComparisonReply, Tip
from autodecision.schemas.evidence import Fact, KeyedFigure
from autodecision.schemas.models import Model


def with_keys(side: ComparedSide) -> tuple[ComparedSide, list[KeyedFigure]]:
    """Keys a column's figures by place: `A2.1` is the first in A's second row.

    Each keeps the tag that its brief printed after it.
    """
    rows, figures = dict[str, list[str]](), list[KeyedFigure]()
    for number, (heading, texts) in enumerate(side.rows.items(), start=1):
        rows[heading], before = [], len(figures)
        for text in texts:
            keyed, end = "", 0
            for figure in checkable_figures(text):
                if tag := TAG.search(text, figure.end):
                    key = f"{side.label}{number}.{len(figures) - before + 1}"
                    value = figure.value / 100 if figure.kind == "percentage" else figure.value
                    figures.append(KeyedFigure(key=key, tag=tag[1], value=value, shown=figure.text))
                    keyed, end = f"{keyed}{text[end : figure.end]}{{{key}}}", figure.end
            rows[heading].append(keyed + text[end:])
    return side.model_copy(update={"rows": rows}), figures


def comparison_wording(sides: Sequence[ComparedSide], own: Sequence[Fact], shared: Case) -> Wording:
    """`own` are the facts of one side alone, under the tags that they have in the table."""
    figures = [figure for side in sides for figure in with_keys(side)[1]]
    return replace(Wording.of(shared, figures), facts=[*shared.facts, *own])


def comparison(
    sides: Sequence[ComparedSide],
    reply: ComparisonReply,
    writer: Model,
    wording: Wording,
    *,
    shares_evidence: bool,
) -> Comparison:
    word = wording.of_writer
    notices = [f"{side.label}: {each}" for side in sides for each in side.notices]
    if not writer.profile.advises:
        notices = [no_advice(writer.id), *(each for each in notices if writer.id not in each)]
    leaning = reply.leaning
    if any(side.ruled_out and side.label == leaning for side in sides):
        notices.append(f"The writer leans to {leaning}, which breaks a hard constraint.")
        leaning = "neither"
    estimate = Reference(
        tag=ESTIMATED,
        type="Estimate",
        claim="The writer's own estimate: it gave no source, and code did not compute it",
        source=writer.id,
    )
    references = {fact.tag: fact_reference(fact) for fact in wording.facts}
    references |= {each.tag: each for side in sides for each in side.references}
    references[wording.question_tag] = Reference(
        tag=wording.question_tag,
        type="User",
        claim=wording.question,
        source="The question, as it was put",
    )
    tips = (Tip(condition=word(each.condition), favours=each.favours) for each in reply.tips)
    return Comparison(
        sides=list(sides),
        shares_evidence=shares_evidence,
        notices=notices,
        leaning=leaning,
        difference=word(reply.difference),
        reasoning=word(reply.reasoning),
        tips=[each for each in tips if each.condition],
        references=[*references.values(), estimate],
        check_notes=wording.check_notes(),
    )
