"""A local server that speaks Anthropic's and OpenAI's protocols, counts calls, and can misbehave.

By default it answers with random JSON that fits the request's schema. To change that:

    server.on("SeatReply", lambda call: Failure(500) if "Risk Pessimist" in call.prompt else None)
    server.on("ScopeReply", lambda call: call.random(is_decision=True))

A rule gives a dict (the reply), a `Reply`, a `Failure`, an `HttpResponse`, or None to pass.

With `server.thinking = {"medium": 8000}`, a call at that effort first thinks for so many tokens.
They are billed and count against its limit, as they do at the real services.
"""

import json
import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from autodecision.providers.catalog import DEFAULT_MODEL
from autodecision.providers.structured import SCHEMA_HEADING
from tests.support.http_server import HttpResponse, HttpServer
from tests.support.random_replies import random_value

NO_THINKING = {DEFAULT_MODEL: {"thinks": False}}
"""A `catalog` setting for tests that count on a call's worst case being its reply alone."""


@dataclass
class Reply:
    value: dict | str | None = None
    """JSON, raw text, or None for whatever the earlier rules give."""
    stop: str = "end_turn"
    delay: float | None = None
    hold: threading.Event | None = None
    cut: bool = False
    input_tokens: int = 1000
    output_tokens: int = 200
    delta: dict | None = None
    """OpenAI's protocol only: what is sent in place of {"content": text}."""
    edit: Callable[[dict], dict] | None = None
    """Changes the JSON that the earlier rules give."""


def asking(*look_ups):
    """A reply that asks for look-ups, each given as its tool, its text and any units."""
    asked = [
        {"tool": tool, "about": f"Look-up {number}", "text": text, "units": units}
        for number, (tool, text, *units) in enumerate(look_ups, start=1)
    ]
    return {"look_ups": asked, "answer": None}


@dataclass
class Failure:
    status: int
    message: str = "scripted failure"
    kind: str = "api_error"
    headers: dict = field(default_factory=dict)


@dataclass
class Call:
    server: "ModelServer"
    path: str
    headers: dict
    body: dict
    number: int
    at: float

    @cached_property
    def schema(self):
        """That of the answer, also where look-ups are offered beside it."""
        sent = self.enforced_schema or self.shown_schema
        if not self.tools:
            return sent
        return sent["properties"]["answer"]["anyOf"][0] | {"title": sent["title"]}

    @cached_property
    def tools(self):
        """The look-ups that are on offer."""
        fields = (self.enforced_schema or self.shown_schema or {}).get("properties", {})
        return (
            fields["look_ups"]["items"]["properties"]["tool"]["enum"]
            if "look_ups" in fields
            else []
        )

    @cached_property
    def shown_schema(self):
        """The schema in the prompt."""
        _, heading, rest = self.prompt.rpartition(SCHEMA_HEADING)
        return json.JSONDecoder().raw_decode(rest.lstrip())[0] if heading else None

    @cached_property
    def enforced_schema(self):
        if "response_format" in self.body:
            return self.body["response_format"]["json_schema"]["schema"]
        return self.body.get("format") or self.body.get("output_config", {}).get("format", {}).get(
            "schema"
        )

    @property
    def title(self):
        """The name of the reply's class, or "" for free text."""
        return (self.schema or {}).get("title", "")

    @property
    def model(self):
        return self.body["model"]

    @property
    def max_tokens(self):
        return self.body.get("max_tokens") or self.body["max_completion_tokens"]

    @property
    def effort(self):
        """None if the call turns thinking off."""
        if self.body.get("thinking", {}).get("type") == "disabled":
            return None
        holder = self.body.get("output_config") or self.body.get("reasoning") or {}
        return holder.get("effort") or self.body.get("reasoning_effort")

    @cached_property
    def prompt(self):
        """All the text that the model would read."""
        contents = [self.body.get("system", ""), *(m["content"] for m in self.body["messages"])]
        return "\n".join(
            each if isinstance(each, str) else "\n".join(block.get("text", "") for block in each)
            for each in contents
        )

    def random(self, **fields):
        """A random reply that fits the schema, with these fields set."""
        rng = random.Random(f"{self.server.seed} {self.number}")
        return random_value(self.schema, rng, self.server.awkward, self.server.lengths) | fields


class ModelServer(HttpServer):
    def __init__(self, seed=0, delay=0.0):
        super().__init__(self._respond)
        self.seed, self.delay = seed, delay
        self.awkward, self.lengths = 0.1, (1, 3)
        self.calls, self.keep_calls, self.count = [], True, 0
        self.thinking = {}
        self._rules = []

    def on(self, title, rule):
        """Add a rule for replies of this class, or for all with "*". Later rules go first."""
        self._rules.insert(0, (title, rule if callable(rule) else lambda _: rule))
        return self._rules[0]

    def off(self, added):
        self._rules.remove(added)

    def titled(self, title):
        return [call for call in self.calls if call.title == title]

    def _respond(self, request):
        if request.method != "POST":
            return HttpResponse.of({"data": []})
        self.count += 1
        call = Call(self, request.path, request.headers, request.json, self.count, time.monotonic())
        if self.keep_calls:
            self.calls.append(call)
        reply = self._decide(call)
        if isinstance(reply, HttpResponse):
            return reply
        if isinstance(reply, Failure):
            error = {"type": "error", "error": {"type": reply.kind, "message": reply.message}}
            return HttpResponse.of(error, reply.status, headers=reply.headers)
        if reply.edit and isinstance(reply.value, dict):
            reply = replace(reply, value=reply.edit(reply.value))
        if call.tools and isinstance(reply.value, dict) and "look_ups" not in reply.value:
            reply = replace(reply, value={"look_ups": [], "answer": reply.value})
        if self.thinking:
            reply = _after_thinking(call, reply, self.thinking.get(call.effort, 0))
        events = (_anthropic if "/messages" in call.path else _openai)(call, reply)
        return HttpResponse(
            first=events[0].encode(),
            body="".join(events[1:2] if reply.cut else events[1:]).encode(),
            content_type="text/event-stream",
            delay=self.delay if reply.delay is None else reply.delay,
            hold=reply.hold,
            drop=reply.cut,
        )

    def _decide(self, call):
        manner = None
        for title, rule in list(self._rules):
            given = rule(call) if title in ("*", call.title) else None
            if isinstance(given, Failure | HttpResponse):
                return given
            if given is not None:
                reply = given if isinstance(given, Reply) else Reply(given)
                manner = manner or reply
                if reply.value is not None:
                    return Reply(**vars(manner) | {"value": reply.value})
        value = call.random() if call.schema else "Scripted text."
        return Reply(**vars(manner or Reply()) | {"value": value})


def _after_thinking(call, reply, tokens):
    if tokens + reply.output_tokens <= call.max_tokens:
        return replace(reply, output_tokens=tokens + reply.output_tokens)
    written = _text(reply)[: len(_text(reply)) // 2] if tokens < call.max_tokens else ""
    return replace(reply, value=written, stop="max_tokens", output_tokens=call.max_tokens)


def _text(reply):
    return reply.value if isinstance(reply.value, str) else json.dumps(reply.value)


def _anthropic(call, reply):
    def event(kind, **data):
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n"

    usage = {"input_tokens": reply.input_tokens, "output_tokens": 1}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": call.model}
    return [
        event("message_start", message=message | {"content": [], "usage": usage})
        + event("content_block_start", index=0, content_block={"type": "text", "text": ""}),
        event("content_block_delta", index=0, delta={"type": "text_delta", "text": _text(reply)}),
        event("content_block_stop", index=0),
        event(
            "message_delta",
            delta={"stop_reason": reply.stop},
            usage={"output_tokens": reply.output_tokens},
        ),
        event("message_stop"),
    ]


def _openai(call, reply):
    def chunk(delta=None, finish=None, **more):
        choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
        data = {"id": "c", "object": "chat.completion.chunk", "created": 0, "model": call.model}
        return f"data: {json.dumps(data | {'choices': choices} | more)}\n\n"

    finish = {"end_turn": "stop", "max_tokens": "length", "refusal": "content_filter"}[reply.stop]
    usage = {"prompt_tokens": reply.input_tokens, "completion_tokens": reply.output_tokens}
    return [
        chunk({"role": "assistant", "content": ""}),
        chunk(reply.delta or {"content": _text(reply)}),
        chunk({}, finish),
        chunk(usage=usage | {"total_tokens": sum(usage.values())}),
        "data: [DONE]\n\n",
    ]
