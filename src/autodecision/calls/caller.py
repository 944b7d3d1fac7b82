"""Asking a model: look in the ledger, call, store, validate, and ask once more if need be."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from autodecision.analysis.text.tokens import (
    MODEL_EFFORT,
    count_tokens,
    output_tokens,
    prompt_tokens,
    thinking_tokens,
)
from autodecision.calls.line import Account, Line
from autodecision.calls.reading import ReplyT, read_reply
from autodecision.calls.schema_support import adapt, learn, recall_support, remember_support
from autodecision.calls.stored import usable_reply
from autodecision.calls.wire_schema import Choices, wire_schema
from autodecision.errors import NoUsableReply, ProviderError
from autodecision.prompts.compose import Prompt, compose
from autodecision.providers.structured import with_schema_if_it_fits
from autodecision.schemas.contract import Effort
from autodecision.schemas.models import Image, Model, ModelReply, ModelRequest
from autodecision.schemas.runs import RunConfig

_REPLIES_PER_ROUND = 2
_MORE_ROOM = (
    "If the model can write more, set its max_output_tokens and context_tokens in the catalog."
)
_MOST_PAUSES = 4
_LEAST_ROOM = 256
# `call_timeout_seconds` allows for this much thinking. More gets more time.
_THINKING_PER_TIMEOUT = 16_000


@dataclass(frozen=True)
class Caller:
    """A step's way to the models. Give each call of one step its own `sample`."""

    account: Account
    config: RunConfig
    effort: Effort
    thrifty: bool

    async def ask(
        self,
        model: Model,
        prompt: Prompt,
        schema: type[ReplyT],
        *,
        choices: Choices | None = None,
        sample: str = "",
        max_tokens: int = 6000,
        images: Sequence[Image] = (),
        thinking: bool = True,
        flaw_in: Callable[[ReplyT], str | None] | None = None,
    ) -> ReplyT:
        """A typed reply. A flaw that `flaw_in` names is sent back once to be mended.

        `max_tokens` is for the reply alone. Room for thinking is added to it.
        """
        line = await self.account.line(sample)
        line.schema = schema
        request = self._request(
            model,
            prompt,
            line,
            max_tokens=max_tokens,
            json_schema=wire_schema(schema, choices or {}, tight=model.profile.needs_tight_schema),
            images=list(images),
            thinking=thinking,
        )
        while (reply := usable_reply(line.entries, schema)) is None:
            again = _next_try(request, line, schema)
            await line.attempt(fitted(await self._adapted(again, line, schema)))
        mended = any(entry.mends and entry.reply for entry in line.entries)
        # Later steps may have built on a reply from before a `retry`, so it stands as it is.
        settled = mended or not any(entry.reply for entry in line.this_round)
        if settled or self.thrifty or not flaw_in or not (flaw := flaw_in(reply)):
            return reply
        mend = _again(request, flaw, reply.model_dump_json(by_alias=True))
        try:
            await line.attempt(fitted(await self._adapted(mend, line, schema)), mends=True)
        except NoUsableReply:
            return reply
        except ProviderError as error:
            if error.transient:
                raise
        return usable_reply(line.entries, schema) or reply

    async def research(
        self, model: Model, prompt: Prompt, *, searches: int, sample: str = "research"
    ) -> list[ModelReply]:
        """A free-text call with the service's own web search: one reply for each part of it."""
        line = await self.account.line(sample)
        while True:
            replies = [entry.reply for entry in line.entries if entry.reply]
            if replies and (replies[-1].stop != "paused" or len(replies) > _MOST_PAUSES):
                return replies
            turn = [block for reply in replies for block in reply.paused_turn]
            await line.attempt(
                self._request(
                    model, prompt, line, max_tokens=4000, web_searches=searches, paused_turn=turn
                )
            )

    async def _adapted(
        self, request: ModelRequest, line: Line, schema: type[ReplyT]
    ) -> ModelRequest:
        """The request as its service can take it, going by earlier calls and this one's replies."""
        store = self.account.folder.store
        support = known = await recall_support(store, request.model)
        for entry in line.entries:
            if entry.reply:
                support = learn(support, request, entry.reply, schema)
        if support != known:
            await remember_support(store, request.model, support)
        return adapt(request, support)

    def _request(
        self,
        model: Model,
        prompt: Prompt,
        line: Line,
        *,
        max_tokens: int,
        thinking: bool = True,
        **rest: Any,
    ) -> ModelRequest:
        effort = MODEL_EFFORT[self.effort]
        slowness = max(1, thinking_tokens(model, effort, thinking=thinking) / _THINKING_PER_TIMEOUT)
        return ModelRequest(
            model=model,
            system=prompt.system,
            shared=prompt.shared,
            prompt=prompt.task,
            max_tokens=output_tokens(model, max_tokens, effort, thinking=thinking),
            effort=effort,
            thinking=thinking,
            timeout_seconds=self.config.call_timeout_seconds * slowness,
            background=self.config.policy.background,
            seed=zlib.crc32(f"{self.config.seed} {line.call} {len(line.entries)}".encode()) >> 1,
            **rest,
        )


def _next_try(request: ModelRequest, line: Line, schema: type[ReplyT]) -> ModelRequest:
    """The request as first made, or the repair of the last reply, which was unusable."""
    answered = [(e, e.reply) for e in line.entries if e.reply and e.reply.stop != "schema_refused"]
    if not answered:
        return request
    last, reply = answered[-1]
    reading = read_reply(reply, schema)
    complaint = reading if isinstance(reading, str) else "it did not fit an earlier schema"
    at_limit = reply.stop == "max_tokens" and last.max_tokens >= _room(request)
    if sum(entry in line.this_round for entry, _ in answered) >= _REPLIES_PER_ROUND:
        remedy = f" {_MORE_ROOM}" if at_limit else ""
        raise NoUsableReply(f"The reply of {last.model} was unusable twice: {complaint}.{remedy}")
    if reply.stop == "max_tokens":
        changes = {
            "max_tokens": max(request.max_tokens, last.max_tokens * 2),
            # Where the model has no more room to give, less thinking makes some.
            "thinking": request.thinking and not at_limit,
        }
        return _again(request.model_copy(update=changes), f"{complaint}; be briefer", "")
    repair = _again(request, complaint, reply.text)
    return repair if reply.stop == "refusal" else with_schema_if_it_fits(repair)


def _again(request: ModelRequest, complaint: str, previous: str) -> ModelRequest:
    if not request.model.profile.mends_replies:
        return request.model_copy(update={"seed": request.seed ^ 1})
    fits = count_tokens(previous) * 3 < request.model.context_tokens - prompt_tokens(request)
    repair = compose("repair", complaint=complaint, previous=previous if fits else "").task
    changes = {"prompt": f"{request.prompt}\n\n{repair}", "seed": request.seed ^ 1}
    return request.model_copy(update=changes)


def _room(request: ModelRequest) -> int:
    model = request.model
    return min(model.context_tokens - prompt_tokens(request), model.max_output_tokens)


def fitted(request: ModelRequest) -> ModelRequest:
    """The request within its model's limits. A prompt is never cut to make it fit."""
    if (room := _room(request)) < _LEAST_ROOM:
        model, length = request.model, prompt_tokens(request)
        raise NoUsableReply(
            f"A prompt of about {length:,} tokens does not fit the {model.context_tokens:,} of"
            f" {model.id}. Use a model with a longer context."
        )
    return (
        request if request.max_tokens <= room else request.model_copy(update={"max_tokens": room})
    )
