"""Keeps a home's server, worker and local model running."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Callable, Sequence, Set
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import autodecision
from autodecision.errors import BadInput, ServiceUnavailable, StoreUnavailable
from autodecision.service import renewal, variables
from autodecision.service.host import locked
from autodecision.service.processes import Daemon, Started
from autodecision.service.server import SETUP, address_of, start_server
from autodecision.settings import PREFIX, Settings
from autodecision.store.in_flight import calls_in_flight

if TYPE_CHECKING:
    from temporalio.client import Client

# After its drain, a worker needs a moment to tell the server and close.
_CLOSING_SECONDS = 10
_TRIES = 3
_METRICS = f"{PREFIX}METRICS_ADDRESS"


class LocalService:
    def __init__(self, settings: Settings, notify: Callable[[str], None]) -> None:
        self.folder = settings.home / "service"
        self.server = Daemon(self.folder, "server")
        self.worker = Daemon(self.folder, "worker")
        self.ollama = Daemon(self.folder, "ollama")
        self.web = Daemon(self.folder, "web")
        self._settings = settings
        self._notify = notify
        self._connection: tuple[Started, Client] | None = None

    @property
    def died(self) -> bool:
        """Says whether a process has ended other than through `down`."""
        server = self.server.last()
        if server is None or server.details.get("down"):
            return False
        return not (server.alive and self.worker.running())

    async def ensure(
        self, needs: Set[str] = frozenset(), *, restart: bool = False, again: bool = False
    ) -> "Client":
        """Starts what is not running, and renews a worker that differs in the groups it `needs`.

        `needs` names groups of variables, as in `variables.GROUPS`. A client that only connects
        `again` accepts a worker of any build, or two installations that share a home would replace
        each other's worker for ever.
        """
        if again and not needs and not self.folder.exists():
            raise ServiceUnavailable(f"{self._settings.home} was moved or deleted.")
        compared = ("build", "file") if needs else () if again else ("build",)
        async with self._exclusively():
            # A process may die while the other is being looked at or started.
            for _ in range(_TRIES):
                await self._ensure_server()
                try:
                    await self._ensure_worker(needs, compared, restart=restart)
                except ServiceUnavailable:
                    if self.server.running():
                        raise
                if not self.died:
                    return (await self._ensure_server())[1]
        raise ServiceUnavailable(f"The local service keeps dying. See the logs in {self.folder}")

    async def ensure_server(self) -> str:
        """Starts the server alone, for a worker in the foreground, and returns its address."""
        async with self._exclusively():
            if (server := self.server.running()) and _is_outdated(server):
                self.server.amend(server, ready=False)
            return address_of((await self._ensure_server())[0])

    @asynccontextmanager
    async def maintenance(self) -> AsyncIterator["Client"]:
        """Gives the block sole use of the server, which it may stop. The worker keeps its calls.

        A service that was not running gets no worker, and is stopped again afterwards.
        """
        async with self._exclusively():
            was_running = bool(self.server.running() or self.worker.running())
            try:
                yield (await self._ensure_server())[1]
            finally:
                if was_running:
                    await self._ensure_server()
                else:
                    self._mark_down()
                    await self.server.stop()

    async def calls_in_flight(self) -> int:
        """Counts the model calls that the workers have sent and not yet stored."""
        worker = next(filter(None, (each.running() for each in self._workers)), None)
        held = worker.environment() if worker else {}
        return (
            await calls_in_flight(renewal.store_and_queue(self._settings, held)[0]) if held else 0
        )

    async def stop(self, *, now: bool = False) -> None:
        """Stops every process, on a full disk too. With `now`, calls in flight are cut off."""
        if not self.folder.exists():
            return
        # First, or an open page would start the rest again. It may be the worker's parent.
        await self.web.stop(alone=True)
        if app := self.web.last():
            try:
                self.web.amend(app, stopped=True)
            except OSError:
                self.web.forget()  # Or the next command would take this for a crash.
        if now:
            # Before the lock, which a command that waits for these calls may hold.
            self._mark_down()
            await self._kill_workers()
        async with AsyncExitStack() as stack:
            with suppress(OSError):
                await stack.enter_async_context(locked(self.folder / "lock"))
            if now:
                await self._kill_workers()
            await self._stop_all()

    async def _stop_all(self) -> None:
        from autodecision.service import ollama

        marked = self._mark_down()
        await self._drain()
        try:
            await ollama.stop(self._settings)
        except OSError:  # Its lock cannot be made.
            await self.ollama.stop()
        await self.server.stop()
        if not marked:
            with suppress(OSError):
                self.server.forget()  # Or the next command would take this for a crash.

    def _mark_down(self) -> bool:
        with suppress(OSError):
            if server := self.server.last():
                self.server.amend(server, down=True, ready=False)
            return True
        return False

    @asynccontextmanager
    async def _exclusively(self) -> AsyncIterator[None]:
        try:
            self._settings.home.mkdir(parents=True, exist_ok=True)
            with suppress(PermissionError):  # Only its owner can close it.
                self._settings.home.chmod(0o700)
            async with locked(self.folder / "lock"):
                yield
        except OSError as error:
            raise ServiceUnavailable(
                f"The local service cannot use {error.filename or self.folder}: {error.strerror}."
            ) from None

    async def _ensure_server(self) -> tuple[Started, "Client"]:
        from autodecision.cluster import connect

        await self._end_moved()
        server = self.server.running()
        # One that is not ready was left by a command that ended halfway.
        if not server or not server.details.get("ready"):
            server = await start_server(self.server, self._settings.cache_folder, self._notify)
        if not self._connection or self._connection[0] != server:
            self._connection = server, await connect(address_of(server))
        return self._connection

    async def _end_moved(self) -> None:
        """Kills processes from before a move of the home, which would write to its old place."""
        for daemon in (*self._workers, self.server):
            if (started := daemon.running()) and not daemon.began_here(started):
                await daemon.stop(grace=0)

    async def _ensure_worker(
        self, needs: Set[str], compared: Sequence[str], *, restart: bool
    ) -> None:
        server, temporal = await self._ensure_server()
        own = variables.own_variables(self._settings)
        details = {
            "version": autodecision.__version__,
            "build": renewal.build_id(),
            "file": variables.file_digest(self._settings),
        }
        last = self.worker.last()
        held = renewal.worker_variables(self._settings, last, own)
        changed = await renewal.groups_to_change(
            self._settings, temporal, own, held, needs, restart=restart
        )
        # First, because the worker reads its address, which in a copied home is the original's.
        await self._ensure_ollama(temporal, held, needs)
        if last and not restart and _serves(last, server) and not _is_outdated(server):
            stale = {name for name in compared if last.details.get(name) != details[name]}
            theirs = renewal.release_number(last.details.get("version", ""))
            newer = theirs > renewal.release_number(autodecision.__version__)
            if newer and needs and (changed or "file" in stale):
                raise BadInput(
                    "The worker has other settings, and is of a later version than this command."
                    " Upgrade, or put this version in its place: autodecision up --restart"
                )
            if newer or not (changed or stale):
                await self.worker.until(self._ready.exists)
                return
        own = variables.merged(own, held, changed)
        # The old worker finishes its calls beside the new one, unless it is in the way.
        if _is_outdated(server) or own.get(_METRICS, self._settings.metrics_address):
            await self._drain()
        if _is_outdated(server):
            self.server.amend(server, ready=False)
            server, _ = await self._ensure_server()
        self.worker.retire()
        self._ready.unlink(missing_ok=True)
        address, module = address_of(server), f"{__package__}.worker_main"
        command = [sys.executable, "-P", "-m", module, address, str(self._ready)]
        drain = float(own.get(f"{PREFIX}DRAIN_SECONDS", self._settings.drain_seconds))
        store = variables.of_group(own, "store")
        self.worker.start(
            command, own, address=address, drain_seconds=drain, store=store, **details
        )
        await self.worker.until(self._ready.exists)

    async def _ensure_ollama(
        self, temporal: "Client", held: variables.Variables, needs: Set[str]
    ) -> None:
        """Brings back an Ollama that this home started earlier, if a run depends on it."""
        last = self.ollama.last()
        if not last or last.alive:
            return
        if "ollama" in needs or "ollama" in await renewal.groups_in_use(
            self._settings, temporal, held
        ):
            from autodecision.service import ollama

            await ollama.ensure_running(self._settings, self._notify)

    @property
    def _workers(self) -> list[Daemon]:
        return [self.worker, *self.worker.retired()]

    async def _drain(self) -> None:
        """Waits until the workers have stored their calls and ended."""
        await self._end_moved()
        for each in self._workers:
            each.ask_to_drain()
        began = last_call = time.monotonic()
        told = False
        while workers := [started for each in self._workers if (started := each.running())]:
            longest = max(each.details["drain_seconds"] for each in workers)
            # With no server to report to, a worker would not end by itself.
            closing = _CLOSING_SECONDS if self.server.running() else 2
            try:
                calls = await self.calls_in_flight()
            except (StoreUnavailable, BadInput):
                calls = None
            # A worker of format 1 does not count its calls.
            if calls != 0 or any("folder" not in each.details for each in workers):
                last_call = min(time.monotonic(), began + longest)
            if time.monotonic() > last_call + closing:
                break
            if calls and not told:
                told = True
                self._notify(
                    f"Waiting for {calls} call{'s' * (calls > 1)} in flight."
                    " To stop at once, and pay for them again: autodecision down --now"
                )
            await asyncio.sleep(0.05)
        await self._kill_workers()

    async def _kill_workers(self) -> None:
        for each in self._workers:
            await each.stop(grace=0)

    @property
    def _ready(self) -> Path:
        return self.folder / "worker.ready"


def _serves(worker: Started, server: Started) -> bool:
    details = worker.details
    return worker.alive and not details.get("draining") and details["address"] == address_of(server)


def _is_outdated(server: Started) -> bool:
    return bool(server.details.get("setup", 1) < SETUP)
