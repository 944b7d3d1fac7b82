"""Turns a sum or a query's rows into a fact that holds its own inputs."""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from itertools import zip_longest

from autodecision.analysis.evidence import source_of
from autodecision.errors import BadInput
from autodecision.schemas.amounts import SHARE, amount, currency_and_scale
from autodecision.schemas.documents import Cell
from autodecision.schemas.evidence import Computation, Fact, KeyedFigure, Source, StatedFigure

_KEY = re.compile(r"\{?\b([A-Z]\d+\.\d+|model(?:\.\w+)+)\b\}?")
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")
_EXACT_BELOW = 1_000_000


def calculate(formula: str, figures: Mapping[str, KeyedFigure], unit: str) -> Computation:
    """Works out a formula over keyed figures. Raises `BadInput` with what is wrong with it."""
    import numpy as np

    from autodecision.analysis.decision_model.formula import Operation, parse
    from autodecision.analysis.decision_model.operations import Array, apply_carefully

    check_units([unit])
    keys = list(dict.fromkeys(_KEY.findall(formula)))
    if unknown := [key for key in keys if key not in figures]:
        raise BadInput(f"No figure has the key {', '.join(unknown)}.")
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
    text, figures = "", []
    for number, row in enumerate(computation.rows):
        text += "\n" * bool(number)
        cells = zip_longest(row, computation.columns, computation.units[: len(row)])
        for position, (cell, column, unit) in enumerate(cells):
            value = None if unit in ("label", "date") else _number(cell)
            shown = _label(cell) if value is None else _figure(value, unit or "")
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


def with_values(computation: Computation) -> str:
    """Returns the formula or query, with each key replaced by its figure and that figure's tag."""
    inputs = {each.key: each for each in computation.inputs}
    if computation.kind == "what-if":
        return f"the decision model, with {computation.text}"
    if not inputs:
        return computation.text
    return _KEY.sub(lambda key: f"{inputs[key[1]].shown} [{inputs[key[1]].tag}]", computation.text)


def _place(computation: Computation) -> str:
    if computation.kind in ("what-if", "formula"):
        return "computed from the decision model"
    used: Sequence[str] = computation.tables or [each.tag for each in computation.inputs]
    return f"computed from {'; '.join(dict.fromkeys(used)) or 'dates'}"


def _number(cell: Cell) -> float | None:
    return cell if isinstance(cell, int | float) and not isinstance(cell, bool) else None


def _label(cell: Cell) -> str:
    return "none" if cell is None else " ".join(str(cell).split())


def _figure(value: float, unit: str) -> str:
    if unit in (SHARE, "%", "x"):
        return amount(float(f"{value:.3g}"), unit)
    rounded, whole = amount(value, unit), f"{abs(value):,.0f}"
    # A count or a price of five or six digits is no easier to read when it is rounded.
    exact = 10_000 <= abs(value) < _EXACT_BELOW
    return rounded.replace(amount(abs(value)), whole, 1) if exact else rounded
