"""Every failure the product expects. A message says what happened and what to do, in a line."""

from collections.abc import Iterable


class AutodecisionError(Exception):
    """The base of all errors that are shown without a traceback."""

    exit_code = 3


class BadInput(AutodecisionError):
    """A flag, file or setting cannot be used. Nothing was started."""

    exit_code = 1


class UnknownRun(BadInput):
    """No run, or more than one, goes by the given name or prefix."""


class NotAllowed(BadInput):
    """The person lacks the right, or their monthly cap stands in the way."""


class AlreadyAnswered(BadInput):
    """Somebody else's answer reached the gate first."""


class UnknownInvitation(BadInput):
    """A link is mistyped or withdrawn, or its run is deleted. Nothing tells these apart."""


class BadAnswer(BadInput):
    """A colleague's answer has mistakes, which `mistakes` gives by field. Nothing was stored."""

    def __init__(self, mistakes: dict[str, str]) -> None:
        super().__init__(" ".join(f"{field}: {text}" for field, text in mistakes.items()))
        self.mistakes = mistakes


class FileInTheWay(BadInput):
    """A file would be replaced that the product did not write, or that was changed since."""


class DamagedFile(AutodecisionError):
    """A stored document is missing, cannot be read, or comes from a later version."""


class ServiceUnavailable(AutodecisionError):
    """Temporal, a worker or the local model cannot be reached or started."""


class StoreUnavailable(AutodecisionError):
    """The store cannot be reached for now. A step that meets this waits and tries again."""


class MissingCredentials(AutodecisionError):
    """The worker has no key for a provider. A step that meets this waits for one."""


class ProviderError(AutodecisionError):
    """A model service refused or failed a call.

    `transient` says that the same call may work later, and `retry_after` when.
    """

    def __init__(
        self, message: str, *, transient: bool = False, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.transient = transient
        self.retry_after = retry_after


class AccountRefused(ProviderError):
    """No credit, a bad key or an unknown model: any other call would be refused too."""


class Outage(ProviderError):
    """A model service kept failing for longer than the run waits. `retry` goes on from there."""


class NoUsableReply(AutodecisionError):
    """A model's reply could not be read, even when asked for again."""


class SearchFailed(AutodecisionError):
    """A search service or a page did not answer usefully."""


class PublishFailed(AutodecisionError):
    """A target did not take a document. The same command can be repeated."""


def not_one_of(what: str, value: object, allowed: Iterable[str]) -> BadInput:
    """Returns the error for a value that is not among those allowed."""
    return BadInput(f"Unknown {what} {value!r}. Allowed: {', '.join(allowed)}.")
