"""A snapshot of a git repository, which the client stores with a run for its models to read."""

from typing import Literal

from autodecision.schemas.base import File, Record, Stored

Omission = Literal["binary", "too large", "link", "submodule", "filtered", "unreadable", "no room"]
OMISSIONS: dict[Omission, str] = {
    "binary": "binary",
    "too large": "over the size limit for one file",
    "link": "a symbolic link",
    "submodule": "a submodule",
    "filtered": "changed, and behind a git filter",
    "unreadable": "unreadable, or not fetched",
    "no room": "beyond the size limit for the snapshot",
}
_SHORT_ID, _EXAMPLES = 12, 3


def in_commit(commit: str, *, uncommitted: bool = False) -> str:
    """Returns the words that pin a citation to its version."""
    return f"{'uncommitted, on top of ' * uncommitted}commit {commit[:_SHORT_ID]}"


class LoggedCommit(Record):
    id: str
    date: str
    message: str
    paths: list[str]


class Snapshot(Stored):
    """What the snapshot holds and lacks. Paths are from the repository's root."""

    commit: str
    files: int
    uncommitted: list[str] = []
    """The files that were taken from the working tree, since they differ from the commit."""
    named: list[str] = []
    """The files that the brief names, which are attached to the run."""
    left_out: dict[Omission, list[str]] = {}
    log: list[LoggedCommit] = []
    """The latest commits, the newest first."""

    def version_of(self, path: str) -> str:
        return in_commit(self.commit, uncommitted=path in self.uncommitted)

    @property
    def description(self) -> str:
        changed = f", {len(self.uncommitted):,} with uncommitted changes" * bool(self.uncommitted)
        files = f"{self.files:,} tracked file{'s' * (self.files != 1)}"
        return f"{files} at {in_commit(self.commit)}{changed}"

    @property
    def omissions(self) -> list[str]:
        """One sentence for each kind of file that was left out."""
        return [
            f"Left out as {OMISSIONS[why]}: {', '.join(paths[:_EXAMPLES])}"
            + (f" and {len(paths) - _EXAMPLES:,} more." if paths[_EXAMPLES:] else ".")
            for why, paths in self.left_out.items()
        ]


def attached_as(path: str) -> str:
    """Returns the name of the document that holds a named file."""
    return f"{path} (from the repository)"


SNAPSHOT = File("repository/snapshot.json", Snapshot)
SNAPSHOT_FILES = "repository/files.zip"
