"""Excel's format before 2007."""

import io
import struct
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import xlrd

from autodecision.documents.tables.grid import Grid, Merge, Run, Style, check_extent, marked_text
from autodecision.errors import BadInput

_BEGIN, _END, _OBJECT, _SHEET = 0x809, 0x0A, 0x5D, 0x85
_OBJECTS = {2: "shape", 5: "chart", 6: "shape", 8: "picture", 30: "shape"}


def read_xls(data: bytes, file: str) -> tuple[list[Grid], list[str]]:
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            logfile=io.StringIO(),
        )
    except xlrd.biffh.XLRDError as error:
        if "encrypted" in str(error):
            raise BadInput(f"{file} is locked with a password. Save it without one.") from None
        raise
    styles = [
        Style(
            getattr(book.format_map.get(each.format_key), "format_str", None) or "General",
            bool(book.font_list[each.font_index].struck_out),
            each.alignment.indent_level if each.alignment else 0,
        )
        for each in book.xf_list
    ]
    stream = book.mem or b""
    listed = [body for kind, body in _records(stream, book.base) if kind == _SHEET]
    starts = [book.base + int.from_bytes(body[:4], "little") for body in listed if not body[5]]
    grids, area = [], 0
    for number in range(book.nsheets):
        sheet = book.sheet_by_index(number)
        grid = Grid(sheet.name, hidden=bool(sheet.visibility))
        grids.append(grid)
        if not grid.hidden:
            _fill(grid, book, sheet, styles)
            drawn = (body[4] for kind, body in _records(stream, starts[number]) if kind == _OBJECT)
            grid.unread = Counter(_OBJECTS[each] for each in drawn if each in _OBJECTS)
            height, width = max(grid.rows, default=0), max(map(len, grid.rows.values()), default=0)
            check_extent(height + 1, width, file, area)
            area += height * width
        book.unload_sheet(number)
    others = len(listed) - len(starts)
    return grids, [f"Sheets that are charts or macros were not read ({others})."] if others else []


def _fill(grid: Grid, book: xlrd.Book, sheet: xlrd.sheet.Sheet, styles: list[Style]) -> None:
    for row in range(sheet.nrows):
        for column, cell in enumerate(sheet.row(row)):
            if cell.value == "":
                continue
            value, style = _value(cell, book.datemode), styles[sheet.cell_xf_index(row, column)]
            if changes := sheet.rich_text_runlist_map.get((row, column)):
                first = book.xf_list[sheet.cell_xf_index(row, column)].font_index
                value = marked_text(
                    Run(
                        str(cell.value)[start:end],
                        bool(book.font_list[font].struck_out),
                        book.font_list[font].escapement == 1,
                    )
                    for (start, font), (end, _) in pairwise([(0, first), *changes, (None, 0)])
                )
                style = Style()
            grid.put(row, column, value, style)
    grid.merges = [Merge(*each) for each in sheet.merged_cells]
    grid.hidden_rows = {at for at, row in sheet.rowinfo_map.items() if row.hidden}
    grid.hidden_columns = {at for at, column in sheet.colinfo_map.items() if column.hidden}
    grid.comments = {position: note.text for position, note in sheet.cell_note_map.items()}


def _value(cell: xlrd.sheet.Cell, date_mode: Literal[0, 1]) -> object:
    if cell.ctype == xlrd.XL_CELL_DATE and 0 <= float(cell.value) < 2_958_466:  # The year 10000.
        moment = xlrd.xldate_as_datetime(float(cell.value), date_mode)
        return moment if float(cell.value) >= 1 else moment.time()
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code[int(cell.value)]
    return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """The kind and the start of each record of the part at `at`, for what xlrd passes over."""
    depth = 0
    while True:
        kind, length = struct.unpack_from("<HH", stream, at)
        depth += (kind == _BEGIN) - (kind == _END)
        if depth <= 0:
            return
        yield kind, stream[at + 4 : at + 10]
        at += 4 + length
