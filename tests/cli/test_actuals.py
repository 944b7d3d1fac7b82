"""What a decision model's inputs turned out to be. None of these needs a server."""

import os
from pathlib import Path

import pytest

from autodecision.schemas.decision_model import DecisionModel, Estimate
from autodecision.schemas.model_results import ModelResult
from tests.support.briefs import sample_brief
from tests.support.http_server import HttpResponse, HttpServer
from tests.support.journals import add_decisions, decision, files_under

MODEL = {
    "inputs": {
        "churn": {"estimate": {"p10": 0.02, "p50": 0.04, "p90": 0.06}, "unit": "share"},
        "sales": {"estimate": {"p10": 9e6, "p50": 1e7, "p90": 11e6, "min": 7e6}, "unit": "$"},
        "audit": {"bernoulli": 0.01},
    },
    "options": {"H1": "sales * (1 - churn)", "H2": "9000000"},
    "measures": {"fine": {"about": "the fine", "by_option": {"H1": "audit * 5"}, "at_most": 1}},
}


def add_modelled(home, name="cut", **changes):
    add_decisions(home, decision(name, **changes))
    brief = sample_brief()
    seats = {
        brief.seats[0].id: Estimate(p10=0.01, p50=0.02, p90=0.03),
        brief.seats[1].id: Estimate(p10=0.03, p50=0.05, p90=0.09),
    }
    result = ModelResult(
        status="evaluated", model=DecisionModel(**MODEL, draws=2000), estimates={"churn": seats}
    )
    brief = brief.model_copy(update={"decision_model": result})
    (home / "runs" / name / "brief.json").write_text(brief.model_dump_json())
    return list(seats)


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def posted():
    messages = []

    def handle(request):
        messages.append(request.json)
        return HttpResponse()

    with HttpServer(handle) as server:
        os.environ["AUTODECISION_WEBHOOK_URL"] = server.url
        yield messages


def test_ranges_are_scored_by_seat_and_a_correction_replaces(home, command):
    narrow, wide = add_modelled(home)
    assert "outside its 80% range of 2% to 6%" in command("resolve", "cut", "churn", "-1%").out
    assert "5%, inside" in command("resolve", "cut", "churn", "5%").out
    # The drafter held this to be impossible.
    assert command("resolve", "cut", "sales", "$6.2M", "--json").json["actual"]["value"] == 6.2e6
    command("resolve", "cut", "audit", "no")
    ranges = command("calibration", "--json").json["ranges"]
    assert [ranges["overall"][key] for key in ("n", "held", "below", "above")] == [2, 1, 1, 0]
    assert {name: e["held"] for name, e in ranges["personas"].items()} == {narrow: 0, wide: 1}
    assert [(each["n"], each["held"]) for each in ranges["models"].values()] == [(2, 1)]
    assert "1 of 2 (50%)" in command("calibration", "--html", "page.html").out
    assert "1 of 2 (50%)" in Path("page.html").read_text()
    command("resolve", "cut", "sales", "open")
    assert command("calibration", "--json").json["ranges"]["overall"]["n"] == 1
    assert list(command("review", "cut", "--json").json["open_inputs"]) == ["sales"]


def test_values_that_together_change_the_best_option_raise_one_alert(home, command, posted):
    add_modelled(home)
    assert "change no best" in command("resolve", "cut", "churn", "8%").out
    command("resolve", "cut", "churn", "open")
    assert "change no best" in command("resolve", "cut", "sales", "$9.6M").out
    assert not posted
    found = "The best option is now H2 (Do nothing), and no longer H1 (Go ahead)."
    assert found in command("resolve", "cut", "churn", "8%").out
    command("resolve", "cut", "churn", "9%")
    assert [(each["event"], found in each["text"]) for each in posted] == [("alert", True)]
    assert found in command("inbox").out
    assert found not in command("inbox", "--dismiss", "cut").out
    assert "now breaks the limit on the fine" in command("resolve", "cut", "audit", "yes").out
    assert command("inbox", "--alerts", "--json").json[0]["broken_limits"] == ["the fine"]
    assert command("review", "cut", "--chose", "H2", "--json").json["alert"]["broken_limits"] == []
    command("resolve", "cut", "audit", "no")
    assert command("resolve", "cut", "churn", "1%", "--json").json["alert"] is None


@pytest.mark.parametrize("privacy", ["confidential", "local"])
def test_a_private_decisions_alert_has_none_of_its_text(home, command, posted, privacy):
    add_modelled(home, **{privacy: True})
    command("resolve", "cut", "audit", "yes")
    text = "cut: Actual values call the decision into question.\nautodecision review cut"
    assert posted == [{"event": "alert", "text": text, "name": "cut", "alert": None}]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["chrun", "5%"], "churn, sales, audit"),
        (["churn", "lots"], "not a number"),
        (["churn", "5"], "5%"),
        (["churn", "3%..5%"], "one value"),
        (["audit", "0.4"], "yes or no"),
    ],
)
def test_a_value_that_cannot_be_meant_records_nothing(home, command, words, cause):
    add_modelled(home)
    before = files_under(home)
    assert cause in command("resolve", "cut", *words, expect=1).err
    assert files_under(home) == before


def test_actual_values_travel_in_an_archive_and_go_with_their_run(home, command, tmp_path):
    add_modelled(home)
    command("resolve", "cut", "churn", "30%", "--note", "Counted twice")
    command("inbox", "--dismiss", "cut")
    entry = command("review", "cut", "--json").json
    command("export", "all.zip")
    os.environ["AUTODECISION_HOME"] = str(other := tmp_path / "other")
    command("import", "all.zip")
    assert command("review", "cut", "--json").json == entry
    assert entry["alert_dismissed"]
    command("delete", "cut", "--yes")
    assert not [path for path in files_under(other) if path.startswith("journal")]
    assert command("calibration", "--json").json["ranges"] is None
