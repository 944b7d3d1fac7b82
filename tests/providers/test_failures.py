"""Every way in which a call can end badly."""

import asyncio
import json
import os
import threading

import pytest

from autodecision.errors import AccountRefused, MissingCredentials, ProviderError
from autodecision.providers.base import CutStream
from autodecision.providers.catalog import DEFAULT_MODEL
from tests.support.environment import TEST_KEY, eventually
from tests.support.http_server import HttpResponse
from tests.support.model_server import Failure, ModelServer, Reply

both_sdks = pytest.mark.parametrize("model", [DEFAULT_MODEL, "openai:gpt-5"])
START = {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 70}}}


def stream(*events):
    """Anthropic's events are named after their type. OpenAI's have no name."""
    body = ""
    for each in events:
        name = f"event: {each['type']}\r\n" if isinstance(each, dict) and "type" in each else ""
        body += f"{name}data: {json.dumps(each)}\r\n\r\n"
    return HttpResponse(body.encode(), content_type="text/event-stream")


async def failure_of(call):
    with pytest.raises(ProviderError) as raised:
        await call
    return raised.value


@both_sdks
async def test_a_status_says_whether_to_try_again_and_the_sdk_does_not(send, server, model):
    passes = dict.fromkeys([400, 401, 402, 403, 404], False) | dict.fromkeys([429, 500, 529], True)
    for status, transient in passes.items():
        server.on("*", Failure(status, "its own words", headers={"retry-after": "7"}))
        error = await failure_of(send(model))
        assert f"{status}: its own words" in str(error)
        assert (error.transient, error.retry_after) == (transient, 7 if transient else None)
    assert server.count == len(passes)


@pytest.mark.parametrize(
    ("given", "seconds"),
    [("soon", None), ("nan", None), ("-1", None), ("Fri, 01 Jan 2999 00:00:00 GMT", 900)],
)
async def test_an_odd_retry_after(send, server, given, seconds):
    server.on("*", Failure(429, headers={"retry-after": given}))
    assert (await failure_of(send())).retry_after == seconds


@pytest.mark.parametrize(
    ("model", "fields"),
    [
        (DEFAULT_MODEL, {"details": {"error_code": "enforced_spend_limit_reached"}}),
        ("openai:gpt-5", {"type": "insufficient_quota"}),
        ("openai:gpt-5", {"code": "project_spend_limit_exceeded"}),
    ],
)
async def test_a_spend_limit_is_permanent(send, server, model, fields):
    server.on("*", HttpResponse.of({"error": {"message": "No more", **fields}}, 429))
    assert not (await failure_of(send(model))).transient


@pytest.mark.parametrize(
    "message",
    [
        "You have reached your specified API usage limits. You will regain access on 2027-01-01",
        "You have reached your specified workspace API usage limits.",
        "Your credit balance is too low to access the Anthropic API.",
    ],
)
async def test_anthropics_400_for_money_is_about_the_account(send, server, message):
    server.on("*", Failure(400, message, "invalid_request_error"))
    assert isinstance(await failure_of(send()), AccountRefused)


@pytest.mark.parametrize(
    ("reason", "stop"),
    [
        ("max_tokens", "max_tokens"),
        ("model_context_window_exceeded", "max_tokens"),
        ("schema_enforcement_failed", "schema_failed"),
        ("stop_sequence", "complete"),
    ],
)
async def test_stop_reasons(send, server, reason, stop):
    server.on("*", Reply(stop=reason))
    assert (await send()).stop == stop


async def test_a_refusal_keeps_its_reason(send, server):
    ending = {"stop_reason": "refusal", "stop_details": {"category": "cyber"}}
    server.on("*", stream(START, {"type": "message_delta", "delta": ending}))
    reply = await send()
    assert (reply.stop, reply.detail, reply.usage.input_tokens) == ("refusal", "cyber", 70)
    server.on("*", stream({"choices": [{"delta": {"refusal": "No."}, "finish_reason": "stop"}]}))
    reply = await send("openai:gpt-5")
    assert (reply.stop, reply.detail) == ("refusal", "No.")


async def test_a_failed_search_is_reported(send, server):
    block = {"type": "web_search_tool_result", "content": {"error_code": "too_many_requests"}}
    result = {"type": "content_block_start", "index": 0, "content_block": block}
    end = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}}
    server.on("*", stream(START, result, end))
    assert "too_many_requests" in (await send(web_searches=1)).detail


@both_sdks
async def test_a_cut_stream_is_billed_for_what_arrived(send, server, model):
    server.on("*", Reply("word " * 300, cut=True))
    error = await failure_of(send(model))
    assert isinstance(error, CutStream) and error.transient
    assert error.usage.input_tokens > 0 and error.usage.output_tokens >= 300


@pytest.mark.parametrize(("kind", "passes"), [("overloaded_error", True), ("billing_error", False)])
async def test_anthropics_error_inside_a_200(send, server, kind, passes):
    server.on("*", stream(START, {"type": "error", "error": {"type": kind, "message": "Because"}}))
    error = await failure_of(send())
    assert ("Because" in str(error), error.transient, error.usage.tokens) == (True, passes, 71)
    assert error.refused


@pytest.mark.parametrize("wrap", [stream, HttpResponse.of])
@pytest.mark.parametrize(("code", "passes"), [(502, True), (402, False)])
async def test_openrouters_error_inside_a_200(send, server, wrap, code, passes):
    server.on("*", wrap({"error": {"code": code, "message": "Because"}}))
    error = await failure_of(send("openrouter:some/model"))
    assert ("Because" in str(error), error.transient) == (True, passes)


@both_sdks
async def test_what_is_no_reply_is_never_taken_for_one(send, server, model):
    page = HttpResponse(b"<html>Sign in</html>", content_type="text/html")
    for answer in (page, HttpResponse(b"{"), HttpResponse.of([]), HttpResponse.of({}), stream(3)):
        server.on("*", answer)
        assert model in str(await failure_of(send(model)))


@both_sdks
async def test_the_time_limit_covers_the_whole_reply(send, server, model):
    server.on("*", Reply(hold=threading.Event()))
    error = await failure_of(send(model, timeout_seconds=0.2))
    assert "timed out after 0.2 s" in str(error) and error.transient


@both_sdks
async def test_a_cancellation_closes_the_connection(send, server, model):
    held = server.on("*", Reply(hold=threading.Event()))
    call = asyncio.create_task(send(model))
    await asyncio.to_thread(eventually, lambda: server.count)
    call.cancel()
    await asyncio.to_thread(eventually, lambda: server.hung_up)
    server.off(held)
    assert call.cancelled() and (await send(model)).stop == "complete"


async def test_a_service_that_has_gone(send):
    with ModelServer() as gone:
        os.environ["ANTHROPIC_BASE_URL"] = gone.url
    error = await failure_of(send())
    assert "cannot be reached" in str(error) and error.transient


async def test_without_a_key_nothing_is_sent(send, server):
    os.environ["ANTHROPIC_API_KEY"] = " "
    with pytest.raises(MissingCredentials, match="ANTHROPIC_API_KEY"):
        await send()
    assert server.count == 0


async def test_a_mangled_key_is_not_quoted(send):
    os.environ["ANTHROPIC_API_KEY"] = "“secret”"
    assert "secret" not in str(await failure_of(send()))


@both_sdks
async def test_no_part_of_a_key_is_left_where_a_message_is_cut(send, server, model):
    server.on("*", Failure(401, "x" * 492 + TEST_KEY))
    assert TEST_KEY[:8] not in str(await failure_of(send(model)))


async def test_an_error_that_is_kept_with_a_reply_holds_no_key(send, server):
    full = {"choices": [{"delta": {"content": "a"}, "finish_reason": "length"}]}
    server.on("*", stream(full, {"error": {"message": f"Bad {TEST_KEY}"}}))
    detail = (await send("openai:gpt-5")).detail
    assert "Bad [" in detail and TEST_KEY not in detail


@both_sdks
async def test_an_accepted_call_that_times_out_in_silence_is_billed(send, server, model):
    await send(model)  # Loads the SDK, which must not use up the time.
    server.on("*", HttpResponse(b"\n", content_type="text/event-stream", hold=threading.Event()))
    error = await failure_of(send(model, timeout_seconds=1))
    assert isinstance(error, CutStream) and "timed out" in str(error)
    assert error.usage.input_tokens > 0


async def test_a_call_that_is_refused_inside_a_200_is_not_billed(send, server):
    server.on("*", stream({"error": {"code": 502, "message": "Because"}}))
    assert not isinstance(await failure_of(send("openrouter:some/model")), CutStream)


async def test_a_call_that_fails_midway_is_billed_as_its_error_says(send, server):
    counts = {"prompt_tokens": 40, "completion_tokens": 900}
    failed = {"error": {"code": 502, "message": "Because"}, "usage": counts}
    server.on("*", stream({"choices": [{"delta": {"content": "a"}}]}, failed))
    error = await failure_of(send("openrouter:some/model"))
    assert (error.usage.input_tokens, error.usage.output_tokens, error.refused) == (40, 900, False)


async def test_thinking_that_was_cut_is_billed(send, server):
    block = {"type": "thinking", "thinking": "", "signature": ""}
    delta = {"type": "thinking_delta", "thinking": "word " * 300}
    begun = {"type": "content_block_start", "index": 0, "content_block": block}
    server.on(
        "*", stream(START, begun, {"type": "content_block_delta", "index": 0, "delta": delta})
    )
    assert (await failure_of(send())).usage.output_tokens >= 300


async def test_a_stream_is_read_whatever_its_content_type(send, server):
    text = "one\u2028two\u0085three"
    chunk = {"choices": [{"delta": {"content": text}, "finish_reason": "stop"}]}
    body = f": waiting\n\ndata: {json.dumps(chunk, ensure_ascii=False)}\n\n".encode()
    server.on("*", HttpResponse(body, content_type="text/plain"))
    assert (await send("openai:own-model")).text == text


@both_sdks
@pytest.mark.parametrize("said", [b"", b"SSH-2.0-Server\r\n\r\n"])
async def test_a_server_that_speaks_no_http(send, model, said):
    async def answer(reader, writer):
        await reader.read(1)
        writer.write(said)
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1") as other:
        url = f"http://127.0.0.1:{other.sockets[0].getsockname()[1]}"
        os.environ["ANTHROPIC_BASE_URL"] = os.environ["OPENAI_BASE_URL"] = url
        error = await failure_of(send(model))
    assert "cannot be reached" in str(error) and not isinstance(error, CutStream)
