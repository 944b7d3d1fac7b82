"""Ground by search: write the queries, send one, and take facts from what it finds."""

import asyncio
import random
import time
from datetime import UTC, datetime
from functools import partial

from autodecision.activities.opening.extraction import extract_facts, material_tokens
from autodecision.activities.opening.lookup import look_up
from autodecision.activities.runtime import StepContext, implements
from autodecision.activities.signatures.opening import (
    SEARCH,
    WRITE_QUERIES,
    Asked,
    Found,
    QueriesWritten,
    QueryOrder,
    SearchOrder,
)
from autodecision.analysis.cases import distinct
from autodecision.analysis.facts import source_of
from autodecision.analysis.queries import safe_queries, without_figures
from autodecision.analysis.relevance import excerpt
from autodecision.analysis.tokens import count_tokens
from autodecision.errors import SearchFailed
from autodecision.logs import redact
from autodecision.prompts.compose import compose
from autodecision.providers.search.hits import Hit, SearchBusy, SearchOverloaded
from autodecision.schemas.case import OWN_QUESTION, QUERIES, SCOPE, Queries
from autodecision.schemas.evidence import FINDINGS, SEARCH_RESULT, Evidence, SearchResult, Source
from autodecision.schemas.opening_replies import QueriesReply

_FACTS_PER_SEARCH = 8
_TOKENS_PER_SEARCH = 10_000
_LEAST_TOKENS_PER_HIT = 300
_HEADING_TOKENS = 40
_LONGEST_TITLE = 150
_TRIES = 3
_LONGEST_WAIT_SECONDS = 60
_ALL_REPEAT = "every query repeats the decision. Give a few keywords on its general subject instead"


@implements(WRITE_QUERIES)
async def write_queries(step: StepContext, order: QueryOrder) -> QueriesWritten:
    """This call must never see a document, nor the scope, which has seen them."""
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
        small=model.small,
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
    file, queries = QUERIES.at(key=step.seat), usable(reply.queries)[: order.count]
    if not await step.folder.create(file, Queries(queries=queries)):
        queries = (await step.folder.load(file)).queries
    elif held := [each for each in reply.queries if each and not usable([each])]:
        await step.note(f"Not sent, for repeating the question: {'; '.join(held)}")
    return QueriesWritten(
        count=len(queries), revealed=queries if order.reveal else [], withheld=not queries
    )


async def _own_question(step: StepContext, asked: Asked) -> str:
    """The latest wording that no document has shaped."""
    if asked.question and not (asked.suggested and step.config.attachments):
        return asked.question
    inherited = await step.folder.find(OWN_QUESTION)
    return inherited.question if inherited else step.config.question


@implements(SEARCH)
async def search(step: StepContext, order: SearchOrder) -> Found:
    scope = await step.folder.load(SCOPE.at(key=order.scope))
    written = await step.folder.load(QUERIES.at(key=order.queries))
    query = order.rewritten or written.queries[order.number]
    room = min(material_tokens(step, scope, order.angle), _TOKENS_PER_SEARCH)
    result = await _result(step, query, room)
    if result.error:
        await step.note(f"The search for “{query}” failed. {result.error}")
        findings = Evidence(queries=[query], failed_searches=[f"A search failed. {result.error}"])
    else:
        facts = await extract_facts(
            step, scope, result.sources, most=_FACTS_PER_SEARCH, angle=order.angle
        )
        facts = [fact.model_copy(update={"party": order.party}) for fact in facts]
        findings = Evidence(queries=[query], facts=facts, notes=result.notes)
    await step.folder.save(FINDINGS.at(key=step.seat), findings)
    return Found(facts=len(findings.facts), failure=result.error)


async def _result(step: StepContext, query: str, room: int) -> SearchResult:
    file = SEARCH_RESULT.at(key=step.seat)
    if stored := await step.folder.find(file):
        await step.models.account.line("research")  # Counts what that search cost, if anything.
        return stored
    try:
        hits, notes = await _look_up_patiently(step, query)
        sources = await asyncio.to_thread(_sources, hits, query, room)
        result = SearchResult(sources=sources, notes=notes)
    except SearchFailed as error:
        result = SearchResult(error=" ".join(redact(str(error)).split())[:400])
    # A worker that was given up for dead may have searched too. The first result stands.
    return result if await step.folder.create(file, result) else await step.folder.load(file)


async def _look_up_patiently(step: StepContext, query: str) -> tuple[list[Hit], list[str]]:
    """A failure is stored for good, so an outage is waited out and other trouble is retried."""
    deadline, tried = time.monotonic() + step.config.outage_seconds, 0
    while True:
        try:
            return await look_up(step, query)
        except SearchBusy as error:
            pause = error.retry_after or step.config.policy.retry_seconds * 2 ** min(tried, 10)
            waits_out = isinstance(error, SearchOverloaded) and time.monotonic() < deadline
            if (tried := tried + 1) >= _TRIES and not waits_out:
                raise
            async with step.models.account.waiting(error.__str__):
                await asyncio.sleep(min(pause, _LONGEST_WAIT_SECONDS) * random.uniform(1, 1.2))


def _sources(hits: list[Hit], query: str, room: int) -> list[Source]:
    """The best hits as the model will see them, each cut to its share of the room."""
    hits = [hit for hit in hits if hit.text.strip()][: max(1, room // _LEAST_TOKENS_PER_HIT)]
    if not hits:
        raise SearchFailed("The search found nothing.")
    now, sources = datetime.now(UTC), []
    for hit in hits:
        title = " ".join(hit.title.split())[:_LONGEST_TITLE]
        share = room // len(hits) - _HEADING_TOKENS - count_tokens(title + hit.place)
        text = excerpt(hit.text, query, max(share, _HEADING_TOKENS))
        where = {"url": hit.url, "published": hit.published}
        sources.append(source_of("search", title, text, now, place=hit.place, **where))
    return sources
