"""Checks the answers that a run took against those that its colleagues sent."""

from autodecision.schemas.base import File
from autodecision.schemas.people import CARRIED, CONTRIBUTION, SITTINGS, Sitting
from autodecision.verification.audit import Audit


async def check_people(audit: Audit) -> None:
    """The checks of the decision model, the brief and the paper pool these answers anew."""
    folder, count = audit.folder, 0
    for path in await folder.paths(SITTINGS):
        if path == CARRIED.path:
            audit.not_checked.append(
                "Colleagues' answers to the earlier run are copies, which only their hash covers."
            )
            continue
        for taken in (await folder.load(File(path, Sitting))).answers:
            sent = await folder.find(CONTRIBUTION.at(id=taken.invitation))
            audit.compare(path, taken, sent, f"the answer of {taken.person} gives")
            count += 1
    if count:
        audit.checked.append(f"Colleagues' answers, against those that were sent: {count}")
