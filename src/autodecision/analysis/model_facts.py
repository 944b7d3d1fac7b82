"""Asks a decision model for more than its evaluation holds. The answers become computed facts."""

import math
from collections.abc import Iterator, Sequence

from autodecision.analysis.brief.figures import in_plain_units
from autodecision.analysis.decision_model.evaluation import what_if
from autodecision.errors import BadInput
from autodecision.schemas.amounts import SHARE, tidy
from autodecision.schemas.decision_model import DecisionModel, Measure
from autodecision.schemas.documents import Cell
from autodecision.schemas.evidence import Computation
from autodecision.schemas.model_results import MeasureResult, OptionResult, Spread

_MOST_FORMULAS = 12


def what_if_computation(model: DecisionModel, text: str) -> Computation:
    """Evaluates every option with inputs set as in "a = 5%; b = 3". Raises `BadInput`."""
    pairs = [each.partition("=") for each in _parts(text)]
    if not pairs or not all(value.strip() for *_, value in pairs):
        raise BadInput("Write NAME = VALUE for each input, parted by semicolons.")
    now = what_if(model, {name.strip(): value.strip() for name, _, value in pairs})
    before = what_if(model, {}).options
    moved = {n: each for n, each in now.options.items() if _state(each) != _state(before[n])}
    cells: dict[tuple[str, str], dict[str, Cell]] = {}
    for name, option in moved.items():
        for column, unit, cell in _cells(model, option, before[name]):
            cells.setdefault((column, unit), {})[name] = cell
    rows: list[list[Cell]] = [
        [model.option_label(name), *(each.get(name, "unchanged") for each in cells.values())]
        for name in moved
    ]
    if same := [model.option_label(name) for name in now.options if name not in moved]:
        rows.append([f"{' / '.join(same)} (unchanged)"])
    return Computation(
        kind="what-if",
        text="; ".join(_parts(text)),
        columns=["Option", *(column for column, _ in cells)],
        units=["label", *(in_plain_units(0, unit)[1] for _, unit in cells)],
        rows=rows,
    )


def _state(found: OptionResult | MeasureResult) -> object:
    if isinstance(found, MeasureResult):
        return found.base, found.expected, found.p_breach
    return found.base, found.expected, [_state(each) for each in found.measures.values()]


def _cells(
    model: DecisionModel, option: OptionResult, before: OptionResult
) -> Iterator[tuple[str, str, Cell]]:
    """Yields an option's results, each with its column and its unit."""
    name = model.name or "Value"
    yield f"{name}, base case", model.unit, _plain(option.base, model.unit)
    if option.expected != option.base:
        yield f"{name}, expected", model.unit, _expected(option, model.unit)
    for key, found in option.measures.items():
        label, unit = model.measure_label(key), model.measures[key].unit
        value = _plain(found.base.value if found.base else None, unit)
        if found.limit is None:
            if _state(found) != _state(before.measures[key]):
                yield f"{label}, base case", unit, value
            continue
        yield f"{label}, base case{' at its worst' * bool(found.periods)}", unit, value
        if not all(each.is_known for each in model.inputs.values()):
            yield f"{label}, chance of a breach", SHARE, tidy(found.p_breach, 2)
        verdict = "kept" if found.met else "too risky" if found.too_risky else "broken"
        yield f"{label}, limit", "label", verdict


def formula_computation(model: DecisionModel, text: str, units: Sequence[str]) -> Computation:
    """Works out each "Label: formula" over the model's names. Raises `BadInput`."""
    formulas, first = formulas_in(text), next(iter(model.options))
    if not 1 <= len(formulas) <= _MOST_FORMULAS or len(units) != len(formulas):
        raise BadInput(f"Give up to {_MOST_FORMULAS} formulas, and a unit for each.")
    try:
        asked = {f"formula_{n}": Measure(by_option={first: f}) for n, f in enumerate(formulas, 1)}
    except ValueError:
        raise BadInput("A formula is too long.") from None
    results = what_if(model.model_copy(update={"measures": asked}), {}).options[first].measures
    found = [results[name] for name in asked]
    if series := [formula for formula, each in zip(formulas, found, strict=True) if each.periods]:
        raise BadInput(f"{series[0]} has a value in each period. Put it in sum(), min() or max().")
    labels = [
        part.rpartition(":")[0].strip() or model.descriptions.get(part) or f"Result {number}"
        for number, part in enumerate(_parts(text), 1)
    ]
    pairs = list(zip(found, units, strict=True))
    rows: list[list[Cell]] = [
        ["base case", *(_plain(each.base.value if each.base else None, u) for each, u in pairs)]
    ]
    if any(not each.base or each.base.value != each.expected for each in found):
        rows.append(["expected", *(_expected(each, unit) for each, unit in pairs)])
    return Computation(
        kind="formula",
        text="; ".join(_parts(text)),
        columns=["Case", *labels],
        units=["label", *(in_plain_units(0, unit)[1] for unit in units)],
        asked_units=list(units),
        rows=rows,
    )


def formulas_in(text: str) -> list[str]:
    """Returns the formulas of a look-up, without their labels."""
    return [each.rpartition(":")[2].strip() for each in _parts(text)]


def _parts(text: str) -> list[str]:
    return [each.strip() for each in text.replace("\n", ";").split(";") if each.strip()]


def _plain(value: float | None, unit: str) -> float | None:
    return None if value is None else in_plain_units(value, unit)[0]


def _expected(spread: Spread, unit: str) -> float:
    """Keeps only the digits that the sampling error supports."""
    value, error = spread.expected, spread.standard_error
    if error > 0:
        value = round(value, -math.floor(math.log10(error)))
    return in_plain_units(value, unit)[0]
