"""Debates and consensus runs, put together anew from their stored replies."""

from autodecision.activities.attached import load_documents
from autodecision.activities.consensus import load_decision
from autodecision.activities.debate import load_result
from autodecision.analysis.consensus import turn_of
from autodecision.calls.stored import stored_reply
from autodecision.reports.consensus import consensus_files
from autodecision.reports.debate import debate_markdown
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
from autodecision.schemas.debate import DEBATE_MARKDOWN, DEBATE_RESULT
from autodecision.schemas.steps import place_of
from autodecision.verification.audit import Audit

_BASIS = "the stored replies give"


async def check_debate(audit: Audit) -> None:
    result = await load_result(audit.folder, audit.config, audit.state.course.decisions)
    audit.compare(DEBATE_RESULT.path, await audit.folder.load(DEBATE_RESULT), result, _BASIS)
    await audit.compare_text(DEBATE_MARKDOWN, debate_markdown(result), _BASIS)
    audit.checked.append("The debate, assembled anew: its arguments, tables and result")


async def check_consensus(audit: Audit) -> None:
    folder = audit.folder
    result = await load_decision(folder, audit.config)
    material = await load_documents(folder, audit.config)
    for turn in [*result.turns, *filter(None, [result.judgement])]:
        path = (CONSENSUS_TURN.at(number=turn.number) if turn.side else JUDGEMENT).path
        if reply := await _reply_behind(audit, turn):
            given = turn.model_dump(include={"number", "side", "model", "abridged"})
            again = turn_of(reply, result.turns[: turn.number - 1], material, **given)
            audit.compare(path, turn, again, _BASIS)
        else:
            audit.report(path, "has no stored reply behind it")
    audit.compare(CONSENSUS_RESULT.path, await folder.load(CONSENSUS_RESULT), result, _BASIS)
    for path, text in consensus_files(result).items():
        await audit.compare_text(path, text, _BASIS)
    audit.checked.append(f"Turns, with their moves and their claims' sources: {len(result.turns)}")


async def _reply_behind(
    audit: Audit, turn: ConsensusTurn
) -> BlindOpeningReply | TurnReply | JudgedReply | None:
    if not turn.side:
        return await stored_reply(audit.folder, JUDGE_TURNS.name, JudgedReply)
    call = place_of(TAKE_TURN.name, seat=str(turn.number))
    if turn.number <= 2:
        return await stored_reply(audit.folder, call, BlindOpeningReply)
    return await stored_reply(audit.folder, call, TurnReply)
