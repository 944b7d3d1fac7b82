"""Reads a run's iterations from its folder."""

from autodecision.schemas.loop.effects import EFFECTS, SEAT_ANALYSIS, Pool, SeatAnalysis
from autodecision.schemas.loop.hypotheses import HYPOTHESES, Slate
from autodecision.schemas.loop.judge import JUDGE_SCORE
from autodecision.schemas.loop.picture import Iteration, Picture
from autodecision.schemas.loop.scrutiny import ADVERSARY, CRITIQUE, PEER_REVIEW, SENSITIVITY
from autodecision.store.runs import RunFolder


async def load_picture(folder: RunFolder, *, with_analyses: bool = False) -> Picture:
    """Loads whatever exists of every iteration. The run must have its hypotheses."""
    iterations = [await load_iteration(folder, 1)]
    while slate := await folder.find(HYPOTHESES.at(iteration=len(iterations) + 1)):
        iterations.append(await _load_iteration_of(folder, slate))
    pool = Picture(iterations).pool
    return Picture(iterations, await load_analyses(folder, pool) if pool and with_analyses else ())


async def load_iteration(folder: RunFolder, iteration: int) -> Iteration:
    return await _load_iteration_of(folder, await folder.load(HYPOTHESES.at(iteration=iteration)))


async def load_analyses(folder: RunFolder, pool: Pool) -> list[SeatAnalysis]:
    """Loads the analyses that went into a pool."""
    files = (SEAT_ANALYSIS.at(iteration=pool.iteration, persona=seat) for seat in pool.seats)
    return [await folder.load(file) for file in files]


async def _load_iteration_of(folder: RunFolder, slate: Slate) -> Iteration:
    at = {"iteration": slate.iteration}
    return Iteration(
        slate=slate,
        pool=await folder.find(EFFECTS.at(**at)),
        review=await folder.find(PEER_REVIEW.at(**at)),
        critique=await folder.find(CRITIQUE.at(**at)),
        adversary=await folder.find(ADVERSARY.at(**at)),
        sensitivity=await folder.find(SENSITIVITY.at(**at)),
        score=await folder.find(JUDGE_SCORE.at(**at)),
    )
