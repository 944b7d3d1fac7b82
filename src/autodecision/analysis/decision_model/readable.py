"""Writes a decision model out for readers: its inputs, formulas, options and limits."""

from collections.abc import Iterator
from typing import NamedTuple

from autodecision.schemas.amounts import IN_FULL, SHARE, amount
from autodecision.schemas.decision_model import Choice, DecisionModel, Measure, ModelInput
from autodecision.schemas.model_results import ModelResult

_MOST_LISTED = 12


class ModelTable(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]
    """Plain text. A column named Formula holds `*` and `_`, which Markdown would take as marks."""


def model_tables(model: DecisionModel) -> list[ModelTable]:
    """Returns those of the tables Inputs, Steps, Options and Measures that have rows."""
    about = model.descriptions
    inputs = [
        [name, each.about, input_in_words(each), each.source] for name, each in model.inputs.items()
    ]
    steps = [[name, about.get(name, ""), text] for name, text in model.derived.items()]
    steps += [[f"{name}, each period", about.get(name, ""), f] for name, f in model.series.items()]
    options = [[model.option_label(name), _option(each)] for name, each in model.options.items()]
    measures = [
        [
            model.measure_label(name),
            model.option_label(option),
            given if isinstance(given, str) else "; ".join(f"{b}: {f}" for b, f in given.items()),
            limit_in_words(model, each),
            each.source,
        ]
        for name, each in model.measures.items()
        for option, given in each.by_option.items()
    ]
    tables = [
        ModelTable("Inputs", ["Name", "What it is", "Value", "Source"], inputs),
        ModelTable("Steps", ["Name", "What it is", "Formula"], steps),
        ModelTable("Options", ["Option", "Formula"], options),
        ModelTable("Measures", ["Measure", "Option", "Formula", "Limit", "Source"], measures),
    ]
    return [table for table in tables if table.rows]


def model_summary(model: DecisionModel) -> str:
    """Says what the options are compared by, over which periods, and with what view of risk."""
    better = "Less" if model.goal == "minimize" else "More"
    unit = f", in {model.unit}" if model.unit else ""
    text = f"{(model.name or 'The value of each option').rstrip('.')}{unit}. {better} is better."
    if model.periods:
        span = f", from {model.period_label(1)} to {model.period_label(model.periods)}"
        text += f" There are {model.periods} periods{span if model.period_labels else ''}."
    if model.risk_tolerance:
        text += f" The risk tolerance is {amount(model.risk_tolerance, model.unit)}."
    return text


def model_lines(model: DecisionModel, *, with_names: bool = False) -> list[str]:
    """Returns the summary and the tables as plain lines, such as for a prompt.

    `with_names` is for a reader who must refer to the options and measures.
    """
    lines = [model_summary(model)]
    if with_names:
        measures = {
            name: each.model_copy(update={"about": f"{name} ({each.about}; unit {each.unit})"})
            for name, each in model.measures.items()
        }
        model = model.model_copy(update={"labels": {}, "measures": measures})
    for title, columns, rows in model_tables(model):
        lines.append(f"{title} ({' | '.join(columns)}):")
        lines += [f"- {' | '.join(cell or '–' for cell in row)}" for row in rows]
    return lines


def result_lines(result: ModelResult) -> list[str]:
    """Returns each option's figures and verdicts as plain lines, for the model's reviewer."""
    model, evaluation, lines = result.model, result.evaluation, [result.reason]
    for name, option in evaluation.options.items() if evaluation else ():
        assert model
        in_full = f"{model.unit} {IN_FULL}"
        expected, low, high = (option.shown(f, model.unit) for f in ("expected", "p10", "p90"))
        base = "undefined" if option.base is None else amount(option.base, in_full)
        lines.append(
            f"{name}: base case {base}; expected {expected}, likely {low} to {high}."
            f" {option.rule or ''}"
        )
        for key, found in option.measures.items():
            unit = f"{model.measures[key].unit} {IN_FULL}"
            periods = (found.base.periods or [found.base]) if found.base else []
            values = [f"{each.label} {amount(each.value, unit)}".strip() for each in periods]
            chance = f"; chance of a breach {found.p_breach:.1%}" * (found.limit is not None)
            lines.append(f"  {key}, base case: {_listed(values) or 'undefined'}{chance}")
    return [each.rstrip() for each in [*lines, *_verdict_lines(result), *result.notes] if each]


def _verdict_lines(result: ModelResult) -> Iterator[str]:
    """Gives each constraint's words once, and each reason once."""
    grouped: dict[str, dict[str, dict[str, None]]] = {}
    for each in result.verdicts:
        about = f"The limit on {each.measure}" if each.measure else each.constraint
        said = f"{each.verdict} ({each.basis}){'' if each.measure else f': {each.reason}'}"
        grouped.setdefault(about, {}).setdefault(said, {})[each.option] = None
    for about, verdicts in grouped.items():
        yield about
        yield from (f"  {', '.join(options)} {said}" for said, options in verdicts.items())


def input_in_words(each: ModelInput) -> str:
    plain = "" if each.plain is None else amount(each.plain, each.unit)
    if plain and each.bernoulli is not None:
        plain = "yes" if each.plain else "no"
    return _values_in_words(each) + (f"; {plain} in the base case" if plain else "")


def _values_in_words(each: ModelInput) -> str:
    def shown(value: float) -> str:
        return amount(value, each.unit, exact=True)

    if each.value is not None:
        return shown(each.value)
    if each.bernoulli is not None:
        return f"{amount(each.bernoulli, SHARE)} likely"
    if each.by_period:
        then = shown(each.then) if isinstance(each.then, float) else each.then
        after = {None: "", "last": "; then the last again", "repeat": "; then repeated"}
        values = _listed([*map(shown, each.by_period)])
        return f"by period: {values}{after.get(then, f'; then {then}')}"
    if table := each.discrete:
        pairs = zip(table.values, table.probabilities, strict=True)
        return _listed(
            [f"{shown(value)} ({amount(chance, SHARE)} likely)" for value, chance in pairs]
        )
    return _range_in_words(each)


def _range_in_words(each: ModelInput) -> str:
    def shown(value: float) -> str:
        return amount(value, each.unit)

    if even := each.uniform:
        return f"anywhere from {shown(even.low)} to {shown(even.high)}"
    if peak := each.triangular:
        return f"{shown(peak.low)} to {shown(peak.high)}, most likely {shown(peak.mode)}"
    if normal := each.normal:
        return f"{shown(normal.mean)}, with a standard deviation of {shown(normal.sd)}"
    if skewed := each.lognormal:
        return f"80% likely between {shown(skewed.p10)} and {shown(skewed.p90)}, skewed upward"
    assert each.estimate
    low, middle, high = map(shown, (each.estimate.p10, each.estimate.p50, each.estimate.p90))
    return f"{middle}, 80% likely between {low} and {high}"


def limit_in_words(model: DecisionModel, measure: Measure) -> str:
    """Returns, for example, "at most 3x, with up to a 5% chance of a breach"."""
    sides = []
    for side, limit in (("at least", measure.at_least), ("at most", measure.at_most)):
        if isinstance(limit, float):
            sides.append(f"{side} {amount(limit, measure.unit)}")
        elif limit:
            value = model.inputs[limit].value if limit in model.inputs else None
            sides.append(
                f"{side} {limit}{'' if value is None else f' ({amount(value, measure.unit)})'}"
            )
    if not sides:
        return ""
    when = f" when {measure.when}" if measure.when else ""
    chance = f"up to a {amount(measure.tolerance, SHARE)}" if measure.tolerance else "no"
    return f"{' and '.join(sides)}{when}, with {chance} chance of a breach"


def _listed(items: list[str]) -> str:
    if len(items) > _MOST_LISTED:
        items = [*items[: _MOST_LISTED - 1], f"… {items[-1]} ({len(items)} in all)"]
    return "; ".join(items)


def _option(option: str | Choice) -> str:
    if isinstance(option, str):
        return option
    knowing = f", knowing {' and '.join(option.knowing)}" if option.knowing else ""
    listed = " or ".join(f"{name} [{_option(each)}]" for name, each in option.choose.items())
    return f"choose later{knowing}: {listed}"
