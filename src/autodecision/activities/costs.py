"""Reads from the ledger what a child workflow's calls have cost so far."""

from autodecision.activities.runtime import StepContext, implements
from autodecision.schemas.lifecycle import READ_COSTS, CallCosts, CallKeys
from autodecision.schemas.models import Spend
from autodecision.store.ledger import cost_of


@implements(READ_COSTS)
async def read_costs(step: StepContext, calls: CallKeys) -> CallCosts:
    costs = {key: await cost_of(step.folder, key) for key in calls.keys}
    return CallCosts(by_key={key: cost for key, cost in costs.items() if cost != Spend()})
