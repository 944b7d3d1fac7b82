"""The writer's verdict on two sides, held to the figures of their table."""

from collections.abc import Sequence

from autodecision.analysis.brief.tags import (
    ESTIMATED,
    TAG,
    checkable_figures,
    only_tags,
    with_tags,
)
from autodecision.analysis.brief.wording import spelled_out
from autodecision.analysis.caveats import no_advice
from autodecision.analysis.text.figures import Figure
from autodecision.schemas.brief import Reference
from autodecision.schemas.compare import ComparedSide, Comparison, ComparisonReply, Tip
from autodecision.schemas.models import Model


class TableCheck:
    """A figure takes the tag that it has in the table. Any other is marked as an estimate."""

    def __init__(self, sides: Sequence[ComparedSide]) -> None:
        self._tags = {each.tag for side in sides for each in side.references}
        self._figures = [
            (figure, tag[1])
            for side in sides
            for texts in side.rows.values()
            for text in texts
            for figure in checkable_figures(text)
            if (tag := TAG.search(text, figure.end))
        ]

    def __call__(self, text: str) -> str:
        def tag_for(figure: Figure, cited: Sequence[str]) -> str:
            backing = self._backing(figure) or [ESTIMATED]
            return next((tag for tag in backing if tag in cited), backing[0])

        return with_tags(only_tags(spelled_out(" ".join(text.split())), self._tags), tag_for)

    def flaw_in(self, reply: ComparisonReply) -> str | None:
        """A tip may name a threshold of its own; the verdict may not."""
        figures = checkable_figures(f"{reply.difference}\n{reply.reasoning}")
        unbacked = ", ".join(each.text for each in figures if not self._backing(each))
        return f"these figures are not in the table: {unbacked}" if unbacked else None

    def _backing(self, figure: Figure) -> list[str]:
        return [
            tag
            for known, tag in self._figures
            if (known.kind, known.currency) == (figure.kind, figure.currency)
            and set(figure.sizes) <= set(known.sizes)
        ]


def comparison(
    sides: Sequence[ComparedSide], reply: ComparisonReply, writer: Model, *, shares_evidence: bool
) -> Comparison:
    word = TableCheck(sides)
    notices = [f"{side.label}: {each}" for side in sides for each in side.notices]
    if not writer.profile.advises:
        notices = [no_advice(writer.id), *(each for each in notices if writer.id not in each)]
    estimate = Reference(
        tag=ESTIMATED,
        type="Estimate",
        claim="The writer's own estimate: neither run gives it",
        source=writer.id,
    )
    references = {each.tag: each for side in sides for each in side.references}
    return Comparison(
        sides=list(sides),
        shares_evidence=shares_evidence,
        notices=notices,
        leaning=reply.leaning,
        difference=word(reply.difference),
        reasoning=word(reply.reasoning),
        tips=[
            Tip(condition=word(t.condition), favours=t.favours) for t in reply.tips if t.condition
        ],
        references=[*references.values(), estimate],
    )
