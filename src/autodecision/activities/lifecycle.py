"""Writes down where a run stands, so that it can be read with no server and no worker."""

from datetime import UTC, datetime

from autodecision.activities.journal import enter_in_journal
from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.losses import loss_lines
from autodecision.prompts.compose import prompts_hash
from autodecision.schemas.lifecycle import (
    READ_SIGNALS,
    RECORD_STATE,
    SignalQuery,
    StateChange,
    StoredSignals,
)
from autodecision.schemas.runs import Outcome, RunState
from autodecision.schemas.steps import Nothing
from autodecision.store.ledger import spent_in_all
from autodecision.store.runs import end_members, member_states
from autodecision.store.signals import read_signals


@implements(READ_SIGNALS)
async def read_stored_signals(step: StepContext, query: SignalQuery) -> StoredSignals:
    return StoredSignals(run=step.folder.name, messages=await read_signals(step.folder, query.key))


@implements(RECORD_STATE)
async def record_state(step: StepContext, change: StateChange) -> Nothing:
    config, outcome, spent = step.config, change.outcome or Outcome(), change.spent
    if change.status in ("failed", "cancelled"):
        spent = await spent_in_all(step.folder, spent)
        await end_members(step.folder)
    summary = outcome.summary
    if change.outcome:
        members = await member_states(step.folder)
        summary = [*summary, *loss_lines(change.course.lost, members.values())]
    state = RunState(
        name=config.name,
        protocol=config.protocol,
        question=config.question,
        parent=config.parent,
        owner=config.owner,
        created=config.created,
        updated=datetime.now(UTC),
        status=change.status,
        spent=spent,
        gate=change.gate,
        error=change.error,
        document=outcome.document,
        summary=summary,
        course=change.course,
    )
    if change.outcome:
        # First, so that no run is done without its entry.
        await enter_in_journal(step, state)
        if config.prompts_hash != prompts_hash():
            await step.note(f"Begun with the prompts of {config.version}, and ended with others.")
    await step.folder.set_state(state)
    return Nothing()
