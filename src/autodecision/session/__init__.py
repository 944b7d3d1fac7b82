"""What every part of the client stands on: settings, the store, and the way to Temporal."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autodecision.analysis.text.names import check_name
from autodecision.errors import (
    AutodecisionError,
    BadInput,
    DamagedFile,
    ServiceUnavailable,
    UnknownRun,
)
from autodecision.schemas.deletion import TOMBSTONE
from autodecision.schemas.plugin import PLUGIN
from autodecision.schemas.runs import CONFIG, STATE, Run, RunConfig, RunState, Status
from autodecision.settings import load_settings
from autodecision.store.base import Store, open_store
from autodecision.store.parsing import is_later_format
from autodecision.store.runs import RUNS, RunFolder

if TYPE_CHECKING:
    from temporalio.client import Client as TemporalClient
    from temporalio.client import WorkflowHandle

    from autodecision.journal.reading import Journal
    from autodecision.service.access import Access

_LOOK_AT_SERVICE_SECONDS = 0.5


class ClientCore:
    def __init__(
        self,
        home: str | Path | None = None,
        *,
        notify: Callable[[str], None] = lambda _: None,
        **settings: Any,
    ) -> None:
        """`settings` win over variables and files. `notify` hears of downloads and warnings."""
        self.settings = load_settings({"home": home, **settings})
        self.notify = notify

    @cached_property
    def _store(self) -> Store:
        return open_store(self.settings, remake=True)

    @cached_property
    def _access(self) -> "Access":
        from autodecision.service.access import Access

        return Access(self.settings, self.notify)

    def _journal(self) -> "Journal":
        """As it is now. One that is kept may lag a moment behind a long journal."""
        from autodecision.journal.reading import Journal

        return Journal(self._store, self.settings.home, self._warn_once)

    @cached_property
    def _warn_once(self) -> Callable[[str], None]:
        return cache(self.notify)

    async def _temporal(self, needs: RunConfig | None = None) -> "TemporalClient":
        """A connection with a worker behind it, able to serve a run like `needs`."""
        from autodecision.service.variables import groups_of

        return await self._access.connect(groups_of(needs) if needs else frozenset())

    @asynccontextmanager
    async def _workflow(self, name: str) -> AsyncIterator["WorkflowHandle[Any, Any]"]:
        """A run's workflow. Temporal's errors leave the block as the product's own."""
        from temporalio.service import RPCError

        temporal = await self._temporal()
        try:
            async with self._reviving():
                yield temporal.get_workflow_handle(name)
        except RPCError as error:
            raise ServiceUnavailable(
                f"Temporal did not answer for {name}: {error.message}. See: autodecision status"
            ) from None

    @asynccontextmanager
    async def _reviving(self) -> AsyncIterator[None]:
        """Restarts a local service that dies during the block, whose calls the SDK then repeats."""
        ended = asyncio.Event()

        async def keep_alive() -> None:
            while not ended.is_set():
                try:
                    await asyncio.wait_for(ended.wait(), _LOOK_AT_SERVICE_SECONDS)
                except TimeoutError:
                    with suppress(AutodecisionError):  # The block's own call will say so.
                        await self._access.revive()

        keeper = asyncio.create_task(keep_alive())
        try:
            yield
            # A restart that has begun is seen through, or the server would be left with no worker.
            ended.set()
            await keeper
        finally:
            keeper.cancel()

    async def _revive(self) -> None:
        """Restart a local service that died. A command that only reads goes on if that fails."""
        try:
            await self._access.revive()
        except ServiceUnavailable as error:
            self.notify(str(error))

    async def _folder(self, run: str) -> RunFolder:
        """The folder of the run with this name, or with this unique start of a name."""
        try:
            exact = RunFolder(self._store, check_name(run))
            if await exact.find(CONFIG):
                return exact
        except DamagedFile:
            return exact
        except BadInput:
            pass
        names = [name for name in await self._store.children(RUNS) if run and name.startswith(run)]
        if run in names or len(names) == 1:
            return RunFolder(self._store, names[0])
        if names:
            raise UnknownRun(f"{run!r} fits several runs: {', '.join(names[:8])}.")
        raise UnknownRun(f"There is no run {run!r}. See: autodecision list")

    async def _state(self, folder: RunFolder) -> Run:
        return self._report(await self._load_state(folder))

    async def _load_state(self, folder: RunFolder) -> RunState:
        if state := await self._find_state(folder):
            return state
        if not await self._store.children(folder.key()):
            raise UnknownRun(f"{folder.name} was deleted.")
        return await folder.load(STATE)

    async def _find_state(self, folder: RunFolder) -> RunState | None:
        """Rebuilds a damaged state. None for a folder that holds no run yet."""
        from autodecision.journal.plugin_runs import plugin_state

        try:
            if state := await folder.find(STATE):
                return state
        except DamagedFile:
            if is_later_format(await self._store.get(folder.key(STATE.path)) or b""):
                raise
            from autodecision.session.recovery import rebuild_state

            return await rebuild_state(self, folder)
        if begun := await folder.find(TOMBSTONE):
            raise DamagedFile(
                f"{folder.name} is being deleted. If that was interrupted, finish it with:"
                f" autodecision delete {begun.deletion.run}"
            )
        return await plugin_state(folder)

    async def _own_state(self, folder: RunFolder) -> RunState:
        """For what cannot be done with a run of the plugin's."""
        if (state := await self._load_state(folder)).protocol == PLUGIN:
            raise BadInput(
                f"{folder.name} is a run of the Claude Code plugin, and keeps no data to build on."
                f" See: autodecision show {folder.name}"
            )
        return state

    async def _on_sight(self, run: Run) -> Run:
        """A hook for what only a client can do for a run. It may see one state many times."""
        return run

    async def _mark_ended(self, folder: RunFolder, status: Status, error: str) -> None:
        """Write the end of a run whose workflow is gone, and could not write it itself."""
        from autodecision.store.ledger import spent_in_all
        from autodecision.store.runs import end_members

        state = await folder.load(STATE)
        spent = await spent_in_all(folder, state.spent)
        if not state.finished and await folder.load(STATE) == state:
            ending = {"status": status, "error": error, "gate": None, "spent": spent}
            await end_members(folder)
            await folder.set_state(state.model_copy(update=ending | {"updated": datetime.now(UTC)}))

    def _report(self, state: RunState) -> Run:
        return Run(
            **dict(state),
            folder=RunFolder(self._store, state.name).location(),
            cost_usd=None if state.protocol == PLUGIN else state.spent.known_usd,
            ui_url=None if state.finished else self._access.ui_url(state.name),
        )

    async def _until(
        self, folder: RunFolder, reached: Callable[[Run], bool], seconds: float
    ) -> Run:
        """The run's state once it is as expected, or as it is after `seconds`."""
        deadline = asyncio.get_running_loop().time() + seconds
        async with self._reviving():
            while not reached(run := await self._state(folder)):
                if asyncio.get_running_loop().time() > deadline:
                    break
                await asyncio.sleep(0.05)
        return run
