"""The one small interface to stored files."""

from pathlib import Path
from typing import Protocol

from autodecision.errors import BadInput
from autodecision.settings import Settings

_NO_NAMES = frozenset(("", ".", ".."))


class Store(Protocol):
    """Holds files under relative paths with `/`. A reader sees a whole file or none.

    Every method raises `StoreUnavailable` when the store cannot be used.
    """

    async def get(self, key: str) -> bytes | None: ...

    async def put(self, key: str, data: bytes) -> None:
        """Writes durably."""

    async def create(self, key: str, data: bytes) -> bool:
        """Writes durably unless the key exists. Of several writers, exactly one gets True."""

    async def delete(self, key: str) -> None: ...

    async def children(self, prefix: str) -> list[str]:
        """Returns the sorted names of the files and folders directly under `prefix`."""

    async def walk(self, prefix: str, *, drafts: bool = False) -> list[str]:
        """Returns the sorted paths of all files, from `prefix`. `drafts` adds unfinished ones."""

    async def prune(self, prefix: str) -> None:
        """Removes the empty folders at and under `prefix`."""

    def location(self, key: str) -> str:
        """Returns the path or URL that a person would use."""


def check_key(key: str) -> str:
    """Raises for a key that could lead out of the store."""
    if "\\" in key or "\0" in key or not _NO_NAMES.isdisjoint(key.split("/")):
        raise BadInput(f"{key!r} cannot name a stored file.")
    return key


def open_store(settings: Settings, *, remake: bool = False) -> Store:
    """Opens the store. A folder that vanishes later is an error, unless it may be made again."""
    if settings.store and "://" in settings.store:
        if not settings.store.startswith("s3://"):
            raise BadInput("The setting `store` takes a folder or s3://BUCKET/PREFIX.")
        from autodecision.store.bucket import BucketStore

        return BucketStore(settings.store)
    from autodecision.store.folder import FolderStore

    return FolderStore(Path(settings.store or settings.home).expanduser().absolute(), remake=remake)
