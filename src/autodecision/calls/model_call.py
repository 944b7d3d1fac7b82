"""One model call: reads its attempts from the ledger, sends another, and stores the outcome."""

import asyncio
import random
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count, takewhile
from typing import Any

import structlog

from autodecision.analysis.text.tokens import worst_cost
from autodecision.calls.step_calls import Interrupted, RunEnded, StepCalls
from autodecision.calls.stored import name_if_it_fits
from autodecision.errors import (
    AutodecisionError,
    NoUsableReply,
    Outage,
    ProviderError,
    StoreUnavailable,
)
from autodecision.logs import redact
from autodecision.providers.base import CutStream, RateLimited, outage
from autodecision.providers.limits import Ticket
from autodecision.providers.registry import Send
from autodecision.schemas.models import ModelReply, ModelRequest, Spend
from autodecision.schemas.replies import Reply
from autodecision.schemas.steps import SENT_CALL, LedgerEntry, SentCall
from autodecision.store import ledger

_LONGEST_PAUSE = 30
"""The longest pause between tries, as a multiple of the first."""

_log = structlog.get_logger()


@dataclass
class ModelCall:
    """One question to a model. Each attempt at it becomes an entry in the ledger."""

    step: StepCalls = field(repr=False)
    key: str
    """Its name in the ledger: the step's place, and the sample if it has one."""
    schema: type[Reply] | None = None
    """The schema that its replies must fit. A call for free text has none."""
    offers_look_ups: bool = False
    """The next reply may ask for look-ups instead."""

    @property
    def entries(self) -> list[LedgerEntry]:
        return self.step.entries_by_call.setdefault(self.key, [])

    @property
    def since_retry(self) -> list[LedgerEntry]:
        """The entries since the run's last `retry`. Earlier failures do not count against it."""
        return [entry for entry in self.entries if entry.round == self.step.round]

    async def load(self) -> None:
        """Reads the ledger. A call that another try has out is waited for, or written off."""
        step, folder = self.step, self.step.folder
        while True:
            self.entries[:] = await ledger.attempts_at(folder, self.key)
            mark = SENT_CALL.at(call=self.key, attempt=len(self.entries) + 1)
            if (sent := await folder.find(mark)) is None:
                return
            async with step.waiting(lambda: "An earlier try still waits for its reply."):
                abandoned = await step.in_flight.is_abandoned(folder, mark.path, sent)
            if abandoned:
                await self._store_outcome(sent, sent.entry)

    async def attempt(self, request: ModelRequest, *, mends: bool = False) -> None:
        """Sends the request, waiting out passing failures, and stores what comes of it.

        Raises `Outage` if they do not pass, and any other refusal as it came.
        """
        step, queue = self.step, self.step.providers.queue(request.model.provider)
        ticket, failing_since = Ticket(patience=step.config.outage_seconds), None
        try:
            for tries in count():
                self._give_up_if_exhausted()
                pause = step.config.policy.retry_seconds * min(2**tries, _LONGEST_PAUSE)
                try:
                    with step.reserving(worst_cost(request), optional=mends):
                        return await self._send_once(request, ticket, pause, mends=mends)
                except ProviderError as error:
                    if isinstance(error, Outage) or not error.transient:
                        raise
                    self._give_up_if_exhausted()
                    if not _may_be_billed(error):
                        failing_since = failing_since or time.monotonic()
                        if (waited := time.monotonic() - failing_since) >= ticket.patience:
                            raise outage(error, waited) from None
                    queue.failed(ticket, error)
                    if not isinstance(error, RateLimited):
                        await self._back_off(error, pause)
        except Outage as given_up:
            queue.last_outage = given_up
            raise
        finally:
            queue.leave(ticket)

    async def _back_off(self, error: ProviderError, pause: float) -> None:
        async with self.step.waiting(lambda: self._wait_message(str(error))):
            await asyncio.sleep(_with_jitter(error, pause))

    def _wait_message(self, trouble: str | None) -> str | None:
        minutes = self.step.config.outage_seconds / 60
        return trouble and f"{trouble} It is tried again for up to {minutes:.3g} minutes."

    async def _send_once(
        self, request: ModelRequest, ticket: Ticket, pause: float, *, mends: bool
    ) -> None:
        step, queue = self.step, self.step.providers.queue(request.model.provider)
        await step.check_endpoint(request.model)
        async with AsyncExitStack() as stack:
            async with step.waiting(lambda: self._wait_message(queue.trouble)):
                send = await stack.enter_async_context(step.providers.admitted(request, ticket))

            async def send_or_pause() -> ModelReply:
                try:
                    return await send()
                except RateLimited as error:
                    queue.pause(ticket, _with_jitter(error, pause), error)
                    raise

            step.sent += 1
            try:
                async with step.in_flight.holding() as (worker, name):
                    entry = self._unanswered(request, mends=mends)
                    sent = SentCall(worker=worker, id=name, entry=entry)
                    if first := await step.folder.create(ledger.mark_of(sent), sent):
                        await self._send_and_store(request, sent, send_or_pause)
            finally:
                step.sent -= 1
        if step.closed:
            raise Interrupted
        if not first:
            await self.load()

    async def _send_and_store(self, request: ModelRequest, sent: SentCall, send: Send) -> None:
        """Sends a marked call, and puts its outcome in the mark's place, however it ends."""
        step, entry, clock = self.step, None, time.monotonic()

        def outcome(**fields: Any) -> LedgerEntry:
            seconds = round(time.monotonic() - clock, 3)
            return sent.entry.model_copy(update={"seconds": seconds, **fields})

        try:
            # Checked with the mark in place, so that a `retry` counts every call that can follow.
            if await step.run_has_ended():
                raise RunEnded(f"{step.folder.name} has ended.")
            if await ledger.is_taken(step.folder, sent.entry):
                return
            try:
                reply = await send()
            except ProviderError as error:
                entry = outcome(**_failure_fields(request, error))
                if _repeats_last_failure(entry, self.since_retry):
                    entry = None
                raise
            except AutodecisionError:
                raise  # Such as an Ollama that is not running. Nothing was sent.
            except BaseException:
                entry = outcome()
                raise
            cost = request.model.cost(reply.usage)
            cost = cost if reply.billed_usd is None else Spend(usd=reply.billed_usd)
            fitted = name_if_it_fits(reply, self.schema, or_look_ups=self.offers_look_ups)
            entry = outcome(reply=reply, fitted=fitted, cost=cost, error=None, failure=None)
        finally:
            storing = asyncio.create_task(self._store_outcome(sent, entry))
            try:
                await asyncio.shield(storing)
            except asyncio.CancelledError:
                await storing
                raise

    def _unanswered(self, request: ModelRequest, *, mends: bool) -> LedgerEntry:
        """Returns the entry that the ledger gets if no outcome is ever stored."""
        return LedgerEntry(
            step=self.step.payer or self.step.place,
            call=self.key,
            attempt=len(self.entries) + 1,
            round=self.step.round,
            model=request.model.id,
            started=datetime.now(UTC),
            seconds=0,
            max_tokens=request.max_tokens,
            cost=worst_cost(request),
            mends=mends,
            error="It was sent, and no reply is stored.",
            failure="unanswered",
        )

    async def _store_outcome(self, sent: SentCall, entry: LedgerEntry | None) -> None:
        # The reply is paid for, so hold on to it until the store is back.
        folder = self.step.folder
        while True:
            try:
                if await folder.is_deleted():
                    return  # It must come back neither in the store nor in the log.
                if entry:
                    await ledger.append(folder, entry)
                await folder.store.delete(folder.key(ledger.mark_of(sent).path))
                self.entries.extend(await ledger.attempts_at(folder, self.key, len(self.entries)))
                break
            except StoreUnavailable as error:
                _log.warning("reply waits for the store", error=str(error))
                await asyncio.sleep(1)
        if entry:
            self.step.on_entry(entry)

    def _give_up_if_exhausted(self) -> None:
        # Counted here and not by Temporal, whose count also rises when a worker dies.
        failures = list(takewhile(lambda entry: entry.error, reversed(self.since_retry)))
        attempts = self.step.config.attempts
        # Format 1 gave such a call up, and later replies were built without it.
        if len(old := [each for each in failures if each.failure is None]) >= attempts:
            raise NoUsableReply(f"{old[0].model} failed {len(old)} times. {old[0].error}")
        if len(broken := [each for each in failures if each.failure == "broken"]) >= attempts:
            raise Outage(
                f"{broken[0].model} failed {len(broken)} times. {broken[0].error}"
                " Once the service is sound again, retry the run.",
                transient=True,
            )


async def open_call(step: StepCalls, sample: str = "") -> ModelCall:
    """Returns the step's call for this sample, with the attempts that the ledger holds."""
    call = ModelCall(step, f"{step.place}--{sample}" if sample else step.place)
    await call.load()
    return call


async def load_earlier_calls(step: StepCalls) -> None:
    """Counts all that the step's earlier tries sent, before this try sends anything."""
    loads = (ModelCall(step, key).load() for key in await ledger.calls_of(step.folder, step.place))
    for outcome in await asyncio.gather(*loads, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome


def _may_be_billed(error: ProviderError) -> bool:
    """Says if the service may have written a reply that never arrived."""
    return isinstance(error, CutStream) and not error.refused


def _failure_fields(request: ModelRequest, error: ProviderError) -> dict[str, Any]:
    if _may_be_billed(error):
        cost, failure = worst_cost(request), "broken"
    else:
        cost = request.model.cost(error.usage) if isinstance(error, CutStream) else Spend()
        failure = "unavailable" if error.transient else "refused"
    return {"error": redact(str(error)), "failure": failure, "cost": cost}


def _repeats_last_failure(entry: LedgerEntry, earlier: list[LedgerEntry]) -> bool:
    """The ledger keeps only the first of a series of passing failures that cost nothing."""
    in_a_row = bool(earlier) and earlier[-1].failure == entry.failure == "unavailable"
    return in_a_row and entry.cost == Spend()


def _with_jitter(error: ProviderError, pause: float) -> float:
    if error.retry_after:
        return error.retry_after * random.uniform(1, 1.1)
    return pause * random.uniform(0.5, 1.5)
