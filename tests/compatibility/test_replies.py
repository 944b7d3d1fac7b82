"""A stored reply that was usable stays so or is an error, and one that was not stays unusable."""

import json
from datetime import UTC, datetime

import pytest
from pydantic import create_model

from autodecision import Client, DamagedFile
from autodecision.calls.format_1 import format_1_schemas
from autodecision.calls.stored import reread, schema_fitted, usable_reply
from autodecision.schemas import Debate
from autodecision.schemas.brief.writer import writer_reply_among
from autodecision.schemas.steps import LedgerEntry
from autodecision.verification.replies import reply_schemas
from tests.compatibility.homes import FINISHED, UNFINISHED, unpack_home
from tests.support.model_server import Failure


def entries_in(run, call="*"):
    paths = sorted(run.glob(f"calls/{call}.*.json"))
    return [LedgerEntry.model_validate_json(path.read_bytes()) for path in paths]


def with_field(name, default=...):
    return create_model(name, __base__=reply_schemas()[name], added=(str, default))


def example_of(shape, choice):
    match shape:
        case dict():
            return {key: example_of(each, choice) for key, each in shape.items()}
        case [item]:
            return [example_of(item, choice)]
        case [item, None]:
            return None if choice % 2 else example_of(item, choice)
    scalars = {"text": "Words", "flag": True, "number": 1.5, "fraction": 0.5, "percent": 40}
    choices = shape.split("|")
    return scalars.get(shape, choices[choice % len(choices)])


@pytest.mark.parametrize("name", format_1_schemas())
def test_each_schema_of_format_1_still_takes_what_it_took(name):
    for choice in range(10):
        text = json.dumps(example_of(format_1_schemas()[name]["shape"], choice))
        entry = LedgerEntry.model_validate(
            {"step": "s", "call": "s", "attempt": 1, "round": 1, "model": "m", "fitted": name}
            | {"started": datetime(2026, 1, 1, tzinfo=UTC), "seconds": 1, "max_tokens": 1}
            | {"reply": {"text": text, "stop": "complete", "usage": {}}}
        )
        assert reread(entry, reply_schemas()[name])


def test_of_all_recorded_replies_only_those_that_were_scripted_to_be_bad_are_unusable(tmp_path):
    unusable = [
        f"{run.name}/{entry.call}.{entry.attempt}"
        for recording in (FINISHED, UNFINISHED)
        for run in unpack_home(recording, tmp_path / recording.stem).glob("runs/*")
        for entry in entries_in(run)
        if entry.reply and not schema_fitted(entry)
    ]
    assert unusable == [
        "lost-seats/simulate-1-optimist.1",
        *(f"lost-seats/simulate-{n}-pessimist.{attempt}" for n in (1, 2) for attempt in (1, 2)),
    ]


def test_a_change_of_schema_neither_erases_a_reply_of_format_1_nor_revives_one(tmp_path):
    run = unpack_home(UNFINISHED, tmp_path) / "runs" / "lost-seats"
    repaired, lost = (entries_in(run, f"simulate-1-{seat}") for seat in ("optimist", "pessimist"))
    stricter = with_field("SeatReply")
    looser = create_model("SeatReply", __base__=reply_schemas()["Reply"], answer=str)
    with pytest.raises(DamagedFile, match=r"simulate-1-optimist.2.json .* \(added: Field required"):
        usable_reply(repaired, stricter)
    assert usable_reply(repaired, with_field("SeatReply", "migrated")).added == "migrated"
    assert usable_reply(repaired, looser).answer == "It would take a year longer"
    for schema in (stricter, looser):
        assert usable_reply(lost, schema) is None
        assert usable_reply(repaired[:1], schema) is None  # Its repair was cut off.


def test_a_writer_of_format_1_who_chose_no_candidate_stays_unusable(tmp_path):
    entries = entries_in(unpack_home(FINISHED, tmp_path) / "runs" / "base", "decide")
    chosen = json.loads(entries[0].reply.text)["hypothesis"]
    assert usable_reply(entries, writer_reply_among((chosen,))).hypothesis == chosen
    assert usable_reply(entries, writer_reply_among(("H99",))) is None


@pytest.mark.parametrize(
    ("recording", "run", "name", "file"),
    [
        (FINISHED, "debate", "AdvocacyReply", "calls/argue-a.1.json"),
        (FINISHED, "backtest", "ForecastReply", "calls/forecast-1-single-1.1.json"),
        (UNFINISHED, "at-elicit", "ScopeReply", "calls/scope-1.1.json"),
    ],
)
async def test_verify_names_a_reply_that_no_longer_fits(
    recording, run, name, file, tmp_path, monkeypatch
):
    unpack_home(recording, tmp_path)
    monkeypatch.setitem(reply_schemas(), name, with_field(name))
    found = {each.file: each.problem for each in (await Client().verify(run)).differences}
    assert "no longer fits its schema (added: Field required)" in found[file]


def test_a_run_that_goes_on_fails_at_such_a_reply_and_pays_for_nothing(world, monkeypatch):
    replies = iter([{"argument": "Too little."}])
    world.server.on("AdvocacyReply", lambda _: next(replies, None))
    broke = world.server.on("RebuttalReply", Failure(402, "credit balance too low"))
    request = Debate(topic="Postgres or DynamoDB?", ask="until-blocked")
    name = world.finish(request, expect="failed").name
    world.server.off(broke)
    marks = [entry.fitted for entry in entries_in(world.home / "runs" / name, "argue-[ab]")]
    assert sorted(marks) == ["", "AdvocacyReply", "AdvocacyReply"]

    with monkeypatch.context() as changed:
        module = "autodecision.activities.debate"
        changed.setattr(f"{module}.AdvocacyReply", with_field("AdvocacyReply"))
        world.client.retry(name)
        assert "no longer fits its schema" in world.wait(name, expect="failed").error
    world.wait(world.client.retry(name).name)
    assert len(world.server.titled("AdvocacyReply")) == 3
    assert len(world.client.debate_result(name).cases) == 2
