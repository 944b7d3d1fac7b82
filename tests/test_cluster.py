import asyncio
import json
import os
import subprocess
import sys
import uuid

import pytest
from temporalio.common import SearchAttributeKey

from autodecision import BadInput, Client, cluster
from autodecision.errors import ServiceUnavailable
from autodecision.service.programs import TEMPORAL
from tests.support.environment import eventually, program_path
from tests.support.temporal import temporal_server
from tests.support.tls_relay import NAME, tls_relay, write_certificate

# HTTP/2 compresses headers with a fixed code, which has these bytes for "Bearer " and for "XZ".
API_KEY, ON_THE_WIRE = "XZ" * 8, bytes.fromhex("ba51d85b14" + "fcfd" * 8)


async def test_temporals_own_settings_give_tls_and_an_api_key(temporal_address, tmp_path):
    certificate, key = write_certificate(tmp_path)
    async with tls_relay(temporal_address, certificate, key) as (address, sent):
        os.environ |= {
            "TEMPORAL_ADDRESS": address,
            "TEMPORAL_API_KEY": API_KEY,
            "TEMPORAL_TLS_SERVER_NAME": NAME,
            "TEMPORAL_TLS_CLIENT_CERT_PATH": certificate,
            "TEMPORAL_TLS_CLIENT_KEY_PATH": key,
        }
        with pytest.raises(ServiceUnavailable, match="cannot be reached"):
            await cluster.connect()
        assert not sent, "nothing may go to a server that is not trusted"

        os.environ["TEMPORAL_TLS_SERVER_CA_CERT_PATH"] = certificate
        status = await Client().status()

    assert (status.local, status.address) == (False, address)
    assert ON_THE_WIRE in sent


def test_a_profile_names_the_cluster_and_a_broken_one_is_bad_input(tmp_path):
    profile = tmp_path / "temporal.toml"
    os.environ["TEMPORAL_CONFIG_FILE"] = str(profile)
    profile.write_text('[profile.default]\naddress = "temporal.test:7233"')
    assert cluster.configured_address() == "temporal.test:7233"
    profile.write_text("[profile")
    with pytest.raises(BadInput, match="client settings"):
        cluster.configured_address()


async def tag_of_a_new_workflow(address):
    temporal = await cluster.connect(address)
    handle = await temporal.start_workflow("debate", id=uuid.uuid4().hex, task_queue="nobody")
    tags = (await handle.describe()).typed_search_attributes
    await handle.terminate()
    return tags.get(cluster.PROTOCOL_ATTRIBUTE)


def test_a_run_is_tagged_where_the_server_can(temporal_address, monkeypatch):
    monkeypatch.setattr(cluster, "PROTOCOL_ATTRIBUTE", SearchAttributeKey.for_keyword("Later"))
    assert asyncio.run(tag_of_a_new_workflow(temporal_address)) is None

    command = [program_path(TEMPORAL), "operator", "search-attribute", "create"]
    options = ["--address", temporal_address, "--name", "Later", "--type", "Keyword"]
    subprocess.run([*command, *options], check=True, capture_output=True)

    tag = eventually(lambda: asyncio.run(tag_of_a_new_workflow(temporal_address)), every=0.3)
    assert tag == "debate"


CALLS_TO_A_DEAD_SERVER = """
import asyncio, sys
from autodecision import cluster, logs
from autodecision.telemetry import worker_runtime

async def main():
    both = [await cluster.connect(sys.argv[1], runtime=it) for it in (None, worker_runtime(None))]
    print("connected", flush=True)
    sys.stdin.read()
    calls = [each.get_workflow_handle("any").describe() for each in both]
    await asyncio.gather(*calls, return_exceptions=True)

logs.configure_logs(as_json=True)
asyncio.run(main())
"""


def test_the_sdks_own_warnings_stay_off_stdout_and_join_a_workers_log():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with temporal_server() as address:
        caller = subprocess.Popen([sys.executable, "-c", CALLS_TO_A_DEAD_SERVER, address], **pipes)
        caller.stdout.readline()
    printed, logged = caller.communicate()
    assert (caller.returncode, printed) == (0, b""), logged
    assert any("retried" in json.loads(line)["event"] for line in logged.splitlines())
