"""The newest runs, found without opening every folder."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from autodecision.schemas.runs import RunState
from autodecision.store.journal.cache import AT_ONCE, IndexedEvents, read_each
from autodecision.store.journal.index import Index
from autodecision.store.runs import RUNS, RunFolder


@dataclass(frozen=True)
class RunFilter:
    status: str | None = None
    protocol: str | None = None
    words: str = ""


async def newest_runs(
    events: IndexedEvents,
    only: RunFilter,
    limit: int | None,
    find_state: Callable[[RunFolder], Awaitable[RunState | None]],
) -> list[RunState]:
    async def state_of(name: str) -> RunState | None:
        return await find_state(RunFolder(events.store, name))

    async def ask(index: Index) -> list[RunState]:
        known = index.run_names()
        names = {name for name in await events.store.children(RUNS) if name[0] != "."}
        if gone := known - names:
            index.forget_runs(gone)
        unseen = list(names - known)
        for start in range(0, len(unseen), AT_ONCE):
            index.add_runs(await read_each(unseen[start : start + AT_ONCE], state_of, events.warn))
        fitting = [n for n in index.runs(only.status, only.protocol, only.words) if n in names]
        wanted, found = limit or len(fitting), list[RunState]()
        while fitting and len(found) < wanted:
            count = wanted if only.status else wanted - len(found)
            states, fitting = (
                await read_each(fitting[:count], state_of, events.warn),
                fitting[count:],
            )
            if only.status:  # What has ended since need not be read for the next such list.
                index.add_runs(each for each in states if each.finished)
            found += [each for each in states if only.status in (None, each.status)]
        return sorted(found, key=lambda each: -each.created.timestamp())[:wanted]

    return await events.consult(ask)
