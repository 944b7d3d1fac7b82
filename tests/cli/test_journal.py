"""The commands that read and write the journal. None of these needs a server."""

import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from autodecision import Client
from autodecision.cli import journal
from autodecision.store.folder import FolderStore
from tests.support.briefs import sample_dossier
from tests.support.journals import (
    BEGAN,
    RIVALS,
    add_decisions,
    add_plugin_runs,
    add_run,
    decision,
    files_under,
)


@pytest.fixture
def home(tmp_path):
    add_decisions(tmp_path / "home", *(decision(f"cut-{n}", number=n) for n in range(3)))
    return tmp_path / "home"


def results(entry):
    return [each["result"] for each in entry["forecasts"]]


def names(command, *words):
    return [each["name"] for each in command("list", "--json", *words).json]


def test_a_road_not_taken_is_void_and_a_correction_is_a_new_event(home, command):
    command("resolve", "cut-0", "F3", "no")
    chosen = command("review", "cut-0", "--chose", "go ahead", "--json").json
    assert results(chosen) == ["open", "open", "void"]
    assert "road not taken" in command("resolve", "cut-0", "F3", "yes", expect=1).err
    command("resolve", "cut-0", "f1", "no")
    before = files_under(home)
    command("resolve", "cut-0", "H1.signups", "TRUE", "--note", "Recounted")
    after = files_under(home)
    assert before.items() < after.items()
    assert len(after) == len(before) + 1
    assert results(command("review", "cut-0", "--json").json) == ["yes", "open", "void"]
    assert results(command("review", "cut-0", "--chose", "none", "--json").json) == ["void"] * 3


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["resolve", "cut-0", "F9", "yes"], "F1, F2, F3, A1"),
        (["resolve", "cut-0", "F1", "maybe"], "Unknown result"),
        (["resolve", "cut", "F1", "yes"], "several runs"),
        (["review", "cut-0", "--outcome", " "], "empty"),
        (["review", "cut-0", "--outcome", "x" * 10_001], "limit"),
        (["review", "cut-0", "--outcome", "Fine", "--chose", "H7"], "H2 (Do nothing)"),
        (["review", "--outcome", "Fine"], "Name the run"),
        (["list", "--status", "finished"], "unresolved"),
        (["list", "--limit", "0"], "--all"),
    ],
)
def test_bad_input_is_named_and_records_nothing(home, command, words, cause):
    before = files_under(home)
    assert cause in command(*words, expect=1).err
    assert files_under(home) == before


def test_with_no_model_the_outcome_is_recorded_and_the_person_is_asked(home, command, monkeypatch):
    typed = iter(["h9", "h1", "yes", "", "no"])
    monkeypatch.setattr(journal, "interactive", lambda: True)
    monkeypatch.setattr(journal, "prompt", lambda _: next(typed))
    printed = command("review", "cut-0", "--outcome", "It went well.", "--json")
    assert "No model read the outcome" in printed.err
    assert [each["text"] for each in printed.json["outcomes"]] == ["It went well."]
    assert results(printed.json) == ["yes", "open", "void"]
    assert printed.json["assumptions"][0]["result"] == "no"


def test_due_lists_what_is_ready_and_the_calendar_all_that_is_open(home, command):
    command("review", "cut-0", "--outcome", "Done.", "--chose", "H1", "--no-model")
    due = [(each["run"], each["label"]) for each in command("due", "--json").json]
    assert due[:4] == [("cut-0", "F1"), ("cut-1", None), ("cut-1", "F1"), ("cut-1", "F3")]
    add_decisions(home, decision("odd", "価格; a,b\nBEGIN:VEVENT " * 20))
    lines = command("due", "--ics").out.split("\r\n")
    assert lines.count("BEGIN:VEVENT") == 2 + 3 * 4
    assert max(len(line.encode()) for line in lines) <= 75
    assert "DTSTART;VALUE=DATE:29990101" in lines
    assert "価格\\; a\\,b\\nBEGIN" in "\n".join(lines)


def test_only_forecasts_about_the_option_taken_are_scored(home, command):
    assert "--chose" in command("resolve", "cut-0", "F1", "yes").err
    command("resolve", "cut-0", "F3", "no")
    report = command("calibration", "--json").json
    assert (report["overall"]["n"], report["awaiting_choice"]) == (0, {"cut-0": 2})
    command("review", "cut-0", "--chose", "H1")
    report = command("calibration", "--json").json
    assert (report["overall"]["n"], report["void"], report["awaiting_choice"]) == (1, 1, {})
    assert "1 of 2" in command("review").out


def test_a_decision_and_its_revisions_count_once(tmp_path, command):
    add_decisions(
        tmp_path / "home",
        decision("first"),
        decision("second", number=1, protocol="revise", revises="first"),
        decision("third", number=2, protocol="revise", revises="second"),
    )

    def due():
        return [(each["run"], each["label"]) for each in command("due", "--json").json]

    assert due() == [("third", None), ("third", "F1"), ("third", "F3")]
    assert command("calibration", "--json").json["open"] == 3
    command("review", "first", "--chose", "H1")
    assert due() == [("first", None), ("first", "F1")]
    command("resolve", "first", "F1", "yes")
    command("review", "third", "--chose", "H1")
    assert due() == [("third", None)]
    command("resolve", "third", "F1", "yes")
    command("resolve", "third", "A1", "held")
    report = command("calibration", "--json").json
    assert (report["overall"]["n"], report["open"], report["decisions"]) == (1, 1, 1)
    assert "used in 1 decision, held in 1" in command("assumptions").out


def test_a_revision_stored_without_its_parent_finds_it_in_its_folder(home, command):
    add_decisions(home, decision("again", number=5, protocol="revise"))
    config = sample_dossier().config.model_copy(update={"parent": "cut-0"})
    (home / "runs" / "again" / "config.json").write_text(config.model_dump_json())
    assert {each["run"] for each in command("due", "--json").json} == {"again", "cut-1", "cut-2"}


def test_an_assumption_has_a_record(home, command):
    for number, result in enumerate(["held", "held", "failed"]):
        command("resolve", f"cut-{number}", "A1", result)
    assert "used in 3 decisions, held in 2, failed in 1" in command("assumptions").out


def test_calibration_scores_each_seat_and_says_when_outcomes_are_too_few(home, command):
    assert "Too few outcomes" in command("calibration", "--html", "page.html").out
    command("review", "cut-0", "--chose", "H1")
    command("resolve", "cut-0", "F1", "yes")
    command("resolve", "cut-0", "F2", "no")
    report = command("calibration", "--json").json
    assert (report["overall"]["n"], report["open"], report["void"]) == (2, 6, 1)
    assert report["overall"]["brier"] == pytest.approx((0.2**2 + 0.4**2) / 2)
    assert report["personas"]["optimist"]["brier"] == pytest.approx((0.1**2 + 0.5**2) / 2)
    assert report["models"]["openai:b"]["brier"] == pytest.approx(0.3**2)
    assert "100% of 1" in command("calibration", "--html", "page.html").out
    assert "<svg" in (home.parent / "page.html").read_text()


def test_list_is_newest_first_and_sees_what_changed(home, command):
    add_run(home, "hire", "Hire a CFO?", BEGAN + timedelta(days=1), "failed")
    assert names(command) == ["hire", "cut-2", "cut-1", "cut-0"]
    assert names(command, "--match", "cfo") == names(command, "--status", "failed") == ["hire"]
    add_run(home, "hire", "Hire a CFO?", BEGAN + timedelta(days=1), "done")
    shutil.rmtree(home / "runs" / "cut-2")
    assert names(command, "--status", "done", "--limit", "2") == ["hire", "cut-1"]
    assert names(command, "--protocol", "debate") == []
    assert command("review", "cut-2", "--json").json["run"] == "cut-2"


@pytest.mark.parametrize("name", ["list", "review"])
def test_only_what_is_shown_is_read(home, command, monkeypatch, name):
    add_decisions(home, *(decision(f"more-{n}", number=n) for n in range(30)))
    command(name)
    read, get = [], FolderStore.get
    monkeypatch.setattr(FolderStore, "get", lambda self, key: read.append(key) or get(self, key))
    assert len(command(name, "--limit", "2", "--json").json) == 2
    assert len([key for key in read if key.endswith(".json")]) == 3


@pytest.mark.parametrize("harm", ["deleted", "overwritten", "cut short", "unwritable"])
def test_the_index_is_only_a_cache(home, command, harm):
    command("resolve", "cut-1", "A1", "held")
    asked = ("list", "review", "assumptions", "due")
    before = [command(name, "--json").json for name in asked]
    (index,) = home.glob("cache/*.sqlite")
    if harm == "overwritten":
        index.write_bytes(b"not a database" * 500)
    elif harm == "cut short":
        index.write_bytes(index.read_bytes()[:9000])
    else:
        shutil.rmtree(index.parent)
    if harm == "unwritable":
        index.parent.write_text("a file in the folder's place")
    assert [command(name, "--json").json for name in asked] == before


def test_many_readers_build_one_index(home):
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda _: asyncio.run(Client().assumptions()), range(6)))
    assert [[record.used for record in each] for each in found] == [[3]] * 6


@pytest.mark.parametrize("indexed", [False, True])
def test_a_damaged_event_is_reported_and_the_rest_still_read(home, command, indexed):
    if indexed:
        command("review")
    (home / "journal" / "decision.cut-1.1.json").write_text('{"format": 1, "id"')
    printed = command("review", "--json")
    assert [each["run"] for each in printed.json] == ["cut-2", "cut-0"]
    assert printed.err.count("decision.cut-1.1.json is damaged") == 1


def test_the_plugins_runs_are_listed_shown_and_left_untouched(home, command):
    add_plugin_runs(home)
    before = files_under(home)
    assert names(command, "--protocol", "plugin") == ["old-pricing", "unlogged"]
    assert command("show", "unlog").out == "# The brief of unlogged\n"
    assert command("show", "old-pricing", "--json").json["cost_usd"] is None
    assert "Line 3 of the plugin's journal.jsonl" in command("review").err
    for run in ("old-pricing", "unlogged"):
        command("review", run, "--outcome", "We waited.", "--no-model")
        assert "We waited." in command("review", run).out
    (record,) = command("assumptions", "--json").json
    assert (record["statement"], record["used"], record["failed"]) == (RIVALS, 4, 1)
    after = files_under(home)
    assert before.items() < after.items()
    assert all(path.startswith("journal/") for path in after.keys() - before.keys())


def test_a_run_that_was_listed_while_its_files_were_copied_in_is_found_later(home, command):
    (folder := home / "runs" / "weekly.1").mkdir()
    (folder / "answer-key.json").write_text("{}")
    assert "weekly.1" not in names(command)
    add_run(home, "weekly.1", at=BEGAN + timedelta(days=1))
    assert names(command, "--protocol", "run", "--status", "done")[0] == "weekly.1"


def test_a_run_of_the_plugins_is_refused_and_not_called_damaged(home, command):
    add_plugin_runs(home)
    for words in (
        ["retry"],
        ["summarize"],
        ["publish", "--to", "local"],
        ["debate", "--override", "Wait"],
    ):
        assert "Claude Code plugin" in command(*words, "old-pricing", expect=1).err
