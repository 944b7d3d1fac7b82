"""The two kinds of chart. They belong to no format: SVG and slides draw the same ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from autodecision.reports.outline import Phrase
from autodecision.reports.palette import Ink
from autodecision.schemas.amounts import SHARE
from autodecision.schemas.scores import ReliabilityBin


@dataclass(frozen=True)
class RangeRow:
    label: str
    note: str
    span: tuple[float, float] | None = None
    mark: float | None = None
    ends: tuple[str, str] | None = None
    """Words for the left and the right end of the span."""
    votes: Sequence[tuple[int, float]] = ()
    """Each with its seat's number in the chart's key, from 1."""
    ink: Ink = "neutral"

    @property
    def values(self) -> list[float]:
        return [*(self.span or ()), *([] if self.mark is None else [self.mark])]


@dataclass(frozen=True)
class RangeChart:
    """Rows of bars over one axis."""

    title: str
    caption: Phrase
    rows: Sequence[RangeRow]
    unit: str = ""
    baseline: float | None = None
    harm_below_zero: bool = False
    key: Sequence[str] = ()
    baseline_ink: Ink = "muted"

    def ticks(self, steps: int) -> list[float]:
        """Returns round values that cover every row, in about so many steps."""
        values = [value for row in self.rows for value in row.values]
        values += [] if self.baseline is None else [self.baseline]
        values += [0, 1] if self.unit == SHARE and self.baseline is None else []
        low, high = min(values, default=0), max(values, default=0)
        if math.isclose(low, high, abs_tol=1e-12):
            low, high = low - (abs(low) or 1), high + (abs(high) or 1)
        rough = high / steps - low / steps
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(each * power for each in (1, 2, 2.5, 5, 10) if each * power >= rough * 0.999)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        return [number * step for number in range(first, max(last, first + 1) + 1)]

    def bars(self, row: RangeRow) -> list[tuple[float, float, Ink]]:
        """Returns a row's span, split at zero if that is where it turns bad."""
        if row.span is None:
            return []
        low, high = row.span
        if not self.harm_below_zero or low >= 0:
            return [(low, high, row.ink)]
        return [(low, 0, "harm"), (0, high, row.ink)] if high > 0 else [(low, high, "harm")]


@dataclass(frozen=True)
class ReliabilityChart:
    """A chart of what was forecast against what happened."""

    title: str
    caption: Phrase
    bins: Sequence[ReliabilityBin]


Chart = RangeChart | ReliabilityChart
