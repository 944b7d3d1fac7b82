"""Long text in parts that fit a model, and in lines that a small one can point at."""

import math
import re
from collections.abc import Iterable, Iterator

from autodecision.analysis.text.tokens import count_tokens
from autodecision.schemas.documents import Attachment, Passage
from autodecision.schemas.models import Model

_INSTRUCTION_TOKENS = 700
_SMALLEST_PART = 200
_HEADING_TOKENS = 40
_LONGEST_LINE = 80
_CHARACTERS_PER_TOKEN = 2.5
_MOST_SHARES = 8
# After a sentence, and at a line break unless the next line plainly goes on with the sentence.
_LINE_END = re.compile(r"(?<=[^\W\d][.!?]|[\d%)][.!?])\s+(?![a-z])|(?<=[。！？])|\n(?![a-z$€£(])")


def part_tokens(model: Model, preamble: str) -> int:
    """How much material fits one call. Half of the room is for the reply and for a repair."""
    room = (model.context_tokens - count_tokens(preamble) - _INSTRUCTION_TOKENS) // 2
    return max(_SMALLEST_PART, min(room, model.profile.chunk_tokens))


def expected_parts(attachment: Attachment, model: Model) -> int:
    """About how many calls a document takes, known without opening it."""
    tokens = attachment.characters / _CHARACTERS_PER_TOKEN
    pictures = attachment.pictures if model.profile.sees_images else 0
    return max(1, math.ceil(tokens / part_tokens(model, "")) + pictures)


def reading_shares(attachment: Attachment, model: Model) -> int:
    """Among how many steps its parts are dealt. Few, so that a run's history stays short."""
    return min(expected_parts(attachment, model), _MOST_SHARES)


def split(text: str, tokens: int) -> Iterator[str]:
    """Pieces of at most this size that together are the text, cut where a reader would cut."""
    start = 0
    while start < len(text):
        piece = text[start : start + tokens * 3]
        while (size := count_tokens(piece)) > tokens and len(piece) > 1:
            piece = piece[: max(1, len(piece) * tokens // size - 1)]
        if start + len(piece) < len(text):
            piece = _to_last_break(piece)
        yield piece
        start += len(piece)


def pack(passages: Iterable[Passage], tokens: int, title_tokens: int = 0) -> list[list[Passage]]:
    """All the passages, in order, in parts of at most this size."""
    parts: list[list[Passage]] = []
    room = 0
    for passage in passages:
        heading = _HEADING_TOKENS + title_tokens + count_tokens(passage.place)
        for piece in split(passage.text, max(tokens - heading, tokens // 2)):
            if not piece.strip():
                continue
            size = count_tokens(piece) + heading
            if size > room:
                parts.append([])
                room = tokens
            parts[-1].append(Passage(place=passage.place, text=piece))
            room -= size
    return parts


def quotable_lines(text: str) -> list[str]:
    """The text's sentences and rows, each a stretch of the text itself."""
    pieces = (piece for line in _LINE_END.split(text) for piece in split(line, _LONGEST_LINE))
    return [line for piece in pieces if (line := piece.strip())]


def _to_last_break(piece: str) -> str:
    for mark in ("\n\n", "\n", ". ", "。", " "):
        if (at := piece.rfind(mark)) >= len(piece) // 2:
            return piece[: at + len(mark)]
    return piece
