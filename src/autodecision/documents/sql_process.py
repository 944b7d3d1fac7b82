"""The process that checks and runs one query. `sql.run_query` starts it."""

import json
import math
import re
import sys
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

import duckdb

from autodecision.documents.sql import (
    MAX_CELL_CHARACTERS,
    MAX_RESULT_CHARACTERS,
    MAX_ROWS,
    MEMORY_MB,
    Answer,
    Query,
    QueryRefused,
)
from autodecision.documents.tables.database import add_rows, open_database
from autodecision.documents.tables.description import MARKS, ROW, SUM_OF, NamedTable, quoted
from autodecision.schemas.documents import Cell, Rows

Node = dict[str, Any]
Database = duckdb.DuckDBPyConnection
_MAKES_ROWS = ("range", "generate_series", "unnest")
_CLOCK_WORDS = re.compile(r"current_(?:date|time|timestamp)|localtime(?:stamp)?")
_READS_SURROUNDINGS = re.compile(
    r"(?:get_)?current_\w+|(?:pg|duckdb|pragma|txid|json_serialize|json_execute)_\w+|now|today"
    r"|transaction_timestamp|age|ago|getvariable|getenv|version|get_block_size|in_search_path"
    r"|reservoir_quantile"
)
"""DuckDB's catalog lists most random functions, but does not tell these from `year` or `+`."""
_ONE_SELECT = (
    "Send one SELECT statement. The tables cannot be changed, and nothing else can be run."
)
_DIGITS = 13
"""A long sum's later digits depend on the order of its terms."""


def main() -> None:
    query = Query.model_validate_json(sys.stdin.buffer.read())
    database = open_database(MEMORY_MB)
    _limit_process(query.seconds)
    try:
        reply = Answer(rows=answer(database, query))
    except QueryRefused as refusal:
        reply = Answer(refusal=str(refusal)[:MAX_CELL_CHARACTERS])
    sys.stdout.buffer.write(reply.model_dump_json().encode())


def answer(database: Database, query: Query) -> Rows:
    """Leaves the database locked, so it serves one query."""
    try:
        return _answer(database, query)
    except (duckdb.OutOfMemoryException, MemoryError):
        raise QueryRefused(
            f"The query was stopped: it needs over {MEMORY_MB} MB of memory."
            " Filter or group before you join or sort."
        ) from None
    except RecursionError:
        raise QueryRefused("The query is nested too deeply. Write it more simply.") from None
    except (duckdb.Error, OverflowError, ValueError) as error:
        raise QueryRefused(str(error)) from None


def _limit_process(seconds: int) -> None:
    """DuckDB's own limits do not reach into a single call of a function, such as `repeat`."""
    if sys.platform != "win32":
        import resource

        used = math.ceil(sum(resource.getrusage(resource.RUSAGE_SELF)[:2]))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (used + seconds, used + seconds))
        if sys.platform == "linux":
            resource.setrlimit(resource.RLIMIT_DATA, (2 * MEMORY_MB * 2**20,) * 2)


def _answer(database: Database, query: Query) -> Rows:
    tables = [NamedTable(*each) for each in query.tables]
    tree = _parse(database, query.sql)
    used = _check(database, tree, [each.name for each in tables])
    files = []
    for number, (name, _, table) in enumerate(tables):
        if name in used and table.is_long:
            files.append(f"{number}.parquet")
            database.execute(f"CREATE VIEW {quoted(name)} AS FROM '{files[-1]}'")
        elif name in used:
            add_rows(database, name, table.columns, table.rows)
    database.execute(
        f"SET allowed_paths = {files};"
        " SET python_enable_replacements = false; SET enable_external_access = false;"
        " SET lock_configuration = true"
    )
    result = database.sql(query.sql)
    columns = [name[:MAX_CELL_CHARACTERS] for name in result.columns]
    if _has_no_order(tree):
        result = result.order(", ".join(f"#{at}" for at in range(1, len(columns) + 1)))
    rows, truncated = _fitting(result.limit(MAX_ROWS + 1).fetchall())
    sources = [each for each in tables if each.name in used]
    return Rows(
        columns=columns,
        rows=rows,
        truncated=truncated,
        tables=[each.label for each in sources],
        notes=_notes(tree, sources),
    )


def _parse(database: Database, sql: str) -> Node:
    statements = database.extract_statements(sql)
    if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
        raise QueryRefused(_ONE_SELECT)
    [(text,)] = database.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()
    if (parsed := json.loads(text))["error"]:
        raise QueryRefused(_ONE_SELECT)
    tree: Node = parsed["statements"][0]["node"]
    return tree


def _nodes(
    tree: object, own: frozenset[str] = frozenset()
) -> Iterator[tuple[Node, frozenset[str]]]:
    """Yields each part of a query, with the names that WITH clauses around it define."""
    if isinstance(tree, dict):
        own |= {each["key"].lower() for each in tree.get("cte_map", {}).get("map", ())}
        yield tree, own
        tree = list(tree.values())
    for part in tree if isinstance(tree, list) else ():
        yield from _nodes(part, own)


def _check(database: Database, tree: Node, names: Sequence[str]) -> set[str]:
    """Returns the tables that a query uses. Raises if its result could depend on anything else."""
    volatile = "SELECT function_name FROM duckdb_functions() WHERE stability = 'VOLATILE'"
    varying = {name for (name,) in database.execute(volatile).fetchall()}
    known = f"The tables are {', '.join(names[:40])}{' and more' * (len(names) > 40)}."
    used = set()
    for node, own in _nodes(tree):
        kind, function = node.get("type"), node.get("function_name", "").lower()
        word = "".join(node.get("column_names", ())).lower() if kind == "COLUMN_REF" else ""
        if kind == "BASE_TABLE":
            name = node["table_name"].lower()
            if node["schema_name"] or (name not in own and name not in names):
                raise QueryRefused(
                    f"There is no table {node['table_name']}, and no file or address can be read."
                    f" {known}"
                )
            used.add(name)
        elif kind == "TABLE_FUNCTION" and node["function"].get("function_name") not in _MAKES_ROWS:
            raise QueryRefused(
                f"{node['function'].get('function_name')}() cannot be used: a query has no access"
                f" to files, the network or settings. {known}"
            )
        elif kind == "SHOW_REF" or str(kind).endswith("_QUERY_NODE"):
            raise QueryRefused(_ONE_SELECT)
        elif node.get("sample"):
            raise QueryRefused("A sample differs each time. Use ORDER BY and LIMIT.")
        elif (
            function in varying
            or _READS_SURROUNDINGS.fullmatch(function)
            or _CLOCK_WORDS.fullmatch(word)
        ):
            raise QueryRefused(
                f"{function or word} cannot be used: a query must give the same rows each time,"
                " so it has no clock, chance or settings. Write a date as DATE '2030-01-31'."
            )
    return used


def _has_no_order(tree: Node) -> bool:
    """Says whether the rows would come in the order of a hash table, which a version may change."""
    modifiers = {each["type"] for each in tree["modifiers"]}
    return "ORDER_MODIFIER" not in modifiers and bool(
        tree.get("group_expressions")
        or tree.get("aggregate_handling") == "FORCE_AGGREGATES"
        or "DISTINCT_MODIFIER" in modifiers
        or (tree["type"] == "SET_OPERATION_NODE" and not tree["setop_all"])
        or tree.get("from_table", {}).get("type") == "JOIN"
    )


def _notes(tree: Node, tables: Sequence[NamedTable]) -> list[str]:
    """Names what a sum over whole tables has taken in, so that it is not counted unseen."""
    nodes = [node for node, _ in _nodes(tree)]
    named = {name.lower() for node in nodes for name in node.get("column_names", ())}
    if not any(node.get("function_name", "").lower() in ("sum", "avg") for node in nodes):
        return []
    chooses = any(node.get("where_clause") or node.get("filter") for node in nodes)
    notes = []
    for each in tables:
        for column in each.table.columns:
            rows = f"{each.table.count - column.nulls:,} of the rows of {each.name}"
            if column.name == SUM_OF and not (chooses and {SUM_OF, ROW} & named):
                notes.append(
                    f"{rows} equal the sum of other rows (see {SUM_OF})."
                    " If they are totals and the query takes them in, it counts figures twice."
                )
            elif column.name == MARKS and MARKS not in named:
                notes.append(f"{rows} have a comment, a struck or a merged figure (see {MARKS}).")
    return notes


def _fitting(found: Sequence[Sequence[object]]) -> tuple[list[list[Cell]], bool]:
    """Returns the rows that fit the limits, and whether anything was left out."""
    rows: list[list[Cell]] = []
    size, cut = 0, False
    for values in found[:MAX_ROWS]:
        row = list(map(_cell, values))
        for at, cell in enumerate(row):
            if isinstance(cell, str) and len(cell) > MAX_CELL_CHARACTERS:
                row[at], cut = f"{cell[:MAX_CELL_CHARACTERS]}…", True
        size += sum(len(str(cell)) + 1 for cell in row)
        if size > MAX_RESULT_CHARACTERS:
            break
        rows.append(row)
    return rows, cut or len(rows) < len(found)


def _cell(value: object) -> Cell:
    if isinstance(value, float | Decimal):
        if not math.isfinite(value):
            return None
        whole = len(str(abs(int(value))))
        number = float(f"{float(value):.{max(_DIGITS, min(whole + 2, 15))}g}")
        return int(number) if number.is_integer() and abs(number) < 1e15 else number
    if isinstance(value, list | tuple | dict):
        return json.dumps(_with_text_keys(value), default=_cell, ensure_ascii=False)
    return value if value is None or isinstance(value, str | int) else str(value)


def _with_text_keys(value: object) -> object:
    """A map's keys may be dates or decimals, as `histogram` gives, and JSON takes neither."""
    if isinstance(value, dict):
        return {str(key): _with_text_keys(each) for key, each in value.items()}
    return list(map(_with_text_keys, value)) if isinstance(value, list | tuple) else value


if __name__ == "__main__":
    main()
