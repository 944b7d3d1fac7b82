"""What the model calls of one step share: its allowance, its waits, and the signal to stop."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field

from autodecision.errors import DamagedFile
from autodecision.providers.credentials import MANAGED_OLLAMA, wrong_endpoint
from autodecision.providers.registry import Providers
from autodecision.schemas.models import Model, Spend
from autodecision.schemas.runs import STATE, RunConfig
from autodecision.schemas.steps import LedgerEntry
from autodecision.store.endpoints import bind
from autodecision.store.in_flight import InFlight
from autodecision.store.runs import RunFolder


class NeedsAllowance(Exception):
    """The next call could take the step over its allowance, and was not sent."""

    def __init__(self, needs: Spend, *, optional: bool) -> None:
        self.needs = needs
        self.optional = optional
        """The step can finish without this call."""


class Interrupted(Exception):
    """This try of a step is to go no further. What it sent is stored for the next one."""


class RunEnded(Exception):
    """The run was cancelled, retried or deleted while this try of a step was at work."""


@dataclass
class StepCalls:
    """The state that all model calls share within one try of a step."""

    folder: RunFolder
    config: RunConfig
    providers: Providers
    in_flight: InFlight
    on_entry: Callable[[LedgerEntry], None]
    place: str
    payer: str
    """The place that the ledger charges, if it is not this step's own."""
    round: int
    allowance: Spend
    entries_by_call: dict[str, list[LedgerEntry]] = field(default_factory=dict)
    """The ledger's entries for each call that this try has opened."""
    sent: int = 0
    """The calls that are out, or whose outcome is being stored."""
    closed: bool = False
    _reserved: Spend = field(default_factory=Spend)
    _waits: dict[asyncio.Timeout, Callable[[], str | None]] = field(default_factory=dict)

    @property
    def entries(self) -> list[LedgerEntry]:
        return [entry for entries in self.entries_by_call.values() for entry in entries]

    @property
    def spent(self) -> Spend:
        return sum((entry.cost for entry in self.entries), Spend())

    @property
    def waiting_for(self) -> str | None:
        """Why the step is waiting, for `status`."""
        return next(filter(None, (reason() for reason in self._waits.values())), None)

    def close(self) -> None:
        """Ends every wait and forbids further calls. Calls that were sent go on."""
        if not self.closed:
            self.closed = True
            for wait in self._waits:
                wait.reschedule(0)

    async def run_has_ended(self) -> bool:
        """Says if the run has finished, or was deleted or retried, since this try began."""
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
    def reserving(self, worst: Spend, *, optional: bool) -> Iterator[None]:
        """Holds a call's worst cost. Raises `NeedsAllowance` if the allowance cannot."""
        needs = self.spent + self._reserved + worst
        if not self.allowance.covers(needs):
            raise NeedsAllowance(needs, optional=optional)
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
