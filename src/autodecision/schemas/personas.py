"""Who sits on a council, and what a kind of decision asks about."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from autodecision.schemas.base import Strict

MAX_PERSONAS = 12

Tilt = Literal[
    "balanced", "enterprise-value", "moat", "capital-efficiency", "time-to-market", "risk"
]


def _check_id(persona_id: str) -> str:
    # It names a file and stands in tags.
    if not re.fullmatch(r"[^\W_][\w-]{0,39}", persona_id):
        raise ValueError("a persona's id is up to 40 letters, digits, '-' and '_'")
    return persona_id.lower()


class Persona(Strict):
    id: Annotated[str, AfterValidator(_check_id)]
    name: str = Field(min_length=1, max_length=80)
    pursues: str = Field(min_length=1, max_length=1000)
    misses: str = Field(default="", max_length=1000)
    must_answer: str = Field(default="", max_length=1000)


def persona_named(name: str, pursues: str) -> Persona:
    """Returns a persona whose id is made from its name. Raises `ValueError` if it cannot be."""
    return Persona(id="-".join(re.findall(r"[^\W_]+", name))[:40], name=name, pursues=pursues)


class Template(Strict):
    name: str
    sub_questions: list[str] = []
    constraints: list[str] = []
    searches: list[str] = []
    watch: list[str] = []
    """Assumptions that decisions of this kind tend to rest on."""
    persona_notes: dict[str, str] = {}
