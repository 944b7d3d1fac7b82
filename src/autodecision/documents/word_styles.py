"""What a Word document leaves to its styles and lists: how a run looks, and clause numbers."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_DEEPEST_STYLE = 20
_ROMAN_ONES = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def setting(element: Any, *path: str) -> str | None:
    """Returns the value of the element at this path: "1" if it has none, None if it is absent."""
    for name in path:
        if element is None:
            return None
        element = next(element.iterchildren(W + name), None)
    return None if element is None else str(element.get(W + "val", "1"))


def is_on(value: str | None) -> bool:
    return value not in (None, "0", "false", "off")


class Styles:
    def __init__(self, root: Any) -> None:
        self._styles = {each.get(W + "styleId"): each for each in root.iter(W + "style")}
        self._defaults = [each for each in self._styles.values() if is_on(each.get(W + "default"))]
        self._defaults += root.iter(W + "docDefaults")
        self._found: dict[tuple[str | None, ...], str | None] = {}

    def inherited(self, style: str | None, *path: str) -> str | None:
        """Returns a setting of this style, or of the nearest one that it is based on."""
        if (key := (style, *path)) not in self._found:
            values = (setting(each, *path) for each in islice(self._chain(style), _DEEPEST_STYLE))
            self._found[key] = next(filter(None, values), None)
        return self._found[key]

    def definitions(self, names: Iterable[str]) -> list[Any]:
        """Returns these styles, those that they are based on, and the document's defaults."""
        chains = (islice(self._chain(name), _DEEPEST_STYLE) for name in names)
        return [*self._defaults, *(each for chain in chains for each in chain)]

    def _chain(self, style: str | None) -> Iterator[Any]:
        while (element := self._styles.get(style)) is not None:
            yield element
            style = setting(element, "basedOn")


class Numbering:
    """Counts list paragraphs as Word does. It must be given them in the document's order."""

    def __init__(self, root: Any, styles: Styles) -> None:
        self._styles = styles
        self._lists = {each.get(W + "numId"): each for each in root.iter(W + "num")}
        self._kinds = {each.get(W + "abstractNumId"): each for each in root.iter(W + "abstractNum")}
        self._linked = {setting(each, "styleLink"): each for each in self._kinds.values()}
        self._levels: dict[str, tuple[Any, dict[int, Any], dict[int, int]]] = {}
        self._counts: dict[Any, dict[int, int]] = {}

    def label(self, paragraph: Any) -> str:
        style = setting(paragraph, "pPr", "pStyle")
        number, depth = (
            setting(paragraph, *path) or self._styles.inherited(style, *path)
            for path in (("pPr", "numPr", "numId"), ("pPr", "numPr", "ilvl"))
        )
        if number is None or number not in self._lists:
            return ""
        if number not in self._levels:
            self._levels[number] = self._definition(self._lists[number])
        kind, levels, restarts = self._levels[number]
        styled = (at for at, each in levels.items() if style and setting(each, "pStyle") == style)
        at = int(depth) if depth else next(styled, 0)
        if (level := levels.get(at)) is None:
            return ""
        counts = self._counts.setdefault(kind, {})
        for outer in range(at):
            counts.setdefault(outer, _start(levels.get(outer)))
        counts[at] = restarts.pop(at, counts[at] + 1 if at in counts else _start(level))
        for inner in [each for each in counts if each > at]:
            if setting(levels.get(inner), "lvlRestart") != "0":
                del counts[inner]
        if setting(level, "numFmt") == "bullet":
            return "•"

        def written(match: re.Match[str]) -> str:
            of = int(match[1]) - 1
            form = None if is_on(setting(level, "isLgl")) else setting(levels.get(of), "numFmt")
            return numeral(counts.get(of, 1), form)

        return re.sub(r"%(\d)", written, (setting(level, "lvlText") or "")[:100])

    def _definition(self, numbered: Any) -> tuple[Any, dict[int, Any], dict[int, int]]:
        kind = self._kinds.get(setting(numbered, "abstractNumId"), numbered)
        if link := setting(kind, "numStyleLink"):
            kind = self._linked.get(link, kind)
        defined = (*kind.iter(W + "lvl"), *numbered.iter(W + "lvl"))
        levels = {at: each for each in defined if (at := int(each.get(W + "ilvl", 0))) < 9}
        restarts = {
            int(each.get(W + "ilvl", 0)): int(start)
            for each in numbered.iter(W + "lvlOverride")
            if (start := setting(each, "startOverride"))
        }
        return kind, levels, restarts


def _start(level: Any) -> int:
    return int(setting(level, "start") or 0)


def numeral(count: int, form: str | None) -> str:
    """Writes a count in one of Word's formats, such as `lowerLetter` or `upperRoman`."""
    form, text = form or "", str(count)
    if form.endswith("Letter") and 0 < count < 800:
        text = chr(ord("a") + (count - 1) % 26) * ((count - 1) // 26 + 1)
    elif form.endswith("Roman") and 0 < count < 400:
        tens = _ROMAN_ONES[count // 10 % 10].translate(str.maketrans("ivx", "xlc"))
        text = "c" * (count // 100) + tens + _ROMAN_ONES[count % 10]
    elif form == "decimalZero":
        text = text.zfill(2)
    elif form == "none":
        text = ""
    return text.upper() if form.startswith("upper") else text
