"""Reads the keys in a model's text, however it wrote them, and puts each in the form `{D7.1}`.

A prompt shows `$8.25{D7.1}`, so models also copy the number, keep its unit outside the key, or
bracket the key like a tag. What the figure's own printing repeats is taken out here.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from autodecision.analysis.brief.tags import ESTIMATED, checkable_figures
from autodecision.analysis.text.figures import Figure, find_figures, rounds_to
from autodecision.schemas.evidence import KeyedFigure

_NAME = r"(?:[A-Za-z]\d+(?::[AB])?|model)(?:\.[\w-]+)+"
_NUMBERED = r"[A-Z]\d+(?::[AB])?\.\d+"
KEY = re.compile(rf"\{{({_NAME})\}}")
MISSING = "X0.0"
"""Stands for a key that does not exist."""

_WRITTEN = re.compile(
    rf"""
      (?P<open>\[)?\{{\{{?\s*(?P<braced>{_NAME})\s*\}}\}}?(?(open)\])
    | \[(?P<bracketed>{_NAME})\]
    | (?<![\w.:])(?P<bare>{_NUMBERED})(?![\w]|\.\d)
    """,
    re.VERBOSE,
)
_LIST = re.compile(rf"[\[{{]({_NUMBERED}(?:[,;] ?{_NUMBERED})+)[\]}}]")
_TAG_IN_BRACES = re.compile(r"(?<!\{)\{([GDUJQ]\d+)\}")
_BETWEEN = re.compile(r"(?:[^.!?;]|\.(?! [A-Z])){0,60}")
_MORE_DIGITS = re.compile(r"[.,]?\d")
# A source writes 62 for 0.62, and 4,200 for 4.2M in a table in thousands.
_SCALES_OF_A_COPY = (1, 100, 1e-3, 1e-6, 1e-9)


class Keyed(NamedTuple):
    text: str
    flaws: list[str]
    """What a writer is told about the keys that could not be used."""


def read_keys(text: str, figures: Mapping[str, KeyedFigure]) -> Keyed:
    """Returns the text with usable keys alone. A number whose key is wrong stays, with no key."""
    text = _LIST.sub(lambda keys: " ".join(f"[{k}]" for k in re.findall(_NUMBERED, keys[1])), text)
    flaws: list[str] = []

    def key_or_tag(braced: re.Match[str]) -> str:
        """A source's tag in braces cites it. A computed fact's stands for its one value."""
        if not (tag := braced[1]).startswith("Q"):
            return f"[{tag}]"
        if f"{tag}.1" in figures and f"{tag}.2" not in figures:
            return f"{{{tag}.1}}"
        flaws.append(f"{{{tag}}} is no key: give one value's key, or cite the fact as [{tag}]")
        return f"[{tag}]"

    done, rest = "", _TAG_IN_BRACES.sub(key_or_tag, text)
    while found := _WRITTEN.search(rest):
        name = found["braced"] or found["bracketed"] or found["bare"]
        figure = figures.get(name) or figures.get(name.capitalize())
        before, rest = done + rest[: found.start()], rest[found.end() :]
        if found["bare"] and not figure:  # Such as the number of a clause.
            done = before + name
            continue
        if figure:
            before = before.removesuffix(f" [{figure.tag}]")
            rest = rest.removeprefix(f"={figure.shown}")
        if figure and figure.day:
            done, rest = _with_date(figure, before), rest.removeprefix(f" [{figure.tag}]")
            continue
        if before.endswith(" (") and rest.startswith(")") and _copy(before[:-1]):
            before, rest = before[:-1], rest[1:]
        copy, cites = _copy(before), found["bracketed"] or rest[:1] in ".,;)"
        if figure and (placed := _placed(figure, before, rest, copy, cites=bool(cites))):
            before, rest = placed
        else:
            said = f"is {figure.shown}, not {copy.text}" if figure and copy else "is no key"
            flaws.append(f"{{{name}}} {said}")
            before = before.rstrip() if copy else f"{before}{{{MISSING}}}"
        done = before
    return Keyed(done + rest, flaws)


def _with_date(figure: KeyedFigure, before: str) -> str:
    """Returns the text up to a date's key. After a date that is written out, the key cites it."""
    before = re.sub(rf"{figure.shown} ?\Z", "", before)
    return f"{before.rstrip()} [{figure.tag}]" if _copy(before) else f"{before}{{{figure.key}}}"


def _copy(before: str) -> Figure | None:
    """Returns the number that a key follows. Past a space, a year or a small count is none."""
    touching = not before.endswith(" ")
    last = (find_figures if touching else checkable_figures)(before)[-1:]
    return next((each for each in last if not before[each.end :].strip(" )")), None)


def _placed(
    figure: KeyedFigure, before: str, after: str, copy: Figure | None, *, cites: bool
) -> tuple[str, str] | None:
    """Returns the text up to the key and past it, or None if the copied number is another.

    A key that `cites` stands where a tag would, so its number may come some words before it.
    """
    key, numbers = f"{{{figure.key}}}", [copy] if copy else []
    numbers += [each for each in find_figures(before) if before[each.start :] == figure.shown]
    numbers += reversed(checkable_figures(before)) if cites else []
    for number in numbers:
        head, between = before[: number.start], before[number.end :].rstrip()
        if (
            _BETWEEN.fullmatch(between)
            and f"[{ESTIMATED}]" not in between
            and _agrees(number, figure)
        ):
            between = _without_unit(figure, between) if between else ""
            after = after if between else _without_unit(figure, after)
            # An accountant's parentheses are a minus, which the figure prints itself.
            if figure.value < 0 and head.endswith("(") and (between or after).startswith(")"):
                head, between, after = head[:-1], between[1:], after if between else after[1:]
            return f"{head}{key}{between}", after
    if copy:
        return None
    return _without_sign(figure, before) + key, _without_unit(figure, after)


def _agrees(copy: Figure, figure: KeyedFigure) -> bool:
    own = next(iter(find_figures(figure.shown)), None)
    kinds = {copy.kind, own.kind if own else "number"} - {"number"}
    if len(kinds) > 1 or copy.value < 0 < figure.value:
        return False
    values = [figure.value * scale for scale in _SCALES_OF_A_COPY]
    if copy.kind == "percentage":
        values = [figure.value * 100]
    values += [own.value] if own else []
    # Anything rounds to zero in a large enough unit.
    return any(rounds_to(value, copy) for value in values) if copy.value else not figure.value


def _without_sign(figure: KeyedFigure, before: str) -> str:
    """Drops the currency and the minus before a key, where the figure has its own."""
    for sign in find_figures(f"{before[-8:]}1")[-1:]:
        written = sign.text[:-1]
        own = next(iter(find_figures(figure.shown)), sign)
        if before.endswith(written) and not any(map(str.isdigit, written)):
            minus = "-" * (sign.value < 0 <= figure.value)
            currency = written.lstrip("-−") * (own.kind == "number")
            return before[: len(before) - len(written)] + minus + currency
    return before


def _without_unit(figure: KeyedFigure, after: str) -> str:
    """Drops the scale, the unit and the tag after a key, where the figure has its own."""
    own = next(iter(find_figures(figure.shown)), None)
    if own and not _MORE_DIGITS.match(after):
        unit = unit_at_start(after)
        scale_only = unit.kind == "number"
        if abs(figure.value) >= 1000 if scale_only else unit.kind == own.kind:
            after = after[unit.end - 1 :]
        if words := figure.shown[own.end :]:
            after = re.sub(rf"^{re.escape(words)}(?!\w)", "", after)
    return after.removeprefix(f" [{figure.tag}]").removeprefix(f"[{figure.tag}]")


def unit_at_start(text: str) -> Figure:
    """Reads the scale and the unit with which a text begins, as if a 1 stood before them."""
    return find_figures(f"1{'' if _MORE_DIGITS.match(text) else text[:40]}")[0]
