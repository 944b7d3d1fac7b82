"""The opening of a run: scope, ground and elicit, from a question to `case.json`."""

import asyncio
from itertools import count

from autodecision.schemas.gates import Corrections, Gate, Option, Text
from autodecision.schemas.opening import (
    QUERIES_BY_EFFORT,
    READ,
    RECONCILE,
    REVIEW_PAGE,
    SCOPE_QUESTION,
    SEARCH,
    TAKE_QUESTION,
    WRITE_CASE,
    WRITE_QUERIES,
    Asked,
    CaseInputs,
    Gathered,
    Inheritance,
    OpeningTerms,
    QueriesWritten,
    QueryOrder,
    Reading,
    Scoped,
    ScopeOrder,
    SearchOrder,
    WrittenCase,
)
from autodecision.workflows.engine.concurrency import gather_all
from autodecision.workflows.engine.gates import STOP
from autodecision.workflows.engine.run import RunWorkflow
from autodecision.workflows.queries import (
    SKIP_SEARCH,
    STOP_HERE,
    search_all,
    search_held,
    typed_queries,
)

MOST_QUERIES = max(QUERIES_BY_EFFORT.values())
_READINGS_AT_ONCE = 8
_LONGEST_REASON = 200


async def open_case(run: RunWorkflow, terms: OpeningTerms) -> WrittenCase:
    """Runs the whole opening."""
    opening = Opening(run, terms)
    await opening.scope()
    await opening.ground()
    return await (opening.write_case() if terms.skip_elicit else opening.elicit())


class Opening:
    """Runs the opening's phases one by one, for a protocol that puts its own between them."""

    _scoped: Scoped
    _research: "Research"

    def __init__(self, run: RunWorkflow, terms: OpeningTerms) -> None:
        self._run, self._terms = run, terms
        self._asked = Asked()
        self._version = 0
        self._gathered = Gathered()
        self._searched_facts = 0
        self._reconciled = False
        self._approved = Gathered()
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
        await gather_all(research.search(), *map(self._read, readings))
        await self._insist_on_evidence(research)
        self._add(Gathered(keys=[_key_of(reading) for reading in readings]))
        self._add(research.gathered, research.facts)

    async def research_for(self, angles: dict[str, str]) -> None:
        """Gives each party (a file-safe id) searches of its own, from its angle.

        An angle reaches the search service, so it must hold nothing from a document. A party's
        facts carry its id; see `Case.seen_by`.
        """
        parties = [self._new_research(party, angle) for party, angle in angles.items()]
        await gather_all(*(research.write_queries() for research in parties))
        for research in parties:
            await research.approve()
        await gather_all(*(research.search() for research in parties))
        for research in parties:
            self._add(research.gathered, research.facts)

    async def write_case(self) -> WrittenCase:
        """Gives the facts their tags and writes the case."""
        await self._reconcile()
        return await self._run.steps.run(WRITE_CASE, self._case_inputs())

    async def elicit(self) -> WrittenCase:
        """Writes the case, shows it to a person, and writes it again with their corrections."""
        await self._reconcile()
        offer = {"offers_similar": self._run.contract.ask != "until-blocked"}
        case = await self._run.steps.run(WRITE_CASE, self._case_inputs().model_copy(update=offer))
        decision = await self._run.gates.ask(elicit_gate(case))
        if decision.option == "accept":
            return case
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
            "corrected_by_agent": decision.decider == "agent",
            "searched_again": searched_again,
        }
        return await self._run.steps.run(WRITE_CASE, self._case_inputs().model_copy(update=changes))

    async def _reconcile(self) -> None:
        has_sources = self._scoped.has_material or self._searched_facts
        is_new = self._gathered.keys or self._terms.facts
        if not (self._terms.reconciles and has_sources and is_new):
            return
        await self._run.confirm("reconcile", "Reconcile the sources", 1)
        result = await self._run.steps.optional(RECONCILE, self._case_inputs())
        self._reconciled = result is not None and result.done
        self._approved = await search_held(self._run, result.held if result else [], "reconcile")

    async def _scope_as_asked(self) -> None:
        self._version += 1
        self._research = self._new_research()
        queries = [self._research.write_queries()] if self._terms.searches else []
        await gather_all(self._scope_alone(), *queries)

    async def _scope_alone(self) -> None:
        steps, key = self._run.steps, str(self._version)
        if self._by_model:
            order = ScopeOrder(**dict(self._asked), stated=self._terms.facts)
            self._scoped = await steps.run(SCOPE_QUESTION, order, key=key)
        else:
            inheritance = Inheritance(inherits=self._terms.inherits, question=self._asked.question)
            self._scoped = await steps.run(TAKE_QUESTION, inheritance, key=key)

    def _new_research(self, party: str = "", angle: str = "") -> "Research":
        scope = str(self._version)
        return Research(self._run, scope, self._asked, party, angle, private=self._terms.private)

    async def _read(self, reading: Reading) -> None:
        title = f"document {reading.document}"
        title += f", part {reading.share} of {reading.shares}" if reading.shares > 1 else ""
        async with self._readers:
            await self._run.steps.run(READ, reading, key=_key_of(reading), title=title)

    async def _insist_on_evidence(self, research: "Research") -> None:
        """Opens a gate if searches were sent and the run still has no source at all."""
        for attempt in count(1):
            if self._scoped.has_material or research.facts or not research.planned:
                return
            cost = self._run.steps.estimate(research.planned)
            gate = no_evidence_gate(f"{self._version}-{attempt}", research.failure, cost)
            if (await self._run.gates.ask(gate)).option != "retry":
                return
            await research.search()

    def _add(self, more: Gathered, searched_facts: int = 0) -> None:
        self._searched_facts += searched_facts
        before = self._gathered
        self._gathered = Gathered(keys=before.keys + more.keys, lost=before.lost + more.lost)

    def _case_inputs(self) -> CaseInputs:
        return CaseInputs(
            terms=self._terms,
            scope=str(self._version),
            gathered=self._gathered,
            reconciled=self._reconciled,
            approved=self._approved,
            reworded=self._asked.question is not None,
        )


class Research:
    """Writes one party's search queries, has them approved if need be, and sends them."""

    def __init__(
        self, run: RunWorkflow, scope: str, asked: Asked, party: str, angle: str, *, private: bool
    ) -> None:
        self.gathered = Gathered()
        self.facts = 0
        self.failure: str | None = None
        self._run, self._asked = run, asked
        self._party, self._angle, self._private = party, angle, private
        self._key = f"{party}-{scope}" if party else scope
        self._written = QueriesWritten(count=0)
        self._rewritten: list[str] = []
        self._attempts = 0

    @property
    def planned(self) -> int:
        return len(self._rewritten) or self._written.count

    async def write_queries(self) -> None:
        order = QueryOrder(
            asked=self._asked,
            count=QUERIES_BY_EFFORT[self._run.contract.effort],
            angle=self._angle,
            reveal=self._private,
        )
        title = f"search queries {self._party}".strip()
        self._written = await self._run.steps.run(WRITE_QUERIES, order, key=self._key, title=title)

    async def approve(self) -> None:
        if self._written.withheld:
            gate = no_queries_gate(self._key, MOST_QUERIES)
        elif self._written.revealed:
            gate = queries_gate(self._key, self._written.revealed, MOST_QUERIES)
        else:
            return
        decision = await self._run.gates.ask(gate)
        if decision.option == "send":
            return
        self._written = QueriesWritten(count=0)
        if decision.option == "rewrite":
            self._rewritten = typed_queries(decision, MOST_QUERIES)

    async def search(self) -> None:
        """Sends every query. What a second attempt finds takes the place of the first."""
        self._attempts += 1
        orders = {
            f"query-{self._key}-{self._attempts}-{number + 1}": SearchOrder(
                asked=self._asked,
                queries=self._key,
                number=number,
                rewritten=self._rewritten[number] if self._rewritten else None,
                party=self._party,
                angle=self._angle,
            )
            for number in range(self.planned)
        }
        self.gathered, found = await search_all(self._run, SEARCH, orders, self._party)
        self.facts = sum(each.facts for each in found)
        failures = [each.failure for each in found if each.failure]
        self.failure = next(iter([*failures, *self.gathered.lost]), None)


def _key_of(reading: Reading) -> str:
    return f"document-{reading.document}-{reading.share}"


def reword_gate(suggestion: str) -> Gate:
    suggested = [Option(id="reword", label=f"Decide this instead: {suggestion}")]
    return Gate(
        id="reword",
        kind="reword",
        question="The question does not read as a choice between actions. Reword it before the"
        " council is paid for? That costs one more scoping call, and holds for the whole run.",
        options=[
            *(suggested if suggestion else []),
            Option(id="rewrite", label="Decide a question that you write", takes="text"),
            Option(id="keep", label="Go on with the question as it is"),
            STOP_HERE,
        ],
        cheapest=STOP,
        unattended="keep",
    )


def queries_gate(key: str, queries: list[str], most: int) -> Gate:
    listed = "; ".join(f"“{query}”" for query in queries)
    own = f"Send your own queries instead: up to {most}, separated by semicolons or lines"
    return Gate(
        id=f"queries-{key}",
        kind="queries",
        question=f"Send these queries to the search service, for {len(queries)} searches and the"
        f" calls that read them? Sending cannot be undone. {listed}",
        options=[
            Option(id="send", label="Send them as they are"),
            Option(id="rewrite", label=own, takes="text"),
            SKIP_SEARCH,
            STOP_HERE,
        ],
        cheapest="skip",
        reversible=False,
    )


def no_queries_gate(key: str, most: int) -> Gate:
    own = f"Send your own queries: up to {most}, separated by semicolons or lines"
    return Gate(
        id=f"queries-{key}",
        kind="queries",
        question="The model wrote no search query that keeps the question and its figures to"
        " itself. Send queries of your own? Sending cannot be undone.",
        options=[Option(id="rewrite", label=own, takes="text"), SKIP_SEARCH, STOP_HERE],
        cheapest="skip",
        unattended="skip",
        reversible=False,
    )


def no_evidence_gate(key: str, failure: str | None, cost: str) -> Gate:
    reason = " ".join((failure or "The pages found held no fact.").split())[:_LONGEST_REASON]
    return Gate(
        id=f"no-evidence-{key}",
        kind="no-evidence",
        question=f"There is no source, from search or documents. {reason}"
        f" Search again, for {cost}? The run can be stopped afterwards.",
        options=[
            Option(id="retry", label=f"Search again: {cost}"),
            Option(id="go-on", label="Go on without evidence: the brief's confidence will be LOW"),
            STOP_HERE,
        ],
        cheapest=STOP,
        yes_no=("retry", "go-on"),
    )


def elicit_gate(case: WrittenCase) -> Gate:
    facts = "1 fact" if len(case.tags) == 1 else f"{len(case.tags)} facts"
    or_recall = ", or take in the similar decisions that `inbox` shows" if case.similar else ""
    return Gate(
        id="elicit",
        kind="elicit",
        question=f"Start the council of {len(case.seats)} on {facts} and the stated meanings and"
        " assumptions? Most of the run's cost follows; after this, a change takes `revise`.",
        options=[
            Option(id="accept", label="Start the council with them as they are"),
            Option(
                id="correct",
                label="Change facts, findings, constraints, assumptions, options, meanings or"
                f" personas{or_recall}, then start (a changed meaning searches again)",
                takes="corrections",
            ),
            STOP_HERE,
        ],
        cheapest=STOP,
        unattended="accept",
        detail_file=REVIEW_PAGE,
        personas=list(case.seats),
        facts=case.tags,
        statements=case.statements,
        suggested_personas=case.suggested_personas,
        similar=case.similar,
    )
