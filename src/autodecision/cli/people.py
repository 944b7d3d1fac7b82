"""`invite` and `record`: who has a say in a decision, and who made it."""

from datetime import date
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from autodecision.cli.flags import Json, RunName
from autodecision.cli.output import print_json, print_table, say, tell
from autodecision.client.api import Client
from autodecision.errors import BadInput
from autodecision.schemas.people import USUAL_DEADLINE, Invite, Invited

if TYPE_CHECKING:
    from autodecision.schemas.journal import JournalEntry

Invitees = Annotated[
    list[str] | None,
    Parameter(help="A colleague to ask for estimates. The run waits for them. Repeatable."),
]
Deadline = Annotated[
    str | None,
    Parameter(
        help=f"How long to wait for them: 4h, 3d, a date or a time. {USUAL_DEADLINE} by default."
    ),
]


async def invite(
    run: RunName,
    /,
    *people: str,
    deadline: Deadline = None,
    withdraw: list[str] | None = None,
    json: Json = False,
) -> None:
    """Invite colleagues to give blind estimates, or with no name show who was invited.

    Example: `autodecision invite cut-prices "Head of sales" Controller --deadline 2d`

    Parameters
    ----------
    people
        Their names, as the paper will show them. Each gets a link, which is printed only once.
    withdraw
        End this person's link. Name them as well to make a new one.
    """
    client, request = Client(notify=tell), invite_for(list(people), deadline)
    for person in withdraw or []:
        await client.withdraw_invitation(run, person)
    if request:
        invited = await client.invite(run, request)
        print_json(invited) if json else say(describe_links(invited))
        return
    found = await client.invitations(run)
    if json:
        print_json(found)
    elif found:
        rows = ([e.person, e.standing, f"{e.deadline.astimezone():%Y-%m-%d %H:%M}"] for e in found)
        print_table(["Person", "Standing", "Deadline"], rows)
        if any(each.standing == "late" for each in found):
            tell(f"To take late answers in: autodecision revise {run} --late-answers")
    else:
        say(f'Nobody is invited. To invite: autodecision invite {run} "NAME"')


def invite_for(people: list[str] | None, deadline: str | None) -> Invite | None:
    from autodecision.cli.launch import checked

    if deadline and not people:
        raise BadInput("--deadline is for the people whom you invite, and none is named.")
    return checked(Invite, people=people, deadline=deadline) if people else None


def describe_links(invited: Invited) -> str:
    until = f"{invited.deadline.astimezone():%Y-%m-%d %H:%M}"
    return "\n".join(
        [
            *(f"{each.person}: {each.url}" for each in invited.links),
            "Send each person their own link. It cannot be shown again.",
            *[f"{invited.run} waits for them until {until}."] * invited.awaited,
            *invited.notes,
        ]
    )


async def record(
    run: RunName,
    option: str | None = None,
    /,
    *,
    by: str | None = None,
    on: date | None = None,
    why: str = "",
    dissent: list[str] | None = None,
    json: Json = False,
) -> None:
    """Record who decided what, when and why, and who dissented. With no option, show that.

    To correct it, give it again in full.

    Example: `autodecision record cut-prices H2 --by "The board" --dissent "Controller: Too soon"`

    Parameters
    ----------
    option
        The option that was taken: its id or title, or "none" for another course.
    by
        Who decided. By default, you.
    on
        The day of the decision, as YYYY-MM-DD. By default, today.
    why
        The reasons.
    dissent
        "NAME" or "NAME: their reason". Repeatable.
    """
    client = Client(notify=tell)
    if option is None:
        if by or on or why or dissent:
            raise BadInput(f"Name the option that was taken. See them: autodecision review {run}")
        entry = await client.review(run)
    else:
        against = dict(each.partition(":")[::2] for each in dissent or [])
        entry = await client.record_decision(run, option, by=by, on=on, why=why, dissent=against)
    if json:
        print_json({"run": entry.decision.run, "record": entry.record})
    else:
        say(describe_record(entry) or f"Nothing is recorded yet: autodecision record {run} OPTION")


def describe_record(entry: "JournalEntry") -> str:
    return "\n".join(f"{label}: {text}" for label, text in entry.record_lines)
