"""Finds white text on a white ground in Word, slides and HTML.

Nothing here is rendered. So text counts as hidden only if nothing in the file could lie behind it,
and in any doubt it is read.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from PIL import ImageColor

from autodecision.documents.office import local_name, parse_part, related_parts
from autodecision.documents.word_styles import Styles, W, setting

WHITE = 0.94
"""From this lightness on, ink cannot be told from paper."""
_WORD_PROPERTIES = [W + name for name in ("rPr", "pPr", "tcPr", "trPr", "tblPrEx", "tblPr")]
_WORD_EFFECTS = ("outline", "shadow", "emboss", "imprint", "textOutline", "textFill", "glow")
_SLIDE_FILLS = ("solidFill", "gradFill", "blipFill", "pattFill", "grpFill")
_CSS_INK = re.compile(r"(?<![\w-])color\s*:\s*([^;!]+)", re.IGNORECASE)
_CSS_GROUND = re.compile(r"background[\w-]*\s*:\s*([^;!}]+)", re.IGNORECASE)
_CSS_EFFECTS = re.compile(r"shadow|stroke|filter|blend|color-scheme|@import|text-fill", re.I)
_CSS_OVERLAPS = re.compile(r"position\s*:|margin[\w-]*\s*:[^;}]*-\.?\d|translate|grid-", re.I)
_HTML_UNKNOWNS = (
    "//link[contains(@rel, 'stylesheet')] | //script | //meta[@name='color-scheme']"
    " | //*[self::col or self::colgroup][@style or @bgcolor]"
)
_PLAIN_TAGS = ("b", "i", "u", "em", "strong", "span", "br", "p", "div")


def _is_white(colour: str) -> bool:
    try:
        return min(ImageColor.getrgb(colour.strip())) >= WHITE * 255
    except ValueError:
        return False


class WordWhiteText:
    def __init__(self, main: Any, styles: Styles) -> None:
        self._styles = styles
        parts = [main.element, *(parse_part(p) for _, p in related_parts(main, "header", "footer"))]
        # Which page a floating shape lands on is not stored, so it may lie behind any text.
        behind = (W + "background", "{*}anchor", W + "pict")
        self._is_plain = all(next(part.iter(*behind), None) is None for part in parts)

    def hides(self, run: Any, colour: str | None) -> bool:
        if not (colour and self._is_plain and _is_white(f"#{colour}")):
            return False
        # A white space still parts two words, and a picture in the run has its own colours.
        if not (run.findtext(W + "t") or "").strip() or run.find(W + "drawing") is not None:
            return False
        around = [run, *run.iterancestors()]
        if any(each.tag == W + "txbxContent" for each in around):
            return False
        looks = [look for each in around for look in each.iterchildren(*_WORD_PROPERTIES)]
        kinds = ("rStyle", "pStyle", "tblStyle")
        names = [name for look in looks for kind in kinds if (name := setting(look, kind))]
        looks += self._styles.definitions(names)
        return not any(_shows_white(each) for look in looks for each in look.iter())


def _shows_white(look: Any) -> bool:
    """Says whether this setting of Word's shades the ground or outlines the letters."""
    name, value = local_name(look), look.get(W + "val")
    if name == "shd":
        fill = look.get(W + "fill", "auto")
        return value not in ("clear", "nil") or not (fill == "auto" or _is_white(f"#{fill}"))
    return name in _WORD_EFFECTS or (name == "highlight" and value not in ("none", "white"))


class SlideWhiteText:
    def __init__(self, slide: Any) -> None:
        self._slide = slide

    @cached_property
    def _layers(self) -> tuple[Any, Any, Any]:
        return self._slide, self._slide.slide_layout, self._slide.slide_layout.slide_master

    @cached_property
    def _theme(self) -> Any:
        return next((parse_part(p) for _, p in related_parts(self._layers[-1].part, "theme")), None)

    def runs_in(self, shape: Any) -> Iterator[Any]:
        """Yields the hidden runs of one of the slide's own shapes, outside any group or table."""
        runs = [
            each
            for each in shape.element.iterfind("{*}txBody/{*}p/{*}r")
            if self._has_white_ink(each)
        ]
        if runs and self._has_white_ground() and not _is_painted(shape) and not shape.rotation:
            painted = (each for layer in self._layers for each in layer.shapes if _is_painted(each))
            if not any(_may_overlap(shape, other) for other in painted):
                yield from runs

    def _has_white_ink(self, run: Any) -> bool:
        looks = run.findall("{*}rPr/*")
        if any(
            local_name(each) in ("ln", "effectLst", "highlight", "hlinkClick") for each in looks
        ):
            return False
        has_words = bool((run.findtext("{*}t") or "").strip())
        return has_words and self._is_white(run.find("{*}rPr/{*}solidFill/*"))

    def _has_white_ground(self) -> bool:
        # The library does not list these shapes, so their places are not known.
        unlisted = "{*}cSld/{*}spTree/{*}AlternateContent"
        if any(layer.element.find(unlisted) is not None for layer in self._layers):
            return False
        grounds = (layer.element.find("{*}cSld/{*}bg") for layer in self._layers)
        if (ground := next((each for each in grounds if each is not None), None)) is None:
            return False
        if (themed := ground.find("{*}bgRef[@idx='1001']/*")) is None or self._theme is None:
            return self._is_white(ground.find("{*}bgPr/{*}solidFill/*"))
        plain = self._theme.find(".//{*}bgFillStyleLst")[0].find("{*}schemeClr[@val='phClr']")
        return plain is not None and not len(plain) and self._is_white(themed)

    def _is_white(self, colour: Any) -> bool:
        if colour is None or len(colour):  # Its children make it darker or translucent.
            return False
        name = colour.get("val", "")
        if local_name(colour) != "schemeClr":
            return _is_white(f"#{colour.get('lastClr', name)}") or name == "white"
        maps = (
            e
            for layer in self._layers
            for e in layer.element.iter("{*}overrideClrMapping", "{*}clrMap")
        )
        name = next((each.get(name, name) for each in maps), name)
        scheme = () if self._theme is None else self._theme.iterfind(".//{*}clrScheme/*/*")
        return any(self._is_white(each) for each in scheme if local_name(each.getparent()) == name)


def _is_painted(shape: Any) -> bool:
    """Says whether a shape is anything but text with no fill."""
    element = shape.element
    if local_name(element) != "sp" or element.find("{*}style") is not None:
        return True
    return any(local_name(each) in _SLIDE_FILLS for each in element.iterfind("{*}spPr/*"))


def _may_overlap(text: Any, other: Any) -> bool:
    """Text may overflow its box downwards, and a placeholder takes its fill from the layout's."""
    sides = [
        getattr(each, side) for each in (text, other) for side in ("left", "top", "width", "height")
    ]
    if None in sides or (text.is_placeholder and other.is_placeholder):
        return True
    if other.element.find(".//{*}xfrm[@rot]") is not None:
        return True
    across = text.left < other.left + other.width and other.left < text.left + text.width
    return bool(across and text.top < other.top + other.height)


class HtmlWhiteText:
    def __init__(self, root: Any) -> None:
        sheet = "".join(each.text or "" for each in root.iter("style"))
        self._sets_colours = bool(_CSS_INK.search(sheet))
        # A style sheet's rule may colour the ground of any element, or move one behind another.
        self._is_plain = not (
            root.xpath(_HTML_UNKNOWNS)
            or _paints(sheet)
            or "important" in sheet
            or any(map(_CSS_OVERLAPS.search, [sheet, *root.xpath("//@style")]))
        )

    def hides(self, element: Any) -> bool:
        own = element.get("color", "") if element.tag == "font" and not self._sets_colours else ""
        *_, ink = own, *_CSS_INK.findall(element.get("style", ""))
        if not (ink and self._is_plain and _is_white(ink) and "".join(element.itertext()).strip()):
            return False
        for inner in element.iterdescendants():  # It may have a colour of its own, as a link has.
            if inner.tag not in _PLAIN_TAGS or inner.attrib or self._sets_colours:
                return False
        return not any(
            each.tag in ("mark", "button")
            or each.get("background")
            or not _is_white(each.get("bgcolor", "white"))
            or _paints(each.get("style", ""))
            for each in (element, *element.iterancestors())
        )


def _paints(css: str) -> bool:
    grounds = (each.strip().lower() for each in _CSS_GROUND.findall(css))
    is_clear = all(each in ("none", "transparent") or _is_white(each) for each in grounds)
    return not is_clear or bool(_CSS_EFFECTS.search(css))
