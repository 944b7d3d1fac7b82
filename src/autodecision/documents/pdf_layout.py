"""Puts a PDF page's words in reading order, by where they stand: lines, columns and tables."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from autodecision.documents.contents import raised
from autodecision.documents.grids import GridCell

_GAP = 0.9
"""The space between two cells or columns is at least this many times the font's size."""
_LEAST_COLUMN_LINES = 4
_MOST_COLUMNS = 100
# A bullet, a clause number or a currency sign stands apart from its text and is no cell.
_LEADS_IN = re.compile(r"[•▪◦·*$€£¥\uf0b7]|\(?(?:\d{1,2}|[a-z]|[ivx]+)[.)]")


@dataclass(frozen=True, slots=True)
class Span:
    """A word, or the words of a line that stand together."""

    text: str
    left: float
    right: float
    top: float
    bottom: float

    @property
    def size(self) -> float:
        return self.bottom - self.top


Line = list[Span]
Block = str | list[GridCell]
"""A line of text, or a table."""


def page_blocks(words: Sequence[Span], ruled: Sequence[Any]) -> Iterator[Block]:
    """Yields the page in order. `ruled` are the tables that pdfplumber found by their lines."""
    tables = []
    for table in ruled:
        left, top, right, bottom = table.bbox
        inside, outside = list[Span](), list[Span]()
        for word in words:
            x, y = _centre(word)
            (inside if left <= x < right and top <= y < bottom else outside).append(word)
        if cells := _ruled_cells(table.cells, inside):
            tables.append((top, cells))
            words = outside
    tables.sort(key=lambda table: table[0])
    bands: list[list[Span]] = [[] for _ in range(len(tables) + 1)]
    tops = [top for top, _ in tables]
    for word in words:
        bands[bisect_right(tops, word.top)].append(word)
    for at, band in enumerate(bands):
        for column in _columns(_lines(band)):
            yield from _blocks(column)
        if at < len(tables):
            yield tables[at][1]


def _centre(word: Span) -> tuple[float, float]:
    return (word.left + word.right) / 2, (word.top + word.bottom) / 2


def _lines(words: Sequence[Span]) -> list[Line]:
    rows: list[list[Span]] = []
    tallest = None
    for word in sorted(words, key=lambda word: word.top + word.bottom):
        if tallest and _overlap(word, tallest) > 0.45 * min(word.size, tallest.size):
            rows[-1].append(word)
            tallest = max(tallest, word, key=lambda each: each.size)
        else:
            rows.append([word])
            tallest = word
    return [_spans(sorted(row, key=lambda word: word.left)) for row in rows]


def _overlap(one: Span, other: Span) -> float:
    return min(one.bottom, other.bottom) - max(one.top, other.top)


def _spans(words: Sequence[Span]) -> Line:
    groups = [[words[0]]]
    for word in words[1:]:
        last = groups[-1][-1]
        leads_in = len(groups[-1]) == 1 and _LEADS_IN.fullmatch(last.text)
        if leads_in or word.left - last.right < _GAP * max(word.size, last.size):
            groups[-1].append(word)
        else:
            groups.append([word])
    return [_joined(group) for group in groups]


def _joined(words: Sequence[Span]) -> Span:
    body = max(words, key=lambda word: word.size)
    pieces, right = [""], words[0].left
    for word in words:
        space = " " * (word.left - right > 0.12 * body.size)
        if word.size < 0.85 * body.size and word.bottom < body.bottom - 0.2 * body.size:
            mark = raised(pieces[-1] + space, word.text)
            pieces.append(space + mark + " " * (len(pieces) == 1))
        else:
            pieces.append(space + word.text)
        right = word.right
    text = _logical_order("".join(pieces).split())
    return replace(body, text=text, left=words[0].left, right=right)


def _logical_order(words: list[str]) -> str:
    """Hebrew and Arabic are drawn from the left like all else, and read from the right."""
    backward = [
        not word.isascii() and any(unicodedata.bidirectional(c) in ("R", "AL") for c in word)
        for word in words
    ]
    turned = [
        "".join(re.findall(r"\d+(?:[.,]\d+)*|.", word)[::-1]) if back else word
        for word, back in zip(words, backward, strict=True)
    ]
    return " ".join(turned[::-1] if sum(backward) * 2 >= len(words) else turned)


def _columns(lines: list[Line], depth: int = 0) -> Iterator[list[Line]]:
    """Yields the lines in stretches, with a left column of prose before the one beside it."""
    edges = Counter(round(span.left) for line in lines for span in line)
    for edge, count in sorted(edges.most_common(8)) if depth < 8 else ():
        if count < _LEAST_COLUMN_LINES:
            continue
        gutter, start = edge - 3, 0
        crossing = [
            at for at, line in enumerate(lines) if any(s.left < gutter < s.right for s in line)
        ]
        for end in (*crossing, len(lines)):
            left = [part for line in lines[start:end] if (part := _within(line, None, gutter))]
            right = [part for line in lines[start:end] if (part := _within(line, gutter, None))]
            if _are_columns([line[-1] for line in left], [line[0] for line in right]):
                for stretch in (lines[:start], left, right, lines[end:]):
                    yield from _columns(stretch, depth + 1)
                return
            start = end + 1
    yield lines


def _within(line: Line, start: float | None, end: float | None) -> Line:
    return [s for s in line if (start is None or s.left >= start) and (end is None or s.left < end)]


def _are_columns(left: Sequence[Span], right: Sequence[Span]) -> bool:
    """Whether both sides are prose where they stand beside each other."""
    if not left or not right:
        return False
    top, bottom = max(left[0].top, right[0].top), min(left[-1].bottom, right[-1].bottom)
    beside = ([s for s in side if s.bottom > top and s.top < bottom] for side in (left, right))
    return all(map(_is_prose, beside))


def _is_prose(spans: Sequence[Span]) -> bool:
    """Whether most lines fill one width and run on, as a table's cells do not."""
    if len(spans) < _LEAST_COLUMN_LINES:
        return False
    width = sorted(span.right - span.left for span in spans)[len(spans) * 3 // 4]
    full = sum(s.right - s.left > max(0.75 * width, 10 * s.size) for s in spans)
    fresh = sum(span.text[0].isupper() or span.text[0].isdigit() for span in spans)
    return full >= 0.6 * len(spans) and fresh < 0.75 * len(spans)


def _blocks(lines: Sequence[Line]) -> Iterator[Block]:
    at = 0
    while at < len(lines):
        end, columns = _aligned(lines, at)
        if end - at > 1:
            yield _aligned_cells(lines[at:end], columns)
        else:
            if at and lines[at][0].top - lines[at - 1][0].bottom > 0.7 * lines[at][0].size:
                yield ""
            yield "  ".join(span.text for span in lines[at])
        at = max(end, at + 1)


def _aligned(lines: Sequence[Line], start: int) -> tuple[int, list[tuple[float, float]]]:
    """Returns where a table without rules ends, and the left and right edges of its columns."""
    end, columns, kept = start, list[tuple[float, float]](), list[tuple[float, float]]()
    if not 1 < len(lines[start]) <= _MOST_COLUMNS:
        return end, kept
    for at in range(start, len(lines)):
        line = lines[at]
        apart = at > start and line[0].top - lines[at - 1][0].bottom > 2 * line[0].size
        merged: list[tuple[float, float]] = []
        for left, right in sorted([*columns, *((span.left, span.right) for span in line)]):
            if merged and left < merged[-1][1]:
                merged[-1] = (merged[-1][0], max(right, merged[-1][1]))
            else:
                merged.append((left, right))
        lefts = [left for left, _ in merged]
        # No line may join two columns, or put two cells in one.
        joins = len({bisect_right(lefts, left) for left, _ in columns}) < len(columns)
        crowds = len({bisect_right(lefts, span.left) for span in line}) < len(line)
        if apart or joins or crowds or at - end > 2 or len(merged) > _MOST_COLUMNS:
            break
        columns = merged
        if len(line) > 1:
            end, kept = at + 1, columns
    return end, kept


def _aligned_cells(lines: Sequence[Line], columns: Sequence[tuple[float, float]]) -> list[GridCell]:
    lefts = [left for left, _ in columns]
    cells = [
        GridCell(span.text, row, bisect_right(lefts, span.left) - 1)
        for row, line in enumerate(lines)
        for span in line
    ]
    headed = {cell.column for cell in cells if cell.row == 0}
    filled = {cell.column for cell in cells if cell.row > 0}
    # A heading set to the left need not touch its figures, set to the right.
    moved = {at + 1 for at in headed - filled if at + 1 in filled - headed}
    return [cell._replace(column=cell.column - (cell.column in moved)) for cell in cells]


def _ruled_cells(boxes: Sequence[tuple[float, ...]], words: Sequence[Span]) -> list[GridCell]:
    """Returns nothing where the rules only frame or shade the text, and do not divide it."""
    xs, ys = (sorted({box[side] for box in boxes}) for side in (0, 1))
    if len(xs) < 2 or len(ys) < 2:
        return []
    extents, owners = [], dict[tuple[int, int], int]()
    for number, (left, top, right, bottom) in enumerate(boxes):
        rows = range(bisect_right(ys, top) - 1, bisect_right(ys, bottom - 0.5))
        columns = range(bisect_right(xs, left) - 1, bisect_right(xs, right - 0.5))
        extents.append((rows.start, columns.start, len(rows), len(columns)))
        owners |= {(row, column): number for row in rows for column in columns}
    held: dict[int, list[Span]] = {}
    for word in words:
        x, y = _centre(word)
        if (owner := owners.get((bisect_right(ys, y) - 1, bisect_right(xs, x) - 1))) is None:
            return []
        held.setdefault(owner, []).append(word)
    cells, undivided = [], 0
    for number, inside in held.items():
        lines = _lines(inside)
        figures = sum(not any(c.isalpha() for span in line for c in span.text) for line in lines)
        undivided += figures > 1 or all(len(line) > 1 for line in lines)
        cells.append(GridCell(" ".join(s.text for line in lines for s in line), *extents[number]))
    return cells if undivided * 5 < len(cells) else []
