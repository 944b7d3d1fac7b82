import asyncio
import json
import os
import subprocess
from http.client import HTTPException
from unittest.mock import AsyncMock
from urllib.request import urlopen

import psutil
import pytest
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.service import RPCError

from autodecision import BadInput, cluster
from autodecision.errors import ServiceUnavailable
from autodecision.schemas.loop.requests import Decide, Quick
from autodecision.service import ollama, renewal, server
from tests.support.environment import TEST_KEY, eventually

pytestmark = pytest.mark.slow

QUESTION = "Should we cut prices by 20%?"


def processes_in(folder):
    everyone = psutil.process_iter(["cwd", "ppid"])
    here = {each.pid: each for each in everyone if each.info["cwd"] == str(folder.resolve())}
    return {pid for pid, each in here.items() if each.info["ppid"] not in here}


def api_status(port):
    try:
        return urlopen(f"http://127.0.0.1:{port}/api/v1/namespaces", timeout=10).status
    except (OSError, HTTPException) as error:  # A gRPC port does not speak HTTP/1.
        return getattr(error, "code", None)


def test_a_database_of_format_1_gets_the_status_attribute(own_world, monkeypatch):
    async def count(address):
        temporal = await cluster.connect(address)
        return (await temporal.count_workflows("AutodecisionStatus = 'waiting'")).count

    service = own_world.client.inner.session.local_service
    with monkeypatch.context() as released:
        released.setattr(server, "_KEYWORD_ATTRIBUTES", ["AutodecisionProtocol"])
        address = own_world.background.do(service.ensure_server())
    with pytest.raises(RPCError, match="not a valid search attribute"):
        own_world.background.do(count(address))
    own_world.client.down()
    own_world.finish(Decide(question=QUESTION), expect="waiting")
    eventually(lambda: own_world.background.do(count(own_world.client.status().address)), every=0.3)


def test_two_commands_at_once_start_one_private_service(own_world):
    del os.environ["ANTHROPIC_API_KEY"]
    own_world.home.mkdir(mode=0o755)
    both = [
        subprocess.Popen(own_world.command("up", "--json"), stdout=subprocess.PIPE) for _ in "ab"
    ]
    first, second = (json.loads(each.communicate(timeout=180)[0]) for each in both)

    assert first == second
    folder = own_world.home / "service"
    assert processes_in(folder) == {first["server_pid"], first["worker_pid"]}
    assert own_world.home.stat().st_mode & 0o077 == 0
    sockets = psutil.Process(first["server_pid"]).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    assert urlopen(f"{first['ui_url']}/api/v1/namespaces").status == 200
    ports = {each.laddr.port for each in sockets if each.status == "LISTEN"}
    ui_port = int(first["ui_url"].rpartition(":")[2])
    answers = [api_status(port) for port in ports - {ui_port}]
    assert 403 in answers and 200 not in answers

    async def retention():
        service = (await cluster.connect(first["address"])).workflow_service
        described = await service.describe_namespace(DescribeNamespaceRequest(namespace="default"))
        return described.config.workflow_execution_retention_ttl.ToTimedelta()

    assert own_world.background.do(retention()) == server.RETENTION
    own_world.client.down()
    assert processes_in(folder) == set()


def test_the_worker_is_renewed_only_when_it_must_be(own_world, monkeypatch):
    def worker_after_a_run(**request):
        own_world.set()
        own_world.finish(Quick(question=QUESTION, ask="until-blocked", **request))
        return own_world.client.status().worker_pid

    async def many_callers():
        access = own_world.client.inner.session.connection
        return await asyncio.gather(*(access.connect() for _ in range(100)))

    assert len(set(map(id, own_world.background.do(many_callers())))) == 1
    first = own_world.client.status().worker_pid
    os.environ["TAVILY_API_KEY"] = "a-key-that-no-run-needs"
    assert worker_after_a_run() == first

    os.environ["ANTHROPIC_API_KEY"] = "a-second-test-key"
    second = worker_after_a_run()
    assert second != first
    assert "a-second-test-key" in str(own_world.server.calls[-1].headers)

    monkeypatch.setattr(renewal, "build_id", lambda: "an upgrade")
    assert own_world.client.up().worker_pid != second


def test_two_installs_do_not_take_turns_at_replacing_the_worker(own_world, monkeypatch):
    watching = own_world.client.inner.session.connection
    own_world.background.do(watching.connect())
    own_world.set()
    with monkeypatch.context() as other_install:
        other_install.setattr(renewal, "build_id", lambda: "another install")
        theirs = own_world.client.up().worker_pid
    own_world.background.do(watching.connect())
    assert own_world.client.status().worker_pid == theirs

    monkeypatch.setattr("autodecision.__version__", "0.9.0")
    assert own_world.client.up().worker_pid == theirs
    os.environ["ANTHROPIC_API_KEY"] = "a-second-test-key"
    with pytest.raises(BadInput, match="later version"):
        own_world.client.start(Quick(question=QUESTION))


def test_a_new_run_cannot_take_a_key_from_one_that_waits(own_world):
    del os.environ["ANTHROPIC_API_KEY"]
    os.environ |= {"OPENAI_API_KEY": TEST_KEY, "OPENAI_BASE_URL": f"{own_world.server.url}/v1"}
    own_world.set(model="openai:gpt-5")
    own_world.finish(Decide(question=QUESTION), expect="waiting")
    before = own_world.client.status().worker_pid
    del os.environ["OPENAI_API_KEY"]
    os.environ["OPENAI_BASE_URL"] = "http://127.0.0.1:1/v1"

    with pytest.raises(BadInput, match="Unfinished runs use other openai settings"):
        own_world.client.start(Quick(question=QUESTION))

    assert own_world.client.status().worker_pid == before


def test_the_users_file_reaches_the_worker_but_takes_no_store_from_a_run(own_world):
    def held():
        return psutil.Process(own_world.client.status().worker_pid).environ()

    def configure(text):
        (own_world.home / "config.toml").write_text(text)
        own_world.set()

    own_world.set(ollama_threads=1)
    own_world.finish(Decide(question=QUESTION), expect="waiting")
    del os.environ["AUTODECISION_OLLAMA_THREADS"]
    configure("ollama_threads = 2")
    own_world.set(webhook_url="http://127.0.0.1:1/hook")
    own_world.client.create_schedule("reminder", every="7d")
    assert "AUTODECISION_WEBHOOK_URL" in held()
    assert "AUTODECISION_OLLAMA_THREADS" not in held()

    configure("store = 'elsewhere'")
    with pytest.raises(BadInput, match="Unfinished runs use other store settings"):
        own_world.client.start(Quick(question=QUESTION))
    assert held()["AUTODECISION_STORE"] == str(own_world.home)


def test_the_local_model_comes_back_only_for_a_run_that_needs_it(own_world):
    run, client = own_world.finish(Decide(question=QUESTION), expect="waiting"), own_world.client
    own_world.background.do(ollama.start(client.settings, print))
    own_world.background.do(ollama.stop(client.settings))
    assert client.up().ollama_pid is None

    config = own_world.read(run, "config.json")
    config["casting"]["models"][0]["provider"] = "ollama"
    (own_world.home / "runs" / run.name / "config.json").write_text(json.dumps(config))

    assert client.up().ollama_pid
    assert client.down().ollama_pid is None


def test_failed_starts_leave_no_second_server_and_say_why(own_world, monkeypatch):
    own_world.set(metrics_address=own_world.server.url.removeprefix("http://"))
    outcomes = AsyncMock(side_effect=[ServiceUnavailable("busy"), None, None])
    monkeypatch.setattr(server, "_set_up_namespace", outcomes)

    with pytest.raises(ServiceUnavailable, match="Metrics cannot be served"):
        own_world.client.up()

    service = own_world.client.inner.session.local_service
    assert processes_in(service.folder) == {service.server.running().pid}
