"""A run's folder, read and written through its schemas, with its child runs and its seal.

A child run is prepared under `members/KEY/` in its parent's folder, and copied out when it starts.
"""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from autodecision.analysis.evidence import may_be_shown_whole, passages_of
from autodecision.errors import DamagedFile, StoreUnavailable, UnknownRun
from autodecision.schemas.base import File, RecordT
from autodecision.schemas.brief import SEAL, Seal
from autodecision.schemas.case import Case
from autodecision.schemas.deletion import DELETED_MEMBER
from autodecision.schemas.documents import DOCUMENT, Attachment
from autodecision.schemas.evidence import INHERITED_ATTACHMENTS, SOURCE, InheritedAttachments
from autodecision.schemas.opening import INHERITED_CASE
from autodecision.schemas.runs import CONFIG, MEMBER_CONFIG, STATE, RunConfig, RunState
from autodecision.store.base import Store
from autodecision.store.parsing import find_stored

RUNS = "runs"
INBOX = "inbox"
"""Holds an empty file for each waiting run, so that open gates are found without a scan."""
MEMBERS = "members"
SHARED = "shared"
_STILL_CHANGING = (
    STATE.path,
    SEAL.path,
    f"{SHARED}/",
    "notes/",
    "signals/",
    "sent/",
    "invitations/",
)
_LARGE = 1_000_000
_FIRST_INHERITED = 1001


class RunDeleted(UnknownRun):
    """The run was deleted during this work. The message must not name it."""


@dataclass(unsafe_hash=True)
class RunFolder:
    """A run's files. After the configuration was read, a write raises if the run is deleted."""

    store: Store
    name: str
    _seed: int | None = field(default=None, init=False, compare=False, repr=False)

    def key(self, path: str = "") -> str:
        return f"{RUNS}/{self.name}/{path}".rstrip("/")

    def location(self, path: str = "") -> str:
        return self.store.location(self.key(path))

    async def find(self, file: File[RecordT]) -> RecordT | None:
        record = await find_stored(self.store, self.key(file.path), file.schema)
        if self._seed is None:
            self._note(file, record)
        return record

    async def load(self, file: File[RecordT]) -> RecordT:
        record = await self.find(file)
        if record is None:
            raise DamagedFile(f"{self.location(file.path)} is missing.")
        return record

    async def save(self, file: File[RecordT], record: RecordT) -> None:
        if file == CONFIG:
            self._seed = None
        await self.write(file.path, record.model_dump_json(indent=2))
        self._note(file, record)

    async def create(self, file: File[RecordT], record: RecordT) -> bool:
        """Saves durably unless the file exists; see `Store.create`."""
        data = record.model_dump_json(indent=2).encode()
        async with self._unless_deleted(file.path):
            return await self.store.create(self.key(file.path), data)

    async def read_text(self, path: str) -> str | None:
        data = await self.store.get(self.key(path))
        return None if data is None else data.decode(errors="replace")

    async def write(self, path: str, content: str | bytes) -> None:
        data = content.encode() if isinstance(content, str) else content
        async with self._unless_deleted(path):
            await self.store.put(self.key(path), data)

    async def paths(self, under: str = "") -> list[str]:
        """Returns all files under a subfolder, as paths from the run's folder."""
        found = await self.store.walk(self.key(under))
        return [f"{under}/{path}" if under else path for path in found]

    async def copy_from(self, prefix: str) -> None:
        """Copies the files that were prepared under `prefix`, all but the configuration."""
        for path in await self.store.walk(prefix):
            if path != CONFIG.path:
                await self.write(path, await self.store.get(f"{prefix}/{path}") or b"")

    async def begin(self, state: RunState) -> bool:
        """Writes the first state. Returns False if somebody else has."""
        return await self.create(STATE, state)

    async def set_state(self, state: RunState) -> None:
        # In this order a crash can leave a spare mark, which readers pass over, and never lose one.
        if state.status == "waiting":
            await self._check_exists()
            await self.store.put(f"{INBOX}/{self.name}", b"")
        await self.save(STATE, state)
        if state.status != "waiting":
            await self.store.delete(f"{INBOX}/{self.name}")

    async def is_deleted(self) -> bool:
        """Says whether the run that was read is gone. Its seed tells it from a later namesake."""
        with suppress(DamagedFile):
            if self._seed is not None:
                config = await self.find(CONFIG)
                return config is None or config.seed != self._seed
        return False

    def _note(self, file: File[RecordT], record: RecordT | None) -> None:
        if isinstance(record, RunConfig) and file == CONFIG:
            self._seed = record.seed

    async def _check_exists(self) -> None:
        if await self.is_deleted():
            raise RunDeleted("The run was deleted.")

    @asynccontextmanager
    async def _unless_deleted(self, path: str) -> AsyncIterator[None]:
        """Undoes a write that raced with `delete`, which removes the configuration first."""
        await self._check_exists()
        try:
            yield
        except StoreUnavailable:
            await self._check_exists()
            raise
        if self._seed is not None and await self.store.get(self.key(CONFIG.path)) is None:
            await self.store.delete(self.key(path))
            await self.store.prune(self.key())
            raise RunDeleted("The run was deleted.")


async def inheritance(folder: RunFolder, case: Case) -> dict[str, bytes]:
    """Returns a case with its sources and documents, as files for a run that `inherits`."""
    config = await folder.load(CONFIG)
    earlier = await folder.find(INHERITED_ATTACHMENTS) or InheritedAttachments(attachments=[])
    attachments = earlier.before(config.attachments)
    if not case.passages and may_be_shown_whole(attachments):  # Format 1 kept none in the case.
        passages = []
        for each in attachments:
            document = await folder.load(DOCUMENT.at(number=each.number))
            passages += passages_of(each.name, document.passages, config.created)
        case = case.model_copy(update={"passages": passages})
    files = {INHERITED_CASE.path: case.model_dump_json(indent=2).encode()}
    for source in {source for fact in case.facts for source in fact.source_ids}:
        file = SOURCE.at(id=source)
        files[file.path] = (await folder.load(file)).model_dump_json(indent=2).encode()
    return files | await _inherited_documents(folder, attachments)


async def _inherited_documents(
    folder: RunFolder, attachments: Sequence[Attachment]
) -> dict[str, bytes]:
    """Returns the documents and their tables, under numbers that no run gives to its own."""
    files, renumbered, paths = {}, [], await folder.paths("documents")
    for number, each in enumerate(attachments, start=_FIRST_INHERITED):
        renumbered.append(each.model_copy(update={"number": number}))
        old, new = (DOCUMENT.at(number=n).path.removesuffix("json") for n in (each.number, number))
        for path in (path for path in paths if path.startswith(old)):
            files[new + path.removeprefix(old)] = await folder.store.get(folder.key(path)) or b""
    if renumbered:
        listed = InheritedAttachments(attachments=renumbered)
        files[INHERITED_ATTACHMENTS.path] = listed.model_dump_json(indent=2).encode()
    return files


async def member_config(parent: RunFolder, key: str) -> RunConfig:
    config = await parent.load(MEMBER_CONFIG.at(key=key))
    name = config.name or f"{parent.name}.{key}"
    return config.model_copy(update={"name": name, "parent": parent.name})


async def member_states(parent: RunFolder) -> dict[str, RunState]:
    """Returns the members that have begun on this run's budget, by key."""
    states = {}
    for key in await parent.store.children(parent.key(MEMBERS)):
        if await parent.find(DELETED_MEMBER.at(key=key)):
            continue
        state = await RunFolder(parent.store, (await member_config(parent, key)).name).find(STATE)
        if state and state.parent == parent.name:
            states[key] = state
    return states


async def end_members(parent: RunFolder) -> None:
    """Cancels the members that an ended run left unfinished, since no workflow will end them."""
    for state in (await member_states(parent)).values():
        if not state.finished:
            ending = {"status": "cancelled", "error": f"{parent.name} ended.", "gate": None}
            await RunFolder(parent.store, state.name).set_state(state.model_copy(update=ending))


async def seal(folder: RunFolder, results: Iterable[str]) -> None:
    """Records the hashes of a run's files at its end. `results` are its documents' paths."""
    # Documents for people are named in capitals. Those of later steps may be written anew.
    paths = [
        path
        for path in await folder.paths()
        if not path.startswith(_STILL_CHANGING) and path[0].islower()
    ]
    await folder.save(SEAL, Seal(sha256=await hashes(folder, [*paths, *results])))


async def reseal(folder: RunFolder, paths: Iterable[str]) -> None:
    """Updates the seal for files that the product wrote anew, and for no others."""
    sealed = (await folder.load(SEAL)).sha256
    await folder.save(SEAL, Seal(sha256=sealed | await hashes(folder, paths)))


async def hashes(folder: RunFolder, paths: Iterable[str]) -> dict[str, str]:
    """Returns the SHA-256 of each of these files that exists, by path."""
    found = {}
    for path in paths:
        if (data := await folder.store.get(folder.key(path))) is not None:
            large = len(data) > _LARGE
            found[path] = await asyncio.to_thread(_hash, data) if large else _hash(data)
    return found


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
