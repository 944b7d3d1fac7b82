"""Lets a model ask for look-ups in place of its answer. Each turn is an attempt at the same call.

A turn is a typed reply and not a service's own tool call, so it works with every provider.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

from autodecision.analysis.text.tokens import count_tokens, prompt_tokens
from autodecision.calls.model_call import ModelCall
from autodecision.calls.stored import asks_for_look_ups, reread
from autodecision.calls.wire_schema import Schema, wire_schema
from autodecision.prompts.compose import compose
from autodecision.schemas.look_ups import MOST_PER_TURN, LookUp, LookUpsReply
from autodecision.schemas.models import ModelRequest


class LookUpSource(Protocol):
    """Carries out a call's look-ups. `activities/look_ups` has the one that steps use."""

    @property
    def tools(self) -> Sequence[str]: ...

    @property
    def turns(self) -> int: ...

    async def guide(self) -> str:
        """Tells the model how to use the tools."""

    async def results(self, call: str, attempt: int, asked: Sequence[LookUp]) -> str:
        """Returns a turn's results as the model is shown them, the same each time."""


async def next_turn(
    request: ModelRequest,
    call: ModelCall,
    source: LookUpSource | None,
    answer: Callable[[], Schema],
    *,
    extra_turns: int = 0,
) -> ModelRequest:
    """Returns the request with the results so far. It offers more while turns and tokens last."""
    if source is None or not source.tools:
        return request
    results = [
        await source.results(call.key, entry.attempt, asked.look_ups[:MOST_PER_TURN])
        for entry in call.entries
        if asks_for_look_ups(entry) and (asked := reread(entry, LookUpsReply))
    ]
    guide, model = await source.guide(), request.model
    free = model.context_tokens - prompt_tokens(request) - request.max_tokens // 2
    free -= count_tokens("".join([guide, *results]))
    # A reply that could not be read is asked for again in the simpler form.
    unread = any(
        e.reply and e.reply.stop != "schema_refused" and not e.fitted for e in call.entries
    )
    goes_on = free > model.profile.look_up_tokens and not unread
    left = max(0, source.turns + extra_turns - len(results)) if goes_on else 0
    call.offers_look_ups = left > 0
    if not (left or results):
        return request
    told = compose("look-ups/turn", results=results, left=left).task
    changes: dict[str, object] = {
        "shared": f"{request.shared}\n\n{guide}".strip(),
        "prompt": f"{request.prompt}\n\n{told}",
        "json_schema": _or_look_ups(answer(), source.tools) if left else answer(),
    }
    return request.model_copy(update=changes)


def _or_look_ups(answer: Schema, tools: Sequence[str]) -> Schema:
    asking = wire_schema(LookUpsReply, {"tool": tools}, tight=False)
    untitled = {key: value for key, value in answer.items() if key != "title"}
    fields = asking["properties"] | {"answer": {"anyOf": [untitled, {"type": "null"}]}}
    return asking | {"title": answer["title"], "properties": fields, "required": list(fields)}
