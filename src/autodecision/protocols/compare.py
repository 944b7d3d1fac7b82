"""A comparison of two courses, or of two finished runs."""

from typing import TYPE_CHECKING, Any

from autodecision.analysis.brief.tags import without_tags
from autodecision.errors import BadInput
from autodecision.journal.events import Findings, is_local
from autodecision.protocols.base import Design, checking_phases
from autodecision.protocols.earlier_runs import Privacy, finished_brief, recalled_in_private
from autodecision.protocols.loop import template_and_tilt
from autodecision.protocols.opening import opening_phases, opening_terms
from autodecision.registry import ProtocolSpec
from autodecision.schemas.compare import (
    COMPARED_BRIEF,
    COMPARISON,
    COMPARISON_PAGE,
    Compare,
    CompareTerms,
    Comparison,
)
from autodecision.schemas.loop.requests import QuickOnSharedEvidence
from autodecision.schemas.requests import USUAL_TURNS, PlannedPhase
from autodecision.schemas.runs import CONFIG
from autodecision.session import Session
from autodecision.store.runs import RunFolder

if TYPE_CHECKING:
    from autodecision.verification.audit import Checks

_VERDICT = PlannedPhase(
    phase="compare", calls=1, role="writer", input_tokens=2500, look_up_turns=USUAL_TURNS
)


async def design(session: Session, request: Compare) -> Design:
    if request.existing:
        return await _of_finished_runs(session, request)
    opening = opening_terms(session, request, skip_elicit=True, private=request.private)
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
        phases=lambda config: [
            *opening_phases(config, opening),
            _VERDICT,
            *checking_phases(config, "writer"),
        ],
        config=template_and_tilt(session, request.template, request.tilt),
        members=members,
        member_config={seat: {"is_side": True} for seat in members},
        recalls=True,
    )


async def _of_finished_runs(session: Session, request: Compare) -> Design:
    first_folder, first = await finished_brief(session, request.first)
    second_folder, second = await finished_brief(session, request.second)
    if first.run == second.run:
        raise BadInput(f"Both sides are the run {first.run}.")
    compared = [await each.load(CONFIG) for each in (first_folder, second_folder)]
    local = [] if request.model or request.local else list(filter(is_local, compared))
    return Design(
        question=_asked(request, f"{first.run} vs {second.run}"),
        terms=CompareTerms(opening=None),
        phases=lambda config: [_VERDICT, *checking_phases(config, "writer")],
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


def _checks() -> "Checks":
    from autodecision.verification.compare import check_comparison

    return {"The result": check_comparison}


async def _json_fields(folder: RunFolder) -> dict[str, Any]:
    return {"comparison": await folder.load(COMPARISON)}


def _findings(result: Comparison) -> Findings:
    sides: dict[str, str] = {each.label: without_tags(each.title) for each in result.sides}
    advice = sides.get(result.leaning, result.leaning.capitalize()).rstrip(".")
    return {
        "hypotheses": sides,
        "recommended": result.leaning if result.leaning in sides else None,
        "recommendation": f"{advice}. {without_tags(result.reasoning)}".strip(),
    }


async def _was_told_of_others(folder: RunFolder) -> bool:
    briefs = [await folder.find(COMPARED_BRIEF.at(side=side)) for side in "ab"]
    return any(fact.kind == "journal" for brief in briefs if brief for fact in brief.facts)


PROTOCOL = ProtocolSpec(
    request=Compare,
    design=design,
    document=COMPARISON_PAGE,
    result=COMPARISON,
    checks=_checks,
    json_fields=_json_fields,
    findings=_findings,
    # A comparison of finished runs opens no case, and starts no run.
    members_keep_contract=lambda config: config.terms.get("opening") is not None,
    was_told_of_others=_was_told_of_others,
    copied_files=[COMPARED_BRIEF.at(side=side).path for side in "ab"],
)
