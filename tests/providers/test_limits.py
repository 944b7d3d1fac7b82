import asyncio

import pytest

from autodecision.errors import Outage
from autodecision.providers.base import RateLimited
from autodecision.providers.limits import CallQueue, Ticket


async def settle():
    for _ in range(10):
        await asyncio.sleep(0)


class Calls:
    """Calls that hold their turn until they are cancelled. Those named b… are background."""

    def __init__(self, queue):
        self._turns, self._tasks, self.started = queue, {}, []
        self.tickets, self.accept = {}, {}

    async def add(self, *names):
        self._tasks |= {name: asyncio.create_task(self._call(name)) for name in names}
        await settle()

    async def end(self, *names):
        for name in names:
            self._tasks[name].cancel()
        await settle()

    async def _call(self, name):
        ticket = self.tickets.setdefault(name, Ticket())
        async with self._turns.take(background=name.startswith("b"), ticket=ticket) as on_begun:
            self.accept[name] = on_begun
            self.started.append(name)
            await asyncio.Event().wait()


async def test_background_calls_leave_the_last_slots():
    calls = Calls(CallQueue(4))
    await calls.add("b1", "b2", "b3", "b4", "f1", "f2")
    assert calls.started == ["b1", "b2", "b3", "f1"]


async def test_a_waiting_foreground_call_goes_first():
    calls = Calls(CallQueue(1))
    await calls.add("b1", "b2", "f1")
    await calls.end("b1")
    await calls.end("f1")
    assert calls.started == ["b1", "f1", "b2"]


async def test_a_call_cancelled_in_the_queue_loses_no_slot():
    calls = Calls(CallQueue(1))
    await calls.add("f1", "f2", "f3", "f4")
    await calls.end("f1", "f2")
    assert calls.started == ["f1", "f3"]


async def test_starts_are_spaced_by_the_rate(monkeypatch):
    timers = []
    monkeypatch.setattr(asyncio.get_running_loop(), "call_later", lambda *each: timers.append(each))
    calls = Calls(CallQueue(10, per_minute=30))
    await calls.add("f1", "b1", "f2")
    [(seconds, ring)] = timers
    assert (calls.started, seconds) == (["f1"], pytest.approx(2))
    ring()
    await settle()
    assert calls.started == ["f1", "f2"]


async def test_after_a_pause_the_refused_call_goes_first_and_the_rest_follow_slowly(monkeypatch):
    timers = []
    monkeypatch.setattr(asyncio.get_running_loop(), "call_later", lambda *each: timers.append(each))
    calls = Calls(queue := CallQueue(100))
    await calls.add("f1")
    queue.pause(calls.tickets["f1"], 7, RateLimited("Slow down."))
    await calls.end("f1")
    await calls.add("f2", "f3", "f4", "f1")
    [(seconds, ring)] = timers
    assert (calls.started, seconds) == (["f1"], 7)
    ring()
    await settle()
    assert calls.started == ["f1", "f1"]
    calls.accept["f1"]()
    await settle()
    assert calls.started == ["f1", "f1", "f2"]


async def test_a_queued_call_gives_up_on_a_limit_that_outlasts_its_patience():
    queue, limited = CallQueue(10), RateLimited("Slow down.")
    queue.pause(Ticket(), 60, limited)
    waiting = asyncio.create_task(queue.take(background=False, ticket=Ticket(0)).__aenter__())
    await settle()
    queue.pause(Ticket(), 60, limited)
    with pytest.raises(Outage, match="Slow down"):
        await waiting
