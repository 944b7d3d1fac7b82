"""Turns a sum or a query's rows into a fact that holds its own inputs."""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import zip_longest

from autodecision.analysis.evidence import source_of
from autodecision.errors import BadInput
from autodecision.schemas.amounts import amount
from autodecision.schemas.documents import Cell
from autodecision.schemas.evidence import Computation, Fact, KeyedFigure, Source, StatedFigure

_KEY = re.compile(r"\{?\b([A-Z]\d+\.\d+)\b\}?")
_EXACT_BELOW = 1_000_000


def calculate(formula: str, figures: Mapping[str, KeyedFigure], unit: str) -> Computation:
    """Works out a formula over keyed figures. Raises `BadInput` with what is wrong with it."""
    import numpy as np

    from autodecision.analysis.decision_model.formula import Operation, parse
    from autodecision.analysis.decision_model.operations import Array, apply_carefully

    keys = list(dict.fromkeys(_KEY.findall(formula)))
    if unknown := [key for key in keys if key not in figures]:
        raise BadInput(f"No figure has the key {', '.join(unknown)}.")
    if not keys:
        raise BadInput("A sum needs at least one figure by its key, such as {D3.1}.")
    values = {key.replace(".", "_"): figures[key].value for key in keys}
    stack: list[Array] = []
    for item in parse(_KEY.sub(lambda key: key[1].replace(".", "_"), formula), "The formula"):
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
        rows=[[result]],
    )


def computed_fact(about: str, computation: Computation, at: datetime) -> tuple[Fact, Source]:
    """Returns the result in words, with each of its numbers as a figure."""
    text, figures = "", []
    for number, row in enumerate(computation.rows):
        text += "\n" * bool(number)
        cells = zip_longest(row, computation.columns, computation.units[: len(row)], fillvalue="")
        for position, (cell, column, unit) in enumerate(cells):
            shown = _shown(cell, str(unit))
            text += "; " * bool(position) + (f"{column}: {shown}" if column else shown)
            if isinstance(cell, int | float) and not isinstance(cell, bool):
                figures.append(StatedFigure(end=len(text), value=cell, shown=shown))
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
    if not inputs:
        return computation.text
    return _KEY.sub(lambda key: f"{inputs[key[1]].shown} [{inputs[key[1]].tag}]", computation.text)


def _place(computation: Computation) -> str:
    used: Sequence[str] = computation.tables or [each.tag for each in computation.inputs]
    return f"computed from {'; '.join(dict.fromkeys(used))}"


def _shown(cell: Cell, unit: str) -> str:
    if not isinstance(cell, int | float) or isinstance(cell, bool):
        return "none" if cell is None else " ".join(str(cell).split())
    if cell == int(cell) and not unit:
        return str(int(cell))  # It may be a year or an id.
    rounded, whole = amount(cell, unit), f"{abs(cell):,.0f}"
    # A count or a price of five or six digits is no easier to read when it is rounded.
    exact = 10_000 <= abs(cell) < _EXACT_BELOW
    return rounded.replace(amount(abs(cell)), whole, 1) if exact else rounded
