"""Each hard constraint's verdict for each option: computed by a measure, or else judged."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from autodecision.analysis.decision_model.readable import limit_in_words
from autodecision.schemas.amounts import SHARE, amount
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.model_results import (
    BasePeriod,
    ConstraintVerdict,
    Evaluation,
    HardConstraint,
    MeasureResult,
)

NOT_ASSESSED = "Nobody assessed this."
_MOST_WAYS = 3
_NEGLIGIBLE = 0.05
"""A greater chance of a breach may be tolerated, but the limit cannot be said to hold."""


def is_computed(constraint: HardConstraint, option: str, model: DecisionModel | None) -> bool:
    return bool(_measures(constraint, option, model))


def _measures(constraint: HardConstraint, option: str, model: DecisionModel | None) -> list[str]:
    given = model.measures if model else {}
    limits = [name for name in constraint.measures if name in given and given[name].has_limit]
    return [name for name in limits if option in given[name].by_option]


def with_judged_breaches(
    model: DecisionModel, constraints: Iterable[HardConstraint], judged: Sequence[ConstraintVerdict]
) -> DecisionModel:
    """Returns the model with the options ruled out that were judged to break a constraint."""
    by_text = {each.text: each for each in constraints}
    ruled_out = {
        each.option: _judged_to_break(each.constraint)
        for each in reversed(judged)
        if each.verdict == "breaks"
        and each.option in model.options
        and each.constraint in by_text
        and not is_computed(by_text[each.constraint], each.option, model)
    }
    return model.model_copy(update={"ruled_out": dict(sorted(ruled_out.items())) | model.ruled_out})


def _judged_to_break(constraint: str) -> str:
    return f"Judged to break: {constraint}"


def verdicts(
    constraints: Collection[HardConstraint],
    judged: Sequence[ConstraintVerdict],
    options: Sequence[str],
    model: DecisionModel | None = None,
    evaluation: Evaluation | None = None,
) -> list[ConstraintVerdict]:
    """Returns one for each constraint and option, and those of the model's other limits."""
    said, found = {(each.constraint, each.option): each for each in judged}, []
    for constraint, listed in _with_other_limits(constraints, model):
        for option in options:
            about = {"option": option, "constraint": constraint.text, "source": constraint.source}
            if model and evaluation and (names := _measures(constraint, option, model)):
                results = evaluation.options[option].measures
                name = max(names, key=lambda each: (not results[each].met, results[each].p_breach))
                fields = _computed(model, evaluation, option, name)
                found.append(ConstraintVerdict.model_validate(about | fields))
            elif listed:
                unsaid = {"verdict": "unclear", "basis": "judged", "reason": NOT_ASSESSED}
                given = said.get((constraint.text, option))
                found.append(given or ConstraintVerdict.model_validate(about | unsaid))
    told = {(v.option, _judged_to_break(v.constraint)) for v in found if v.verdict == "breaks"}
    return found + [
        ConstraintVerdict(
            option=option,
            constraint=why,
            verdict="breaks",
            basis="judged",
            reason="The model's file rules it out.",
            to_allow="Remove it from `ruled_out` in the model's file.",
        )
        for option, why in (model.ruled_out.items() if model else ())
        if (option, why) not in told
    ]


def _with_other_limits(
    constraints: Collection[HardConstraint], model: DecisionModel | None
) -> Iterator[tuple[HardConstraint, bool]]:
    """Yields each constraint, and whether the case lists it."""
    yield from ((each, True) for each in constraints)
    used = {name for each in constraints for name in each.measures}
    for name, measure in model.measures.items() if model else ():
        if model and measure.has_limit and name not in used:
            limit = limit_in_words(model, measure.model_copy(update={"when": None}))
            text = f"{model.measure_label(name)}: {limit}"
            source = measure.source.partition(",")[0]
            yield HardConstraint(text=text, source=source, measures=[name]), False


def _computed(
    model: DecisionModel, evaluation: Evaluation, option: str, name: str
) -> dict[str, object]:
    found = evaluation.options[option].measures[name]
    if_met = "unclear" if found.p_breach > _NEGLIGIBLE else "holds"
    return {
        "verdict": if_met if found.met else "breaks",
        "basis": "computed",
        "too_risky": found.too_risky,
        "measure": name,
        "reason": _reason(model, evaluation, name, found),
        "to_allow": "" if found.met else _to_allow(model, evaluation, option, name),
    }


def _reason(model: DecisionModel, evaluation: Evaluation, name: str, found: MeasureResult) -> str:
    measure, label, base = model.measures[name], model.measure_label(name), found.base

    def told(at: BasePeriod) -> str:
        return amount(at.value, measure.unit, exact=True) + (f" in {at.label}" if at.label else "")

    limit = f"against a limit of {amount((base or found).limit or 0, measure.unit, exact=True)}"
    first = base and base.first_breach
    if base is None:
        reason = f"{label} is typically {found.shown('p50', measure.unit)}, {limit}."
    elif first and first.period != base.period:
        reason = f"{label} is {told(first)}, the first breach, and {told(base)} at worst, {limit}."
    else:
        reason = f"{label} is {told(base)}{' at worst' * bool(base.label)}, {limit}."
    chance = evaluation.shown_chance(found.p_breach)
    if found.too_risky:
        return (
            f"{reason} That is the base case. On the estimated ranges it is too risky: the chance"
            f" of a breach is {chance}, where {amount(measure.tolerance, SHARE)} is accepted."
        )
    if 0 < found.p_breach < 1 or (base and base.met != found.met):
        reason += f" That is the base case. On the estimates, the chance of a breach is {chance}."
    return reason


def _to_allow(model: DecisionModel, evaluation: Evaluation, option: str, measure: str) -> str:
    ways = []
    within_reach = [
        (name, switch)
        for name, switch in evaluation.ways_to_meet(option, measure)
        if evaluation.inputs[name].is_within_reach(switch)
        # A limit that must fall to nothing is not moved, but waived.
        or (model.is_limit(name, measure) and switch.at * evaluation.inputs[name].base > 0)
    ]
    for name, switch in within_reach[:_MOST_WAYS]:
        at = amount(switch.at, model.input_unit(name), switch.error / 10)
        scaled = " of its present values" if model.inputs[name].by_period else ""
        rest = "" if switch.feasible else " (another limit would still be broken)"
        ways.append(f"{model.input_label(name)} {switch.met} {at}{scaled}{rest}")
    if not ways:
        return "The limit would have to be waived: no plausible change in one input meets it."
    return f"This limit is met with: {'; or '.join(ways)}."
