"""Where the decision changes, and what is most worth finding out."""

from collections.abc import Sequence

from autodecision.analysis.brief.tags import COMPUTED, under
from autodecision.analysis.brief.wording import spelled_out
from autodecision.schemas.amounts import SHARE, amount
from autodecision.schemas.brief import Boundary, RankedAssumption
from autodecision.schemas.brief.phrasebook import Phrasebook
from autodecision.schemas.decision_model import DecisionModel, ModelInput
from autodecision.schemas.loop.picture import Picture
from autodecision.schemas.model_results import Evaluation, InputResult, Switch

_ABOVE = "{winner} overtakes {loser} if {input} is above {limit}; the model assumes {value}"
_BELOW = "{winner} overtakes {loser} if {input} is below {limit}; the model assumes {value}"
_MOST_SWITCHES = 6
_DOUBT_ABOUT_A_GIVEN = 0.25


def input_label(model: DecisionModel, name: str) -> str:
    return spelled_out(model.input_label(name)).rstrip(". ")


def model_boundaries(
    model: DecisionModel, evaluation: Evaluation, say: Phrasebook
) -> list[Boundary]:
    """Each switch within its input's reach, those of the inputs that matter most first."""
    boundaries = []
    for name, found in sorted(evaluation.inputs.items(), key=lambda item: -item[1].evppi):
        unit, subject = model.input_unit(name), f"“{input_label(model, name)}”"
        if model.inputs[name].bernoulli is not None:
            subject = say("the chance of {event}", event=subject)
        for switch in _within_reach(model.inputs[name], found, unit):
            rises = switch.at >= found.base
            loser, winner = (switch.below, switch.above) if rises else (switch.above, switch.below)
            text = say(
                _ABOVE if rises else _BELOW,
                winner=winner,
                loser=loser,
                input=subject,
                limit=amount(switch.at, unit),
                value=amount(found.base, unit),
            )
            boundaries.append(
                Boundary(
                    text=under(COMPUTED, spelled_out(text), closing=True),
                    found_by="decision-model",
                    subject=name,
                    at=switch.at,
                    loser=loser,
                    winner=winner,
                )
            )
    return boundaries[:_MOST_SWITCHES]


def assumption_boundaries(
    picture: Picture, assumptions: Sequence[RankedAssumption], say: Phrasebook
) -> list[Boundary]:
    """The assumptions whose failure changes the leader."""
    by_id = {each.assumption_id: each for each in assumptions}
    boundaries = []
    for iteration in [each for each in picture.iterations if each.sensitivity][-1:]:
        out = iteration.sensitivity.passed_over if iteration.sensitivity else []
        leaders = iteration.pool.leaders_without(out) if iteration.pool else []
        for test in iteration.sensitivity.assumptions if iteration.sensitivity else []:
            if not (test.flips_leader and (assumption := by_id.get(test.assumption_id))):
                continue
            point = f": {assumption.boundary}" if assumption.boundary else ""
            flip = say(
                "{winner} leads if “{assumption}” fails",
                winner=test.leader_if_false,
                assumption=assumption.text,
            )
            boundaries.append(
                Boundary(
                    text=flip + point,
                    found_by="sensitivity",
                    subject=test.assumption_id,
                    loser=leaders[0] if len(leaders) == 1 else None,
                    winner=test.leader_if_false,
                )
            )
    return boundaries


def find_out_first(model: DecisionModel, evaluation: Evaluation, say: Phrasebook) -> str:
    name = evaluation.find_out_first
    if name is None:
        text = say("No single input of the decision model would change its choice")
        return under(COMPUTED, text, closing=True)
    worth = amount(evaluation.inputs[name].evppi, model.unit)
    gain = say("Knowing it before deciding is worth up to {sum}", sum=worth)
    text = f"{input_label(model, name)}. {gain}"
    return under(COMPUTED, spelled_out(text), closing=True)


def _within_reach(given: ModelInput, found: InputResult, unit: str) -> list[Switch]:
    """Nobody need watch for a known figure to double, or for a share to pass the whole."""
    switches = found.plausible_switches
    if given.value is not None:
        reach = abs(given.value) * _DOUBT_ABOUT_A_GIVEN
        switches = [each for each in switches if abs(each.at - given.value) <= reach]
    is_bounded_share = unit == SHARE and 0 <= found.low <= found.high <= 1
    return [each for each in switches if each.at <= 1 or not is_bounded_share]
