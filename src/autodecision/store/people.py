"""Stores invitations and colleagues' answers. Of a link, only a hash is kept."""

import hashlib
import secrets
from datetime import datetime

from autodecision.schemas.base import File
from autodecision.schemas.people import (
    CARRIED,
    CONTRIBUTION,
    INVITATION,
    INVITATIONS,
    SITTING,
    SITTINGS,
    Contribution,
    Invitation,
    Sitting,
)
from autodecision.store.base import Store
from autodecision.store.runs import RunFolder

LINKS = "invitation-links"
"""Holds a run's name under each live link's hash. No export has it, so none lets anyone in."""


async def add_invitation(
    folder: RunFolder, person: str, by: str, now: datetime, deadline: datetime
) -> str:
    """Stores an invitation, and returns its link's token."""
    token = secrets.token_urlsafe(32)
    made = Invitation(id=_hash(token), person=person, by=by, created=now, deadline=deadline)
    # In this order, a crash leaves no run waiting for a link that leads nowhere.
    await folder.store.put(f"{LINKS}/{made.id}", folder.name.encode())
    await folder.save(INVITATION.at(id=made.id), made)
    return token


async def find_invitation(store: Store, token: str) -> tuple[RunFolder, Invitation] | None:
    """Returns None for a token that is unknown or withdrawn."""
    if not (name := await store.get(f"{LINKS}/{_hash(token)}")):
        return None
    folder = RunFolder(store, name.decode())
    found = await folder.find(INVITATION.at(id=_hash(token)))
    return (folder, found) if found and not found.withdrawn else None


async def withdraw(folder: RunFolder, invitation: Invitation, now: datetime) -> None:
    ended = invitation.model_copy(update={"withdrawn": now})
    await folder.save(INVITATION.at(id=invitation.id), ended)
    await folder.store.delete(f"{LINKS}/{invitation.id}")


async def load_invitations(folder: RunFolder) -> list[tuple[Invitation, Contribution | None]]:
    """Loads all invitations with their answers, the oldest first."""
    paths = [path for path in await folder.paths(INVITATIONS) if path.count("/") == 1]
    found = [await folder.load(File(path, Invitation)) for path in paths]
    found.sort(key=lambda each: (each.created, each.person))
    return [(each, await folder.find(CONTRIBUTION.at(id=each.id))) for each in found]


async def load_heard(folder: RunFolder, last: int | None = None) -> Sitting:
    """Joins the sittings up to the one after this iteration. A person's latest answer counts."""
    paths = sorted(await folder.paths(SITTINGS), key=lambda path: (path != CARRIED.path, path))
    if last is not None:
        wanted = {CARRIED.path, *(SITTING.at(iteration=n).path for n in range(last + 1))}
        paths = [path for path in paths if path in wanted]
    return joined([await folder.load(File(path, Sitting)) for path in paths])


def joined(sittings: list[Sitting]) -> Sitting:
    latest = {one.person.casefold(): one for each in sittings for one in each.answers}
    invited = {id: person for each in sittings for id, person in each.invited.items()}
    return Sitting(invited=invited, answers=list(latest.values()))


async def load_unheard(folder: RunFolder) -> list[Contribution]:
    """Loads the answers to live invitations that no sitting of the run has taken."""
    taken = await taken_ids(folder)
    return [
        answer
        for invitation, answer in await load_invitations(folder)
        if answer and not invitation.withdrawn and invitation.id not in taken
    ]


async def taken_ids(folder: RunFolder) -> set[str]:
    sittings = [await folder.load(File(path, Sitting)) for path in await folder.paths(SITTINGS)]
    return {answer.invitation for each in sittings for answer in each.answers}


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
