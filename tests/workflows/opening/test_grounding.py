import hashlib
import re
from pathlib import Path
from unittest.mock import AsyncMock

import pytest

from autodecision.activities import searching
from autodecision.activities.searching import send_query
from autodecision.analysis.text.tokens import count_tokens
from autodecision.errors import SearchFailed
from autodecision.providers.search.pages import PageFetcher
from autodecision.schemas.evidence import SearchResult
from tests.support.http_server import HttpResponse
from tests.support.model_server import Failure
from tests.support.notes import pick, picking
from tests.workflows.opening.opener import BANK, Open, facts_of

EXAMPLE = Path(__file__).parents[3] / "examples" / "pricing"
# One transparent pixel.
PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d4944415478da63606060600000000500017aa857500000000049454e44ae426082"
)


def test_facts_are_picked_by_number_and_their_sources_stored(world, memo):
    world.server.on("FactsReply", {"facts": [pick(2), pick(2), pick(99)], "notations": []})
    run = world.finish(Open(context=[memo]))
    facts = facts_of(world, run)
    assert {tag: each["claim"] for tag, each in facts.items()} == {
        "D1": "Revenue was $4.2M last year."
    }
    origin = facts["D1"]["origin"]
    text = world.read(run, f"sources/{origin['id']}.json")["text"]
    assert facts["D1"]["quotation"] in text
    assert (origin["title"], origin["url"]) == ("memo.md", None)
    assert origin["sha256"] == hashlib.sha256(text.encode()).hexdigest()
    today = f"Today is {world.read(run, 'config.json')['created'][:10]}."
    assert all(today in call.prompt for call in world.server.calls)
    assert [call.title for call in world.server.calls] == [
        "ScopeReply",
        "FactsReply",
        "ReconcileReply",
    ]


def test_no_document_reaches_a_query_and_effort_sets_their_number(world, memo, tavily):
    world.server.on("QueriesReply", {"queries": [f"query {n}" for n in range(8)]})
    request = Open(context=[memo], template="pricing", effort="thorough")
    run = world.finish(request)
    (asked,) = world.server.titled("QueriesReply")
    assert "price elasticity" in asked.prompt
    assert "Kestrel" not in asked.prompt
    assert "Kestrel" in world.server.titled("ScopeReply")[0].prompt
    assert sorted(tavily.queries) == [f"query {n}" for n in range(5)]
    facts = facts_of(world, run)
    assert list(facts) == ["D1", "G1"]
    assert facts["G1"]["origin"]["url"] == "https://bank.example/fees"
    preview = world.client.preview(request)
    assert preview.calls == len(world.server.calls)
    assert preview.look_up_turns == 5 * 3 + 5  # Five researchers, and the reconciler.


def test_a_failed_search_beside_documents_goes_on_and_is_recorded(world, memo, tavily):
    world.set(outage_seconds=0.2)
    tavily.status = 503
    case = world.read(world.finish(Open(context=[memo])), "case.json")
    assert [each["tag"] for each in case["facts"]] == ["D1"]
    assert "Tavily answered 503" in case["failed_searches"][0]


def test_a_search_that_fails_in_passing_is_tried_again(world, tavily):
    tavily.first_statuses = [429, 503, 503, 503]
    assert facts_of(world, world.finish(Open()))["G1"]["claim"] == BANK
    assert len(tavily.queries) == 5


def test_a_refused_search_is_not_tried_again(world, memo, tavily):
    tavily.first_statuses = [401]
    case = world.read(world.finish(Open(context=[memo])), "case.json")
    assert "Tavily answered 401" in case["failed_searches"][0]


def test_of_two_workers_results_the_first_stands(world, memo, monkeypatch, tavily):
    async def overtaken(step, query, sample):
        first = SearchResult(error="The first worker's.")
        await step.folder.create(searching.SEARCH_RESULT.at(key=step.key), first)
        return await send_query(step, query, sample)

    monkeypatch.setattr(searching, "send_query", overtaken)
    case = world.read(world.finish(Open(context=[memo])), "case.json")
    assert case["failed_searches"] == ["A search failed. The first worker's."]


def test_retry_searches_nothing_twice(world, tavily):
    broke = world.server.on("FactsReply", Failure(402, "credit balance too low"))
    run = world.finish(Open(), expect="failed")
    world.server.off(broke)
    world.client.retry(run.name)
    assert facts_of(world, world.wait(run.name))["G1"]["claim"] == BANK
    assert tavily.queries == ["mercury fees"]


def test_reports_that_a_model_cites_from_memory_are_no_sources(world):
    world.server.on("", "See https://one.example/report and two more reports.")
    run = world.finish(Open(search="anthropic", ask="until-blocked"), expect="waiting")
    assert run.gate.kind == "no-evidence"
    world.client.answer(run.name, "go-on")
    assert facts_of(world, world.wait(run.name)) == {}
    assert not world.server.titled("FactsReply")


@pytest.mark.parametrize("page", ["It is sunny all day.", SearchFailed("Gone.")])
def test_a_real_anthropic_search_gives_the_cited_pages_or_else_marked_snippets(
    world, shared_data, monkeypatch, page
):
    is_read = isinstance(page, str)
    read = AsyncMock(return_value=(page, None)) if is_read else AsyncMock(side_effect=page)
    monkeypatch.setattr(PageFetcher, "read", read)
    stream = (shared_data / "provider-replies" / "anthropic-web-search.1.200.sse").read_bytes()
    world.server.on("", HttpResponse(stream, content_type="text/event-stream"))
    world.server.on("QueriesReply", {"queries": ["weather"]})

    world.server.on("FactsReply", {"facts": [pick(1)], "notations": []})
    (found,) = facts_of(world, world.finish(Open(search="anthropic"))).values()
    assert (found["quotation"] == page, found["origin"]["place"] == "") == (is_read, is_read)
    assert found["origin"]["url"].encode() in stream
    assert "Mercury" not in world.server.titled("")[0].prompt


def test_a_long_document_is_read_whole_in_parts_that_fit(world, tmp_path):
    rows = [f"Row {n} of the ledger was booked, checked and filed." for n in range(2000)]
    (tmp_path / "long.txt").write_text("\n".join(rows))
    world.set(catalog={"openai:short": {"context_tokens": 8192}})

    world.server.on("FactsReply", {"facts": [pick(n) for n in range(10, 30)], "notations": []})
    run = world.finish(Open(context=[tmp_path / "long.txt"], model=["openai:short"]))
    prompts = [call.prompt for call in world.server.titled("FactsReply")]
    assert {row for each in prompts for row in re.findall(r"Row .*", each)} == set(rows)
    assert max(map(count_tokens, prompts)) < 5000
    assert len(list((world.home / "runs" / run.name).glob("grounding/findings-*"))) < len(prompts)
    case = world.read(run, "case.json")
    assert [each["flaw"] for each in case["facts"]] == [None] * 200
    assert "facts of less weight" in case["notes"][-1]


def test_a_small_model_points_at_lines_and_cannot_stop_the_run(world):
    world.set(catalog={"openai:tiny": {"context_tokens": 8192, "small": True}})
    world.server.on("ScopeReply", lambda call: call.random(is_decision=False))
    documents = [EXAMPLE / "memo.md", EXAMPLE / "quarters.csv"]
    facts = facts_of(world, world.finish(Open(context=documents, model=["openai:tiny"])))
    assert {each["origin"]["title"] for each in facts.values()} == {"memo.md", "quarters.csv"}
    assert not any(each["flaw"] for each in facts.values())


def test_an_image_is_transcribed_and_marked_as_a_models_reading(world, tmp_path):
    (tmp_path / "chart.png").write_bytes(PNG)
    world.server.on("TranscriptReply", {"lines": ["Churn in March: 3%"]})
    world.server.on("FactsReply", picking("Churn in March"))
    (found,) = facts_of(world, world.finish(Open(context=[tmp_path / "chart.png"]))).values()
    assert found["flaw"] is None
    assert found["origin"]["place"].startswith("image, as ")
    content = world.server.titled("TranscriptReply")[0].body["messages"][0]["content"]
    assert "image" in [block["type"] for block in content]


def test_each_party_searches_for_itself(world, tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "library" / "for.md").write_text("Savings reach 12%.")
    (tmp_path / "library" / "against.md").write_text("Outages lasted 3 days.")
    for word in ("Savings", "Outages"):
        queries = {"queries": [word]}
        world.server.on("QueriesReply", lambda c, w=word, r=queries: r if w in c.prompt else None)
    world.server.on("FactsReply", picking("Savings", "Outages"))
    request = Open(
        search="folder:library", angles={"a": "Savings", "b": "Outages"}, terms={"searches": False}
    )
    facts = facts_of(world, world.finish(request))
    assert {tag: (each["party"], each["origin"]["title"]) for tag, each in facts.items()} == {
        "G1": ("a", "for.md"),
        "G2": ("b", "against.md"),
    }


def test_an_inherited_case_keeps_its_facts_and_reads_only_what_is_new(world, memo, tmp_path):
    world.server.on("FactsReply", picking("Churn is"))
    first = world.finish(Open(context=[memo]))
    (tmp_path / "news.md").write_text("Churn is now 5%.")
    world.server.calls.clear()
    terms = {"inherits": True, "skip_elicit": True, "facts": ["The board agrees."]}
    run = world.finish(Open(context=[memo, tmp_path / "news.md"], after=first.name, terms=terms))
    facts = facts_of(world, run)
    assert {tag: each["claim"] for tag, each in facts.items()} == {
        "D1": "Churn is 3%.",
        "D2": "Churn is now 5%.",
        "U1": "The board agrees.",
    }
    assert "Kestrel" in world.read(run, f"sources/{facts['D1']['origin']['id']}.json")["text"]
    assert len(world.server.calls) == 1
