"""Draws a `RangeChart` as a native chart, with a label beside each bar."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pptx.chart.data import XyChartData
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LABEL_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
)
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from autodecision.reports.charts.drawing import lanes_of
from autodecision.reports.charts.kinds import RangeChart, RangeRow
from autodecision.reports.layout import one_line
from autodecision.reports.outline import plain
from autodecision.reports.palette import COLOURS, seat_colour
from autodecision.reports.slides.deck import BODY, Area, Deck, Slide, SlideText, rgb, text_height
from autodecision.schemas.amounts import SHARE

_AXIS, _LABELS, _SIDE, _ROOMY_ROW = 26, 400, 44, 84
_DISC = 0.04
"""The width of a vote's disc, on an axis from 0 to 1."""


@dataclass(frozen=True)
class _Series:
    name: str
    points: Sequence[tuple[float, float]]
    colour: str
    line: float = 0
    """Its width. Without one, the points are discs."""
    labels: Sequence[tuple[str, XL_LABEL_POSITION]] = ()


def chart_slides(deck: Deck, chart: RangeChart) -> None:
    """Draws the chart on as many slides as its labels need, all with the same axis."""
    key = ", ".join(f"{number} {name}" for number, name in enumerate(chart.key, start=1))
    caption = SlideText(f"{plain(chart.caption)} {key}", 13, "muted")
    above = min(text_height(caption.text, BODY.width, caption.size) + 10, BODY.height / 3)
    area = BODY._replace(top=BODY.top + above, height=BODY.height - above)
    most = max(int((area.height - _AXIS) // _row_height(chart.rows)), 1)
    most = math.ceil(len(chart.rows) / math.ceil(len(chart.rows) / most))
    for first in range(0, len(chart.rows), most):
        slide = deck.slide(chart.title)
        slide.write(BODY._replace(height=above - 4), [caption])
        _draw(slide, area, chart, chart.rows[first : first + most])


def _label(row: RangeRow) -> list[SlideText]:
    return [SlideText(row.label, 14), SlideText(row.note, 12, "muted")]


def _row_height(rows: Sequence[RangeRow]) -> float:
    return 7 + max(sum(text_height(t.text, _LABELS, t.size) for t in _label(row)) for row in rows)


def _draw(slide: Slide, area: Area, chart: RangeChart, rows: Sequence[RangeRow]) -> None:
    top, roomy = area.top, max(_row_height(rows), _ROOMY_ROW)
    step = min((area.height - _AXIS) / len(rows), roomy)
    for place, row in enumerate(rows):
        beside = Area(area.left, top + place * step + 3, _LABELS, step - 6)
        slide.write(beside, _label(row), tight=True)

    every = [
        each for n, row in enumerate(rows) for each in _series(chart, row, len(rows) - n - 0.5)
    ]
    if chart.baseline is not None:
        ends = [(chart.baseline, 0), (chart.baseline, len(rows))]
        every.insert(0, _Series("Baseline", ends, COLOURS[chart.baseline_ink], 1.25))
    data: Any = XyChartData()  # type: ignore[no-untyped-call]
    for series in every:
        points = data.add_series(series.name)
        for point in series.points:
            points.add_data_point(*point)
    frame = Area(area.left + _LABELS, top, area.width - _LABELS, step * len(rows) + _AXIS)
    native = slide.shapes.add_chart(XL_CHART_TYPE.XY_SCATTER_LINES, *frame.lengths, data).chart
    native.has_legend = native.has_title = False
    native.font.size, native.font.name = Pt(11), "Arial"
    for drawn, series in zip(native.plots[0].series, every, strict=True):
        _style(drawn, series)
    _axes(native, chart, len(rows))
    _pin_plot(native, frame)


def _series(chart: RangeChart, row: RangeRow, y: float) -> Iterator[_Series]:
    """Adds a series. Its name must not be a user's text, as it goes into the chart's workbook."""
    for low, high, ink in chart.bars(row):
        yield _Series("Range", [(low, y), (high, y)], COLOURS[ink], 3 if row.votes else 14)
    if row.mark is not None:
        yield _Series("Expected", [(row.mark, y - 0.2), (row.mark, y + 0.2)], COLOURS["text"], 2.5)
    if row.span and row.ends:
        labels = list(zip(row.ends, (XL_LABEL_POSITION.LEFT, XL_LABEL_POSITION.RIGHT), strict=True))
        yield _Series("Ends", [(x, y) for x in row.span], "", labels=labels)
    lanes = lanes_of([vote for _, vote in row.votes], _DISC)
    depth = max(lanes, default=0)
    for (seat, vote), lane in zip(row.votes, lanes, strict=True):
        offset = (lane - depth / 2) * min(0.28, 0.9 / (depth + 1))
        labels = [(str(seat), XL_LABEL_POSITION.CENTER)]
        yield _Series(f"Seat {seat}", [(vote, y - offset)], seat_colour(seat), labels=labels)


def _style(drawn: Any, series: _Series) -> None:
    line, marker = drawn.format.line, drawn.marker
    marker.style = XL_MARKER_STYLE.NONE
    if series.line:
        line.width, line.color.rgb = Pt(series.line), rgb(series.colour)
        line._ln.set("cap", "flat")
    else:
        line.fill.background()
    if is_disc := bool(series.colour) and not series.line:
        marker.style, marker.size = XL_MARKER_STYLE.CIRCLE, 15
        marker.format.fill.solid()
        marker.format.fill.fore_color.rgb = rgb(series.colour)
        marker.format.line.fill.background()
    for place, (text, position) in enumerate(series.labels):
        label = drawn.points[place].data_label
        run = label.text_frame.paragraphs[0].add_run()
        run.text, run.font.size, label.position = one_line(text), Pt(11), position
        run.font.color.rgb = rgb(COLOURS["paper" if is_disc else "text"])


def _axes(native: Any, chart: RangeChart, rows: int) -> None:
    across, down, ticks = native.category_axis, native.value_axis, chart.ticks(4)
    down.minimum_scale, down.maximum_scale = 0, rows
    down.visible = down.has_major_gridlines = False
    step = ticks[1] - ticks[0]
    across.minimum_scale, across.maximum_scale, across.major_unit = ticks[0], ticks[-1], step
    across.has_major_gridlines, across.tick_label_position = True, XL_TICK_LABEL_POSITION.LOW
    across.major_gridlines.format.line.color.rgb = rgb(COLOURS["rule"])
    across.format.line.fill.background()
    digits = "#,##0" if math.isclose(step, round(step)) else "General"
    across.tick_labels.number_format = "0%" if chart.unit == SHARE else digits
    across.tick_labels.number_format_is_linked = False
    across.tick_labels.font.color.rgb = rgb(COLOURS["muted"])


def _pin_plot(native: Any, frame: Area) -> None:
    """Keeps each bar level with its label. python-pptx has no call for this."""
    side = _SIDE / frame.width
    layout = parse_xml(
        f'<c:layout {nsdecls("c")}><c:manualLayout><c:layoutTarget val="inner"/>'
        f'<c:xMode val="edge"/><c:yMode val="edge"/><c:x val="{side * 1.4:.4f}"/><c:y val="0"/>'
        f'<c:w val="{1 - side * 2.8:.4f}"/><c:h val="{1 - _AXIS / frame.height:.4f}"/>'
        "</c:manualLayout></c:layout>"
    )
    plot = native._chartSpace.chart.plotArea
    for earlier in plot.xpath("c:layout"):
        plot.remove(earlier)
    plot.insert(0, layout)
