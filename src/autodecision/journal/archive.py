"""Writes runs and the journal to one zip archive, and restores them after checking it."""

import json
import os
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from autodecision import __version__
from autodecision.documents.limits import refusing_damage
from autodecision.errors import BadInput, DamagedFile
from autodecision.journal.events import append, parse_event
from autodecision.journal.plugin_runs import PLUGIN_FILES
from autodecision.journal.reading import Journal
from autodecision.schemas.base import FORMAT, Record
from autodecision.schemas.deletion import TOMBSTONE
from autodecision.schemas.journal import AnyEvent, Transfer
from autodecision.schemas.runs import CONFIG, STATE, RunState
from autodecision.store.consensus_index import BRIEFS
from autodecision.store.runs import RUNS, RunFolder
from autodecision.store.tribunal_log import TRIBUNAL_LOG

MANIFEST = "autodecision.json"
JOURNAL_LINES = "journal.jsonl"
ASSUMPTION_LINES = "assumptions.jsonl"
"""For other programs to read. An import works the records out from the journal."""
FOLDERS = (RUNS, TRIBUNAL_LOG, "quick-runs", BRIEFS)
PLUGIN_FOLDER = "plugin"
MAX_FILES = 2_000_000
MAX_FILE_BYTES = 256 * 2**20
MAX_EVENT_BYTES = 2**20
MAX_EXPANSION = 100
_ALWAYS_ALLOWED_BYTES = 64 * 2**20
_LONGEST_PART, _LONGEST_PATH = 255, 700
_UNSAFE = re.compile(r"[\\\x00-\x1f]|(^|/)([A-Za-z]:|\.{0,2}(/|$))")
_OWN = {MANIFEST, JOURNAL_LINES, ASSUMPTION_LINES}
_UNFINISHED = "It was unfinished when it was exported."


class Manifest(Record):
    format: int = FORMAT
    version: str


async def write_archive(journal: Journal, path: Path) -> Transfer:
    """Writes the archive, whole or not at all, as a file that only its owner can read."""
    try:
        descriptor, draft = tempfile.mkstemp(prefix=".partial-", dir=path.parent)
        try:
            with (
                open(descriptor, "wb") as file,
                zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as z,
            ):
                transfer = await _fill(z, journal, path)
            os.replace(draft, path)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft)
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from None
    return transfer


def open_archive(path: Path) -> zipfile.ZipFile:
    if not path.is_file():
        raise BadInput(f"There is no file {path}.")
    with refusing_damage(str(path), "an archive of autodecision"):
        return zipfile.ZipFile(path)


def checked_members(archive: zipfile.ZipFile, path: Path) -> dict[str, str]:
    """Checks the archive, and returns the members to restore, by their keys in the store."""
    listed = [each for each in archive.infolist() if not each.is_dir()]
    _check_sizes(listed, path)
    names = [each.filename for each in listed]
    keys = {_key(name, path): name for name in names if name not in _OWN}
    folders = {name[:at] for name in names for at, mark in enumerate(name) if mark == "/"}
    if len(set(names)) < len(names) or folders.intersection(names):
        raise BadInput(f"{path} gives one name to two things. Nothing was imported.")
    with refusing_damage(str(path), "an archive of autodecision"):
        if any(e.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for e in listed):
            raise zipfile.BadZipFile("only these are unpacked within bounded memory")
        if archive.testzip():
            raise zipfile.BadZipFile("a checksum is wrong")
        if Manifest.model_validate_json(read_member(archive, MANIFEST)).format > FORMAT:
            raise BadInput(f"A later version of autodecision wrote {path}. Upgrade to import it.")
        for _ in events_in(archive):
            pass
    return keys


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Reads a member up to its declared size, which is what the limits were checked against."""
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size)


def events_in(archive: zipfile.ZipFile) -> Iterator[AnyEvent]:
    with archive.open(JOURNAL_LINES) as lines:
        for number, line in enumerate(iter(lambda: lines.readline(MAX_EVENT_BYTES), b""), start=1):
            try:
                event = parse_event(line, f"Line {number} of the archive's {JOURNAL_LINES}")
            except DamagedFile as error:
                raise BadInput(f"{error} Nothing was imported.") from None
            if len(event.id.encode()) > _LONGEST_PART - 10:
                raise BadInput(
                    f"Line {number} of the archive's {JOURNAL_LINES} has too long an id."
                )
            yield event


async def restore_archive(journal: Journal, path: Path, *, skip_taken: bool) -> Transfer:
    store = journal.store
    with open_archive(path) as archive:
        members = checked_members(archive, path)
        runs, loose = _by_run(members)

        def read(key: str) -> bytes:
            return read_member(archive, members[key])

        taken = [
            n for n, keys in runs.items() if await _is_another(RunFolder(store, n), keys, read)
        ]
        if taken and not skip_taken:
            raise BadInput(
                f"Other runs here have these names: {', '.join(taken[:8])}. Nothing was imported."
                " Add --skip-taken to import the rest."
            )
        written = [
            await _restore_run(RunFolder(store, name), keys, read)
            for name, keys in runs.items()
            if name not in taken
        ]
        files = sum(written) + sum([await store.create(key, read(key)) for key in loose])
        known, events = set(await journal.ids()), 0
        for event in events_in(archive):
            if event.id not in known and event.run not in taken:
                events += await append(store, event)
    added = sum(map(bool, written))
    return Transfer(path=str(path), runs=added, events=events, files=files, skipped=taken)


async def _fill(archive: zipfile.ZipFile, journal: Journal, path: Path) -> Transfer:
    store = journal.store
    # Events first: a run that ends meanwhile then lacks its entry, and no entry lacks its run.
    events = sorted(await journal.read(await journal.ids()), key=lambda each: (each.at, each.id))
    archive.writestr(MANIFEST, Manifest(version=__version__).model_dump_json())
    for name, records in ((JOURNAL_LINES, events), (ASSUMPTION_LINES, await journal.library())):
        archive.writestr(name, "".join(f"{each.model_dump_json()}\n" for each in records))
    keys = [f"{folder}/{each}" for folder in FOLDERS for each in await store.walk(folder)]
    deleting = tuple(
        k.removesuffix(TOMBSTONE.path) for k in keys if k.endswith(f"/{TOMBSTONE.path}")
    )
    keys = [key for key in keys if not key.startswith(deleting)]
    members = {key: key for key in keys} | {
        name: f"{PLUGIN_FOLDER}/{name}" for name in PLUGIN_FILES
    }
    files = 0
    for key, member in members.items():
        if (content := await store.get(key)) is not None:
            archive.writestr(member, content)
            files += 1
    runs = {parts[1] for key in keys if len(parts := key.split("/")) > 2 and parts[0] == RUNS}
    return Transfer(path=str(path), runs=len(runs), events=len(events), files=files)


def _check_sizes(listed: list[zipfile.ZipInfo], path: Path) -> None:
    allowed = max(_ALWAYS_ALLOWED_BYTES, path.stat().st_size * MAX_EXPANSION)
    limits = {
        f"{MAX_FILES:,} files": len(listed) > MAX_FILES,
        f"{MAX_FILE_BYTES >> 20} MB for one file": any(
            e.file_size > MAX_FILE_BYTES for e in listed
        ),
        f"{MAX_EXPANSION} times its size when unpacked": sum(e.file_size for e in listed) > allowed,
    }
    for limit, exceeded in limits.items():
        if exceeded:
            raise BadInput(f"{path} is over the limit of {limit}. Nothing was imported.")


def _key(name: str, path: Path) -> str:
    folder, _, rest = name.partition("/")
    if folder == PLUGIN_FOLDER and rest in PLUGIN_FILES:
        return rest
    longest = max(len(part.encode()) for part in name.split("/"))
    too_long = longest > _LONGEST_PART or len(name.encode()) > _LONGEST_PATH
    if folder not in FOLDERS or not rest or too_long or _UNSAFE.search(name):
        raise BadInput(f"{path} holds {name[:80]!r}, which no export would. Nothing was imported.")
    return name


def _by_run(members: dict[str, str]) -> tuple[dict[str, list[str]], list[str]]:
    runs: dict[str, list[str]] = {}
    loose: list[str] = []
    for key in members:
        parts = key.split("/")
        (runs.setdefault(parts[1], []) if parts[0] == RUNS and parts[2:] else loose).append(key)
    return runs, loose


async def _is_another(folder: RunFolder, keys: list[str], read: Callable[[str], bytes]) -> bool:
    if not await folder.store.children(folder.key()):
        return False
    key = folder.key(CONFIG.path)
    return _identity(await folder.store.get(key)) != _identity(read(key) if key in keys else None)


def _identity(config: bytes | None) -> object:
    """Returns a configuration, without what changes when a parent starts its member again."""
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(config or b""), dict):
            return fields | {"parent": None, "policy": None}
    return config


async def _restore_run(folder: RunFolder, keys: list[str], read: Callable[[str], bytes]) -> int:
    """Writes the configuration first and the state last, and returns the number of files."""
    config, state, written = folder.key(CONFIG.path), folder.key(STATE.path), 0
    here = await folder.store.get(state)
    # Only the unfinished copy of an earlier import gives way to a later one.
    if here is not None and _UNFINISHED.encode() not in here:
        return 0
    for key in sorted(keys, key=lambda key: (key != config, key == state)):
        content = _at_rest(read(key)) if key == state else read(key)
        existing = await folder.store.get(key)
        if existing is None or (here is not None and existing != content):
            await folder.store.put(key, content)
            written += 1
    return written


def _at_rest(content: bytes) -> bytes:
    """Marks an unfinished run as cancelled, so that it cannot start and spend unasked."""
    with suppress(ValidationError):
        if not (state := RunState.model_validate_json(content)).finished:
            ending = {"status": "cancelled", "gate": None, "error": _UNFINISHED}
            return state.model_copy(update=ending).model_dump_json(indent=2).encode()
    return content
