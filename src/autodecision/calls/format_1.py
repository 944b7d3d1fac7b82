"""Tells which replies were usable in format 1, whose ledger has no mark of that.

The run's record cannot tell: a bad reply whose repair was cut off looks like one that was used. So
`format_1_replies.json` keeps what each of that format's schemas accepted, and the calls that it
served. It is never changed, but for the name of a class that is renamed. In a shape, "a|b" is a
choice, [X] a list, and [X, null] an X or null.
"""

import json
import re
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, Literal

from pydantic import FiniteFloat, Strict, TypeAdapter, ValidationError, create_model

from autodecision.schemas.models import ModelReply

_CODE_FENCE = re.compile(r"\A```\w*\s|```\Z")
_SCALARS = {
    "text": str,
    "flag": bool,
    "number": FiniteFloat,
    "fraction": float,
    "percent": int | Annotated[FiniteFloat, Strict()],
}


@cache
def format_1_schemas() -> dict[str, Any]:
    """Returns the `calls` and the `shape` of each, by the name of its class."""
    return dict(json.loads(files(__package__).joinpath("format_1_replies.json").read_bytes()))


def fitted_in_format_1(call: str, reply: ModelReply) -> str:
    """Names the schema that the reply fitted, or returns "" if it was unusable."""
    if reply.stop != "complete":
        return ""
    text = reply.text.strip()
    text = text if text[:1] == "{" else _CODE_FENCE.sub("", text)
    for name, schema in format_1_schemas().items():
        if re.fullmatch(schema["calls"], call):
            try:
                _validator(name).validate_json(text)
            except ValidationError:
                continue
            return name
    return ""


@cache
def _validator(name: str) -> TypeAdapter[Any]:
    return TypeAdapter(_type_of(format_1_schemas()[name]["shape"]))


def _type_of(shape: Any) -> Any:
    match shape:
        case dict():
            return create_model("Shape", **{key: _type_of(each) for key, each in shape.items()})
        case [item]:
            return list[_type_of(item)]  # type: ignore[misc]
        case [item, None]:
            return _type_of(item) | None
    return _SCALARS.get(shape) or Literal[tuple(shape.split("|"))]
