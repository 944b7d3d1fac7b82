"""What a model is told of a table, so that it can write the right query."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from autodecision.documents.contents import place_in
from autodecision.schemas.documents import Cell, SqlColumn, SqlTable

ROW, SUM_OF, MARKS = "_row", "_sum_of", "_marks"
ADDED = {
    ROW: "the row's number in the source",
    "_section": "the latest label that stood alone on a row above",
    "_indent": "how deeply the row's label is indented",
    MARKS: "comments, struck-out cells, and merged figures (NULL after their first row)",
    SUM_OF: "set where the row equals the sum of those rows, less the sums among them. That makes"
    " it a total, or is chance: judge by its label, and leave totals out when you add up",
}
LISTED = 30
"""A column with no more different texts than this has them all listed."""
_FIRST_ROWS, _LAST_ROWS, _MARKED_ROWS = 3, 2, 12
_ALL_ROWS = 14
_FEW_NUMBERS = 8
_CELL_CHARACTERS, _REMARK_CHARACTERS, _LABEL_CHARACTERS = 120, 2000, 300
MOST_CHARACTERS = 90_000
_GUIDE = """\
These tables can be queried in DuckDB's SQL, with one SELECT. Write column names in double quotes.
Figures are as the source states them: a scale in a title, a note or a column's name ("in \
thousands") has not been applied, and holds for your results too.
A table's own totals, subtotals and "of which" lines are rows like any other, and not all of them \
are found and marked. Look at the labels before you add up a column."""


class NamedTable(NamedTuple):
    """A table in a run."""

    name: str
    file: str
    table: SqlTable

    @property
    def label(self) -> str:
        """Its place, with its titles and footers, which may give the scale of its figures."""
        place = place_in(self.file, self.table.place) if self.table.place else self.file
        remarks = "; ".join(shortest(self.table.remarks, _LABEL_CHARACTERS).values())
        return f"{place} ({remarks})" if remarks else place


def name_tables(tables: Iterable[tuple[str, SqlTable]]) -> list[NamedTable]:
    """Names a run's tables, given with their files. Stored queries depend on these names."""
    named = []
    for number, (file, table) in enumerate(tables, start=1):
        own = table.place.removeprefix("sheet ") if table.place.startswith("sheet ") else ""
        words = re.findall(r"[^\W_]+", (own or file.rpartition(".")[0] or file).lower())
        named.append(NamedTable("_".join([f"t{number}", *words[:3]])[:40], file, table))
    return named


def describe(tables: Sequence[NamedTable], characters: int = MOST_CHARACTERS) -> str:
    """Tables are described in full for two thirds of the characters, and then in one line each."""
    parts, size = [_GUIDE], len(_GUIDE)
    for at, each in enumerate(tables):
        table = each.table
        place = place_in(each.file, table.place) if table.place else each.file
        notes = shortest(table.remarks, _REMARK_CHARACTERS).values()
        lines = [f"Table {each.name}: {place}; {table.count:,} rows"]
        lines += [f"Title or note: {' '.join(note.split())}" for note in notes]
        text = "\n".join(lines + describe_rows(table))
        if size + len(text) > characters * 2 // 3:
            columns = ", ".join(quoted(column.name) for column in table.columns)
            text = f"Table {each.name}: {each.label}; {table.count:,} rows of {columns}"
        if size + len(text) > characters:
            parts.append(f"{len(tables) - at:,} more tables, from {each.label} on, are not shown.")
            break
        parts.append(text)
        size += len(parts[-1])
    return "\n\n".join(parts) if tables else ""


def describe_rows(table: SqlTable) -> list[str]:
    """Returns lines on a table's columns, and some of its rows."""
    rows = table.rows if table.is_long else shown_rows(table.columns, table.rows)
    which = "All rows" if len(rows) == table.count else "The first, last and any marked rows"
    return [
        "Columns:",
        *(f"- {_column(column, len(rows) == table.count)}" for column in table.columns),
        f"{which} ({' | '.join(column.name for column in table.columns)}):",
        *(" | ".join(map(_cell, row)) for row in rows),
    ]


def shown_rows(columns: Sequence[SqlColumn], rows: Sequence[list[Cell]]) -> list[list[Cell]]:
    if len(rows) <= _ALL_ROWS:
        return list(rows)
    marks = [at for at, column in enumerate(columns) if column.name in (SUM_OF, MARKS)]
    marked = (n for n, row in enumerate(rows if marks else ()) if any(row[at] for at in marks))
    return [rows[n] for n in shown_positions(len(rows), marked)]


def shown_positions(count: int, marked: Iterable[int]) -> list[int]:
    """Returns which rows a description shows: the first, the last and some marked ones."""
    ends = [*range(_FIRST_ROWS), *range(count - _LAST_ROWS, count)]
    return sorted({*ends, *islice(marked, _MARKED_ROWS)})


def shortest(remarks: Sequence[str], characters: int) -> Mapping[int, str]:
    """Returns the shortest remarks that fit, by position, since a scale note is short."""
    kept, size = [], 0
    for at in sorted(range(len(remarks)), key=lambda at: len(remarks[at])):
        size += len(remarks[at]) + 1
        if size > characters:
            break
        kept.append(at)
    return {at: remarks[at] for at in sorted(kept)}


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _column(column: SqlColumn, all_shown: bool) -> str:
    unit = "percentages as fractions" if column.unit == "%" else column.unit and f"in {column.unit}"
    facts = [unit, ADDED.get(column.name, column.about)]
    if column.name in (SUM_OF, MARKS):
        facts.append(f"{column.distinct:,} different" * (not all_shown))
    elif not all_shown:
        facts += [_values(column), f"{column.nulls:,} NULL" * bool(column.nulls)]
    said = "; ".join(filter(None, facts))
    return f"{quoted(column.name)} {column.type}{': ' * bool(said)}{said}"


def _values(column: SqlColumn) -> str:
    is_text = column.type == "VARCHAR"
    if column.common and column.distinct <= (LISTED if is_text else _FEW_NUMBERS):
        return _counted(column.common)
    if is_text:
        return f"{column.distinct:,} different, such as {_counted(column.common[:3])}" * bool(
            column.common
        )
    return f"{_cell(column.low)} to {_cell(column.high)}"


def _counted(values: Iterable[tuple[Cell, int]]) -> str:
    return ", ".join(
        (f"'{_cell(value)}'" if isinstance(value, str) else _cell(value))
        + f" ×{count:,}" * (count > 1)
        for value, count in values
    )


def _cell(value: Cell) -> str:
    if isinstance(value, str):
        text = " ".join(value[: _CELL_CHARACTERS + 1].split())
        return text if len(value) <= _CELL_CHARACTERS else f"{text}…"
    if isinstance(value, float):
        return f"{value:.15g}"
    return "NULL" if value is None else json.dumps(value)
