"""Tags in running text, and their placing next to the figures that they answer for."""

import re
from collections.abc import Callable, Container

from autodecision.analysis.text.figures import Figure, find_figures

POOLED = "C1"
ESTIMATED = "C2"
COMPUTED = "C3"
MEASURED = "C4"
QUICK_RUN = "C5"
COLLEAGUES = "C6"

_NAME = r"[GDUJQC]\d+(?::[\w-]+)?"
TAG = re.compile(rf"\[({_NAME})\]")

_TAG_LIST = re.compile(rf" ?\[({_NAME}(?:[,;] ?{_NAME})*)\]")
_TAG_NAME = re.compile(_NAME)
# Well within the 120 characters that are promised, since escaping lengthens text.
_TAGS_AHEAD = re.compile(rf"(?P<gap>(?:[^.!?\[]|\.(?=\d)){{0,60}})(?P<tags>(?: ?\[{_NAME}\])+)")
PER_UNIT = re.compile(r"(?:[/-][^\W\d]{1,12}|\+)*")
_PRODUCT = re.compile(r"(?<![\w.])[A-Za-z][A-Za-z\d.]*(?:[-:/][A-Za-z\d.]+)+", re.ASCII)
_YEAR = re.compile(r"(?:19|20)\d\d")
_DATE = re.compile(
    r"\b(?:\d\d?[./]\d\d?[./](?:\d\d){1,2}\b|\d\d\.\d\d\.(?!\d)|(?:19|20)\d\d(?:[-–/]\d\d){1,2}\b)"
)
_LAST_DAY = 31


def seat_tag(persona: str) -> str:
    return f"{POOLED}:{persona.replace('_', '-')}"


def percent(share: float) -> str:
    return f"{round(share * 100, 1):g}%"


def checkable_figures(text: str) -> list[Figure]:
    """Money, percentages, multiples, ratios, and counts from a thousand up that are no years."""
    return [
        figure
        for figure in find_figures(text)
        if figure.kind != "number"
        or (max(figure.sizes) >= 1000 and not _YEAR.fullmatch(figure.text))
        if figure.kind not in ("number", "ratio") or not _is_in_a_name(figure, text)
    ]


def every_figure(text: str) -> list[Figure]:
    """Adds the plain numbers with decimals or above 31, but for dates and years."""
    dates, checkable = [each.span() for each in _DATE.finditer(text)], checkable_figures(text)
    return [
        figure
        for figure in find_figures(text)
        if not any(start <= figure.start < end for start, end in dates)
        if figure in checkable
        or (
            (figure.step < 1 or abs(figure.value) > _LAST_DAY)
            and not (_YEAR.fullmatch(figure.text) or _is_in_a_name(figure, text))
        )
    ]


Finder = Callable[[str], list[Figure]]


def _is_in_a_name(figure: Figure, text: str) -> bool:
    """The 1.7B of "SmolLM2-1.7B-Instruct" and the 2:1 of "llama3.2:1" are no figures."""
    names = _PRODUCT.finditer(text, text.rfind(" ", 0, figure.start) + 1, figure.end)
    return any(name.start() < figure.start and name.end() == figure.end for name in names)


def only_tags(text: str, known: Container[str]) -> str:
    """The text without the tags that lead nowhere, and with "[G1, G2]" as "[G1] [G2]"."""

    def kept(found: re.Match[str]) -> str:
        return "".join(f" [{name}]" for name in _TAG_NAME.findall(found[1]) if name in known)

    # Dropping "[G9]" from "[G[G9]8]" makes another tag.
    while "[" in text and (shorter := _TAG_LIST.sub(kept, text).strip()) != text:
        text = shorter
    return text


def without_tags(text: str) -> str:
    return only_tags(text, ())


def untagged_figures(text: str, tag: str, find: Finder = checkable_figures) -> list[Figure]:
    """Returns the figures that this tag does not closely follow."""
    return [
        figure
        for figure in find(text)
        if not ((ahead := _TAGS_AHEAD.match(text, figure.end)) and f"[{tag}]" in ahead["tags"])
    ]


def with_tag(text: str, tag: str, find: Finder = checkable_figures) -> str:
    """Returns the text with this tag after every figure, in the place of any other right there."""
    for figure in reversed(find(text)):
        unit = PER_UNIT.match(text, figure.end)
        end = unit.end() if unit else figure.end
        ahead = _TAGS_AHEAD.match(text, end)
        if not (ahead and f"[{tag}]" in ahead["tags"]):
            miscited = ahead is not None and not ahead["gap"].strip()
            text = f"{text[:end]} [{tag}]{text[ahead.end() if ahead and miscited else end :]}"
    return text


def under(tag: str, text: str, *, closing: bool = False) -> str:
    """A text for which one tag answers. What only looks like a tag in it goes in parentheses."""
    text = TAG.sub(r"(\1)", text) if "[" in text else text
    return with_tag(f"{text.rstrip('. ')} [{tag}]" if closing else text, tag)
