"""Sets paragraphs, lists and tables on as many slides as they need, so that nothing is cut."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from autodecision.reports.layout import figure_columns, is_breach, paper_shares, wrapped
from autodecision.reports.outline import (
    Block,
    Bullets,
    Grid,
    Phrase,
    Section,
    SmallPrint,
    plain,
)
from autodecision.reports.palette import COLOURS, Ink
from autodecision.reports.slides.deck import (
    BODY,
    LEADING,
    Area,
    Deck,
    Slide,
    SlideText,
    rgb,
    set_text,
    text_height,
)

_SIZES = (20, 18, 16, 14, 13)
_SMALL = 12
_BOLD = 1.15
"""How much wider bold type is."""
_GAP, _INDENT = 12, 26
_CELL_SIDES, _CELL_MARGIN = 15, 6
_PLAIN_TABLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"


def flow(deck: Deck, title: str, blocks: Sequence[Block]) -> None:
    """Adds the slides, in the largest type that needs the fewest of them."""
    size = min(_SIZES, key=lambda size: _Flow(None, title, size).slides_for(blocks))
    _Flow(deck, title, size).slides_for(blocks)


class _Flow:
    """Without a deck it only counts the slides."""

    def __init__(self, deck: Deck | None, title: str, size: int) -> None:
        self.deck, self.title, self.size = deck, title, size
        self.slide: Slide | None = None
        self.count, self.free = 0, 0.0

    def slides_for(self, blocks: Sequence[Block]) -> int:
        for block in blocks:
            match block:
                case Section():
                    self._text(SlideText(block.heading.upper(), _SMALL, "accent", True), keep=60)
                    self.free += _GAP / 2
                    self.slides_for(block.blocks)
                case Bullets():
                    for number, item in enumerate(block.items, start=1):
                        self._text(SlideText(item, self.size), number if block.numbered else 0)
                case Grid():
                    self._table(block)
                case SmallPrint():
                    self._text(SlideText(block.text, _SMALL, "muted"))
                case _:
                    self._text(SlideText(block.text, self.size))
        return self.count

    def _room(self, height: float, keep: float = 0) -> Area:
        """Takes the next free area, on a new slide unless `keep` points more would fit too."""
        if height + keep > self.free:
            self.count, self.free = self.count + 1, BODY.height
            self.slide = self.deck.slide(self.title) if self.deck else None
        area = BODY._replace(top=BODY.top + BODY.height - self.free, height=height)
        self.free -= height + _GAP
        return area

    def _text(self, text: SlideText, item: int | None = None, keep: float = 0) -> None:
        """`item` is the number in a list, or 0 for a bullet."""
        width = BODY.width - _INDENT * (item is not None)
        for part in _parts(text.text, width, text.size, BODY.height - keep):
            area = self._room(text_height(part, width, text.size) + 1, keep)
            if self.slide:
                frame = self.slide.shapes.add_textbox(*area.lengths).text_frame
                self.slide.fill(frame, area, [replace(text, text=part)])
                if item is not None:
                    _as_item(frame.paragraphs[0], item)

    def _table(self, grid: Grid) -> None:
        size = max(min(self.size - 2, 16), _SMALL)
        widths = [share * BODY.width for share in paper_shares(grid, BODY.width / size)]
        inner = [width - _CELL_SIDES for width in widths]

        def height(row: Sequence[Phrase]) -> float:
            is_head = row is grid.columns
            texts = (
                text_height(cell, width / _BOLD if is_head or is_breach(cell) else width, size)
                for cell, width in zip(row, inner, strict=True)
            )
            return max(*texts, size * LEADING) + 2 * _CELL_MARGIN

        head, rows = height(grid.columns), list[Sequence[Phrase]]()
        most = BODY.height - head - 2 * _CELL_MARGIN
        for row in grid.rows:
            cells = [_parts(*each, size, most) for each in zip(row, inner, strict=True)]
            rows += zip_longest(*cells, fillvalue="")
        while rows:
            whole = head + sum(map(height, rows))
            room, taken = self.free if whole <= self.free else BODY.height, [rows.pop(0)]
            while rows and head + sum(map(height, [*taken, rows[0]])) <= room:
                taken.append(rows.pop(0))
            heights = [head, *map(height, taken)]
            area = self._room(sum(heights))
            if self.slide:
                shown = Grid(grid.columns, taken)
                table = self.slide.shapes.add_table(len(heights), len(widths), *area.lengths).table
                _fill_table(table, shown, size, figure_columns(grid))
                for column, width in zip(table.columns, widths, strict=True):
                    column.width = Pt(width)
                for line, points in zip(table.rows, heights, strict=True):
                    line.height = Pt(points)


def _parts(text: Phrase, width: float, size: int, height: float) -> Iterator[Phrase]:
    """Gives the text whole, or in parts if it is taller than a slide."""
    lines, most = wrapped(plain(text), width / size), max(int((height - 1) / size / LEADING), 1)
    if len(lines) > most:
        yield from (" ".join(lines[n : n + most]) for n in range(0, len(lines), most))
    elif lines:
        yield text


def _as_item(paragraph: Any, number: int) -> None:
    """Makes a paragraph an item of a list. python-pptx has no call for this."""
    marker = f'buAutoNum type="arabicPeriod" startAt="{number}"' if number else 'buChar char="•"'
    properties = paragraph._p.get_or_add_pPr()
    properties.set("marL", str(Pt(_INDENT)))
    properties.set("indent", str(-Pt(_INDENT)))
    properties.append(parse_xml(f"<a:{marker} {nsdecls('a')}/>"))


def _fill_table(table: Any, grid: Grid, size: int, figures: Sequence[bool]) -> None:
    table._tbl.tblPr[0].text = _PLAIN_TABLE
    for number, row in enumerate([grid.columns, *grid.rows]):
        for place, text in enumerate(row):
            cell = table.cell(number, place)
            cell.margin_top = cell.margin_bottom = Pt(_CELL_MARGIN)
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            ground: Ink = "accent" if not number else "paper" if number % 2 else "wash"
            cell.fill.solid()
            cell.fill.fore_color.rgb = rgb(COLOURS["blush" if is_breach(text) else ground])
            paragraph = cell.text_frame.paragraphs[0]
            paragraph.font.size = Pt(size)
            set_text(paragraph, SlideText(text, size, "text" if number else "paper", not number))
            paragraph.alignment = PP_ALIGN.RIGHT if figures[place] else PP_ALIGN.LEFT
