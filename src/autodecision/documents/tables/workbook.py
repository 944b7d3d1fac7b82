"""Workbooks of any format. The content tells which it is, since suffixes are often wrong."""

from collections.abc import Collection

from autodecision.documents.contents import Contents
from autodecision.documents.limits import COMPOUND_FILE, refusing_damage, zipped_parts
from autodecision.documents.tables.grid import Grid, write_grids
from autodecision.documents.tables.layout import find_sheets
from autodecision.documents.tables.sheet import Row, Sheet
from autodecision.errors import BadInput

_LOCKED_XLSX = "EncryptedPackage".encode("utf-16-le")


def read_workbook(data: bytes, file: str) -> Contents:
    """What the visible sheets show, with notes on what was left out."""
    grids, notes = _grids(data, file, formatted=True)
    contents = write_grids(grids, file)
    contents.notes += notes
    return contents


def workbook_sheets(
    data: bytes, file: str, expected: Collection[str] = ()
) -> tuple[list[Sheet], list[str]]:
    """The stored values of the visible sheets, for commands that take their input from a table."""
    grids, notes = _grids(data, file, formatted=False)
    sheets = []
    for grid in (each for each in grids if not each.hidden):
        rows = [Row(at + 1, cells) for at, cells in sorted(grid.rows.items()) if any(cells)]
        sheets += find_sheets(rows, file, f"sheet {grid.name}", expected)
    return sheets, notes


def _grids(data: bytes, file: str, *, formatted: bool) -> tuple[list[Grid], list[str]]:
    with refusing_damage(file, "a workbook"):
        if data.startswith(COMPOUND_FILE) and _LOCKED_XLSX in data:
            raise BadInput(f"{file} is locked with a password. Save it without one.")
        if data.startswith(COMPOUND_FILE):
            from autodecision.documents.tables.xls import read_xls

            return read_xls(data, file)
        parts = dict(zipped_parts(data, file))
        if b"encryption-data" in parts.get("META-INF/manifest.xml", b""):
            raise BadInput(f"{file} is locked with a password. Save it without one.")
        if b"opendocument.spreadsheet" in parts.get("mimetype", b""):
            from autodecision.documents.tables.ods import read_ods

            return read_ods(parts, file)
        from autodecision.documents.tables.xlsx import read_xlsx

        return read_xlsx(data, parts, file, formatted=formatted)
