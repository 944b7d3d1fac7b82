"""Rows whose figures equal the sum of other rows. This is arithmetic only: no label is read."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

Span = tuple[int, int]
"""The first and the last of the rows that add up, counted from 0."""
Figures = Sequence[float | None]
_MOST_DECIMALS = 6
_SAMPLE = 1000


def sum_rows(columns: Sequence[Figures], indents: Sequence[int] = ()) -> dict[int, Span]:
    """Returns each row that is a sum in at least half of the columns where it has a figure."""
    votes: dict[int, Counter[Span]] = {}
    for figures in columns:
        found = _group_heads(figures, indents) if any(indents) else {}
        if found:
            figures = [None if at in found else each for at, each in enumerate(figures)]
        for at, span in (found | _sums_of_rows_above(figures)).items():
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


def _group_heads(figures: Figures, indents: Sequence[int]) -> dict[int, Span]:
    """Finds rows that equal the sum of the rows indented below them, as in a pivot table."""
    found = {}
    for at, figure in enumerate(figures):
        end = at + 1
        while end < len(figures) and indents[end] > indents[at]:
            end += 1
        members = [figures[n] or 0 for n in range(at + 1, end) if indents[n] == indents[at + 1]]
        if figure and abs(sum(members) - figure) <= abs(figure) * 1e-9:
            found[at] = (at + 1, end - 1)
    return found


def _sums_of_rows_above(figures: Figures) -> dict[int, Span]:
    """Finds sums that start at the top, after a gap or after another sum, and skip inner sums."""
    scale = 10 ** _decimals(figures[:: len(figures) // _SAMPLE + 1])
    found: dict[int, Span] = {}
    # Where a sum may start, and how many figures came before, by the running total there.
    starts = {0: (0, 0)}
    total = count = 0
    latest = latest_total = latest_value = 0
    for at, figure in enumerate(figures):
        if figure is None:
            starts[total] = (at + 1, count)
            continue
        value = round(figure * scale)
        before = total - value
        if scale > 1 and abs(value) > 100 and before not in starts:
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
