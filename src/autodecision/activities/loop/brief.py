"""Decide: the writer chooses and explains, and code writes the brief and the paper."""

import asyncio
import hashlib
from collections.abc import Awaitable
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypeVar

from autodecision.activities.journal import track_records
from autodecision.activities.loop.paper import ask_for_paper, checked_paper, save_paper
from autodecision.activities.runtime import StepContext, implements
from autodecision.activities.writing import Draft, ask_if_possible, ask_writer, check_sentences
from autodecision.analysis.brief.assembly import (
    digest,
    draft_brief,
    unadvised_brief,
    with_prose,
    written_brief,
)
from autodecision.analysis.brief.dossier import Dossier
from autodecision.analysis.brief.figures import effect_figures, main_figures
from autodecision.analysis.brief.limits import ruled_out
from autodecision.analysis.brief.recommendation import allowed_leaders, candidates, none_is_allowed
from autodecision.analysis.brief.translation import (
    Listener,
    by_key,
    phrasebook_of,
)
from autodecision.analysis.brief.wording import PHRASES
from autodecision.analysis.council.computed_attacks import with_attacks_computed
from autodecision.analysis.council.judge import planned_iterations
from autodecision.analysis.decision_model.superseded import without_superseded
from autodecision.analysis.paper.assembly import plain_paper
from autodecision.analysis.paper.phrases import Say
from autodecision.analysis.people.comparison import people_view
from autodecision.analysis.people.phrases import OfPeople
from autodecision.analysis.text.locales import needs_translation
from autodecision.analysis.text.tokens import count_tokens
from autodecision.errors import DamagedFile
from autodecision.journal.events import may_be_told
from autodecision.prompts.compose import Prompt, compose
from autodecision.reports.brief import phrases
from autodecision.reports.brief.document import brief_outline, markdown_files
from autodecision.reports.brief.page_one import closing_lines
from autodecision.schemas.brief import BRIEF, BRIEF_MARKDOWN, Brief, Circumstances, Mode, RunDigest
from autodecision.schemas.brief.phrasebook import TranslationReply
from autodecision.schemas.brief.writer import WriterReply, writer_reply_among
from autodecision.schemas.case import Case
from autodecision.schemas.journal import TRACK_RECORDS, TrackRecords
from autodecision.schemas.loop.ending import Ending
from autodecision.schemas.loop.hypotheses import HYPOTHESES
from autodecision.schemas.loop.steps import BRIEF_SO_FAR, DECIDE
from autodecision.schemas.model_results import MODEL_RESULT
from autodecision.schemas.models import Model, Spend
from autodecision.schemas.numbers_only import NEW_NUMBERS
from autodecision.schemas.paper import PAPER_MARKDOWN, Paper
from autodecision.schemas.runs import CONFIG, Outcome, RunConfig, RunState
from autodecision.store.base import Store
from autodecision.store.case import load_case
from autodecision.store.finding_out import load_rounds
from autodecision.store.ledger import paid_by_step
from autodecision.store.people import load_heard
from autodecision.store.picture import load_picture
from autodecision.store.runs import RunFolder, seal

_ASSUMPTIONS_FOR_EACH_ITEM = 2
TRANSLATION = "translation"

_FirstT = TypeVar("_FirstT")
_SecondT = TypeVar("_SecondT")


@implements(DECIDE)
async def decide(step: StepContext, circumstances: Circumstances) -> Outcome:
    dossier = await _gather_dossier(step, circumstances)
    brief = draft_brief(dossier)
    if candidates(brief):
        brief, paper = await _with_writer(step, dossier, brief)
    elif none_is_allowed(brief):
        dossier = translated(dossier, await ask_translator(step, dossier))
        brief = draft_brief(dossier)
        asked = await ask_for_paper(step, dossier, brief)
        paper = await checked_paper(step, dossier, brief, asked)
    else:
        return await _write(step, brief, plain_paper(dossier, brief))
    return await write_finished(step, brief, paper)


async def write_finished(step: StepContext, brief: Brief, paper: Paper) -> Outcome:
    """Stores the documents with the time and the cost that this step's calls have added."""
    # What earlier rounds paid for this step, the workflow has counted already.
    calls, now = step.calls, {"written": datetime.now(UTC)}
    own = sum((entry.cost for entry in calls.entries if entry.round == calls.round), Spend())
    in_all = brief.circumstances.model_copy(update={"spent": brief.circumstances.spent + own})
    brief = brief.model_copy(update={"circumstances": in_all, **now})
    return await _write(step, brief, paper.model_copy(update=now))


@implements(BRIEF_SO_FAR)
async def brief_so_far(step: StepContext, circumstances: Circumstances) -> Outcome:
    dossier = await _gather_dossier(step, circumstances)
    brief = draft_brief(dossier)
    return await _write(step, brief, plain_paper(dossier, brief) if brief.is_final else None)


async def _with_writer(step: StepContext, dossier: Dossier, draft: Brief) -> tuple[Brief, Paper]:
    model, allowed = step.config.casting.role("writer"), candidates(draft)
    prompt, assumptions = writer_prompt(dossier, model)
    writing = ask_writer(
        step,
        model,
        dossier.case,
        prompt,
        writer_reply_among(allowed),
        wording=lambda case: replace(dossier, case=case).wording,
        choices={"hypothesis": allowed, "assumption": assumptions},
    )
    (reply, case), translation = await _both(writing, ask_translator(step, dossier))
    dossier = translated(replace(dossier, case=case), translation)
    unchecked = unchecked_brief(dossier, reply)
    keyed = unchecked.write(replace(unchecked.wording, for_model=True))
    wording, asked = await _both(
        check_sentences(step, unchecked, prompt), ask_for_paper(step, dossier, keyed)
    )
    brief = unchecked.write(wording)
    return brief, await checked_paper(step, dossier, brief, asked)


async def _both(first: Awaitable[_FirstT], second: Awaitable[_SecondT]) -> tuple[_FirstT, _SecondT]:
    """Neither call is abandoned when the other fails, since its reply is being paid for."""
    one, other = await asyncio.gather(first, second, return_exceptions=True)
    if isinstance(one, BaseException):
        raise one
    if isinstance(other, BaseException):
        raise other
    return one, other


def unchecked_brief(dossier: Dossier, reply: WriterReply) -> Draft[Brief]:
    model = dossier.config.casting.role("writer")
    return Draft(model, dossier.wording, lambda each: written_brief(dossier.worded_by(each), reply))


def translated(dossier: Dossier, reply: TranslationReply | None) -> Dossier:
    return replace(dossier, say=phrasebook_of(reply, phrases_needed(dossier))) if reply else dossier


async def _gather_dossier(step: StepContext, circumstances: Circumstances) -> Dossier:
    case, quick_run = await load_case(step.folder), None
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


async def _write(step: StepContext, brief: Brief, paper: Paper | None) -> Outcome:
    await step.folder.save(BRIEF, brief)
    files = markdown_files(brief)
    for path, text in files.items():
        await step.folder.write(path, text)
    if paper:
        await save_paper(step.folder, paper)
        await seal(step.folder, [*files, PAPER_MARKDOWN])
        if (
            brief.circumstances.mode == "quick"
            and brief.recommended
            and not step.config.confidential
        ):
            await remember_quick_run(step.folder.store, brief)
    return Outcome(document=BRIEF_MARKDOWN, summary=closing_lines(brief))


async def load_dossier(
    folder: RunFolder,
    config: RunConfig,
    case: Case,
    circumstances: Circumstances,
    *,
    written: datetime,
    quick_run: RunDigest | None = None,
) -> Dossier:
    records, result = await folder.find(TRACK_RECORDS), await folder.find(MODEL_RESULT)
    picture = await load_picture(folder, with_analyses=True)
    numbers = await folder.load(NEW_NUMBERS) if config.terms.get("numbers_only") else None
    # New numbers may have replaced what was answered, so its rounds are the earlier run's to tell.
    rounds = [] if numbers else await load_rounds(folder, len(picture.scores))
    heard = await load_heard(folder)
    if numbers or heard.answers or any(each.told or each.to_estimate for each in rounds):
        picture = await asyncio.to_thread(with_attacks_computed, picture, result)
    return Dossier(
        config=config,
        case=without_superseded(case, result),
        picture=picture,
        decision_model=result,
        new_numbers=numbers,
        rounds=rounds,
        people=await asyncio.to_thread(people_view, heard, picture, result),
        circumstances=circumstances,
        quick_run=quick_run,
        written=written,
        track_records=records.by_assumption if records else {},
    )


async def picture_so_far(folder: RunFolder, state: RunState) -> Brief | None:
    """Builds an unfinished run's brief, or None before it has hypotheses.

    A run that failed recommends nothing.
    """
    if await folder.find(HYPOTHESES.at(iteration=1)) is None:
        return None
    config, course = await folder.load(CONFIG), state.course
    contract = course.contract or config.policy.contract
    planned = planned_iterations(contract, config.terms.get("iterations"))
    quick = config.protocol == "quick" or config.terms.get("quick")
    mode: Mode = "quick" if quick else "full" if planned > 1 else "medium"
    circumstances = Circumstances(
        mode=mode,
        ending=Ending(reason="in-progress", planned=planned),
        spent=sum((await paid_by_step(folder)).values(), Spend()),
        decisions=course.decisions,
        lost=course.lost,
    )
    written = state.updated if state.finished else datetime.now(UTC)
    case = await load_case(folder)
    dossier = await load_dossier(folder, config, case, circumstances, written=written)
    if state.finished:
        return unadvised_brief(dossier, f"the run ended as {state.status}.")
    return draft_brief(dossier)


def writer_prompt(dossier: Dossier, model: Model) -> tuple[Prompt, list[str]]:
    """Returns the fullest prompt that leaves tokens for the reply, and the assumptions in it."""
    most = model.profile.findings_per_kind
    draft = draft_brief(
        dossier.worded_by(replace(dossier.wording, for_model=model.profile.looks_up))
    )
    figures = main_figures(draft.decision_model)
    while True:
        assumptions = draft.assumptions[: most * _ASSUMPTIONS_FOR_EACH_ITEM + 1]
        prompt = compose(
            "decide/writer",
            case=dossier.case,
            model=model,
            brief=draft,
            rounds=dossier.rounds if model.profile.reads_detail else [],
            candidates=candidates(draft),
            assumptions=assumptions,
            most=most,
            phrases=phrases,
            effect_figures=effect_figures,
            model_figures=figures,
            leaders=allowed_leaders(draft),
            out=ruled_out(draft.decision_model),
        )
        tokens = count_tokens(prompt.system + prompt.shared + prompt.task)
        if most <= 1 or tokens < model.context_tokens * 0.7:
            return prompt, [each.assumption_id for each in assumptions]
        most //= 2


async def ask_translator(step: StepContext, dossier: Dossier) -> TranslationReply | None:
    """Translates the sentences that code writes. If that fails, they stay in English."""
    if not needs_translation(dossier.case.language):
        return None
    keyed = by_key(phrases_needed(dossier))
    call = step.models.ask(
        step.config.casting.role("writer"),
        compose("decide/translator", language=dossier.case.language, phrases=keyed),
        TranslationReply,
        choices={"phrase": list(keyed)},
        sample=TRANSLATION,
        max_tokens=8000,
        thinking=False,
    )
    return await ask_if_possible(step, "The sentences that code writes were not translated.", call)


def phrases_needed(dossier: Dossier) -> list[str]:
    """Returns the sentences that the brief may need, whichever candidate the writer chooses."""
    listener = Listener()
    dossier = replace(dossier, say=listener)
    draft = draft_brief(dossier)
    blank: dict[str, object] = dict.fromkeys(WriterReply.model_fields, "")
    blank |= {
        "depends_on": [],
        "monitor": [],
        "timeline": [],
        "confidence": "LOW",
        "departure": "…",
    }
    for chosen in candidates(draft):
        reply = WriterReply.model_validate(blank | {"hypothesis": chosen})
        brief_outline(with_prose(draft, dossier, reply))
    fixed = [*PHRASES, *map(str, Say), *map(str, OfPeople if dossier.people else ())]
    return list(dict.fromkeys([*listener.translations, *fixed]))


async def remember_quick_run(store: Store, brief: Brief) -> None:
    await store.put(_quick_run_key(brief.question), brief.run.encode())


async def find_quick_run(store: Store, question: str, asker: RunConfig) -> RunDigest | None:
    """Returns the last quick run of this question, unless it is gone or kept from the asker."""
    key = _quick_run_key(question)
    if not (name := await store.get(key)):
        return None
    folder = RunFolder(store, name.decode())
    try:
        brief, config = await folder.load(BRIEF), await folder.load(CONFIG)
    except DamagedFile:
        return None
    same = brief.circumstances.mode == "quick" and _quick_run_key(brief.question) == key
    # With other documents it was another decision, whose text needs a person's choice.
    own = {each.sha256 for each in asker.attachments}
    allowed = asker.recall or all(each.sha256 in own for each in config.attachments)
    return digest(brief) if same and allowed and may_be_told(asker, config) else None


def _quick_run_key(question: str) -> str:
    words = " ".join(question.casefold().split()).strip("¿?.!？。 ")
    return f"quick-runs/{hashlib.sha256(words.encode()).hexdigest()[:32]}"
