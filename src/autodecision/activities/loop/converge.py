"""Converge: the judge scores an iteration, and code prepares the next."""

from autodecision.activities.decision_model import evaluate_run_model
from autodecision.activities.loop.simulate import store_pool
from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.council.hypotheses import next_slate
from autodecision.analysis.council.judge import judge, verdict
from autodecision.analysis.council.summary import summary
from autodecision.reports.convergence import convergence_markdown
from autodecision.schemas.loop.hypotheses import HYPOTHESES, NEXT_HYPOTHESES
from autodecision.schemas.loop.judge import (
    CONVERGENCE_LOG,
    CONVERGENCE_SUMMARY,
    JUDGE_SCORE,
    Verdict,
)
from autodecision.schemas.loop.picture import Picture
from autodecision.schemas.loop.steps import CONVERGE, TAKE_STOCK, Judging, Stock
from autodecision.store.picture import load_iteration, load_picture


@implements(CONVERGE)
async def converge(step: StepContext, judging: Judging) -> Verdict:
    earlier = [await load_iteration(step.folder, n) for n in range(1, step.iteration)]
    this = await (load_iteration if judging.pooled else store_pool)(step.folder, step.iteration)
    assert this, "the workflow has seen a quorum"
    followed = await step.folder.find(HYPOTHESES.at(iteration=step.iteration + 1)) is not None
    found = await _score(step, Picture([*earlier, this]), judging.single_pass and not followed)
    return found.model_copy(update={"followed": followed})


@implements(TAKE_STOCK)
async def take_stock(step: StepContext, judging: Judging) -> Stock:
    picture = await load_picture(step.folder)
    # Part of a later council would tell less than the whole one before it, so only the first.
    if picture.pool is None:
        first = await store_pool(step.folder, 1)
        if first is None:
            return Stock(verdict=None)
        picture = Picture([first])
    if score := picture.iterations[-1].score:
        return Stock(verdict=verdict(picture, score, step.config.thresholds))
    return Stock(verdict=await _score(step, picture, judging.single_pass))


async def _score(step: StepContext, picture: Picture, one_planned: bool) -> Verdict:
    folder, slate, thresholds = step.folder, picture.slate, step.config.thresholds
    single_pass = one_planned and slate.iteration == 1
    score = judge(picture, thresholds, single_pass=single_pass)
    tokens = max(model.profile.summary_tokens for model in step.config.casting.models)
    summary_text = summary(picture, tokens)
    log = [] if single_pass else [*Picture(picture.iterations[:-1]).scores, score]
    at = {"iteration": slate.iteration}
    await folder.write(CONVERGENCE_SUMMARY.format(**at), convergence_markdown(summary_text))
    await folder.save(NEXT_HYPOTHESES.at(**at), next_slate(slate, picture.pools[-1], summary_text))
    await folder.write(CONVERGENCE_LOG, f"[{','.join(s.model_dump_json(indent=2) for s in log)}]")
    await evaluate_run_model(step, list(slate.by_id))
    await folder.save(JUDGE_SCORE.at(**at), score)
    return verdict(picture, score, thresholds)
