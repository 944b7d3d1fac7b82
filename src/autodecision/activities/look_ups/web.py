"""The tools that search and fetch the web, for a call that sees the case, and what they may send.

A step that offers `WEB_TOOLS` returns `held_queries(look_ups.held)`, for its workflow to give to
`search_held`.
"""

import asyncio
import re
from collections.abc import Iterable, Sequence

from autodecision.activities.look_ups.tool import LOOKED_UP_RANK, Found, Held, Refused, Tool
from autodecision.activities.runtime import StepContext
from autodecision.activities.searching import fetch_page, further_search
from autodecision.analysis.evidence import distinct
from autodecision.analysis.keyed_figures import QUESTION_TAG
from autodecision.analysis.picked_facts import fact_of
from autodecision.analysis.text.queries import safe_queries
from autodecision.analysis.text.relevance import best_first
from autodecision.analysis.text.units import units_of
from autodecision.providers.search.choice import FOLDER, WEB_SERVICES
from autodecision.schemas.case import OWN_QUESTION, STATED_BY_AGENT
from autodecision.schemas.evidence import Fact, Origin, SearchResult
from autodecision.schemas.look_ups import LookUp
from autodecision.schemas.opening import MAX_QUERY, MOST_HELD_QUERIES, OpeningTerms
from autodecision.schemas.runs import RunConfig

_PAGE_TOKENS = 6000
_MOST_FOUND = 8
_ADDRESS = re.compile(r"""https?://[^\s<>"“”]*[^\s<>"“”.,;:!?)\]']""")
REPEATS = "It repeats the decision. Give a few keywords on its general subject instead."


def may_send_blind(config: RunConfig) -> bool:
    """Says whether a call that has seen no document may search without a person's approval."""
    return config.search.startswith(FOLDER) or may_fetch(config)


def may_fetch(config: RunConfig) -> bool:
    # A comparison's side does not know whether the comparison is private.
    return config.search in WEB_SERVICES and not (_terms(config).private or config.is_side)


def page_to_fetch(address: str, found: Iterable[Origin], typed: Iterable[str]) -> tuple[str, str]:
    """Returns the address and title. Raises unless a search gave it, or a person typed it."""
    titles = {url: "" for text in typed for url in _ADDRESS.findall(text)}
    titles |= {each.url: each.title for each in found if each.kind == "search" and each.url}
    if address not in titles:
        raise Refused("Only a page that a search found, or that the person named, is fetched.")
    return address, titles[address]


def held_queries(held: Iterable[LookUp]) -> list[str]:
    return distinct(" ".join(each.text.split())[:MAX_QUERY] for each in held)[:MOST_HELD_QUERIES]


def _terms(config: RunConfig) -> OpeningTerms:
    return OpeningTerms.model_validate(config.terms.get("opening") or {"private": True})


def needs_approval(config: RunConfig, known: Sequence[Fact] = ()) -> bool:
    if config.search.startswith(FOLDER):
        return False
    terms = _terms(config)
    # An inherited case may have been shaped by documents that this run does not list.
    has_seen = config.attachments or terms.inherits or any(f.kind == "journal" for f in known)
    return not may_send_blind(config) or (bool(has_seen) and not terms.queries_approved)


async def _search(step: StepContext, asked: LookUp, known: Sequence[Fact]) -> Found:
    config, query = step.config, " ".join(asked.text.split())
    if needs_approval(config, known):
        raise Held("It waits for a person's approval, which comes after your answer.")
    if not config.search.startswith(FOLDER):
        stated = [fact.quotation for fact in known if fact.kind == "user"]
        query = next(iter(safe_queries([query], [config.question, *stated])), "")
    if not query:
        raise Refused(REPEATS)
    return await _as_facts(
        await further_search(step, query, _PAGE_TOKENS), f"{query} {asked.about}"
    )


async def _fetch(step: StepContext, asked: LookUp, known: Sequence[Fact]) -> Found:
    own = await step.folder.find(OWN_QUESTION) or step.config
    # The case's question may be a model's rewording, with an address from a document.
    stated = (fact for fact in known if fact.kind == "user" and fact.tag != QUESTION_TAG)
    typed = [e.quotation for e in stated if not e.origin.title.startswith(STATED_BY_AGENT)]
    typed += [] if step.config.by_agent else [own.question]
    address = {fact.tag: fact.origin.url for fact in known}.get(asked.text.strip("[]"))
    url, title = page_to_fetch(address or asked.text, (fact.origin for fact in known), typed)
    return await _as_facts(
        await fetch_page(step, url, title, asked.about, _PAGE_TOKENS), asked.about
    )


async def _as_facts(result: SearchResult, sought: str) -> Found:
    """Returns the sentences and rows that best match what is sought."""
    if result.error:
        raise Refused(result.error)
    units = await asyncio.to_thread(units_of, result.sources)
    best = [units[at] for at in best_first(sought, [each.text for each in units])] or units
    facts = [
        fact_of([each]).model_copy(update={"rank": LOOKED_UP_RANK}) for each in best[:_MOST_FOUND]
    ]
    quoted = {source for fact in facts for source in fact.source_ids}
    return Found(facts, [each for each in result.sources if each.origin.id in quoted])


async def _search_on_offer(step: StepContext) -> str | None:
    if step.config.search == "none":
        return None
    if step.config.search.startswith(FOLDER):
        return "folder"
    return "held" if needs_approval(step.config) else "web"


async def _fetch_on_offer(step: StepContext) -> str | None:
    return "" if may_fetch(step.config) else None


SEARCH_WEB = Tool("search_web", _search, _search_on_offer)
FETCH_PAGE = Tool("fetch_page", _fetch, _fetch_on_offer)
WEB_TOOLS = (SEARCH_WEB, FETCH_PAGE)
