"""Figures and dates as a reader of the question's language writes them."""

import re
from datetime import date
from functools import cache
from typing import TYPE_CHECKING

from autodecision.schemas.evidence import KeyedFigure

if TYPE_CHECKING:
    from babel import Locale

_ENGLISH = re.compile(
    r"(?P<minus>-?)(?P<currency>[$€£¥₹]?)(?P<digits>(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.(?P<tail>\d+))?)"
    r"(?![\d.,])(?P<scale>[kMBT](?!\w))?(?P<percent>%?)(?P<rest>.*)"
)
_SCALES = {"k": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}
_MOST_DECIMALS = 6
_ROUNDING = 0.5


def local_date(day: date, language: str) -> str:
    from babel.dates import format_date

    return format_date(day, "long", locale=_locale(language) or "en_GB")


def local_figure(figure: KeyedFigure, language: str) -> str:
    """Returns "4,374 Mio. €" for "€4.374M". A figure that is not in English form stays as it is."""
    from babel.numbers import format_compact_decimal, format_decimal

    if figure.day:
        return local_date(figure.day, language)
    if not ((locale := _locale(language)) and (found := _ENGLISH.fullmatch(figure.shown))):
        return figure.shown
    number = float(found["digits"].replace(",", ""))
    scaled = number * _SCALES.get(found["scale"], 1)
    # A German source's "2.400" has the English form too, and another value.
    read, size = scaled / (100 if found["percent"] else 1), abs(figure.value)
    if abs(read - size) > size * _ROUNDING:
        return figure.shown
    if found["scale"]:
        text = format_compact_decimal(scaled, locale=locale, fraction_digits=_MOST_DECIMALS)
    else:
        whole = "#,##0" if "," in found["digits"] else "0"
        text = format_decimal(
            number, f"{whole}.{'0' * len(found['tail'] or '')}".rstrip("."), locale
        )
    if found["percent"]:
        text = re.sub("[#0,.]+", text, locale.percent_formats[None].pattern)
    elif sign := found["currency"]:
        pattern = locale.currency_formats["standard"].pattern.partition(";")[0]
        text = re.sub("[#0,.]+", text, pattern).replace("¤", sign)
    return f"{found['minus']}{text}{found['rest']}"


def needs_translation(language: str) -> bool:
    """A model named the language, so "en", "mixed" or nonsense must not pass for a foreign one."""
    return _code(language) not in (None, "en")


@cache
def _code(language: str) -> str | None:
    """Returns the code of the first language whose English name is in the text."""
    from babel import Locale

    codes = {name.casefold(): code for code, name in Locale("en").languages.items()}
    return next(filter(None, map(codes.get, re.findall(r"\w+", language.casefold()))), None)


@cache
def _locale(language: str) -> "Locale | None":
    """Returns None for English, and for a language whose formats Babel does not have."""
    from babel import Locale, localedata

    code = _code(language)
    return Locale.parse(code) if code and code != "en" and localedata.exists(code) else None
