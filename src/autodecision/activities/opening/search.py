"""Writes search queries, sends each, and takes facts from what it finds."""

import asyncio
import random
import time
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from autodecision.activities.opening.read import extract_facts, material_tokens, stored_findings
from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.evidence import distinct, source_of
from autodecision.analysis.text.queries import safe_queries, without_figures
from autodecision.analysis.text.relevance import excerpt
from autodecision.analysis.text.tokens import count_tokens
from autodecision.calls.model_call import open_call
from autodecision.errors import ProviderError, SearchFailed
from autodecision.logs import redact
from autodecision.prompts.compose import compose
from autodecision.providers.search.choice import FOLDER, researcher
from autodecision.providers.search.hits import Hit, SearchBusy, SearchOverloaded, is_web_address
from autodecision.schemas.case import (
    OWN_QUESTION,
    QUERIES,
    SCOPE,
    SEARCH,
    WRITE_QUERIES,
    Asked,
    Found,
    Queries,
    QueriesWritten,
    QueryOrder,
    SearchOrder,
)
from autodecision.schemas.evidence import FINDINGS, SEARCH_RESULT, Evidence, SearchResult, Source
from autodecision.schemas.models import Citation
from autodecision.schemas.opening_replies import QueriesReply

_FACTS_PER_SEARCH = 8
_TOKENS_PER_SEARCH = 10_000
_LEAST_TOKENS_PER_HIT = 300
_HEADING_TOKENS = 40
_LONGEST_TITLE = 150
_TRIES = 3
_LONGEST_WAIT_SECONDS = 60
_ALL_REPEAT = "every query repeats the decision. Give a few keywords on its general subject instead"
_SEARCHES_PER_QUERY = 2


@implements(WRITE_QUERIES)
async def write_queries(step: StepContext, order: QueryOrder) -> QueriesWritten:
    """Asks for queries. The call must see no document, nor the scope, which has seen them."""
    config = step.config
    if config.search == "none":
        return QueriesWritten(count=0)
    model, question = config.casting.role("planner"), await _own_question(step, order.asked)
    meanings = order.asked.meanings
    blanked = partial(without_figures, blank="…")
    prompt = compose(
        "opening/queries",
        question=blanked(question),
        meanings={blanked(name): blanked(meaning) for name, meaning in meanings.items()},
        template=config.template,
        angle=blanked(order.angle),
        count=order.count,
        year=config.created.year,
        model=model,
    )
    wordings = distinct([question, config.question, order.asked.question or ""])

    def usable(written: list[str]) -> list[str]:
        return safe_queries(written, wordings, [order.angle, *meanings.values()])

    reply = await step.models.ask(
        model,
        prompt,
        QueriesReply,
        max_tokens=1000,
        thinking=False,
        flaw_in=lambda reply: None if usable(reply.queries) else _ALL_REPEAT,
    )
    # A `retry` after a steer may ask for another number, and must not change what was searched.
    file, queries = QUERIES.at(key=step.key), usable(reply.queries)[: order.count]
    if not await step.folder.create(file, Queries(queries=queries)):
        queries = (await step.folder.load(file)).queries
    elif held := [each for each in reply.queries if each and not usable([each])]:
        await step.note(f"Not sent, for repeating the question: {'; '.join(held)}")
    return QueriesWritten(
        count=len(queries), revealed=queries if order.reveal else [], withheld=not queries
    )


async def _own_question(step: StepContext, asked: Asked) -> str:
    """Returns the question's latest wording that no document has shaped."""
    if asked.question and not (asked.suggested and step.config.attachments):
        return asked.question
    inherited = await step.folder.find(OWN_QUESTION)
    return inherited.question if inherited else step.config.question


@implements(SEARCH)
async def search(step: StepContext, order: SearchOrder) -> Found:
    if (stored := await stored_findings(step)) and not stored.failed_searches:
        return Found(facts=len(stored.facts))
    scope = await step.folder.load(SCOPE.at(key=order.scope))
    written = await step.folder.load(QUERIES.at(key=order.queries))
    query = order.rewritten or written.queries[order.number]
    tokens = min(material_tokens(step, scope, order.angle), _TOKENS_PER_SEARCH)
    result = await _result(step, query, tokens)
    if result.error:
        await step.note(f"The search for “{query}” failed. {result.error}")
        findings = Evidence(queries=[query], failed_searches=[f"A search failed. {result.error}"])
    else:
        facts = await extract_facts(
            step, scope, result.sources, most=_FACTS_PER_SEARCH, angle=order.angle
        )
        facts = [fact.model_copy(update={"party": order.party}) for fact in facts]
        findings = Evidence(queries=[query], facts=facts, notes=result.notes)
    await step.folder.save(FINDINGS.at(key=step.key), findings)
    return Found(facts=len(findings.facts), failure=result.error)


async def _result(step: StepContext, query: str, tokens: int) -> SearchResult:
    file = SEARCH_RESULT.at(key=step.key)
    if stored := await step.folder.find(file):
        await open_call(step.calls, "research")  # Counts what that search cost, if anything.
        return stored
    try:
        hits, notes = await _look_up_with_retries(step, query)
        sources = await asyncio.to_thread(_sources, hits, query, tokens)
        result = SearchResult(sources=sources, notes=notes)
    except SearchFailed as error:
        result = SearchResult(error=" ".join(redact(str(error)).split())[:400])
    # A worker that was given up for dead may have searched too. The first result stands.
    return result if await step.folder.create(file, result) else await step.folder.load(file)


async def _look_up_with_retries(step: StepContext, query: str) -> tuple[list[Hit], list[str]]:
    """Waits out an outage and retries other trouble, since a failure is stored for good."""
    deadline, tried = time.monotonic() + step.config.outage_seconds, 0
    while True:
        try:
            return await look_up(step, query)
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


async def look_up(step: StepContext, query: str) -> tuple[list[Hit], list[str]]:
    """Returns the hits, best first, and notes on what could not be searched."""
    service = step.config.search
    if service == "anthropic":
        return await _research(step, query), []
    if service.startswith(FOLDER):
        from autodecision.documents.reading import read_document
        from autodecision.providers.search.folder import search_folder

        folder = Path(service.removeprefix(FOLDER))
        return await asyncio.to_thread(search_folder, folder, query, read_document)
    from autodecision.providers.search.web import search_web

    return await search_web(service, query, step.services.settings), []


async def _research(step: StepContext, query: str) -> list[Hit]:
    """Searches through Anthropic. Only its citations count, and none of the model's own words."""
    model = researcher(step.config.casting)
    assert model, "choose_search allows this service only with such a model"
    prompt = compose("opening/research", query=query)
    try:
        replies = await step.models.research(model, prompt, searches=_SEARCHES_PER_QUERY)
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
            published=cited[0].published,
        )
        for url, cited in by_page.items()
    ]
