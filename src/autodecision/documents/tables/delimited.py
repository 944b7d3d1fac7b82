"""CSV and its relatives, whichever mark parts the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from autodecision.documents.limits import check_cells
from autodecision.documents.tables.layout import find_sheets
from autodecision.documents.tables.sheet import REMEMBERED_CELLS, Row, Sheet, column_key
from autodecision.errors import BadInput

_DELIMITERS = "\t;,|"
_ONE_COLUMN = "\x1f"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)
_UNSPLIT = re.compile(r"[\t|]|;(?! [^\W\d])|(?<!\d),\S|,[^\d\s]")
"""A delimiter that is left in a cell, unless it is the punctuation of words or of a number."""
_ONE_VALUE = re.compile(r"-?[\d.]+,\d+|[^,;\t|]+|(?:[^,;\t|]|, )+[.?!]")
PADDING = " \t\n\xa0\u202f\u200b\ufeff\x1a"
_SAMPLE_CHARACTERS, _SAMPLE_ROWS = 200_000, 200


def delimited_sheets(text: str, file: str, expected: Collection[str] = ()) -> list[Sheet]:
    text = _FENCE.sub("", text) if text.startswith("```") else text
    if not text.strip(_DELIMITERS + PADDING):
        return []
    delimiter = delimiter_of(text, expected)
    if declared := _DECLARED.match(text):
        text = "\n" + text[declared.end() :]
    rows = _rows(text, delimiter, file)
    sheets = find_sheets(rows, file, expected=expected)
    _check_widths(rows, sheets, delimiter)
    # Semicolons are the mark of a place that writes decimal commas.
    return [replace(sheet, point_is_usual=delimiter != ";") for sheet in sheets]


def is_tabbed(text: str) -> bool:
    """Whether a text file is a table, as a spreadsheet's "Unicode text" is."""
    lines = [line for line in text[:_SAMPLE_CHARACTERS].split("\n")[:_SAMPLE_ROWS] if line.strip()]
    tabs = Counter(line.count("\t") for line in lines if not line.startswith("\t"))
    return any(count and times > max(1, 0.8 * len(lines)) for count, times in tabs.items())


def delimiter_of(text: str, expected: Collection[str] = ()) -> str:
    if declared := _DECLARED.match(text):
        return declared[1]
    sample = text[:_SAMPLE_CHARACTERS]
    first, *others = sample.strip(" \n").split("\n")[:_SAMPLE_ROWS]
    # Under a header of one cell, commas may belong to numbers or sentences.
    if not any(mark in first for mark in _DELIMITERS) and (
        column_key(first) in map(column_key, expected)
        or all(_ONE_VALUE.fullmatch(line) for line in others if line)
    ):
        return _ONE_COLUMN
    scores = {mark: _fit(sample, mark) for mark in _DELIMITERS}
    best = max(scores, key=lambda mark: scores[mark])
    return best if scores[best] else _ONE_COLUMN


def _fit(sample: str, delimiter: str) -> int:
    """Scores a point for each row of the usual width, and two if no other delimiter is left."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        reader = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
        rows.extend(islice(filter(any, reader), _SAMPLE_ROWS))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    [(width, times)] = widths.most_common(1)
    return times + sum(not any(map(_UNSPLIT.search, row)) for row in rows if len(row) == width)


def _rows(text: str, delimiter: str, file: str, *, strict: bool = True) -> list[Row]:
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    rows, line, cells = [], 1, 0
    text_of = lru_cache(REMEMBERED_CELLS)(_text)
    try:
        for raw in reader:
            # A stray quotation mark is harmless until it swallows the lines after it.
            if not strict and reader.line_num > line:
                raise csv.Error("a quotation mark is not closed")
            cells += len(raw)
            check_cells(line, cells, file)
            if any(row := list(map(text_of, raw))):
                rows.append(Row(line, row))
            line = reader.line_num + 1
    except csv.Error as error:
        if strict and reader.line_num == line:
            return _rows(text, delimiter, file, strict=False)
        cause = "a cell is too long" if "limit" in str(error) else "a quotation mark is not closed"
        raise BadInput(f"{file}, line {line}: {cause}. Mend it, or save the file again.") from None
    return rows


def _text(cell: str) -> str:
    cell = cell.strip(PADDING)
    # Exports write ="007" so that a spreadsheet keeps the zeros.
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell


def _check_widths(rows: list[Row], sheets: list[Sheet], delimiter: str) -> None:
    """A value past the header's end means that a delimiter inside a cell has shifted the row."""
    positions = {row.line: at for at, row in enumerate(rows)}
    for sheet in sheets:
        if not sheet.has_header or not sheet.rows:
            continue
        width = len(rows[positions[sheet.rows[0].line] - 1].cells)
        for line, _ in sheet.rows:
            if extra := next(filter(None, rows[positions[line]].cells[width:]), None):
                raise BadInput(
                    f"{sheet.file}, line {line}: {extra[:60]!r} lies past the header's {width}"
                    f" columns. Put quotation marks around values that hold {delimiter!r}."
                )
