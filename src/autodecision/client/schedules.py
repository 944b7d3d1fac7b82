"""The client's methods for schedules, which run a backtest or the due check."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from autodecision.analysis.text.names import check_name
from autodecision.errors import BadInput, ServiceUnavailable
from autodecision.schemas.runs import CONFIG
from autodecision.schemas.schedules import (
    SCHEDULES,
    Schedule,
    ScheduleKind,
    ScheduleRecord,
    record_key,
)
from autodecision.store.parsing import find_stored

if TYPE_CHECKING:
    from temporalio.client import ScheduleHandle

    from autodecision.client.api import Client
    from autodecision.protocols.prepare import Prepared
    from autodecision.schemas.backtest import Backtest


async def create_schedule(
    client: "Client",
    name: str,
    backtest: "Backtest | None" = None,
    *,
    every: str | None = None,
    cron: str | None = None,
) -> Schedule:
    """Schedules a backtest, or with none the due check, `every` "7d" or by `cron` in UTC."""
    from temporalio import client as temporal

    from autodecision.cluster.schedules import temporal_schedule, timing
    from autodecision.protocols.prepare import prepare
    from autodecision.service.variables import FOR_ANY_WORK, groups_of

    timing(every, cron)
    check_name(name)
    prepared = await prepare(client.session, backtest) if backtest else None
    needs = groups_of(prepared.config) if prepared else FOR_ANY_WORK
    connection = await client.session.connection.connect(needs)
    # Paused until its files are in place.
    kind: ScheduleKind = "backtest" if backtest else "due"
    record = ScheduleRecord(kind=kind, every=every or None, cron=cron or None, paused=True)
    schedule = temporal_schedule(name, record, client.settings.task_queue)
    async with _handle(client, name):
        try:
            await connection.create_schedule(name, schedule, memo=record.memo)
        except temporal.ScheduleAlreadyRunningError:
            raise BadInput(f"The schedule {name!r} exists. Delete it first.") from None
    await _store_template(client, name, prepared)
    await client.session.store.put(record_key(name), record.model_dump_json().encode())
    return await client.resume_schedule(name)


async def schedule(client: "Client", name: str) -> Schedule:
    """Returns a schedule's timing and counts."""
    async with _handle(client, name) as handle:
        described = await handle.describe()
    memo, info, paused = await described.memo(), described.info, described.schedule.state.paused
    return Schedule(
        name=name,
        kind=memo["kind"],
        timing=memo["timing"],
        paused=paused,
        fired=info.num_actions,
        skipped=info.num_actions_skipped_overlap + info.num_actions_missed_catchup_window,
        running=len(info.running_actions),
        next_firing=None if paused else next(iter(info.next_action_times), None),
    )


async def schedules(client: "Client") -> list[Schedule]:
    """Lists the schedules, which are all the home's owner's."""
    if client.session.is_colleague:
        return []
    # From the store: Temporal's own list lags, and holds other programs' schedules too.
    found = []
    for name in await client.session.store.children(SCHEDULES):
        if await client.session.store.walk(f"{SCHEDULES}/{name}"):
            try:
                found.append(await client.schedule(name))
            except BadInput:
                client.notify(
                    f"The schedule {name!r} is not in Temporal. A worker that starts makes it"
                    " again; if it stays away, delete it and create it anew."
                )
    return found


async def pause_schedule(client: "Client", name: str) -> Schedule:
    """Stops a schedule from starting its work, until it is resumed."""
    return await _set_paused(client, name, paused=True)


async def resume_schedule(client: "Client", name: str) -> Schedule:
    """Lets a paused schedule start its work again."""
    return await _set_paused(client, name, paused=False)


async def trigger_schedule(client: "Client", name: str) -> Schedule:
    """Starts a schedule's work now, unless the last is still running."""
    async with _handle(client, name) as handle:
        await handle.trigger()
    return await client.schedule(name)


async def delete_schedule(client: "Client", name: str) -> None:
    """Deletes a schedule. The runs that it made stay."""
    try:
        async with _handle(client, name) as handle:
            await handle.delete()
    except BadInput:
        # One that is gone from Temporal can still be taken off the list.
        if not await client.session.store.walk(f"{SCHEDULES}/{check_name(name)}"):
            raise
    await _delete_files(client, name)


async def _set_paused(client: "Client", name: str, *, paused: bool) -> Schedule:
    async with _handle(client, name) as handle:
        await (handle.pause() if paused else handle.unpause())
    if record := await find_stored(client.session.store, record_key(name), ScheduleRecord):
        record = record.model_copy(update={"paused": paused})
        await client.session.store.put(record_key(name), record.model_dump_json().encode())
    return await client.schedule(name)


async def _store_template(client: "Client", name: str, prepared: "Prepared | None") -> None:
    files = {}
    if prepared:
        # Nobody is watching a scheduled run: it confirms nothing, and at its cost limit it scores
        # what it has.
        policy = prepared.config.policy
        contract = policy.contract.model_copy(update={"ask": "until-blocked"})
        alone = {"contract": contract, "gate_timeout_seconds": 0.001, "tribunal": "off"}
        policy = policy.model_copy(update=alone)
        config = prepared.config.model_copy(update={"policy": policy})
        files = {**prepared.files, CONFIG.path: config.model_dump_json().encode()}
    await _delete_files(client, name)
    for path, content in files.items():
        await client.session.store.put(f"{SCHEDULES}/{name}/{path}", content)


async def _delete_files(client: "Client", name: str) -> None:
    for path in await client.session.store.walk(f"{SCHEDULES}/{name}"):
        await client.session.store.delete(f"{SCHEDULES}/{name}/{path}")


@asynccontextmanager
async def _handle(client: "Client", name: str) -> AsyncIterator["ScheduleHandle"]:
    from temporalio.service import RPCError, RPCStatusCode

    check_name(name)
    try:
        yield (await client.session.temporal()).get_schedule_handle(name)
    except RPCError as error:
        if error.status == RPCStatusCode.NOT_FOUND:
            raise BadInput(f"There is no schedule {name!r}.") from None
        refused = error.status == RPCStatusCode.INVALID_ARGUMENT
        kind = BadInput if refused else ServiceUnavailable
        raise kind(f"Temporal did not take the schedule {name!r}: {error.message}") from None
