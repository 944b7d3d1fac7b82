"""The tools that list, read, search and log a repository's snapshot. They run no program."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from autodecision.activities.look_ups.tool import LOOKED_UP_RANK, Found, Refused, Tool
from autodecision.activities.runtime import StepContext
from autodecision.analysis.evidence import source_of
from autodecision.analysis.repository import (
    Repository,
    is_under,
    lines_of,
    named_paths,
    numbered,
    plain_path,
)
from autodecision.analysis.stated_figures import stated_figures
from autodecision.analysis.text.tokens import count_tokens
from autodecision.schemas.evidence import Fact
from autodecision.schemas.look_ups import LookUp
from autodecision.schemas.models import Model
from autodecision.schemas.repository import OMISSIONS

_LINES = re.compile(r"(.*?)(?:(?::|,? lines? )(\d{1,9})(?: ?[-–] ?(\d{1,9}))?)?", re.DOTALL)
_IN_FOLDER = re.compile(r"(?:^|\s)path:(\S+)$")
_LINES_AROUND, _LINES_OF_A_FACT, _LONGEST_LINE = 20, 15, 400
_MOST_HITS, _MOST_FILES_HIT, _MOST_COMMITS, _FILES_OF_A_COMMIT = 40, 400, 15, 10
_SEARCH_SECONDS, _PATTERN_BYTES = 20, 1 << 20
_LOOK_UPS_THAT_FIT = 4


@dataclass(frozen=True, order=True)
class Excerpt:
    path: str
    first: int
    lines: list[str]

    @property
    def place(self) -> str:
        last = self.first + len(self.lines) - 1
        return f"lines {self.first}–{last}" if last > self.first else f"line {last}"

    @property
    def is_short(self) -> bool:
        """It has words, and few enough to stand among a document's sources."""
        if not "".join(self.lines).strip():
            return False
        return len(self.lines) <= _LINES_OF_A_FACT and max(map(len, self.lines)) <= _LONGEST_LINE

    @property
    def as_hit(self) -> str:
        return f"{self.path}:{self.first}| {_cut(self.lines[0].strip())}"


@dataclass(frozen=True)
class Shown:
    text: str
    citable: Sequence[Excerpt] = ()


def repository_tools(
    repository: Repository | None, model: Model, *, tagged: bool = False
) -> list[Tool]:
    """If `tagged`, short stretches become facts, for a step whose reply cites by tags."""
    if repository is None:
        return []
    tokens = model.profile.look_up_tokens // _LOOK_UPS_THAT_FIT

    def tool(name: str, show: Callable[[Repository, str, int], Shown], guide: str = "") -> Tool:
        async def run(step: StepContext, asked: LookUp, _: Sequence[Fact]) -> Found:
            shown = await asyncio.to_thread(show, repository, asked.text, tokens)
            return _with_facts(repository, shown, step) if tagged else Found(text=shown.text)

        async def offer(_: StepContext) -> str:
            return guide

        return Tool(name, run, offer)

    snapshot = repository.snapshot
    top = [f"{snapshot.description}.", list_files(repository, "", tokens // 3).text]
    return [
        tool("list_files", list_files, "\n".join(top)),
        tool("read_file", read_file, "tagged" * tagged),
        tool("search_code", search_code),
        tool("git_log", git_log),
    ]


def list_files(repository: Repository, text: str, tokens: int) -> Shown:
    """Lists all files under a folder if they fit, and else its own files and its folders."""
    folder = plain_path(text)
    notes = dict.fromkeys(repository.paths, "") | _left_out(repository)
    if not (paths := sorted(each for each in notes if is_under(each, folder))) and folder:
        raise _not_there(repository, folder)
    rows = [f"{path} ({notes[path]})" if notes[path] else path for path in paths]
    if len(_fitting(rows, tokens)) < len(rows):
        depth = folder.count("/") + 1 if folder else 0
        parts = [path.split("/") for path in paths]
        inside = Counter("/".join(each[: depth + 1]) for each in parts if each[depth + 1 :])
        own = [row for row, each in zip(rows, parts, strict=True) if not each[depth + 1 :]]
        rows = [*(f"{name}/ (files: {count:,})" for name, count in inside.items()), *own]
    return Shown(_as_many_as_fit(rows, tokens))


def read_file(repository: Repository, text: str, tokens: int) -> Shown:
    asked = _LINES.fullmatch(text.strip().strip("`"))
    assert asked, "the pattern matches any text"
    if (path := plain_path(asked[1])) not in repository.paths:
        raise _not_there(repository, path)
    lines = repository.lines(path)
    first, last = int(asked[2] or 1), int(asked[3] or len(lines))
    if first > max(len(lines), 1) or (lines and last < first):
        raise Refused(f"{path} has {len(lines):,} lines. Give the first and the last: 10-80.")
    if asked[2] and not asked[3]:
        first, last = first - _LINES_AROUND, first + _LINES_AROUND
    first = max(first, 1)
    wanted = lines[first - 1 : last]
    rows = _fitting(numbered(map(_cut, wanted), first), tokens)
    last = first + len(rows) - 1
    heading = f"{repository.place(path, first, last)}. It has {len(lines):,} lines."
    rest = [f"(To read on: {path}:{last + 1}-{len(lines)})"] * (len(rows) < len(wanted))
    return Shown("\n".join([heading, *rows, *rest]), [Excerpt(path, first, wanted)])


def search_code(repository: Repository, text: str, tokens: int) -> Shown:
    limited = _IN_FOLDER.search(text := text.strip())
    folder, wanted = (plain_path(limited[1]), text[: limited.start()]) if limited else ("", text)
    if not wanted:
        raise Refused("Give a pattern to search for.")
    if not (paths := [each for each in repository.paths if is_under(each, folder)]):
        raise _not_there(repository, folder)
    matches, notes = _matcher(wanted)
    deadline, counts = time.monotonic() + _SEARCH_SECONDS, Counter[str]()
    ranked: list[tuple[int, Excerpt]] = []
    for done, path in enumerate(paths):
        if time.monotonic() > deadline or len(counts) > _MOST_FILES_HIT:
            notes.append(f"The search stopped with {len(paths) - done:,} files to go. Narrow it.")
            break
        if matches(content := repository.content(path).replace(b"\r\n", b"\n")):
            rows = content.removesuffix(b"\n").split(b"\n")
            found = [at for at, row in enumerate(rows) if matches(row)]
            counts[path] = len(found)
            lines = (Excerpt(path, at + 1, lines_of(rows[at] + b"\n")) for at in found[:_MOST_HITS])
            ranked += enumerate(lines)
    # One line of every file comes before any file's second, so that no caller is crowded out.
    hits = [hit for _, hit in sorted(ranked)[:_MOST_HITS]]
    hits = sorted(hits[: len(_fitting((hit.as_hit for hit in hits), tokens // 2))])
    if more := counts - Counter(hit.path for hit in hits):
        listed = [f"{path} ({count:,})" for path, count in more.items()]
        notes.append(f"More matching lines, by file:\n{_as_many_as_fit(listed, tokens // 4)}")
    if unread := sum(is_under(each, folder) for each in _unsearched(repository)):
        notes.append(f"Files that were left out of the snapshot, and not searched: {unread:,}.")
    shown = [hit.as_hit for hit in hits] or ["No line matches."]
    return Shown("\n".join([*shown, *notes]), hits)


def _matcher(wanted: str) -> tuple[Callable[[bytes], object], list[str]]:
    """RE2 does not backtrack, so its time is in proportion to the text, whatever the pattern."""
    import re2

    options = re2.Options()
    options.log_errors, options.max_mem, options.never_capture = False, _PATTERN_BYTES, True
    try:
        return re2.compile(f"(?m){wanted}".encode(), options).search, []
    except re2.error:
        note = "That is no pattern in RE2's syntax, so it was sought as plain text."
        return lambda text: wanted.encode() in text, [note]


def git_log(repository: Repository, text: str, tokens: int) -> Shown:
    path, log = plain_path(text), repository.snapshot.log
    found = [each for each in log if not path or any(is_under(p, path) for p in each.paths)]
    if not found and not any(is_under(each, path) for each in repository.paths):
        raise _not_there(repository, path)
    rows = [
        f"{each.id[:12]} {each.date} {each.message}\nFiles: "
        + ", ".join([p for p in each.paths if is_under(p, path)][:_FILES_OF_A_COMMIT])
        for each in found[:_MOST_COMMITS]
    ]
    heading = f"Of the latest {len(log):,} commits, {len(found):,} touch {path or 'any file'}."
    return Shown("\n\n".join([heading, *_fitting(rows, tokens)]))


def _with_facts(repository: Repository, shown: Shown, step: StepContext) -> Found:
    citable = [each for each in shown.citable if each.is_short]
    sources = [
        source_of(
            "document",
            each.path,
            "\n".join(each.lines),
            step.config.created,
            place=f"{each.place}, {repository.snapshot.version_of(each.path)}",
        )
        for each in citable
    ]
    facts = [
        Fact(
            claim=" ".join(each.text.split()),
            quotation=each.text,
            origin=each.origin,
            start=0,
            figures=stated_figures(each.text),
            looked_up=True,
            rank=LOOKED_UP_RANK,
        )
        for each in sources
    ]
    # A search's lines would otherwise be shown twice.
    twice = {each.as_hit for each in citable}
    rest = [row for row in shown.text.split("\n") if row not in twice]
    return Found(facts, sources, "\n".join(rest))


def _left_out(repository: Repository) -> dict[str, str]:
    omitted = repository.snapshot.left_out.items()
    return {path: f"left out as {OMISSIONS[why]}" for why, paths in omitted for path in paths}


def _unsearched(repository: Repository) -> list[str]:
    omitted = repository.snapshot.left_out.items()
    return [path for why, paths in omitted if why not in ("binary", "link") for path in paths]


def _not_there(repository: Repository, path: str) -> Refused:
    if why := _left_out(repository).get(path):
        return Refused(f"{path} was {why}.")
    if any(is_under(each, path) for each in repository.paths):
        return Refused(f"{path or 'That'} is a folder. Use list_files.")
    like = named_paths(f"`{path.rpartition('/')[2]}`", repository.paths)
    hint = f"Did you mean {like[0]}?" if like else "Give a path from its root, with no revision."
    return Refused(f"The repository's snapshot has no {path}. {hint}")


def _cut(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}… (cut)"


def _fitting(rows: Iterable[str], tokens: int) -> list[str]:
    """Returns the first rows that fit, and one at least."""
    kept: list[str] = []
    for row in rows:
        if (tokens := tokens - count_tokens(row)) < 0 and kept:
            break
        kept.append(row)
    return kept


def _as_many_as_fit(rows: Sequence[str], tokens: int) -> str:
    kept = _fitting(rows, tokens)
    return "\n".join([*kept, *[f"({len(rows) - len(kept):,} more)"] * (len(kept) < len(rows))])
