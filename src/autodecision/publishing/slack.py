"""Publishes a document as a Slack message, continued in its thread.

The text goes as rich-text elements, in which Slack reads no markup, so it cannot mention anyone.
"""

import html
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from autodecision.errors import BadInput
from autodecision.publishing.base import PostingTarget, Publishable, ServiceApi
from autodecision.publishing.tokens import SLACK_TOKENS
from autodecision.reports.markdown_reader import Span, flow, pack, parse_blocks
from autodecision.schemas.publishing import Post

GAP_SECONDS = 1.0
_MESSAGE_CHARACTERS = 3500
_CHANNEL = re.compile(r"(?:https://\S+/archives/)?([CGD][A-Z0-9]{6,})/?")
_MAY_HAVE_POSTED = ("internal_error", "fatal_error", "request_timeout", "service_unavailable")
_HINTS = {
    "not_in_channel": "invite the app to the channel",
    "channel_not_found": "check the channel's ID, and invite the app",
    "missing_scope": "the token needs chat:write, and channels:history or groups:history",
}


@dataclass(frozen=True)
class SlackMessage:
    notification: str
    spans: list[Span]


class Slack(PostingTarget[SlackMessage]):
    def __init__(self, channel: str) -> None:
        self._api = ServiceApi(
            "Slack",
            url="https://slack.com/api",
            url_variable="SLACK_API_URL",
            token_variables=SLACK_TOKENS,
            gap_seconds=GAP_SECONDS,
        )
        if not (match := _CHANNEL.fullmatch(channel)):
            raise BadInput("Give the Slack channel's ID or its link, as in --dest C0123456789.")
        self._channel = match[1]
        self.destination = f"the Slack channel {self._channel}{self._api.via}"
        self.address = f"{self._api.url} {self._channel}"

    def split(self, publishable: Publishable) -> list[SlackMessage]:
        pieces = [
            piece
            for paragraph in flow(parse_blocks(publishable.markdown))
            for piece in pack(paragraph, _length, _MESSAGE_CHARACTERS)
        ]
        groups = pack(pieces, lambda piece: sum(map(_length, piece)), _MESSAGE_CHARACTERS)
        # The notification is the one field that Slack does parse.
        title = html.escape(publishable.title, quote=False).replace("@", "@\u200b")
        return [
            SlackMessage(title, [span for piece in group for span in piece]) for group in groups
        ] or [SlackMessage(title, [Span(publishable.title)])]

    async def post(self, part: SlackMessage, mark: str, first: Post | None) -> Post:
        section = {"type": "rich_text_section", "elements": list(map(_element, part.spans))}
        body = {
            "channel": self._channel,
            "text": part.notification,
            "blocks": [{"type": "rich_text", "block_id": mark, "elements": [section]}],
            **dict.fromkeys(("mrkdwn", "link_names", "unfurl_links", "unfurl_media"), False),
            **({"thread_ts": first.id} if first else {}),
        }
        return self._posted(await self._call("POST", "chat.postMessage", json=body))

    async def find(
        self, part: SlackMessage, mark: str, first: Post | None, since: datetime
    ) -> Post | None:
        method = "conversations.replies" if first else "conversations.history"
        query = {"channel": self._channel, "oldest": f"{since.timestamp():.6f}", "limit": "200"}
        query |= {"ts": first.id} if first else {}
        while True:
            page = await self._call("GET", method, params=query)
            for message in page["messages"]:
                if any(block.get("block_id") == mark for block in message.get("blocks", ())):
                    return self._posted(message)
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return None
            query["cursor"] = cursor

    async def _call(self, verb: str, method: str, **arguments: Any) -> Any:
        """Calls a method, and raises for the errors that Slack reports inside a 200."""
        reply = await self._api.call(verb, f"/{method}", **arguments)
        if not reply.get("ok"):
            error = str(reply.get("error"))
            cause = f"{error} ({_HINTS[error]})" if error in _HINTS else error
            raise self._api.failure(cause, certain=error not in _MAY_HAVE_POSTED)
        return reply

    def _posted(self, message: Any) -> Post:
        return Post(id=message["ts"], url=f"https://slack.com/app_redirect?channel={self._channel}")


def _length(span: Span) -> int:
    return len(span.text) + len(span.url or "")


def _element(span: Span) -> dict[str, Any]:
    kind = {"type": "link", "url": span.url} if span.url else {"type": "text"}
    return {**kind, "text": span.text, **({"style": {"bold": True}} if span.bold else {})}
