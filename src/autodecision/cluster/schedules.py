"""Turns a stored schedule into Temporal's, and back."""

import re
from datetime import timedelta

from temporalio.client import (
    Client,
    Schedule,
    ScheduleActionStartWorkflow,
    ScheduleIntervalSpec,
    ScheduleOverlapPolicy,
    SchedulePolicy,
    ScheduleSpec,
    ScheduleState,
)

from autodecision.cluster import task_queue
from autodecision.errors import BadInput
from autodecision.schemas.schedules import SCHEDULED_WORKFLOW, ScheduledWork, ScheduleRecord

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
# Missed times all come due together, so that the first runs and the rest are skipped as overlaps.
_CATCH_UP = timedelta(days=35)


def temporal_schedule(name: str, record: ScheduleRecord, base_queue: str) -> Schedule:
    spec = timing(record.every, record.cron)
    window = max(spec.intervals[0].every * 2, timedelta(minutes=1)) if record.every else _CATCH_UP
    return Schedule(
        action=ScheduleActionStartWorkflow(
            SCHEDULED_WORKFLOW,
            ScheduledWork(schedule=name, kind=record.kind),
            id=name,
            task_queue=task_queue(base_queue, background=True),
        ),
        spec=spec,
        policy=SchedulePolicy(overlap=ScheduleOverlapPolicy.SKIP, catchup_window=window),
        state=ScheduleState(paused=record.paused),
    )


async def record_from_memo(temporal: Client, name: str) -> ScheduleRecord:
    """Migrates a schedule of format 1, whose timing was kept in Temporal alone."""
    described = await temporal.get_schedule_handle(name).describe()
    memo = await described.memo()
    every = memo["timing"].removeprefix("every ") if memo["timing"].startswith("every ") else None
    return ScheduleRecord(
        kind=memo["kind"],
        every=every,
        cron=None if every else memo["timing"],
        paused=described.schedule.state.paused,
    )


def timing(every: str | None, cron: str | None) -> ScheduleSpec:
    if cron and not every:
        return ScheduleSpec(cron_expressions=[cron])
    match = re.fullmatch(r"([1-9]\d{0,3}) ?([smhdw])", every or "")
    if cron or not match:
        raise BadInput(
            'Give either --every, such as 12h, 1d or 2w, or --cron, such as "0 6 * * 1".'
        )
    period = timedelta(**{_UNITS[match[2]]: int(match[1])})
    return ScheduleSpec(intervals=[ScheduleIntervalSpec(every=period)])
