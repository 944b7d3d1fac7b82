"""The app, the worker or the server is killed while an answer is on its way."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from autodecision import Client
from autodecision.schemas import Decide
from autodecision.settings import PROJECT_FILE
from tests.service.test_recovery import kill
from tests.support.environment import eventually
from tests.support.repository import commit
from tests.support.site import http_client
from tests.support.world import Blocking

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


def test_a_restarted_app_keeps_its_projects_settings_and_repository(own_world, monkeypatch):
    def client_in(name, settings):
        commit(own_world.folder / name, {PROJECT_FILE: settings})
        monkeypatch.chdir(own_world.folder / name)
        return Blocking(Client(), own_world.background)

    kill(client_in("billing", 'effort = "minimal"').web().pid)
    assert client_in("unlike", 'effort = "exhaustive"').status().web_pid is None
    alike = client_in("alike", 'effort = "minimal"')
    assert alike.status().web_pid
    with http_client(follow_redirects=True) as browser:
        form = browser.get(browser.get(alike.web_link().url).url.join("/start/debate"))
    assert "read the repository billing" in form.text
