"""`doctor --live`, against scripted services."""

import json
import os

import pytest

from autodecision.providers.catalog import DEFAULT_MODEL, QUICK_MODEL
from tests.support.environment import TEST_KEY
from tests.support.http_server import HttpResponse, HttpServer
from tests.support.model_server import Failure, Reply


@pytest.fixture
def doctor(server, command):
    os.environ |= {"ANTHROPIC_API_KEY": TEST_KEY, "ANTHROPIC_BASE_URL": server.url}

    def run(expect=0):
        printed = command("doctor", "--live", "--json", expect=expect)
        assert TEST_KEY not in printed.out
        return {each["subject"]: each for each in printed.json["findings"]}

    return run


def test_without_live_nothing_is_called(doctor, server, command):
    assert "not called" in command("doctor").out
    assert server.count == 0


def test_each_model_gets_one_call_with_a_seats_schema(doctor, server):
    found = doctor()
    assert sorted((call.model, call.title) for call in server.calls) == [
        ("claude-haiku-5-5", "SeatReply"),
        ("claude-sonnet-5-6", "SeatReply"),
    ]
    assert len(json.dumps(server.calls[0].enforced_schema)) > 9000
    assert (found[DEFAULT_MODEL]["level"], found[DEFAULT_MODEL]["cost_usd"]) == ("ok", 0.004)
    assert found["cost"]["cost_usd"] == pytest.approx(0.0042)


@pytest.mark.parametrize(
    ("answer", "remedy"),
    [
        (Failure(401, f"bad key {TEST_KEY}"), "Check the key"),
        (Failure(404, "no such model"), "Check the model's name"),
        (Failure(400, "needs 30-day retention"), "choose another model"),
        (Failure(529, "overloaded"), "Try again later"),
        (Reply("", stop="refusal"), "Choose another model"),
        ("Only prose, whatever is asked.", "Choose another model"),
    ],
)
def test_a_model_that_would_fail_is_named_with_the_remedy(doctor, server, answer, remedy):
    server.on("*", lambda call: answer if "sonnet" in call.model else None)
    found = doctor(expect=1)
    assert (found[DEFAULT_MODEL]["level"], found[QUICK_MODEL]["level"]) == ("problem", "ok")
    assert remedy in found[DEFAULT_MODEL]["detail"]


@pytest.mark.parametrize(
    ("answer", "word", "cost"),
    [(Failure(400, "grammar is too large"), "refuses", 0.004), ("Prose.", "ignores", 0.008)],
)
def test_a_schema_that_must_go_in_the_prompt_is_a_warning(doctor, server, answer, word, cost):
    server.on("*", lambda call: None if call.shown_schema else answer)
    found = doctor()[DEFAULT_MODEL]
    assert (found["level"], found["cost_usd"]) == ("warning", cost) and word in found["detail"]


@pytest.mark.parametrize(("status", "level"), [(200, "ok"), (401, "problem")])
def test_one_search_is_sent(doctor, status, level):
    asked, page = [], {"url": "https://example.com/a", "title": "A", "raw_content": "Text"}

    def tavily(request):
        asked.append(request)
        return HttpResponse.of({"results": [page]}, status)

    with HttpServer(tavily) as service:
        os.environ |= {"TAVILY_API_KEY": TEST_KEY, "TAVILY_BASE_URL": service.url}
        os.environ["AUTODECISION_SEARCH"] = "tavily"
        found = doctor(expect=int(level == "problem"))
    assert (found["tavily search"]["level"], len(asked)) == (level, 1)


def test_anthropics_search_is_tried_and_paid_for(doctor, server):
    os.environ["AUTODECISION_SEARCH"] = "anthropic"
    cited = {"type": "text", "text": "So.", "citations": [{"url": "https://example.com/a"}]}
    usage = {"server_tool_use": {"web_search_requests": 1}}
    server.on("", HttpResponse.of({"content": [cited], "stop_reason": "end_turn", "usage": usage}))
    found = doctor()["anthropic search"]
    assert (found["level"], found["cost_usd"]) == ("ok", 0.01)
    server.on("", Failure(400, "web search is not enabled"))
    assert "--search" in doctor(expect=1)["anthropic search"]["detail"]


def test_with_no_model_nothing_is_called(command):
    assert "Nothing was called" in command("doctor", "--live", expect=1).out
