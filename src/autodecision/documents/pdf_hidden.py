"""Finds the letters that a PDF page hides: undrawn, covered, or in their ground's colour."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pdfminer.pdfinterp import PDFPageInterpreter
from pdfplumber.page import PDFPageAggregatorWithMarkedContent
from PIL import Image, ImageStat

from autodecision.documents.white_text import WHITE

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, from the page's top left corner."""
_UNDRAWN_MODES = (3, 7)
_UNDRAWN = "autodecision-undrawn"
_THINNEST_COVER = 3
"""In points. A thinner shape is a rule, or a line that strikes text out."""
_LEAST_PIXELS = 5
"""On a large page a letter is a pixel or two, and its ink may be drawn in the next one."""


def visible_chars(
    page: Any, drawn_over: Sequence[Box], render: Callable[[], Image.Image | None]
) -> list[Any]:
    """Returns the page's letters without the hidden ones. Call it before any other use of the page.

    `drawn_over` are the shapes that annotations add. The drawing commands only make a letter
    doubtful: a shape may be clipped or translucent, so the rendered page decides.
    """
    device = _Device(page.pdf.rsrcmgr, pageno=page.page_number)
    PDFPageInterpreter(page.pdf.rsrcmgr, device).process_page(page.page_obj)
    page._layout = device.get_result()  # pdfplumber takes no device of its caller's.
    letters = [char for char in page.chars if char["text"].strip()]
    # A scan keeps its recognised text, white or undrawn, where its picture is.
    inkless = [
        char
        for char in letters
        if (char["tag"] == _UNDRAWN or _is_white(char))
        and not any(_overlap(char, image) for image in page.images)
    ]
    hidden = {id(char) for char in inkless if char["tag"] == _UNDRAWN}
    # A page whose corners are given in reverse has its letters off it, where nothing is rendered.
    edges = dict(zip(("x0", "top", "x1", "bottom"), page.bbox, strict=True))
    on_page = [char for char in letters if _overlap(char, edges)]
    covered = {id(char): char for char in _covered(on_page, page, drawn_over)}
    if (covered or len(hidden) < len(inkless)) and (shown := render()):
        for char in {**covered, **{id(char): char for char in inkless}}.values():
            colour = _even_colour(char, page, shown)
            if colour and (id(char) in covered or min(colour) >= WHITE * 255):
                hidden.add(id(char))
    return [char for char in page.chars if id(char) not in hidden]


class _Device(PDFPageAggregatorWithMarkedContent):
    """Records what pdfplumber omits: undrawn letters in `tag`, and the drawing order in `mcid`."""

    _drawn = 0

    def render_string(self, textstate: Any, *args: Any, **kwargs: Any) -> None:
        self.cur_tag = _UNDRAWN if textstate.render in _UNDRAWN_MODES else None
        self.cur_mcid = self._drawn = self._drawn + 1
        super().render_string(textstate, *args, **kwargs)

    def paint_path(self, *args: Any, **kwargs: Any) -> None:
        self.cur_mcid = self._drawn = self._drawn + 1
        super().paint_path(*args, **kwargs)


def _covered(letters: Sequence[Any], page: Any, drawn_over: Sequence[Box]) -> Iterator[Any]:
    """Yields the letters under a filled shape, and those on a shape of their own colour."""
    from_top = sorted(letters, key=_middle)
    heights = list(map(_middle, from_top))

    def inside(left: float, top: float, right: float, bottom: float) -> list[Any]:
        level = from_top[bisect_left(heights, top) : bisect_left(heights, bottom)]
        return [char for char in level if left <= (char["x0"] + char["x1"]) / 2 <= right]

    for box in drawn_over:
        yield from inside(*box)
    for shape in (*page.rects, *page.curves):
        if shape["fill"] and shape["height"] > _THINNEST_COVER:
            for char in inside(shape["x0"], shape["top"], shape["x1"], shape["bottom"]):
                is_under = (char["mcid"] or 0) < (shape["mcid"] or 0)
                is_alike = char["non_stroking_color"] == shape["non_stroking_color"]
                if is_under or (is_alike and char["tag"] != _UNDRAWN):
                    yield char


def _middle(char: Any) -> float:
    return float(char["top"] + char["bottom"]) / 2


def _is_white(char: Any) -> bool:
    colour = char["non_stroking_color"]
    if not all(isinstance(part, int | float) for part in colour):
        return False  # A pattern.
    return bool(1 - sum(colour) >= WHITE if len(colour) == 4 else min(colour, default=0) >= WHITE)


def _overlap(one: Any, other: Any) -> bool:
    across = one["x0"] <= other["x1"] and other["x0"] <= one["x1"]
    return bool(across and one["top"] <= other["bottom"] and other["top"] <= one["bottom"])


def _even_colour(char: Any, page: Any, shown: Image.Image) -> list[int] | None:
    """Returns the one colour in a letter's place, or None if anything shows there."""
    # Neighbours may reach into a letter's rim, but a mark such as `_` has all its ink there.
    scale, rim = shown.width / page.width, char["height"] / 8 * char["text"].isalnum()
    left, right = (round((char[side] - page.bbox[0]) * scale) for side in ("x0", "x1"))
    top, bottom = (
        round((edge - page.bbox[1]) * scale) for edge in (char["top"] + rim, char["bottom"] - rim)
    )
    if right <= 0 or bottom <= 0 or left >= shown.width or top >= shown.height:
        return [255, 255, 255]
    left, right = _widened(left, right, shown.width)
    top, bottom = _widened(top, bottom, shown.height)
    bands = ImageStat.Stat(shown.crop((left, top, right, bottom))).extrema
    is_even = all(high - low <= (1 - WHITE) * 255 for low, high in bands)
    return [low for low, _ in bands] if is_even else None


def _widened(start: int, end: int, size: int) -> tuple[int, int]:
    more = max(_LEAST_PIXELS + 1 - (end - start), 0) // 2
    return max(start - more, 0), min(end + more, size)
