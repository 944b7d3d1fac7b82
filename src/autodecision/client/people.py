"""The client's methods for colleagues: inviting them, and what a link lets its holder do."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, NamedTuple

from autodecision.errors import (
    AlreadyAnswered,
    BadInput,
    ServiceUnavailable,
    StoreUnavailable,
    UnknownInvitation,
    not_one_of,
)
from autodecision.registry import find_protocol
from autodecision.schemas.people import (
    CONTRIBUTION,
    INPUTS_SETTLED,
    MOST_DAYS,
    MOST_PEOPLE,
    SIGNAL,
    Contribution,
    Invitation,
    InvitationLink,
    Invite,
    Invited,
    Participant,
    PersonsAnswer,
    Questionnaire,
    Receipt,
    Standing,
)
from autodecision.schemas.runs import CONFIG, RunConfig, RunState
from autodecision.store import people as stored
from autodecision.store.runs import RunFolder
from autodecision.store.web_address import web_address

if TYPE_CHECKING:
    from autodecision.analysis.people.questionnaire import Form
    from autodecision.client.api import Client

_PATIENCE = timedelta(seconds=10)
_LINK_OUTLASTS_DEADLINE = timedelta(days=MOST_DAYS)
_THIS_MACHINE = (
    "These links work on this machine only, since public_url is not set. They open while the web"
    " app runs. To start it: autodecision web"
)
_CONFIDENTIAL = "This run is confidential. Whoever has a link sees its question and evidence."
_TOO_LATE = "The run will not wait for them. Their answers are kept for a revision."
_STOPPED = "The run has stopped. It takes their answers if it is retried."


class Inviting(NamedTuple):
    people: list[str]
    deadline: datetime
    address: str


async def invite(client: "Client", run: str, request: Invite) -> Invited:
    """Makes a link for each person. The run waits for their answers until the deadline.

    To be sure that it does, invite as it starts: `start(request, invite=Invite(…))`.
    """
    folder = await client.session.owned_folder(run, "invite people to it")
    state, config = await client.session.own_state(folder), await folder.load(CONFIG)
    live = [each.person for each, _ in await stored.load_invitations(folder) if not each.withdrawn]
    inviting = await checked_invite(client, config, request, live)
    invited = await _add_links(client, folder, config, inviting)
    if state.status in ("failed", "cancelled"):
        return invited.model_copy(update={"notes": [*invited.notes, _STOPPED]})
    if state.finished or not await _tell_workflow(client, folder, ask=True):
        return invited.model_copy(update={"awaited": False, "notes": [*invited.notes, _TOO_LATE]})
    return invited


async def checked_invite(
    client: "Client", config: RunConfig, request: Invite, already: list[str]
) -> Inviting:
    """Raises unless the run can take these people. Starts a web app that has no address yet."""
    from autodecision.analysis.people.questionnaire import deadline_of
    from autodecision.client.service import revive_web_app

    if refusal := _refusal(config):
        raise BadInput(refusal)
    names = [each.casefold() for each in already]
    for person in request.people:
        if person.casefold() in names:
            raise BadInput(
                f"{person} is invited already. For a new link, withdraw the old one first."
            )
        names.append(person.casefold())
    if len(names) > MOST_PEOPLE:
        raise BadInput(f"A run takes at most {MOST_PEOPLE} people. This would make {len(names)}.")
    deadline = deadline_of(request.deadline, datetime.now().astimezone())
    if client.session.account is None:  # Otherwise the app itself is asking.
        await revive_web_app(client)
    address = client.settings.public_url or await web_address(client.session.store)
    return Inviting(request.people, deadline, address or (await client.web()).address)


async def why_no_people(client: "Client", run: str) -> str | None:
    """Returns why nobody can be invited to this run, or None if people can."""
    config = await (await client.session.folder(run)).find(CONFIG)
    return (
        _refusal(config) if config else "A run of the Claude Code plugin has no seats for people."
    )


def _refusal(config: RunConfig) -> str | None:
    from autodecision.schemas.brief import BRIEF

    if not ((spec := find_protocol(config.protocol)) and spec.result == BRIEF):
        return f"A {config.protocol} has no seats for people. A run, a quick run or a revision has."
    if config.policy.shares_budget:
        return f"{config.name} is a part of {config.parent}, and waits for nobody. Revise it."
    return None


async def invite_at_start(
    client: "Client", folder: RunFolder, config: RunConfig, inviting: Inviting
) -> Invited:
    # A start that died has left invitations whose links nobody saw.
    for each, _ in await stored.load_invitations(folder):
        await stored.withdraw(folder, each, datetime.now(UTC))
    invited = await _add_links(client, folder, config, inviting)
    if config.terms.get("numbers_only"):
        return invited.model_copy(update={"awaited": False, "notes": [*invited.notes, _TOO_LATE]})
    return invited


async def awaited_people(client: "Client") -> dict[str, list[str]]:
    """Returns, by run, the colleagues that it is waiting for."""
    waiting = (run for run in await client.inbox() if run.gate and run.gate.kind == "people")
    return {
        run.name: [e.person for e in await client.invitations(run.name) if e.standing == "awaited"]
        for run in waiting
    }


async def invitations(client: "Client", run: str) -> list[Participant]:
    """Returns who was invited, how each stands, and what they answered. Needs no server."""
    folder = await client.session.folder(run)
    if not (found := await stored.load_invitations(folder)):
        return []
    state = await client.session.state(folder)
    form, people = await _form(folder, state, found[0][0]), []
    for each, answer in found:
        read = form.receipt(answer, {}) if form and answer else None
        people.append(
            Participant(
                person=each.person,
                standing=await _standing(folder, state, each, answer),
                by=each.by,
                deadline=each.deadline,
                withdrawn=bool(each.withdrawn),
                answer=answer,
                ranges=read.ranges if read else [],
                ranking=read.ranking if read else [],
            )
        )
    return people


async def withdraw_invitation(client: "Client", run: str, person: str) -> None:
    """Ends a person's link. Their answer is dropped too, unless the run has counted it."""
    folder = await client.session.owned_folder(run, "withdraw its invitations")
    live = [each for each, _ in await stored.load_invitations(folder) if not each.withdrawn]
    wanted = " ".join(person.split()).casefold()
    if not live:
        raise BadInput(f"{folder.name} has no invitation to withdraw.")
    if not (found := [each for each in live if each.person.casefold() == wanted]):
        raise not_one_of("person", person, (each.person for each in live))
    for each in found:
        await stored.withdraw(folder, each, datetime.now(UTC))
    if not (await client.session.state(folder)).finished:
        await _tell_workflow(client, folder)


async def open_invitation(client: "Client", token: str) -> Questionnaire:
    """Returns what a link shows. Before its answer that has no estimate, ranking or result."""
    folder, invitation = await _invitation(client, token)
    state = await client.session.state(folder)
    answer = await folder.find(CONTRIBUTION.at(id=invitation.id))
    standing = await _standing(folder, state, invitation, answer)
    form = await _form(folder, state, invitation)
    shown = Questionnaire(
        person=invitation.person,
        by=invitation.by,
        question=state.question,
        deadline=invitation.deadline,
        ready=form is not None,
        stopped=state.status in ("failed", "cancelled"),
        late=standing in ("late", "no answer"),
    ).model_copy(update=form.blind_fields() if form else {})
    if form and answer:
        return shown.model_copy(update={"receipt": await _revealed(folder, form, answer, standing)})
    return shown


async def answer_invitation(
    client: "Client", token: str, answer: PersonsAnswer, *, dry_run: bool = False
) -> Receipt:
    """Stores a colleague's answer, once, and tells the run. Returns it as code read it.

    Raises `BadAnswer` for mistakes. A `dry_run` only reads it.
    """
    folder, invitation = await _invitation(client, token)
    state, file = await client.session.state(folder), CONTRIBUTION.at(id=invitation.id)
    if (form := await _form(folder, state, invitation)) is None:
        raise BadInput("The questions are not ready yet. Try again in a few minutes.")
    if is_new := await folder.find(file) is None:
        read = form.read(answer, datetime.now(UTC))
        if dry_run:
            return form.receipt(read, {})
        if not state.finished:  # If this process dies after storing it, the run still looks soon.
            await _tell_workflow(client, folder)
        is_new = await folder.create(file, read)
    if not state.finished:  # Also for a repeated answer, whose first signal may have been lost.
        await _tell_workflow(client, folder)
    if not is_new:
        raise AlreadyAnswered(f"{invitation.person} has answered already. That answer stands.")
    return form.receipt(read, {})


async def wake_if_nobody_is_awaited(client: "Client", folder: RunFolder, state: RunState) -> None:
    """Signals a run that still waits for people, as the last answer's signal was lost."""
    found = await stored.load_invitations(folder)
    if "awaited" not in [await _standing(folder, state, each, answer) for each, answer in found]:
        await _tell_workflow(client, folder)


async def _add_links(
    client: "Client", folder: RunFolder, config: RunConfig, inviting: Inviting
) -> Invited:
    links, (people, deadline, address) = [], inviting
    for person in people:
        token = await stored.add_invitation(
            folder, person, client.person, datetime.now(UTC), deadline
        )
        links.append(InvitationLink(person=person, url=f"{address}/invitations/{token}"))
    notes = [_THIS_MACHINE] * address.startswith("http:")
    notes += [_CONFIDENTIAL] * config.confidential
    return Invited(run=folder.name, links=links, deadline=deadline, notes=notes)


async def _invitation(client: "Client", token: str) -> tuple[RunFolder, Invitation]:
    found = await stored.find_invitation(client.session.store, token)
    # Having read the configuration, the folder writes nothing after a deletion.
    is_live = found and datetime.now(UTC) < found[1].deadline + _LINK_OUTLASTS_DEADLINE
    if found and is_live and await found[0].find(CONFIG):
        return found
    raise UnknownInvitation(
        "This link is incomplete, has been withdrawn, or has expired. Ask whoever sent it for a"
        " new one."
    )


async def _standing(
    folder: RunFolder, state: RunState, invitation: Invitation, answer: Contribution | None
) -> Standing:
    has_result = state.status in ("done", "unresolved")
    if answer and invitation.id in await stored.taken_ids(folder):
        return "counted"
    if invitation.withdrawn:
        return "withdrawn"
    if answer:
        return "late" if has_result else "answered"
    is_over = has_result or invitation.deadline <= datetime.now(UTC)
    given_up = is_over or invitation.id in (await stored.load_heard(folder)).invited
    return "no answer" if given_up else "awaited"


async def _form(folder: RunFolder, state: RunState, invitation: Invitation) -> "Form | None":
    """Returns None while the options and inputs may still change."""
    from autodecision.activities.decision_model import latest_draft
    from autodecision.analysis.people.questionnaire import Form
    from autodecision.schemas.case import CASE
    from autodecision.schemas.loop.hypotheses import HYPOTHESES
    from autodecision.schemas.model_results import MODEL_RESULT
    from autodecision.store.picture import load_picture

    result = await folder.find(MODEL_RESULT)
    is_settled = result or state.status == "done" or await folder.find(INPUTS_SETTLED)
    if not (is_settled and await folder.find(HYPOTHESES.at(iteration=1))):
        return None
    config, source = await folder.load(CONFIG), result or await latest_draft(folder, 1)
    return Form(
        invitation,
        config.seed,
        await folder.load(CASE),
        (await load_picture(folder)).slate,
        source.model if source else None,
        config.terms.get("pins", {}),
    )


async def _revealed(
    folder: RunFolder, form: "Form", answer: Contribution, standing: Standing
) -> Receipt:
    """Adds the models' view. It never has another person's answer."""
    from autodecision.schemas.brief import BRIEF
    from autodecision.schemas.model_results import MODEL_RESULT

    result, brief = await folder.find(MODEL_RESULT), await folder.find(BRIEF)
    models = {}
    if result and result.model:
        # An input that the owner has answered since holds their figure, and no model's.
        models = {name: each for name, each in result.model.inputs.items() if not each.source}
        models |= {name: each.before for name, each in result.people.items()}
    chosen = brief.recommended if brief and brief.is_final else None
    shown = {"standing": standing, "recommended": form.plain(chosen.title) if chosen else None}
    return form.receipt(answer, models).model_copy(update=shown)


async def _tell_workflow(client: "Client", folder: RunFolder, *, ask: bool = False) -> bool:
    """Signals that the store has news. With `ask`, returns False if the run will not look again.

    A failure loses nothing, since the workflow also looks unasked.
    """
    from temporalio.client import WorkflowQueryFailedError

    with suppress(ServiceUnavailable, StoreUnavailable, WorkflowQueryFailedError):
        async with client.session.workflow(folder.name) as handle:
            await handle.signal(SIGNAL, rpc_timeout=_PATIENCE)
            return not ask or bool(await handle.query("takes_people", rpc_timeout=_PATIENCE))
    return not (await client.session.state(folder)).finished
