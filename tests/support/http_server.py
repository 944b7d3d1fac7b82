"""A small keep-alive HTTP server on loopback, in a thread. Cheap enough to sit in benchmarks."""

import asyncio
import json
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from pydantic_core import from_json

if sys.platform == "win32":
    from asyncio import run
else:
    from uvloop import run


@dataclass
class HttpRequest:
    method: str
    path: str
    headers: dict
    body: bytes

    @cached_property
    def json(self):
        return from_json(self.body)


@dataclass
class HttpResponse:
    """The first part of the body is sent at once, and the rest after `delay` seconds."""

    body: bytes = b""
    status: int = 200
    content_type: str = "application/json"
    headers: dict = field(default_factory=dict)
    first: bytes = b""
    delay: float = 0
    drop: bool = False
    """Close the connection before the promised length has been sent."""
    hold: threading.Event | None = None
    """The rest is sent only once this is set."""

    @classmethod
    def of(cls, value, status=200, **more):
        return cls(json.dumps(value).encode(), status, **more)


class HttpServer:
    """`handle(request) -> HttpResponse` runs on the server's thread."""

    def __init__(self, handle):
        self._handle = handle
        self.hung_up = 0
        """How many clients left while their reply was held."""

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: run(self._serve(ready)), daemon=True)
        self._thread.start()
        ready.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    async def _serve(self, ready):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._connection, "127.0.0.1", 0, backlog=2048)
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        ready.set()
        await self._stop.wait()
        server.close()

    async def _connection(self, reader, writer):
        try:
            with suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError):
                while await self._exchange(reader, writer):
                    pass
        finally:
            writer.close()

    async def _exchange(self, reader, writer):
        start, *lines = (
            (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
        )
        headers = {k.lower(): v.strip() for k, v in (line.split(":", 1) for line in lines)}
        body = await reader.readexactly(int(headers.get("content-length", 0)))
        reply = self._handle(HttpRequest(*start.split()[:2], headers, body))
        length = len(reply.first) + len(reply.body) + reply.drop
        fields = {"content-type": reply.content_type, "content-length": length, **reply.headers}
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        writer.write(f"HTTP/1.1 {reply.status} -\r\n{head}\r\n".encode() + reply.first)
        if reply.delay:
            await asyncio.sleep(reply.delay)
        while reply.hold and not reply.hold.is_set():
            if reader.at_eof():
                self.hung_up += 1
                return False
            await asyncio.sleep(0.02)
        if writer.is_closing():
            return False
        writer.write(reply.body)
        await writer.drain()
        return not reply.drop
