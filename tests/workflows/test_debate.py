import re

import pytest

from autodecision.errors import BadInput
from autodecision.schemas.debate import Debate
from tests.support.model_server import asking
from tests.support.repository import commit, git

TOPIC = "Postgres or DynamoDB for orders?"
POSITIONS = {"a": {"title": "Postgres", "summary": ""}, "b": {"title": "DynamoDB", "summary": ""}}
REPLIES = ["FramingReply", "AdvocacyReply", "ModerationReply", "RebuttalReply", "BindingReply"]


def framed(world, **changes):
    fields = {"topic_kind": "choice", "flaw": "none", "criteria": ["Cost", "Scale"], **POSITIONS}
    world.server.on("FramingReply", lambda call: call.random(**fields | changes))


def side_of(call):
    return re.search(r"You argued? for position ([AB])", call.prompt)[1]


def tied(world):
    framed(world)
    world.server.on(
        "RebuttalReply", lambda call: call.random(backs=side_of(call).lower(), could_accept=[])
    )
    world.server.on("BindingReply", lambda call: call.random(course="a", kind="technical"))


def debate(**fields):
    return Debate(**{"topic": TOPIC, "search": "none"} | fields)


def test_round_one_is_blind_and_each_party_has_its_own_research(world, tmp_path):
    (pages := tmp_path / "pages").mkdir()
    found = {"Postgres": "Okapi joins are quick.", "DynamoDB": "Quokka scales by itself."}
    found["Failures"] = "Zebu migrations often overrun."
    for number, sentence in enumerate(found.values()):
        (pages / f"{number}.txt").write_text(sentence)

    def queries(call):
        angle = re.search(r"favour of: (\w+)|(Failures)", call.prompt)
        return {"queries": [found[angle[1] or angle[2]].split()[0]]}

    def facts(call):
        said = next(each for each in found.values() if each in call.prompt)
        return {
            "facts": [{"source": "S1", "quotation": said, "claim": said, "bearing": "relevant"}]
        }

    def views(scale):
        cost = {"criterion": "Cost", "reason": "cheap", "favours": "a"}
        return [cost, {"criterion": "Scale", "reason": "a | b", "favours": scale}]

    def advocate(call):
        side = side_of(call)
        words = f"WORDS-OF-{side} <img src=x> [G99]"
        return call.random(argument=words, views=views(side.lower()), sources=["G1"])

    framed(world)
    server = world.server
    server.on("QueriesReply", queries)
    server.on("FactsReply", facts)
    server.on("AdvocacyReply", advocate)
    server.on("ModerationReply", lambda call: call.random(hybrid="WORDS-OF-M", views=views("b")))
    server.on("BindingReply", lambda call: call.random(kind="business"))
    run = world.finish(debate(search=f"folder:{pages}", ask="until-blocked"))

    first = {side_of(call): call for call in server.titled("AdvocacyReply")}
    (first["M"],) = server.titled("ModerationReply")
    for party, own in zip("ABM", found.values(), strict=True):
        assert "WORDS-OF" not in first[party].prompt
        assert [each for each in found.values() if each in first[party].prompt] == [own]
    later = [*server.titled("RebuttalReply"), *server.titled("BindingReply")]
    assert len(later) == 3
    assert all(f"WORDS-OF-{party}" in call.prompt for call in later for party in "ABM")

    result, text = world.client.debate_result(run.name), world.read(run, "DEBATE.md")
    assert [row.criterion for row in result.agreements] == ["Cost"]
    assert [row.criterion for row in result.tensions] == ["Scale"]
    assert result.shortfalls[:2] == [
        "Advocate A's case has 1 of the 2 sources asked for.",
        "Advocate B's case has 0 of the 2 sources asked for.",
    ]
    assert "WORDS-OF-A &lt;img src=x>" in text
    assert "G99" not in text
    assert not (tmp_path / "biz.md").exists()
    assert world.client.verify(run.name).ok
    (world.home / "runs" / run.name / "DEBATE.md").write_text(text.replace("OF-A", "OF-X"))
    assert [each.file for each in world.client.verify(run.name).differences] == ["DEBATE.md"]


def test_an_unattended_tie_exits_2_and_can_be_overridden_later(world, command):
    tied(world)
    words = ["debate", TOPIC, "--search", "none", "--name", "tied"]
    assert command(*words, "--dry-run", "--json").json["calls"] == 8
    printed = command(*words, "--unattended", "--json", expect=2).json
    assert (printed["status"], printed["result"]["dissenters"]) == ("unresolved", ["b"])
    assert len(world.server.calls) == 7
    entry = world.client.review("tied").decision
    assert (entry.recommended, entry.hypotheses["b"]) == (None, "DynamoDB")
    assert "Overridden by" in command("debate", "tied", "--override", "Keep MySQL").out
    assert "Keep MySQL" in world.read("tied", "DEBATE.md")
    assert [each.decision.recommendation for each in world.client.journal()] == ["Keep MySQL"]
    assert world.client.verify("tied").differences == []


def test_a_tie_is_broken_overridden_and_saved_once_by_later_answers(world, command, tmp_path):
    tied(world)
    (project := tmp_path / "project").mkdir()
    (project / "README.md").write_text("The shop takes orders.")
    (project / "ADR-007.md").write_text("old")
    run = world.finish(debate(project=project), expect="waiting")
    assert [each.id for each in run.gate.options][:3] == ["a", "b", "hybrid"]
    assert "The shop takes orders." in world.server.titled("FramingReply")[0].prompt
    world.client.answer(run.name, "b", by="ana")
    assert world.wait(run.name, expect="waiting").gate.kind == "save"
    world.client.answer(run.name, "override", {"text": "Keep MySQL"}, by="ana")
    assert world.wait(run.name, expect="waiting").gate.id == "save-2"
    assert "ADR-008.md" in command("answer", run.name, "save").err
    saved = (project / "ADR-008.md").read_text()
    assert re.search(r"Overridden by ana on .*Keep MySQL", saved)
    assert re.search(r"Tie broken by ana on .*DynamoDB", saved)
    world.wait(run.name)
    assert sorted(path.name for path in project.glob("ADR*")) == ["ADR-007.md", "ADR-008.md"]
    assert world.client.verify(run.name).differences == []


def test_a_project_is_read_and_gets_its_next_record_and_the_metrics_come_due(
    world, command, tmp_path
):
    files = {"docs/adr/0007-queues.md": "# 7. Queues", "db/orders.sql": "-- Orders\nJOIN stock\n"}
    commit(tmp_path, files)

    def advocate(call):
        if not (hit := re.search(r"\[(D\d+)\] \(db/orders.sql", call.prompt)):
            return asking(("search_code", "JOIN"))
        view = {"criterion": "Cost", "reason": "Cheap to run", "favours": "a"}
        return call.random(argument=f"Orders use joins [{hit[1]}].", views=[view])

    binding = {"course": "a", "kind": "technical", "consequences": ["Sharding is ours to do"]}
    binding |= {"metrics": ["Quick", "Cheap", "Calm"], "metric_days": [30, 60, 400]}
    conceding = {"concessions": ["It scales less"], "backs": "a"}
    framed(world)
    world.server.on("AdvocacyReply", advocate)
    world.server.on("RebuttalReply", lambda call: call.random(**conceding))
    world.server.on("BindingReply", lambda call: call.random(**binding))
    printed = command(
        "debate", TOPIC, "--project", ".", "--search", "none", "--name", "db", expect=4
    )
    for shown in ("can read 2 tracked files", "B: DynamoDB", "Scale", "Tensions", "Cheap to run"):
        assert shown in printed.err
    command("answer", "db", "save")
    assert "Advocate B concedes: It scales less" in world.wait("db").summary
    text = world.read("db", "DEBATE.md")
    assert "It scales less" in text.partition("\n## Positions")[0]
    assert f"db/orders.sql, line 2, commit {git(tmp_path, 'rev-parse', '@')[:12]}" in text
    assert world.client.verify("db").differences == []

    record = (tmp_path / "docs/adr/0008-postgres.md").read_text()
    assert record.startswith("# 8. Postgres\n")
    assert "## Status\n\nAccepted" in record
    assert "## Consequences\n\n- Sharding is ours to do" in record

    def due():
        return [(each.label, each.statement) for each in world.client.due(100)]

    assert due() == [("M1", "Quick"), ("M2", "Cheap")]
    command("resolve", "db", "M1", "yes")
    assert due() == [("M2", "Cheap")]
    command("debate", "db", "--override", "Keep MySQL")
    assert due() == []


def test_a_waiting_debate_renders_the_pages_that_it_has(world):
    framed(world)
    run = world.finish(debate(), expect="waiting")
    pages = world.client.document(run.name)
    markdown, html = (world.client.render(run.name, to) for to in ("md", "html"))
    assert (markdown.filename, markdown.content.decode()) == ("PICTURE-SO-FAR.md", pages)
    assert "Postgres" in html.content.decode()
    with pytest.raises(BadInput, match="need a decision brief"):
        world.client.render(run.name, "xlsx")


def test_a_flawed_framing_offers_another_topic(world):
    framed(world, flaw="leading", better_topic="Postgres or SQLite?")
    run = world.finish(debate(), expect="waiting")
    assert (run.gate.kind, len(world.server.calls)) == ("reframe", 1)
    world.client.answer(run.name, "reframe")
    assert world.wait(run.name, expect="waiting").gate.kind == "save"
    for call in world.server.calls[1:]:
        assert "Postgres or SQLite?" in call.prompt
        assert TOPIC not in call.prompt


def test_what_is_no_choice_is_turned_back_with_a_hint(world):
    with pytest.raises(BadInput, match="Name two courses"):
        world.client.start(debate(topic="What is the capital of France?"))
    assert world.server.calls == []
    framed(world, topic_kind="single_option")
    run = world.finish(debate(topic="Install Postgres", ask="until-blocked"), expect="cancelled")
    assert "Name two courses" in run.error
    assert len(world.server.calls) == 1


@pytest.mark.parametrize("small", [False, True])
def test_random_replies_end_in_a_document_that_verifies(world, tmp_path, small):
    facts = {"small": small, "context_tokens": 8192, "price": {"input": 0, "output": 0}}
    world.set(catalog={"openai:any": facts})
    world.server.awkward = 0.5
    for title in REPLIES:
        world.server.on(title, lambda call: call.random())
    if small:
        world.server.on("FramingReply", lambda call: call.random(topic_kind="factual"))
    (memo := tmp_path / "memo.txt").write_text("Orders grew by 12% in the spring. " * 300)
    topic = "Install Postgres" if small else TOPIC
    request = debate(topic=topic, model=["openai:any"], context=[memo], ask="until-blocked")
    run = world.finish(request, expect=None)
    assert run.status in ("done", "unresolved"), run.error
    text = world.read(run, "DEBATE.md")
    assert "\n## Round 2\n" in text
    assert ("is no advice" in text) == small
    assert world.client.verify(run.name).differences == []


def test_every_step_is_confirmed_and_wrapping_up_keeps_what_was_said(world):
    framed(world)
    run = world.finish(debate(ask="every-step"), expect="waiting")
    for gate in ("confirm-frame", "confirm-argue"):
        assert run.gate.id == gate
        world.client.answer(run.name, "go")
        run = world.wait(run.name, expect="waiting")
    assert run.gate.id == "confirm-rebut"
    world.client.steer(run.name, "wrap up")
    ended = world.client.wait(run.name, through_gates=True, timeout=150)
    assert ended.status == "unresolved"
    assert world.server.titled("RebuttalReply") == world.server.titled("BindingReply") == []
    assert "\n## Round 1\n" in world.read(run, "DEBATE.md")
    assert world.client.verify(run.name).differences == []
