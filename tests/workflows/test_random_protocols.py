"""Compare, challenge and revise end with their documents, whatever the replies say."""

import pytest

from autodecision.schemas.challenge import Challenge
from autodecision.schemas.compare import Compare
from autodecision.schemas.revise import Revise
from tests.support.brief_rules import sections


@pytest.mark.parametrize("small", [False, True])
def test_random_replies_give_every_document(world, small):
    for title in ("HypothesesReply", "SeatReply", "ChangeReply"):
        world.server.on(title, lambda call: call.random())
    asked = {"search": "none"}
    if small:
        world.set(catalog={"openai:tiny": {"small": True, "context_tokens": 8192}})
        asked["model"] = ["openai:tiny"]

    compared = world.finish(Compare(first="Build it", second="Buy it", **asked))
    challenged = world.finish(Challenge(action="Build it", **asked))
    revised = world.finish(Revise(run=f"{compared.name}.a", change="Cash is short"))

    assert "Side by Side" in sections(world.read(compared, compared.document))
    assert "Kill Criteria" in sections(world.read(challenged, challenged.document))
    assert "Effects That Moved" in sections(world.read(revised, "REVISION-DIFF.md"))
    for run in (compared, challenged, revised):
        assert ("very small model" in world.client.summarize(run.name)) is small
        assert world.client.verify(run.name).differences == []
