"""Turns a run's draft, its seats' estimates and a person's own values into its result."""

from collections.abc import Collection, Iterable, Mapping
from statistics import median

import numpy as np

from autodecision.analysis.decision_model.evaluation import evaluate
from autodecision.analysis.decision_model.operations import tidy
from autodecision.analysis.decision_model.sampling import estimate_quantiles
from autodecision.errors import BadInput
from autodecision.schemas.decision_model import (
    Estimate,
    ModelInput,
    ModelResult,
)
from autodecision.schemas.modelling import EstimatesReply, ModelDraft

DRAWS_IN_A_RUN = 2000
"""Sampling error is then far smaller than the estimates' own."""
_BEYOND_REASON = 1e15
_WRONG_UNIT = 100
"""An estimate this many times the others' size was made in another unit."""
_PERCENTS = np.arange(1, 100) / 100
_DIGITS = 5


def model_result(
    draft: ModelDraft | None, replies: Mapping[str, EstimatesReply], seed: int
) -> ModelResult:
    """Pools the seats' estimates into the draft and evaluates it. `replies` are by seat."""
    if draft is None:
        return ModelResult(status="failed", reason="No decision model was drafted.")
    if draft.model is None:
        return ModelResult(
            status="failed" if draft.reply.has_numbers else "declined", reason=draft.reason
        )
    inputs, estimates, notes = dict(draft.model.inputs), {}, list(draft.notes)
    for name in draft.to_estimate:
        given = {
            seat: (each.low, each.middle, each.high)
            for seat in sorted(replies)
            for each in reversed(replies[seat].estimates)
            if each.input == name
        }
        if usable := seats_estimates(inputs[name], given):
            inputs[name], estimates[name] = pooled(inputs[name], usable.values()), usable
        else:
            label = draft.model.input_label(name)
            notes.append(f"No seat gave a usable estimate of {label}; the draft's own stands.")
    given_in_all = sum(len(reply.estimates) for reply in replies.values())
    if dropped := given_in_all - sum(map(len, estimates.values())):
        notes.append(f"Estimates that were repeated or out of all scale were dropped: {dropped}.")
    changes = {"inputs": inputs, "draws": DRAWS_IN_A_RUN, "seed": abs(seed)}
    model = draft.model.model_copy(update=changes)
    try:
        evaluation = evaluate(model)
    except BadInput as error:
        reason = f"The model could not be evaluated with the seats' estimates: {error}"
        return ModelResult(status="failed", reason=reason, estimates=estimates, notes=notes)
    return ModelResult(
        status="evaluated", model=model, evaluation=evaluation, estimates=estimates, notes=notes
    )


def against(result: ModelResult, hypotheses: Iterable[str]) -> ModelResult:
    """Returns the result, marked with those of these hypotheses for which it has no value."""
    unvalued = [each for each in hypotheses if result.model and each not in result.model.options]
    return result.model_copy(update={"unvalued": unvalued})


def usable_estimate(
    given: Collection[float], *, least: float | None, most: float | None
) -> Estimate | None:
    """Returns the three numbers in order and within bounds. A share's percents become fractions."""
    values = sorted(given)
    if max(map(abs, values)) > _BEYOND_REASON:
        return None
    if most == 1 and 1.5 < values[-1] <= 100:
        values = [value / 100 for value in values]
    values = values if least is None else [max(value, least) for value in values]
    low, middle, high = values if most is None else [min(value, most) for value in values]
    return Estimate(p10=low, p50=middle, p90=high, min=least, max=most)


def seats_estimates(
    drafted: ModelInput, given: Mapping[str, Collection[float]]
) -> dict[str, Estimate]:
    """Returns the estimates that can be used, by seat."""
    own = drafted.estimate
    least, most = (own.min, own.max) if own else (0, 1)
    made = {seat: usable_estimate(each, least=least, most=most) for seat, each in given.items()}
    usable = {seat: each for seat, each in made.items() if each}
    sizes = {seat: max(abs(each.p10), abs(each.p90)) for seat, each in usable.items()}
    if most is not None or len(sizes) < 3 or not (usual := median(sizes.values())):
        return usable
    return {
        seat: each
        for seat, each in usable.items()
        if not sizes[seat] or 1 / _WRONG_UNIT < sizes[seat] / usual < _WRONG_UNIT
    }


def pooled(drafted: ModelInput, estimates: Collection[Estimate]) -> ModelInput:
    """A quantity takes the percentiles of an even mixture; an event, the median probability."""
    if drafted.estimate is None:
        chance = tidy(median(each.p50 for each in estimates), _DIGITS)
        return drafted.model_copy(update={"bernoulli": chance})
    mixture = np.sort(np.concatenate([estimate_quantiles(each, _PERCENTS) for each in estimates]))
    percentiles = {
        f"p{percent}": tidy(mixture[int((percent - 0.5) * len(estimates))], _DIGITS)
        for percent in (10, 50, 90)
    }
    return drafted.model_copy(update={"estimate": drafted.estimate.model_copy(update=percentiles)})
