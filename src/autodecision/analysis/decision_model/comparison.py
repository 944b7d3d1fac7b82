"""Compares the options' outcomes: which are feasible, which is best, and by how much."""

from functools import cached_property

import numpy as np

from autodecision.analysis.decision_model.crossings import leaders
from autodecision.analysis.decision_model.operations import Array
from autodecision.analysis.decision_model.outcomes import Outcomes
from autodecision.analysis.decision_model.program import CompiledModel
from autodecision.analysis.decision_model.sensitivity import Standing
from autodecision.analysis.decision_model.spread import (
    certainty_equivalent,
    lacks_mean,
    spreads,
    tail_mean,
)
from autodecision.schemas.amounts import tidy
from autodecision.schemas.model_results import (
    OptionResult,
)

_ERRORS_IN_A_TIE = 2
_CLOSE_IN_SIZE = 0.01
_CLOSE_IN_SPREAD = 0.25
"""A near tie is a lead under both of these: of the best value, and of the lead's own spread."""


class Comparison:
    """A score is a value signed so that more is better. A merit is what options are ranked by:
    the mean score, or its certainty equivalent under a risk tolerance.
    """

    def __init__(self, program: CompiledModel, found: Outcomes) -> None:
        self._program, self._found, whole = program, found, found.whole
        self._names, self._risk = list(program.options), program.model.risk_tolerance
        self._scores = scores = found.values if program.sign > 0 else -found.values
        self._means = self._merits = whole.mean(scores)
        if self._risk:
            self._merits = np.array([certainty_equivalent(s, whole, self._risk) for s in scores])
        slots = list(program.options.values())
        self._no_mean = np.array(lacks_mean(program, found.first, slots, scores))
        self.feasible = np.array(
            [all(each.met for each in found.measures[name].values()) for name in self._names]
        ) & [name not in program.model.ruled_out for name in self._names]
        self._comparable = not (self._no_mean & self.feasible).any()
        allowed = np.where(self.feasible, self._merits, -np.inf)
        self._scale = float(whole.mean(np.abs(scores[allowed.argmax()])))
        self._leading = leaders(allowed, self._scale) & self.feasible & self._comparable
        self.best = int(self._leading.argmax()) if self._leading.any() else None
        self._ever_alone: set[int] = set()
        self._p_best, self._regrets = self._in_hindsight()
        self.evpi = min(self._regrets.values(), default=0.0)

    def _in_hindsight(self) -> tuple[dict[int, float], dict[int, float]]:
        """Returns each feasible option's chance of being best, and its expected regret."""
        whole, which = self._found.whole, np.flatnonzero(self.feasible).tolist()
        if not which:
            return {}, {}
        scores = self._scores if self.feasible.all() else self._scores[which]
        # A ratio's wild draws would make every difference look like rounding.
        scale = self._scale if self._comparable else 0
        top, leading = scores.max(axis=0), leaders(scores, scale, axis=0)
        shares = 1 / leading.sum(axis=0)
        p_best = {i: tidy(whole.mean(shares * row)) for i, row in zip(which, leading, strict=True)}
        alone = (leading & (shares == 1)).any(axis=1)
        self._ever_alone = {index for index, is_so in zip(which, alone, strict=True) if is_so}
        for index in which:
            top = np.maximum(top, self._found.hindsight.get(self._names[index], top))
        rounding = 1e-12 * (np.abs(top) + scale)
        regrets = {
            index: tidy(whole.mean((top - row) * (top - row > rounding)))
            for index, row in zip(which, scores, strict=True)
        }
        return p_best, regrets if self._comparable else {}

    def options(self) -> dict[str, OptionResult]:
        found, sign, results = self._found, self._program.sign, {}
        for index, name in enumerate(self._names):
            row, has_mean = slice(index, index + 1), not self._no_mean[index]
            expected, size = self._means[row] * sign, found.whole.size
            [spread] = spreads(found.values[row], found.whole, expected, [not has_mean], size)
            tail = tidy(tail_mean(self._scores[index], found.whole) * sign)
            certain = tidy(self._merits[index] * sign) if self._risk and has_mean else None
            results[name] = OptionResult(
                **spread,
                **found.choices.get(name, {}),
                base=found.base.option(name),
                p_best=self._p_best.get(index, 0),
                only_by_ties=bool(self._p_best.get(index)) and index not in self._ever_alone,
                expected_regret=self._regrets.get(index),
                tail_mean=tail if has_mean else None,
                certainty_equivalent=certain,
                feasible=bool(self.feasible[index]),
                measures=found.measures[name],
            )
        return results

    @cached_property
    def tied(self) -> list[int]:
        if (best := self.best) is None:
            return []
        tied, own = [], self._influence(best)
        for index in np.flatnonzero(self.feasible).tolist():
            error = self._found.whole.error(own - self._influence(index))
            close = self._merits[best] - self._merits[index] <= _ERRORS_IN_A_TIE * error
            if index != best and (close or self._leading[index]):
                tied.append(index)
        return tied

    @cached_property
    def close(self) -> list[int]:
        if (best := self.best) is None:
            return []
        close, whole = [], self._found.whole
        for index in np.flatnonzero(self.feasible).tolist():
            leads = self._scores[best] - self._scores[index]
            spread = float(np.sqrt(whole.mean((leads - whole.mean(leads)) ** 2)))
            most = min(_CLOSE_IN_SIZE * abs(self._merits[best]), _CLOSE_IN_SPREAD * spread)
            if index not in (best, *self.tied) and self._merits[best] - self._merits[index] < most:
                close.append(index)
        return close

    def _influence(self, index: int) -> Array:
        """Returns values whose mean has the same error as the option's merit."""
        scores: Array = self._scores[index]
        if not self._risk:
            return scores
        return np.asarray(-self._risk * np.expm1((self._merits[index] - scores) / self._risk))

    def nearest(self) -> int:
        """Returns the option that breaks its limits least often, and then by the least share."""

        def distance(index: int) -> tuple[bool, float, float]:
            measures = self._found.measures[self._names[index]].items()
            broken = {name: each for name, each in measures if not each.met}
            tolerances = sum(self._program.model.measures[name].tolerance for name in broken)
            return (
                self._names[index] in self._program.model.ruled_out,
                tidy(sum(each.p_breach for each in broken.values()) - tolerances, 9),
                -sum((each.headroom or 0) / abs(each.limit or 1) for each in broken.values()),
            )

        return min(range(len(self._names)), key=distance)

    def limit_cost(self) -> float | None:
        if self.best is None:
            return None
        forgone = self._merits[~self.feasible & ~self._no_mean] - self._merits[self.best]
        return tidy(forgone.max(initial=0))

    def standing(self) -> Standing:
        options = self.options().values() if self._no_mean.any() else []
        expected = np.array([each.expected * self._program.sign for each in options])
        return Standing(
            expected=expected if expected.size else self._means,
            feasible=self.feasible,
            shown=self.nearest() if self.best is None else self.best,
            near_ties=[] if self.best is None else [self.best, *self.tied, *self.close],
            comparable=self._comparable,
            scale=self._scale,
            evpi=self.evpi,
        )
