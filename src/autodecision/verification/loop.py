"""Verifies a loop's run: its iterations, its decision model and its brief, each worked out anew."""

from dataclasses import replace
from functools import partial

from pydantic import TypeAdapter

from autodecision.activities.loop.brief import (
    TRANSLATION,
    load_dossier,
    translated,
    unchecked_brief,
)
from autodecision.activities.writing import stored_check
from autodecision.analysis.brief.assembly import draft_brief
from autodecision.analysis.brief.dossier import Dossier
from autodecision.analysis.brief.recommendation import candidates
from autodecision.analysis.council.computed_attacks import with_results
from autodecision.analysis.council.hypotheses import first_slate, next_slate
from autodecision.analysis.council.judge import judge
from autodecision.analysis.council.pooling import pool
from autodecision.analysis.council.scrutiny import (
    anonymous_letters,
    attack,
    critique,
    peer_review,
    sensitivity,
)
from autodecision.analysis.council.seats import seat_analysis
from autodecision.analysis.losses import loss_lines
from autodecision.calls.stored import stored_reply
from autodecision.reports.brief.document import markdown_files
from autodecision.reports.brief.page_one import closing_lines
from autodecision.schemas.brief import BRIEF, Brief
from autodecision.schemas.brief.phrasebook import TranslationReply
from autodecision.schemas.brief.writer import writer_reply_among
from autodecision.schemas.case import Case
from autodecision.schemas.loop.effects import EFFECTS, SEAT_ANALYSIS, Pool, SeatAnalysis
from autodecision.schemas.loop.hypotheses import HYPOTHESES, Slate
from autodecision.schemas.loop.judge import CONVERGENCE_LOG, JUDGE_SCORE, JudgeScore
from autodecision.schemas.loop.picture import Iteration, Picture
from autodecision.schemas.loop.replies import (
    AdversaryReply,
    CritiqueReply,
    HypothesesReply,
    SeatReply,
    SensitivityReply,
)
from autodecision.schemas.loop.scrutiny import (
    ADVERSARY,
    CRITIQUE,
    PEER_REVIEW,
    SENSITIVITY,
    Adversary,
)
from autodecision.schemas.loop.steps import (
    ATTACK,
    ATTACK_THE_REST,
    DECIDE,
    HYPOTHESIZE,
    REVIEW,
    SIMULATE,
    VARY_ASSUMPTIONS,
)
from autodecision.schemas.runs import CONFIG, STATE, RunConfig
from autodecision.schemas.steps import place_of
from autodecision.store.case import load_case
from autodecision.store.picture import load_analyses, load_picture
from autodecision.store.runs import RunFolder
from autodecision.verification.audit import FROM_REPLIES, Audit, Checks
from autodecision.verification.decision_model import check_decision_model
from autodecision.verification.finding_out import check_finding_out
from autodecision.verification.paper import check_paper
from autodecision.verification.rebuilt_model import RebuiltModel

_FILES = {
    "slate": HYPOTHESES.path,
    "pool": EFFECTS.path,
    "review": PEER_REVIEW.path,
    "critique": CRITIQUE.path,
    "adversary": ADVERSARY.path,
    "sensitivity": SENSITIVITY.path,
    "score": JUDGE_SCORE.path,
}


def brief_checks(*, with_summary: bool) -> Checks:
    """Returns the checks of a run that ends in a brief.

    `with_summary` is for a protocol whose summary is the brief's closing lines.
    """
    return {
        "The iterations": check_iterations,
        "The decision model": check_decision_model,
        "The finding out": check_finding_out,
        "The brief": partial(check_brief, with_summary=with_summary),
    }


async def check_brief(audit: Audit, *, with_summary: bool, place: str = DECIDE.name) -> None:
    """`place` is that of the step that wrote it."""
    brief = await audit.folder.load(BRIEF)
    dossier = await _dossier(audit, brief, place)
    audit.compare(
        BRIEF.path, brief, await _assembled(audit, dossier, brief), "the run's files give"
    )
    for path, text in markdown_files(brief).items():
        await audit.compare_text(path, text, f"{BRIEF.path} gives")
    if with_summary:
        losses = loss_lines(audit.state.course.lost, [])  # Format 1 did not state them.
        summary = [line for line in audit.state.summary if line not in losses]
        stated = {"summary": summary, "spent": audit.state.spent}
        expected = {"summary": closing_lines(brief), "spent": brief.circumstances.spent}
        audit.compare(STATE.path, stated, expected, f"{BRIEF.path} gives")
    audit.checked.append("The brief, assembled anew: its headings, tables, tags and text")
    await check_paper(audit, dossier, brief, place)


async def check_iterations(audit: Audit) -> None:
    stored = await load_picture(audit.folder)
    rebuilt = Picture(await recount(audit.folder, audit.model))
    for found, wanted in zip(stored.iterations, rebuilt.iterations, strict=True):
        for part, path in _FILES.items():
            file = path.format(iteration=wanted.slate.iteration)
            audit.compare(file, getattr(found, part), getattr(wanted, part), FROM_REPLIES)
        if wanted.pool:
            await _check_seats(audit, wanted.slate, wanted.pool)
    logged = await audit.folder.read_text(CONVERGENCE_LOG) or "[]"
    log = TypeAdapter(list[JudgeScore]).validate_json(logged)
    scores = [score for score in rebuilt.scores if score.state != "single-pass"]
    audit.compare(CONVERGENCE_LOG, log, scores, FROM_REPLIES)
    effects = sum(len(pool.effects) for pool in rebuilt.pools)
    audit.checked.append(f"Pooled effects, recomputed from the seats' replies: {effects}")
    audit.checked.append(f"Iterations, judged anew: {len(rebuilt.scores)}")


async def recount(folder: RunFolder, model: RebuiltModel) -> list[Iteration]:
    """Works out the iterations anew from the stored replies."""
    config, case = await folder.load(CONFIG), await load_case(folder)
    stored = (await load_picture(folder)).iterations
    slate, rebuilt = stored[0].slate, list[Iteration]()
    # A revision that starts at simulate has its hypotheses from another run.
    if planned := await stored_reply(folder, HYPOTHESIZE.name, HypothesesReply):
        tags = [fact.tag for fact in case.facts if fact.verified]
        slate = first_slate(planned, case.options, tags)
    for iteration in stored:
        if rebuilt:
            slate = next_slate(slate, Picture(rebuilt).pools[-1], iteration.slate.summary)
        if iteration.pool is None:
            return [*rebuilt, Iteration(slate)]
        analyses = await _analyses(folder, config, case, slate)
        council, before = [each.id for each in case.personas], Picture(rebuilt).pool
        pooled = pool(slate, analyses, council, before)
        this = await _scrutiny(folder, config, case, model, Iteration(slate, pooled), pooled)
        if iteration.score:
            this = replace(this, pool=pool(slate, analyses, council, before, this.critique))
            # `check_decision_model` checks the values and what is ruled out.
            single, values = iteration.score.state == "single-pass", iteration.score.values
            picture, out = Picture([*rebuilt, this]), iteration.score.passed_over
            score = judge(
                picture, config.thresholds, single_pass=single, values=values, ruled_out=out
            )
            this = replace(this, score=score)
        rebuilt.append(this)
    return rebuilt


async def _dossier(audit: Audit, brief: Brief, place: str) -> Dossier:
    folder = audit.folder
    dossier = await load_dossier(
        folder,
        audit.config,
        await load_case(folder),
        brief.circumstances,
        written=brief.written,
        quick_run=brief.quick_run,
    )
    # A step that was cut short may have left a translation that no document used.
    if not brief.phrasebook.translations:
        return dossier
    phrases = await stored_reply(folder, f"{place}--{TRANSLATION}", TranslationReply)
    return translated(dossier, phrases)


async def _assembled(audit: Audit, dossier: Dossier, brief: Brief) -> Brief:
    folder, draft = audit.folder, draft_brief(dossier)
    if not brief.recommendation.by_writer:
        return draft
    reply = await stored_reply(folder, DECIDE.name, writer_reply_among(candidates(draft)))
    if reply is None:
        return draft
    unchecked = unchecked_brief(dossier, reply)
    return unchecked.write(await stored_check(folder, DECIDE.name, unchecked))


async def _check_seats(audit: Audit, slate: Slate, pool: Pool) -> None:
    for seat, found in zip(pool.seats, await load_analyses(audit.folder, pool), strict=True):
        call = place_of(SIMULATE.name, pool.iteration, seat)
        reply = await stored_reply(audit.folder, call, SeatReply)
        wanted = reply and seat_analysis(reply, slate, seat, found.model)
        wanted = wanted and wanted.model_copy(update={"facts_seen": found.facts_seen})
        file = SEAT_ANALYSIS.at(iteration=pool.iteration, persona=seat)
        audit.compare(file.path, found, wanted, "the seat's reply gives")


async def _analyses(
    folder: RunFolder, config: RunConfig, case: Case, slate: Slate
) -> list[SeatAnalysis]:
    council, analyses = [persona.id for persona in case.personas], []
    for position, seat in enumerate(council):
        if reply := await stored_reply(
            folder, place_of(SIMULATE.name, slate.iteration, seat), SeatReply
        ):
            model = config.casting.seat(seat, position)
            analyses.append(seat_analysis(reply, slate, seat, model.id))
    return analyses


async def _scrutiny(
    folder: RunFolder,
    config: RunConfig,
    case: Case,
    model: RebuiltModel,
    this: Iteration,
    pooled: Pool,
) -> Iteration:
    at = pooled.iteration
    if reviewed := await stored_reply(folder, place_of(REVIEW.name, at), CritiqueReply):
        review = peer_review(reviewed, anonymous_letters(pooled.seats, config.seed, at))
        tags = [fact.tag for fact in case.facts if fact.verified]
        this = replace(this, review=review, critique=critique(reviewed, pooled, tags))
    if varied := await stored_reply(folder, place_of(VARY_ASSUMPTIONS.name, at), SensitivityReply):
        stored = await folder.find(SENSITIVITY.at(iteration=at))
        out = stored.passed_over if stored else []
        this = replace(this, sensitivity=sensitivity(varied, pooled, out))
    calls = {place_of(ATTACK.name, at): pooled.standing}
    targets = dict.fromkeys([*pooled.standing, *this.slate.by_id])
    calls |= {f"{place_of(ATTACK_THE_REST.name, at)}--{each}": [each] for each in targets}
    attacks = []
    for position, (call, against) in enumerate(calls.items()):
        if reply := await stored_reply(folder, call, AdversaryReply):
            # The model as it was then: the rest are attacked after the last answers.
            result = await model.result(this.slate, after=position > 0)
            attacks.append(with_results(attack(reply, against), result))
    return replace(this, adversary=Adversary.combining(attacks)) if attacks else this
