"""Who a request comes from. A route is closed to all who are not signed in, unless it is marked.

    @router.get("/runs/{run}")
    async def show(run: str, client: Viewer): ...  # Call the parameter `run`.

    @router.get("/invitations/{token}")
    @by_token
    async def invitation(token: str, client: TokenClient): ...

Put a request's files in `with client.uploads() as folder`: a colleague may name no others.
A GET must change nothing, since a link on any site can cause one.
"""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request

from autodecision.client.api import Client
from autodecision.schemas.rights import Token
from autodecision.settings import Settings
from autodecision.store.tokens import SESSION, read_token

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

OPEN_ENDPOINTS: set[Callable[..., Any]] = set()


def by_token(endpoint: Endpoint) -> Endpoint:
    """Marks a route that needs no sign-in, because it checks a token of its own."""
    OPEN_ENDPOINTS.add(endpoint)
    return endpoint


def cookie_name(origin: str) -> str:
    """Cookies know no ports, so the name keeps two apps on one machine apart."""
    if origin.startswith("https:"):
        return "__Host-autodecision"
    return f"autodecision-{urlsplit(origin).port or 80}"


def may_sign_in(email: str, settings: Settings) -> bool:
    allowed = {each.lower() for each in (*settings.oidc_allowed, settings.home_owner or "")}
    return email in allowed or f"@{email.rpartition('@')[2]}" in allowed


async def session_of(request: Request, home: Client) -> Token | None:
    """Returns the visitor's session, unless the settings no longer let them in."""
    cookie = request.cookies.get(cookie_name(request.state.origin), "")
    session = await read_token(home.session.store, SESSION, cookie)
    if session is None or session.origin != request.state.origin:
        return None
    if session.person is None:
        return session
    has_left = session.issuer and not may_sign_in(session.person, home.settings)
    return None if has_left or session.issuer != home.settings.oidc_issuer else session


async def admit(request: Request) -> None:
    """Runs before every route. Raises unless the route is open or the visitor is signed in."""
    if request.scope["endpoint"] in OPEN_ENDPOINTS:
        return
    home: Client = request.app.state.client
    if (session := await session_of(request, home)) is None:
        raise HTTPException(401, "")
    request.state.viewer = home.for_person(session.person)
    request.state.person = request.state.viewer.person


async def _viewer(request: Request) -> Client:
    viewer: Client = request.state.viewer
    return viewer


async def _token_client(request: Request) -> Client:
    if request.scope["endpoint"] not in OPEN_ENDPOINTS:
        raise TypeError("Only a route marked `by_token` may take a TokenClient.")
    home: Client = request.app.state.client
    return home


Viewer = Annotated[Client, Depends(_viewer)]
"""The signed-in person's client, made for this request, and limited to what they may see and do."""

TokenClient = Annotated[Client, Depends(_token_client)]
"""A client with no limits. Call only methods that take the route's token and check it."""
