"""What a caller asks for. Each protocol has a subclass of `Request` beside its other schemas."""

from pathlib import Path
from typing import Annotated, ClassVar, get_args

from pydantic import AfterValidator, Field

from autodecision.schemas.base import Record
from autodecision.schemas.contract import ContractLayer, Effort
from autodecision.schemas.runs import Role

MAX_QUESTION = 10_000
USUAL_TURNS: dict[Effort, int] = dict.fromkeys(get_args(Effort), 1)
"""The look-up turns planned for a call that has the reconciled case, and so needs few."""


def _check_question(text: str) -> str:
    if not text:
        raise ValueError("it is empty")
    if len(text) > MAX_QUESTION:
        raise ValueError(f"it is over the limit of {MAX_QUESTION:,} characters")
    return text


Question = Annotated[str, AfterValidator(_check_question)]


class Request(ContractLayer):
    """What all protocols take. A field that is left out falls back on the settings."""

    protocol: ClassVar[str]
    """The protocol's key in `registry.PROTOCOLS`, which is also its workflow's name."""

    name: str | None = None
    model: list[str] = []
    local: bool = False
    context: list[Path] = []
    search: str | None = None
    max_cost: float | None = Field(default=None, gt=0)
    confidential: bool = False
    """Give the run a neutral name, and keep its text from other runs, webhooks and web search."""
    recall: bool = False
    """Let the text of similar earlier decisions into the run without showing it first."""


class PlannedPhase(Record):
    """A phase's share of the bill, before anything is known."""

    phase: str
    calls: int
    role: Role | None = None
    """With none, the calls are seats, dealt among the models."""
    input_tokens: int = 4000
    output_tokens: int = 1500
    searches: int = 0
    """Searches per call that the model's own service charges for."""
    look_up_turns: dict[Effort, int] = {}
    """How many turns of look-ups to allow for in each call, by effort."""
    further_calls: int = 0
    """The most calls like it that look-ups may add to each, where a search is itself a call."""


class PreviewedPhase(Record):
    phase: str
    calls: int
    models: list[str]


class Preview(Record):
    """What `--dry-run` prints. The costs are null when a price is unknown."""

    protocol: str
    phases: list[PreviewedPhase]
    calls: int
    look_up_turns: int = 0
    """How many the high end of the cost allows for, beside the calls."""
    models: list[str]
    search: str
    cost_expected_usd: float | None = None
    """The planned calls at list prices. Long thinking comes on top."""
    cost_low_usd: float | None
    """With short replies, and most prompts read from the provider's cache."""
    cost_high_usd: float | None
    """With long replies and repairs, and all the room for thinking and look-ups used."""
    max_cost_usd: float
