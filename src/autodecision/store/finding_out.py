"""Reads what a run has sought, asked and been told."""

from autodecision.schemas.base import File
from autodecision.schemas.loop.finding_out import ANSWERED, ASKING, SOUGHT, TELLING, Round, Telling
from autodecision.store.runs import RunFolder


async def load_round(folder: RunFolder, iteration: int) -> Round:
    asking = await folder.find(ASKING.at(iteration=iteration))
    return Round(
        iteration=iteration,
        sought=await folder.find(SOUGHT.at(iteration=iteration)),
        asking=asking,
        answered=await folder.find(ANSWERED.at(iteration=iteration)) if asking else None,
    )


async def load_rounds(folder: RunFolder, last: int) -> list[Round]:
    """Loads the rounds up to the one after this iteration, but for those that hold nothing."""
    rounds = [await load_round(folder, number) for number in range(1, last + 1)]
    return [e for e in rounds if e.findings or e.answered or (e.asking and e.asking.queries)]


async def load_tellings(folder: RunFolder) -> list[Telling]:
    """Loads what steers have told the run, the earliest first."""
    paths = sorted(await folder.paths(TELLING.path.partition("/")[0]))
    return [await folder.load(File(path, Telling)) for path in paths]


async def load_directions(folder: RunFolder) -> list[str]:
    return [each.direction for each in await load_tellings(folder) if each.direction]
