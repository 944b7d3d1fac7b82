"""What surrounds every step: its context, heartbeats, logs, and what Temporal is told of errors."""

import asyncio
import math
import time
import zlib
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, Generic
from weakref import WeakValueDictionary

import structlog
from temporalio import activity
from temporalio.client import Client as TemporalClient
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from autodecision.calls.caller import Caller
from autodecision.calls.model_call import load_earlier_calls
from autodecision.calls.step_calls import Interrupted, NeedsAllowance, RunEnded, StepCalls
from autodecision.errors import (
    AutodecisionError,
    DamagedFile,
    MissingCredentials,
    ServiceUnavailable,
    StoreUnavailable,
)
from autodecision.logs import redact
from autodecision.providers.registry import Providers
from autodecision.schemas.models import Spend
from autodecision.schemas.runs import CONFIG, RunConfig
from autodecision.schemas.steps import (
    STEP_NOTE,
    GivesT,
    LedgerEntry,
    Step,
    StepCall,
    StepNote,
    StepResult,
    TakesT,
    place_of,
)
from autodecision.settings import Settings
from autodecision.store.base import Store
from autodecision.store.in_flight import InFlight
from autodecision.store.runs import RunFolder

HEARTBEAT_SECONDS = 4
_WAIT_FOR_SERVICE = timedelta(seconds=3)
_POLL_SECONDS = 0.25

_log = structlog.get_logger()


@dataclass(frozen=True)
class Services:
    """What a worker builds once. Keys and endpoints come from here alone."""

    settings: Settings
    store: Store
    providers: Providers
    temporal: TemporalClient
    on_call: Callable[[LedgerEntry], None]

    @cached_property
    def in_flight(self) -> InFlight:
        return InFlight(self.store)


@dataclass(frozen=True)
class StepContext:
    """What a step's code is given. It uses `folder` for the files that its `Step` declares."""

    services: Services
    config: RunConfig
    folder: RunFolder
    models: Caller
    iteration: int
    key: str
    """Tells this step from others of its kind. For a council's step it is the seat."""

    @property
    def calls(self) -> StepCalls:
        return self.models.calls

    async def note(self, message: str) -> None:
        """Stores, for `logs`, something that went wrong and did not stop the step."""
        message, place = redact(message), self.calls.place
        # A note may quote a document, and `delete` cannot reach another machine's log.
        _log.warning("step left a note")
        file = STEP_NOTE.at(step=place, digest=f"{zlib.crc32(message.encode()):08x}")
        await self.folder.save(file, StepNote(at=datetime.now(UTC), step=place, message=message))


@dataclass(frozen=True)
class Implementation(Generic[TakesT, GivesT]):
    """A step's code. It may run more than once, so it must give the same files each time."""

    step: Step[TakesT, GivesT]
    perform: Callable[[StepContext, TakesT], Awaitable[GivesT]]

    def as_activity(self, services: Services) -> Callable[[StepCall], Awaitable[StepResult]]:
        locks: WeakValueDictionary[tuple[str, int, str], asyncio.Lock] = WeakValueDictionary()

        @activity.defn(name=self.step.name)
        async def run(call: StepCall) -> StepResult:
            structlog.contextvars.bind_contextvars(
                run=call.run, phase=self.step.phase, iteration=call.iteration, seat=call.key
            )
            calls = None
            try:
                context = await self._context(services, call)
                calls = context.calls
                if self.step.local:
                    return await self._run(context, call)
                # When the server gives up on a try that is still at work here, the next one waits
                # for it and finds its reply in the ledger.
                lock = locks.setdefault((call.run, call.iteration, call.key), asyncio.Lock())
                with _heartbeats(lambda: context.calls.waiting_for):
                    async with lock:
                        work = asyncio.create_task(self._run(context, call))
                        return await _finish_sent_calls(
                            work, calls, services.settings.drain_seconds
                        )
            except Exception as error:
                with suppress(StoreUnavailable):
                    if calls and await calls.folder.is_deleted():
                        # Unlogged, since `delete` has taken the run out of the log.
                        raise ApplicationError("The run was deleted.", non_retryable=True) from None
                raise _failure(error, calls.spent if calls else Spend()) from None

        return run

    async def _run(self, context: StepContext, call: StepCall) -> StepResult:
        calls = context.calls
        result: dict[str, Any]
        try:
            is_first = activity.info().attempt == 1 and call.paid in (None, Spend())
            if not (is_first or self.step.local or self.step.one_call):
                await load_earlier_calls(calls)
            value = await self.perform(context, self.step.takes.model_validate(call.argument))
            result = {"value": value.model_dump(mode="json")}
        except NeedsAllowance as short:
            result = {"needs": short.needs, "optional": short.optional}
        finally:
            # No call outlives its step, whose report would then leave it out.
            calls.close()
            while calls.sent:
                await asyncio.sleep(_POLL_SECONDS)
        written_off = sum((entry.cost for entry in calls.entries if not entry.reply), Spend())
        return StepResult(spent=calls.spent, written_off=written_off, **result)

    async def _context(self, services: Services, call: StepCall) -> StepContext:
        folder = RunFolder(services.store, call.run)
        config = await folder.load(CONFIG)
        calls = StepCalls(
            folder=folder,
            config=config,
            providers=services.providers,
            in_flight=services.in_flight,
            on_entry=services.on_call,
            place=place_of(self.step.name, call.iteration, call.key),
            payer=call.payer,
            round=call.round,
            allowance=call.allowance,
        )
        caller = Caller(calls, config, call.effort, call.skip_optional)
        return StepContext(services, config, folder, caller, call.iteration, call.key)


async def _finish_sent_calls(
    work: asyncio.Task[StepResult], calls: StepCalls, drain_seconds: float
) -> StepResult:
    """Returns the step's result. Sent calls finish even if the try is dropped or the worker stops.

    They are cut only when the run has ended, as by `cancel`, or the drain has run out.
    """
    stopping = asyncio.create_task(activity.wait_for_worker_shutdown())
    dropped, deadline = False, math.inf
    try:
        while not work.done():
            try:
                if not (dropped or stopping.done()):
                    await asyncio.wait([work, stopping], return_when=asyncio.FIRST_COMPLETED)
                    continue
                calls.close()
                if stopping.done():
                    deadline = min(deadline, time.monotonic() + drain_seconds)
                # The store is asked, since Temporal reports a cancel and a lost try alike.
                if not work.cancelling() and (
                    time.monotonic() >= deadline
                    or (dropped and (not calls.sent or await _has_ended(calls)))
                ):
                    work.cancel()
                await asyncio.wait([work], timeout=1)
            except asyncio.CancelledError:
                dropped = True
    finally:
        stopping.cancel()
    if work.cancelled() and not dropped:
        raise Interrupted
    return work.result()


async def _has_ended(calls: StepCalls) -> bool:
    with suppress(StoreUnavailable, DamagedFile):
        return await calls.run_has_ended()
    return False


def implements(
    step: Step[TakesT, GivesT],
) -> Callable[[Callable[[StepContext, TakesT], Awaitable[GivesT]]], Implementation[TakesT, GivesT]]:
    """Makes the decorated function the code of `step`. The worker finds it by itself."""
    return lambda perform: Implementation(step, perform)


@dataclass(frozen=True)
class StandaloneActivity(Generic[TakesT, GivesT]):
    """An activity outside any run, with no folder and no models."""

    step: Step[TakesT, GivesT]
    perform: Callable[[Services, TakesT], Awaitable[GivesT]]

    def as_activity(self, services: Services) -> Callable[[Any], Awaitable[Any]]:
        @activity.defn(name=self.step.name)
        async def run(argument: Any) -> Any:
            try:
                with _heartbeats():
                    return await self.perform(services, self.step.takes.model_validate(argument))
            except Exception as error:
                raise _failure(error, Spend()) from None

        return run


def standalone(
    step: Step[TakesT, GivesT],
) -> Callable[
    [Callable[[Services, TakesT], Awaitable[GivesT]]], StandaloneActivity[TakesT, GivesT]
]:
    return lambda perform: StandaloneActivity(step, perform)


@contextmanager
def _heartbeats(waiting_for: Callable[[], str | None] = lambda: None) -> Iterator[None]:
    """Tells the server that the worker lives and why it waits. The answer brings any cancel."""
    loop = asyncio.get_running_loop()

    timer: asyncio.TimerHandle

    def beat() -> None:
        nonlocal timer
        activity.heartbeat(*([redact(reason)] if (reason := waiting_for()) else []))
        timer = loop.call_later(HEARTBEAT_SECONDS / 2, beat)

    timer = loop.call_later(HEARTBEAT_SECONDS, beat)
    try:
        yield
    finally:
        timer.cancel()


def _failure(error: Exception, spent: Spend) -> ApplicationError:
    """Converts an error for Temporal, which retries only those that may pass by themselves."""
    if isinstance(error, Interrupted):
        return ApplicationError(
            "Its worker stopped or lost touch. It goes on from the calls that are stored.",
            type=type(error).__name__,
            category=ApplicationErrorCategory.BENIGN,
        )
    retry: dict[str, Any] = {"non_retryable": True}
    if isinstance(error, StoreUnavailable | MissingCredentials | ServiceUnavailable):
        retry = {"next_retry_delay": _WAIT_FOR_SERVICE}
    expected = isinstance(error, AutodecisionError | RunEnded)
    message = redact(str(error) if expected else f"Unexpected {error!r}")[:1000]
    _log.warning("step failed", error=message, exc_info=None if expected else error)
    return ApplicationError(message, spent, type=type(error).__name__, **retry)
