"""Building blocks for the replies that models fill in.

Any reply that fits its schema must be usable, and not every service enforces bounds. So bounds
here are requests to the model, and validation clamps or cuts instead of refusing.

    class Verdict(Reply):
        reasons: Annotated[list[Sentence], items(1, 3)]
        hypothesis: Annotated[str, one_of("hypothesis")]
        probability: Percent

A model whose profile has `needs_tight_schema` gets lower bounds, and patterns for its texts.

Give no field a default, and end the model of an array's item with a short field.

Claude may refuse a schema with a field named `reasoning`, `thinking` or `trace`. A field that is
stored under such a name needs an `alias`, which is the name that models see.
"""

import math
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from autodecision.schemas import shapes
from autodecision.schemas.base import Record


class Reply(Record):
    """What a model is asked to write. Field descriptions are sent; docstrings are not."""

    model_config = ConfigDict(allow_inf_nan=False, str_strip_whitespace=True, validate_by_name=True)


def one_of(kind: str) -> Any:
    """A reference, sent as an enum of the `choices[kind]` that the call supplies.

    With no choices, an array of such references is sent as one that must stay empty and a lone
    reference as "none". Code must still drop a reference that it does not know.
    """
    return Field(json_schema_extra={"x-choices": kind})


def items(least: int, most: int, *, tight: int | None = None, filled: bool = False) -> Any:
    """Bounds a list's length. `tight` is the most in a tight schema (default: `least` or 1).

    With `filled` it is the least there too, since a small model writes as little as it may.
    """
    tight = max(least, 1) if tight is None else tight
    return Field(json_schema_extra={"x-items": [least, most, tight if filled else least, tight]})


def length(most: int) -> Any:
    """Bounds a text's length in characters. A tight schema has its `shape` instead."""
    return Field(json_schema_extra={"x-length": most})


def shape(pattern: str) -> Any:
    """Names the pattern from `shapes` that a text must match in a tight schema."""
    return Field(json_schema_extra={"x-shape": pattern})


def _plain(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _one_line(text: str) -> str:
    return text if text.isprintable() else _plain(text)


def _paragraphs(text: str) -> str:
    return "\n".join(map(_one_line, text.splitlines()))


def _clamp_percent(value: object) -> object:
    if isinstance(value, float) and math.isfinite(value):
        # Some models write 0.7 for 70% whatever they are told.
        value = round(value * 100 if 0 < value < 1 else value)
    return min(100, max(0, value)) if isinstance(value, int) else value


Label = Annotated[str, AfterValidator(_one_line), length(80), shape(shapes.PHRASE)]
Sentence = Annotated[str, AfterValidator(_one_line), length(300), shape(shapes.SENTENCE)]
Paragraph = Annotated[str, AfterValidator(_paragraphs), length(1500), shape(shapes.TWO_SENTENCES)]
# A tight schema asks for 5 to 95, since a small model that may write 0 writes nothing else.
Percent = Annotated[
    int, BeforeValidator(_clamp_percent), Field(json_schema_extra={"x-range": [0, 100, 5, 95]})
]
