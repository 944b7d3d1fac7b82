"""Finding the earlier runs that a request builds on."""

import hashlib
import os
from pathlib import Path
from typing import TYPE_CHECKING

from autodecision.client.core import ClientCore
from autodecision.errors import BadInput
from autodecision.schemas.runs import CONFIG, STATE, RunState
from autodecision.store.runs import RunFolder

if TYPE_CHECKING:
    from autodecision.schemas.brief import Brief


async def finished_run(client: ClientCore, run: str) -> tuple[RunFolder, RunState]:
    folder = await client._folder(run)
    state = await client._own_state(folder)
    if state.status not in ("done", "unresolved"):
        verb = "retry" if state.finished else "watch"
        raise BadInput(
            f"{state.name} is {state.status} and has no result."
            f" First: autodecision {verb} {state.name}"
        )
    return folder, state


async def finished_brief(client: ClientCore, run: str) -> tuple[RunFolder, "Brief"]:
    from autodecision.schemas.brief import BRIEF

    folder, state = await finished_run(client, run)
    if (brief := await folder.find(BRIEF)) is None:
        raise BadInput(f"{state.name} is a {state.protocol} run, which has no decision brief.")
    return folder, brief


async def recalled_in_private(folder: RunFolder) -> bool:
    """Whether a run may have been told of decisions that are kept from hosted models."""
    from autodecision.analysis.journal.recording import is_local

    return is_local(await folder.load(CONFIG)) and await was_told_of_others(folder)


async def was_told_of_others(folder: RunFolder) -> bool:
    """Whether earlier decisions' text is among the facts of a run, or of those that it gathers."""
    from autodecision.schemas.case import CASE
    from autodecision.schemas.compare import COMPARED_BRIEF

    if (config := await folder.load(CONFIG)).protocol == "batch":
        return config.recall
    compared = [await folder.find(COMPARED_BRIEF.at(side=side)) for side in "ab"]
    held = [each.facts for each in (await folder.find(CASE), *compared) if each]
    return any(fact.kind == "journal" for facts in held for fact in facts)


async def note_batch(client: ClientCore, file: Path, run: str) -> None:
    await client._store.put(f"{_batches_of(file)}/{run}", b"")


async def live_batch(client: ClientCore, file: Path) -> RunState | None:
    """An unfinished batch of a file of this name, which a second would race for some row."""
    for name in await client._store.children(_batches_of(file)):
        state = await RunFolder(client._store, name).find(STATE)
        is_live = state and state.protocol == "batch" and not state.finished
        if is_live and await _shares_a_row(RunFolder(client._store, name), file):
            return state
    return None


async def _shares_a_row(batch: RunFolder, file: Path) -> bool:
    """Rows tell two files apart where a path or a hash cannot: a file may be moved or edited."""
    from autodecision.documents.batch import read_entries
    from autodecision.schemas.batch import BATCH_TABLE

    rows = (await batch.load(BATCH_TABLE)).rows
    questions, runs = {row.question for row in rows}, {row.run for row in rows}
    return any(
        entry.cells.get("question") in questions or entry.cells.get("name") in runs
        for entry in read_entries(file, lambda _: None)
    )


def _batches_of(file: Path) -> str:
    return f"batches/{hashlib.sha256(os.fsencode(file.name)).hexdigest()[:16]}"
