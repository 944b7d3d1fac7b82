"""The store in a local folder.

Small reads and writes happen on the event loop, where they cost less than a hand-over to a thread.
Only the wait for the disk uses one.
"""

import asyncio
import itertools
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

from autodecision.decoding import from_system, system_text
from autodecision.errors import StoreUnavailable
from autodecision.store.base import check_key

_PARTIAL = ".partial-"
# Containers that share a folder also share PIDs. The PID still tells forked processes apart.
_DRAFT = f"{_PARTIAL}{os.urandom(8).hex()}-"
_writes = itertools.count()


class FolderStore:
    def __init__(self, root: Path, *, remake: bool = False) -> None:
        self._root = system_text(str(root))
        # A worker whose home was moved must neither make it again nor take its runs for missing.
        self._must_exist = not remake and os.path.isdir(self._root)

    def location(self, key: str) -> str:
        return from_system(self._path(key))

    def _path(self, key: str) -> str:
        return f"{self._root}/{system_text(check_key(key))}"

    async def get(self, key: str) -> bytes | None:
        try:
            with open(self._path(key), "rb", buffering=0) as file:
                return file.read()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            self._check_root()
            return None
        except OSError as error:
            raise self._unavailable(error) from None

    async def put(self, key: str, data: bytes) -> None:
        path = self._path(key)
        async with self._on_disk(path, data) as draft:
            os.replace(draft, path)

    async def create(self, key: str, data: bytes) -> bool:
        path = self._path(key)
        async with self._on_disk(path, data) as draft:
            try:
                os.link(draft, path)
            except FileExistsError:
                return False
        return True

    async def delete(self, key: str) -> None:
        with self._reporting(), suppress(FileNotFoundError):
            os.unlink(self._path(key))

    async def children(self, prefix: str) -> list[str]:
        with self._reporting():
            try:
                names = os.listdir(self._path(prefix))
            except (FileNotFoundError, NotADirectoryError):
                return []
        return sorted(from_system(name) for name in names if not name.startswith(_PARTIAL))

    async def prune(self, prefix: str) -> None:
        for folder, _, _ in os.walk(self._path(prefix), topdown=False):
            with suppress(OSError):  # It is not empty.
                os.rmdir(folder)

    async def walk(self, prefix: str, *, drafts: bool = False) -> list[str]:
        top = self._path(prefix)

        def on_error(error: OSError) -> None:
            if not isinstance(error, FileNotFoundError | NotADirectoryError):
                raise self._unavailable(error)

        return sorted(
            from_system(f"{folder}/{name}"[len(top) + 1 :]).replace(os.sep, "/")
            for folder, _, names in os.walk(top, onerror=on_error)
            for name in names
            if drafts or not name.startswith(_PARTIAL)
        )

    @asynccontextmanager
    async def _on_disk(self, path: str, data: bytes) -> AsyncIterator[str]:
        """Gives a draft that has reached the disk, so that a power cut leaves no empty file."""
        with self._reporting():
            draft, descriptor = self._draft(path, data)
            try:
                try:
                    if data:
                        await asyncio.get_running_loop().run_in_executor(None, os.fsync, descriptor)
                finally:
                    os.close(descriptor)
                yield draft
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(draft)

    def _check_root(self) -> None:
        if self._must_exist and not os.path.isdir(self._root):
            raise StoreUnavailable(f"{self._root} was moved or deleted.")

    def _draft(self, path: str, data: bytes) -> tuple[str, int]:
        """Returns a file beside `path` that holds `data`, and its open descriptor."""
        folder = path.rpartition("/")[0]
        draft = f"{folder}/{_DRAFT}{os.getpid()}-{next(_writes)}"
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        try:
            descriptor = os.open(draft, flags, 0o666)
        except FileNotFoundError:
            self._check_root()
            os.makedirs(self._root, mode=0o700, exist_ok=True)
            os.makedirs(folder, exist_ok=True)
            descriptor = os.open(draft, flags, 0o666)
        try:
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(descriptor, rest) :]
        except OSError:
            os.close(descriptor)
            os.unlink(draft)
            raise
        return draft, descriptor

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._unavailable(error) from None

    def _unavailable(self, error: OSError) -> StoreUnavailable:
        return StoreUnavailable(f"{self._root} cannot be used: {error.strerror}.")
