"""Reads commits and diffs from a git repository, and lets git run no other program."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from autodecision.decoding import system_path, system_text
from autodecision.errors import BadInput

if TYPE_CHECKING:
    from autodecision.schemas.consensus import ReviewedChange

_SETTINGS = (
    # A person's own settings would drop a blank line's leading space, or files in other folders.
    *("core.quotePath=false", "diff.suppressBlankEmpty=false", "diff.relative=false"),
    # A repository's settings can name programs to run.
    *("core.fsmonitor=false", f"core.hooksPath={os.devnull}", "log.showSignature=false"),
    # These would write into it.
    *("diff.autoRefreshIndex=false", "core.splitIndex=false"),
)
# A partial clone would fetch what it lacks, by the program that its settings name.
_NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
PLAIN_DIFF = (
    *("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/"),
    *("--submodule=short", "--ignore-submodules=dirty"),
)
_COMMITS_LISTED, _SUBJECT_CHARACTERS = 50, 150
_MOST_LISTED_BYTES = 1 << 28


def read_git(
    repository: Path, *arguments: str, most: int = 10_000, subject: str = "that range"
) -> str:
    """Returns what git prints, up to `most` bytes: a commit can be of any size."""
    output = _run(repository, arguments, most, subject)
    text = output[:most].decode(errors="replace").strip("\n")
    return f"{text}\n(The rest is left out.)" if len(output) > most else text


def read_entries(
    repository: Path,
    *arguments: str,
    most: int = _MOST_LISTED_BYTES,
    variables: Mapping[str, str] | None = None,
) -> list[str]:
    """Returns the whole entries among the first `most` bytes that a command with `-z` prints."""
    output = _run(repository, arguments, most, "the repository", variables)
    return output.decode(errors="replace").split("\0")[:-1]


def object_sizes(repository: Path, commit: str) -> dict[str, int]:
    """Returns the sizes of a commit's objects by id, without those that a partial clone lacks."""
    present = ["rev-list", "--objects", "--no-walk", "--missing=allow-any", "--no-object-names"]
    with _started(repository, [*present, commit, "--"]) as ids:
        assert ids.stdout
        sizes = ["cat-file", "--batch-check=%(objectname) %(objectsize)", "--buffer"]
        with _started(repository, sizes, stdin=ids.stdout.fileno()) as git:
            rows = map(str.split, git.communicate()[0].decode().splitlines())
    return {name: int(size) for name, size in rows if size.isdigit()}


@contextmanager
def blob_reader(repository: Path) -> Iterator[Callable[[str], bytes | None]]:
    """Gives a function from a blob's id to its bytes as committed, or None if it is missing."""
    with _started(repository, ["cat-file", "--batch"], stdin=subprocess.PIPE) as git:

        def read(blob: str) -> bytes | None:
            assert git.stdin and git.stdout
            git.stdin.write(f"{blob}\n".encode())
            git.stdin.flush()
            size = git.stdout.readline().split()[2:]
            return git.stdout.read(int(size[0]) + 1)[:-1] if size else None

        yield read


def uncommitted_paths(repository: Path, commit: str) -> tuple[list[str], list[str]]:
    """Returns the tracked files that differ from the commit: the plain ones, and the filtered.

    A filter is a program, so it is not run. Without it, a file that is committed encrypted would
    be read in the clear.
    """
    command = ["diff", *PLAIN_DIFF, "--numstat", "--no-renames", "-z", commit, "--"]
    variables = _without_filters(repository)

    def changed(pathspec: str) -> list[str]:
        rows = read_entries(repository, *command, pathspec, variables=variables)
        return [row.split("\t", 2)[2] for row in rows]

    plain = changed(":(top,attr:!filter)")
    return plain, sorted(set(changed(":(top)")) - set(plain))


def read_change(repository: Path, revisions: str, most: int) -> "tuple[ReviewedChange, bytes]":
    """Returns what a range changed since its merge base, and git's exact diff of that.

    A single revision stands for the change from there to the working tree.
    """
    from autodecision.schemas.consensus import Commit, ReviewedChange

    start, end = _ends(repository, revisions)
    head = read_git(repository, "rev-parse", "--verify", f"{end or 'HEAD'}^{{commit}}")
    if not (base := read_git(repository, "merge-base", start, head)):
        raise BadInput(
            f"The two ends of {revisions} have no commit in common."
            " In a shallow clone, run: git fetch --unshallow"
        )
    compared = [base, head, "--"] if end else [base, "--", ":(top,attr:!filter)"]
    command = ["diff", *PLAIN_DIFF, "--stat", "--patch", *compared]
    diff = _run(repository, command, most, "that range", _without_filters(repository))
    if not diff:
        raise BadInput(f"The range {revisions} holds no change since its merge base.")
    if len(diff) > most:
        raise BadInput(f"The diff of {revisions} is over the limit of {most:,} bytes.")
    listing = [f"--max-count={_COMMITS_LISTED}", "--reverse"]
    layout = ["--encoding=UTF-8", f"--format=%H %<({_SUBJECT_CHARACTERS},trunc)%s"]
    log = read_git(repository, "log", *listing, *layout, f"{base}..{head}", "--", most=most)
    commits = (line.partition(" ") for line in log.split("\n") if line)
    change = ReviewedChange(
        revisions=revisions,
        base=base,
        head=head,
        working_tree=end is None,
        filtered=[] if end else uncommitted_paths(repository, base)[1],
        commit_count=int(read_git(repository, "rev-list", "--count", f"{base}..{head}", "--")),
        commits=[Commit(id=commit, subject=subject.strip()) for commit, _, subject in commits],
    )
    return change, diff


def _ends(repository: Path, revisions: str) -> tuple[str, str | None]:
    """Returns a range's start and end. The range is never read as an option or a path."""
    if revisions.strip() and not revisions.startswith("-") and revisions.isprintable():
        # git spells A..B as "B ^A", and A...B as "B A ^BASE". It repeats the "--" at the end.
        match read_git(repository, "rev-parse", revisions, "--").split()[:-1]:
            case [start]:
                return start.removeprefix("^"), None
            case [end, start, *_]:
                return start.removeprefix("^"), end
    raise BadInput(f"{revisions!r} is not a git range. Give one such as main..HEAD.")


def _without_filters(repository: Path) -> dict[str, str]:
    """Returns variables that switch off every filter. `-c` could not take a name with a "="."""
    keys = read_entries(repository, "config", "--list", "--name-only", "-z")
    filters = sorted({key.rpartition(".")[0] for key in keys if key.startswith("filter.")})
    off = [f"{each}.{key}" for each in filters for key in ("clean", "process", "required")]
    # The person's own variables of this kind stay, such as a `safe.directory` in CI.
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(off))}
    for number, key in enumerate(off, start=first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": ""}
    if any("\ufffd" in each for each in filters):
        raise BadInput("A git filter has a name that is not UTF-8, and cannot be switched off.")
    return variables


def _run(
    repository: Path,
    arguments: Sequence[str],
    most: int,
    subject: str,
    variables: Mapping[str, str] | None = None,
) -> bytes:
    """Stops at one byte over `most`."""
    # A pipe that nobody reads would fill with warnings, and git would wait for ever.
    with (
        tempfile.TemporaryFile() as errors,
        _started(repository, arguments, variables, stderr=errors.fileno()) as git,
    ):
        assert git.stdout
        output = git.stdout.read(most + 1)
        if len(output) > most:
            git.kill()
        elif git.wait():
            errors.seek(0)
            if complaint := errors.read().decode(errors="replace"):
                raise BadInput(f"git cannot read {subject}: {_cause(complaint)}")
    return output


def _cause(complaint: str) -> str:
    if "lazy fetching" in complaint or "promisor" in complaint:
        return "this partial clone lacks some files. Show the range once with git, to fetch them."
    return complaint.splitlines()[0]


@contextmanager
def _started(
    repository: Path,
    arguments: Sequence[str],
    variables: Mapping[str, str] | None = None,
    *,
    stdin: int = subprocess.DEVNULL,
    stderr: int = subprocess.DEVNULL,
) -> Iterator[subprocess.Popen[bytes]]:
    command = ["git", *(word for each in _SETTINGS for word in ("-c", each)), *arguments]
    given = {name: system_text(value) for name, value in (variables or {}).items()}
    try:
        with subprocess.Popen(
            list(map(system_text, command)),
            cwd=system_path(repository),
            env=os.environ | _NO_FETCHING | given,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
        ) as git:
            yield git
    except OSError as error:
        raise BadInput(f"git cannot be run in {repository}: {error.strerror}.") from None
