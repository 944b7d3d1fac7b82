"""Which options the hard constraints rule out, and what would change that."""

import math

from autodecision.schemas.model_results import ConstraintVerdict, Evaluation, ModelResult, Switch


def ruled_out(result: ModelResult | None) -> list[str]:
    """Returns the options that break a constraint or a limit of the model."""
    if result is None:
        return []
    options = result.evaluation.options if result.evaluation else {}
    infeasible = (name for name, each in options.items() if not each.feasible)
    return list(dict.fromkeys([*result.ruled_out, *infeasible]))


def breaches(result: ModelResult | None, option: str) -> list[ConstraintVerdict]:
    verdicts = result.verdicts if result else []
    return [each for each in verdicts if each.option == option and each.verdict == "breaks"]


def breach_basis(result: ModelResult | None, option: str) -> str:
    """Says if a ruled-out option is so by computation, or by a model's judgement alone."""
    return (
        "judged" if {each.basis for each in breaches(result, option)} == {"judged"} else "computed"
    )


def has_downside(evaluation: Evaluation) -> bool:
    """Says if some option's worst cases differ from its usual one."""
    options = evaluation.options.values()
    return any(e.tail_mean is not None and not math.isclose(e.tail_mean, e.p50) for e in options)


def nearest_to_allowed(result: ModelResult, options: list[str]) -> str:
    """Returns the evaluation's nearest, or else the first of those with the fewest breaches."""
    if result.evaluation and result.evaluation.nearest in options:
        return str(result.evaluation.nearest)
    return min(options, key=lambda each: len(breaches(result, each)))


def switches_of(result: ModelResult, name: str) -> list[Switch]:
    """Returns the switches of an input that a reader should hear of, the nearest first."""
    assert result.model and result.evaluation
    model, found = result.model, result.evaluation.inputs[name]
    # Where only the asker knows the value, its range is a mere guess.
    least, most = (-math.inf, math.inf) if name in result.only_asker_knows else found.plausible
    switches = list(found.switches)
    for direct in found.direct_switches:
        before = [each for each in switches if each.kind == "best" and each.at <= direct.at][-1:]
        after = [each for each in switches if each.kind == "best" and each.at > direct.at][:1]
        switches = [direct, *(each for each in switches if each not in [*before, *after])]
        switches.sort(key=lambda each: each.at)
    told: dict[object, Switch] = {}
    for each in sorted(switches, key=lambda each: (each.kind != "best", abs(each.at - found.base))):
        # The headroom says how far a limit could move, and meeting one of two allows nothing.
        is_idle = model.is_limit(name, each.measure) or each.feasible is False
        is_absurd = each.base_at is not None and each.base_at < 0 <= least
        if (
            least <= each.at <= most
            and not is_absurd
            and found.is_within_reach(each)
            and not is_idle
        ):
            about = (each.option, each.met) if each.option else (each.below, each.above)
            told.setdefault((each.kind, *about), each)
    return list(told.values())
