"""From a question to `case.json`."""

import asyncio
from itertools import count

from autodecision.activities.signatures.opening import (
    READ,
    SCOPE_QUESTION,
    SETTLE_CASE,
    TAKE_QUESTION,
    Asked,
    Gathered,
    Inheritance,
    Reading,
    Scoped,
    Settled,
    Settlement,
)
from autodecision.schemas.case import OpeningTerms
from autodecision.schemas.gates import Corrections, Text
from autodecision.workflows.engine.concurrency import together
from autodecision.workflows.engine.run import RunWorkflow
from autodecision.workflows.opening.gates import elicit_gate, no_evidence_gate, reword_gate
from autodecision.workflows.opening.research import Research

_READINGS_AT_ONCE = 8


async def open_case(run: RunWorkflow, terms: OpeningTerms) -> Settled:
    opening = Opening(run, terms)
    await opening.scope()
    await opening.ground()
    return await (opening.settle() if terms.skip_elicit else opening.elicit())


class Opening:
    """The opening's phases one by one, for a protocol that puts its own between them."""

    _scoped: Scoped
    _research: Research

    def __init__(self, run: RunWorkflow, terms: OpeningTerms) -> None:
        self._run, self._terms = run, terms
        self._asked = Asked()
        self._version = 0
        self._gathered = Gathered()
        self._readers = asyncio.Semaphore(_READINGS_AT_ONCE)
        self._by_model = not (terms.skip_scope or terms.inherits)

    async def scope(self) -> None:
        if self._by_model or self._terms.searches:
            calls = self._by_model + self._terms.searches
            await self._run.confirm("scope", "Scope the question", calls)
        await self._scope_as_asked()
        if self._scoped.is_decision:
            return
        decision = await self._run.gates.ask(reword_gate(self._scoped.rewording))
        if decision.option != "keep":
            own = decision.option == "rewrite"
            question = Text.model_validate(decision.data).text if own else self._scoped.rewording
            await self.reword(question, suggested=not own)

    async def reword(self, question: str, *, suggested: bool) -> None:
        self._asked = Asked(question=question, suggested=suggested)
        await self._scope_as_asked()

    async def ground(self) -> None:
        readings, research = self._scoped.readings, self._research
        if calls := len(readings) + research.planned:
            await self._run.confirm("ground", "Gather the facts", calls)
        await research.approve()
        await together(research.search(), *map(self._read, readings))
        await self._insist_on_evidence(research)
        self._add(Gathered(keys=[_key_of(reading) for reading in readings]))
        self._add(research.gathered)

    async def research_for(self, angles: dict[str, str]) -> None:
        """Give each party (a file-safe id) searches of its own, from its angle.

        An angle reaches the search service, so it must hold nothing from a document. A party's
        facts carry its id; see `Case.seen_by`.
        """
        parties = [self._new_research(party, angle) for party, angle in angles.items()]
        await together(*(research.write_queries() for research in parties))
        for research in parties:
            await research.approve()
        await together(*(research.search() for research in parties))
        for research in parties:
            self._add(research.gathered)

    async def settle(self) -> Settled:
        """Give the facts their tags and write the case."""
        return await self._run.steps.run(SETTLE_CASE, self._settlement())

    async def elicit(self) -> Settled:
        """Settle the case, and again with a person's corrections."""
        offer = {"offers_similar": self._run.contract.ask != "until-blocked"}
        settled = await self._run.steps.run(
            SETTLE_CASE, self._settlement().model_copy(update=offer)
        )
        decision = await self._run.gates.ask(elicit_gate(settled))
        if decision.option == "accept":
            return settled
        corrections, searched_again = Corrections.model_validate(decision.data), None
        if corrections.meanings:
            self._asked = self._asked.model_copy(update={"meanings": corrections.meanings})
            await self._scope_as_asked()
            await self._research.approve()
            await self._research.search()
            await self._insist_on_evidence(self._research)
            searched_again = self._research.gathered if self._terms.searches else None
        changes = {
            "corrections": corrections,
            "corrected_at": decision.at,
            "searched_again": searched_again,
        }
        return await self._run.steps.run(SETTLE_CASE, self._settlement().model_copy(update=changes))

    async def _scope_as_asked(self) -> None:
        self._version += 1
        self._research = self._new_research()
        queries = [self._research.write_queries()] if self._terms.searches else []
        await together(self._scope_alone(), *queries)

    async def _scope_alone(self) -> None:
        steps, key = self._run.steps, str(self._version)
        if self._by_model:
            self._scoped = await steps.run(SCOPE_QUESTION, self._asked, seat=key)
        else:
            inheritance = Inheritance(inherits=self._terms.inherits, question=self._asked.question)
            self._scoped = await steps.run(TAKE_QUESTION, inheritance, seat=key)

    def _new_research(self, party: str = "", angle: str = "") -> Research:
        scope = str(self._version)
        return Research(self._run, scope, self._asked, party, angle, private=self._terms.private)

    async def _read(self, reading: Reading) -> None:
        title = f"document {reading.document}"
        title += f", part {reading.share} of {reading.shares}" if reading.shares > 1 else ""
        async with self._readers:
            await self._run.steps.run(READ, reading, seat=_key_of(reading), title=title)

    async def _insist_on_evidence(self, research: Research) -> None:
        """With no queries, because of `--search none` or a person's choice, that is settled."""
        for attempt in count(1):
            if self._scoped.has_material or research.facts or not research.planned:
                return
            cost = self._run.steps.estimate(research.planned)
            gate = no_evidence_gate(f"{self._version}-{attempt}", research.failure, cost)
            if (await self._run.gates.ask(gate)).option != "retry":
                return
            await research.search()

    def _add(self, more: Gathered) -> None:
        before = self._gathered
        self._gathered = Gathered(keys=before.keys + more.keys, lost=before.lost + more.lost)

    def _settlement(self) -> Settlement:
        return Settlement(
            terms=self._terms,
            scope=str(self._version),
            gathered=self._gathered,
            reworded=self._asked.question is not None,
        )


def _key_of(reading: Reading) -> str:
    return f"document-{reading.document}-{reading.share}"
