"""The client's methods that start, stop and examine the local service."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from autodecision.client.people import awaited_people
from autodecision.errors import AutodecisionError, BadInput
from autodecision.store.runs import INBOX

if TYPE_CHECKING:
    from temporalio.client import Client as TemporalClient

    from autodecision.client.api import Client
    from autodecision.schemas.service import Finding, ServiceStatus, WebApp


async def up(client: "Client", *, restart: bool = False) -> "ServiceStatus":
    """Starts the local server and worker. With `restart`, drains and renews the worker."""
    if not client.session.cluster:
        await client.session.local_service.ensure(restart=restart)
    elif restart:
        raise BadInput(f"The workers of {client.session.cluster} are restarted where they run.")
    return await client.status()


async def down(client: "Client", *, now: bool = False) -> "ServiceStatus":
    """Stops this home's processes, and never a cluster's. Unfinished runs wait.

    Model calls in flight are waited for. With `now` they are cut off, and paid for again.
    """
    await client.session.local_service.stop(now=now)
    return await _local_status(client)


async def web(client: "Client", *, host: str | None = None, port: int | None = None) -> "WebApp":
    """Starts the web app in the background, with the local service. `down` stops both."""
    from autodecision.service.host import LOOPBACK
    from autodecision.service.web_app import address_at, check_exposure, ensure_web_app

    session = client.session
    check_exposure(client.settings, host or LOOPBACK)
    await session.temporal()
    daemon = session.local_service.web
    app = await ensure_web_app(daemon, client.settings, session.directory, host, port)
    address = address_at(client.settings, app.details["host"], app.details["port"])
    return (await client.web_link(address)).model_copy(update={"pid": app.pid})


async def revive_web_app(client: "Client") -> None:
    """Starts the app again as it was, if it has ended other than through `down`."""
    from autodecision.service.web_app import ensure_web_app, settings_digest

    daemon = client.session.local_service.web
    last = daemon.last()
    if not last or last.alive or last.details.get("stopped") or not daemon.began_here(last):
        return
    project, host = Path(last.details["project"]), last.details["host"]
    # With this command's settings, the app's runs might search the web or use other models.
    if settings_digest(client.settings) != last.details["settings"]:
        client.notify(
            f"The web app has died. It had other settings than this command, and ran in {project}."
            " To start it: autodecision web"
        )
        return
    try:
        await client.session.temporal()
        await ensure_web_app(daemon, client.settings, project, host, None)
    except AutodecisionError as error:
        client.notify(f"The web app has died, and could not be started again. {error}")


async def web_link(client: "Client", address: str | None = None, *, once: bool = False) -> "WebApp":
    """Returns a link that signs the home's owner in, by default at the app's last address."""
    from autodecision.schemas.rights import Token
    from autodecision.schemas.service import WebApp
    from autodecision.store.tokens import LINK, issue_token
    from autodecision.store.web_address import web_address

    store = client.session.store
    if not (address := address or await web_address(store)):
        raise BadInput("The web app has never run here. Start it: autodecision web")
    lasts = timedelta(minutes=2 if once else 60)
    secret = await issue_token(store, LINK, Token(expires=datetime.now(UTC) + lasts, once=once))
    url = f"{address}/sign-in/link/{secret}"
    return WebApp(url=url, address=address, public_url=client.settings.public_url)


async def calls_in_flight(client: "Client") -> int:
    """Counts the model calls that `down` would wait for. Starts nothing."""
    return await client.session.local_service.calls_in_flight()


async def status(client: "Client") -> "ServiceStatus":
    """Reports what is running and what runs wait for. It restarts a process that died."""
    await revive_web_app(client)
    found = await _processes_and_runs(client)
    awaited = await awaited_people(client) if found.waiting else {}
    return found.model_copy(update={"awaited": awaited})


async def _processes_and_runs(client: "Client") -> "ServiceStatus":
    from autodecision.schemas.service import ServiceStatus

    if address := client.session.cluster:
        status = ServiceStatus(local=False, address=address, ui_url=client.settings.ui_url)
        return await _with_runs(client, _with_web(client, status), await client.session.temporal())
    if not client.session.local_service.server.running() and not client.session.local_service.died:
        return await _local_status(client)
    async with client.session.reviving():
        temporal = await client.session.temporal()
        return await _with_runs(client, await _local_status(client), temporal)


async def doctor(client: "Client", *, live: bool = False) -> "list[Finding]":
    """Checks the set-up. With `live`, sends each model in use one cheap call, and one search."""
    from autodecision.client.doctor import examine

    return await examine(client, live=live)


def serve(client: "Client") -> None:
    """Makes this process a worker until SIGTERM or Ctrl-C. Call it outside an event loop."""
    import asyncio

    from autodecision.worker import run_worker

    address = (
        None
        if client.session.cluster
        else asyncio.run(client.session.local_service.ensure_server())
    )
    run_worker(client.settings, address)


async def _local_status(client: "Client") -> "ServiceStatus":
    from autodecision.schemas.service import ServiceStatus
    from autodecision.service.server import address_of, ui_of

    local = client.session.local_service
    server, worker, ollama = (d.running() for d in (local.server, local.worker, local.ollama))
    status = ServiceStatus(
        local=True,
        address=address_of(server) if server else None,
        ui_url=ui_of(server) if server else None,
        server_pid=server.pid if server else None,
        worker_pid=worker.pid if worker else None,
        ollama_pid=ollama.pid if ollama else None,
        waiting=len(await client.session.store.children(INBOX)),
        logs=str(local.folder),
    )
    return _with_web(client, status)


def _with_web(client: "Client", status: "ServiceStatus") -> "ServiceStatus":
    from autodecision.service.web_app import address_at

    if (app := client.session.local_service.web.running()) is None:
        return status
    url = address_at(client.settings, app.details["host"], app.details["port"])
    return status.model_copy(update={"web_url": url, "web_pid": app.pid})


async def _with_runs(
    client: "Client", status: "ServiceStatus", temporal: "TemporalClient"
) -> "ServiceStatus":
    from autodecision.service.live_runs import live_names, polling_workers, stalls_of

    queue, waiting = client.settings.task_queue, set(await client.session.store.children(INBOX))
    running = [name for name in await live_names(temporal, queue) if name not in waiting]
    found = {
        "namespace": temporal.namespace,
        "workers": [] if status.local else await polling_workers(temporal, queue),
        "running": len(running),
        "waiting": len(waiting),
        "stalls": await stalls_of(temporal, running),
    }
    return status.model_copy(update=found)
