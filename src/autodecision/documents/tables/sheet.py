"""A table before its cells are interpreted."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from autodecision.errors import BadInput

_NOT_A_NAME = re.compile(r"[\W_]+")
ERRORS = frozenset(
    {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
)
MISSING = ERRORS | {"", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "nan", "null", "none"}
"""How people and programs say, in lower case, that a cell has no number or date."""
REMEMBERED_CELLS = 2**16
"""Most cells of a large table repeat others, and are read and held once."""


class StoredNumber(str):
    """The text of a cell that its file holds as a number, so that its point is a decimal one."""

    __slots__ = ()

    @classmethod
    def of(cls, number: float) -> "StoredNumber":
        # Fifteen digits are what a spreadsheet shows; the rest is rounding noise.
        return cls(number if isinstance(number, int) else f"{number:.15g}")

    def amount(self) -> "Amount":
        return Amount(int(self) if self.lstrip("-").isdigit() else float(self))


class Amount(NamedTuple):
    value: int | float
    unit: str = ""
    """A currency, or `%`, in which case `value` is the fraction."""

    def __str__(self) -> str:
        if not self.unit and isinstance(self.value, int):
            return str(self.value)
        if self.unit == "%":
            return f"{self.value * 100:.13g}%"
        number = StoredNumber.of(abs(self.value))
        sign = "-" if self.value < 0 else ""
        if self.unit[-1:].isalpha() or self.unit.endswith("."):
            return f"{sign}{number} {self.unit}"
        return f"{sign}{self.unit}{number}"


class RichCell(str):
    """The text of a spreadsheet's cell, with what its format, font, comment or merge adds."""

    __slots__ = ("amount", "comment", "indent", "repeated", "span", "struck")
    amount: Amount | None
    comment: str
    indent: float
    repeated: bool
    """Whether a merge with the row above put it here."""
    span: int
    """How many columns it covers."""
    struck: bool

    @classmethod
    def of(cls, text: str, amount: Amount | None) -> "RichCell":
        cell = cls(text)
        cell.amount, cell.comment, cell.span, cell.indent = amount, "", 1, 0
        cell.repeated = cell.struck = False
        return cell

    @classmethod
    def like(cls, other: str, **changes: Any) -> "RichCell":
        cell = cls.of(other, other.amount() if isinstance(other, StoredNumber) else None)
        if isinstance(other, RichCell):
            changes = {name: getattr(other, name) for name in cls.__slots__} | changes
        for name, value in changes.items():
            setattr(cell, name, value)
        return cell

    def marked(self, text: str) -> str:
        text = f"[struck out: {text}]" if self.struck else text
        return f"{text} [comment: {self.comment}]" if self.comment else text


def with_marks(cell: str) -> str:
    return cell.marked(str(cell)) if isinstance(cell, RichCell) else cell


class Row(NamedTuple):
    line: int
    """Where the row starts in its file or sheet, counted from 1."""
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    """Rows of trimmed text under a header. Each row has one cell for each column."""

    file: str
    columns: list[str]
    rows: list[Row]
    place: str = ""
    """Which part of the file this is, such as "sheet Costs"."""
    remarks: list[Row] = field(default_factory=list)
    """Titles above the table and footers below it."""
    has_header: bool = True
    point_is_usual: bool = True
    """Whether `1.234` is a fraction and `1,234` is not, when no other cell tells."""
    stores_numbers: bool = False
    """Whether the file has cells for numbers. There, `1.234` may be text because it was 1234."""

    def find(self, *names: str) -> int | None:
        """The column with the first of these names, whatever its case and punctuation."""
        keys = [column_key(column) for column in self.columns]
        return next((keys.index(key) for key in map(column_key, names) if key in keys), None)

    def remark_texts(self) -> list[str]:
        return [", ".join(map(with_marks, filter(None, row.cells))) for row in self.remarks]

    def refusal(self, row: Row, column: int, problem: str) -> BadInput:
        """An error that names the line, the column and the value, which `problem` goes on from."""
        where = f"{self.place}, row" if self.place else "line"
        return BadInput(
            f"{self.file}, {where} {row.line}: {row.cells[column][:60]!r}"
            f" in column {self.columns[column]!r} {problem}"
        )


def column_key(name: str) -> str:
    return _NOT_A_NAME.sub("", name).casefold()


def filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")
