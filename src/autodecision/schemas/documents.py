"""Attached files, as the council is given them."""

from typing import Literal

from pydantic import Field

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.models import Image

Cell = str | int | float | bool | None
DESCRIPTION = "description of rows"
"""In the place of a passage that describes a long table."""


class Passage(Record):
    """A stretch of text and where it stands: "page 3", "sheet Costs, rows 2–40"."""

    place: str
    text: str


class Table(Record):
    title: str = ""
    columns: list[str]
    rows: list[list[Cell]]


SqlType = Literal["BIGINT", "DOUBLE", "DATE", "TIMESTAMP", "BOOLEAN", "VARCHAR"]


class SqlColumn(Record):
    name: str
    type: SqlType
    unit: str = ""
    """A currency, or `%`, in which case the values are fractions."""
    about: str = ""
    nulls: int = 0
    distinct: int = 0
    low: Cell = None
    high: Cell = None
    common: list[tuple[Cell, int]] = []
    """The commonest values, with their counts."""


class SqlTable(Record):
    """A table as queries see it. The rows of a long one are in a Parquet file of their own."""

    place: str = ""
    """Where it stands in its document, such as "sheet Costs"."""
    remarks: list[str] = []
    """The titles above it and the footers below it, which may give its scale."""
    columns: list[SqlColumn]
    count: int
    rows: list[list[Cell]] = []
    """All rows of a short table; of a long one, those that its description shows."""
    is_long: bool = False
    parquet: bytes = Field(default=b"", exclude=True, repr=False)


class SqlTables(Stored):
    """A document's tables."""

    tables: list[SqlTable]


class Rows(Record):
    """The result of a query. Dates are ISO text."""

    columns: list[str]
    rows: list[list[Cell]]
    truncated: bool = False
    """Whether rows, or the ends of long cells, were left out."""
    tables: list[str] = []
    """The tables that the query used: "accounts.xlsx, sheet P&L (USD in thousands)"."""
    notes: list[str] = []
    """What to check before the result is relied on, such as totals among the rows added up."""


class EmbeddedImage(Record):
    """A scanned page or a pasted picture, for a model that can see."""

    place: str
    image: Image


class Document(Stored):
    """`passages` hold all the text, with short tables' rows and long tables' descriptions."""

    name: str
    kind: str
    sha256: str
    passages: list[Passage] = []
    tables: list[Table] = []
    sql_tables: list[SqlTable] = Field(default=[], exclude=True, repr=False)
    """A run stores these beside the document."""
    image: Image | None = None
    """The file itself, if it is an image."""
    pictures: list[EmbeddedImage] = []
    notes: list[str] = []
    """What the reader had to assume or leave out."""

    @property
    def only_described(self) -> bool:
        """Whether it has no words of its own: only long tables, with no title or note."""
        has_more = self.pictures or any(each.remarks for each in self.sql_tables)
        described = all(DESCRIPTION in each.place for each in self.passages)
        return bool(self.sql_tables) and described and not has_more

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
    tables: int = 0
    only_described: bool = False
    """All its text is code's description of long tables, from which no fact is picked."""


DOCUMENT = File("documents/{number}.json", Document)
TABLES = File("documents/{number}.tables.json", SqlTables)
TABLE_ROWS = File("documents/{number}.{table}.parquet", SqlTable)
"""Parquet, not JSON: it is read and written as bytes."""
TABLE_FILES = (TABLES, TABLE_ROWS)
"""What a step that describes or queries tables reads."""
