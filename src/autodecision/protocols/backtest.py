"""A backtest: forecasters answer questions whose outcomes are known, and are scored."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime, time
from pathlib import Path
from typing import Any

from autodecision.analysis.backtest_questions import (
    Chosen,
    choose,
    forecasting_models,
    with_known_cutoffs,
)
from autodecision.documents.questions import read_questions
from autodecision.errors import BadInput
from autodecision.journal.backtest_questions import SettledDecisions
from autodecision.prompts.library import load_personas
from autodecision.protocols.base import Design
from autodecision.providers.registry import endpoints_here
from autodecision.registry import ProtocolSpec
from autodecision.reports.backtest import left_out_line
from autodecision.schemas.backtest import (
    ANSWER_KEY,
    BACKTEST_REPORT,
    JOURNAL,
    Backtest,
    BacktestTerms,
    Selection,
)
from autodecision.schemas.loop.requests import Decide
from autodecision.schemas.requests import PlannedPhase
from autodecision.schemas.runs import ModelAssignment
from autodecision.session import Session
from autodecision.store.endpoints import binding_files
from autodecision.store.runs import RunFolder


async def design(session: Session, request: Backtest) -> Design:
    if request.context or request.search not in (None, "none"):
        raise BadInput("A backtest takes no --context and no --search: they could leak outcomes.")
    if request.path == JOURNAL:
        path, own = Path(JOURNAL), None
        settled = await SettledDecisions.of(session.journal(), session.store)
    else:
        path = Path(request.path).expanduser().absolute()
        session.check_file(path)
        own = await asyncio.to_thread(read_questions, path, session.check_file)
    fields = {name: getattr(request, name) for name in Selection.model_fields}
    selection = Selection(**fields | {"path": str(path)})
    personas = load_personas(session.settings.home)
    seats = {persona.id: persona.name for persona in personas}
    terms = BacktestTerms(selection=selection, seats=seats, at_once=request.at_once)
    outline = Design(
        question=f"Backtest of {', '.join(selection.forecasters)} on {path.name}",
        name=f"backtest {path.stem}",
        terms=terms,
        phases=lambda _: [],
        config={"personas": personas},
        policy={"background": True},
        searches=False,
    )

    def with_questions(assignment: ModelAssignment) -> Design:
        has_decisions = own is not None and any(each.decision for each in own.questions)
        assignment, undated = with_known_cutoffs(
            selection, assignment, personas, has_decisions=has_decisions
        )
        models = forecasting_models(selection, assignment, personas, has_decisions=has_decisions)
        known, going = own, {}
        if known is None:
            # A cluster's client does not know the workers' endpoints, so it binds them to these.
            going = (
                settled.last_endpoints(models)
                if session.cluster
                else endpoints_here(models, session.settings)
            )
            known = settled.questions(models, going, confidential=request.confidential)
        chosen = choose(known, selection, models, undated)
        for each in chosen.key.left_out:
            session.notify(left_out_line(each))
        return replace(
            outline,
            terms=terms.model_copy(update={"undated_models": undated}),
            phases=lambda _: _phases(selection, len(chosen.posed), len(seats)),
            config={**outline.config, "casting": assignment},
            files=chosen.files() | binding_files(going),
            members=_members(chosen, request),
            member_config={
                seat: {"created": datetime.combine(asked, time(), UTC), "casting": assignment}
                for seat, (_, asked) in chosen.decisions.items()
            },
        )

    if selection.needs_model:
        return replace(outline, for_models=with_questions)
    return with_questions(ModelAssignment(models=[]))


def _members(chosen: Chosen, request: Backtest) -> dict[str, Decide]:
    return {
        seat: Decide(
            question=decision.question,
            context=decision.documents,
            search="none",
            ask="until-blocked",
            effort=request.effort,
            stopping=request.stopping,
        )
        for seat, (decision, _) in chosen.decisions.items()
    }


def _phases(selection: Selection, questions: int, seats: int) -> list[PlannedPhase]:
    return [
        PlannedPhase(phase=name, calls=calls * questions, input_tokens=900, output_tokens=500)
        for name, calls in selection.calls_per_question(seats).items()
    ]


async def _json_fields(folder: RunFolder) -> dict[str, Any]:
    return dict(await folder.load(BACKTEST_REPORT))


PROTOCOL = ProtocolSpec(
    request=Backtest,
    design=design,
    result=BACKTEST_REPORT,
    json_fields=_json_fields,
    copied_files=[ANSWER_KEY.path],
)
