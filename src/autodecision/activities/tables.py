"""Describes and queries the tables that are stored with a run."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from autodecision.activities.attached import all_attachments
from autodecision.documents.sql import run_query
from autodecision.documents.tables.description import (
    MOST_CHARACTERS,
    NamedTable,
    describe,
    name_tables,
)
from autodecision.errors import DamagedFile
from autodecision.schemas.documents import TABLE_ROWS, TABLES, Rows
from autodecision.schemas.runs import RunConfig
from autodecision.store.runs import RunFolder

_QUERIES = ThreadPoolExecutor(2, "query")
"""Each query has a process of its own, so only a few run at once."""


async def describe_tables(folder: RunFolder, config: RunConfig) -> str:
    """Returns what a model needs to write a query, or "" if the run has no table."""
    # A description that crowds the prompt would leave the model with no look-up of any kind.
    contexts = [each.context_tokens for each in config.casting.everyone if each.profile.looks_up]
    characters = min([MOST_CHARACTERS, *(each // 2 for each in contexts)])
    return describe([table for table, _ in await _stored_tables(folder, config)], characters)


async def query_tables(folder: RunFolder, config: RunConfig, sql: str) -> Rows:
    """Runs one SELECT. Raises `QueryRefused`, whose message is for the model that wrote it."""
    tables = []
    for each, path in await _stored_tables(folder, config):
        if each.table.is_long and each.name in sql.lower():
            if (parquet := await folder.store.get(folder.key(path))) is None:
                raise DamagedFile(f"{folder.location(path)} is missing.")
            tables.append(each._replace(table=each.table.model_copy(update={"parquet": parquet})))
        else:
            tables.append(each)
    return await asyncio.get_running_loop().run_in_executor(_QUERIES, run_query, tables, sql)


async def _stored_tables(folder: RunFolder, config: RunConfig) -> list[tuple[NamedTable, str]]:
    """Returns each table, with the path that holds its rows if it is long."""
    tables, paths = [], []
    for attachment in (each for each in await all_attachments(folder, config) if each.tables):
        stored = await folder.load(TABLES.at(number=attachment.number))
        for at, table in enumerate(stored.tables, start=1):
            tables.append((attachment.name, table))
            paths.append(TABLE_ROWS.at(number=attachment.number, table=at).path)
    return list(zip(name_tables(tables), paths, strict=True))
