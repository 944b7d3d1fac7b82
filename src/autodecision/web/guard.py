"""Checks every request's host, origin and size, and sets every response's safety headers."""

from urllib.parse import urlsplit

from fastapi import FastAPI, Request
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive, Scope, Send

from autodecision.client.api import Client
from autodecision.store.runs import RUNS
from autodecision.web.access import session_of
from autodecision.web.messages import SERVER_FOLDERS
from autodecision.web.pages import problem

LOOPBACK = ("127.0.0.1", "localhost", "::1")
MAX_UPLOAD_BYTES = 100_000_000
MAX_FORM_BYTES = 2_000_000
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:;"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    # An address may hold a token. With `no-referrer`, a browser would also blank a form's Origin.
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), microphone=(), geolocation=()",
    "X-Robots-Tag": "noindex",
}


class Guard:
    """Wraps the whole app, so that it also covers static files and the page of a crash."""

    def __init__(self, app: FastAPI, home: Client) -> None:
        self.app, self._home, self._public = app, home, home.settings.public_url
        store = home.session.store.location(RUNS).removesuffix(f"/{RUNS}")
        self._folders = (f"{store}/{RUNS}", store, str(home.settings.home))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        request = Request(scope)
        SERVER_FOLDERS.set(self._folders)
        origin = request.state.origin = self._own_origin(request)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                is_static = scope["path"].startswith("/static/")
                headers["Cache-Control"] = "no-cache" if is_static else "no-store"
                if origin and origin.startswith("https:"):
                    headers["Strict-Transport-Security"] = "max-age=31536000"
            await send(message)

        if origin is None:
            refusal = "This app does not answer to that host name. Its owner can set public_url."
        elif _is_from_elsewhere(request, origin):
            refusal = "The request came from another site. Open the app itself, and try again."
        else:
            await self.app(scope, _limited(request, receive, self._home), send_with_headers)
            return
        await problem(request, 403, "That is not allowed", refusal)(
            scope, receive, send_with_headers
        )

    def _own_origin(self, request: Request) -> str | None:
        """Returns the app's address as this visitor sees it, or None for a foreign host."""
        host = request.headers.get("host", "").lower()
        if self._public and host == urlsplit(self._public).netloc:
            return self._public
        name, _, port = host.rpartition(":")
        if not port.isdecimal():
            name = host
        if name.strip("[]") not in LOOPBACK:
            return None
        # Some proxies put their target in Host.
        is_proxied = request.headers.get("x-forwarded-proto") == "https"
        return self._public if self._public and is_proxied else f"http://{host}"


def _is_from_elsewhere(request: Request, origin: str) -> bool:
    """Says whether another origin's page made the request, other than by a link to a page.

    Another port of this machine is the same site, so SameSite cookies do not keep it out.
    A request with none of these headers comes from a program, which has no cookie but its own.
    """
    headers = request.headers
    if headers.get("origin", origin) != origin:
        return True
    if headers.get("sec-fetch-site", "none") in ("none", "same-origin"):
        return False
    return request.method != "GET" or headers.get("sec-fetch-dest") != "document"


def _limited(request: Request, receive: Receive, home: Client) -> Receive:
    """Raises once a body passes its limit. Only someone who is signed in may send a large one."""
    declared, received, limit = request.headers.get("content-length", ""), 0, 0
    has_files = request.headers.get("content-type", "").startswith("multipart/")

    async def receive_within_limit() -> Message:
        nonlocal received, limit
        limit = limit or (
            MAX_UPLOAD_BYTES if has_files and await session_of(request, home) else MAX_FORM_BYTES
        )
        message = await receive()
        received += len(message.get("body", b""))
        if max(received, int(declared) if declared.isdecimal() else 0) > limit:
            raise HTTPException(
                413, f"A form may hold {limit // 1_000_000} MB in all. Go back, and send less."
            )
        return message

    return receive_within_limit
