"""The client's methods that start, follow and answer runs."""

import asyncio
import getpass
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any

from autodecision.analysis.answers import AGENT, objection_to
from autodecision.analysis.preview import preview
from autodecision.errors import (
    AlreadyAnswered,
    BadInput,
    DamagedFile,
    ServiceUnavailable,
    StoreUnavailable,
)
from autodecision.schemas.base import File
from autodecision.schemas.contract import Steer
from autodecision.schemas.gates import Answer, Decision
from autodecision.schemas.lifecycle import SignalKey
from autodecision.schemas.requests import Preview, Request
from autodecision.schemas.runs import CONFIG, STATE, Progress, ResumeState, Run, RunConfig, RunState
from autodecision.schemas.steps import LogLine, StepNote
from autodecision.session import ClientCore
from autodecision.store.ledger import all_entries, resumed
from autodecision.store.runs import INBOX, RUNS, RunFolder
from autodecision.store.signals import store_signal, withdraw_signal

_CLOSING_SECONDS = 30
_LOOK_FOR_GATE_SECONDS = 0.5
_CHECK_SERVICE_SECONDS = 3
_TIME_TO_LAUNCH = timedelta(seconds=5)
_CONFIRM_SECONDS = 30


class Starting(ClientCore):
    async def preview(self, request: Request) -> Preview:
        """The phases, calls, models and cost of a request. Calls nothing and starts nothing."""
        from autodecision.protocols.base import prepare

        prepared = await prepare(self, request, install=False)
        return preview(prepared.config, prepared.phases)

    async def start(self, request: Request) -> Run:
        """Start a run and return at once. The same name with the same request gives that run."""
        from autodecision.journal.entries import may_recall
        from autodecision.protocols.base import prepare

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
            await self._launch(config, ResumeState())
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
        from autodecision.providers.embedding import WORTH_EMBEDDING, is_installed, model_folder

        model = model_folder(self.settings)
        if model is None or is_installed(model) or self._access.cluster:
            return
        # Counting the folders spares a small home the opening of the index.
        if len(await self._store.children(RUNS)) >= WORTH_EMBEDDING:
            from autodecision.journal.recall import Memory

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

    async def _launch(self, config: RunConfig, course: ResumeState) -> None:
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
        from autodecision.service.live_runs import stalls_of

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
                await self._launch(config, await resumed(folder, state.resume_state))


class Answering(Following):
    async def inbox(self) -> list[Run]:
        """The runs that wait at a gate, the longest waiting first. Needs no server."""
        await self._revive()
        folders = [RunFolder(self._store, name) for name in await self._store.children(INBOX)]
        states = await asyncio.gather(*map(self._if_readable, folders))
        waiting = [self._report(state) for state in states if state and state.gate]
        return sorted(waiting, key=lambda run: run.updated)

    async def gate_details(self, run: str) -> str | None:
        """What the open gate shows beside its question, as Markdown."""
        folder = await self._folder(run)
        gate = (await self._state(folder)).gate
        return await folder.read_text(gate.detail_file) if gate and gate.detail_file else None

    async def answer(
        self,
        run: str,
        option: str,
        data: dict[str, Any] | None = None,
        *,
        gate_id: str | None = None,
        by: str | None = None,
    ) -> Decision:
        """Answer the open gate, and confirm that the run took this answer and no other."""
        folder = await self._folder(run)
        state = await self._state(folder)
        earlier = state.course.decisions
        if taken := next((each for each in earlier if each.gate_id == gate_id), None):
            raise _too_late(taken)
        if state.gate is None:
            if earlier and gate_id is None:
                raise _too_late(earlier[-1], f"{state.name} is {state.status}, with no open gate. ")
            raise BadInput(f"{state.name} is {state.status}, with no open gate.")
        answer = Answer(
            gate_id=gate_id or state.gate.id,
            option=option,
            data=data,
            answer_id=uuid.uuid4().hex,
            by=by or user_name(),
        )
        if objection := objection_to(answer, state.gate):
            raise BadInput(objection)
        decision = await self._deliver(folder, answer)
        if decision.answer_id != answer.answer_id:
            raise _too_late(decision)
        await self._on_sight(await self._state(folder))
        return decision

    async def _if_readable(self, folder: RunFolder) -> RunState | None:
        try:
            return await self._find_state(folder)
        except DamagedFile as error:
            self.notify(str(error))
            return None

    async def _deliver(self, folder: RunFolder, answer: Answer) -> Decision:
        """Signal the answer, and return whichever the gate took."""

        def taken(run: Run) -> list[Decision]:
            return [each for each in run.course.decisions if each.gate_id == answer.gate_id]

        return taken(await self._signal(folder, "answer", answer, lambda run, _: taken(run)))[0]

    async def _signal(
        self,
        folder: RunFolder,
        kind: str,
        message: Answer | Steer,
        arrived: Callable[[Run, str], object],
    ) -> Run:
        """Store a message and signal its key. Returns the run once `arrived(run, key)` holds."""
        from temporalio.service import RPCError, RPCStatusCode

        from autodecision.cluster import awaits_takeover
        from autodecision.cluster.encryption import in_clear

        async with self._workflow(folder.name) as handle:
            data, now = message.model_dump_json().encode(), datetime.now(UTC)
            key = await store_signal(folder, data, now, uuid.uuid4().hex[:8])
            try:
                patience = timedelta(seconds=_CONFIRM_SECONDS)
                await handle.signal(kind, in_clear(SignalKey(key=key)), rpc_timeout=patience)
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise
                if await awaits_takeover(handle, self.settings.task_queue):
                    await self._launch_again(folder)  # A workflow reads the store as it starts.
                else:
                    # Unless another answer let the run finish, its gate is open only on paper.
                    await self._mark_ended(folder, "failed", "Its workflow is gone from Temporal.")
        run = await self._until(
            folder, lambda run: bool(arrived(run, key)) or run.finished, _CONFIRM_SECONDS
        )
        if arrived(run, key):
            return run
        if run.finished:
            await withdraw_signal(folder, key)
            hint = f" {run.error} To go on: autodecision retry {run.name}" if run.error else ""
            raise BadInput(f"{run.name} ended before the {kind} reached it.{hint}")
        raise ServiceUnavailable(
            f"The {kind} is stored, and no worker has taken it yet. See: autodecision status"
        )


def _too_late(decision: Decision, lead: str = "") -> AlreadyAnswered:
    return AlreadyAnswered(
        f"{lead}The gate {decision.gate_id!r} was already answered"
        f" by {decision.by}: {decision.label}."
    )


def user_name() -> str:
    try:
        name = getpass.getuser()
    except (KeyError, OSError):
        return "person"
    # That name alone would be taken for a program, which may not answer every gate.
    return f"{name} (user)" if name == AGENT else name


class Running(Answering):
    """Start, follow, answer."""
