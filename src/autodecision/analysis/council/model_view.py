"""What a prompt shows of the decision model, for `prompts/texts/parts/model.md`."""

from collections.abc import Iterator
from dataclasses import dataclass

from autodecision.analysis.decision_model.text import write_model
from autodecision.analysis.text.tokens import count_tokens
from autodecision.schemas.amounts import amount
from autodecision.schemas.decision_model import DecisionModel, Evaluation, ModelResult
from autodecision.schemas.models import Model

_MOST_SWITCHES = 8


@dataclass(frozen=True)
class ModelView:
    results: str
    definition: str
    """The model as YAML. Empty if it was not asked for, or is too long for the reader."""
    inputs: list[str]
    """The names that the definition shows."""


def model_view(
    result: ModelResult | None, reader: Model, *, with_definition: bool
) -> ModelView | None:
    if not (result and result.model and result.evaluation and reader.profile.reads_detail):
        return None
    model, evaluation = result.model, result.evaluation
    lines = [model.name, *_options(model, evaluation), *_switches(model, evaluation)]
    lines += [f"{each} has no formula." for each in result.unvalued]
    lines += [
        f"{each.option} is judged to break a hard constraint: {each.constraint}"
        for each in result.verdicts
        if (each.verdict, each.basis) == ("breaks", "judged")
    ]
    text = write_model(model) if with_definition else ""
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
        worst = (
            "" if option.tail_mean is None else f", worst 5% {amount(option.tail_mean, model.unit)}"
        )
        yield f"{name}: expected {expected}, likely {low} to {high}{worst}; {place}."
        for key, found in option.measures.items():
            measure = model.measures[key]
            breach = f", beyond its limit in {found.p_breach:.0%} of cases" * measure.has_limit
            yield f"  {model.measure_label(key)}: {found.shown('expected', measure.unit)}{breach}."


def _switches(model: DecisionModel, evaluation: Evaluation) -> list[str]:
    lines = []
    for name, found in sorted(evaluation.inputs.items(), key=lambda item: -item[1].evppi):
        label, unit = model.input_label(name), model.input_unit(name)
        now = f"{label} (now {amount(found.base, unit)})"
        lines += [
            f"{now}: {each.option} keeps its limit only {each.met} {amount(each.at, unit)}."
            for each in found.limit_switches[:1]
        ]
        lines += [
            f"{now}: {each.below} is best below {amount(each.at, unit)}, {each.above} above."
            for each in found.plausible_switches[:1]
        ]
    return lines[:_MOST_SWITCHES]
