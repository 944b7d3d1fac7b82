"""The figures that facts state, each with a key by which a model cites it or computes with it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime

from autodecision.analysis.evidence import source_of
from autodecision.analysis.stated_figures import stated_figures
from autodecision.schemas.evidence import Fact, KeyedFigure, StatedFigure

QUESTION_TAG = "U0"
_LONGEST_FIGURE = 200
_POINT_OR_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}\.\d{3}(?![\d.,MBTx%])")
_DATE_CELL = re.compile(r"(?:^|[:;] )(\d{4}-\d\d-\d\d)(?=;|$)", re.MULTILINE)
_NO_TIME = datetime.fromtimestamp(0, UTC)


def figures_of(facts: Iterable[Fact]) -> dict[str, KeyedFigure]:
    """Returns the facts' figures by key. `D7.2` is the second figure of the fact `D7`."""
    return {
        key: KeyedFigure(key=key, tag=fact.tag, value=each.value, shown=each.shown)
        for fact in facts
        for key, each in _keyed(fact)
    }


def question_fact(question: str, asked: datetime = _NO_TIME) -> Fact:
    """Returns the question as a fact with the tag `U0`. It is in no case, and is never stored."""
    origin = source_of("user", "The question", question, asked).origin
    words = " ".join(question.split())
    return Fact(tag=QUESTION_TAG, claim=words, quotation=question, origin=origin)


def question_figures(question: str) -> dict[str, KeyedFigure]:
    """Returns the question's own figures by key: `U0.1`, `U0.2` and so on."""
    return figures_of([question_fact(question)])


def for_prompt(fact: Fact) -> str:
    """Returns the fact as a model is shown it: its tag and its words, with the figures' keys."""
    words = with_keys(fact) if fact.computation else " ".join(with_keys(fact).split())
    published = f", published {fact.origin.published}" if fact.origin.published else ""
    doubt = "" if fact.verified else " (failed its check: rest nothing on it)"
    return f"[{fact.tag}] ({fact.origin.label}{published}){doubt} {words} {fact.beside}".rstrip()


def with_keys(fact: Fact) -> str:
    """Returns the quotation with a key after each figure, and its value where that differs."""
    text = fact.quotation
    for key, each in sorted(_keyed(fact), key=lambda pair: pair[1].end)[::-1]:
        value = _value_if_unclear(each, fact.quotation)
        text = f"{text[: each.end]}{{{key}}}{value}{text[each.end :]}"
    return text


def _value_if_unclear(figure: StatedFigure, quotation: str) -> str:
    written = " ".join(quotation[max(0, figure.end - _LONGEST_FIGURE) : figure.end].split())
    if not written.endswith(" ".join(figure.shown.split())):
        return f"={figure.shown}"
    # Nobody has said that the point in "2.400" parts thousands, so a sum would take it as 2.4.
    return f" (read as {figure.value:g})" if _POINT_OR_THOUSANDS.search(figure.shown) else ""


def _keyed(fact: Fact) -> list[tuple[str, StatedFigure]]:
    if not fact.verified:
        return []
    stated = stated_figures(fact.quotation) if fact.figures is None else fact.figures
    stated = [*stated, *_dates(fact.quotation)] if fact.computation else stated
    return [(f"{fact.tag}.{number}", each) for number, each in enumerate(stated, start=1)]


def _dates(result: str) -> Iterator[StatedFigure]:
    """Yields a computed result's dates, each with the value by which a sum counts days."""
    for found in _DATE_CELL.finditer(result):
        with suppress(ValueError):
            number = date.fromisoformat(found[1]).toordinal()
            yield StatedFigure(end=found.end(), value=number, shown=found[1])
