"""A document as a small tree that belongs to no format.

A plain string is always text: a renderer must keep whatever it holds from acting as markup.

    Outline("Pricing", [Section("Summary", [Bullets([labelled("Churn", "4% ", Tag("D1"))])])])
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from autodecision.analysis.brief.tags import TAG
from autodecision.analysis.footnotes import mark


@dataclass(frozen=True, slots=True)
class Bold:
    text: str


@dataclass(frozen=True, slots=True)
class Breach(Bold):
    """A cell that is beyond a limit."""


@dataclass(frozen=True, slots=True)
class Marks:
    """The numbers of the footnotes for the words before it."""

    numbers: Sequence[int]


@dataclass(frozen=True, slots=True)
class Tag:
    """A reference to a row of Sources, without its brackets: `G1`, `C1:optimist`."""

    name: str


@dataclass(frozen=True, slots=True)
class Link:
    """An address, shown in full. Only a web address becomes a link."""

    url: str

    @property
    def is_web(self) -> bool:
        return self.url.lower().startswith(("http://", "https://"))


Inline = str | Bold | Marks | Tag | Link
Phrase = str | Sequence[Inline]
"""A run of text. Line breaks in it count as spaces; see `paragraphs`."""


@dataclass(frozen=True, slots=True)
class Prose:
    """One paragraph."""

    text: Phrase


@dataclass(frozen=True, slots=True)
class Lead(Prose):
    """The paragraph that gives the answer."""


@dataclass(frozen=True, slots=True)
class SmallPrint(Prose):
    """A paragraph that a reader may skip, such as a table's note."""


@dataclass(frozen=True, slots=True)
class Notice:
    """A paragraph that the reader must not miss."""

    text: Phrase


@dataclass(frozen=True, slots=True)
class Bullets:
    items: Sequence[Phrase]
    numbered: bool = False


@dataclass(frozen=True, slots=True)
class Grid:
    """A table. Every row has one cell for each column."""

    columns: Sequence[Phrase]
    rows: Sequence[Sequence[Phrase]]


@dataclass(frozen=True, slots=True)
class Section:
    """A heading with its blocks. Its level follows from how deeply it is nested."""

    heading: str
    blocks: Sequence["Block"]


Block = Prose | Notice | Bullets | Grid | Section


@dataclass(frozen=True, slots=True)
class Outline:
    title: Phrase
    blocks: Sequence[Block]
    refs: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The ids of what is shown, by kind. They are for checkers, and hidden from readers."""


def inlines(*parts: Inline | Phrase) -> list[Inline]:
    """Flattens pieces and phrases into one phrase, and joins neighbouring strings."""
    flat: list[Inline] = []
    for part in parts:
        for piece in (part,) if isinstance(part, Inline) else part:
            if isinstance(piece, str) and flat and isinstance(last := flat[-1], str):
                flat[-1] = last + piece
            elif piece:
                flat.append(piece)
    return flat


def tagged(text: str) -> Phrase:
    """Turns the tags in a text, such as "[G1]", into `Tag`s. Each must have its row in Sources."""
    if "[" not in text:
        return text
    pieces = enumerate(TAG.split(text))
    return [Tag(piece) if place % 2 else piece for place, piece in pieces if piece]


def labelled(label: str, *parts: Inline | Phrase) -> list[Inline]:
    """Returns a phrase behind a bold label: **Action:** …"""
    return inlines(Bold(f"{label}:"), " ", *parts)


def joined(phrases: Sequence[Phrase], separator: str = "; ") -> list[Inline]:
    return inlines(*[part for phrase in phrases for part in (separator, phrase)][1:])


def paragraphs(text: str) -> list[Prose]:
    """Returns one paragraph for each line of a text whose line breaks matter."""
    return [Prose(line) for line in text.splitlines() if line.strip()]


def plain(phrase: Phrase) -> str:
    """Returns a phrase as bare characters, for a terminal or a cell."""
    return "".join(map(_characters, inlines(phrase)))


def tags_in(outline: Outline) -> set[str]:
    phrases = (outline.title, *phrases_in(outline.blocks))
    pieces = (piece for phrase in phrases if not isinstance(phrase, str) for piece in phrase)
    return {piece.name for piece in pieces if isinstance(piece, Tag)}


def phrases_in(blocks: Sequence[Block]) -> Iterator[Phrase]:
    """Gives every paragraph, bullet and cell, in reading order."""
    for block in blocks:
        match block:
            case Section():
                yield from phrases_in(block.blocks)
            case Bullets():
                yield from block.items
            case Grid():
                for row in block.rows:
                    yield from row
            case _:
                yield block.text


def _characters(piece: Inline) -> str:
    match piece:
        case Bold():
            return piece.text
        case Marks():
            return mark(*piece.numbers)
        case Tag():
            return f"[{piece.name}]"
        case Link():
            return piece.url
    return piece


def listed(heading: str, phrases: Iterable[Phrase], *, empty: str = "") -> list[Block]:
    """Returns a section of bullets. With none, it says `empty` or is left out."""
    if items := [each for each in phrases if plain(each).strip()]:
        return [Section(heading, [Bullets(items)])]
    return [Section(heading, [Prose(empty)])] if empty else []
