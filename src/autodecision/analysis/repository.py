"""Reads a repository's snapshot. A path is only ever a key into it, so none can lead outside."""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterable

from autodecision.schemas.repository import Snapshot

_CITED_LINE = re.compile(r"(?<![\w./-])([\w./-]*\w\.[A-Za-z]\w*):(\d{1,9})(?:[-–](\d{1,9}))?")
_PATH = re.compile(r"[`\"']([^`\"'\n]+)[`\"']")
_WORD_OF_PATH = re.compile(r"[\w./@+-]+")


class Repository:
    def __init__(self, snapshot: Snapshot, packed: bytes) -> None:
        self.snapshot = snapshot
        self._archive = zipfile.ZipFile(io.BytesIO(packed))
        self.paths = dict.fromkeys(sorted(self._archive.namelist()))

    def content(self, path: str) -> bytes:
        return self._archive.read(path)

    def lines(self, path: str) -> list[str]:
        return lines_of(self.content(path))

    def place(self, path: str, first: int, last: int) -> str:
        """Returns a citation: `app/cache.py:12–14, commit 3fa9c2d1e0b7`."""
        return f"{span(path, first, last)}, {self.snapshot.version_of(path)}"

    def with_versions(self, text: str) -> str:
        """Puts its commit after each `path:line` in a model's text, or that it does not exist."""

        def pinned(cited: re.Match[str]) -> str:
            numbers = int(cited[2]), int(cited[3] or cited[2])
            for path in named_paths(cited[1], self.paths):
                if min(numbers) > 0 and max(numbers) <= len(self.lines(path)):
                    return f"{cited[0]} ({self.snapshot.version_of(path)})"
            # A host and its port look the same, but end as no file does.
            ending = posixpath.splitext(cited[1])[1]
            is_file = any(path.endswith(ending) for path in self.paths)
            return cited[0] + " (no such line in the snapshot)" * is_file

        return _CITED_LINE.sub(pinned, text)


def lines_of(content: bytes) -> list[str]:
    """Splits as git counts lines. A byte that is no UTF-8 is spelled out, as in a diff."""
    text = content.decode(errors="backslashreplace").removesuffix("\n")
    return [line.removesuffix("\r") for line in text.split("\n")] if content else []


def span(path: str, first: int, last: int) -> str:
    return f"{path}:{first}" + (f"–{last}" if last > first else "")


def plain_path(text: str) -> str:
    """Returns a path as the snapshot spells it, and "" for the root."""
    path = posixpath.normpath(text.strip().strip("`\"'"))
    return "" if path in (".", "/") else path


def is_under(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def numbered(lines: Iterable[str], first: int = 1) -> list[str]:
    return [f"{number}| {line}" for number, line in enumerate(lines, start=first)]


def path_like(text: str) -> list[str]:
    """Returns the words that could name a file: those with a dot or slash, and quoted ones."""
    words = [each.rstrip(".") for each in _WORD_OF_PATH.findall(text)]
    found = [*(each for each in words if "." in each or "/" in each), *_PATH.findall(text)]
    return list(dict.fromkeys(filter(None, map(plain_path, found))))


def named_paths(text: str, paths: Collection[str], folder: str = "") -> list[str]:
    """Returns the paths that a text names: from `folder`, from the root, or by a unique ending."""
    by_name = defaultdict(list)
    for path in paths:
        by_name[posixpath.basename(path)].append(path)
    named = []
    for word in path_like(text):
        alike = by_name.get(posixpath.basename(word), [])
        exact = [each for each in (plain_path(posixpath.join(folder, word)), word) if each in alike]
        if len(found := exact[:1] or [each for each in alike if each.endswith(f"/{word}")]) == 1:
            named += found
    return list(dict.fromkeys(named))
