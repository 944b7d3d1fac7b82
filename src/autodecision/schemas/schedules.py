"""Backtests and the due check, on Temporal Schedules."""

from datetime import datetime
from typing import Literal

from autodecision.schemas.base import Record, Stored
from autodecision.schemas.lifecycle import ChildStart
from autodecision.schemas.steps import Step

ScheduleKind = Literal["backtest", "due"]
SCHEDULED_WORKFLOW = "firing"
"""The name of the workflow that a schedule starts. Temporal keeps it with each schedule."""
SCHEDULES = "schedules"
"""Under this and its name, the store holds the run that each scheduled backtest copies."""


class ScheduleRecord(Stored):
    """All that it takes to make the schedule in Temporal again."""

    kind: ScheduleKind
    every: str | None
    cron: str | None
    paused: bool = False

    @property
    def memo(self) -> dict[str, str]:
        return {"kind": self.kind, "timing": self.cron or f"every {self.every}"}


def record_key(schedule: str) -> str:
    return f"{SCHEDULES}/{schedule}/schedule.json"


class ScheduledWork(Record):
    """The argument of the workflow that a schedule starts."""

    schedule: str
    kind: ScheduleKind


class Schedule(Record):
    name: str
    kind: ScheduleKind
    timing: str
    paused: bool
    fired: int
    skipped: int
    """Scheduled times left out because the one before was still running, or was made up for."""
    running: int
    next_firing: datetime | None


class ScheduledTime(Record):
    schedule: str
    at: datetime


class DueCount(Record):
    due: int


CREATE_SCHEDULED_RUN = Step("open-firing", "schedule", ScheduledTime, ChildStart)
CHECK_DUE = Step("check-due", "schedule", ScheduledTime, DueCount)
