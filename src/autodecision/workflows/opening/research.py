"""One set of search queries: written, approved if the run is private, and sent."""

from autodecision.activities.signatures.opening import (
    SEARCH,
    WRITE_QUERIES,
    Asked,
    Gathered,
    QueriesWritten,
    QueryOrder,
    SearchOrder,
)
from autodecision.schemas.case import MAX_QUERY, QUERIES_BY_EFFORT
from autodecision.schemas.gates import Text
from autodecision.schemas.steps import place_of
from autodecision.workflows.engine.concurrency import together
from autodecision.workflows.engine.run import RunWorkflow
from autodecision.workflows.opening.gates import no_queries_gate, queries_gate

MOST_QUERIES = max(QUERIES_BY_EFFORT.values())


class Research:
    def __init__(
        self, run: RunWorkflow, scope: str, asked: Asked, party: str, angle: str, *, private: bool
    ) -> None:
        self.gathered = Gathered()
        self.facts = 0
        self.failure: str | None = None
        self._run, self._scope, self._asked = run, scope, asked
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
        self._written = await self._run.steps.run(WRITE_QUERIES, order, seat=self._key, title=title)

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
            lines = Text.model_validate(decision.data).text.replace(";", "\n").splitlines()
            queries = [line.strip()[:MAX_QUERY] for line in lines if line.strip()]
            self._rewritten = queries[:MOST_QUERIES]

    async def search(self) -> None:
        """Send every query. What a second attempt finds takes the place of the first."""
        self._attempts += 1
        self.gathered, self.facts, self.failure = Gathered(), 0, None
        keys = [f"query-{self._key}-{self._attempts}-{n}" for n in range(1, self.planned + 1)]
        stored = await together(*(self._send(n, key) for n, key in enumerate(keys)))
        places = {place_of(SEARCH.name, seat=key) for key in keys}
        lost = [each.reason for each in self._run.steps.lost if each.place in places]
        self.failure = self.failure or next(iter(lost), None)
        found = [key for key, kept in zip(keys, stored, strict=True) if kept]
        self.gathered = Gathered(keys=found, lost=sorted(set(lost)))

    async def _send(self, number: int, key: str) -> bool:
        order = SearchOrder(
            scope=self._scope,
            queries=self._key,
            number=number,
            rewritten=self._rewritten[number] if self._rewritten else None,
            party=self._party,
            angle=self._angle,
        )
        title = f"search {number + 1} {self._party}".strip()
        found = await self._run.steps.optional(SEARCH, order, seat=key, title=title)
        if found is None:
            return False
        self.facts += found.facts
        self.failure = self.failure or found.failure
        return True
