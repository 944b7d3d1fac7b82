"""A deck and its slides: text in an area, panels and tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any, NamedTuple

from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.util import Length, Pt

from autodecision.reports.layout import one_line, running, wrapped
from autodecision.reports.outline import Bold, Breach, Marks, Phrase, inlines, plain
from autodecision.reports.palette import COLOURS, Ink

WIDTH, HEIGHT, MARGIN = 960, 540, 48
FULL_WIDTH = WIDTH - 2 * MARGIN
LEADING = 1.22
_GAP = 0.4
_TITLE_ONLY = 5
_SCALES = (1, 0.9, 0.8, 0.75, 0.65)
_FIGURES_AT_A_CUT = re.compile(r"(?: ?\S*\d\S*(?: \D{1,4})?)+…$")


class Area(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def lengths(self) -> tuple[Length, ...]:
        return tuple(map(Pt, self))


TITLE = Area(MARGIN, 30, FULL_WIDTH, 44)
BODY = Area(MARGIN, 92, FULL_WIDTH, 404)


@dataclass(frozen=True)
class SlideText:
    text: Phrase
    size: int = 18
    ink: Ink = "text"
    bold: bool = False
    opens: bool = False


class Deck:
    def __init__(self, title: str) -> None:
        self._file: Any = Presentation()
        self._file.slide_width, self._file.slide_height = Pt(WIDTH), Pt(HEIGHT)
        about = self._file.core_properties
        about.title, about.last_modified_by, about.comments = one_line(title)[:250], "", ""
        self.footer = ""

    def slide(self, title: str, area: Area = TITLE) -> "Slide":
        slide = Slide(self._file.slides.add_slide(self._file.slide_layouts[_TITLE_ONLY]))
        heading = slide.shapes.title
        heading.left, heading.top, heading.width, heading.height = area.lengths
        slide.fill(heading.text_frame, area, [SlideText(title, 28)], font="Georgia")
        footer = SlideText(f"{len(self._file.slides)}  ·  {self.footer}", 10, "muted")
        slide.write(Area(MARGIN, HEIGHT - 32, FULL_WIDTH, 14), [footer])
        return slide

    def content(self) -> bytes:
        file = BytesIO()
        self._file.save(file)
        return file.getvalue()


class Slide:
    """One slide. Text that is cut to fit is kept whole in the speaker's notes."""

    def __init__(self, slide: Any) -> None:
        self._slide, self.shapes = slide, slide.shapes

    def note(self, text: str) -> None:
        self._slide.notes_slide.notes_text_frame.add_paragraph().text = one_line(text)

    def panel(self, area: Area, ink: Ink) -> None:
        shape = self.shapes.add_shape(MSO_SHAPE.RECTANGLE, *area.lengths)
        shape.fill.solid()
        shape.fill.fore_color.rgb = rgb(COLOURS[ink])
        shape.line.fill.background()
        # The theme's style would add a shadow.
        shape.element.remove(shape.element.xpath("p:style")[0])

    def write(self, area: Area, passages: Sequence[SlideText], *, tight: bool = False) -> None:
        """Writes text into an area. `tight` is for a label: it has no gaps and is centred."""
        self.fill(self.shapes.add_textbox(*area.lengths).text_frame, area, passages, tight=tight)

    def fill(
        self,
        frame: Any,
        area: Area,
        passages: Sequence[SlideText],
        *,
        font: str = "Arial",
        tight: bool = False,
    ) -> None:
        frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
        frame.vertical_anchor = MSO_ANCHOR.MIDDLE if tight else MSO_ANCHOR.TOP
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
        passages, gap = (
            [each for each in passages if plain(each.text).strip()],
            0 if tight else _GAP,
        )
        scale, most = _fit(passages, area, gap)
        for place, passage in enumerate(passages):
            paragraph = frame.add_paragraph() if place else frame.paragraphs[0]
            size = int(passage.size * scale)
            paragraph.space_before = Pt(_gap_above(passage, size, gap) if place else 0)
            self._set(paragraph, replace(passage, size=size), area.width, most, font)

    def _set(self, paragraph: Any, passage: SlideText, width: float, most: int, font: str) -> None:
        text = running(plain(passage.text)).strip()
        if len(wrapped(text, width / passage.size, most + 1)) > most:
            self.note(text)
            # A figure at the cut may be half of a range.
            cut = _FIGURES_AT_A_CUT.sub("…", " ".join(wrapped(text, width / passage.size, most)))
            passage = replace(passage, text=cut)
        set_text(paragraph, passage, font)


def set_text(paragraph: Any, passage: SlideText, font: str = "Arial") -> None:
    paragraph.alignment = PP_ALIGN.LEFT
    for piece in inlines(passage.text):
        run, is_mark = paragraph.add_run(), isinstance(piece, Marks)
        run.text = (
            ",".join(map(str, piece.numbers))
            if isinstance(piece, Marks)
            else running(plain([piece]))
        )
        run.font.name, run.font.size = font, Pt(passage.size)
        run.font.bold = (passage.bold and not is_mark) or isinstance(piece, Bold)
        run.font.color.rgb = rgb(COLOURS["breach" if isinstance(piece, Breach) else passage.ink])
        if is_mark:
            run.font._element.set("baseline", "30000")


def text_height(text: Phrase, width: float, size: float) -> float:
    return len(wrapped(plain(text), width / size)) * size * LEADING


def rgb(colour: str) -> RGBColor:
    return RGBColor(*bytes.fromhex(colour[1:]))  # type: ignore[no-untyped-call]


def _gap_above(passage: SlideText, size: float, gap: float) -> float:
    """Returns the gap above a passage. A heading stands nearer to the text that follows it."""
    return size * gap * (4 if passage.opens else 1)


def _fit(passages: Sequence[SlideText], area: Area, gap: float) -> tuple[float, int]:
    """Returns the scale of the type and the most lines for a passage. It shrinks before it cuts."""

    def height(scale: float, most: int) -> float:
        sizes = [int(each.size * scale) for each in passages]
        lines = (
            wrapped(plain(each.text), area.width / size, most)
            for each, size in zip(passages, sizes, strict=True)
        )
        text = sum(len(each) * size * LEADING for each, size in zip(lines, sizes, strict=True))
        gaps = (_gap_above(*each, gap) for each in zip(passages[1:], sizes[1:], strict=True))
        return text + sum(gaps)

    tries = [(scale, 40) for scale in _SCALES] + [(_SCALES[-1], n) for n in range(12, 0, -1)]
    return next((each for each in tries if height(*each) <= area.height), tries[-1])
