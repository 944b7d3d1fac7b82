"""Finds money, percentages, multiples, ratios and numbers in text."""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal

FigureKind = Literal["money", "percentage", "multiple", "ratio", "number"]
_SCALE_WORDS = {
    1e3: "thousand tausend mil mille",
    1e5: "lakh",
    1e6: "million millions millionen millón millones milhão milhões milioni mio mn",
    1e7: "crore",
    1e9: "billion billions milliard milliards milliarde milliarden miliardi mrd bn",
    1e12: "trillion tn",
}
_SCALES = {word: scale for scale, words in _SCALE_WORDS.items() for word in words.split()}
_SCALES["mil millones"] = 1e9
_SHORT_SCALES = {"k": 1e3, "m": 1e6, "mm": 1e6, "b": 1e9, "万": 1e4, "億": 1e8, "亿": 1e8}
_CURRENCY_NAMES = {
    "$": "usd cad aud dollar dollars dólares",
    "€": "eur euro euros",
    "£": "gbp",
    "¥": "jpy cny yen yuan 円 元",
    "₹": "inr rupees",
    "chf": "chf",
}
_CURRENCIES = {name: sign for sign, names in _CURRENCY_NAMES.items() for name in names.split()}
_GAP = "[ \u00a0\u202f\u2009]?"
_END = "(?![a-zà-ÿ])"
_FIGURE = re.compile(
    rf"""
    (?<![a-z0-9_])
    (?P<minus>(?<![\w%)])[-−])?
    (?:(?P<before>(?:us|[acr])?[$€£¥₹₩]|usd|eur|gbp|jpy|chf|cad|aud|inr|cny){_GAP}(?P<inner>[-−])?)?
    (?P<digits>
        \d{{1,3}}(?:[\u00a0\u202f\u2009'’]\d{{3}})+(?:[.,]\d+)?(?!\d)
        # A plain space also parts the cells of a table, so it groups only where that is clear.
      | \d{{1,3}}(?:[ ]\d{{3}})+(?:,\d\d?(?!\d)|(?={_GAP}€)|(?<=000)(?!\d))
      | \d{{1,2}}(?:,\d\d)+,\d{{3}}(?:\.\d+)?(?!\d)
      | [1-9]\d{{0,2}}(?P<group>[.,])\d{{3}}(?:(?P=group)\d{{3}})*(?:[.,]\d+)?(?!\d)
      | \d+(?:[.,]\d+)?
      | (?<![.\w])\.\d+
    )
    (?:
        (?:{_GAP}(?P<scale>{"|".join(sorted(_SCALES, key=len, reverse=True)).replace(" ", "[ ]")})
          |(?P<short>mm|[kmb万億亿]|{_GAP}(?-i:[KMB])|{_GAP}[km](?=[$€£]))){_END}
    )?
    (?:
        {_GAP}(?P<percent>[%％]|(?:per[ ]?cent|percentage[ ]points?|pp|prozent|por[ ]ciento){_END})
      | (?P<times>[x×](?![a-z\d])|-?fold{_END}|[ ]times{_END})
      | (?::|-to-|[ ]in[ ]|[ ]out[ ]of[ ])(?P<under>[1-9]\d?|100)(?![\d:%]|[.,]\d)
      | {_GAP}(?P<after>[$€£¥₹₩](?!\d)|(?:{"|".join(_CURRENCIES)}){_END})
    )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_RANGE_JOINT = re.compile(r"\s?(?:[-–—]|to|and)\s?")
_FIRST_DIGIT = re.compile(r"\d(?<!\b[A-Za-z]\d)")
# Such as 3PL or 2FA. A unit in capitals, as in 5GB or 2MW, begins with a multiple's letter.
_NAME = re.compile(r"\d(?![KMGT])[A-Z]{2,}")
_LONGEST_PREFIX = len("-USD -.")
_NOT_DIGITS = re.compile(r"\D")
_LONGEST_NUMBER = 30


@dataclass(frozen=True)
class Figure:
    kind: FigureKind
    value: float
    """As written, scale included: 4200000 for "$4.2M", 20 for "20%", 3 for "3:1"."""
    text: str
    start: int
    end: int
    step: float
    """The worth of its last digit: 100000 for "$4.2M"."""
    currency: str = ""
    other_value: float | None = None
    """A second reading: "1.200" is 1200 in German, and the 4 of "4–5M" is four million."""
    digits: str = ""
    """As written, with their marks."""
    scale: float = 1
    """What the figure itself says: a million for "$4.2M"."""

    @property
    def sizes(self) -> list[float]:
        """Its readings without their sign."""
        return [abs(each) for each in (self.value, self.other_value) if each is not None]


def find_figures(text: str) -> list[Figure]:
    """Every figure in the text, in order. The digits of a name such as Q3 or 3PL are none."""
    figures: list[Figure] = []
    end = 0
    # The whole pattern is slow to fail, so it is tried only where a number begins.
    while (digit := _FIRST_DIGIT.search(text, end)) and (
        match := _FIGURE.search(text, max(end, digit.start() - _LONGEST_PREFIX))
    ):
        end = match.end()
        is_name = match[0] == match["digits"] and _NAME.match(text, match.start())
        if is_name or len(match["digits"]) > _LONGEST_NUMBER:
            continue
        figure, scale = _read(match), _scale(match)
        if figures and scale > 1 and _RANGE_JOINT.fullmatch(text, figures[-1].end, figure.start):
            figures[-1] = replace(figures[-1], other_value=figures[-1].value * scale)
        figures.append(figure)
    return figures


def same_figure(one: Figure, other: Figure) -> bool:
    """Equal in size, and not at odds in kind or currency. A plain number fits any kind."""
    if one.kind != other.kind and "number" not in (one.kind, other.kind):
        return False
    if one.currency and other.currency and one.currency != other.currency:
        return False
    return any(math.isclose(a, b) for a in one.sizes for b in other.sizes)


def rounds_to(value: float, figure: Figure) -> bool:
    """Whether the figure is this value, rounded: 4,213,000 rounds to "$4.2M"."""
    return any(abs(abs(value) - size) <= figure.step / 2 * (1 + 1e-9) for size in figure.sizes)


def _read(match: re.Match[str]) -> Figure:
    whole, decimals = _split(match["digits"])
    factor = (
        _scale(match) * (-1 if match["minus"] or match["inner"] else 1) / int(match["under"] or 1)
    )
    value = float(f"{whole}.{decimals}0") * factor
    sign = (match["before"] or match["after"] or "").lower()
    currency = _CURRENCIES.get(sign, sign[-1:])
    kinds: dict[FigureKind, str | None] = {
        "percentage": match["percent"],
        "money": currency,
        "multiple": match["times"],
        "ratio": match["under"],
    }
    marked = [each for each, mark in kinds.items() if mark]
    kind: FigureKind = marked[0] if marked else "number"
    may_be_thousands = match["group"] == "." and len(decimals) == 3 and kind != "percentage"
    return Figure(
        kind=kind,
        value=value,
        text=match[0],
        start=match.start(),
        end=match.end(),
        step=abs(factor) / 10 ** len(decimals),
        currency=currency,
        other_value=value * 1000 if may_be_thousands else None,
        digits=match["digits"],
        scale=_scale(match),
    )


def _scale(match: re.Match[str]) -> float:
    if match["scale"]:
        return _SCALES.get(match["scale"].lower(), 1)
    return _SHORT_SCALES.get((match["short"] or "").strip().lower(), 1)


def _split(digits: str) -> tuple[str, str]:
    """The digits before and after the decimal mark, which may be a comma."""
    at = max(digits.rfind("."), digits.rfind(","))
    mark, head, tail = digits[at], digits[:at], digits[at + 1 :]
    thousands = mark == "," and len(tail) == 3 and 0 < len(head) <= 3 and head != "0"
    if at < 0 or mark in head or thousands:
        return _NOT_DIGITS.sub("", digits), ""
    return _NOT_DIGITS.sub("", head), tail
