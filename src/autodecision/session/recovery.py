"""Rebuilds a run's `state.json` when it is empty or broken."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from temporalio.client import WorkflowQueryFailedError
from temporalio.service import RPCError, RPCStatusCode

from autodecision.cluster import task_queues
from autodecision.errors import DamagedFile, ServiceUnavailable
from autodecision.schemas.brief import BRIEF_MARKDOWN, SEAL
from autodecision.schemas.challenge import CHALLENGE_PAGE
from autodecision.schemas.compare import COMPARISON_PAGE
from autodecision.schemas.consensus import CONSENSUS_RESULT, DECISION_MARKDOWN
from autodecision.schemas.debate import DEBATE_MARKDOWN, DEBATE_RESULT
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
from autodecision.service.database import DATABASE
from autodecision.session import ClientCore
from autodecision.store.ledger import all_entries, spent_in_all
from autodecision.store.runs import RunFolder

_PATIENCE = timedelta(seconds=30)
_MAIN_DOCUMENTS = (
    *(BRIEF_MARKDOWN, CHALLENGE_PAGE, COMPARISON_PAGE),
    *(DEBATE_MARKDOWN, DECISION_MARKDOWN),
)
_LOST = (
    "Its state.json was damaged, and Temporal could not say where it stood. `autodecision retry`"
    " goes on from its stored replies, and asks its gates again."
)


async def rebuild_state(client: ClientCore, folder: RunFolder) -> RunState:
    config, recorded = await folder.load(CONFIG), await _last_recorded(client, folder)
    while True:
        change = recorded if recorded and not recorded.outcome else await _from_files(folder)
        if recorded and recorded.outcome:
            change = _ended_as(recorded, change)
        await folder.set_state(state := await _state_of(client, config, change))
        # The workflow may have recorded a change meanwhile, which this must not undo.
        before, recorded = recorded, recorded and await _last_recorded(client, folder)
        if recorded == before:
            break
    client.notify(f"The state.json of {folder.name} was damaged, and has been rebuilt.")
    return state


async def _last_recorded(client: ClientCore, folder: RunFolder) -> StateChange | None:
    """What the run's workflow wrote last. None if Temporal has no workflow that can tell."""
    if not client._access.cluster and not (client._access.local.folder / DATABASE).exists():
        return None
    try:
        async with client._workflow(folder.name) as handle:
            try:
                described = await handle.describe(rpc_timeout=_PATIENCE)
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise
                return None
            # An older one is that of a removed run with the same name.
            is_own = described.start_time >= (await folder.load(CONFIG)).created
            if not is_own or described.task_queue not in task_queues(client.settings.task_queue):
                return None
            answer = await handle.query("recorded", rpc_timeout=_PATIENCE)
            change = StateChange.model_validate(answer or await _before_any_record(folder))
            is_over = change.status not in ("running", "waiting")
            return change if is_over or not described.close_time else None
    except WorkflowQueryFailedError:
        return None
    except ServiceUnavailable as error:
        if await folder.find(SEAL):
            return None
        raise DamagedFile(
            f"The state.json of {folder.name} is damaged, and is rebuilt from Temporal. {error}"
        ) from None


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
    """A person may override a debate after its workflow has ended, which only its files show."""
    overridden = in_files.outcome and in_files.status != recorded.status
    return in_files.model_copy(update={"course": recorded.course}) if overridden else recorded


async def _sealed_outcome(folder: RunFolder) -> Outcome | None:
    if not (seal := await folder.find(SEAL)):
        return None
    debate, consensus = await folder.find(DEBATE_RESULT), await folder.find(CONSENSUS_RESULT)
    open_ = (debate and not debate.is_settled) or (consensus and consensus.verdict == "unresolved")
    return Outcome(
        status="unresolved" if open_ else "done",
        document=next((name for name in _MAIN_DOCUMENTS if name in seal.sha256), None),
    )


async def _state_of(client: ClientCore, config: RunConfig, change: StateChange) -> RunState:
    outcome, updated = change.outcome or Outcome(), datetime.now(UTC)
    summary = outcome.summary
    for entry in await client._journal().of_run(config.name) if change.outcome else ():
        if entry.decision.started == config.created:
            summary, updated = summary or [entry.decision.recommendation], entry.decision.at
    kept = {name: getattr(change, name) for name in ("status", "spent", "course", "gate", "error")}
    ending = {"document": outcome.document, "summary": summary, "updated": updated}
    return RunState.beginning(config).model_copy(update=kept | ending)
