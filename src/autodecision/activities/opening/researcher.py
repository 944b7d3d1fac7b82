"""Lets the model that picks facts from a search's pages search further, and read more of a page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from autodecision.activities.look_ups.tool import Refused
from autodecision.activities.look_ups.web import (
    FETCH_PAGE,
    REPEATS,
    SEARCH_WEB,
    may_fetch,
    page_to_fetch,
)
from autodecision.activities.runtime import StepContext
from autodecision.activities.searching import fetch_page, further_search
from autodecision.analysis.text.units import Unit, parts_of, units_of
from autodecision.prompts.compose import compose
from autodecision.schemas.evidence import SearchResult
from autodecision.schemas.look_ups import LookUp
from autodecision.schemas.opening import FURTHER_SEARCHES_BY_EFFORT, RESEARCH_TURNS_BY_EFFORT

_PER_TURN = 2


@dataclass
class Researcher:
    """Its call has seen no document. What it finds is numbered on from the first search's units."""

    step: StepContext
    question: str
    """As a person put it, or empty. Only its addresses are shown."""
    sendable: Callable[[list[str]], list[str]]
    units: list[Unit] = field(default_factory=list)
    queries: list[str] = field(default_factory=list)
    _shown: dict[int, str] = field(default_factory=dict)

    @property
    def tools(self) -> list[str]:
        if not self.step.config.casting.role("extractor").profile.looks_up:
            return []
        return [SEARCH_WEB.name, *([FETCH_PAGE.name] if may_fetch(self.step.config) else [])]

    @property
    def turns(self) -> int:
        return RESEARCH_TURNS_BY_EFFORT[self.step.models.effort]

    async def guide(self) -> str:
        most = FURTHER_SEARCHES_BY_EFFORT[self.step.models.effort]
        return compose("opening/researcher", tools=self.tools, per_turn=_PER_TURN, most=most).task

    async def results(self, call: str, attempt: int, asked: Sequence[LookUp]) -> str:
        # Each search and page is stored, so a later try numbers the same units.
        if attempt not in self._shown:
            self._shown[attempt] = "\n".join([await self._result(e) for e in asked[:_PER_TURN]])
        return self._shown[attempt]

    async def _result(self, asked: LookUp) -> str:
        tokens = self.step.config.casting.role("extractor").profile.look_up_tokens // _PER_TURN
        try:
            result = await self._find(asked, tokens * 2 // 3)
        except Refused as refusal:
            result = SearchResult(error=str(refusal))
        if result.error:
            await self.step.note(f"A look-up ({asked.tool}) was not done: {result.error}")
        seen = {(unit.source.origin.url, unit.text) for unit in self.units}
        new = [u for u in units_of(result.sources) if (u.source.origin.url, u.text) not in seen]
        new, before = next(iter(parts_of(new, tokens)), []), len(self.units)
        self.units += new
        values = {"asked": asked, "error": result.error, "units": new, "before": before}
        return compose("opening/researched", **values).task

    async def _find(self, asked: LookUp, tokens: int) -> SearchResult:
        if asked.tool not in self.tools:
            raise Refused(f"The tools are {', '.join(self.tools)}.")
        if asked.tool == FETCH_PAGE.name:
            origins = {str(n): unit.source.origin for n, unit in enumerate(self.units, start=1)}
            named = origins.get(asked.text.strip("[]"))
            address = (named.url or "") if named else asked.text
            url, title = page_to_fetch(address, origins.values(), [self.question])
            return await fetch_page(self.step, url, title, asked.about, tokens)
        if not (queries := self.sendable([asked.text])):
            raise Refused(REPEATS)
        result = await further_search(self.step, queries[0], tokens)
        self.queries += [] if result.error else queries
        return result
