"""Reads Word documents as they would print, with tracked changes taken as accepted."""

import io
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import docx
from lxml import etree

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
from autodecision.documents.white_text import WordWhiteText
from autodecision.documents.word_styles import Numbering, Styles, W, is_on, numeral, setting

_PARAGRAPH, _TABLE, _ROW, _CELL, _RUN = (W + name for name in ("p", "tbl", "tr", "tc", "r"))
_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_MARKS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_FORMULAS = {
    "f": "({num})/({den})",
    "sSup": "{e}^({sup})",
    "sSub": "{e}_({sub})",
    "sSubSup": "{e}_({sub})^({sup})",
    "func": "{fName} {e}",
}
_WIDEST_TABLE = 63
_LONGEST_ANCHOR = 200


def read_word(data: bytes, file: str) -> Contents:
    with refusing_damage(file, "a Word document"):
        check_package(data, file)
        return _Reader(docx.Document(io.BytesIO(data)).part, file).read()


class _Reader:
    def __init__(self, main: Any, file: str) -> None:
        self._main, self._file = main, file
        self._contents = Contents()
        self._drawings = Drawings(self._contents, file)
        parts = {kind: parse_part(p) for kind, p in related_parts(main, "styles", "numbering")}
        absent = etree.Element("absent")
        self._styles = Styles(parts.get("styles", absent))
        self._numbering = Numbering(parts.get("numbering", absent), self._styles)
        self._white_text = WordWhiteText(main, self._styles)
        self._part, self._place = main, ""
        self._note_numbers: dict[str, dict[str, str]] = {"footnote": {}, "endnote": {}}
        self._anchors: dict[str, str] = {}
        """The words that each comment is about."""
        self._open_comments: set[str] = set()

    def read(self) -> Contents:
        self._read_body(self._current(self._main))
        margins = set()
        for kind, part in related_parts(self._main, "header", "footer"):
            self._part, self._place = part, kind
            if (text := self._text(self._current(part))) not in margins:
                margins.add(text)
                self._contents.add_text(kind, text)
        for kind, part in related_parts(self._main, "footnotes", "endnotes", "comments"):
            self._part, self._place = part, kind
            lines = (self._aside(each) for each in self._current(part))
            self._contents.add_text(kind, "\n".join(filter(None, lines)))
        return self._contents

    def _current(self, part: Any) -> Any:
        root = parse_part(part)
        if next(root.iter(W + "del", W + "ins", W + "moveFrom"), None) is not None:
            self._contents.notes.append("Tracked changes were taken as accepted.")
        for row in list(root.iter(_ROW)):
            if setting(row, "trPr", "del"):
                row.getparent().remove(row)
        for paragraph in root.iter(_PARAGRAPH):
            if setting(paragraph, "pPr", "rPr", "del") or setting(
                paragraph, "pPr", "rPr", "moveFrom"
            ):
                paragraph.set("deleted", "1")
        etree.strip_elements(root, W + "del", W + "moveFrom", "{*}Fallback")
        return root

    def _read_body(self, root: Any) -> None:
        count = tables = 0
        paragraphs: list[tuple[int, str]] = []
        for block in _outermost(root, _PARAGRAPH, _TABLE, W + "altChunk"):
            self._place = f"paragraph {count + 1}"
            if block.tag == _TABLE:
                self._contents.add_lines(paragraphs, "paragraph")
                paragraphs, tables = [], tables + 1
                self._place = place = f"table {tables}"
                headed = is_on(setting(block, "tr", "trPr", "tblHeader"))
                add_table(self._contents, self._cells(block), self._file, place, headed=headed)
            elif block.tag != _PARAGRAPH:
                self._contents.leave_out("Embedded or linked files were not read", self._place)
            elif text := self._paragraph(block):
                count += 1
                paragraphs.append((count, text))
        self._contents.add_lines(paragraphs, "paragraph")

    def _cells(self, table: Any) -> list[GridCell]:
        cells: list[GridCell] = []
        above: dict[int, int] = {}
        for number, row in enumerate(_outermost(table, _ROW)):
            column = min(int(setting(row, "trPr", "gridBefore") or 0), _WIDEST_TABLE)
            for cell in _outermost(row, _CELL):
                across = min(int(setting(cell, "tcPr", "gridSpan") or 1), _WIDEST_TABLE)
                if setting(cell, "tcPr", "vMerge") in ("1", "continue") and column in above:
                    merged = cells[above[column]]
                    cells[above[column]] = merged._replace(down=number - merged.row + 1)
                else:
                    above[column] = len(cells)
                    cells.append(GridCell(self._text(cell), number, column, across=across))
                column += across
        return cells

    def _aside(self, element: Any) -> str:
        kind, key = local_name(element), element.get(W + "id")
        if kind == "comment":
            author, day = element.get(W + "author"), element.get(W + "date", "")[:10]
            anchor = self._anchors.get(key, "")[:_LONGEST_ANCHOR].strip()
            about = [author and f"by {author}", day and f"({day})", anchor and f'on "{anchor}"']
            return f"{' '.join(filter(None, ['Comment', *about]))}: {self._text(element)}"
        number = self._note_numbers.get(kind, {}).get(key)
        return f"(note {number}) {self._text(element)}" if number else ""

    def _text(self, parent: Any) -> str:
        """Returns the text of a cell, box or note. A table in one is written row by row."""
        lines = (
            self._paragraph(block)
            if block.tag == _PARAGRAPH
            else " | ".join(map(self._text, _outermost(block, _CELL))) + ";"
            for block in _outermost(parent, _PARAGRAPH, _ROW)
        )
        return "\n".join(filter(None, lines))

    def _paragraph(self, paragraph: Any) -> str:
        label = "" if paragraph.get("deleted") else self._numbering.label(paragraph)
        boxes: list[str] = []
        pieces: list[str] = []
        # Word cuts runs anywhere, also inside a raised number.
        for shift, runs in groupby(self._runs(paragraph, boxes), key=lambda run: run[0]):
            text, before = "".join(text for _, text in runs), pieces[-1] if pieces else ""
            if shift == "superscript":
                text = raised(before, text)
            elif shift == "subscript" and before[-1:].isdigit():
                text = f"_{text}"
            pieces.append(text)
        text = "".join(pieces).strip()
        lines = [text and f"{label} {text}".strip(), *(f"[Text box] {b}" for b in boxes if b)]
        return "\n".join(filter(None, lines))

    def _runs(self, paragraph: Any, boxes: list[str]) -> Iterator[tuple[str | None, str]]:
        """Yields the visible runs' text, each with whether it is raised or lowered."""
        style = setting(paragraph, "pPr", "pStyle")
        start, end = W + "commentRangeStart", W + "commentRangeEnd"
        for run in _outermost(paragraph, _RUN, _MATH + "oMath", start, end):
            if run.tag == start:
                self._open_comments.add(run.get(W + "id"))
            elif run.tag == end:
                self._open_comments.discard(run.get(W + "id"))
            elif run.tag != _RUN:
                yield None, self._formula(run)
            elif left_out := self._left_out(run, style):
                if next(run.iter(W + "t", W + "drawing"), None) is not None:
                    self._contents.leave_out(left_out, self._place)
            elif text := "".join(self._content(child, boxes) for child in run):
                self._extend_anchors(text)
                is_text = run.find(W + "t") is not None
                yield self._look(run, style, "vertAlign") if is_text else None, text

    def _left_out(self, run: Any, style: str | None) -> str | None:
        if self._white_text.hides(run, self._look(run, style, "color")):
            return HIDDEN
        looks = (("vanish", HIDDEN), ("strike", STRUCK), ("dstrike", STRUCK))
        return next((what for name, what in looks if is_on(self._look(run, style, name))), None)

    def _look(self, run: Any, paragraph_style: str | None, name: str) -> str | None:
        return (
            setting(run, "rPr", name)
            or self._styles.inherited(setting(run, "rPr", "rStyle"), "rPr", name)
            or self._styles.inherited(paragraph_style, "rPr", name)
        )

    def _extend_anchors(self, text: str) -> None:
        for key in list(self._open_comments):
            self._anchors[key] = self._anchors.get(key, "") + text[:_LONGEST_ANCHOR]
            if len(self._anchors[key]) >= _LONGEST_ANCHOR:
                self._open_comments.remove(key)

    def _content(self, element: Any, boxes: list[str]) -> str:
        name = local_name(element)
        if name == "t":
            return str(element.text or "")
        if name in ("footnoteReference", "endnoteReference"):
            numbers = self._note_numbers[name.removesuffix("Reference")]
            number = numeral(len(numbers) + 1, "lowerRoman" if name[0] == "e" else None)
            return f" (note {numbers.setdefault(element.get(W + 'id'), number)})"
        if name == "fldChar" and (box := element.find(f".//{W}checkBox")) is not None:
            return "☒" if is_on(setting(box, "checked") or setting(box, "default")) else "☐"
        if name == "sym":
            self._contents.leave_out("Characters of a symbol font were not read", self._place)
            return "[symbol]"
        if name in ("drawing", "pict", "object", "AlternateContent"):
            boxes += map(self._text, _outermost(element, W + "txbxContent"))
            self._drawings.read(element, self._part, self._place)
        return _MARKS.get(name, "")

    def _formula(self, element: Any) -> str:
        """Writes an equation on one line."""
        name = local_name(element)
        if name == "t":
            return str(element.text or "")
        parts = [(local_name(child), self._formula(child)) for child in element]
        named = dict.fromkeys(("e", "num", "den", "sub", "sup", "deg", "fName"), "") | dict(parts)

        def sign(key: str, usual: str) -> str:
            found = element.find(f"{_MATH}{name}Pr/{_MATH}{key}")
            return usual if found is None else str(found.get(_MATH + "val", usual))

        if name in _FORMULAS:
            return _FORMULAS[name].format_map(named)
        if name == "rad":
            return f"({named['e']})^(1/{named['deg'] or 2})"
        if name == "nary":
            return f"{sign('chr', '∫')}_({named['sub']})^({named['sup']}) {named['e']}"
        if name == "d":
            inside = sign("sepChr", "|").join(text for key, text in parts if key == "e")
            return sign("begChr", "(") + inside + sign("endChr", ")")
        if name in ("m", "eqArr", "acc", "bar", "limLow", "limUpp", "sPre", "groupChr"):
            self._contents.leave_out("The layout of an equation was not read", self._place)
        return (" " if name in ("m", "mr", "eqArr") else "").join(text for _, text in parts)


def _outermost(parent: Any, *tags: str) -> Iterator[Any]:
    """Yields the elements with these tags, also where a link or a content control wraps them."""
    for child in parent:
        if child.tag in tags:
            yield child
        else:
            yield from _outermost(child, *tags)
