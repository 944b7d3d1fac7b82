"""Parses one amount as people write it: `1.234,50 €`, `($1,200)`, `12 %`, `$4.2M`.

Tables, decision models, gates and questionnaires all use `parse_amount`. They differ only in what
they do with an amount that has two readings.
"""

import math
import re
from typing import NamedTuple

CURRENCY_SIGNS = "$€£¥₹"
CURRENCY = (
    r"(?:US|CA|AU|NZ|HK|[ACRS])?\$|[€£¥₹₩₽₺₪₫฿]|zł|Kč|kr\.?"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|SGD|HKD"
)
_AMOUNT = re.compile(
    rf"(?P<sign>[-+(]?) ?(?P<before>{CURRENCY})? ?(?P<inner>[-+(]?) ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?)(?P<power>[eE][-+]?[0-9]{1,3})?"
    rf" ?(?P<scale>(?i:[mb]n?|k))? ?(?P<closed>\)?) ?(?P<after>%|{CURRENCY})? ?(?P<end>[-)]?)"
)
_WITH_POINT = re.compile(
    r"(?:[0-9]*|[1-9][0-9]{0,2}(?:[, '][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]+)?"
)
_WITH_COMMA = re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}(?:[. '][0-9]{3})+)(?:,[0-9]+)?")
_TYPOGRAPHY = str.maketrans(
    "−–’\xa0\u202f\u2009０１２３４５６７８９．，－％", "--'   0123456789.,-%"
)
_AS_POINT, _AS_COMMA = str.maketrans("", "", ", '"), str.maketrans(",", ".", ". '")
_AS_IN_CODE = re.compile(r"(?<=\d)(?:_(?=\d)|\.(?![\d.]))")
"""The marks in `1_000` and `5.`, which programmers type."""
_POWERS = {"k": 3, "m": 6, "b": 9}
_LONGEST = 60


class WrittenAmount(NamedTuple):
    point: float | None
    """Its value if the decimal mark is a point, with its sign, scale and `%` applied."""
    comma: float | None
    """Its value if the decimal mark is a comma."""
    digits: str
    """As written, with their marks."""
    unit: str
    """A currency, `%` or nothing."""
    scale: str
    """As written, such as `k` or `bn`."""
    as_in_accounts: bool
    """Brackets or a trailing minus make it negative."""

    @property
    def is_ambiguous(self) -> bool:
        return None not in (self.point, self.comma) and self.point != self.comma


def parse_amount(text: str) -> WrittenAmount | None:
    """Returns None unless the whole text has an amount's form. `1,2,3` has it, but no value."""
    if len(text) > _LONGEST or not (match := _AMOUNT.fullmatch(text.translate(_TYPOGRAPHY))):
        return None
    sign, before, inner, digits, power, scale, closed, after, end = match.groups("")
    marks, unit = sign + inner + closed + end, before or after
    if marks not in ("", "+", "-", "()") or (before and after) or (scale and unit == "%"):
        return None
    exponent = int(power[1:] or 0) + _POWERS.get(scale[:1].lower(), 0) - 2 * (unit == "%")
    minus = "-" if marks in ("-", "()") else ""
    point, comma = (
        float(f"{minus}{digits.translate(plain)}e{exponent}") if form.fullmatch(digits) else None
        for form, plain in ((_WITH_POINT, _AS_POINT), (_WITH_COMMA, _AS_COMMA))
    )
    return WrittenAmount(point, comma, digits, unit, scale, bool(closed or end))


def parse_typed_amount(text: str) -> WrittenAmount | None:
    """Parses an amount that was typed for a decision model, whose units know currencies by sign."""
    found = parse_amount(_AS_IN_CODE.sub("", text.strip()))
    if found and not found.as_in_accounts and found.unit in ("", "%", *CURRENCY_SIGNS):
        return found
    return None


def read_amount(text: str) -> tuple[float, WrittenAmount]:
    """Returns a typed amount's value, with a point as its decimal mark, and its parts.

    Raises `ValueError` for anything else, and for a bare `1,200`, which may mean 1.2.
    """
    found = parse_typed_amount(text)
    if found is None or found.point is None:
        raise _not_a_number(text)
    if found.is_ambiguous and "," in found.digits and found.unit in ("", "%") and not found.scale:
        raise _not_a_number(text)
    if not math.isfinite(found.point):
        raise ValueError(f"{text[:40]!r} is not a finite number")
    return found.point, found


def read_number(value: object) -> float:
    """Reads a number without a currency or a scale: `1e6`, `1_000`, `1,000,000`, `5%`."""
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise ValueError("a number is needed")
    number, found = read_amount(str(value))
    # In a list, `[100 200]` lacks a comma and does not mean 100200.
    if found.scale or found.unit not in ("", "%") or " " in found.digits:
        raise _not_a_number(str(value))
    return number


def _not_a_number(text: str) -> ValueError:
    return ValueError(f"{text.strip()[:40]!r} is not a number; write it like 1200.5 or 5%")
