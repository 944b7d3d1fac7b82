"""The activities that a schedule runs: announcing what is due, and creating a backtest."""

import asyncio
from pathlib import Path

import structlog

from autodecision import __version__
from autodecision.activities.backtest_reuse import reuse_forecasts
from autodecision.activities.journal import journal_of
from autodecision.activities.members import child_start
from autodecision.activities.runtime import Services, standalone
from autodecision.activities.webhook import post
from autodecision.analysis.backtest_questions import choose, forecasting_models, with_known_cutoffs
from autodecision.documents.questions import read_questions
from autodecision.errors import BadInput, DamagedFile
from autodecision.journal.backtest_questions import SettledDecisions
from autodecision.journal.erasure import erase_under, readable
from autodecision.journal.spend import check_cap, is_free
from autodecision.prompts.compose import prompts_hash
from autodecision.providers.registry import endpoints_here
from autodecision.schemas.backtest import (
    ANSWER_KEY,
    BACKTEST_REPORT,
    JOURNAL,
    POSED,
    BacktestTerms,
)
from autodecision.schemas.lifecycle import ChildStart
from autodecision.schemas.rights import HOME_OWNER
from autodecision.schemas.runs import CONFIG, ResumeState, RunConfig, RunState
from autodecision.schemas.schedules import (
    CHECK_DUE,
    CREATE_SCHEDULED_RUN,
    SCHEDULES,
    DueCount,
    ScheduledTime,
)
from autodecision.store.base import Store
from autodecision.store.endpoints import binding_files, own_endpoints
from autodecision.store.parsing import find_stored
from autodecision.store.rights import owner_of
from autodecision.store.runs import RUNS, RunFolder

_MOST_ANNOUNCED = 10

_log = structlog.get_logger()


@standalone(CHECK_DUE)
async def check_due(services: Services, scheduled: ScheduledTime) -> DueCount:
    """Counts the forecasts that are ready to be settled, and tells the webhook if any are."""
    due = await journal_of(services).seen_by(HOME_OWNER).due(scheduled.at.date())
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
    if await owner_of(folder) != pattern.owner:
        raise BadInput(f"The name {folder.name!r} belongs to another person's run.")
    earlier = await _earlier_backtests(store, scheduled.schedule, folder.name, pattern.owner)
    terms = pattern.terms | {"previous": await _last_scored(earlier)}
    # The schedule may be older than this worker's code, which is what makes the forecasts.
    code = {"version": __version__, "prompts_hash": prompts_hash()}
    changes = {"name": folder.name, "created": scheduled.at, "terms": terms, **code}
    config = pattern.model_copy(update=changes)
    await folder.copy_from(prefix)
    await folder.save(CONFIG, config)
    state = RunState.beginning(config)
    try:
        config = await _refresh(services, folder, config)
        if (cap := services.settings.monthly_cap) is not None and not is_free(config):
            await check_cap(journal_of(services), config.owner, cap, config.policy.limit.usd)
    except BadInput as error:
        # As a failed run, because nobody looks for a missing one in Temporal.
        await folder.set_state(state.model_copy(update={"status": "failed", "error": str(error)}))
        raise
    await reuse_forecasts(folder, config, earlier)
    await folder.set_state(state)
    return child_start(config, ResumeState())


async def _refresh(services: Services, folder: RunFolder, config: RunConfig) -> RunConfig:
    """Adds the questions settled since. A worker that cannot see the source keeps the old copy."""
    terms = BacktestTerms.model_validate(config.terms)
    selection, path, personas = terms.selection, Path(terms.selection.path), config.personas
    on_journal = selection.path == JOURNAL
    if not on_journal and (not path.exists() or (await folder.load(ANSWER_KEY)).decisions):
        return config
    if on_journal:
        # First, so that `retry` of a run that fails below cannot send what is now withheld.
        await _drop_questions(folder)
    casting, undated = with_known_cutoffs(selection, config.casting, personas, has_decisions=False)
    models = forecasting_models(selection, casting, personas, has_decisions=False)
    going = {}
    if on_journal:
        going = endpoints_here(models, services.settings) | await own_endpoints(folder)
        settled = await SettledDecisions.of(
            journal_of(services).seen_by(config.owner), services.store
        )
        found = settled.questions(models, going, confidential=config.confidential)
    else:
        found = await asyncio.to_thread(read_questions, path)
    chosen = choose(found, selection, models, [*terms.undated_models, *undated])
    if chosen.decisions:
        return config
    for name, content in (chosen.files() | binding_files(going)).items():
        await folder.write(name, content)
    config = config.model_copy(update={"casting": casting})
    await folder.save(CONFIG, config)
    return config


async def _drop_questions(folder: RunFolder) -> None:
    await erase_under(folder.store, folder.key(POSED.path.partition("/")[0]))
    await folder.store.delete(folder.key(ANSWER_KEY.path))


async def _earlier_backtests(store: Store, schedule: str, own: str, owner: str) -> list[RunFolder]:
    """Returns the schedule's runs, the newest first. `delete` removes a configuration first."""
    names = (name for name in await store.children(RUNS) if name.rpartition(".")[0] == schedule)
    folders = [RunFolder(store, name) for name in sorted(names, reverse=True) if name != own]
    return [e for e in folders if (config := await readable(e, CONFIG)) and config.owner == owner]


async def _last_scored(earlier: list[RunFolder]) -> str | None:
    for folder in earlier:
        if await readable(folder, BACKTEST_REPORT):
            return folder.name
    return None
