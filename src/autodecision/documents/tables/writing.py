"""A table as the council is given it: what code computed, then each row with its column names."""

from collections.abc import Iterable, Iterator, Sequence

from autodecision.documents.base import Contents, check_unpacked, place_in
from autodecision.documents.tables.columns import Column, as_written, read_column
from autodecision.documents.tables.sheet import Sheet
from autodecision.documents.tables.totals import describe_column, find_totals, lists_measures
from autodecision.errors import BadInput
from autodecision.schemas.documents import Table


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
    totals = find_totals(columns, len(sheet.rows))
    counted = [at for at in range(len(sheet.rows)) if at not in totals]
    remarks = "\n".join(", ".join(filter(None, row.cells)) for row in sheet.remarks)
    contents.add_text(place_in(sheet.place, "title and notes"), remarks)
    if not sheet.rows:
        contents.add_text(place_in(sheet.place, "header"), ", ".join(sheet.columns))
    mixed = lists_measures(columns, counted)
    described = (describe_column(column, counted, of_measures=mixed) for column in columns)
    lines = [line for line in described if line]
    if lines and len(counted) > 1:
        without = ", leaving out the table's own totals" if totals else ""
        heading = f"Computed over {len(counted)} rows{without}:"
        contents.add_text(place_in(sheet.place, "computed totals"), "\n".join([heading, *lines]))
    contents.add_lines(_rows(sheet, columns), "row", sheet.place)
    if not sheet.has_header:
        contents.notes.append(f"{sheet.place or 'The table'} has no header; columns are numbered.")
    values = zip(*(column.values() for column in columns), strict=True)
    rows = [list(row) for at, row in enumerate(values) if at not in totals]
    # The cells are known to be valid, and checking would copy millions of them.
    table = Table.model_construct(title=sheet.place, columns=sheet.columns, rows=rows)
    contents.tables.append(table)


def _rows(sheet: Sheet, columns: Sequence[Column]) -> Iterator[tuple[int, str]]:
    rows = zip(*(column.cells for column in columns), strict=True)
    for row, cells in zip(sheet.rows, rows, strict=True):
        named = zip(sheet.columns, cells, strict=True)
        text = "; ".join([f"{name}: {cell!s}" for name, cell in named if cell is not None])
        yield row.line, text.replace("\n", " ")
