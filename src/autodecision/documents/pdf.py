"""Reads a PDF page by page: its text, tables, form fields, comments, scans and pictures."""

import io
import logging
import math
import re
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import pdfplumber
import pypdfium2
from pdfplumber.utils.text import extract_words
from PIL import Image
from pypdf import PageObject, PasswordType, PdfReader
from pypdf.errors import LimitReachedError

from autodecision.documents.contents import HIDDEN, STRUCK, Contents
from autodecision.documents.grids import add_table
from autodecision.documents.images import MAX_PIXELS, TOO_SMALL, add_embedded, is_too_small
from autodecision.documents.limits import MAX_PAGES, check_unpacked, refusing_damage
from autodecision.documents.pdf_hidden import Box, visible_chars
from autodecision.documents.pdf_layout import Block, Span, page_blocks
from autodecision.errors import BadInput

_MAX_PAGE_BYTES = 10 * 2**20
_MAX_SECONDS = 300
_MOST_RULES = 1500
"""Finding tables by their lines takes time by the square of their number."""
_STAMP_CHARACTERS = 200
_CURVES_IN_A_DRAWING = 20
_RENDERED_PIXELS = 2000
_MOST_PIXELS_A_POINT = 3
_HIDDEN_FLAGS = 0b100010
_DRAWS = re.compile(rb"(/[^\s/]{1,127})\s+Do\b")
# PDFium may be used by one thread at a time.
_RENDERING = threading.Lock()

# The libraries log each flaw that they mend, and Python would print those beside our one line.
for _library in ("pypdf", "pdfminer", "pdfplumber"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)


def read_pdf(data: bytes, file: str) -> Contents:
    with refusing_damage(file, "a PDF"):
        reader = PdfReader(io.BytesIO(data))
        if reader.is_encrypted and reader.decrypt("") == PasswordType.NOT_DECRYPTED:
            raise BadInput(f"{file} is locked with a password. Attach a copy without one.")
        try:
            _check_size(reader.pages, file)
        except LimitReachedError:
            raise BadInput(f"{file} is over the limit for one part of a PDF, unpacked.") from None
        pages, deadline = _Pages(data, file), time.thread_time() + _MAX_SECONDS
        with pdfplumber.open(io.BytesIO(data)) as pdf:
            for page, source in zip(pdf.pages, reader.pages, strict=True):
                pages.read(page, source)
                page.close()
                if time.thread_time() > deadline:
                    raise BadInput(f"{file} takes over {_MAX_SECONDS} s to read. Attach a part.")
        for name in reader.attachments:
            pages.contents.leave_out("Files inside the PDF were not read", _valid(name))
        if "/XFA" in _entry(reader.root_object, "/AcroForm", {}):
            pages.contents.notes.append("What only its XFA form holds was not read.")
    return pages.contents


def _check_size(pages: Sequence[PageObject], file: str) -> None:
    if len(pages) > MAX_PAGES:
        raise BadInput(f"{file} has {len(pages):,} pages, over the limit of {MAX_PAGES:,}.")
    total, known = 0, dict[int, int]()
    for number, page in enumerate(pages, start=1):
        size = _drawn_bytes(page.get_contents(), _entry(page, "/Resources", {}), known)
        if size > _MAX_PAGE_BYTES:
            limit = _MAX_PAGE_BYTES // 2**20
            raise BadInput(f"{file}, page {number} is over the limit of {limit} MB unpacked.")
        total += size
        check_unpacked(total, file)


def _drawn_bytes(stream: Any, resources: Any, known: dict[int, int]) -> int:
    """Returns the size of the drawing commands, with each part as often as it is drawn."""
    commands = b"" if stream is None else stream.get_data()
    size, parts = len(commands), _entry(resources, "/XObject", {})
    for name, times in Counter(_DRAWS.findall(commands)).items():
        part = _entry(parts, name.decode("latin-1"), {})
        if _entry(part, "/Subtype") == "/Form":
            if id(part) not in known:
                known[id(part)] = 0
                known[id(part)] = _drawn_bytes(part, _entry(part, "/Resources", resources), known)
            size += times * known[id(part)]
    return size


class _Pages:
    def __init__(self, data: bytes, file: str) -> None:
        self._data, self._file = data, file
        self._seen_pictures: set[int] = set()
        self.contents = Contents()

    def read(self, page: Any, source: PageObject) -> None:
        place = f"page {page.page_number}"
        annotations = [each.get_object() for each in _entry(source, "/Annots", [])]
        annotations = [
            each
            for each in annotations
            if isinstance(each, dict) and not _entry(each, "/F", 0) & _HIDDEN_FLAGS
        ]
        top = float(source.mediabox.top)
        squares = [_box(each, top) for each in annotations if _entry(each, "/Subtype") == "/Square"]
        chars = visible_chars(page, squares, lambda: self._render(page, page.bbox))
        if len(chars) < len(page.chars):
            self.contents.leave_out(HIDDEN, place)
        # A font without a map to Unicode gives only the numbers of its shapes.
        known = [char for char in chars if not char["text"].startswith("(cid:")]
        unknown = len(chars) - len(known)
        covered = sum(each["width"] * each["height"] for each in page.images)
        pictured = covered > page.width * page.height / 2
        drawn = len(page.curves) > _CURVES_IN_A_DRAWING
        # A scanner's app often stamps its name or a page number on the picture.
        is_scan = (len(known) < _STAMP_CHARACTERS and pictured) or (drawn and not known)
        if is_scan or unknown > len(known):
            self._add_rendering(page, page.bbox, place)
            known = []
        else:
            self._read_pictures(page, place)
            if unknown:
                self.contents.leave_out("Some characters have no text, and stand as �", place)
                known = [
                    char | {"text": "�"} if char["text"].startswith("(cid:") else char
                    for char in chars
                ]
            if drawn:
                self.contents.leave_out("Of drawings and charts only the words were read", place)
        self._read_text(page, known, list(_fields(annotations, top)), place)
        self.contents.add_text(f"{place}, comments", "\n".join(_comments(annotations)))

    def _read_text(self, page: Any, chars: list[Any], fields: list[Span], place: str) -> None:
        kept = _without_struck(chars, page)
        if len(kept) < len(chars):
            self.contents.leave_out(STRUCK, place)
        # Bold type is sometimes made by drawing each letter twice.
        once = {(each["text"], round(each["x0"]), round(each["top"])): each for each in kept}
        turned: dict[str, list[Any]] = {"level": []}
        for char in once.values():
            direction, upright = _turned_upright(char)
            turned.setdefault(direction, []).append(upright)
        words = _words(turned.pop("level"))
        ruled = page.find_tables() if words and len(page.edges) <= _MOST_RULES else []
        self._add_blocks(page_blocks([*words, *fields], ruled), place)
        slanted = "".join(char["text"] for char in turned.pop("slanted", ()))
        self.contents.add_text(f"{place}, slanted text", _valid(slanted))
        for group in turned.values():
            self._add_blocks(page_blocks(_words(group), []), f"{place}, turned text")

    def _add_blocks(self, blocks: Iterator[Block], place: str) -> None:
        lines, tables = [], 0
        for block in blocks:
            if isinstance(block, str):
                lines.append(block)
                continue
            self.contents.add_text(place, "\n".join(lines))
            lines, tables = [], tables + 1
            add_table(self.contents, block, self._file, f"{place}, table {tables}")
        self.contents.add_text(place, "\n".join(lines))

    def _read_pictures(self, page: Any, place: str) -> None:
        for number, image in enumerate(page.images, start=1):
            where = f"{place}, picture {number}"
            left, top, right, bottom = page.bbox
            box = (
                max(image["x0"], left),
                max(image["top"], top),
                min(image["x1"], right),
                min(image["bottom"], bottom),
            )
            if (key := image["stream"].objid) and key in self._seen_pictures:
                continue
            self._seen_pictures.add(key)
            if is_too_small(*image["srcsize"]) or is_too_small(box[2] - box[0], box[3] - box[1]):
                self.contents.leave_out(TOO_SMALL, where)
            elif sum(_is_inside(char, box) for char in page.chars) >= _STAMP_CHARACTERS:
                self.contents.leave_out("Only the text over a scan or background was read", place)
            else:
                self._add_rendering(page, box, where)

    def _add_rendering(self, page: Any, box: Box, place: str) -> None:
        if not self.contents.has_room_for_picture(place):
            return
        if (rendered := self._render(page, box)) is None:
            self.contents.leave_out("Pictures over the limit of pixels were not read", place)
            return
        written = io.BytesIO()
        rendered.save(written, "JPEG", quality=85)
        add_embedded(self.contents, place, written.getvalue())

    def _render(self, page: Any, box: Box) -> Image.Image | None:
        """Returns a part of the page as it is shown, or None if its pictures are too large."""
        if any(math.prod(each["srcsize"]) > MAX_PIXELS for each in page.images):
            return None
        left, top, right, bottom = page.bbox
        margins = (box[0] - left, bottom - box[3], right - box[2], box[1] - top)
        longest = max(box[2] - box[0], box[3] - box[1])
        scale = min((_RENDERED_PIXELS - 2) / longest, _MOST_PIXELS_A_POINT)
        with _RENDERING, pypdfium2.PdfDocument(self._data) as pdf:
            shown = pdf[page.page_number - 1]
            # PDFium's own `get_mediabox` gives US Letter for a page that inherits its size.
            shown.set_cropbox(*page.page_obj.mediabox)
            bitmap = shown.render(scale=scale, crop=margins)
            rendered: Image.Image = bitmap.to_pil().convert("RGB")
            bitmap.close()
        return rendered


def _is_inside(char: Any, box: Box) -> bool:
    return bool(box[0] <= char["x0"] <= box[2] and box[1] <= char["top"] <= box[3])


def _without_struck(chars: list[Any], page: Any) -> list[Any]:
    """Drops letters with a line through them that ends with the text, as a chart's does not."""
    by_height: dict[int, list[Any]] = {}
    for char in chars:
        by_height.setdefault(round((char["top"] + char["bottom"]) / 2), []).append(char)
    struck: set[int] = set()
    thin = [each for each in (*page.lines, *page.rects) if each["height"] < 1.5 < each["width"]]
    for line in thin[:_MOST_RULES]:
        y = round(line["top"])
        crossed = [
            char
            for near in range(y - 3, y + 4)
            for char in by_height.get(near, ())
            if line["x0"] < (char["x0"] + char["x1"]) / 2 < line["x1"]
            and abs(line["top"] - (char["top"] + char["bottom"]) / 2) < 0.22 * char["height"]
        ]
        if sum(char["width"] for char in crossed) > 0.75 * line["width"]:
            struck.update(map(id, crossed))
    return [char for char in chars if id(char) not in struck]


def _turned_upright(char: Any) -> tuple[str, Any]:
    """Returns the way that a letter runs, and the letter as seen with the page turned that way."""
    across, up = (each * (-1 if char["adv"] < 0 else 1) for each in char["matrix"][:2])
    left, right, top, bottom = char["x0"], char["x1"], char["top"], char["bottom"]
    if min(abs(across), abs(up)) > 0.2 * max(abs(across), abs(up)):
        return "slanted", char
    if abs(up) > abs(across):
        direction = "up" if up > 0 else "down"
        box = (-bottom, -top, left, right) if up > 0 else (top, bottom, -right, -left)
    elif across < 0:
        direction, box = "back", (-right, -left, -bottom, -top)
    else:
        direction, box = "level", (left, right, top, bottom)
    edges = dict(zip(("x0", "x1", "top", "bottom"), box, strict=True))
    return direction, char | edges | {"upright": True, "size": round(box[3] - box[2], 1)}


def _words(chars: list[Any]) -> list[Span]:
    _raise_small_digits(chars)
    return [
        Span(text, word["x0"], word["x1"], word["top"], word["bottom"])
        for word in extract_words(chars, x_tolerance_ratio=0.15, extra_attrs=["size"])
        if (text := _valid(word["text"]))
    ]


def _raise_small_digits(chars: list[Any]) -> None:
    """A font's own raised digits have the size and place of any other, and are only narrower."""
    widest: dict[tuple[str, float, bool], float] = {}
    digits = [
        (at, (char["fontname"], char["size"], char["text"] == "1"), char["x1"] - char["x0"])
        for at, char in enumerate(chars)
        if char["text"].isdecimal()
    ]
    for _, font, width in digits:
        widest[font] = max(width, widest.get(font, 0))
    for at, font, width in digits:
        if at and width < 0.72 * widest[font] and chars[at - 1]["text"].isdecimal():
            size = chars[at]["size"] * 0.6
            chars[at] |= {"size": size, "bottom": chars[at]["top"] + size}


def _fields(annotations: Sequence[Any], page_top: float) -> Iterator[Span]:
    """Yields each filled field as a word, so that it follows the label beside it."""
    for widget in annotations:
        if _entry(widget, "/Subtype") != "/Widget":
            continue
        kind, value = widget.get_inherited("/FT"), widget.get_inherited("/V")
        value = value and value.get_object()
        if kind == "/Btn":
            state = str(_entry(widget, "/AS", value or "/Off")).removeprefix("/")
            value = "not ticked" if state == "Off" else f"ticked ({state})"
        elif kind == "/Sig":
            value = value and "signed"
        elif isinstance(value, list):
            value = ", ".join(map(str, value))
        if value:
            name = widget.get_inherited("/TU") or widget.get_inherited("/T") or "field"
            left, top, right, bottom = _box(widget, page_top)
            middle = (top + bottom) / 2
            yield Span(_valid(f"[{name}: {value}]"), left, right, middle - 5, middle + 5)


def _box(annotation: Any, page_top: float) -> Box:
    x0, y0, x1, y1 = (float(each.get_object()) for each in annotation["/Rect"])
    return min(x0, x1), page_top - max(y0, y1), max(x0, x1), page_top - min(y0, y1)


def _comments(annotations: Sequence[Any]) -> Iterator[str]:
    for each in annotations:
        kind, text = _entry(each, "/Subtype"), _entry(each, "/Contents", "")
        if kind == "/StrikeOut":
            text = f"Some of this page's text is marked to be struck out. {text}"
        if text and kind not in ("/Widget", "/Link", "/Popup"):
            author = _entry(each, "/T")
            yield _valid(f"Comment by {author}: {text}" if author else f"Comment: {text}")


def _entry(dictionary: Any, key: str, usual: Any = None) -> Any:
    """Unlike pypdf's `get`, this follows a reference."""
    found = dictionary[key] if isinstance(dictionary, dict) and key in dictionary else None
    return found if isinstance(found, dict | list | str | int) else usual


def _valid(text: str) -> str:
    return text.replace("\0", "").replace("\xad", "-").encode(errors="replace").decode().strip()
