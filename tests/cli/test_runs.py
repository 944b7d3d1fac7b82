import json
import os
import pty
import select
import signal
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest

from tests.support.environment import eventually
from tests.support.model_server import Failure, Reply
from tests.support.probe import Probe


@contextmanager
def on_terminal(world, *words):
    """Gives the process, `expect(text)` and `send(line)`."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(world.command(*words), stdin=theirs, stdout=theirs, stderr=theirs)
    screen = bytearray()

    def expect(text):
        deadline = time.monotonic() + 60
        while text.encode() not in screen:
            assert time.monotonic() < deadline, f"no {text!r} in {screen[-2000:]}"
            if select.select([ours], [], [], 1)[0]:
                screen.extend(os.read(ours, 4096))
        del screen[: screen.index(text.encode()) + len(text.encode())]

    try:
        yield process, expect, lambda line: os.write(ours, f"{line}\n".encode())
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def test_without_a_terminal_a_gate_is_answered_by_commands(world, command):
    name = world.finish(Probe(gate=True), expect="waiting").name
    assert "left: Go left" in command("wait", name[:6], expect=4).err
    assert [run["gate"]["id"] for run in command("inbox", "--json").json] == ["fork"]
    assert "Name an option" in command("answer", name, expect=1).err
    assert "Allowed: left, say, stop" in command("answer", name, "up", expect=1).err
    assert command("answer", name, "2", "--text", "north", "--json").json["data"] == {
        "text": "north"
    }
    assert "already answered" in command("answer", name, "left", expect=1).err
    run = command("wait", name, "--json").json
    assert (run["status"], run["cost_usd"]) == ("done", 0.024)
    messages = [line["message"] for line in command("logs", name, "--json").json]
    assert len(messages) == 9 and any("chose: Say where" in each for each in messages)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_answer_can_come_from_a_file(world, command, tmp_path, encoding):
    name = world.finish(Probe(gate=True), expect="waiting").name
    file = tmp_path / "answer.json"
    file.write_text('{"option": ["say"]}')
    assert "must hold" in command("answer", name, "--file", file, expect=1).err
    answer = {"option": "say", "data": {"text": "¿sí?"}}
    file.write_text(json.dumps(answer, ensure_ascii=False), encoding=encoding)
    assert command("answer", name, "--file", file, "--json").json["data"] == {"text": "¿sí?"}


def test_a_failed_run_exits_3_and_retry_finishes_it(world, command):
    broke = world.server.on("*", Failure(402, "credit balance too low"))
    name = world.finish(Probe(), expect="failed").name
    failed = command("watch", name, expect=3)
    assert "credit balance too low" in failed.err and f"retry {name}" in failed.err
    world.server.off(broke)
    assert command("retry", name, "--json").json["status"] == "done"
    assert "already done" in command("cancel", name, expect=1).err


def test_on_a_terminal_seats_show_live_ctrl_c_detaches_and_a_gate_is_asked_in_place(world):
    release = threading.Event()
    world.server.on("*", Reply(hold=release))
    name = world.client.start(Probe(gate=True)).name
    with on_terminal(world, "watch", name) as (process, expect, _):
        expect("Speak: c")
        process.send_signal(signal.SIGINT)
        expect(f"autodecision watch {name}")
        assert process.wait(60) == 130
    release.set()
    with on_terminal(world, "watch", name) as (process, expect, send):
        expect("Your choice")
        send("sideways")
        expect("Your choice")
        send("say")
        expect("Your words")
        send("north")
        expect("Cost: $0.024")
        assert process.wait(60) == 0


def test_neither_keys_pressed_early_nor_enter_alone_answer_a_gate(world):
    world.server.on("*", Reply(hold=(release := threading.Event())))
    name = world.client.start(Probe(gate=True)).name
    with on_terminal(world, "watch", name) as (_, expect, send):
        expect("Speak: c")
        send("left")
        release.set()
        expect("Your choice")
        send("")
        expect("Give one of these")
        send("stop")
        eventually(lambda: world.client.get(name).course.decisions)
    assert world.client.get(name).course.decisions[0].option == "stop"


def test_flags_count_when_the_option_is_asked_for(world):
    name = world.finish(Probe(gate=True), expect="waiting").name
    for flags, refusal in ((["--text", "north"], "Name an option"), (["--gate", "x"], "not 'x'")):
        with on_terminal(world, "answer", name, *flags) as (process, expect, _):
            expect(refusal)
            assert process.wait(60) == 1
    with on_terminal(world, "answer", name, "--by", "finance") as (_, expect, send):
        expect("Your choice")
        send("left")
        expect("took the answer")
    assert world.client.get(name).course.decisions[0].by == "finance"


def test_a_user_named_agent_is_a_person(world):
    os.environ["LOGNAME"] = "agent"
    name = world.finish(Probe(gate=True), expect="waiting").name
    assert world.client.answer(name, "left").decider == "person"


def test_the_result_of_a_detached_run_comes_with_every_way_to_follow_it(world, command):
    name = command("challenge", "Bill yearly", "--search", "none", "--detach", "--json").json[
        "name"
    ]
    printed = [command(verb, name, "--json").json for verb in ("wait", "watch", "show")]
    result = world.client.challenge_result(name).model_dump(mode="json")
    assert [each["challenge"] for each in printed] == [result] * 3
