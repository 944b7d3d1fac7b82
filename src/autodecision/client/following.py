"""Following a run to its end, and ending it early."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from autodecision.client.starting import Starting
from autodecision.errors import BadInput, ServiceUnavailable, StoreUnavailable
from autodecision.schemas.base import File
from autodecision.schemas.runs import CONFIG, STATE, Progress, Run
from autodecision.schemas.steps import LogLine, StepNote
from autodecision.store.ledger import all_entries, resumed
from autodecision.store.runs import RunFolder

_LOOK_FOR_GATE_SECONDS = 0.5
_CHECK_SERVICE_SECONDS = 3
_TIME_TO_LAUNCH = timedelta(seconds=5)


class Following(Starting):
    async def get(self, run: str) -> Run:
        """Where a run stands, from the store. Needs no server."""
        state = await self._state(await self._folder(run))
        if not state.finished:
            await self._revive()
        return await self._on_sight(state)

    async def progress(self, run: str) -> Progress | None:
        """A live run's steps and cost so far, or None while no worker answers for it."""
        from temporalio.client import WorkflowQueryFailedError

        with suppress(ServiceUnavailable, StoreUnavailable, WorkflowQueryFailedError):
            async with self._workflow((await self._folder(run)).name) as handle:
                progress: Progress = await handle.query(
                    "progress", result_type=Progress, rpc_timeout=timedelta(seconds=3)
                )
            # The local service gives a gate's text to nobody.
            gate = progress.gate and (await self._state(await self._folder(run))).gate
            return progress.model_copy(update={"gate": gate})
        return None

    async def held_up(self, run: str) -> list[str]:
        """What a live run's steps are waiting for, such as a model service that is down."""
        from autodecision.client.service.live_runs import stalls_of

        with suppress(ServiceUnavailable, StoreUnavailable):
            stalls = await stalls_of(await self._temporal(), [(await self._folder(run)).name])
            return list(dict.fromkeys(stall.reason for stall in stalls))
        return []

    async def logs(self, run: str) -> list[LogLine]:
        """Each call, warning and answer of a run, in order. Needs no server."""
        from autodecision.analysis.run_log import run_log

        folder = await self._folder(run)
        notes = [await folder.load(File(path, StepNote)) for path in await folder.paths("notes")]
        return run_log(await self.get(folder.name), await all_entries(folder), notes)

    async def wait(
        self, run: str, *, through_gates: bool = False, timeout: float | None = None
    ) -> Run:
        """The run once it has ended or needs a person, or as it is after `timeout` seconds."""
        folder = await self._folder(run)
        state = await self._state(folder)
        if state.finished or (state.gate and not through_gates):
            return await self._on_sight(state)
        await self._temporal()
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._follow(folder, through_gates=through_gates)
        return await self._on_sight(await self._state(folder))

    async def cancel(self, run: str) -> Run:
        """Stop a run. What it paid for stays, and `retry` goes on from there."""
        from temporalio.service import RPCError, RPCStatusCode

        folder = await self._folder(run)
        state = await self._state(folder)
        if state.finished:
            raise BadInput(f"{state.name} is already {state.status}.")
        async with self._workflow(state.name) as handle:
            try:
                await handle.cancel()
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise
                await self._mark_ended(folder, "cancelled", "Cancelled.")
        return await self.wait(state.name, through_gates=True, timeout=20)

    async def _follow(self, folder: RunFolder, *, through_gates: bool) -> None:
        # The server says at once when the workflow closes; gates are seen in the store.
        closed = asyncio.create_task(self._closing(folder))
        checked, seen = asyncio.get_running_loop().time(), None
        try:
            while True:
                await asyncio.wait([closed], timeout=_LOOK_FOR_GATE_SECONDS)
                with suppress(StoreUnavailable):
                    if (stored := await self._store.get(folder.key(STATE.path))) != seen:
                        state, seen = await self._load_state(folder), stored
                        if state.finished or (state.gate and not through_gates):
                            return
                if closed.done():
                    closed.result()
                    closed = asyncio.create_task(self._closing(folder))
                if (now := asyncio.get_running_loop().time()) > checked + _CHECK_SERVICE_SECONDS:
                    checked = now
                    await self._temporal()
        finally:
            closed.cancel()

    async def _closing(self, folder: RunFolder) -> None:
        """Return when the workflow has closed, mending a state that it could not write itself."""
        from temporalio.client import WorkflowFailureError
        from temporalio.service import RPCError, RPCStatusCode

        from autodecision.cluster import awaits_takeover

        handle = (await self._temporal()).get_workflow_handle(folder.name)
        try:
            await handle.result()
        except WorkflowFailureError as error:
            with suppress(RPCError):
                if await awaits_takeover(handle, self.settings.task_queue):
                    return await asyncio.sleep(1)
            await self._mark_failed(folder, f"The workflow ended outside the run: {error.cause}")
        except RPCError as error:
            await asyncio.sleep(1)
            if error.status == RPCStatusCode.NOT_FOUND:
                await self._launch_again(folder)
        else:
            await self._mark_failed(folder, "Its workflow was never started.")

    async def _mark_failed(self, folder: RunFolder, error: str) -> None:
        with suppress(StoreUnavailable):
            state = await self._load_state(folder)
            if state.finished:
                return
            # `retry` in another process writes its state just before it starts the workflow.
            if datetime.now(UTC) - state.updated < _TIME_TO_LAUNCH:
                await asyncio.sleep(1)
            else:
                await self._mark_ended(folder, "failed", error)

    async def _launch_again(self, folder: RunFolder) -> None:
        """Temporal does not know the run: its starter died, or the server lost its database."""
        with suppress(StoreUnavailable, ServiceUnavailable):
            state = await self._load_state(folder)
            config = await folder.load(CONFIG)
            if not state.finished and not config.policy.shares_budget:
                await self._launch(config, await resumed(folder, state.course_so_far))
