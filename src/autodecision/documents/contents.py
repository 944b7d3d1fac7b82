"""What a reader of any format returns: a file's passages, tables, pictures and notes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from autodecision.schemas.documents import Document, EmbeddedImage, Passage, SqlTable, Table
from autodecision.schemas.models import Image

PASSAGE_CHARACTERS = 2000
"""Small enough that a passage fits the smallest model, and that a place means something."""
STRUCK = "Struck-out text was left out"
HIDDEN = "Hidden text was left out"
MAX_PICTURES = 100
"""Each is a paid call."""
_MAX_PICTURE_CHARACTERS = 100 * 2**20
_MOST_NAMED = 20
# A file marks a power and a footnote alike, as raised text, so only what precedes it can tell:
# 10, 2, a unit of length, a variable or a bracket. Either way it is kept, apart from the figure.
_TAKES_A_POWER = re.compile(
    r"(?:(?<![\w$€£¥.,])(?:10|2)|(?<![^\W\d])(?:[ckm]?m|ft|[b-z])|[\d%]\))\Z"
)
_NOTE_MARK = re.compile(r"\d{1,3}(?:, ?\d{1,3})*\)?")


@dataclass
class Contents:
    passages: list[Passage] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    sql_tables: list[SqlTable] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    image: Image | None = None
    pictures: list[EmbeddedImage] = field(default_factory=list)
    unread: dict[str, list[str]] = field(default_factory=dict)
    """The places of what was left out, under the sentence that says what it was."""

    def extend(self, other: "Contents") -> None:
        self.passages += other.passages
        self.tables += other.tables
        self.sql_tables += other.sql_tables
        self.notes += other.notes

    def include(self, name: str, file: "Contents") -> None:
        """Adds a whole file, such as a mail's attachment, with its name before each place."""
        self.passages += [
            Passage(place=place_in(name, each.place), text=each.text) for each in file.passages
        ]
        self.tables += [
            each.model_copy(update={"title": place_in(name, each.title) if each.title else name})
            for each in file.tables
        ]
        self.sql_tables += [
            each.model_copy(update={"place": place_in(name, each.place) if each.place else name})
            for each in file.sql_tables
        ]
        self.notes += [f"{name}: {note}" for note in file.all_notes()]
        if file.image:
            self.add_picture(name, file.image)
        for picture in file.pictures:
            self.add_picture(place_in(name, picture.place), picture.image)

    def leave_out(self, what: str, place: str) -> None:
        self.unread.setdefault(what, []).append(place)

    def all_notes(self) -> list[str]:
        notes = list(dict.fromkeys(self.notes))
        for what, repeated in self.unread.items():
            places = list(dict.fromkeys(repeated))
            more = f" and {len(places) - _MOST_NAMED:,} more" if places[_MOST_NAMED:] else ""
            notes.append(f"{what}: {'; '.join(places[:_MOST_NAMED])}{more}.")
        return notes

    def has_room_for_picture(self, place: str) -> bool:
        """If there is no room, this also adds a note that the picture was not read."""
        size = sum(len(each.image.base64) for each in self.pictures)
        if len(self.pictures) < MAX_PICTURES and size < _MAX_PICTURE_CHARACTERS:
            return True
        self.leave_out("Scans and pictures over the limit for one document were not read", place)
        return False

    def add_picture(self, place: str, image: Image) -> None:
        """A picture that comes again, such as a logo, is transcribed once."""
        if all(image != each.image for each in self.pictures) and self.has_room_for_picture(place):
            self.pictures.append(EmbeddedImage(place=place, image=image))

    def add_text(self, place: str, text: str) -> None:
        self.passages += [Passage(place=place, text=piece) for piece in _pieces(text.strip())]

    def add_lines(self, lines: Iterable[tuple[int, str]], unit: str, within: str = "") -> None:
        """Adds numbered lines, rows or paragraphs, as many to a passage as fit."""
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


def raised(before: str, text: str) -> str:
    """Writes raised text so that it cannot run into the figure before it."""
    mark, after = text.strip(), " " * text[-1:].isspace()
    if _NOTE_MARK.fullmatch(mark) and not _TAKES_A_POWER.search(before[-8:]):
        return f"{' ' * bool(before[-1:].strip())}(note {mark.rstrip(')')}){after}"
    if not any(map(str.isalnum, mark)) or (mark.isalpha() and len(mark) > 1):
        return text  # An asterisk, or the end of "2nd".
    return f"^{mark}{after}"


def _pieces(text: str) -> Iterator[str]:
    """Cuts text into pieces of a passage's size, at the strongest break that comes late enough."""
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


def stored_size(read: Contents | Document) -> int:
    text = sum(len(passage.text) for passage in read.passages)
    return text + sum(len(table.parquet) for table in read.sql_tables)
