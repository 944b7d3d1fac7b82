"""What the readers of all formats share: their result, and the limits on a file's size."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from autodecision.errors import BadInput
from autodecision.schemas.documents import Passage, Table
from autodecision.schemas.models import Image

PASSAGE_CHARACTERS = 2000
"""Small enough that a passage fits the smallest model, and that a place means something."""
MAX_DOCUMENTS = 50
MAX_UNPACKED_BYTES = 200 * 2**20
MAX_PAGES = 2000
MAX_ROWS = 2**20
MAX_CELLS = 10_000_000
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_MAX_MEMBERS = 10_000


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


def check_unpacked(size: int, name: str) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise BadInput(f"{name} is over the limit of {MAX_UNPACKED_BYTES // 2**20} MB unpacked.")


def check_cells(rows: int, cells: int, name: str) -> None:
    if rows > MAX_ROWS or cells > MAX_CELLS:
        raise BadInput(
            f"{name} is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells."
            " Attach a summary or a part of it."
        )


def members(data: bytes, file: str) -> Iterator[tuple[str, bytes]]:
    """Each member's name and content. One that is larger than it claims fails its checksum."""
    if data.startswith(_COMPOUND_FILE):
        raise BadInput(
            f"{file} is locked with a password, or is in an old Office format."
            " Save it as xlsx or docx, without a password."
        )
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = archive.infolist()
        check_unpacked(sum(entry.file_size for entry in entries), file)
        if len(entries) > _MAX_MEMBERS:
            raise BadInput(f"{file} is over the limit of {_MAX_MEMBERS:,} parts.")
        for entry in entries:
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("Office files are deflated")
            with archive.open(entry) as member:
                yield entry.filename, member.read(entry.file_size + 1)


@contextmanager
def refusing_damage(file: str, kind: str) -> Iterator[None]:
    """Libraries raise errors of any class on a damaged file; each becomes the same refusal."""
    try:
        yield
    except (BadInput, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in a Rust library is no `Exception`.
        raise BadInput(f"{file} is damaged or is not {kind}. Save or export it again.") from error
