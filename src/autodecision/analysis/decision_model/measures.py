"""Sums up an option's measures over the batches of a sample, and holds them to their limits."""

import math
from collections.abc import Mapping

import numpy as np

from autodecision.analysis.decision_model.base_case import BaseCase
from autodecision.analysis.decision_model.operations import Array, slack
from autodecision.analysis.decision_model.program import CompiledModel, Measured
from autodecision.analysis.decision_model.sampling import Sample, joined
from autodecision.analysis.decision_model.spread import LARGEST, lacks_mean, spreads
from autodecision.errors import BadInput
from autodecision.schemas.amounts import tidy
from autodecision.schemas.model_results import MeasureResult, PeriodResult

_MOST_KEPT = 4_000_000
"""Values of measures that are kept for their percentiles. Means and chances use every draw."""
ROUNDING = 1e-12


class Tally:
    """One option's measure, over the batches so far."""

    def __init__(self, measured: Measured) -> None:
        self.measured = measured
        self.kept: list[list[Array]] = []
        self.p_breach = 0.0
        self.expected, self.breaches, self.at_most, self.at_least = np.zeros(
            (4, len(measured.periods))
        )

    def add(self, values: Mapping[int, Array], sample: Sample, share: float, *, keep: bool) -> None:
        """`share` is this batch's part of all the draws."""
        measured = self.measured
        rows = [values[slot] for slot in measured.values]
        self.expected += share * np.array([sample.mean(row) for row in rows])
        if keep:
            self.kept.append(rows)
        if measured.room is None:
            return
        anywhere = sample.chance(values[measured.room] < 0)
        self.p_breach += share * anywhere
        for slots, total, side in (
            (measured.at_most, self.at_most, 1),
            (measured.at_least, self.at_least, -1),
        ):
            means = {slot: float(sample.mean(values[slot])) for slot in set(slots)}
            edges = {slot: values[slot] + side * slack(values[slot]) for slot in means}
            beyond = np.greater if side > 0 else np.less
            for period, (row, slot) in enumerate(zip(rows, slots, strict=False)):
                total[period] += share * means[slot]
                if anywhere:
                    self.breaches[period] += share * sample.chance(beyond(row, edges[slot]))

    def limits(self, expected: Array) -> tuple[Array, Array]:
        """Returns the nearer limit in each period, and the headroom to it."""
        under = self.at_most - expected if self.measured.at_most else expected + math.inf
        over = expected - self.at_least if self.measured.at_least else expected + math.inf
        limits = np.where(under <= over, self.at_most, self.at_least)
        headroom = np.minimum(under, over)
        return limits, np.where(np.abs(headroom) <= slack(limits), 0, headroom)

    def worst(self, expected: Array) -> int:
        """Returns the index of the likeliest breach and least headroom, or else the last."""
        if self.measured.room is None:
            return len(expected) - 1
        return int(np.lexsort((self.limits(expected)[1], -self.breaches.round(9)))[0])


class Measures:
    def __init__(self, program: CompiledModel, draws: int, *, every_period: bool) -> None:
        self._every_period = every_period
        self._program = program
        self._draws = draws
        self._tallies = [Tally(each) for each in program.measures]
        self._rows = sum(len(each.periods) for each in program.measures)
        self._samples: list[Sample] = []

    def add(self, values: Mapping[int, Array], sample: Sample) -> None:
        held = sum(each.size for each in self._samples)
        keep = not held or (held + sample.size) * self._rows <= _MOST_KEPT
        if keep:
            self._samples.append(Sample({}, sample.size, sample.weights, sample.strata))
        for tally in self._tallies:
            tally.add(values, sample, sample.size / self._draws, keep=keep)

    def results(self, first: Sample, base: BaseCase) -> dict[str, dict[str, MeasureResult]]:
        """Returns them by option, then by measure. `first` is a batch with its inputs."""
        found: dict[str, dict[str, MeasureResult]] = {name: {} for name in self._program.options}
        kept = joined(self._samples)
        for tally in self._tallies:
            measured = tally.measured
            found[measured.option][measured.name] = self._result(tally, kept, first, base)
        return found

    def _result(self, tally: Tally, kept: Sample, first: Sample, base: BaseCase) -> MeasureResult:
        measured, model = tally.measured, self._program.model
        has_limit, counted = measured.room is not None, np.arange(len(measured.periods))
        if not self._every_period:
            counted = counted[[tally.worst(tally.expected)]]
        if not any(row.ndim for row in tally.kept[0]):
            rows, kept = np.array(tally.kept[0])[counted, None], Sample({}, 1, np.ones(1))
        else:
            rows, start = np.empty((len(counted), kept.size)), 0
            for batch, sample in zip(tally.kept, self._samples, strict=True):
                for row, index in zip(rows, counted.tolist(), strict=True):
                    row[start : start + sample.size] = batch[index]
                start += sample.size
        if not max(rows.max(), -rows.min(), np.abs(tally.expected).max()) <= LARGEST:
            place = f"measures.{measured.name}.by_option.{measured.option}"
            raise BadInput(f"{place}: its values go beyond ±{LARGEST:g}.")
        without = lacks_mean(self._program, first, [measured.values[i] for i in counted], rows)
        found = spreads(rows, kept, tally.expected[counted], without, self._draws)
        figures, expected = dict(zip(counted.tolist(), found, strict=True)), tally.expected.copy()
        expected[counted] = [each["expected"] for each in found]
        limits, headroom = tally.limits(expected)
        for index, each in figures.items():
            each["p_breach"] = tidy(min(tally.breaches[index], 1))
            each["headroom"] = tidy(headroom[index], 10) if has_limit else None
        worst = tally.worst(expected) if self._every_period else int(counted[0])
        return MeasureResult(
            **figures[worst] | {"p_breach": tidy(tally.p_breach)},
            base=base.measure(measured),
            met=tally.p_breach <= measured.tolerance * (1 + ROUNDING),
            limit=tidy(limits[worst]) if has_limit else None,
            worst_period=(has_limit and measured.periods[worst]) or None,
            periods=[
                PeriodResult(**each, period=period, label=model.period_label(period))
                for index, each in figures.items()
                if (period := measured.periods[index])
            ],
        )
