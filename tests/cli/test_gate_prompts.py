"""A mistake in a gate's form costs only the entry that holds it."""

import io
from types import SimpleNamespace
from unittest import mock

import pytest

from autodecision.cli.gate_prompts import ask_in_place, fill_in
from autodecision.schemas.gates import Gate, Option


@pytest.fixture
def filled(monkeypatch):
    def fill(takes, *lines):
        option = Option(id="go", label="Go", takes=takes)
        known = {"personas": ["optimist", "regulator"], "facts": ["D1", "G1"], "similar": ["S1"]}
        gate = Gate(id="g", kind="elicit", question="?", options=[option], cheapest="go", **known)
        monkeypatch.setattr("sys.stdin", typed := io.StringIO("".join(f"{x}\n" for x in lines)))
        data = fill_in(gate, option)
        assert typed.read() == ""
        return data

    return fill


def test_every_field_of_the_corrections_survives_a_mistake(filled, capsys):
    data = filled(
        "corrections",
        *("S7", "s1", ""),
        *("We hold $1M.", "x" * 2001, ""),
        *("D9", "[d1]", "", "Churn is 4%.", ""),
        *("G2", "g1", ""),
        *("No debt.", ""),
        *("Rates hold.", ""),
        *("Mercury", "", "the bank", ""),
        *("A", "B", "C", "D", "E", "one too many", ""),
        *("regulatr", "Regulator", ""),
        *("c f o", "cfo", "n" * 81, "", "", "Cash", "m" * 1001, "Growth", "", ""),
    )
    cfo = {"id": "cfo", "name": "Cfo", "pursues": "Cash", "misses": "Growth", "must_answer": ""}
    assert data == {
        "recall": ["S1"],
        "facts": ["We hold $1M."],
        "corrected_facts": {"D1": "Churn is 4%."},
        "removed_facts": ["G1"],
        "constraints": ["No debt."],
        "assumptions": ["Rates hold."],
        "meanings": {"Mercury": "the bank"},
        "options": ["A", "B", "C", "D", "E"],
        "removed_personas": ["regulator"],
        "personas": [cfo],
    }
    assert "Unknown persona 'regulatr'. Known: optimist, regulator." in capsys.readouterr().err


def test_a_council_can_be_replaced_whole_and_cannot_be_left_empty(filled):
    before = ("", "A fact", "", "", "", "", "", "", "")
    remove_all = ("optimist", "regulator", "")
    replaced = filled("corrections", *before, *remove_all, "cfo", "", "Cash", "", "", "")
    assert replaced["removed_personas"] == ["optimist", "regulator"]
    mended = filled("corrections", *before, *remove_all, "", "optimist", "", "")
    assert mended == {"facts": ["A fact"], "removed_personas": ["optimist"]}


def test_a_limit_and_a_text_are_asked_for_again(filled):
    assert filled("limit", "ten", "-1", "$10") == {"max_cost": "10"}
    assert filled("limit", "") == {}
    assert filled("text", "", "north") == {"text": "north"}


async def test_a_gate_is_shown_as_text_and_its_prompt_goes_when_a_colleague_answers(
    monkeypatch, capsys
):
    pty = pytest.importorskip("pty")
    gate = Gate(id="g", kind="elicit", question="?", options=[], cheapest="go")
    taken = SimpleNamespace(gate_id="g", by="the chair", label="Start")
    answered = SimpleNamespace(gate=None, course=SimpleNamespace(decisions=[taken]))
    client = mock.AsyncMock(**{"get.return_value": answered, "similar_decisions.return_value": {}})
    client.gate_details.return_value = "# Facts\n\n- **Debt:** \\$4\\_000"
    monkeypatch.setattr("autodecision.cli.gate_prompts._WATCH_SECONDS", 0.01)
    keyboard, terminal = pty.openpty()
    with open(keyboard), open(terminal) as silent:
        monkeypatch.setattr("sys.stdin", silent)
        assert await ask_in_place(client, SimpleNamespace(name="run", gate=gate)) is None
    shown = capsys.readouterr().err
    assert "Facts\n• Debt: $4_000" in shown
    assert shown.endswith("Meanwhile the chair answered: Start\n")
    client.answer.assert_not_called()
