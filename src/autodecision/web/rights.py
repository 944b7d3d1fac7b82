"""The pages that say who has a run, and what each person has spent."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from autodecision.client.api import Client
from autodecision.errors import BadInput, NotAllowed, UnknownRun
from autodecision.schemas.rights import HOME_OWNER
from autodecision.web.access import Viewer
from autodecision.web.pages import page, run_path, see

router = APIRouter()


@router.get("/runs/{run}/share")
async def sharing(request: Request, run: str, client: Viewer) -> Response:
    return await _sharing_page(request, client, run)


@router.post("/runs/{run}/share")
async def share(
    request: Request, run: str, client: Viewer, person: Annotated[str, Form()] = ""
) -> Response:
    try:
        return see(run_path((await client.share(run, person)).run, "share"))
    except (UnknownRun, NotAllowed):
        raise
    except BadInput as error:
        return await _sharing_page(request, client, run, typed=person, mistake=str(error))


@router.post("/runs/{run}/unshare")
async def unshare(run: str, client: Viewer, person: Annotated[str, Form()] = "") -> Response:
    return see(run_path((await client.unshare(run, person)).run, "share"))


@router.get("/spend")
async def spend(request: Request, client: Viewer) -> Response:
    rows, now, me = await client.spend(), f"{datetime.now(UTC):%Y-%m}", client.session.owner
    return page(
        request,
        "spend.html",
        rows=rows,
        own=next((each for each in rows if (each.month, each.person) == (now, me)), None),
        cap=client.settings.monthly_cap,
        month_name=lambda month: f"{datetime.strptime(month, '%Y-%m'):%B %Y}",
        name_of=lambda account: _name_of(account, client),
    )


async def _sharing_page(
    request: Request, client: Client, run: str, *, typed: str = "", mistake: str = ""
) -> Response:
    found = await client.sharing(run)
    return page(
        request,
        "sharing.html",
        400 if mistake else 200,
        run=await client.get(found.run),
        sharing=found,
        is_mine=found.owner == client.session.owner,
        has_provider=bool(client.settings.oidc_issuer),
        typed=typed,
        mistake=mistake,
        name_of=lambda account: _name_of(account, client),
    )


def _name_of(account: str, client: Client) -> str:
    if account == client.session.owner:
        return "You"
    if account == HOME_OWNER:
        return client.settings.home_owner or "The owner of this installation"
    return account
