"""What a prompt shows of the decision model, for `prompts/texts/parts/model.md`."""

from collections.abc import Iterator
from dataclasses import dataclass

from autodecision.analysis.brief.limits import switches_of
from autodecision.analysis.decision_model.readable import model_lines
from autodecision.analysis.text.tokens import count_tokens
from autodecision.schemas.amounts import amount
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.model_results import Evaluation, ModelResult
from autodecision.schemas.models import Model

_MOST_SWITCHES = 8


@dataclass(frozen=True)
class ModelView:
    results: str
    definition: str
    """The model in plain lines. Empty if it was not asked for, or is too long for the reader."""
    inputs: list[str]
    """The names that the definition shows."""


def model_view(
    result: ModelResult | None, reader: Model, *, with_definition: bool
) -> ModelView | None:
    if not (result and result.model and result.evaluation and reader.profile.reads_detail):
        return None
    model, evaluation = result.model, result.evaluation
    lines = [model.name, *_options(model, evaluation), *_switches(result, model, evaluation)]
    lines += [f"{each} has no formula." for each in result.unvalued]
    lines += [
        f"{each.option} is judged to break a hard constraint: {each.constraint}"
        for each in result.verdicts
        if (each.verdict, each.basis) == ("breaks", "judged")
    ]
    lines += [
        f"[{tag}] is superseded, so do not use it. {why}" for tag, why in result.superseded.items()
    ]
    text = "\n".join(model_lines(model, with_names=True)) if with_definition else ""
    if count_tokens(text) > reader.profile.document_tokens // 3:
        text = ""
    return ModelView("\n".join(lines), text, list(model.inputs) if text else [])


def _options(model: DecisionModel, evaluation: Evaluation) -> Iterator[str]:
    for name, option in evaluation.options.items():
        expected, low, high = (
            option.shown(each, model.unit) for each in ("expected", "p10", "p90")
        )
        place = (
            f"best in {option.p_best:.0%} of cases" if option.feasible else "ruled out by a limit"
        )
        place += ", all of them ties" * option.only_by_ties
        if name in evaluation.leading and len(evaluation.leading) > 1:
            place += f"; {' and '.join(evaluation.leading)} are too close to call"
        worst = (
            "" if option.tail_mean is None else f", worst 5% {amount(option.tail_mean, model.unit)}"
        )
        base = option.shown("base", model.unit)
        yield (
            f"{name}: expected {expected}, likely {low} to {high}{worst}, base case {base};"
            f" {place}."
        )
        for key, found in option.measures.items():
            measure = model.measures[key]
            breach = f", beyond its limit in {found.p_breach:.0%} of cases" * measure.has_limit
            value = found.shown("expected", measure.unit)
            if found.base:
                value = f"{amount(found.base.value, measure.unit, exact=True)} in the base case"
            yield f"  {model.measure_label(key)}: {value}{breach}."


def _switches(result: ModelResult, model: DecisionModel, evaluation: Evaluation) -> list[str]:
    lines = []
    for name, found in sorted(evaluation.inputs.items(), key=lambda item: -item[1].evppi):
        label, unit = model.input_label(name), model.input_unit(name)
        now = f"{label} (now {amount(found.base, unit)})"
        lines += [
            f"{now}: {each.option} keeps its limit only {each.met} {amount(each.at, unit)}."
            if each.option
            else f"{now}: {each.below} is best below {amount(each.at, unit)}, {each.above} above."
            for each in switches_of(result, name)[:2]
        ]
    return lines[:_MOST_SWITCHES]
