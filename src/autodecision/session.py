"""The session: what the client's methods and the protocols use to reach runs."""

import asyncio
import os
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
    NotAllowed,
    ServiceUnavailable,
    UnknownRun,
)
from autodecision.schemas.deletion import TOMBSTONE
from autodecision.schemas.plugin import PLUGIN
from autodecision.schemas.rights import HOME_OWNER
from autodecision.schemas.runs import CONFIG, STATE, Run, RunConfig, RunState, Status
from autodecision.settings import PROJECT_KEYS, Settings
from autodecision.store.base import Store, open_store
from autodecision.store.parsing import is_later_format
from autodecision.store.rights import may_see, owner_of
from autodecision.store.runs import RUNS, RunFolder

if TYPE_CHECKING:
    from temporalio.client import Client as TemporalClient
    from temporalio.client import WorkflowHandle

    from autodecision.journal.reading import Journal
    from autodecision.schemas.lifecycle import StateChange
    from autodecision.service.access import Access
    from autodecision.service.local import LocalService

_LOOK_AT_SERVICE_SECONDS = 0.5


class Session:
    """Holds who is acting, with which settings, and the way to the store and to Temporal.

    It is given all that belongs to a person, and looks none of it up.
    """

    def __init__(
        self,
        settings: Settings,
        *,
        person: str,
        directory: Path | None,
        notify: Callable[[str], None],
        shared: "Session | None" = None,
    ) -> None:
        """With `shared`, this session uses that one's store and connection."""
        if shared:
            _check_can_share(settings, shared.settings)
        self.settings: Settings = settings
        self.person = person
        self.directory = directory
        self.notify = notify
        self._shared = shared
        self._warn_once = cache(notify)
        self.account: str | None = None
        """Who has signed in. With None the session holds the store itself, and sees every run."""
        self.upload_folders: list[Path] = []

    @property
    def owner(self) -> str:
        """The account that owns what this session starts."""
        return self.account or HOME_OWNER

    @property
    def is_colleague(self) -> bool:
        """Says whether the person is a guest on this machine, whose files are closed to them."""
        return self.owner != HOME_OWNER

    def check_file(self, path: str | Path) -> None:
        """Raises if a colleague, or a form, names anything but an upload, existing or not."""
        if not (self.is_colleague or self.upload_folders):
            return
        place = Path(os.path.realpath(path) if "\0" not in str(path) else os.sep)
        if not (any(map(place.is_relative_to, self.upload_folders)) and os.path.isfile(place)):
            raise NotAllowed(
                f"{Path(path).name!r} is not among your uploads. Upload it, and give its name"
                " alone. Only the owner of this installation can name its files, by a command."
            )

    async def may_see(self, run: str) -> bool:
        return self.account is None or await may_see(self.account, RunFolder(self.store, run))

    @cached_property
    def store(self) -> Store:
        return self._shared.store if self._shared else open_store(self.settings, remake=True)

    @cached_property
    def connection(self) -> "Access":
        from autodecision.service.access import Access

        return self._shared.connection if self._shared else Access(self.settings, self.notify)

    @property
    def cluster(self) -> str | None:
        """The address of the Temporal cluster, or None where the local service is used."""
        return self.connection.cluster

    @property
    def local_service(self) -> "LocalService":
        return self.connection.local

    def project_directory(self) -> Path:
        """Returns the folder that the person works in. Raises if the client was given none."""
        if self.directory is None:
            raise BadInput("This needs a project's folder. Give the client a `directory`.")
        return self.directory

    def journal(self) -> "Journal":
        """Opens the journal anew, since one that is kept may lag a moment behind its events."""
        from autodecision.journal.reading import Journal

        # A warning names the damaged file, which may be of anybody's run.
        warn = (lambda _: None) if self.is_colleague else self._warn_once
        return Journal(self.store, self.settings.home, warn).seen_by(self.account)

    async def temporal(self, needs: RunConfig | None = None) -> "TemporalClient":
        """Connects to Temporal, with a worker behind it that can serve a run like `needs`."""
        from autodecision.service.variables import groups_of

        return await self.connection.connect(groups_of(needs) if needs else frozenset())

    @asynccontextmanager
    async def workflow(self, name: str) -> AsyncIterator["WorkflowHandle[Any, Any]"]:
        """Yields a run's workflow, and turns Temporal's errors into `ServiceUnavailable`."""
        from temporalio.service import RPCError

        temporal = await self.temporal()
        try:
            async with self.reviving():
                yield temporal.get_workflow_handle(name)
        except RPCError as error:
            raise ServiceUnavailable(
                f"Temporal did not answer for {name}: {error.message}. See: autodecision status"
            ) from None

    @asynccontextmanager
    async def reviving(self) -> AsyncIterator[None]:
        """Restarts a local service that dies during the block, whose calls the SDK then repeats."""
        ended = asyncio.Event()

        async def keep_alive() -> None:
            while not ended.is_set():
                try:
                    await asyncio.wait_for(ended.wait(), _LOOK_AT_SERVICE_SECONDS)
                except TimeoutError:
                    with suppress(AutodecisionError):  # The block's own call will say so.
                        await self.connection.revive()

        keeper = asyncio.create_task(keep_alive())
        try:
            yield
            # A restart that has begun is seen through, or the server would be left with no worker.
            ended.set()
            await keeper
        finally:
            keeper.cancel()

    async def revive(self) -> None:
        """Restarts a local service that died. A failure is only reported, so reading goes on."""
        try:
            await self.connection.revive()
        except ServiceUnavailable as error:
            self.notify(str(error))

    async def folder(self, run: str) -> RunFolder:
        """Returns the folder of the run with this name, or with this unique start of a name.

        To this method, a run that the person may not see does not exist.
        """
        try:
            exact = RunFolder(self.store, check_name(run))
            if await self.may_see(run) and await exact.find(CONFIG):
                return exact
        except DamagedFile:
            return exact
        except BadInput:
            pass
        names = [name for name in await self.store.children(RUNS) if run and name.startswith(run)]
        names = [name for name in names if await self.may_see(name) and await self._has_files(name)]
        if run in names or len(names) == 1:
            return RunFolder(self.store, names[0])
        if names:
            raise UnknownRun(
                f"{run!r} fits several runs: {', '.join(names[:8])}. Give more of the name."
            )
        raise UnknownRun(f"There is no run {run!r}. See: autodecision list")

    async def owned_folder(self, run: str, wish: str) -> RunFolder:
        """Returns the run's folder. Raises if the run is only shared with the person."""
        folder = await self.folder(run)
        if self.account not in (None, owner := await owner_of(folder)):
            raise NotAllowed(f"Only the owner of {folder.name} ({owner}) can {wish}.")
        return folder

    async def run(self, folder: RunFolder) -> Run:
        """Returns the run's state as the client reports it."""
        return self.report(await self.state(folder))

    async def state(self, folder: RunFolder) -> RunState:
        """Returns the run's state. Raises if the folder holds none."""
        if state := await self.find_state(folder):
            return state
        if not await self._has_files(folder.name):
            raise UnknownRun(f"{folder.name} was deleted.")
        return await folder.load(STATE)

    async def find_state(self, folder: RunFolder) -> RunState | None:
        """Returns the state, or None if the folder holds no run yet. Rebuilds a damaged one."""
        from autodecision.journal.plugin_runs import plugin_state

        try:
            if state := await folder.find(STATE):
                return state
        except DamagedFile:
            if is_later_format(await self.store.get(folder.key(STATE.path)) or b""):
                raise
            return await self._rebuild_state(folder)
        if begun := await folder.find(TOMBSTONE):
            raise DamagedFile(
                f"{folder.name} is being deleted. If that was interrupted, finish it with:"
                f" autodecision delete {begun.deletion.run}"
            )
        return await plugin_state(folder)

    async def own_state(self, folder: RunFolder) -> RunState:
        """Returns the run's state. Raises if the Claude Code plugin made the run."""
        if (state := await self.state(folder)).protocol == PLUGIN:
            raise BadInput(
                f"{folder.name} is a run of the Claude Code plugin, and keeps no data to build on."
                f" See: autodecision show {folder.name}"
            )
        return state

    async def mark_ended(self, folder: RunFolder, status: Status, error: str) -> None:
        """Writes the end of a run whose workflow is gone, and could not write it itself."""
        from autodecision.store.ledger import spent_in_all
        from autodecision.store.runs import end_members

        state = await folder.load(STATE)
        spent = await spent_in_all(folder, state.spent)
        if not state.finished and await folder.load(STATE) == state:
            ending = {"status": status, "error": error, "gate": None, "spent": spent}
            await end_members(folder)
            await folder.set_state(state.model_copy(update=ending | {"updated": datetime.now(UTC)}))

    def report(self, state: RunState) -> Run:
        return Run(
            **dict(state),
            folder=RunFolder(self.store, state.name).location(),
            cost_usd=None if state.protocol == PLUGIN else state.spent.known_usd,
            ui_url=None if state.finished else self.connection.ui_url(state.name),
        )

    async def until(self, folder: RunFolder, reached: Callable[[Run], bool], seconds: float) -> Run:
        """Returns the run once `reached` holds for it, or as it is after `seconds`."""
        deadline = asyncio.get_running_loop().time() + seconds
        async with self.reviving():
            while not reached(run := await self.run(folder)):
                if asyncio.get_running_loop().time() > deadline:
                    break
                await asyncio.sleep(0.05)
        return run

    async def _has_files(self, run: str) -> bool:
        return bool(await self.store.children(RunFolder(self.store, run).key()))

    async def _rebuild_state(self, folder: RunFolder) -> RunState:
        from autodecision.cluster.recovery import last_recorded, rebuild_state
        from autodecision.schemas.brief import SEAL
        from autodecision.service.database import DATABASE

        async def ask_workflow() -> "StateChange | None":
            if not self.cluster and not (self.local_service.folder / DATABASE).exists():
                return None
            try:
                async with self.workflow(folder.name) as handle:
                    return await last_recorded(handle, folder, self.settings.task_queue)
            except ServiceUnavailable as error:
                if await folder.find(SEAL):
                    return None
                raise DamagedFile(
                    f"The state.json of {folder.name} is damaged, and is rebuilt from Temporal."
                    f" {error}"
                ) from None

        state = await rebuild_state(folder, self.journal(), ask_workflow)
        self.notify(f"The state.json of {folder.name} was damaged, and has been rebuilt.")
        return state


def _check_can_share(own: Settings, theirs: Settings) -> None:
    """Raises if they differ in what belongs to the store or the worker, and not to one run."""
    for name in sorted(Settings.model_fields.keys() - PROJECT_KEYS - {"sources"}):
        if getattr(own, name) != getattr(theirs, name):
            raise BadInput(
                f"Clients that share a connection need the same {name} setting."
                " Give both the same, or leave out `share`."
            )
