"""Turns a run's draft, its seats' estimates and a person's own values into its result."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from autodecision.analysis.decision_model.colleagues import with_people
from autodecision.analysis.decision_model.constraints import joined_constraints
from autodecision.analysis.decision_model.estimates import Replies, pooled_inputs
from autodecision.analysis.decision_model.evaluation import evaluate
from autodecision.analysis.decision_model.setting import pinned
from autodecision.analysis.decision_model.takeover import own_draft, without_borrowed_sources
from autodecision.analysis.decision_model.values import Setting
from autodecision.analysis.decision_model.verdicts import (
    verdicts,
    with_judged_breaches,
)
from autodecision.errors import BadInput
from autodecision.schemas.case import Case
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.model_results import ConstraintVerdict, Evaluation, ModelResult
from autodecision.schemas.modelling import ModelDraft
from autodecision.schemas.people import Contribution

DRAWS_IN_A_RUN = 2000
"""Sampling error is then far smaller than the estimates' own."""
_EVEN_ODDS = 0.5
_EASED = (
    "No option was safe enough on the estimates, so these limits rule one out only if a breach is"
    " more likely than not: {}."
)


def model_result(
    draft: ModelDraft | None,
    replies: Replies,
    case: Case,
    options: Sequence[str],
    seed: int,
    earlier: ModelResult | None = None,
    people: Sequence[Contribution] = (),
) -> ModelResult:
    """Pools seats' and people's estimates into the draft, evaluates it, and gives verdicts.

    The evaluation of an `earlier` result is kept if its model is the same.
    """
    declined = draft is not None and not (draft.reply and draft.reply.has_numbers)
    draft = draft or ModelDraft(reason="No decision model was drafted.")
    still_open = [
        f"{each.place}: {each.problem}" for each in draft.findings if each.outcome == "open"
    ]
    constraints, judged = joined_constraints(case, draft)
    result = ModelResult(
        status="declined" if declined else "failed",
        reason=draft.reason,
        constraints=list(constraints.values()),
        reviewed=draft.reviewed,
        findings=draft.findings,
        unmended=[*draft.flaws, *still_open],
        only_asker_knows=draft.only_asker_knows,
        superseded=draft.superseded,
        own_model=draft.own,
    )
    if draft.model is None:
        return _with_verdicts(result, judged, options)
    inputs, estimates, notes = pooled_inputs(draft, replies)
    sampling = {} if draft.own else {"draws": DRAWS_IN_A_RUN, "seed": abs(seed)}
    model = draft.model.model_copy(update={"inputs": inputs} | sampling)
    result = result.model_copy(update={"estimates": estimates, "notes": [*draft.notes, *notes]})
    if people:
        # A person's range that leaves a formula undefined must not cost the run its model.
        with suppress(BadInput):
            both = with_people(result, model, people, draft.pins)
            return _evaluated(*both, judged, options, earlier)
    try:
        return _evaluated(result, model, judged, options, earlier)
    except BadInput as error:
        reason = f"The model could not be evaluated with the seats' estimates: {error}"
        failed = {"status": "failed", "reason": reason, "unmended": [*result.unmended, str(error)]}
        return _with_verdicts(result.model_copy(update=failed), judged, options)


def result_with(
    parent: ModelResult,
    titles: Mapping[str, str],
    settings: Mapping[str, Setting] | None = None,
    own: DecisionModel | None = None,
    late: Sequence[Contribution] = (),
) -> ModelResult:
    """Returns a run's result with a person's values, or their own model, with no model call.

    `titles` are the run's hypotheses', by id. Judged verdicts stay, and the others are computed
    anew. Raises `BadInput` for a bad setting or model, and for an option that the run lacks.
    """
    model, result = parent.model, parent
    if own is not None:
        draft = own_draft(without_borrowed_sources(own, parent.model), titles)
        model, anew = draft.model, {"reviewed": False, "findings": [], "unmended": []}
        result = parent.model_copy(update=anew | {"own_model": True, "notes": draft.notes})
    if model is None:
        raise BadInput(f"There is no decision model to set a value in. {parent.reason}".strip())
    model, before = pinned(model, settings or {}), parent.model.inputs if parent.model else {}
    same = {name for name, each in model.inputs.items() if before.get(name) == each}
    told = [f"{model.input_label(name)} was set by the user." for name in settings or {}]
    changes = {
        "estimates": {name: each for name, each in result.estimates.items() if name in same},
        "people": {name: each for name, each in result.people.items() if name in same},
        "only_asker_knows": [name for name in result.only_asker_knows if name in same],
        "notes": list(dict.fromkeys([*result.notes, *told])),
    }
    judged = [each for each in parent.verdicts if each.basis == "judged"]
    result, model = with_people(result.model_copy(update=changes), model, late)
    return _evaluated(result, model, judged, list(titles), parent)


def _evaluated(
    result: ModelResult,
    model: DecisionModel,
    judged: Sequence[ConstraintVerdict],
    options: Sequence[str],
    earlier: ModelResult | None,
) -> ModelResult:
    model = with_judged_breaches(model, result.constraints, judged)

    def evaluation_of(model: DecisionModel) -> Evaluation:
        known = earlier.evaluation if earlier and earlier.model == model else None
        return known or evaluate(model)

    evaluation, notes = evaluation_of(model), result.notes
    if not result.own_model and (names := _limits_that_only_guesses_break(model, evaluation)):
        eased = {n: model.measures[n].model_copy(update={"tolerance": _EVEN_ODDS}) for n in names}
        model = model.model_copy(update={"measures": model.measures | eased})
        evaluation = evaluation_of(model)
        notes = [*notes, _EASED.format("; ".join(map(model.measure_label, names)))]
    changes = {
        "status": "evaluated",
        "reason": "",
        "model": model,
        "evaluation": evaluation,
        "notes": notes,
        "unvalued": [each for each in options if each not in model.options],
    }
    return _with_verdicts(result.model_copy(update=changes), judged, options)


def _limits_that_only_guesses_break(model: DecisionModel, evaluation: Evaluation) -> list[str]:
    """Returns them if no option is left, though one keeps every limit on the sources' figures.

    The drafter guessed the tolerance, and the seats the ranges. That may decide between options,
    but it must not leave the person with none.
    """
    if any(each.feasible for each in evaluation.options.values()):
        return []
    names: list[str] = []
    for option, found in evaluation.options.items():
        broken = {name: each for name, each in found.measures.items() if not each.met}
        if option in model.ruled_out or any(e.p_breach > _EVEN_ODDS for e in broken.values()):
            continue
        if not all(each.too_risky for each in broken.values()):
            return []  # Easing would also allow this one, which fails on the sources' figures.
        names += broken
    return list(dict.fromkeys(names))


def _with_verdicts(
    result: ModelResult, judged: Sequence[ConstraintVerdict], options: Sequence[str]
) -> ModelResult:
    found = verdicts(result.constraints, judged, options, result.model, result.evaluation)
    broken = {each.option for each in found if each.verdict == "breaks"}
    ruled_out = [each for each in options if each in broken]
    return result.model_copy(update={"verdicts": found, "ruled_out": ruled_out})
