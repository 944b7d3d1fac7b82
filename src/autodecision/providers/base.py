"""What every model service offers."""

from collections.abc import Callable
from typing import Protocol

from autodecision.errors import ProviderError
from autodecision.schemas.models import ModelReply, ModelRequest, Usage


class ModelProvider(Protocol):
    async def complete(self, request: ModelRequest, on_begun: Callable[[], None]) -> ModelReply:
        """Send one call, once. `on_begun` is called when the reply starts to arrive."""

    async def close(self) -> None: ...


class RateLimited(ProviderError):
    """The service wants fewer calls, so all of them pause."""


class CutStream(ProviderError):
    """A reply broke off or timed out. `usage` is what is known to be billed.

    `refused` says that the service itself ended it before writing anything, so there is no more.
    """

    def __init__(
        self, message: str, usage: Usage, *, transient: bool = True, refused: bool = False
    ) -> None:
        super().__init__(message, transient=transient)
        self.usage = usage
        self.refused = refused
