"""The results and errors that all search services share."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from autodecision.errors import SearchFailed

HITS_PER_QUERY = 5
SNIPPET = "search snippet"
"""The place of a hit whose page could not be read."""
_LONGEST_URL = 2000


class SearchBusy(SearchFailed):
    """The same search may work later, and `retry_after` says when."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class SearchOverloaded(SearchBusy):
    """The service itself said that it is busy, so this machine is not offline."""


@dataclass(frozen=True)
class Hit:
    title: str
    text: str
    url: str | None = None
    place: str = ""
    published: str | None = None


def is_web_address(url: str) -> bool:
    """Says whether a report may link to it, which rules out the like of `javascript:`."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    plain = url.isprintable() and len(url) <= _LONGEST_URL
    return plain and parts.scheme in ("http", "https") and bool(parts.hostname)
