"""Writing a result into the user's folders. A debate's is only ever added to what is there."""

import re
from collections.abc import Mapping
from pathlib import Path

from autodecision.decoding import read_text
from autodecision.errors import BadInput
from autodecision.publishing.outputs import write_files
from autodecision.reports.debate.document import saved_entry
from autodecision.schemas.consensus import BRIEF_COPY
from autodecision.schemas.debate import SAVED_IN, DebateResult, DecisionKind

_ADR = re.compile(r"ADR-(\d+).*\.md", re.IGNORECASE)
_ADR_FOLDERS = ("docs/adr", "docs/adrs", "docs/decisions", "doc/adr", "adr", "docs", ".")


def save_result(project: Path, result: DebateResult, kind: DecisionKind) -> Path:
    """The entry ends in a mark, by which a second attempt knows that the first got through."""
    mark = f"<!-- debate {result.created:%Y%m%dT%H%M%S.%f} -->\n"
    if kind == "technical":
        return _write_adr(project, result, mark)
    path = _inside(project, project / SAVED_IN[kind])
    before = path.read_bytes() if path.exists() else b""
    if not _is_marked(before, mark):
        gap = "" if not before else "\n" if before.endswith(b"\n") else "\n\n"
        with path.open("ab") as file:
            file.write(f"{gap}{saved_entry(result)}\n{mark}".encode())
    return path


def copy_out(folder: Path, files: Mapping[str, str], *, force: bool = False) -> Path:
    # The person's own brief often lies there, perhaps in another encoding than its copy.
    kept = [BRIEF_COPY] if holds_brief(folder, files.get(BRIEF_COPY)) else []
    new = {folder / name: text.encode() for name, text in files.items() if name not in kept}
    write_files(new, force=force)
    return folder


def holds_brief(folder: Path, brief: str | None) -> bool:
    try:
        return read_text(folder / BRIEF_COPY) == brief
    except BadInput:
        return False


def _write_adr(project: Path, result: DebateResult, mark: str) -> Path:
    """Beside the project's highest-numbered record."""
    records = {
        path: int(found[1])
        for folder in _ADR_FOLDERS
        for path in (project / folder).glob("*")
        if (found := _ADR.fullmatch(path.name))
    }
    for path in records:
        if path.is_file() and _is_marked(path.read_bytes(), mark):
            return path
    last = max(records, key=records.__getitem__, default=None)
    name = f"ADR-{records[last] + 1 if last else 1:03}"
    path = _inside(project, (last.parent if last else project) / f"{name}.md")
    write_files({path: f"{saved_entry(result, name)}\n{mark}".encode()})
    return path


def _is_marked(content: bytes, mark: str) -> bool:
    return mark.strip().encode() in content


def _inside(project: Path, path: Path) -> Path:
    if not path.resolve().is_relative_to(project.resolve()):
        raise BadInput(f"{path} is a link that leads out of the project.")
    return path
