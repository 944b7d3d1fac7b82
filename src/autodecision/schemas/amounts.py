"""Prints computed numbers for people. `written_amounts` reads those that people write."""

import math
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import SupportsFloat

SHARE = "share"
"""The unit of a fraction of one, which is shown as a percentage."""
IN_FULL = "in full"
"""After a unit, as in `$ in full`, it asks for whole units in place of millions."""

_CLOSEST_IN_MILLIONS = 50_000
_MONEY = re.compile(r"([$€£¥₹])([kKMB]|bn)?(?![^\W\d])(.*)", re.DOTALL)
_IN_THOUSANDS = re.compile(
    r"([$€£¥₹]|[A-Z]{3}|) ?\(?(?:['’]|1,?)?(000(?:,?000)?)['’]?s?\)?((?:[ /].*)?)", re.DOTALL
)
_SCALES = ((1e12, "T"), (1e9, "B"), (1e6, "M"))
_SCALED_UNIT = re.compile(
    r"(?:[$€£¥₹]|\b[A-Z]{3}) ?([kKmMB]|bn|mn)\b|\b([kKM])[$€£¥₹]|(?i:\b(thousand|million|billion))"
)
_MULTIPLES = {"k": 1e3, "t": 1e3, "m": 1e6, "b": 1e9}


def amount(value: float, unit: str = "", error: float = 0, *, exact: bool = False) -> str:
    """Prints a few digits, and no more than `error` supports: `$1.25M`, `$21.50`, `12.5%`, `3.00x`.

    An `exact` amount under a million keeps its whole units, as any does if its unit ends in
    `IN_FULL`.
    """
    whole_below = math.inf if unit.endswith(IN_FULL) else _SCALES[-1][0] * exact
    unit, times = _out_of_thousands(unit.removesuffix(IN_FULL).strip())
    value, error = value * times, error * times
    if unit == SHARE:
        value, error, unit = value * 100, error * 100, "%"
    # A term such as 6.875% or 1.125x is not the result of a division, and keeps its digits.
    is_term = not error and tidy(value, 4) == tidy(value, 10)
    if error > 0:
        value = round(value, -math.floor(math.log10(error))) + 0.0
    size, money = abs(value), _MONEY.fullmatch(unit)
    digits = 4 if is_term or not unit or tidy(size, 3) >= (1000 if money else 100) else 3
    if unit == "%" or (money and money[2]):
        text = _digits(size, 4 if money else digits)
    elif unit in ("x", "×") and 0.1 <= size < 100 and error < 0.1:
        text = _two_decimals(size, is_term=is_term)
    elif 1000 <= size < min(whole_below, 1e15):
        text = f"{size:,.0f}"
    elif money and size < (100 if tidy(size * 100) % 1 else 1000) and tidy(size) % 1:
        text = _two_decimals(size, is_term=is_term or size < 1)
    else:
        text = _scaled(size, digits, is_term=is_term)
    return ("-" if value < 0 else "") + with_unit(text, unit)


def with_unit(digits: str, unit: str) -> str:
    if not (money := _MONEY.fullmatch(unit)):
        return f"{digits}{'' if unit in ('x', '×', '%') else ' '}{unit}".rstrip()
    currency, scale, rest = money.groups()
    if rest.lstrip(" .,'’")[:1].isdigit():  # It would read as more digits of the number.
        rest = f" ({rest.strip()})"
    return f"{currency}{digits}{scale or ''}{rest}"


def _out_of_thousands(unit: str) -> tuple[str, int]:
    """Returns `$` and 1,000 for `$000` or `$k`."""
    if thousands := _IN_THOUSANDS.fullmatch(unit):
        currency, zeros, rest = thousands.groups()
        return (currency + rest).strip(), 10 ** zeros.count("0")
    money = _MONEY.fullmatch(unit)
    return (money[1] + money[3], 1000) if money and money[2] in ("k", "K") else (unit, 1)


def telling_apart(values: Iterable[float], unit: str) -> str:
    """Returns the unit, with `IN_FULL` if millions to two decimals would blur two of the values."""
    scale = _out_of_thousands(unit)[1]
    ordered = sorted({tidy(abs(each) * scale, 10) for each in values})
    blurred = any(
        high >= 1e6 and high - low < _CLOSEST_IN_MILLIONS for low, high in pairwise(ordered)
    )
    return f"{unit} {IN_FULL}" if blurred and not unit.endswith(IN_FULL) else unit


def tidy(value: SupportsFloat, digits: int = 12) -> float:
    """Drops the last digits, which are rounding and differ between processors."""
    return float(f"{float(value):.{digits}g}") + 0.0


def _scaled(size: float, digits: int, *, is_term: bool) -> str:
    rounded = tidy(size, 4)
    for scale, suffix in _SCALES:
        if scale <= rounded < 1e15:
            return _digits(round(size / scale, 3 if is_term else 2)) + suffix
    return _digits(size, digits)


def _digits(size: float, digits: int = 4) -> str:
    rounded = tidy(size, digits)
    return f"{rounded:,.0f}" if 1000 <= rounded < 1e15 else f"{rounded:g}"


def _two_decimals(size: float, *, is_term: bool) -> str:
    text = _digits(size, 4 if size >= 1 or tidy(size, 4) == tidy(size, 10) else 3)
    return text if is_term and (size < 0.01 or len(text.partition(".")[2]) > 2) else f"{size:.2f}"


def currency_and_scale(unit: str) -> tuple[str, float]:
    """Returns a unit's currency sign, if any, and what one of it stands for: `$k` is $1,000."""
    sign = next((each for each in unit if each in "$€£¥₹"), "")
    if thousands := _IN_THOUSANDS.fullmatch(unit):
        return sign, 10.0 ** thousands[2].count("0")
    found = _SCALED_UNIT.search(unit)
    return sign, _MULTIPLES[found[found.lastindex or 0][0].lower()] if found else 1.0
