"""A team's arrangement as plain processes: a real S3 server, and workers that share no folder."""

import asyncio
import json
import os
import re
import subprocess
import threading
import uuid
from contextlib import ExitStack, contextmanager
from urllib.request import urlopen

import pytest

from autodecision import cluster
from autodecision.schemas.loop.requests import Decide, Quick
from autodecision.service.host import free_port
from autodecision.store.bucket import BucketStore
from tests.support.environment import eventually
from tests.support.http_server import HttpResponse, HttpServer
from tests.support.model_server import Reply
from tests.support.seaweed import BUCKET, seaweed
from tests.support.world import open_world

# The first test also pays for downloading and starting SeaweedFS.
pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

QUESTION = "Should we cut prices by 20%?"


@pytest.fixture(scope="module")
def s3_variables(tmp_path_factory):
    with seaweed(tmp_path_factory.mktemp("seaweed")) as variables:
        yield variables


@pytest.fixture
def store_url(s3_variables):
    os.environ |= s3_variables
    return f"s3://{BUCKET}/{uuid.uuid4().hex}"


@pytest.fixture
def fleet(tmp_path, temporal_address, s3_variables, store_url):
    with open_world(tmp_path, address=temporal_address, with_worker=False) as world:
        os.environ |= s3_variables
        world.set(store=store_url, drain_seconds=120)
        yield world


@contextmanager
def worker(world, name, **variables):
    """A worker process with a home of its own. Gives it once it serves."""
    folder = world.folder / name
    folder.mkdir()
    log = folder.with_suffix(".log")
    own = {"HOME": str(folder), "AUTODECISION_HOME": str(folder)}
    environment = os.environ | own | variables | {"AUTODECISION_LOG_FORMAT": "json"}
    with (
        log.open("w") as sink,
        subprocess.Popen(
            world.command("worker"), env=environment, cwd=folder, stderr=sink
        ) as child,
    ):
        try:
            child.events = lambda: events_in(log)
            eventually(lambda: child.poll() is not None or '"serving"' in log.read_text(), 120)
            assert child.poll() is None, log.read_text()
            yield child
        finally:
            child.kill()
    assert {each.name for each in folder.iterdir()} <= {"cache"}, "only the store may hold runs"


def events_in(log):
    """Whole lines only, and none of the plain warnings that Temporal's core may put between."""
    return [json.loads(line) for line in re.findall(r'^{".*}\n', log.read_text(), re.MULTILINE)]


async def test_the_bucket_behaves_as_a_folder_does(store_url):
    store = BucketStore(store_url)
    odd = "runs/año 📈/a+b&c=100%#?.json"
    files = {odd: b"odd", "runs/x/calls/1.json": os.urandom(6_000_000), "runs/x/empty": b""}
    for key, data in files.items():
        await store.put(key, data)

    assert {key: await store.get(key) for key in files} == files
    assert await store.children("runs") == ["año 📈", "x"]
    assert await store.children("runs/x") == ["calls", "empty"]
    assert await store.walk("runs") == sorted(key.removeprefix("runs/") for key in files)
    assert await store.children("run") == await store.walk("run") == []
    await store.delete(odd)
    await store.delete(odd)
    assert await store.get(odd) is None


async def test_of_many_writers_exactly_one_creates(store_url):
    stores = [BucketStore(store_url), BucketStore(store_url)]
    won = await asyncio.gather(*(stores[n % 2].create("name", bytes([n])) for n in range(20)))
    assert sum(won) == 1
    assert await stores[0].get("name") == bytes([won.index(True)])


def test_one_worker_drains_another_ends_its_run_and_the_client_publishes(fleet):
    memo = fleet.folder / "memo.md"
    memo.write_text("Churn among small accounts was 7.3% last quarter.")
    hold = threading.Event()
    fleet.server.on("HypothesesReply", Reply(hold=hold))
    request = Decide(question=QUESTION, context=[memo], iterations=1, ask="until-blocked")
    with ExitStack() as stack:
        first = stack.enter_context(worker(fleet, "first"))
        name = fleet.client.start(request).name
        stack.callback(lambda: fleet.background.do(forget(name)))
        eventually(lambda: fleet.server.titled("HypothesesReply"))
        second = stack.enter_context(worker(fleet, "second"))
        first.terminate()
        eventually(lambda: any(each["event"] == "draining" for each in first.events()))
        hold.set()

        assert first.wait(120) == 0
        run = fleet.wait(name)

    assert run.folder.startswith("s3://")
    assert any("7.3%" in call.prompt for call in fleet.server.calls)
    planning = [call.prompt for call in fleet.server.titled("HypothesesReply")]
    assert planning.count(planning[0]) == 1
    for process, phase in ((first, "hypothesize"), (second, "decide")):
        calls = [each for each in process.events() if each["event"] == "call"]
        assert (name, phase) in {(each["run"], each["phase"]) for each in calls}
    assert fleet.client.verify(name).ok
    fleet.cli("publish", name, "--to", "local", "--dest", "published", "--yes")
    published = [each.read_text() for each in (fleet.folder / "published").rglob("*.md")]
    assert len(published) == 2
    assert all("Recommendation" in each for each in published)
    assert not (fleet.home / "runs").exists()


def test_a_worker_exports_metrics_and_traces(fleet):
    address, spans = f"127.0.0.1:{free_port()}", bytearray()

    def total(metric):
        text = urlopen(f"http://{address}/metrics").read().decode()
        return sum(map(float, re.findall(rf"^autodecision_{metric}\b.* (\S+)$", text, re.M)))

    with HttpServer(lambda request: spans.extend(request.body) or HttpResponse()) as collector:
        told = {
            "AUTODECISION_METRICS_ADDRESS": address,
            "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url,
        }
        with worker(fleet, "only", **told) as process:
            run = fleet.finish(Decide(question=QUESTION, name="metered"), expect="waiting")
            eventually(lambda: total("open_gates") == 1, every=0.3)
            assert total("calls_total") == len(fleet.server.calls) > 0
            assert total("tokens_total") == 1200 * len(fleet.server.calls)
            assert total("cost_microdollars_total") == pytest.approx(run.cost_usd * 1e6)
            fleet.background.do(forget(run.name))
            process.terminate()
            assert process.wait(120) == 0

    assert b"RunActivity:scope" in spans
    assert b"cut prices" not in spans


async def forget(name):
    """The server is shared with later tests."""
    handle = (await cluster.connect()).get_workflow_handle(name)
    if (await handle.describe()).close_time is None:
        await handle.terminate()


def test_a_live_run_is_deleted_from_a_bucket_and_its_worker_writes_nothing_back(fleet, store_url):
    def keys():
        store = BucketStore(store_url)
        walks = [store.walk(each) for each in ("runs", "journal", "inbox", "quick-runs")]
        return [key for walk in walks for key in fleet.background.do(walk)]

    hold = threading.Event()
    with worker(fleet, "only") as process:
        done = fleet.finish(Quick(question="Should we sell Zorblax?", ask="until-blocked"))
        fleet.server.on("*", Reply(hold=hold))
        calls = fleet.server.count
        live = fleet.client.start(Quick(question="Should we buy Zorblax?"))
        eventually(lambda: fleet.server.count > calls)
        assert len(keys()) > 10
        for run in (done, live):
            assert "bucket keeps versions" in " ".join(fleet.client.delete(run.name).not_reached)
        hold.set()
        process.terminate()
        assert process.wait(120) == 0
    assert keys() == []
