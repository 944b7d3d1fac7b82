"""The client's methods for backtests and schedules."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from autodecision.analysis.text.names import check_name
from autodecision.client.runs import Running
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

    from autodecision.protocols.base import Prepared
    from autodecision.schemas.backtest import Backtest, BacktestReport, OutsideReport


class Scheduling(Running):
    async def create_schedule(
        self,
        name: str,
        backtest: "Backtest | None" = None,
        *,
        every: str | None = None,
        cron: str | None = None,
    ) -> Schedule:
        """Run a backtest, or with none the due check, `every` "7d" or by `cron` in UTC."""
        from temporalio import client as temporal

        from autodecision.cluster.schedules import temporal_schedule, timing
        from autodecision.protocols.base import prepare
        from autodecision.service.variables import FOR_ANY_WORK, groups_of

        timing(every, cron)
        check_name(name)
        prepared = await prepare(self, backtest) if backtest else None
        needs = groups_of(prepared.config) if prepared else FOR_ANY_WORK
        connection = await self._access.connect(needs)
        # Paused until its files are in place.
        kind: ScheduleKind = "backtest" if backtest else "due"
        record = ScheduleRecord(kind=kind, every=every or None, cron=cron or None, paused=True)
        schedule = temporal_schedule(name, record, self.settings.task_queue)
        async with self._schedule(name):
            try:
                await connection.create_schedule(name, schedule, memo=record.memo)
            except temporal.ScheduleAlreadyRunningError:
                raise BadInput(f"The schedule {name!r} exists. Delete it first.") from None
        await self._keep_pattern(name, prepared)
        await self._store.put(record_key(name), record.model_dump_json().encode())
        return await self.resume_schedule(name)

    async def schedule(self, name: str) -> Schedule:
        async with self._schedule(name) as handle:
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

    async def schedules(self) -> list[Schedule]:
        # From the store: Temporal's own list lags, and holds other programs' schedules too.
        found = []
        for name in await self._store.children(SCHEDULES):
            if await self._store.walk(f"{SCHEDULES}/{name}"):
                try:
                    found.append(await self.schedule(name))
                except BadInput:
                    self.notify(
                        f"The schedule {name!r} is not in Temporal. A worker that starts makes it"
                        " again; if it stays away, delete it and create it anew."
                    )
        return found

    async def pause_schedule(self, name: str) -> Schedule:
        return await self._set_paused(name, paused=True)

    async def resume_schedule(self, name: str) -> Schedule:
        return await self._set_paused(name, paused=False)

    async def trigger_schedule(self, name: str) -> Schedule:
        """Fire now, unless the last firing is still running."""
        async with self._schedule(name) as handle:
            await handle.trigger()
        return await self.schedule(name)

    async def delete_schedule(self, name: str) -> None:
        """The runs that it made stay."""
        try:
            async with self._schedule(name) as handle:
                await handle.delete()
        except BadInput:
            # One that is gone from Temporal can still be taken off the list.
            if not await self._store.walk(f"{SCHEDULES}/{check_name(name)}"):
                raise
        await self._forget(name)

    async def _set_paused(self, name: str, *, paused: bool) -> Schedule:
        async with self._schedule(name) as handle:
            await (handle.pause() if paused else handle.unpause())
        if record := await find_stored(self._store, record_key(name), ScheduleRecord):
            record = record.model_copy(update={"paused": paused})
            await self._store.put(record_key(name), record.model_dump_json().encode())
        return await self.schedule(name)

    async def _keep_pattern(self, name: str, prepared: "Prepared | None") -> None:
        files = {}
        if prepared:
            # Nobody is watching a firing: it confirms nothing, and at its cost limit it scores
            # what it has.
            policy = prepared.config.policy
            contract = policy.contract.model_copy(update={"ask": "until-blocked"})
            alone = {"contract": contract, "gate_timeout_seconds": 0.001, "tribunal": "off"}
            policy = policy.model_copy(update=alone)
            config = prepared.config.model_copy(update={"policy": policy})
            files = {**prepared.files, CONFIG.path: config.model_dump_json().encode()}
        await self._forget(name)
        for path, content in files.items():
            await self._store.put(f"{SCHEDULES}/{name}/{path}", content)

    async def _forget(self, name: str) -> None:
        for path in await self._store.walk(f"{SCHEDULES}/{name}"):
            await self._store.delete(f"{SCHEDULES}/{name}/{path}")

    @asynccontextmanager
    async def _schedule(self, name: str) -> AsyncIterator["ScheduleHandle"]:
        from temporalio.service import RPCError, RPCStatusCode

        check_name(name)
        try:
            yield (await self._temporal()).get_schedule_handle(name)
        except RPCError as error:
            if error.status == RPCStatusCode.NOT_FOUND:
                raise BadInput(f"There is no schedule {name!r}.") from None
            refused = error.status == RPCStatusCode.INVALID_ARGUMENT
            kind = BadInput if refused else ServiceUnavailable
            raise kind(f"Temporal did not take the schedule {name!r}: {error.message}") from None


class Backtesting(Scheduling):
    async def backtest_report(self, run: str) -> "BacktestReport":
        from autodecision.schemas.backtest import BACKTEST_REPORT

        folder = await self._folder(run)
        report = await folder.find(BACKTEST_REPORT)
        if report is None:
            raise BadInput(f"{folder.name} is not a finished backtest.")
        return report

    async def score_forecasts(
        self, file: str | Path, *, columns: Sequence[str] = (), by: str | None = None
    ) -> "OutsideReport":
        """Score a file of forecasts, pooled in several ways. Needs no model and no server."""
        from autodecision.analysis.backtest import outside_report
        from autodecision.documents.questions import read_forecasts

        return outside_report(*read_forecasts(Path(file), columns, by))
