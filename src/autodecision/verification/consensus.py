"""Verifies a consensus run, by reading its turns anew from the stored replies."""

from autodecision.activities.attached import load_documents
from autodecision.activities.consensus import load_code, load_decision
from autodecision.analysis.consensus import turn_of
from autodecision.calls.stored import stored_reply
from autodecision.reports.consensus import consensus_files
from autodecision.schemas.consensus import (
    CONSENSUS_RESULT,
    CONSENSUS_TURN,
    JUDGE_TURNS,
    JUDGEMENT,
    TAKE_TURN,
    BlindOpeningReply,
    ConsensusTurn,
    JudgedReply,
    TurnReply,
)
from autodecision.schemas.steps import place_of
from autodecision.verification.audit import FROM_REPLIES, Audit


async def check_consensus(audit: Audit) -> None:
    folder = audit.folder
    result = await load_decision(folder, audit.config)
    material, code = await load_documents(folder, audit.config), await load_code(folder)
    for turn in [*result.turns, *filter(None, [result.judgement])]:
        path = (CONSENSUS_TURN.at(number=turn.number) if turn.side else JUDGEMENT).path
        if reply := await _reply_behind(audit, turn):
            given = turn.model_dump(include={"number", "side", "model", "abridged"})
            again = turn_of(reply, result.turns[: turn.number - 1], material, code, **given)
            audit.compare(path, turn, again, FROM_REPLIES)
        else:
            audit.report(path, "has no stored reply behind it")
    audit.compare(CONSENSUS_RESULT.path, await folder.load(CONSENSUS_RESULT), result, FROM_REPLIES)
    for path, text in consensus_files(result).items():
        await audit.compare_text(path, text, FROM_REPLIES)
    audit.checked.append(f"Turns, with their moves and their claims' sources: {len(result.turns)}")


async def _reply_behind(
    audit: Audit, turn: ConsensusTurn
) -> BlindOpeningReply | TurnReply | JudgedReply | None:
    if not turn.side:
        return await stored_reply(audit.folder, JUDGE_TURNS.name, JudgedReply)
    call = place_of(TAKE_TURN.name, key=str(turn.number))
    if turn.number <= 2:
        return await stored_reply(audit.folder, call, BlindOpeningReply)
    return await stored_reply(audit.folder, call, TurnReply)
