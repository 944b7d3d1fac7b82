import asyncio
import os
import threading

import pytest

from autodecision.errors import BadInput, ProviderError, ServiceUnavailable
from autodecision.providers.ollama_address import own_ollama_url
from tests.support.environment import eventually
from tests.support.fake_ollama import FakeOllama
from tests.support.model_server import Reply

MODEL = "ollama:qwen3:8b"


@pytest.fixture
def server():
    with FakeOllama() as running:
        running.add("qwen3:8b", 8e9)
        yield running


async def test_calls_go_to_a_twin_with_the_context_set(send, server, schema):
    send.settings = {"ollama_context": 16384, "ollama_threads": 3}
    await send(MODEL, json_schema=schema)
    await send(MODEL)
    [twin] = server.created
    assert (twin["from"], twin["parameters"]) == ("qwen3:8b", {"num_ctx": 16384, "num_thread": 3})
    assert [call.model for call in server.calls] == [twin["model"]] * 2
    assert "Percent." in server.calls[0].prompt


@pytest.mark.parametrize(
    ("version", "effort", "renderer", "parser"),
    [
        ("0.24.0", "medium", "qwen3.5", "passthrough"),
        ("0.31.1", "low", "qwen3.5", "passthrough"),
        ("0.31.2", "medium", "qwen3.5", None),
        ("0.24.0", "high", "qwen3.5", None),
        ("0.24.0", "medium", None, None),
    ],
)
async def test_only_a_call_that_would_lose_its_schema_goes_without_the_parser(
    send, server, schema, version, effort, renderer, parser
):
    server.version = version
    modelfile = f"FROM x\nRENDERER {renderer}\n" if renderer else "FROM x\n"
    server.add("qwen3:8b", 8e9, capabilities=["completion", "thinking"], modelfile=modelfile)
    await send(MODEL, json_schema=schema, effort=effort)
    [twin] = server.created
    assert (twin.get("parser"), server.calls[0].model) == (parser, twin["model"])


async def test_calls_with_and_without_thinking_have_a_twin_each(send, server):
    server.add("qwen3:8b", 8e9, capabilities=["completion", "thinking"], modelfile="\nRENDERER q")
    for thinking in (True, False, True):
        await send(MODEL, effort="high", thinking=thinking)
    first, second = (twin["model"] for twin in server.created)
    assert first != second and [call.model for call in server.calls] == [first, second, first]


@pytest.mark.parametrize(("version", "effort"), [("0.11.10", None), ("0.12.5", "none")])
async def test_an_ollama_that_would_refuse_the_effort_is_not_sent_it(send, server, version, effort):
    server.version = version
    await send(MODEL)
    assert server.calls[0].body.get("reasoning_effort") == effort


async def test_a_long_reply_gets_more_time(send, server):
    server.on("*", Reply(hold=threading.Event()))
    with pytest.raises(ProviderError, match=r"timed out after 0\.04 s"):
        await send(MODEL, max_tokens=12_000, timeout_seconds=0.01)


async def test_a_small_model_is_held_to_every_bound(send, server, schema):
    send.settings = {"catalog": {MODEL: {"small": True}}}
    await send(MODEL, json_schema=schema)
    assert (server.calls[0].schema, server.calls[0].prompt.strip()) == (schema, "Decide.")


async def test_a_prompt_that_would_be_cut_is_not_sent(send, server):
    server.allows_create = False
    await send(MODEL)
    with pytest.raises(ProviderError, match=r"would be cut.*read-only"):
        await send(MODEL, prompt="word " * 4000)
    assert server.count == 1


async def test_the_time_limit_starts_with_the_turn(send, server):
    server.on("*", Reply(hold=threading.Event()))
    first = asyncio.create_task(send(MODEL))
    await asyncio.to_thread(eventually, lambda: server.count)
    second = asyncio.create_task(send(MODEL, timeout_seconds=0.01))
    assert not (await asyncio.wait([second], timeout=0.3))[0]
    assert server.count == 1
    first.cancel()
    with pytest.raises(ProviderError, match="timed out"):
        await second


async def test_an_ollama_that_has_gone_is_waited_for(send):
    with FakeOllama() as gone:
        os.environ["OLLAMA_HOST"] = gone.url
    with pytest.raises(ServiceUnavailable):
        await send(MODEL)


@pytest.mark.parametrize(
    ("given", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("[::1]:99", "http://[::1]:99"),
        ("https://box.example/ollama/v1/", "https://box.example/ollama"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(given, url):
    os.environ["OLLAMA_HOST"] = given
    assert own_ollama_url() == url


def test_a_bad_ollama_host_is_named():
    os.environ["OLLAMA_HOST"] = "box:port"
    with pytest.raises(BadInput, match="OLLAMA_HOST"):
        own_ollama_url()
