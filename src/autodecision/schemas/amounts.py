"""Computed numbers as people read them."""

import math
import re
from typing import SupportsFloat

SHARE = "share"
"""The unit of a fraction of one, which is shown as a percentage."""

_MONEY = re.compile(r"([$€£¥₹])([kKMB]|bn)?(?![^\W\d])(.*)", re.DOTALL)
_IN_THOUSANDS = re.compile(
    r"([$€£¥₹]|[A-Z]{3}|) ?\(?(?:['’]|1,?)?(000(?:,?000)?)['’]?s?\)?((?:[ /].*)?)", re.DOTALL
)
_SCALES = ((1e12, "T"), (1e9, "B"), (1e6, "M"))
_SCALED_UNIT = re.compile(
    r"(?:[$€£¥₹]|\b[A-Z]{3}) ?([kKmMB]|bn|mn)\b|\b([kKM])[$€£¥₹]|(?i:\b(thousand|million|billion))"
)
_MULTIPLES = {"k": 1e3, "t": 1e3, "m": 1e6, "b": 1e9}


def amount(value: float, unit: str = "", error: float = 0) -> str:
    """To four significant digits, or as few as `error` supports: `$1.25M`, `12.5%`, `3.68x`."""
    if error > 0:
        value = round(value, -math.floor(math.log10(error))) + 0.0
    if thousands := _IN_THOUSANDS.fullmatch(unit):
        currency, zeros, rest = thousands.groups()
        value, unit = value * 10 ** zeros.count("0"), (currency + rest).strip()
    sign, size = "-" if value < 0 else "", abs(value)
    if unit in (SHARE, "%"):
        return f"{sign}{_digits(size * 100 if unit == SHARE else size)}%"
    if money := _MONEY.fullmatch(unit):
        currency, scale, rest = money.groups()
        if rest.lstrip(" .,'’")[:1].isdigit():  # It would read as more digits of the number.
            rest = f" ({rest.strip()})"
        return f"{sign}{currency}{_digits(size) + scale if scale else _scaled(size)}{rest}"
    return f"{sign}{_scaled(size)}{'' if unit in ('x', '×') else ' '}{unit}".rstrip()


def tidy(value: SupportsFloat, digits: int = 12) -> float:
    """Drops the last digits, which are rounding and differ between processors."""
    return float(f"{float(value):.{digits}g}") + 0.0


def _scaled(size: float) -> str:
    rounded = float(f"{size:.4g}")
    for scale, suffix in _SCALES:
        if scale <= rounded < 1e15:
            return _digits(rounded / scale) + suffix
    return _digits(size)


def _digits(size: float) -> str:
    rounded = float(f"{size:.4g}")
    return f"{rounded:,.0f}" if 1000 <= rounded < 1e15 else f"{rounded:g}"


def currency_and_scale(unit: str) -> tuple[str, float]:
    """Returns a unit's currency sign, if any, and what one of it stands for: `$k` is $1,000."""
    sign = next((each for each in unit if each in "$€£¥₹"), "")
    if thousands := _IN_THOUSANDS.fullmatch(unit):
        return sign, 10.0 ** thousands[2].count("0")
    found = _SCALED_UNIT.search(unit)
    return sign, _MULTIPLES[found[found.lastindex or 0][0].lower()] if found else 1.0
