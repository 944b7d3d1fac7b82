"""A seeded fault campaign over all protocols.

The worker and the server are killed, the server stalls while calls are out, the store goes down,
and runs are cancelled. The provider misbehaves, goes down for minutes, and limits tokens. Its
replies are scripted. The driver does only what a person would: it repeats a command that failed,
answers gates, and retries. Some runs invite two colleagues: both answer, or the deadline passes,
or the owner goes on.
"""

import asyncio
import os
import random
import signal
import sys
import tempfile
import threading
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from autodecision.errors import AlreadyAnswered, BadInput, ServiceUnavailable, StoreUnavailable
from autodecision.schemas import Run, TribunalQuestion
from autodecision.schemas.people import Invite, Invited, PersonsAnswer, TypedRange
from autodecision.store.web_address import save_web_address
from benchmarks.report import Report
from tests.support.decision_models import script_decision_model
from tests.support.model_server import Call, Failure, Reply
from tests.support.outages import TokenLimit
from tests.support.protocols import PROTOCOLS, finish_base, request_for
from tests.support.receipts import Receipts, lost_to_passing_failures
from tests.support.world import World, open_world

_T = TypeVar("_T")
_AT_ONCE = 24
_HANG_SECONDS = 1500
_MOST_RETRIES = 5
_CALL_TIMEOUT_SECONDS = 25
_PAST_THE_HEARTBEAT_SECONDS = 12
_FAULTS = {"429": 2, "529": 2, "stall": 0.5, "slow reply": 1, "cut stream": 2, "bad JSON": 2}
"""Percent of all calls."""
EVENTS = (
    *("worker killed", "server killed", "server stalled", "store outage"),
    *("provider outage", "token limit", "run cancelled"),
)
PROMISES = (
    *("lost or hung", "lost to a passing failure", "paid for twice", "thrown away"),
    *("over budget", "cost understated", "failed verify", "lost a colleague's answer"),
)
_SEATING = ("run", "quick", "revise")
_PEOPLE = ("Head of sales", "Controller")
_ENDINGS = ("all answer", "deadline", "owner goes on", None)


class Campaign:
    def __init__(
        self, world: World, seed: int, calls_between: tuple[int, int], outage_seconds: float
    ) -> None:
        self.world, self.client, self.seed, self.between = (
            world,
            world.client.inner,
            seed,
            calls_between,
        )
        self.done: Counter[str] = Counter()
        """What was done to the product, and what the driver had to do."""
        self.broken: dict[str, list[str]] = {promise: [] for promise in PROMISES}
        self.store = world.folder / "files"
        self.receipts = Receipts(world.server)
        self._outage_seconds = outage_seconds
        self._accepted = 0
        self._refusing: Callable[[Call], Failure | None] = lambda _: None
        self._hold: threading.Event | None = None
        self._held: list[int] = []
        self._driven: set[str] = set()
        self._links: dict[str, dict[str, str]] = {}
        self._answered: dict[str, set[str]] = defaultdict(set)

    async def run(self, runs: int) -> None:
        self.world.server.on("*", self._misbehave)
        turns, kinds = asyncio.Semaphore(_AT_ONCE), (*PROTOCOLS, "tribunal")
        chaos = asyncio.create_task(self._cause_outages())

        async def one(number: int) -> None:
            protocol = kinds[number % len(kinds)]
            async with turns:
                try:
                    await asyncio.wait_for(self._drive(protocol, number), _HANG_SECONDS)
                except Exception as error:
                    self.broken["lost or hung"].append(f"{protocol}-{number}: {error!r}")

        try:
            await asyncio.gather(*map(one, range(runs)))
        finally:
            chaos.cancel()
            await asyncio.wait([chaos])
        if not chaos.cancelled():
            chaos.result()
        for seal in self.store.glob("runs/*/seal.json"):
            if (await self.client.get(seal.parent.name)).finished:
                await self._verify(seal.parent.name)
        self.broken["paid for twice"] = list(map(str, self.receipts.paid_twice(self.store)))
        self.broken["lost to a passing failure"] += lost_to_passing_failures(self.store)
        over_limit, self.broken["cost understated"] = self.receipts.overbilled(self.store)
        self.broken["over budget"] += over_limit

    async def _drive(self, protocol: str, number: int) -> None:
        client, name = self.client, f"{protocol}-{number}"
        if protocol == "tribunal":
            asked = TribunalQuestion(question=f"Sort the list {number} by name?")
            self.done[f"verdict {(await client.tribunal(asked, mode='binding')).verdict}"] += 1
            return
        # Three shares no factor with the count of protocols, so each gets its tight budgets.
        tight = {"max_cost": 0.2} if number % 3 == 0 else {}
        request = request_for(protocol, name, self.world.folder, rows=2, **tight)
        turn = sum(divmod(number, len(PROTOCOLS) + 1))
        ending = _ENDINGS[turn % len(_ENDINGS)] if protocol in _SEATING else None
        deadline = "90s" if ending == "deadline" else "1d"
        invite = Invite(people=list(_PEOPLE), deadline=deadline) if ending else None
        started = await _patiently(lambda: client.start(request, invite=invite))
        self._links[name] = _tokens(started.invited)
        self._driven.add(name)
        for _ in range(_MOST_RETRIES):
            while not (run := await _patiently(lambda: client.wait(name))).finished:
                if run.gate and run.gate.kind == "people":
                    await self._sit(run, ending)
                else:
                    await self._answer(run)
            if run.status in ("done", "unresolved"):
                self.done[f"ended {run.status}"] += 1
                self._driven.remove(name)
                if ending:
                    await self._check_answers(name, ending)
                return
            if "retry the run" in (run.error or ""):
                self.broken["lost to a passing failure"].append(f"{name}: {run.error}")
            self.done[f"retry after: {(run.error or '')[:40]}"] += 1
            with suppress(BadInput):  # A try that seemed to fail may have started it.
                await _patiently(lambda: client.retry(name))
        raise RuntimeError(f"it kept failing: {run.error}")

    async def _answer(self, run: Run) -> None:
        assert run.gate and run.course.limit
        if not run.course.limit.covers(run.spent):
            self.broken["over budget"].append(run.name)
        # A cancel may have closed the gate meanwhile.
        with suppress(BadInput, ServiceUnavailable, StoreUnavailable):
            await self.client.answer(run.name, run.gate.options[0].id, gate_id=run.gate.id)
            self.done[f"{run.gate.kind} gate"] += 1

    async def _sit(self, run: Run, ending: str | None) -> None:
        """Answers for the colleagues, each of whom sends again whatever seemed to fail."""
        assert run.gate
        client, name, links = self.client, run.name, self._links[run.name]
        # A cancel may have closed the gate meanwhile.
        with suppress(BadInput, ServiceUnavailable, StoreUnavailable):
            for person in _PEOPLE if ending == "all answer" else _PEOPLE[:1]:
                if person not in links:  # The command that printed the links failed.
                    with suppress(BadInput):
                        await client.withdraw_invitation(name, person)
                    links |= _tokens(await client.invite(name, Invite(people=[person])))
                asked = await client.open_invitation(links[person])
                chances = (each.name for each in asked.inputs if each.is_event)
                answer = PersonsAnswer(
                    ranges={each: TypedRange(middle="90%") for each in chances},
                    ranking=[each.key for each in asked.options],
                    worry=f"A scripted worry about {name}.",
                )
                if person not in self._answered[name]:
                    with suppress(AlreadyAnswered):
                        await client.answer_invitation(links[person], answer)
                    self._answered[name].add(person)
            if ending == "owner goes on":
                await client.answer(name, run.gate.options[0].id, gate_id=run.gate.id)
        await asyncio.sleep(1)

    async def _check_answers(self, name: str, ending: str) -> None:
        self.done[f"invitations: {ending}"] += 1
        kept = ("counted", "late") if ending == "deadline" else ("counted",)
        people = await _patiently(lambda: self.client.invitations(name))
        self.done["colleagues' answers"] += len(self._answered[name])
        for person in self._answered[name] - {e.person for e in people if e.standing in kept}:
            self.broken["lost a colleague's answer"].append(f"{name}: {person}")

    async def _verify(self, name: str) -> None:
        self.done["verified"] += 1
        if differences := (await self.client.verify(name)).differences:
            self.broken["failed verify"].append(f"{name}: {differences[0]}")

    def _misbehave(self, call: Call) -> Failure | Reply:
        if refusal := self._refusing(call):
            self.done[f"{refusal.status} in a row"] += 1
            return refusal
        rng = random.Random(f"{self.seed} {call.number}")
        shares = _FAULTS | {"sound reply": 100 - sum(_FAULTS.values())}
        [fault] = rng.choices(list(shares), list(shares.values()))
        # The tribunal's seats hang up at a time limit of their own.
        if self._hold and call.title != "BallotReply":
            fault = "held through a stall"
            self._held.append(call.number)
        self.done[fault] += 1
        if fault == "429":
            return Failure(429, "slow down", "rate_limit_error", {"retry-after": "1"})
        if fault == "529":
            return Failure(529, "overloaded", "overloaded_error")
        self._accepted += 1
        delay = _PAST_THE_HEARTBEAT_SECONDS if fault == "slow reply" else rng.uniform(0.1, 1)
        hold = {"stall": threading.Event(), "held through a stall": self._hold}.get(fault)
        reply: Reply = self.receipts.stamp(call, delay=delay, hold=hold, cut=fault == "cut stream")
        if fault == "bad JSON":
            reply.value = '{"cut off'
            self.receipts.spoiled.add(call.number)
        return reply

    async def _cause_outages(self) -> None:
        rng = random.Random(self.seed)
        while True:
            for event in rng.sample(EVENTS, len(EVENTS)):
                # Paced by the work done, so that a slow machine is not killed before it starts.
                due = self._accepted + rng.randint(*self.between)
                while self._accepted < due:
                    await asyncio.sleep(0.05)
                self.done[event] += 1
                await self._cause(event, rng)

    async def _cause(self, event: str, rng: random.Random) -> None:
        service = self.client.session.local_service
        if event == "store outage":
            await self._take_store_down(rng.uniform(1, 4))
        elif event == "provider outage":
            # The first is the longest, so that a long campaign is not mostly waiting.
            share = 1 if self.done[event] == 1 else rng.uniform(0.1, 0.4)
            failure = Failure(rng.choice((503, 529)), "down", "overloaded_error")
            await self._refuse(lambda _: failure, self._outage_seconds * share)
        elif event == "token limit":
            await self._refuse(TokenLimit(200_000, burst=10_000), self._outage_seconds / 2)
        elif event == "run cancelled":
            with suppress(BadInput, ServiceUnavailable, StoreUnavailable):
                await self.client.cancel(rng.choice(sorted(self._driven) or ["none"]))
        elif process := (service.worker if event == "worker killed" else service.server).running():
            if event == "server stalled":
                await self._stall(process.pid)
            else:
                os.kill(process.pid, signal.SIGKILL)

    async def _refuse(self, rule: Callable[[Call], Failure | None], seconds: float) -> None:
        self._refusing = rule
        await asyncio.sleep(seconds)
        self._refusing = lambda _: None

    async def _stall(self, server: int) -> None:
        """Stops Temporal with calls out, which end only after their steps were given up."""
        self._hold, self._held = (hold := threading.Event()), []
        while not self._held:
            await asyncio.sleep(0.05)
        await asyncio.sleep(0.5)
        os.kill(server, signal.SIGSTOP)
        try:
            await asyncio.sleep(_PAST_THE_HEARTBEAT_SECONDS)
        finally:
            os.kill(server, signal.SIGCONT)
        await asyncio.sleep(5)
        self._hold = None
        hold.set()
        for _ in range(20):
            if not (missing := self.receipts.thrown_away(self.store, self._held)):
                break
            await asyncio.sleep(1)
        self.broken["thrown away"] += [f"call {number}" for number in missing]

    async def _take_store_down(self, seconds: float) -> None:
        # A link to itself makes every access fail, for root too.
        try:
            _point(self.world.folder / "store", self.world.folder / "store")
            await asyncio.sleep(seconds)
        finally:
            _point(self.world.folder / "store", self.store)


def _tokens(invited: Invited | None) -> dict[str, str]:
    return {each.person: each.url.rpartition("/")[2] for each in invited.links} if invited else {}


def _point(link: Path, target: Path) -> None:
    link.with_suffix(".new").symlink_to(target)
    link.with_suffix(".new").replace(link)


async def _patiently(command: Callable[[], Awaitable[_T]]) -> _T:
    while True:
        with suppress(ServiceUnavailable, StoreUnavailable):
            return await command()
        await asyncio.sleep(1)


def run_campaign(
    folder: Path, runs: int, seed: int, calls_between: tuple[int, int], outage_seconds: float
) -> Campaign:
    (folder / "files").mkdir()
    _point(folder / "store", folder / "files")
    with open_world(folder) as world:
        world.set(
            store=folder / "store", call_timeout_seconds=_CALL_TIMEOUT_SECONDS, retry_seconds=0.2
        )
        script_decision_model(world.server)
        finish_base(world)
        # Without an address, the first invitation would start the web app.
        world.background.do(save_web_address(world.client.session.store, "http://127.0.0.1:1"))
        world.server.keep_calls = False
        campaign = Campaign(world, seed, calls_between, outage_seconds)
        world.background.do(campaign.run(runs), 3600 + 15 * runs)
    return campaign


def main(runs: int = 200, seed: int = 1) -> None:
    report = Report()
    with tempfile.TemporaryDirectory() as folder:
        campaign = run_campaign(Path(folder), runs, seed, (70, 150), outage_seconds=150)
    report.note(f"{runs} runs, seed {seed}")
    for what, count in sorted(campaign.done.items()):
        report.note(f"{what}: {count}")
    for promise, cases in campaign.broken.items():
        report.at_most(promise, len(cases), 0)
        for case in cases:
            report.note(case)
    report.finish()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
