"""The steps of a consensus run: its turns, the judge, hindsight and its documents."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

from autodecision.activities.attached import in_thread_if_long, load_documents
from autodecision.activities.look_ups.repository import repository_tools
from autodecision.activities.look_ups.session import LookUps
from autodecision.activities.runtime import StepContext, implements
from autodecision.activities.writing import Draft, check_sentences, stored_check
from autodecision.analysis.code_citations import Code
from autodecision.analysis.consensus import (
    JUDGE,
    claims_wording,
    consensus_result,
    latest_proposal,
    model_of_side,
    turn_of,
    with_checked_claims,
)
from autodecision.analysis.evidence import distinct
from autodecision.analysis.text.chunks import split
from autodecision.analysis.text.material import fit_documents
from autodecision.analysis.text.relevance import excerpt
from autodecision.analysis.text.tokens import count_tokens, reply_tokens
from autodecision.calls.stored import stored_reply
from autodecision.prompts.compose import compose
from autodecision.reports.consensus import consensus_files, consensus_summary, turn_markdown
from autodecision.schemas.case import Case
from autodecision.schemas.consensus import (
    BRIEF_COPY,
    CHANGED_COPY,
    CHECK_CLAIMS,
    CONSENSUS_RESULT,
    CONSENSUS_TURN,
    DECISION_MARKDOWN,
    DIFF_COPY,
    HINDSIGHT,
    JUDGE_TURNS,
    JUDGEMENT,
    MAX_TURNS,
    REVIEWED_CHANGE,
    TAKE_TURN,
    WRITE_DECISION,
    BlindOpeningReply,
    ConsensusResult,
    ConsensusStanding,
    ConsensusTerms,
    ConsensusTurn,
    HindsightReply,
    JudgedReply,
    Moved,
    TurnReply,
)
from autodecision.schemas.repository import SNAPSHOT
from autodecision.schemas.runs import Outcome, RunConfig
from autodecision.schemas.steps import Nothing
from autodecision.store.consensus_index import remember_brief
from autodecision.store.repository import find_repository
from autodecision.store.runs import RunFolder, seal

_MOST_PICTURES = 10
"""Scans and pasted pictures are paid for again at every turn."""
_REPLY_TOKENS = 8000


@implements(TAKE_TURN)
async def take_turn(step: StepContext, _: Nothing) -> Moved:
    number, terms = int(step.key), ConsensusTerms.model_validate(step.config.terms)
    side = terms.side_at(number)
    if number <= 2:
        turn = await _ask_side(step, number, side, "consensus/open", BlindOpeningReply, [])
    else:
        earlier = await load_turns(step.folder, before=number)
        latest = latest_proposal(earlier, 3 - side).proposal_number
        values = {"latest": latest, "turns_left": terms.max_turns - number}
        turn = await _ask_side(step, number, side, "consensus/turn", TurnReply, earlier, **values)
    await step.folder.save(CONSENSUS_TURN.at(number=number), turn)
    return Moved(accepted=turn.move == "accept", impasse=turn.move == "impasse")


@implements(JUDGE_TURNS)
async def judge_turns(step: StepContext, _: Nothing) -> Nothing:
    turns = await load_turns(step.folder)
    finals = {latest_proposal(turns, side).number for side in (1, 2)} | {len(turns)}
    shown = [turn for turn in turns if turn.number in finals]
    judgement = await _ask_side(step, JUDGE, JUDGE, "consensus/judge", JudgedReply, shown)
    await step.folder.save(JUDGEMENT, judgement)
    return Nothing()


@implements(CHECK_CLAIMS)
async def check_claims(step: StepContext, _: Nothing) -> Nothing:
    await check_sentences(step, await _unchecked_decision(step.folder, step.config))
    return Nothing()


@implements(HINDSIGHT)
async def hindsight(step: StepContext, _: Nothing) -> Nothing:
    """Asks a fresh model what to build. It sees the brief and the outcome, but no argument."""
    result, model = await step.folder.load(CONSENSUS_RESULT), step.config.casting.role("judge")
    brief, tokens = await step.folder.read_text(BRIEF_COPY) or "", model.profile.document_tokens
    quotations = distinct(claim.quotation for claim in result.claims)
    prompt = compose(
        "consensus/hindsight",
        brief=excerpt(brief, result.question, tokens),
        evidence=excerpt("\n".join(distinct([result.changed or "", *quotations])), "", tokens // 2),
        failed=result.failed_assumptions,
        decision=result.decision.decision if result.decision else "",
        reason=result.hindsight_reason,
        model=model,
    )
    await step.models.ask(model, prompt, HindsightReply, max_tokens=reply_tokens(model, 6000))
    return Nothing()


async def _ask_side(
    step: StepContext,
    number: int,
    side: int,
    text: str,
    schema: type[BlindOpeningReply | TurnReply | JudgedReply],
    earlier: Sequence[ConsensusTurn],
    **values: Any,
) -> ConsensusTurn:
    config, model = step.config, model_of_side(side, step.config.casting)
    documents, tokens = await load_documents(step.folder, config), model.profile.document_tokens
    material, abridged = await in_thread_if_long(
        config, lambda: fit_documents(documents, config.question, tokens)
    )
    abridged += [each.name for each in documents if each.image and not model.profile.sees_images]
    images = [each.image for each in documents if each.image and model.profile.sees_images]
    pictures_left = _MOST_PICTURES if model.profile.sees_images else 0
    for document in documents:
        images += [each.image for each in document.pictures[:pictures_left]]
        if document.pictures[pictures_left:] and document.name not in abridged:
            abridged.append(document.name)
        pictures_left = max(0, pictures_left - len(document.pictures))
    heard = _turns_to_show(earlier, tokens)
    code = await load_code(step.folder)
    tools = repository_tools(code.repository, model)
    look_ups = await LookUps.open(step, model, Case(question=config.question), tools)
    values |= {"has_diff": bool(code.change), "reads_code": bool(look_ups.tools)}
    prompt = compose(text, attached=material, heard=heard, side=side, model=model, **values)
    reply = await step.models.ask(
        model,
        prompt,
        schema,
        choices={"proposal": [str(values.get("latest"))]},
        max_tokens=reply_tokens(model, _REPLY_TOKENS),
        images=images,
        look_ups=look_ups,
    )
    return await asyncio.to_thread(
        turn_of,
        reply,
        earlier,
        documents,
        code,
        number=number,
        side=side,
        model=model.id,
        abridged=abridged,
    )


async def load_code(folder: RunFolder) -> Code:
    diff = await folder.store.get(folder.key(DIFF_COPY)) or b""
    return Code(await find_repository(folder), diff, await folder.find(REVIEWED_CHANGE))


def _turns_to_show(turns: Sequence[ConsensusTurn], tokens: int) -> list[str]:
    """Returns both sides' latest proposals, and as many of the newest other turns as fit."""
    texts = {turn.number: turn_markdown(turn) for turn in turns}
    latest = [latest_proposal(turns, side).number for side in (1, 2)] if turns else []
    kept = {number: next(split(texts[number], tokens // 2)) for number in latest}
    tokens -= sum(map(count_tokens, kept.values()))
    for number in sorted(texts.keys() - kept.keys(), reverse=True):
        if (tokens := tokens - count_tokens(texts[number])) >= 0:
            kept[number] = texts[number]
    return [kept[number] for number in sorted(kept)]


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
    draft = await _unchecked_decision(folder, config)
    return draft.write(await stored_check(folder, CHECK_CLAIMS.name, draft))


async def _unchecked_decision(folder: RunFolder, config: RunConfig) -> Draft[ConsensusResult]:
    result = consensus_result(
        config,
        await load_turns(folder),
        await folder.find(JUDGEMENT),
        await stored_reply(folder, HINDSIGHT.name, HindsightReply),
        brief=await folder.read_text(BRIEF_COPY) or "",
        changed=await folder.read_text(CHANGED_COPY),
        reviewed_change=await folder.find(REVIEWED_CHANGE),
        snapshot=await folder.find(SNAPSHOT),
    )
    model = model_of_side(JUDGE, config.casting)
    return Draft(model, claims_wording(result, config), partial(with_checked_claims, result))


async def load_turns(folder: RunFolder, before: int = MAX_TURNS + 1) -> list[ConsensusTurn]:
    turns = []
    for number in range(1, before):
        if (turn := await folder.find(CONSENSUS_TURN.at(number=number))) is None:
            break
        turns.append(turn)
    return turns
