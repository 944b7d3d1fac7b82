"""The variables that the local worker is started with. Keys are never written to disk.

Each outside service has a group of variables, which changes as a whole, so that a key is never
sent to an endpoint that came from another shell. Throughout, `own` are the variables of the
command's shell, and `held` are those that the worker holds.
"""

import json
import os
import re
import zlib
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, SecretStr, TypeAdapter

from autodecision.providers.credentials import PROVIDER_VARIABLES
from autodecision.providers.search.choice import TAVILY_KEY
from autodecision.publishing.tokens import is_for_publishing
from autodecision.schemas.runs import RunConfig
from autodecision.settings import PREFIX, Settings

Variables = Mapping[str, str]

_SINGLE_SETTINGS = (
    "monthly_cap",
    "concurrent_calls",
    "requests_per_minute",
    "ollama_threads",
    "embeddings",
)
_SETTINGS_OF = {
    **{name: (name,) for name in _SINGLE_SETTINGS},
    "searxng": ("searxng_url",),
    "webhook": ("webhook_url",),
    "store": ("store", "task_queue"),
    "process": ("cache", "drain_seconds", "log_format", "metrics_address"),
}
_WORKER_SETTINGS = [name for names in _SETTINGS_OF.values() for name in names]
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_VARIABLES_OF: dict[str, tuple[str, ...]] = {
    **{provider: tuple(names) for provider, names in PROVIDER_VARIABLES.items()},
    "tavily": (TAVILY_KEY, "TAVILY_BASE_URL"),
    "bucket": (
        *("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
        *("AWS_ENDPOINT_URL", "AWS_ENDPOINT", "AWS_REGION", "AWS_DEFAULT_REGION"),
    ),
    "network": (*_PROXIES, *map(str.lower, _PROXIES), "SSL_CERT_FILE", "SSL_CERT_DIR"),
}
GROUPS = {
    group: (
        *_VARIABLES_OF.get(group, ()),
        *(PREFIX + name.upper() for name in _SETTINGS_OF.get(group, ())),
    )
    for group in _VARIABLES_OF | _SETTINGS_OF
}
PREFERENCES = frozenset({*_SINGLE_SETTINGS, "network", "process"})
"""`up --restart` takes these from its shell, even where that says nothing of them."""
FOR_ANY_WORK = PREFERENCES - {"process"} | {"webhook", "store", "bucket"}
"""The groups that every run depends on, whichever models it uses."""
# Left unset, these still name a place: this machine's Ollama, and the home.
_WITH_DEFAULTS = {"ollama", "store"}
_SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD|HEADERS")


def groups_of(config: RunConfig) -> set[str]:
    """Returns the groups that a run depends on."""
    used = {model.provider for model in config.casting.everyone} | {config.search}
    return (used & GROUPS.keys()) | FOR_ANY_WORK


def groups_in_file(settings: Settings) -> set[str]:
    """Returns the groups that come from the user's file, where a variable would overrule it."""
    return {
        group
        for group, names in _SETTINGS_OF.items()
        if group != "store" and any(settings.sources.get(name) == "user" for name in names)
    }


def own_variables(settings: Settings) -> dict[str, str]:
    """Returns this process's variables, with the client's arguments in place of its settings."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if value and not name.startswith((PREFIX, "TEMPORAL_")) and not is_for_publishing(name)
    }
    for name in _WORKER_SETTINGS:
        if settings.sources.get(name) in ("environment", "flag"):
            variables[PREFIX + name.upper()] = as_text(settings, name)
    if "://" not in (settings.store or ""):
        for name in GROUPS["bucket"]:
            variables.pop(name, None)
    # Always spelled out, so that an edit of the user's file cannot move a worker from its runs.
    return variables | {
        f"{PREFIX}HOME": str(settings.home),
        f"{PREFIX}STORE": as_text(settings, "store") if settings.store else str(settings.home),
        f"{PREFIX}TASK_QUEUE": settings.task_queue,
    }


def keyless_variables() -> dict[str, str]:
    """Returns this process's variables, for a program that talks to none of the user's services."""
    grouped = {name for group in GROUPS.keys() - {"network"} for name in GROUPS[group]}
    return {
        name: value
        for name, value in os.environ.items()
        if not (name in grouped or is_for_publishing(name) or _SECRET.search(name))
    }


def file_digest(settings: Settings) -> int:
    """Returns a checksum of the worker's settings in the user's file."""
    names = [name for name in _WORKER_SETTINGS if settings.sources.get(name) == "user"]
    return zlib.crc32(repr([(name, as_text(settings, name)) for name in names]).encode())


def lacking(own: Variables, held: Variables) -> set[str]:
    """Returns the groups to which this shell only adds, and for which the worker has no key."""
    return {
        group
        for group in GROUPS.keys() - _WITH_DEFAULTS
        if of_group(held, group).items() < of_group(own, group).items()
        and not _has_key(held, group)
    }


def differing(own: Variables, held: Variables) -> set[str]:
    """Returns the groups in which this shell says something else than the worker was told."""
    return {
        group
        for group in GROUPS
        if of_group(own, group) != of_group(held, group) and not _silent(own, held, group)
    }


def harmful(own: Variables, held: Variables) -> set[str]:
    """Returns the differing groups that would cost unfinished runs a key, a model or files."""
    return {
        group
        for group in differing(own, held)
        if group in _WITH_DEFAULTS or (_has_key(held, group) and not _has_key(own, group))
    }


def merged(own: Variables, held: Variables, changed: set[str]) -> dict[str, str]:
    """Returns a new worker's variables: this shell's, and the old worker's outside `changed`."""
    variables = dict(own)
    for group in GROUPS.keys() - changed - lacking(own, held):
        for name in GROUPS[group]:
            variables.pop(name, None)
        variables |= of_group(held, group)
    return variables


def of_group(variables: Variables, group: str) -> dict[str, str]:
    """Returns those of the group's variables that are set."""
    return {name: variables[name] for name in GROUPS[group] if name in variables}


def _silent(own: Variables, held: Variables, group: str) -> bool:
    """Says whether this shell has no key and nothing new, so that the worker keeps what it has."""
    if group in _WITH_DEFAULTS or _has_key(own, group):
        return False
    return of_group(own, group).items() <= of_group(held, group).items()


def _has_key(variables: Variables, group: str) -> bool:
    return any(name.endswith(("_KEY", "_TOKEN")) for name in of_group(variables, group))


def as_text(settings: Settings, name: str) -> str:
    value = getattr(settings, name)
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    if name in ("store", "cache") and "://" not in str(value):
        # The worker has another working directory.
        return os.path.abspath(os.path.expanduser(str(value)))
    if isinstance(value, dict | list | BaseModel):
        # A catalog's entry overrules only the facts that it names.
        plain = TypeAdapter(Any).dump_python(value, mode="json", exclude_unset=True)
        return json.dumps(plain, sort_keys=True)
    return str(value)
