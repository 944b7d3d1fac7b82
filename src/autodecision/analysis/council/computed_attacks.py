"""Evaluates the decision model in each scenario for which the adversary set some inputs."""

from dataclasses import replace

from autodecision.analysis.decision_model.evaluation import what_if
from autodecision.errors import BadInput
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.loop.picture import Picture
from autodecision.schemas.loop.scrutiny import Adversary, ComputedAttack, Scenario
from autodecision.schemas.model_results import ModelResult


def with_results(adversary: Adversary, result: ModelResult | None) -> Adversary:
    model = result.model if result else None
    kinds = ("worst_cases", "black_swans", "irrational_actors")
    computed = {
        kind: [_computed(each, model) for each in getattr(adversary, kind)] for kind in kinds
    }
    return adversary.model_copy(update=computed)


def with_attacks_computed(picture: Picture, result: ModelResult | None) -> Picture:
    """Computes every iteration's attacks anew, for a model whose inputs have changed since."""
    iterations = [
        replace(each, adversary=with_results(each.adversary, result)) if each.adversary else each
        for each in picture.iterations
    ]
    return Picture(iterations, picture.analyses)


def _computed(scenario: Scenario, model: DecisionModel | None) -> Scenario:
    if model is None or scenario.hypothesis_id not in model.options or not scenario.settings:
        return scenario.model_copy(update={"settings": {}, "computed": None, "not_computed": ""})
    try:
        evaluation = what_if(model, scenario.settings)
    except BadInput as error:
        return scenario.model_copy(update={"computed": None, "not_computed": str(error)})
    measures = evaluation.options[scenario.hypothesis_id].measures
    found = ComputedAttack(
        expected={name: each.expected for name, each in evaluation.options.items()},
        best=evaluation.best,
        breaches=[name for name, each in measures.items() if not each.met],
    )
    return scenario.model_copy(update={"computed": found, "not_computed": ""})
