"""Compares the local worker with this command: its build, and the variables that runs rely on."""

import os
import re
from collections import defaultdict
from collections.abc import Set
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import autodecision
from autodecision.errors import BadInput, DamagedFile
from autodecision.providers.credentials import PROVIDER_VARIABLES, endpoint
from autodecision.schemas.runs import CONFIG
from autodecision.service import variables
from autodecision.service.database import DATABASE
from autodecision.service.host import is_same_place
from autodecision.service.processes import Started
from autodecision.service.variables import Variables
from autodecision.settings import PREFIX, Settings, load_settings
from autodecision.store.base import Store, open_store
from autodecision.store.endpoints import endpoints_of
from autodecision.store.runs import INBOX, RunFolder

if TYPE_CHECKING:
    from temporalio.client import Client

_STORE = f"{PREFIX}STORE"


def worker_variables(settings: Settings, last: Started | None, own: Variables) -> Variables:
    """Returns the worker's variables. Of a dead one's, only the place of its runs is known."""
    if last is None:
        return own
    if held := last.environment():
        return held
    store = last.details["store"]
    return {**own, **store, _STORE: _store_today(settings.home, last) or own[_STORE]}


async def groups_to_change(
    settings: Settings,
    temporal: "Client",
    own: Variables,
    held: Variables,
    needs: Set[str],
    *,
    restart: bool,
) -> set[str]:
    """Returns the groups of variables that the worker should now have from this shell."""
    # `moving` providers have another endpoint in this shell. Unfinished runs are bound to the
    # worker's endpoint of those that are `served`, and to this shell's of those `awaited`.
    overruled = {g for g in variables.groups_in_file(settings) if variables.of_group(held, g)}
    differing = variables.differing(own, held) | overruled
    changed = differing if restart else differing & needs
    harmful = changed & variables.harmful(own, held)
    lacking = variables.lacking(own, held) - changed - variables.PREFERENCES - {"webhook"}
    providers = differing & PROVIDER_VARIABLES.keys()
    moving = {each for each in providers if endpoint(each, own) != endpoint(each, held)}
    in_use = await groups_in_use(settings, temporal, held) if harmful or lacking or moving else {}
    served = {each for each in moving if endpoint(each, held) in in_use.get(each, ())}
    awaited = {each for each in moving if endpoint(each, own) in in_use.get(each, ())}
    kept = (harmful & in_use.keys()) - awaited | (set() if restart else served)
    if clash := kept & needs:
        raise BadInput(
            f"Unfinished runs use other {min(clash)} settings than this shell has. Use theirs,"
            " let those runs end, or give this one another AUTODECISION_HOME."
        )
    changed |= variables.PREFERENCES if restart else set()
    return (changed | awaited | (lacking & in_use.keys())) - kept


async def groups_in_use(
    settings: Settings, temporal: "Client", held: Variables
) -> dict[str, set[str]]:
    """Returns the groups that unfinished runs depend on, each with their bound endpoints."""
    from autodecision.service.live_runs import live_names

    (store, queue), in_use = store_and_queue(settings, held), defaultdict[str, set[str]](set)
    # Temporal's list lags, and lacks the runs of a database that was just set aside.
    for name in {*await live_names(temporal, queue), *await store.children(INBOX)}:
        with suppress(DamagedFile, BadInput):  # Not every workflow is a run.
            folder = RunFolder(store, name)
            groups, bound = variables.groups_of(await folder.load(CONFIG)), {}
            # A run of format 1 is not bound yet, and has been using the worker's endpoint.
            for provider in groups & PROVIDER_VARIABLES.keys():
                if variables.of_group(held, provider):
                    bound[provider] = endpoint(provider, held)
            bound |= await endpoints_of(folder)
            for group in groups:
                in_use[group] |= {bound[group]} if group in bound else set()
    return dict(in_use)


def store_and_queue(settings: Settings, held: Variables) -> tuple[Store, str]:
    """Returns a worker's store and task queue."""
    theirs = load_settings(environment=held, directory=Path(settings.home.anchor))
    return open_store(theirs), theirs.task_queue


def release_number(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def build_id() -> str:
    """Returns a text that changes with any upgrade, also one that keeps the version's number."""
    package = Path(autodecision.__file__).parent
    return f"{package} {_newest_source(str(package))}"


def _store_today(home: Path, worker: Started) -> str | None:
    """Returns where a dead worker's store is now. One inside the home has moved with it."""
    place: str = worker.details["store"][_STORE]
    if "://" in place:
        return place
    store = Path(place)
    if folder := worker.details.get("folder"):
        old = Path(folder).parent
        return str(home / store.relative_to(old)) if store.is_relative_to(old) else place
    # Format 1 did not record its home: the store has moved if it is in another, or is empty.
    homes = [each for each in (store, *store.parents) if (each / "service" / DATABASE).exists()]
    is_anothers = homes and not is_same_place(homes[0], home)
    return None if is_anothers or not any(store.glob(f"runs/*/{CONFIG.path}")) else place


def _newest_source(folder: str) -> int:
    # Every command asks, and `Path.rglob` would take ten times as long.
    with os.scandir(folder) as entries:
        times = [
            each.stat().st_mtime_ns if each.name.endswith(".py") else _newest_source(each.path)
            for each in entries
            if each.name.endswith(".py") or (each.is_dir() and each.name != "__pycache__")
        ]
    return max(times, default=0)
