"""Asks a decision model for more than its evaluation holds. The answers become computed facts."""

import math
from collections.abc import Sequence

from autodecision.analysis.brief.figures import in_plain_units
from autodecision.analysis.decision_model.evaluation import what_if
from autodecision.errors import BadInput
from autodecision.schemas.decision_model import DecisionModel, Measure, Spread
from autodecision.schemas.documents import Cell
from autodecision.schemas.evidence import Computation

_MOST_FORMULAS = 12


def what_if_computation(model: DecisionModel, text: str) -> Computation:
    """Evaluates every option with inputs set as in "a = 5%; b = 3". Raises `BadInput`."""
    pairs = [each.partition("=") for each in _parts(text)]
    if not pairs or not all(value.strip() for *_, value in pairs):
        raise BadInput("Write NAME = VALUE for each input, parted by semicolons.")
    evaluation = what_if(model, {name.strip(): value.strip() for name, _, value in pairs})
    limited = {name: each for name, each in model.measures.items() if each.has_limit}
    rows: list[list[Cell]] = []
    for name, option in evaluation.options.items():
        found = option.measures
        broken = [model.measure_label(each) for each in found if not found[each].met]
        rows.append(
            [
                model.option_label(name),
                _value(option, model.unit),
                *(_value(found[m], limited[m].unit) if m in found else None for m in limited),
                ", ".join(broken) or None,
            ]
        )
    measures = [f"{model.measure_label(name)}, at its worst" for name in limited]
    units = ["", model.unit, *(each.unit for each in limited.values()), ""]
    return Computation(
        kind="what-if",
        text="; ".join(_parts(text)),
        columns=["Option", model.name or "Expected value", *measures, "Limits broken"],
        units=[in_plain_units(0, unit)[1] for unit in units],
        rows=rows,
    )


def formula_computation(model: DecisionModel, text: str, units: Sequence[str]) -> Computation:
    """Works out the expected value of each formula over the model's names. Raises `BadInput`."""
    formulas, first = _parts(text), next(iter(model.options))
    if not 1 <= len(formulas) <= _MOST_FORMULAS or len(units) != len(formulas):
        raise BadInput(f"Give up to {_MOST_FORMULAS} formulas, and a unit for each.")
    try:
        asked = {f"formula_{n}": Measure(by_option={first: f}) for n, f in enumerate(formulas, 1)}
    except ValueError:
        raise BadInput("A formula is too long.") from None
    found = what_if(model.model_copy(update={"measures": asked}), {}).options[first].measures
    if series := [f for f, name in zip(formulas, asked, strict=True) if found[name].periods]:
        raise BadInput(f"{series[0]} has a value in each period. Put it in sum(), min() or max().")
    values = [_value(found[name], unit) for name, unit in zip(asked, units, strict=True)]
    plain = [in_plain_units(0, unit)[1] for unit in units]
    return Computation(
        kind="formula",
        text="; ".join(formulas),
        columns=formulas,
        units=plain,
        asked_units=list(units),
        rows=[list(values)],
    )


def _parts(text: str) -> list[str]:
    return [each.strip() for each in text.replace("\n", ";").split(";") if each.strip()]


def _value(spread: Spread, unit: str) -> float:
    """Keeps only the digits that the sampling error supports."""
    value, error = spread.expected, spread.standard_error
    if error > 0:
        value = round(value, -math.floor(math.log10(error)))
    return in_plain_units(value, unit)[0]
