"""Keeps a start form's uploads in the store, from its first sending until its run has started."""

import asyncio
import re
import secrets
import time
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from starlette.datastructures import UploadFile

from autodecision.analysis.text.names import one_line
from autodecision.decoding import MAX_FILE_BYTES, system_path
from autodecision.errors import BadInput
from autodecision.journal.erasure import erase_under
from autodecision.store.base import Store
from autodecision.store.rights import STARTED_FORMS, UPLOADS, account_key, uploads_of

_KEPT_SECONDS = 24 * 3600
_LONGEST_NAME = 200


def new_draft_id() -> str:
    return f"{int(time.time())}-{secrets.token_hex(16)}"


def _is_current(draft_id: str) -> bool:
    made = re.fullmatch(r"([0-9]{10})-[0-9a-f]{32}", draft_id)
    return made is not None and abs(time.time() - int(made[1])) <= _KEPT_SECONDS


class Draft:
    """One person's form. Its files go by `FIELD/NAME`."""

    def __init__(self, store: Store, account: str, draft_id: str) -> None:
        # Under an old id, whatever is attached anew would be erased as abandoned.
        self.id = draft_id if _is_current(draft_id) else new_draft_id()
        self._store, self._key = store, f"{uploads_of(account)}/{self.id}"
        self._starts = f"{STARTED_FORMS}/{self.id}.{account_key(account)}"

    async def files(self) -> list[str]:
        return await self._store.walk(self._key)

    async def add(self, field: str, upload: UploadFile) -> str:
        name = one_line(PureWindowsPath(upload.filename or "").name, 1000).lstrip(". ")
        if not name or len(name.encode()) > _LONGEST_NAME:
            raise BadInput(f"“{one_line(name, 40)}” cannot name a file. Give it a short name.")
        if (upload.size or 0) > MAX_FILE_BYTES:
            raise BadInput(
                f"{name} is over the limit of {MAX_FILE_BYTES / 2**20:g} MB for one file."
                " Attach the part that matters."
            )
        await self._store.put(f"{self._key}/{field}/{name}", await upload.read())
        return f"{field}/{name}"

    async def keep_only(self, kept: Iterable[str]) -> None:
        for file in set(await self.files()).difference(kept):
            await self._store.delete(f"{self._key}/{file}")

    async def copy_to(self, folder: Path, file: str) -> Path:
        """All files share one folder, so that a table's row finds the document that it names."""
        data = await self._store.get(f"{self._key}/{file}")
        path = folder / "files" / file.partition("/")[2]
        path.parent.mkdir(exist_ok=True)
        await asyncio.to_thread(system_path(path).write_bytes, data or b"")
        return path

    async def claim(self, digest: str) -> bool:
        """Of two sendings of the same form, as by a double click, only one gets True."""
        return await self._store.create(f"{self._starts}.{digest}", b"")

    async def release(self, digest: str) -> None:
        await self._store.delete(f"{self._starts}.{digest}")

    async def finish(self, digest: str, name: str) -> None:
        await self._store.put(f"{self._starts}.{digest}", name.encode())
        await erase_under(self._store, self._key)

    async def started(self, digest: str) -> str | None:
        """Returns the name of what this form started, "" while it is starting, or else None."""
        name = await self._store.get(f"{self._starts}.{digest}")
        return None if name is None else name.decode()


async def erase_abandoned(store: Store) -> None:
    for account in await store.children(UPLOADS):
        for draft_id in await store.children(f"{UPLOADS}/{account}"):
            if not _is_current(draft_id):
                await erase_under(store, f"{UPLOADS}/{account}/{draft_id}")
    for start in await store.children(STARTED_FORMS):
        if not _is_current(start.partition(".")[0]):
            await store.delete(f"{STARTED_FORMS}/{start}")
