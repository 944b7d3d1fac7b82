"""Writes tables of text, numbers and formulas to a workbook's sheets."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from autodecision.schemas.amounts import SHARE

_MOST_CHARACTERS = 32_767
_MOST_IN_A_FORMULA = 8192
_TALLEST_ROW = 409
_CUT = "… [cut here: a cell holds no more]"
_INK, _RULE = "#1F3A5F", "#D5DAE1"
_BODY = {"valign": "top", "bottom": 1, "bottom_color": _RULE}
_EDITABLE = {"bg_color": "#FFF8DC", "font_color": "#0B3FBF"}
_MOST_MERGED = 11


@dataclass(frozen=True)
class Quantity:
    value: float
    unit: str = ""
    editable: bool = False
    formula: str = ""
    """With a formula, `value` is what viewers that do not calculate will show."""


@dataclass(frozen=True)
class LiveText:
    text: str
    """What viewers that do not calculate will show."""
    formula: str


Cell = str | Quantity | LiveText


class SheetWriter:
    def __init__(self, book: Any, name: str, widths: Sequence[int]) -> None:
        self.row = 0
        self._book = book
        self._widths = widths
        self._styles: dict[str, Any] = {}
        self._sheet = book.add_worksheet(name)
        self._sheet.hide_gridlines(2)
        self._sheet.set_landscape()
        self._sheet.fit_to_pages(1, 0)
        for column, width in enumerate(widths):
            self._sheet.set_column(column, column, width)

    def title(self, text: str) -> None:
        self._across(text, 15, bold=True, font_color=_INK)

    def remark(self, text: str) -> None:
        self._across(text, 10, font_color="#555F6D")

    def table(self, columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
        """Writes a table unless it is empty. Its values start in row `self.row + 2`, from 0."""
        if not (rows := list(rows)):
            return
        self.row += 1
        self._fit(columns)
        sides = [
            "right" if any(isinstance(cell, Quantity) for cell in cells) else "left"
            for cells in zip(*rows, strict=True)
        ]
        for column, (text, side) in enumerate(zip(columns, sides, strict=True)):
            style = {"bold": True, "font_color": "white", "bg_color": _INK, "text_wrap": True}
            self._text(column, text, self._style(align=side, indent=1, valign="vcenter", **style))
        for cells in rows:
            self.row += 1
            self._fit(cells)
            for column, cell in enumerate(cells):
                self._cell(column, cell, sides[column])
        self.row += 1

    def listing(self, columns: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
        """Writes a sheet's only table, which can be sorted and filtered, under a frozen heading."""
        head = self.row + 1
        self.table(columns, rows)
        if rows:
            self._sheet.autofilter(head, 0, head + len(rows), len(columns) - 1)
            self._sheet.freeze_panes(head + 1, 0)
            self._sheet.repeat_rows(head)

    def scroll_sideways(self, rows: int, columns: int) -> None:
        """Keeps a wide table's headings in view, and on each printed page."""
        self._sheet.freeze_panes(rows, columns)
        self._sheet.repeat_columns(0, columns - 1)
        self._sheet.fit_to_pages(0, 1)

    def _fit(self, cells: Sequence[Cell]) -> None:
        """Sets a row's height, since not every viewer grows a row to its wrapped text."""
        lines = max(
            len(textwrap.wrap(cell[:2000], width - 3)) if isinstance(cell, str) else 1
            for cell, width in zip(cells, self._widths, strict=False)
        )
        self._sheet.set_row(self.row, min(_TALLEST_ROW, 15 * max(lines, 1) + 3))

    def _across(self, text: str, size: int, **looks: object) -> None:
        style = self._style(font_size=size, text_wrap=True, valign="top", **looks)
        # Merged cells do not grow by themselves.
        widths = self._widths[:_MOST_MERGED]
        lines = 1 + len(text) * size // (10 * sum(widths))
        self._sheet.set_row(self.row, min(_TALLEST_ROW, lines * size * 1.4 + 3))
        self._sheet.merge_range(self.row, 0, self.row, len(widths) - 1, "", style)
        self._text(0, text, style)
        self.row += 1

    def _cell(self, column: int, cell: Cell, side: str) -> None:
        if isinstance(cell, str):
            self._text(column, cell, self._style(text_wrap=True, align=side, indent=1, **_BODY))
            return
        if isinstance(cell, LiveText):
            style = self._style(align="left", indent=1, **_BODY)
            self._sheet.write_formula(self.row, column, cell.formula, style, cell.text)
            return
        looks = _BODY | (_EDITABLE if cell.editable else {})
        style = self._style(num_format=_number_format(cell), align="right", indent=1, **looks)
        if 0 < len(cell.formula) <= _MOST_IN_A_FORMULA:
            self._sheet.write_formula(self.row, column, cell.formula, style, cell.value)
        elif cell.formula:
            self._cell(column, "Too long for a spreadsheet", side)
        else:
            self._sheet.write_number(self.row, column, cell.value, style)

    def _text(self, column: int, text: str, style: Any) -> None:
        # A cell's limit counts UTF-16 units.
        units = text.encode("utf-16-le", errors="replace")
        if len(units) >= 2 * _MOST_CHARACTERS:
            text = units[: 2 * (_MOST_CHARACTERS - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
        # XlsxWriter would pass text between these two tags through as XML.
        text += " " if text.startswith("<r>") and text.endswith("</r>") else ""
        self._sheet.write_string(self.row, column, text, style)

    def _style(self, **looks: object) -> Any:
        if (key := repr(looks)) not in self._styles:
            self._styles[key] = self._book.add_format(looks)
        return self._styles[key]


def _number_format(cell: Quantity) -> str:
    if cell.unit == SHARE:
        return "0.0%"
    return "#,##0" if abs(cell.value) >= 1000 else "General" if cell.editable else _short(cell)


def _short(cell: Quantity) -> str:
    whole = cell.value.is_integer() and not cell.formula
    if 0 < abs(cell.value) < 0.01:
        return "0.00000#" if abs(cell.value) >= 0.0001 else "0.00E+00"
    return "0" if whole else "#,##0.00#"
