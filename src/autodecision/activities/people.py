"""Finds out whom a run still waits for, and takes the answers that are there."""

from autodecision.activities.runtime import StepContext, implements
from autodecision.schemas.base import Stored
from autodecision.schemas.loop.steps import ATTACK_THE_REST, DECIDE, SIMULATE
from autodecision.schemas.model_results import MODEL_RESULT
from autodecision.schemas.people import (
    HEAR_PEOPLE,
    INPUTS_SETTLED,
    LOOK_FOR_PEOPLE,
    SITTING,
    Awaited,
    Heard,
    Moment,
    Sitting,
)
from autodecision.schemas.steps import place_of
from autodecision.store.people import load_heard, load_invitations, load_unheard


@implements(LOOK_FOR_PEOPLE)
async def look_for_people(step: StepContext, moment: Moment) -> Awaited:
    if not (invitations := await load_invitations(step.folder)):
        return Awaited()
    ids = [each.id for each, _ in invitations]
    if await _is_past(step):
        return Awaited(invitations=ids)
    await step.folder.create(INPUTS_SETTLED, Stored())
    given_up = (await load_heard(step.folder)).invited
    awaited = [
        each
        for each, answer in invitations
        if not (answer or each.withdrawn or each.id in given_up) and each.deadline > moment.now
    ]
    deadlines = [each.deadline for each in awaited]
    return Awaited(
        invitations=ids,
        people=[each.person for each in awaited],
        first_deadline=min(deadlines, default=None),
        last_deadline=max(deadlines, default=None),
    )


@implements(HEAR_PEOPLE)
async def hear_people(step: StepContext, looked: Awaited) -> Heard:
    folder, file = step.folder, SITTING.at(iteration=step.iteration)
    if not await _is_past(step):
        known, answers = (await load_heard(folder)).invited, await load_unheard(folder)
        # One that was made after the last look has not been waited for.
        invited = {
            each.id: each.person
            for each, _ in await load_invitations(folder)
            if not (each.withdrawn or each.id in known) and each.id in looked.invitations
        }
        if invited or answers:
            await folder.create(file, Sitting(invited=invited, answers=answers))
    sitting = await folder.find(file)
    return Heard(answers=len(sitting.answers) if sitting else 0)


async def _is_past(step: StepContext) -> bool:
    """Says if the run has gone beyond this point before, so that its replies rest on that."""
    folder, after = step.folder, step.iteration
    if await folder.find(SITTING.at(iteration=after)):
        return True
    later = [DECIDE.name, ATTACK_THE_REST.name]
    if after:
        later.append(place_of(SIMULATE.name, after + 1))
    elif await folder.find(MODEL_RESULT):
        return True
    calls = await folder.paths("calls")
    return any(path.removeprefix("calls/").startswith(tuple(later)) for path in calls)
