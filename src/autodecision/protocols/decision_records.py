"""Finds how a project keeps its architecture decision records, and what the next one is called."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from autodecision.analysis.text.names import slug
from autodecision.decoding import read_text, system_path
from autodecision.errors import BadInput

_FOLDERS = [
    f"{parent}{name}"
    for parent in ("docs/", "doc/", "docs/architecture/", "doc/architecture/", "")
    for name in ("adr", "adrs", "ADR", "decisions", "decision-records")
]
# Elsewhere a numbered file may be a chapter, so there its name must start with "ADR".
_SHARED_FOLDERS = ("docs", "doc", "docs/architecture", ".")
_NAME = re.compile(
    r"(?P<prefix>adr[-_ ]?)?(?:(?P<day>20\d\d-?\d\d-?\d\d)|(?P<number>\d{1,6}))"
    r"(?:(?P<gap>[-_ ]).+)?\.(?:md|markdown|rst|adoc)",
    re.IGNORECASE,
)
_TITLE = re.compile(r"^# +((?:ADR[-_ ]?)?)(\d+)([.:]? +(?:[-–—] +)?)", re.IGNORECASE | re.MULTILINE)
_HEADING = re.compile(r"^# ", re.MULTILINE)
_MOST_BYTES = 1 << 20


@dataclass(frozen=True)
class NextRecord:
    path: Path
    number: str
    """What its title begins with, such as "8. " or "ADR-008: "."""
    madr: bool = False
    front_matter: bool = False


def records_in(project: Path) -> dict[Path, re.Match[str]]:
    """Returns the project's records, each with the parts of its name."""
    own = _own_folders(project)
    return {
        path: name
        for folder in (*own, *(project / each for each in _SHARED_FOLDERS))
        for path in sorted(folder.glob("*"))
        if (name := _NAME.fullmatch(path.name)) and (name["prefix"] or folder in own)
        if path.is_file()
    }


def next_record(project: Path, title: str, day: date) -> NextRecord:
    """Follows the latest record in its folder, its name, its title and its template."""
    records = records_in(project)
    if not records:
        if folders := _own_folders(project):
            return NextRecord(folders[0] / system_path(f"0001-{slug(title)}.md"), "1. ")
        return NextRecord(project / "ADR-001.md", "ADR-001: ")
    # A record that lies in the root gives way to those in a folder, but its number is taken.
    last = max(records, key=lambda path: (path.parent != project, _number(records[path])))
    name, text = records[last], _text_of(last)
    number = 1 + max(int(each["number"] or 0) for each in records.values())
    if name["day"]:
        stem, begins = f"{day:%Y-%m-%d}" if "-" in name["day"] else f"{day:%Y%m%d}", ""
    else:
        stem = str(number).zfill(len(name["number"]))
        begins = "" if _HEADING.search(text) else f"ADR-{stem}: "
        if heading := _TITLE.search(text):
            begins = f"{heading[1]}{str(number).zfill(len(heading[2]))}{heading[3]}"
    gap = name["gap"] or ("-" if name["day"] else "")
    words = gap + slug(title).replace("-", gap) if gap else ""
    return NextRecord(
        last.parent / system_path(f"{name['prefix'] or ''}{stem}{words}.md"),
        begins,
        madr="# decision outcome" in text.lower(),
        front_matter=text.startswith("---\n") and "\nstatus:" in text.partition("\n---")[0],
    )


def _own_folders(project: Path) -> list[Path]:
    """`.adr-dir` is where adr-tools notes its folder."""
    stated = project / (_text_of(project / ".adr-dir").strip() or _FOLDERS[0])
    folders = [stated, *(project / each for each in _FOLDERS)]
    return [e for e in folders if e.is_dir() and e.resolve().is_relative_to(project.resolve())]


def _number(name: re.Match[str]) -> int:
    return int((name["day"] or name["number"]).replace("-", ""))


def _text_of(path: Path) -> str:
    with suppress(BadInput):
        return read_text(path, _MOST_BYTES)
    return ""
