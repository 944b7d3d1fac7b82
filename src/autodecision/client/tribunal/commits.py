"""The decisions in a git range, as questions for the tribunal."""

import re
from dataclasses import dataclass
from pathlib import Path

from autodecision.client.git import read_git
from autodecision.errors import BadInput
from autodecision.schemas.tribunal import TribunalQuestion

MAX_COMMITS = 50
MAX_RULES = 30_000
_MESSAGE_BYTES = 4000
_DIFF_BYTES = 12_000
_STATED = re.compile(r"^[-* ]*Deci(?:sion|ded): *(\S.*)", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class CommitDecision:
    commit: str
    decision: str
    question: TribunalQuestion


def decisions_in(revisions: str, repository: Path, rules: str) -> list[CommitDecision]:
    """A commit's `Decision:` lines or, where it has none, its subject. Oldest first."""
    if len(rules) > MAX_RULES:
        raise BadInput(f"The rules are over the limit of {MAX_RULES:,} characters.")
    # A...B would also list what A has gained since the merge base.
    listing = ["rev-list", "--no-merges", "--right-only", "--abbrev-commit"]
    listing.append(f"--max-count={MAX_COMMITS + 1}")
    commits = read_git(repository, *listing, "--end-of-options", revisions, "--").split()
    if len(commits) > MAX_COMMITS:
        raise BadInput(f"{revisions} holds over {MAX_COMMITS} commits. Give a shorter range.")
    return [each for commit in reversed(commits) for each in _of(commit, repository, rules)]


def _of(commit: str, repository: Path, rules: str) -> list[CommitDecision]:
    show = ["show", "--no-color", "--no-ext-diff", "--no-textconv", "--no-show-signature", commit]
    message = read_git(repository, *show, "--no-patch", "--format=%B", most=_MESSAGE_BYTES)
    diff = read_git(repository, *show, "--stat", "--patch", "--format=", most=_DIFF_BYTES)
    parts = {"The project's rules": rules, "The commit's message": message, "Its changes": diff}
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
    """The screen takes a line that starts with ``` for a fence. No line of a diff does."""
    text = re.sub(r"(?m)^```", "~~~", text)
    fence = max(["``", *re.findall("`+", text)], key=len) + "`"
    return f"{fence}\n{text}\n{fence}"
