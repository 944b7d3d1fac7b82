"""Every pooled and computed figure, against the raw replies in the ledger."""

import json

from autodecision.activities.signatures.loop import SIMULATE
from autodecision.analysis.council.seats import seat_analysis
from autodecision.analysis.decision_model.text import write_model
from autodecision.calls.stored import stored_reply
from autodecision.schemas.decision_model import MODEL_RESULT, MODEL_YAML
from autodecision.schemas.loop.effects import EFFECTS, SEAT_ANALYSIS, Pool
from autodecision.schemas.loop.hypotheses import HYPOTHESES, Slate
from autodecision.schemas.loop.judge import CONVERGENCE_LOG, JUDGE_SCORE
from autodecision.schemas.loop.picture import Picture
from autodecision.schemas.loop.replies import SeatReply
from autodecision.schemas.loop.scrutiny import ADVERSARY, CRITIQUE, PEER_REVIEW, SENSITIVITY
from autodecision.schemas.steps import place_of
from autodecision.store.picture import load_analyses, load_picture
from autodecision.verification.audit import Audit
from autodecision.verification.recount import recompute_model, recount

_FROM_REPLIES = "the stored replies give"
_FILES = {
    "slate": HYPOTHESES.path,
    "pool": EFFECTS.path,
    "review": PEER_REVIEW.path,
    "critique": CRITIQUE.path,
    "adversary": ADVERSARY.path,
    "sensitivity": SENSITIVITY.path,
    "score": JUDGE_SCORE.path,
}


async def check_iterations(audit: Audit) -> None:
    stored, rebuilt = await load_picture(audit.folder), Picture(await recount(audit.folder))
    for found, wanted in zip(stored.iterations, rebuilt.iterations, strict=True):
        for part, path in _FILES.items():
            file = path.format(iteration=wanted.slate.iteration)
            audit.compare(file, getattr(found, part), getattr(wanted, part), _FROM_REPLIES)
        if wanted.pool:
            await _check_seats(audit, wanted.slate, wanted.pool)
    log = json.loads(await audit.folder.read_text(CONVERGENCE_LOG) or "[]")
    scores = [score for score in rebuilt.scores if score.state != "single-pass"]
    audit.compare(CONVERGENCE_LOG, log, scores, _FROM_REPLIES)
    effects = sum(len(pool.effects) for pool in rebuilt.pools)
    audit.checked.append(f"Pooled effects, recomputed from the seats' replies: {effects}")
    audit.checked.append(f"Iterations, judged anew: {len(rebuilt.scores)}")


async def check_decision_model(audit: Audit) -> None:
    if (stored := await audit.folder.find(MODEL_RESULT)) is None:
        return
    judged = [each for each in (await load_picture(audit.folder)).iterations if each.score]
    result = await recompute_model(audit.folder, list(judged[-1].slate.by_id))
    audit.compare(MODEL_RESULT.path, stored, result, _FROM_REPLIES)
    if result.model:
        await audit.compare_text(MODEL_YAML, write_model(result.model), _FROM_REPLIES)
        inputs = len(result.model.inputs)
        audit.checked.append(f"Inputs of the decision model, pooled and evaluated anew: {inputs}")


async def _check_seats(audit: Audit, slate: Slate, pool: Pool) -> None:
    for seat, found in zip(pool.seats, await load_analyses(audit.folder, pool), strict=True):
        call = place_of(SIMULATE.name, pool.iteration, seat)
        reply = await stored_reply(audit.folder, call, SeatReply)
        wanted = reply and seat_analysis(reply, slate, seat, found.model)
        file = SEAT_ANALYSIS.at(iteration=pool.iteration, persona=seat)
        audit.compare(file.path, found, wanted, "the seat's reply gives")
