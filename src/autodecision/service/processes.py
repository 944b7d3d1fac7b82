"""Starts, records and stops processes that outlive the command that started them."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import psutil

from autodecision.errors import ServiceUnavailable
from autodecision.logs import redact
from autodecision.service.host import is_same_place
from autodecision.store.files import write_whole

_POLL_SECONDS = 0.02
_LONGEST_LOG = 20_000_000
_WATCHDOG = Path(__file__).with_name("watchdog.py")
_EXITING_FLAGS = 0x404  # Linux's PF_EXITING and PF_SIGNALED.


@dataclass(frozen=True)
class Started:
    """The record of a process. Its birth tells it from a later process with the same pid."""

    pid: int
    birth: float
    details: dict[str, Any]

    @property
    def alive(self) -> bool:
        """Is False from the moment of a kill, although a large process takes a while to end."""
        return self.exists and not _is_ending(self.pid)

    @property
    def exists(self) -> bool:
        """Is True as long as the process may hold its ports and files."""
        birth = _birth(self.pid) if self.pid else None
        return birth is not None and abs(birth - self.birth) < 0.005

    def environment(self) -> dict[str, str]:
        """Returns the variables that the process was started with; none once it has ended."""
        with suppress(psutil.Error):
            return psutil.Process(self.pid).environ() if self.alive else {}
        return {}


@dataclass(frozen=True)
class Daemon:
    """One named process, with its record and its log in `folder`. Start and stop it `locked`."""

    folder: Path
    name: str

    @property
    def log(self) -> Path:
        return self.folder / f"{self.name}.log"

    @property
    def _record(self) -> Path:
        return self.folder / f"{self.name}.json"

    def last(self) -> Started | None:
        """Returns the latest start, whether or not that process lives.

        A record that came with a copy of the home names the original's process. It gets no pid.
        """
        try:
            started = Started(**json.loads(self._record.read_bytes()))
        except (OSError, ValueError, TypeError):
            return None
        return replace(started, pid=0) if self._works_elsewhere(started) else started

    def began_here(self, started: Started) -> bool:
        """Returns False if the home was copied or moved since the process started."""
        if folder := started.details.get("folder"):
            return is_same_place(folder, self.folder)
        with suppress(psutil.Error):  # Format 1 recorded no folder.
            words = psutil.Process(started.pid).cmdline() if started.alive else []
            return any(is_same_place(os.path.dirname(word), self.folder) for word in words)
        return False

    def running(self) -> Started | None:
        started = self.last()
        return started if started and started.alive else None

    def start(
        self, command: Sequence[str | Path], environment: Mapping[str, str], **details: Any
    ) -> Started:
        """Starts the process apart from this terminal.

        `details` go on disk, so must hold no key.
        """
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.log.exists() and self.log.stat().st_size > _LONGEST_LOG:
            self.log.replace(self.log.with_suffix(".log.1"))
        with self.log.open("ab") as log, _lifeline() as (watched, held):
            try:
                child = subprocess.Popen(
                    command,
                    env=environment,
                    cwd=self.folder,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=held,
                    start_new_session=True,
                    creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
                )
            except OSError as error:
                raise ServiceUnavailable(f"{command[0]} cannot be run: {error.strerror}.") from None
            _reap(child)
            try:
                details["folder"] = str(self.folder)
                started = self._write(Started(child.pid, _birth(child.pid) or 0, details))
                if held:
                    self._guard(child.pid, watched)
            except OSError:
                child.kill()  # Without a record, nothing could stop it later.
                raise
        return started

    def amend(self, started: Started, **details: Any) -> Started:
        return self._write(Started(started.pid, started.birth, started.details | details))

    async def until(self, ready: Callable[[], bool], seconds: float = 90) -> None:
        """Waits for a start to complete. If it does not, the error quotes the end of the log."""
        deadline = time.monotonic() + seconds
        while not ready():
            if not self.running() or time.monotonic() > deadline:
                await self.stop(grace=0)
                raise ServiceUnavailable(
                    f"The {self.name} process did not start: {self._last_words()} See {self.log}"
                )
            await asyncio.sleep(_POLL_SECONDS)

    def ask_to_drain(self) -> None:
        """Sends SIGTERM once only, because a worker takes a second one for a kill."""
        if (started := self.running()) and not started.details.get("draining"):
            with suppress(psutil.NoSuchProcess):
                psutil.Process(started.pid).terminate()
            with suppress(OSError):
                self.amend(started, draining=True)

    def retire(self) -> None:
        """Lets it drain under a record of its own, so that another can start under this name."""
        for each in self.retired():
            if not each.running():
                each.forget()
        self.ask_to_drain()
        if started := self.running():
            Daemon(self.folder, f"{self.name}-{started.pid}")._write(started)

    def retired(self) -> list["Daemon"]:
        return [Daemon(self.folder, path.stem) for path in self.folder.glob(f"{self.name}-*.json")]

    def forget(self) -> None:
        self._record.unlink(missing_ok=True)

    async def stop(self, grace: float = 10, *, alone: bool = False) -> bool:
        """Asks the process to end, and kills it after `grace` seconds.

        Returns False if none was running. With `alone`, the processes that it started go on.
        """
        started = self.last()
        if started is None:
            return False
        if not started.alive:
            await _ending(started, 10)
            return False
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(started.pid)
            family = [process] if alone else [process, *process.children(recursive=True)]
            process.terminate()
            await _ending(started, grace)
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            await _ending(started, 10)
        return True

    def _works_elsewhere(self, started: Started) -> bool:
        # The working directory follows a folder that is moved, and not a copy of it.
        try:
            return started.alive and not is_same_place(
                psutil.Process(started.pid).cwd(), self.folder
            )
        except psutil.Error:
            return not self.began_here(started)

    def _guard(self, pid: int, lifeline: int) -> None:
        watched = map(str, (pid, self.folder, self.folder.stat().st_ino))
        watchdog = subprocess.Popen(
            [sys.executable, "-I", "-S", _WATCHDOG, *watched],
            env={},
            cwd=self.folder.anchor,
            stdin=lifeline,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        _reap(watchdog)

    def _write(self, started: Started) -> Started:
        write_whole(self._record, json.dumps(asdict(started)).encode())
        return started

    def _last_words(self) -> str:
        lines = self.log.read_bytes()[-2000:].decode(errors="replace").strip().splitlines()
        return redact(lines[-1])[:300] if lines else "its log is empty."


@contextmanager
def _lifeline() -> Iterator[tuple[int, tuple[int, ...]]]:
    """Gives a pipe's end for a watchdog, and the descriptors that the watched process must hold."""
    watched, held = os.pipe()
    try:
        # Windows needs no watchdog: it refuses to move or delete a working directory.
        yield watched, () if sys.platform == "win32" else (held,)
    finally:
        os.close(watched)
        os.close(held)


def _reap(child: "subprocess.Popen[bytes]") -> None:
    """Waits for the child in a thread, or a caller that lives long would collect zombies."""
    threading.Thread(target=child.wait, daemon=True).start()


def _stat(pid: int) -> list[bytes]:
    """Returns the fields of Linux's /proc/PID/stat, from the third on."""
    with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
        return file.read().rpartition(b")")[2].split()


def _is_ending(pid: int) -> bool:
    if sys.platform != "linux":
        return False
    try:
        fields = _stat(pid)
        flags, pending = int(fields[6]), int(fields[28])
    except (OSError, IndexError):
        return True
    return bool(flags & _EXITING_FLAGS or pending >> (signal.SIGKILL - 1) & 1)


def _birth(pid: int) -> float | None:
    """Returns when the process began, or None if it has ended."""
    try:
        if sys.platform == "linux":
            # Counted from the boot, because psutil's figure moves whenever the clock is set.
            state, *fields = _stat(pid)
            # It shows as a zombie once its first thread has ended, while others may go on.
            ended = state in b"ZX" and int(fields[16]) <= 1
            return None if ended else int(fields[18]) / os.sysconf("SC_CLK_TCK")
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else process.create_time()
    except (OSError, ValueError, psutil.Error):
        return None


async def _ending(started: Started, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while started.exists and time.monotonic() < deadline:
        await asyncio.sleep(_POLL_SECONDS)
