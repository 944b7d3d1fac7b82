"""Moving rows in and out of DuckDB."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb

from autodecision.documents.tables.description import quoted
from autodecision.schemas.documents import Cell, SqlColumn

_BATCH = 20_000


def open_database(megabytes: int, spill_to: str = "") -> duckdb.DuckDBPyConnection:
    """With one thread, rows come in one order and sums are added in one order."""
    database = duckdb.connect(
        config={
            "threads": 1,
            "memory_limit": f"{megabytes}MB",
            "temp_directory": spill_to,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
    )
    database.execute("SET enable_progress_bar = false")
    return database


@contextmanager
def scratch_database() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """Gives a database for our own statements, and a folder that goes away with it."""
    with (
        tempfile.TemporaryDirectory(prefix="autodecision-") as folder,
        open_database(200, folder) as database,
    ):
        yield database, Path(folder)


def add_rows(
    database: duckdb.DuckDBPyConnection,
    name: str,
    columns: Sequence[SqlColumn],
    rows: Sequence[Sequence[Cell]],
) -> None:
    """Creates a table. Its rows go in as JSON, which is far quicker than as parameters."""
    types = ", ".join(f"{quoted(column.name)} {column.type}" for column in columns)
    database.execute(f"CREATE OR REPLACE TABLE {quoted(name)} ({types})")
    cells = ", ".join(f"cells[{at}]" for at in range(1, len(columns) + 1))
    for start in range(0, len(rows), _BATCH):
        batch = json.dumps(rows[start : start + _BATCH], ensure_ascii=False)
        database.execute(
            f"INSERT INTO {quoted(name)} SELECT {cells}"
            """ FROM (SELECT unnest(from_json(?, '[["VARCHAR"]]')) AS cells)""",
            [batch.encode(errors="replace").decode()],
        )


def to_parquet(database: duckdb.DuckDBPyConnection, query: str, folder: Path) -> Path:
    file = folder / "rows.parquet"
    database.execute(f"COPY ({query}) TO ? (FORMAT parquet, COMPRESSION zstd)", [str(file)])
    return file


def parquet_of(columns: Sequence[SqlColumn], rows: Sequence[Sequence[Cell]]) -> bytes:
    with scratch_database() as (database, folder):
        add_rows(database, "t", columns, rows)
        return to_parquet(database, "FROM t", folder).read_bytes()
