"""What a column holds: numbers, dates, truth values or text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time
from typing import Literal

from autodecision.documents.tables.dates import holds_day_counts, moments, read_dates, read_moments
from autodecision.documents.tables.numbers import is_code, read_amounts, readings
from autodecision.documents.tables.sheet import ERRORS, MISSING, Amount, Sheet
from autodecision.schemas.documents import Cell

SAMPLE = 200
_TRUTH = {"true": True, "false": False}
_NAME_BREAK = re.compile(r"[_-]|(?<=[a-z])(?=[A-Z])")
_NAMES_VERSION = re.compile(r"\b(?:version|ver|release)(?: no| number)?\.?$", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["number", "date", "text"]
    cells: list[Amount | str | bool | None]
    """A date is ISO text. In a column of numbers or dates, other text stays as it was written."""

    def values(self) -> list[Cell]:
        values = [cell.value if isinstance(cell, Amount) else cell for cell in self.cells]
        if self.kind == "text":
            return values
        return [
            None if isinstance(each, str) and each.lower() in ERRORS else each for each in values
        ]


def read_column(sheet: Sheet, index: int, sample: Sequence[str] = ()) -> Column:
    """`sample` is for a sheet that holds only some of its table's rows."""
    name, texts = sheet.columns[index], [row.cells[index] for row in sheet.rows]
    if holds_day_counts(sheet, index):
        days = read_dates(sheet, index)
        return Column(name, "date", [day.isoformat() if day else None for day in days])
    present = [text for text in texts if text.lower() not in MISSING]
    sample = sample or present[:: len(present) // SAMPLE + 1]
    if (
        mostly([readings(text) for text in sample])
        and not any(map(is_code, present))
        and not _NAMES_VERSION.search(_in_words(name))  # 1.10 is not 1.1.
    ):
        amounts = zip(read_amounts(sheet, index), texts, strict=True)
        return Column(name, "number", [amount or _other(text) for amount, text in amounts])
    if mostly([moments(text) for text in sample]):
        dates = zip(read_moments(sheet, index), texts, strict=True)
        return Column(name, "date", [_iso(day) if day else _other(text) for day, text in dates])
    if present and all(text.lower() in _TRUTH for text in present):
        return Column(name, "text", [_TRUTH.get(text.lower()) for text in texts])
    return as_written(sheet, index)


def _in_words(name: str) -> str:
    """`customerId` and `customer_id` with a space between their words."""
    return _NAME_BREAK.sub(" ", name)


def as_written(sheet: Sheet, index: int) -> Column:
    return Column(
        sheet.columns[index], "text", [str(row.cells[index]) or None for row in sheet.rows]
    )


def mostly(found: list[object]) -> bool:
    return bool(found) and found.count(None) <= len(found) / 2


def _other(text: str) -> str | None:
    return None if text.lower() in MISSING and text.lower() not in ERRORS else str(text)


def _iso(moment: datetime) -> str:
    return moment.date().isoformat() if moment.time() == time() else moment.isoformat(" ")
