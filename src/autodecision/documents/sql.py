"""Runs a model's query on a run's tables, in a process that can be stopped whatever it does."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from autodecision.documents.tables.description import NamedTable
from autodecision.schemas.base import Record
from autodecision.schemas.documents import Rows, SqlTable

SECONDS = 20
"""Of CPU time where the system can limit that, so that a busy machine stops no query."""
MEMORY_MB = 400
MAX_ROWS = 200
MAX_CELL_CHARACTERS = 2000
MAX_RESULT_CHARACTERS = 40_000
_MAX_QUERY_CHARACTERS = 20_000
_PATIENCE = 4
_SYSTEM_VARIABLES = ("SYSTEMROOT", "LD_LIBRARY_PATH", "LANG", "LC_ALL", "LC_CTYPE")


class QueryRefused(Exception):
    """The message tells a model why, and how to mend its query."""


class Query(Record):
    """What the process is sent. A long table's rows are in POSITION.parquet in its folder."""

    sql: str
    tables: list[tuple[str, str, SqlTable]]
    seconds: int


class Answer(Record):
    rows: Rows | None = None
    refusal: str = ""


def run_query(tables: Sequence[NamedTable], sql: str, *, seconds: int = SECONDS) -> Rows:
    """Blocks until the query ends. The same query on the same tables gives the same rows."""
    if not tables:
        raise QueryRefused("This run has no tables to query.")
    if len(sql) > _MAX_QUERY_CHARACTERS:
        raise QueryRefused(f"The query is over {_MAX_QUERY_CHARACTERS:,} characters. Shorten it.")
    sql = sql.encode(errors="replace").decode()
    # DuckDB's parser says later which of the tables that the text names are used.
    sent = [
        each if each.name in sql.lower() else each._replace(table=SqlTable(columns=[], count=0))
        for each in tables
    ]
    with tempfile.TemporaryDirectory(prefix="autodecision-") as folder:
        for number, each in enumerate(sent):
            if each.table.is_long:
                Path(folder, f"{number}.parquet").write_bytes(each.table.parquet)
        answer = _ask(Query(sql=sql, tables=list(sent), seconds=seconds), folder)
    if answer.rows is None:
        raise QueryRefused(answer.refusal)
    return answer.rows


def _ask(query: Query, folder: str) -> Answer:
    variables = {name: os.environ[name] for name in _SYSTEM_VARIABLES if name in os.environ}
    variables |= {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "OPENBLAS_NUM_THREADS": "1",
        "TZ": "UTC",
    }
    stopped = Answer(
        refusal=f"The query was stopped: it took over {query.seconds} seconds or {MEMORY_MB} MB."
        " Filter or group before you join, and give each join and recursion a condition."
    )
    try:
        ended = subprocess.run(
            [sys.executable, "-m", "autodecision.documents.sql_process"],
            input=query.model_dump_json().encode(),
            capture_output=True,
            cwd=folder,
            env=variables,
            timeout=(query.seconds + 10) * _PATIENCE,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return stopped
    if ended.returncode == 1:  # Python's own failure, which is no fault of the query.
        raise RuntimeError(f"The query's process failed: {ended.stderr.decode(errors='replace')}")
    return stopped if ended.returncode else Answer.model_validate_json(ended.stdout)
