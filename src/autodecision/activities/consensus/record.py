"""The result of a consensus run, and its documents."""

from autodecision.activities.runtime import StepContext, implements
from autodecision.activities.signatures.consensus import (
    HINDSIGHT,
    WRITE_DECISION,
    ConsensusStanding,
)
from autodecision.analysis.consensus.result import consensus_result
from autodecision.calls.stored import stored_reply
from autodecision.reports.consensus import consensus_files, consensus_summary
from autodecision.schemas.consensus import (
    BRIEF_COPY,
    CHANGED_COPY,
    CONSENSUS_RESULT,
    CONSENSUS_TURN,
    DECISION_MARKDOWN,
    JUDGEMENT,
    MAX_TURNS,
    REVIEWED_CHANGE,
    ConsensusResult,
    ConsensusTurn,
    HindsightReply,
)
from autodecision.schemas.runs import Outcome, RunConfig
from autodecision.schemas.steps import Nothing
from autodecision.store.briefs import remember_brief
from autodecision.store.runs import RunFolder
from autodecision.store.seal import seal


@implements(WRITE_DECISION)
async def write_decision(step: StepContext, _: Nothing) -> ConsensusStanding:
    result = await load_decision(step.folder, step.config)
    await step.folder.save(CONSENSUS_RESULT, result)
    files = consensus_files(result)
    for path, text in files.items():
        await step.folder.write(path, text)
    await seal(step.folder, files)
    if not step.config.confidential:
        await remember_brief(step.folder)
    outcome = Outcome(
        status="unresolved" if result.verdict == "unresolved" else "done",
        document=DECISION_MARKDOWN,
        summary=consensus_summary(result),
    )
    return ConsensusStanding(outcome=outcome, wants_hindsight=result.hindsight_reason is not None)


async def load_decision(folder: RunFolder, config: RunConfig) -> ConsensusResult:
    return consensus_result(
        config,
        await load_turns(folder),
        await folder.find(JUDGEMENT),
        await stored_reply(folder, HINDSIGHT.name, HindsightReply),
        brief=await folder.read_text(BRIEF_COPY) or "",
        changed=await folder.read_text(CHANGED_COPY),
        reviewed_change=await folder.find(REVIEWED_CHANGE),
    )


async def load_turns(folder: RunFolder, before: int = MAX_TURNS + 1) -> list[ConsensusTurn]:
    turns = []
    for number in range(1, before):
        if (turn := await folder.find(CONSENSUS_TURN.at(number=number))) is None:
            break
        turns.append(turn)
    return turns
