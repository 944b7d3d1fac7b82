"""Makes an input of a reference to keyed figures. No value is ever taken from a model's reply."""

import re

from autodecision.analysis.brief.wording import Wording
from autodecision.schemas.amounts import SHARE, currency_and_scale, tidy
from autodecision.schemas.decision_model import Estimate, ModelInput
from autodecision.schemas.evidence import Fact

_SIGNED = r"(?P<sign>(?:1 ?)?-)? ?"
_FIGURE = re.compile(_SIGNED + r"(?P<key>[A-Z]\d+\.\d+)")
_CELLS = re.compile(_SIGNED + r"(?P<tag>[A-Z]\d+) ?\[(?:row (?P<row>\d{1,6})|(?P<column>.+))\]")
_THEN = re.compile(r",? then (last|repeat|0)$")
_CHANCE = "chance "
_FORMS = (
    "Write D7.2, -D7.2, 1-D7.2, D7.1..D7.2, chance D7.2, a list of keys, Q3[column] or Q3[row 2]"
)


def referenced_input(reference: str, unit: str, about: str, sources: Wording) -> ModelInput:
    """Returns the input in `unit`. Raises `ValueError` with what is wrong with the reference."""
    text = " ".join(re.sub(r"[{}]", "", reference).replace("−", "-").split())
    then = _THEN.search(text)
    text = text[: then.start()] if then else text
    is_chance, text = text.startswith(_CHANCE), text.removeprefix(_CHANCE)
    if cells := _CELLS.fullmatch(text):
        parts = [f"{cells['sign'] or ''}{key}" for key in _keys_of(cells, sources)]
    else:
        parts = re.split(r"\.\." if ".." in text else ",", text)
    figures = [_figure(part.strip(), sources) for part in parts]
    unit = SHARE if unit == "%" else unit
    values = [tidy(value / currency_and_scale(unit)[1], 15) for value, _ in figures]
    source = ", ".join(dict.fromkeys(tag for _, tag in figures))
    if is_chance:
        if len(values) > 1 or not 0 <= values[0] <= 1:
            raise ValueError("a chance is one figure from 0 to 1")
        return ModelInput(bernoulli=values[0], about=about, source=source)
    if ".." in text and not cells:
        if len(values) != 2 or then:
            raise ValueError("a range has two ends, and is no series")
        low, high = sorted(values)
        least = 0 if low >= 0 else None
        spread = Estimate(p10=low, p50=tidy((low + high) / 2), p90=high, min=least)
        return ModelInput(estimate=spread, unit=unit, about=about, source=source)
    if cells or then or len(values) > 1:
        rest = then[1] if then else None
        return ModelInput(by_period=values, then=rest, unit=unit, about=about, source=source)
    return ModelInput(value=values[0], unit=unit, about=about, source=source)


def _figure(text: str, sources: Wording) -> tuple[float, str]:
    """Returns a figure in plain units, with the stated sign or complement, and its tag."""
    if not (found := _FIGURE.fullmatch(text)):
        raise ValueError(f"{text[:40]!r} is no reference. {_FORMS}")
    if not (figure := sources.figures.get(found["key"])):
        raise ValueError(f"no figure has the key {found['key']}")
    if figure.day:
        raise ValueError(f"{figure.key} is a date, and an input is a number")
    value = figure.value
    # A computed figure is in the unit of its column, which may be $k or percent.
    if fact := _computed(figure.tag, sources):
        assert fact.computation
        column = _cells(fact)[figure.key][1]
        unit = dict(enumerate(fact.computation.units)).get(column, "")
        value *= 0.01 if unit == "%" else currency_and_scale(unit)[1]
    if sign := found["sign"]:
        value = -value if sign == "-" else 1 - value
    return value, figure.tag


def _computed(tag: str, sources: Wording) -> Fact | None:
    return next((each for each in sources.facts if each.tag == tag and each.computation), None)


def _cells(fact: Fact) -> dict[str, tuple[int, int]]:
    """Returns the row and column of each of a computed fact's figures, by key."""
    places = (
        (row, column)
        for row, cells in enumerate(fact.computation.rows if fact.computation else ())
        for column, cell in enumerate(cells)
        if isinstance(cell, int | float) and not isinstance(cell, bool)
    )
    return {f"{fact.tag}.{number}": place for number, place in enumerate(places, start=1)}


def _keys_of(asked: re.Match[str], sources: Wording) -> list[str]:
    tag = asked["tag"]
    if not ((fact := _computed(tag, sources)) and (table := fact.computation)):
        raise ValueError(f"{tag} is no computed fact, so it has no rows or columns. List its keys")
    cells = _cells(fact)
    if asked["row"]:
        if not (keys := [key for key, (row, _) in cells.items() if row + 1 == int(asked["row"])]):
            raise ValueError(f"{tag} has no figures in row {asked['row']}")
        return keys
    if (name := asked["column"].strip("\"' ")) not in table.columns:
        raise ValueError(f"{tag} has no column {name!r}. It has: {', '.join(table.columns)}")
    keys = [key for key, (_, column) in cells.items() if column == table.columns.index(name)]
    if not keys or len(keys) < len(table.rows):
        raise ValueError(f"the column {name!r} of {tag} lacks a number in some row")
    return keys
