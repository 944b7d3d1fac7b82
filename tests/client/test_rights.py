"""A run is its owner's and those it is shared with; a colleague is kept from the machine."""

import asyncio
import inspect
import json
import uuid
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from autodecision import BadInput, Client, NotAllowed, UnknownRun
from autodecision.activities.schedules import _earlier_backtests, create_scheduled_run
from autodecision.client.rights import FOR_THE_HOMES_OWNER
from autodecision.journal.recall import Memory
from autodecision.protocols.colleagues import own_name
from autodecision.schemas import (
    Backtest,
    Batch,
    Compare,
    Consensus,
    Debate,
    Decide,
    Quick,
    Revise,
)
from autodecision.schemas.batch import BATCH_PAGE
from autodecision.schemas.schedules import ScheduledTime
from autodecision.store.rights import account_key
from autodecision.store.web_address import save_web_address
from tests.support.environment import eventually
from tests.support.http_server import HttpResponse, HttpServer
from tests.support.journals import add_decisions, decision
from tests.support.probe import Probe
from tests.support.temporal import worker_in
from tests.support.world import Blocking

FIRST, SECOND = "first@example.com", "second@example.com"
QUESTION = "Should we close the Tilburg depot?"


def as_person(world, person):
    return Blocking(world.client.for_person(person), world.background)


@pytest.fixture
def home(tmp_path):
    """A client with no limits, whose journal has a decision of FIRST's and one of its own."""
    theirs = decision("depot", QUESTION, owner=FIRST)
    add_decisions(tmp_path / "home", theirs, decision("prices", number=1))
    state = tmp_path / "home/runs/depot/state.json"
    state.write_text(json.dumps(json.loads(state.read_text()) | {"owner": FIRST}))
    for config in tmp_path.glob("home/runs/*/config.json"):
        config.unlink()
    return Client(model="anthropic:claude-haiku-4-5")


async def all_that_is_listed(client):
    memory = Memory(client.session.journal().seen_by(None), None)
    lists = [
        await client.runs(),
        await client.runs(match="tilburg"),
        await client.journal(),
        await client.due(),
        await client.due_calendar(),
        await client.assumptions(everything=True),
        await memory.recall(QUESTION, account=client.session.account),
    ]
    return ["depot" in str(each) for each in lists]


async def test_lists_and_recall_follow_a_share_and_its_end(home):
    first, second = home.for_person(FIRST), home.for_person(SECOND)
    assert all(await all_that_is_listed(first))
    assert not any(await all_that_is_listed(second))
    assert not any(await all_that_is_listed(home.for_person(None)))
    assert [run.name for run in await home.for_person(None).runs()] == ["prices"]
    assert (await second.calibration()) != (await first.calibration())

    await first.share("depot", " Second@Example.com")
    assert all(await all_that_is_listed(second))
    await second.record_outcome("depot", "It closed.")
    entry = await second.resolve("depot", "F1", "yes")
    assert entry.outcomes[0].by == SECOND
    for refused in (second.share("depot", "x@example.com"), second.delete("depot")):
        with pytest.raises(NotAllowed):
            await refused

    await first.unshare("depot", SECOND)
    assert not any(await all_that_is_listed(second))
    assert await second.calibration() == await home.for_person("x@example.com").calibration()


async def refusal(call, name):
    with pytest.raises(UnknownRun) as raised:
        await call(name)
    return str(raised.value).replace(name, "NAME")


async def test_every_method_that_takes_a_run_treats_anothers_as_missing(home):
    client = home.for_person(SECOND)
    calls = [
        lambda name: client.start(Revise(run=name, change="Rent is up")),
        lambda name: client.preview(Compare(first=name, second="other", existing=True)),
        lambda name: client.evaluate(name),
    ]
    for name, method in inspect.getmembers(client, inspect.iscoroutinefunction):
        first, *rest = [*inspect.signature(method).parameters.values(), None]
        if first and first.name == "run":
            needed = [p for p in rest[:-1] if p.default is p.empty and p.kind < p.VAR_POSITIONAL]
            word = "wrap up" if name == "steer" else "html"
            more = [word] * (len(needed) + (name in ("record_outcome", "steer")))
            calls.append(lambda run, method=method, more=more: method(run, *more))
    assert len(calls) > 30
    for call in calls:
        missing = await refusal(call, "absent")
        assert await refusal(call, "depot") == await refusal(call, "dep") == missing


def test_every_method_that_takes_a_path_checks_it_or_is_closed(home):
    checked = {"decision_model", "evaluate", "read", "live_batch", "score_forecasts"}
    for name, method in inspect.getmembers(Client, inspect.isfunction):
        takes = [str(each.annotation) for each in inspect.signature(method).parameters.values()]
        if any("Path" in each for each in takes) and name[0] != "_":
            assert name in {*checked, *FOR_THE_HOMES_OWNER}
    for name in FOR_THE_HOMES_OWNER:
        assert hasattr(Client, name)
        with pytest.raises(NotAllowed):
            getattr(home.for_person(SECOND), name)()


async def test_a_colleague_names_only_uploads(home, tmp_path):
    (secret := tmp_path / "secret.json").write_text("{}")
    client = home.for_person(SECOND)
    with client.uploads() as folder:
        (own := folder / "own.md").write_text("Should we cut prices?\n")
        (link := folder / "link.md").symlink_to(secret)

        def table(text):
            (path := folder / f"{len(text)}.csv").write_text(text)
            return path

        past = f"question,asked,outcome,decision,documents\nUp?,2026-11-02,yes,Go?,{secret}\n"
        asked = {"question": QUESTION}
        requests = [
            *(Quick(**asked, context=[each]) for each in (secret, link, folder, tmp_path / "no")),
            Quick(**asked, search=f"folder:{tmp_path}"),
            Quick(**asked, template=str(secret)),
            Quick(**asked, model=["ollama:models.example.com/any"]),
            Quick(**asked, model=["openai:of-unknown-price"]),
            Decide(**asked, decision_model=secret),
            Revise(run="any", decision_model=secret),
            Compare(first="a", second="b", template=str(secret)),
            Debate(topic=QUESTION, project=tmp_path),
            Consensus(brief=secret),
            Consensus(brief=own, repository=tmp_path),
            Consensus(brief=own, out=folder / "out"),
            Batch(file=secret),
            Batch(file=table(f"question,context\n{QUESTION},{secret}\n")),
            Batch(file=table(f"question,template\n{QUESTION},{secret}\n")),
            Backtest(path=str(secret)),
            Backtest(path=str(table(past))),
        ]
        for request in requests:
            with pytest.raises(BadInput, match="owner of this installation"):
                await client.preview(request)
        for method in (client.read, client.evaluate, client.live_batch, client.score_forecasts):
            with pytest.raises(NotAllowed):
                await method(secret)
        with pytest.raises(UnknownRun):
            await client.evaluate(str(secret))
        assert (await client.preview(Quick(**asked, context=[own]))).calls


def test_a_live_run_is_its_starters_and_the_webhook_links_to_it(world):
    posts = []
    with HttpServer(lambda request: posts.append(request.json) or HttpResponse()) as hook:
        world.set(webhook_url=hook.url, task_queue=uuid.uuid4().hex)
        with worker_in(world.background):
            world.background.do(save_web_address(world.client.session.store, "https://a.example"))
            first, second = as_person(world, FIRST), as_person(world, SECOND)
            name = first.start(Probe(question=QUESTION, gate=True)).name
            assert first.wait(name).owner == first.sharing(name).started_by == FIRST
            assert [run.name for run in first.inbox()] == [name]
            assert second.inbox() == []
            post = eventually(lambda: posts)[0]
            assert post["url"] == f"https://a.example/runs/{name}"
            assert post["url"] in post["text"]
            assert QUESTION not in str(post)

            first.share(name, SECOND)
            assert second.answer(second.inbox()[0].name, "left").by == SECOND
            first.wait(name, through_gates=True)
            assert [each.decision.run for each in first.journal()] == [name]
            assert as_person(world, None).journal() == []
            first.delete(name)
    assert not list(world.home.glob("shares/*/*"))


def test_a_batch_tells_nothing_of_a_run_that_took_a_rows_name_since(world):
    second = as_person(world, SECOND)
    with second.uploads() as folder:
        (file := folder / "rows.csv").write_text("question,name\nGo?,depot\n")
        batch = second.start(Batch(file=file, search="none", ask="every-step")).name
    assert second.wait(batch, timeout=150).gate
    first, row = as_person(world, None), own_name(second.session, "depot")
    first.start(Probe(question=QUESTION, name=row))
    assert first.wait(row, timeout=150).status == "done"
    before = second.batch_rows(batch)

    assert first.delete(row, dry_run=True).batches == []
    second.answer(batch, "stop")

    assert second.wait(batch, through_gates=True, timeout=150).finished
    assert "depot" in world.read(batch, BATCH_PAGE)
    assert second.batch_rows(batch) == before


def test_a_row_does_not_take_over_the_folder_of_a_plugins_run(world):
    second = as_person(world, SECOND)
    (theirs := world.home / "runs" / own_name(second.session, "depot")).mkdir(parents=True)
    (theirs / "DECISION-BRIEF.md").write_text(QUESTION)
    with second.uploads() as folder:
        (file := folder / "rows.csv").write_text("question,name\nGo?,depot\n")
        batch = second.start(Batch(file=file, quick=True, search="none", ask="until-blocked"))

    assert "belongs to another request" in world.wait(batch.name, expect="failed").error
    assert [each.name for each in theirs.iterdir()] == ["DECISION-BRIEF.md"]


def test_a_colleagues_name_neither_meets_nor_takes_another_persons(world):
    first, second = as_person(world, FIRST), as_person(world, SECOND)
    taken = [each.start(Probe(name="depot")).name for each in (world.client, first)]
    for name in [*taken, "weekly.20300101-060000"]:
        own = second.start(Probe(question=QUESTION, name=name)).name
        assert own == f"{name}-{account_key(SECOND)[:6]}"
        assert second.start(Probe(question=QUESTION, name=own)).name == own
    assert first.get("depot").name == taken[1]


def test_a_schedule_neither_uses_nor_takes_another_persons_run_of_its_name(world):
    store, name = world.client.session.store, "weekly.20300101-060000"
    world.finish(Probe(question=QUESTION, name=name))
    before = world.read(name, "config.json")
    pattern = json.dumps(before | {"owner": FIRST}).encode()
    world.background.do(store.put("schedules/weekly/config.json", pattern))
    firing = ScheduledTime(schedule="weekly", at=datetime(2030, 1, 1, 6, tzinfo=UTC))

    assert world.background.do(_earlier_backtests(store, "weekly", "", FIRST)) == []
    with pytest.raises(BadInput, match="belongs to another"):
        world.background.do(create_scheduled_run.perform(SimpleNamespace(store=store), firing))
    assert world.read(name, "config.json") == before


def test_the_cap_counts_agents_unfinished_runs_and_deleted_ones(world):
    world.set(monthly_cap=5)
    first = as_person(world, FIRST)
    name = first.start(Probe(gate=True, max_cost=4, name="a"), by="agent").name
    spent = first.wait(name).spent.usd
    [row] = first.spend()
    assert (row.person, row.month) == (FIRST, f"{datetime.now(UTC):%Y-%m}")
    assert 0 < row.spent.usd == pytest.approx(spent) == pytest.approx(4 - row.held_usd)
    with pytest.raises(NotAllowed, match=r"\$1.00 is left of the monthly cap of \$5.00"):
        first.start(Probe(max_cost=2))
    assert first.start(Probe(gate=True, max_cost=4, name="a")).name == name
    assert as_person(world, SECOND).spend() == []

    first.cancel(name)
    tight = first.wait(first.start(Probe(max_cost=0.0001, gate=True)).name)
    with pytest.raises(NotAllowed, match="monthly cap"):
        first.answer(tight.name, "raise", {"max_cost": 5})
    first.answer(tight.name, "raise", {"max_cost": 3})
    with pytest.raises(NotAllowed, match="monthly cap"):
        first.retry(name)

    first.wait(tight.name)
    before = world.client.spend()
    first.delete(name)
    assert world.client.spend() == before


def test_of_two_starts_at_once_only_one_gets_the_last_money(world):
    world.set(monthly_cap=5)

    async def both():
        clients = [world.client.for_person(FIRST) for _ in range(2)]
        starts = (each.start(Probe(gate=True, max_cost=3)) for each in clients)
        return await asyncio.gather(*starts, return_exceptions=True)

    assert [isinstance(each, NotAllowed) for each in world.background.do(both())].count(True) == 1


def test_the_commands(home, command):
    assert command("share", "depot", SECOND, "--json").json["shared_with"][0]["person"] == SECOND
    assert FIRST in command("share", "depot").out
    assert "no email address" in command("share", "depot", "second", expect=1).err
    assert command("unshare", "depot", SECOND, "--json").json["shared_with"] == []
    assert command("spend", "--json").json == {"monthly_cap_usd": None, "spend": []}
