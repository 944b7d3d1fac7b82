"""A user's table as rows of text, for commands that know which columns they need.

sheet = read_sheet(path, expected=["question"])
asked = sheet.find("asked", "date")
days = read_dates(sheet, asked)  # from `dates`; `read_amounts` from `numbers` is its like
"""

from collections.abc import Collection
from pathlib import Path

from autodecision.decoding import decode, read_bytes
from autodecision.documents.tables.delimited import delimited_sheets
from autodecision.documents.tables.sheet import Sheet
from autodecision.errors import BadInput

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


def read_sheet(path: Path, expected: Collection[str] = ()) -> Sheet:
    """The first table of a CSV, TSV or workbook whose header has one of the `expected` names.

    If none has, the first table comes whole, with `has_header` false.
    """
    data = read_bytes(path)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        from autodecision.documents.tables.workbook import workbook_sheets

        sheets, _ = workbook_sheets(data, str(path), expected)
    else:
        sheets = delimited_sheets(decode(data, str(path)), str(path), expected)
    if not sheets:
        raise BadInput(f"{path} is empty.")
    return next((sheet for sheet in sheets if sheet.has_header), sheets[0])
