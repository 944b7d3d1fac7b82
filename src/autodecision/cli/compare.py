"""`compare`: two courses, or two finished runs, in one table."""

from autodecision.cli.flags import RunFlags
from autodecision.cli.launch import launch
from autodecision.cli.loop import Private, Template, Tilt
from autodecision.errors import BadInput
from autodecision.schemas.compare import SIDES, Compare

_BETWEEN = ("vs", "vs.", "versus")


async def compare(
    *sides: str,
    existing: bool = False,
    question: str | None = None,
    template: Template = None,
    tilt: Tilt = None,
    private: Private = False,
    flags: RunFlags = RunFlags(),
) -> int:
    """Set two options side by side, after a quick run of each on the same evidence.

    Example: autodecision compare "Cut prices by 20%" vs "Add a free plan"

    Parameters
    ----------
    sides
        "A" vs "B", each in quotes.
    existing
        The two sides are the names of finished runs. You pay only for weighing them.
    question
        What the choice is for, if the two options do not say.
    """
    named = [each for each in sides if each.casefold() not in _BETWEEN]
    if len(named) != len(SIDES):
        raise BadInput(
            'Give two sides, each in quotes: compare "A" vs "B", or compare --existing RUN RUN.'
        )
    return await launch(
        Compare,
        flags,
        first=named[0],
        second=named[1],
        existing=existing,
        question=question,
        template=template,
        tilt=tilt,
        private=private,
    )
