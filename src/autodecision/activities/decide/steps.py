"""Decide: the writer chooses and explains, and code writes the brief around that."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime

from autodecision.activities.decide.dossier import load_dossier
from autodecision.activities.decide.quick_runs import find_quick_run, remember_quick_run
from autodecision.activities.decide.translator import ask_translator
from autodecision.activities.decide.writer import ask_writer
from autodecision.activities.journal.memory import track_records
from autodecision.activities.runtime import StepContext, implements
from autodecision.activities.signatures.decide import BRIEF_SO_FAR, DECIDE
from autodecision.analysis.brief.assembly import draft_brief, with_prose
from autodecision.analysis.brief.dossier import Dossier
from autodecision.analysis.brief.recommendation import candidates
from autodecision.analysis.brief.translation import needs_translation
from autodecision.reports.brief.document import markdown_files
from autodecision.reports.brief.page_one import closing_lines
from autodecision.schemas.brief import BRIEF, BRIEF_MARKDOWN, Brief, Circumstances
from autodecision.schemas.case import CASE
from autodecision.schemas.journal import TRACK_RECORDS, TrackRecords
from autodecision.schemas.models import Spend
from autodecision.schemas.runs import Outcome
from autodecision.store.seal import seal


@implements(DECIDE)
async def decide(step: StepContext, circumstances: Circumstances) -> Outcome:
    dossier = await _gather(step, circumstances)
    brief = draft_brief(dossier)
    if candidates(brief):
        brief = await _with_writer(step, dossier, brief)
        # What earlier rounds paid for this step, the workflow has counted already.
        lines = step.models.account.lines.values()
        own = sum((entry.cost for line in lines for entry in line.this_round), Spend())
        in_all = circumstances.model_copy(update={"spent": circumstances.spent + own})
        brief = brief.model_copy(update={"circumstances": in_all, "written": datetime.now(UTC)})
    return await _write(step, brief)


@implements(BRIEF_SO_FAR)
async def brief_so_far(step: StepContext, circumstances: Circumstances) -> Outcome:
    return await _write(step, draft_brief(await _gather(step, circumstances)))


async def _with_writer(step: StepContext, dossier: Dossier, draft: Brief) -> Brief:
    if not needs_translation(dossier.case.language):
        return with_prose(draft, dossier, await ask_writer(step, dossier, draft))
    # Neither call is abandoned when the other fails, since its reply is being paid for.
    reply, phrasebook = await asyncio.gather(
        ask_writer(step, dossier, draft), ask_translator(step, dossier), return_exceptions=True
    )
    if isinstance(reply, BaseException):
        raise reply
    if isinstance(phrasebook, BaseException):
        raise phrasebook
    dossier = replace(dossier, say=phrasebook)
    return with_prose(draft_brief(dossier), dossier, reply)


async def _gather(step: StepContext, circumstances: Circumstances) -> Dossier:
    case, quick_run = await step.folder.load(CASE), None
    # A backtest must not be set beside a run of today.
    if circumstances.mode != "quick" and not step.config.policy.background:
        quick_run = await find_quick_run(step.folder.store, case.question, step.config)
    dossier = await load_dossier(
        step.folder,
        step.config,
        case,
        circumstances,
        written=datetime.now(UTC),
        quick_run=quick_run,
    )
    records = await track_records(step, dossier.picture.assumptions.values())
    if records != dossier.track_records:
        await step.folder.save(TRACK_RECORDS, TrackRecords(by_assumption=records))
    return replace(dossier, track_records=records)


async def _write(step: StepContext, brief: Brief) -> Outcome:
    await step.folder.save(BRIEF, brief)
    files = markdown_files(brief)
    for path, text in files.items():
        await step.folder.write(path, text)
    if brief.is_final:
        await seal(step.folder, files)
        if (
            brief.circumstances.mode == "quick"
            and brief.recommended
            and not step.config.confidential
        ):
            await remember_quick_run(step.folder.store, brief)
    return Outcome(document=BRIEF_MARKDOWN, summary=closing_lines(brief))
