"""What stands behind a figure of the decision model: its formulas, inputs and sources."""

import re
from collections.abc import Iterator

from autodecision.analysis.decision_model.readable import input_in_words, limit_in_words
from autodecision.schemas.decision_model import DecisionModel, branches
from autodecision.schemas.model_results import ModelResult

_NAME = re.compile(r"[^\W\d]\w*")


def behind_key(result: ModelResult, key: str) -> list[str]:
    """Takes a key such as `model.H1.cash.t9`, and returns one line for each formula and input."""
    if (model := result.model) is None:
        return []
    _, subject, *rest = key.split(".")
    if subject == "input":
        own = [_input(result, model, rest[0])]
        if rest[1] in ("assumed", "low", "high"):
            return own
        return [*own, *behind_formulas(result, *_option_formulas(model, list(model.options)))]
    if len(rest) > 1 and (measure := model.measures.get(rest[0])):
        given = measure.by_option[subject]
        formulas = [given] if isinstance(given, str) else list(given.values())
        lines = [f"{model.measure_label(rest[0])} = {each}" for each in formulas]
        if limit := limit_in_words(model, measure):
            lines.append(f"Limit: {limit}{f' [{measure.source}]' if measure.source else ''}")
        limits = (each for each in (measure.at_most, measure.at_least) if isinstance(each, str))
        return behind_formulas(result, lines, [*formulas, *limits])
    compares = subject not in model.options or rest[0] in ("chance_best", "regret")
    options = list(model.options) if compares else [subject]
    return behind_formulas(result, *_option_formulas(model, options))


def behind_formulas(result: ModelResult, lines: list[str], formulas: list[str]) -> list[str]:
    """Returns the lines, then every step and input that the formulas use, however indirectly."""
    model = result.model
    assert model
    steps, names = model.derived | model.series, list(_names(formulas))
    for name in names:  # The list grows as steps are followed.
        names += [each for each in _names([steps.get(name, "")]) if each not in names]
    return [
        *lines,
        *(f"{name} = {steps[name]}" for name in names if name in steps),
        *(_input(result, model, name) for name in names if name in model.inputs),
    ]


def _option_formulas(model: DecisionModel, options: list[str]) -> tuple[list[str], list[str]]:
    found = [(o, path, text) for o in options for path, text in branches(model.options[o])]
    lines = [f"{', '.join([model.option_label(o), *path])} = {text}" for o, path, text in found]
    return lines, [text for *_, text in found]


def _names(formulas: list[str]) -> Iterator[str]:
    return iter(dict.fromkeys(_NAME.findall(" ".join(formulas))))


def _input(result: ModelResult, model: DecisionModel, name: str) -> str:
    given = model.inputs[name]
    origin = "set in the model" if given.is_known else "an estimate"
    if given.source:
        origin = (
            f"from [{given.source}]" if given.is_known else f"an estimate, after [{given.source}]"
        )
    elif seats := result.estimates.get(name):
        origin = f"estimated by {', '.join(seats)}"
    if blend := result.people.get(name):
        origin += f", pooled with the ranges of colleagues: {len(blend.people)}"
    return f"{name} ({model.input_label(name)}) = {input_in_words(given)}; {origin}"
