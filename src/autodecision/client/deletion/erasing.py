"""Carries a deletion out. Every step can be repeated, and the tombstones go last."""

import asyncio
import re
from collections.abc import Collection
from contextlib import AsyncExitStack

from autodecision.client.core import ClientCore
from autodecision.client.deletion.plan import Survey, readable, tombstone_for
from autodecision.client.deletion.workflows import delete_workflows, until_deleted
from autodecision.client.service.database import DAMAGED, DATABASE, compact
from autodecision.client.service.local import LocalService
from autodecision.errors import ServiceUnavailable
from autodecision.reports.batch import batch_outline, tally
from autodecision.reports.markdown import to_markdown
from autodecision.schemas.base import File
from autodecision.schemas.batch import BATCH_PAGE, BATCH_TABLE, BatchTable
from autodecision.schemas.deletion import (
    DELETED_MEMBER,
    TOMBSTONE,
    DeletedMember,
    Deletion,
    Tombstone,
)
from autodecision.schemas.runs import CONFIG, STATE, RunConfig
from autodecision.store.erasure import any_of, erase_from_home, erase_from_store, erase_under
from autodecision.store.members import MEMBERS
from autodecision.store.runs import RunFolder

_NOT_PERMITTED = "Its workflows, which the cluster does not let this client delete."


async def erase(client: ClientCore, deletion: Deletion) -> Deletion:
    store, local = client._store, client._access.local
    # A service of an older release gives way here, since its worker would write the folder back.
    in_use = client._access.cluster or local.died or local.server.running()
    temporal = await client._temporal() if in_use else None
    async with AsyncExitStack() as stack:
        servers = [temporal] if temporal and client._access.cluster else []
        if has_database := (local.folder / DATABASE).exists():
            servers.append(await stack.enter_async_context(local.maintenance()))
        tombstones: dict[str, Tombstone] = {}
        permitted = True
        # A parent may start one more member before it is stopped.
        while new := await _close_folders(client, deletion, tombstones):
            for server in servers:
                # A batch's history holds its rows' names and errors. It has ended, and needs none.
                ids = [*new, *deletion.batches]
                permitted &= await delete_workflows(server, client.settings.task_queue, ids)
        await _erase_files(client, deletion, tombstones)
        if has_database:
            ids = [*tombstones, *deletion.batches]
            await until_deleted(servers[-1], client.settings.task_queue, ids)
            await local.server.stop()
            await asyncio.to_thread(compact, local.folder, ids)
            # Once more, for a step that was writing at the moment when it was stopped.
            await _erase_files(client, deletion, tombstones)
        _erase_from_service(local, tombstones)
    for name in reversed(tombstones):
        await erase_under(store, RunFolder(store, name).key())
    not_reached = [_NOT_PERMITTED] * (not permitted) + deletion.not_reached
    done = {"with_runs": list(tombstones)[1:], "not_reached": not_reached, "deleted": True}
    return deletion.model_copy(update=done)


async def _close_folders(
    client: ClientCore, deletion: Deletion, tombstones: dict[str, Tombstone]
) -> list[str]:
    """Marks the runs that are not in `tombstones` yet, adds them to it, and returns their names.

    Without its configuration a run cannot be started again, and its steps cannot write.
    """
    family = await (await Survey.of(client._store)).family(deletion.run)
    folders = [RunFolder(client._store, name) for name in family if name not in tombstones]
    for folder in folders:
        if not (tombstone := await readable(folder, TOMBSTONE)):
            own = deletion if folder.name == deletion.run else Deletion(run=deletion.run)
            await folder.save(TOMBSTONE, tombstone := await tombstone_for(client, own, folder.name))
        tombstones[folder.name] = tombstone
    for folder in folders:
        for file in (CONFIG, STATE):
            await folder.store.delete(folder.key(file.path))
    return [folder.name for folder in folders]


async def _erase_files(
    client: ClientCore, deletion: Deletion, tombstones: dict[str, Tombstone]
) -> None:
    store = client._store
    for name in tombstones:
        await erase_under(store, RunFolder(store, name).key(), keep=[TOMBSTONE.path])
    for name in deletion.batches:
        await _take_rows_out(RunFolder(store, name), tombstones)
    await erase_from_store(store, tombstones)
    erase_from_home(client.settings.home, [*tombstones, *deletion.batches])


async def _take_rows_out(batch: RunFolder, rows: dict[str, Tombstone]) -> None:
    """Leaves a batch that `retry` can go on with, and whose budget still counts those rows."""
    config, table = await readable(batch, CONFIG), await readable(batch, BATCH_TABLE)
    if not config or not table:
        return
    for seat in await batch.store.children(batch.key(MEMBERS)):
        mark = DELETED_MEMBER.at(seat=seat)
        member = await readable(batch, File(f"{MEMBERS}/{seat}/{CONFIG.path}", RunConfig))
        if member and member.name in rows:
            await batch.save(mark, DeletedMember(spent=rows[member.name].spent))
        if await readable(batch, mark):
            seat_folder, _, name = mark.path.rpartition("/")
            await erase_under(batch.store, batch.key(seat_folder), keep=[name])
    table = BatchTable(rows=[row for row in table.rows if row.run not in rows])
    await batch.save(BATCH_TABLE, table)
    for path in await batch.store.walk(batch.key(), drafts=True):
        # Documents for people are named in capitals, and drafts begin with a dot.
        if path != BATCH_PAGE and not path[0].islower():
            await batch.store.delete(batch.key(path))
    if await batch.read_text(BATCH_PAGE) is not None:
        await batch.write(BATCH_PAGE, to_markdown(batch_outline(config.question, table)))
    if state := await readable(batch, STATE):
        # A failed batch's error quotes one of its rows.
        error = f"{tally(table)} See {BATCH_PAGE}" if state.status == "failed" else state.error
        summary = [tally(table)] if state.summary else []
        await batch.set_state(state.model_copy(update={"error": error, "summary": summary}))


def _erase_from_service(local: LocalService, tombstones: dict[str, Tombstone]) -> None:
    questions = [each.question for each in tombstones.values() if each.question]
    try:
        (local.folder / DAMAGED).unlink(missing_ok=True)
        for path in local.folder.glob("*.log*"):
            # In place, because the worker holds the file open.
            with path.open("r+b") as log:
                lines = log.readlines()
                if len(kept := _lines_without(lines, tombstones, questions)) < len(lines):
                    log.seek(0)
                    log.writelines(kept)
                    log.truncate()
    except OSError as error:
        raise ServiceUnavailable(f"{error.filename} cannot be changed: {error.strerror}.") from None


def _lines_without(lines: list[bytes], runs: Collection[str], questions: list[str]) -> list[bytes]:
    name = rb"(?<![\w.-])%b(?![\w-]|\.\w)" % any_of(runs)
    theirs = re.compile(rb"%b|%b" % (name, any_of(questions)) if questions else name)
    return [line for line in lines if not theirs.search(line)]
