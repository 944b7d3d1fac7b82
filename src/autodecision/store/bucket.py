"""The store in an S3-compatible bucket. Endpoint and keys come from the usual AWS_* variables."""

import asyncio
import os
import re
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from typing import TypeVar
from weakref import WeakValueDictionary

from obstore.exceptions import (
    AlreadyExistsError,
    BaseError,
    NotFoundError,
    PermissionDeniedError,
    UnauthenticatedError,
)
from obstore.store import S3Store

from autodecision.errors import BadInput, StoreUnavailable
from autodecision.logs import redact
from autodecision.store.base import check_key

_T = TypeVar("_T")

_PAUSES = (0.1, 0.5, 2.0)
_PATIENCE_SECONDS = 10
_SLOWEST_BYTES_PER_SECOND = 200_000
_LISTING_BYTES = 4_000_000
_AT_ONCE = 64
_WRITER = "writer"


class BucketStore:
    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")
        endpoint = os.getenv("AWS_ENDPOINT_URL") or os.getenv("AWS_ENDPOINT") or ""
        try:
            self._bucket = S3Store.from_url(
                self._url,
                client_options={
                    "allow_http": endpoint.startswith("http://"),
                    "connect_timeout": timedelta(seconds=3),
                    "timeout": timedelta(minutes=10),
                },
                # The library would not repeat a conditional write, so `_persist` repeats them all.
                retry_config={"max_retries": 0},
            )
        except (BaseError, ValueError) as error:
            raise BadInput(f"The store {url} cannot be used: {_cause(error)}") from None
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._creating: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def location(self, key: str) -> str:
        return f"{self._url}/{check_key(key)}"

    async def get(self, key: str) -> bytes | None:
        async def read() -> bytes | None:
            try:
                found = await _promptly(self._bucket.get_async(check_key(key)))
            except (FileNotFoundError, NotFoundError):
                return None
            return bytes(await _promptly(found.bytes_async(), found.meta["size"]))

        return await self._persist(read)

    async def put(self, key: str, data: bytes) -> None:
        async def write() -> None:
            sent = self._bucket.put_async(check_key(key), data, use_multipart=False)
            await _promptly(sent, len(data))

        await self._persist(write)

    async def create(self, key: str, data: bytes) -> bool:
        mark = {_WRITER: uuid.uuid4().hex}

        async def write() -> bool:
            try:
                sent = self._bucket.put_async(check_key(key), data, mode="create", attributes=mark)
                await _promptly(sent, len(data))
            except AlreadyExistsError:
                # It may be this very write, from a try whose answer was lost.
                found = await _promptly(self._bucket.get_async(key, options={"head": True}))
                return found.attributes.get(_WRITER) == mark[_WRITER]
            return True

        # Servers queue rival writers of one key behind a slow lock, so they queue here instead.
        async with self._creating.setdefault(key, asyncio.Lock()):
            return await self._persist(write)

    async def delete(self, key: str) -> None:
        async def remove() -> None:
            with suppress(FileNotFoundError, NotFoundError):
                await _promptly(self._bucket.delete_async(check_key(key)))

        await self._persist(remove)

    async def children(self, prefix: str) -> list[str]:
        check_key(prefix)
        listed = await self._persist(
            lambda: _promptly(self._bucket.list_with_delimiter_async(prefix), _LISTING_BYTES)
        )
        paths = [*listed["common_prefixes"], *(each["path"] for each in listed["objects"])]
        return sorted(set(_below(prefix, paths)))

    async def prune(self, prefix: str) -> None:
        """Does nothing, since a bucket has no folders."""

    async def walk(self, prefix: str, *, drafts: bool = False) -> list[str]:
        check_key(prefix)
        listed = await self._persist(
            lambda: _promptly(self._bucket.list(prefix).collect_async(), _LISTING_BYTES)
        )
        return sorted(_below(prefix, [each["path"] for each in listed]))

    async def _persist(self, operation: Callable[[], Awaitable[_T]]) -> _T:
        """Tries a few times. A longer outage is waited out by Temporal, or shown to the user."""
        pauses = list(_PAUSES)
        while True:
            try:
                async with self._turns:
                    return await operation()
            except (BaseError, OSError) as error:
                if not pauses or isinstance(error, PermissionDeniedError | UnauthenticatedError):
                    raise StoreUnavailable(f"{self._url} cannot be used: {_cause(error)}") from None
                await asyncio.sleep(pauses.pop(0))


async def _promptly(request: Awaitable[_T], size: int = 0) -> _T:
    async with asyncio.timeout(_PATIENCE_SECONDS + size / _SLOWEST_BYTES_PER_SECOND):
        return await request


def _below(prefix: str, paths: list[str]) -> list[str]:
    return [path[len(prefix) + 1 :] for path in paths if len(path) > len(prefix) + 1]


def _cause(error: Exception) -> str:
    text = str(error)
    # A refusal's XML may quote the request's signature, so only its message is kept.
    message = re.search(r"<Message>(.*?)</Message>", text, re.DOTALL)
    line = message[1] if message else text.partition("\n")[0]
    return redact(line)[:300] or "it does not answer."
