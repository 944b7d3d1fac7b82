import asyncio
import json
import os
import shutil
import signal
import socket
import sys

import pytest

from autodecision.errors import ServiceUnavailable
from autodecision.service.host import free_port, locked
from autodecision.service.processes import Daemon
from tests.support.environment import eventually

SLEEPER = [sys.executable, "-c", "import time; time.sleep(120)"]


@pytest.fixture
def daemon(tmp_path):
    daemon = Daemon(tmp_path / "service", "sleeper")
    yield daemon
    asyncio.run(daemon.stop(grace=0))


async def test_a_process_is_found_again_and_stopped(daemon):
    started = daemon.start(SLEEPER, os.environ, port=7)
    assert Daemon(daemon.folder, "sleeper").running() == started
    assert await daemon.stop()
    assert daemon.running() is None
    assert daemon.last().details["port"] == 7
    assert not await daemon.stop()


async def test_another_process_with_the_recorded_pid_is_left_alone(daemon):
    started = daemon.start(SLEEPER, os.environ)
    record = {"pid": started.pid, "birth": started.birth - 60, "details": {}}
    (daemon.folder / "earlier.json").write_text(json.dumps(record))
    assert not await Daemon(daemon.folder, "earlier").stop()
    assert started.alive


async def test_a_copy_of_a_record_names_no_process(daemon, tmp_path):
    started = daemon.start(SLEEPER, os.environ)
    copy = Daemon(shutil.copytree(daemon.folder, tmp_path / "copy"), "sleeper")
    assert not await copy.stop()
    assert started.alive and not copy.began_here(copy.last())


async def test_a_process_ends_when_its_folder_is_moved(daemon, tmp_path):
    started = daemon.start(SLEEPER, os.environ)
    daemon.folder.rename(tmp_path / "moved")
    eventually(lambda: not started.exists)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells")
async def test_a_killed_process_counts_as_dead_at_once(daemon):
    for _ in range(5):
        started = daemon.start(SLEEPER, os.environ)
        os.kill(started.pid, signal.SIGKILL)
        assert not started.alive


async def test_a_process_that_will_not_end_is_killed(daemon):
    code = "import signal, time; signal.signal(15, signal.SIG_IGN); print('deaf'); time.sleep(120)"
    started = daemon.start([sys.executable, "-u", "-c", code], os.environ)
    await daemon.until(lambda: "deaf" in daemon.log.read_text())
    await daemon.stop(grace=0.05)
    assert not started.alive


async def test_a_failed_start_quotes_the_log_without_keys(daemon, monkeypatch):
    monkeypatch.setenv("SOME_KEY", "planted-secret")
    daemon.start([sys.executable, "-c", "exit('no room for planted-secret')"], os.environ)
    with pytest.raises(ServiceUnavailable, match=r"no room for \[SOME_KEY\]"):
        await daemon.until(lambda: False)


def test_a_damaged_record_counts_as_none(daemon):
    daemon.folder.mkdir()
    (daemon.folder / "sleeper.json").write_text('{"pid": ')
    assert daemon.running() is None


async def test_the_lock_admits_one_at_a_time(tmp_path):
    seen = []

    async def enter():
        async with locked(tmp_path / "lock"):
            seen.append("in")
            await asyncio.sleep(0)
            seen.append("out")

    await asyncio.gather(enter(), enter(), enter())
    assert seen == ["in", "out"] * 3


def test_a_taken_port_is_passed_over():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert free_port(port) != port
