"""Finding tables in a grid of cells: their headers, and the titles and footers around them."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise, zip_longest

from autodecision.documents.limits import check_cells
from autodecision.documents.tables.dates import moments
from autodecision.documents.tables.numbers import readings
from autodecision.documents.tables.sheet import (
    MISSING,
    RichCell,
    Row,
    Sheet,
    column_key,
    filled,
    with_marks,
)

_LOOKED_AT = 60
_HEADER_ROWS = 4
_LONGEST_GROUP = 60
# CSV and most sheets have no mark for a footer or a row of units, so their usual forms are listed.
# A row that matches is not lost: models see it as a note on the table.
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
    check_cells(len(rows), len(rows) * max(len(row.cells) for row in rows), file)
    blocks = [block for side in _sides(rows) for block in _blocks(side)]
    sheets = [_sheet(block, *_header(block), file, place) for block in blocks]
    _share_titles(sheets, blocks[0])
    return sheets


def under_header(header: Sequence[str], rows: Sequence[Row], file: str, place: str) -> Sheet:
    """A table whose header is known, without its blank columns and with a name for each other."""
    width = max(len(header), max((len(row.cells) for row in rows), default=0))
    check_cells(len(rows), len(rows) * width, file)
    names = [" ".join(with_marks(name).split()) for name in header] + [""] * (width - len(header))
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
        is_corner = number == 1 and any(names)
        name = names[at] or ("Row" if is_corner else f"column {number}")
        seen[name] += 1
        columns.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return Sheet(file, columns, rows, place, has_header=bool(header))


def _sheet(rows: Sequence[Row], at: int, has_header: bool, file: str, place: str) -> Sheet:
    header = rows[at].cells if has_header else []
    # Exports that were made for print repeat their header on each page.
    body = [row for row in rows[at + has_header :] if row.cells != header]
    above = list(rows[:at])
    if header and body and not "".join(body[0].cells).strip("-–—="):  # It underlines the header.
        del body[0]
    if header and body:
        header = _stacked_header(above, rows[at], body[0])
    if header and len(body) > 1 and _gives_units(body[0], body[1]):
        units = body.pop(0)
        named = zip(header, units.cells, strict=False)
        said = [f"{name} is in {unit}" for name, unit in named if unit.lower() not in MISSING]
        above.append(Row(units.line, said))
    end = _footer(body)
    sheet = under_header(header, body[:end], file, place)
    sheet.remarks.extend([*above, *body[end:]])
    return sheet


def _share_titles(sheets: Sequence[Sheet], first: Sequence[Row]) -> None:
    """Gives later tables the titles at the top of the sheet, where its scale is often stated.

    A title that stands directly on the first table is that table's own, if the others have theirs.
    """
    if len(sheets) < 2 or not sheets[0].rows:
        return
    start = sheets[0].rows[0].line
    titles = [row for row in sheets[0].remarks if row.line < start][:_HEADER_ROWS]
    top = [row.line for row in first[:_LOOKED_AT] if row.line <= start]
    gap = max((later for earlier, later in pairwise(top) if later > earlier + 1), default=0)
    for sheet in sheets[1:]:
        own = bool(sheet.rows) and any(row.line < sheet.rows[0].line for row in sheet.remarks)
        sheet.remarks[:0] = [
            Row(
                row.line,
                ["Top of the sheet: " + ", ".join(map(with_marks, filter(None, row.cells)))],
            )
            for row in titles
            if row.line < gap or not own
        ]


def _stacked_header(above: list[Row], header: Row, body: Row) -> list[str]:
    """Column names with those of the groups over them, whose rows are taken out of `above`."""
    names, line = list(map(with_marks, header.cells)), header.line
    names += [""] * (len(body.cells) - len(names))
    for at, cell in enumerate(header.cells):
        for covered in range(at + 1, min(at + _span(cell), len(names))):
            names[covered] = names[at]
    first = min(_first_filled(header), _first_filled(body))
    for _ in range(_HEADER_ROWS):
        if not above or above[-1].line != line - 1:
            break
        if not (groups := _groups(above[-1], names, first)):
            break
        line = above.pop().line
        names = [
            name if f"{name} ".startswith(f"{group} ") else f"{group} {name}".strip()
            for group, name in zip_longest(groups, names, fillvalue="")
        ]
    return names


def _groups(row: Row, names: Sequence[str], first: int) -> list[str]:
    """The group that `row` gives each column, or nothing if the row is a title."""
    starts = [at for at, cell in enumerate(row.cells) if cell and at > first]
    groups = list(map(with_marks, row.cells)) + [""] * (len(names) - len(row.cells))
    if not starts or _is_remark(row) or starts[-1] >= len(names):
        return []
    if max(map(len, row.cells)) > _LONGEST_GROUP or not _has_no_amounts(row):
        return []
    spans = {at: _span(cell) for at, cell in enumerate(row.cells) if _span(cell) > 1}
    if not spans:
        repeats = len(set(filter(None, names))) < filled(names)
        corner = groups[first] in ("", names[first]) or not names[first]
        widths = {b - a for a, b in pairwise([*starts, len(names)])}
        even = len(widths) == 1 and min(widths) > 1
        if len(starts) < 2 or not (repeats or corner or (even and starts[0] == first + 1)):
            return []
        # Without merges, groups reach as far as the names below repeat, or share the row evenly.
        if even or len({names[at] for at in starts}) == 1:
            spans = dict.fromkeys(starts, min(b - a for a, b in pairwise(starts)))
    for at, span in spans.items():
        for covered in range(at + 1, min(at + span, len(groups))):
            groups[covered] = groups[at]
    return groups


def _span(cell: str) -> int:
    return cell.span if isinstance(cell, RichCell) else 1


def _first_filled(row: Row) -> int:
    return next(at for at, cell in enumerate(row.cells) if cell)


def _sides(rows: Sequence[Row]) -> list[Sequence[Row]]:
    """Cuts at a blank column that parts two tables, and not at one that only spaces figures."""
    width = max(len(row.cells) for row in rows)
    used: set[int] = set()
    for row in rows:
        used.update(at for at, cell in enumerate(row.cells) if cell)
        if len(used) == width:
            return [rows]
    starts = [at for at in sorted(used) if at - 1 not in used]
    if len(starts) == 1:
        return [rows]
    cuts, extent = [0], None
    for start, end in pairwise([*starts, width]):
        part = [row for row in _between(rows, start, end) if filled(row.cells) > 1]
        figures = [row for row in part[:_LOOKED_AT] if _has_figures(row)]
        if not figures:
            continue
        own = part[0].line, part[-1].line
        labelled = all(row.cells[0] and not readings(row.cells[0]) for row in figures)
        # Rows that only add to some of another table's rows have gaps between them.
        whole = all(after.line == row.line + 1 for row, after in pairwise(part[:3]))
        if extent and own != extent and labelled and whole:
            cuts.append(start)
        extent = own
    if len(cuts) == 1:
        return [rows]
    return [_between(rows, start, end) for start, end in pairwise([*cuts, width])]


def _between(rows: Sequence[Row], start: int, end: int) -> list[Row]:
    return [Row(row.line, cells) for row in rows if any(cells := row.cells[start:end])]


def _blocks(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """Cuts where, after a gap below figures, a new header stands directly on figures."""
    start, gap, with_figures, wide = 0, 0, 0, 0
    for at in range(1, len(rows) - 1):
        before, row, after = rows[at - 1 : at + 2]
        if row.line > before.line + 1 and filled(before.cells) > 1 and not (gap and wide):
            gap, with_figures = at, with_figures + _has_figures(before)
        elif (
            row.line > before.line + 1 and not gap and _ends_in_notes(rows[max(start, at - 8) : at])
        ):
            gap, with_figures = at, with_figures + 1
        if not gap or filled(row.cells) < 2:
            continue
        names, wide = _names_columns(row) or _names_groups(row), wide + 1
        pairs = zip(row.cells, after.cells, strict=False)
        on_figures = any(name and readings(cell) for name, cell in pairs)
        if names and wide < _HEADER_ROWS and (not on_figures or _names_columns(after)):
            continue
        if (
            with_figures
            and gap - start > 1
            and after.line == row.line + 1
            and _names_columns(row)
            and on_figures
            and _is_table(rows[start : min(gap, start + _LOOKED_AT)], unlike=rows[gap : at + 1])
        ):
            yield rows[start:gap]
            start, with_figures = gap, 0
        gap = wide = 0
    yield rows[start:]


def _ends_in_notes(rows: Sequence[Row]) -> bool:
    """Whether the rows are figures with lines of one cell directly below them."""
    last = next((row for row in reversed(rows) if filled(row.cells) > 1), None)
    return last is not None and _has_figures(last)


def _is_table(rows: Sequence[Row], unlike: Sequence[Row]) -> bool:
    """Whether `rows` are a table, of which the titles and header in `unlike` are no new page."""
    at, has_header = _header(rows)
    known = [row.cells for row in rows[: at + 1]]
    return has_header and at < len(rows) - 1 and any(row.cells not in known for row in unlike)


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
    lowest = first
    while (
        lowest + 2 < len(top)
        and _names_groups(top[lowest])
        and top[lowest + 1].line == top[lowest].line + 1
        and (_names_columns(top[lowest + 1]) or _names_groups(top[lowest + 1]))
    ):
        lowest += 1
    if first < lowest < first + _HEADER_ROWS and _has_figures(top[lowest + 1]):
        return lowest, True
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
    # A label and a value that stand apart, below fuller rows, belong to none of the columns.
    if end > 2 and filled(body[end - 1].cells) == 2 and body[end - 1].line > body[end - 2].line + 1:
        pair, at = body[end - 1], _first_filled(body[end - 1])
        unbroken = body[end - 2].line - body[0].line == end - 2
        if (
            unbroken
            and pair.cells[at + 1]
            and all(filled(row.cells) > 2 for row in body[: end - 1])
        ):
            return end - 1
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


def _names_groups(row: Row) -> bool:
    """Whether a row of words or years has one that covers several columns."""
    covers = any(
        _span(cell) > 1 or cell == after != "" for cell, after in pairwise([*row.cells, ""])
    )
    return covers and _has_no_amounts(row)


def _has_no_amounts(row: Row) -> bool:
    return all(_YEAR.fullmatch(cell) or not readings(cell) for cell in row.cells)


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
