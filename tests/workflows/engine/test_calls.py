import threading

import pytest

from autodecision.errors import BadInput
from tests.support.environment import TEST_KEY, eventually
from tests.support.model_server import Failure, Reply
from tests.support.probe import Probe


def asked(world, seat):
    return [call for call in world.server.calls if f"seat {seat}" in call.prompt]


def for_seat(world, seat, *replies):
    """The seat gets these replies in turn, and the last one from then on."""

    def rule(call):
        if f"seat {seat}" in call.prompt:
            return replies[min(len(asked(world, seat)), len(replies)) - 1]
        return None

    return world.server.on("*", rule)


def test_a_run_pays_for_each_call_once(world):
    run = world.finish(Probe())
    assert (run.summary[0], world.server.count, run.cost_usd) == ("abcde", 6, 0.024)


def test_no_credit_fails_at_once_and_retry_pays_for_nothing_twice(world):
    broke = for_seat(world, "last", Failure(402, "credit balance too low"))
    run = world.finish(Probe(), expect="failed")
    assert "credit balance too low" in run.error
    assert (world.server.count, run.document, run.cost_usd) == (6, None, 0.02)
    world.server.off(broke)
    run = world.wait(world.client.retry(run.name).name)
    assert (world.server.count, run.cost_usd) == (7, 0.024)


def test_a_mistyped_model_shows_the_providers_message(world):
    world.server.on("*", Failure(404, "model: claude-sonet"))
    run = world.finish(Probe(), expect="failed")
    assert "claude-sonet" in run.error and "seats" not in run.error


def test_a_lost_seat_shows_in_the_summary(world):
    for_seat(world, "b", Reply(stop="refusal"))
    run = world.finish(Probe())
    assert (run.summary[0], [lost.seat for lost in run.course.lost]) == ("acde", ["b"])
    assert run.summary[-1].startswith("Went on without speak-b. ")


def test_below_quorum_the_run_fails_and_retry_asks_the_lost_seats(world):
    rules = [for_seat(world, seat, Reply(stop="refusal")) for seat in "abc"]
    run = world.finish(Probe(), expect="failed")
    assert "Only 2 of 5 seats" in run.error and "declined" in run.error
    for rule in rules:
        world.server.off(rule)
    assert world.wait(world.client.retry(run.name).name).summary[0] == "abcde"
    assert len(asked(world, "d")) == 1


def test_a_reply_cut_at_the_token_limit_is_asked_again_with_more_room(world):
    for_seat(world, "last", Reply({"word": "half"}, stop="max_tokens"), {"word": "whole"})
    assert world.finish(Probe()).summary[1] == "whole"
    assert [call.body["max_tokens"] for call in asked(world, "last")] == [4000, 8000]


def test_a_bad_reply_is_asked_for_once_more_quoting_the_error(world):
    bad = for_seat(world, "last", {"wrong": 1})
    run = world.finish(Probe(), expect="failed")
    assert "word: Field required" in asked(world, "last")[1].prompt
    assert len(asked(world, "last")) == 2
    world.server.off(bad)
    world.wait(world.client.retry(run.name).name)
    assert len(asked(world, "last")) == 3


@pytest.mark.parametrize(
    ("mend", "kept"),
    [({"word": "fine"}, "fine"), ({"word": "flawed"}, "flawed"), (Reply("{"), "flawed")],
)
def test_a_flaw_is_sent_back_once_and_never_costs_a_usable_reply(world, mend, kept):
    for_seat(world, "last", {"word": "flawed"}, mend)
    assert world.finish(Probe()).summary[1] == kept
    assert len(asked(world, "last")) == 2


def test_a_key_that_the_provider_quotes_is_not_stored(world):
    world.server.on("*", Failure(401, f"bad key {TEST_KEY}"))
    assert "bad key" in world.finish(Probe(), expect="failed").error
    stored = b"".join(path.read_bytes() for path in world.home.rglob("*") if path.is_file())
    assert TEST_KEY.encode() not in stored


def test_cancelling_closes_the_connection_and_counts_the_call_at_its_worst(world):
    held = for_seat(world, "last", Reply(hold=threading.Event()))
    name = world.client.start(Probe()).name
    [cut] = eventually(lambda: asked(world, "last"))
    run = world.client.cancel(name)
    worst = run.cost_usd - 0.02
    assert run.status == "cancelled" and worst > cut.body["max_tokens"] * 10 / 1e6
    assert any("counts at its worst case" in line.message for line in world.client.logs(name))
    eventually(lambda: world.server.hung_up == 1)
    world.server.off(held)
    run = world.wait(world.client.retry(name).name)
    assert (world.server.count, run.cost_usd) == (7, pytest.approx(0.024 + worst))


def test_a_name_attaches_to_the_same_request_and_refuses_another(world):
    first = world.finish(Probe(name="x"))
    assert world.client.start(Probe(name="x")) == first
    with pytest.raises(BadInput, match="another request"):
        world.client.start(Probe(name="x", question="Other?"))
    names = [world.finish(Probe()).name for _ in range(2)]
    assert names == ["is-the-engine-sound", "is-the-engine-sound-2"]


@pytest.mark.parametrize("name", ["../../notes", "a/b", "", ".hidden", "a b", "x" * 200])
def test_a_name_cannot_leave_the_runs_folder(world, name):
    with pytest.raises(BadInput, match="cannot name a run"):
        world.client.start(Probe(name=name))
    assert not world.home.exists()


@pytest.mark.parametrize(("gate", "seats"), [(False, "abcde"), (True, "acde")])
def test_retry_brings_a_lost_seat_back_unless_the_run_built_on_its_loss(world, gate, seats):
    outage = [for_seat(world, seat, Reply(stop="refusal")) for seat in ("b", "last")]
    run = world.finish(Probe(gate=gate, ask="until-blocked"), expect="failed")
    for rule in outage:
        world.server.off(rule)
    assert world.wait(world.client.retry(run.name).name).summary[0] == seats


def test_a_mend_that_failed_is_not_tried_again_once_the_run_has_built_on_the_reply(world):
    for_seat(world, "a", {"word": "flawed"}, Failure(400), {"word": "fine"})
    broke = for_seat(world, "last", Failure(402))
    run = world.finish(Probe(), expect="failed")
    world.server.off(broke)
    world.wait(world.client.retry(run.name).name)
    assert len(asked(world, "a")) == 2
