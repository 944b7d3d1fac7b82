"""A table as queries see it: typed columns, and added ones for what those cannot hold."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from autodecision.documents.tables.columns import Column
from autodecision.documents.tables.description import ADDED, LISTED, MARKS, ROW, SUM_OF, shown_rows
from autodecision.documents.tables.marks import indent, indent_levels, repeats_figure, row_marks
from autodecision.documents.tables.sheet import Amount, RichCell, Sheet, StoredNumber, filled
from autodecision.documents.tables.sums import span_texts, sum_rows
from autodecision.schemas.documents import SqlColumn, SqlTable, SqlType

SHORT_ROWS = 200
_SHORT_CELLS = 4000
_LARGEST_WHOLE = 10**15


class Values(NamedTuple):
    """A column's typed values."""

    name: str
    type: SqlType
    values: list[Any]
    unit: str = ""
    about: str = ""


def sql_table(sheet: Sheet, columns: Sequence[Column]) -> SqlTable:
    count, lines = len(sheet.rows), [row.line for row in sheet.rows]
    is_long = count > SHORT_ROWS or (count > SHORT_ROWS / 4 and count * len(columns) > _SHORT_CELLS)
    own = [
        each
        for at, column in enumerate(columns)
        for each in typed(column, [row.cells[at] for row in sheet.rows])
    ]
    levels = indent_levels(sheet)
    indents = [levels.get(indent(row), 0) for row in sheet.rows] if len(levels) > 1 else []
    figures = [each.values for each in own if adds_up(each.type, each.unit)]
    if is_long and figures:
        figures = [max(figures[::-1], key=lambda values: len(set(values) - {None}))]
    sums = span_texts(sum_rows(figures), lines)
    # In a long table of two columns, a label alone on its row only lacks its figure.
    may_have_sections = figures and len(columns) > 1 + is_long
    added = [
        Values("_section", "VARCHAR", _sections(sheet) if may_have_sections else []),
        Values("_indent", "BIGINT", indents),
        Values(
            MARKS, "VARCHAR", [row_marks(row, at, columns) for at, row in enumerate(sheet.rows)]
        ),
        Values(SUM_OF, "VARCHAR", list(map(sums.get, range(count)))),
    ]
    whole = [Values(ROW, "BIGINT", lines), *own, *(each for each in added if any(each.values))]
    names = unique_names([each.name for each in own])
    whole[1 : len(own) + 1] = [each._replace(name=n) for each, n in zip(own, names, strict=True)]
    described = list(map(summarize, whole))
    rows = [list(row) for row in zip(*(each.values for each in whole), strict=True)]
    packed = b""
    if is_long:
        from autodecision.documents.tables.database import parquet_of

        packed, rows = parquet_of(described, rows), shown_rows(described, rows)
    return SqlTable(
        place=sheet.place,
        remarks=sheet.remark_texts(),
        columns=described,
        count=count,
        rows=rows,
        is_long=is_long,
        parquet=packed,
    )


def typed(column: Column, texts: Sequence[str]) -> list[Values]:
    """Returns a column's values, then its units if they are mixed, then any words among them."""
    name, cells = column.name, column.cells
    if column.kind == "text":
        is_truth = any(isinstance(cell, bool) for cell in cells)
        return [Values(name, "BOOLEAN" if is_truth else "VARCHAR", cells)]
    found = _numbers(column, texts) if column.kind == "number" else [_dates(column)]
    words = [
        cell if value is None and isinstance(cell, str) else None
        for cell, value in zip(cells, found[0].values, strict=True)
    ]
    about = f"what stands there in place of a {column.kind}"
    return found + [Values(f"{name} (text)", "VARCHAR", words, about=about)] * any(words)


def adds_up(kind: SqlType, unit: str) -> bool:
    return kind in ("BIGINT", "DOUBLE") and unit != "%"


def unique_names(names: Iterable[str]) -> list[str]:
    """Renames columns that SQL, which ignores case, would take for another or for an added one."""
    taken, unique = {*ADDED, "rowid"}, []
    for wanted in names:
        name = base = wanted.replace("\0", "")
        number = 1
        while name.lower() in taken or not name:
            number += 1
            name = f"{base} ({number})"
        taken.add(name.lower())
        unique.append(name)
    return unique


def _numbers(column: Column, texts: Sequence[str]) -> list[Values]:
    amounts = [
        None
        if not isinstance(cell, Amount)
        or (isinstance(text, RichCell) and repeats_figure(text, cell))
        else cell
        for cell, text in zip(column.cells, texts, strict=True)
    ]
    values = [each and each.value for each in amounts]
    is_whole = all(isinstance(each, int) and abs(each) < _LARGEST_WHOLE for each in values if each)
    kind: SqlType = "BIGINT" if is_whole else "DOUBLE"
    written = (
        f"the source's {text[:60]} is {StoredNumber.of(each.value)} here"
        for text, each in zip(texts, amounts, strict=True)
        if each and not text.lstrip("-").replace(".", "", 1).isdecimal()
    )
    about, units = next(written, ""), {each.unit for each in amounts if each}
    # Accounts often put a currency's sign on their first row only.
    if len(units) <= 1 or (len(units - {""}) == 1 and "%" not in units):
        return [Values(column.name, kind, values, max(units, default=""), about)]
    unit_column = f"{column.name} (unit)"
    return [
        Values(column.name, kind, values, about=f"in mixed units, which {unit_column} gives"),
        Values(
            unit_column,
            "VARCHAR",
            [(each and each.unit) or None for each in amounts],
            about="where it is %, the value is a fraction" * ("%" in units),
        ),
    ]


def _dates(column: Column) -> Values:
    read = {cell: _moment(cell) for cell in set(column.cells)}
    if all(len(str(cell)) == len("2000-01-01") for cell, moment in read.items() if moment):
        return Values(column.name, "DATE", [read[cell] and cell for cell in column.cells])
    zoned = any(moment and moment.tzinfo for moment in read.values())
    texts = {
        cell: str(moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment)
        for cell, moment in read.items()
        if moment
    }
    about = "times with a zone are given in UTC" * zoned
    return Values(column.name, "TIMESTAMP", list(map(texts.get, column.cells)), about=about)


def _moment(cell: object) -> datetime | None:
    try:
        return datetime.fromisoformat(cell) if isinstance(cell, str) and cell[4:5] == "-" else None
    except ValueError:
        return None


def _sections(sheet: Sheet) -> list[str | None]:
    """Returns for each row the latest label that stood alone on its row."""
    sections: list[str | None] = []
    latest = None
    for row in sheet.rows:
        if row.cells[0] and filled(row.cells) == 1:
            latest = str(row.cells[0])
        sections.append(latest)
    return sections


def summarize(column: Values) -> SqlColumn:
    """Returns the counts and the range by which a column is described to a model."""
    counts = Counter(column.values)
    nulls = counts.pop(None, 0)
    return SqlColumn(
        name=column.name,
        type=column.type,
        unit=column.unit,
        about=column.about,
        nulls=nulls,
        distinct=len(counts),
        low=min(counts, default=None) if column.type != "VARCHAR" else None,
        high=max(counts, default=None) if column.type != "VARCHAR" else None,
        common=counts.most_common(LISTED) if column.name != ROW else [],
    )
