"""Questions to a finished run, with scripted replies."""

import re
import threading

import pytest

from autodecision.analysis.text.tokens import count_tokens
from autodecision.errors import AutodecisionError, BadInput
from autodecision.mcp_server import build_server
from autodecision.schemas import Quick
from autodecision.schemas.ask import FollowUp
from tests.compatibility.homes import FINISHED, unpack_home
from tests.support.council import script_council
from tests.support.decision_models import script_decision_model
from tests.support.defaults.ask import answer
from tests.support.defaults.sentence_check import verdicts
from tests.support.model_server import Reply, asking
from tests.support.protocols import BASE
from tests.support.traces import traces

SMALL = {"openai:tiny": {"small": True, "context_tokens": 8192, "price": {"input": 0, "output": 0}}}


def scripted(call):
    if "And per unit?" in call.prompt:
        return answer("As before, units sold were {Q1.1}.", answered="partly", missing="No costs.")
    if "[Q1]" not in call.prompt:
        query = ("sql", "SELECT sum(units) AS units FROM t1_sales", "units")
        return asking(query, ("what_if", "churn = 90%"))
    text = "At {U0.1} churn it earns {Q2.1}, against {model.H1.expected}. Units sold were {Q1.1}."
    return answer(text)


def test_answers_are_cited_kept_verified_exported_and_erased_with_their_run(world, command):
    script_council(world.server)
    script_decision_model(world.server)
    (sales := world.folder / "sales.csv").write_text("region,units\nNorth,1200\nSouth,3400\n")
    fields = {"search": "none", "ask": "until-blocked", "confidential": True}
    world.finish(Quick(question="Cut prices?", name="cut", context=[sales], **fields))
    world.server.on("AnswerReply", scripted)
    before = len(world.server.calls)

    first = world.client.ask("cut", "What if Zorblax takes churn to 90%?")

    assert len(world.server.calls) - before == 3
    assert "At 90% [U1] churn" in first.texts[0] and "4,600 units [Q1]" in first.texts[0]
    assert [each.source for each in first.footnotes][-1].endswith("the tables in sales.csv")
    config = world.read(first.name, "config.json")
    assert config["confidential"] and config["search"] == "none"
    assert "Zorblax" not in first.name

    world.server.on("SentenceCheckReply", lambda call: verdicts(call, lambda s: "As before" in s))
    world.server.on("MendedSentencesReply", {"sentences": []})
    printed = command("ask", "cu", "And per unit?").out
    assert "Question: What if Zorblax" in world.server.titled("AnswerReply")[-1].prompt
    assert "answers only a part" in printed and "Not supported by its source" in printed
    assert "4,600 units.¹" in printed and "[Q1]" not in printed
    for words in (["ask", "cut"], ["show", "cut"]):
        shown = command(*words).out
        assert 0 < shown.index("What if Zorblax") < shown.index("And per unit?")
    assert [run.name for run in world.client.runs()] == ["cut"]
    assert [each.decision.run for each in world.client.journal()] == ["cut"]

    found = world.client.explain("cut", "Q1.1")
    assert found.figure.value == 4600 and len(found.cited_in) == 2
    assert first.name in world.client.explain("cut", "model.H1.expected").cited_in[-1]
    assert world.client.verify("cut").differences == []
    page = world.home / "runs" / first.name / "ANSWER.md"
    page.write_text((text := page.read_text()).replace("4,600", "9,600"))
    assert [e.file for e in world.client.verify("cut").differences] == [
        f"../{first.name}/ANSWER.md"
    ]
    page.write_text(text)

    world.client.export_archive(archive := world.folder / "all.zip")
    assert len(world.client.delete("cut").with_runs) == 2
    assert traces(world.home, "Zorblax") == []
    world.client.import_archive(archive)
    assert world.client.answers("cut")[0] == first


def test_questions_at_the_same_time_give_their_results_different_tags(world):
    unpack_home(FINISHED, world.folder)
    both_began = threading.Event()

    def reply(call):
        if tag := re.search(r"\[(Q\d+)\]", call.prompt):
            return answer(f"It is {{{tag[1]}.1}}.")
        asked_figure = max(re.findall(r"\{U0\.\d\}", call.prompt))
        return Reply(asking(("calculate", f"2 * {asked_figure}")), hold=both_began)

    world.server.on("AnswerReply", reply)
    asked = [world.client.start(FollowUp(run=BASE, question=f"Twice ${n}?")) for n in (21, 36)]
    both_began.set()
    for run in asked:
        world.wait(run.name)

    figures = [each.figures[0] for each in world.client.answers(BASE)]
    assert {each.key for each in figures} == {"Q1.1", "Q2.1"}
    assert [world.client.explain(BASE, each.key).figure.value for each in figures] == [42, 72]
    assert world.client.verify(BASE).differences == []


def test_runs_of_format_1_are_asked_and_still_verify(world):
    unpack_home(FINISHED, world.folder)
    world.server.on("AnswerReply", answer("", answered="no", missing="No source gives it."))
    for name in (BASE, "challenge", "compare", "debate", "consensus", "batch"):
        found = world.client.ask(name, "Who is the landlord?")
        assert found.texts == [
            "What this run holds does not answer the question.",
            "No source gives it.",
        ]
        assert world.client.verify(name).differences == [], name

    before = len(world.server.calls)
    for run, fields, message in (
        ("tribunal", {}, "holds no facts or documents"),
        ("failed-for-credit", {}, "is failed and has no result"),
        (BASE, {"search": "ddgs"}, "no new document or search"),
    ):
        with pytest.raises(BadInput, match=message):
            world.client.ask(run, "Why?", **fields)
    with pytest.raises(AutodecisionError, match=r"is waiting.*autodecision watch ask-base"):
        world.client.ask(BASE, "Why?", max_cost=0.0001)
    assert len(world.server.calls) == before


def test_a_local_run_is_not_asked_on_a_hosted_model(world):
    unpack_home(FINISHED, world.folder)
    path = world.home / "runs" / BASE / "config.json"
    path.write_text(path.read_text().replace('"provider": "anthropic"', '"provider": "ollama"'))
    with pytest.raises(BadInput, match="its questions stay local"):
        world.client.preview(FollowUp(run=BASE, question="Why?", model=["anthropic:claude"]))


def test_a_small_model_gives_a_plain_answer_in_one_call(world):
    unpack_home(FINISHED, world.folder)
    world.set(catalog=SMALL)
    found = world.client.ask(BASE, "Why?", model=list(SMALL))
    assert "is no advice" in found.notices[0] and found.blocks
    (call,) = world.server.calls
    assert count_tokens(call.prompt) < 2500
    assert world.client.verify(BASE).differences == []


def test_an_agent_asks_and_reads_the_answers(world):
    unpack_home(FINISHED, world.folder)
    world.server.on("AnswerReply", answer("Because of the rival."))
    server = build_server(world.client.inner)

    def call(tool, **arguments):
        return world.background.do(server.call_tool(tool, arguments)).structured_content

    world.wait(call("start_ask", run=BASE, question="Why?")["name"])
    assert "Because of the rival." in call("read_answers", run=BASE)["result"]
