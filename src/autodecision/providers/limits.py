"""Decides when a call may start: by its service's limits and pauses, and by a shared prefix.

A service's cache holds a prefix only once a reply to it has begun.
"""

import asyncio
import heapq
import math
import time
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain, count

from pydantic_core import to_json

from autodecision.errors import Outage, ProviderError
from autodecision.providers.base import outage
from autodecision.schemas.models import ModelRequest

# A refusal comes quickly, so a call that has heard nothing for this long was accepted.
_REFUSAL_SECONDS = 2
_WIDENING = 0.25
_REFUSALS_AT_THE_HEAD = 3
_ranks = count()
# No service caches fewer than 512 tokens.
_SHORTEST_CACHED_BYTES = 1500


@dataclass(eq=False)
class Ticket:
    """A call's place in the queue. It keeps that when refused, or long prompts would starve."""

    patience: float = math.inf
    """How many seconds it waits for a service that takes no call."""
    arrived: float = field(default_factory=time.monotonic)
    rank: int = field(default_factory=lambda: next(_ranks))
    refusals: int = 0


_Heap = list[tuple[int, asyncio.Future[None], Ticket]]


class CallQueue:
    """Limits how many calls run at once and how often one starts. Background calls come last.

    After a pause, calls start one by one, and more at a time as the service accepts them.
    """

    def __init__(self, slots: int, per_minute: int | None = None) -> None:
        self.trouble: str | None = None
        """The last failure that a call is waiting out, unless a call was accepted since."""
        self.last_outage: Outage | None = None
        """What the last call that gave up waiting was told."""
        self._slots = slots
        # A quarter is kept for the calls that people wait for, unless there is only one slot.
        self._background_slots = max(1, slots * 3 // 4)
        self._gap = 60 / per_minute if per_minute else 0
        self._taken = 0
        self._foreground: _Heap = []
        self._background: _Heap = []
        self._stops = 0
        """Gaps and pauses that have not ended."""
        self._window = math.inf
        self._unconfirmed: set[asyncio.Future[None]] = set()
        self._limited_since: float | None = None
        self._failing: set[Ticket] = set()

    @asynccontextmanager
    async def take(
        self, *, background: bool, ticket: Ticket | None = None
    ) -> AsyncIterator[Callable[[], None]]:
        """Enters when the call may start, and gives the function to call when its reply begins."""
        ticket, turn = ticket or Ticket(), asyncio.get_running_loop().create_future()
        queue = self._background if background else self._foreground
        heapq.heappush(queue, (ticket.rank, turn, ticket))
        self._admit()

        def on_begun() -> None:
            self.trouble = self._limited_since = None
            self._confirm(turn)

        try:
            await turn
            yield on_begun
        finally:
            if not turn.cancelled() and not turn.exception():
                self._taken -= 1
            self._unconfirmed.discard(turn)
            self._admit()

    def failed(self, ticket: Ticket, error: ProviderError) -> None:
        """Notes that a call is waiting out a failure, until `leave`."""
        self.trouble = str(error)
        self._failing.add(ticket)

    def leave(self, ticket: Ticket) -> None:
        self._failing.discard(ticket)
        queued = (not turn.done() for _, turn, _ in chain(self._foreground, self._background))
        if not (self._failing or any(queued)):
            self.trouble = self._limited_since = None

    def pause(self, ticket: Ticket, seconds: float, error: ProviderError) -> None:
        """Starts no call for a while. Those that have waited long enough get an `Outage`."""
        self._window, now = 1, time.monotonic()
        self._stop_for(seconds)
        ticket.refusals += 1
        if ticket.refusals % _REFUSALS_AT_THE_HEAD == 0:
            ticket.rank = next(_ranks)  # The limit may be on its model alone.
        since = self._limited_since = self._limited_since or now
        for _, turn, waiting in (*self._foreground, *self._background):
            if (
                not turn.done()
                and (waited := now - max(since, waiting.arrived)) >= waiting.patience
            ):
                turn.set_exception(outage(error, waited))

    def _admit(self) -> None:
        while not self._stops and len(self._unconfirmed) + 1 <= self._window:
            if (turn := self._next()) is None:
                return
            if turn.done():
                continue
            turn.set_result(None)
            self._taken += 1
            if self._window < self._slots:
                self._unconfirmed.add(turn)
                turn.get_loop().call_later(_REFUSAL_SECONDS, self._confirm, turn)
            if self._gap:
                self._stop_for(self._gap)

    def _next(self) -> asyncio.Future[None] | None:
        if self._foreground:
            return heapq.heappop(self._foreground)[1] if self._taken < self._slots else None
        if self._background and self._taken < self._background_slots:
            return heapq.heappop(self._background)[1]
        return None

    def _confirm(self, turn: asyncio.Future[None]) -> None:
        if turn in self._unconfirmed:
            self._unconfirmed.remove(turn)
            self._window += _WIDENING
            self._admit()

    def _stop_for(self, seconds: float) -> None:
        self._stops += 1
        asyncio.get_running_loop().call_later(seconds, self._resume)

    def _resume(self) -> None:
        self._stops -= 1
        self._admit()


class SharedPrefixes:
    def __init__(self, patience_seconds: float = 10) -> None:
        self._patience = patience_seconds
        self._begun: dict[Hashable, asyncio.Event] = {}

    @asynccontextmanager
    async def stagger(self, request: ModelRequest) -> AsyncIterator[Callable[[], None]]:
        """Enters when the call may start, and gives the function to call when its reply begins."""
        key = _prefix_of(request)
        if key is None or key in self._begun:
            if key is not None:
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._patience):
                        await self._begun[key].wait()
            yield lambda: None
            return
        begun = self._begun[key] = asyncio.Event()
        try:
            yield begun.set
        finally:
            begun.set()
            del self._begun[key]


def _prefix_of(request: ModelRequest) -> Hashable | None:
    length = len(request.system.encode()) + len(request.shared.encode())
    if not request.shared or length < _SHORTEST_CACHED_BYTES:
        return None
    manner = (request.effort, request.thinking, request.web_searches, to_json(request.json_schema))
    # By `background` too, so that nobody waits behind a call that yields to everybody.
    return (request.model.id, *manner, request.system, request.shared, request.background)
