"""A run's own page: its live view, its gate, and the ways to steer, cancel, retry and delete it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.sse import EventSourceResponse

from autodecision.client.api import Client
from autodecision.client.results import deliver_and_notify
from autodecision.errors import AutodecisionError, BadInput, ServiceUnavailable, UnknownRun
from autodecision.reports.markdown_reader import parse_blocks
from autodecision.schemas.case import CASE, Case
from autodecision.schemas.gates import Decision
from autodecision.schemas.runs import Run
from autodecision.web import live, wording
from autodecision.web.access import Viewer, session_of
from autodecision.web.gate_forms import REWRITTEN_AS, answer_data
from autodecision.web.pages import page, run_path, see, typed_in

router = APIRouter()


@router.get("/runs/{run}")
async def show(request: Request, run: str, client: Viewer) -> Response:
    return await _show(request, client, await client.get(run))


@router.get("/runs/{run}/events")
async def events(request: Request, run: str, client: Viewer) -> Response:
    state = await client.get(run)

    async def may_watch() -> bool:
        return bool(await session_of(request, client)) and await client.session.may_see(state.name)

    stream = live.events(client, state, may_watch)
    return EventSourceResponse(stream, headers={"X-Accel-Buffering": "no"})


@router.get("/runs/{run}/log")
async def log(request: Request, run: str, client: Viewer) -> Response:
    return page(request, "run_log.html", run=await client.get(run), lines=await client.logs(run))


@router.post("/runs/{run}/answer")
async def answer(request: Request, run: str, client: Viewer) -> Response:
    typed, state = await typed_in(request), await client.get(run)
    try:
        decision = await _answer(client, state, typed)
    except UnknownRun:
        raise
    except (BadInput, ServiceUnavailable) as error:
        state = await client.get(state.name)
        if taken := _taken(state, typed.get("gate", "")):
            return await _too_late(request, client, state, taken, typed)
        still_open = state.gate and state.gate.id == typed.get("gate")
        kept = typed if still_open else {}
        return await _show(request, client, state, _status(error), kept, mistake=str(error))
    told = [f"Your answer was taken: {_label(decision)}."]
    if not client.session.is_colleague:
        client.session.notify = told.append
        await deliver_and_notify(client, state)
    return see(run_path(state.name), " ".join(told))


@router.post("/runs/{run}/steer")
async def steer(request: Request, run: str, client: Viewer) -> Response:
    typed, state = await typed_in(request), await client.get(run)
    phrase, fact, direction = (typed.get(n, "").strip() for n in ("phrase", "fact", "direction"))
    try:
        if not (phrase or fact or direction):
            raise BadInput("Choose a change of pace, or write a fact or a direction.")
        taken = await client.steer(state.name, phrase, fact=fact, direction=direction)
    except UnknownRun:
        raise
    except (BadInput, ServiceUnavailable) as error:
        state = await client.get(state.name)
        return await _show(request, client, state, _status(error), typed, steer_mistake=str(error))
    return see(run_path(state.name), " ".join(["The run took the steer.", *taken.told]))


@router.post("/runs/{run}/cancel")
async def cancel(run: str, client: Viewer) -> Response:
    state = await client.cancel(run)
    return see(run_path(state.name), "" if state.finished else "It has been told to stop.")


@router.post("/runs/{run}/retry")
async def retry(run: str, client: Viewer) -> Response:
    return see(run_path((await client.retry(run)).name))


@router.get("/runs/{run}/delete")
async def confirm_deletion(request: Request, run: str, client: Viewer) -> Response:
    return page(request, "run_delete.html", deletion=await client.delete(run, dry_run=True))


@router.post("/runs/{run}/delete")
async def delete(request: Request, run: str, client: Viewer) -> Response:
    if "confirmed" not in await typed_in(request):
        return see(run_path(run, "delete"))
    await client.delete(run)
    return see("/", "The run was deleted.")


async def _answer(client: Client, run: Run, typed: Mapping[str, str]) -> Decision:
    if not (run.gate and run.gate.id == typed.get("gate")):
        raise BadInput("That question is no longer open, so your answer was not used.")
    option = next((each for each in run.gate.options if each.id == typed.get("option")), None)
    if option is None:
        raise BadInput("Choose what the run is to do.")
    data = answer_data(run.gate, option, await _case(client, run), typed)
    return await client.answer(run.name, option.id, data or None, gate_id=run.gate.id)


async def _too_late(
    request: Request, client: Client, run: Run, taken: Decision, typed: Mapping[str, str]
) -> Response:
    if taken.by == client.person and taken.option == typed.get("option"):
        # Most likely a double click.
        return see(run_path(run.name), f"Your first answer was taken: {_label(taken)}")
    mistake = f"{taken.by} answered first, and that answer counts: {_label(taken)}"
    shown = ("text", "queries", "facts", "constraints", "assumptions", "options", "personas")
    written = [v for name, v in typed.items() if name in shown or name.startswith("answer.")]
    unused = [each for each in written if each.strip()]
    return await _show(
        request, client, run, 409, mistake=f"{mistake}\nYours was not used.", unused=unused
    )


def _taken(run: Run, gate_id: str) -> Decision | None:
    if run.gate and run.gate.id == gate_id:
        return None
    return next((each for each in reversed(run.course.decisions) if each.gate_id == gate_id), None)


def _label(decision: Decision) -> str:
    return wording.OPTIONS.get((decision.kind, decision.option), (decision.label,))[0]


def _status(error: AutodecisionError) -> int:
    return 400 if isinstance(error, BadInput) else 503


async def _case(client: Client, run: Run) -> Case | None:
    """Returns the case, if the open gate lets a person correct it."""
    if not (run.gate and any(each.takes == "corrections" for each in run.gate.options)):
        return None
    return await (await client.session.folder(run.name)).load(CASE)


async def _show(
    request: Request,
    client: Client,
    run: Run,
    status: int = 200,
    typed: Mapping[str, str] | None = None,
    **told: Any,
) -> Response:
    board, case = live.board_of(run), await _case(client, run)
    with suppress(ServiceUnavailable):
        await board.refresh(client)
    details = await client.gate_details(run.name) if run.gate and not case else None
    return page(
        request,
        "run.html",
        status,
        run=run,
        stage=live.stage_of(run),
        board=board.html,
        case=case,
        details=parse_blocks(details or ""),
        similar=await client.similar_decisions(run.name) if case else {},
        decided=await client.recorded(run.name) if run.finished else None,
        typed=typed or {},
        wording=wording,
        rewritable=REWRITTEN_AS,
        label_of=_label,
        is_own=run.owner == client.session.owner,
        **{"mistake": "", "steer_mistake": "", "unused": []} | told,
    )
