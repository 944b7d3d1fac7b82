"""A run's document in another format."""

from typing import Literal

from autodecision.schemas.base import Record

FormatName = Literal["md", "html", "pdf", "xlsx", "pptx", "docx"]


class Rendered(Record):
    content: bytes
    filename: str
    """A suggestion, such as `DECISION-BRIEF.pdf`."""
    warnings: list[str] = []


class RenderedFile(Record):
    run: str
    to: FormatName
    path: str
    """In a bucket, an address."""
    warnings: list[str] = []
