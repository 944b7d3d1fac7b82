"""Spend by person and month, worked out from the runs themselves, and the monthly cap."""

from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime

from autodecision.errors import DamagedFile, NotAllowed
from autodecision.journal.index import read_each
from autodecision.journal.reading import Journal, RunFilter, newest_runs
from autodecision.schemas.models import Spend
from autodecision.schemas.rights import MonthlySpend, PastSpend
from autodecision.schemas.runs import CONFIG, STATE, RunConfig, RunState
from autodecision.store.ledger import all_entries, spent_in_all
from autodecision.store.parsing import find_stored
from autodecision.store.runs import MEMBERS, RunFolder

PAST_SPEND = "spend"


def month_of(when: datetime) -> str:
    return f"{when.astimezone(UTC):%Y-%m}"


async def monthly_spend(
    journal: Journal, only: str | None, cap: float | None
) -> list[MonthlySpend]:
    """Returns the months of one account, or with None of all, the newest first."""
    store, now = journal.store, month_of(datetime.now(UTC))
    costs: dict[tuple[str, str], list[Spend]] = defaultdict(list)
    held: dict[tuple[str, str], float] = defaultdict(float)

    async def count(name: str) -> None:
        folder, state = RunFolder(store, name), states[name]
        # What is held is read first, so that a call in between counts twice and not never.
        if not state.finished:
            held[now, state.owner] += await still_allowed(folder, state)
        for month, cost in (await _cost_by_month(folder, state)).items():
            costs[month, state.owner].append(cost)

    everything = RunFilter(unlisted=True)
    found = await newest_runs(journal.seen_by(only), everything, None, lambda f: f.find(STATE))
    states = {each.name: each for each in found if only in (None, each.owner)}
    await read_each(list(states), count, journal.warn)
    for past in await read_each(
        await store.children(PAST_SPEND),
        lambda name: find_stored(store, f"{PAST_SPEND}/{name}", PastSpend),
        journal.warn,
    ):
        for month, cost in past.by_month.items() if only in (None, past.owner) else ():
            costs[month, past.owner].append(cost)
    rows = [
        MonthlySpend(
            month=month,
            person=person,
            runs=len(costs[month, person]),
            spent=sum(costs[month, person], Spend()),
            held_usd=round(held[month, person], 9),
            cap_usd=cap if month == now else None,
        )
        for month, person in sorted({*costs, *held})
    ]
    return sorted(rows, key=lambda each: each.month, reverse=True)


async def check_cap(journal: Journal, owner: str, cap: float, usd: float) -> None:
    """Raises if `usd` more, on top of all that is spent or may be, could pass the month's cap."""
    now = month_of(datetime.now(UTC))
    rows = [each for each in await monthly_spend(journal, owner, cap) if each.month == now]
    spent, held = (rows[0].spent.usd, rows[0].held_usd) if rows else (0, 0)
    if (left := cap - spent - held) < usd - 1e-9:
        raise NotAllowed(
            f"This could spend {Spend(usd=usd)} more, and {Spend(usd=max(left, 0))} is left of the"
            f" monthly cap of {Spend(usd=cap)}: {Spend(usd=spent)} is spent, and unfinished runs"
            f" may spend {Spend(usd=held)}. Choose a lower budget, let a run end, or ask the"
            " home's owner to raise monthly_cap."
        )


def limit_of(config: RunConfig, state: RunState) -> float:
    """Returns the run's budget. A raise is in its answers a moment before it is in its limit."""
    raised = [each.data.get("max_cost") for each in state.course.decisions if each.kind == "budget"]
    return float((raised and raised[-1]) or (state.course.limit or config.policy.limit).usd)


async def still_allowed(folder: RunFolder, state: RunState) -> float:
    """Returns what the run could still spend without asking. A member has its parent's money."""
    config = await folder.load(CONFIG)
    if config.policy.shares_budget or is_free(config):
        return 0
    return max(limit_of(config, state) - (await spent_in_all(folder, state.spent)).usd, 0)


def is_free(config: RunConfig) -> bool:
    return all(model.is_local for model in config.casting.everyone)


async def keep_spend(folder: RunFolder) -> None:
    """Records what a run cost before it is deleted, since deleting gives no money back."""
    with suppress(DamagedFile):
        config, state = await folder.load(CONFIG), await folder.load(STATE)
        if by_month := await _cost_by_month(folder, state):
            past = PastSpend(owner=config.owner, by_month=by_month).model_dump_json()
            key = f"{PAST_SPEND}/{config.created:%Y%m%d%H%M%S%f}-{config.seed}.json"
            await folder.store.put(key, past.encode())


async def _cost_by_month(folder: RunFolder, state: RunState) -> dict[str, Spend]:
    """Returns the cost of the run's own calls. Its members are runs, and count by themselves."""
    month = month_of(state.created)
    is_plain = state.finished and month == month_of(state.updated)
    if is_plain and not await folder.store.children(folder.key(MEMBERS)):
        return {month: state.spent} if state.spent != Spend() else {}
    by_month: dict[str, Spend] = defaultdict(Spend)
    for entry in await all_entries(folder):
        by_month[month_of(entry.started)] += entry.cost
    return {month: cost for month, cost in by_month.items() if cost != Spend()}
