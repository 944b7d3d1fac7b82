"""What the store holds as a whole: its runs, what is due, and what the outcomes teach."""

from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from autodecision.client.reviewing import Reviewing
from autodecision.decoding import system_path
from autodecision.errors import not_one_of
from autodecision.schemas.runs import Run, Status

if TYPE_CHECKING:
    from autodecision.schemas.journal import AssumptionRecord, Calibration, DueItem, Transfer

_FURTHEST_DAYS = 36_500


class Learning(Reviewing):
    async def runs(
        self,
        limit: int | None = 20,
        *,
        status: str | None = None,
        protocol: str | None = None,
        match: str = "",
    ) -> list[Run]:
        """The newest first. `match` is looked for in names and questions. Needs no server."""
        from autodecision.store.journal.listing import RunFilter, newest_runs

        if status not in (None, *get_args(Status)):
            raise not_one_of("status", status, get_args(Status))
        only = RunFilter(status, protocol, match)
        states = await newest_runs(self._journal(), only, limit, self._find_state)
        return [self._report(state) for state in states]

    async def due(self, within_days: int = 0) -> list["DueItem"]:
        """The reviews and open forecasts whose date has come, or will within so many days."""
        ahead = timedelta(days=min(max(within_days, 0), _FURTHEST_DAYS))
        return await self._journal().due(datetime.now(UTC).date() + ahead)

    async def due_calendar(self) -> str:
        """All open reviews and forecasts, whatever their date, as iCalendar."""
        from autodecision.reports.calendar import to_calendar

        return to_calendar(await self._journal().due(date.max), datetime.now(UTC))

    async def assumptions(self, *, everything: bool = False) -> list["AssumptionRecord"]:
        """Those that recur or were put to the test, the most used first."""
        records = await self._journal().library()
        return [each for each in records if everything or each.used > 1 or each.held or each.failed]

    async def calibration(self) -> "Calibration":
        """How good the settled forecasts were."""
        from autodecision.analysis.journal.calibration import calibration_of

        journal = self._journal()
        return calibration_of(await journal.followed_up(), await journal.forecasts_made())

    def calibration_page(self, report: "Calibration") -> str:
        """The report as one HTML page, with charts."""
        from autodecision.reports.calibration import calibration_edition
        from autodecision.reports.html import to_html

        return to_html(calibration_edition(report))

    async def save_calibration_page(
        self, report: "Calibration", path: str | Path, *, force: bool = False
    ) -> None:
        """Write that page. Without `force`, it replaces only an earlier one that is unedited."""
        from autodecision.publishing.outputs import WRITTEN, Outputs

        page = {Path(path).expanduser(): self.calibration_page(report).encode()}
        await Outputs(self._store, f"{WRITTEN}/calibration").write(page, force=force)

    async def export_archive(self, path: str | Path, *, overwrite: bool = False) -> "Transfer":
        """Write the runs, the journal and the tribunal's log to one zip file."""
        from autodecision.publishing.outputs import check_free
        from autodecision.store.archive.writing import write_archive

        target = system_path(path).expanduser().absolute()
        # Not even an earlier archive is replaced: it may hold runs that were deleted since.
        check_free(target, force=overwrite)
        return await write_archive(self._journal(), target)

    async def import_archive(self, path: str | Path, *, skip_taken: bool = False) -> "Transfer":
        """Add what an archive holds and the store lacks."""
        from autodecision.store.archive.restoring import restore_archive

        source = system_path(path).expanduser().absolute()
        added = await restore_archive(self._journal(), source, skip_taken=skip_taken)
        await self.runs(limit=1)  # The index is built now, and not by the next command.
        return added
