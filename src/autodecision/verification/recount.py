"""A run's iterations and its decision model, worked out anew from the raw replies in its ledger."""

from collections.abc import Sequence
from dataclasses import replace

from autodecision.activities.numbers.settle import estimated
from autodecision.activities.signatures.loop import (
    ATTACK,
    ATTACK_THE_REST,
    HYPOTHESIZE,
    REVIEW,
    SIMULATE,
    VARY_ASSUMPTIONS,
)
from autodecision.activities.signatures.numbers import DRAFT_MODEL
from autodecision.analysis.council.assumptions import sensitivity
from autodecision.analysis.council.attacks import attack
from autodecision.analysis.council.judge import judge
from autodecision.analysis.council.pooling import pool
from autodecision.analysis.council.review import critique, deal_letters, peer_review
from autodecision.analysis.council.seats import seat_analysis
from autodecision.analysis.council.slate import first_slate, next_slate
from autodecision.analysis.decision_model.drafting import read_draft
from autodecision.analysis.decision_model.result import against
from autodecision.calls.stored import stored_reply
from autodecision.schemas.case import CASE, Case
from autodecision.schemas.decision_model import ModelResult
from autodecision.schemas.loop.effects import Pool
from autodecision.schemas.loop.hypotheses import HYPOTHESES, Slate
from autodecision.schemas.loop.picture import Iteration, Picture
from autodecision.schemas.loop.replies import (
    AdversaryReply,
    CritiqueReply,
    HypothesesReply,
    SeatReply,
    SensitivityReply,
)
from autodecision.schemas.loop.scrutiny import Adversary
from autodecision.schemas.modelling import MODEL_DRAFT, ModelDraftReply
from autodecision.schemas.runs import CONFIG, RunConfig
from autodecision.schemas.steps import place_of
from autodecision.store.picture import load_picture
from autodecision.store.runs import RunFolder


async def recount(folder: RunFolder) -> list[Iteration]:
    """Equal to the stored iterations, unless a stored file or a reply has been changed."""
    config, case = await folder.load(CONFIG), await folder.load(CASE)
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
        pooled = await _pool(folder, config, case, slate)
        this = await _scrutiny(folder, config, Iteration(slate, pooled), pooled)
        if iteration.score:
            single = iteration.score.state == "single-pass"
            score = judge(Picture([*rebuilt, this]), config.thresholds, single_pass=single)
            this = replace(this, score=score)
        rebuilt.append(this)
    return rebuilt


async def recompute_model(folder: RunFolder, hypotheses: Sequence[str]) -> ModelResult:
    """Equal to the stored decision model, on the same terms."""
    if draft := await folder.find(MODEL_DRAFT):
        slate, case = await folder.load(HYPOTHESES.at(iteration=1)), await folder.load(CASE)
        titles = {each.hypothesis_id: each.title for each in slate.hypotheses}
        # A draft taken over from another run is not in this one's ledger.
        reply = (
            await stored_reply(folder, place_of(DRAFT_MODEL.name, 1), ModelDraftReply)
            or draft.reply
        )
        draft = read_draft(reply, case.facts, titles, draft.pins)
    return against(await estimated(folder, draft, (await folder.load(CONFIG)).seed), hypotheses)


async def _pool(folder: RunFolder, config: RunConfig, case: Case, slate: Slate) -> Pool:
    council, analyses = [persona.id for persona in case.personas], []
    for position, seat in enumerate(council):
        if reply := await stored_reply(
            folder, place_of(SIMULATE.name, slate.iteration, seat), SeatReply
        ):
            model = config.casting.seat(seat, position)
            analyses.append(seat_analysis(reply, slate, seat, model.id))
    return pool(slate, analyses, council)


async def _scrutiny(
    folder: RunFolder, config: RunConfig, this: Iteration, pooled: Pool
) -> Iteration:
    at = pooled.iteration
    if reviewed := await stored_reply(folder, place_of(REVIEW.name, at), CritiqueReply):
        review = peer_review(reviewed, deal_letters(pooled.seats, config.seed, at))
        this = replace(this, review=review, critique=critique(reviewed, pooled))
    if varied := await stored_reply(folder, place_of(VARY_ASSUMPTIONS.name, at), SensitivityReply):
        this = replace(this, sensitivity=sensitivity(varied, pooled))
    calls = {place_of(ATTACK.name, at): pooled.standing}
    calls |= {f"{place_of(ATTACK_THE_REST.name, at)}--{each}": [each] for each in pooled.standing}
    attacks = [
        attack(reply, targets)
        for call, targets in calls.items()
        if (reply := await stored_reply(folder, call, AdversaryReply))
    ]
    return replace(this, adversary=Adversary.combining(attacks)) if attacks else this
