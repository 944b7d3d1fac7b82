"""Excel workbooks."""

import io
import re
from collections.abc import Collection
from datetime import datetime
from xml.parsers import expat

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from autodecision.documents.base import MAX_CELLS, check_unpacked, members, refusing_damage
from autodecision.documents.tables.layout import find_sheets
from autodecision.documents.tables.sheet import Row, Sheet, StoredNumber
from autodecision.errors import BadInput

_REFERENCE = re.compile(r"([A-Za-z]+)(\d+)")


def workbook_sheets(
    data: bytes, file: str, expected: Collection[str] = ()
) -> tuple[list[Sheet], list[str]]:
    """The tables of the visible sheets, and notes on what was left out."""
    sheets, notes = [], []
    with refusing_damage(file, "an xlsx workbook"):
        survey = _Survey(file)
        survey.measure(data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for about in workbook.sheets_metadata:
            if about.visible != SheetVisibleEnum.Visible:
                notes.append(f"The hidden sheet {about.name} was left out.")
            elif about.typ == SheetTypeEnum.WorkSheet:
                sheet = workbook.get_sheet_by_name(about.name)
                grid = enumerate(sheet.to_python(), start=(sheet.start or (0, 0))[0] + 1)
                rows = [Row(line, [_text(cell) for cell in cells]) for line, cells in grid]
                rows = [row for row in rows if any(row.cells)]
                sheets += find_sheets(rows, file, f"sheet {about.name}", expected)
    if survey.uncomputed:
        notes.append(
            f"Formulas with no saved result read as empty ({survey.uncomputed:,})."
            " Open the workbook in a spreadsheet and save it."
        )
    return sheets, notes


def _text(cell: object) -> str:
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return StoredNumber.of(cell)
    return cell.isoformat(" ", "seconds") if isinstance(cell, datetime) else str(cell).strip()


class _Survey:
    """Measures a workbook as a stream.

    The library lays out the whole rectangle around a sheet's cells, and copies a shared string
    for each use, so a file of a few kilobytes can ask for more memory than the machine has.
    """

    def __init__(self, file: str) -> None:
        self.uncomputed = 0
        self._file = file
        self._area = self._rows = self._columns = self._row = self._column = 0
        self._lengths: list[int] = []
        self._uses: list[int] = []
        self._texts: list[str] = []
        self._shared = self._formula = self._valued = False

    def measure(self, data: bytes) -> None:
        for name, content in members(data, self._file):
            if b"sheetData" in content or name.lower().endswith("sharedstrings.xml"):
                self._area += self._rows * self._columns
                self._rows = self._columns = self._row = 0
                parser = expat.ParserCreate()
                parser.buffer_text = True
                parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
                parser.CharacterDataHandler = self._texts.append
                parser.Parse(content, True)
        check_unpacked(sum(self._lengths[index] for index in self._uses), self._file)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "c":
            self._column += 1
            if reference := _REFERENCE.fullmatch(attributes.get("r", "")):
                self._row, self._column = int(reference[2]), 0
                for letter in reference[1].upper():
                    self._column = self._column * 26 + ord(letter) - ord("A") + 1
            self._shared = attributes.get("t") == "s"
            self._formula, self._valued = False, attributes.get("t") == "str"
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif tag in ("v", "is", "si"):
            self._texts.clear()

    def _end(self, tag: str) -> None:
        tag = tag.rpartition(":")[2]
        if tag in ("v", "is"):
            self._valued |= bool(self._texts)
            if self._shared and self._texts:
                self._uses.append(int("".join(self._texts)))
            self._take_in_cell()
        elif tag == "f":
            self._formula = True
        elif tag == "c":
            self.uncomputed += self._formula and not self._valued
        elif tag == "si":
            self._lengths.append(sum(map(len, self._texts)))

    def _take_in_cell(self) -> None:
        self._rows, self._columns = max(self._rows, self._row), max(self._columns, self._column)
        if self._area + self._rows * self._columns > MAX_CELLS:
            raise BadInput(
                f"{self._file} reaches row {self._rows:,} and column {self._columns:,}, over the"
                f" limit of {MAX_CELLS:,} cells. Delete far-off cells, or attach a part."
            )
