"""JSON in its usual wrappings, and refusals of a schema, through the real SDKs."""

import json
from typing import Annotated, Literal

import pytest

from autodecision.calls.reading import read_reply
from autodecision.calls.wire_schema import wire_schema
from autodecision.errors import ProviderError
from autodecision.providers.base import RateLimited
from autodecision.providers.catalog import DEFAULT_MODEL
from autodecision.providers.structured import extract_json
from autodecision.schemas import replies
from tests.support.http_server import HttpResponse
from tests.support.model_server import Failure, Reply


class Pick(replies.Reply):
    option: Annotated[str, replies.one_of("option")]
    level: Literal["HIGH", "LOW"] | None


class Vote(replies.Reply):
    note: str
    picks: list[Pick]


SCHEMA = wire_schema(Vote, {"option": ["H1", "new", "NEW"]}, tight=False)
VOTE = Vote(note="High {stakes} </think>", picks=[Pick(option="H1", level="HIGH")])
TEXT = VOTE.model_dump_json()
DRAFT = '{"note": "draft", "picks": []}'
OWN = "openai:own-model"


@pytest.mark.parametrize("model", [DEFAULT_MODEL, OWN])
async def test_json_is_read_in_its_usual_wrappings(send, server, model):
    for text in [
        TEXT,
        f"```json\n{TEXT}\n```",
        f'<think>Perhaps {DRAFT}, or {{"note": "unfinished</think>\n{TEXT}',
        f"Perhaps {DRAFT}</think>{TEXT}",
        f'Here is {{my}} vote:\n```json\n{TEXT}\n```\nSee also {{"other": 1}}.',
        f"{TEXT} I hope that helps.",
        TEXT.replace('"HIGH"', '"High"').replace('"H1"', '"h1"'),
    ]:
        server.on("*", text)
        reply = await send(model, json_schema=SCHEMA)
        assert (read_reply(reply, Vote), reply.text) == (VOTE, text)


@pytest.mark.parametrize(
    "delta",
    [
        {"content": [{"type": "thinking", "thinking": DRAFT}, {"type": "text", "text": TEXT}]},
        {"content": [{"type": "text", "text": TEXT[:9]}, {"type": "text", "text": TEXT[9:]}]},
        {"content": "\n", "reasoning_content": TEXT},
        {"content": None, "reasoning": f"So the answer is {TEXT}"},
        {"content": TEXT, "reasoning_content": DRAFT},
    ],
)
async def test_json_is_read_from_parts_and_from_reasoning_content(send, server, delta):
    server.on("*", Reply(delta=delta))
    assert read_reply(await send(OWN, json_schema=SCHEMA), Vote) == VOTE
    whole = {"choices": [{"message": delta, "finish_reason": "stop"}]}
    server.on("*", HttpResponse.of(whole))
    assert read_reply(await send(OWN, json_schema=SCHEMA), Vote) == VOTE


@pytest.mark.parametrize(
    "given",
    [
        Reply(f"<think>{DRAFT}</think>I would rather not say."),
        Reply(delta={"reasoning_content": DRAFT}, stop="max_tokens"),
        Reply(TEXT.replace("HIGH", "HIGHER")),
        Reply('{"a":' * 50_000),
        Reply('{"' * 50_000),
    ],
)
async def test_a_draft_or_a_wrong_value_is_no_answer(send, server, given):
    server.on("*", given)
    assert isinstance(read_reply(await send(OWN, json_schema=SCHEMA), Vote), str)


def test_capitals_are_not_guessed_between_two_members():
    picks = [{"option": option, "level": None} for option in ("new", "NEW", "New")]
    assert extract_json(json.dumps({"note": "h1", "picks": picks}), SCHEMA) == ""


@pytest.mark.parametrize(
    ("model", "failure"),
    [
        (DEFAULT_MODEL, Failure(400, "The compiled grammar is too large")),
        (DEFAULT_MODEL, Failure(400, "output_config.format: Extra inputs are not permitted")),
        (OWN, Failure(400, "This response_format type is unavailable now")),
        (OWN, Failure(500, "failed to parse grammar")),
        (OWN, HttpResponse.of({"error": {"code": 400, "message": "schema has too many states"}})),
    ],
)
async def test_a_refusal_of_the_schema_is_told_from_other_errors(send, server, model, failure):
    server.on("*", failure)
    reply = await send(model, json_schema=SCHEMA)
    assert (reply.stop, reply.usage.tokens) == ("schema_refused", 0)
    with pytest.raises(ProviderError):
        await send(model, json_schema=SCHEMA, enforce_schema=False)
    assert server.calls[-1].enforced_schema is None


async def test_a_rate_limit_that_mentions_the_schema_is_waited_out(send, server):
    server.on("*", Failure(429, "Rate limit reached for structured outputs"))
    with pytest.raises(RateLimited):
        await send(DEFAULT_MODEL, json_schema=SCHEMA)


async def test_a_models_name_is_no_complaint_about_the_schema(send, server):
    server.on("*", Failure(400, "the prompt is too long for grammar-7b"))
    with pytest.raises(ProviderError, match="too long"):
        await send("openai:grammar-7b", json_schema=SCHEMA)
