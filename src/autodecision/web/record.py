"""The record of a decision: who decided, what, when, why, and who dissented."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from fastapi import APIRouter, Request, Response

from autodecision.client.api import Client
from autodecision.errors import BadInput
from autodecision.schemas.journal import JournalEntry
from autodecision.web.access import Viewer
from autodecision.web.pages import page, run_path, see, typed_in

router = APIRouter()


@router.get("/runs/{run}/record")
async def record(request: Request, run: str, client: Viewer) -> Response:
    return await _page(request, client, run)


@router.post("/runs/{run}/record")
async def record_decision(request: Request, run: str, client: Viewer) -> Response:
    name, typed = (await client.get(run)).name, await typed_in(request)
    try:
        if not typed.get("chose"):
            raise BadInput("Say what was decided.")
        lines = filter(str.strip, typed.get("dissent", "").splitlines())
        await client.record_decision(
            name,
            typed["chose"],
            by=typed.get("by", "").strip() or None,
            on=_day(typed.get("on", "")),
            why=typed.get("why", ""),
            dissent=dict(line.partition(":")[::2] for line in lines),
        )
    except BadInput as error:
        return await _page(request, client, name, typed, str(error))
    return see(run_path(name, "record"))


async def _page(
    request: Request,
    client: Client,
    run: str,
    typed: Mapping[str, str] | None = None,
    mistake: str = "",
) -> Response:
    state = await client.get(run)
    values: dict[str, Any] = {"run": state, "entry": None, "refusal": "", "mistake": mistake}
    try:
        entry = await client.review(state.name)
    except BadInput as error:
        values["refusal"] = str(error)
    else:
        people = await client.invitations(state.name)
        values |= {
            "entry": entry,
            "typed": typed or _as_recorded(entry, client.person),
            "rankers": [each for each in people if each.ranking],
        }
    return page(request, "record.html", 400 if mistake else 200, **values)


def _as_recorded(entry: JournalEntry, person: str) -> dict[str, str]:
    if (old := entry.record) is None:
        return {"by": person, "on": date.today().isoformat()}
    dissent = (": ".join(filter(None, [e.person, " ".join(e.reason.split())])) for e in old.dissent)
    return {
        "chose": old.hypothesis_id,
        "by": old.decided_by or person,
        "on": (old.decided_on or old.at.date()).isoformat(),
        "why": old.why,
        "dissent": "\n".join(dissent),
    }


def _day(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise BadInput("Write the day as YYYY-MM-DD.") from None
