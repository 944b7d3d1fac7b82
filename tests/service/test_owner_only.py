"""Reaching the local server is not enough to read a run's text or to answer its gate.

The stranger here has all that another user of the machine has: the ports, and not the home.
"""

import base64
import json
import os
import re
import subprocess
import sys
import tempfile

import psutil
import pytest
from temporalio.api.common.v1 import Payload
from temporalio.common import RawValue

from autodecision import cluster
from autodecision.schemas import Decide
from autodecision.service.programs import TEMPORAL
from tests.support.environment import eventually, program_path
from tests.support.http_server import HttpResponse, HttpServer
from tests.support.model_server import Failure, Reply

SECRET = "Quillfeather"
RAISE = {"gate_id": "budget-1", "option": "raise", "data": {"max_cost": 500}}


@pytest.fixture
def waiting(own_world):
    """A run at its budget gate, with the secret in its question, an answer and an error."""
    world = own_world
    memo = world.folder / "memo.txt"
    memo.write_text(f"{SECRET} costs $4,000 a month.")
    request = Decide(question=f"Buy {SECRET}?", name="neutral", context=[memo], max_cost=0.5)
    world.finish(request, expect="waiting")
    refusal = world.server.on("*", Failure(402, f"no credit for {SECRET}"))
    world.client.answer("neutral", "correct", {"facts": [f"{SECRET} is for sale."]})
    assert SECRET in world.wait("neutral", expect="failed").error
    world.server.off(refusal)
    world.server.on("*", Reply(output_tokens=4000))
    run = world.wait(world.client.retry("neutral").name, expect="waiting")
    assert run.gate.id == RAISE["gate_id"]
    world.client.steer("neutral", "go deeper")
    return world


def assert_untouched(world):
    # Signals are taken in order, so once this steer is, the stranger's have been seen.
    change = world.client.steer("neutral", "check with me more")
    run = world.client.get("neutral")
    assert (run.gate.id, run.course.limit.usd) == ("budget-1", 0.5)
    assert change.before.effort == "thorough"


@pytest.mark.slow
def test_a_stranger_with_the_sdk_reads_no_text_and_answers_no_gate(waiting):
    address = waiting.client.status().address

    async def meddle():
        temporal = await cluster.connect(address)
        handle, seen = temporal.get_workflow_handle("neutral"), []
        async for history in temporal.list_workflows().map_histories():
            seen += [event.SerializeToString() for event in history.events]
            for event in history.events:
                signal = event.workflow_execution_signaled_event_attributes
                for payload in signal.input.payloads:
                    await handle.signal(signal.signal_name, RawValue(payload))
        forged = Payload(metadata={"encoding": b"binary/encrypted"}, data=b"x" * 40)
        for message in (RAISE, {"key": "../config"}, {"key": "none"}, RawValue(forged)):
            await handle.signal("answer", message)
        await handle.signal("steer", {"phrase": "go light"})
        answers = [await handle.query(name) for name in ("progress", "decisions", "steers")]
        metadata = await handle.query("__temporal_workflow_metadata")
        return seen, answers, str(metadata)

    seen, answers, metadata = waiting.background.do(meddle())
    assert answers[0]["gate"]["id"] == "budget-1" and answers[1][0]["option"] == "correct"
    assert "Waiting for a person" in metadata and "limit" not in metadata
    assert SECRET.encode() not in b"".join(seen) + json.dumps(answers).encode()
    assert_untouched(waiting)
    assert "could pass the limit" in waiting.client.progress("neutral").gate.question

    signals = waiting.home / "runs" / "neutral" / "signals"
    (signals / "mine.json").write_text(json.dumps(RAISE))
    words = ["workflow", "signal", "--address", address, "-w", "neutral", "--name", "answer"]
    subprocess.run([program_path(TEMPORAL), *words, "--input", '{"key": "mine"}'], check=True)
    eventually(lambda: waiting.client.get("neutral").course.limit.usd == 500)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="needs root to be another user")
def test_a_second_user_cannot_open_the_home(own_world):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        own_world.set(home=f"{folder}/home")
        own_world.finish(Decide(question=f"Buy {SECRET}?", name="neutral"), expect="waiting")
        try:
            search = ["grep", "-r", SECRET, folder]
            assert SECRET in subprocess.run(search, capture_output=True, text=True).stdout
            assert not subprocess.run(search, capture_output=True, user=65534, cwd="/").stdout
            pid = own_world.client.status().worker_pid
            peek = ["cat", f"/proc/{pid}/environ", f"{folder}/home/history.key"]
            assert not subprocess.run(peek, capture_output=True, user=65534, cwd="/").stdout
        finally:
            own_world.client.down()


_AS_THE_UI = """async ([signal]) => {
  const path = '/api/v1/namespaces/default/workflows/neutral';
  const history = await (await fetch(path + '/history')).text();
  const token = (document.cookie.match(/_csrf=([^;]+)/) || [])[1] || '';
  const sent = await fetch(path + '/signal/answer', {method: 'POST', body: JSON.stringify(signal),
    headers: {'Content-Type': 'application/json', 'X-CSRF-TOKEN': token}});
  return [history, sent.status];
}"""
_FROM_ELSEWHERE = """([ports, signal]) => Promise.all(ports.map(port => {
  const path = `http://127.0.0.1:${port}/api/v1/namespaces/default/workflows/neutral`;
  const post = {method: 'POST', mode: 'no-cors', body: JSON.stringify(signal)};
  return fetch(path + '/signal/answer', post).then(() => fetch(path + '/history'))
    .then(reply => reply.text(), () => '');
}))"""


@pytest.mark.slow
def test_a_page_in_a_browser_reads_no_text_and_answers_no_gate(waiting, browser):
    status, page = waiting.client.status(), browser.new_page()
    sockets = psutil.Process(status.server_pid).net_connections()
    ports = [each.laddr.port for each in sockets if each.status == "LISTEN"]
    with HttpServer(lambda _: HttpResponse(body=b"<p>", content_type="text/html")) as site:
        page.goto(site.url)
        read = page.evaluate(_FROM_ELSEWHERE, [ports, {"input": [RAISE]}])
    # A page whose host name is rebound to loopback has the rights of the UI's own page.
    page.goto(status.ui_url)
    encoded = [base64.b64encode(t.encode()).decode() for t in ("json/plain", json.dumps(RAISE))]
    payload = {"metadata": {"encoding": encoded[0]}, "data": encoded[1]}
    history, sent = page.evaluate(_AS_THE_UI, [{"input": {"payloads": [payload]}}])

    assert sent == 200, "the signal must reach Temporal for this test to mean anything"
    stored = [base64.b64decode(data) for data in re.findall(r'"data":\s*"([\w+/=]+)"', history)]
    assert stored and not any(SECRET.encode() in each for each in stored)
    assert SECRET not in history + "".join(read)
    assert_untouched(waiting)
