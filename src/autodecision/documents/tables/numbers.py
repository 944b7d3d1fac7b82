"""Numbers as people write them: `1.234,50 €`, `($1,200)`, `12 %`."""

import math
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

CURRENCY = (
    r"(?:US|CA|AU|NZ|HK|[ACRS])?\$|[€£¥₹₩₽₺₪₫฿]|zł|Kč|kr\.?"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|SGD|HKD"
)
_AMOUNT = re.compile(
    rf"(?P<sign>[-+(]?) ?(?P<before>{CURRENCY})? ?(?P<inner>[-(]?) ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?)(?P<power>[eE][-+]?[0-9]{1,3})?"
    rf" ?(?P<scale>[kKmMB]|bn)? ?(?P<closed>\)?) ?(?P<after>%|{CURRENCY})? ?(?P<end>[-)]?)"
)
_WITH_POINT = re.compile(
    r"(?:[0-9]*|[1-9][0-9]{0,2}(?:[, '][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]+)?"
)
_WITH_COMMA = re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}(?:[. '][0-9]{3})+)(?:,[0-9]+)?")
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.(?:[0-9]{1,2}|[0-9]{4,20}))?")
"""Most cells: no mark but a point, which cannot be one of thousands."""
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")
_TYPOGRAPHY = str.maketrans(
    "−–’\xa0\u202f\u2009０１２３４５６７８９．，－％", "--'   0123456789.,-%"
)
_AS_POINT, _AS_COMMA = str.maketrans("", "", ", '"), str.maketrans(",", ".", ". '")
_POWERS = {"k": 3, "m": 6, "b": 9, "bn": 9}
_LONGEST = 60


class Readings(NamedTuple):
    """What a text means if its decimal mark is a point, and if it is a comma."""

    point: Amount | None
    comma: Amount | None


def readings(text: str) -> Readings | None:
    """None for what is no number, which includes codes such as `00417`."""
    if isinstance(text, RichCell) and text.amount:
        return Readings(text.amount, text.amount)
    if isinstance(text, StoredNumber):
        stored = text.amount()
        return Readings(stored, stored) if abs(stored.value) < 1e100 else None
    if plain := _PLAIN.fullmatch(text):
        number = float(text)
        amount = Amount(int(number) if number.is_integer() else number)
        return Readings(amount, None if plain[1] else amount)
    return _dressed_readings(text)


def _dressed_readings(text: str) -> Readings | None:
    if len(text) > _LONGEST or not (match := _AMOUNT.fullmatch(text.translate(_TYPOGRAPHY))):
        return None
    sign, before, inner, digits, power, scale, closed, after, end = match.groups("")
    marks, unit = sign + inner + closed + end, before or after
    if marks not in ("", "+", "-", "()") or (before and after) or _CODE.fullmatch(digits):
        return None
    if scale and unit in ("", "%"):  # Without a currency, `5m` may as well be metres.
        return None
    exponent = int(power[1:] or 0) + _POWERS.get(scale.lower(), 0) - 2 * (unit == "%")
    minus = "-" if marks in ("-", "()") else ""
    point, comma = (
        _amount(f"{minus}{digits.translate(plain)}e{exponent}", unit)
        if spelling.fullmatch(digits)
        else None
        for spelling, plain in ((_WITH_POINT, _AS_POINT), (_WITH_COMMA, _AS_COMMA))
    )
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
    open_cells = [at for at, each in enumerate(found) if each and _is_open(each)]
    if not open_cells:
        return amounts
    marks = _decimal_marks(found) or _decimal_marks(
        readings(cell) for row in sheet.rows for cell in row.cells if "," in cell or "." in cell
    )
    for at in open_cells:
        point, comma = found[at] or (None, None)
        assert point and comma
        if marks == {","}:
            amounts[at] = comma
        elif marks != {"."} and (marks or not _point_goes_without_saying(sheet, point, comma)):
            low, high = sorted((point.value, comma.value), key=abs)
            problem = f"may be {low} or {high}. Write it as {low}0 or {high}."
            raise sheet.refusal(sheet.rows[at], column, problem)
    return amounts


def _amount(text: str, unit: str) -> Amount | None:
    value = float(text)
    if not math.isfinite(value) or abs(value) >= 1e100:
        return None
    return Amount(int(value) if value.is_integer() and abs(value) < 1e15 else value, unit)


def _is_open(cell: Readings) -> bool:
    return bool(cell.point and cell.comma and cell.point != cell.comma)


def _decimal_marks(cells: Iterable[Readings | None]) -> set[str]:
    return {"." if cell.point else "," for cell in cells if cell and None in cell}


def _point_goes_without_saying(sheet: Sheet, point: Amount, comma: Amount) -> bool:
    doubtful = point.unit in ("€", "EUR") or (sheet.stores_numbers and not point.unit)
    if doubtful and abs(point.value) < abs(comma.value):
        return False
    return sheet.point_is_usual or point.unit in ("$", "£")
