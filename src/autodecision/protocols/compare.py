"""A comparison of two courses, or of two finished runs."""

from autodecision.errors import BadInput
from autodecision.journal.events import is_local
from autodecision.protocols.base import Design
from autodecision.protocols.earlier_runs import Privacy, finished_brief, recalled_in_private
from autodecision.protocols.loop import shaping
from autodecision.protocols.opening import opening_phases, opening_terms
from autodecision.schemas.compare import COMPARED_BRIEF, Compare, CompareTerms
from autodecision.schemas.loop.requests import QuickOnSharedEvidence
from autodecision.schemas.requests import PlannedPhase
from autodecision.schemas.runs import CONFIG
from autodecision.session import ClientCore

_VERDICT = PlannedPhase(phase="compare", calls=1, role="writer", input_tokens=2500)


async def design(client: ClientCore, request: Compare) -> Design:
    if request.existing:
        return await _of_finished_runs(client, request)
    opening = opening_terms(client, request, skip_elicit=True, private=request.private)
    shared = request.model_dump(include={"local", "search", "template", "tilt", "effort"})
    members = {
        seat: QuickOnSharedEvidence(
            question=_asked(request, course), option=[course], ask="until-blocked", **shared
        )
        for seat, course in (("a", request.first), ("b", request.second))
    }
    return Design(
        question=_asked(request, f"“{request.first}” or “{request.second}”?"),
        name=f"{request.first} vs {request.second}",
        terms=CompareTerms(opening=opening),
        phases=lambda config: [*opening_phases(config, opening), _VERDICT],
        config=shaping(client, request.template, request.tilt),
        members=members,
        member_config={seat: {"is_side": True} for seat in members},
        recalls=True,
    )


async def _of_finished_runs(client: ClientCore, request: Compare) -> Design:
    first_folder, first = await finished_brief(client, request.first)
    second_folder, second = await finished_brief(client, request.second)
    if first.run == second.run:
        raise BadInput(f"Both sides are the run {first.run}.")
    compared = [await each.load(CONFIG) for each in (first_folder, second_folder)]
    local = [] if request.model or request.local else list(filter(is_local, compared))
    return Design(
        question=_asked(request, f"{first.run} vs {second.run}"),
        terms=CompareTerms(opening=None),
        phases=lambda _: [_VERDICT],
        files={
            COMPARED_BRIEF.at(side=seat).path: brief.model_dump_json().encode()
            for seat, brief in (("a", first), ("b", second))
        },
        config={"casting": local[0].casting} if local else {},
        searches=False,
        inherited=Privacy.of(*compared),
        builds_on=compared,
        private_runs=[
            each.name for each in (first_folder, second_folder) if await recalled_in_private(each)
        ],
    )


def _asked(request: Compare, text: str) -> str:
    return f"{request.question} {text}" if request.question else text
