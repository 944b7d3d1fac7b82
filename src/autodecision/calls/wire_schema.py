"""The JSON schema that is sent for a reply: no references, bounds spelled out, enums filled in."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from autodecision.schemas.replies import Reply

Schema = dict[str, Any]
Choices = Mapping[str, Sequence[str]]


def wire_schema(reply: type[Reply], choices: Choices, *, tight: bool) -> Schema:
    """Returns the schema, titled with the reply's class. Its parts are shared: change none."""
    return _with_choices(_without_choices(reply, tight), choices)


@cache
def _without_choices(reply: type[Reply], tight: bool) -> Schema:
    schema = reply.model_json_schema()
    definitions = schema.pop("$defs", {})
    schema.pop("description", None)
    return _inline(schema, definitions, tight) | {"title": reply.__name__}


def _inline(node: Schema, definitions: Schema, tight: bool) -> Schema:
    if "$ref" in node:
        target = definitions[node["$ref"].rpartition("/")[2]]
        node = {key: value for key, value in target.items() if key != "description"} | node
    node = {key: value for key, value in node.items() if key not in ("$ref", "title", "default")}
    if "properties" in node:
        fields = node["properties"].items()
        node["properties"] = {name: _inline(field, definitions, tight) for name, field in fields}
        node |= {"required": list(node["properties"]), "additionalProperties": False}
    if "items" in node:
        node["items"] = _inline(node["items"], definitions, tight)
    if "anyOf" in node:
        node["anyOf"] = [_inline(each, definitions, tight) for each in node["anyOf"]]
    if bounds := node.pop("x-items", None):
        least, most = bounds[2:] if tight else bounds[:2]
        node |= {"minItems": min(least, most), "maxItems": most}
    if ends := node.pop("x-range", None):
        node["minimum"], node["maximum"] = ends[2:] if tight else ends[:2]
    if most_characters := node.pop("x-length", None):
        pattern = node.pop("x-shape")
        node |= {"pattern": pattern} if tight else {"maxLength": most_characters}
    return node


def _with_choices(node: Schema, choices: Choices) -> Schema:
    if "x-choices" in node:
        rest = {key: value for key, value in node.items() if key != "x-choices"}
        return rest | {"enum": list(dict.fromkeys(choices[node["x-choices"]])) or ["none"]}
    if "properties" in node:
        fields = node["properties"].items()
        return node | {"properties": {name: _with_choices(each, choices) for name, each in fields}}
    if "items" in node:
        kind = node["items"].get("x-choices")
        must_be_empty = {"minItems": 0, "maxItems": 0} if kind and not choices[kind] else {}
        return node | must_be_empty | {"items": _with_choices(node["items"], choices)}
    if "anyOf" in node:
        return node | {"anyOf": [_with_choices(each, choices) for each in node["anyOf"]]}
    return node
