"""Tables that stand in a text: in Word, PDF, slides and HTML."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from autodecision.documents.contents import Contents
from autodecision.documents.limits import check_cells, check_unpacked
from autodecision.documents.tables.layout import find_sheets, under_header
from autodecision.documents.tables.numbers import readings
from autodecision.documents.tables.sheet import RichCell, Row
from autodecision.documents.tables.writing import write_sheets


class GridCell(NamedTuple):
    """A cell, with its first row and column counted from 0, and how many of each it covers."""

    text: str
    row: int
    column: int
    down: int = 1
    across: int = 1


def add_table(
    contents: Contents, cells: Iterable[GridCell], file: str, place: str, *, headed: bool = False
) -> None:
    """Adds a table. With `headed`, the file itself says that the first row is a header."""
    if not (filled := [cell for cell in cells if cell.text]):
        return
    width = max(cell.column for cell in filled) + 1
    rows = _rows(filled, width, file)
    if len(rows) == 1 or width == 1 or (width == 2 and not headed and not _heads_figures(rows)):
        # Labels and their values. Should the first row be a header after all, nothing is lost.
        mark = ": " if width == 2 else " | "
        lines = ((row.line, mark.join(_without_colons(row.cells))) for row in rows)
        contents.add_lines(lines, "row", place)
        return
    # Where a heading covers several columns, the header may have several rows.
    top = [cell for cell in rows[0].cells if cell]
    if headed and len(top) > 1 and RichCell not in map(type, top):
        sheets = [under_header(rows[0].cells, rows[1:], file, place)]
    else:
        sheets = find_sheets(rows, file, place)
    contents.extend(write_sheets(sheets, strict=False))


def _rows(cells: Sequence[GridCell], width: int, file: str) -> list[Row]:
    height = max(cell.row for cell in cells) + 1
    check_cells(height, max(height * width, sum(cell.down for cell in cells)), file)
    check_unpacked(sum(len(cell.text) * cell.down for cell in cells), file)
    grid = [[""] * width for _ in range(height)]
    for cell in cells:
        text = " ".join(cell.text.split())
        if (span := min(cell.across, width - cell.column)) > 1:
            text = RichCell.like(text, span=span)
        # A merged label belongs to each of its rows, but a merged amount must count once.
        is_amount = cell.column > 0 and cell.down > 1 and readings(text)
        for at, row in enumerate(grid[cell.row : cell.row + cell.down]):
            row[cell.column] = f"(shared with row {cell.row + 1})" if at and is_amount else text
    return [Row(number, row) for number, row in enumerate(grid, start=1) if any(row)]


def _heads_figures(rows: Sequence[Row]) -> bool:
    """Whether two columns are a header over figures. Under a name, mixed terms are not."""
    head, *values = (row.cells[1] for row in rows)
    return not any(map(str.isdigit, head)) and all(readings(each) for each in values if each)


def _without_colons(cells: Sequence[str]) -> list[str]:
    *labels, last = filter(None, cells)
    return [*(label.removesuffix(":") for label in labels), last]
