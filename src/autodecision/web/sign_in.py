"""Signing in, by the owner's link or through OpenID Connect, and signing out."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth, StarletteOAuth2App
from fastapi import APIRouter, HTTPException, Request, Response
from itsdangerous import BadData, URLSafeTimedSerializer

from autodecision.client.api import Client
from autodecision.schemas.rights import Token
from autodecision.settings import Settings
from autodecision.store.tokens import LINK, SESSION, issue_token, read_token, revoke_token
from autodecision.web.access import TokenClient, Viewer, by_token, cookie_name, may_sign_in
from autodecision.web.pages import page, see

router = APIRouter()

_OWNERS_SESSION = timedelta(days=14)
# Short, since the provider is not asked again until then whether the person has left.
_PROVIDERS_SESSION = timedelta(hours=12)
_TIME_TO_SIGN_IN = timedelta(minutes=10)
_FLOW = "-sign-in"
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]{0,1000}")


@router.get("/sign-in/link/{token}")
@by_token
async def sign_in_by_link(request: Request, token: str, home: TokenClient) -> Response:
    if (link := await read_token(home.session.store, LINK, token)) is None:
        raise HTTPException(401, "This link has expired, or was used already.")
    if link.once:
        await revoke_token(home.session.store, LINK, token)
    return await _begin_session(request, home, None, "/")


@router.get("/sign-in")
@by_token
async def go_to_provider(request: Request, home: TokenClient, to: str = "/") -> Response:
    settings, origin = home.settings, request.state.origin
    provider = _provider(settings)
    if settings.public_url not in (None, origin):
        return see(f"{settings.public_url}/sign-in?{urlencode({'to': to})}")
    request.scope["session"] = {"to": to if _OWN_PATH.fullmatch(to) else "/"}
    try:
        response = await provider.authorize_redirect(request, f"{origin}/sign-in/callback")
    except (httpx2.HTTPError, AuthlibBaseError, RuntimeError, ValueError):
        raise HTTPException(502, "The sign-in service does not answer as it should.") from None
    _set_cookie(
        request, response, _signer(settings).dumps(request.session), _TIME_TO_SIGN_IN, _FLOW
    )
    return response


@router.get("/sign-in/callback")
@by_token
async def return_from_provider(request: Request, home: TokenClient) -> Response:
    claims = await _claims(request, home.settings)
    stated = str(claims.get("email") or "")
    # In lower case, a Kelvin sign would become the "k" of somebody else's address.
    email = stated.lower() if stated.isascii() else ""
    # Some providers for companies never send `email_verified`, as they manage the addresses.
    if "@" not in email or claims.get("email_verified", True) not in (True, "true"):
        raise HTTPException(403, "The sign-in service has confirmed no email address of yours.")
    if not may_sign_in(email, home.settings):
        raise HTTPException(403, f"{email} has no access here. Ask the owner to add it.")
    response = await _begin_session(request, home, email, request.session["to"])
    _set_cookie(request, response, "", timedelta(0), _FLOW)
    return response


@router.post("/sign-out")
async def sign_out(request: Request, client: Viewer) -> Response:
    secret = request.cookies[cookie_name(request.state.origin)]
    await revoke_token(client.session.store, SESSION, secret)
    request.state.person = None
    response = page(
        request,
        "sign_in.html",
        title="You are signed out",
        to="/",
        message="",
        has_provider=bool(client.settings.oidc_issuer),
    )
    _set_cookie(request, response, "", timedelta(0))
    return response


async def _claims(request: Request, settings: Settings) -> dict[str, Any]:
    """Returns what the provider says of the person, if this browser began the sign-in."""
    provider = _provider(settings)
    cookie = request.cookies.get(cookie_name(request.state.origin) + _FLOW, "")
    try:
        request.scope["session"] = _signer(settings).loads(cookie, _TIME_TO_SIGN_IN.seconds)
        token = await provider.authorize_access_token(request)
        claims = dict(token["userinfo"])
        if "email" not in claims:  # The standard lets a provider keep it out of the ID token.
            more = await provider.userinfo(token=token)
            claims |= more if more["sub"] == claims["sub"] else {}
    except (BadData, AuthlibBaseError, KeyError, ValueError):
        raise HTTPException(401, "The sign-in was refused, or took too long. Try again.") from None
    except httpx2.HTTPError:
        raise HTTPException(502, "The sign-in service does not answer as it should.") from None
    return claims


def _provider(settings: Settings) -> StarletteOAuth2App:
    if not (settings.oidc_issuer and settings.oidc_client_id):
        raise HTTPException(401, "")
    return _registered(settings.oidc_issuer, settings.oidc_client_id, _secret(settings))


@lru_cache(maxsize=1)
def _registered(issuer: str, client_id: str, secret: str) -> StarletteOAuth2App:
    provider = OAuth().register(
        "provider",
        client_id=client_id,
        client_secret=secret,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid email", "code_challenge_method": "S256", "timeout": 20},
    )
    assert isinstance(provider, StarletteOAuth2App)
    return provider


def _secret(settings: Settings) -> str:
    assert settings.oidc_client_secret
    return settings.oidc_client_secret.get_secret_value()


def _signer(settings: Settings) -> URLSafeTimedSerializer:
    """Signs the cookie of a sign-in under way, so that a stranger's visit stores nothing."""
    return URLSafeTimedSerializer(_secret(settings), salt="sign-in")


async def _begin_session(request: Request, home: Client, person: str | None, to: str) -> Response:
    lasts = _PROVIDERS_SESSION if person else _OWNERS_SESSION
    token = Token(
        person=person,
        issuer=person and home.settings.oidc_issuer,
        origin=request.state.origin,
        expires=datetime.now(UTC) + lasts,
    )
    response = see(to)
    _set_cookie(request, response, await issue_token(home.session.store, SESSION, token), lasts)
    return response


def _set_cookie(
    request: Request, response: Response, value: str, lasts: timedelta, suffix: str = ""
) -> None:
    # Lax, so that a link in a chat opens its page. The guard keeps other sites from doing more.
    response.set_cookie(
        cookie_name(request.state.origin) + suffix,
        value,
        max_age=int(lasts.total_seconds()),
        httponly=True,
        secure=request.state.origin.startswith("https:"),
        samesite="lax",
    )
