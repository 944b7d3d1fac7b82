"""What a format's reader finds in a file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from autodecision.schemas.documents import Passage, Table
from autodecision.schemas.models import Image

PASSAGE_CHARACTERS = 2000
"""Small enough that a passage fits the smallest model, and that a place means something."""


@dataclass
class Contents:
    passages: list[Passage] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    image: Image | None = None

    def extend(self, other: "Contents") -> None:
        self.passages += other.passages
        self.tables += other.tables
        self.notes += other.notes

    def add_text(self, place: str, text: str) -> None:
        self.passages += [Passage(place=place, text=piece) for piece in _pieces(text.strip())]

    def add_lines(self, lines: Iterable[tuple[int, str]], unit: str, within: str = "") -> None:
        """Add numbered lines, rows or paragraphs, as many to a passage as fit."""
        held: list[tuple[int, str]] = []
        size = 0
        for number, text in lines:
            paragraph_ends = not text and size > PASSAGE_CHARACTERS * 0.7
            if paragraph_ends or size + len(text) > PASSAGE_CHARACTERS:
                self._add_span(held, unit, within)
                held, size = [], 0
            held.append((number, text))
            size += len(text) + 1
        self._add_span(held, unit, within)

    def _add_span(self, lines: list[tuple[int, str]], unit: str, within: str) -> None:
        if numbers := [number for number, text in lines if text]:
            first, last = numbers[0], numbers[-1]
            span = f"{unit} {first}" if first == last else f"{unit}s {first}–{last}"
            place, joined = place_in(within, span), "\n".join(text for _, text in lines)
            if len(joined) > PASSAGE_CHARACTERS:
                self.add_text(place, joined)
            elif joined.strip():
                # The first line keeps its indentation, which has a meaning in a diff or in code.
                self.passages.append(Passage(place=place, text=joined.lstrip("\n").rstrip()))


def place_in(within: str, place: str) -> str:
    return f"{within}, {place}" if within else place


def _pieces(text: str) -> Iterator[str]:
    """`text` in pieces of a passage's size, cut at the strongest break that comes late enough."""
    start = 0
    while len(text) - start > PASSAGE_CHARACTERS:
        end = start + PASSAGE_CHARACTERS
        for mark in ("\n\n", ".\n", ". ", "。", "\n", " "):
            if (found := text.rfind(mark, start + PASSAGE_CHARACTERS // 2, end)) >= 0:
                end = found + len(mark)
                break
        if piece := text[start:end].strip():
            yield piece
        start = end
    if rest := text[start:].strip():
        yield rest
