"""Learns whether a model's service refuses or ignores schemas, and stores that for all runs."""

import hashlib
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pydantic_core import from_json, to_json

from autodecision.calls.reading import read_reply
from autodecision.errors import DamagedFile
from autodecision.providers.structured import with_schema_if_it_fits, with_schema_in_prompt
from autodecision.schemas.models import Model, ModelReply, ModelRequest, SchemaSupport
from autodecision.schemas.replies import Reply
from autodecision.store.base import Store
from autodecision.store.parsing import find_stored

SCHEMA_SUPPORT = "schema-support"
# Servers are upgraded, and routers change their back ends.
_KEPT_FOR = timedelta(days=1)


async def recall_support(store: Store, model: Model) -> SchemaSupport:
    with suppress(DamagedFile):
        known = await find_stored(store, _key(model), SchemaSupport)
        if known and known.seen and datetime.now(UTC) - known.seen < _KEPT_FOR:
            return known
    return SchemaSupport()


async def remember_support(store: Store, model: Model, support: SchemaSupport) -> None:
    dated = support.model_copy(update={"seen": datetime.now(UTC)})
    await store.put(_key(model), dated.model_dump_json().encode())


def learn(
    support: SchemaSupport, request: ModelRequest, reply: ModelReply, schema: type[Reply]
) -> SchemaSupport:
    """Returns what is known of the service after this reply to the request."""
    if reply.stop == "schema_refused" and not _is_refused(support, request):
        return support.model_copy(update={"refuses_from_bytes": _size(request)})
    if not _is_refused(support, request) and _was_written_freely(reply, schema):
        return support.model_copy(update={"ignores": True})
    return support


def adapt(request: ModelRequest, support: SchemaSupport) -> ModelRequest:
    """Returns the request in the form that the service can serve."""
    if _is_refused(support, request):
        return with_schema_in_prompt(request).model_copy(update={"enforce_schema": False})
    # It is still asked to enforce it, since a router's next back end may.
    return with_schema_if_it_fits(request) if support.ignores else request


def _was_written_freely(reply: ModelReply, schema: type[Reply]) -> bool:
    """Says if no service that enforced the schema could have given this unusable reply."""
    text = reply.text.strip()
    if not text or reply.stop not in ("complete", "max_tokens"):
        return False
    if reply.stop == "max_tokens":
        return "{" not in text and not text.startswith("<think")
    if text.startswith("{"):
        try:
            from_json(text)
        except ValueError:
            return False  # Broken JSON comes from services with a grammar too.
    return isinstance(read_reply(reply, schema), str)


def _is_refused(support: SchemaSupport, request: ModelRequest) -> bool:
    return support.refuses_from_bytes is not None and _size(request) >= support.refuses_from_bytes


def _size(request: ModelRequest) -> int:
    return len(to_json(request.json_schema))


def _key(model: Model) -> str:
    return f"{SCHEMA_SUPPORT}/{hashlib.sha256(model.id.encode()).hexdigest()[:16]}.json"
