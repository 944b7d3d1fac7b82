"""The page on which the home's owner asks the tribunal, and reads and marks its verdicts."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import ValidationError

from autodecision.client.api import Client
from autodecision.errors import AutodecisionError, UnknownRun
from autodecision.schemas.base import describe
from autodecision.schemas.tribunal import (
    SEAT_NAMES,
    Docket,
    HearingRequest,
    TribunalLogEntry,
    TribunalQuestion,
)
from autodecision.web import wording
from autodecision.web.access import Viewer
from autodecision.web.pages import page, see

router = APIRouter()
Text = Annotated[str, Form()]

_SHOWN = 20


@router.get("/tribunal")
async def tribunal(request: Request, client: Viewer) -> Response:
    return await _page(request, client, {})


@router.post("/tribunal")
async def ask(
    request: Request, client: Viewer, question: Text = "", context: Text = "", high_blast: Text = ""
) -> Response:
    try:
        asked = TribunalQuestion(question=question, context=context, high_blast=bool(high_blast))
    except ValidationError as error:
        typed = {"question": question, "context": context, "high_blast": high_blast}
        return await _page(request, client, typed, f"This cannot be asked: {describe(error)}.")
    # A person reads the verdict, and no program acts on it.
    await client.tribunal(asked, mode="advisory")
    return see("/tribunal#verdicts")


@router.post("/tribunal/{verdict}/mark")
async def mark(verdict: str, client: Viewer, wrong: Text = "") -> Response:
    if not await _may_see(client, await client.tribunal_entry(verdict)):
        raise UnknownRun(verdict)
    await client.mark_verdict(verdict, wrong=bool(wrong))
    return see("/tribunal#verdicts")


async def _may_see(client: Client, entry: TribunalLogEntry) -> bool:
    """The log also holds the questions of colleagues' gates."""
    return entry.run is None or await client.session.may_see(entry.run)


async def _page(
    request: Request, client: Client, typed: dict[str, str], mistake: str = ""
) -> Response:
    entries: list[TribunalLogEntry] = []
    for each in (await client.tribunal_log(None)).entries:
        if len(entries) < _SHOWN and await _may_see(client, each):
            entries.append(each)
    sample = Docket(id="", asked=datetime.now(UTC), question="Go?", context="", mode="advisory")
    try:
        preview, hindrance = await client.preview(HearingRequest(docket=sample)), ""
    except AutodecisionError as error:
        preview, hindrance = None, str(error)
    return page(
        request,
        "tribunal.html",
        400 if mistake else 200,
        words=wording.TRIBUNAL,
        typed=typed,
        mistake=mistake,
        preview=preview,
        hindrance=hindrance,
        entries=entries,
        seat_names=SEAT_NAMES,
    )
