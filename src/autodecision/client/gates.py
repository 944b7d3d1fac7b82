"""The client's methods that direct runs: answers at gates, steers, and the autonomy contract."""

import asyncio
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from autodecision.analysis.answers import objection_to
from autodecision.client.people import wake_if_nobody_is_awaited
from autodecision.client.rights import within_cap
from autodecision.client.runs import launch_again
from autodecision.errors import (
    AlreadyAnswered,
    BadInput,
    DamagedFile,
    ServiceUnavailable,
    not_one_of,
)
from autodecision.registry import find_protocol
from autodecision.schemas.autonomy import ContractChange, DefaultsChange, Steered
from autodecision.schemas.contract import LONGEST_STEER, Contract, ContractLayer, Steer
from autodecision.schemas.gates import Answer, Decision, NewLimit
from autodecision.schemas.lifecycle import SignalKey
from autodecision.schemas.runs import CONFIG, Run, RunState
from autodecision.store.runs import INBOX, RunFolder
from autodecision.store.signals import read_signals, store_signal, withdraw_signal

if TYPE_CHECKING:
    from autodecision.client.api import Client

_CONFIRM_SECONDS = 30


async def inbox(client: "Client") -> list[Run]:
    """Returns the runs that wait at a gate, the longest waiting first. Needs no server."""
    await client.session.revive()
    folders = [
        RunFolder(client.session.store, name)
        for name in await client.session.store.children(INBOX)
        if await client.session.may_see(name)
    ]
    states = await asyncio.gather(*(_if_readable(client, folder) for folder in folders))
    waiting = [client.session.report(state) for state in states if state and state.gate]
    return sorted(waiting, key=lambda run: run.updated)


async def gate_details(client: "Client", run: str) -> str | None:
    """Returns what the open gate shows beside its question, as Markdown."""
    folder = await client.session.folder(run)
    gate = (await client.session.run(folder)).gate
    return await folder.read_text(gate.detail_file) if gate and gate.detail_file else None


async def answer(
    client: "Client",
    run: str,
    option: str,
    data: dict[str, Any] | None = None,
    *,
    gate_id: str | None = None,
    by: str | None = None,
) -> Decision:
    """Answers the open gate, and confirms that the run took this answer and no other."""
    folder = await client.session.folder(run)
    state = await client.session.run(folder)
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
        by=by or client.person,
    )
    if objection := objection_to(answer, state.gate):
        raise BadInput(objection)
    await _check_recall(client, state, answer)
    answer, usd = await _with_new_limit(client, folder, state, answer)
    async with within_cap(client, state.owner, usd):
        decision = await _send_answer(client, folder, answer)
    if decision.answer_id != answer.answer_id:
        raise _too_late(decision)
    return decision


async def steer(
    client: "Client",
    run: str,
    phrase: str = "",
    *,
    fact: str = "",
    direction: str = "",
    by: str | None = None,
    dry_run: bool = False,
) -> Steered:
    """Changes a live run's contract or tells it something, and confirms that the run took it.

    Raises `BadInput` if it is too late for the fact or the direction. Nothing is changed then.
    """
    from autodecision.analysis.contract import PHRASES, steered

    if max(len(fact), len(direction)) > LONGEST_STEER:
        raise BadInput(f"A fact or a direction has at most {LONGEST_STEER} characters.")
    steer = Steer(
        phrase=phrase,
        fact=fact,
        direction=direction,
        steer_id=uuid.uuid4().hex,
        by=by or client.person,
    )
    if (phrase or not steer.tells) and steered(Contract(), phrase) is None:
        raise not_one_of("phrase", phrase, [*PHRASES, "or give --fact or --direction"])
    folder = await client.session.folder(run)
    state = await client.session.run(folder)
    if state.finished:
        hint = " To add a fact to a finished run, revise it." * steer.tells
        raise BadInput(f"{state.name} is {state.status}; only a live run can be steered.{hint}")
    config, spec = await folder.load(CONFIG), find_protocol(state.protocol)
    has_members = spec and spec.members_keep_contract and spec.members_keep_contract(config)
    if dry_run or has_members:
        live = await client.progress(state.name)
        before = live.contract if live else state.course.contract or config.policy.contract
        change = Steered(before=before, after=steered(before, phrase) or before)
        if has_members and _is_for_members(change):
            raise BadInput(
                f"The runs of {state.name} keep the effort and stopping that it began with."
                " Steer one that is under way by its own name (see: autodecision list), or"
                " cancel this and start it again with --effort or --stopping."
            )
        if dry_run:
            return change
    await _signal(client, folder, "steer", steer, lambda run, key: key in run.course.signals)
    async with client.session.workflow(state.name) as handle:
        taken = await handle.query("steers", rpc_timeout=timedelta(seconds=_CONFIRM_SECONDS))
    if steer.steer_id not in taken:
        # The workflow that took it has handed over to another since.
        before = state.course.contract or config.policy.contract
        return Steered(before=before, after=steered(before, phrase) or before)
    if (done := Steered.model_validate(taken[steer.steer_id])).refusal:
        raise BadInput(f"{done.refusal} Nothing was changed.")
    return done


def autonomy(client: "Client") -> Contract:
    """Returns the contract of a run that starts now with no flags, with each field's source."""
    from autodecision.protocols.autonomy import contract_for

    return contract_for(client.settings, ContractLayer())


def set_autonomy(
    client: "Client", values: Mapping[str, str | None], *, user: bool = False, dry_run: bool = False
) -> DefaultsChange:
    """Saves defaults for the project, or for the user. A value of None clears its field."""
    from autodecision.protocols.autonomy import change_defaults, with_contract

    change = change_defaults(client.session, values, user=user, write=not dry_run)
    if not dry_run:
        client.session.settings = with_contract(client.settings, change.after)
    return change


async def resend_stored(client: "Client", run: Run) -> None:
    """Signals an answer to the open gate whose sender died between storing and signalling it."""
    from autodecision.cluster.encryption import in_clear

    if run.gate is None:
        return
    folder = RunFolder(client.session.store, run.name)
    if run.gate.kind == "people":
        await wake_if_nobody_is_awaited(client, folder, run)
    for key, message in (await read_signals(folder, None)).items():
        with suppress(ValidationError):
            fits = objection_to(Answer.model_validate(message), run.gate) is None
            if fits and key not in run.course.signals:
                async with client.session.workflow(folder.name) as handle:
                    await handle.signal("answer", in_clear(SignalKey(key=key)))


async def _check_recall(client: "Client", state: RunState, answer: Answer) -> None:
    """Raises if the answer would copy into a shared run a decision that its sender may not see."""
    labels = (answer.data or {}).get("recall", ())
    if labels and client.session.account not in (None, state.owner):
        seen = await client.similar_decisions(state.name)
        if unknown := [each for each in labels if each.strip() not in seen]:
            raise BadInput(f"Unknown similar decision {unknown[0]!r}.")


async def _with_new_limit(
    client: "Client", folder: RunFolder, state: RunState, answer: Answer
) -> tuple[Answer, float]:
    """Under a cap, spells out the limit that an answer raises to, and returns what that adds."""
    gate = state.gate
    raises = gate and any(e.id == answer.option and e.takes == "limit" for e in gate.options)
    if not (gate and raises) or client.settings.monthly_cap is None:
        return answer, 0
    from autodecision.journal.spend import is_free, limit_of

    config = await folder.load(CONFIG)
    if not (usd := NewLimit.model_validate(answer.data or {}).max_cost or gate.suggested_usd):
        raise BadInput("Under a monthly cap, say the new limit as `max_cost`.")
    more = 0 if is_free(config) else usd - limit_of(config, state)
    return answer.model_copy(update={"data": {"max_cost": usd}}), more


async def _if_readable(client: "Client", folder: RunFolder) -> RunState | None:
    try:
        return await client.session.find_state(folder)
    except DamagedFile as error:
        client.notify(str(error))
        return None


async def _send_answer(client: "Client", folder: RunFolder, answer: Answer) -> Decision:
    """Signals the answer, and returns whichever the gate took."""

    def taken(run: Run) -> list[Decision]:
        return [each for each in run.course.decisions if each.gate_id == answer.gate_id]

    return taken(await _signal(client, folder, "answer", answer, lambda run, _: taken(run)))[0]


async def _signal(
    client: "Client",
    folder: RunFolder,
    kind: str,
    message: Answer | Steer,
    arrived: Callable[[Run, str], object],
) -> Run:
    """Stores a message and signals its key. Returns the run once `arrived(run, key)` holds."""
    from temporalio.service import RPCError, RPCStatusCode

    from autodecision.cluster import awaits_takeover
    from autodecision.cluster.encryption import in_clear

    async with client.session.workflow(folder.name) as handle:
        data, now = message.model_dump_json().encode(), datetime.now(UTC)
        key = await store_signal(folder, data, now, uuid.uuid4().hex[:8])
        try:
            patience = timedelta(seconds=_CONFIRM_SECONDS)
            await handle.signal(kind, in_clear(SignalKey(key=key)), rpc_timeout=patience)
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            if await awaits_takeover(handle, client.settings.task_queue):
                await launch_again(client, folder)  # A workflow reads the store as it starts.
            else:
                # Unless another answer let the run finish, its gate is open only on paper.
                await client.session.mark_ended(
                    folder, "failed", "Its workflow is gone from Temporal."
                )
    run = await client.session.until(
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


def _is_for_members(change: ContractChange) -> bool:
    """Tells whether the change goes beyond `ask` and a wrap-up, which the parent itself heeds."""
    before, after = change.before, change.after
    if before.effort != after.effort:
        return True
    return before.stopping != after.stopping and before.wrap_up == after.wrap_up
