"""A worksheet as its file holds it, and the tables that a person sees in it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

from openpyxl.utils.cell import get_column_letter

from autodecision.documents.contents import Contents, place_in
from autodecision.documents.limits import MAX_CELLS, check_unpacked
from autodecision.documents.tables.formats import hides_value, shown
from autodecision.documents.tables.layout import find_sheets
from autodecision.documents.tables.sheet import ERRORS, RichCell, Row
from autodecision.documents.tables.writing import write_sheets
from autodecision.errors import BadInput

Position = tuple[int, int]
"""A row and a column, both counted from 0."""
_NAMED = 8
_SHORT = 100


class Style(NamedTuple):
    number_format: str = "General"
    struck: bool = False
    indent: float = 0
    """In any unit, since only the order of a column's indents counts."""


class Run(NamedTuple):
    """A stretch of a cell's text in one font."""

    text: str
    struck: bool = False
    raised: bool = False


class Merge(NamedTuple):
    """The ends are exclusive."""

    top: int
    bottom: int
    left: int
    right: int


@dataclass
class Grid:
    name: str
    hidden: bool = False
    rows: dict[int, list[str]] = field(default_factory=dict)
    merges: list[Merge] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    comments: dict[Position, str] = field(default_factory=dict)
    uncomputed: list[Position] = field(default_factory=list)
    """Formulas with no saved result."""
    masked: list[Position] = field(default_factory=list)
    """Cells whose format shows nothing."""
    texts: list[str] = field(default_factory=list)
    """Text outside the cells: text boxes, and the printed page's header and footer."""
    unread: Counter[str] = field(default_factory=Counter)
    """How many of each kind of object, such as "chart", the sheet has."""

    def put(self, row: int, column: int, value: object, style: Style) -> None:
        text = shown(value, style.number_format)
        if text and hides_value(style.number_format):
            self.masked.append((row, column))
            text = ""
        indent = style.indent if isinstance(value, str) else 0
        if text and (style.struck or indent):
            text = RichCell.like(text, struck=style.struck, indent=indent)
        self.set(row, column, text)

    def get(self, row: int, column: int) -> str:
        cells = self.rows.get(row, ())
        return cells[column] if column < len(cells) else ""

    def set(self, row: int, column: int, text: str) -> None:
        cells = self.rows.setdefault(row, [])
        cells += [""] * (column + 1 - len(cells))
        cells[column] = text


def marked_text(runs: Iterable[Run]) -> str:
    """A cell's text with its struck and raised parts marked, so that 10⁴ does not read as 104."""
    parts = []
    for (struck, raised), group in groupby(runs, key=lambda run: (run.struck, run.raised)):
        text = "".join(run.text for run in group)
        if text.strip() and (struck or raised):
            core = text.strip()
            text = text.replace(core, f"[struck out: {core}]" if struck else f"^{core}")
        parts.append(text)
    return "".join(parts)


def check_extent(rows: int, columns: int, file: str, earlier: int = 0) -> None:
    """Raises if the rectangle around a sheet's cells, with `earlier` cells, is over the limit."""
    if earlier + rows * columns > MAX_CELLS:
        raise BadInput(
            f"{file} reaches row {rows:,} and column {columns:,}, over the"
            f" limit of {MAX_CELLS:,} cells. Delete far-off cells, or attach a part."
        )


def write_grids(grids: Iterable[Grid], file: str) -> Contents:
    contents, size = Contents(), 0
    for grid in grids:
        if grid.hidden:
            contents.notes.append(f"The hidden sheet {grid.name} was left out.")
            continue
        place = f"sheet {grid.name}"
        contents.notes += [f"Sheet {grid.name}: {note}." for note in _left_out(grid)]
        columns = _visible_columns(grid)
        loose = _attach_comments(grid)
        _spread_merges(grid, columns, file)
        size += sum(sum(map(len, cells)) for cells in grid.rows.values())
        check_unpacked(size, file)
        # Hidden rows leave no gap on the screen, and a gap would part one table from the next.
        hidden, lines, rows = sorted(grid.hidden_rows), {}, []
        for at in sorted(grid.rows.keys() - grid.hidden_rows):
            cells = grid.rows.pop(at)
            if grid.hidden_columns:
                cells = [cell for n, cell in enumerate(cells) if n not in grid.hidden_columns]
            if any(cells):
                rows.append(Row(at + 1 - bisect_left(hidden, at), cells))
                lines[rows[-1].line] = at + 1
        sheets = [replace(sheet, stores_numbers=True) for sheet in find_sheets(rows, file, place)]
        short = [text for text in grid.texts if sheets and len(text) <= _SHORT][:_NAMED]
        other = [text for text in grid.texts if text not in short] + loose
        for sheet in sheets:
            for some in (sheet.rows, sheet.remarks) if hidden else ():
                some[:] = [Row(lines[line], cells) for line, cells in some]
            # A text box or a page's header may be where the scale is stated.
            sheet.remarks.extend(Row(0, [text]) for text in short)
        contents.extend(write_sheets(sheets, strict=False))
        contents.add_text(place_in(place, "text outside the cells"), "\n".join(other))
    return contents


def _visible_columns(grid: Grid) -> list[int]:
    width = max(map(len, grid.rows.values()), default=0)
    return [column for column in range(width) if column not in grid.hidden_columns]


def _is_visible(grid: Grid, position: Position) -> bool:
    return position[0] not in grid.hidden_rows and position[1] not in grid.hidden_columns


def _attach_comments(grid: Grid) -> list[str]:
    """Puts each comment on its cell, and returns those on empty cells."""
    loose = []
    for position, comment in grid.comments.items():
        if _is_visible(grid, position) and (comment := " ".join(comment.split())):
            if cell := grid.get(*position):
                grid.set(*position, RichCell.like(cell, comment=comment))
            else:
                loose.append(f"Comment on {_address(position)}: {comment}")
    return loose


def _spread_merges(grid: Grid, columns: Sequence[int], file: str) -> None:
    """Repeats a merged cell in each row that it covers, and records how many columns it does."""
    rows, covered = sorted(grid.rows.keys() - grid.hidden_rows), 0
    for top, bottom, left, right in grid.merges:
        first, end = bisect_left(columns, left), bisect_left(columns, right)
        lines = rows[bisect_left(rows, top) : bisect_left(rows, bottom)]
        covered += len(lines) * max(1, end - first)
        check_extent(len(rows), 0, file, covered)
        if not (cell := grid.get(top, left)) or first == end:
            continue
        cell = RichCell.like(cell, span=end - first)
        for number, row in enumerate(lines):
            for column in columns[first + 1 : end]:
                if grid.get(row, column):
                    grid.set(row, column, "")
            if not number:
                grid.set(row, columns[first], cell)
            # A title that is merged over several rows is said once.
            elif any(grid.rows[row]):
                grid.set(row, columns[first], RichCell.like(cell, repeated=True))


def _left_out(grid: Grid) -> list[str]:
    rows = [str(row + 1) for row in sorted(grid.hidden_rows) if any(grid.rows.get(row, ()))]
    columns: set[int] = set()
    errors = []
    for row, cells in grid.rows.items():
        if grid.hidden_columns:
            columns.update(at for at, cell in enumerate(cells) if cell)
        errors += [
            (row, at) for at, cell in enumerate(cells) if cell[:1] == "#" and cell.lower() in ERRORS
        ]

    def addresses(positions: list[Position]) -> list[str]:
        return [_address(each) for each in positions if _is_visible(grid, each)]

    found = {
        "hidden rows were left out ({})": rows,
        "hidden columns were left out ({})": [
            get_column_letter(column + 1) for column in sorted(columns & grid.hidden_columns)
        ],
        "cells that their format hides were left out ({})": addresses(grid.masked),
        "formulas with no saved result read as empty ({})."
        " Open the workbook in a spreadsheet, recalculate and save it": addresses(grid.uncomputed),
        "cells hold an error in place of a value ({})": addresses(errors),
    }
    notes = [note.format(_some(names)) for note, names in found.items() if names]
    for kind, count in (+grid.unread).items():
        notes.append(f"{count} {kind}{' was' if count == 1 else 's were'} not read")
    return notes


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def _address(position: Position) -> str:
    return f"{get_column_letter(position[1] + 1)}{position[0] + 1}"
