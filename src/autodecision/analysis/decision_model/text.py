"""Reads and writes a decision model as YAML or JSON, as people save them."""

import json
import re
from collections.abc import Iterable
from typing import Any

import yaml
from pydantic import ValidationError

from autodecision.errors import BadInput
from autodecision.schemas.base import describe
from autodecision.schemas.decision_model import DecisionModel

_MOST_VALUES = 200_000
_MOST_DEPTH = 16
_MAY_BE_EMPTY = {"name", "unit", "goal", "inputs", "derived", "labels", "about", "source"}
_MAY_BE_EMPTY |= {"series", "measures", "descriptions", "period_labels", "ruled_out"}
_PYDANTIC_MARKS = re.compile(r"\.\[(?:key|formula|mapping)\]")
_HINTS = {
    r"'\t'": " Indent with spaces.",
    "not allowed here": " Put text that holds a colon in quotes.",
    "cannot start": " Put text that starts with such a sign in quotes.",
}
_BARE = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z]\w*", re.IGNORECASE | re.ASCII)


def read_model(text: str) -> DecisionModel:
    text = text.replace("\xa0", " ")  # Text that is copied from a web page has no-break spaces.
    try:
        try:
            document = json.loads(text, object_pairs_hook=_mapping)
        except ValueError:
            root = yaml.compose(text, Loader=yaml.BaseLoader)
            document = root and _PlainReader().read(root, 0)
    except yaml.YAMLError as error:
        raise BadInput(_complaint(error)) from None
    except RecursionError:
        raise BadInput("it is nested too deeply to be a model.") from None
    return checked_model(document)


def checked_model(document: object) -> DecisionModel:
    if not isinstance(document, dict):
        raise BadInput("this is no decision model: one has `inputs` and `options`.")
    try:
        return DecisionModel.model_validate(document)
    except ValidationError as error:
        message = describe(error).replace("Extra inputs are not permitted", "unknown field")
        raise BadInput(f"{' '.join(_PYDANTIC_MARKS.sub('', message).split())}.") from None


def write_model(model: DecisionModel) -> str:
    document = {"format": model.format, "goal": model.goal} | model.model_dump(
        exclude_defaults=True
    )
    lines = []
    for key in filter(document.__contains__, DecisionModel.model_fields):
        if isinstance(section := document[key], dict):
            lines += [f"{key}:", *(f"  {_flow(name)}: {_flow(v)}" for name, v in section.items())]
        else:
            lines.append(f"{key}: {_flow(section)}")
    return "\n".join(lines) + "\n"


def _flow(value: object) -> str:
    """Writes YAML on one line, as people write a model. PyYAML's dumper is slow for every run."""
    match value:
        case dict():
            return (
                "{" + ", ".join(f"{_flow(key)}: {_flow(each)}" for key, each in value.items()) + "}"
            )
        case list():
            return f"[{', '.join(map(_flow, value))}]"
        case str() if _BARE.fullmatch(value):
            return value
        case str():
            quoted = json.dumps(value, ensure_ascii=False)
            return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)
    # To YAML 1.1, 1e-05 is text.
    return repr(value) if "." in repr(value) else repr(value).replace("e", ".0e")


def _mapping(pairs: Iterable[tuple[str, Any]], where: str = "") -> dict[str, Any]:
    """Refuses a repeated key. A key with nothing after it counts as left out."""
    mapping = {}
    for key, value in pairs:
        if key.strip() in mapping:
            raise BadInput(f"{key!r} is given twice{where}.")
        mapping[key.strip()] = value
    return {
        key: value
        for key, value in mapping.items()
        if value is not None or key not in _MAY_BE_EMPTY
    }


class _PlainReader:
    """Leaves every scalar as text: YAML's own guesses make `no` false and `010` eight."""

    def __init__(self) -> None:
        self._values = 0

    def read(self, node: yaml.Node, depth: int) -> Any:
        self._values += 1
        if self._values > _MOST_VALUES or depth > _MOST_DEPTH:
            raise BadInput("it is too large or too deep, with its aliases spelled out.")
        if isinstance(node, yaml.SequenceNode):
            return [self.read(each, depth + 1) for each in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._read_mapping(node, depth)
        return None if node.value in ("", "~", "null") else node.value

    def _read_mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        if odd := [key for key, _ in node.value if not isinstance(key, yaml.ScalarNode)]:
            raise BadInput(f"line {odd[0].start_mark.line + 1}: a key must be plain text.")
        pairs = [(key.value, self.read(value, depth + 1)) for key, value in node.value]
        mapping = _mapping(pairs, f" in the part that starts at line {node.start_mark.line + 1}")
        # `source: [G1]` is a list to YAML and a tag to people.
        if isinstance(tags := mapping.get("source"), list):
            mapping["source"] = ", ".join(map(str, tags))
        return mapping.pop("<<") | mapping if isinstance(mapping.get("<<"), dict) else mapping


def _complaint(error: yaml.YAMLError) -> str:
    if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        return f"it is not YAML or JSON: {' '.join(str(error).split())}."
    mark, problem = error.problem_mark, error.problem or ""
    hint = next((hint for sign, hint in _HINTS.items() if sign in problem), "")
    return f"line {mark.line + 1}, column {mark.column + 1}: {problem}.{hint}"
