"""Takes the snapshot of a repository that a run stores, so that a worker anywhere can read it."""

import io
import os
import posixpath
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from autodecision.analysis.repository import Repository, is_under, named_paths, path_like
from autodecision.decoding import system_path
from autodecision.errors import BadInput
from autodecision.protocols.git import (
    blob_reader,
    object_sizes,
    read_entries,
    read_git,
    uncommitted_paths,
)
from autodecision.schemas.repository import (
    OMISSIONS,
    SNAPSHOT,
    SNAPSHOT_FILES,
    LoggedCommit,
    Omission,
    Snapshot,
)

MOST_BYTES, MOST_FILE_BYTES, MOST_FILES = 50 << 20, 1 << 20, 20_000
MOST_NAMED = 20
_COMMITS, _LOG_BYTES, _MESSAGE_CHARACTERS = 300, 2 << 20, 600
# A binary file takes no room, but has to be read to be known as one.
_READ_PER_BYTE_KEPT = 4
_PROBED_BYTES = 8000
_MODES: dict[str, Omission] = {"120000": "link", "160000": "submodule"}


@dataclass(frozen=True)
class PackedSnapshot:
    snapshot: Snapshot
    packed: bytes
    named: Mapping[str, list[str]]
    """The lines of the files that the brief names, by path."""
    notes: Sequence[str]

    @property
    def files(self) -> dict[str, bytes]:
        """What the run stores, by path."""
        return {
            SNAPSHOT.path: self.snapshot.model_dump_json().encode(),
            SNAPSHOT_FILES: self.packed,
        }


@dataclass(frozen=True)
class _Entry:
    size: int = 0
    blob: str = ""
    """Empty for a file of the working tree."""
    omission: Omission | None = None


def offer_repository(
    folder: Path,
    notify: Callable[[str], None],
    *,
    commit: str = "HEAD",
    base: str | None = None,
    working_tree: bool = False,
    only_folder: bool = False,
    brief: str = "",
    most_bytes: int = MOST_BYTES,
) -> PackedSnapshot | None:
    """Takes a snapshot and tells the person so. Returns None where git tracks nothing.

    What changed since `base`, and what `brief` names, is the last to be left out.
    """
    try:
        where = read_git(folder, "rev-parse", "--show-cdup", "--show-prefix").split("\n")
        commit = read_git(folder, "rev-parse", "--verify", f"{commit}^{{commit}}")
        # A home folder that is a repository does not make every folder in it a project.
        if not (base or read_git(folder, "ls-tree", commit, most=1)):
            return None
    except BadInput:
        return None
    root, here = system_path(folder).resolve() / where[0], "".join(where[1:]).rstrip("/")
    try:
        taken = _take(
            root.resolve(), commit, base, here, here * only_folder, brief, working_tree, most_bytes
        )
    except BadInput as error:
        notify(f"The models cannot read the repository. {error}")
        return None
    notify(
        f"The models can read {taken.snapshot.description}, and the latest commit messages. A copy"
        " is stored with the run. Untracked and ignored files are never in it. To turn this off:"
        " --no-repository"
    )
    for note in (*taken.snapshot.omissions, *taken.notes):
        notify(note)
    return taken


def _take(
    root: Path,
    commit: str,
    base: str | None,
    here: str,
    scope: str,
    brief: str,
    working_tree: bool,
    most_bytes: int,
) -> PackedSnapshot:
    entries, notes = _committed(root, commit), []
    ignored = _ignored(root, commit)
    if working_tree:
        plain, filtered = uncommitted_paths(root, commit)
        for path in (*plain, *filtered):
            was = entries.pop(path, _Entry())
            if entry := _working(root, path, was, filtered=path in filtered):
                entries[path] = entry
    elif not base and any(is_under(each, scope) for each in uncommitted_paths(root, commit)[0]):
        notes.append("The snapshot is of the last commit, without your uncommitted changes.")
    entries = {p: each for p, each in entries.items() if is_under(p, scope) and p not in ignored}
    named = named_paths(brief, entries, here)
    changed = ["diff-tree", "-r", "--name-only", "--no-renames", "-z", base or commit, commit]
    working = [path for path, each in entries.items() if not each.blob and not each.omission]
    focus = [*named, *working, *read_entries(root, *changed)]
    packed, left_out = _pack(root, entries, _nearest_first(entries, focus, here), most_bytes)
    omitted = {path: why for why, paths in left_out.items() for path in paths}
    readable = [path for path in named if path not in omitted]
    snapshot = Snapshot(
        commit=commit,
        files=len(entries) - len(omitted),
        uncommitted=[path for path in working if path not in omitted],
        named=readable[:MOST_NAMED],
        left_out=left_out,
        log=_log(root, commit, scope, ignored),
    )
    notes += [f"{p} is named, but is {OMISSIONS[omitted[p]]}." for p in named if p in omitted]
    notes += _untracked_notes(root, here, brief, entries)
    if readable[MOST_NAMED:]:
        notes.append(f"The first {MOST_NAMED} files named are shown. Models can look up the rest.")
    repository = Repository(snapshot, packed)
    return PackedSnapshot(snapshot, packed, {p: repository.lines(p) for p in snapshot.named}, notes)


def _committed(root: Path, commit: str) -> dict[str, _Entry]:
    rows = [row.partition("\t") for row in read_entries(root, "ls-tree", "-r", "-z", commit)]
    entries, sizes = {}, object_sizes(root, commit)
    for details, _, path in rows:
        mode, _, blob = details.split()
        readable = blob in sizes and path.isprintable() and "\ufffd" not in path
        omission = _MODES.get(mode) or (None if readable else "unreadable")
        name = path if path.isprintable() else ascii(path)
        entries[name] = _Entry(sizes.get(blob, 0), blob, omission)
    return entries


def _ignored(root: Path, commit: str) -> set[str]:
    """Returns the files that are tracked and ignored at once, in the commit or in the index."""
    listing = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]
    with tempfile.TemporaryDirectory() as folder:
        own_index = {"GIT_INDEX_FILE": f"{folder}/index"}
        read_entries(root, "read-tree", "--no-recurse-submodules", commit, variables=own_index)
        return {*read_entries(root, *listing, variables=own_index), *read_entries(root, *listing)}


def _working(root: Path, path: str, was: _Entry, *, filtered: bool) -> _Entry | None:
    """Returns None for a file that was deleted."""
    place = system_path(root / path)
    if not os.path.lexists(place):
        return None
    if os.path.realpath(place) != str(place):
        return _Entry(omission="link")
    if not place.is_file():
        return _Entry(omission="submodule") if was.omission == "submodule" else None
    return _Entry(place.stat().st_size, omission="filtered" if filtered else None)


def _nearest_first(entries: Mapping[str, _Entry], focus: Sequence[str], here: str) -> list[str]:
    """Orders the files by how likely a review is to need them, in case not all fit."""
    first, kinds = set(focus), {posixpath.splitext(path)[1] for path in focus}
    near = {folder for path in (*focus, f"{here}/.") for folder in _folders(path)}

    def distance(path: str) -> tuple[bool, bool, int, int]:
        other_kind = bool(kinds) and posixpath.splitext(path)[1] not in kinds
        shared = sum(folder in near for folder in _folders(path))
        return path not in first, other_kind, -shared, entries[path].size

    return sorted(entries, key=distance)


def _folders(path: str) -> list[str]:
    return [path[:at] for at, mark in enumerate(path) if mark == "/"]


def _pack(
    root: Path, entries: Mapping[str, _Entry], order: Sequence[str], most_bytes: int
) -> tuple[bytes, dict[Omission, list[str]]]:
    left_out: dict[Omission, list[str]] = defaultdict(list)
    packed, room, to_read, count = io.BytesIO(), most_bytes, most_bytes * _READ_PER_BYTE_KEPT, 0
    with (
        blob_reader(root) as read_blob,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for path in order:
            entry = entries[path]
            if entry.omission or entry.size > MOST_FILE_BYTES:
                left_out[entry.omission or "too large"].append(path)
                continue
            if entry.size > min(room, to_read) or count == MOST_FILES:
                left_out["no room"].append(path)
                continue
            content = read_blob(entry.blob) if entry.blob else _read(root / path)
            to_read -= entry.size
            if content is None or b"\0" in content[:_PROBED_BYTES]:
                left_out["unreadable" if content is None else "binary"].append(path)
                continue
            archive.writestr(path, content)
            room, count = room - entry.size, count + 1
    return packed.getvalue(), {why: sorted(left_out[why]) for why in OMISSIONS if why in left_out}


def _read(path: Path) -> bytes | None:
    try:
        return system_path(path).read_bytes()
    except OSError:
        return None


def _log(root: Path, commit: str, scope: str, ignored: Collection[str]) -> list[LoggedCommit]:
    """Reads messages and the names of changed files. It takes no author and no earlier content."""
    layout = ["--format=%x00%H %as %B", "--encoding=UTF-8", "--name-only", "--no-renames", "-z"]
    limits = [f"--max-count={_COMMITS}", commit, "--", *([f":(literal){scope}"] if scope else [])]
    rows = read_entries(root, "log", "--no-color", "--no-follow", *layout, *limits, most=_LOG_BYTES)
    log = []
    for record in filter(None, "\0".join(rows).strip("\0").split("\0\0")):
        header, *paths = record.split("\0")
        commit_id, date, message = header.split(" ", 2)
        names = [name for path in paths if (name := path.lstrip("\n")) not in ignored]
        message = message.strip()[:_MESSAGE_CHARACTERS]
        log.append(LoggedCommit(id=commit_id, date=date, message=message, paths=names))
    return log


def _untracked_notes(root: Path, here: str, brief: str, tracked: Collection[str]) -> list[str]:
    """Names the files that the brief mentions and the snapshot lacks. It opens none."""
    words = path_like(brief)
    paths = (posixpath.normpath(posixpath.join(at, word)) for word in words for at in (here, ""))
    unread = [
        path
        for path in dict.fromkeys(paths)
        if path not in tracked and os.path.isfile(system_path(root / path))
    ]
    told = f"Named, but not among the tracked files, so not read: {', '.join(unread[:MOST_NAMED])}."
    return [f"{told} To attach a file: --context"] if unread else []
