"""The local Temporal server."""

import asyncio
import json
import os
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from autodecision.errors import ServiceUnavailable
from autodecision.service.database import DAMAGED, DATABASE, set_aside_if_damaged
from autodecision.service.host import LOOPBACK, free_port, listens, usable_cores
from autodecision.service.processes import Daemon, Started
from autodecision.service.programs import TEMPORAL, provide_program

RETENTION = timedelta(days=90)
SETUP = 2
"""Raise it when the server's arguments change. A running server with a lower one is restarted."""

_KEYWORD_ATTRIBUTES = ("AutodecisionProtocol", "AutodecisionStatus")
_CLOSED: dict[str, Any] = {
    # Any web page can post to the HTTP API. The UI does not use it.
    "frontend.httpAllowedHosts": [],
    # These would act on all runs at once, or route their tasks to other workers.
    "frontend.enableBatcher": False,
    "frontend.workerVersioningDataAPIs": False,
    "frontend.workerVersioningRuleAPIs": False,
}
_TRIES = 3
_TUNING: dict[str, Any] = {
    # By default the server rounds every timer up to a second, and with it every retry.
    "history.timerProcessorMaxTimeShift": "20ms",
    # A step then goes to the worker in the reply that scheduled it.
    "system.enableActivityEagerExecution": True,
    # With one worker, further partitions only forward tasks to each other.
    "matching.numTaskqueueReadPartitions": 1,
    "matching.numTaskqueueWritePartitions": 1,
    # A workflow is deleted only once its close is acknowledged, by default after 30 s.
    "history.transferProcessorUpdateAckInterval": "1s",
    "history.visibilityProcessorUpdateAckInterval": "1s",
    # These limits guard a shared cluster. Here they would only delay a batch.
    "frontend.rps": 100_000,
    "frontend.namespaceRPS": 100_000,
    "frontend.namespaceRPS.visibility": 1_000,
    "frontend.namespaceCount": 10_000,
    "history.rps": 100_000,
    "matching.rps": 100_000,
}


def server_arguments(port: int, database: Path | None = None) -> list[str]:
    """Returns the arguments of `temporal`, but for the UI's. Tests start the same server."""
    arguments = ["server", "start-dev", "--ip", LOOPBACK, "--port", str(port)]
    for name in _KEYWORD_ATTRIBUTES:
        arguments += ["--search-attribute", f"{name}=Keyword"]
    if database:
        # A killed process loses nothing this way. A power cut may lose the last moments, whose
        # steps then run again from the ledger.
        arguments += ["--db-filename", str(database)]
        arguments += ["--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=1"]
    for name, value in (_CLOSED | _TUNING).items():
        arguments += ["--dynamic-config-value", f"{name}={json.dumps(value)}"]
    return arguments


def address_of(server: Started) -> str:
    return f"{LOOPBACK}:{server.details['port']}"


def ui_of(server: Started) -> str:
    return f"http://{LOOPBACK}:{server.details['ui_port']}"


async def start_server(daemon: Daemon, cache: Path, notify: Callable[[str], None]) -> Started:
    """Starts the server on the ports it had before, if they are free, so that links stay good."""
    program = await provide_program(TEMPORAL, cache, notify)
    # Another program can take a chosen port, and a busy server can refuse its first request.
    for _ in range(_TRIES - 1):
        try:
            return await _start(daemon, program, notify)
        except ServiceUnavailable:
            await asyncio.sleep(0.2)
    return await _start(daemon, program, notify)


async def _start(daemon: Daemon, program: Path, notify: Callable[[str], None]) -> Started:
    # A copy of a home leaves the ports to the original, whose worker may still be calling them.
    before = last.details if (last := daemon.last()) and daemon.began_here(last) else {}
    # An earlier start may have got halfway, and two servers must never share the database.
    await daemon.stop()
    if await asyncio.to_thread(set_aside_if_damaged, daemon.folder):
        notify(
            f"Temporal's database was damaged, and is set aside as {daemon.folder / DAMAGED}."
            " Unfinished runs and schedules go on from the store."
        )
    port, ui_port = (free_port(before.get(name, 0)) for name in ("port", "ui_port"))
    arguments = server_arguments(port, daemon.folder / DATABASE)
    # The server needs no key, so it is given none.
    kept = ("PATH", "HOME", "USERPROFILE", "APPDATA", "SYSTEMROOT", "TMPDIR", "TEMP")
    environment = {name: os.environ[name] for name in kept if name in os.environ}
    # One core is the worker's. Vying for it costs the server more than it gains.
    environment["GOMAXPROCS"] = str(max(1, usable_cores() - 1))
    # Fewer collections, for about 120 MB more under load.
    environment["GOGC"] = "300"
    started = daemon.start(
        [program, *arguments, "--ui-port", str(ui_port), "--disable-config-file"],
        environment,
        port=port,
        ui_port=ui_port,
        setup=SETUP,
    )
    await daemon.until(lambda: listens(port))
    await _set_up_namespace(address_of(started))
    return daemon.amend(started, ready=True)


async def _set_up_namespace(address: str) -> None:
    from temporalio.api.enums.v1 import IndexedValueType
    from temporalio.api.operatorservice.v1 import AddSearchAttributesRequest
    from temporalio.api.workflowservice.v1 import UpdateNamespaceRequest

    from autodecision.cluster import connect, reporting_refusals

    temporal = await connect(address)
    request = UpdateNamespaceRequest(namespace=temporal.namespace)
    request.config.workflow_execution_retention_ttl.FromTimedelta(RETENTION)
    # The server's own flag registers attributes only in a new database.
    keywords = dict.fromkeys(_KEYWORD_ATTRIBUTES, IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD)
    attributes = AddSearchAttributesRequest(
        namespace=temporal.namespace, search_attributes=keywords
    )
    patience = timedelta(seconds=30)
    with reporting_refusals():
        await temporal.operator_service.add_search_attributes(
            attributes, retry=True, timeout=patience
        )
        await temporal.workflow_service.update_namespace(request, retry=True, timeout=patience)
