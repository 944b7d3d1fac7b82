"""Reads xlsx. Calamine reads the values, and one pass over the XML reads formats and marks.

openpyxl's own reader is not used: it shows hidden rows, merges and comments only after it has built
an object for each cell, and for each cell that a merge covers.
"""

import io
import posixpath
import re
from array import array
from collections.abc import Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element, fromstring
from xml.parsers import expat

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.cell import coordinate_to_tuple
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from autodecision.documents.limits import check_unpacked
from autodecision.documents.tables.formats import adds_meaning, hides_value, shown
from autodecision.documents.tables.grid import (
    Grid,
    Merge,
    Position,
    Run,
    Style,
    check_extent,
    marked_text,
)

Parts = Mapping[str, bytes]
_TRUE = ("1", "true")
_LAST_COLUMN = 2**14
_PRINT_SECTION = re.compile(r"&[LCR]")
_PRINT_CODE = re.compile(r'&(?:"[^"]*"|K\w{6}|\d+|[A-Z])')


def read_xlsx(
    data: bytes, parts: Parts, file: str, *, formatted: bool
) -> tuple[list[Grid], list[str]]:
    parts = {name.lower().replace("\\", "/"): content for name, content in parts.items()}
    styles = _styles(parts.get("xl/styles.xml"))
    strings = _Scan(file, styles)
    strings.parse(parts.get("xl/sharedstrings.xml", b"<sst/>"))
    scans, area, size = {}, 0, 0
    for name, content in parts.items():
        if b"sheetData" in content and not name.startswith("xl/externallinks/"):
            scan = scans[name] = _Scan(file, styles, strings, area)
            scan.parse(content)
            area, size = area + scan.height * scan.width, size + scan.size
    check_unpacked(size, file)
    book = fromstring(parts["xl/workbook.xml"])
    targets = {key: part for key, _, part in _related(parts, "xl/workbook.xml")}
    sheet_parts = {
        sheet.get("name"): targets.get(key, "")
        for sheet in book.iterfind("{*}sheets/{*}sheet")
        for attribute, key in sheet.items()
        if attribute.endswith("}id")
    }
    # Programs that write formulas without computing them store 0, and ask for a recalculation.
    placeholders = any(
        each.get("fullCalcOnLoad") in _TRUE for each in book.iterfind("{*}calcPr")
    ) and not any(scan.computed for scan in scans.values())
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    grids, notes = [], []
    for about in workbook.sheets_metadata:
        if about.visible != SheetVisibleEnum.Visible:
            grids.append(Grid(about.name, hidden=True))
        elif about.typ != SheetTypeEnum.WorkSheet:
            notes.append(f"The sheet {about.name} is a chart or a macro, and was not read.")
        else:
            part = sheet_parts[about.name]
            scan = scans.pop(part)
            scan.grid.name = about.name
            sheet = workbook.get_sheet_by_name(about.name)
            values = sheet.to_python(skip_empty_area=False)
            scan.grid.rows = {
                at: cells for at, row in enumerate(values) if any(cells := list(map(shown, row)))
            }
            if formatted:
                scan.apply(values, placeholders=placeholders)
                _read_related(scan.grid, parts, part)
            grids.append(scan.grid)
    if "xl/vbaproject.bin" in parts:
        notes.append("The workbook's macros were not read.")
    return grids, notes


def _styles(content: bytes | None) -> dict[str, Style]:
    """The styles that change a cell's meaning, by the number with which cells name them."""
    root = fromstring(content or b"<styleSheet/>")
    codes = {str(key): code for key, code in BUILTIN_FORMATS.items()}
    for each in root.iterfind("{*}numFmts/{*}numFmt"):
        codes[each.get("numFmtId", "")] = each.get("formatCode", "")
    struck = {
        str(number)
        for number, font in enumerate(root.iterfind("{*}fonts/{*}font"))
        if any(each.get("val", "1") in _TRUE for each in font.iterfind("{*}strike"))
    }
    styles = {}
    for number, each in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        code = codes.get(each.get("numFmtId", "0"), "General")
        indent = sum(int(inner.get("indent", 0)) for inner in each.iterfind("{*}alignment"))
        style = Style(code, each.get("fontId") in struck, indent)
        if style.struck or indent or adds_meaning(code) or hides_value(code):
            styles[str(number)] = style
    return styles


def _related(parts: Parts, part: str) -> Iterator[tuple[str, str, str]]:
    """The id, kind and name of each part that `part` refers to."""
    folder, name = posixpath.split(part)
    for each in fromstring(parts.get(f"{folder}/_rels/{name}.rels", b"<none/>")):
        target = posixpath.normpath(posixpath.join(folder, each.get("Target", "")))
        yield (
            each.get("Id", ""),
            posixpath.basename(each.get("Type", "")),
            target.lstrip("/").lower(),
        )


def _read_related(grid: Grid, parts: Parts, part: str) -> None:
    threads: dict[Position, list[str]] = {}
    for kind, name in dict.fromkeys(each[1:] for each in _related(parts, part)):
        if kind in ("oleObject", "package"):
            grid.unread["embedded file"] += 1
        elif name in parts and kind in ("comments", "threadedComment", "drawing"):
            root = fromstring(parts[name])
            for each in root.iterfind(".//{*}comment"):
                grid.comments[_position(each.attrib["ref"])] = _text(each)
            for each in root.iterfind("{*}threadedComment"):
                thread = threads.setdefault(_position(each.attrib["ref"]), [])
                thread.append(each.findtext("{*}text", ""))
            for tag, what in {"graphicFrame": "chart", "pic": "picture"}.items():
                grid.unread[what] += len(root.findall(f".//{{*}}{tag}"))
            grid.texts += filter(None, map(_text, root.iterfind(".//{*}txBody/{*}p")))
    # Excel also saves each thread as a plain comment, inside a notice for older versions.
    grid.comments |= {position: " Reply: ".join(texts) for position, texts in threads.items()}


def _text(element: Element) -> str:
    return "".join(each.text or "" for each in element.iterfind(".//{*}t"))


def _position(reference: str) -> Position:
    row, column = coordinate_to_tuple(reference.partition(":")[0].replace("$", ""))
    return row - 1, column - 1


class _Scan:
    """Streams a sheet or the shared strings, before calamine is given the file.

    Calamine lays out the whole rectangle around a sheet's cells, and copies a shared string for
    each use, so a file of a few kilobytes can ask for more memory than the machine has.
    """

    def __init__(
        self, file: str, styles: dict[str, Style], strings: "_Scan | None" = None, area: int = 0
    ) -> None:
        self.grid = Grid("")
        self.height = self.width = self.size = 0
        self.computed = False
        """Whether any formula has a result other than 0."""
        self._file, self._styles, self._strings, self._area = file, styles, strings or self, area
        self._lengths: list[int] = []
        self._marked_strings: dict[int, str] = {}
        self._styled = array("I")
        """The row, the column and the style of each cell that has one of `styles`."""
        self._overrides: dict[Position, str] = {}
        self._zeros: list[Position] = []
        self._row = self._column = -1
        self._texts: list[str] = []
        self._runs: list[Run] = []
        self._cell: dict[str, str] = {}
        self._value: str | None = None
        self._formula = self._struck = self._raised = False

    def parse(self, content: bytes) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._texts.append
        parser.Parse(content, True)

    def apply(self, values: Sequence[Sequence[object]], *, placeholders: bool) -> None:
        """Puts formats, marks and errors on the values that calamine read."""
        for position, text in self._overrides.items():
            self.grid.set(*position, text)
        numbers = iter(self._styled)
        for row, column, style in zip(numbers, numbers, numbers, strict=True):
            if text := self.grid.get(row, column):
                value = text if (row, column) in self._overrides else values[row][column]
                self.grid.put(row, column, value, self._styles[str(style)])
        for position in self._zeros if placeholders else ():
            self.grid.set(*position, "")
            self.grid.uncomputed.append(position)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        self._texts.clear()
        if tag == "c":
            self._column += 1
            if "r" in attributes:
                self._row, self._column = _position(attributes["r"])
            self._cell, self._formula, self._value = attributes, False, None
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 2)) - 1, -1
            if attributes.get("hidden") in _TRUE or attributes.get("ht") == "0":
                self.grid.hidden_rows.add(self._row)
        elif tag in ("si", "is"):
            self._runs = []
        elif tag == "strike":
            self._struck = attributes.get("val", "1") in _TRUE
        elif tag == "vertAlign":
            self._raised = attributes.get("val") == "superscript"
        elif tag == "col" and (attributes.get("hidden") in _TRUE or attributes.get("width") == "0"):
            first, last = max(0, int(attributes["min"]) - 1), int(attributes["max"])
            self.grid.hidden_columns.update(range(first, min(last, _LAST_COLUMN)))
        elif tag == "mergeCell" and ":" in attributes["ref"]:
            (top, left), (bottom, right) = map(_position, attributes["ref"].split(":"))
            self.grid.merges.append(Merge(top, bottom + 1, left, right + 1))

    def _end(self, tag: str) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "v":
            self._value = "".join(self._texts)
        elif tag == "c":
            self._take_in_cell()
        elif tag == "f":
            self._formula = True
        elif tag == "t":
            self._runs.append(Run("".join(self._texts), self._struck, self._raised))
            self._struck = self._raised = False
        elif tag == "rPh":  # A reading aid for Japanese, which is no part of the text.
            del self._runs[-1:]
        elif tag in ("si", "is"):
            self._value = marked_text(self._runs).strip()
            if any(run.struck or run.raised for run in self._runs):
                if tag == "si":
                    self._marked_strings[len(self._lengths)] = self._value
                else:
                    self._overrides[self._row, self._column] = self._value
            self._lengths.append(len(self._value))
        elif tag in ("oddHeader", "oddFooter"):
            sections = _PRINT_SECTION.split("".join(self._texts))
            texts = (_PRINT_CODE.sub("", each).strip() for each in sections if "&P" not in each)
            self.grid.texts += (text.replace("&&", "&") for text in texts if text)

    def _take_in_cell(self) -> None:
        position, kind, value = (self._row, self._column), self._cell.get("t"), self._value
        if self._formula and not value and kind != "str":
            self.grid.uncomputed.append(position)
        elif self._formula and value == "0":
            self._zeros.append(position)
        elif self._formula and value:
            self.computed = True
        if value is None:
            return
        if self._row >= self.height or self._column >= self.width:
            self.height = max(self.height, self._row + 1)
            self.width = max(self.width, self._column + 1)
            check_extent(self.height, self.width, self._file, self._area)
        if value and kind == "s":
            self.size += self._strings._lengths[int(value)]
            if marked := self._strings._marked_strings.get(int(value)):
                self._overrides[position] = marked
        elif kind == "e":
            self._overrides[position] = value
        if (style := self._cell.get("s", "0")) in self._styles:
            self._styled.extend((*position, int(style)))
