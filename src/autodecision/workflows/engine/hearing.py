"""Holds a tribunal's hearing within any run: three seats vote at once, and Thor on a split."""

from collections.abc import Sequence

from temporalio import workflow

from autodecision.analysis.text.names import slug
from autodecision.analysis.tribunal.tally import tally
from autodecision.schemas.gates import Decision, Gate
from autodecision.schemas.tribunal import (
    CAST_BALLOT,
    FIRST_SEATS,
    OPEN_DOCKET,
    RULE,
    SEAT_NAMES,
    Ballot,
    GateReferral,
    HeardBallots,
    HearingResult,
    SeatSummons,
    TribunalSeat,
)
from autodecision.workflows.engine.concurrency import gather_all
from autodecision.workflows.engine.errors import StepFailed
from autodecision.workflows.engine.steps import Steps

_ADVICE_ONLY = ("iteration", "no-evidence", "budget")
# The rest of the time limit is for the verdict to reach a caller who keeps the same limit.
_SEATS_SHARE = 0.8


async def hear(steps: Steps, hearing: str, seconds: float, *, sits: bool) -> HearingResult:
    """Collects the ballots on a stored docket, if the tribunal `sits`, and logs the verdict."""
    deadline = workflow.time() + seconds * _SEATS_SHARE

    async def ballot_of(seat: TribunalSeat) -> Ballot:
        summons = SeatSummons(hearing=hearing, seat=seat, seconds=deadline - workflow.time())
        try:
            # A gate may be waiting on this hearing, so it can never open one for money.
            return await steps.run(
                CAST_BALLOT,
                summons,
                key=f"{hearing}-{seat}",
                title=SEAT_NAMES[seat],
                may_ask=False,
            )
        except StepFailed as failure:
            return Ballot(seat=seat, reason=str(failure))

    ballots = await gather_all(*map(ballot_of, FIRST_SEATS)) if sits else []
    if tally(ballots).split:
        ballots.append(await ballot_of("thor"))
    return await steps.run(RULE, HeardBallots(hearing=hearing, ballots=ballots))


async def hear_gate(
    steps: Steps, gate: Gate, earlier: Sequence[Decision], seconds: float
) -> HearingResult | None:
    """Returns the tribunal's yes or no, or None if it may not hear the gate or defers."""
    advice_only = gate.kind in _ADVICE_ONLY
    if not (gate.reversible or advice_only):
        return None
    hearing = slug(gate.id, "gate")
    referral = GateReferral(hearing=hearing, gate=gate, advice_only=advice_only, earlier=earlier)
    try:
        sitting = await steps.run(OPEN_DOCKET, referral)
        result = await hear(steps, hearing, seconds, sits=sitting.sits)
    except StepFailed as failure:
        workflow.logger.warning("The tribunal failed, which defers: %s", failure)
        return None
    return None if result.verdict == "defer" else result
