"""A challenge: grounding and the adversary alone."""

from autodecision.protocols.base import Design
from autodecision.protocols.opening import opening_phases, opening_terms
from autodecision.schemas.challenge import Challenge, ChallengeTerms
from autodecision.schemas.requests import PlannedPhase
from autodecision.session import ClientCore


async def design(client: ClientCore, request: Challenge) -> Design:
    # An action is no question, so there is nothing to split up or to reword.
    opening = opening_terms(
        client, request, skip_scope=True, skip_elicit=True, private=request.private
    )
    attack = PlannedPhase(phase="adversary", calls=1, role="adversary", output_tokens=3500)
    return Design(
        question=request.action,
        terms=ChallengeTerms(opening=opening),
        phases=lambda config: [*opening_phases(config, opening), attack],
        recalls=True,
    )
