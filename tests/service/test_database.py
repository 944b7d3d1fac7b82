import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

from autodecision.service.database import DATABASE, compact

RECORDED = Path(__file__).parents[1] / "compatibility" / "format-1-unfinished.zip"


def test_a_history_that_the_server_had_no_time_to_remove_goes_too(tmp_path):
    with zipfile.ZipFile(RECORDED) as home:
        (tmp_path / DATABASE).write_bytes(home.read(f"home/service/{DATABASE}"))

    def workflows_with_a_history():
        query = """SELECT DISTINCT workflow_id FROM executions
                   JOIN history_node ON history_node.tree_id = executions.run_id"""
        with closing(sqlite3.connect(tmp_path / DATABASE)) as db:
            return {name for (name,) in db.execute(query)}

    before = workflows_with_a_history()
    gone = min(before)
    compact(tmp_path, [gone])
    assert workflows_with_a_history() == {each for each in before if each.split("/")[0] != gone}
