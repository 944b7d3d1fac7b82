"""A protocol that opens a case and does nothing more, and what its tests share."""

from temporalio import workflow

from autodecision.prompts.library import load_personas, load_template
from autodecision.protocols.base import Design
from autodecision.protocols.opening import opening_phases, opening_terms
from autodecision.registry import ProtocolSpec
from autodecision.schemas.base import Record
from autodecision.schemas.case import CASE
from autodecision.schemas.opening import OpeningTerms
from autodecision.schemas.requests import Request
from autodecision.schemas.runs import Outcome, RunStart
from autodecision.store.runs import inheritance
from autodecision.workflows.engine.run import RunWorkflow
from autodecision.workflows.opening import Opening, open_case
from tests.support.http_server import HttpResponse, HttpServer
from tests.support.notes import picking

BANK, ELEMENT = "Mercury charges $5 for a wire.", "Mercury boils at 357 degrees."


class Open(Request):
    protocol = "opener"
    question: str = "Should we move our accounts to Mercury?"
    terms: dict = {"skip_elicit": True}
    template: str | None = None
    angles: dict[str, str] = {}
    after: str | None = None


class OpenerTerms(Record):
    opening: OpeningTerms
    angles: dict[str, str]


@workflow.defn(name="opener", sandboxed=False)
class OpenerWorkflow(RunWorkflow):
    @workflow.run
    async def run(self, start: RunStart[OpenerTerms]) -> Outcome:
        return await self.conduct(start, self._outline)

    async def _outline(self, terms):
        if not terms.angles:
            return Outcome(summary=list((await open_case(self, terms.opening)).seats))
        opening = Opening(self, terms.opening)
        await opening.scope()
        await opening.research_for(terms.angles)
        await opening.write_case()
        return Outcome()


async def design(session, request):
    home, terms = session.settings.home, opening_terms(session, request, **request.terms)
    return Design(
        question=request.question,
        terms=OpenerTerms(opening=terms, angles=request.angles),
        phases=lambda config: opening_phases(config, terms),
        config={
            "personas": load_personas(home),
            "template": request.template and load_template(request.template, home),
        },
        files=await _inherited(await session.folder(request.after)) if request.after else {},
    )


PROTOCOL = ProtocolSpec(request=Open, design=design)


class Tavily(HttpServer):
    def __init__(self):
        super().__init__(self._respond)
        self.queries, self.status = [], 200
        self.first_statuses = []

    def _respond(self, request):
        self.queries.append(query := request.json["query"])
        page = {"url": "https://bank.example/fees", "title": "Fees", "content": BANK}
        page |= {"content": ELEMENT} if "element" in query else {}
        status = self.first_statuses.pop(0) if self.first_statuses else self.status
        return HttpResponse.of({"results": [page]}, status)


def quote_known_sentences(call):
    return picking(BANK, ELEMENT, "Churn is 3%.")(call)


def facts_of(world, run):
    return {each["tag"]: each for each in world.read(run, "case.json")["facts"]}


async def _inherited(folder):
    return await inheritance(folder, await folder.load(CASE))
