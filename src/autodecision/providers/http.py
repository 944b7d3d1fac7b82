"""HTTP connections for hundreds of calls at once."""

import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import cache
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2

_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=30)
_KEEP_ALIVE_SECONDS = 60
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def http_client(base_url: str) -> httpx2.AsyncClient:
    """A client for an SDK. Only connecting has a time limit here: each call brings its own."""
    return httpx2.AsyncClient(transport=_Transport(httpx2.URL(base_url)), timeout=None)


class _Transport(httpx2.AsyncBaseTransport):
    """Sends through aiohttp. The SDKs' own pool scans all its connections for every request."""

    def __init__(self, url: httpx2.URL) -> None:
        self._proxy = _proxy_for(url)
        self._session: aiohttp.ClientSession | None = None

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, keepalive_timeout=_KEEP_ALIVE_SECONDS, ssl=trusted_certificates()
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=_TIMEOUT,
            auto_decompress=False,
        )
        with _as_httpx_errors():
            response = await self._session.request(
                request.method,
                str(request.url),
                headers=request.headers.multi_items(),
                data=request.content or None,
                allow_redirects=False,
                proxy=self._proxy,
            )
        return httpx2.Response(
            response.status, headers=response.raw_headers, stream=_Body(response)
        )

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()


class _Body(httpx2.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with _as_httpx_errors():
            while chunk := await self._response.content.readany():
                yield chunk

    async def aclose(self) -> None:
        # Keeps the connection if the reply was read to its end, and closes it otherwise.
        self._response.release()


@contextmanager
def _as_httpx_errors() -> Iterator[None]:
    try:
        yield
    except aiohttp.ClientConnectorError as error:
        raise httpx2.ConnectError(str(error)) from error
    except aiohttp.ClientError as error:
        raise httpx2.NetworkError(str(error) or type(error).__name__) from error


def _proxy_for(url: httpx2.URL) -> str | None:
    if url.host in _LOOPBACK or proxy_bypass(url.netloc.decode()):
        return None
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"


@cache
def trusted_certificates() -> ssl.SSLContext:
    """Loading them takes longer than a request, so all connections share them."""
    return httpx2.create_ssl_context()
