"""A review: a model proposes what a recorded outcome settles. `Client.propose` starts it."""

from contextlib import suppress
from typing import Any

from autodecision.errors import DamagedFile
from autodecision.journal.erasure import readable
from autodecision.protocols.base import Design
from autodecision.protocols.earlier_runs import Privacy
from autodecision.registry import ProtocolSpec
from autodecision.schemas.requests import PlannedPhase
from autodecision.schemas.review import PROPOSALS, REVIEWED, Review, ReviewedEntry
from autodecision.schemas.runs import CONFIG
from autodecision.schemas.steps import Nothing
from autodecision.session import Session
from autodecision.store.runs import RunFolder

_READING = PlannedPhase(
    phase="review", calls=1, role="extractor", input_tokens=1500, output_tokens=500
)


async def design(session: Session, request: Review) -> Design:
    decision = request.entry.decision
    reviewed = []
    with suppress(DamagedFile):  # A run of the plugin's has no configuration of ours.
        reviewed = [await RunFolder(session.store, decision.run).load(CONFIG)]
    return Design(
        question=f"What does the outcome of {decision.run} settle?",
        name=f"review {decision.run}",
        terms=Nothing(),
        phases=lambda _: [_READING],
        policy={"announce": False},
        files={REVIEWED.path: ReviewedEntry(entry=request.entry).model_dump_json().encode()},
        searches=False,
        builds_on=reviewed,
        only_role="extractor",
        inherited=Privacy(local=decision.local, confidential=decision.confidential),
    )


async def _reviewed_run(folder: RunFolder) -> str | None:
    reviewed = await readable(folder, REVIEWED)
    return reviewed.entry.decision.run if reviewed else None


async def _json_fields(folder: RunFolder) -> dict[str, Any]:
    """Adds none, since `Client.propose` gives the proposals."""
    return {}


PROTOCOL = ProtocolSpec(
    request=Review,
    design=design,
    public=False,
    result=PROPOSALS,
    json_fields=_json_fields,
    journal="left out",
    belongs_to=_reviewed_run,
)
