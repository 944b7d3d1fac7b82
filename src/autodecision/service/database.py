"""The local Temporal server's SQLite file. Change it only while the server is stopped."""

import re
import sqlite3
from collections.abc import Collection
from contextlib import closing, suppress
from pathlib import Path

from autodecision.errors import ServiceUnavailable

DATABASE = "temporal.db"
DAMAGED = "temporal.db.damaged"

_COMPANIONS = ("-wal", "-shm", "-journal")
# The server makes its tables one by one, and never again once the file exists. This comes last.
_LAST_OF_SCHEMA = "executions_visibility_au"
_TASK_TABLES = ("timer_tasks", "transfer_tasks", "visibility_tasks", "tasks", "tasks_v2")
_TEXT_INDEXES = ("executions_visibility_fts_text", "executions_visibility_fts_keyword_list")


def set_aside_if_damaged(folder: Path) -> bool:
    """Returns True if the file was damaged. The server then makes a new one."""
    path = folder / DATABASE
    if damaged := path.exists() and _is_damaged(path):
        path.replace(folder / DAMAGED)
    if not path.exists():
        for suffix in _COMPANIONS:
            (folder / f"{DATABASE}{suffix}").unlink(missing_ok=True)
    return damaged


def knows_workflow(folder: Path, workflow_id: str) -> bool:
    """Says whether the file holds this workflow. It only reads, so the server may be running."""
    address, query = f"{(folder / DATABASE).as_uri()}?mode=ro", "executions WHERE workflow_id = ?"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as db:
        return bool(db.execute(f"SELECT 1 FROM {query} LIMIT 1", [workflow_id]).fetchone())
    return False


def compact(folder: Path, runs: Collection[str]) -> None:
    """Rewrites the file without what is left of these runs' deleted workflows."""
    ids = b"|".join(re.escape(name.encode()) for name in runs)
    # In every kind of task, the workflow's id is protobuf field 2 and its execution's is field 3.
    task = re.compile(rb"\x12[\x80-\xff]?[\x00-\x7f](?:%b)(?:/[^\x1a]*)?\x1a\x24" % ids)
    branch = re.compile(rb":(?:%b)(?:/[^:]*)?:" % ids)
    try:
        with closing(sqlite3.connect(folder / DATABASE, isolation_level=None)) as db:
            db.create_function("is_their_history", 1, lambda data: bool(branch.search(data)))
            # The server removes a history after its workflow, and may have been stopped in between.
            theirs = "SELECT tree_id FROM history_tree WHERE is_their_history(data)"
            for table in ("history_node", "history_tree"):
                db.execute(f"DELETE FROM {table} WHERE tree_id IN ({theirs})")
            db.create_function("is_theirs", 1, lambda data: bool(task.search(data)))
            # The server keeps a deleted workflow's timers until they are due, for up to 90 days.
            for table in _TASK_TABLES:
                db.execute(f"DELETE FROM {table} WHERE is_theirs(data)")
            db.execute("VACUUM")
            # They go by row numbers, which VACUUM may change.
            for index in _TEXT_INDEXES:
                db.execute(f"INSERT INTO {index}({index}) VALUES ('rebuild')")
            if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another program has it open")
    except sqlite3.Error as error:
        raise ServiceUnavailable(f"{folder / DATABASE} cannot be compacted: {error}.") from None


def _is_damaged(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path)) as db:
            whole = db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [_LAST_OF_SCHEMA])
            return not whole.fetchall() or db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",)
    except sqlite3.Error as error:
        # A full disk or a lock is no damage.
        return error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
