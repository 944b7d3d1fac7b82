"""Writes a document as PowerPoint slides, with native charts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any, NamedTuple

from pptx import Presentation
from pptx.chart.data import XyChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LABEL_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
)
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Length, Pt

from autodecision.analysis.brief.tags import COMPUTED, ESTIMATED, POOLED, without_tags
from autodecision.reports.brief.advice import decision_timeline
from autodecision.reports.brief.evidence import data_foundation
from autodecision.reports.brief.page_layout import headline
from autodecision.reports.brief.page_one import executive_summary, masthead, options_table
from autodecision.reports.brief.phrases import sentences
from autodecision.reports.charts.brief import (
    outcome_charts,
    probability_charts,
    tornado_charts,
)
from autodecision.reports.charts.kinds import RangeChart, RangeRow
from autodecision.reports.layout import as_terms, column_shares, one_line, running, wrapped
from autodecision.reports.outline import Bullets, Grid, Notice, Prose, plain
from autodecision.reports.palette import COLOURS, Ink, seat_colour
from autodecision.schemas.amounts import SHARE
from autodecision.schemas.brief import Brief

WIDTH, HEIGHT, MARGIN = 960, 540, 48
_TITLE_ONLY = 5
_LEADING, _GAP = 1.22, 0.4
_SCALES = (1, 0.9, 0.8, 0.75)
_PLAIN_TABLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"
_CELL_MARGIN, _HEADER = 5, 38
FULL_WIDTH = WIDTH - 2 * MARGIN
_CHART_ROWS = 6
_TABLE_ROWS = 6
_MOST_OPTIONS = 10
_COUNCIL_TAGS = (POOLED, ESTIMATED, COMPUTED)
_HALF = (FULL_WIDTH - 40) / 2
_CAPTION, _AXIS, _LABELS, _SIDE, _TALLEST_ROW = 40, 26, 340, 44, 84
_MOST_ROWS = 8


class Area(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def lengths(self) -> tuple[Length, ...]:
        return tuple(map(Pt, self))


TITLE = Area(MARGIN, 30, FULL_WIDTH, 44)
BODY = Area(MARGIN, 92, FULL_WIDTH, 404)


@dataclass(frozen=True)
class SlideText:
    text: str
    size: int = 18
    ink: Ink = "text"
    bold: bool = False
    opens: bool = False


class Deck:
    def __init__(self, title: str, footer: str) -> None:
        self._file: Any = Presentation()
        self._file.slide_width, self._file.slide_height = Pt(WIDTH), Pt(HEIGHT)
        about = self._file.core_properties
        about.title, about.last_modified_by, about.comments = one_line(title)[:250], "", ""
        self._footer = footer

    def slide(self, title: str, area: Area = TITLE) -> "Slide":
        slide = Slide(self._file.slides.add_slide(self._file.slide_layouts[_TITLE_ONLY]))
        heading = slide.shapes.title
        heading.left, heading.top, heading.width, heading.height = area.lengths
        slide.fill(heading.text_frame, area, [SlideText(title, 28)], font="Georgia")
        footer = SlideText(f"{len(self._file.slides)}  ·  {self._footer}", 10, "muted")
        slide.write(Area(MARGIN, HEIGHT - 32, FULL_WIDTH, 14), [footer])
        return slide

    def content(self) -> bytes:
        file = BytesIO()
        self._file.save(file)
        return file.getvalue()


class Slide:
    """One slide. Text that is cut to fit is kept whole in the speaker's notes."""

    def __init__(self, slide: Any) -> None:
        self._slide, self.shapes = slide, slide.shapes

    def note(self, text: str) -> None:
        self._slide.notes_slide.notes_text_frame.add_paragraph().text = one_line(text)

    def panel(self, area: Area, ink: Ink) -> None:
        shape = self.shapes.add_shape(MSO_SHAPE.RECTANGLE, *area.lengths)
        shape.fill.solid()
        shape.fill.fore_color.rgb = rgb(COLOURS[ink])
        shape.line.fill.background()
        # The theme's style would add a shadow.
        shape.element.remove(shape.element.xpath("p:style")[0])

    def write(self, area: Area, passages: Sequence[SlideText], *, tight: bool = False) -> None:
        """Writes text into an area. `tight` is for a label: it has no gaps and is centred."""
        self.fill(self.shapes.add_textbox(*area.lengths).text_frame, area, passages, tight=tight)

    def fill(
        self,
        frame: Any,
        area: Area,
        passages: Sequence[SlideText],
        *,
        font: str = "Arial",
        tight: bool = False,
    ) -> None:
        frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
        frame.vertical_anchor = MSO_ANCHOR.MIDDLE if tight else MSO_ANCHOR.TOP
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
        passages, gap = [each for each in passages if each.text.strip()], 0 if tight else _GAP
        scale, most = _fit(passages, area, gap)
        for place, passage in enumerate(passages):
            paragraph = frame.add_paragraph() if place else frame.paragraphs[0]
            size = int(passage.size * scale)
            paragraph.space_before = Pt(_gap_above(passage, size, gap) if place else 0)
            self._set(paragraph, replace(passage, size=size), area.width, most, font)

    def table(self, area: Area, grid: Grid) -> float:
        """Draws a table, and returns its height."""
        row_height = (area.height - _HEADER) / max(len(grid.rows), 1) - 2 * _CELL_MARGIN
        size = next(
            (each for each in (15, 14, 13) if _holds(grid, area.width, row_height, each)), 12
        )
        shape = self.shapes.add_table(len(grid.rows) + 1, len(grid.columns), *area.lengths)
        table = shape.table
        table._tbl.tblPr[0].text = _PLAIN_TABLE
        widths = [share * area.width for share in column_shares(grid, area.width / size)]
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Pt(width)
        for number, row in enumerate([grid.columns, *grid.rows]):
            most = max(int(row_height / (size * _LEADING)), 1) if number else 2
            cells = zip(map(plain, row), widths, strict=True)
            lines = max(len(wrapped(text, (width - 15) / size, most)) for text, width in cells)
            height = min(lines * size * _LEADING + 14, row_height) + 2 * _CELL_MARGIN
            table.rows[number].height = Pt(height if number else _HEADER)
            for place, text in enumerate(map(plain, row)):
                cell = table.cell(number, place)
                cell.margin_top = cell.margin_bottom = Pt(_CELL_MARGIN)
                cell.vertical_anchor = MSO_ANCHOR.MIDDLE
                cell.fill.solid()
                ground: Ink = "accent" if not number else "paper" if number % 2 else "wash"
                cell.fill.fore_color.rgb = rgb(COLOURS[ground])
                passage = SlideText(text, size) if number else SlideText(text, 11, "paper", True)
                self._set(cell.text_frame.paragraphs[0], passage, widths[place] - 15, most, "Arial")
        return float(shape.height.pt)

    def _set(self, paragraph: Any, passage: SlideText, width: float, most: int, font: str) -> None:
        text = running(passage.text).strip()
        if len(wrapped(text, width / passage.size, most + 1)) > most:
            self.note(text)
            text = " ".join(wrapped(text, width / passage.size, most))
        run = paragraph.add_run()
        run.text, paragraph.alignment = text, PP_ALIGN.LEFT
        run.font.name, run.font.size, run.font.bold = font, Pt(passage.size), passage.bold
        run.font.color.rgb = rgb(COLOURS[passage.ink])


def rgb(colour: str) -> RGBColor:
    return RGBColor(*bytes.fromhex(colour[1:]))  # type: ignore[no-untyped-call]


def _holds(grid: Grid, width: float, row_height: float, size: int) -> bool:
    """Says whether every cell fits uncut at this size."""
    widths = [(share * width - 15) / size for share in column_shares(grid, width / size)]
    cells = (each for row in grid.rows for each in zip(map(plain, row), widths, strict=True))
    return all(len(wrapped(*each)) * size * _LEADING <= row_height for each in cells)


def _gap_above(passage: SlideText, size: float, gap: float) -> float:
    """Returns the gap above a passage. A heading stands nearer to the text that follows it."""
    return size * gap * (4 if passage.opens else 1)


def _fit(passages: Sequence[SlideText], area: Area, gap: float) -> tuple[float, int]:
    """Returns the scale of the type and the most lines for a passage. It shrinks before it cuts."""

    def height(scale: float, most: int) -> float:
        sizes = [int(each.size * scale) for each in passages]
        lines = (
            wrapped(each.text, area.width / size, most)
            for each, size in zip(passages, sizes, strict=True)
        )
        text = sum(len(each) * size * _LEADING for each, size in zip(lines, sizes, strict=True))
        gaps = (_gap_above(*each, gap) for each in zip(passages[1:], sizes[1:], strict=True))
        return text + sum(gaps)

    tries = [(scale, 40) for scale in _SCALES] + [(_SCALES[-1], n) for n in range(12, 0, -1)]
    return next((each for each in tries if height(*each) <= area.height), tries[-1])


_LEFT, _RIGHT = BODY._replace(width=_HALF), BODY._replace(left=MARGIN + _HALF + 40, width=_HALF)


def render_slides(brief: Brief) -> bytes:
    byline = next(plain(each.text) for each in masthead(brief) if isinstance(each, Prose))
    deck = Deck(brief.question, without_tags(byline))
    _recommendation(deck, brief)
    _table(deck.slide("The options"), BODY, options_table(brief), _MOST_OPTIONS)
    computed = outcome_charts(brief) + tornado_charts(brief, _CHART_ROWS)
    for chart in computed + probability_charts(brief, _CHART_ROWS):
        draw_chart(deck.slide(chart.title), BODY, chart)
    _risks(deck.slide("What could go wrong"), brief)
    _next_steps(deck.slide("Next steps"), brief)
    _evidence(deck.slide("What this rests on"), brief)
    return deck.content()


def _recommendation(deck: Deck, brief: Brief) -> None:
    slide = deck.slide(without_tags(brief.decision), Area(MARGIN, 44, FULL_WIDTH, 76))
    blocks = (*masthead(brief), *executive_summary(brief).blocks)
    notices = " ".join(plain(each.text) for each in blocks if isinstance(each, Notice))
    head, panel = headline(brief), Area(MARGIN, 136, FULL_WIDTH, 264 if notices else 290)
    slide.panel(panel, "wash")
    slide.panel(panel._replace(height=3), "accent")
    main = Area(MARGIN + 28, panel.top + 26, 560, panel.height - 44)
    advice = [SlideText(plain(head.action), 28), SlideText(plain(head.reasoning), 17)]
    slide.write(main, [_label(head.label), *advice])
    level = [SlideText(head.confidence, 28, bold=True), SlideText(plain(head.limits), 14, "muted")]
    slide.write(main._replace(left=MARGIN + 630, width=210), [_label("Confidence"), *level])
    if notices:
        slide.panel(Area(MARGIN, 412, FULL_WIDTH, 84), "caution")
        slide.write(
            Area(MARGIN + 28, 418, FULL_WIDTH - 56, 72), [SlideText(notices, 15)], tight=True
        )


def _risks(slide: Slide, brief: Brief) -> None:
    summary = next(each for each in executive_summary(brief).blocks if isinstance(each, Bullets))
    terms = {name: plain(text) for name, text in as_terms(summary)}
    names = ("Dominant risk", "Load-bearing assumption", "Deepest disagreement")
    slide.write(_LEFT, [each for name in names for each in _under(name, [terms[name]])])
    limits = [each.text for each in (brief.kill_criteria or brief.boundaries)[:3]]
    pre_mortem = _under("Pre-mortem", [brief.recommendation.pre_mortem])
    slide.write(_RIGHT, [*_under("Where the decision changes", limits), *pre_mortem])


def _next_steps(slide: Slide, brief: Brief) -> None:
    advice = brief.recommendation
    review = sentences(advice.review_trigger, f"Review on {brief.review_date} in any case")
    watch, below = _under("Review trigger", [review], 14), 0.0
    if advice.timeline:
        grid = next(each for each in decision_timeline(brief).blocks if isinstance(each, Grid))
        steps = Grid(grid.columns, grid.rows[: len(advice.timeline)])
        below = _table(slide, BODY._replace(height=280), steps, _TABLE_ROWS) + 20
    rest = {"top": BODY.top + below, "height": BODY.height - below}
    first = _under("Find out first", [brief.find_out_first], 14)
    slide.write(_LEFT._replace(**rest), [*watch, *first])
    slide.write(_RIGHT._replace(**rest), _under("Monitor", advice.monitor, 14))


def _evidence(slide: Slide, brief: Brief) -> None:
    facts = sorted(brief.facts, key=lambda fact: fact.precedence)
    rows = [
        [
            each.tag,
            each.in_full if each.verified else f"Unverified: {each.claim}",
            each.origin.label,
        ]
        for each in facts
    ]
    grid, below = Grid(["Tag", "Fact", "Source"], rows), 0.0
    if rows:
        below = _table(slide, BODY._replace(height=290), grid, _TABLE_ROWS) + 14
    notes = [plain(each.text) for each in data_foundation(brief).blocks if isinstance(each, Prose)]
    key = [f"[{each.tag}] {each.claim}" for each in brief.references if each.tag in _COUNCIL_TAGS]
    lines = [" ".join(notes), *key]
    rest = BODY._replace(top=BODY.top + below, height=BODY.height - below)
    slide.write(rest, [SlideText(line, 12 if rows else 16, "muted") for line in lines])


def _table(slide: Slide, area: Area, grid: Grid, most: int) -> float:
    """Draws the first rows, puts the others in the speaker's notes, and returns the height."""
    shown = Grid(grid.columns, grid.rows[: min(most, int(area.height) // 42)])
    left_out = grid.rows[len(shown.rows) :]
    for row in left_out:
        slide.note(" · ".join(map(plain, row)))
    height = slide.table(area._replace(height=area.height - 18 * bool(left_out)), shown)
    if left_out:
        more = SlideText(f"{len(left_out)} more in the speaker's notes.", 11, "muted")
        slide.write(area._replace(top=area.top + height + 4, height=14), [more])
    return height + 18 * bool(left_out)


def _label(text: str) -> SlideText:
    return SlideText(text.upper(), 12, "accent", bold=True, opens=True)


def _under(label: str, texts: Sequence[str], size: int = 18) -> list[SlideText]:
    passages = [SlideText(text, size) for text in texts if text]
    return [_label(label), *passages] if passages else []


@dataclass(frozen=True)
class _Series:
    name: str
    points: Sequence[tuple[float, float]]
    colour: str
    line: float = 0
    """Its width. Without one, the points are discs."""
    labels: Sequence[tuple[str, XL_LABEL_POSITION]] = ()


def draw_chart(slide: Slide, area: Area, chart: RangeChart) -> None:
    key = ", ".join(f"{number} {name}" for number, name in enumerate(chart.key, start=1))
    rows = chart.rows[:_MOST_ROWS]
    more = (
        f"{len(chart.rows) - len(rows)} more are in the brief." if chart.rows[_MOST_ROWS:] else ""
    )
    caption = SlideText(f"{plain(chart.caption)} {key} {more}", 13, "muted")
    slide.write(area._replace(height=_CAPTION - 4), [caption])
    top, step = area.top + _CAPTION, min((area.height - _CAPTION - _AXIS) / len(rows), _TALLEST_ROW)
    for place, row in enumerate(rows):
        label = [SlideText(row.label, 15), SlideText(row.note, 12, "muted")]
        slide.write(Area(area.left, top + place * step + 3, _LABELS, step - 6), label, tight=True)

    every = [
        each for n, row in enumerate(rows) for each in _series(chart, row, len(rows) - n - 0.5)
    ]
    if chart.baseline is not None:
        ends = [(chart.baseline, 0), (chart.baseline, len(rows))]
        every.insert(0, _Series("Baseline", ends, COLOURS["muted"], 1))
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
    for seat, vote in row.votes:
        alike = [other for other, value in row.votes if value == vote]
        lane = (alike.index(seat) - (len(alike) - 1) / 2) * min(0.28, 0.8 / len(alike))
        labels = [(str(seat), XL_LABEL_POSITION.CENTER)]
        yield _Series(f"Seat {seat}", [(vote, y - lane)], seat_colour(seat), labels=labels)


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
