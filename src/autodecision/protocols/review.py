from contextlib import suppress

from autodecision.errors import DamagedFile
from autodecision.protocols.base import Design
from autodecision.protocols.earlier_runs import Privacy
from autodecision.schemas.requests import PlannedPhase
from autodecision.schemas.review import REVIEWED, Review, ReviewedEntry
from autodecision.schemas.runs import CONFIG
from autodecision.schemas.steps import Nothing
from autodecision.session import ClientCore
from autodecision.store.runs import RunFolder

_READING = PlannedPhase(
    phase="review", calls=1, role="extractor", input_tokens=1500, output_tokens=500
)


async def design(client: ClientCore, request: Review) -> Design:
    decision = request.entry.decision
    reviewed = []
    with suppress(DamagedFile):  # A run of the plugin's has no configuration of ours.
        reviewed = [await RunFolder(client._store, decision.run).load(CONFIG)]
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
