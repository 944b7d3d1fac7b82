"""Figures by key within whole runs. The replies are scripted or random."""

import json
import re
from dataclasses import replace

import pytest

from autodecision.errors import BadInput
from autodecision.schemas.challenge import Challenge
from tests.support.brief_rules import assert_tagged_text
from tests.support.defaults.sentence_check import verdicts
from tests.support.model_server import Reply, asking
from tests.support.notes import attach_notes
from tests.support.protocols import request_for

_TEXTS = {"title", "description", "text", "explanation", "action", "early_sign", "boundary"}
_TEXTS |= {"argument", "decision", "difference", "condition", "reason", "first_pick_reason"}
_FOR_READERS = {"brief.json", "challenge.json", "comparison.json", "debate.json", "state.json"}


def with_key(value):
    if isinstance(value, dict):
        return {
            name: f"{each} {{D1.1}}" if name in _TEXTS and isinstance(each, str) else with_key(each)
            for name, each in value.items()
        }
    return list(map(with_key, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("protocol", ["run", "debate", "compare"])
def test_no_key_reaches_a_reader(world, monkeypatch, protocol):
    decide, world.server.awkward = world.server._decide, 0

    def keyed(call):
        reply = decide(call)
        sees_key = isinstance(reply, Reply) and "{D1.1}" in call.prompt
        return replace(reply, value=with_key(reply.value)) if sees_key else reply

    monkeypatch.setattr(world.server, "_decide", keyed)
    asked = request_for(protocol, "keyed", world.folder)
    run = world.finish(asked.model_copy(update={"context": [attach_notes(world)]}))

    assert "4% [D1]" in world.client.document(run.name)
    files = [p for p in world.home.glob("runs/**/*") if p.suffix in (".md", ".yaml")]
    files += [p for p in world.home.glob("runs/*/*.json") if p.name in _FOR_READERS]
    files += world.home.glob("journal/**/*.json")
    assert [str(p) for p in files if "{D1.1}" in p.read_text()] == []
    assert world.client.verify(run.name).differences == []


def test_a_looked_up_figure_is_printed_checked_explained_and_run_again(world, command, tmp_path):
    (table := tmp_path / "plans.csv").write_text("plan,revenue\nbasic,1200\nbasic,800\npro,5000\n")
    turns = iter(
        [
            asking(("sql", "SELECT sum(revenue) AS total FROM t1_plans WHERE {U0.1} < 1", "$")),
            asking(("calculate", "{Q1.1} * {U0.1}", "$")),
        ]
    )
    failure = {"title": "Lost", "description": "The cut costs {Q2.1}. Profit is {Q1.1}."}
    failure |= dict.fromkeys(("early_sign", "kill_criterion", "safeguard"), "Words")
    answer = {"assumptions": [], "black_swans": [], "irrational_actors": []}
    answer["worst_cases"] = [failure | {"severity": "HIGH", "probability": 30}]
    world.server.on("ChallengeReply", lambda _: next(turns, answer))
    world.server.on("SentenceCheckReply", lambda c: verdicts(c, lambda line: "Profit" in line))
    world.server.on("MendedSentencesReply", {"sentences": []})
    run = world.finish(Challenge(action="Cut prices by 20%", search="none", context=[table]))

    page = world.read(run, "CHALLENGE.md")
    assert_tagged_text(page)
    assert "costs $1,400 [Q2]. (Not supported by its source) Profit is $7,000 [Q1]." in page
    assert "WHERE 20% [" in world.server.titled("SentenceCheckReply")[0].prompt
    assert "SELECT sum(revenue)" in world.server.titled("SentenceCheckReply")[0].prompt
    html = world.client.render(run.name, "html").content.decode()
    assert 'popovertarget="tag-Q2"' in html and "SELECT sum(revenue)" in html
    query, total = (command("explain", run.name, each).out for each in ("Q1", "q2.1"))
    assert "SELECT sum(revenue)" in query and re.search(r"total\s+7000", query)
    assert "Q2.1 is $1,400" in total and "Q1.1 = 7000" in total
    with pytest.raises(BadInput, match=r"Its figures are: Q2\.1"):
        world.client.explain(run.name, "Q2.7")

    assert world.client.verify(run.name).differences == []
    (stored,) = (world.home / "runs" / run.name / "later-facts").iterdir()
    found = json.loads(stored.read_text())
    found["facts"][0]["computation"]["rows"] = [[9000]]
    found["facts"][1]["computation"]["inputs"][0]["value"] = 9000
    stored.write_text(json.dumps(found))
    problems = "\n".join(map(str, world.client.verify(run.name).differences))
    assert "running the query again gives 7000" in problems
    assert "running the sum again gives 7000" in problems
