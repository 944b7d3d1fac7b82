"""OpenDocument spreadsheets. Number styles become Excel's codes, so that one reader serves all."""

import io
import math
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from string import ascii_letters
from xml.etree.ElementTree import Element, fromstring, iterparse

from pydantic import TypeAdapter

from autodecision.documents.limits import check_unpacked
from autodecision.documents.tables.grid import Grid, Merge, Run, Style, check_extent, marked_text

_OFFICE, _TABLE, _STYLE, _TEXT, _NUMBER, _DRAW = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "table", "style", "text", "datastyle", "drawing")
)
_MARGIN = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}margin-left"
_LAST_COLUMN = 2**14
_DURATION = TypeAdapter(timedelta)


def read_ods(parts: Mapping[str, bytes], file: str) -> tuple[list[Grid], list[str]]:
    reader = _Reader(file)
    reader.add_styles(fromstring(parts.get("styles.xml", b"<none/>")))
    for _, element in iterparse(io.BytesIO(parts["content.xml"])):
        reader.take(element)
    return reader.grids, []


class _Reader:
    """Takes elements as they end. An empty cell or row may be repeated a million times."""

    def __init__(self, file: str) -> None:
        self.grids: list[Grid] = []
        self._file = file
        self._codes: dict[str, str] = {}
        self._styles: dict[str, Style] = {}
        self._raised: set[str] = set()
        self._hidden_tables: set[str] = set()
        self._area = self._size = 0
        self._start_sheet()

    def _start_sheet(self) -> None:
        self._grid, self._row, self._height, self._width = Grid(""), 0, 0, 0
        self._column_styles: list[str] = []

    def add_styles(self, root: Element) -> None:
        for each in root.iter():
            if each.tag.startswith(_NUMBER) and (name := each.get(f"{_STYLE}name")):
                self._codes[name] = _code(each)
                # A style with conditions is the last section; the first is for positive numbers.
                if (first := each.find(f"{_STYLE}map")) is not None:
                    code = self._codes.get(first.get(f"{_STYLE}apply-style-name", ""), "")
                    self._codes[name] = code or self._codes[name] or ";;;"
        for each in root.iter(f"{_STYLE}style"):
            name = each.get(f"{_STYLE}name", "")
            parent = self._styles.get(each.get(f"{_STYLE}parent-style-name", ""), Style())
            said = {key: value for child in each for key, value in child.items()}
            line = said.get(f"{_STYLE}text-line-through-style")
            line = line or said.get(f"{_STYLE}text-line-through-type")
            self._styles[name] = Style(
                self._codes.get(each.get(f"{_STYLE}data-style-name", ""), parent.number_format),
                parent.struck if line is None else line != "none",
                float(said.get(_MARGIN, "0").rstrip(ascii_letters + "%")),
            )
            if not said.get(f"{_STYLE}text-position", "0").startswith(("0", "-", "sub")):
                self._raised.add(name)
            if said.get(f"{_TABLE}display") == "false":
                self._hidden_tables.add(name)

    def take(self, element: Element) -> None:
        grid, tag = self._grid, element.tag
        if tag == f"{_OFFICE}automatic-styles":
            self.add_styles(element)
        elif tag == f"{_TABLE}table-column":
            start = len(self._column_styles)
            count = min(_count(element, "columns-repeated"), _LAST_COLUMN - start)
            self._column_styles += [element.get(f"{_TABLE}default-cell-style-name", "")] * count
            if _is_hidden(element):
                grid.hidden_columns.update(range(start, start + count))
        elif tag == f"{_TABLE}table-row":
            self._take_row(element)
            element.clear()
        elif tag in (f"{_DRAW}frame", f"{_DRAW}custom-shape"):
            if element.find(f"{_DRAW}object") is not None:
                grid.unread["chart"] += 1
            elif element.find(f"{_DRAW}image") is not None:
                grid.unread["picture"] += 1
            else:
                grid.texts += filter(None, map(self._text, [element, *element]))
        elif tag == f"{_TABLE}table":
            grid.name = element.get(f"{_TABLE}name", "")
            grid.hidden = element.get(f"{_TABLE}style-name") in self._hidden_tables
            self.grids.append(grid)
            self._area += self._height * self._width
            self._start_sheet()
            element.clear()

    def _take_row(self, row: Element) -> None:
        grid, top, left = self._grid, self._row, 0
        self._row += _count(row, "rows-repeated")
        for cell in row:
            start, left = left, left + _count(cell, "columns-repeated")
            if (comment := cell.find(f"{_OFFICE}annotation")) is not None:
                grid.comments[top, start] = self._text(comment)
            value = self._value(cell)
            if value == "":
                if f"{_TABLE}formula" in cell.attrib and cell.find(f"{_TEXT}p") is None:
                    grid.uncomputed.append((top, start))
                continue
            self._height, self._width = self._row, max(self._width, left)
            check_extent(self._height, self._width, self._file, self._area)
            self._size += len(str(value)) * (self._row - top) * (left - start)
            check_unpacked(self._size, self._file)
            down, across = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
            if down * across > 1:
                grid.merges.append(Merge(top, top + down, start, start + across))
            for column in range(start, left):
                style = self._style(cell, row, column)
                for at in range(top, self._row):
                    grid.put(at, column, value, style)
        if _is_hidden(row) and (top in grid.rows or self._row - top < _LAST_COLUMN):
            grid.hidden_rows.update(range(top, self._row))
            check_extent(len(grid.hidden_rows), 1, self._file)

    def _style(self, cell: Element, row: Element, column: int) -> Style:
        name = cell.get(f"{_TABLE}style-name") or row.get(f"{_TABLE}default-cell-style-name")
        style = self._styles.get(name or "".join(self._column_styles[column : column + 1]), Style())
        if style.number_format == "General":
            if cell.get(f"{_OFFICE}value-type") == "percentage":
                return style._replace(number_format="0%")
            if currency := cell.get(f"{_OFFICE}currency"):
                return style._replace(number_format=f"[${currency}]0")
        return style

    def _value(self, cell: Element) -> object:
        kind, text = cell.get(f"{_OFFICE}value-type"), self._text(cell)
        if text.startswith("#") and text.strip("#"):  # An error, whatever the cell's type.
            return text
        if kind in ("float", "percentage", "currency"):
            return float(cell.attrib[f"{_OFFICE}value"])
        if kind == "date":
            return datetime.fromisoformat(cell.attrib[f"{_OFFICE}date-value"])
        if kind == "time":
            return _DURATION.validate_python(cell.attrib[f"{_OFFICE}time-value"])
        if kind == "boolean":
            return cell.get(f"{_OFFICE}boolean-value") == "true"
        return text

    def _text(self, element: Element) -> str:
        paragraphs = element.findall(f"{_TEXT}p")
        return "\n".join(marked_text(self._runs(each, Run(""))) for each in paragraphs)

    def _runs(self, element: Element, font: Run) -> Iterator[Run]:
        if element.tag == f"{_TEXT}span":
            name = element.get(f"{_TEXT}style-name", "")
            font = Run("", self._styles.get(name, Style()).struck, name in self._raised)
        is_space = element.tag in (f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break")
        yield font._replace(text=" " if is_space else element.text or "")
        for child in element:
            yield from self._runs(child, font)
            yield font._replace(text=child.tail or "")


def _count(element: Element, what: str) -> int:
    return max(1, int(element.get(f"{_TABLE}number-{what}", 1)))


def _is_hidden(element: Element) -> bool:
    return element.get(f"{_TABLE}visibility", "visible") != "visible"


def _code(style: Element) -> str:
    code = ""
    for part in style:
        kind, text = part.tag.removeprefix(_NUMBER), (part.text or "").replace('"', "")
        if kind in ("number", "scientific-number", "fraction"):
            whole = part.get(f"{_NUMBER}decimal-places", "0") == "0"
            zeros = min(int(part.get(f"{_NUMBER}min-integer-digits", 1)), 30) if whole else 1
            factor = float(part.get(f"{_NUMBER}display-factor", 1))
            code += ("0" * zeros or "#") + "," * round(math.log(factor, 1000))
        elif kind == "currency-symbol":
            code += f"[${text}]"
        elif kind == "text" and text:
            is_percent = style.tag == f"{_NUMBER}percentage-style"
            code += '"' + (text.replace("%", '"%"') if is_percent else text) + '"'
        elif kind in ("day", "month", "year"):
            code += kind[0]
    return "General" if code == "0" and style.find(f"{_STYLE}map") is None else code
