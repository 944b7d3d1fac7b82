"""Turns a sum or a query's rows into a fact that holds its own inputs."""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from itertools import zip_longest

from autodecision.analysis.evidence import source_of
from autodecision.errors import BadInput
from autodecision.schemas.amounts import SHARE, amount, currency_and_scale, telling_apart
from autodecision.schemas.documents import Cell
from autodecision.schemas.evidence import Computation, Fact, KeyedFigure, Source, StatedFigure

_KEY = re.compile(r"\{?\b([A-Z]\d+\.\d+|model(?:\.\w+)+)\b\}?")
_MOST_COMPARED = 6
"""More rows than these are a series, in which some values are bound to be close."""
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")
_BRACED_KEY = re.compile(r"\{([A-Z]\d+\.\d+)\}")


def calculate(formula: str, figures: Mapping[str, KeyedFigure], unit: str) -> Computation:
    """Works out a formula over keyed figures. Raises `BadInput` with what is wrong with it."""
    import numpy as np

    from autodecision.analysis.decision_model.formula import Operation, parse
    from autodecision.analysis.decision_model.operations import Array, apply_carefully

    check_units([unit])
    keys = _known(_KEY.findall(formula), figures)
    if not (keys or _DATE.search(formula)):
        raise BadInput("A sum needs at least one figure by its key, such as {D3.1}.")
    values = {key.replace(".", "_"): figures[key].value for key in keys}
    stack: list[Array] = []
    named = _KEY.sub(lambda key: key[1].replace(".", "_"), formula)
    for item in parse(_DATE.sub(_day_number, named), "The formula"):
        if isinstance(item, Operation):
            stack[-item.arity :] = [apply_carefully(item.symbol, stack[-item.arity :])]
        elif isinstance(item, str) and item not in values:
            raise BadInput(f"{item!r} is not the key of a figure.")
        else:
            stack.append(np.asarray(values[item] if isinstance(item, str) else item))
    if not math.isfinite(result := float(stack[0])):
        raise BadInput("The result is not a number. Something may be divided by zero.")
    return Computation(
        kind="sum",
        text=_KEY.sub(r"{\1}", formula),
        inputs=[figures[key] for key in keys],
        units=[unit],
        rows=[[_day(result) if unit == "date" else result]],
    )


def query_with_values(
    sql: str, figures: Mapping[str, KeyedFigure]
) -> tuple[str, list[KeyedFigure]]:
    """Returns a query with a number for each `{D7.2}`, and those figures. Raises `BadInput`."""

    def literal(key: re.Match[str]) -> str:
        if day := figures[key[1]].day:
            return f"(DATE '{day}')"
        value = float(figures[key[1]].value)
        # Only an integer can be added to a date, and a large one would overflow in a product.
        return (
            f"({value:.0f})" if value.is_integer() and abs(value) < 1000 else f"({value}::DOUBLE)"
        )

    keys = _known(_BRACED_KEY.findall(sql), figures)
    return _BRACED_KEY.sub(literal, sql), [figures[key] for key in keys]


def _known(keys: Sequence[str], figures: Mapping[str, KeyedFigure]) -> list[str]:
    keys = list(dict.fromkeys(keys))
    if unknown := [key for key in keys if key not in figures]:
        raise BadInput(f"No figure has the key {', '.join(unknown)}.")
    return keys


def check_units(units: Sequence[str]) -> None:
    """Raises for a unit that leaves open whether the result is already in its scale."""
    for unit in units:
        if unit.startswith("%"):
            raise BadInput(f"The unit {unit} is unclear. Give a fraction of one, in `{SHARE}`.")
        if currency_and_scale(unit)[1] != 1:
            raise BadInput(f"The unit {unit} has a scale. Give the whole amount in a plain unit.")


def _day_number(written: re.Match[str]) -> str:
    try:
        return str(date.fromisoformat(written[0]).toordinal())
    except ValueError:
        raise BadInput(f"{written[0]} is no date.") from None


def _day(number: float) -> str:
    if not date(1900, 1, 1).toordinal() <= number <= date.max.toordinal():
        raise BadInput("The result is no date. Add days to a date such as 2027-04-01.")
    return date.fromordinal(int(number)).isoformat()


def computed_fact(about: str, computation: Computation, at: datetime) -> tuple[Fact, Source]:
    """Returns the result in words, with each of its numbers as a figure."""
    text, figures, units = "", [], _printing_units(computation)
    for number, row in enumerate(computation.rows):
        text += "\n" * bool(number)
        cells = zip_longest(row, computation.columns[: len(row)], units[: len(row)])
        for position, (cell, column, unit) in enumerate(cells):
            shown, value = _printed(cell, unit)
            text += "; " * bool(position) + (f"{column}: {shown}" if column else shown)
            if value is not None:
                figures.append(StatedFigure(end=len(text), value=value, shown=shown))
    text = text or "No rows."
    source = source_of("computed", about, text, at, place=_place(computation))
    fact = Fact(
        claim=f"{about.rstrip('.:')}: {' | '.join(text.splitlines())}",
        quotation=text,
        origin=source.origin,
        figures=figures,
        computation=computation,
    )
    return fact, source


def _printing_units(computation: Computation) -> list[str]:
    """If close values need their whole digits, all in that unit get them, and so add up."""
    values: dict[str, list[float]] = {}
    for row in computation.rows:
        for cell, unit in zip(row, computation.units, strict=False):
            if (number := _number(cell)) is not None and unit not in ("label", "date"):
                values.setdefault(unit, []).append(number)
    is_compared = len(computation.rows) <= _MOST_COMPARED
    return [telling_apart(values.get(u, []), u) if is_compared else u for u in computation.units]


def shown_rows(computation: Computation) -> list[list[str]]:
    """Returns the cells as the computed fact prints them."""
    units = _printing_units(computation)
    return [
        [_printed(*e)[0] for e in zip_longest(row, units[: len(row)])] for row in computation.rows
    ]


def _printed(cell: Cell, unit: str | None) -> tuple[str, float | None]:
    """Returns a cell's text, and its value if it is a figure."""
    value = None if unit in ("label", "date") else _number(cell)
    return _label(cell) if value is None else amount(value, unit or "", exact=True), value


def with_values(computation: Computation) -> str:
    """Returns the formula or query, with each key replaced by its figure and that figure's tag."""
    inputs = {each.key: f"{each.shown} [{each.tag}]" for each in computation.inputs}
    if computation.kind == "what-if":
        return f"the decision model, with {computation.text}"
    return _KEY.sub(lambda key: inputs.get(key[1], key[0]), computation.text)


def _place(computation: Computation) -> str:
    if computation.kind in ("what-if", "formula"):
        return "computed from the decision model"
    used = computation.tables or [each.tag for each in computation.inputs]
    return f"computed from {'; '.join(dict.fromkeys(used)) or 'dates'}"


def _number(cell: Cell) -> float | None:
    return cell if isinstance(cell, int | float) and not isinstance(cell, bool) else None


def _label(cell: Cell) -> str:
    return "none" if cell is None else " ".join(str(cell).split())
