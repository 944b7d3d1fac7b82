"""What Temporal knows of the runs that have not ended."""

import asyncio
from contextlib import suppress
from datetime import timedelta

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflow.v1 import PendingActivityInfo
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.exceptions import FailureError
from temporalio.service import RPCError

from autodecision.cluster import older_queues, reporting_refusals, task_queue, task_queues
from autodecision.schemas.service import Stall

_PATIENCE = timedelta(seconds=20)
_AT_ONCE = 20


async def live_names(temporal: Client, base_queue: str) -> list[str]:
    queues = {*task_queues(base_queue), *older_queues(base_queue)}
    with reporting_refusals():
        listed = temporal.list_workflows("ExecutionStatus = 'Running'", rpc_timeout=_PATIENCE)
        return sorted([each.id async for each in listed if each.task_queue in queues])


async def stalls_of(temporal: Client, names: list[str]) -> list[Stall]:
    """Returns the steps of these runs that are being tried again, or are waiting out an outage."""
    turns = asyncio.Semaphore(_AT_ONCE)

    async def of_run(name: str) -> list[Stall]:
        with suppress(RPCError):  # It may have ended since it was listed.
            async with turns:
                described = await temporal.get_workflow_handle(name).describe(rpc_timeout=_PATIENCE)
            return [
                Stall(run=name, step=step.activity_type.name, attempt=step.attempt, reason=reason)
                for step in described.raw_description.pending_activities
                if (reason := await _reason(temporal, step))
            ]
        return []

    return [stall for found in await asyncio.gather(*map(of_run, names)) for stall in found]


async def _reason(temporal: Client, step: PendingActivityInfo) -> str:
    converter = temporal.data_converter
    if (said := await converter.decode(step.heartbeat_details.payloads)) and said[0]:
        return str(said[0])
    if not step.HasField("last_failure"):
        return ""
    error = await converter.decode_failure(step.last_failure)
    return error.message if isinstance(error, FailureError) else str(error)


async def polling_workers(temporal: Client, queue: str) -> list[str]:
    request = DescribeTaskQueueRequest(
        namespace=temporal.namespace,
        task_queue=TaskQueue(name=task_queue(queue, background=False)),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
    )
    with reporting_refusals():
        described = await temporal.workflow_service.describe_task_queue(request, timeout=_PATIENCE)
    return sorted({poller.identity for poller in described.pollers})
