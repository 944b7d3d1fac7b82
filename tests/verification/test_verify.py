"""One finished run, copied for each test, and checked with no server."""

import json
import shutil
from unittest import mock

import pytest

from autodecision import Client
from autodecision.analysis.decision_model import drafting
from autodecision.errors import BadInput
from autodecision.schemas.loop.requests import Decide
from tests.support.council import course, hypotheses_reply
from tests.support.decision_models import script_decision_model
from tests.support.notes import picking
from tests.support.world import open_world

NOTES = "A fictional company.\n\nRevenue is $4.2M a year.\n\nChurn is 4% a month."
QUOTATION = "Revenue is $4.2M a year."
QUOTED = '"quotation": "Revenue is $4.2M'
POOL, SEAT = "iteration-2/effects-chains.json", "iteration-1/council/optimist.json"


@pytest.fixture(scope="module")
def finished_home(tmp_path_factory, temporal_address):
    with open_world(tmp_path_factory.mktemp("verify"), address=temporal_address) as world:
        (notes := world.folder / "notes.md").write_text(NOTES)
        _script(world.server)
        request = {"question": "Cut prices?", "search": "none", "ask": "until-blocked"}
        world.finish(Decide(name="cut", context=[notes], **request))
    return world.home


def _without_other_support(reply):
    for each in reply["assumptions"]:
        each["supported_by"] = ["D1"] if each["assumption"] == "funded" else []
    return reply


def _script(server):
    pilot = course("Run a pilot", [("learning", "Demand becomes known")])
    pilot["assumptions"] = [{"assumption_id": "funded", "text": "We can pay", "sources": ["D1"]}]
    server.awkward = 0
    server.on("FactsReply", picking(QUOTATION))
    server.on("HypothesesReply", hypotheses_reply(second_course=pilot))
    script_decision_model(server)
    server.on("SensitivityReply", lambda call: _without_other_support(call.random()))
    server.on("WriterReply", lambda call: call.random(explanation="It protects {D1.1} of revenue"))


@pytest.fixture
def folder(finished_home, tmp_path):
    return shutil.copytree(finished_home / "runs" / "cut", tmp_path / "copy" / "runs" / "cut")


@pytest.fixture
def client(folder):
    return Client(folder.parents[1])


def change(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


async def differences(client):
    return [str(each) for each in (await client.verify("cut")).differences]


async def test_an_untouched_run_passes_every_check(client):
    result = await client.verify("cut")
    assert result.ok and result.not_checked == []
    assert "Quotations, against their sources: 1" in result.checked
    assert "Inputs of the decision model, pooled and evaluated anew: 8" in result.checked


@pytest.mark.parametrize(
    ("path", "old", "new", "named"),
    [
        (POOL, '"probability": 0.8', '"probability": 0.81', "[H2.learning].probability: has 0.81"),
        (SEAT, '"probability": 0.6', '"probability": 0.61', "more_signups].probability: has 0.61"),
        (
            "brief.json",
            '"probability": 0.8,',
            '"probability": 0.9,',
            "learning].probability: has 0.9",
        ),
        ("brief.json", QUOTED, '"quotation": "Revenue is $9M', "facts[D1].quotation"),
        ("case.json", QUOTED, '"quotation": "Revenue is $9M', "fact D1: its quotation is not in"),
        ("case.json", "Revenue is $4.2M", "Revenue is $42M", "fact D1: its claim is not the"),
        ("DECISION-BRIEF.md", "protects $4.2M", "protects $5.2M", "protects $5.2M"),
        ("DECISION-BRIEF.md", "## Stable Insights\n", "", "## Stable Insights"),
        ("convergence-log.json", 'stability": 1.0', 'stability": 0.9', "stability: has 0.9"),
        ("iteration-1/adversary.json", '"probability": 0.1', '"probability": 0.2', "has 0.2"),
        ("decision-model/result.json", '"evpi": ', '"evpi": 1', "evaluation.evpi"),
        ("model.yaml", "margin - 0.2", "margin - 0.3", "margin - 0.3"),
        ("documents/1.json", "$4.2M", "$4.3M", "has changed"),
        ("ground-data.md", "$4.2M", "$4.3M", "has changed"),
        ("state.json", '"usd": 0.', '"usd": 1.', "spent.usd"),
        ("brief.json", '"run"', "run", "cannot be read"),
    ],
)
async def test_one_change_is_caught_and_named(client, folder, path, old, new, named):
    change(folder / path, old, new)
    found = await differences(client)
    assert any(line.startswith(path) and named in line for line in found), found


async def test_a_changed_vote_in_the_ledger_is_named_though_the_median_holds(client, folder):
    change(folder / "calls/simulate-2-customer.1.json", 'probability\\": 80', 'probability\\": 99')
    found = await differences(client)
    assert "effects[H2.learning].votes.customer: has 0.8, but the stored replies give 0.99" in str(
        found
    )
    assert "calls/simulate-2-customer.1.json: has changed since the run ended" in found


async def test_after_an_upgrade_the_seal_stands_in_for_the_counting(client, folder, monkeypatch):
    monkeypatch.setattr("autodecision.verification.loop.pool", lambda *_: None)
    assert await differences(client)
    monkeypatch.setattr("autodecision.verification.run.__version__", "99")
    result = await client.verify("cut")
    assert result.ok and "hashes of its files stand in" in result.not_checked[0]
    change(folder / POOL, '"probability": 0.8', '"probability": 0.81')
    assert await differences(client) == [f"{POOL}: has changed since the run ended"]


async def test_a_changed_source_is_named(client, folder):
    change(next(folder.glob("sources/*.json")), "fictional", "real")
    assert "notes.md" in (await differences(client))[0]


async def test_a_report_or_a_note_that_is_added_later_is_no_difference(client, folder):
    (folder / "DECISION-BRIEF.html").write_text("<p>Rendered later</p>")
    (folder / "my-notes.txt").write_text("Ask finance")
    assert await differences(client) == []


@pytest.mark.parametrize("path", ["brief.json", "DECISION-BRIEF.md", "seal.json", POOL, SEAT])
async def test_a_missing_file_is_named(client, folder, path):
    (folder / path).unlink()
    assert any(line.startswith(path) for line in await differences(client))


async def test_a_protocol_with_no_brief_has_its_evidence_checked(client, folder):
    for path in ("brief.json", "seal.json"):
        (folder / path).unlink()
    change(folder / "state.json", "DECISION-BRIEF.md", "ground-data.md")
    change(folder / "config.json", '"protocol": "run"', '"protocol": "tribunal"')
    result = await client.verify("cut")
    assert result.ok and "no brief" in result.not_checked[0]
    assert (await client.explain("cut", "D1")).excerpt.quotation == QUOTATION
    change(folder / "case.json", QUOTATION, "Revenue is $9M a year")
    assert not (await client.verify("cut")).ok


async def test_explain_shows_the_quotation_in_place_and_what_rests_on_it(client):
    found = await client.explain("cut", "[d1]")
    assert found.excerpt.before.endswith("A fictional company.\n\n")
    assert found.excerpt.after.startswith("\n\nChurn is 4% a month.")
    assert found.supports[0].startswith("Assumption: We can pay")
    assert "Executive Summary: Recommendation:" in found.cited_in[0]
    assert "Growth Optimist" in (await client.explain("cut", "C1:optimist")).reference.claim
    with pytest.raises(BadInput, match=r"no tag 'G7'\. It has: D1, U1, C1"):
        await client.explain("cut", "G7")


async def test_explain_shows_words_that_stand_twice_at_the_place_that_was_quoted(client, folder):
    case = json.loads((folder / "case.json").read_text())
    earlier = f"Last year's plan said: {QUOTATION} "
    case["facts"][0]["start"] += len(earlier)
    (folder / "case.json").write_text(json.dumps(case))
    change(next(folder.glob("sources/*.json")), "A fictional", f"{earlier}A fictional")
    assert (await client.explain("cut", "D1")).excerpt.before.endswith("company.\n\n")


async def test_the_decision_model_is_drafted_once_for_all_checks(client, monkeypatch):
    monkeypatch.setattr(drafting, "read_draft", spy := mock.Mock(wraps=drafting.read_draft))
    assert await differences(client) == []
    assert spy.call_count == 1


async def test_a_run_of_the_plugin_is_shown_and_not_verified(client, folder):
    (plugin := folder.with_name("old")).mkdir()
    (plugin / "config.json").write_text('{"decision": "Hire?"}')
    (plugin / "DECISION-BRIEF.md").write_text("# Hire?\n")
    assert await client.document("old") == "# Hire?\n"
    with pytest.raises(BadInput, match="Claude Code plugin"):
        await client.verify("old")


def test_the_commands(folder, command, monkeypatch):
    monkeypatch.setenv("AUTODECISION_HOME", str(folder.parents[1]))
    assert command("verify", "cut", "--json").json["ok"] is True
    assert f">>>{QUOTATION}<<<" in command("explain", "cut", "D1").out
    change(folder / POOL, '"probability": 0.8', '"probability": 0.81')
    assert "H2.learning" in command("verify", "cut", expect=3).out
    assert [path.name for path in folder.parents[1].iterdir()] == ["runs"]
