"""The client's way to Temporal: a configured cluster, or else the local service."""

import asyncio
import os
import time
from collections.abc import Callable, Set
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import quote

from autodecision.service import variables
from autodecision.service.local import LocalService
from autodecision.service.processes import Started
from autodecision.service.server import ui_of
from autodecision.settings import Settings
from autodecision.store.base import open_store

if TYPE_CHECKING:
    from temporalio.client import Client

_LINK_SECONDS = 1


class Access:
    def __init__(self, settings: Settings, notify: Callable[[str], None]) -> None:
        self.local = LocalService(settings, notify)
        self._settings = settings
        self._client: Client | None = None
        self._turn = asyncio.Lock()
        self._processes: list[Started] = []
        self._served: set[tuple[str, str | None]] = set()
        self._link: tuple[float, str | None] = (0, None)

    @cached_property
    def cluster(self) -> str | None:
        """Returns the address that Temporal's own settings name."""
        from autodecision.cluster import configured_address

        return configured_address()

    async def connect(self, needs: Set[str] = frozenset()) -> "Client":
        """Returns a connection with a worker behind it.

        It is called often, and is cheap if all is well.
        """
        if client := self._if_well(needs):
            return client
        async with self._turn:
            return self._if_well(needs) or await self._establish(needs)

    async def revive(self) -> None:
        """Restarts a local service that died. It costs nothing otherwise, and starts no new one."""
        if self.local.died and not self.cluster:
            await self.connect()

    def ui_url(self, run: str) -> str | None:
        if time.monotonic() > self._link[0]:
            self._link = time.monotonic() + _LINK_SECONDS, self._workflows_page()
        return self._link[1] and f"{self._link[1]}/{quote(run, safe='')}"

    def _if_well(self, needs: Set[str]) -> "Client | None":
        alive = all(process.alive for process in self._processes)
        return self._client if alive and self._brought(needs) <= self._served else None

    async def _establish(self, needs: Set[str]) -> "Client":
        from autodecision.cluster import connect
        from autodecision.cluster.encryption import encrypting

        store = open_store(self._settings)
        if self.cluster:
            self._client = encrypting(await connect(), store)
            return self._client
        client = await self.local.ensure(needs, again=self._client is not None)
        client = encrypting(client, store)
        server, worker = self.local.server.last(), self.local.worker.last()
        processes = [each for each in (server, worker, self.local.ollama.running()) if each]
        if processes != self._processes:
            self._served = set()
        self._served |= self._brought(needs)
        self._client, self._processes, self._link = client, processes, (0, None)
        return client

    def _brought(self, needs: Set[str]) -> set[tuple[str, str | None]]:
        if not needs or self.cluster:
            return set()
        names = (name for group in needs for name in variables.GROUPS[group])
        return {(name, os.getenv(name)) for name in names}

    def _workflows_page(self) -> str | None:
        server = None if os.getenv("TEMPORAL_ADDRESS") else self.local.server.running()
        if base := self._settings.ui_url:
            from autodecision.cluster import configured_namespace

            return f"{base.rstrip('/')}/namespaces/{configured_namespace()}/workflows"
        return f"{ui_of(server)}/namespaces/default/workflows" if server else None
