"""The tribunal's log: one file for each question, whichever run or caller asked it."""

from autodecision.schemas.tribunal import TribunalLogEntry
from autodecision.store.base import Store
from autodecision.store.parsing import find_stored

TRIBUNAL_LOG = "tribunal"


async def find(store: Store, docket_id: str) -> TribunalLogEntry | None:
    return await find_stored(store, _key(docket_id), TribunalLogEntry)


async def ids(store: Store) -> list[str]:
    names = await store.children(TRIBUNAL_LOG)
    return [n.removesuffix(".json") for n in names if n.endswith(".json") and n[0] != "."]


async def enter(store: Store, entry: TribunalLogEntry) -> TribunalLogEntry:
    """Logs a verdict, and returns the one that stands.

    The first stands, so that a late worker cannot contradict the defer that a caller was given.
    """
    entry = entry.model_copy(update={"saga_log": store.location(_key(entry.id))})
    if await store.create(_key(entry.id), _encoded(entry)):
        return entry
    return await find(store, entry.id) or entry


async def amend(store: Store, entry: TribunalLogEntry) -> None:
    await store.put(_key(entry.id), _encoded(entry))


def _key(docket_id: str) -> str:
    return f"{TRIBUNAL_LOG}/{docket_id}.json"


def _encoded(entry: TribunalLogEntry) -> bytes:
    return entry.model_dump_json(indent=2).encode()
