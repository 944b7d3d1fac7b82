"""The local service and its health."""

from typing import TYPE_CHECKING

from autodecision.client.runs import Running
from autodecision.errors import BadInput
from autodecision.store.runs import INBOX

if TYPE_CHECKING:
    from temporalio.client import Client as TemporalClient

    from autodecision.schemas.service import Finding, ServiceStatus


class Operating(Running):
    async def up(self, *, restart: bool = False) -> "ServiceStatus":
        """Start the local server and worker. With `restart`, drain and renew the worker."""
        if not self._access.cluster:
            await self._access.local.ensure(restart=restart)
        elif restart:
            raise BadInput(f"The workers of {self._access.cluster} are restarted where they run.")
        return await self.status()

    async def down(self, *, now: bool = False) -> "ServiceStatus":
        """Stop this home's processes, and never a cluster's. Unfinished runs wait.

        Model calls in flight are waited for. With `now` they are cut off, and paid for again.
        """
        await self._access.local.stop(now=now)
        return await self._local_status()

    async def calls_in_flight(self) -> int:
        """The model calls that `down` would wait for. Starts nothing."""
        return await self._access.local.calls_in_flight()

    async def status(self) -> "ServiceStatus":
        """What is running, and what runs wait for. Restarts what died, and starts nothing new."""
        from autodecision.schemas.service import ServiceStatus

        if address := self._access.cluster:
            status = ServiceStatus(local=False, address=address, ui_url=self.settings.ui_url)
            return await self._with_runs(status, await self._temporal())
        if not self._access.local.server.running() and not self._access.local.died:
            return await self._local_status()
        async with self._reviving():
            temporal = await self._temporal()
            return await self._with_runs(await self._local_status(), temporal)

    async def doctor(self, *, live: bool = False) -> "list[Finding]":
        """Check the set-up. With `live`, send each model in use one cheap call, and one search."""
        from autodecision.client.doctor import examine

        return await examine(self, live=live)

    def serve(self) -> None:
        """Make this process a worker until SIGTERM or Ctrl-C. Call it outside an event loop."""
        import asyncio

        from autodecision.worker import run_worker

        address = None if self._access.cluster else asyncio.run(self._access.local.ensure_server())
        run_worker(self.settings, address)

    async def _local_status(self) -> "ServiceStatus":
        from autodecision.schemas.service import ServiceStatus
        from autodecision.service.server import address_of, ui_of

        local = self._access.local
        server, worker, ollama = (d.running() for d in (local.server, local.worker, local.ollama))
        return ServiceStatus(
            local=True,
            address=address_of(server) if server else None,
            ui_url=ui_of(server) if server else None,
            server_pid=server.pid if server else None,
            worker_pid=worker.pid if worker else None,
            ollama_pid=ollama.pid if ollama else None,
            waiting=len(await self._store.children(INBOX)),
            logs=str(local.folder),
        )

    async def _with_runs(
        self, status: "ServiceStatus", temporal: "TemporalClient"
    ) -> "ServiceStatus":
        from autodecision.service.live_runs import live_names, polling_workers, stalls_of

        queue, waiting = self.settings.task_queue, set(await self._store.children(INBOX))
        running = [name for name in await live_names(temporal, queue) if name not in waiting]
        found = {
            "namespace": temporal.namespace,
            "workers": [] if status.local else await polling_workers(temporal, queue),
            "running": len(running),
            "waiting": len(waiting),
            "stalls": await stalls_of(temporal, running),
        }
        return status.model_copy(update=found)
