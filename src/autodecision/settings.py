"""Flags, variables and files, resolved into one typed object."""

import difflib
import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import (
    Field,
    HttpUrl,
    PositiveInt,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from autodecision.decoding import read_text
from autodecision.errors import BadInput
from autodecision.schemas.base import Strict, describe
from autodecision.schemas.contract import Ask, ContractSource, Effort, Stopping
from autodecision.schemas.models import ModelFacts, ProviderName
from autodecision.schemas.runs import Role, Thresholds, TribunalMode

PREFIX = "AUTODECISION_"
PROJECT_FILE = ".autodecision.toml"
USER_FILE = "config.toml"

# A project's file comes with a clone, from anyone. It may shape a decision, choose among the
# services that the user has set up, and set the budget. It may not name an address or a folder,
# or say what a model costs.
PROJECT_KEYS = frozenset(
    {
        *("model", "roles", "seats", "search", "max_cost", "max_unpriced_tokens", "judge"),
        *("effort", "stopping", "ask", "tribunal", "tribunal_seconds", "gate_timeout_seconds"),
        *("attempts", "call_timeout_seconds", "outage_seconds", "tribunal_rules"),
        "read_repository",
    }
)


class Settings(Strict):
    """Each field is also a variable: `max_cost` is `AUTODECISION_MAX_COST`."""

    home: Path
    sources: dict[str, ContractSource] = Field(default={}, repr=False)
    """Where each value that is not a default came from."""

    model: list[str] = []
    roles: dict[Role, str] = {}
    seats: dict[str, str] = {}
    catalog: dict[str, ModelFacts] = {}
    search: str = "auto"
    approve_queries: bool = False
    """Send the web queries of calls that have seen documents, without asking at a gate."""
    read_repository: bool = True
    """Let the models of a consensus, a debate or a tribunal's review read the tracked files."""
    max_cost: float = Field(default=5, gt=0)
    max_unpriced_tokens: int = Field(default=1_000_000, gt=0)
    judge: Thresholds = Thresholds()

    effort: Effort = "balanced"
    stopping: Stopping = "criteria-met"
    ask: Ask = "forks-only"
    tribunal: TribunalMode = "off"
    tribunal_seconds: float = Field(default=30, gt=0)
    tribunal_rules: list[str] | None = None
    """Files, from the repository's root. By default, its guides for agents and contributors."""
    gate_timeout_seconds: float | None = Field(default=None, gt=0)
    webhook_url: SecretStr | None = None
    monthly_cap: float | None = Field(default=None, ge=0)
    """The dollars that each person, with their agents, may spend in a calendar month."""

    public_url: str | None = None
    """Where the owner's HTTPS proxy or tunnel offers the web app."""
    home_owner: str | None = None
    """The email address with which the home's owner signs in."""
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_allowed: list[str] = []
    """Who may sign in: email addresses, and domains written as `@example.com`."""

    attempts: int = Field(default=5, ge=1, le=50)
    retry_seconds: float = Field(default=1, gt=0)
    call_timeout_seconds: float = Field(default=600, gt=0)
    outage_seconds: float = Field(default=1800, ge=0)
    """How long a call waits for a model service that is down or limits its rate."""
    concurrent_calls: dict[ProviderName, PositiveInt] = {}
    requests_per_minute: dict[ProviderName, PositiveInt] = {}
    searxng_url: str | None = None
    ollama_context: int | None = Field(default=None, ge=2048)
    """By default, chosen by the model and the memory."""
    ollama_threads: int | None = Field(default=None, ge=1)

    store: str | None = None
    """`s3://BUCKET/PREFIX` or a folder. By default, the home."""
    cache: Path | None = None
    """Where downloaded programs and models go. By default, the user's cache folder."""
    embeddings: bool = True
    """Fetch and use a small sentence model, by which a long journal is searched by meaning."""
    task_queue: str = "autodecision"
    ui_url: str | None = None
    drain_seconds: float = Field(default=3600, ge=0)
    """The longest that a stopping worker waits for the calls that it has sent."""
    log_format: Literal["text", "json"] = "text"
    metrics_address: str | None = None

    @property
    def cache_folder(self) -> Path:
        from platformdirs import user_cache_path

        return (self.cache or user_cache_path("autodecision")).expanduser()

    @field_validator("tribunal_rules", mode="before")
    @classmethod
    def _one_file_or_several(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("public_url", "oidc_issuer")
    @classmethod
    def _safe_address(cls, value: str | None, info: ValidationInfo) -> str | None:
        if value is None:
            return None
        url = HttpUrl(value)
        if url.scheme != "https" and url.host not in ("127.0.0.1", "localhost", "[::1]"):
            raise ValueError("it must start with https://")
        if info.field_name == "oidc_issuer":
            return value
        if url.path != "/" or url.query or url.fragment or url.username:
            raise ValueError("it takes a host and no path, as in https://decide.example.com")
        return str(url).removesuffix("/")

    @field_validator("model", "oidc_allowed", mode="before")
    @classmethod
    def _one_or_several(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value


def load_settings(
    flags: Mapping[str, Any] | None = None,
    *,
    environment: Mapping[str, str] | None = None,
    directory: Path | None = None,
) -> Settings:
    """A flag wins over a variable, that over the project's file, and that over the user's."""
    given = {key: value for key, value in (flags or {}).items() if value is not None}
    variables = _from_variables(os.environ if environment is None else environment)
    home = Path(given.get("home") or variables.get("home") or "~/.autodecision")
    home = home.expanduser().absolute()
    project = find_project_file(directory or Path.cwd())
    layers: list[tuple[ContractSource, str, dict[str, Any]]] = [
        ("user", str(home / USER_FILE), _from_file(home / USER_FILE)),
        ("project", str(project), _from_project(project) if project else {}),
        ("environment", f"the {PREFIX}* variables", variables),
        ("flag", "the arguments", given),
    ]
    values: dict[str, Any] = {}
    sources: dict[str, ContractSource] = {}
    for source, origin, layer in layers:
        _checked(layer, origin)
        values |= layer
        sources |= dict.fromkeys(layer, source)
    for name in ("store", "cache"):
        # The worker reads the same file from another working directory.
        if sources.get(name) == "user" and values[name] and "://" not in values[name]:
            values[name] = str(home / Path(values[name]).expanduser())
    return Settings.model_validate(values | {"home": home, "sources": sources})


def find_project_file(directory: Path) -> Path | None:
    """Returns the nearest project file, looking no higher than the root of the repository."""
    for folder in (directory, *directory.parents):
        if (folder / PROJECT_FILE).is_file():
            return folder / PROJECT_FILE
        if (folder / ".git").exists():
            break
    return None


def _from_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path)) if path.is_file() else {}
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{path} is not valid TOML: {error}.") from None


def _from_project(path: Path) -> dict[str, Any]:
    values = _from_file(path)
    refused = [key for key in values if key in Settings.model_fields and key not in PROJECT_KEYS]
    # Validation strips text, so only the validated value says what would be used.
    if not refused and _checked(values, str(path)).search.startswith("folder:"):
        refused = ["search"]
    # It may keep its files from the models, but not undo a person's wish to do so.
    if not refused and values.get("read_repository", False) is not False:
        refused = ["read_repository"]
    if refused:
        raise BadInput(f"{path} may not set {refused[0]} to this. Use {USER_FILE} in your home.")
    return values


def _from_variables(environment: Mapping[str, str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for variable, text in environment.items():
        if variable.startswith(PREFIX) and text:
            key = variable.removeprefix(PREFIX).lower()
            try:
                values[key] = (
                    json.loads(text) if text[0] in "[{" and _is_list_or_table(key) else text
                )
            except ValueError:
                raise BadInput(f"{variable} is not valid JSON.") from None
    return values


def _is_list_or_table(key: str) -> bool:
    field = Settings.model_fields.get(key)
    default = field and field.default
    return key == "tribunal_rules" or isinstance(default, list | dict | Strict)


def _checked(layer: dict[str, Any], origin: str) -> Settings:
    known = Settings.model_fields.keys() - {"sources"}
    for key in sorted(layer.keys() - known):
        nearest = difflib.get_close_matches(key, known, n=1, cutoff=0)[0]
        raise BadInput(f"Unknown setting {key!r} in {origin}. Did you mean {nearest!r}?")
    try:
        return Settings.model_validate({"home": ".", **layer})
    except ValidationError as error:
        raise BadInput(f"Bad setting in {origin}: {describe(error)}.") from None
