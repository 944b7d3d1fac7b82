"""The seats vote, and code rules."""

import asyncio

from autodecision.activities.runtime import StepContext, implements
from autodecision.activities.signatures.tribunal import (
    CAST_BALLOT,
    RULE,
    HeardBallots,
    HearingResult,
    SeatSummons,
)
from autodecision.analysis.tribunal.tally import rule
from autodecision.errors import AutodecisionError
from autodecision.logs import redact
from autodecision.prompts.compose import compose
from autodecision.schemas.tribunal import (
    BALLOT,
    DOCKET,
    FIRST_SEATS,
    SEAT_NAMES,
    Ballot,
    BallotReply,
    Docket,
)
from autodecision.store import saga

_REPLY_TOKENS = 400
_LONGEST_REASON = 500


@implements(CAST_BALLOT)
async def cast_ballot(step: StepContext, summons: SeatSummons) -> Ballot:
    docket = await step.folder.load(DOCKET.at(hearing=summons.hearing))
    if await saga.find(step.services.store, docket.id):
        # The caller gave up waiting, or this is a `retry`. No vote could change the verdict.
        return Ballot(seat=summons.seat)
    try:
        async with asyncio.timeout(summons.seconds):
            ballot = await _vote(step, docket, summons)
    except TimeoutError:
        entries = step.models.account.entries
        cause = next((f" {e.error}" for e in entries if e.failure != "unanswered" and e.error), "")
        ballot = Ballot(
            seat=summons.seat, reason=f"The time limit passed.{cause}"[:_LONGEST_REASON]
        )
    except AutodecisionError as error:
        ballot = Ballot(seat=summons.seat, reason=redact(str(error))[:_LONGEST_REASON])
    await step.folder.save(BALLOT.at(hearing=summons.hearing, seat=summons.seat), ballot)
    return ballot.model_copy(update={"reason": ""})


async def _vote(step: StepContext, docket: Docket, summons: SeatSummons) -> Ballot:
    model = step.config.casting.role("tribunal")
    ballots = [
        await step.folder.load(BALLOT.at(hearing=summons.hearing, seat=seat))
        for seat in (FIRST_SEATS if summons.seat == "thor" else ())
    ]
    prompt = compose(
        "tribunal/seat",
        seat=summons.seat,
        names=SEAT_NAMES,
        docket=docket,
        ballots=ballots,
        small=model.small,
    )
    reply = await step.models.ask(
        model, prompt, BallotReply, max_tokens=_REPLY_TOKENS, thinking=False
    )
    return Ballot(seat=summons.seat, **dict(reply) | {"reason": reply.reason[:_LONGEST_REASON]})


@implements(RULE)
async def rule_on(step: StepContext, heard: HeardBallots) -> HearingResult:
    docket = await step.folder.load(DOCKET.at(hearing=heard.hearing))
    ballots = [
        await step.folder.find(BALLOT.at(hearing=heard.hearing, seat=ballot.seat)) or ballot
        for ballot in heard.ballots
    ]
    entry = await saga.enter(step.services.store, rule(docket, ballots))
    return HearingResult(verdict=entry.verdict, binding=entry.binding, reasoning=entry.reasoning)
