"""What all publishing targets share: the document, requests to a service, and posting once.

A receipt records each post before it is sent, and each post carries a mark. If the reply is lost,
the next try looks for that mark before it posts again.
"""

import asyncio
import hashlib
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Generic, Protocol, TypeVar
from urllib.parse import urlsplit

import httpx2

from autodecision.errors import BadInput, PublishFailed
from autodecision.logs import redact
from autodecision.providers.http import trusted_certificates
from autodecision.schemas.publishing import RECEIPT, Post, Publication, Receipt
from autodecision.store.runs import RunFolder

_TRIES = 5
_LONGEST_WAIT = 120
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
PartT = TypeVar("PartT")
_CLOCK_SKEW = timedelta(hours=1)


@dataclass(frozen=True)
class Publishable:
    run: str
    title: str
    filename: str
    markdown: str
    attachments: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def files(self) -> dict[str, bytes]:
        return {self.filename: self.markdown.encode(), **self.attachments}


class Target(Protocol):
    """A place to publish to. Making one checks its token and destination, and sends nothing."""

    destination: str
    outward: bool
    """Whether the document leaves this machine."""
    takes_attachments: bool

    async def deliver(
        self, publishable: Publishable, folder: RunFolder, plan: Publication
    ) -> Publication:
        """Delivers the document. It is safe to repeat, also after a failure."""


def arrived(plan: Publication, url: object, *, earlier: bool = False) -> Publication:
    status = "already_published" if earlier else "published"
    return plan.model_copy(update={"status": status, "url": str(url)})


class Refused(PublishFailed):
    """The service certainly did not act on a request. After any other failure it may have."""


class ServiceApi:
    def __init__(
        self,
        name: str,
        *,
        url: str,
        url_variable: str,
        token_variables: Sequence[str],
        gap_seconds: float,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self.name, self._gap_seconds, self._next = name, gap_seconds, 0.0
        self.url = (os.environ.get(url_variable) or url).rstrip("/")
        parts = urlsplit(self.url)
        if parts.scheme != "https" and not (parts.scheme == "http" and parts.hostname in _LOOPBACK):
            raise BadInput(f"{url_variable} must be an https address, since it is sent a token.")
        self.via = f" (at {parts.hostname})" if self.url != url else ""
        token = next(filter(None, map(os.environ.get, token_variables)), "").strip()
        if not token or not token.isascii() or not token.isprintable():
            raise BadInput(f"Set {token_variables[0]} to a {name} token. Nothing was sent.")
        self._headers = {"Authorization": f"Bearer {token}", **(headers or {})}

    async def call(self, method: str, path: str, **arguments: Any) -> Any:
        """Returns the reply's JSON.

        It retries only a rate limit, since other tries could post twice.
        """
        for tries in range(1, _TRIES + 1):
            response = await self._send(method, path, **arguments)
            wait = _rate_limit_seconds(response)
            if wait is None:
                break
            if wait > _LONGEST_WAIT or tries == _TRIES:
                raise self.failure(f"rate limit reached; try again in {wait:.0f} s", certain=True)
            self._next = max(self._next, time.monotonic() + wait)
        try:
            reply = response.json()
        except ValueError:
            reply = None
        if response.is_success and reply is not None:
            return reply
        said = reply.get("message") if isinstance(reply, dict) else None
        cause = f"{response.status_code} {said or 'with no usable reply'}"
        raise self.failure(cause, certain=300 <= response.status_code < 500)

    def failure(self, cause: str, *, certain: bool) -> PublishFailed:
        cause = " ".join(redact(cause).split())[:300].rstrip(".")
        message = f"{self.name}: {cause}. Repeat the command when ready; nothing is posted twice."
        return Refused(message) if certain else PublishFailed(message)

    async def _send(self, method: str, path: str, **arguments: Any) -> httpx2.Response:
        await asyncio.sleep(max(0, self._next - time.monotonic()))
        try:
            async with httpx2.AsyncClient(
                headers=self._headers, timeout=120, verify=trusted_certificates()
            ) as http:
                return await http.request(method, self.url + path, **arguments)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise self.failure(f"no connection ({error})", certain=True) from None
        except httpx2.HTTPError as error:
            cause = f"the reply was lost ({type(error).__name__})"
            raise self.failure(cause, certain=False) from None
        finally:
            self._next = time.monotonic() + self._gap_seconds


def _rate_limit_seconds(response: httpx2.Response) -> float | None:
    """Reads a rate limit's wait. GitHub also uses 403, and may give the time of its end."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return int(headers["retry-after"])
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(0, int(reset) - time.time())
    return 60 if response.status_code == 429 else None


class PostingTarget(ABC, Generic[PartT]):
    outward, takes_attachments = True, False
    destination: str
    address: str
    """The destination for receipts. Unlike the words for people, it never changes."""

    @abstractmethod
    def split(self, publishable: Publishable) -> list[PartT]:
        """Splits the document into parts that keep to the service's limits."""

    @abstractmethod
    async def post(self, part: PartT, mark: str, first: Post | None) -> Post:
        """Posts a part, under the first one if there is one."""

    @abstractmethod
    async def find(
        self, part: PartT, mark: str, first: Post | None, since: datetime
    ) -> Post | None:
        """Returns the post with this mark, if it arrived."""

    async def deliver(
        self, publishable: Publishable, folder: RunFolder, plan: Publication
    ) -> Publication:
        identity = "\n".join([publishable.run, self.address, publishable.markdown])
        key = hashlib.sha256(identity.encode()).hexdigest()[:16]
        file = RECEIPT.at(key=f"{plan.target}-{key}")
        receipt = await folder.find(file) or Receipt()
        posts, unconfirmed, parts = (
            list(receipt.posts),
            receipt.unconfirmed,
            self.split(publishable),
        )
        sent = False
        for part in parts[len(posts) :]:
            mark, first = f"autodecision-{key}-{len(posts) + 1:03}", posts[0] if posts else None
            try:
                post = unconfirmed and await self.find(part, mark, first, unconfirmed - _CLOCK_SKEW)
            except PublishFailed as error:
                raise PublishFailed(f"An earlier post could not be looked for. {error}") from None
            if not post:
                await folder.save(file, Receipt(posts=posts, unconfirmed=datetime.now(UTC)))
                try:
                    post, sent = await self.post(part, mark, first), True
                except Refused:
                    await folder.save(file, Receipt(posts=posts, unconfirmed=unconfirmed))
                    raise
            posts, unconfirmed = [*posts, post], None
            await folder.save(file, Receipt(posts=posts))
        return arrived(plan, posts[0].url, earlier=not sent)
