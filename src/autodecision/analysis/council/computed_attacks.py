"""Evaluates the decision model in each scenario for which the adversary set some inputs."""

from autodecision.analysis.decision_model.evaluation import what_if
from autodecision.errors import BadInput
from autodecision.schemas.decision_model import DecisionModel, ModelResult
from autodecision.schemas.loop.scrutiny import Adversary, ComputedAttack, Scenario


def with_results(adversary: Adversary, result: ModelResult | None) -> Adversary:
    model = result.model if result else None
    kinds = ("worst_cases", "black_swans", "irrational_actors")
    computed = {
        kind: [_computed(each, model) for each in getattr(adversary, kind)] for kind in kinds
    }
    return adversary.model_copy(update=computed)


def _computed(scenario: Scenario, model: DecisionModel | None) -> Scenario:
    if model is None or scenario.hypothesis_id not in model.options or not scenario.settings:
        return scenario.model_copy(update={"settings": {}})
    try:
        evaluation = what_if(model, scenario.settings)
    except BadInput as error:
        return scenario.model_copy(update={"not_computed": str(error)})
    measures = evaluation.options[scenario.hypothesis_id].measures
    found = ComputedAttack(
        expected={name: each.expected for name, each in evaluation.options.items()},
        best=evaluation.best,
        breaches=[name for name, each in measures.items() if not each.met],
    )
    return scenario.model_copy(update={"computed": found})
