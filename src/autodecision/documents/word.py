"""Word documents: paragraphs, tables and notes, with tracked changes taken as accepted."""

import io
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from autodecision.documents.base import Contents, members, refusing_damage
from autodecision.documents.tables.layout import find_sheets
from autodecision.documents.tables.sheet import Row
from autodecision.documents.tables.writing import write_sheets
from autodecision.errors import BadInput

_PARAGRAPH, _TABLE, _ROW, _CELL, _TEXT = map(qn, ("w:p", "w:tbl", "w:tr", "w:tc", "w:t"))
_MARKS = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:noBreakHyphen"): "-", _PARAGRAPH: "\n"}
_SUPERSEDED = (
    qn("w:del"),
    qn("w:moveFrom"),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
)
_ASIDES = ("footnotes", "endnotes", "comments", "header", "footer")
_WIDEST_TABLE = 63
_MAX_TAGS = 6_000_000


def read_word(data: bytes, file: str) -> Contents:
    with refusing_damage(file, "a Word document"):
        asides, tags = [], 0
        for name, content in members(data, file):
            tags += content.count(b"<") if name.endswith(".xml") else 0
            if tags > _MAX_TAGS:
                raise BadInput(f"{file} is over the limit of {_MAX_TAGS:,} pieces of markup.")
            part = name.removeprefix("word/").removesuffix(".xml").rstrip("0123456789")
            if part in _ASIDES:
                asides.append((part, _text(_current(parse_xml(content)))))
        body = _current(docx.Document(io.BytesIO(data)).element.body)
        contents = _read_body(body, file)
    for part, text in dict.fromkeys(asides):
        contents.add_text(part, text)
    if next(body.iter(qn("w:drawing"), qn("w:pict")), None) is not None:
        contents.notes.append("Pictures and charts were not read. Attach them as images.")
    return contents


def _read_body(body: Any, file: str) -> Contents:
    contents, count, tables = Contents(), 0, 0
    paragraphs: list[tuple[int, str]] = []
    for block in _outermost(body, _PARAGRAPH, _TABLE):
        if block.tag == _TABLE:
            contents.add_lines(paragraphs, "paragraph")
            paragraphs, tables = [], tables + 1
            grid = enumerate(map(_cells, _outermost(block, _ROW)), start=1)
            rows = [Row(number, cells) for number, cells in grid if any(cells)]
            contents.extend(write_sheets(find_sheets(rows, file, f"table {tables}"), strict=False))
        elif text := _text(block):
            count += 1
            paragraphs.append((count, text))
    contents.add_lines(paragraphs, "paragraph")
    return contents


def _outermost(parent: Any, *tags: str) -> Iterator[Any]:
    """The elements with these tags, also where a content control wraps them."""
    for child in parent:
        if child.tag in tags:
            yield child
        else:
            yield from _outermost(child, *tags)


def _cells(row: Any) -> list[str]:
    cells = []
    for cell in _outermost(row, _CELL):
        cells += [_text(cell), *[""] * (min(cell.grid_span, _WIDEST_TABLE) - 1)]
    return cells


def _current(root: Any) -> Any:
    for element in list(root.iter(*_SUPERSEDED)):
        element.getparent().remove(element)
    return root


def _text(element: Any) -> str:
    pieces = (_MARKS.get(each.tag) or each.text or "" for each in element.iter(_TEXT, *_MARKS))
    return "".join(pieces).strip()
