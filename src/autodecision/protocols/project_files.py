"""Reads a project's own documents for a debate, and saves the debate's result among them."""

import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from autodecision.decoding import read_text
from autodecision.documents.prose import text_document
from autodecision.errors import BadInput
from autodecision.protocols.git import read_git
from autodecision.publishing.outputs import write_files
from autodecision.reports.debate import saved_entry
from autodecision.schemas.debate import (
    SAVED_IN,
    DebateResult,
    DecisionKind,
)
from autodecision.schemas.documents import Document

_PATTERNS = [
    "readme*",
    "biz.md",
    *(
        f"{folder}{subject}{rest}"
        for folder in ("", "doc/**/", "docs/**/")
        for subject in ("architecture", "product")
        for rest in ("", ".*", "-*", "_*", "/**")
    ),
]
_PROSE = ("", ".md", ".markdown", ".rst", ".txt", ".adoc")
_MOST_FILES, _MOST_BYTES, _COMMITS = 12, 1 << 20, 20
_ADR = re.compile(r"ADR-(\d+).*\.md", re.IGNORECASE)
_ADR_FOLDERS = ("docs/adr", "docs/adrs", "docs/decisions", "doc/adr", "adr", "docs", ".")


def read_project(project: Path, notify: Callable[[str], None]) -> list[Document]:
    if not project.is_dir():
        raise BadInput(f"The project {project} is not a folder.")
    names = sorted(
        (name for name in _not_ignored(project) if _is_own_prose(project, name)),
        key=lambda name: (name.count("/"), name),
    )
    if len(names) > _MOST_FILES:
        notify(f"Only {_MOST_FILES} of the project's {len(names)} documents are read.")
    texts = {}
    for name in names[:_MOST_FILES]:
        try:
            texts[name] = read_text(project / name, _MOST_BYTES)
        except BadInput as error:
            notify(f"Left out: {error}")
    with suppress(BadInput):  # There is no repository, or no commit yet.
        log = ["log", f"-{_COMMITS}", "--format=%as %s", "--", "."]
        texts["recent commits"] = read_git(project, *log)
    documents = [text_document(name, text) for name, text in texts.items() if text.strip()]
    if not documents:
        notify(f"{project} has no README, architecture or product document, and no commit.")
    return documents


def _not_ignored(project: Path) -> set[str]:
    try:
        return _listed(project)
    except BadInput:
        # Outside a repository a .gitignore still says what is private, and git can still read it.
        with tempfile.TemporaryDirectory() as empty:
            read_git(project, "init", "--quiet", "--bare", empty, subject="the project")
            return _listed(project, f"--git-dir={empty}", "--work-tree=.")


def _listed(project: Path, *options: str) -> set[str]:
    def files(*which: str) -> set[str]:
        command = [*options, "ls-files", "-z", "--exclude-standard"]
        patterns = [f":(icase,glob){pattern}" for pattern in _PATTERNS]
        found = read_git(
            project, *command, *which, "--", *patterns, most=_MOST_BYTES, subject="the project"
        )
        return set(found.split("\0")[:-1])

    # A file can be tracked and ignored at once.
    return files("--cached", "--others") - files("--cached", "--ignored")


def _is_own_prose(project: Path, name: str) -> bool:
    """Tells whether it is prose and no link, which could lead to an ignored or outside file."""
    path = project.resolve() / name
    return path.suffix.lower() in _PROSE and path.is_file() and path.resolve() == path


def save_result(project: Path, result: DebateResult, kind: DecisionKind) -> Path:
    """Writes the result into the project. A mark at its end keeps a retry from repeating it."""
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


def _write_adr(project: Path, result: DebateResult, mark: str) -> Path:
    """Writes the next decision record, beside the project's highest-numbered one."""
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
