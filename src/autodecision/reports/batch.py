"""Writes BATCH.md, the table of a batch's results."""

from collections import Counter

from autodecision.reports.brief.page_one import shortened
from autodecision.reports.outline import Grid, Outline, Prose
from autodecision.schemas.batch import BatchRow, BatchTable

_LONGEST_CELL = 300
_TO_ANSWER = (
    "To be asked, give the batch command again with --wait-at-gates, and see: autodecision inbox."
)


def batch_outline(title: str, table: BatchTable) -> Outline:
    rows = [
        [
            str(row.line),
            shortened(row.question, _LONGEST_CELL),
            row.run,
            _status(row),
            shortened(_result(row), _LONGEST_CELL),
            str(row.spent),
        ]
        for row in table.rows
    ]
    columns = ["Line", "Question", "Run", "Status", "Result", "Cost"]
    hint = [Prose(_TO_ANSWER)] * any(row.status == "needs a person" for row in table.rows)
    return Outline(title, [Prose(tally(table)), *hint, Grid(columns, rows)])


def tally(table: BatchTable) -> str:
    counts = Counter(map(_status, table.rows))
    return f"Runs: {', '.join(f'{count} {status}' for status, count in counts.items())}."


def trouble_with(row: BatchRow) -> str:
    """Says why a row is not done."""
    if row.status == "needs a person":
        return f"Line {row.line} was set aside at the question: {row.result} {_TO_ANSWER}"
    return f"Line {row.line}: {row.result or f'{row.run} is {row.status}.'}"


def _result(row: BatchRow) -> str:
    return f"Without {', '.join(row.lost)}. {row.result}" if row.lost else row.result


def _status(row: BatchRow) -> str:
    status = "done earlier" if row.skipped else row.status
    return f"{status} with losses" if row.lost and row.status == "done" else status
