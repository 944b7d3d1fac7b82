"""The hashes of the files that a finished run rests on, so that a later change shows."""

import asyncio
import hashlib
from collections.abc import Iterable

from autodecision.schemas.brief import SEAL, Seal
from autodecision.schemas.runs import STATE
from autodecision.store.runs import RunFolder

_STILL_CHANGING = (STATE.path, SEAL.path, "notes/", "signals/", "sent/")
_LARGE = 1_000_000


async def seal(folder: RunFolder, results: Iterable[str]) -> None:
    """For a protocol's last step. `results` are the paths of the documents that it wrote."""
    # Documents for people are named in capitals. Those of later steps may be written anew.
    paths = [
        path
        for path in await folder.paths()
        if not path.startswith(_STILL_CHANGING) and path[0].islower()
    ]
    await folder.save(SEAL, Seal(sha256=await hashes(folder, [*paths, *results])))


async def reseal(folder: RunFolder, paths: Iterable[str]) -> None:
    """Take in files that the product wrote anew, and vouch for no other change."""
    sealed = (await folder.load(SEAL)).sha256
    await folder.save(SEAL, Seal(sha256=sealed | await hashes(folder, paths)))


async def hashes(folder: RunFolder, paths: Iterable[str]) -> dict[str, str]:
    """By path, for those files that exist."""
    found = {}
    for path in paths:
        if (data := await folder.store.get(folder.key(path))) is not None:
            large = len(data) > _LARGE
            found[path] = await asyncio.to_thread(_hash, data) if large else _hash(data)
    return found


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
