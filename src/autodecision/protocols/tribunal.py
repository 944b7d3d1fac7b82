"""A hearing: the tribunal answers one yes/no question. `Client.tribunal` starts it."""

from typing import Any

from autodecision.analysis.text.tokens import count_tokens
from autodecision.protocols.base import Design
from autodecision.registry import ProtocolSpec
from autodecision.schemas.requests import PlannedPhase
from autodecision.schemas.runs import ModelAssignment
from autodecision.schemas.tribunal import DOCKET, OWN_HEARING, HearingRequest, HearingTerms
from autodecision.session import Session


async def design(session: Session, request: HearingRequest) -> Design:
    docket = request.docket
    tokens = 1000 + count_tokens(docket.rules + docket.context)
    seats = PlannedPhase(
        phase="tribunal", calls=3, role="tribunal", input_tokens=tokens, output_tokens=100
    )
    seconds = request.seconds(session.settings.tribunal_seconds)
    return Design(
        question=docket.question,
        terms=HearingTerms(sits=docket.sits, wait=request.wait),
        phases=lambda _: [seats] if docket.sits else [],
        # A question that only waits for a person needs no model.
        config={} if docket.sits else {"casting": ModelAssignment(models=[])},
        policy={"tribunal": docket.mode, "tribunal_seconds": seconds}
        | ({} if request.wait else {"announce": False}),
        files={DOCKET.at(hearing=OWN_HEARING).path: docket.model_dump_json(indent=2).encode()}
        | request.snapshot_files,
        searches=False,
        only_role="tribunal",
    )


PROTOCOL: ProtocolSpec[HearingRequest, Any] = ProtocolSpec(
    request=HearingRequest,
    design=design,
    public=False,
    journal="left out",
)
