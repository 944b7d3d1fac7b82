"""A document from text that is already in hand, such as a diff."""

import hashlib
from collections.abc import Iterator

from autodecision.documents.contents import PASSAGE_CHARACTERS
from autodecision.schemas.documents import Document, Passage


def text_document(name: str, text: str) -> Document:
    """Its passages, joined by line breaks, are the text: in a diff or in code, spaces count."""
    digest = hashlib.sha256(text.encode()).hexdigest()
    return Document(name=name, kind="text", sha256=digest, passages=list(_passages(text)))


def _passages(text: str) -> Iterator[Passage]:
    start, first = 0, 1
    while start < len(text):
        end = text.find("\n", start + PASSAGE_CHARACTERS)
        # A last line break stays with its line, and starts no passage of its own.
        lines = text[start:] if end in (-1, len(text) - 1) else text[start:end]
        last = first + lines.removesuffix("\n").count("\n")
        yield Passage(
            place=f"lines {first}–{last}" if last > first else f"line {first}", text=lines
        )
        start, first = start + len(lines) + 1, first + lines.count("\n") + 1
