"""Who is signed in, who may see a run, and what each person has spent."""

from datetime import datetime

from autodecision.schemas.base import Record, Stored
from autodecision.schemas.models import Spend

HOME_OWNER = "owner"
"""The account of the person whose home it is. Every other account is an email address."""


class Token(Stored):
    """What a sign-in link or a session's cookie stands for."""

    expires: datetime
    person: str | None = None
    """None is the home's owner."""
    issuer: str | None = None
    """The provider that vouched for the person."""
    origin: str | None = None
    """The only address at which a session counts."""
    once: bool = False


class Share(Stored):
    """Lets one person into a run."""

    person: str
    by: str
    at: datetime


class Sharing(Record):
    """Who has a run."""

    run: str
    owner: str
    started_by: str
    shared_with: list[Share]


class PastSpend(Stored):
    """What a deleted run cost. It holds neither the run's name nor its text."""

    owner: str
    by_month: dict[str, Spend]


class MonthlySpend(Record):
    """One person's month, in UTC."""

    month: str
    person: str
    runs: int = 0
    spent: Spend = Spend()
    held_usd: float = 0
    """What their unfinished runs may still spend. It counts in the present month."""
    cap_usd: float | None = None
