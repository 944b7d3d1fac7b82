"""Erases a run from the store and Temporal. Every step can be repeated; tombstones go last."""

import asyncio
import re
import time
from collections.abc import Collection
from contextlib import AsyncExitStack, suppress
from datetime import timedelta

from temporalio.api.common.v1 import WorkflowExecution as Execution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import Client, WorkflowExecution
from temporalio.service import RPCError, RPCStatusCode

from autodecision.analysis.text.names import check_name
from autodecision.client.deletion_plan import Survey, tombstone_for
from autodecision.cluster import older_queues, reporting_refusals, task_queues, unless_gone
from autodecision.errors import BadInput, ServiceUnavailable
from autodecision.journal.erasure import (
    any_of,
    erase_from_home,
    erase_from_store,
    erase_under,
    readable,
)
from autodecision.journal.spend import keep_spend
from autodecision.registry import find_protocol
from autodecision.schemas.deletion import (
    TOMBSTONE,
    Deletion,
    Tombstone,
)
from autodecision.schemas.runs import CONFIG, STATE
from autodecision.schemas.schedules import SCHEDULED_WORKFLOW
from autodecision.service.database import DAMAGED, DATABASE, compact, knows_workflow
from autodecision.service.local import LocalService
from autodecision.session import Session
from autodecision.store.runs import RunFolder

_NOT_PERMITTED = "Its workflows, which the cluster does not let this client delete."
_PATIENCE = timedelta(seconds=30)
_DELETING_SECONDS = 180
_IDS_PER_QUERY = 50


async def erase(session: Session, deletion: Deletion) -> Deletion:
    store, local = session.store, session.local_service
    # A service of an older release gives way here, since its worker would write the folder back.
    in_use = session.cluster or local.died or local.server.running()
    temporal = await session.temporal() if in_use else None
    async with AsyncExitStack() as stack:
        servers = [temporal] if temporal and session.cluster else []
        if has_database := (local.folder / DATABASE).exists():
            servers.append(await stack.enter_async_context(local.maintenance()))
        tombstones: dict[str, Tombstone] = {}
        permitted = True
        # A parent may start one more member before it is stopped.
        while new := await _close_folders(session, deletion, tombstones):
            for server in servers:
                # A batch's history holds its rows' names and errors. It has ended, and needs none.
                ids = [*new, *deletion.batches]
                permitted &= await delete_workflows(server, session.settings.task_queue, ids)
        await _erase_files(session, deletion, tombstones)
        if has_database:
            ids = [*tombstones, *deletion.batches]
            await until_deleted(servers[-1], session.settings.task_queue, ids)
            await local.server.stop()
            await asyncio.to_thread(compact, local.folder, ids)
            # Once more, for a step that was writing at the moment when it was stopped.
            await _erase_files(session, deletion, tombstones)
        _erase_from_service(local, tombstones)
    for name in reversed(tombstones):
        await erase_under(store, RunFolder(store, name).key())
    not_reached = [_NOT_PERMITTED] * (not permitted) + deletion.not_reached
    done = {"with_runs": list(tombstones)[1:], "not_reached": not_reached, "deleted": True}
    return deletion.model_copy(update=done)


async def delete_workflows(temporal: Client, queue: str, runs: Collection[str]) -> bool:
    """Ends them at once, and asks for their removal. Returns False if that is not permitted."""
    with reporting_refusals():
        executions = await executions_of(temporal, queue, runs)
        for each in executions:
            if not each.close_time:
                handle = temporal.get_workflow_handle(each.id, run_id=each.run_id)
                with unless_gone():
                    await handle.terminate(rpc_timeout=_PATIENCE)
        try:
            for each in executions:
                with unless_gone():
                    await _request_deletion(temporal, each)
        except RPCError as error:
            if error.status != RPCStatusCode.PERMISSION_DENIED:
                raise
            return False
    return True


async def until_deleted(temporal: Client, queue: str, runs: Collection[str]) -> None:
    """Waits until the runs' workflows are gone, and deletes any that are listed only late."""
    deadline = time.monotonic() + _DELETING_SECONDS
    with reporting_refusals():
        while await executions_of(temporal, queue, runs):
            if time.monotonic() > deadline:
                raise ServiceUnavailable("Temporal has not removed the workflows yet.")
            await asyncio.sleep(0.5)
            await delete_workflows(temporal, queue, runs)


async def executions_of(
    temporal: Client, queue: str, runs: Collection[str]
) -> list[WorkflowExecution]:
    """Returns the runs' workflows, the oldest first, and none of another program's."""
    found: dict[str, WorkflowExecution] = {}
    names = list(runs)
    for start in range(0, len(names), _IDS_PER_QUERY):
        # A run's name holds no quotation mark.
        query = " OR ".join(
            f"WorkflowId = '{name}' OR WorkflowId STARTS_WITH '{name}/'"
            for name in names[start : start + _IDS_PER_QUERY]
        )
        async for each in temporal.list_workflows(query, rpc_timeout=_PATIENCE):
            if each.id.partition("/")[0] in runs:  # STARTS_WITH may ignore capitals.
                found[each.run_id] = each
    for name in names:
        if latest := await _described(temporal, name):
            found[latest.run_id] = latest
            parent = latest.parent_id and await _described(temporal, latest.parent_id)
            if parent and parent.workflow_type == SCHEDULED_WORKFLOW:
                found[parent.run_id] = parent
    queues = {*task_queues(queue), *older_queues(queue)}
    own = [each for each in found.values() if each.task_queue in queues]
    return sorted(own, key=lambda each: each.start_time)


async def has_traces(session: Session, run: str) -> bool:
    """Tells whether the store, the journal or Temporal still knows a run of exactly this name."""
    with suppress(BadInput):
        folder = RunFolder(session.store, check_name(run))
        if await session.store.children(folder.key()) or await session.journal().of_run(run):
            return True
        if not session.cluster:
            return knows_workflow(session.local_service.folder, run)
        with reporting_refusals():
            queue = session.settings.task_queue
            return bool(await executions_of(await session.temporal(), queue, [run]))
    return False


async def _close_folders(
    session: Session, deletion: Deletion, tombstones: dict[str, Tombstone]
) -> list[str]:
    """Marks the runs that are not in `tombstones` yet, adds them to it, and returns their names.

    Without its configuration a run cannot be started again, and its steps cannot write.
    """
    family = await (await Survey.of(session.store)).family(deletion.run)
    folders = [RunFolder(session.store, name) for name in family if name not in tombstones]
    for folder in folders:
        if not (tombstone := await readable(folder, TOMBSTONE)):
            own = deletion if folder.name == deletion.run else Deletion(run=deletion.run)
            await folder.save(
                TOMBSTONE, tombstone := await tombstone_for(session, own, folder.name)
            )
        tombstones[folder.name] = tombstone
    for folder in folders:
        await keep_spend(folder)
        for file in (CONFIG, STATE):
            await folder.store.delete(folder.key(file.path))
    return [folder.name for folder in folders]


async def _erase_files(
    session: Session, deletion: Deletion, tombstones: dict[str, Tombstone]
) -> None:
    store = session.store
    for name in tombstones:
        await erase_under(store, RunFolder(store, name).key(), keep=[TOMBSTONE.path])
    for name in deletion.batches:
        config = await readable(folder := RunFolder(store, name), CONFIG)
        if config and (spec := find_protocol(config.protocol)) and spec.rows:
            await spec.rows.remove(folder, tombstones)
    await erase_from_store(store, tombstones)
    erase_from_home(session.settings.home, [*tombstones, *deletion.batches])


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


async def _described(temporal: Client, workflow_id: str) -> WorkflowExecution | None:
    with unless_gone():
        return await temporal.get_workflow_handle(workflow_id).describe(rpc_timeout=_PATIENCE)
    return None


async def _request_deletion(temporal: Client, execution: WorkflowExecution) -> None:
    request = DeleteWorkflowExecutionRequest(
        namespace=temporal.namespace,
        workflow_execution=Execution(workflow_id=execution.id, run_id=execution.run_id),
    )
    await temporal.workflow_service.delete_workflow_execution(
        request, retry=True, timeout=_PATIENCE
    )
