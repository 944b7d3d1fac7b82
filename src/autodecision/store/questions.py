"""Finds the questions that were put to a run, and keeps their tags apart."""

from autodecision.schemas.ask import (
    ANSWER,
    QUESTIONS,
    RESERVED_TAG,
    FollowUp,
    FollowUpAnswer,
    ReservedTag,
)
from autodecision.schemas.runs import CONFIG
from autodecision.store.runs import RunFolder


async def question_folders(folder: RunFolder) -> list[RunFolder]:
    """Returns the oldest first. A question may have been deleted, and its name used again."""
    found = {}
    for name in await folder.store.children(folder.key(QUESTIONS)):
        own = RunFolder(folder.store, name)
        if (config := await own.find(CONFIG)) and config.parent == folder.name:
            found[config.created, name] = own
    return [found[key] for key in sorted(found)]


async def stored_answers(folder: RunFolder) -> list[FollowUpAnswer]:
    found = [await each.find(ANSWER) for each in await question_folders(folder)]
    return [each for each in found if each]


async def reserve_tag(folder: RunFolder, tag: str) -> bool:
    """Returns False if this run is a question, and another question to its run has the tag."""
    config = await folder.find(CONFIG)
    if not (config and config.protocol == FollowUp.protocol and config.parent):
        return True
    asked, file = RunFolder(folder.store, config.parent), RESERVED_TAG.at(tag=tag)
    await asked.load(CONFIG)  # From here on, it writes nothing into a run that is being deleted.
    own = ReservedTag(seed=config.seed)
    return await asked.create(file, own) or await asked.load(file) == own
