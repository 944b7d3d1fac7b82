"""Asks a model for a typed reply: from the ledger if it is there, with one repair if need be."""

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
from autodecision.calls.look_up_turns import LookUpSource, next_turn
from autodecision.calls.model_call import ModelCall, open_call
from autodecision.calls.reading import ReplyT, read_reply
from autodecision.calls.schema_support import adapt, learn, recall_support, remember_support
from autodecision.calls.step_calls import StepCalls
from autodecision.calls.stored import asks_for_look_ups, usable_reply
from autodecision.calls.wire_schema import Choices, Schema, wire_schema
from autodecision.errors import NoUsableReply, ProviderError
from autodecision.prompts.compose import Prompt, compose
from autodecision.providers.structured import with_schema_if_it_fits
from autodecision.schemas.contract import Effort
from autodecision.schemas.models import Image, Model, ModelReply, ModelRequest
from autodecision.schemas.runs import RunConfig

_MOST_REPLIES = 2
"""How often a call is answered before it is given up, until the run is retried."""
_RAISE_LIMITS = (
    "If the model can write more, set its max_output_tokens and context_tokens in the catalog."
)
_MOST_PAUSES = 4
_LEAST_OUTPUT_TOKENS = 256
# `call_timeout_seconds` allows for this much thinking. More gets more time.
_THINKING_PER_TIMEOUT = 16_000


@dataclass(frozen=True)
class Caller:
    """Asks models on behalf of a step. Give each call of one step its own `sample`."""

    calls: StepCalls
    config: RunConfig
    effort: Effort
    skip_optional: bool
    """The budget cannot pay for calls that the step can do without."""

    async def ask(
        self,
        model: Model,
        prompt: Prompt,
        schema: type[ReplyT],
        *,
        choices: Choices | Callable[[], Choices] | None = None,
        sample: str = "",
        max_tokens: int = 6000,
        images: Sequence[Image] = (),
        thinking: bool = True,
        flaw_in: Callable[[ReplyT], str | None] | None = None,
        look_ups: LookUpSource | None = None,
    ) -> ReplyT:
        """Returns a typed reply. A flaw that `flaw_in` names is sent back once to be mended.

        `max_tokens` is for the reply alone. Room for thinking is added to it. With
        `look_ups`, the model may ask for those first, and again before it mends a flaw.
        `choices` is a function where those add to them.
        """
        call = await open_call(self.calls, sample)
        call.schema = schema

        def json_schema() -> Schema:
            now = choices() if callable(choices) else choices
            return wire_schema(schema, now or {}, tight=model.profile.needs_tight_schema)

        request = self._request(
            model,
            prompt,
            call,
            max_tokens=max_tokens,
            json_schema=json_schema(),
            images=list(images),
            thinking=thinking,
        )
        while True:
            # Also where the answer is stored, so that `look_ups` knows what it rests on.
            turn = await next_turn(request, call, look_ups, json_schema)
            if (reply := usable_reply(call.entries, schema)) is not None:
                break
            await self._send(_next_try(turn, call, schema), call, schema)
        # Later steps may have built on a reply from before a `retry`, so it stands as it is.
        final = _was_mended(call) or not any(entry.reply for entry in call.since_retry)
        if final or self.skip_optional or not flaw_in or not (flaw := flaw_in(reply)):
            return reply
        try:
            while not _was_mended(call):
                turn = await next_turn(request, call, look_ups, json_schema, extra_turns=1)
                mend = _with_complaint(turn, flaw, reply.model_dump_json(by_alias=True))
                await self._send(mend, call, schema, mends=True)
        except NoUsableReply:
            return reply
        except ProviderError as error:
            if error.transient:
                raise
        return usable_reply(call.entries, schema) or reply

    async def research(
        self, model: Model, prompt: Prompt, *, searches: int, sample: str = "research"
    ) -> list[ModelReply]:
        """Asks for free text with the service's own web search. Returns each part's reply."""
        call = await open_call(self.calls, sample)
        while True:
            replies = [entry.reply for entry in call.entries if entry.reply]
            if replies and (replies[-1].stop != "paused" or len(replies) > _MOST_PAUSES):
                return replies
            turn = [block for reply in replies for block in reply.paused_turn]
            await call.attempt(
                self._request(
                    model, prompt, call, max_tokens=4000, web_searches=searches, paused_turn=turn
                )
            )

    async def _send(
        self, request: ModelRequest, call: ModelCall, schema: type[ReplyT], *, mends: bool = False
    ) -> None:
        await call.attempt(within_limits(await self._adapted(request, call, schema)), mends=mends)

    async def _adapted(
        self, request: ModelRequest, call: ModelCall, schema: type[ReplyT]
    ) -> ModelRequest:
        """Adapts the request to what earlier replies showed of its service's schema support."""
        store = self.calls.folder.store
        support = known = await recall_support(store, request.model)
        for entry in call.entries:
            if entry.reply and not asks_for_look_ups(entry):
                support = learn(support, request, entry.reply, schema)
        if support != known:
            await remember_support(store, request.model, support)
        return adapt(request, support)

    def _request(
        self,
        model: Model,
        prompt: Prompt,
        call: ModelCall,
        *,
        max_tokens: int,
        thinking: bool = True,
        **rest: Any,
    ) -> ModelRequest:
        effort = MODEL_EFFORT[self.effort]
        slowness = max(1, thinking_tokens(model, effort, thinking=thinking) / _THINKING_PER_TIMEOUT)
        return ModelRequest(
            model=model,
            system=prompt.system_on(self.config.created.date()),
            shared=prompt.shared,
            prompt=prompt.task,
            max_tokens=output_tokens(model, max_tokens, effort, thinking=thinking),
            effort=effort,
            thinking=thinking,
            timeout_seconds=self.config.call_timeout_seconds * slowness,
            background=self.config.policy.background,
            seed=zlib.crc32(f"{self.config.seed} {call.key} {len(call.entries)}".encode()) >> 1,
            **rest,
        )


def _was_mended(call: ModelCall) -> bool:
    return any(each.mends and each.reply and not asks_for_look_ups(each) for each in call.entries)


def _next_try(request: ModelRequest, call: ModelCall, schema: type[ReplyT]) -> ModelRequest:
    """Returns the request as first made, or one that repairs the last, unusable reply."""
    replies = [(e, e.reply) for e in call.entries if e.reply and not asks_for_look_ups(e)]
    answered = [(entry, reply) for entry, reply in replies if reply.stop != "schema_refused"]
    if not answered:
        return request
    last, reply = answered[-1]
    reading = read_reply(reply, schema)
    complaint = reading if isinstance(reading, str) else "it did not fit an earlier schema"
    at_limit = reply.stop == "max_tokens" and last.max_tokens >= _most_output_tokens(request)
    if sum(entry in call.since_retry for entry, _ in answered) >= _MOST_REPLIES:
        remedy = f" {_RAISE_LIMITS}" if at_limit else ""
        raise NoUsableReply(f"The reply of {last.model} was unusable twice: {complaint}.{remedy}")
    if reply.stop == "max_tokens":
        changes = {
            "max_tokens": max(request.max_tokens, last.max_tokens * 2),
            # Where the model has no more room to give, less thinking makes some.
            "thinking": request.thinking and not at_limit,
        }
        return _with_complaint(request.model_copy(update=changes), f"{complaint}; be briefer", "")
    repair = _with_complaint(request, complaint, reply.text)
    return repair if reply.stop == "refusal" else with_schema_if_it_fits(repair)


def _with_complaint(request: ModelRequest, complaint: str, previous: str) -> ModelRequest:
    if not request.model.profile.mends_replies:
        return request.model_copy(update={"seed": request.seed ^ 1})
    fits = count_tokens(previous) * 3 < request.model.context_tokens - prompt_tokens(request)
    repair = compose("repair", complaint=complaint, previous=previous if fits else "").task
    changes = {"prompt": f"{request.prompt}\n\n{repair}", "seed": request.seed ^ 1}
    return request.model_copy(update=changes)


def _most_output_tokens(request: ModelRequest) -> int:
    model = request.model
    return min(model.context_tokens - prompt_tokens(request), model.max_output_tokens)


def within_limits(request: ModelRequest) -> ModelRequest:
    """Lowers `max_tokens` to what the model allows. Raises if the prompt itself does not fit."""
    if (most := _most_output_tokens(request)) < _LEAST_OUTPUT_TOKENS:
        model, length = request.model, prompt_tokens(request)
        raise NoUsableReply(
            f"A prompt of about {length:,} tokens does not fit the {model.context_tokens:,} of"
            f" {model.id}. Use a model with a longer context."
        )
    return (
        request if request.max_tokens <= most else request.model_copy(update={"max_tokens": most})
    )
