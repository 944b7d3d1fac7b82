"""Publishes a document as a Notion page. What one request cannot hold goes into subpages."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from urllib.parse import quote

from autodecision.errors import BadInput
from autodecision.publishing.base import PostingTarget, Publishable, ServiceApi
from autodecision.publishing.tokens import NOTION_TOKENS
from autodecision.reports.markdown_reader import Span, TextBlock, pack, parse_blocks
from autodecision.schemas.publishing import Post

GAP_SECONDS = 1 / 3
_REQUEST_BYTES, _REQUEST_LINES = 200_000, 900
"""A request may hold 500 KB and 1,000 blocks. JSON's escapes can double the bytes."""
_TEXT_CHARACTERS, _TABLE_ROWS = 2000, 99
_PAGE_ID = re.compile(r"([0-9a-f]{32})(?:#.*)?$")
_SPECIAL = re.compile(r"[\\*~`$\[\]<>{}|^_]")
_BLOCK_START = re.compile(r"^(\d+(?=\.)|(?=[#+:-]))")


@dataclass(frozen=True)
class NotionPage:
    title: str
    markdown: str


class Notion(PostingTarget[NotionPage]):
    def __init__(self, parent: str) -> None:
        self._api = ServiceApi(
            "Notion",
            url="https://api.notion.com",
            url_variable="NOTION_API_URL",
            token_variables=NOTION_TOKENS,
            gap_seconds=GAP_SECONDS,
            headers={"Notion-Version": "2026-03-11"},
        )
        if not (match := _PAGE_ID.search(parent.split("?")[0].replace("-", "").lower())):
            raise BadInput("Give the link or the ID of the Notion page to publish under: --dest.")
        self._parent = match[1]
        self.destination = f"a new page under the Notion page {self._parent}{self._api.via}"
        self.address = f"{self._api.url} {self._parent}"

    def split(self, publishable: Publishable) -> list[NotionPage]:
        texts = [text for block in parse_blocks(publishable.markdown) for text in _written(block)]
        pages = pack(texts, _share_of_request, 1) or [[]]
        return [
            NotionPage(
                publishable.title + (f" (part {number})" if number > 1 else ""), "\n".join(page)
            )
            for number, page in enumerate(pages, start=1)
        ]

    async def post(self, part: NotionPage, mark: str, first: Post | None) -> Post:
        body = {
            "parent": {"page_id": first.id if first else self._parent},
            "properties": {"title": {"title": [{"text": {"content": part.title}}]}},
            "markdown": f'{part.markdown}\n{mark} {{color="gray"}}',
        }
        page = await self._api.call("POST", "/v1/pages", json=body)
        return Post(id=page["id"], url=page["url"])

    async def find(
        self, part: NotionPage, mark: str, first: Post | None, since: datetime
    ) -> Post | None:
        # Notion's search lags behind; a page's list of children does not.
        path = f"/v1/blocks/{first.id if first else self._parent}/children"
        query = {"page_size": "100"}
        while True:
            listing = await self._api.call("GET", path, params=query)
            for block in listing["results"]:
                if block.get("child_page", {}).get("title") == part.title:
                    page = f"/v1/pages/{block['id']}"
                    if mark in (await self._api.call("GET", f"{page}/markdown"))["markdown"]:
                        return Post(id=block["id"], url=(await self._api.call("GET", page))["url"])
            if not listing["has_more"]:
                return None
            query["start_cursor"] = listing["next_cursor"]


def _share_of_request(text: str) -> float:
    return max(len(text.encode()) / _REQUEST_BYTES, (text.count("\n") + 1) / _REQUEST_LINES)


def _written(block: TextBlock) -> Iterator[str]:
    """Writes a block in Notion's Markdown, where a line is a block and a table is made of tags."""
    if block.kind == "table":
        header, *rows = (
            "<tr>" + "".join(f"<td>{_inline(cell)}</td>" for cell in row) + "</tr>"
            for row in block.rows
        )
        limit = _TABLE_ROWS / _REQUEST_LINES
        for some in pack(rows, _share_of_request, limit) or [[]]:
            yield "\n".join(['<table header-row="true">', header, *some, "</table>"])
        return
    start = {
        "heading": "#" * min(block.level, 4) + " ",
        "item": "\t" * block.level + block.marker + " ",
        "quote": "> ",
    }.get(block.kind, "")
    for spans in pack(block.spans, lambda span: max(len(span.text), 20), _TEXT_CHARACTERS):
        yield start + _BLOCK_START.sub(r"\1\\", _inline(spans))


def _inline(spans: Sequence[Span]) -> str:
    written = ""
    for (bold, url), group in groupby(spans, lambda span: (span.bold, span.url)):
        text = _SPECIAL.sub(r"\\\g<0>", "".join(span.text for span in group)).replace("\n", "<br>")
        text = f"[{text}]({quote(url, safe=':/?#@&=+%,;')})" if url else text
        written += f"**{text}**" if bold and text.strip() else text
    return written
