"""One call's line in the ledger: what it has stored, and how one more attempt is made."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count, takewhile
from typing import Any

import structlog

from autodecision.analysis.text.tokens import worst_cost
from autodecision.calls.stored import name_if_it_fits
from autodecision.errors import (
    AutodecisionError,
    DamagedFile,
    NoUsableReply,
    Outage,
    ProviderError,
    StoreUnavailable,
)
from autodecision.logs import redact
from autodecision.providers.base import CutStream, RateLimited, outage
from autodecision.providers.credentials import MANAGED_OLLAMA, wrong_endpoint
from autodecision.providers.limits import Ticket
from autodecision.providers.registry import Providers, Send
from autodecision.schemas.models import Model, ModelReply, ModelRequest, Spend
from autodecision.schemas.replies import Reply
from autodecision.schemas.runs import STATE, RunConfig
from autodecision.schemas.steps import SENT_CALL, LedgerEntry, SentCall
from autodecision.store import ledger
from autodecision.store.endpoints import bind
from autodecision.store.in_flight import InFlight
from autodecision.store.runs import RunFolder

_LONGEST_PAUSE = 30
"""As a multiple of the first."""

_log = structlog.get_logger()


class NeedsAllowance(Exception):
    """The next call could take the step over its allowance, and was not sent."""

    def __init__(self, needs: Spend, *, could_do_without: bool) -> None:
        self.needs = needs
        self.could_do_without = could_do_without


class Interrupted(Exception):
    """This try of a step is to go no further. What it sent is stored for the next one."""


class RunEnded(Exception):
    """The run was cancelled, retried or deleted while this try of a step was at work."""


@dataclass
class Account:
    """What all the calls of one try of a step share."""

    folder: RunFolder
    config: RunConfig
    providers: Providers
    in_flight: InFlight
    on_entry: Callable[[LedgerEntry], None]
    step: str
    payer: str
    round: int
    allowance: Spend
    lines: dict[str, "Line"] = field(default_factory=dict)
    sent: int = 0
    """The calls that are out, or whose outcome is being stored."""
    closed: bool = False
    _reserved: Spend = field(default_factory=Spend)
    _waits: dict[asyncio.Timeout, Callable[[], str | None]] = field(default_factory=dict)

    @property
    def entries(self) -> list[LedgerEntry]:
        return [entry for line in self.lines.values() for entry in line.entries]

    @property
    def spent(self) -> Spend:
        return sum((entry.cost for entry in self.entries), Spend())

    @property
    def held_up(self) -> str | None:
        """Why the step is waiting, for `status`."""
        return next(filter(None, (reason() for reason in self._waits.values())), None)

    async def line(self, sample: str) -> "Line":
        return await self._open(f"{self.step}--{sample}" if sample else self.step)

    async def open_earlier_lines(self) -> None:
        """Counts all that the step's earlier tries sent, before any call of this one is."""
        calls = await ledger.calls_of(self.folder, self.step)
        for outcome in await asyncio.gather(*map(self._open, calls), return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome

    def close(self) -> None:
        """Ends every wait and starts no further call. Those that were sent go on."""
        if not self.closed:
            self.closed = True
            for wait in self._waits:
                wait.reschedule(0)

    async def run_has_ended(self) -> bool:
        if await self.folder.is_deleted():
            return True
        with suppress(DamagedFile):
            if state := await self.folder.find(STATE):
                return state.finished or state.course.round > self.round
        return False

    @asynccontextmanager
    async def waiting(self, reason: Callable[[], str | None]) -> AsyncIterator[None]:
        """Surrounds a wait that `close` ends with `Interrupted`."""
        if self.closed:
            raise Interrupted
        try:
            async with asyncio.timeout(None) as wait:
                self._waits[wait] = reason
                try:
                    yield
                finally:
                    del self._waits[wait]
        except TimeoutError:
            if not self.closed:
                raise
        if self.closed:
            raise Interrupted

    @contextmanager
    def reserving(self, worst: Spend, *, could_do_without: bool) -> Iterator[None]:
        needs = self.spent + self._reserved + worst
        if not self.allowance.covers(needs):
            raise NeedsAllowance(needs, could_do_without=could_do_without)
        self._reserved += worst
        try:
            yield
        finally:
            self._reserved -= worst

    async def check_endpoint(self, model: Model) -> None:
        """Raises if this worker would send the call elsewhere than the run is bound to."""
        here = self.providers.endpoint(model)
        bound = await bind(self.folder, self.config, model.provider, here)
        # `--local` may take over a model from another Ollama, which sends nothing anywhere.
        if here not in (bound, MANAGED_OLLAMA):
            raise wrong_endpoint(self.folder.name, model.provider, bound, here)

    async def _open(self, call: str) -> "Line":
        line = self.lines.setdefault(call, Line(self, call))
        await line.catch_up()
        return line


@dataclass
class Line:
    account: Account = field(repr=False)
    call: str
    entries: list[LedgerEntry] = field(default_factory=list)
    schema: type[Reply] | None = None
    """What its replies are to fit. Free text has none."""

    @property
    def this_round(self) -> list[LedgerEntry]:
        """`retry` starts a new round, in which earlier failures are not held against a call."""
        return [entry for entry in self.entries if entry.round == self.account.round]

    async def catch_up(self) -> None:
        """Reads the ledger. A call that another try has out is waited for, or written off."""
        account, folder = self.account, self.account.folder
        while True:
            self.entries = await ledger.attempts_at(folder, self.call)
            mark = SENT_CALL.at(call=self.call, attempt=len(self.entries) + 1)
            if (sent := await folder.find(mark)) is None:
                return
            async with account.waiting(lambda: "An earlier try still waits for its reply."):
                abandoned = await account.in_flight.is_abandoned(folder, mark.path, sent)
            if abandoned:
                await self._store_outcome(sent, sent.entry)

    async def attempt(self, request: ModelRequest, *, mends: bool = False) -> None:
        """Sends the request, waiting out passing failures, and stores what comes of it.

        Raises `Outage` if they do not pass, and any other refusal as it came.
        """
        account, turns = self.account, self.account.providers.turns(request.model.provider)
        ticket, failing_since = Ticket(patience=account.config.outage_seconds), None
        try:
            for tries in count():
                self._give_up_if_exhausted()
                pause = account.config.policy.retry_seconds * min(2**tries, _LONGEST_PAUSE)
                try:
                    with account.reserving(worst_cost(request), could_do_without=mends):
                        return await self._try(request, ticket, pause, mends=mends)
                except ProviderError as error:
                    if isinstance(error, Outage) or not error.transient:
                        raise
                    self._give_up_if_exhausted()
                    if not _may_be_billed(error):
                        failing_since = failing_since or time.monotonic()
                        if (waited := time.monotonic() - failing_since) >= ticket.patience:
                            raise outage(error, waited) from None
                    turns.failed(ticket, error)
                    if not isinstance(error, RateLimited):
                        await self._rest(error, pause)
        except Outage as given_up:
            turns.last_outage = given_up
            raise
        finally:
            turns.leave(ticket)

    async def _rest(self, error: ProviderError, pause: float) -> None:
        async with self.account.waiting(lambda: self._waiting_out(str(error))):
            await asyncio.sleep(_with_jitter(error, pause))

    def _waiting_out(self, trouble: str | None) -> str | None:
        minutes = self.account.config.outage_seconds / 60
        return trouble and f"{trouble} It is tried again for up to {minutes:.3g} minutes."

    async def _try(
        self, request: ModelRequest, ticket: Ticket, pause: float, *, mends: bool
    ) -> None:
        account, turns = self.account, self.account.providers.turns(request.model.provider)
        await account.check_endpoint(request.model)
        async with AsyncExitStack() as stack:
            async with account.waiting(lambda: self._waiting_out(turns.trouble)):
                send = await stack.enter_async_context(account.providers.turn(request, ticket))

            async def send_or_pause() -> ModelReply:
                try:
                    return await send()
                except RateLimited as error:
                    turns.pause(ticket, _with_jitter(error, pause), error)
                    raise

            account.sent += 1
            try:
                async with account.in_flight.holding() as (worker, name):
                    entry = self._unanswered(request, mends=mends)
                    sent = SentCall(worker=worker, id=name, entry=entry)
                    if first := await account.folder.create(ledger.mark_of(sent), sent):
                        await self._exchange(request, sent, send_or_pause)
            finally:
                account.sent -= 1
        if account.closed:
            raise Interrupted
        if not first:
            await self.catch_up()

    async def _exchange(self, request: ModelRequest, sent: SentCall, send: Send) -> None:
        """Sends a marked call, and puts its outcome in the mark's place, however it ends."""
        account, entry, clock = self.account, None, time.monotonic()

        def outcome(**fields: Any) -> LedgerEntry:
            seconds = round(time.monotonic() - clock, 3)
            return sent.entry.model_copy(update={"seconds": seconds, **fields})

        try:
            # Checked with the mark in place, so that a `retry` counts every call that can follow.
            if await account.run_has_ended():
                raise RunEnded(f"{account.folder.name} has ended.")
            if await ledger.is_taken(account.folder, sent.entry):
                return
            try:
                reply = await send()
            except ProviderError as error:
                entry = outcome(**_of_failure(request, error))
                if _says_nothing_new(entry, self.this_round):
                    entry = None
                raise
            except AutodecisionError:
                raise  # Such as an Ollama that is not running. Nothing was sent.
            except BaseException:
                entry = outcome()
                raise
            cost = request.model.cost(reply.usage)
            cost = cost if reply.billed_usd is None else Spend(usd=reply.billed_usd)
            fitted = name_if_it_fits(reply, self.schema)
            entry = outcome(reply=reply, fitted=fitted, cost=cost, error=None, failure=None)
        finally:
            storing = asyncio.create_task(self._store_outcome(sent, entry))
            try:
                await asyncio.shield(storing)
            except asyncio.CancelledError:
                await storing
                raise

    def _unanswered(self, request: ModelRequest, *, mends: bool) -> LedgerEntry:
        """The entry that stands if nothing more is heard of a call."""
        return LedgerEntry(
            step=self.account.payer or self.account.step,
            call=self.call,
            attempt=len(self.entries) + 1,
            round=self.account.round,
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
        folder = self.account.folder
        while True:
            try:
                if await folder.is_deleted():
                    return  # It must come back neither in the store nor in the log.
                if entry:
                    await ledger.append(folder, entry)
                await folder.store.delete(folder.key(ledger.mark_of(sent).path))
                self.entries += await ledger.attempts_at(folder, self.call, len(self.entries))
                break
            except StoreUnavailable as error:
                _log.warning("reply waits for the store", error=str(error))
                await asyncio.sleep(1)
        if entry:
            self.account.on_entry(entry)

    def _give_up_if_exhausted(self) -> None:
        # Counted here and not by Temporal, whose count also rises when a worker dies.
        failures = list(takewhile(lambda entry: entry.error, reversed(self.this_round)))
        attempts = self.account.config.attempts
        # Format 1 gave such a call up, and later replies were built without it.
        if len(old := [each for each in failures if each.failure is None]) >= attempts:
            raise NoUsableReply(f"{old[0].model} failed {len(old)} times. {old[0].error}")
        if len(broken := [each for each in failures if each.failure == "broken"]) >= attempts:
            raise Outage(
                f"{broken[0].model} failed {len(broken)} times. {broken[0].error}"
                " Once the service is sound again, retry the run.",
                transient=True,
            )


def _may_be_billed(error: ProviderError) -> bool:
    """Whether the service may have written a reply that never arrived."""
    return isinstance(error, CutStream) and not error.refused


def _of_failure(request: ModelRequest, error: ProviderError) -> dict[str, Any]:
    if _may_be_billed(error):
        cost, failure = worst_cost(request), "broken"
    else:
        cost = request.model.cost(error.usage) if isinstance(error, CutStream) else Spend()
        failure = "unavailable" if error.transient else "refused"
    return {"error": redact(str(error)), "failure": failure, "cost": cost}


def _says_nothing_new(entry: LedgerEntry, earlier: list[LedgerEntry]) -> bool:
    """Of a row of passing failures that cost nothing, the ledger keeps the first."""
    in_a_row = bool(earlier) and earlier[-1].failure == entry.failure == "unavailable"
    return in_a_row and entry.cost == Spend()


def _with_jitter(error: ProviderError, pause: float) -> float:
    if error.retry_after:
        return error.retry_after * random.uniform(1, 1.1)
    return pause * random.uniform(0.5, 1.5)
