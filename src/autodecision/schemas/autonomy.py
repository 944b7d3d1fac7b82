"""Changes to the autonomy contract."""

from autodecision.schemas.base import Record
from autodecision.schemas.contract import Contract


class ContractChange(Record):
    before: Contract
    after: Contract


class Steered(ContractChange):
    """What a steer did. It holds none of the steer's words, since anyone may query it."""

    told: list[str] = []
    """What becomes of its fact and its direction."""
    refusal: str = ""
    """Why the run took no part of it."""


class DefaultsChange(ContractChange):
    """What saving or clearing defaults does to the runs that start from now on."""

    file: str
    changes_file: bool
