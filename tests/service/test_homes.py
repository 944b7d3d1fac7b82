"""Homes that are copied, moved, deleted, damaged or full."""

import json
import os
import resource
import shutil
import subprocess

import psutil
import pytest

from autodecision import ServiceUnavailable
from autodecision.schemas import Decide
from tests.support.environment import eventually

pytestmark = pytest.mark.slow

QUESTION = "Should we cut prices by 20%?"


def waiting(world):
    return world.finish(Decide(question=QUESTION, iterations=1), expect="waiting")


def go_on(world, run):
    world.client.answer(run.name, run.gate.unattended)
    return world.wait(run.name)


def processes_of(status):
    return [psutil.Process(pid) for pid in (status.server_pid, status.worker_pid)]


def have_ended(processes):
    def ended(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(ended, processes))


def as_format_1_left_them(home):
    for path in home.glob("service/*.json"):
        record = json.loads(path.read_text())
        record["details"] = {
            k: v for k, v in record["details"].items() if k not in ("folder", "setup")
        }
        path.write_text(json.dumps(record))


def contents(home):
    return {path: path.read_bytes() for path in home.glob("runs/**/*") if path.is_file()}


@pytest.mark.parametrize("released", [False, True], ids=["own records", "format 1"])
def test_a_copy_works_by_itself_while_the_original_runs(own_world, released):
    world, copy = own_world, own_world.folder / "copy"
    run, original = waiting(world), world.client.status()
    processes, before = processes_of(original), contents(world.home)
    shutil.copytree(world.home, copy)
    if released:
        as_format_1_left_them(copy)
    try:
        world.set(home=copy)
        assert world.client.down().server_pid is None
        assert go_on(world, run).folder == str(copy / "runs" / run.name)
        assert world.client.status().address != original.address
    finally:
        world.client.down()
        world.set(home=world.home)

    assert contents(world.home) == before
    assert world.client.status() == original
    assert not any(have_ended([each]) for each in processes)


@pytest.mark.parametrize("released", [False, True], ids=["own records", "format 1"])
def test_a_home_that_is_moved_while_it_runs_goes_on_in_its_new_place(own_world, released):
    world, moved = own_world, own_world.folder / "moved"
    run, earlier = waiting(world), world.client
    processes = processes_of(earlier.status())
    if released:
        as_format_1_left_them(world.home)
        for each in psutil.process_iter(["cmdline"]):
            if str(world.home / "service") in (each.info["cmdline"] or ()):
                each.kill()  # Format 1 had no watchdogs.
    world.home.rename(moved)
    world.set(home=moved)

    assert go_on(world, run).folder == str(moved / "runs" / run.name)
    assert have_ended(processes)
    with pytest.raises(ServiceUnavailable, match="moved or deleted"):
        earlier.schedule("any")
    assert not world.home.exists()


def test_a_server_of_format_1_is_replaced_on_its_ports(own_world):
    run, before = waiting(own_world), own_world.client.status()
    as_format_1_left_them(own_world.home)
    after = own_world.client.up()
    assert (after.server_pid != before.server_pid, after.ui_url) == (True, before.ui_url)
    go_on(own_world, run)


def test_the_processes_end_when_their_home_is_deleted(own_world):
    processes = processes_of(own_world.client.up())
    shutil.rmtree(own_world.home)
    eventually(lambda: have_ended(processes))
    assert not own_world.home.exists()


def overwrite_the_middle(path):
    with path.open("r+b") as file:
        file.seek(4096 * 20)
        file.write(b"\xff" * 4096 * 20)


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(b""), overwrite_the_middle])
def test_a_damaged_database_is_set_aside_and_runs_go_on(own_world, command, damage):
    run = waiting(own_world)
    own_world.client.down()
    for companion in own_world.home.glob("service/temporal.db-*"):
        companion.unlink()
    damage(own_world.home / "service" / "temporal.db")

    assert "set aside" in command("up").err

    go_on(own_world, run)
    assert len(own_world.server.titled("ScopeReply")) == 1
    command("down")
    assert "set aside" not in command("up").err


def test_down_stops_everything_when_no_file_can_grow(own_world):
    processes = processes_of(own_world.client.up())
    done = subprocess.run(
        own_world.command("down"),
        capture_output=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
    )
    assert done.returncode == 0, done.stderr
    assert have_ended(processes)
    assert own_world.client.status().server_pid is None


def test_a_worker_that_outlives_the_database_makes_the_schedules_again(own_world):
    own_world.client.create_schedule("due-check", cron="0 0 29 2 *")
    before = own_world.client.status()
    server = psutil.Process(before.server_pid)
    server.kill()
    eventually(lambda: not server.is_running())
    for path in own_world.home.glob("service/temporal.db*"):
        path.unlink()
    own_world.client.up()
    assert [each.name for each in eventually(own_world.client.schedules, every=1)] == ["due-check"]
