"""`evaluate`: works out a decision model, and prints what was found."""

from typing import Annotated

from cyclopts import Parameter

from autodecision.cli.flags import Json, read_pins
from autodecision.cli.output import print_json, print_table, say, tell
from autodecision.client.api import Client
from autodecision.schemas.amounts import amount
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.model_results import BaseMeasure, Evaluation, MeasureResult, Switch

_SWITCHES_PER_LIMIT = 4


async def evaluate(
    file_or_run: str,
    /,
    *,
    pins: Annotated[list[str] | None, Parameter(name="--set", negative=())] = None,
    draws: int | None = None,
    seed: int | None = None,
    json: Json = False,
) -> None:
    """Work out a run's formulas again, or try other numbers in them. It calls no model.

    Example: autodecision evaluate model.yaml --set churn=5%

    Parameters
    ----------
    file_or_run
        The name of a run, or a decision model in a YAML or JSON file.
    pins
        NAME=VALUE holds an input fixed; for an event, it sets the probability.
        NAME=LOW..HIGH gives it a range, from the 10th to the 90th percentile.
    draws
        How many random samples to take of the uncertain inputs.
    seed
        Another seed for those samples.
    """
    client = Client(notify=tell)
    model = await client.decision_model(file_or_run, read_pins(pins or []), draws=draws, seed=seed)
    evaluation = await client.evaluate(model)
    if json:
        print_json(evaluation)
    else:
        _print_evaluation(model, evaluation)


def _print_evaluation(model: DecisionModel, evaluation: Evaluation) -> None:
    how = f"{evaluation.draws:,} draws" if evaluation.draws else "exact"
    better = "less" if model.goal == "minimize" else "more"
    say(f"{model.name or 'Decision model'} ({better} is better; {how})\n")
    say(f"{_verdict(model, evaluation)}\n")
    _print_options(model, evaluation)
    _print_measures(model, evaluation)
    if model.inputs:
        _print_inputs(model, evaluation)
        _print_ways_to_allow(model, evaluation)
    for note in evaluation.notes:
        say(note)


def _verdict(model: DecisionModel, evaluation: Evaluation) -> str:
    if evaluation.nearest:
        return f"No option meets the limits. Nearest: {model.option_label(evaluation.nearest)}"
    if evaluation.best is None:
        return "No option can be named best, since a mean does not exist."
    unit, best = model.unit, evaluation.options[evaluation.best]
    names = " and ".join(map(model.option_label, evaluation.leading))
    verdict = (
        "Too close to call" if evaluation.close else "Tied for best" if evaluation.tied else "Best"
    )
    if not all(each.feasible for each in evaluation.options.values()):
        verdict += " within the limits"
    verdict += f": {names}, with an expected {best.shown('expected', unit)}"
    if error := best.standard_error:
        verdict += f" (standard error {amount(error, unit, error / 10)})"
    if model.risk_tolerance:
        verdict += f" and a certainty equivalent of {best.shown('certainty_equivalent', unit)}"
    if evaluation.limit_cost:
        verdict += f"\nKeeping to the limits costs {evaluation.shown(evaluation.limit_cost)}."
    return verdict


def _print_options(model: DecisionModel, evaluation: Evaluation) -> None:
    figures = {
        "base": "Base case",
        "expected": "Expected",
        "p10": "P10",
        "p50": "P50",
        "p90": "P90",
    }
    figures |= {"tail_mean": "Worst 5%"}
    figures |= {"certainty_equivalent": "Certainty equivalent"} if model.risk_tolerance else {}
    print_table(
        ["Option", *figures.values(), "Chance best", "Expected regret"],
        (
            [
                model.option_label(name),
                *(each.shown(figure, model.unit) for figure in figures),
                evaluation.shown_chance(each.p_best) if each.feasible else "ruled out",
                "–" if each.expected_regret is None else evaluation.shown(each.expected_regret),
            ]
            for name, each in evaluation.options.items()
        ),
    )
    for name, each in evaluation.options.items():
        if each.rule:
            say(f"\n{model.option_label(name)}: {each.rule}.")
            worth = each.shown("information_value", model.unit)
            say(f"  What is learned first is worth {worth}, against choosing blind.")


def _print_measures(model: DecisionModel, evaluation: Evaluation) -> None:
    limited, reported = [], []
    for name, measure in model.measures.items():
        for option in measure.by_option:
            found, unit = evaluation.options[option].measures[name], measure.unit
            row = [
                model.measure_label(name),
                model.option_label(option),
                _base_case(found.base, unit),
                _value(model, found, unit),
            ]
            if found.limit is None:
                reported.append(row)
                continue
            chance = evaluation.shown_chance(found.p_breach)
            fails = "too risky" if found.too_risky else "fails"
            limit = [amount(found.limit, unit), found.shown("headroom", unit)]
            limited.append([*row, *limit, chance if found.met else f"{chance}: {fails}"])
    if limited:
        say()
        print_table(
            ["Measure", "Option", "Base case", "At worst", "Limit", "Headroom", "Breach"], limited
        )
    if reported:
        say()
        print_table(["Measure", "Option", "Base case", "Expected"], reported)


def _base_case(base: BaseMeasure | None, unit: str) -> str:
    if base is None:
        return "–"
    first = base.first_breach
    return ", then ".join(
        amount(each.value, unit, exact=True) + (f" in {each.label}" if each.label else "")
        for each in ([first, base] if first and first.period != base.period else [base])
    )


def _value(model: DecisionModel, found: MeasureResult, unit: str) -> str:
    text = found.shown("expected", unit)
    if found.p10 < found.p90:
        text += f" ({found.shown('p10', unit)} to {found.shown('p90', unit)})"
    if found.periods:
        text += f" in {model.period_label(found.worst_period or found.periods[-1].period)}"
    return text


def _print_inputs(model: DecisionModel, evaluation: Evaluation) -> None:
    rows, switches, far = [], [], 0
    ranked = sorted(evaluation.inputs.items(), key=lambda pair: (-pair[1].evppi, -pair[1].swing))
    for name, each in ranked:
        given, unit = model.inputs[name], model.input_unit(name)
        value = amount(each.base, unit)
        if given.bernoulli is not None:
            value += " likely"
        elif given.by_period:
            value = "by period"
        elif each.low < each.high:
            value += f" ({amount(each.low, unit)} to {amount(each.high, unit)})"
        rows.append([name, value, evaluation.shown(each.swing), evaluation.shown(each.evppi)])
        least, most = each.plausible
        changes = [switch for switch in each.switches if switch.changes_best]
        near = [switch for switch in changes if least <= switch.at <= most]
        far += len(changes) - len(near)
        switches += [_change_of_best(model, evaluation, name, switch) for switch in near]
    if evaluation.best is None and evaluation.nearest is None:
        return
    say()
    swing = f"Swing of the {'nearest' if evaluation.nearest else 'best'}"
    print_table(["Input", "Value", swing, "Worth of knowing it"], rows)
    say(
        "\nThe best option changes with" if switches else "\nNo one input is likely to change that."
    )
    for line in switches:
        say(f"  {line}")
    if far:
        say(f"  Switches far from the inputs' values: {far}. See --json.")
    if evaluation.evpi:
        say(f"\nKnowing every input would be worth {evaluation.shown(evaluation.evpi)}.")
    if first := evaluation.find_out_first:
        say(f"Find out first: {model.input_label(first)}")


def _where(model: DecisionModel, evaluation: Evaluation, name: str, word: str, at: Switch) -> str:
    given, unit = model.inputs[name], model.input_unit(name)
    subject = f"chance of {name}" if given.bernoulli is not None else name
    now = (
        "of its values"
        if given.by_period
        else f"(now {amount(evaluation.inputs[name].base, unit)})"
    )
    return f"{subject} {word} {amount(at.at, unit, at.error)} {now}"


def _change_of_best(model: DecisionModel, evaluation: Evaluation, name: str, switch: Switch) -> str:
    below, above = (
        model.option_label(each) if each else "none" for each in (switch.below, switch.above)
    )
    cause = f", by the limit on {switch.measure}" if switch.measure else ""
    return f"{_where(model, evaluation, name, 'at', switch)}: {below} below, {above} above{cause}"


def _print_ways_to_allow(model: DecisionModel, evaluation: Evaluation) -> None:
    for option, result in evaluation.options.items():
        for measure in [name for name, each in result.measures.items() if not each.met]:
            ways = evaluation.ways_to_meet(option, measure)[:_SWITCHES_PER_LIMIT]
            limit = f"{model.option_label(option)} meet the limit on {measure}"
            say(f"\nAny one of these makes {limit}" if ways else f"\nNo one input makes {limit}.")
            for name, switch in ways:
                still = "" if switch.feasible else "; it still breaks another limit"
                say(f"  {_where(model, evaluation, name, switch.met or 'at', switch)}{still}")
