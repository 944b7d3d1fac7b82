"""Rebuilds a run's `state.json` when it is empty or broken."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from temporalio.client import WorkflowHandle, WorkflowQueryFailedError
from temporalio.service import RPCError, RPCStatusCode

from autodecision.cluster import task_queues
from autodecision.errors import DamagedFile
from autodecision.journal.reading import Journal
from autodecision.registry import find_protocol
from autodecision.schemas.brief import SEAL
from autodecision.schemas.lifecycle import StateChange
from autodecision.schemas.models import Spend
from autodecision.schemas.runs import (
    CONFIG,
    WORKFLOW_VERSION,
    Outcome,
    ResumeState,
    RunConfig,
    RunState,
)
from autodecision.store.ledger import all_entries, spent_in_all
from autodecision.store.runs import RunFolder

_PATIENCE = timedelta(seconds=30)
_LOST = (
    "Its state.json was damaged, and Temporal could not say where it stood. `autodecision retry`"
    " goes on from its stored replies, and asks its gates again."
)


async def rebuild_state(
    folder: RunFolder, journal: Journal, ask_workflow: Callable[[], Awaitable[StateChange | None]]
) -> RunState:
    """Writes the state anew, from what the workflow recorded last or else from the run's files."""
    config, recorded = await folder.load(CONFIG), await ask_workflow()
    while True:
        change = recorded if recorded and not recorded.outcome else await _from_files(folder)
        if recorded and recorded.outcome:
            change = _ended_as(recorded, change)
        await folder.set_state(state := await _state_of(journal, config, change))
        # The workflow may have recorded a change meanwhile, which this must not undo.
        before, recorded = recorded, recorded and await ask_workflow()
        if recorded == before:
            return state


async def last_recorded(
    handle: WorkflowHandle[Any, Any], folder: RunFolder, queue: str
) -> StateChange | None:
    """Returns what the run's workflow wrote last, or None if no workflow can tell."""
    try:
        described = await handle.describe(rpc_timeout=_PATIENCE)
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
        return None
    # An older one is that of a removed run with the same name.
    is_own = described.start_time >= (await folder.load(CONFIG)).created
    if not is_own or described.task_queue not in task_queues(queue):
        return None
    try:
        answer = await handle.query("recorded", rpc_timeout=_PATIENCE)
    except WorkflowQueryFailedError:
        return None
    change = StateChange.model_validate(answer or await _before_any_record(folder))
    is_over = change.status not in ("running", "waiting")
    return change if is_over or not described.close_time else None


async def _before_any_record(folder: RunFolder) -> StateChange:
    """A workflow records nothing before its first gate."""
    return StateChange(status="running", spent=Spend(), course=(await _from_files(folder)).course)


async def _from_files(folder: RunFolder) -> StateChange:
    rounds = [1]
    with suppress(DamagedFile):
        rounds += [entry.round for entry in await all_entries(folder)]
    outcome = await _sealed_outcome(folder)
    return StateChange(
        status=outcome.status if outcome else "failed",
        spent=await spent_in_all(folder, Spend()),
        course=ResumeState(round=max(rounds), workflow_version=WORKFLOW_VERSION),
        outcome=outcome,
        error=None if outcome else _LOST,
    )


def _ended_as(recorded: StateChange, in_files: StateChange) -> StateChange:
    """A person may override a result after its workflow has ended, which only its files show."""
    overridden = in_files.outcome and in_files.status != recorded.status
    return in_files.model_copy(update={"course": recorded.course}) if overridden else recorded


async def _sealed_outcome(folder: RunFolder) -> Outcome | None:
    seal, spec = await folder.find(SEAL), find_protocol((await folder.load(CONFIG)).protocol)
    if not (seal and spec):
        return None
    unresolved = False
    if spec.result and spec.is_unresolved and (result := await folder.find(spec.result)):
        unresolved = spec.is_unresolved(result)
    return Outcome(
        status="unresolved" if unresolved else "done",
        document=spec.document if spec.document in seal.sha256 else None,
    )


async def _state_of(journal: Journal, config: RunConfig, change: StateChange) -> RunState:
    outcome, updated = change.outcome or Outcome(), datetime.now(UTC)
    summary = outcome.summary
    for entry in await journal.of_run(config.name) if change.outcome else ():
        if entry.decision.started == config.created:
            summary, updated = summary or [entry.decision.recommendation], entry.decision.at
    kept = {name: getattr(change, name) for name in ("status", "spent", "course", "gate", "error")}
    ending = {"document": outcome.document, "summary": summary, "updated": updated}
    return RunState.beginning(config).model_copy(update=kept | ending)
