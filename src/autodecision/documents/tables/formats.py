"""What a spreadsheet's number format adds to a cell's meaning: percent, currency, unit, scale.

Rounding is not applied, since it only loses digits: 0.6234 in the format `0%` reads as 62.34%.
"""

import re
import unicodedata
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple

from autodecision.documents.tables.sheet import Amount, RichCell, StoredNumber
from autodecision.schemas.written_amounts import CURRENCY

_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^]-]*)[^]]*]|\[[^]]*]|[_*].'
    r"|(?P<digits>(?i:general)|\.?[0#?][0#?.,/]*(?:[eE][-+][0#]+)?)|(?P<bare>.)"
)
_SIGNS = "+-−() \xa0"
_LONGEST = 255


class _Section(NamedTuple):
    """A format has up to three sections for numbers: positive, negative and zero."""

    before: str = ""
    digits: str = ""
    after: str = ""
    currency: str = ""
    codes: str = ""
    """The characters outside quotation marks, such as `%` and a date's letters."""


def shown(value: object, code: str = "General") -> str:
    """A stored value as text, with what its format says about it."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _number(value, code) if adds_meaning(code) else StoredNumber.of(value)
    if isinstance(value, datetime) and value.time() != time():
        return (value + timedelta(seconds=0.5)).isoformat(" ", "seconds")
    if isinstance(value, date):
        # A month is stored as its first day, which the sheet does not show.
        is_month = value.day == 1 and _shows_months(code)
        return value.isoformat()[: 7 if is_month else 10]
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return unicodedata.normalize("NFC", str(value).strip())


@lru_cache(maxsize=1024)
def adds_meaning(code: str) -> bool:
    """Whether a format does more than round and group digits."""
    return _shows_months(code) or any(
        (each.before + each.after).strip(_SIGNS)
        or each.currency
        or each.digits.endswith(",")
        or _is_padded(each)
        for each in _sections(code)
    )


def hides_value(code: str) -> bool:
    return code in (";;", ";;;")


def _shows_months(code: str) -> bool:
    letters = set(_sections(code)[0].codes.lower())
    return {"m", "y"} <= letters and "d" not in letters


def _is_padded(section: _Section) -> bool:
    return len(section.digits) > 1 and not section.digits.strip("0")


def _number(value: float, code: str) -> str:
    sections = _sections(code)
    at = 0 if value > 0 else 1 if value < 0 else 2
    section = sections[at if at < len(sections) else 0]
    before, after = section.before.strip(_SIGNS), section.after.strip(_SIGNS)
    if not abs(value) < 1e100 or "@" in section.codes:
        return StoredNumber.of(value)
    if not section.digits:
        is_word = before.isalpha() and not section.codes
        return before if is_word else StoredNumber.of(value)
    if _is_padded(section) and value >= 0 and value == int(value) and not section.currency:
        digits = str(int(value)).zfill(len(section.digits))
        if "%" not in after:
            return f"{section.before}{digits}{section.after}".strip()
    if "%" in before + after:
        # A percent sign in quotation marks does not multiply by a hundred.
        amount = Amount(_tidy(value if "%" in section.codes else value / 100), "%")
        return RichCell.of(_around(before, amount, after), amount)
    full = Amount(_tidy(value), section.currency)
    thousands = len(section.digits) - len(section.digits.rstrip(","))
    if not thousands:
        return RichCell.of(_around(before, full, after), full)
    scaled = Amount(_tidy(value / 1000**thousands), section.currency)
    # With no suffix such as "M", the header names the scale, and the value must agree with it.
    return RichCell.of(
        f"{_around(before, scaled, after)} ({full} in full)", full if before or after else scaled
    )


def _around(before: str, amount: Amount, after: str) -> str:
    parts = before.replace("%", "").strip(), str(amount), after.replace("%", "").strip()
    return " ".join(filter(None, parts))


def _tidy(value: float) -> int | float:
    value = float(f"{value:.15g}")
    return int(value) if value.is_integer() and abs(value) < 1e15 else value


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[_Section]:
    sections = [dict.fromkeys(_Section._fields, "")]
    for token in _TOKEN.finditer(code[:_LONGEST]):
        section = sections[-1]
        if token["bare"] == ";":
            sections.append(dict.fromkeys(_Section._fields, ""))
        elif token["currency"]:
            section["currency"] = token["currency"].strip()
        elif token["digits"]:
            # Text between digits, as in a telephone number, is no unit.
            section["digits"] += token["digits"]
            section["after"] = ""
        else:
            literal = token["quoted"] or token["escaped"] or token["bare"] or ""
            section["after" if section["digits"] else "before"] += literal
            section["codes"] += token["bare"] or ""
    for section in sections:
        for side in ("before", "after"):
            if re.fullmatch(CURRENCY, literal := section[side].strip(_SIGNS)):
                section["currency"], section[side] = literal, ""
    return [_Section(**section) for section in sections[:3]]
