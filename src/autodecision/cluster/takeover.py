"""Starts runs again from their record: an older release's, and those that Temporal has lost.

Each version of the workflows has task queues of its own, so no worker replays a history that
other code wrote. A worker ends the workflows on older queues and starts their runs from the top,
where stored replies and answered gates cost nothing.
"""

import asyncio
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC

import structlog
from temporalio.api.common import v1
from temporalio.api.enums.v1 import PendingActivityState
from temporalio.api.workflowservice.v1 import (
    DeleteWorkflowExecutionRequest,
    DescribeNamespaceRequest,
)
from temporalio.client import (
    Client,
    ScheduleActionStartWorkflow,
    ScheduleAlreadyRunningError,
    ScheduleUpdate,
    WorkflowExecution,
    WorkflowExecutionDescription,
)
from temporalio.common import SearchAttributeKey
from temporalio.exceptions import WorkflowAlreadyStartedError

from autodecision.cluster import launch_options, older_queues, task_queues, unless_gone
from autodecision.cluster.schedules import record_from_memo, temporal_schedule
from autodecision.errors import BadInput, DamagedFile
from autodecision.schemas.runs import CONFIG, STATE, RunState
from autodecision.schemas.schedules import SCHEDULES, ScheduleRecord, record_key
from autodecision.store.base import Store
from autodecision.store.ledger import resumed
from autodecision.store.parsing import find_stored
from autodecision.store.runs import RUNS, RunFolder
from autodecision.store.signals import store_signal

_SCHEDULED_BY = SearchAttributeKey.for_keyword("TemporalScheduledById")
# An older client may start a run at any time, so the older queues are watched for good.
_PAUSE_SECONDS = 5

_log = structlog.get_logger()


@dataclass(frozen=True)
class Takeover:
    temporal: Client
    store: Store
    queue: str
    local: bool
    """Any user of the machine can reach this server."""

    async def keep_up(self) -> None:
        """Runs until it is cancelled. Several workers may do so at once."""
        swept = None
        while True:
            try:
                await self._take_over_older()
                # A new database has a new namespace id, and none of the store's runs.
                if swept != (namespace := await self._namespace_id()):
                    await self._sweep_store()
                    swept = namespace
                if self.local:
                    await self._erase_clear_histories()
            except Exception as error:
                swept = None  # A run may have been ended and not started again.
                _log.warning("takeover waits", error=repr(error))
            await asyncio.sleep(_PAUSE_SECONDS)

    async def _namespace_id(self) -> str:
        request = DescribeNamespaceRequest(namespace=self.temporal.namespace)
        return (await self.temporal.workflow_service.describe_namespace(request)).namespace_info.id

    async def _take_over_older(self) -> None:
        families = defaultdict(list)
        for each in await self._listed(older_queues(self.queue), "ExecutionStatus = 'Running'"):
            families[each.root_id or each.id].append(each)
        for family in families.values():
            if not any([await self._is_at_work(each) for each in family]):
                await self._replace(sorted(family, key=lambda each: each.start_time))

    async def _is_at_work(self, execution: WorkflowExecution) -> bool:
        """Says whether an older worker still runs a step, whose call would be paid for twice."""
        described = await self._describe(execution.id)
        steps = described.raw_description.pending_activities if described else ()
        started = PendingActivityState.PENDING_ACTIVITY_STATE_STARTED
        return any(step.state == started for step in steps)

    async def _replace(self, family: list[WorkflowExecution]) -> None:
        # Parents end first, or they would take a child's end for its failure. They start last.
        for each in family:
            with unless_gone():
                handle = self.temporal.get_workflow_handle(each.id, run_id=each.run_id)
                await handle.terminate(reason="It goes on under a later release.")
        for each in reversed(family):
            await self._resume(each.id)
        if schedule := family[0].typed_search_attributes.get(_SCHEDULED_BY):
            await self._renew_schedule(schedule)
            if len(family) == 1:  # It had not begun its work.
                with unless_gone():
                    await self.temporal.get_schedule_handle(schedule).trigger()

    async def _sweep_store(self) -> None:
        for name in await self.store.children(SCHEDULES):
            await self._renew_schedule(name)
        # In this order a member's signals are stored before its parent starts it.
        for name in reversed(await self.store.children(RUNS)):
            await self._resume(name)
            await asyncio.sleep(0)

    async def _resume(self, name: str) -> None:
        folder = RunFolder(self.store, name)
        try:
            if (state := await folder.find(STATE)) is None or state.finished:
                return
            last = await self._describe(name)
            if last and not (last.close_time and last.task_queue in older_queues(self.queue)):
                return
            cancelled = last and await self._keep_unrecorded(folder, state, last)
            config = await folder.load(CONFIG)
            resume_state = await resumed(folder, state.resume_state)
            if config.policy.shares_budget or await folder.find(STATE) != state:
                return
            with suppress(WorkflowAlreadyStartedError):
                options = launch_options(config, self.queue)
                start = config.start(resume_state)
                handle = await self.temporal.start_workflow(config.protocol, start, **options)
                if cancelled:
                    await handle.cancel()
                _log.info("goes on from its record", run=name)
        except (DamagedFile, BadInput) as error:
            _log.warning("cannot go on from its record", run=name, error=str(error))

    async def _keep_unrecorded(
        self, folder: RunFolder, state: RunState, old: WorkflowExecution
    ) -> bool:
        """Stores the plain signals that came after the run's last record. True if a cancel came."""
        if self.local and state.course.workflow_version > 1:
            return False  # Only format 1 took plain signals here. These would be a stranger's.
        handle, cancelled = self.temporal.get_workflow_handle(old.id, run_id=old.run_id), False
        async for event in handle.fetch_history_events():
            cancelled |= event.HasField("workflow_execution_cancel_requested_event_attributes")
            if (at := event.event_time.ToDatetime(UTC)) > state.updated:
                payloads = event.workflow_execution_signaled_event_attributes.input.payloads
                for number, payload in enumerate(payloads):
                    await store_signal(folder, payload.data, at, f"{event.event_id}-{number}")
        return cancelled

    async def _renew_schedule(self, name: str) -> None:
        handle = self.temporal.get_schedule_handle(name)
        with unless_gone(), suppress(DamagedFile, BadInput, ScheduleAlreadyRunningError):
            record = await find_stored(self.store, record_key(name), ScheduleRecord)
            if record is None:
                record = await record_from_memo(self.temporal, name)
                # A client that is creating the schedule just now has the last word.
                await self.store.create(record_key(name), record.model_dump_json().encode())
            schedule = temporal_schedule(name, record, self.queue)
            with unless_gone():
                action = (await handle.describe()).schedule.action
                assert isinstance(action, ScheduleActionStartWorkflow)
                if action.task_queue in older_queues(self.queue):
                    await handle.update(lambda _: ScheduleUpdate(schedule))
                return
            await self.temporal.create_schedule(name, schedule, memo=record.memo)

    async def _erase_clear_histories(self) -> None:
        """Deletes format 1's histories, whose unencrypted text any user of the machine can read."""
        for each in await self._listed(task_queues(self.queue, 1), "ExecutionStatus != 'Running'"):
            request = DeleteWorkflowExecutionRequest(
                namespace=self.temporal.namespace,
                workflow_execution=v1.WorkflowExecution(workflow_id=each.id, run_id=each.run_id),
            )
            with unless_gone():
                await self.temporal.workflow_service.delete_workflow_execution(request)

    async def _listed(self, queues: list[str], condition: str) -> list[WorkflowExecution]:
        names = ", ".join("'{}'".format(queue.replace("'", "''")) for queue in queues)
        query = f"TaskQueue IN ({names}) AND {condition}"
        return [each async for each in self.temporal.list_workflows(query)]

    async def _describe(self, name: str) -> WorkflowExecutionDescription | None:
        with unless_gone():
            return await self.temporal.get_workflow_handle(name).describe()
        return None
