"""A debate: two advocates and a moderator."""

import asyncio
from pathlib import Path

from autodecision.analysis.debate import HINT, is_plainly_factual
from autodecision.decoding import from_system
from autodecision.errors import BadInput
from autodecision.protocols.base import Design
from autodecision.protocols.opening import opening_phases, opening_terms
from autodecision.protocols.project_files import expect_handover, read_project
from autodecision.schemas.debate import PARTIES, Debate, DebateTerms
from autodecision.schemas.requests import PlannedPhase
from autodecision.schemas.runs import RunConfig
from autodecision.session import ClientCore


async def design(client: ClientCore, request: Debate) -> Design:
    if is_plainly_factual(request.topic):
        raise BadInput(f"That is a question of fact, with nothing to debate. {HINT}")
    project = request.project
    documents = await asyncio.to_thread(read_project, project, client.notify) if project else []
    opening = opening_terms(
        client, request, skip_scope=True, skip_elicit=True, private=request.private
    )

    def phases(config: RunConfig) -> list[PlannedPhase]:
        # The documents are read once, and each party does research of its own.
        evidence = [
            each
            if each.phase == "read"
            else each.model_copy(update={"calls": each.calls * len(PARTIES)})
            for each in opening_phases(config, opening)
        ]
        return [
            PlannedPhase(phase="frame", calls=1, role="planner", output_tokens=600),
            *evidence,
            PlannedPhase(phase="argue", calls=2, output_tokens=3000),
            PlannedPhase(phase="moderate", calls=1, role="judge", output_tokens=3000),
            PlannedPhase(phase="rebut", calls=2, input_tokens=10_000, output_tokens=2000),
            PlannedPhase(phase="decide", calls=1, role="judge", input_tokens=13_000),
        ]

    return Design(
        question=request.topic,
        terms=DebateTerms(
            opening=opening, save_folder=from_system(str((project or Path()).resolve()))
        ),
        phases=phases,
        on_start=lambda config: expect_handover(client.settings.home, config),
        documents=documents,
        recalls=True,
    )
