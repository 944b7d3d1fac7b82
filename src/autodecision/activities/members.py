"""The local steps of child workflows: opening a member's folder, and reading its end and costs."""

from datetime import UTC, datetime

from autodecision.activities.runtime import StepContext, implements
from autodecision.errors import BadInput
from autodecision.journal.plugin_runs import plugin_state
from autodecision.schemas.deletion import DELETED_MEMBER, TOMBSTONE
from autodecision.schemas.lifecycle import (
    CLOSE_MEMBER,
    OPEN_MEMBER,
    READ_COSTS,
    CallCosts,
    CallKeys,
    ChildStart,
    Grant,
    MemberEnd,
    MemberOpening,
)
from autodecision.schemas.models import Spend
from autodecision.schemas.runs import CONFIG, STATE, ResumeState, RunConfig, RunState
from autodecision.schemas.steps import Nothing
from autodecision.store.ledger import cost_of, resumed
from autodecision.store.runs import MEMBERS, RunFolder, member_config


@implements(OPEN_MEMBER)
async def open_member(step: StepContext, grant: Grant) -> MemberOpening:
    if await step.folder.find(DELETED_MEMBER.at(key=step.key)):
        return MemberOpening(child=None)
    config = await member_config(step.folder, step.key)
    folder, now = RunFolder(step.folder.store, config.name), datetime.now(UTC)
    state = await folder.find(STATE)
    if await _is_anothers(folder, config):
        raise BadInput(f"The name {config.name!r} belongs to another request.")
    if state is None:
        await folder.copy_from(step.folder.key(f"{MEMBERS}/{step.key}"))
        state = RunState.beginning(config)
    elif await _stays_cancelled(step, folder, state):
        return MemberOpening(child=None)
    elif state.status in ("failed", "cancelled"):
        # The parent that starts it again also says how long it may wait at a gate.
        frozen, patience = await folder.load(CONFIG), config.policy.gate_timeout_seconds
        policy = frozen.policy.model_copy(update={"gate_timeout_seconds": patience})
        config = frozen.model_copy(update={"parent": config.parent, "policy": policy})
        state = state.again(now).model_copy(update={"parent": config.parent})
    elif state.finished or state.parent != config.parent:
        return MemberOpening(child=None)
    await folder.save(CONFIG, config.model_copy(update={"parent_round": step.calls.round}))
    await folder.set_state(state)
    granted = state.resume_state.model_copy(update={"limit": grant.allowance})
    return MemberOpening(child=child_start(config, await resumed(folder, granted)))


async def _is_anothers(folder: RunFolder, config: RunConfig) -> bool:
    """A run has no state while it starts or is deleted, and the plugin's never have one."""
    if await plugin_state(folder) or await folder.find(TOMBSTONE):
        return True
    found = await folder.find(CONFIG)
    return found is not None and found.fingerprint != config.fingerprint


async def _stays_cancelled(step: StepContext, member: RunFolder, state: RunState) -> bool:
    """Returns whether a person's cancel stands. `retry` undoes it, and a takeover does not."""
    if state.status != "cancelled" or state.awaits_allowance:
        return False
    same_round = (await member.load(CONFIG)).parent_round == step.calls.round
    return same_round and state.parent == step.config.name


@implements(CLOSE_MEMBER)
async def close_member(step: StepContext, _: Nothing) -> MemberEnd:
    if deleted := await step.folder.find(DELETED_MEMBER.at(key=step.key)):
        return MemberEnd(name="", status="cancelled", spent=deleted.spent)
    name = (await member_config(step.folder, step.key)).name
    state = await RunFolder(step.folder.store, name).load(STATE)
    own = state.parent == step.config.name
    spent, needs = (state.spent, state.course.needs) if own else (Spend(), None)
    return MemberEnd(name=name, status=state.status, spent=spent, needs=needs, error=state.error)


@implements(READ_COSTS)
async def read_costs(step: StepContext, calls: CallKeys) -> CallCosts:
    costs = {key: await cost_of(step.folder, key) for key in calls.keys}
    return CallCosts(by_key={key: cost for key, cost in costs.items() if cost != Spend()})


def child_start(config: RunConfig, state: ResumeState) -> ChildStart:
    return ChildStart(name=config.name, protocol=config.protocol, start=config.start(state))
