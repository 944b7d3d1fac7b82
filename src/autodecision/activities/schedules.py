"""The activities that a schedule runs: announcing what is due, and creating a backtest."""

import asyncio
from pathlib import Path

import structlog

from autodecision.activities.journal import journal_of
from autodecision.activities.members import child_start
from autodecision.activities.runtime import Services, standalone
from autodecision.activities.webhook import post
from autodecision.analysis.backtest import choose, forecasting_models
from autodecision.documents.questions import read_questions
from autodecision.errors import BadInput, DamagedFile
from autodecision.journal.outcomes import known_questions
from autodecision.schemas.backtest import (
    ANSWER_KEY,
    BACKTEST_REPORT,
    JOURNAL,
    BacktestTerms,
    Selection,
)
from autodecision.schemas.lifecycle import ChildStart
from autodecision.schemas.runs import CONFIG, ResumeState, RunConfig, RunState
from autodecision.schemas.schedules import (
    CHECK_DUE,
    CREATE_SCHEDULED_RUN,
    SCHEDULES,
    DueCount,
    ScheduledTime,
)
from autodecision.store.base import Store
from autodecision.store.parsing import find_stored
from autodecision.store.runs import RUNS, RunFolder

_MOST_ANNOUNCED = 10

_log = structlog.get_logger()


@standalone(CHECK_DUE)
async def check_due(services: Services, scheduled: ScheduledTime) -> DueCount:
    """Counts the forecasts that are ready to be settled, and tells the webhook if any are."""
    due = await journal_of(services).due(scheduled.at.date())
    if due and (url := services.settings.webhook_url):
        first = [each.for_outsiders() for each in due[:_MOST_ANNOUNCED]]
        lines = (f"{each.run} {each.label or 'review'}: {each.statement}" for each in first)
        message = {
            "event": "due",
            "text": "\n".join([f"Ready to be settled: {len(due)}", *lines, "autodecision due"]),
            "due": len(due),
            "items": [each.model_dump(mode="json") for each in first],
        }
        if failure := await post(url.get_secret_value(), message):
            _log.warning(f"The webhook did not take an announcement: {failure}.")
    elif due:
        _log.warning("Forecasts are due, and the worker has no webhook_url to tell.")
    return DueCount(due=len(due))


@standalone(CREATE_SCHEDULED_RUN)
async def create_scheduled_run(services: Services, scheduled: ScheduledTime) -> ChildStart:
    """Creates a new backtest from the schedule's stored configuration."""
    store, prefix = services.store, f"{SCHEDULES}/{scheduled.schedule}"
    pattern = await find_stored(store, f"{prefix}/{CONFIG.path}", RunConfig)
    if pattern is None:
        raise DamagedFile(f"{store.location(prefix)} is missing. Create the schedule again.")
    folder = RunFolder(store, f"{scheduled.schedule}.{scheduled.at:%Y%m%d-%H%M%S}")
    previous = await _previous(store, scheduled.schedule)
    terms = BacktestTerms.model_validate(pattern.terms | {"previous": previous})
    changes = {"name": folder.name, "created": scheduled.at, "terms": terms.model_dump(mode="json")}
    config = pattern.model_copy(update=changes)
    await folder.copy_from(prefix)
    await folder.save(CONFIG, config)
    state = RunState.beginning(config)
    try:
        await _refresh(services, folder, terms.selection, config)
    except BadInput as error:
        # As a failed run, because nobody looks for a missing one in Temporal.
        await folder.set_state(state.model_copy(update={"status": "failed", "error": str(error)}))
        raise
    await folder.set_state(state)
    return child_start(config, ResumeState())


async def _refresh(
    services: Services, folder: RunFolder, selection: Selection, config: RunConfig
) -> None:
    """Adds the questions settled since. A worker that cannot see the source keeps the old copy."""
    path = Path(selection.path)
    models = forecasting_models(selection, config.casting, config.personas, has_decisions=False)
    if selection.path == JOURNAL:
        entries = await journal_of(services).followed_up()
        found = known_questions(entries, models, confidential=config.confidential)
    elif path.exists() and not (await folder.load(ANSWER_KEY)).decisions:
        found = await asyncio.to_thread(read_questions, path)
    else:
        return
    chosen = choose(found, selection, models)
    if not chosen.decisions:
        for name, content in chosen.files().items():
            await folder.write(name, content)


async def _previous(store: Store, schedule: str) -> str | None:
    for name in reversed(await store.children(RUNS)):
        own = name.rpartition(".")[0] == schedule
        if own and await RunFolder(store, name).find(BACKTEST_REPORT):
            return name
    return None
