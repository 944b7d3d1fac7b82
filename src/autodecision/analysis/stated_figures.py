"""The values of the numbers in a source's words, with their scale, unit and sign.

What a figure does not say itself comes from a `Notation`, which a model stated. Code guesses none.
"""

import calendar
import re
from collections.abc import Sequence
from dataclasses import replace

from autodecision.analysis.text.figures import Figure, find_figures
from autodecision.analysis.text.sentences import ROW
from autodecision.schemas.amounts import SHARE, amount, with_unit
from autodecision.schemas.evidence import Notation, StatedFigure

_MONTH = "|".join([*calendar.month_name[1:], *calendar.month_abbr[1:]])
_YEAR = r"(?:19[5-9]\d|20(?!00)[0-6]\d)"
_NO_QUANTITY = re.compile(
    rf"""
      \b{_YEAR}[-/](?:[01]\d(?:[-/]\d\d)?|\d\d)\b
    | \b\d\d?(?P<mark>[./])\d\d?(?P=mark)(?:\d{{4}}|\d\d)\b
    | \b[0-2]?\d:[0-5]\d(?::\d\d)?\b(?:[ ][-+]\d{{4}}\b)?
    | \b[0-3]?\d(?:\.|st|nd|rd|th)?[ ](?:(?:{_MONTH})\b|[A-ZÉ][^\W\d]+[ ]{_YEAR}\b)
    | \b(?:{_MONTH})\.?[ ][0-3]?\d(?=,[ ]{_YEAR}|st\b|nd\b|rd\b|th\b)
    | {_YEAR}年(?:\d\d?月(?:\d\d?日)?)?
    | \b[Nn]ote[ ]\d\d?\b | §[ ]?[\d.]+
    # A name such as GH-40.
    | (?<=[A-Z])-\d+
    # A numbered thing that ends a phrase: "in Hall 2.", "Period: Year 1; Orders: 40".
    | (?<=[a-zß-ÿ:][ ])[A-ZÄÖÜ][a-zß-ÿ]{{3,}}[ ][1-9](?=[.,;:)](?!\d)|\Z)
    # A clause's number: "7. Term", "8.1 Changes", "Section 7.1. Total".
    | \A(?:[^\W\d]+[ ])?\d\d?(?:\.\d\d?)*[.)](?=[ ]\D) | \A\d\d?(?:\.\d\d?)+(?=[ ][A-Z][a-z])
    """,
    re.VERBOSE,
)
_A_YEAR = re.compile(_YEAR)
_WRAP = re.compile(r"\s*\n\s*")
_CELL_START = re.compile(r"(?:\A|\n|; )([^;\n]*?): \(?\Z")
_IN_A_LABEL = re.compile(r"[^;:\n.]{0,30}: ")
_JOINT = re.compile(r"\s?(?:[-–—]|to|and)\s?")
_SIGN = re.compile(r"[-−]?([^\d\s.−-]*)")
_THREE_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_UNIT_S_CURRENCY = re.compile(r"\A(?:[A-Z]{0,2}[$€£¥₹₩]|[A-Z]{3}\b)")
_LONGEST_LABEL = 200
_MILLION = 1e6
_AS_WRITTEN = Notation(start=0, end=0)


def stated_figures(
    text: str, notations: Sequence[Notation] = (), start: int = 0
) -> list[StatedFigure]:
    """Returns the quantities in the text, which begins at `start` in the notations' source."""
    stated = []
    for figure in _quantities(text):
        covering = [each for each in notations if each.start <= start + figure.start < each.end]
        stated.append(_stated(figure, text, _notation_for(figure, text, covering)))
    return stated


def _quantities(text: str) -> list[Figure]:
    """Returns the figures without dates, years, and the numbers of clauses and notes."""
    # A line may be wrapped between "$4.2" and "million".
    line, places, at = "", list[int](), 0
    for wrap in _WRAP.finditer(text):
        line += f"{text[at : wrap.start()]} "
        places += range(at, wrap.start() + 1)
        at = wrap.end()
    line += text[at:]
    places += range(at, len(text))
    names = [match.span() for match in _NO_QUANTITY.finditer(line)]
    found = [
        replace(each, start=places[each.start], end=places[each.end - 1] + 1)
        for each in find_figures(line)
        if each.kind in ("money", "percentage")
        or not any(start < each.end and each.start < end for start, end in names)
    ]
    return _completed([each for each in found if not _is_year_or_label(each, text)], text)


def _is_year_or_label(figure: Figure, text: str) -> bool:
    if figure.kind != "number" or figure.scale > 1:
        return False
    if _column(figure, text) is None:
        in_label = _in_row(figure, text) and _IN_A_LABEL.match(text, figure.end)
        return bool(in_label or _A_YEAR.fullmatch(figure.text))
    # A cell may hold an amount that looks like a year, but a row's first cell names the row.
    is_first = _in_row(figure, text) and "; " not in text[: figure.start].rpartition("\n")[2]
    return is_first and bool(_A_YEAR.fullmatch(figure.text))


def _completed(figures: list[Figure], text: str) -> list[Figure]:
    """Gives the 4 of "4–5M" its scale and the 10 of "10-15%" its kind, and adds up "3億5000万"."""
    done: list[Figure] = []
    for each in figures:
        last = done[-1] if done else None
        if last and last.end == each.start and last.scale > each.scale > 1:
            value, written = last.value + each.value, last.text + each.text
            done[-1] = replace(each, start=last.start, value=value, text=written)
            continue
        is_range = last and _JOINT.fullmatch(text, last.end, each.start)
        if last and is_range and last.scale == 1 and 0 <= last.value < each.value / each.scale:
            ending = each.text.partition(each.digits)[2]
            if last.text.endswith(last.digits) and (each.scale > 1 or last.kind == "number"):
                done[-1] = replace(
                    last,
                    kind=each.kind if last.kind == "number" else last.kind,
                    value=last.value * each.scale,
                    scale=each.scale,
                    text=last.text + ending,
                )
                if last.kind == "money" and each.kind == "number":
                    sign = last.text.partition(last.digits)[0]
                    done.append(replace(each, kind="money", text=sign + each.text))
                    continue
        done.append(each)
    return done


def _in_row(figure: Figure, text: str) -> bool:
    return bool(ROW.match(text, text.rfind("\n", 0, figure.start) + 1))


def _column(figure: Figure, text: str) -> str | None:
    """Returns the name of the cell that the figure begins, in "Name: 12; Other: 3"."""
    cell = _CELL_START.search(text[max(0, figure.start - _LONGEST_LABEL) : figure.start])
    return cell[1] if cell else None


def _notation_for(figure: Figure, text: str, covering: Sequence[Notation]) -> Notation:
    """Returns the notation that names the figure's column, or else the narrowest."""
    if text.startswith(" in full)", figure.end):  # As a reader gives a cell that is shown scaled.
        return _AS_WRITTEN
    column = _column(figure, text)
    for each in sorted(covering, key=lambda each: (not each.columns, each.end - each.start)):
        if each.columns:
            if column is not None and column.casefold() in map(str.casefold, each.columns):
                return each
        # A number inside a cell's text, as in "Year 2", is not in the table's scale.
        elif column is not None or not _in_row(figure, text):
            return each
    marks = (_AS_WRITTEN.model_copy(update={"decimal_mark": e.decimal_mark}) for e in covering)
    return next(marks, _AS_WRITTEN)


def _stated(figure: Figure, text: str, notation: Notation) -> StatedFigure:
    value, end, places = figure.value, figure.end, _decimal_places(figure)
    by_comma = notation.decimal_mark == "," and bool(re.search("[.,]", figure.digits))
    # Only "1.200" and "1,200" can be read in two ways.
    if by_comma and _THREE_DECIMALS.fullmatch(figure.digits):
        value, places = (value * 1000, 0) if "." in figure.digits else (value / 1000, 3)
    in_brackets = text.endswith(("(", "( "), 0, figure.start) and text.startswith(")", end)
    if negated := bool(in_brackets and notation.brackets_negative):
        value, end = -abs(value), end + 1
    is_amount = figure.kind in ("number", "money")
    scale = notation.scale if is_amount and figure.scale == 1 else 1
    unit = _unit(figure, notation.unit)
    value *= scale
    as_written = scale == 1 and unit == _unit(figure, "") and not (by_comma or negated)
    return StatedFigure(
        end=end,
        value=float(f"{value / 100 if unit == '%' else value:.15g}"),
        shown=figure.text
        if as_written or figure.kind == "ratio"
        else _shown(value, unit, places if scale * figure.scale == 1 else None),
    )


def _decimal_places(figure: Figure) -> int:
    return len(f"{figure.step / figure.scale:.12f}".rstrip("0").partition(".")[2])


def _unit(figure: Figure, stated: str) -> str:
    """Returns the unit. The figure's own sign wins over the one that was stated."""
    if figure.kind != "money":
        return {"percentage": "%", "multiple": "x", "ratio": ""}.get(figure.kind, stated)
    sign = _SIGN.match(figure.text)
    own = (sign and sign[1]) or figure.currency.upper()
    currency = _UNIT_S_CURRENCY.match(stated)
    return own + (stated[currency.end() :] if currency else "")


def _shown(value: float, unit: str, places: int | None) -> str:
    """Returns the value as computed ones are printed, with no digit lost below a million."""
    if unit == SHARE or (places is None and abs(value) >= _MILLION):
        return amount(value, unit)
    digits = f"{abs(value):,.12g}" if places is None else f"{abs(value):,.{places}f}"
    return "-" * (value < 0) + with_unit(digits, unit)
