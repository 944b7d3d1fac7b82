"""A quick run: one grounded analyst and a decision model, with no council and no iteration."""

from collections.abc import Awaitable, Callable
from functools import partial

from temporalio import workflow

from autodecision.schemas.brief import Circumstances
from autodecision.schemas.brief.parts import Mode
from autodecision.schemas.loop.ending import Ending
from autodecision.schemas.loop.requests import QuickTerms, Resumption
from autodecision.schemas.loop.steps import (
    BRIEF_SO_FAR,
    DECIDE,
    EVALUATE_MODEL,
    HYPOTHESIZE,
    POOL,
    SIMULATE,
)
from autodecision.schemas.modelling import DraftOrder
from autodecision.schemas.runs import Outcome, RunStart
from autodecision.schemas.steps import Nothing
from autodecision.workflows.engine.concurrency import gather_all
from autodecision.workflows.engine.errors import CutShort
from autodecision.workflows.engine.run import RunWorkflow
from autodecision.workflows.modelling import Modelling
from autodecision.workflows.opening import open_case
from autodecision.workflows.people import hear_people


@workflow.defn(name="quick")
class QuickAnalysis(RunWorkflow):
    @workflow.run
    async def run(self, start: RunStart[QuickTerms]) -> Outcome:
        return await self.conduct(start, partial(analyse_quickly, self))


async def analyse_quickly(
    run: RunWorkflow, terms: QuickTerms, draft: DraftOrder | None = None
) -> Outcome:
    seats, modelling = await frame(run, terms), Modelling(run.steps, draft, amends=True)
    try:
        await run.confirm("simulate", "Ask the analyst", len(seats) + terms.full_model)
        if run.contract.wrap_up:
            return await _cut_short(run, Ending(reason="wrap-up"))
        await gather_all(
            *(
                run.steps.run(SIMULATE, Nothing(), iteration=1, key=seat, title=title)
                for seat, title in seats.items()
            ),
            *([modelling.draft()] if terms.full_model else []),
        )
        await run.steps.run(POOL, Nothing(), iteration=1)
        if modelling.is_own:
            await modelling.review()
        await hear_people(run, 0, last=True)
        if terms.full_model:
            await run.steps.run(EVALUATE_MODEL, Nothing(), iteration=1)
        await run.confirm("decide", "Write the brief", 1)
        ending = Ending(reason="single-pass")
        return await run.steps.run(DECIDE, circumstances(run, "quick", ending), share=1)
    except CutShort:
        return await _cut_short(run, Ending(reason="budget"))


async def _cut_short(run: RunWorkflow, ending: Ending) -> Outcome:
    return await run.steps.run(BRIEF_SO_FAR, circumstances(run, "quick", ending))


async def frame(
    run: RunWorkflow, terms: QuickTerms, after_opening: Callable[[], Awaitable[None]] | None = None
) -> dict[str, str]:
    """Runs the opening and hypothesize, as far as needed. Returns the seats' names by id."""
    start = terms.resume or Resumption(
        at="hypothesize", seats=(await open_case(run, terms.opening)).seats
    )
    if after_opening:
        await after_opening()
    if start.at == "hypothesize":
        await run.confirm("hypothesize", "Lay out the courses of action", 1)
        await run.steps.run(HYPOTHESIZE, Nothing())
    run.steps.can_wrap_up = True
    return start.seats


def circumstances(run: RunWorkflow, mode: Mode, ending: Ending) -> Circumstances:
    return Circumstances(
        mode=mode,
        ending=ending,
        spent=run.steps.budget.spent,
        decisions=run.gates.decisions,
        lost=run.steps.lost,
    )
