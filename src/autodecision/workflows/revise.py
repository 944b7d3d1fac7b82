"""A revision: the loop, or a quick run, from the first phase that a change touches."""

from temporalio import workflow

from autodecision.analysis.revise import restart_point
from autodecision.schemas.loop.ending import Ending
from autodecision.schemas.loop.requests import Resumption
from autodecision.schemas.modelling import DraftOrder
from autodecision.schemas.opening import QUERIES_BY_EFFORT
from autodecision.schemas.revise import (
    KEEP_HYPOTHESES,
    REISSUE,
    SORT_CHANGE,
    WRITE_DIFF,
    Change,
    RestartPoint,
    Revised,
    RevisionTerms,
)
from autodecision.schemas.runs import Outcome, RunStart
from autodecision.schemas.steps import Nothing
from autodecision.workflows.loop import DecisionLoop
from autodecision.workflows.opening import Opening
from autodecision.workflows.quick import analyse_quickly, circumstances


@workflow.defn(name="revise")
class ReviseWorkflow(DecisionLoop):
    @workflow.run
    async def run(self, start: RunStart[RevisionTerms]) -> Outcome:  # type: ignore[override]
        return await self.conduct(start, self._revise)

    @property
    def has_council(self) -> bool:
        terms: RevisionTerms = self.start.terms
        return not (terms.quick or terms.numbers_only)

    async def _revise(self, terms: RevisionTerms) -> Outcome:
        if terms.numbers_only:
            return await self._reissue(terms)
        change = terms.change
        if change and change.kind is None:
            await self.confirm("scope", "Work out what kind of change it is", 1)
            change = await self.steps.run(SORT_CHANGE, change)
        restart = restart_point(change.kind if change else None, terms)
        resumed = terms.model_copy(update={"resume": await self._reopen(terms, change, restart)})
        order = _draft_order(terms, restart)
        if terms.quick:
            outcome = await analyse_quickly(self, resumed, order)
        else:
            outcome = await self.deliberate(resumed, order)
        revised = Revised(changes=terms.changes, restart=restart, outcome=outcome)
        return await self.steps.run(WRITE_DIFF, revised)

    async def _reissue(self, terms: RevisionTerms) -> Outcome:
        self.hears_people = False
        opening = Opening(self, terms.opening)
        await opening.scope()
        await opening.write_case()
        await self.confirm("decide", "Write the paper again", 2)
        own = circumstances(self, "quick", Ending(reason="single-pass"))
        outcome = await self.steps.run(REISSUE, own, share=1)
        revised = Revised(changes=terms.changes, restart="decide", outcome=outcome)
        return await self.steps.run(WRITE_DIFF, revised)

    async def _reopen(
        self, terms: RevisionTerms, change: Change | None, restart: RestartPoint
    ) -> Resumption:
        """Writes the first run's case anew, with the change in it."""
        facts = list(terms.opening.facts)
        pinned = dict.fromkeys(filter(None, [*terms.opening.options, terms.incumbent]))
        options = list(pinned) if restart != "simulate" else []
        if change:
            (options if change.kind == "option" else facts).append(change.text)
        opening = Opening(
            self, terms.opening.model_copy(update={"facts": facts, "options": options})
        )
        await opening.scope()
        await opening.ground()
        if change and change.kind == "data" and terms.searches:
            calls = 1 + QUERIES_BY_EFFORT[self.contract.effort]
            await self.confirm("search", "Look up the new data", calls)
            await opening.research_for({"revision": change.text})
        seats = (await opening.write_case()).seats
        if restart != "simulate":
            return Resumption(at="hypothesize", seats=seats)
        await self.steps.run(KEEP_HYPOTHESES, Nothing())
        return Resumption(at="simulate", seats=seats)


def _draft_order(terms: RevisionTerms, restart: RestartPoint) -> DraftOrder:
    """Reuses the first run's draft for pins, which name its inputs, or if no words changed."""
    same_draft = restart == "simulate" and (terms.pins or not terms.change)
    return DraftOrder(pins=terms.pins, like_run=terms.parent if same_draft else None)
