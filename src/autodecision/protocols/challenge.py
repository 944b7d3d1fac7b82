"""A challenge: grounding and the adversary alone."""

from typing import TYPE_CHECKING, Any

from autodecision.protocols.base import Design, checking_phases
from autodecision.protocols.opening import opening_phases, opening_terms
from autodecision.registry import ProtocolSpec
from autodecision.schemas.challenge import (
    CHALLENGE_PAGE,
    CHALLENGE_RESULT,
    Challenge,
    ChallengeTerms,
)
from autodecision.schemas.requests import USUAL_TURNS, PlannedPhase
from autodecision.session import Session
from autodecision.store.runs import RunFolder

if TYPE_CHECKING:
    from autodecision.verification.audit import Checks


async def design(session: Session, request: Challenge) -> Design:
    # An action is no question, so there is nothing to split up or to reword.
    opening = opening_terms(
        session, request, skip_scope=True, skip_elicit=True, private=request.private
    )
    attack = PlannedPhase(
        phase="adversary",
        calls=1,
        role="adversary",
        output_tokens=3500,
        look_up_turns=USUAL_TURNS,
    )
    return Design(
        question=request.action,
        terms=ChallengeTerms(opening=opening),
        phases=lambda config: [
            *opening_phases(config, opening),
            attack,
            *checking_phases(config, "adversary"),
        ],
        recalls=True,
    )


def _checks() -> "Checks":
    from autodecision.verification.challenge import check_challenge

    return {"The result": check_challenge}


async def _json_fields(folder: RunFolder) -> dict[str, Any]:
    return {"challenge": await folder.load(CHALLENGE_RESULT)}


PROTOCOL = ProtocolSpec(
    request=Challenge,
    design=design,
    document=CHALLENGE_PAGE,
    result=CHALLENGE_RESULT,
    checks=_checks,
    json_fields=_json_fields,
)
