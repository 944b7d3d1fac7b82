"""Draws a chart as SVG, laid out for the width it gets, so that it stays legible on a phone."""

import math
from collections.abc import Sequence

from autodecision.reports.charts.canvas import SEAT_RADIUS, Anchor, Canvas
from autodecision.reports.charts.kinds import Chart, RangeChart, RangeRow, ReliabilityChart
from autodecision.reports.layout import ems, wrapped
from autodecision.schemas.amounts import SHARE, amount

_LABEL, _SMALL, _LEADING = 13, 11, 16
_NARROW = 480
_LONGEST_END = 7


def to_svg(chart: Chart, width: int, font_width: float = 1) -> str:
    """Draws the chart. `font_width` is below 1 for a font that is narrower than the widest."""
    if isinstance(chart, ReliabilityChart):
        return _reliability(chart, width)
    return _Ranges(chart, width, font_width).drawn()


class _Ranges:
    """Draws a `RangeChart`. Labels stand beside their bars, or above them if it is narrow."""

    def __init__(self, chart: RangeChart, width: int, font_width: float) -> None:
        self.chart, self.canvas, self.stacked = chart, Canvas(width), width < _NARROW
        self.left = 0 if self.stacked else width * 0.43
        self.label_width = (width if self.stacked else self.left - 12) / font_width
        ends = (_end(end) for row in chart.rows for end in row.ends or ())
        self.margin = max((ems(end) * _SMALL + 6 for end in ends), default=SEAT_RADIUS + 1)
        self.ticks = chart.ticks(2 if self.stacked and chart.harm_below_zero else 4)

    def drawn(self) -> str:
        top = self._key()
        for row in self.chart.rows:
            top = self._row(row, top)
        self.canvas.line(0, top, self.canvas.width, top, "rule")
        self._axis(top + 15)
        return self.canvas.finished(top + 20)

    def _x(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return self.left + self.margin + share * (self.canvas.width - self.left - 2 * self.margin)

    def _key(self) -> float:
        x, y = 0.0, 9.0
        for number, name in enumerate(self.chart.key, start=1):
            name = "".join(wrapped(name, 14, 1))
            width = ems(name) * _SMALL + 24
            if x + width > self.canvas.width:
                x, y = 0, y + 19
            self.canvas.seat(x + SEAT_RADIUS + 1, y, number)
            self.canvas.words(x + 19, y + 4, name, _SMALL, "muted")
            x += width
        return y + 15 if self.chart.key else 1

    def _row(self, row: RangeRow, top: float) -> float:
        """Draws one row, and gives its lower edge."""
        canvas, y = self.canvas, top + 2
        canvas.line(0, top, canvas.width, top, "rule")
        for line in wrapped(row.label, self.label_width / _LABEL, 2):
            canvas.words(0, y := y + _LEADING, line, _LABEL, "text")
        for line in wrapped(row.note, self.label_width / _SMALL):
            canvas.words(0, y := y + _LEADING - 2, line, _SMALL, "muted")
        lanes = lanes_of([self._x(value) for _, value in row.votes], 2 * SEAT_RADIUS - 1)
        depth = max(lanes, default=0)
        height = 26 + depth * 2 * SEAT_RADIUS
        top = y + 5 if self.stacked else top
        bottom = max(top + height, y + 9)
        for tick in self.ticks:
            canvas.line(self._x(tick), top, self._x(tick), bottom, "rule")
        if (baseline := self.chart.baseline) is not None:
            canvas.line(self._x(baseline), top, self._x(baseline), bottom, self.chart.baseline_ink)
        middle = (top + bottom) / 2
        self._bar(row, middle)
        for (seat, value), lane in zip(row.votes, lanes, strict=True):
            canvas.seat(self._x(value), middle + (2 * lane - depth) * SEAT_RADIUS, seat)
        return bottom

    def _bar(self, row: RangeRow, y: float) -> None:
        canvas, half = self.canvas, 2 if row.votes else 6
        for low, high, ink in self.chart.bars(row):
            canvas.box(self._x(low), y - half, self._x(high), y + half, ink)
        if row.mark is not None:
            canvas.box(self._x(row.mark) - 1.2, y - 10, self._x(row.mark) + 1.2, y + 10, "text")
        if row.span and row.ends:
            canvas.words(self._x(row.span[0]) - 5, y + 4, _end(row.ends[0]), _SMALL, "text", "end")
            canvas.words(self._x(row.span[1]) + 5, y + 4, _end(row.ends[1]), _SMALL, "text")

    def _axis(self, y: float) -> None:
        """Draws the axis, without labels that would touch. A long unit is in the caption."""
        unit = self.chart.unit if self.chart.unit == SHARE or len(self.chart.unit) <= 3 else ""
        taken = -math.inf
        for tick in self.ticks:
            text = amount(tick, unit)
            half = ems(text) * _SMALL / 2
            x = min(max(self._x(tick), half), self.canvas.width - half)
            if x - half > taken:
                self.canvas.words(x, y, text, _SMALL, "muted", "middle")
                taken = x + half


def _end(text: str) -> str:
    return "".join(wrapped(text, _LONGEST_END, 1))


def lanes_of(positions: Sequence[float], diameter: float) -> list[int]:
    """Returns, for each disc, the first lane in which it covers no other."""
    placed: list[tuple[float, int]] = []
    for x in positions:
        taken = {lane for other, lane in placed if abs(other - x) < diameter}
        placed.append((x, min(set(range(len(taken) + 1)) - taken)))
    return [lane for _, lane in placed]


def _reliability(chart: ReliabilityChart, width: int) -> str:
    canvas, left, top = Canvas(width), 42, 28
    side = min(width - left - 22, 280)

    def at(forecast: float, observed: float) -> tuple[float, float]:
        return left + forecast * side, top + (1 - observed) * side

    def label(x: float, y: float, text: str, anchor: Anchor) -> None:
        canvas.words(x, y, text, _SMALL, "muted", anchor)

    for tick in (0, 0.25, 0.5, 0.75, 1):
        canvas.line(*at(tick, 0), *at(tick, 1), "rule")
        canvas.line(*at(0, tick), *at(1, tick), "rule")
        label(at(tick, 0)[0], top + side + 18, amount(tick, SHARE), "middle")
        label(left - 8, at(0, tick)[1] + 4, amount(tick, SHARE), "end")
    canvas.line(*at(0, 0), *at(1, 1), "muted")
    most = max((each.n for each in chart.bins), default=0) or 1
    for each in chart.bins:
        low, high = each.interval.low, each.interval.high
        canvas.line(*at(each.forecast, low), *at(each.forecast, high), "accent")
        canvas.dot(*at(each.forecast, each.observed), 2.5 + 4 * math.sqrt(each.n / most), "accent")
    label(0, 12, "Came true", "start")
    label(left + side / 2, top + side + 35, "Forecast", "middle")
    return canvas.finished(top + side + 40)
