"""Reads a table's numbers. Its other cells settle whether `1.234` is 1.234 or 1234."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from autodecision.documents.tables.sheet import (
    REMEMBERED_CELLS,
    Amount,
    RichCell,
    Sheet,
    StoredNumber,
)
from autodecision.schemas.written_amounts import parse_amount

_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.(?:[0-9]{1,2}|[0-9]{4,20}))?")
"""Most cells: no mark but a point, which cannot be one of thousands."""
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")


class Readings(NamedTuple):
    """What a text means if its decimal mark is a point, and if it is a comma."""

    point: Amount | None
    comma: Amount | None


def readings(text: str) -> Readings | None:
    """Returns None if the cell holds no number. A code such as `00417` is no number."""
    if isinstance(text, RichCell) and text.amount:
        return Readings(text.amount, text.amount)
    if isinstance(text, StoredNumber):
        stored = text.amount()
        return Readings(stored, stored) if abs(stored.value) < 1e100 else None
    if plain := _PLAIN.fullmatch(text):
        number = float(text)
        amount = Amount(int(number) if number.is_integer() else number)
        return Readings(amount, None if plain[1] else amount)
    return _written_readings(text)


def _written_readings(text: str) -> Readings | None:
    if not (written := parse_amount(text)) or _CODE.fullmatch(written.digits):
        return None
    if written.scale and not written.unit:  # Without a currency, `5m` may as well be metres.
        return None
    point, comma = _amount(written.point, written.unit), _amount(written.comma, written.unit)
    return Readings(point, comma) if point or comma else None


def is_code(text: str) -> bool:
    return not isinstance(text, StoredNumber) and _CODE.fullmatch(text) is not None


def read_amounts(sheet: Sheet, column: int) -> list[Amount | None]:
    """A column's numbers, with None for each cell that holds none.

    The column settles what `1.234` means, or else the rest of the table, or else the kind of
    file. Where none of them does, the cell is refused.
    """
    read = lru_cache(REMEMBERED_CELLS, typed=True)(readings)
    found = [read(row.cells[column]) for row in sheet.rows]
    amounts = [each and (each.point or each.comma) for each in found]
    ambiguous = [at for at, each in enumerate(found) if each and _is_ambiguous(each)]
    if not ambiguous:
        return amounts
    marks = _decimal_marks(found) or _decimal_marks(
        readings(cell) for row in sheet.rows for cell in row.cells if "," in cell or "." in cell
    )
    for at in ambiguous:
        point, comma = found[at] or (None, None)
        assert point and comma
        if marks == {","}:
            amounts[at] = comma
        elif marks != {"."} and (marks or not _point_is_assumed(sheet, point, comma)):
            low, high = sorted((point.value, comma.value), key=abs)
            problem = f"may be {low} or {high}. Write it as {low}0 or {high}."
            raise sheet.refusal(sheet.rows[at], column, problem)
    return amounts


def _amount(value: float | None, unit: str) -> Amount | None:
    if value is None or abs(value) >= 1e100:
        return None
    return Amount(int(value) if value.is_integer() and abs(value) < 1e15 else value, unit)


def _is_ambiguous(cell: Readings) -> bool:
    return bool(cell.point and cell.comma and cell.point != cell.comma)


def _decimal_marks(cells: Iterable[Readings | None]) -> set[str]:
    return {"." if cell.point else "," for cell in cells if cell and None in cell}


def _point_is_assumed(sheet: Sheet, point: Amount, comma: Amount) -> bool:
    doubtful = point.unit in ("€", "EUR") or (sheet.stores_numbers and not point.unit)
    if doubtful and abs(point.value) < abs(comma.value):
        return False
    return sheet.point_is_usual or point.unit in ("$", "£")
