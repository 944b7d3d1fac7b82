"""Publishes a document as a GitHub gist."""

from datetime import datetime
from itertools import count

from autodecision.errors import BadInput
from autodecision.publishing.base import PostingTarget, Publishable, ServiceApi
from autodecision.publishing.tokens import GITHUB_TOKENS
from autodecision.schemas.publishing import Post

_MAX_BYTES = 1_000_000
"""GitHub serves a larger file cut short."""
_PAGE = 100


class Gist(PostingTarget[Publishable]):
    def __init__(self, *, public: bool) -> None:
        self._public = public
        self._api = ServiceApi(
            "GitHub",
            url="https://api.github.com",
            url_variable="GITHUB_API_URL",
            token_variables=GITHUB_TOKENS,
            gap_seconds=0,
            headers={"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"},
        )
        kind = "a PUBLIC gist" if public else "a secret gist, open to anyone with its link"
        self.destination = kind + self._api.via
        self.address = f"{self._api.url} {'public' if public else 'secret'}"

    def split(self, publishable: Publishable) -> list[Publishable]:
        if len(publishable.markdown.encode()) > _MAX_BYTES:
            raise BadInput(f"{publishable.filename} is over a gist's limit of 1 MB. Try --summary.")
        return [publishable]

    async def post(self, part: Publishable, mark: str, first: Post | None) -> Post:
        body = {
            "description": f"{part.title} ({mark})",
            "public": self._public,
            "files": {part.filename: {"content": part.markdown}},
        }
        gist = await self._api.call("POST", "/gists", json=body)
        return Post(id=gist["id"], url=gist["html_url"])

    async def find(
        self, part: Publishable, mark: str, first: Post | None, since: datetime
    ) -> Post | None:
        for page in count(1):
            query = {"since": f"{since:%Y-%m-%dT%H:%M:%SZ}", "per_page": _PAGE, "page": page}
            gists = await self._api.call("GET", "/gists", params=query)
            for gist in gists:
                if mark in (gist["description"] or ""):
                    return Post(id=gist["id"], url=gist["html_url"])
            if len(gists) < _PAGE:
                break
        return None
