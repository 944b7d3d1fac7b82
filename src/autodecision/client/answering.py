"""Open gates, and answering them."""

import asyncio
import getpass
import uuid
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from autodecision.analysis.answers import AGENT, objection_to
from autodecision.client.following import Following
from autodecision.errors import AlreadyAnswered, BadInput, DamagedFile, ServiceUnavailable
from autodecision.schemas.contract import Steer
from autodecision.schemas.gates import Answer, Decision
from autodecision.schemas.runs import Run, RunState
from autodecision.schemas.signals import SignalKey
from autodecision.store.runs import INBOX, RunFolder
from autodecision.store.signals import store_signal, withdraw_signal

_CONFIRM_SECONDS = 30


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
