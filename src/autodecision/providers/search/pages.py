"""Fetches a page that a search named, from public addresses only."""

import asyncio
import socket
import zlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx2

from autodecision import __version__
from autodecision.errors import SearchFailed
from autodecision.providers.http import trusted_certificates
from autodecision.providers.search.hits import is_web_address

Address = IPv4Address | IPv6Address

_MOST_REDIRECTS = 5
_TEXT_TYPES = ("text/html", "application/xhtml+xml", "text/plain")
_PDF = "application/pdf"
_PDF_ALLOWANCE = 5
"""A PDF may be so many times as large as a page."""
_HEADERS = {"User-Agent": f"autodecision/{__version__}", "Accept-Encoding": "gzip"}
_GLOBAL_IPV6 = ip_network("2000::/3")


def is_public(address: Address) -> bool:
    # Mapped, translated and tunnelled IPv6 addresses can stand for private IPv4 ones.
    if isinstance(address, IPv6Address) and (
        address not in _GLOBAL_IPV6 or address.sixtofour or address.teredo
    ):
        return False
    return address.is_global and not address.is_multicast


async def resolve(host: str) -> list[Address]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [ip_address(each[4][0]) for each in found]


@dataclass(frozen=True)
class PageFetcher:
    resolve: Callable[[str], Awaitable[list[Address]]] = resolve
    allows: Callable[[Address], bool] = is_public
    max_bytes: int = 2 * 2**20
    seconds: float = 10
    read_pdf: Callable[[bytes], str] | None = None

    async def read(self, url: str) -> tuple[str, str | None]:
        """Returns a page's main text, and its date if it gives one."""
        try:
            async with asyncio.timeout(self.seconds):
                body, response = await self._download(url)
        except TimeoutError:
            raise SearchFailed(f"The page took over {self.seconds:g} s.") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, zlib.error) as error:
            raise SearchFailed(f"The page cannot be fetched: {error}") from None
        if response.headers["content-type"].lower().startswith("text/plain"):
            return _plain_text(body, response), None
        if self.read_pdf and _is_pdf(response):
            return await asyncio.to_thread(_pdf_text, self.read_pdf, body), None
        return await asyncio.to_thread(_main_text, body)

    async def _download(self, url: str) -> tuple[bytes, httpx2.Response]:
        for _ in range(_MOST_REDIRECTS + 1):
            request = await self._pinned(url)
            # A bare transport has no proxy, which would resolve the name again, and no cookies.
            async with httpx2.AsyncHTTPTransport(verify=trusted_certificates()) as transport:
                response = await transport.handle_async_request(request)
                try:
                    if not response.has_redirect_location:
                        return await self._body(response), response
                finally:
                    await response.aclose()
            url = str(httpx2.URL(url).join(response.headers["location"]))
        raise SearchFailed("The page redirects too often.")

    async def _pinned(self, url: str) -> httpx2.Request:
        """Builds a request to the checked address, so that DNS cannot change its answer."""
        if not is_web_address(url):
            raise SearchFailed("The page has no web address.")
        target = httpx2.URL(url)
        host = target.raw_host.decode()
        addresses = await self.resolve(host)
        if not addresses or not all(map(self.allows, addresses)):
            raise SearchFailed(f"{host} is not a public address.")
        address = min(addresses, key=lambda each: each.version)
        return httpx2.Request(
            "GET",
            target.copy_with(host=str(address), userinfo=b""),
            headers={**_HEADERS, "Host": target.netloc.decode()},
            extensions={"sni_hostname": host},
        )

    async def _body(self, response: httpx2.Response) -> bytes:
        if response.status_code != 200:
            raise SearchFailed(f"The page answered {response.status_code}.")
        is_text = response.headers.get("content-type", "").lower().startswith(_TEXT_TYPES)
        if not (is_text or (self.read_pdf and _is_pdf(response))):
            raise SearchFailed("The page is not text.")
        received, most = bytearray(), self.max_bytes * (1 if is_text else _PDF_ALLOWANCE)
        async for chunk in response.aiter_raw():
            received += chunk
            _check_size(received, most)
        encoding = response.headers.get("content-encoding", "identity").lower()
        if encoding == "identity":
            return bytes(received)
        body = zlib.decompressobj(wbits=zlib.MAX_WBITS | 32).decompress(received, most + 1)
        _check_size(body, most)
        return body


def _check_size(body: bytes | bytearray, most: int) -> None:
    if len(body) > most:
        raise SearchFailed(f"The page is over {most:,} bytes.")


def _is_pdf(response: httpx2.Response) -> bool:
    return response.headers.get("content-type", "").lower().startswith(_PDF)


def _pdf_text(read: Callable[[bytes], str], body: bytes) -> str:
    try:
        text = read(body)
    except Exception as error:  # Whatever one odd file does to the parser must not end a run.
        raise SearchFailed(f"The PDF cannot be read ({type(error).__name__}).") from None
    if not text.strip():
        raise SearchFailed("The PDF has no text.")
    return text


def _plain_text(body: bytes, response: httpx2.Response) -> str:
    try:
        text = body.decode(response.encoding or "utf-8", errors="replace")
    except (LookupError, ValueError):  # Python has codecs, such as hex, that are no charsets.
        return body.decode(errors="replace")
    # Some codecs give half of a surrogate pair, which no file can hold.
    return text.encode(errors="replace").decode()


def _main_text(body: bytes) -> tuple[str, str | None]:
    import trafilatura

    # trafilatura would unpack bytes that look compressed, without a limit.
    if not body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        raise SearchFailed("The page is not HTML.")
    try:
        page = trafilatura.bare_extraction(
            body,
            include_comments=False,
            with_metadata=True,
            date_extraction_params={"extensive_search": False, "original_date": True},
        )
    except Exception as error:  # Whatever one odd page does to the parser must not end a run.
        raise SearchFailed(f"The page cannot be read ({type(error).__name__}).") from None
    if page is None or isinstance(page, dict) or not page.text:
        raise SearchFailed("The page has no text.")
    return page.text, page.date
