"""Writing a run's result where the person asked for it, once."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from autodecision.client.deliberation.saving import copy_out, save_result
from autodecision.decoding import from_system, system_path
from autodecision.schemas.consensus import BRIEF_COPY, DECISION_MARKDOWN, TURN_LOG, ConsensusTerms
from autodecision.schemas.debate import DEBATE_RESULT, DebateTerms
from autodecision.schemas.handover import HANDOVER, Handover
from autodecision.schemas.runs import CONFIG, RunConfig
from autodecision.store.runs import RunFolder


async def expect_handover(home: Path, config: RunConfig) -> None:
    """Note that this home started the run. The paths in its terms mean nothing in any other."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    _mark(home, config).parent.mkdir(exist_ok=True)
    _mark(home, config).touch()


async def hand_over(folder: RunFolder, home: Path) -> Path | None:
    """Where it was written. None if that was done before, or never asked for in this home."""
    config = await folder.load(CONFIG)
    if not _mark(home, config).exists() or await folder.find(HANDOVER):
        return None
    if not (write := await _writer(folder, config)):
        return None

    def alone() -> Path:
        # `answer` and a `watch` in another terminal can get here at the same moment.
        with FileLock(home / "locks" / "handover.lock"):
            return write()

    path = await asyncio.to_thread(alone)
    return path if await folder.create(HANDOVER, Handover(path=from_system(str(path)))) else None


def _mark(home: Path, config: RunConfig) -> Path:
    # Outside the store and any archive. The seed tells the run from another of its name.
    return system_path(home / "handovers" / f"{config.name}.{config.seed}")


async def _writer(folder: RunFolder, config: RunConfig) -> Callable[[], Path] | None:
    if config.protocol == "debate":
        project = system_path(DebateTerms.model_validate(config.terms).save_folder)
        result = await folder.load(DEBATE_RESULT)
        kind = result.binding.kind if result.binding else "technical"
        return lambda: save_result(project, result, kind)
    terms = ConsensusTerms.model_validate(config.terms)
    if not (out := terms.out):
        return None
    turns = [path for path in await folder.paths("turns") if path.endswith(".md")]
    paths = [DECISION_MARKDOWN, BRIEF_COPY, TURN_LOG, *turns]
    files = {path: await folder.read_text(path) or "" for path in paths}
    return lambda: copy_out(Path(out), files, force=terms.force)
