"""Serves the web app. The background process is `python -m` this."""

import asyncio
import gc
import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path

import uvicorn

from autodecision.client.api import Client
from autodecision.errors import AutodecisionError, BadInput
from autodecision.logs import configure_logs
from autodecision.service.web_app import address_at, check_exposure
from autodecision.settings import load_settings
from autodecision.store.tokens import drop_expired_tokens
from autodecision.store.web_address import save_web_address
from autodecision.web.app import create_app
from autodecision.web.upkeep import keep_up


def server_for(client: Client) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(client),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,  # An address may hold a token.
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=1,  # An event stream never ends by itself.
    )
    return uvicorn.Server(config)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family)
    # asyncio sets this only on its own sockets. Without it, each reply's body waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


async def serve(client: Client, host: str, port: int, ready: Callable[[str], None]) -> None:
    """Serves until SIGTERM or Ctrl-C. `ready` gets the address once requests are taken."""
    settings, store = client.settings, client.session.store
    check_exposure(settings, host)
    configure_logs(as_json=settings.log_format == "json")
    server = server_for(client)
    try:
        listener = listen(host, port)
    except (OSError, OverflowError) as error:
        reason = os.strerror(error.errno or 0) if isinstance(error, OSError) else "No such port"
        raise BadInput(f"Port {port} cannot be used: {reason}. Choose another --port.") from None
    with listener:
        address = address_at(settings, host, listener.getsockname()[1])
        await save_web_address(store, settings.public_url or address)
        await drop_expired_tokens(store)
        ready(address)
        upkeep = asyncio.create_task(keep_up(client))
        try:
            await server.serve([listener])
        finally:
            upkeep.cancel()


def _serve_in_background(host: str, port: str, directory: str, ready: str) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As in the command line's `main`.
    gc.set_threshold(200_000)
    try:
        settings = load_settings(directory=Path(directory))
        client = Client.from_settings(settings, person=Client().person, directory=directory)
        asyncio.run(serve(client, host, int(port), lambda _: Path(ready).touch()))
    except AutodecisionError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _serve_in_background(*sys.argv[1:])
