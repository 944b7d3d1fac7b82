"""Finds the questions that were put to a run."""

from autodecision.schemas.ask import ANSWER, QUESTIONS, FollowUpAnswer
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
