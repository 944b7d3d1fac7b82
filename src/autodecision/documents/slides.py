"""Reads PowerPoint decks: each slide's text, tables, charts, pictures, notes and comments."""

import io
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from pptx import Presentation
from pptx.shapes.group import GroupShape

from autodecision.documents.contents import HIDDEN, STRUCK, Contents, raised
from autodecision.documents.grids import GridCell, add_table
from autodecision.documents.limits import refusing_damage
from autodecision.documents.office import (
    Drawings,
    check_package,
    local_name,
    parse_part,
    related_parts,
)
from autodecision.documents.white_text import SlideWhiteText
from autodecision.documents.word_styles import numeral

_YES = ("1", "true")
_NUMERALS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}


def read_slides(data: bytes, file: str) -> Contents:
    contents = Contents()
    drawings = Drawings(contents, file)
    with refusing_damage(file, "a PowerPoint deck"):
        check_package(data, file)
        for number, slide in enumerate(Presentation(io.BytesIO(data)).slides, start=1):
            if slide.element.get("show", "1") in _YES:
                _read_slide(slide, f"slide {number}", file, contents, drawings)
            else:
                contents.leave_out("Hidden slides were left out", f"slide {number}")
    return contents


def _read_slide(slide: Any, place: str, file: str, contents: Contents, drawings: Drawings) -> None:
    white_text = SlideWhiteText(slide)
    for run in [run for shape in slide.shapes for run in white_text.runs_in(shape)]:
        run.getparent().remove(run)
        contents.leave_out(HIDDEN, place)
    shapes = [shape.element for shape in _shapes(slide.shapes, place, contents)]
    # The library does not list shapes that only newer versions can show, such as equations.
    shapes += slide.element.iterfind(".//{*}spTree/{*}AlternateContent/{*}Choice")
    bodies = (body for shape in shapes if not _tables(shape) for body in shape.iter("{*}txBody"))
    contents.add_text(place, "\n".join(filter(None, (_text(b, place, contents) for b in bodies))))
    for number, table in enumerate((each for s in shapes for each in _tables(s)), start=1):
        cells = [
            GridCell(
                _text(cell, place, contents),
                row,
                column,
                int(cell.get("rowSpan", 1)),
                int(cell.get("gridSpan", 1)),
            )
            for row, line in enumerate(table.iterfind("{*}tr"))
            for column, cell in enumerate(line.iterfind("{*}tc"))
            if cell.get("hMerge") not in _YES and cell.get("vMerge") not in _YES
        ]
        add_table(contents, cells, file, f"{place}, table {number}")
    for shape in shapes:
        drawings.read(shape, slide.part, place)
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_placeholder) is not None:
        contents.add_text(f"{place}, speaker's notes", _text(notes.element, place, contents))
    for _, part in related_parts(slide.part, "comments"):
        comments = (each.text or "" for each in parse_part(part).iter("{*}text", "{*}t"))
        contents.add_text(f"{place}, comments", "\n".join(comments))


def _shapes(shapes: Any, place: str, contents: Contents) -> Iterator[Any]:
    """Yields the visible shapes from the top left, with those of a group together."""
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if shape.element.find("*/{*}cNvPr[@hidden='1']") is not None:
            contents.leave_out(HIDDEN, place)
        elif isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes, place, contents)
        else:
            yield shape


def _tables(shape: Any) -> list[Any]:
    return list(shape.iter("{*}tbl"))


def _text(body: Any, place: str, contents: Contents) -> str:
    lines, counts = [], dict[int, int]()
    for paragraph in body.iter("{*}p"):
        pieces = [""]
        for is_raised, runs in groupby(_runs(paragraph, place, contents), key=lambda run: run[0]):
            text = "".join(text for _, text in runs)
            pieces.append(raised(pieces[-1], text) if is_raised else text)
        if line := "".join(pieces).strip():
            lines.append(_label(paragraph, counts) + line)
        if paragraph.find(".//{*}oMath") is not None:
            contents.leave_out("The layout of an equation was not read", place)
    return "\n".join(lines)


def _label(paragraph: Any, counts: dict[int, int]) -> str:
    """Returns a list item's number, and counts it at its level in `counts`."""
    level = next((int(each.get("lvl", 0)) for each in paragraph.iterfind("{*}pPr")), 0)
    before = counts.get(level, 0)
    for ended in [each for each in counts if each >= level]:
        del counts[ended]
    if (numbering := paragraph.find("{*}pPr/{*}buAutoNum")) is None:
        return ""
    counts[level] = before + 1
    form = _NUMERALS.get(numbering.get("type", "")[:7])
    return f"{numeral(int(numbering.get('startAt', 1)) + before, form)}. "


def _runs(paragraph: Any, place: str, contents: Contents) -> Iterator[tuple[bool, str]]:
    for run in paragraph.iter("{*}r", "{*}fld", "{*}br"):
        look: Any = next((each.attrib for each in run.iterfind("{*}rPr")), {})
        if look.get("strike", "noStrike") != "noStrike":
            contents.leave_out(STRUCK, place)
        elif local_name(run) == "br":
            yield False, "\n"
        else:
            yield float(look.get("baseline", "0").rstrip("%")) > 0, run.findtext("{*}t") or ""
