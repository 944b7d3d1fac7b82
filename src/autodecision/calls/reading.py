"""Parses a raw reply into its schema. The same reply always gives the same result."""

import re
from functools import lru_cache
from typing import TypeVar

from pydantic import ValidationError, create_model

from autodecision.schemas.base import describe
from autodecision.schemas.models import ModelReply
from autodecision.schemas.replies import Reply

ReplyT = TypeVar("ReplyT", bound=Reply)

_CODE_FENCE = re.compile(r"\A```\w*\s|```\Z")
_STOPS = {
    "max_tokens": "it stopped at the token limit before its end",
    "refusal": "the model declined to answer",
    "paused": "it was paused before its end",
    "schema_failed": "the service could not hold it to the schema",
    "schema_refused": "the service refused the schema",
}


def read_reply(reply: ModelReply, schema: type[ReplyT]) -> ReplyT | str:
    """Returns the typed reply, or what is wrong with it."""
    if reply.stop != "complete":
        return _STOPS[reply.stop] + (f" ({reply.detail})" if reply.detail else "")
    text = reply.json_text or reply.text.strip()
    # Format 1 took off a fence and knew no alias. Its replies must mean what they meant then.
    text = text if text[:1] == "{" else _CODE_FENCE.sub("", text)
    try:
        return schema.model_validate_json(text, by_alias=reply.json_text is not None, by_name=True)
    except ValidationError as error:
        complaint = describe(error)
    # A model that was offered look-ups puts its answer beside them.
    try:
        answer: ReplyT = dict(_as_answer(schema).model_validate_json(text, by_name=True))["answer"]
    except ValidationError as error:
        is_inside = len(error.errors()[0]["loc"]) > 1
        return describe(error) if is_inside else complaint
    return answer


@lru_cache(maxsize=256)
def _as_answer(schema: type[Reply]) -> type[Reply]:
    return create_model("Answer", __base__=Reply, answer=(schema, ...))
