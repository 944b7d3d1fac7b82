import os
import subprocess
import sys

import pytest
from cyclopts import App

from autodecision import Client
from autodecision.cli.command_table import command_modules
from autodecision.cli.flags import command_app
from autodecision.errors import BadInput
from autodecision.registry import load_module


@pytest.mark.parametrize("name", command_modules())
def test_every_command_has_help_with_an_example(command, name):
    assert f"autodecision {name}" in command(name, "--help").out.split("Example", 1)[1]


@pytest.mark.parametrize(("name", "module"), command_modules().items())
def test_every_argument_and_flag_is_explained(name, module):
    found = vars(load_module(module))
    app = found.get(f"{name}_command") or found[name]
    if not isinstance(app, App):
        function, app = app, command_app(name)
        app.default(function)
    for each in (app, *(app[word] for word in app if not word.startswith("-"))):
        if each.default_command:
            arguments = each.assemble_argument_collection(parse_docstring=True)
            assert not [one.name for one in arguments if one.show and not one.parameter.help]


def test_help_takes_a_commands_name(command):
    assert command("help", "show").out == command("show", "--help").out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "Cut", "our", "prices"], "'our prices'. Put text that has spaces in quotes."),
        (["show"], "RUN is missing."),
        (["render", "x"], "--to needs a value."),
        (["run", "--context", "a.csv", "Cut prices?"], "Put it before --context"),
        (["run", "Cut?", "--max-cost", "0"], "--max-cost: "),
        (["run", "Cut?", *["--option", "Wait"] * 5], "--option: it can be given at most 4 times"),
        (["revise", "x", "More", "--kind", "odd"], "--kind: "),
        (["run", ""], "Error: question: it is empty."),
    ],
)
def test_a_mistake_is_named_as_it_was_typed(command, words, message):
    assert message in command(*words, expect=1).err


def test_an_empty_folder_is_no_run(command, tmp_path):
    command("example")
    for name in ("example", "stray"):
        (tmp_path / "home" / "runs" / name).mkdir()
    assert "There is no run 'stray'" in command("show", "stray", expect=1).err
    assert command("show", "example", "--json").json["name"] == "example-warehouse"


def test_help_loads_no_library():
    script = "from autodecision.cli.app import *; execute(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pydantic", "temporalio", "cyclopts", "rich"} & set(loaded)
    assert not {"chardet", "icalendar", "onnxruntime", "snowballstemmer"} & set(loaded)


def test_a_mistyped_command_is_not_taken_for_a_question(command):
    assert "Did you mean 'status'" in command("stats", expect=1).err


def test_an_error_is_a_line_and_with_json_also_a_document(command):
    failed = command("show", "nothing", "--json", expect=1)
    assert failed.err == "Error: There is no run 'nothing'. See: autodecision list\n"
    assert "no run" in failed.json["error"]
    assert "Traceback" in command("show", "nothing", "--verbose", expect=1).err
    assert "--help" in command("show", "--bogus", expect=1).err


def test_a_command_after_a_flag_is_not_taken_for_a_question(command):
    assert command("--json", "inbox").json == []
    assert "before its flags" in command("--unattended", "doctor", expect=1).err
    assert "Did you mean 'status'" in command("--unattended", "stats", expect=1).err


@pytest.mark.parametrize(
    ("words", "question"),
    [
        (["-20% on the list price?"], "-20% on the list price?"),
        (["--verbose or --quiet by default?"], "--verbose or --quiet by default?"),
        (["run", "--", "--verbose"], "--verbose"),
    ],
)
def test_a_question_may_look_like_a_flag(command, monkeypatch, words, question):
    async def refuse(_, request, invite):
        raise BadInput(f"<{request.question}>")

    monkeypatch.setattr(Client, "start", refuse)
    assert command(*words, expect=1).err == f"Error: <{question}>\n"


def test_an_argument_that_is_no_text_is_refused(command):
    assert "unicode" in command("Subir el precio del caf\udce9?", expect=1).err
    assert "no run" in command("show", "caf\udce9", expect=1).err


def test_a_windows_1252_console_shows_what_it_can(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    done = subprocess.run(
        [sys.executable, "-m", "autodecision", "show", "¿Sí? 📈"], capture_output=True
    )
    assert (done.returncode, "'¿Sí? ?'" in done.stderr.decode("cp1252")) == (1, True)


def test_an_error_cannot_command_the_terminal(command):
    assert "\x1b" not in command("read", "\x1b[2J.csv", "--verbose", expect=1).err


def test_a_closed_pipe_is_no_success():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([sys.executable, "-m", "autodecision", "--help"], stdout=writing)
    os.close(writing)
    assert done.returncode == 141
