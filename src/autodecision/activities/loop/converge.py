"""Converge: the judge scores an iteration, and code prepares the next."""

from dataclasses import replace

from autodecision.activities.decision_model import evaluate_run_model
from autodecision.activities.loop.simulate import store_pool
from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.brief.limits import ruled_out
from autodecision.analysis.brief.wording import Wording
from autodecision.analysis.council.finding_out import finds_out
from autodecision.analysis.council.hypotheses import next_slate
from autodecision.analysis.council.judge import judge, verdict
from autodecision.analysis.council.movement import option_values
from autodecision.analysis.council.open_items import open_items, short_names
from autodecision.analysis.council.summary import summary
from autodecision.reports.convergence import convergence_markdown, still_moving_markdown
from autodecision.schemas.case import Case
from autodecision.schemas.loop.finding_out import OpenItem
from autodecision.schemas.loop.hypotheses import HYPOTHESES, NEXT_HYPOTHESES
from autodecision.schemas.loop.judge import (
    CONVERGENCE_LOG,
    CONVERGENCE_SUMMARY,
    JUDGE_SCORE,
    STILL_MOVING,
    Verdict,
)
from autodecision.schemas.loop.picture import Iteration, Picture
from autodecision.schemas.loop.steps import CONVERGE, EVALUATE_MODEL, TAKE_STOCK, Judging, Stock
from autodecision.schemas.model_results import MODEL_RESULT, ModelResult
from autodecision.schemas.people import SITTING
from autodecision.schemas.steps import Nothing
from autodecision.store.case import load_case
from autodecision.store.finding_out import load_directions, load_rounds
from autodecision.store.picture import load_iteration, load_picture


@implements(EVALUATE_MODEL)
async def evaluate_model(step: StepContext, _: Nothing) -> Nothing:
    slate = await step.folder.load(HYPOTHESES.at(iteration=step.iteration))
    await evaluate_run_model(step, slate)
    return Nothing()


@implements(CONVERGE)
async def converge(step: StepContext, judging: Judging) -> Verdict:
    earlier = [await load_iteration(step.folder, n) for n in range(1, step.iteration)]
    this = await (load_iteration if judging.pooled else store_pool)(step.folder, step.iteration)
    assert this, "the workflow has seen a quorum"
    if not judging.pooled:
        await evaluate_run_model(step, this.slate)
    followed = await step.folder.find(HYPOTHESES.at(iteration=step.iteration + 1)) is not None
    found = await _score(step, Picture([*earlier, this]), judging.single_pass and not followed)
    return found.model_copy(update={"followed": followed})


@implements(TAKE_STOCK)
async def take_stock(step: StepContext, judging: Judging) -> Stock:
    """Brings the model and the verdict up to date for a run that is about to end."""
    picture = await load_picture(step.folder)
    # Only a first council is pooled unfinished. A later one says less than the whole one before.
    if picture.pool is None:
        first = await store_pool(step.folder, 1)
        if first is None:
            return Stock(verdict=None)
        picture = Picture([first])
    if score := picture.iterations[-1].score:
        heard = await step.folder.find(SITTING.at(iteration=score.iteration))
        if has_news := bool(heard or await load_rounds(step.folder, score.iteration)):
            await evaluate_run_model(step, picture.slate, after=True)
        result = await step.folder.find(MODEL_RESULT)
        found = verdict(picture, score, step.config.thresholds, ruled_out(result))
        if not has_news:
            return Stock(verdict=found)
        # An answer may favour what the seats eliminated without it.
        best = [name for name, each in option_values(result).items() if each.best]
        more = [e for e in best[:1] if e not in (*picture.adversary.attacked, *found.unattacked)]
        return Stock(verdict=found.model_copy(update={"unattacked": [*found.unattacked, *more]}))
    await evaluate_run_model(step, picture.slate)
    return Stock(verdict=await _score(step, picture, judging.single_pass))


async def _score(step: StepContext, picture: Picture, one_planned: bool) -> Verdict:
    folder, slate, thresholds = step.folder, picture.slate, step.config.thresholds
    picture = Picture([*picture.iterations[:-1], await _joined(step, picture.iterations[-1])])
    single_pass = one_planned and slate.iteration == 1
    result, case = await folder.find(MODEL_RESULT), await load_case(folder)
    values, still_open = option_values(result), await _still_open(step, picture, result, case)
    out = ruled_out(result)
    score = judge(picture, thresholds, single_pass=single_pass, values=values, ruled_out=out)
    tokens = max(model.profile.summary_tokens for model in step.config.casting.models)
    summary_text = summary(picture, tokens, out)
    log = [] if single_pass else [*Picture(picture.iterations[:-1]).scores, score]
    at = {"iteration": slate.iteration}
    word = Wording.of(case)
    page = convergence_markdown(word.plain(summary_text))
    await folder.write(CONVERGENCE_SUMMARY.format(**at), page)
    await folder.save(NEXT_HYPOTHESES.at(**at), next_slate(slate, picture.pools[-1], summary_text))
    await folder.write(CONVERGENCE_LOG, f"[{','.join(s.model_dump_json(indent=2) for s in log)}]")
    page = still_moving_markdown(picture, score, word, still_open or [])
    await folder.write(STILL_MOVING.format(**at), page)
    await folder.save(JUDGE_SCORE.at(**at), score)
    names = None if still_open is None else short_names(still_open)
    found = verdict(picture, score, thresholds, out)
    return found.model_copy(update={"worth_finding_out": names})


async def _still_open(
    step: StepContext, picture: Picture, result: ModelResult | None, case: Case
) -> list[OpenItem] | None:
    """Returns None for a run that does not find out."""
    if not finds_out(step.config):
        return None
    earlier = await load_rounds(step.folder, picture.slate.iteration - 1)
    return open_items(picture, result, case, earlier, await load_directions(step.folder))


async def _joined(step: StepContext, iteration: Iteration) -> Iteration:
    """Pools the seats again, with the effects that the reviewer found to be the same or certain."""
    critique = iteration.critique
    if not (critique and (critique.same_effects or critique.certain_effects)):
        return iteration
    again = await store_pool(step.folder, iteration.slate.iteration, critique)
    return replace(iteration, pool=again.pool) if again else iteration
