"""Holds a batch's runs back during an outage, and writes down where each of them stands."""

import asyncio

from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.batch import row_status
from autodecision.errors import Outage
from autodecision.reports.batch import batch_outline, tally, trouble_with
from autodecision.reports.markdown import to_markdown
from autodecision.schemas.batch import (
    AWAIT_SERVICES,
    BATCH_PAGE,
    BATCH_TABLE,
    TALLY_BATCH,
    BatchRow,
    BatchTable,
    BatchTally,
)
from autodecision.schemas.models import Spend
from autodecision.schemas.runs import STATE, Outcome
from autodecision.schemas.steps import Nothing
from autodecision.store.runs import RunFolder

_POLL_SECONDS = 0.2


@implements(AWAIT_SERVICES)
async def await_services(step: StepContext, _: Nothing) -> Nothing:
    """Returns once no call waits for the batch's model services. Raises if one gives up."""
    names = {model.provider for model in step.config.casting.everyone}
    before = {queue: queue.last_outage for queue in map(step.services.providers.queue, names)}

    def trouble() -> str | None:
        return next((f"{each.trouble} No run is started." for each in before if each.trouble), None)

    async with step.calls.waiting(trouble):
        while trouble():
            await asyncio.sleep(_POLL_SECONDS)
            for queue, earlier in before.items():
                if queue.last_outage is not earlier:
                    raise Outage(f"{queue.last_outage} No further run was started.")
    return Nothing()


@implements(TALLY_BATCH)
async def tally_batch(step: StepContext, _: Nothing) -> BatchTally:
    folder = step.folder
    rows = (await folder.load(BATCH_TABLE)).rows
    table = BatchTable(rows=[await _updated_row(folder, row, step.config.owner) for row in rows])
    await folder.save(BATCH_TABLE, table)
    await folder.write(BATCH_PAGE, to_markdown(batch_outline(step.config.question, table)))
    shortfall = None
    if first := next((row for row in table.rows if row.status != "done"), None):
        shortfall = f"{tally(table)} {trouble_with(first)} See {folder.location(BATCH_PAGE)}"
    outcome = Outcome(document=BATCH_PAGE, summary=[tally(table)])
    return BatchTally(outcome=outcome, shortfall=shortfall)


async def _updated_row(batch: RunFolder, row: BatchRow, owner: str) -> BatchRow:
    state = await RunFolder(batch.store, row.run).find(STATE)
    if state is None or state.owner != owner:  # Another person may have taken the name since.
        return row
    status, result = row_status(state)
    spent = state.spent if state.parent == batch.name else Spend()
    lost = [step.place for step in state.course.lost]
    return row.model_copy(update={"status": status, "spent": spent, "result": result, "lost": lost})
