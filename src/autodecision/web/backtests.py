"""The page of backtests and schedules. A backtest is started or scheduled by its start form."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from autodecision.client.api import Client
from autodecision.errors import BadInput, ServiceUnavailable
from autodecision.schemas.backtest import Backtest
from autodecision.web.access import Viewer
from autodecision.web.pages import page, see

router = APIRouter()
Text = Annotated[str, Form()]


@router.get("/backtests")
async def backtests(request: Request, client: Viewer) -> Response:
    return await _show(request, client, {"name": "due-check", "every": "1d", "cron": ""})


@router.post("/schedules")
async def schedule_due_check(
    request: Request, client: Viewer, name: Text = "", every: Text = "", cron: Text = ""
) -> Response:
    try:
        await client.create_schedule(name.strip(), every=every.strip(), cron=cron.strip())
    except BadInput as error:
        typed = {"name": name, "every": every, "cron": cron}
        return await _show(request, client, typed, str(error))
    return see("/backtests", "The schedule was made.")


@router.get("/schedules/{name}/delete")
async def confirm_deletion(request: Request, name: str, client: Viewer) -> Response:
    return page(request, "schedule_delete.html", schedule=await client.schedule(name))


@router.post("/schedules/{name}/{action}")
async def change(
    name: str, action: Literal["pause", "resume", "trigger", "delete"], client: Viewer
) -> Response:
    method, notice = {
        "pause": (client.pause_schedule, "is paused"),
        "resume": (client.resume_schedule, "goes on"),
        "trigger": (client.trigger_schedule, "starts now, unless its last is still running"),
        "delete": (client.delete_schedule, "was deleted"),
    }[action]
    await method(name)
    return see("/backtests", f"The schedule {name} {notice}.")


async def _show(
    request: Request, client: Client, typed: dict[str, str], mistake: str = ""
) -> Response:
    notes: list[str] = []
    client.session.notify = notes.append
    try:
        schedules = await client.schedules()
    except (BadInput, ServiceUnavailable) as error:
        schedules = []
        notes.append(str(error))
    return page(
        request,
        "backtests.html",
        400 if mistake else 200,
        runs=await client.runs(protocol=Backtest.protocol),
        schedules=schedules,
        notes=notes,
        typed=typed,
        mistake=mistake,
        may_schedule=not client.session.is_colleague,
    )
