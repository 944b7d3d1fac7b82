"""A seeded fault campaign over all protocols.

The worker and the server are killed, the server stalls while calls are out, the store goes down,
and runs are cancelled. The provider misbehaves, goes down for minutes, and limits tokens. Its
replies are scripted. The driver does only what a person would: it repeats a command that failed,
answers gates, and retries. Some runs invite two colleagues: both answer, or the deadline passes,
or the owner goes on. The models ask for look-ups, some of them faulty, and cite the results.

SIGTERM ends it early: it begins no more runs, and checks those that it began. If a promise is
broken, the store and the service's logs are kept.
"""

import asyncio
import os
import random
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from autodecision.errors import AlreadyAnswered, BadInput, ServiceUnavailable, StoreUnavailable
from autodecision.schemas import Request, Run, TribunalQuestion
from autodecision.schemas.people import Invite, Invited, PersonsAnswer, TypedRange
from autodecision.store.web_address import save_web_address
from benchmarks.report import Report
from benchmarks.scripted_look_ups import count_look_ups, tags_given_twice, with_look_ups
from tests.support.decision_models import script_decision_model
from tests.support.model_server import Call, Failure, Reply
from tests.support.outages import TokenLimit
from tests.support.protocols import BASE, MEMO, PROTOCOLS, request_for
from tests.support.receipts import Receipts, lost_to_passing_failures, unaffordable_after_a_failure
from tests.support.repository import commit
from tests.support.world import World, open_world

_T = TypeVar("_T")
_AT_ONCE = 32
_HANG_SECONDS = 600
"""A run that stores no call for so long is hung. One that is only slow keeps storing them."""
_RUNS_BETWEEN_CHECKS = 100
_MOST_RETRIES = 5
_CALL_TIMEOUT_SECONDS = 40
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
    "tag given twice",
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
        self.stopping = False
        self._began = time.monotonic()
        self._checked: set[str] = set()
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
                if self.stopping or chaos.done():
                    return
                try:
                    await self._unless_hung(protocol, number)
                except Exception as error:
                    self._break("lost or hung", [f"{protocol}-{number}: {error!r}"])
                self.done["runs"] += 1
                if self.done["runs"] % 10 == 0:
                    self._say(f"{self.done['runs']} of {runs} runs, {self._accepted} calls")
                if self.done["runs"] % _RUNS_BETWEEN_CHECKS == 0:
                    await self._say_suspects()

        try:
            await asyncio.gather(*map(one, range(runs)))
        finally:
            chaos.cancel()
            await asyncio.wait([chaos])
        if not chaos.cancelled():
            chaos.result()
        for state in self.store.glob("runs/*/state.json"):
            if state.parent.name not in self._checked:
                await self._check_folder(state.parent.name)
        for promise, cases in self._check_ledgers().items():
            self._break(promise, cases)

    def _say(self, text: str) -> None:
        print(f"{time.monotonic() - self._began:6.0f} s  {text}", file=sys.stderr, flush=True)

    def _break(self, promise: str, cases: Iterable[str]) -> None:
        for case in cases:
            self.broken[promise].append(case)
            self._say(f"BROKEN, {promise}: {case}")

    def _check_ledgers(self) -> dict[str, list[str]]:
        over_limit, understated = self.receipts.overbilled(self.store)
        return {
            "paid for twice": list(map(str, self.receipts.paid_twice(self.store))),
            "lost to a passing failure": lost_to_passing_failures(self.store),
            "over budget": over_limit,
            "cost understated": understated,
        }

    async def _say_suspects(self) -> None:
        """Only the check at the end counts, since calls that are still out can mislead this one."""
        ended = set(self._checked)
        for promise, cases in (await asyncio.to_thread(self._check_ledgers)).items():
            for case in cases:
                if promise == "paid for twice" or case.partition(":")[0] in ended:
                    self._say(f"suspected, {promise}: {case}")

    async def _unless_hung(self, protocol: str, number: int) -> None:
        driving, name = asyncio.create_task(self._drive(protocol, number)), f"{protocol}-{number}"
        stored = 0
        while not (await asyncio.wait([driving], timeout=_HANG_SECONDS))[0]:
            own_and_members = (f"runs/*{name}{end}/calls/*.json" for end in ("", "[.-]*"))
            before, stored = stored, sum(len(list(self.store.glob(p))) for p in own_and_members)
            if stored == before:
                driving.cancel()
                raise TimeoutError(f"it stored no call for {_HANG_SECONDS} s")
        driving.result()

    async def _drive(self, protocol: str, number: int) -> None:
        client, name = self.client, f"{protocol}-{number}"
        if protocol == "tribunal":
            asked = TribunalQuestion(question=f"Sort the list {number} by name?")
            self.done[f"verdict {(await client.tribunal(asked, mode='binding')).verdict}"] += 1
            return
        # Three shares no factor with the count of protocols, so each gets its tight budgets.
        tight = {"max_cost": 0.2} if number % 3 == 0 else {}
        request = _request(protocol, name, self.world.folder, **tight)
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
                await self._check_folder(name)
                return
            if "retry the run" in (run.error or ""):
                self._break("lost to a passing failure", [f"{name}: {run.error}"])
            self.done[f"retry after: {(run.error or '')[:40]}"] += 1
            with suppress(BadInput):  # A try that seemed to fail may have started it.
                await _patiently(lambda: client.retry(name))
        raise RuntimeError(f"it kept failing: {run.error}")

    async def _answer(self, run: Run) -> None:
        assert run.gate and run.course.limit
        if not run.course.limit.covers(run.spent):
            self._break("over budget", [run.name])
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
            self._break("lost a colleague's answer", [f"{name}: {person}"])

    async def _check_folder(self, name: str) -> None:
        folder = self.store / "runs" / name
        self._checked.add(name)
        self.done.update(count_look_ups(folder))
        left_out = unaffordable_after_a_failure(folder)
        self.done["optional calls with no budget for another try"] += len(left_out)
        self._break("tag given twice", tags_given_twice(folder))
        finished = (await _patiently(lambda: self.client.get(name))).finished
        if finished and (folder / "seal.json").exists():
            self.done["verified"] += 1
            if differences := (await _patiently(lambda: self.client.verify(name))).differences:
                self._break("failed verify", [f"{name}: {differences[0]}"])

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
        return with_look_ups(reply, call, rng)

    async def _cause_outages(self) -> None:
        rng = random.Random(self.seed)
        while True:
            for event in rng.sample(EVENTS, len(EVENTS)):
                # Paced by the work done, so that a slow machine is not killed before it starts.
                due = self._accepted + rng.randint(*self.between)
                while self._accepted < due:
                    await asyncio.sleep(0.05)
                self.done[event] += 1
                self._say(event)
                await self._cause(event, rng)

    async def _cause(self, event: str, rng: random.Random) -> None:
        service = self.client.session.local_service
        # The first of each kind is the longest, so that a long campaign is not mostly waiting.
        seconds = self._outage_seconds * (1 if self.done[event] == 1 else rng.uniform(0.03, 0.15))
        if event == "store outage":
            await self._take_store_down(rng.uniform(1, 4))
        elif event == "provider outage":
            failure = Failure(rng.choice((503, 529)), "down", "overloaded_error")
            await self._refuse(lambda _: failure, seconds)
        elif event == "token limit":
            await self._refuse(TokenLimit(200_000, burst=10_000), seconds / 2)
        elif event == "run cancelled":
            with suppress(BadInput, ServiceUnavailable, StoreUnavailable):
                await self.client.cancel(rng.choice(sorted(self._driven) or ["none"]))
        elif process := (service.worker if event == "worker killed" else service.server).running():
            if event == "server stalled":
                await self._stall(process.pid)
            else:
                with suppress(ProcessLookupError):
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
        for _ in range(60):
            if not (missing := self.receipts.thrown_away(self.store, self._held)):
                break
            await asyncio.sleep(2)
        self._break("thrown away", (f"call {number}" for number in missing))

    async def _take_store_down(self, seconds: float) -> None:
        # A link to itself makes every access fail, for root too.
        try:
            _point(self.world.folder / "store", self.world.folder / "store")
            await asyncio.sleep(seconds)
        finally:
            _point(self.world.folder / "store", self.store)


def _request(protocol: str, name: str, folder: Path, **fields: float) -> Request:
    """Returns the protocol's sample, with a table or a repository to look things up in."""
    request: Request = request_for(protocol, name, folder, rows=2, **fields)
    if protocol == "consensus":
        return request.model_copy(update={"repository": folder / "repository"})
    if getattr(request, "context", None):
        return request.model_copy(update={"context": [MEMO, MEMO.with_name("quarters.csv")]})
    return request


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
    commit(folder / "repository", {"prices.py": "PRICE = 50\nDISCOUNT = 0.2\n"})
    with open_world(folder) as world:
        world.set(
            store=folder / "store", call_timeout_seconds=_CALL_TIMEOUT_SECONDS, retry_seconds=0.2
        )
        script_decision_model(world.server)
        world.finish(_request("run", BASE, folder))
        # Without an address, the first invitation would start the web app.
        world.background.do(save_web_address(world.client.session.store, "http://127.0.0.1:1"))
        world.server.keep_calls = False
        campaign = Campaign(world, seed, calls_between, outage_seconds)
        before = signal.signal(signal.SIGTERM, lambda *_: setattr(campaign, "stopping", True))
        try:
            world.background.do(campaign.run(runs), seconds=None)
        finally:
            signal.signal(signal.SIGTERM, before)
    return campaign


def main(runs: int = 200, seed: int = 1) -> None:
    report = Report()
    folder = Path(tempfile.mkdtemp(prefix="faults-"))
    report.note(f"Seed {seed}, in {folder}")
    campaign = run_campaign(folder, runs, seed, (150, 350), outage_seconds=150)
    for what, count in sorted(campaign.done.items()):
        report.note(f"{what}: {count}")
    for promise, cases in campaign.broken.items():
        report.at_most(promise, len(cases), 0)
        for case in cases:
            report.note(case)
    if not any(campaign.broken.values()):
        shutil.rmtree(folder)
    report.finish()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
