"""A decision engine on Temporal. `Client` and `autodecision.schemas` are the whole API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from autodecision.client.api import Client
    from autodecision.errors import (
        AlreadyAnswered,
        AutodecisionError,
        BadInput,
        DamagedFile,
        FileInTheWay,
        NotAllowed,
        NoUsableReply,
        ProviderError,
        PublishFailed,
        ServiceUnavailable,
        StoreUnavailable,
        UnknownRun,
    )
    from autodecision.settings import Settings

__version__ = "2.0.0"
__all__ = [
    "AlreadyAnswered",
    "AutodecisionError",
    "BadInput",
    "Client",
    "DamagedFile",
    "FileInTheWay",
    "NoUsableReply",
    "NotAllowed",
    "ProviderError",
    "PublishFailed",
    "ServiceUnavailable",
    "Settings",
    "StoreUnavailable",
    "UnknownRun",
    "__version__",
]

# Lazy, so that no SDK loads for `--help` or inside a workflow.
_HOMES = dict.fromkeys(__all__, "errors") | {"Client": "client.api", "Settings": "settings"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
