"""Retires the computed facts that a run's decision model has corrected."""

from autodecision.schemas.case import Case
from autodecision.schemas.model_results import ModelResult


def without_superseded(case: Case, result: ModelResult | None) -> Case:
    """Returns the case as a writer sees it, without the key figures that rest on such facts.

    The facts stay, since earlier replies cite them. A prompt leaves out those in `superseded`.
    """
    if not (result and result.superseded):
        return case
    rest = case.without(result.superseded)
    kept = {fact.tag for fact in rest.facts}
    gone = {
        fact.tag: result.superseded.get(fact.tag, "") for fact in case.facts if fact.tag not in kept
    }
    return case.model_copy(update={"key_figures": rest.key_figures, "superseded": gone})
