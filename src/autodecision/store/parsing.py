"""Parses stored documents, and tells one that a later version wrote from a damaged one."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import cast

from pydantic import BaseModel, ValidationError

from autodecision.errors import DamagedFile
from autodecision.schemas.base import FORMAT, Record, RecordT, describe
from autodecision.store.base import Store

_SMALL = 2**14


class _AnyFormat(Record):
    format: int


async def find_stored(store: Store, key: str, schema: type[RecordT]) -> RecordT | None:
    data = await store.get(key)
    return None if data is None else parse_stored(schema, data, lambda: store.location(key))


def parse_stored(schema: type[RecordT], data: bytes, place: Callable[[], str]) -> RecordT:
    """Parses a document. `place` gives its name, and is called only for an error."""
    try:
        if len(data) > _SMALL:
            return schema.model_validate_json(data)
        return cast(RecordT, _parse_once(schema, data))
    except ValidationError as error:
        problem = f"is damaged and cannot be read: {describe(error)}"
    if is_later_format(data):
        problem = "cannot be read: a later version of autodecision wrote it"
    raise DamagedFile(f"{place()} {problem}.")


def is_later_format(data: bytes) -> bool:
    with suppress(ValidationError):
        return _AnyFormat.model_validate_json(data).format > FORMAT
    return False


# Every seat reads the same few documents. Keyed by content, so that it is never stale.
@lru_cache(maxsize=768)
def _parse_once(schema: type[BaseModel], data: bytes) -> BaseModel:
    return schema.model_validate_json(data)
