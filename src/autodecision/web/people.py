"""The owner's page of a run's colleagues: invitations, answers, and revisions for late ones."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import ValidationError

from autodecision.client.api import Client
from autodecision.client.people import why_no_people
from autodecision.errors import BadInput
from autodecision.schemas.base import describe
from autodecision.schemas.people import GO_WITHOUT, USUAL_DEADLINE, Invite, Invited
from autodecision.schemas.revise import Revise
from autodecision.web.access import Viewer
from autodecision.web.pages import page, run_path, see
from autodecision.web.request_fields import FieldMistake, FormField, lines_of

router = APIRouter()
Text = Annotated[str, Form()]
_SPANS = {"1h": "1 hour", "4h": "4 hours", "1d": "1 day", "2d": "2 days", "4d": "4 days"}
_SPANS |= {"1w": "1 week", "2w": "2 weeks"}
INVITE_FIELDS = [
    FormField(
        "people",
        "lines",
        "Colleagues to invite",
        "One name on each line, as the paper should show it. Each gets a link, and gives estimates"
        " without seeing anybody else's.",
    ),
    FormField(
        "deadline",
        "one",
        "Wait for them for up to",
        options=list(_SPANS.items()),
        default=[USUAL_DEADLINE],
    ),
]


def invite_in(people: str, deadline: str) -> Invite | None:
    """Reads what was typed into `INVITE_FIELDS`. Returns None if nobody is named."""
    if not (names := lines_of(people)):
        return None
    try:
        return Invite(people=names, deadline=deadline or USUAL_DEADLINE)
    except ValidationError as error:
        raise FieldMistake("people", f"These names cannot be taken: {describe(error)}.") from None


async def people_page(
    request: Request,
    client: Client,
    run: str,
    invited: Invited | None = None,
    *,
    mistake: str = "",
    typed: tuple[str, str] = ("", USUAL_DEADLINE),
) -> Response:
    """With `invited` it shows the new links, which no later request can."""
    state = await client.get(run)
    return page(
        request,
        "people.html",
        400 if mistake else 200,
        run=state,
        refusal=await why_no_people(client, state.name),
        people=await client.invitations(state.name),
        invited=invited,
        mistake=mistake,
        typed=typed,
        fields=INVITE_FIELDS,
    )


@router.get("/runs/{run}/people")
async def people(request: Request, run: str, client: Viewer) -> Response:
    return await people_page(request, client, run)


@router.post("/runs/{run}/people")
async def invite(
    request: Request, run: str, client: Viewer, people: Text = "", deadline: Text = ""
) -> Response:
    await client.get(run)
    try:
        if (asked := invite_in(people, deadline)) is None:
            raise BadInput("Name at least one person.")
        invited = await client.invite(run, asked)
    except BadInput as error:
        return await people_page(request, client, run, mistake=str(error), typed=(people, deadline))
    return await people_page(request, client, run, invited)


@router.post("/runs/{run}/people/withdraw")
async def withdraw(run: str, client: Viewer, person: Text = "") -> Response:
    await client.withdraw_invitation(run, person)
    return see(run_path(run, "people"))


@router.post("/runs/{run}/people/go-on")
async def go_on(run: str, client: Viewer, gate: Text = "") -> Response:
    await client.answer(run, GO_WITHOUT, gate_id=gate)
    return see(run_path(run))


@router.post("/runs/{run}/people/revise")
async def revise(run: str, client: Viewer, numbers_only: Text = "") -> Response:
    revision = await client.start(
        Revise(run=run, late_answers=True, numbers_only=bool(numbers_only))
    )
    return see(run_path(revision.name))
