"""Reads the decisions in a git range, as questions for the tribunal."""

import re
from dataclasses import dataclass
from pathlib import Path

from autodecision.errors import BadInput
from autodecision.protocols.git import PLAIN_DIFF, read_git
from autodecision.schemas.tribunal import TribunalQuestion

MAX_COMMITS = 50
_MESSAGE_BYTES = 4000
_DIFF_BYTES = 12_000
_STATED = re.compile(r"^[-* ]*Deci(?:sion|ded): *(\S.*)", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class CommitDecision:
    commit: str
    decision: str
    question: TribunalQuestion


def decisions_in(revisions: str, repository: Path) -> list[CommitDecision]:
    """Returns each commit's `Decision:` lines, or else its subject, the oldest first."""
    # A...B would also list what A has gained since the merge base.
    listing = ["rev-list", "--no-merges", "--right-only", "--abbrev-commit"]
    listing.append(f"--max-count={MAX_COMMITS + 1}")
    commits = read_git(repository, *listing, "--end-of-options", revisions, "--").split()
    if len(commits) > MAX_COMMITS:
        raise BadInput(f"{revisions} holds over {MAX_COMMITS} commits. Give a shorter range.")
    return [each for commit in reversed(commits) for each in _decisions_of(commit, repository)]


def parent_of(commit: str, repository: Path) -> str:
    """Returns the commit itself if it is the first."""
    listed = read_git(repository, "rev-list", "--parents", "--max-count=1", commit, "--")
    itself, *parents = listed.split()
    return parents[0] if parents else itself


def newest_commit(revisions: str, repository: Path) -> str:
    """Returns the range's newest commit, which may be a merge."""
    newest = ["rev-list", "--right-only", "--topo-order", "--max-count=1", "--end-of-options"]
    return read_git(repository, *newest, revisions, "--")


def _decisions_of(commit: str, repository: Path) -> list[CommitDecision]:
    show = ["show", *PLAIN_DIFF, commit]
    message = read_git(repository, *show, "--no-patch", "--format=%B", most=_MESSAGE_BYTES)
    diff = read_git(repository, *show, "--stat", "--patch", "--format=", most=_DIFF_BYTES)
    parts = {"The commit's message": message, "Its changes": diff}
    context = "\n".join(f"{title}:\n{_fenced(text)}" for title, text in parts.items() if text)
    return [
        CommitDecision(
            commit,
            decision,
            TribunalQuestion(question=f"Should this decision stand: {decision}?", context=context),
        )
        for decision in _STATED.findall(message) or message.splitlines()[:1] or ["(no message)"]
    ]


def _fenced(text: str) -> str:
    """Fences the text. Its own ``` lines are changed, or the screen would end the fence there."""
    text = re.sub(r"(?m)^```", "~~~", text)
    fence = max(["``", *re.findall("`+", text)], key=len) + "`"
    return f"{fence}\n{text}\n{fence}"
