"""Keys for what code pooled and computed, so that a writer cites these like a fact's figures."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from autodecision.analysis.brief.limits import ruled_out, switches_of
from autodecision.analysis.brief.tags import COMPUTED, POOLED, percent, seat_tag
from autodecision.schemas.amounts import SHARE, amount, currency_and_scale, telling_apart
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.evidence import KeyedFigure
from autodecision.schemas.loop.effects import PooledEffect
from autodecision.schemas.model_results import (
    BaseMeasure,
    Evaluation,
    MeasureResult,
    ModelResult,
    Spread,
    Switch,
)

_PERIODS_LISTED = 12


class FigureGroup(NamedTuple):
    """Figures about one thing, by their labels. Its text is a line of a prompt."""

    about: str
    figures: dict[str, KeyedFigure]

    def __str__(self) -> str:
        keyed = (f"{label} {each.shown}{{{each.key}}}" for label, each in self.figures.items())
        return ": ".join(filter(None, [self.about, "; ".join(keyed)]))


def figures_in(groups: Iterable[FigureGroup]) -> list[KeyedFigure]:
    return [figure for group in groups for figure in group.figures.values()]


def meanings_of(groups: Iterable[FigureGroup]) -> dict[str, str]:
    """Says in words what each figure is, by its key."""
    return {
        figure.key: ", ".join(filter(None, [group.about, label]))
        for group in groups
        for label, figure in group.figures.items()
    }


def effect_figures(effect: PooledEffect) -> FigureGroup:
    """`H1.price_war.chance`, and the lowest and the highest that a seat gave."""
    alone = len(effect.votes) == 1
    tag = seat_tag(next(iter(effect.votes))) if alone else POOLED
    shares = {"chance": effect.probability}
    if not alone:
        shares |= dict(zip(("lowest", "highest"), effect.probability_range, strict=True))
    return FigureGroup(
        "",
        {
            name: KeyedFigure(key=f"{effect.key}.{name}", tag=tag, value=v, shown=percent(v))
            for name, v in shares.items()
        },
    )


def model_figures(result: ModelResult | None) -> list[FigureGroup]:
    """`model.H1.expected`, `model.H1.leverage.headroom`, `model.input.churn.switch1` and so on."""
    if not (result and result.model and result.evaluation):
        return []
    model, evaluation = result.model, result.evaluation
    overall = {"worth of perfect knowledge": _figure("evpi", evaluation.evpi, model.unit)}
    if cost := evaluation.limit_cost:
        overall["cost of keeping the limits"] = _figure("limit_cost", cost, model.unit)
    return [
        *_options(result, model, evaluation),
        *_inputs(result, model, evaluation),
        FigureGroup("", overall),
    ]


def main_figures(result: ModelResult | None) -> list[FigureGroup]:
    """Returns those of `model_figures` that a summary needs: the values, limits and switches."""
    measures = result.model.measures.items() if result and result.model else ()
    limited = [re.escape(name) for name, each in measures if each.has_limit]
    main = re.compile(
        r"model\.(input\.\w+\.(base_)?switch1|[^.]+\.(base|expected|p50|chance_best)"
        rf"|[^.]+\.({'|'.join(limited)})\.(base|first|limit|breach))"
    )
    groups = (
        FigureGroup(about, {label: f for label, f in figures.items() if main.fullmatch(f.key)})
        for about, figures in model_figures(result)
    )
    return [each for each in groups if each.figures]


def middle_key(spread: Spread) -> str:
    """Returns the last part of the key of an option's or a measure's central value."""
    return "expected" if spread.has_mean else "p50"


def in_plain_units(value: float, unit: str) -> tuple[float, str]:
    """Returns 4,200 `$k` as 4,200,000 `$`, which is how the figures of facts are held."""
    if unit == "%":
        return value / 100, SHARE
    currency, scale = currency_and_scale(unit)
    return (value, unit) if scale == 1 else (value * scale, currency)


def _options(
    result: ModelResult, model: DecisionModel, evaluation: Evaluation
) -> Iterator[FigureGroup]:
    options = evaluation.options.values()
    # The parts of a total are printed as the total is, so that they add up.
    base_unit = telling_apart((each.base or 0 for each in options), model.unit)
    mean_unit = model.unit
    if all(each.standard_error < abs(each.expected) / 1000 for each in options):
        mean_unit = telling_apart((each.expected for each in options), model.unit)
    for name, option in evaluation.options.items():
        figures = {}
        if option.base is not None:
            figures["base case"] = _exact(f"{name}.base", option.base, base_unit)
        figures |= _spread(name, option, mean_unit)
        if name not in ruled_out(result):
            label = f"chance of being best{', from ties alone' * option.only_by_ties}"
            figures[label] = _chance(f"{name}.chance_best", option.p_best)
        for label, key, value in (
            ("mean of its worst twentieth", "tail", option.tail_mean),
            ("expected regret", "regret", option.expected_regret),
            ("worth of waiting to choose", "information", option.information_value),
        ):
            if value is not None:
                error = option.percentile_error if key == "tail" else 0
                figures[label] = _figure(f"{name}.{key}", value, model.unit, error)
        yield FigureGroup(name + _standing(result, evaluation, name), figures)
        for measure, found in option.measures.items():
            about, unit = f"{name}, {model.measure_label(measure)}", model.measures[measure].unit
            is_part = unit == model.unit and found.limit is None
            if found.base:
                figures = _base_case(
                    f"{name}.{measure}", found.base, base_unit if is_part else unit
                )
                yield FigureGroup(f"{about}, base case", figures)
            if found.periods:
                about += f" in {model.period_label(found.worst_period or found.periods[-1].period)}"
            yield FigureGroup(
                about, _measure(f"{name}.{measure}", found, mean_unit if is_part else unit)
            )


def _standing(result: ModelResult, evaluation: Evaluation, option: str) -> str:
    if option in ruled_out(result):
        return ", which is ruled out"
    rivals = [each for each in evaluation.leading if each != option]
    is_tie = rivals and option in evaluation.leading
    return f", which the figures cannot tell from {' or '.join(rivals)}" if is_tie else ""


def _base_case(key: str, base: BaseMeasure, unit: str) -> dict[str, KeyedFigure]:
    when = f"{'in' if base.limit is None else 'at worst, in'} {base.label}"
    figures = {when if base.label else "value": _exact(f"{key}.base", base.value, unit)}
    if base.headroom is not None:
        figures["headroom"] = _exact(f"{key}.base_headroom", base.headroom, unit)
    if first := base.first_breach:
        figures[f"first breach, in {first.label}"] = _exact(f"{key}.first", first.value, unit)
    for each in base.periods[:_PERIODS_LISTED]:
        figures[each.label] = _exact(f"{key}.t{each.period}", each.value, unit)
    return figures


def _measure(key: str, found: MeasureResult, unit: str) -> dict[str, KeyedFigure]:
    figures = _spread(key, found, unit)
    if found.limit is not None:
        figures["limit"] = _exact(f"{key}.limit", found.limit, unit)
        figures["chance of a breach at any time"] = _chance(f"{key}.breach", found.p_breach)
    if found.headroom is not None:
        figures["headroom"] = _figure(f"{key}.headroom", found.headroom, unit, found.standard_error)
    return figures


def _inputs(
    result: ModelResult, model: DecisionModel, evaluation: Evaluation
) -> Iterator[FigureGroup]:
    for name, found in evaluation.inputs.items():
        key, unit, given = f"input.{name}", model.input_unit(name), model.inputs[name]
        # The seats' pooled guess is good for two digits at most.
        blur = abs(found.base) / 20 if name in result.estimates else 0
        figures = {"assumed": _figure(f"{key}.assumed", found.base, unit, blur)}
        if given.plain is not None and given.bernoulli is None:
            figures["in the base case"] = _figure(f"{key}.base", given.plain, unit)
        if not given.is_known and given.bernoulli is None:
            if found.mean is not None and not math.isclose(found.mean, found.base, rel_tol=0.02):
                label = "its mean, on which expected values rest"
                figures[label] = _figure(f"{key}.mean", found.mean, unit, abs(found.mean) / 100)
            figures["low"] = _figure(f"{key}.low", found.low, unit)
            figures["high"] = _figure(f"{key}.high", found.high, unit)
        if found.evppi:
            figures["worth of knowing it first"] = _figure(f"{key}.worth", found.evppi, model.unit)
        for number, switch in enumerate(switches_of(result, name), 1):
            at = _figure(f"{key}.switch{number}", switch.at, unit, switch.error / 10)
            if switch.base_at is not None:
                label = f"switch {number} in the base case, to lead with: {_switch(model, switch)}"
                figures[label] = _figure(f"{key}.base_switch{number}", switch.base_at, unit)
                figures[f"switch {number}, allowing for the estimated risks"] = at
            else:
                figures[f"switch {number}: {_switch(model, switch)}"] = at
        scale = ", as a share of its given values" if given.by_period else ""
        if name in result.only_asker_knows:
            scale += ", which only the asker knows"
        yield FigureGroup(f"Input “{model.input_label(name)}”{scale}", figures)


def _switch(model: DecisionModel, switch: Switch) -> str:
    if switch.kind == "best" or not switch.measure:
        return f"{switch.below} is best below and {switch.above} above"
    return f"{switch.option} keeps the limit on {model.measure_label(switch.measure)} {switch.met}"


def _spread(key: str, spread: Spread, unit: str) -> dict[str, KeyedFigure]:
    names = {"expected": "expected"} if spread.has_mean else {"median": "p50"}
    if spread.p10 != spread.p90:
        names |= {"10th percentile": "p10", "90th percentile": "p90"}
    return {
        label: _figure(f"{key}.{name}", getattr(spread, name), unit).model_copy(
            update={"shown": spread.shown(name, unit)}
        )
        for label, name in names.items()
    }


def _exact(key: str, value: float, unit: str) -> KeyedFigure:
    return _figure(key, value, unit, exact=True)


def _figure(
    key: str, value: float, unit: str, error: float = 0, *, exact: bool = False
) -> KeyedFigure:
    shown = amount(value, unit, error, exact=exact)
    plain, _ = in_plain_units(value, unit)
    return KeyedFigure(key=f"model.{key}", tag=COMPUTED, value=plain, shown=shown)


def _chance(key: str, share: float) -> KeyedFigure:
    return KeyedFigure(key=f"model.{key}", tag=COMPUTED, value=share, shown=percent(share))
