"""The home page, the list of runs with its search, and what is due."""

from typing import Annotated, get_args

from fastapi import APIRouter, Query, Request, Response

from autodecision.schemas.runs import Status
from autodecision.web import wording
from autodecision.web.access import Viewer
from autodecision.web.pages import page, run_path, see

router = APIRouter()

_SHOWN = 8
_PAGE = 50
_MOST = 1000
_SOON_DAYS = 7


@router.get("/")
async def home(request: Request, client: Viewer) -> Response:
    waiting, running = await client.inbox(), await client.runs(_SHOWN + 1, status="running")
    newest = await client.runs(3 * _SHOWN)
    return page(
        request,
        "home.html",
        waiting=waiting,
        alerts=await client.alerts(),
        running=running,
        due=await client.due(_SOON_DAYS, limit=_SHOWN),
        recent=[each for each in newest if each.finished][:_SHOWN],
        is_new=not newest and not waiting,
        offers_example=not client.session.is_colleague,
        shown=_SHOWN,
        wording=wording,
    )


@router.post("/example")
async def open_example(client: Viewer) -> Response:
    return see(run_path((await client.example()).name, "paper"))


@router.get("/runs")
async def search(
    request: Request,
    client: Viewer,
    q: str = "",
    status: str = "",
    most: Annotated[int, Query(ge=1, le=_MOST)] = _PAGE,
) -> Response:
    found = await client.runs(most + 1, status=status or None, match=" ".join(q.split()))
    return page(
        request,
        "runs.html",
        runs=found[:most],
        q=q,
        status=status,
        statuses=get_args(Status),
        has_more=len(found) > most,
        more=min(most * 2, _MOST) if most < _MOST else None,
    )


@router.get("/due")
async def due(request: Request, client: Viewer) -> Response:
    return page(request, "due.html", due=await client.due(_SOON_DAYS, limit=_MOST), most=_MOST)
