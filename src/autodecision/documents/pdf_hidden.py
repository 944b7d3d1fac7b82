"""Tells the letters that a PDF page shows from those that are white on white or not drawn."""

from collections.abc import Callable
from typing import Any

from pdfminer.pdfinterp import PDFPageInterpreter
from pdfplumber.page import PDFPageAggregatorWithMarkedContent
from PIL import Image

_UNDRAWN_MODES = (3, 7)
_UNDRAWN = "autodecision-undrawn"
_WHITE = 0.94
"""From this lightness on, ink cannot be told from paper."""


def visible_chars(page: Any, render: Callable[[], Image.Image | None]) -> list[Any]:
    """Returns the page's letters without the hidden ones. Call it before any other use of the page.

    All letters over a picture stay, since a scan keeps its recognised text there.
    """
    device = _Device(page.pdf.rsrcmgr, pageno=page.page_number)
    PDFPageInterpreter(page.pdf.rsrcmgr, device).process_page(page.page_obj)
    page._layout = device.get_result()  # pdfplumber takes no device of its caller's.
    doubtful = [
        char
        for char in page.chars
        if (char["tag"] == _UNDRAWN or _is_white(char))
        and char["text"].strip()
        and not any(_overlap(char, image) for image in page.images)
    ]
    hidden = {id(char) for char in doubtful if char["tag"] == _UNDRAWN}
    # White letters are common on a table's dark header, so the page itself is looked at.
    if len(hidden) < len(doubtful) and (shown := render()):
        grey = shown.convert("L")
        hidden |= {id(char) for char in doubtful if _is_blank(char, page, grey)}
    return [char for char in page.chars if id(char) not in hidden]


class _Device(PDFPageAggregatorWithMarkedContent):
    """Tags the letters that are not drawn, which pdfplumber does not tell from others."""

    def render_string(self, textstate: Any, *args: Any, **kwargs: Any) -> None:
        self.cur_tag = _UNDRAWN if textstate.render in _UNDRAWN_MODES else None
        super().render_string(textstate, *args, **kwargs)


def _is_white(char: Any) -> bool:
    colour = char["non_stroking_color"]
    if not all(isinstance(part, int | float) for part in colour):
        return False  # A pattern.
    return bool(1 - sum(colour) >= _WHITE if len(colour) == 4 else min(colour, default=0) >= _WHITE)


def _overlap(one: Any, other: Any) -> bool:
    across = one["x0"] <= other["x1"] and other["x0"] <= one["x1"]
    return bool(across and one["top"] <= other["bottom"] and other["top"] <= one["bottom"])


def _is_blank(char: Any, page: Any, grey: Image.Image) -> bool:
    """Says whether the letter's place is white. Its rim is left out, where others may reach."""
    scale, rim = grey.width / page.width, char["height"] / 8
    left, right = (round((char[side] - page.bbox[0]) * scale) for side in ("x0", "x1"))
    top, bottom = (
        round((edge - page.bbox[1]) * scale) for edge in (char["top"] + rim, char["bottom"] - rim)
    )
    if right <= 0 or bottom <= 0 or left >= grey.width or top >= grey.height:
        return True
    box = (left, top, max(right, left + 1), max(bottom, top + 1))
    return min(grey.crop(box).tobytes()) >= _WHITE * 255
