"""Finding tables in a grid of cells: their headers, and the titles and footers around them."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise, zip_longest

from autodecision.documents.base import check_cells
from autodecision.documents.tables.dates import moments
from autodecision.documents.tables.numbers import readings
from autodecision.documents.tables.sheet import MISSING, Row, Sheet, column_key, filled

_LOOKED_AT = 60
_REMARK = re.compile(
    r"[*†©]|#\s|(?:sources?|notes?|quelle|fuente)\s*:|\(?\d+ (?:rows?|records?)\b"
    r"|(?:generated|exported|printed)(?::| on| by| at| from)|end of (?:report|file)",
    re.IGNORECASE,
)
_UNIT = re.compile(r"[(\[]\D{1,12}[)\]]|[^\d\s?#–—-]{1,5}")
_YEAR = re.compile(r"(?:19|20)\d\d")


def find_sheets(
    rows: Sequence[Row], file: str, place: str = "", expected: Collection[str] = ()
) -> list[Sheet]:
    """The tables among `rows`, of which none is blank.

    With `expected` names there is one table, and its header is the first row with one of them.
    """
    if not rows:
        return []
    if expected:
        keys = set(map(column_key, expected))
        named = (at for at, row in enumerate(rows) if keys & set(map(column_key, row.cells)))
        at = next(named, None)
        return [_sheet(rows, at or 0, at is not None, file, place)]
    return [_sheet(block, *_header(block), file, place) for block in _blocks(rows)]


def under_header(header: Sequence[str], rows: Sequence[Row], file: str, place: str) -> Sheet:
    """A table whose header is known, without its blank columns and with a name for each other."""
    width = max(len(header), max((len(row.cells) for row in rows), default=0))
    check_cells(len(rows), len(rows) * width, file)
    names = [" ".join(name.split()) for name in header] + [""] * (width - len(header))
    rows = [
        row if len(row.cells) == width else Row(row.line, [*row.cells, *[""] * width][:width])
        for row in rows
    ]
    used = [at for at in range(width) if names[at] or any(row.cells[at] for row in rows)]
    if len(used) < width:
        rows = [Row(row.line, [row.cells[at] for at in used]) for row in rows]
    seen: Counter[str] = Counter()
    columns = []
    for number, at in enumerate(used, start=1):
        name = names[at] or f"column {number}"
        seen[name] += 1
        columns.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return Sheet(file, columns, rows, place, has_header=bool(header))


def _sheet(rows: Sequence[Row], at: int, has_header: bool, file: str, place: str) -> Sheet:
    header = rows[at].cells if has_header else []
    # Exports that were made for print repeat their header on each page.
    body = [row for row in rows[at + has_header :] if row.cells != header]
    above = list(rows[:at])
    if header and len(body) > 1 and _gives_units(body[0], body[1]):
        units = body.pop(0)
        named = zip(header, units.cells, strict=False)
        said = [f"{name} is in {unit}" for name, unit in named if unit.lower() not in MISSING]
        above.append(Row(units.line, said))
    end = _footer(body)
    sheet = under_header(header, body[:end], file, place)
    sheet.remarks.extend([*above, *body[end:]])
    return sheet


def _blocks(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """Cut where, after a gap below figures, a new header stands directly on figures."""
    start, gap, with_figures = 0, 0, 0
    for at in range(1, len(rows) - 1):
        before, row, after = rows[at - 1 : at + 2]
        if row.line > before.line + 1 and filled(before.cells) > 1:
            gap, with_figures = at, with_figures + _has_figures(before)
        if gap and filled(row.cells) > 1:
            pairs = zip(row.cells, after.cells, strict=False)
            if (
                with_figures
                and gap - start > 1
                and after.line == row.line + 1
                and _names_columns(row)
                and any(name and readings(cell) for name, cell in pairs)
                and _is_table(rows[start : min(gap, start + _LOOKED_AT)], unlike=row)
            ):
                yield rows[start:gap]
                start, with_figures = gap, 0
            gap = 0
    yield rows[start:]


def _is_table(rows: Sequence[Row], unlike: Row) -> bool:
    at, has_header = _header(rows)
    return has_header and at < len(rows) - 1 and rows[at].cells != unlike.cells


def _header(rows: Sequence[Row]) -> tuple[int, bool]:
    """Where the table starts, and whether that row is a header."""
    top = rows[:_LOOKED_AT]
    widths = [filled(row.cells) for row in top]
    common = Counter(width for width in widths if width > 1)
    if sum(common.values()) < 2 and widths[0] == 1:
        titled = len(top) > 2 and top[1].line > top[0].line + 1 and top[2].line == top[1].line + 1
        return int(titled), _names_columns(top[titled])
    usual = max(common, key=lambda width: (common[width], width))
    wide = [at for at, width in enumerate(widths) if width >= usual and not _is_remark(top[at])]
    first = wide[0] if wide else 0
    # Lines such as "Prepared by, Finance" can be as wide as the rows of a narrow or sparse table.
    for at in wide[1:] if widths[first] == 2 else ():
        apart = top[at].line > top[at - 1].line + 1
        heads_figures = at + 1 < len(top) and _has_figures(top[at + 1])
        better = (
            widths[at] > widths[first]
            or not _names_columns(top[first])
            or (heads_figures and not any(map(_has_figures, top[first:at])))
        )
        if apart and better and _names_columns(top[at]):
            return at, True
    if _names_columns(top[first]):
        return first, True
    # A header may leave cells blank, as the corner above a column of labels often is.
    if first and widths[first - 1] >= min(2, usual - 1) and _names_columns(top[first - 1]):
        above = top[first - 1]
        if widths[first - 1] > 1 or not above.cells[0]:
            return first - 1, True
    return first, False


def _footer(body: Sequence[Row]) -> int:
    """Where the remarks below the table begin."""
    end = len(body)
    while end and (filled(body[end - 1].cells) == 1 or _is_remark(body[end - 1])):
        end -= 1
    narrowest = min((filled(row.cells) for row in body[:end]), default=1)
    for at in range(max(end, 1), len(body)):
        row = body[at]
        apart = row.line > body[at - 1].line + 1
        remark = _is_remark(row) and (apart or filled(row.cells) < narrowest)
        if remark or (apart and narrowest > 1 and not _has_figures(row)):
            return at
    return len(body)


def _is_remark(row: Row) -> bool:
    first = next(filter(None, row.cells))
    return bool(_REMARK.match(first)) or (first.endswith(":") and filled(row.cells) <= 2)


def _gives_units(row: Row, below: Row) -> bool:
    """Whether a row has nothing but units, such as `$` or `(kg)`, each above a figure."""
    pairs = zip_longest(row.cells, below.cells, fillvalue="")
    units = [(unit, cell) for unit, cell in pairs if unit.lower() not in MISSING]
    return bool(units) and all(
        _UNIT.fullmatch(unit) and (readings(cell) or moments(cell)) for unit, cell in units
    )


def _has_figures(row: Row) -> bool:
    return any(map(readings, row.cells))


def _names_columns(row: Row) -> bool:
    """Words name columns, and so do dates, years or steps that run across the row."""
    cells = [cell for cell in row.cells if cell]
    dates = sum(moments(cell) is not None for cell in cells)
    figures = [cell for cell in cells if readings(cell)]
    if not figures:
        return dates != 1 and not all(cell.lower() in MISSING for cell in cells[1:] or cells)
    if dates or not all(cell.isdecimal() for cell in figures):
        return False
    steps = {int(later) - int(earlier) for earlier, later in pairwise(figures)}
    if all(_YEAR.fullmatch(cell) for cell in figures):
        return 0 not in steps and (len(figures) > 1 or figures[0] != cells[0])
    return len(figures) > 3 and steps == {1}
