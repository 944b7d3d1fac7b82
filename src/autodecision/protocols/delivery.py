"""Writes a run's result into the person's own folders, where its protocol has a `delivery`.

A worker may be on another machine, so a client does this: once, in the home that started the run.
"""

import asyncio
from pathlib import Path

from autodecision.decoding import from_system, system_path
from autodecision.registry import find_protocol
from autodecision.schemas.delivery import DELIVERY, Delivery
from autodecision.schemas.runs import CONFIG, RunConfig, RunState
from autodecision.store.runs import RunFolder

_MARKS = "handovers"


def expect_delivery(home: Path, config: RunConfig) -> None:
    """Notes that this home started the run. The paths in its terms mean nothing in any other."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    _mark(home, config).parent.mkdir(exist_ok=True)
    _mark(home, config).touch()


async def deliver_once(folder: RunFolder, state: RunState, home: Path) -> Path | None:
    """Returns where it wrote, or None if nothing is due in this home or it was written before."""
    # This spares most commands the reading of the configuration and the import of the protocol.
    if not any(_is_mark_of(path, state.name) for path in home.glob(f"{_MARKS}/*")):
        return None
    config, spec = await folder.load(CONFIG), find_protocol(state.protocol)
    if not _mark(home, config).exists() or await folder.find(DELIVERY):
        return None
    if not (spec and spec.delivery and (write := await spec.delivery(folder, state))):
        return None

    def write_alone() -> Path:
        from filelock import FileLock

        # `answer` and a `watch` in another terminal can get here at the same moment.
        with FileLock(home / "locks" / "handover.lock"):
            return write()

    path = await asyncio.to_thread(write_alone)
    return path if await folder.create(DELIVERY, Delivery(path=from_system(str(path)))) else None


def _mark(home: Path, config: RunConfig) -> Path:
    # It lies outside the store and any archive. The seed tells the run from another of its name.
    return system_path(home / _MARKS / f"{config.name}.{config.seed}")


def _is_mark_of(path: Path, run: str) -> bool:
    return from_system(path.stem) == run
