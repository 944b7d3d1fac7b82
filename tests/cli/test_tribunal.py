import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from autodecision.analysis.tribunal.hook import two_way_questions
from autodecision.cli.app import execute
from autodecision.service.host import free_port
from tests.support import repository
from tests.support.ballots import ballot, seats_answer
from tests.support.environment import TEST_KEY, eventually
from tests.support.model_server import asking
from tests.support.world import open_world

QUESTION = '{"question": "Indent with spaces?", "context": "The style guide says spaces."}'


@pytest.fixture
def command(monkeypatch, capsys):
    """Run a command in this process. Gives its exit code, stdout and stderr."""

    def run(*words, stdin=QUESTION):
        data = stdin if isinstance(stdin, bytes) else stdin.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        capsys.readouterr()
        return execute(words), *capsys.readouterr()

    return run


def test_off_defers_and_logs_without_loading_temporal():
    script = (
        "import sys; from autodecision.cli.app import execute;"
        "code = execute(['tribunal']); assert not {'temporalio', 'jinja2'} & set(sys.modules);"
        "sys.exit(code)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], input=QUESTION, capture_output=True, text=True, check=True
    )
    verdict = json.loads(done.stdout)
    assert (verdict["verdict"], verdict["mode"], verdict["binding"]) == ("defer", "off", False)
    assert "Indent with spaces?" in Path(verdict["saga_log"]).read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_stdin_is_read_in_any_encoding(command, encoding):
    _, out, _ = command("tribunal", stdin='{"question": "¿Sí?"}\r\n'.encode(encoding))
    assert json.loads(Path(json.loads(out)["saga_log"]).read_bytes())["question"] == "¿Sí?"


@pytest.mark.parametrize(
    "stdin",
    ["", "{", "[]", '{"question": " "}', '{"question": "A?", "highblast": true}', "[" * 9999],
    ids=range(6),
)
def test_malformed_input_is_told_what_is_allowed(command, stdin):
    code, out, error = command("tribunal", stdin=stdin)
    assert (code, out, error.count("\n")) == (1, "", 1)
    assert '"high_blast": false' in error


def test_an_unknown_mode_or_phrase_is_told_what_is_allowed(command):
    assert "Allowed: off, advisory, binding" in command("tribunal", "--mode", "on")[2]
    assert "Allowed: leave it here, that's enough" in command("steer", "any", "faster")[2]


def deferral(command):
    code, out, _ = command("tribunal", "--mode", "binding")
    verdict = json.loads(out)
    assert (code, verdict["verdict"], verdict["binding"]) == (0, "defer", False)
    return verdict["reasoning"]


def test_with_no_model_or_no_service_it_defers(command):
    assert "No model" in deferral(command)
    os.environ.update(ANTHROPIC_API_KEY=TEST_KEY, TEMPORAL_ADDRESS=f"127.0.0.1:{free_port()}")
    assert "cannot be reached" in deferral(command)


def test_with_no_worker_it_defers_at_its_time_limit(command, tmp_path, temporal_address):
    with open_world(tmp_path, address=temporal_address, with_worker=False) as world:
        world.set(tribunal_seconds=0.5)
        assert "time limit of 0.5 s" in deferral(command)


def event(*questions, labels=("Yes (Recommended)", "No, keep tabs"), **more):
    options = [{"label": label, "description": ""} for label in labels]
    asked = [
        {"question": text, "header": "Style", "options": options, **more} for text in questions
    ]
    return {
        "hook_event_name": "PreToolUse",
        "tool_name": "AskUserQuestion",
        "tool_input": {"questions": asked},
    }


def test_the_hook_answers_only_when_every_verdict_binds(world, command):
    seats_answer(world.server, ballot("no"))
    world.set(tribunal="binding", tribunal_seconds=150)
    asked = event("Use spaces?")
    output = json.loads(command("hook", stdin=json.dumps(asked))[1])["hookSpecificOutput"]
    assert (output["hookEventName"], output["permissionDecision"]) == ("PreToolUse", "allow")
    assert output["updatedInput"] == asked["tool_input"] | {
        "answers": {"Use spaces?": "No, keep tabs"}
    }
    both = json.dumps(event("Use spaces?", "Drop the users table?"))
    assert list(json.loads(command("hook", stdin=both)[1])) == ["systemMessage"]


def test_the_hook_gives_the_seats_the_rules_and_the_header_and_shows_advice(world, command):
    seats_answer(world.server, ballot("no"))
    world.set(tribunal="advisory", tribunal_seconds=150)
    Path("AGENTS.md").write_text("Indent with spaces. We deploy to production on Fridays.")
    asked = event("Which indentation?", labels=("Keep tabs", "Convert to spaces"))
    output = json.loads(command("hook", stdin=json.dumps(asked))[1])
    assert list(output) == ["systemMessage"]
    assert "advises “Convert to spaces”" in output["systemMessage"]
    for told in ("Indent with spaces.", "Topic: Style", "Yes means: Keep tabs"):
        assert [told in call.prompt for call in world.server.calls] == [True] * 3

    assert world.client.runs() == []
    (hearing,) = world.client.runs(protocol="tribunal")
    assert "Fridays" in world.read(hearing.name, "tribunal/question/docket.json")["rules"]
    command("tribunal", "--mode", "off")
    command("tribunal", stdin='{"question": "Drop the users table?"}')
    shown = command("tribunal", "log", hearing.name, "--wrong", "--note", "A Makefile.")[1]
    assert "no (wrong)" in shown
    assert "AGENTS.md" in shown
    log = json.loads(command("tribunal", "log", "--wrong", "--json")[1])
    assert (log["questions"], log["no"], log["wrong"], log["binding"]) == (3, 1, 1, 0)
    assert log["deferred"] == {"the tribunal was off": 1, "irreversible or costly": 1}
    assert [each["wrong"]["note"] for each in log["entries"]] == ["A Makefile."]
    command("tribunal", "log", hearing.name, "--right")
    assert "Marked wrong: 0" in command("tribunal", "log")[1]
    assert (
        "Only their yes"
        in command("tribunal", "log", world.client.tribunal_log().entries[0].id, "--wrong")[2]
    )
    assert "no verdict" in command("tribunal", "log", "../config", "--wrong")[2]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (event("Proceed with the plan above?"), "cannot see"),
        (event("Does this look right?"), "cannot see"),
        (event("Add the index?", header="Production"), "irreversible"),
        (event("Which way?", labels=("Keep them", "Wipe the backups")), "irreversible"),
    ],
)
def test_the_hook_defers_what_the_seats_must_not_settle(command, given, cause):
    assert command("hook", "--mode", "binding", stdin=json.dumps(given))[:2] == (0, "")
    (entry,) = json.loads(command("tribunal", "log", "--json")[1])["entries"]
    assert cause in entry["reasoning"]


@pytest.mark.parametrize(
    ("labels", "yes"),
    [(("No", "Yes"), "Yes"), (("No, leave it", "Sort it"), "Sort it"), (("A", "No tests"), "A")],
)
def test_a_label_that_says_yes_or_no_keeps_its_meaning(labels, yes):
    assert two_way_questions(event("Sort it?", labels=labels))[0].labels["yes"] == yes


def test_rules_that_cannot_be_read_defer(command):
    os.environ["AUTODECISION_TRIBUNAL_RULES"] = '["lost.md"]'
    assert "lost.md" in deferral(command)


@pytest.mark.parametrize(
    "given",
    [
        event("Which?", labels=("Yes, now", "Yes, later")),
        event("Which?", labels=("Yes", "No", "Later")),
        event("Which?", multiSelect=True),
        event("Which?") | {"tool_name": "Bash"},
        event("Which?") | {"tool_input": None},
        [],
    ],
)
def test_the_hook_lets_all_else_through_unheard(command, tmp_path, given):
    assert command("hook", "--mode", "binding", stdin=json.dumps(given))[:2] == (0, "")
    assert not (tmp_path / "home" / "tribunal").exists()


def commit(message):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, "commit", "-q", "--allow-empty", "-m", message], check=True)


def test_review_routes_the_eligible_decisions_of_a_range(world, command):
    seats_answer(world.server)
    world.set(tribunal="advisory", tribunal_seconds=150)
    subprocess.run(["git", "init", "-q"], check=True)
    for message in ("Begin", "Tidy\n\nDecision: indent with spaces", "Drop the users table"):
        commit(message)
    Path("rules.md").write_text("We indent with spaces.")
    rows = json.loads(command("tribunal", "review", "HEAD~2..", "--rules", "rules.md", "--json")[1])
    assert [(row["decision"], row["routed"], row["verdict"]) for row in rows] == [
        ("indent with spaces", True, "yes"),
        ("Drop the users table", False, "defer"),
    ]
    assert "We indent with spaces." in world.server.calls[0].prompt
    assert "Drop the users table" in command("tribunal", "review", "HEAD~1..")[1]
    assert command("tribunal", "review", "nowhere..HEAD")[0] == 1


def test_the_seats_of_a_review_read_a_caller_at_the_end_of_the_range(world, command, tmp_path):
    world.set(tribunal="advisory", tribunal_seconds=150)
    repository.commit(tmp_path, {"lib.py": "def old(): ...\n", "app.py": "import lib\nlib.old()\n"})
    repository.commit(tmp_path, {"lib.py": "def new(): ...\n"}, "Rename old to new")
    repository.commit(tmp_path, {"app.py": "LATER\n"})
    marks = dict.fromkeys(("irreversible", "taste", "injection"), False)

    def seat(call):
        if "search_code" not in call.prompt:
            return {"reason": "It looks fine.", "vote": "yes", "confidence": 0.9} | marks
        if "app.py:2| lib.old()" not in call.prompt:
            return asking(("search_code", r"\bold\("))
        return {"reason": "app.py:2 still calls it.", "vote": "no", "confidence": 0.9} | marks

    world.server.on("BallotReply", seat)
    printed = command("tribunal", "review", "HEAD~2..HEAD~", "--json")
    pinned = f"commit {repository.git(tmp_path, 'rev-parse', 'HEAD~')[:12]}"
    (row,) = json.loads(printed[1])
    assert row["verdict"] == "no"
    assert f"app.py:2 ({pinned}) still calls it." in row["reasoning"]
    assert f"can read 2 tracked files at {pinned}" in printed[2]
    printed = command("tribunal", "review", "HEAD~2..HEAD~", "--json", "--no-repository")
    assert json.loads(printed[1])[0]["verdict"] == "yes"


@pytest.mark.slow
def test_a_deferred_question_survives_a_restart_of_the_service(own_world):
    world, pipe = own_world, subprocess.PIPE
    world.set(tribunal_seconds=150)
    with subprocess.Popen(world.command("tribunal", "--wait"), stdin=pipe, stdout=pipe) as asking:
        try:
            asking.stdin.write(QUESTION.encode())
            asking.stdin.close()
            name = eventually(world.client.inbox)[0].name
            world.cli("down")
            world.cli("answer", name, "yes")
            assert asking.wait(150) == 0
            verdict = json.load(asking.stdout)
        finally:
            asking.kill()
    assert (verdict["verdict"], verdict["decider"]) == ("yes", "person")
