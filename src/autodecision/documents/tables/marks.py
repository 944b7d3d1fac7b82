"""What a sheet shows beside its values: indents, comments, struck cells and merged figures."""

from collections.abc import Sequence

from autodecision.documents.tables.columns import Column
from autodecision.documents.tables.sheet import Amount, RichCell, Row, Sheet


def indent_levels(sheet: Sheet) -> dict[float, int]:
    """Indented labels tell a group's members from the group, as in a pivot table."""
    widths = sorted({indent(row) for row in sheet.rows if row.cells[0]})
    return {width: level for level, width in enumerate(widths)}


def indent(row: Row) -> float:
    return row.cells[0].indent if isinstance(row.cells[0], RichCell) else 0


def with_its_marks(cell: str, value: object) -> object:
    if not isinstance(cell, RichCell):
        return value
    text = cell.marked(str(cell if cell.amount or value is None else value))
    # A figure that a merge repeats must not be taken for two.
    return f"{text} [merged with the row above]" if repeats_figure(cell, value) else text


def repeats_figure(cell: RichCell, value: object) -> bool:
    return cell.repeated and isinstance(value, Amount)


def row_marks(row: Row, at: int, columns: Sequence[Column]) -> str | None:
    if RichCell not in map(type, row.cells):
        return None
    marks = [
        f"{column.name}: {with_its_marks(cell, column.cells[at])}"
        for column, cell in zip(columns, row.cells, strict=True)
        if isinstance(cell, RichCell)
        and (cell.struck or cell.comment or repeats_figure(cell, column.cells[at]))
    ]
    return "; ".join(marks) or None
