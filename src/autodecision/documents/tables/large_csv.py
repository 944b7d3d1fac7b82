"""A large CSV, which DuckDB reads and converts, with the same result as for a small one.

Cells that differ only in their digits, such as `1.234,50 €` and `7.891,20 €`, have one shape. The
usual readers of numbers and dates read the first cell of each shape, and DuckDB treats the others
alike. So what a cell means is decided in one place, whatever the size of its file.
"""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb

from autodecision.documents.contents import Contents
from autodecision.documents.limits import MAX_CELLS, check_cells
from autodecision.documents.tables.columns import SAMPLE, mostly, read_column
from autodecision.documents.tables.database import add_rows, scratch_database, to_parquet
from autodecision.documents.tables.dates import holds_day_counts, moments
from autodecision.documents.tables.delimited import PADDING, delimited_sheets, delimiter_of
from autodecision.documents.tables.description import (
    ROW,
    SUM_OF,
    quoted,
    shown_positions,
)
from autodecision.documents.tables.numbers import readings
from autodecision.documents.tables.sheet import MISSING, Row, Sheet
from autodecision.documents.tables.sql_table import (
    SHORT_ROWS,
    Values,
    adds_up,
    summarize,
    typed,
    unique_names,
)
from autodecision.documents.tables.sums import span_texts, sum_rows
from autodecision.documents.tables.writing import write_description
from autodecision.errors import BadInput
from autodecision.schemas.documents import SqlColumn, SqlTable, SqlType

Database = duckdb.DuckDBPyConnection
_END = 200_000
"""How many characters at each end of the file are searched for its titles, header and footers."""
_SHAPELESS = "[0-9][eE][-+−–－]?[0-9]|[０-９]"
"""A number with an exponent or wide digits is a shape of its own."""
_ENDS_PADDED = " OR ".join(f"suffix(c, '{mark}')" for mark in PADDING)
_MACROS = rf"""
CREATE MACRO is_missing(c) AS strlen(c) < 8 AND lower(c) IN {tuple(sorted(MISSING))};
CREATE MACRO trimmed(c) AS if(
    ord(c) IN {tuple(map(ord, PADDING))} OR {_ENDS_PADDED},
    trim(c, '{PADDING}'),
    c
);
CREATE MACRO unwrapped(c) AS if(starts_with(c, '="') AND ends_with(c, '"'), c[3:-2], c);
CREATE MACRO digits(c) AS regexp_replace(c, '[^0-9]+', '', 'g');
CREATE MACRO seconds(c) AS
    coalesce(try_cast(regexp_extract(c, ':([0-5]\d)', 1) AS INT) * 60, 0)
    + coalesce(try_cast(regexp_extract(c, ':[0-5]\d:([0-5]\d)', 1) AS INT), 0);
CREATE MACRO number_shape(c) AS
    if(regexp_matches(c, '{_SHAPELESS}'), c, translate(c, '23456789', '11111111'));
CREATE MACRO date_shape(c) AS if(
    contains(c, ':'),
    regexp_replace(c, ':[0-5]\d(:[0-5]\d([.,]\d+)?)?', ':') || (seconds(c) = 0),
    c
);
CREATE MACRO day_count_shape(c) AS c;
CREATE MACRO text_shape(c) AS
    if(is_missing(c), '', if(strlen(c) < 6 AND lower(c) IN ('true', 'false'), lower(c), 'text'));
"""


def read_large_csv(text: str, file: str) -> Contents | None:
    """Returns None unless the file is one table of unbroken rows."""
    if not (found := _outline(text, file)):
        return None
    sheet, start, end = found
    with scratch_database() as (database, folder):
        database.execute(_MACROS)
        if not _load(database, folder, sheet, text, start, end):
            return None
        table = _convert(database, folder, sheet)
    contents = Contents()
    write_description(sheet, table, contents)
    return contents


def _outline(text: str, file: str) -> tuple[Sheet, int, int] | None:
    """Returns the table that the file's two ends make, and where its rows start and end."""
    head = text[: text.find("\n", _END) + 1]
    tail = text[text.rfind("\n", 0, -_END) + 1 :]
    # Neither cut may fall inside a cell.
    while head.count('"') % 2:
        head = head[: head.rfind("\n", 0, head.rfind('"')) + 1]
    while tail.count('"') % 2:
        tail = tail[tail.find('"') :].partition("\n")[2]
    if text.startswith("```") or len(head) + len(tail) >= len(text):
        return None
    try:
        sheets = delimited_sheets(head + tail, file)
    except BadInput:
        return None
    above = head.count("\n")
    if len(sheets) != 1 or not sheets[0].rows:
        return None
    [sheet] = sheets
    first, last = sheet.rows[0], sheet.rows[-1]
    if not first.line <= above < last.line:
        return None
    start = len(head) - len(head.split("\n", first.line - 1)[-1])
    footer = min((row.line for row in sheet.remarks if row.line > last.line), default=0)
    body = "\n".join(tail.split("\n")[: footer - above - 1]) if footer else tail
    kept = body.rstrip(PADDING)
    return sheet, start, len(text) - len(tail) + len(kept)


def _load(database: Database, folder: Path, sheet: Sheet, text: str, start: int, end: int) -> bool:
    """Fills the table `cells`. Says whether the rows are such that DuckDB reads them as we do."""
    delimiter, path = delimiter_of(text), folder / "rows.csv"
    lines = text.count("\n", start, end) + 1
    with path.open("w", encoding="utf-8", errors="replace", newline="") as rows:
        for at in range(start, end, 2**20):
            rows.write(text[at : min(end, at + 2**20)])
    with path.open(encoding="utf-8", newline="") as rows:
        width = max(len(next(csv.reader(rows, delimiter=delimiter))), len(sheet.columns))
    names = [f"c{at}" for at in range(width)]
    own = names[: len(sheet.columns)]
    has_quotes = '"' in text
    cell = "unwrapped(trimmed({}))" if has_quotes else "trimmed({})"
    cells = ", ".join(f"coalesce({cell.format(name)}, '') AS {name}" for name in names)
    breaks = " + ".join(
        f"if(contains({name}, chr(10)), len(string_split({name}, chr(10))) - 1, 0)"
        for name in names
        if has_quotes
    )
    try:
        database.execute(
            f"CREATE TABLE cells AS SELECT {cells}, {breaks or 0} AS breaks FROM read_csv($path,"
            " delim = $delimiter, quote = '\"', escape = '\"', header = false, auto_detect = false,"
            " null_padding = true, parallel = false, buffer_size = 4000000,"
            f" columns = {dict.fromkeys(names, 'VARCHAR')})"
            f" LIMIT {MAX_CELLS // width + 1}",
            {"path": str(path), "delimiter": delimiter},
        )
    except duckdb.InvalidInputException:
        return False
    rest_is_blank = " AND ".join(f"{name} = ''" for name in own[1:] if len(own) > 2)
    irregular = [
        " AND ".join(f"{name} = ''" for name in own),
        f"c0 <> '' AND {rest_is_blank}" if rest_is_blank else "false",  # A section's label.
        "c0 = $1" if len(own) == 1 else "c0 = $1 OR (c0 = '' AND c1 = $2)",  # The header again.
        # DuckDB does not see a quotation mark that follows spaces.
        *(f"starts_with({name}, '\"')" for name in own),
        *(f"{name} <> ''" for name in names[len(own) :]),
    ]
    [(count, broken, odd)] = database.execute(
        f"SELECT count(*), sum(breaks), count_if({' OR '.join(irregular)}) FROM cells",
        sheet.columns[:2],
    ).fetchall()
    check_cells(sheet.rows[0].line + count + broken - 1, count * width, sheet.file)
    earlier = "sum(breaks) OVER (ROWS UNBOUNDED PRECEDING) - breaks" if broken else "0"
    database.execute(
        f"CREATE TABLE lines AS SELECT ({sheet.rows[0].line} + rowid + {earlier})::BIGINT AS v"
        " FROM cells"
    )
    [top] = database.execute(f"SELECT {', '.join(own)} FROM cells LIMIT 1").fetchall()
    is_regular = not odd and count + broken == lines and list(top) == sheet.rows[0].cells
    return is_regular and count > SHORT_ROWS


def _convert(database: Database, folder: Path, sheet: Sheet) -> SqlTable:
    indexes = range(len(sheet.columns))
    samples = [_sample(database, f"c{at}") for at in indexes]
    kinds = [_kind(sheet, at, samples[at]) for at in indexes]
    for at, kind in enumerate(kinds):
        database.execute(
            f"CREATE TABLE shapes{at} AS SELECT {kind}_shape(c{at}) AS shape FROM cells;"
            f"CREATE TABLE firsts{at} AS SELECT shape, min(rowid) AS n FROM shapes{at} GROUP BY 1"
        )
    firsts = " UNION ".join(f"SELECT n FROM firsts{at}" for at in indexes)
    found = database.execute(
        f"SELECT cells.rowid, v, {', '.join(f'c{at}' for at in indexes)}"
        f" FROM cells JOIN lines ON cells.rowid = lines.rowid WHERE cells.rowid IN ({firsts})"
        " ORDER BY 1"
    ).fetchall()
    examples = replace(sheet, rows=[Row(line, cells) for _, line, *cells in found])
    own, sources = [], ["lines"]
    for at in indexes:
        texts = [row.cells[at] for row in examples.rows]
        column = read_column(examples, at, samples[at])
        for part, values in enumerate(typed(column, texts)):
            sources.append(f"values{at}_{part}")
            shapes = [
                [row[0], text, value, _power(text, value)]
                for row, text, value in zip(found, texts, values.values, strict=True)
            ]
            kind = "added" if part else column.kind
            value = _value(f"c{at}", values, kind)
            _fill(database, sources[-1], at, value, shapes if kind != "text" else [])
            own.append(values)
        database.execute(f"DROP TABLE shapes{at}")
    database.execute("DROP TABLE cells")
    names = unique_names([each.name for each in own])
    own = [
        Values(ROW, "BIGINT", []),
        *(v._replace(name=n) for v, n in zip(own, names, strict=True)),
    ]
    columns = [_summary(database, *each) for each in zip(sources, own, strict=True)]
    if marked := _mark_sums(database, sources, columns):
        sources.append("sums")
        columns.append(_summary(database, "sums", Values(SUM_OF, "VARCHAR", [])))
    return _table(database, folder, sheet, sources, columns, marked)


def _sample(database: Database, cell: str) -> list[str]:
    present = f"FROM cells WHERE NOT is_missing({cell})"
    [(count,)] = database.execute(f"SELECT count(*) {present}").fetchall()
    step = count // SAMPLE + 1
    found = database.execute(
        f"SELECT {cell} {present} QUALIFY (row_number() OVER () - 1) % {step} = 0"
    ).fetchall()
    return [text for (text,) in found]


def _kind(sheet: Sheet, index: int, sample: Sequence[str]) -> str:
    """Says which shapes tell a column's cells apart."""
    if holds_day_counts(sheet, index):
        return "day_count"
    if mostly([readings(text) for text in sample]):
        return "number"
    return "date" if mostly([moments(text) for text in sample]) else "text"


def _power(text: str, value: object) -> str | None:
    """Returns what gives a number's bare digits their size: `e-2` for `12.50`."""
    if not isinstance(value, int | float) or not value or re.search(_SHAPELESS, text):
        return None
    digits = int(re.sub("[^0-9]", "", text) or 0)
    return f"e{round(math.log10(abs(value) / digits))}" if digits else None


def _value(cell: str, values: Values, kind: str) -> str:
    """Returns the SQL that gives a cell's value from the first cell of its shape."""
    if kind == "number":
        own = f"(digits({cell}) || power)::DOUBLE * sign(value::DOUBLE)"
        value = (
            "CASE WHEN power IS NULL THEN value::DOUBLE"
            f" WHEN try_cast(text AS DOUBLE) = value::DOUBLE THEN {cell}::DOUBLE ELSE {own} END"
        )
    elif values.type == "TIMESTAMP":
        value = f"value::TIMESTAMP + to_seconds(seconds({cell}) - seconds(text))"
    elif kind == "text":
        is_truth = values.type == "BOOLEAN"
        value = f"if(is_missing({cell}), NULL, {cell})" if is_truth else f"nullif({cell}, '')"
    else:
        value = f"if(value = text, {cell}, value)" if kind == "added" else "value"
    return f"({value})::{values.type}"


def _fill(database: Database, name: str, at: int, value: str, shapes: list[list[Any]]) -> None:
    if not shapes:
        database.execute(f"CREATE TABLE {name} AS SELECT {value} AS v FROM cells")
        return
    columns = [SqlColumn(name=each, type="VARCHAR") for each in ("n", "text", "value", "power")]
    add_rows(database, "examples", columns, shapes)
    database.execute(
        f"CREATE OR REPLACE TABLE known AS FROM firsts{at} f JOIN examples e ON f.n = e.n::BIGINT;"
        f"CREATE TABLE {name} AS SELECT {value} AS v"
        f" FROM (SELECT cells.rowid AS position, c{at}, shape FROM cells"
        f" POSITIONAL JOIN shapes{at}) JOIN known USING (shape) ORDER BY position"
    )


def _plain(name: str, kind: str) -> str:
    return f"{name}::VARCHAR" if kind in ("DATE", "TIMESTAMP") else name


def _values_in(database: Database, source: str, kind: SqlType) -> list[Any]:
    query = f"SELECT {_plain('v', kind)} AS v FROM {source}"
    return list(database.sql(query).fetchnumpy()["v"].tolist())


def _summary(database: Database, source: str, column: Values) -> SqlColumn:
    """Only one column's values are in memory at a time."""
    return summarize(column._replace(values=_values_in(database, source, column.type)))


def _mark_sums(
    database: Database, sources: Sequence[str], columns: Sequence[SqlColumn]
) -> list[int]:
    """Fills the table `sums`, and returns the positions of the rows that are sums."""
    figures = [at for at, each in enumerate(columns) if at and adds_up(each.type, each.unit)]
    if not figures:
        return []
    at = max(figures[::-1], key=lambda at: columns[at].distinct)
    if not (sums := sum_rows([_values_in(database, sources[at], columns[at].type)])):
        return []
    texts = span_texts(sums, _values_in(database, "lines", "BIGINT"))
    named = [SqlColumn(name="n", type="BIGINT"), SqlColumn(name="span", type="VARCHAR")]
    add_rows(database, "spans", named, list(texts.items()))
    database.execute(
        "CREATE TABLE sums AS SELECT span AS v FROM lines LEFT JOIN spans ON n = lines.rowid"
        " ORDER BY lines.rowid"
    )
    return list(texts)


def _table(
    database: Database,
    folder: Path,
    sheet: Sheet,
    sources: Sequence[str],
    columns: list[SqlColumn],
    marked: Sequence[int],
) -> SqlTable:
    count = columns[0].distinct
    named = (f"{at}.v AS {quoted(each.name)}" for at, each in zip(sources, columns, strict=True))
    query = f"SELECT {', '.join(named)} FROM {' POSITIONAL JOIN '.join(sources)}"
    shown = shown_positions(count, marked)
    cells = [
        database.execute(
            f"SELECT {_plain('v', each.type)} FROM {source} WHERE rowid IN {shown} ORDER BY rowid"
        ).fetchall()
        for source, each in zip(sources, columns, strict=True)
    ]
    return SqlTable(
        remarks=sheet.remark_texts(),
        columns=columns,
        count=count,
        rows=[[cell for (cell,) in row] for row in zip(*cells, strict=True)],
        is_long=True,
        parquet=to_parquet(database, query, folder).read_bytes(),
    )
