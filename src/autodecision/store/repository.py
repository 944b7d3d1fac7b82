"""Opens the snapshot of a repository that was stored with a run."""

import asyncio

from autodecision.analysis.repository import Repository
from autodecision.errors import DamagedFile
from autodecision.schemas.repository import SNAPSHOT, SNAPSHOT_FILES
from autodecision.store.runs import RunFolder


async def find_repository(folder: RunFolder) -> Repository | None:
    if (snapshot := await folder.find(SNAPSHOT)) is None:
        return None
    if (packed := await folder.store.get(folder.key(SNAPSHOT_FILES))) is None:
        raise DamagedFile(f"{folder.location(SNAPSHOT_FILES)} is missing.")
    return await asyncio.to_thread(Repository, snapshot, packed)
