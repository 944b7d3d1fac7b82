import gc
import json
import logging
import os
import shutil
import signal
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest
import structlog
from hypothesis import settings

from tests.support.environment import clean_environment
from tests.support.steps import step  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
# Keeps what a worker in this process logs out of what a command prints.
structlog.configure(logger_factory=structlog.stdlib.LoggerFactory())
logging.getLogger("temporalio.activity").setLevel(logging.ERROR)
# A shell's background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# As in the command line's `main`. Full collections and spinning threads would cost much CPU.
gc.set_threshold(200_000)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(autouse=True)
def _clean_environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ, clean_environment(tmp_path), clear=True):
        yield


@pytest.fixture(scope="session")
def temporal_address():
    from tests.support.temporal import temporal_server

    with temporal_server() as address:
        yield address


@pytest.fixture
def server():
    """The model server alone."""
    from tests.support.model_server import ModelServer

    with ModelServer() as running:
        yield running


@pytest.fixture
def world(tmp_path, temporal_address, monkeypatch):
    """A shared Temporal server, and a worker in this process, which also serves the probe."""
    from autodecision.registry import PROTOCOLS, Entry
    from tests.support.world import open_world

    entry = Entry("tests.support.probe", "tests.support.probe", "Try the engine")
    monkeypatch.setitem(PROTOCOLS, "probe", entry)
    with open_world(tmp_path, address=temporal_address) as opened:
        yield opened


@pytest.fixture
def own_world(tmp_path):
    """The local service as a user gets it, whose processes a test may kill."""
    from tests.support.world import open_world

    with open_world(tmp_path) as opened:
        yield opened


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    quiet = ("gpu", "quic", "background-networking", "component-update")
    with sync_playwright() as playwright:
        args = [f"--disable-{each}" for each in quiet]
        yield playwright.chromium.launch(executable_path=chromium, args=args)


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data in ../shared/data")
    return folder


@dataclass
class Printed:
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def command(capsys):
    """Run a command line in this process, which is far quicker than `world.cli`."""
    from autodecision.cli.app import execute

    def run(*words, expect=0):
        capsys.readouterr()
        code = execute([str(word) for word in words])
        printed = Printed(*capsys.readouterr())
        assert code == expect, printed
        return printed

    return run
