"""Finds a model's quotation in a diff or a repository, and cites it by file, line and commit."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from autodecision.analysis.repository import Repository, lines_of, named_paths, span
from autodecision.schemas.consensus import DIFF_COPY, ReviewedChange
from autodecision.schemas.repository import attached_as, in_commit

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_PLACE = re.compile(r"(.*?)(?:(?::|,? lines? )(\d{1,9}).*)?")
_MARGIN = re.compile(r"^(?:\d+\| ?|[+-])")
_LEAST_UNPLACED = 10


@dataclass(frozen=True)
class Citation:
    source: str
    words: str
    """The whole lines, as the code has them."""
    removed: bool = False


@dataclass(frozen=True)
class Stretch:
    """Lines that follow each other in one version of a file."""

    path: str
    first: int
    lines: list[str]
    version: str
    removed: frozenset[int] | None = None
    """The numbers of the lines that the change removes, if this is the file before the change."""


@dataclass(frozen=True)
class Code:
    """The code that the sides of a consensus can quote."""

    repository: Repository | None = None
    diff: bytes = b""
    change: ReviewedChange | None = None

    @property
    def named(self) -> list[str]:
        return self.repository.snapshot.named if self.repository else []

    @property
    def documents(self) -> set[str]:
        """The names of the attached documents that hold code, which is cited by its own lines."""
        return {*map(attached_as, self.named), *([DIFF_COPY] if self.change else [])}

    @cached_property
    def hunks(self) -> list[Stretch]:
        return list(_hunks(self.diff, self.change, self.repository)) if self.change else []

    def cite(self, quotation: str, place: str) -> Citation | None:
        """Looks in the file that `place` names, nearest its line. Code corrects the line."""
        path, line = self._place(place)
        stretches = [*self._whole(path), *(each for each in self.hunks if each.path == path)]
        return _nearest(quotation, stretches, line)

    def cite_shown(self, quotation: str) -> Citation | None:
        """Looks in all that the sides are shown unasked. A few characters would stand anywhere."""
        if len(_squeezed(quotation)) < _LEAST_UNPLACED:
            return None
        named = [each for path in self.named for each in self._whole(path)]
        return _nearest(quotation, [*self.hunks, *named], 0)

    def _place(self, place: str) -> tuple[str, int]:
        if not (parts := _PLACE.fullmatch(place.strip("` "))):
            return "", 0
        paths = {
            *(each.path for each in self.hunks),
            *(self.repository.paths if self.repository else ()),
        }
        # A diff writes a/ and b/ before its paths.
        names = f"`{parts[1]}` `{re.sub('^[ab]/', '', parts[1])}`"
        found = [parts[1]] if parts[1] in paths else named_paths(names, paths)
        return next(iter(found), ""), int(parts[2] or 0)

    def _whole(self, path: str) -> list[Stretch]:
        if not self.repository or path not in self.repository.paths:
            return []
        version = self.repository.snapshot.version_of(path)
        return [Stretch(path, 1, self.repository.lines(path), version)]


def _nearest(quotation: str, stretches: Sequence[Stretch], line: int) -> Citation | None:
    """Prefers a line that stays to one that is removed, unless the quotation has a diff's minus."""
    for wanted in dict.fromkeys([quotation, _MARGIN.sub("", quotation)]):
        found = [
            (each, first, last)
            for each in stretches
            for first, last in _occurrences(_squeezed(wanted), each)
            if each.removed is None or not each.removed.isdisjoint(range(first, last + 1))
        ]
        if found:
            minus = wanted != quotation and quotation.startswith("-")
            each, first, last = min(
                found, key=lambda hit: ((hit[0].removed is not None) != minus, abs(hit[1] - line))
            )
            removed = each.removed is not None
            source = f"{span(each.path, first, last)}, {each.version}"
            lines = each.lines[first - each.first : last - each.first + 1]
            words = " ".join(" ".join(lines).split())
            # A minified file is one line.
            words = words if len(words) <= len(wanted) + 200 else wanted
            return Citation(source + ", removed by the change" * removed, words, removed)
    return None


def _squeezed(text: str) -> str:
    """Drops only the spacing: in code, case and signs have a meaning."""
    return "".join(text.split())


def _occurrences(wanted: str, stretch: Stretch) -> Iterator[tuple[int, int]]:
    """Yields the first and last line of each."""
    lines = [_squeezed(line) for line in stretch.lines]
    ends = list(accumulate(map(len, lines)))
    for found in re.finditer(re.escape(wanted), "".join(lines)) if wanted else ():
        first, last = (bisect_right(ends, at) for at in (found.start(), found.end() - 1))
        yield stretch.first + first, stretch.first + last


def _hunks(diff: bytes, change: ReviewedChange, repository: Repository | None) -> Iterator[Stretch]:
    """Yields each hunk twice: as the file is after the change, and as it was before."""
    lines, old_path, new_path = iter(lines_of(diff)), "", ""
    for line in lines:
        if line.startswith("--- "):
            old_path = _path_in(line)
        elif line.startswith("+++ "):
            new_path = _path_in(line)
        elif hunk := _HUNK.match(line):
            old_start, old_count, new_start, new_count = (int(each or 1) for each in hunk.groups())
            old, new, removed = list[str](), list[str](), set[int]()
            while (len(old) < old_count or len(new) < new_count) and (text := next(lines, "")):
                if text[0] == "-":
                    removed.add(old_start + len(old))
                old += [text[1:]] * (text[0] in " -")
                new += [text[1:]] * (text[0] in " +")
            version = in_commit(change.head, uncommitted=change.working_tree)
            if repository and new_path in repository.paths:
                version = repository.snapshot.version_of(new_path)
            yield Stretch(new_path, new_start, new, version)
            yield Stretch(old_path, old_start, old, in_commit(change.base), frozenset(removed))


def _path_in(header: str) -> str:
    """Reads `+++ b/path`. git ends a name that has spaces with a tab, and quotes odd ones."""
    name = header[4:].removesuffix("\t")
    if name.startswith('"'):
        name = (
            codecs.decode(name[1:-1].encode(), "unicode_escape")
            .encode("latin-1")
            .decode(errors="replace")
        )
    return name[2:] if name != "/dev/null" else ""
