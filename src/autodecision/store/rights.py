"""The one rule of who sees a run: its owner, and those it is shared with."""

import hashlib
from contextlib import suppress
from typing import Any

from autodecision.errors import DamagedFile
from autodecision.schemas.base import File
from autodecision.schemas.deletion import TOMBSTONE
from autodecision.schemas.rights import HOME_OWNER, Share
from autodecision.schemas.runs import CONFIG, STATE
from autodecision.store.base import Store
from autodecision.store.runs import SHARED, RunFolder

SHARES = "shares"
"""Holds a mark for each share, so that a person's are found without a scan."""
UPLOADS = "uploads"
"""Holds, by account, the files of start forms that have started no run yet."""
STARTED_FORMS = "started-forms"
"""Holds the name of what each start form started, so that a double click starts only one."""


def account_key(account: str) -> str:
    return hashlib.sha256(account.encode(errors="replace")).hexdigest()[:24]


def uploads_of(account: str) -> str:
    return f"{UPLOADS}/{account_key(account)}"


async def owner_of(folder: RunFolder) -> str:
    """A run that names no owner, or whose files are all damaged, is the home's owner's."""
    files: tuple[File[Any], ...] = (CONFIG, STATE, TOMBSTONE)
    for file in files:
        with suppress(DamagedFile):
            if record := await folder.find(file):
                return str(record.owner)
    return HOME_OWNER


async def may_see(account: str, folder: RunFolder) -> bool:
    """A side of a comparison, or a row of a batch, is also open to those who have the whole."""
    if await owner_of(folder) == account or await _is_shared(folder, account):
        return True
    with suppress(DamagedFile):
        if (config := await folder.find(CONFIG)) and config.policy.shares_budget and config.parent:
            whole = RunFolder(folder.store, config.parent)
            return await owner_of(whole) == config.owner and await _is_shared(whole, account)
    return False


async def runs_shared_with(store: Store, account: str) -> set[str]:
    marked = await store.children(f"{SHARES}/{account_key(account)}")
    return {name for name in marked if await _is_shared(RunFolder(store, name), account)}


async def shares_of(folder: RunFolder) -> list[Share]:
    found = [await folder.find(File(path, Share)) for path in await folder.paths(SHARED)]
    return sorted(filter(None, found), key=lambda each: each.person)


async def add_share(folder: RunFolder, share: Share) -> None:
    # The run's own file is what counts, so a mark that a crash leaves opens nothing.
    await folder.store.put(_mark(folder, share.person), b"")
    await folder.create(_file(share.person), share)


async def remove_share(folder: RunFolder, account: str) -> None:
    await folder.store.delete(folder.key(_file(account).path))
    await folder.store.delete(_mark(folder, account))


async def _is_shared(folder: RunFolder, account: str) -> bool:
    return await folder.store.get(folder.key(_file(account).path)) is not None


def _file(account: str) -> File[Share]:
    return File(f"{SHARED}/{account_key(account)}.json", Share)


def _mark(folder: RunFolder, account: str) -> str:
    return f"{SHARES}/{account_key(account)}/{folder.name}"
