"""Checks the seats' estimates against each input's unit, and pools them."""

from collections.abc import Collection, Mapping
from statistics import median

import numpy as np

from autodecision.analysis.decision_model.builder import BEYOND_REASON
from autodecision.analysis.decision_model.sampling import estimate_quantiles
from autodecision.schemas.amounts import SHARE, tidy
from autodecision.schemas.decision_model import Estimate, ModelInput
from autodecision.schemas.modelling import EstimatesReply, InputEstimate, ModelDraft

_OTHER_SCALE = 100
"""A middle value this many times outside the draft's range may be in another unit."""
_PERCENTS = np.arange(1, 100) / 100
_DIGITS = 5

Replies = Mapping[tuple[int, str], EstimatesReply]
"""By iteration and seat."""


def estimates_flaw(draft: ModelDraft, reply: EstimatesReply) -> str | None:
    """Says which figures cannot be in their unit, without giving the drafter's own away."""
    inputs, flaws = draft.model.inputs if draft.model else {}, []
    for each in reply.estimates:
        if each.input in draft.to_estimate:
            drafted = inputs[each.input]
            if flaw := _impossible(drafted, each) or _doubtful(drafted, each):
                flaws.append(f"{each.input} {flaw}")
    return "; ".join(flaws) or None


def _impossible(drafted: ModelInput, given: InputEstimate) -> str | None:
    low, middle, high = sorted((given.low, given.middle, given.high))
    own = drafted.estimate
    if max(-low, high) > BEYOND_REASON:
        return "is beyond reason"
    if own is None or own.max == 1:
        return None if 0 <= low <= high <= 1 else "is a fraction from 0 to 1: write 0.05 for 5%"
    if own.min is not None and low < own.min:
        return "cannot be negative"
    in_points = abs(middle) >= max(1, 10 * max(abs(own.p10), abs(own.p90)))
    return "is a fraction: write 0.05 for 5%" if drafted.unit == SHARE and in_points else None


def _doubtful(drafted: ModelInput, given: InputEstimate) -> str | None:
    if (own := drafted.estimate) is None:
        return None
    low, middle, high = sorted((given.low, given.middle, given.high))
    too_large = abs(middle) >= _OTHER_SCALE * max(abs(own.p10), abs(own.p90))
    too_small = 0 < max(-low, high) * _OTHER_SCALE <= abs(own.p50)
    if not (too_large or too_small):
        return None
    return (
        f"must be in {drafted.unit or 'plain units'}, written out in full. Check its scale and"
        " period, and repeat your figures if you mean them"
    )


def pooled_inputs(
    draft: ModelDraft, replies: Replies
) -> tuple[dict[str, ModelInput], dict[str, dict[str, Estimate]], list[str]]:
    """Returns the inputs, each seat's latest estimates by input, and what was left out."""
    assert draft.model
    inputs, estimates, notes, alone = dict(draft.model.inputs), {}, [], []
    for name in draft.to_estimate:
        drafted, label, usable = inputs[name], draft.model.input_label(name), {}
        least, most = (drafted.estimate.min, drafted.estimate.max) if drafted.estimate else (0, 1)
        for (iteration, seat), reply in sorted(replies.items()):
            given = next((each for each in reply.estimates if each.input == name), None)
            if given is None or (iteration == 1 and name in draft.redefined):
                continue
            if _impossible(drafted, given):
                notes.append(f"Left out, as it cannot be in that unit: {label}, by {seat}.")
            else:
                low, middle, high = sorted((given.low, given.middle, given.high))
                usable[seat] = Estimate(p10=low, p50=middle, p90=high, min=least, max=most)
        if usable:
            inputs[name], estimates[name] = pooled(drafted, usable.values()), usable
        else:
            alone.append(label)
    if alone:
        notes.append(f"The range is the drafter's alone for: {'; '.join(alone)}.")
    return inputs, estimates, notes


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
