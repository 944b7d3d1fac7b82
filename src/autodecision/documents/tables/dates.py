"""Reads dates as people write them. The order of day and month is never guessed."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from autodecision.documents.tables.sheet import MISSING, Sheet

_MONTH_NAMES = (
    "january januar janvier janv enero ene",
    "february februar février févr febrero",
    "march märz mär mrz mars marzo",
    "april avril avr abril abr",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet juil julio",
    "august août agosto ago",
    "september sept septembre septiembre",
    "october oktober okt octobre octubre",
    "november novembre noviembre",
    "december dezember dez décembre déc diciembre dic",
)
_MONTHS = {
    name: number
    for number, names in enumerate(_MONTH_NAMES, start=1)
    for name in (names[:3], *names.split())
}
_TIME = (
    r"(?:(?:t|,? (?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|[-+]\d\d:?\d\d)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY, _NAME = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<month>[^\W\d]{3,10})\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_SPELLINGS = [
    re.compile(_WEEKDAY + spelling + _TIME)
    for spelling in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        rf"(?P<day>\d\d?)(?P<either>[-/])(?P<month>\d\d?)[-/]{_YEAR}",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
        rf"{_DAY}[- /](?:of |de )?{_NAME},?[- /](?:de )?{_YEAR}",
        rf"{_NAME}[- ]{_DAY},?[- ]{_YEAR}",
    )
]
_NAMES_DATES = re.compile(r"(?:^|[\s_])(?:date|datum|fecha)$", re.IGNORECASE)
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_LONGEST = 60


class Moments(NamedTuple):
    """What a text means if it puts the day first, and if it puts the month first."""

    day_first: datetime | None
    month_first: datetime | None


@lru_cache(maxsize=4096)
def moments(text: str) -> Moments | None:
    if not 6 <= len(text) <= _LONGEST:
        return None
    text = " ".join(text.lower().split())
    match = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    if match is None:
        return None
    parts = match.groupdict("")
    day = int(parts["day"])
    month = int(parts["month"]) if parts["month"].isdecimal() else _MONTHS.get(parts["month"], 0)
    first = _moment(parts, month, day)
    second = _moment(parts, day, month) if "either" in parts else first
    return Moments(first, second) if first or second else None


def read_moments(sheet: Sheet, column: int) -> list[datetime | None]:
    """A column's dates and times, with None for each cell that holds none.

    The column settles what `01/02/2024` means, or else the rest of the table. Where neither
    does, the cell is refused.
    """
    found = [moments(row.cells[column]) for row in sheet.rows]
    values = [each and (each.day_first or each.month_first) for each in found]
    ambiguous = {at: each for at, each in enumerate(found) if each and _is_ambiguous(each)}
    if not ambiguous:
        return values
    orders = _orders(found) or _orders(moments(cell) for row in sheet.rows for cell in row.cells)
    for at, (day_first, month_first) in ambiguous.items():
        if len(orders) != 1:
            problem = (
                f"may be {day_first:%Y-%m-%d} or {month_first:%Y-%m-%d}. Write dates as YYYY-MM-DD."
            )
            raise sheet.refusal(sheet.rows[at], column, problem)
        values[at] = day_first if orders == {"day"} else month_first
    return values


def read_dates(sheet: Sheet, column: int) -> list[date | None]:
    """The days in a column that must hold dates. An empty cell gives None; all else is refused."""
    days: list[date | None] = []
    for row, moment in zip(sheet.rows, read_moments(sheet, column), strict=True):
        text = row.cells[column]
        day = moment.date() if moment else _day_from_digits(text)
        if day is None and text.lower() not in MISSING:
            raise sheet.refusal(row, column, "is not a date. Write it as YYYY-MM-DD.")
        days.append(day)
    return days


def holds_day_counts(sheet: Sheet, column: int) -> bool:
    """Whether a column is named as dates and holds nothing but dates in bare digits."""
    if not _NAMES_DATES.search(sheet.columns[column]):
        return False
    texts = [row.cells[column] for row in sheet.rows if row.cells[column]]
    return all(text.isdecimal() and _day_from_digits(text) for text in texts)


def _moment(parts: dict[str, str], month: int, day: int) -> datetime | None:
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 69 else 1900
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    zone = "Z" if parts["zone"].isalpha() else parts["zone"]
    try:
        return datetime.fromisoformat(
            f"{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{zone}"
        )
    except ValueError:
        return None


def _day_from_digits(text: str) -> date | None:
    """`20240301`, or the count of days that a spreadsheet shows when a cell loses its format."""
    if len(text) == 5 and text.isdecimal():
        return _SPREADSHEET_EPOCH + timedelta(int(text))
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None


def _is_ambiguous(cell: Moments) -> bool:
    return None not in cell and cell.day_first != cell.month_first


def _orders(cells: Iterable[Moments | None]) -> set[str]:
    return {"day" if cell.day_first else "month" for cell in cells if cell and None in cell}
