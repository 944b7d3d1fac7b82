"""Export."""

import os
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

from autodecision import __version__
from autodecision.errors import BadInput
from autodecision.schemas.deletion import TOMBSTONE
from autodecision.schemas.journal import Transfer
from autodecision.store.archive.layout import (
    ASSUMPTION_LINES,
    FOLDERS,
    JOURNAL_LINES,
    MANIFEST,
    PLUGIN_FOLDER,
    Manifest,
)
from autodecision.store.journal.reading import Journal
from autodecision.store.plugin import PLUGIN_FILES
from autodecision.store.runs import RUNS


async def write_archive(journal: Journal, path: Path) -> Transfer:
    """The file appears whole or not at all, and only its owner can read it."""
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
