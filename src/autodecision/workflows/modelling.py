"""The decision model's steps within a run. The run can do without any of them."""

from collections.abc import Mapping

from autodecision.schemas.modelling import (
    COMPLETE_MODEL,
    DRAFT_MODEL,
    ESTIMATE,
    MEND_MODEL,
    REVIEW_MODEL,
    Drafted,
    DraftOrder,
    EstimateOrder,
)
from autodecision.schemas.steps import Nothing, Step
from autodecision.workflows.engine.concurrency import gather_all
from autodecision.workflows.engine.steps import Steps


class Modelling:
    def __init__(self, steps: Steps, order: DraftOrder | None, *, amends: bool) -> None:
        self._steps = steps
        self._order = order or DraftOrder()
        self._amends = amends
        self._drafted: Drafted | None = None

    @property
    def is_own(self) -> bool:
        return self._drafted is not None and self._drafted.own

    @property
    def has_estimates(self) -> bool:
        return self._drafted is not None and self._drafted.to_estimate > 0

    async def draft(self) -> None:
        self._drafted = await self._steps.optional(
            DRAFT_MODEL, self._order, iteration=1, title="decision model"
        )
        if self._drafted and self._drafted.to_complete:
            await self.complete(1)

    async def complete(self, iteration: int) -> None:
        """Values and judges the options that have joined."""
        await self._amend(COMPLETE_MODEL, iteration, "new options in the decision model")

    async def review(self) -> None:
        """Has a second analyst check the draft, and the drafter mend what was found."""
        if self._drafted and self._drafted.to_review:
            reviewed = await self._amend(REVIEW_MODEL, 1, "review of the decision model")
            if reviewed and reviewed.to_mend:
                await self._amend(MEND_MODEL, 1, "mending the decision model")

    async def estimate(self, seats: Mapping[str, str], iteration: int) -> None:
        """Asks each seat (id: title) for its estimates. A seat's latest are pooled.

        From the second iteration on, they are of the inputs on which something was found out.
        """
        if iteration == 1 and not self.has_estimates:
            return
        order = EstimateOrder(asks_again=self._amends)
        await gather_all(
            *(
                self._steps.optional(
                    ESTIMATE, order, iteration=iteration, key=seat, title=f"{title}'s estimates"
                )
                for seat, title in seats.items()
            )
        )

    async def _amend(
        self, step: Step[Nothing, Drafted], iteration: int, title: str
    ) -> Drafted | None:
        if not (self._amends and self._drafted):
            return None
        amended = await self._steps.optional(step, Nothing(), iteration=iteration, title=title)
        self._drafted = amended or self._drafted
        return amended
