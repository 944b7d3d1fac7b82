"""Several people's clients in one process, and reading that writes nothing."""

import subprocess
import sys
from pathlib import Path

import pytest

from autodecision import BadInput, Client, Settings
from autodecision.mcp_server import build_server
from autodecision.schemas import Compare, Consensus
from autodecision.settings import PROJECT_FILE
from tests.support.probe import Probe
from tests.support.world import Blocking


def files_under(folder):
    """Returns each file's content, leaving out the journal's index and the workers' reports."""
    paths = (p for p in folder.rglob("*") if not {"cache", "workers"} & set(p.parts))
    return {path: path.read_bytes() for path in paths if path.is_file()}


def test_two_people_share_a_connection_and_keep_their_own_settings(world, monkeypatch):
    def client_of(person, **settings):
        own = world.client.settings.model_copy(update=settings)
        made = Client.from_settings(own, person=person, share=world.client.inner)
        return Blocking(made, world.background)

    ana, ben = client_of("ana", effort="thorough", max_cost=7), client_of("ben", effort="minimal")
    Path(PROJECT_FILE).write_text("not TOML, so reading it would raise")
    monkeypatch.setattr("getpass.getuser", lambda: pytest.fail("The login name was read."))
    for client in (ana, ben):
        client.start(Probe(name=client.person, gate=True))
    for client, effort, limit in ((ana, "thorough", 7), (ben, "minimal", 5)):
        assert client.wait(client.person).gate
        assert client.answer(client.person, "left").by == client.person
        policy = world.read(client.person, "config.json")["policy"]
        assert (policy["contract"]["effort"], policy["limit"]["usd"]) == (effort, limit)
    ours, theirs = (world.background.do(each.session.temporal()) for each in (ana, ben))
    assert ours is theirs


def test_clients_of_different_stores_cannot_share(tmp_path):
    first = Client.from_settings(Settings(home=tmp_path), person="ana")
    with pytest.raises(BadInput, match="the same store setting"):
        Client.from_settings(Settings(home=tmp_path, store="other"), person="ben", share=first)


def test_defaults_go_to_the_clients_own_project_and_to_no_other_client(tmp_path, monkeypatch):
    (project := tmp_path / "project").mkdir()
    monkeypatch.setenv("AUTODECISION_MAX_COST", "99")
    settings = Settings(home=tmp_path / "home", ask="every-step")
    ana = Client.from_settings(settings, person="ana", directory=project)
    ben = Client.from_settings(settings, person="ben")
    assert ana.set_autonomy({"effort": "thorough"}).file == str(project / PROJECT_FILE)
    assert [each.autonomy().effort for each in (ana, ben)] == ["thorough", "balanced"]
    assert (ana.autonomy().ask, ana.settings.max_cost) == ("every-step", 5)
    with pytest.raises(BadInput, match="directory"):
        ben.set_autonomy({"effort": "minimal"})


def test_reading_writes_nothing_and_each_face_still_delivers(world, command, tmp_path):
    def finished(name):
        (brief := tmp_path / "review.md").write_text("Should the order service keep its cache?")
        asked = Consensus(brief=brief, name=name, out=tmp_path / name, max_turns=2, changed=name)
        assert world.finish(asked, expect=None).finished
        assert not (tmp_path / name).exists()
        return name

    side = world.finish(Compare(first="Build it", second="Buy it")).name + ".a"
    names = [finished(face) for face in ("python", "cli", "mcp")]
    before, client = files_under(tmp_path), world.client
    for read in ("get", "wait", "document", "result", "logs", "summarize", "verify", "review"):
        for name in (names[0], side):
            getattr(client, read)(name)
    client.inbox(), client.runs(), client.journal(), client.due()
    assert files_under(tmp_path) == before

    assert (client.deliver("python"), client.deliver("python")) == (tmp_path / "python", None)
    assert "Saved to" in command("show", "cli").err
    world.background.do(build_server(client.inner).call_tool("get_run", {"run": "mcp"}))
    assert all((tmp_path / name / "DECISION.md").exists() for name in names)
    client.record_outcome(side, "It worked.")
    assert side in [entry.decision.run for entry in client.journal()]


def test_importing_the_client_loads_no_sdk_and_no_heavy_library():
    script = "import sys; from autodecision import Client; Client(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "autodecision.client.api" in loaded
    heavy = {"anthropic", "openai", "temporalio", "httpx2", "numpy", "snowballstemmer", "jinja2"}
    assert not heavy & loaded
