"""Erasing a run."""

from contextlib import suppress
from typing import TYPE_CHECKING

from autodecision.analysis.text.names import check_name
from autodecision.client.runs import Running
from autodecision.errors import AutodecisionError, BadInput
from autodecision.store.runs import RunFolder

if TYPE_CHECKING:
    from autodecision.schemas.deletion import Deletion


class Deleting(Running):
    async def delete(self, run: str, *, dry_run: bool = False) -> "Deletion":
        """Erase a run and the runs that it started, for good. A live one is stopped.

        It takes the full name. A `dry_run` also takes the start of one, and changes nothing.
        If it is interrupted, deleting again finishes it.
        """
        from autodecision.client.deletion import erase
        from autodecision.client.deletion_plan import plan_deletion

        name = run if await self._has_traces(run) else (await self._folder(run)).name
        if name != run and not dry_run:
            raise BadInput(f"{run!r} is the start of {name}. To delete a run, give its full name.")
        deletion = await plan_deletion(self, name)
        if deletion.run != name:  # It was being erased with its parent.
            deletion = await plan_deletion(self, deletion.run)
        if dry_run:
            return deletion
        try:
            return await erase(self, deletion)
        except AutodecisionError as error:
            raise type(error)(f"{error} To finish: autodecision delete {deletion.run}") from None

    async def _has_traces(self, run: str) -> bool:
        """A run whose folder was removed by hand lives on in the journal and in Temporal."""
        from autodecision.client.deletion import executions_of
        from autodecision.cluster import reporting_refusals
        from autodecision.service.database import knows_workflow

        with suppress(BadInput):
            folder = RunFolder(self._store, check_name(run))
            if await self._store.children(folder.key()) or await self._journal().of_run(run):
                return True
            if not self._access.cluster:
                return knows_workflow(self._access.local.folder, run)
            with reporting_refusals():
                queue = self.settings.task_queue
                return bool(await executions_of(await self._temporal(), queue, [run]))
        return False
