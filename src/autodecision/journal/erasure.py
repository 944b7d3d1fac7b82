"""Removes what the store and the home keep of a run outside its folder.

Files are matched by their bytes, so that damaged ones and a killed writer's drafts go too.
"""

import json
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from autodecision.decoding import from_system, system_path
from autodecision.errors import BadInput, DamagedFile, StoreUnavailable
from autodecision.journal.events import EVENTS
from autodecision.journal.index import INDEXES, read_each
from autodecision.journal.plugin_runs import PLUGIN_FILES, Fields, fields_of
from autodecision.schemas.backtest import ANSWER_KEY, JOURNAL, POSED
from autodecision.schemas.base import File, RecordT
from autodecision.schemas.runs import CONFIG
from autodecision.schemas.schedules import SCHEDULES
from autodecision.store.base import Store
from autodecision.store.consensus_index import BRIEFS
from autodecision.store.people import LINKS
from autodecision.store.rights import SHARES, STARTED_FORMS
from autodecision.store.runs import INBOX, RunFolder
from autodecision.store.tribunal_log import TRIBUNAL_LOG

_NAMED_MARKS = (INBOX, BRIEFS, SHARES, "batches")
_QUICK_RUNS = "quick-runs"
_ON_THE_JOURNAL = rb'"path": ?"%b"' % JOURNAL.encode()
_PLUGIN_REFERENCES = "decisions_referenced"


def any_of(texts: Iterable[str]) -> bytes:
    """Returns a pattern for these texts as they stand inside a JSON string."""
    forms = {
        json.dumps(each, ensure_ascii=plain)[1:-1] for each in texts for plain in (False, True)
    }
    return b"(?:%b)" % b"|".join(re.escape(each.encode()) for each in forms if each)


async def erase_under(store: Store, prefix: str, *, keep: Collection[str] = ()) -> None:
    paths = [path for path in await store.walk(prefix, drafts=True) if path not in keep]
    await read_each(paths, lambda path: store.delete(f"{prefix}/{path}"))
    await store.prune(prefix)


async def erase_from_store(store: Store, runs: Collection[str]) -> None:
    """Erases their events, their verdicts in the tribunal's log, and the marks that find them."""
    names = any_of(runs)
    await _erase_matching(store, EVENTS, rb'"run": ?"%b"' % names)
    await _erase_matching(store, TRIBUNAL_LOG, rb'"run": ?"%b"' % names)
    await _erase_matching(store, _QUICK_RUNS, rb"\A%b\Z" % names)
    await _erase_matching(store, LINKS, rb"\A%b\Z" % names)
    await _erase_matching(store, STARTED_FORMS, rb"\A%b\Z" % names)
    for folder in _NAMED_MARKS:
        for path in await store.walk(folder):
            group, _, name = path.rpartition("/")
            if name in runs:
                await store.delete(f"{folder}/{path}")
                if group:  # Its name is a digest of the run's text.
                    await store.prune(f"{folder}/{group}")
    for name in await store.children(EVENTS):
        # A decision's id holds its run's name, also when the file is empty.
        if re.fullmatch(rb"decision\.%b\.\d{20}(\..+)?\.json" % names, name.encode()):
            await store.delete(f"{EVENTS}/{name}")
    await _erase_journal_questions(store)
    for name in PLUGIN_FILES:
        lines = (await store.get(name) or b"").splitlines(keepends=True)
        if (kept := [_plugin_line_without(line, runs) for line in lines]) != lines:
            await store.put(name, b"".join(kept))


def erase_from_home(home: Path, runs: Collection[str]) -> None:
    """Erases this machine's own files. The journal's index is built again when it is next used."""
    named = [each for run in runs for each in (f"opened/{run}.html", f"locks/publish-{run}.lock")]
    try:
        paths = [*home.glob(f"{INDEXES}*"), *(system_path(home / each) for each in named)]
        paths += [each for each in home.glob("handovers/*") if from_system(each.stem) in runs]
        for path in paths:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise StoreUnavailable(f"{error.filename} cannot be deleted: {error.strerror}.") from None


async def readable(folder: RunFolder, file: File[RecordT]) -> RecordT | None:
    """Returns None for a damaged file too, so that damage keeps no run from being deleted."""
    with suppress(DamagedFile, BadInput):
        return await folder.find(file)
    return None


async def _erase_journal_questions(store: Store) -> None:
    """Erases the journal's questions from scheduled backtests, which copy them anew."""
    for name in await store.children(SCHEDULES):
        prefix = f"{SCHEDULES}/{name}"
        if re.search(_ON_THE_JOURNAL, await store.get(f"{prefix}/{CONFIG.path}") or b""):
            await erase_under(store, f"{prefix}/{POSED.path.partition('/')[0]}")
            await store.delete(f"{prefix}/{ANSWER_KEY.path}")


async def _erase_matching(store: Store, folder: str, pattern: bytes) -> None:
    async def erase_if_it_matches(path: str) -> None:
        if re.search(pattern, await store.get(f"{folder}/{path}") or b""):
            await store.delete(f"{folder}/{path}")

    await read_each(await store.walk(folder, drafts=True), erase_if_it_matches)


def _plugin_line_without(line: bytes, runs: Collection[str]) -> bytes:
    def is_theirs(about: Fields | str) -> bool:
        name = about.get("decision_id", about.get("slug")) if isinstance(about, dict) else about
        return isinstance(name, str) and name.strip() in runs

    fields = fields_of(line) or {}
    if is_theirs(fields):
        return b""
    listed = fields.get(_PLUGIN_REFERENCES)
    if not isinstance(listed, list) or not any(map(is_theirs, listed)):
        return line
    others = [each for each in listed if not is_theirs(each)]
    return json.dumps(fields | {_PLUGIN_REFERENCES: others}).encode() + b"\n" if others else b""
