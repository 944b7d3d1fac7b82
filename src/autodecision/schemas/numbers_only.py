"""A revision of the numbers alone: the paper is issued again, and no council sits."""

from typing import Literal

from pydantic import Field

from autodecision.schemas.base import File, Record, Stored, is_empty
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.loop.scrutiny import Level
from autodecision.schemas.model_results import Evaluation, ModelResult
from autodecision.schemas.people import Contribution

Fit = Literal["fits", "ruled-out", "overtaken", "no-view"]
"""What new numbers make of the council's choice. With `no-view` it had recommended nothing."""
EARLIER = "earlier."
"""What begins the key of a figure of the run that was revised."""


class CouncilView(Record):
    """What was recommended when a council last sat, and on which numbers."""

    run: str
    option: str | None
    confidence: Level
    evaluation: Evaluation


class NewNumbers(Stored):
    parent: str
    before: ModelResult
    """The parent's."""
    settings: dict[str, float | str] = {}
    own: DecisionModel | None = None
    late: list[Contribution] = Field(default=[], exclude_if=is_empty)
    """Colleagues' answers that the parent did not have."""
    council: CouncilView
    advice: str = ""
    """The parent's paper, or else its brief's advice, for the writer."""


NEW_NUMBERS = File("revision/new-numbers.json", NewNumbers)
