"""`consensus`: two models, one decision."""

from pathlib import Path

from autodecision.cli.flags import RunFlags
from autodecision.cli.launch import launch
from autodecision.schemas.consensus import Consensus


async def consensus(
    brief: Path,
    /,
    *,
    diff: str | None = None,
    no_repository: bool = False,
    first: str | None = None,
    max_turns: int | None = None,
    out: Path | None = None,
    force: bool = False,
    judge: bool = False,
    judge_model: str | None = None,
    claude_model: str | None = None,
    codex_model: str | None = None,
    changed: str | None = None,
    flags: RunFlags = RunFlags(),
) -> int:
    """Two models work toward one decision. Exit 0 is agreed or judged, 2 unresolved.

    Example: autodecision consensus review.md --diff main..HEAD --judge

    Parameters
    ----------
    brief
        A file with the question, material, constraints, options, success criteria and evidence.
    diff
        A git range to review. The models get what changed since its merge base.
    no_repository
        Keep the repository from the models. Otherwise they can read its tracked files.
    first
        Who speaks first after the openings: 1, 2 or a provider's name.
    max_turns
        10 by default, both openings included; at least 2.
    out
        Also write DECISION.md, brief.md, log.md and turns/ into this folder.
    force
        Replace those files if the folder has them.
    judge
        If the sides do not agree, let a fresh call decide.
    judge_model
        PROVIDER:NAME of the judge. Implies --judge.
    claude_model
        Short for --model anthropic:NAME.
    codex_model
        Short for --model openai:NAME.
    changed
        What is new since a run on nearly the same brief.
    """
    return await launch(
        Consensus,
        flags,
        brief=brief,
        diff=diff,
        no_repository=no_repository,
        first=first,
        max_turns=max_turns,
        out=out,
        force=force,
        judge=judge,
        judge_model=judge_model,
        claude_model=claude_model,
        codex_model=codex_model,
        changed=changed,
    )
