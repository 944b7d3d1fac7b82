"""Reads a project's own documents for a debate, and saves the debate's result among them."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from autodecision.decoding import read_text
from autodecision.documents.prose import text_document
from autodecision.errors import BadInput
from autodecision.protocols.decision_records import next_record, records_in
from autodecision.protocols.git import read_git
from autodecision.publishing.outputs import write_files
from autodecision.reports.debate import decision_record, decision_title, saved_entry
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


def read_project(project: Path, notify: Callable[[str], None]) -> list[Document]:
    if not project.is_dir():
        raise BadInput(f"The project {project} is not a folder.")
    names = sorted(
        (name for name in _not_private(project) if _is_own_prose(project, name)),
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


def _not_private(project: Path) -> set[str]:
    """Returns tracked files only, unless git tracks nothing in this folder."""

    def files(*which: str, options: Sequence[str] = ()) -> set[str]:
        command = [*options, "ls-files", "-z", "--exclude-standard"]
        patterns = [f":(icase,glob){pattern}" for pattern in _PATTERNS]
        found = read_git(
            project, *command, *which, "--", *patterns, most=_MOST_BYTES, subject="the project"
        )
        return set(found.split("\0")[:-1])

    with suppress(BadInput):
        if not read_git(project, "ls-files", most=1):
            return files("--others")
        # A file can be tracked and ignored at once.
        return files("--cached") - files("--cached", "--ignored")
    # Outside a repository a .gitignore still says what is private, and git can still read it.
    with tempfile.TemporaryDirectory() as empty:
        read_git(project, "init", "--quiet", "--bare", empty, subject="the project")
        return files("--others", options=[f"--git-dir={empty}", "--work-tree=."])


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
    for path in records_in(project):
        if _is_marked(path.read_bytes(), mark):
            return path
    new = next_record(project, decision_title(result), result.created.date())
    text = decision_record(result, new.number, madr=new.madr, front_matter=new.front_matter)
    write_files({_inside(project, new.path): f"{text}\n{mark}".encode()})
    return new.path


def _is_marked(content: bytes, mark: str) -> bool:
    return mark.strip().encode() in content


def _inside(project: Path, path: Path) -> Path:
    if not path.resolve().is_relative_to(project.resolve()):
        raise BadInput(f"{path} is a link that leads out of the project.")
    return path
