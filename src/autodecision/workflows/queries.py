"""Sends search queries side by side, and asks a person for those that were held.

In the opening, what `search_held` gathers goes into the case as it is written. A later phase does:

    gathered = await search_held(run, held, key)
    await run.steps.run(KEEP_SEARCHES, gathered, key=key)
"""

from collections.abc import Mapping, Sequence

from autodecision.schemas.gates import Decision, Gate, Option, Text
from autodecision.schemas.opening import (
    MAX_QUERY,
    MOST_HELD_QUERIES,
    SEARCH_APPROVED,
    ApprovedQuery,
    Found,
    Gathered,
)
from autodecision.schemas.steps import Step, TakesT, place_of
from autodecision.workflows.engine.concurrency import gather_all
from autodecision.workflows.engine.gates import STOP
from autodecision.workflows.engine.run import RunWorkflow

STOP_HERE = Option(id=STOP, label="Stop here, keeping what was paid for")
SKIP_SEARCH = Option(id="skip", label="Send nothing, and go on without a search")


async def search_all(
    run: RunWorkflow, step: Step[TakesT, Found], orders: Mapping[str, TakesT], party: str = ""
) -> tuple[Gathered, list[Found]]:
    """Runs a search for each order, under its key. A search that is lost does not end the run."""
    results = await gather_all(
        *(
            run.steps.optional(step, order, key=key, title=f"search {number} {party}".strip())
            for number, (key, order) in enumerate(orders.items(), start=1)
        )
    )
    found = {key: each for key, each in zip(orders, results, strict=True) if each}
    places = {place_of(step.name, key=key) for key in orders}
    lost = sorted({each.reason for each in run.steps.lost if each.place in places})
    return Gathered(keys=list(found), lost=lost), list(found.values())


async def search_held(run: RunWorkflow, held: Sequence[str], key: str) -> Gathered:
    """Puts held queries to a person at one gate, and sends what they approve."""
    if not held:
        return Gathered()
    decision = await run.gates.ask(held_queries_gate(key, held))
    if decision.option == SKIP_SEARCH.id:
        return Gathered(skipped=list(held))
    queries = held if decision.option == "send" else typed_queries(decision, MOST_HELD_QUERIES)
    return await search_approved(run, queries, key)


async def search_approved(run: RunWorkflow, queries: Sequence[str], key: str) -> Gathered:
    """Sends queries as they are. Only a person's answer at a gate may lead here."""
    orders = {f"{key}-{n}": ApprovedQuery(query=each) for n, each in enumerate(queries, start=1)}
    return (await search_all(run, SEARCH_APPROVED, orders))[0]


def typed_queries(decision: Decision, most: int) -> list[str]:
    lines = Text.model_validate(decision.data).text.replace(";", "\n").splitlines()
    return [line.strip()[:MAX_QUERY] for line in lines if line.strip()][:most]


def held_queries_gate(key: str, queries: Sequence[str]) -> Gate:
    """No agent can approve what cannot be undone, and without `yes_no` no tribunal sits."""
    listed = "; ".join(f"“{query}”" for query in queries)
    own = f"Send your own instead: up to {MOST_HELD_QUERIES}, separated by semicolons or lines"
    return Gate(
        id=f"held-queries-{key}",
        kind="queries",
        question="A model that has seen the case and its documents asks to search the web. Its"
        f" queries may give away what it read, and sending cannot be undone. Send them? {listed}",
        options=[
            SKIP_SEARCH,
            Option(id="send", label="Send them as they are"),
            Option(id="rewrite", label=own, takes="text"),
            STOP_HERE,
        ],
        cheapest=SKIP_SEARCH.id,
        unattended=SKIP_SEARCH.id,
        reversible=False,
    )
