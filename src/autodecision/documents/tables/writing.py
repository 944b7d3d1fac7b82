"""A table as the council is given it: each row with its column names, under the table's titles."""

from collections.abc import Iterable, Iterator, Sequence

from autodecision.documents.base import PASSAGE_CHARACTERS, Contents, check_unpacked, place_in
from autodecision.documents.tables.columns import Column, as_written, read_column
from autodecision.documents.tables.sheet import Amount, RichCell, Row, Sheet, filled, with_marks
from autodecision.errors import BadInput
from autodecision.schemas.documents import Cell, Table

_HEADING_CHARACTERS = 700
"""How much of each passage the titles and footers may take."""
_SECTION_CHARACTERS = 150


def write_sheets(sheets: Iterable[Sheet], *, strict: bool = True) -> Contents:
    """Unless `strict`, an ambiguous column stays text with a note, and its file is not refused."""
    contents = Contents()
    for sheet in sheets:
        check_unpacked(len(sheet.rows) * sum(map(len, sheet.columns)), sheet.file)
        columns = []
        for index in range(len(sheet.columns)):
            try:
                columns.append(read_column(sheet, index))
            except BadInput as ambiguity:
                if strict:
                    raise
                columns.append(as_written(sheet, index))
                contents.notes.append(f"{ambiguity} The column was kept as text.")
        _write(sheet, columns, contents)
    return contents


def _write(sheet: Sheet, columns: Sequence[Column], contents: Contents) -> None:
    remarks = [", ".join(map(with_marks, filter(None, row.cells))) for row in sheet.remarks]
    repeated, start = _shortest(remarks), sheet.rows[0].line if sheet.rows else 0
    titles = [remarks[at] for at in repeated if sheet.remarks[at].line <= start]
    footers = [remarks[at] for at in repeated if sheet.remarks[at].line > start]
    if len(repeated) < len(remarks) or not sheet.rows:
        contents.add_text(place_in(sheet.place, "title and notes"), "\n".join(remarks))
    if not sheet.rows:
        contents.add_text(place_in(sheet.place, "header"), ", ".join(sheet.columns))
    size = PASSAGE_CHARACTERS - sum(len(remarks[at]) + 1 for at in repeated)
    for lines, labels in _passages(sheet, columns, size):
        first, last = lines[0][0], lines[-1][0]
        place = place_in(sheet.place, f"row {first}" if first == last else f"rows {first}–{last}")
        text = "\n".join(text for _, text in lines)
        contents.add_text(place, "\n".join([*titles, *labels, text, *footers]))
    if not sheet.has_header and not _is_pairs(sheet, columns):
        contents.notes.append(f"{sheet.place or 'The table'} has no header; columns are numbered.")
    contents.tables.append(_table(sheet, columns, titles + footers))


def _shortest(remarks: Sequence[str]) -> list[int]:
    """Which remarks each passage repeats: the shortest that fit, since a scale note is short."""
    kept, size = [], 0
    for at in sorted(range(len(remarks)), key=lambda at: len(remarks[at])):
        size += len(remarks[at]) + 1
        if size > _HEADING_CHARACTERS:
            break
        kept.append(at)
    return sorted(kept)


def _passages(
    sheet: Sheet, columns: Sequence[Column], size: int
) -> Iterator[tuple[list[tuple[int, str]], list[str]]]:
    """The numbered rows of each passage, and the earlier labels that may govern them."""
    held: list[tuple[int, str]] = []
    above: list[str] = []
    leading: list[str] = []
    latest: list[str] = []
    room, at_top = size, True
    for row, text in _lines(sheet, columns):
        if held and len(text) > room:
            yield held, above
            held, above = [], leading + latest
            room = size - sum(len(line) + 1 for line in above)
        # A row too long for one passage is cut between cells, and each part gets the titles.
        while len(text) > room:
            cut = max(text.rfind("; ", 0, room), 0) or max(text.rfind(" ", 0, room), 0) or room
            yield [(row.line, text[:cut])], above
            text = text[cut:].removeprefix(";").lstrip()
        held.append((row.line, text))
        room -= len(text) + 1
        # A label alone on its row may head the rows below it: "2025", or "(in millions)".
        # One directly under the header may govern the whole table.
        if len(columns) > 1 and filled(row.cells) == 1:
            latest = [f"Above, in row {row.line}: {text[:_SECTION_CHARACTERS]}"]
            if at_top:
                leading, latest = latest, []
        at_top = False
    if held:
        yield held, above


def _lines(sheet: Sheet, columns: Sequence[Column]) -> Iterator[tuple[Row, str]]:
    is_pairs = _is_pairs(sheet, columns)
    levels = _indent_levels(sheet)
    rows = zip(*(column.cells for column in columns), strict=True)
    for row, values in zip(sheet.rows, rows, strict=True):
        cells: Sequence[object] = values
        if RichCell in map(type, row.cells):
            cells = list(map(_shown, row.cells, values))
            if level := levels.get(_indent(row)):
                cells = [f"{cells[0]} [indent {level}]", *cells[1:]]
        if is_pairs:
            text = ": ".join(str(cell) for cell in cells if cell is not None)
        else:
            named = zip(sheet.columns, cells, strict=True)
            text = "; ".join([f"{name}: {cell!s}" for name, cell in named if cell is not None])
        if text:
            yield row, text.replace("\n", " ")


def _indent_levels(sheet: Sheet) -> dict[float, int]:
    """Indented labels tell a group's members from the group, as in a pivot table."""
    indents = sorted({_indent(row) for row in sheet.rows if row.cells[0]})
    return {indent: level for level, indent in enumerate(indents)}


def _indent(row: Row) -> float:
    return row.cells[0].indent if isinstance(row.cells[0], RichCell) else 0


def _shown(cell: str, value: object) -> object:
    if not isinstance(cell, RichCell):
        return value
    text = cell.marked(str(cell if cell.amount or value is None else value))
    # A figure that a merge repeats must not be taken for two.
    return f"{text} [merged with the row above]" if _repeats_figure(cell, value) else text


def _repeats_figure(cell: RichCell, value: object) -> bool:
    return cell.repeated and isinstance(value, Amount)


def _is_pairs(sheet: Sheet, columns: Sequence[Column]) -> bool:
    return not sheet.has_header and len(columns) == 2 and columns[0].kind == "text"


def _table(sheet: Sheet, columns: Sequence[Column], heading: Sequence[str]) -> Table:
    """Plain values. Columns are added for what they cannot hold: mixed units, and marks."""
    names, values = list(sheet.columns), [column.values() for column in columns]
    for column in columns:
        if len({cell.unit for cell in column.cells if isinstance(cell, Amount)} - {""}) > 1:
            names.append(f"{column.name} (unit)")
            values.append([getattr(cell, "unit", "") or None for cell in column.cells])
    marks = [
        _marks(row, at, columns) if RichCell in map(type, row.cells) else None
        for at, row in enumerate(sheet.rows)
    ]
    if any(marks):
        names.append("(marks)")
        values.append(marks)
    title = "; ".join(filter(None, [sheet.place, *heading]))
    rows = [list(row) for row in zip(*values, strict=True)]
    # The cells are known to be valid, and checking would copy millions of them.
    return Table.model_construct(title=title, columns=names, rows=rows)


def _marks(row: Row, at: int, columns: Sequence[Column]) -> Cell:
    marks = [
        f"{column.name}: {_shown(cell, column.cells[at])}"
        for column, cell in zip(columns, row.cells, strict=True)
        if isinstance(cell, RichCell)
        and (cell.struck or cell.comment or _repeats_figure(cell, column.cells[at]))
    ]
    return "; ".join(marks) or None
