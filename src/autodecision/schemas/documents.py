"""Attached files, as the council is given them."""

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.models import Image

Cell = str | int | float | bool | None


class Passage(Record):
    """A stretch of text and where it stands: "page 3", "sheet Costs, rows 2–40"."""

    place: str
    text: str


class Table(Record):
    title: str = ""
    columns: list[str]
    rows: list[list[Cell]]


class EmbeddedImage(Record):
    """A scanned page or a pasted picture, for a model that can see."""

    place: str
    image: Image


class Document(Stored):
    """`passages` hold all the text, that of the tables included."""

    name: str
    kind: str
    sha256: str
    passages: list[Passage] = []
    tables: list[Table] = []
    image: Image | None = None
    """The file itself, if it is an image."""
    pictures: list[EmbeddedImage] = []
    notes: list[str] = []
    """What the reader had to assume or leave out."""

    def unread_pictures(self, reason: str) -> list[str]:
        """Returns the note that names the pictures, for a caller that has none transcribed."""
        places = "; ".join(each.place for each in self.pictures)
        return [f"Scans and pictures were not read, as {reason}: {places}."] if places else []


class Attachment(Record):
    """A document as a run's configuration lists it."""

    number: int
    name: str
    sha256: str
    characters: int
    is_image: bool = False
    pictures: int = 0


DOCUMENT = File("documents/{number}.json", Document)
