"""A hearing: the tribunal answers one yes/no question. `Client.tribunal` starts it."""

from typing import Any

from autodecision.protocols.base import Design
from autodecision.registry import ProtocolSpec
from autodecision.schemas.requests import PlannedPhase
from autodecision.schemas.runs import ModelAssignment
from autodecision.schemas.tribunal import DOCKET, OWN_HEARING, HearingRequest, HearingTerms
from autodecision.session import Session

_SEATS = PlannedPhase(
    phase="tribunal", calls=3, role="tribunal", input_tokens=1000, output_tokens=100
)


async def design(session: Session, request: HearingRequest) -> Design:
    docket = request.docket
    return Design(
        question=docket.question,
        terms=HearingTerms(sits=docket.sits, wait=request.wait),
        phases=lambda _: [_SEATS] if docket.sits else [],
        # A question that only waits for a person needs no model.
        config={} if docket.sits else {"casting": ModelAssignment(models=[])},
        policy={"tribunal": docket.mode} | ({} if request.wait else {"announce": False}),
        files={DOCKET.at(hearing=OWN_HEARING).path: docket.model_dump_json(indent=2).encode()},
        searches=False,
        only_role="tribunal",
    )


PROTOCOL: ProtocolSpec[HearingRequest, Any] = ProtocolSpec(
    request=HearingRequest,
    design=design,
    public=False,
    journal="left out",
)
