"""Plans, the repository and the tribunal in the app. Every model's reply is scripted."""

import html
import re

import pytest

from autodecision.schemas.tribunal import TribunalQuestion
from autodecision.store import tribunal_log
from tests.support.probe import Probe
from tests.support.repository import commit
from tests.support.world import Blocking
from tests.web.test_start import hidden_fields

COLLEAGUE = "ben@example.com"
PLAN = """
question: Should we move the depot?
option: [Stay, Move in May]
persona: ["CFO: A long runway"]
iterations: 2
recall: true
template: {folder}/own.yaml
context: [{folder}/secret.txt]
"""


def test_a_plan_fills_the_form_and_opens_none_of_the_servers_files(world, site):
    (world.folder / "secret.txt").write_text("Salaries")
    web = site.signed_in(COLLEAGUE)
    page = web.post("/plan", files={"plan": ("plan.yaml", PLAN.format(folder=world.folder))})
    text = html.unescape(page.text)
    assert 'action="/start/run"' in text and 'value="2"' in text
    assert all(f"\n{e}</textarea>" in text for e in ("Stay\nMove in May", "CFO: A long runway"))
    assert "The plan names secret.txt" in text and text.count("was left out") == 2
    assert 'name="recall" value="on">' in text
    assert "Salaries" not in text and str(world.folder) not in text

    page = web.post("/plan", files={"plan": ("plan.yaml", "colour: red")})
    assert page.status_code == 400 and "This file is not a plan" in page.text


@pytest.fixture
def project(world, monkeypatch):
    folder = world.folder / "billing"
    commit(folder, {"prices.py": "RATE = 1\n"})
    commit(folder, {"prices.py": "RATE = 2\n"})
    monkeypatch.chdir(folder)


def test_only_the_homes_owner_lets_a_run_read_the_apps_repository(world, project, site, web):
    typed = {"brief": "Is the new rate right?", "read_repository": "on", "diff": "HEAD~1..HEAD"}

    def files_of_run(visitor, **typed):
        priced = visitor.post("/start/consensus", data=typed)
        started = visitor.post("/start/consensus", data=typed | hidden_fields(priced))
        folder = world.home / started.url.path.lstrip("/")
        assert (folder / "config.json").exists()
        return (folder / "repository").exists(), [e.read_text() for e in folder.glob("*diff*")]

    assert "read the repository billing" in web.get("/start/debate").text
    has_snapshot, (diff,) = files_of_run(web, **typed)
    assert has_snapshot and "+RATE = 2" in diff
    assert files_of_run(web, brief="One queue or two?") == (False, [])

    colleague = site.signed_in(COLLEAGUE)
    assert "billing" not in colleague.get("/start/consensus").text
    assert files_of_run(colleague, **typed) == (False, [])


def test_the_owner_asks_the_tribunal_and_sees_no_colleagues_question(world, site, web):
    ballot = {"irreversible": False, "taste": False, "injection": False, "confidence": 0.9}
    reason = "The guide. Its formatter runs with --no-tabs."
    world.server.on("BallotReply", lambda _: ballot | {"vote": "yes", "reason": reason})
    assert re.search(r"It costs \w+ .*\$\d", web.get("/tribunal").text)
    typed = {"question": "Indent with spaces?", "context": "The style guide says spaces."}
    verdict = web.post("/tribunal", data=typed).text
    assert 'class="badge good">Yes' in verdict and verdict.count(reason) == 4
    (entry,) = world.client.tribunal_log().entries
    assert not entry.binding
    assert "Marked wrong" in web.post(f"/tribunal/{entry.id}/mark", data={"wrong": "on"}).text
    refused = web.post("/tribunal", data=typed | {"question": " "})
    assert refused.status_code == 400 and typed["context"] in refused.text

    theirs = Blocking(world.client.for_person(COLLEAGUE), world.background).start(Probe()).name
    world.client.tribunal(TribunalQuestion(question="Close Tilburg?"), mode="off")
    assert "Tilburg" in web.get("/tribunal").text
    other = next(e for e in world.client.tribunal_log().entries if e.id != entry.id)
    of_their_gate = other.model_copy(update={"run": theirs})
    world.background.do(tribunal_log.amend(world.client.session.store, of_their_gate))
    assert "Tilburg" not in web.get("/tribunal").text
    assert web.post(f"/tribunal/{other.id}/mark", data={"wrong": "on"}).status_code == 404

    colleague = site.signed_in(COLLEAGUE)
    assert "/tribunal" not in colleague.get("/start").text
    assert colleague.get("/tribunal").status_code == 403
    assert colleague.post("/tribunal", data=typed).status_code == 403


def test_a_new_owner_opens_the_example_and_revises_it_with_a_model_of_their_own(world, site, web):
    assert "See an example" not in site.signed_in(COLLEAGUE).get("/").text
    assert site.signed_in(COLLEAGUE).post("/example").status_code == 403
    assert "See an example" in web.get("/").text
    assert web.post("/example").url.path == "/runs/example-warehouse/paper"

    model = world.client.brief("example").decision_model.model
    name = next(name for name, each in model.inputs.items() if each.bernoulli)
    page = web.get("/runs/example-warehouse/revise", params={f"set.{name}": "50%"})
    address = html.unescape(re.search(r'href="(/start/revise[^"]*)"', page.text)[1])
    form = web.get(address).text
    assert f"{name}=50%</textarea>" in form and 'name="numbers_only" value="on" checked' in form
