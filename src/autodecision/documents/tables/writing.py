"""Writes a table as passages under its titles: row by row, or as a description if it is long."""

from collections.abc import Iterable, Iterator, Sequence

from autodecision.documents.contents import PASSAGE_CHARACTERS, Contents, place_in
from autodecision.documents.limits import check_unpacked
from autodecision.documents.tables.columns import Column, as_written, read_column
from autodecision.documents.tables.description import describe_rows, shortest
from autodecision.documents.tables.marks import indent, indent_levels, row_marks, with_its_marks
from autodecision.documents.tables.sheet import Amount, RichCell, Row, Sheet, filled
from autodecision.documents.tables.sql_table import sql_table
from autodecision.errors import BadInput
from autodecision.schemas.documents import DESCRIPTION, SqlTable, Table

_HEADING_CHARACTERS = 700
"""How much of each passage the titles and footers may take."""
_SECTION_CHARACTERS = 150
_DESCRIBED = "A table of {:,} rows, described and not listed. Only a query can give its sums."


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


def write_description(sheet: Sheet, table: SqlTable, contents: Contents) -> None:
    """Adds a long table, whose rows only queries see."""
    titles, footers = _write_remarks(sheet, contents)
    lines = table.columns[0]
    place = place_in(sheet.place, f"{DESCRIPTION} {lines.low}–{lines.high}")
    size = PASSAGE_CHARACTERS - sum(len(each) + 1 for each in titles + footers)
    parts = [""]
    for line in [_DESCRIBED.format(table.count), *describe_rows(table)]:
        if len(parts[-1]) + len(line) >= size:
            parts.append("")
        parts[-1] += f"{line}\n"
    for part in parts:
        contents.add_text(place, "\n".join([*titles, part.rstrip(), *footers]))
    _add_table(sheet, table, contents)


def _write(sheet: Sheet, columns: Sequence[Column], contents: Contents) -> None:
    table = sql_table(sheet, columns) if sheet.rows else None
    if table and table.is_long:
        write_description(sheet, table, contents)
    else:
        _write_rows(sheet, columns, contents)
        if table:
            _add_table(sheet, table, contents)
    contents.tables.append(_table(sheet, columns))


def _add_table(sheet: Sheet, table: SqlTable, contents: Contents) -> None:
    contents.sql_tables.append(table)
    is_pairs = len(sheet.columns) == 2 and table.columns[1].type == "VARCHAR"
    if not sheet.has_header and not is_pairs:
        contents.notes.append(f"{sheet.place or 'The table'} has no header; columns are numbered.")


def _write_remarks(sheet: Sheet, contents: Contents) -> tuple[list[str], list[str]]:
    """Returns the titles and footers that each passage repeats, and writes any others once."""
    remarks = sheet.remark_texts()
    repeated, start = (
        shortest(remarks, _HEADING_CHARACTERS),
        sheet.rows[0].line if sheet.rows else 0,
    )
    if len(repeated) < len(remarks) or not sheet.rows:
        contents.add_text(place_in(sheet.place, "title and notes"), "\n".join(remarks))
    return (
        [remarks[at] for at in repeated if sheet.remarks[at].line <= start],
        [remarks[at] for at in repeated if sheet.remarks[at].line > start],
    )


def _write_rows(sheet: Sheet, columns: Sequence[Column], contents: Contents) -> None:
    titles, footers = _write_remarks(sheet, contents)
    if not sheet.rows:
        contents.add_text(place_in(sheet.place, "header"), ", ".join(sheet.columns))
    size = PASSAGE_CHARACTERS - sum(len(each) + 1 for each in titles + footers)
    for lines, labels in _passages(sheet, columns, size):
        first, last = lines[0][0], lines[-1][0]
        place = place_in(sheet.place, f"row {first}" if first == last else f"rows {first}–{last}")
        text = "\n".join(text for _, text in lines)
        contents.add_text(place, "\n".join([*titles, *labels, text, *footers]))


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
    levels = indent_levels(sheet)
    rows = zip(*(column.cells for column in columns), strict=True)
    for row, values in zip(sheet.rows, rows, strict=True):
        cells: Sequence[object] = values
        if RichCell in map(type, row.cells):
            cells = list(map(with_its_marks, row.cells, values))
            if level := levels.get(indent(row)):
                cells = [f"{cells[0]} [indent {level}]", *cells[1:]]
        if is_pairs:
            text = ": ".join(str(cell) for cell in cells if cell is not None)
        else:
            named = zip(sheet.columns, cells, strict=True)
            text = "; ".join([f"{name}: {cell!s}" for name, cell in named if cell is not None])
        if text:
            yield row, text.replace("\n", " ")


def _is_pairs(sheet: Sheet, columns: Sequence[Column]) -> bool:
    return not sheet.has_header and len(columns) == 2 and columns[0].kind == "text"


def _table(sheet: Sheet, columns: Sequence[Column]) -> Table:
    """Plain values. Columns are added for what they cannot hold: mixed units, and marks."""
    names, values = list(sheet.columns), [column.values() for column in columns]
    for column in columns:
        if len({cell.unit for cell in column.cells if isinstance(cell, Amount)} - {""}) > 1:
            names.append(f"{column.name} (unit)")
            values.append([getattr(cell, "unit", "") or None for cell in column.cells])
    marks = [row_marks(row, at, columns) for at, row in enumerate(sheet.rows)]
    if any(marks):
        names.append("(marks)")
        values.append([*marks])
    remarks = sheet.remark_texts()
    title = "; ".join(filter(None, [sheet.place, *shortest(remarks, _HEADING_CHARACTERS).values()]))
    rows = [list(row) for row in zip(*values, strict=True)]
    # The cells are known to be valid, and checking would copy millions of them.
    return Table.model_construct(title=title, columns=names, rows=rows)
