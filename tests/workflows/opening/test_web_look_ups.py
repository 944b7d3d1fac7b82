"""Who may search the web, and with whose approval. Replies are scripted, and no page is fetched."""

from dataclasses import replace

import pytest

from autodecision.activities.look_ups.session import LookUps
from autodecision.activities.look_ups.web import WEB_TOOLS
from autodecision.activities.opening.search import keep_searches
from autodecision.analysis.answers import AGENT, objection_to
from autodecision.analysis.evidence import source_of
from autodecision.errors import BadInput
from autodecision.providers.search.pages import PageFetcher
from autodecision.registry import public_protocols
from autodecision.schemas.case import CASE, STATED_BY_AGENT, Case
from autodecision.schemas.documents import Attachment
from autodecision.schemas.evidence import FINDINGS, Evidence, Fact
from autodecision.schemas.gates import Answer
from autodecision.schemas.look_ups import LookUp
from autodecision.schemas.opening import Gathered, OpeningTerms
from autodecision.settings import PROJECT_FILE, load_settings
from autodecision.store.case import load_case
from autodecision.workflows.queries import held_queries_gate
from tests.activities.test_look_ups import CASE_OF_ONE
from tests.support.model_server import Failure, asking
from tests.workflows.opening.opener import BANK, ELEMENT, Open, Tavily, facts_of

SECRET = "Kestrel element"
TURNS = "# What you have looked up"


@pytest.fixture
def fetched(monkeypatch):
    addresses = []

    async def read(_, url):
        addresses.append(url)
        return "Cards are free.", None

    monkeypatch.setattr(PageFetcher, "read", read)
    return addresses


def test_the_researcher_steers_blind_and_repeats_no_search(world, memo, tavily, fetched):
    world.server.on("ScopeReply", lambda c: c.random(is_decision=True, sub_questions=["Kestrel?"]))
    turns = [
        asking(("search_web", "element 3.5"), ("search_web", Open().question)),
        asking(("fetch_page", "https://other.example/"), ("fetch_page", "1")),
        Failure(402, "credit balance too low"),
    ]
    world.server.on("FactsReply", lambda c: turns.pop(0) if turns and BANK in c.prompt else None)
    question = "Should we move our accounts to Mercury, all $3.5M?"
    run = world.finish(Open(question=question, context=[memo]), expect="failed")
    run = world.wait(world.client.retry(run.name).name)
    assert (tavily.queries, fetched) == (["mercury fees", "element"], ["https://bank.example/fees"])
    assert [f["claim"] for t, f in facts_of(world, run).items() if t[0] == "G"] == [BANK, ELEMENT]
    prompts = [call.prompt for call in world.server.titled("FactsReply") if BANK in call.prompt]
    assert "[3] Cards are free." in prompts[-1]
    assert not any("Kestrel" in each or "$3.5" in each for each in prompts)


def test_the_reconcilers_query_waits_for_a_person(world, memo, tavily, monkeypatch):
    monkeypatch.setattr("autodecision.analysis.evidence.MAX_FACTS", 0)
    world.server.on(
        "ReconcileReply", lambda c: None if TURNS in c.prompt else asking(("search_web", SECRET))
    )
    skipped = world.finish(Open(context=[memo], ask="until-blocked"))
    assert f"“{SECRET}”" in world.read(skipped, "case.json")["notes"][-1]
    run = world.finish(Open(context=[memo]), expect="waiting")
    assert SECRET in run.gate.question
    assert SECRET not in tavily.queries
    world.client.answer(run.name, "send")
    assert facts_of(world, world.wait(run.name))["G1"]["claim"] == ELEMENT
    assert tavily.queries.count(SECRET) == 1


def test_nobody_but_a_person_can_approve(tmp_path):
    gate = held_queries_gate("any", [SECRET])
    sending = [Answer(gate_id=gate.id, option="send", by=AGENT)]
    sending += [Answer(gate_id=gate.id, option="rewrite", data={"text": "fees"}, by=AGENT)]
    assert all("Only a person" in objection_to(each, gate) for each in sending)
    assert objection_to(Answer(gate_id=gate.id, option="skip", by=AGENT), gate) is None
    assert (gate.options[0].id, gate.cheapest, gate.unattended) == ("skip",) * 3
    assert gate.yes_no is None
    assert not any("approve_queries" in p.request.model_fields for p in public_protocols().values())
    (tmp_path / PROJECT_FILE).write_text("approve_queries = true")
    with pytest.raises(BadInput, match="may not set approve_queries"):
        load_settings(directory=tmp_path)


def test_the_flag_approves_beforehand(world, command, memo, tavily):
    world.server.on(
        "ReconcileReply", lambda c: None if TURNS in c.prompt else asking(("search_web", SECRET))
    )
    command("challenge", "Move the accounts", "--approve-queries", "--context", memo)
    assert SECRET in tavily.queries


async def look_up(step, tool, text, *, attached=False, case=CASE_OF_ONE, search="tavily", **terms):
    documents = [Attachment(number=1, name="a", sha256="", characters=1)] * attached
    opening = OpeningTerms(**terms).model_dump()
    changes = {"search": search, "attachments": documents, "terms": {"opening": opening}}
    context = replace(step.context(), config=step.config.model_copy(update=changes))
    look_ups = await LookUps.open(context, step.config.casting.models[0], case, WEB_TOOLS)
    await look_ups.results("call", 1, [LookUp(tool=tool, about="Fees", text=text, units=[])])
    return look_ups.all_results[0]


@pytest.mark.parametrize(
    ("circumstances", "leaves"),
    [
        ({}, True),
        ({"attached": True}, False),
        ({"inherits": True}, False),
        ({"attached": True, "queries_approved": True}, True),
        ({"private": True, "queries_approved": True}, False),
    ],
)
async def test_when_a_query_leaves(step, monkeypatch, circumstances, leaves):
    with Tavily() as tavily:
        monkeypatch.setenv("TAVILY_API_KEY", "tavily-test-key")
        monkeypatch.setenv("TAVILY_BASE_URL", tavily.url)
        result = await look_up(step, "search_web", "wire fees", **circumstances)
    assert (bool(tavily.queries), result.held) == (leaves, not leaves)
    assert [(fact.tag, fact.quotation) for fact in result.facts] == [("G1", BANK)] * leaves


async def test_a_folder_is_searched_without_approval(step, tmp_path):
    (library := tmp_path / "library").mkdir()
    (library / "fees.md").write_text(BANK)
    private = {"attached": True, "private": True, "search": f"folder:{library}"}
    assert (await look_up(step, "search_web", "wire", **private)).facts[0].quotation == BANK


@pytest.mark.parametrize(("path", "done"), [("fees", True), ("fees?q=secret", False)])
async def test_only_the_very_address_that_a_person_gave_is_fetched(step, fetched, path, done):
    step.config = step.config.model_copy(update={"question": "Move (https://bank.example/fees)?"})
    result = await look_up(step, "fetch_page", f"https://bank.example/{path}", attached=True)
    assert (bool(fetched), bool(result.facts), not result.refusal) == (done,) * 3


@pytest.mark.parametrize("giver", ["person", "agent", "agent's question", "model's rewording"])
async def test_an_address_from_an_agent_or_a_rewording_is_not_fetched(step, fetched, giver):
    words, case = "See https://bank.example/fees.", Case(question="Move?")
    if giver == "agent's question":
        step.config = step.config.model_copy(update={"question": words, "by_agent": True})
    elif giver == "model's rewording":
        case = Case(question=words)
    else:
        title = f"{STATED_BY_AGENT if giver == 'agent' else 'Stated'} at the start"
        origin = source_of("user", title, words, step.config.created).origin
        case = Case(
            question="Move?", facts=[Fact(tag="U1", claim="", quotation=words, origin=origin)]
        )
    await look_up(step, "fetch_page", "https://bank.example/fees", attached=True, case=case)
    assert bool(fetched) == (giver == "person")


async def test_a_later_search_joins_the_case_with_the_next_tags(step):
    (old,) = CASE_OF_ONE.facts
    new = old.model_copy(update={"tag": "", "quotation": "Debt is $14.35M"})
    await step.folder.save(CASE, Case(question="Buy?", facts=[old]))
    await step.folder.save(FINDINGS.at(key="later-1"), Evidence(facts=[new]))
    for _ in range(2):
        await keep_searches.perform(step.context(), Gathered(keys=["later-1"], skipped=[SECRET]))
    case = await load_case(step.folder)
    assert [fact.tag for fact in case.facts] == ["D1", "D2"]
    assert case.notes == [f"Not searched, since no person approved it: “{SECRET}”."]
