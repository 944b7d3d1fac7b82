"""The figures that facts state, each with a key by which a model cites it or computes with it."""

from collections.abc import Iterable

from autodecision.analysis.text.figures import find_figures
from autodecision.schemas.evidence import Fact, KeyedFigure, StatedFigure


def stated_figures(text: str) -> list[StatedFigure]:
    return [
        StatedFigure(
            end=each.end,
            value=each.value / 100 if each.kind == "percentage" else each.value,
            shown=each.text,
        )
        for each in find_figures(text)
    ]


def figures_of(facts: Iterable[Fact]) -> dict[str, KeyedFigure]:
    """Returns the facts' figures by key. `D7.2` is the second figure of the fact `D7`."""
    return {
        key: KeyedFigure(key=key, tag=fact.tag, value=each.value, shown=each.shown)
        for fact in facts
        for key, each in _keyed(fact)
    }


def for_prompt(fact: Fact) -> str:
    """Returns the fact as a model is shown it: its tag and its words, with the figures' keys."""
    text = fact.quotation
    for key, each in reversed(_keyed(fact)):
        text = f"{text[: each.end]}{{{key}}}{text[each.end :]}"
    return f"[{fact.tag}] ({fact.origin.label}) {text}"


def _keyed(fact: Fact) -> list[tuple[str, StatedFigure]]:
    stated = stated_figures(fact.quotation) if fact.figures is None else fact.figures
    return [(f"{fact.tag}.{number}", each) for number, each in enumerate(stated, start=1)]
