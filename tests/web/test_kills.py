"""The app, the worker or the server is killed while an answer is on its way."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from autodecision.schemas import Decide
from tests.service.test_recovery import kill
from tests.support.environment import eventually
from tests.support.site import http_client

pytestmark = pytest.mark.slow


def test_a_kill_loses_no_answer(own_world):
    client = own_world.client
    browser = http_client(follow_redirects=True)
    with browser, ThreadPoolExecutor() as pool:
        for victim in ("web", "worker", "server"):
            request = Decide(question="Cut prices?", name=victim, search="none", iterations=1)
            assert own_world.finish(request, expect="waiting").gate.id == "elicit"
            browser.get((app := client.web()).url)
            pids = client.status().model_dump()

            # A worker that is frozen cannot take the answer before the kill.
            (worker := psutil.Process(pids["worker_pid"])).suspend()
            try:
                typed = {"gate": "elicit", "option": "correct", "facts": f"The {victim} died"}
                sending = pool.submit(
                    browser.post, f"{app.address}/runs/{victim}/answer", data=typed
                )
                signals = own_world.home / "runs" / victim / "signals"
                eventually(lambda signals=signals: list(signals.glob("[0-9]*.json")))
                kill(pids[f"{victim}_pid"])
            finally:
                if victim != "worker":
                    worker.resume()
            assert (sending.exception() is not None) == (victim == "web")

            browser.get((app := client.web()).url)
            assert browser.get(f"{app.address}/runs/{victim}").status_code == 200
            run = client.wait(victim, through_gates=True, timeout=150)
            assert run.status == "done"
            assert [each.data for each in run.course.decisions] == [{"facts": [typed["facts"]]}]


def test_status_restarts_an_app_that_was_killed_and_not_one_that_was_stopped(own_world):
    client = own_world.client
    app = client.web()
    kill(app.pid)
    revived = client.status()
    assert revived.web_pid not in (None, app.pid)
    with http_client(follow_redirects=True) as browser:
        assert browser.get(client.web_link().url).status_code == 200
    client.down()
    assert client.status().web_pid is None
