"""Evaluates a decision model: exactly where it is discrete and small enough, else by sampling."""

from collections.abc import Iterator, Mapping

import numpy as np

from autodecision.analysis.decision_model.base_case import base_sample
from autodecision.analysis.decision_model.comparison import Comparison
from autodecision.analysis.decision_model.crossings import MAX_SWITCHES
from autodecision.analysis.decision_model.curves import Curves
from autodecision.analysis.decision_model.outcomes import Outcomes, SamplingPlan
from autodecision.analysis.decision_model.program import CompiledModel, compiled
from autodecision.analysis.decision_model.sampling import (
    Sample,
    share_clipped,
)
from autodecision.analysis.decision_model.sensitivity import InputStudy, Standing
from autodecision.analysis.decision_model.setting import pinned
from autodecision.analysis.decision_model.values import Setting
from autodecision.errors import BadInput
from autodecision.schemas.decision_model import DecisionModel, ModelInput
from autodecision.schemas.model_results import (
    Evaluation,
    InputResult,
    OptionResult,
    Switch,
)

_MOST_REPEATS = 4_000_000
_WORTH_A_NOTE = 0.02


def evaluate(model: DecisionModel) -> Evaluation:
    """Evaluates a model, the same for the same seed. Raises `BadInput`, which names the place."""
    return _evaluate(model, with_inputs=True)


def what_if(model: DecisionModel, settings: Mapping[str, Setting]) -> Evaluation:
    """Evaluates the options and measures with some inputs set.

    It leaves `inputs` empty, and a measure's `periods` hold only the one that it describes.
    """
    return _evaluate(pinned(model, settings), with_inputs=False)


def switches_across(
    model: DecisionModel, inputs: Mapping[str, ModelInput]
) -> dict[str, list[Switch]]:
    """Returns the switches of these inputs alone, each across the reach of the one given for it."""
    program = compiled(model)
    plan = SamplingPlan(program)
    with np.errstate(all="ignore"):
        found = Outcomes.of(program, plan, every_period=False)
        standing, bent = Comparison(program, found).standing(), plan.dependence.bent
        curves = Curves(program, plan.dependence.nodes, plan.for_curves(found.first))
        return {
            name: InputStudy(
                program, curves, standing, name, linear=not bent >> program.inputs[name] & 1
            ).switches_across(each)
            for name, each in inputs.items()
        }


def _evaluate(model: DecisionModel, *, with_inputs: bool) -> Evaluation:
    program = compiled(model)
    plan = SamplingPlan(program)
    if with_inputs and plan.dependence.repeats > _MOST_REPEATS:
        raise BadInput(
            "inputs: too many inputs bear on too many operations to study each one. Use fewer"
            " periods, or write the inputs that are certain into the formulas."
        )
    # Operations watch for undefined values themselves, and curves pass over them.
    with np.errstate(all="ignore"):
        found = Outcomes.of(program, plan, every_period=with_inputs)
        comparison = Comparison(program, found)
        options, inputs = comparison.options(), {}
        if with_inputs and model.inputs:
            inputs = _study(program, plan, found.first, comparison.standing())
    names, best = list(model.options), comparison.best
    return Evaluation(
        name=model.name,
        unit=model.unit,
        goal=model.goal,
        method="exact" if plan.exact else "sampled",
        draws=None if plan.exact else model.draws,
        seed=None if plan.exact else model.seed,
        best=None if best is None else names[best],
        tied=[names[each] for each in comparison.tied],
        close=[names[each] for each in comparison.close],
        nearest=None if comparison.feasible.any() else names[comparison.nearest()],
        limit_cost=comparison.limit_cost(),
        evpi=comparison.evpi,
        options=options,
        inputs=inputs,
        labels=model.labels,
        notes=[
            *(f"{model.option_label(n)} is ruled out. {why}" for n, why in model.ruled_out.items()),
            *_notes(model, plan, options, inputs),
        ],
    )


def _study(
    program: CompiledModel, plan: SamplingPlan, first: Sample, standing: Standing
) -> dict[str, InputResult]:
    curves, bent = (
        Curves(program, plan.dependence.nodes, plan.for_curves(first)),
        plan.dependence.bent,
    )
    base = Curves(program, plan.dependence.nodes, base_sample(program.model))
    return {
        name: InputStudy(program, curves, standing, name, linear=not bent >> slot & 1).result(base)
        for name, slot in program.inputs.items()
    }


def _notes(
    model: DecisionModel,
    plan: SamplingPlan,
    options: Mapping[str, OptionResult],
    inputs: Mapping[str, InputResult],
) -> Iterator[str]:
    for name, each in inputs.items():
        if len(each.switches) >= MAX_SWITCHES:
            yield f"{name} has {MAX_SWITCHES} switches or more; only the lowest are listed."
    for name, given in model.inputs.items():
        if (held := share_clipped(given)) >= _WORTH_A_NOTE:
            yield (
                f"{name} is a share, so it was held at 0 or 1 in {held:.0%} of the draws. If it can"
                " go beyond them, make it an estimate with a `min` or `max` that says so."
            )
    if plan.combinations and not plan.exact:
        yield "The inputs have too many combinations to go through, so they were sampled."
    why = "it divides by a value that can reach zero. Give that value a bound, such as `min`."
    for name, option in options.items():
        label = model.option_label(name)
        if not option.has_mean:
            yield f"{label} has no mean{', so no option is named best' * option.feasible}: {why}"
        for key, measure in option.measures.items():
            if not all(each.has_mean for each in [measure, *measure.periods]):
                yield f"For {label}, {model.measure_label(key)} has no mean: {why}"
