"""Makes a protocol's form from its request's own fields, and the request from what was typed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from autodecision.errors import BadInput
from autodecision.prompts.library import template_names
from autodecision.providers.search.choice import WEB_SERVICES
from autodecision.schemas.backtest import JOURNAL
from autodecision.schemas.requests import Request
from autodecision.settings import Settings
from autodecision.web.wording import CHOICES, FIELDS

Kind = Literal[
    "line", "text", "number", "one", "several", "flag", "lines", "pairs", "file", "files"
]
Typed = Mapping[str, Sequence[str]]

_ON_THE_SERVER = {"project", "repository", "no_repository", "diff", "out", "force"}
"""These name a folder of the machine, which a browser may not do."""
_SAME_AS_MODEL = {"claude_model", "codex_model"}
_NOT_FOR = {"backtest": {"context", "search", "recall"}, "ask": {"context", "search", "recall"}}
_NOT_FOR |= {"consensus": {"search", "recall"}}
_FIRST = {"context", "change", "pins", "forecasters", "quick"}
"""Shown beside the required fields. The rest are folded away."""
_KINDS: dict[str, Kind] = dict.fromkeys(("question", "topic", "action", "brief", "change"), "text")
_KINDS |= {"path": "file", "template": "one", "search": "one"}
_TABLES = {"file", "path"}
NAMED_IN_ROWS = "row_documents"
_READS_REPOSITORY = "read_repository"


@dataclass(frozen=True)
class FormField:
    name: str
    kind: Kind
    label: str
    hint: str = ""
    required: bool = False
    first: bool = False
    options: Sequence[tuple[str, str]] = ()
    default: Sequence[str] = ()

    @property
    def is_upload(self) -> bool:
        return self.kind in ("file", "files")


class FieldMistake(BadInput):
    """What was typed into one field cannot be used."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


def form_fields(request: type[Request], settings: Settings) -> list[FormField]:
    """Returns the request's own fields, and then those that all protocols share."""
    fields = list(_fields(request, settings))
    return sorted(fields, key=lambda each: each.name in Request.model_fields)


def repository_fields(request: type[Request], repository: Path) -> list[FormField]:
    """Returns the fields with which the home's owner lets a run read this repository."""
    if "no_repository" not in request.model_fields:
        return []
    label = f"Let the models read the repository {repository.name}"
    hint = "Any file that git tracks there can be sent to them."
    fields = [FormField(_READS_REPOSITORY, "flag", label, hint, first=True)]
    if "diff" in request.model_fields:
        fields.append(FormField("diff", "line", *FIELDS["diff"], first=True))
    return fields


def _fields(request: type[Request], settings: Settings) -> Iterator[FormField]:
    schema = request.model_json_schema()
    left_out = _ON_THE_SERVER | _SAME_AS_MODEL | _NOT_FOR.get(request.protocol, set())
    closed_lists = {"template": template_names(settings.home), "search": ["none", *WEB_SERVICES]}
    for name, described in schema["properties"].items():
        if name in left_out:
            continue
        shape = described.get("anyOf", [described])[0]
        kind, required = _KINDS.get(name) or _kind_of(shape), name in schema.get("required", ())
        label, hint = _words(request.protocol, name, described.get("description", ""))
        allowed = closed_lists.get(name) or shape.get("items", shape).get("enum", ())
        options = [(each, CHOICES.get(name, {}).get(each, _spoken(each))) for each in allowed]
        default = described.get("default")
        if kind == "one" and default is None:
            options.insert(0, ("", CHOICES.get(name, {}).get("", "As usual")))
        defaults = default if isinstance(default, list) else [default] if default else []
        field = FormField(name, kind, label, hint, required, required or name in _FIRST, options)
        # A backtest without a file takes the journal.
        yield replace(field, required=required and name != "path", default=[*map(str, defaults)])
        if name in _TABLES:
            yield FormField(NAMED_IN_ROWS, "files", *FIELDS[NAMED_IN_ROWS])


def _kind_of(shape: Mapping[str, Any]) -> Kind:
    item = shape.get("items", shape)
    many = item is not shape
    if item.get("format") == "path":
        return "files" if many else "file"
    if "enum" in item:
        return "several" if many else "one"
    by_type: dict[str, Kind] = {"array": "lines", "object": "pairs", "boolean": "flag"}
    by_type |= {"integer": "number", "number": "number"}
    return by_type.get(shape.get("type", ""), "line")


def _words(protocol: str, name: str, described: str) -> tuple[str, str]:
    return FIELDS.get(f"{protocol}.{name}") or FIELDS.get(name) or (_spoken(name), described)


def _spoken(name: str) -> str:
    return name.replace("_", " ").replace("-", " ").capitalize()


def request_from(
    request: type[Request],
    fields: Sequence[FormField],
    typed: Typed,
    uploads: Mapping[str, Sequence[Path]],
    folder: Path,
    repository: Path | None,
) -> Request:
    """Raises `FieldMistake` or Pydantic's `ValidationError`. Every file is one in `folder`."""
    given: dict[str, Any] = {"no_repository": True, "path": JOURNAL}
    for field in fields:
        paths = [str(each) for each in uploads.get(field.name, ())]
        if field.is_upload:
            value: Any = paths if field.kind == "files" else next(iter(paths), None)
        else:
            value = _value(field, typed.get(field.name, ()))
        if field.required and not value:
            raise FieldMistake(field.name, "This is needed.")
        if field.kind == "text" and request.model_fields[field.name].annotation is Path:
            (written := folder / "typed" / f"{field.name}.md").parent.mkdir(exist_ok=True)
            written.write_text(value, encoding="utf-8")
            value = written
        if value or field.kind == "several":
            given[field.name] = value
    if given.get(_READS_REPOSITORY):
        given |= {"no_repository": False, "repository": repository, "project": repository}
    elif given.get("diff"):
        given["repository"] = repository
    return request.model_validate({k: v for k, v in given.items() if k in request.model_fields})


def _value(field: FormField, typed: Sequence[str]) -> object:
    allowed = dict(field.options)
    if field.kind in ("one", "several") and not set(typed) <= allowed.keys():
        raise FieldMistake(field.name, "Choose from the list.")
    text = typed[0].strip() if typed else ""
    match field.kind:
        case "several":
            return list(typed)
        case "flag":
            return bool(text)
        case "lines":
            return lines_of(text)
        case "pairs":
            if bare := [line for line in lines_of(text) if "=" not in line]:
                raise FieldMistake(field.name, f"Write “{bare[0]}” as NAME=VALUE.")
            pairs = (line.partition("=") for line in lines_of(text))
            return {name.strip(): value.strip() for name, _, value in pairs}
    return text


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
