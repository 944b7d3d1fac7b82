"""Words and charts for a decision model with some inputs set, beside the run's own result."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from autodecision.analysis.brief.tags import without_tags
from autodecision.analysis.decision_model.sliders import Slider
from autodecision.reports.charts.brief import limit_charts, outcome_charts
from autodecision.reports.charts.kinds import RangeChart
from autodecision.reports.outline import plain
from autodecision.schemas.amounts import amount
from autodecision.schemas.brief import Brief
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.model_results import Evaluation, Switch

_MOST_SWITCHES = 2


class Figure(NamedTuple):
    value: str
    was: str
    """The run's own figure, if it differs."""


class OptionRow(NamedTuple):
    label: str
    base: Figure
    expected: Figure
    is_best: bool
    barred_by: list[str]


@dataclass(frozen=True)
class Trial:
    brief: Brief
    model: DecisionModel
    before: Evaluation
    now: Evaluation

    @property
    def has_changed(self) -> bool:
        return self.now.best != self.before.best or bool(self.limit_changes)

    @property
    def verdict(self) -> str:
        best, was = self.now.best, self.before.best
        if best is None:
            nearest = self.now.nearest and _option(self.model, self.now.nearest)
            if nearest:
                return f"No option keeps every limit safely. {nearest} comes nearest."
            return "No option can be called best, since one has no expected value."
        label = _option(self.model, best)
        tied = ", ".join(_option(self.model, each) for each in [*self.now.tied, *self.now.close])
        close = f" It is too close to call against {tied}." if tied else ""
        if best != was:
            earlier = f" It was {_option(self.model, was)}." if was else ""
            return f"The best option changes to {label}.{earlier}{close}"
        return f"{label} is {'still ' * (self.now is not self.before)}best on the numbers.{close}"

    @property
    def limit_changes(self) -> list[str]:
        return [
            f"{_option(self.model, name)} now {'keeps' if found.met else 'breaks'} the limit on"
            f" {_measure(self.model, measure)}."
            for name, option in self.now.options.items()
            for measure, found in option.measures.items()
            if found.met != self.before.options[name].measures[measure].met
        ]

    @property
    def rows(self) -> list[OptionRow]:
        """Returns the allowed options first, from the best down."""
        now, sign = self.now, 1 if self.now.goal == "minimize" else -1
        order = sorted(now.options.items(), key=lambda o: (not o[1].feasible, sign * o[1].expected))
        rows = []
        for name, option in order:
            base, expected = (self._figure(name, each) for each in ("base", "expected"))
            reasons = [
                f"{without_tags(self.model.measure_label(measure))}:"
                f" {now.shown_chance(found.p_breach)} chance of a breach"
                for measure, found in option.measures.items()
                if not found.met
            ]
            if name in self.model.ruled_out:
                reasons.append(without_tags(self.model.ruled_out[name]))
            label = without_tags(self.model.option_label(name))
            rows.append(OptionRow(label, base, expected, name == now.best, reasons))
        return rows

    def _figure(self, option: str, figure: str) -> Figure:
        value, was = (e.options[option].shown(figure, e.unit) for e in (self.now, self.before))
        return Figure(value, was if was not in (value, "–") else "")

    @property
    def charts(self) -> list[RangeChart]:
        brief = self.brief
        assert brief.decision_model
        result = brief.decision_model.model_copy(update={"evaluation": self.now, "ruled_out": []})
        advice = brief.recommendation.model_copy(update={"hypothesis_id": self.now.best})
        brief = brief.model_copy(update={"decision_model": result, "recommendation": advice})
        charts = [*outcome_charts(brief), *limit_charts(brief)]
        # A tag would lead to the run's own figures.
        return [replace(each, caption=without_tags(plain(each.caption))) for each in charts]


def switch_lines(model: DecisionModel, slider: Slider, switches: Iterable[Switch]) -> list[str]:
    """Says where on a slider the answer changes: at most two places, the best option's first."""
    found = sorted(slider.within_reach(switches), key=lambda each: not each.changes_best)
    lines = []
    for at, together in groupby(found, lambda each: _place(each, slider.unit)):
        switch = next(together)
        if switch.changes_best:
            side = "Above" if switch.at >= slider.base else "Below"
            best = switch.above if side == "Above" else switch.below
            what = (
                f"{_option(model, best)} is best" if best else "no option keeps every limit safely"
            )
        else:
            side = "Above" if switch.met == "above" else "Below"
            what = f"{_option(model, switch.option or '')} keeps every limit"
        lines.append(f"{side} {at}, {what}.")
    return lines[:_MOST_SWITCHES]


def _place(switch: Switch, unit: str) -> str:
    """Switches are sought on fewer draws than the options are, so the two can disagree a little."""
    if not switch.error:
        return amount(switch.at, unit)
    return f"about {amount(switch.at, unit, min(switch.error, abs(switch.at) / 10))}"


def _option(model: DecisionModel, name: str) -> str:
    return f"“{without_tags(model.option_label(name))}”"


def _measure(model: DecisionModel, name: str) -> str:
    return f"“{without_tags(model.measure_label(name))}”"
