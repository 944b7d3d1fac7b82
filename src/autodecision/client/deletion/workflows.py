"""Removes runs from Temporal: every round of each, and the workflows that belong to it."""

import asyncio
import time
from collections.abc import Awaitable, Collection
from datetime import timedelta
from typing import TypeVar

from temporalio.api.common.v1 import WorkflowExecution as Execution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import Client, WorkflowExecution
from temporalio.service import RPCError, RPCStatusCode

from autodecision.cluster import older_queues, reporting_refusals, task_queues
from autodecision.errors import ServiceUnavailable

_T = TypeVar("_T")

_PATIENCE = timedelta(seconds=30)
_DELETING_SECONDS = 180
_IDS_PER_QUERY = 50
_FIRING = "firing"


async def delete_workflows(temporal: Client, queue: str, runs: Collection[str]) -> bool:
    """Ends them at once, and asks for their removal. Returns False if that is not permitted."""
    with reporting_refusals():
        executions = await executions_of(temporal, queue, runs)
        for each in executions:
            if not each.close_time:
                handle = temporal.get_workflow_handle(each.id, run_id=each.run_id)
                await _unless_gone(handle.terminate(rpc_timeout=_PATIENCE))
        try:
            for each in executions:
                await _unless_gone(_request_deletion(temporal, each))
        except RPCError as error:
            if error.status != RPCStatusCode.PERMISSION_DENIED:
                raise
            return False
    return True


async def until_deleted(temporal: Client, queue: str, runs: Collection[str]) -> None:
    """Also deletes what the server's list, which lags, did not show at first."""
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
    """The oldest first. Another program's workflow with the same id is not among them."""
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
            if parent and parent.workflow_type == _FIRING:
                found[parent.run_id] = parent
    queues = {*task_queues(queue), *older_queues(queue)}
    own = [each for each in found.values() if each.task_queue in queues]
    return sorted(own, key=lambda each: each.start_time)


async def _described(temporal: Client, workflow_id: str) -> WorkflowExecution | None:
    return await _unless_gone(
        temporal.get_workflow_handle(workflow_id).describe(rpc_timeout=_PATIENCE)
    )


async def _request_deletion(temporal: Client, execution: WorkflowExecution) -> None:
    request = DeleteWorkflowExecutionRequest(
        namespace=temporal.namespace,
        workflow_execution=Execution(workflow_id=execution.id, run_id=execution.run_id),
    )
    await temporal.workflow_service.delete_workflow_execution(
        request, retry=True, timeout=_PATIENCE
    )


async def _unless_gone(call: Awaitable[_T]) -> _T | None:
    try:
        return await call
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
        return None
