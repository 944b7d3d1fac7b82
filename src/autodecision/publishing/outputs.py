"""Writes files for a person, and replaces only what the product wrote itself."""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from autodecision.decoding import system_path
from autodecision.errors import BadInput, FileInTheWay, StoreUnavailable
from autodecision.store.base import Store
from autodecision.store.files import write_whole
from autodecision.store.runs import RunFolder

WRITTEN = "written"


def check_free(path: Path, *, force: bool = False, own: Collection[str] = ()) -> None:
    """Raises if writing to `path` would lose anything but content whose hash is in `own`."""
    with _reporting(path):
        place = system_path(path)
        if place.is_dir():
            raise BadInput(f"{path} cannot be written: it is a folder.")
        if force:
            return
        if place.is_file() and place.stat().st_size:
            with place.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() not in own:
                    raise in_the_way(path)
        elif place.is_symlink() and not place.exists():
            raise in_the_way(path)


def write_files(
    files: Mapping[Path, bytes], *, force: bool = False, own: Collection[str] = ()
) -> None:
    """Writes all the files, or none if one would replace other content that is not ours."""
    for path, content in files.items():
        check_free(path, force=force, own={*own, _hash(content)})
    for path, content in files.items():
        with _reporting(path):
            place = system_path(path)
            place.parent.mkdir(parents=True, exist_ok=True)
            if place.exists() and not place.is_file():  # A pipe or a device, such as /dev/stdout.
                place.write_bytes(content)
            else:
                write_whole(Path(os.path.realpath(place)), content)


def in_the_way(place: object) -> FileInTheWay:
    return FileInTheWay(
        f"{place} exists, and may hold work that would be lost."
        " Choose another place, or add --force to replace it."
    )


@dataclass(frozen=True)
class Outputs:
    """The files that were written for one run or report, which it may therefore write again.

    Each leaves an empty mark in the store, named by the hash of its content. So no text is kept,
    and the marks still hold after the home or the person's folder has moved.
    """

    store: Store
    prefix: str

    @classmethod
    def of(cls, run: RunFolder) -> "Outputs":
        return cls(run.store, run.key(WRITTEN))

    async def write(self, files: Mapping[Path, bytes], *, force: bool = False) -> None:
        write_files(files, force=force, own=await self._marks())
        await self._mark(map(_place_hash, files))
        await self.remember(files.values())

    async def write_either(
        self, usual: Path, other: Path, content: bytes, *, force: bool = False
    ) -> Path:
        """Writes to `usual` unless that name is another's, and returns the path that it took."""
        marks = await self._marks()
        if _place_hash(usual) in marks:
            path = usual
        elif _place_hash(other) in marks:
            path = other
        else:
            path = usual if _claim(usual, {*marks, _hash(content)}) else other
        await self.write({path: content}, force=force)
        return path

    async def may_replace(self, found: bytes | None, content: bytes) -> bool:
        """Says whether a remote file that holds `found` may be replaced without loss."""
        return not found or found == content or _hash(found) in await self._marks()

    async def remember(self, contents: Iterable[bytes]) -> None:
        await self._mark(map(_hash, contents))

    async def _marks(self) -> set[str]:
        return set(await self.store.children(self.prefix))

    async def _mark(self, hashes: Iterable[str]) -> None:
        # Whoever may only read a store can still render from it. A repeat may then need --force.
        with suppress(StoreUnavailable):
            for each in hashes:
                await self.store.put(f"{self.prefix}/{each}", b"")


def _claim(path: Path, own: Collection[str]) -> bool:
    """Takes a free name. Of several runs that want it at the same moment, only one gets it."""
    place = system_path(path)
    with _reporting(path):
        try:
            place.touch(exist_ok=False)
        except FileExistsError:
            return place.is_file() and _hash(place.read_bytes()) in own
    return True


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _place_hash(path: Path) -> str:
    return f"at-{_hash(os.fsencode(os.path.realpath(system_path(path))))}"


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from None
