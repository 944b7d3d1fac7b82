"""The autonomy contract: how hard to push, when to stop and when to ask."""

from typing import Literal

from pydantic import Field

from autodecision.schemas.base import Record, Strict

Effort = Literal["minimal", "balanced", "thorough", "exhaustive"]
Stopping = Literal["criteria-met", "diminishing-returns", "budget", "user-anytime"]
Ask = Literal["forks-only", "every-step", "until-blocked"]
ContractSource = Literal["steer", "flag", "environment", "project", "user", "default"]
LONGEST_STEER = 2000


class ContractLayer(Strict):
    """The fields that one source sets."""

    effort: Effort | None = None
    stopping: Stopping | None = None
    ask: Ask | None = None


class Contract(Record):
    effort: Effort = "balanced"
    stopping: Stopping = "criteria-met"
    ask: Ask = "forks-only"
    sources: dict[str, ContractSource] = {}
    """Where each field came from."""

    @property
    def wrap_up(self) -> bool:
        """A person told the running run to finish with what it has."""
        return self.stopping == "user-anytime" and self.sources.get("stopping") == "steer"


class Steer(Record):
    """The `steer` signal."""

    phrase: str = ""
    fact: str = Field(default="", max_length=LONGEST_STEER)
    direction: str = Field(default="", max_length=LONGEST_STEER)
    steer_id: str = ""
    by: str = "person"

    @property
    def tells(self) -> bool:
        return bool(self.fact.strip() or self.direction.strip())
