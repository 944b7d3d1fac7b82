import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from markupsafe import escape

from autodecision import BadInput, Client
from autodecision.schemas import Debate, Decide, Quick
from autodecision.schemas.gates import Answer, Gate, Option, Question
from autodecision.store.runs import RunFolder
from autodecision.store.signals import store_signal
from autodecision.web import live
from autodecision.web.gate_forms import answer_data
from autodecision.web.upkeep import do_upkeep
from tests.support.briefs import sample_dossier
from tests.support.journals import add_decisions, add_run, decision
from tests.support.protocols import MEMO

HOSTILE = "<script>alert(1)</script>"


def gate_of(*options, **fields):
    return Gate(id="g", kind="confirm", question="?", options=options, cheapest="stop", **fields)


def at_first_gate(world):
    request = Decide(question=f"Cut? {HOSTILE}", name="cut", context=[MEMO], search="none")
    return world.finish(request.model_copy(update={"iterations": 1}), expect="waiting")


def test_edits_in_place_become_corrections():
    case = sample_dossier().case.model_copy(update={"assumptions": ["Rivals hold", "Costs hold"]})
    correct = Option(id="correct", label="", takes="corrections")
    gate = gate_of(accept := Option(id="accept", label=""), correct)
    (first, second, *_), (seat, other, *_) = case.facts, case.personas
    untouched = {f"fact.{each.tag}": each.words.replace(" ", "\r\n") for each in case.facts}
    assert answer_data(gate, accept, case, untouched) == {}

    typed = untouched | {
        f"fact.{first.tag}": "It is 4%",
        f"remove.fact.{second.tag}": "on",
        "statement.assumption-1": "Rivals follow",
        "statement.assumption-2": " ",
        f"persona.{seat.id}": "Growth",
        f"remove.persona.{other.id}": "on",
        "personas": "CFO: A long runway",
        "options": "Wait\r\n\r\nSell",
    }
    data = answer_data(gate, correct, case, typed)
    seats = [(each["id"], each["pursues"]) for each in data.pop("personas")]
    assert seats == [(seat.id, "Growth"), ("cfo", "A long runway")]
    assert data == {
        "corrected_facts": {first.tag: "It is 4%"},
        "removed_facts": [second.tag],
        "removed_statements": ["assumption-1", "assumption-2"],
        "assumptions": ["Rivals follow"],
        "removed_personas": [other.id],
        "options": ["Wait", "Sell"],
    }
    with pytest.raises(BadInput, match="would drop what you entered"):
        answer_data(gate, accept, case, typed)


def test_queries_go_only_with_the_option_that_sends():
    answer = Option(id="answer", label="", takes="answers")
    send = Option(id="send", label="", takes="answers", sends=True)
    gate = gate_of(answer, send, questions=[Question(id=n, text="?", hangs_on="") for n in "ab"])
    typed = {"answer.a": " 27% ", "answer.b": "", "queries": "van rates"}
    assert answer_data(gate, send, None, typed) == {
        "answers": {"a": "27%"},
        "queries": ["van rates"],
    }
    with pytest.raises(BadInput, match="would drop"):
        answer_data(gate, answer, None, typed)


def test_of_two_answers_the_second_is_told_whose_counted(world, site, web):
    at_first_gate(world)
    assert "Check the evidence" in web.get("/").text
    refused = web.post("/runs/cut/answer", data={"gate": "elicit", "facts": "We have $2M"})
    assert refused.status_code == 400 and "We have $2M" in refused.text
    assert HOSTILE not in refused.text and "&lt;script&gt;" in refused.text

    def answer(person):
        typed = {"gate": "elicit", "option": "correct", "facts": f"{person} knows"}
        return site.signed_in(person).post("/runs/cut/answer", data=typed)

    people = ["ana@example.com", "ben@example.com"]
    for person in people:
        world.client.share("cut", person)
    with ThreadPoolExecutor() as pool:
        pages = dict(zip(people, pool.map(answer, people), strict=True))
    taken = world.client.get("cut").course.decisions[0]
    assert taken.data["facts"] == [f"{taken.by} knows"]
    assert "Your answer was taken" in pages.pop(taken.by).text
    ((second, page),) = pages.items()
    assert page.status_code == 409
    assert f"{taken.by} answered first" in page.text and f"{second} knows" in page.text


def test_an_answer_counts_though_the_app_died_before_signalling_it(world):
    at_first_gate(world)
    message = Answer(gate_id="elicit", option="stop", by="ana").model_dump_json().encode()
    folder = RunFolder(world.client.session.store, "cut")
    world.background.do(store_signal(folder, message, datetime.now(UTC), "k"))
    world.background.do(do_upkeep(world.client.inner))
    assert world.client.wait("cut", through_gates=True, timeout=60).course.decisions[0].by == "ana"


def test_fifty_watchers_share_one_reading(tmp_path, monkeypatch):
    add_run(tmp_path, "cut", status="running")
    client, asked = Client(tmp_path), []

    async def progress(_, run):
        asked.append(run)
        await asyncio.sleep(0)

    async def first_board(run):
        async for event in live.events(client, run, lambda: client.session.may_see(run.name)):
            if event.startswith(b"event: board"):
                return event
        return None

    async def watch():
        run = await client.get("cut")
        return await asyncio.gather(*(first_board(run) for _ in range(50)))

    monkeypatch.setattr(Client, "progress", progress)
    monkeypatch.setattr(live, "REFRESH_SECONDS", 3600)
    assert all(b"Starting" in each for each in asyncio.run(watch()))
    assert asked == ["cut"]


def test_home_and_search_list_runs_and_what_is_due(world, web):
    assert "What do you have to decide?" in web.get("/").text
    add_decisions(world.home, *(decision(f"d{n}", f"Move to site {n}?", n) for n in range(12)))
    add_run(world.home, "live", f"Hire? {HOSTILE}", status="running")
    home = web.get("/").text
    assert "Move to site 11?" in home and "Move to site 3?" not in home
    assert "Hire? &lt;script" in home and home.count(" by 1 Jun 2020") == 8
    assert web.get("/due").text.count(" by 1 Jun 2020") == len(world.client.due()) > 8
    found = web.get("/runs", params={"q": "SITE 3"}).text
    assert "Move to site 3?" in found and "Move to site 4?" not in found
    assert "No run matches" in web.get("/runs", params={"q": HOSTILE, "status": "done"}).text


@pytest.mark.slow
def test_gates_that_take_words_or_a_limit_or_show_a_document(world, web):
    def answer(name, **typed):
        gate = world.wait(name, expect="waiting").gate
        page = web.get(f"/runs/{name}").text
        assert all(escape(each.label) in page for each in gate.options)
        assert all(f'name="{field}"' in page for field in typed)
        return page, web.post(f"/runs/{name}/answer", data={"gate": gate.id} | typed)

    unclear = world.server.on("ScopeReply", lambda call: call.random(is_decision=False))
    world.client.start(Quick(question="Prices", name="words", context=[MEMO], search="none"))
    assert "needs your words" in answer("words", option="rewrite", text=" ")[1].text
    world.server.off(unclear)
    answer("words", option="rewrite", text="Cut prices?")
    assert world.client.get("words").course.decisions[0].data == {"text": "Cut prices?"}

    usual = {"context": [MEMO], "search": "none"}
    world.client.start(Quick(question="Cut?", name="limit", max_cost=0.001, **usual))
    assert answer("limit", option="raise", max_cost="-1")[1].status_code == 400
    answer("limit", option="raise", max_cost="3")
    assert world.wait("limit").course.limit.usd == 3

    world.client.start(Debate(topic=f"Cut or hold? {HOSTILE}", name="debate", **usual))
    page, _ = answer("debate", option=world.wait("debate", expect="waiting").gate.cheapest)
    assert "What this rests on" in page and HOSTILE not in page


@pytest.mark.parametrize("ending", ["unshare", "sign out"])
def test_a_stream_tells_nothing_more_once_the_right_has_ended(world, site, monkeypatch, ending):
    add_run(world.home, "cut", status="running")
    (world.home / "runs/cut/config.json").unlink()
    world.client.share("cut", "ben@example.com")
    boards = iter(["Before"])

    async def read_by_another_watcher(board, _):
        board.html = next(boards, board.html)

    monkeypatch.setattr(live.Board, "refresh", read_by_another_watcher)
    monkeypatch.setattr(live, "_STREAM_SECONDS", 3600)
    ben = site.signed_in("ben@example.com")
    with ben.stream("GET", "/runs/cut/events") as stream:
        data = (line for line in stream.iter_lines() if line.startswith("data: "))
        assert [next(data), next(data)] == ["data: running", "data: Before"]
        if ending == "unshare":
            world.client.unshare("cut", "ben@example.com")
        else:
            ben.post("/sign-out")
        boards = iter(["After"])
        assert next(data) == "data: gone"
