"""Starting runs, and starting them again."""

import asyncio
from datetime import UTC, datetime
from itertools import count

from autodecision.analysis.preview import preview
from autodecision.client.core import ClientCore
from autodecision.errors import BadInput, DamagedFile, ServiceUnavailable
from autodecision.schemas.requests import Preview, Request
from autodecision.schemas.runs import CONFIG, STATE, Course, Run, RunConfig, RunState
from autodecision.store.ledger import resumed
from autodecision.store.runs import RUNS, RunFolder

_CLOSING_SECONDS = 30


class Starting(ClientCore):
    async def preview(self, request: Request) -> Preview:
        """The phases, calls, models and cost of a request. Calls nothing and starts nothing."""
        from autodecision.client.design import prepare

        prepared = await prepare(self, request, install=False)
        return preview(prepared.config, prepared.phases)

    async def start(self, request: Request) -> Run:
        """Start a run and return at once. The same name with the same request gives that run."""
        from autodecision.analysis.journal.recall import may_recall
        from autodecision.client.design import prepare

        prepared = await prepare(self, request)
        for model in prepared.config.casting.everyone:
            if model.price is None:
                tokens = prepared.config.policy.limit.unpriced_tokens
                self.notify(f"The price of {model.id} is unknown; the limit is {tokens:,} tokens.")
        await self._temporal(prepared.config)
        if may_recall(prepared.config):
            await self._prepare_memory()
        config = await self._claim(prepared.config, named=prepared.named)
        folder = RunFolder(self._store, config.name)
        if state := await folder.find(STATE):
            return await self._on_sight(self._report(state))
        if prepared.on_start:
            await prepared.on_start(config)
        for path, content in prepared.files.items():
            await folder.write(path, content)
        state = RunState.beginning(config).model_copy(update={"updated": datetime.now(UTC)})
        if await folder.begin(state):
            await self._launch(config, Course())
        return self._report(state)

    async def retry(self, run: str) -> Run:
        """Go on with a failed or cancelled run. No stored reply is paid for again."""
        folder = await self._folder(run)
        state, config = await self._own_state(folder), await folder.load(CONFIG)
        if state.status not in ("failed", "cancelled"):
            raise BadInput(
                f"{state.name} is {state.status}; retry is for a failed or cancelled run."
            )
        if config.policy.shares_budget:
            raise BadInput(f"{state.name} runs on the budget of {config.parent}. Retry that.")
        await self._temporal(config)
        await self._let_workflow_close(folder, state)
        course = await resumed(folder, state.again(state.updated).course)
        if (latest := await folder.load(STATE)) != state:
            return self._report(latest)  # Another `retry` came first.
        state = state.again(datetime.now(UTC))
        await folder.set_state(state)
        await self._launch(config, course)
        return self._report(state)

    async def _prepare_memory(self) -> None:
        """A worker would fetch the sentence model too, but unseen, and too late for this run."""
        from autodecision.providers.embedding.files import (
            WORTH_EMBEDDING,
            is_installed,
            model_folder,
        )

        model = model_folder(self.settings)
        if model is None or is_installed(model) or self._access.cluster:
            return
        # Counting the folders spares a small home the opening of the index.
        if len(await self._store.children(RUNS)) >= WORTH_EMBEDDING:
            from autodecision.store.journal.recall import Memory

            await Memory(self._journal(), model).prepare(self.notify)

    async def _claim(self, wanted: RunConfig, *, named: bool) -> RunConfig:
        """Take the name, or the first free one like it. The write decides between two at once."""
        for number in count(1):
            name = wanted.name if number == 1 else f"{wanted.name}-{number}"
            config, folder = wanted.model_copy(update={"name": name}), RunFolder(self._store, name)
            # The plugin's runs may have a folder and no configuration yet.
            taken = bool(await self._store.children(folder.key()))
            if not taken and await folder.create(CONFIG, config):
                return config
            if named:
                break
        try:
            existing = await folder.find(CONFIG)
        except DamagedFile:
            existing = None
        if existing is None or existing.fingerprint != wanted.fingerprint:
            raise BadInput(f"The name {name!r} belongs to another request. Choose another --name.")
        return existing

    async def _launch(self, config: RunConfig, course: Course) -> None:
        from temporalio.exceptions import WorkflowAlreadyStartedError

        from autodecision.cluster import launch_options

        options = launch_options(config, self.settings.task_queue)
        async with self._workflow(config.name) as handle:
            try:
                temporal = await self._temporal()
                await temporal.start_workflow(config.protocol, config.start(course), **options)
            except WorkflowAlreadyStartedError:
                # Another client has just done the same, unless the workflow is older than the run.
                if (await handle.describe()).start_time < config.created:
                    error = (
                        f"Temporal still runs an older workflow named {config.name!r}, whose"
                        " folder was deleted or is in another store. Choose another --name."
                    )
                    await self._mark_ended(RunFolder(self._store, config.name), "failed", error)

    async def _let_workflow_close(self, folder: RunFolder, ended: RunState) -> None:
        """A workflow records its end a moment before it closes."""
        from temporalio.service import RPCError, RPCStatusCode

        deadline = asyncio.get_running_loop().time() + _CLOSING_SECONDS
        async with self._workflow(folder.name) as handle:
            try:
                while not (await handle.describe()).close_time:
                    if await folder.load(STATE) != ended:
                        return
                    if asyncio.get_running_loop().time() > deadline:
                        raise ServiceUnavailable(
                            f"No worker has closed {folder.name} yet. See: autodecision status"
                        )
                    await asyncio.sleep(0.05)
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise
