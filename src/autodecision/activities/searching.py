"""Sends a search or fetches a page, and stores the result so that no later try repeats it."""

import asyncio
import io
import random
import time
import zlib
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from pathlib import Path

from autodecision.activities.runtime import StepContext
from autodecision.analysis.evidence import distinct, source_of
from autodecision.analysis.text.relevance import excerpt
from autodecision.analysis.text.tokens import count_tokens
from autodecision.calls.model_call import open_call
from autodecision.errors import ProviderError, SearchFailed
from autodecision.logs import redact
from autodecision.prompts.compose import compose
from autodecision.providers.search.choice import FOLDER, researcher
from autodecision.providers.search.hits import (
    HITS_PER_QUERY,
    SNIPPET,
    Hit,
    SearchBusy,
    SearchOverloaded,
    is_web_address,
)
from autodecision.schemas.base import File
from autodecision.schemas.case import FURTHER_RESULT
from autodecision.schemas.evidence import SEARCH_RESULT, SearchResult, Source
from autodecision.schemas.models import Citation
from autodecision.schemas.opening import FURTHER_SEARCHES_BY_EFFORT

_LEAST_TOKENS_PER_HIT = 300
_HEADING_TOKENS = 40
_LONGEST_TITLE = 150
_TRIES = 3
_LONGEST_WAIT_SECONDS = 60
_SEARCHES_PER_QUERY = 2
_PDF_PAGES = 30

_Hits = tuple[list[Hit], list[str]]
"""The best first, and notes on what could not be searched."""


async def first_search(step: StepContext, query: str, tokens: int) -> SearchResult:
    """Sends the one query that a step was started for."""
    file = SEARCH_RESULT.at(key=step.key)
    if stored := await step.folder.find(file):
        await open_call(step.calls, "research")  # Counts what that search cost, if anything.
        return stored
    return await _store(step, file, lambda: _with_retries(step, query, "research"), query, tokens)


async def further_search(step: StepContext, query: str, tokens: int) -> SearchResult:
    """Sends a query that the step's model asked for."""
    sample = f"research-{_digest(query)}"
    return await _further(step, sample, lambda: _with_retries(step, query, sample), query, tokens)


async def fetch_page(
    step: StepContext, url: str, title: str, sought: str, tokens: int
) -> SearchResult:
    """Returns the stretches of a page that best match what is sought."""

    async def fetch() -> _Hits:
        from autodecision.providers.search.pages import PageFetcher

        text, published = await PageFetcher(read_pdf=pdf_text).read(url)
        return [Hit(title=title, text=text, url=url, published=published)], []

    return await _further(step, f"page-{_digest(url, sought)}", fetch, sought, tokens)


def _digest(*texts: str) -> str:
    return f"{zlib.crc32(repr(texts).encode()):08x}"


async def _further(
    step: StepContext, key: str, find: Callable[[], Awaitable[_Hits]], query: str, tokens: int
) -> SearchResult:
    file = FURTHER_RESULT.at(step=step.calls.place, key=key)
    if stored := await step.folder.find(file):
        return stored
    most = FURTHER_SEARCHES_BY_EFFORT[step.models.effort]
    if len(await step.folder.paths(file.path.rpartition("/")[0])) >= most:
        return SearchResult(error=f"You have had your {most} searches and pages.")
    return await _store(step, file, find, query, tokens)


async def _store(
    step: StepContext,
    file: File[SearchResult],
    find: Callable[[], Awaitable[_Hits]],
    query: str,
    tokens: int,
) -> SearchResult:
    try:
        hits, notes = await find()
        sources = await asyncio.to_thread(_sources, hits, query, tokens)
        result = SearchResult(sources=sources, notes=notes)
    except SearchFailed as error:
        result = SearchResult(error=" ".join(redact(str(error)).split())[:400])
    # A worker that was given up for dead may have searched too. The first result stands.
    return result if await step.folder.create(file, result) else await step.folder.load(file)


async def _with_retries(step: StepContext, query: str, sample: str) -> _Hits:
    """Waits out an outage and retries other trouble, since a failure is stored for good."""
    deadline, tried = time.monotonic() + step.config.outage_seconds, 0
    while True:
        try:
            return await send_query(step, query, sample)
        except SearchBusy as error:
            pause = error.retry_after or step.config.policy.retry_seconds * 2 ** min(tried, 10)
            waits_out = isinstance(error, SearchOverloaded) and time.monotonic() < deadline
            if (tried := tried + 1) >= _TRIES and not waits_out:
                raise
            async with step.calls.waiting(error.__str__):
                await asyncio.sleep(min(pause, _LONGEST_WAIT_SECONDS) * random.uniform(1, 1.2))


def _sources(hits: list[Hit], query: str, tokens: int) -> list[Source]:
    """Returns the best hits as the model will see them, each cut to its share of the tokens."""
    hits = [hit for hit in hits if hit.text.strip()][: max(1, tokens // _LEAST_TOKENS_PER_HIT)]
    if not hits:
        raise SearchFailed("The search found nothing.")
    now, sources = datetime.now(UTC), []
    for hit in hits:
        title = " ".join(hit.title.split())[:_LONGEST_TITLE]
        share = tokens // len(hits) - _HEADING_TOKENS - count_tokens(title + hit.place)
        text = excerpt(hit.text, query, max(share, _HEADING_TOKENS))
        where = {"url": hit.url, "published": hit.published}
        sources.append(source_of("search", title, text, now, place=hit.place, **where))
    return sources


async def send_query(step: StepContext, query: str, sample: str) -> _Hits:
    service = step.config.search
    if service.startswith(FOLDER):
        from autodecision.documents.reading import read_document
        from autodecision.providers.search.folder import search_folder

        folder = Path(service.removeprefix(FOLDER))
        return await asyncio.to_thread(search_folder, folder, query, read_document)
    from autodecision.providers.search.pages import PageFetcher
    from autodecision.providers.search.web import search_web, with_pages

    pages = PageFetcher(read_pdf=pdf_text)
    if service == "anthropic":
        return await with_pages(await _research(step, query, sample), pages), []
    return await search_web(service, query, step.services.settings, pages), []


def pdf_text(data: bytes) -> str:
    """Reads a PDF from the web. Only its first pages, since a run waits for it."""
    from pypdf import PdfReader, PdfWriter

    from autodecision.documents.pdf import read_pdf

    pages, first, copy = PdfReader(io.BytesIO(data)).pages, PdfWriter(), io.BytesIO()
    for page in pages[:_PDF_PAGES]:
        first.add_page(page)
    first.write(copy)
    texts = [each.text for each in read_pdf(copy.getvalue(), "The page").passages]
    if texts and len(pages) > _PDF_PAGES:
        texts.insert(0, f"[Only the first {_PDF_PAGES} of its {len(pages)} pages were read.]")
    return "\n\n".join(texts)


async def _research(step: StepContext, query: str, sample: str) -> list[Hit]:
    """Searches through Anthropic. Only its citations count, and none of the model's own words."""
    model = researcher(step.config.casting)
    assert model, "choose_search allows this service only with such a model"
    prompt = compose("opening/research", query=query)
    try:
        replies = await step.models.research(
            model, prompt, searches=_SEARCHES_PER_QUERY, sample=sample
        )
    except ProviderError as error:
        # An account can have the tool turned off. Any other refusal would stop the next call too.
        if error.transient or "search" not in str(error).lower():
            raise
        raise SearchFailed(str(error)) from None
    by_page: dict[str, list[Citation]] = {}
    for citation in (each for reply in replies for each in reply.citations):
        if is_web_address(citation.url):
            by_page.setdefault(citation.url, []).append(citation)
    if not by_page and (details := distinct(reply.detail for reply in replies)):
        raise SearchFailed(f"Anthropic's web search said: {details[0]}")
    return [
        Hit(
            title=cited[0].title,
            text="\n[…]\n".join(distinct(each.text for each in cited)),
            url=url,
            place=SNIPPET,
            published=cited[0].published,
        )
        for url, cited in by_page.items()
    ][:HITS_PER_QUERY]
