"""A debate: two advocates and a moderator."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from autodecision.analysis.brief.tags import without_tags
from autodecision.analysis.debate import HINT, is_plainly_factual
from autodecision.decoding import from_system, system_path
from autodecision.documents.prose import text_document
from autodecision.errors import BadInput
from autodecision.journal.events import Findings
from autodecision.protocols.base import Design, checking_phases
from autodecision.protocols.opening import opening_phases, opening_terms
from autodecision.protocols.project_files import read_project, save_result
from autodecision.protocols.snapshot import PackedSnapshot, offer_repository
from autodecision.registry import ProtocolSpec
from autodecision.schemas.debate import (
    DEBATE_MARKDOWN,
    DEBATE_RESULT,
    FRAMING_PAGE,
    PARTIES,
    ROUND_ONE_PAGE,
    Debate,
    DebateResult,
    DebateTerms,
)
from autodecision.schemas.journal import JournalMetric
from autodecision.schemas.look_ups import TURNS_BY_EFFORT
from autodecision.schemas.requests import USUAL_TURNS, PlannedPhase
from autodecision.schemas.runs import CONFIG, RunConfig, RunState
from autodecision.session import Session
from autodecision.store.runs import RunFolder

if TYPE_CHECKING:
    from autodecision.verification.audit import Checks


async def design(session: Session, request: Debate) -> Design:
    if is_plainly_factual(request.topic):
        raise BadInput(f"That is a question of fact, with nothing to debate. {HINT}")
    project = request.project
    documents = await asyncio.to_thread(read_project, project, session.notify) if project else []
    taken = await asyncio.to_thread(_snapshot, session, request)
    read = {each.name for each in documents}
    documents += [
        text_document(f"{path} ({taken.snapshot.version_of(path)})", "\n".join(lines))
        for path, lines in (taken.named.items() if taken else ())
        if taken and any(lines) and path not in read
    ]
    opening = opening_terms(
        session, request, skip_scope=True, skip_elicit=True, private=request.private
    )

    def phases(config: RunConfig) -> list[PlannedPhase]:
        # The documents are read once, and each party does research of its own.
        evidence = [
            each
            if each.phase in ("read", "reconcile")
            else each.model_copy(update={"calls": each.calls * len(PARTIES)})
            for each in opening_phases(config, opening)
        ]
        parties = [
            PlannedPhase(phase="argue", calls=2, output_tokens=3000, look_up_turns=USUAL_TURNS),
            PlannedPhase(phase="moderate", calls=1, role="judge", output_tokens=3000),
            PlannedPhase(
                phase="rebut",
                calls=2,
                input_tokens=10_000,
                output_tokens=2000,
                look_up_turns=USUAL_TURNS,
            ),
            PlannedPhase(
                phase="decide",
                calls=1,
                role="judge",
                input_tokens=13_000,
                look_up_turns=USUAL_TURNS,
            ),
        ]
        look_ups = {"look_up_turns": TURNS_BY_EFFORT}
        return [
            PlannedPhase(phase="frame", calls=1, role="planner", output_tokens=600),
            *evidence,
            *(each.model_copy(update=look_ups) for each in parties),
            *checking_phases(config, "judge"),
        ]

    save_folder = project or session.directory or session.settings.home
    return Design(
        question=request.topic,
        terms=DebateTerms(opening=opening, save_folder=from_system(str(save_folder.resolve()))),
        phases=phases,
        documents=documents,
        files=taken.files if taken else {},
        recalls=True,
    )


def _snapshot(session: Session, request: Debate) -> PackedSnapshot | None:
    if request.project is None or request.no_repository or not session.settings.read_repository:
        return None
    return offer_repository(request.project, session.notify, only_folder=True, brief=request.topic)


def _checks() -> "Checks":
    from autodecision.verification.debate import check_debate

    return {"The result": check_debate}


def _findings(result: DebateResult) -> Findings:
    """Returns the person's ruling, or else the moderator's. A tie recommends nothing."""
    courses = {"a": result.framing.a.title, "b": result.framing.b.title}
    if result.moderation:
        courses["hybrid"] = "The moderator's hybrid"
    found: Findings = {"hypotheses": {k: without_tags(v) for k, v in courses.items()}}
    if result.rulings:
        course, text = result.rulings[-1].course, result.rulings[-1].text
    elif result.binding and result.is_settled:
        course, text = result.binding.course, result.binding.decision
    else:
        return found
    if course and not result.is_set_aside:
        found["metrics"] = [
            JournalMetric(
                id=f"metric-{number}", statement=without_tags(text), due=day, hypothesis_id=course
            )
            for number, (text, day) in enumerate(result.dated_metrics, start=1)
        ]
    advice = without_tags(text or courses.get(course or "", ""))
    return found | {"recommended": course, "recommendation": advice}


async def _delivery(folder: RunFolder, state: RunState) -> Callable[[], Path] | None:
    """Saves the result into the project, once a person has said so at the save gate."""
    if not any(each.kind == each.option == "save" for each in state.course.decisions):
        return None
    terms = DebateTerms.model_validate((await folder.load(CONFIG)).terms)
    result = await folder.load(DEBATE_RESULT)
    kind = result.binding.kind if result.binding else "technical"
    return lambda: save_result(system_path(terms.save_folder), result, kind)


PROTOCOL = ProtocolSpec(
    request=Debate,
    design=design,
    document=DEBATE_MARKDOWN,
    interim_pages=(FRAMING_PAGE, ROUND_ONE_PAGE),
    result=DEBATE_RESULT,
    is_unresolved=lambda result: not result.is_settled,
    checks=_checks,
    findings=_findings,
    delivery=_delivery,
)
