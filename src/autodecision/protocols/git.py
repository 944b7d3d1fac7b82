"""Reads commits and diffs from a git repository."""

import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from autodecision.decoding import system_path, system_text
from autodecision.errors import BadInput

if TYPE_CHECKING:
    from autodecision.schemas.consensus import ReviewedChange

# A person's own settings would drop a blank line's leading space, or files in other folders.
_SETTINGS = ("core.quotePath=false", "diff.suppressBlankEmpty=false", "diff.relative=false")
_PLAIN_PATCH = ("--no-color", "--no-ext-diff", "--no-textconv", "--stat", "--patch")
_COMMITS_LISTED, _SUBJECT_CHARACTERS = 50, 150


def read_git(
    repository: Path, *arguments: str, most: int = 10_000, subject: str = "that range"
) -> str:
    """Returns what git prints, up to `most` bytes: a commit can be of any size."""
    output = _run(repository, arguments, most, subject)
    text = output[:most].decode(errors="replace").strip("\n")
    return f"{text}\n(The rest is left out.)" if len(output) > most else text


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
    compared = [base, head] if end else [base]
    diff = _run(repository, ["diff", *_PLAIN_PATCH, *compared, "--"], most, "that range")
    if not diff:
        raise BadInput(f"The range {revisions} holds no change since its merge base.")
    if len(diff) > most:
        raise BadInput(f"The diff of {revisions} is over the limit of {most:,} bytes.")
    listing = [f"--max-count={_COMMITS_LISTED}", "--reverse", "--no-show-signature"]
    layout = ["--encoding=UTF-8", f"--format=%H %<({_SUBJECT_CHARACTERS},trunc)%s"]
    log = read_git(repository, "log", *listing, *layout, f"{base}..{head}", "--", most=most)
    commits = (line.partition(" ") for line in log.split("\n") if line)
    change = ReviewedChange(
        revisions=revisions,
        base=base,
        head=head,
        working_tree=end is None,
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


def _run(repository: Path, arguments: Sequence[str], most: int, subject: str) -> bytes:
    """Stops at one byte over `most`."""
    command = ["git", *(word for each in _SETTINGS for word in ("-c", each)), *arguments]
    pipe = subprocess.PIPE
    try:
        with subprocess.Popen(
            list(map(system_text, command)), cwd=system_path(repository), stdout=pipe, stderr=pipe
        ) as git:
            assert git.stdout and git.stderr
            output = git.stdout.read(most + 1)
            if len(output) > most:
                git.kill()
            elif (complaint := git.stderr.read().decode(errors="replace")) and git.wait():
                raise BadInput(f"git cannot read {subject}: {complaint.splitlines()[0]}")
    except OSError as error:
        raise BadInput(f"git cannot be run in {repository}: {error.strerror}.") from None
    return output
