"""Cuts long text into parts that fit a model."""

import math
from collections.abc import Iterator

from autodecision.analysis.text.tokens import count_tokens
from autodecision.schemas.documents import Attachment
from autodecision.schemas.models import Model

_INSTRUCTION_TOKENS = 1000
_SMALLEST_PART = 200
_CHARACTERS_PER_TOKEN = 2.5
_MOST_SHARES = 8


def part_tokens(model: Model, preamble: str) -> int:
    """Returns the tokens of material in one call. Half the context is for a reply and a repair."""
    tokens_left = (model.context_tokens - count_tokens(preamble) - _INSTRUCTION_TOKENS) // 2
    return max(_SMALLEST_PART, min(tokens_left, model.profile.chunk_tokens))


def expected_parts(attachment: Attachment, model: Model) -> int:
    """Estimates how many calls a document takes, without opening it."""
    if attachment.only_described:
        return 0
    tokens = attachment.characters / _CHARACTERS_PER_TOKEN
    pictures = attachment.pictures if model.profile.sees_images else 0
    return max(1, math.ceil(tokens / part_tokens(model, "")) + pictures)


def reading_shares(attachment: Attachment, model: Model) -> int:
    """Returns how many steps share a document's parts. They are few, to keep a history short."""
    return max(1, min(expected_parts(attachment, model), _MOST_SHARES))


def split(text: str, tokens: int) -> Iterator[str]:
    """Cuts the text into pieces of at most this size, where a reader would cut. Nothing is lost."""
    start = 0
    while start < len(text):
        piece = text[start : start + tokens * 3]
        while (size := count_tokens(piece)) > tokens and len(piece) > 1:
            piece = piece[: max(1, len(piece) * tokens // size - 1)]
        if start + len(piece) < len(text):
            piece = _to_last_break(piece)
        yield piece
        start += len(piece)


def _to_last_break(piece: str) -> str:
    for mark in ("\n\n", "\n", ". ", "。", " "):
        if (at := piece.rfind(mark)) >= len(piece) // 2:
            return piece[: at + len(mark)]
    return piece
