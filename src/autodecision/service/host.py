"""This machine's file locks, cores, loopback ports and paths, as the local service uses them."""

import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

LOOPBACK = "127.0.0.1"

_POLL_SECONDS = 0.02


@asynccontextmanager
async def locked(path: Path) -> AsyncIterator[None]:
    """Excludes other processes and other tasks. The lock of a killed holder comes free."""
    from filelock import AsyncFileLock

    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = AsyncFileLock(path, run_in_executor=False)
    async with await lock.acquire(poll_interval=_POLL_SECONDS):
        yield


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # A container sees all of its host's cores, and may use only a share.
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores or 1, quota // period)
    return cores or 1


def free_port(preferred: int = 0) -> int:
    """Returns a loopback port that nothing listens on: the preferred one if possible."""
    try:
        with socket.create_server((LOOPBACK, preferred)) as listener:
            return int(listener.getsockname()[1])
    except OSError:
        if not preferred:
            raise
    return free_port()


def listens(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((LOOPBACK, port)) == 0


def is_same_place(one: str | Path, other: str | Path) -> bool:
    try:
        return os.path.samefile(one, other)
    except OSError:
        return False
