"""Models and pages over TLS, as every hosted service is reached, and models through a proxy."""

import asyncio
import os
import subprocess
import sys
import threading
from contextlib import asynccontextmanager
from ipaddress import ip_address

import pytest

from autodecision.errors import ProviderError, SearchFailed
from autodecision.providers.catalog import DEFAULT_MODEL
from autodecision.providers.http import trusted_certificates
from autodecision.providers.search.pages import PageFetcher
from tests.support.environment import eventually
from tests.support.http_server import HttpResponse, HttpServer
from tests.support.model_server import Failure, ModelServer, Reply
from tests.support.tls_relay import NAME, tls_relay, write_certificate

both_sdks = pytest.mark.parametrize("model", [DEFAULT_MODEL, "openai:gpt-5"])


@pytest.fixture
def https(tmp_path):
    """Puts TLS in front of a server. Gives the port, and the bytes that got through."""
    certificate, key = write_certificate(tmp_path)

    @asynccontextmanager
    async def front(server, *, trusted=True):
        if trusted:
            os.environ["SSL_CERT_FILE"] = certificate
        trusted_certificates.cache_clear()
        target = server.url.removeprefix("http://")
        async with tls_relay(target, certificate, key, grpc=False) as (address, sent):
            yield address.rpartition(":")[2], sent

    yield front
    trusted_certificates.cache_clear()


async def loopback(_):
    return [ip_address("127.0.0.1")]


@both_sdks
async def test_a_model_answers(https, send, server, model):
    async with https(server) as (port, _):
        os.environ["ANTHROPIC_BASE_URL"] = os.environ["OPENAI_BASE_URL"] = f"https://{NAME}:{port}"
        assert (await send(model)).text == "Scripted text."


async def test_no_key_goes_to_a_server_that_is_not_trusted(https, send, server):
    async with https(server, trusted=False) as (port, sent):
        os.environ["ANTHROPIC_BASE_URL"] = f"https://{NAME}:{port}"
        with pytest.raises(ProviderError, match="certificate verify failed"):
            await send()
    assert not sent


async def test_a_model_is_reached_through_the_proxy(send, server):
    os.environ |= {"http_proxy": server.url, "no_proxy": "other.test"}
    os.environ["ANTHROPIC_BASE_URL"] = "http://models.test"
    await send()
    assert [call.path for call in server.calls] == ["http://models.test/v1/messages"]


@both_sdks
async def test_a_server_on_this_machine_is_reached_without_the_proxy(send, model):
    with ModelServer() as proxy:
        os.environ |= {"http_proxy": proxy.url, "no_proxy": "other.test"}
        assert ((await send(model)).text, proxy.count) == ("Scripted text.", 0)


async def test_a_socks_proxy_is_refused_with_the_remedy(send, server):
    os.environ |= {"http_proxy": server.url.replace("http", "socks"), "no_proxy": "other.test"}
    os.environ["ANTHROPIC_BASE_URL"] = "http://models.test"
    with pytest.raises(ProviderError, match="Name one in http_proxy"):
        await send()


@both_sdks
async def test_no_key_follows_a_redirect(send, server, model):
    with ModelServer() as other:
        server.on("*", Failure(307, headers={"location": f"{other.url}/v1/messages"}))
        with pytest.raises(ProviderError, match="307"):
            await send(model)
        assert other.count == 0


@both_sdks
async def test_the_pool_holds_no_call_back(send, server, model):
    calls, release = 150, threading.Event()  # aiohttp's own limit is 100.
    server.on("*", Reply(hold=release))
    replies = asyncio.gather(*(send(model) for _ in range(calls)))
    await asyncio.to_thread(eventually, lambda: server.count == calls)
    release.set()
    assert {reply.stop for reply in await replies} == {"complete"}


def test_no_sdk_is_loaded_until_a_provider_is_built():
    script = (
        "import sys; from autodecision.providers import base, ollama_api, registry;"
        " print(*{'anthropic', 'openai', 'aiohttp'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


async def test_a_page_is_fetched_by_address_and_its_certificate_checked_by_name(https):
    pages = PageFetcher(loopback, lambda _: True, seconds=60)
    with HttpServer(lambda _: HttpResponse(b"plain", content_type="text/plain")) as site:
        async with https(site) as (port, sent):
            with pytest.raises(SearchFailed, match="Hostname mismatch"):
                await pages.read(f"https://other.test:{port}/")
            assert not sent
            assert await pages.read(f"https://{NAME}:{port}/") == ("plain", None)
