import io
import json
import os
import sys
from pathlib import Path

import pytest

from autodecision import Client
from autodecision.cli import launch
from autodecision.cli.app import execute
from autodecision.cli.flags import RunFlags

PROJECT = Path(".autodecision.toml")


@pytest.fixture
def autonomy(capsys):
    def run(*words):
        assert execute(["autonomy", *words, "--json"]) == 0
        shown = json.loads(capsys.readouterr().out)
        return [f"{field['value']} {field['source']}" for field in shown.values()]

    return run


def test_the_project_wins_over_the_user_until_it_is_cleared(autonomy):
    assert autonomy() == ["balanced default", "criteria-met default", "forks-only default"]
    autonomy("set", "effort=minimal", "ask=every-step", "--user", "--yes")
    assert not PROJECT.exists()
    shown = autonomy("set", "effort=thorough", "--yes")
    assert shown == ["thorough project", "criteria-met default", "every-step user"]
    assert autonomy("clear", "--yes")[0] == "minimal user"
    os.environ["AUTODECISION_EFFORT"] = "exhaustive"
    assert autonomy("clear", "ask", "--user", "--yes")[::2] == [
        "exhaustive environment",
        "forks-only default",
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_rest_of_the_file_stays_as_it_is(autonomy, line_end):
    text = '# Ours\nmax_cost = 2  # dollars\neffort = "minimal"\n\n[judge]\nmove = 0.2\n'
    PROJECT.write_text(text, newline=line_end)
    assert autonomy("set", "effort=thorough", "stopping=budget", "--yes")[1] == "budget project"
    autonomy("clear", "stopping", "--yes")
    assert PROJECT.read_bytes().decode() == text.replace("minimal", "thorough").replace(
        "\n", line_end
    )


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ("set effort=huge --yes", "Allowed: minimal, balanced, thorough, exhaustive"),
        ("set speed=fast --yes", "Allowed: effort, stopping, ask"),
        ("set effort --yes", "FIELD=VALUE"),
        ("set effort=thorough", "--yes"),
    ],
)
def test_nothing_is_written_on_bad_input_or_without_agreement(capsys, words, told):
    assert execute(["autonomy", *words.split()]) == 1
    assert told in capsys.readouterr().err
    assert not PROJECT.exists()


@pytest.fixture
def typing(monkeypatch):
    monkeypatch.setattr(launch, "interactive", lambda: True)
    return lambda text: monkeypatch.setattr(sys, "stdin", io.StringIO(text))


def test_the_interview_saves_its_answers_and_asks_once(typing):
    typing("9\n3\n\nuntil-blocked\n\n")
    launch.offer_interview(RunFlags())
    saved = Client().autonomy()
    assert (saved.effort, saved.stopping, saved.ask) == (
        "thorough",
        "criteria-met",
        "until-blocked",
    )
    assert launch.offer_interview(RunFlags()) == RunFlags()


def test_answers_that_are_not_saved_hold_for_this_run(typing):
    typing("1\n\n\nn\n")
    assert launch.offer_interview(RunFlags()).effort == "minimal"
    assert Client().autonomy().effort == "balanced"


@pytest.mark.parametrize("flags", [RunFlags(unattended=True), RunFlags(json=True)])
def test_a_script_is_not_interviewed(typing, flags):
    typing("")
    assert launch.offer_interview(flags) == flags
