"""Tables go with a run: they are queried from its store alone, sealed, exported and deleted."""

import asyncio
from pathlib import Path

import pytest

from autodecision.activities.tables import describe_tables, query_tables
from autodecision.documents.sql import QueryRefused
from autodecision.errors import DamagedFile
from autodecision.schemas.brief import SEAL
from autodecision.schemas.loop.requests import Quick
from autodecision.schemas.runs import CONFIG
from autodecision.store.folder import FolderStore
from autodecision.store.runs import RunFolder

QUERY = "SELECT plan, sum(amount * rate) FROM t1_ledger JOIN t2_rates USING (plan) GROUP BY plan"


def test_a_runs_tables(world, command, tmp_path):
    ledger, rates = tmp_path / "ledger.csv", tmp_path / "rates.csv"
    ledger.write_text("plan,amount\n" + "A,0.10\nB,7\n" * 300)
    rates.write_text("plan,rate\nB,50%\nA,10%\n")
    name = world.finish(Quick(question="Should we cut prices?", context=[ledger, rates])).name
    ledger.unlink()
    rates.unlink()

    command("export", archive := str(tmp_path / "all.zip"))
    command("delete", name, "--yes")
    assert not list(Path(world.folder).rglob("*.parquet"))
    command("import", archive)
    [rows] = Path(world.folder).rglob("*.parquet")

    async def check():
        folder = RunFolder(FolderStore(rows.parents[3]), name)
        config = await folder.load(CONFIG)
        sealed = (await folder.load(SEAL)).sha256
        assert {"documents/1.1.parquet", "documents/2.tables.json"} <= sealed.keys()
        assert "Table t1_ledger: ledger.csv; 600 rows" in await describe_tables(folder, config)
        found = await query_tables(folder, config, QUERY)
        assert (found.rows, found.tables) == ([["A", 3], ["B", 1050]], ["ledger.csv", "rates.csv"])

        # Format 1 counted no tables.
        older = [each.model_copy(update={"tables": 0}) for each in config.attachments]
        released = config.model_copy(update={"attachments": older})
        assert await describe_tables(folder, released) == ""
        with pytest.raises(QueryRefused, match="no tables"):
            await query_tables(folder, released, "SELECT 1")

        rows.unlink()
        with pytest.raises(DamagedFile, match=r"1\.1\.parquet is missing"):
            await query_tables(folder, config, QUERY)

    asyncio.run(check())
