"""Signing in and out."""

from datetime import UTC, datetime, timedelta

from fastapi import APIRouter, HTTPException, Request, Response

from autodecision.client.api import Client
from autodecision.schemas.rights import Token
from autodecision.store.tokens import issue_token, read_token
from autodecision.web.access import SESSION, TokenClient, by_token, cookie_name
from autodecision.web.pages import see

router = APIRouter()


@router.get("/sign-in/link/{token}")
@by_token
async def sign_in_by_link(request: Request, token: str, home: TokenClient) -> Response:
    if await read_token(home.session.store, "link", token) is None:
        raise HTTPException(401, "This link has expired. For a new one, run: autodecision web")
    return await _begin_session(request, home, None)


async def _begin_session(request: Request, home: Client, person: str | None) -> Response:
    origin, lasts = request.state.origin, timedelta(days=14)
    token = Token(person=person, origin=origin, expires=datetime.now(UTC) + lasts)
    response = see("/")
    response.set_cookie(
        cookie_name(origin),
        await issue_token(home.session.store, SESSION, token),
        max_age=int(lasts.total_seconds()),
        httponly=True,
        secure=origin.startswith("https:"),
    )
    return response
