"""What a look-up tool is. Its guide for models is `prompts/texts/look-ups/NAME.md`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from autodecision.activities.runtime import StepContext
from autodecision.schemas.evidence import Fact, Source
from autodecision.schemas.look_ups import LookUp

LOOKED_UP_RANK = 100
"""When facts outgrow a prompt, a looked-up one gives way to those that were picked as decisive."""


class Refused(Exception):
    """The look-up was not done. The model is shown the message, and the run goes on."""


class Held(Refused):
    """The look-up would leave the machine, and needs a person's approval."""


@dataclass(frozen=True)
class Found:
    facts: Sequence[Fact] = ()
    """Without tags."""
    sources: Sequence[Source] = ()
    """Those that the facts quote."""
    text: str = ""
    """What the model is shown besides the facts."""


async def _always(_: StepContext) -> str | None:
    return ""


@dataclass(frozen=True)
class Tool:
    name: str
    run: Callable[[StepContext, LookUp, Sequence[Fact]], Awaitable[Found]]
    """Takes the facts that the model knows so far. Raises `Refused`."""
    offer: Callable[[StepContext], Awaitable[str | None]] = _always
    """Returns what its guide shows as `tool_detail`, or None if this run has no use for it."""
