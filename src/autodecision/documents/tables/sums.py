"""Rows whose figures equal the sum of other rows. This is arithmetic only: no label is read."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

Span = tuple[int, int]
"""The first and the last of the rows that add up, counted from 0."""
Figures = Sequence[float | None]
_MOST_DECIMALS = 6
_SAMPLE = 1000


def sum_rows(columns: Sequence[Figures]) -> dict[int, Span]:
    """Returns each row that is a sum in at least half of the columns where it has a figure."""
    votes: dict[int, Counter[Span]] = {}
    for figures in columns:
        for at, span in _sums(figures).items():
            votes.setdefault(at, Counter())[span] += 1
    return {
        at: spans.most_common(1)[0][0]
        for at, spans in sorted(votes.items())
        if 2 * spans.total() >= sum(bool(figures[at]) for figures in columns)
    }


def span_texts(sums: Mapping[int, Span], lines: Sequence[int]) -> dict[int, str]:
    return {
        at: f"row {lines[first]}" if first == last else f"rows {lines[first]}–{lines[last]}"
        for at, (first, last) in sums.items()
    }


def _sums(figures: Figures) -> dict[int, Span]:
    scale = 10 ** _decimals(figures[:: len(figures) // _SAMPLE + 1])
    values = [each and round(each * scale) for each in figures]
    rounded = scale > 1 and len(values) <= _SAMPLE
    found = _sums_of_rows_above(values, rounded=rounded)
    if len(values) - 1 in found or len(values) > _SAMPLE:
        return found
    # In a pivot table each sum stands above its rows, and a grand total may follow them all.
    for last in (len(values) - 1, len(values) - 2):
        upside_down = _sums_of_rows_above(values[: last + 1][::-1], rounded=rounded)
        if last in upside_down and any(first == 0 for first, _ in upside_down.values()):
            heads = {last - at: (last - to, last - of) for at, (of, to) in upside_down.items()}
            members = [None if at in heads else each for at, each in enumerate(values)]
            total = _sums_of_rows_above(members, rounded=rounded)
            return heads | {at: span for at, span in total.items() if at > last}
    return found


def _sums_of_rows_above(values: Sequence[Any], *, rounded: bool) -> dict[int, Span]:
    """Finds sums that start at the top, after a gap or after another sum, and skip inner sums."""
    found: dict[int, Span] = {}
    # Where a sum may start, and how many figures came before, by the running total there.
    starts = {0: (0, 0)}
    total = count = 0
    latest = latest_total = latest_value = 0
    for at, value in enumerate(values):
        if value is None:
            # Among many rows, gaps would give so many starts that sums came by chance.
            if len(values) <= _SAMPLE:
                starts[total] = (at + 1, count)
            continue
        before = total - value
        if rounded and before not in starts and abs(value) > 100:
            # The last digit of a rounded total may be off by one.
            before += (before + 1 in starts) or -(before - 1 in starts)
        if value and before in starts and count - starts[before][1] > (not found):
            start = starts[before][0]
        elif latest_value and total + latest_value - value == latest_total:
            # The latest sum was one by chance, since this one counts it: 100, 200, 300, 600.
            start = found.pop(latest)[0]
            total, count, before = total + latest_value, count + 1, latest_total
        else:
            total, count = total + value, count + 1
            continue
        found[at] = (start, at - 1)
        while len(starts) > 1 and starts[next(reversed(starts))][0] > start:
            starts.popitem()
        starts.setdefault(total, (at + 1, count))
        latest, latest_total, latest_value = at, before, value
    return found


def _decimals(figures: Iterable[float | None]) -> int:
    digits = (
        f"{each:.{_MOST_DECIMALS}f}".rstrip("0").partition(".")[2] for each in figures if each
    )
    return max(map(len, digits), default=0)
