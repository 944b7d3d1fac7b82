import json
import os
import socket

import pytest

from autodecision import BadInput, Client
from autodecision.cli.app import execute
from autodecision.schemas.loop.requests import Quick
from tests.support.environment import TEST_KEY, eventually
from tests.support.world import open_world


def findings(capsys):
    report = json.loads(capsys.readouterr().out)
    return {each["subject"]: (each["level"], each["detail"]) for each in report["findings"]}


@pytest.mark.parametrize("command", ["status", "down"])
def test_looking_at_a_new_home_starts_and_writes_nothing(command, tmp_path, capsys):
    assert execute([command, "--json"]) == 0
    status = json.loads(capsys.readouterr().out)
    assert [status[name] for name in ("server_pid", "worker_pid", "address", "ui_url")] == [
        None
    ] * 4
    assert not (tmp_path / "home").exists()


def test_doctor_says_what_is_missing(capsys):
    assert execute(["doctor", "--json"]) == 1
    found = findings(capsys)
    assert found["model"][0] == "problem"
    assert "ANTHROPIC_API_KEY" in found["model"][1]
    assert found["store"][0] == found["temporal"][0] == "ok"


@pytest.mark.parametrize(
    ("model", "cause"), [("openai:gpt-5", "OPENAI_API_KEY"), ("ollama:any", "cannot be reached")]
)
def test_doctor_finds_a_configured_model_that_cannot_be_called(model, cause, capsys):
    os.environ["AUTODECISION_MODEL"] = model
    assert execute(["doctor", "--json"]) == 1
    assert cause in findings(capsys)["model"][1]


def test_doctor_passes_a_sound_setup_and_shows_no_key(capsys):
    os.environ["ANTHROPIC_API_KEY"] = TEST_KEY
    assert execute(["doctor"]) == 0
    shown = capsys.readouterr().out
    assert "anthropic:" in shown
    assert TEST_KEY not in shown


def test_doctor_reports_a_cluster_that_is_down_and_a_store_that_is_no_folder(tmp_path, capsys):
    (tmp_path / "file").touch()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        os.environ |= {"TEMPORAL_ADDRESS": address, "AUTODECISION_STORE": str(tmp_path / "file")}
        assert execute(["doctor", "--json"]) == 1
    found = findings(capsys)
    assert found["store"][0] == found["temporal"][0] == "problem"
    assert address in found["temporal"][1]


def test_a_cluster_without_workers_says_that_runs_wait(tmp_path, temporal_address, capsys):
    with open_world(tmp_path, address=temporal_address, with_worker=False) as world:
        world.client.start(Quick(question="Should we wait for a worker?"))
        eventually(lambda: world.client.status().running == 1, every=0.2)
        assert execute(["status"]) == 0
        assert "none, so runs wait" in capsys.readouterr().out
        with pytest.raises(BadInput, match="restarted where they run"):
            world.client.up(restart=True)


def test_a_link_names_the_namespace_and_quotes_the_run():
    os.environ["TEMPORAL_NAMESPACE"] = "team"
    link = Client(ui_url="https://ui.example/").session.connection.ui_url("año")
    assert link == "https://ui.example/namespaces/team/workflows/a%C3%B1o"
