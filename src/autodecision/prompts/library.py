"""The personas and decision templates that ship, and those that users add in their home."""

import json
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from autodecision.decoding import read_text
from autodecision.errors import BadInput, not_one_of
from autodecision.schemas.base import RecordT, describe
from autodecision.schemas.personas import MAX_PERSONAS, Persona, Template

_SHIPPED = Path(__file__).parent
_COUNCIL = ("optimist", "pessimist", "competitor", "regulator", "customer")
_SUFFIXES = (".toml", ".yaml", ".yml", ".json")
_LARGEST_FILE = 2**16


def load_personas(home: Path) -> list[Persona]:
    """Returns the five, then those in `HOME/personas`. One with a shipped id takes that seat."""
    own = [load_record(path, Persona, "id") for path in _files(home / "personas").values()]
    council = {persona.id: persona for persona in (*_shipped_personas(), *own)}
    if len(council) > MAX_PERSONAS:
        raise BadInput(
            f"With those in {home / 'personas'} there are {len(council)} personas;"
            f" the limit is {MAX_PERSONAS}."
        )
    return list(council.values())


def load_template(name_or_file: str | Path, home: Path) -> Template:
    """Loads a template from a file, or by name: from `HOME/templates`, or else a shipped one."""
    path = Path(name_or_file)
    if is_file_name(path):
        return load_record(path.expanduser(), Template, "name")
    known = _templates(home)
    if path.name not in known:
        raise not_one_of("template", str(name_or_file), sorted(known))
    return load_record(known[path.name], Template, "name")


def is_file_name(template: str | Path) -> bool:
    path = Path(template)
    return path.suffix.lower() in _SUFFIXES or len(path.parts) > 1


def template_names(home: Path) -> list[str]:
    return sorted(_templates(home))


def _templates(home: Path) -> dict[str, Path]:
    return _files(_SHIPPED / "templates") | _files(home / "templates")


@cache
def _shipped_personas() -> list[Persona]:
    return [load_record(_SHIPPED / "personas" / f"{name}.toml", Persona, "id") for name in _COUNCIL]


def _files(folder: Path) -> dict[str, Path]:
    paths = sorted(folder.glob("[!.]*"))
    return {path.stem: path for path in paths if path.suffix.lower() in _SUFFIXES}


def load_record(path: Path, schema: type[RecordT], named_by: str = "") -> RecordT:
    """Loads a file in TOML, JSON or YAML. The field `named_by` defaults to the file's name."""
    fields = _parse(path)
    if not isinstance(fields, dict) or not fields:
        raise BadInput(f"{path} holds no fields of a {schema.__name__.lower()}.")
    try:
        return schema.model_validate(({named_by: path.stem} if named_by else {}) | fields)
    except ValidationError as error:
        raise BadInput(f"{path} is not a {schema.__name__.lower()}: {describe(error)}.") from None


def _parse(path: Path) -> Any:
    text, suffix = read_text(path, _LARGEST_FILE), path.suffix.lower()
    try:
        return {".toml": tomllib.loads, ".json": json.loads}.get(suffix, _parse_yaml)(text)
    except (ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise BadInput(f"{path} is not valid {suffix[1:].upper()}: {cause}.") from None


def _parse_yaml(text: str) -> Any:
    import yaml

    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError(error) from None
