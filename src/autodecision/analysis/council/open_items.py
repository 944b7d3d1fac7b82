"""Ranks what is still open after an iteration, and picks the questions for the asker."""

from collections.abc import Iterable, Iterator, Sequence

from autodecision.analysis.brief.limits import switches_of
from autodecision.analysis.council.judge import WIDE_RANGE
from autodecision.analysis.decision_model.base_case import base_inputs
from autodecision.analysis.decision_model.setting import reach_of
from autodecision.schemas.amounts import amount
from autodecision.schemas.case import Case
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.gates import MOST_QUESTIONS, Question
from autodecision.schemas.loop.finding_out import AskedQuestion, Finding, OpenItem, OpenKind, Round
from autodecision.schemas.loop.picture import Picture
from autodecision.schemas.model_results import ModelResult, Switch

MOST_SOUGHT = 6
_MOST_INPUTS = 4
"""Leaves places for items that are no input of the decision model."""
_SWITCHES_SHOWN = 2
_LEAST_OF_ALL_WORTH = 0.01
_LEAST_OF_THE_STAKE = 1e-5
"""An input without a switch is open only if knowing it is worth more than both of these shares."""
_NOT_COUNTED = "Code has no threshold for it. Your answer reaches the analysis as a fact."
_WHY: dict[OpenKind, str] = {
    "direction": "your direction",
    "split": "an effect on which the seats split",
    "blind-spot": "a blind spot that the reviewer named",
    "attack": "the likeliest severe attack",
    "unknown": "something that no source gives",
}


def open_items(
    picture: Picture,
    result: ModelResult | None,
    case: Case,
    earlier: Sequence[Round] = (),
    directions: Iterable[str] = (),
) -> list[OpenItem]:
    """Returns the few items most worth seeking, in that order. None is sought twice."""
    done = {each.item.key for past in earlier for each in past.findings} | _asked(earlier)

    def first(count: int, items: Iterable[OpenItem]) -> list[OpenItem]:
        return [each for each in items if each.key not in done][:count]

    blind_spots = picture.critique.blind_spots if picture.critique else []
    ranked = [
        *first(MOST_SOUGHT, (OpenItem(kind="direction", text=each) for each in directions)),
        *first(_MOST_INPUTS, open_inputs(result)),
        *first(1, _splits(picture, result)),
        *first(1, (OpenItem(kind="blind-spot", text=each) for each in blind_spots)),
        *first(1, _attacks(picture, result)),
        *first(MOST_SOUGHT, (OpenItem(kind="unknown", text=each) for each in case.unknowns)),
    ]
    return list({each.key: each for each in ranked}.values())[:MOST_SOUGHT]


def open_inputs(result: ModelResult | None) -> list[OpenItem]:
    """Returns the inputs that decide whether an option is allowed, then those worth most."""
    if not (result and (model := result.model) and (evaluation := result.evaluation)):
        return []
    ranked, stake = [], max(abs(each.expected) for each in evaluation.options.values())
    least = max(_LEAST_OF_ALL_WORTH * evaluation.evpi, _LEAST_OF_THE_STAKE * stake)
    for name, found in evaluation.inputs.items():
        switches = [each for each in switches_of(result, name) if _decides(each, model)]
        switches = [s for s in switches if s.option in (None, s.below, s.above)] or switches
        if model.inputs[name].is_known or not (switches or found.evppi > least):
            continue
        limits = [each for each in switches if each.kind == "feasibility"]
        # A switch of the best option that a limit causes is told as the limit.
        shown = [*limits, *(s for s in switches if all(s.at != each.at for each in limits))]
        turns = list(dict.fromkeys(_threshold(model, name, each) for each in shown))[
            :_SWITCHES_SHOWN
        ]
        item = OpenItem(
            kind="feasibility" if limits else "value",
            text=model.input_label(name),
            input=name,
            base=found.base,
            hangs_on=" ".join(turns)
            or f"Knowing it is worth up to {evaluation.shown(found.evppi)}.",
        )
        turns_best = any(each.changes_best for each in switches)
        ranked.append(((not limits, not turns_best, -found.evppi), item))
    return [item for _, item in sorted(ranked, key=lambda pair: pair[0])]


def questions_for_asker(
    result: ModelResult | None,
    findings: Sequence[Finding],
    earlier: Sequence[Round] = (),
    *,
    repeats_skipped: bool = False,
) -> list[AskedQuestion]:
    """Returns the weightiest of what only the asker can know, and has not been asked.

    With `repeats_skipped`, a question that an unattended run put to nobody is put again.
    """
    asked = _asked(earlier, with_skipped=not repeats_skipped)
    by_key = {each.item.key: each for each in findings}
    theirs = {key for key, each in by_key.items() if each.outcome == "only-asker"}
    # Evidence may narrow such an input, and the asker still knows better.
    theirs |= set(result.only_asker_knows if result else ())
    items = [*open_inputs(result), *(each.item for each in findings if not each.item.input)]
    items = [each for each in items if each.key in theirs - asked][:MOST_QUESTIONS]
    return [
        AskedQuestion(item=item, question=_question(item, by_key.get(item.key), result, number))
        for number, item in enumerate(items, start=1)
    ]


def short_names(items: Iterable[OpenItem]) -> list[str]:
    """Names the items with no model's words but an input's name, for a workflow's history."""
    return list(dict.fromkeys(each.input.replace("_", " ") or _WHY[each.kind] for each in items))


def _asked(rounds: Sequence[Round], *, with_skipped: bool = True) -> set[str]:
    put = (r for r in rounds if r.answered and (with_skipped or r.answered.decider != "contract"))
    return {each.item.key for past in put for each in past.questions}


def _question(
    item: OpenItem, finding: Finding | None, result: ModelResult | None, number: int
) -> Question:
    worded = finding.question if finding else ""
    if not (result and result.model and item.input):
        return Question(id=f"question-{number}", text=worded or item.text, hangs_on=_NOT_COUNTED)
    given = result.model.inputs[item.input]
    unit = f"In {given.unit}." if given.unit else ""
    unit = "In per cent." if given.unit == "share" else unit
    unit = "Yes, no, or a chance." if given.bernoulli is not None else unit
    guess = amount(base_inputs(result.model)[item.input], given.unit)
    if given.bernoulli is not None:
        guess = "yes" if base_inputs(result.model)[item.input] else "no"
    return Question(
        id=item.input,
        text=f"{worded or f'{item.text}?'} {unit}".rstrip(),
        hangs_on=f"{item.hangs_on} The base case holds our guess, {guess}.".lstrip(),
        input=given,
        reach=reach_of(given),
    )


def _decides(switch: Switch, model: DecisionModel) -> bool:
    if switch.kind == "best":
        return bool(switch.below and switch.above)
    return bool(switch.feasible) and switch.option not in model.ruled_out


def _threshold(model: DecisionModel, name: str, switch: Switch) -> str:
    """Leads with the base case's value, which a reader can check by hand."""
    unit = model.input_unit(name)
    at = amount(switch.at, unit, switch.error)
    text = _threshold_at(
        model, switch, at if switch.base_at is None else amount(switch.base_at, unit)
    )
    with_risks = f" Allowing for the risks that we estimate, the threshold is {at}."
    return text + with_risks * switch.risks_move_it


def _threshold_at(model: DecisionModel, switch: Switch, at: str) -> str:
    def title(option: str | None) -> str:
        return f"“{model.option_label(option)}”" if option else "no option"

    if switch.kind == "best" or not switch.measure:
        return f"Above {at}, {title(switch.above)} is best; below it, {title(switch.below)}."
    side, best = ("Above", switch.above) if switch.met == "below" else ("Below", switch.below)
    then = f", and {title(best)} is best" if switch.changes_best and best else ""
    limit = model.measure_label(switch.measure)
    return f"{side} {at}, {title(switch.option)} breaks its limit ({limit}){then}."


def _in_play(picture: Picture, result: ModelResult | None) -> list[str]:
    out = result.ruled_out if result else []
    return [each for each in (picture.pool.standing if picture.pool else []) if each not in out]


def _splits(picture: Picture, result: ModelResult | None) -> Iterator[OpenItem]:
    effects, in_play = picture.pool.effects if picture.pool else [], _in_play(picture, result)
    for each in sorted(effects, key=lambda each: -each.spread):
        if each.spread > WIDE_RANGE and each.hypothesis_id in in_play:
            low, high = each.probability_range
            yield OpenItem(
                kind="split",
                text=f"{each.hypothesis_id}: {each.description}",
                hangs_on=f"The seats give it from {low:.0%} to {high:.0%}.",
            )


def _attacks(picture: Picture, result: ModelResult | None) -> Iterator[OpenItem]:
    in_play = _in_play(picture, result)
    for each in sorted(picture.adversary.scenarios, key=lambda each: -each.probability):
        is_severe = each.severity == "HIGH" or (each.computed and each.computed.breaches)
        if is_severe and each.hypothesis_id in in_play:
            yield OpenItem(
                kind="attack",
                text=f"{each.hypothesis_id}: {each.description}",
                hangs_on=f"The adversary gives it {each.probability:.0%}.",
            )
