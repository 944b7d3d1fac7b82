"""Who is signed in, who may see a run, and what each person has spent."""

from datetime import datetime

from autodecision.schemas.base import Stored


class Token(Stored):
    """What a sign-in link or a session's cookie stands for."""

    expires: datetime
    person: str | None = None
    """None is the home's owner."""
    origin: str | None = None
    """The only address at which a session counts."""
    once: bool = False
