"""Writes a decision's review dates as iCalendar (RFC 5545)."""

import hashlib
import re
from collections.abc import Sequence
from datetime import datetime

from icalendar import TRANSP, Calendar, Event

from autodecision.schemas.journal import DueItem

# The format forbids these, and a terminal would act on them.
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def to_calendar(items: Sequence[DueItem], now: datetime) -> str:
    calendar = Calendar(version="2.0", prodid="-//autodecision//due//EN")
    for item in items:
        calendar.add_component(_event(item, now))
    return str(calendar.to_ical(), "utf-8")


def _event(item: DueItem, now: datetime) -> Event:
    # With the same id, a calendar updates an event instead of doubling it.
    uid = hashlib.sha256(f"{item.entry} {item.label}".encode()).hexdigest()[:32]
    condition = f"If you chose: {item.presupposes}\n" if item.presupposes else ""
    return Event.new(
        uid=f"{uid}@autodecision",
        stamp=now,
        start=item.due,
        summary=_CONTROL.sub(" ", f"{'Settle' if item.label else 'Review'}: {item.statement}"),
        description=_CONTROL.sub(" ", condition + item.command),
        transparency=TRANSP.TRANSPARENT,
    )
