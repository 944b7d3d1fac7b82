"""Keeps a home's server, worker and local model running."""

import asyncio
import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence, Set
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import autodecision
from autodecision.errors import BadInput, DamagedFile, ServiceUnavailable, StoreUnavailable
from autodecision.providers.credentials import PROVIDER_VARIABLES, endpoint
from autodecision.schemas.runs import CONFIG
from autodecision.service import variables
from autodecision.service.database import DATABASE
from autodecision.service.processes import Daemon, Started, is_same_place, locked
from autodecision.service.server import SETUP, address_of, start_server
from autodecision.settings import PREFIX, Settings, load_settings
from autodecision.store.base import Store, open_store
from autodecision.store.endpoints import endpoints_of
from autodecision.store.in_flight import calls_in_flight
from autodecision.store.runs import INBOX, RunFolder

if TYPE_CHECKING:
    from temporalio.client import Client

# After its drain, a worker needs a moment to tell the server and close.
_CLOSING_SECONDS = 10
_TRIES = 3
_STORE, _METRICS = f"{PREFIX}STORE", f"{PREFIX}METRICS_ADDRESS"


class LocalService:
    def __init__(self, settings: Settings, notify: Callable[[str], None]) -> None:
        self.folder = settings.home / "service"
        self.server = Daemon(self.folder, "server")
        self.worker = Daemon(self.folder, "worker")
        self.ollama = Daemon(self.folder, "ollama")
        self._settings = settings
        self._notify = notify
        self._connection: tuple[Started, Client] | None = None

    @property
    def died(self) -> bool:
        """A process has ended, and not through `down`."""
        server = self.server.last()
        if server is None or server.details.get("down"):
            return False
        return not (server.alive and self.worker.running())

    async def ensure(
        self, needs: Set[str] = frozenset(), *, restart: bool = False, again: bool = False
    ) -> "Client":
        """Start what is not running, and renew a worker that differs in the groups it `needs`.

        A client that only connects `again` takes a worker of any build. Otherwise two installs
        that share a home would replace each other's without end.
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
        """Its address, for a worker in the foreground."""
        async with self._exclusively():
            if (server := self.server.running()) and _is_outdated(server):
                self.server.amend(server, ready=False)
            return address_of((await self._ensure_server())[0])

    @asynccontextmanager
    async def maintenance(self) -> AsyncIterator["Client"]:
        """Gives the server to the block alone, which may stop it. The worker keeps its calls.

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
        """The model calls that the workers have sent and not yet stored."""
        worker = next(filter(None, (each.running() for each in self._workers)), None)
        held = worker.environment() if worker else {}
        return await calls_in_flight(self._store_of(held)[0]) if held else 0

    async def stop(self, *, now: bool = False) -> None:
        """Stops every process, on a full disk too. With `now`, calls in flight are cut off."""
        if not self.folder.exists():
            return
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
        from autodecision.service import ollama as local_model

        marked = self._mark_down()
        await self._drain()
        try:
            await local_model.stop(self._settings)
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
        """Processes that were running when the home was moved would write to its old place."""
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
            "build": _build(),
            "file": variables.file_digest(self._settings),
        }
        last = self.worker.last()
        held = self._held(last, own)
        changed = await self._changes(temporal, own, held, needs, restart=restart)
        # First, because the worker reads its address, which in a copied home is the original's.
        await self._ensure_ollama(temporal, held, needs)
        if last and not restart and _serves(last, server) and not _is_outdated(server):
            stale = {name for name in compared if last.details.get(name) != details[name]}
            newer = _release(last.details.get("version", "")) > _release(autodecision.__version__)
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
        address, module = address_of(server), f"{__package__}.resident"
        command = [sys.executable, "-P", "-m", module, address, str(self._ready)]
        drain = float(own.get(f"{PREFIX}DRAIN_SECONDS", self._settings.drain_seconds))
        store = variables.part(own, "store")
        self.worker.start(
            command, own, address=address, drain_seconds=drain, store=store, **details
        )
        await self.worker.until(self._ready.exists)

    def _held(self, last: Started | None, own: variables.Variables) -> variables.Variables:
        """The worker's variables. Of a dead one's, only the place of its runs is known."""
        if last is None:
            return own
        if held := last.environment():
            return held
        store = last.details["store"]
        return {**own, **store, _STORE: self._store_today(last) or own[_STORE]}

    def _store_today(self, worker: Started) -> str | None:
        """Where a dead worker's store is now. One inside the home has moved with it."""
        place: str = worker.details["store"][_STORE]
        if "://" in place:
            return place
        store, home = Path(place), self._settings.home
        if folder := worker.details.get("folder"):
            old = Path(folder).parent
            return str(home / store.relative_to(old)) if store.is_relative_to(old) else place
        # Format 1 did not record its home: the store has moved if it is in another, or is empty.
        homes = [each for each in (store, *store.parents) if (each / "service" / DATABASE).exists()]
        is_anothers = homes and not is_same_place(homes[0], home)
        return None if is_anothers or not any(store.glob(f"runs/*/{CONFIG.path}")) else place

    async def _changes(
        self,
        temporal: "Client",
        own: variables.Variables,
        held: variables.Variables,
        needs: Set[str],
        *,
        restart: bool,
    ) -> set[str]:
        """The groups of variables that the worker should now have from this shell."""
        overruled = {g for g in variables.groups_in_file(self._settings) if variables.part(held, g)}
        differing = variables.differing(own, held) | overruled
        changed = differing if restart else differing & needs
        harmful = changed & variables.harmful(own, held)
        lacking = variables.lacking(own, held) - changed - variables.PREFERENCES - {"webhook"}
        providers = differing & PROVIDER_VARIABLES.keys()
        moving = {each for each in providers if endpoint(each, own) != endpoint(each, held)}
        in_use = await self._in_use(temporal, held) if harmful or lacking or moving else {}
        served = {each for each in moving if endpoint(each, held) in in_use.get(each, ())}
        awaited = {each for each in moving if endpoint(each, own) in in_use.get(each, ())}
        kept = (harmful & in_use.keys()) - awaited | (set() if restart else served)
        if clash := kept & needs:
            raise BadInput(
                f"Unfinished runs use other {min(clash)} settings than this shell has. Use theirs,"
                " let those runs end, or give this one another AUTODECISION_HOME."
            )
        changed |= variables.PREFERENCES if restart else set()
        return (changed | awaited | (lacking & in_use.keys())) - kept

    async def _in_use(self, temporal: "Client", held: variables.Variables) -> dict[str, set[str]]:
        """The groups that unfinished runs depend on, each with the endpoints they are bound to."""
        from autodecision.service.live_runs import live_names

        (store, queue), in_use = self._store_of(held), defaultdict[str, set[str]](set)
        # Temporal's list lags, and lacks the runs of a database that was just set aside.
        for name in {*await live_names(temporal, queue), *await store.children(INBOX)}:
            with suppress(DamagedFile, BadInput):  # Not every workflow is a run.
                folder = RunFolder(store, name)
                groups, bound = variables.groups_of(await folder.load(CONFIG)), {}
                # A run of format 1 is not bound yet, and has been using the worker's endpoint.
                for provider in groups & PROVIDER_VARIABLES.keys():
                    if variables.part(held, provider):
                        bound[provider] = endpoint(provider, held)
                bound |= await endpoints_of(folder)
                for group in groups:
                    in_use[group] |= {bound[group]} if group in bound else set()
        return dict(in_use)

    def _store_of(self, held: variables.Variables) -> tuple[Store, str]:
        """A worker's store and task queue."""
        theirs = load_settings(environment=held, directory=Path(self.folder.anchor))
        return open_store(theirs), theirs.task_queue

    async def _ensure_ollama(
        self, temporal: "Client", held: variables.Variables, needs: Set[str]
    ) -> None:
        """Bring back an Ollama that this home started earlier, if a run depends on it."""
        last = self.ollama.last()
        if not last or last.alive:
            return
        if "ollama" in needs or "ollama" in await self._in_use(temporal, held):
            from autodecision.service import ollama as local_model

            await local_model.ensure_running(self._settings, self._notify)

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
            # With no server to take its leave of, a worker would use up all its time.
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


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def _build() -> str:
    """Changes with any upgrade, also one that keeps the version's number."""
    package = Path(autodecision.__file__).parent
    return f"{package} {_newest_source(str(package))}"


def _newest_source(folder: str) -> int:
    # Every command asks, and `Path.rglob` would take ten times as long.
    with os.scandir(folder) as entries:
        times = [
            each.stat().st_mtime_ns if each.name.endswith(".py") else _newest_source(each.path)
            for each in entries
            if each.name.endswith(".py") or (each.is_dir() and each.name != "__pycache__")
        ]
    return max(times, default=0)
