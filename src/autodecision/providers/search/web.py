"""Searches the web through Tavily, SearXNG or ddgs."""

import asyncio
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import httpx2

from autodecision.errors import MissingCredentials, SearchFailed
from autodecision.logs import redact
from autodecision.providers.base import is_transient, retry_after
from autodecision.providers.http import trusted_certificates
from autodecision.providers.search.choice import TAVILY_KEY
from autodecision.providers.search.hits import (
    HITS_PER_QUERY,
    SNIPPET,
    Hit,
    SearchBusy,
    SearchOverloaded,
    is_web_address,
)
from autodecision.providers.search.pages import PageFetcher
from autodecision.settings import Settings

_SECONDS = 30
_LONGEST_TEXT = 500_000


async def search_web(
    service: str, query: str, settings: Settings, pages: PageFetcher | None = None
) -> list[Hit]:
    if service == "tavily":
        return await _tavily(query)
    if service == "searxng":
        hits = await _searxng(query, settings)
    else:
        hits = await asyncio.to_thread(_ddgs, query)
    return await with_pages(hits, pages or PageFetcher())


async def with_pages(hits: list[Hit], pages: PageFetcher) -> list[Hit]:
    return await asyncio.gather(*(_with_page(hit, pages) for hit in hits))


async def _tavily(query: str) -> list[Hit]:
    if not (key := os.environ.get(TAVILY_KEY, "").strip()):
        raise MissingCredentials(f"The worker has no {TAVILY_KEY}.")
    if not (key.isascii() and key.isprintable()):
        raise SearchFailed(f"{TAVILY_KEY} holds characters that no key has. Set it again.")
    address = os.environ.get("TAVILY_BASE_URL") or "https://api.tavily.com"
    results = await _results(
        "Tavily",
        "POST",
        f"{address.rstrip('/')}/search",
        headers={"Authorization": f"Bearer {key}"},
        json={"query": query, "max_results": HITS_PER_QUERY, "include_raw_content": "text"},
    )
    return _hits(results, url="url", snippet="content", page="raw_content", date="published_date")


async def _searxng(query: str, settings: Settings) -> list[Hit]:
    if not settings.searxng_url:
        raise MissingCredentials("The worker has no AUTODECISION_SEARXNG_URL.")
    address = f"{settings.searxng_url.rstrip('/').removesuffix('/search')}/search"
    results = await _results("SearXNG", "GET", address, params={"q": query, "format": "json"})
    return _hits(results, url="url", snippet="content", date="publishedDate")


def _ddgs(query: str) -> list[Hit]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException, RatelimitException, TimeoutException

    try:
        results = DDGS().text(query, max_results=HITS_PER_QUERY)
    except (RatelimitException, TimeoutException) as error:
        raise SearchBusy(f"ddgs got no answer ({type(error).__name__}).") from None
    except DDGSException as error:
        # It raises the same exception for both.
        said = redact(str(error))[:150]
        raise SearchFailed(f"ddgs found nothing, or was blocked: {said}") from None
    return _hits(results, url="href", snippet="body")


async def _results(service: str, method: str, url: str, **request: Any) -> list[Any]:
    try:
        async with (
            asyncio.timeout(_SECONDS),
            httpx2.AsyncClient(verify=trusted_certificates(), timeout=_SECONDS) as client,
        ):
            response = await client.request(method, url, **request)
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
        kind = SearchFailed if isinstance(error, httpx2.InvalidURL) else SearchBusy
        raise kind(f"{service} cannot be reached ({type(error).__name__}).") from None
    if service == "SearXNG" and response.status_code == 403:
        raise SearchFailed("SearXNG answered 403. Add json to search.formats in its settings.yml.")
    if not response.is_success:
        said = f"{service} answered {response.status_code}: {redact(response.text)[:200]}"
        if is_transient(response.status_code):
            raise SearchOverloaded(said, retry_after(response.headers))
        raise SearchFailed(said)
    try:
        return list(response.json()["results"])
    except (ValueError, KeyError, TypeError):
        raise SearchFailed(f"{service} did not answer with search results.") from None


def _hits(
    results: list[Any], *, url: str, snippet: str, page: str = "", date: str = ""
) -> list[Hit]:
    """Makes hits from results whose fields go by these names."""
    hits = {
        _field(each, url): Hit(
            title=_field(each, "title"),
            text=_field(each, page) or _field(each, snippet),
            url=_field(each, url),
            place="" if _field(each, page) else SNIPPET,
            published=_field(each, date)[:40] or None,
        )
        for each in results
        if isinstance(each, Mapping) and is_web_address(_field(each, url))
    }
    return list(hits.values())[:HITS_PER_QUERY]


def _field(result: Mapping[str, Any], name: str) -> str:
    value = result.get(name)
    # JSON can hold half of a surrogate pair, which no file can.
    return value[:_LONGEST_TEXT].encode(errors="replace").decode() if isinstance(value, str) else ""


async def _with_page(hit: Hit, pages: PageFetcher) -> Hit:
    """Adds the page's text to a hit. Where that fails, the snippet stays, marked as one."""
    try:
        text, published = await pages.read(hit.url or "")
    except SearchFailed:
        return hit
    return replace(hit, text=text[:_LONGEST_TEXT], place="", published=hit.published or published)
