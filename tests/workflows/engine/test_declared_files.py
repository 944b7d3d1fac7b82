"""The check that holds each step to its `reads` and `writes` can fail."""

from dataclasses import replace

import pytest

from autodecision import worker
from autodecision.schemas.case import CASE
from autodecision.schemas.debate import ARGUE, REBUT
from autodecision.schemas.loop.hypotheses import HYPOTHESES
from autodecision.schemas.loop.requests import Quick
from autodecision.schemas.loop.steps import HYPOTHESIZE
from autodecision.schemas.steps import LEDGER_ENTRY
from autodecision.store.folder import FolderStore
from autodecision.store.runs import RunFolder
from tests.support.declared_files import DeclaredFolder
from tests.support.world import open_world


@pytest.mark.parametrize(
    ("verb", "file"), [("reads", CASE), ("writes", HYPOTHESES.at(iteration=1))]
)
def test_a_file_that_a_step_does_not_declare_fails_the_test(
    tmp_path, temporal_address, monkeypatch, verb, file
):
    silent = replace(HYPOTHESIZE, **{verb: ()})
    steps = [
        replace(e, step=silent) if e.step is HYPOTHESIZE else e for e in worker.implementations()
    ]
    monkeypatch.setattr(worker, "implementations", lambda: steps)
    with (
        pytest.raises(AssertionError, match=f"hypothesize {verb} {file.path} undeclared"),
        open_world(tmp_path, address=temporal_address) as world,
    ):
        world.finish(Quick(question="Hire?", search="none"), expect=None)


async def test_a_step_gets_the_replies_of_only_the_steps_that_it_names(tmp_path):
    folder = DeclaredFolder(RunFolder(FolderStore(tmp_path), "run"), REBUT, [])
    assert await folder.find(LEDGER_ENTRY.at(call=f"{ARGUE.name}-a", attempt=1)) is None
    with pytest.raises(AssertionError, match="undeclared"):
        await folder.find(LEDGER_ENTRY.at(call=f"{REBUT.name}-b", attempt=1))
