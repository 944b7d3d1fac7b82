"""Which endpoints a run is bound to before its first call."""

import json
import os

import pytest

from autodecision import Client
from autodecision.errors import BadInput
from autodecision.protocols.prepare import prepare
from autodecision.schemas import Batch, Compare, Quick, Revise
from autodecision.schemas.review import Review
from tests.support.environment import TEST_KEY

FILE = "endpoints/anthropic.json"


async def bound(request):
    files = (await prepare(Client().session, request)).files
    return {path: json.loads(data)["url"] for path, data in files.items() if "endpoints/" in path}


async def test_on_a_laptop_the_shell_binds_a_run_and_its_members_follow_it(tmp_path):
    os.environ["ANTHROPIC_API_KEY"] = TEST_KEY
    assert await bound(Quick(question="Hire?")) == {FILE: "https://api.anthropic.com"}
    os.environ["ANTHROPIC_BASE_URL"] = "http://me:secret@127.0.0.1:1/"
    (rows := tmp_path / "rows.txt").write_text("Hire?")
    assert await bound(Batch(file=rows)) == {FILE: "http://127.0.0.1:1"}


def test_a_run_that_builds_on_another_keeps_its_endpoint_unless_a_model_is_named(world):
    first, second = (world.finish(Quick(question=each)).name for each in ("Hire?", "Lease?"))
    os.environ["ANTHROPIC_BASE_URL"] = "http://127.0.0.1:1"
    revise, compare = Revise(run=first, change="Costs rose"), {"first": first, "second": second}
    for request in (revise, Compare(**compare, existing=True)):
        assert world.background.do(bound(request)) == {FILE: world.server.url}
    named = revise.model_copy(update={"model": ["anthropic:claude-haiku-5-5"]})
    assert world.background.do(bound(named)) == {}

    world.set(model="openai:another")
    with pytest.raises(BadInput, match="would send its text elsewhere"):
        world.client.start(Compare(**compare, existing=True))


def test_a_review_is_bound_as_the_run_that_it_reads(world):
    run = world.finish(Quick(question="Should we buy it?"))
    entry = world.client.record_outcome(run.name, "It went well.")
    del os.environ["ANTHROPIC_BASE_URL"]
    prepared = world.background.do(prepare(Client().session, Review(entry=entry)))
    assert world.server.url.encode() in prepared.files["endpoints/anthropic.json"]
