"""Reads questions whose answers are known, and forecasts that were made elsewhere."""

import json
import re
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path

from pydantic import Field, TypeAdapter, ValidationError

from autodecision.analysis.scoring import Panel
from autodecision.decoding import read_text
from autodecision.documents.forecastbench import read_forecastbench
from autodecision.documents.json_data import json_values
from autodecision.documents.reading import read_documents
from autodecision.documents.tables.dates import read_dates
from autodecision.documents.tables.numbers import read_amounts
from autodecision.documents.tables.reading import read_sheet
from autodecision.documents.tables.sheet import MISSING, Row, Sheet, StoredNumber
from autodecision.errors import BadInput
from autodecision.schemas.backtest import DatedText, KnownQuestion, PastDecision, QuestionSet
from autodecision.schemas.base import Strict

_QUESTION = ("question", "statement")
_ASKED = ("asked", "date asked", "asked on", "asked at", "date")
_SETTLED = ("settled", "date settled", "settled on", "resolved on", "resolution date")
_FORECAST = re.compile(r"prob|^p$|^(forecast|prediction)$", re.IGNORECASE)
Groups = dict[str, dict[str, dict[str, Panel]]]
_OUTCOME_NAMES = ("outcome", "resolution", "resolved to", "answer", "result")
_OUTCOMES = dict.fromkeys(("yes", "y", "true", "t", "1", "1.0", "1,0", "1.00", "1,00"), True)
_OUTCOMES |= dict.fromkeys(("no", "n", "false", "f", "0", "0.0", "0,0", "0.00", "0,00"), False)


class _Nested(str):
    """A list or an object in JSON Lines, as JSON."""

    __slots__ = ()


class _Clipping(Strict):
    """Strict, because a date under another name would go unchecked."""

    text: str
    day: date = Field(alias="date")


_CLIPPINGS = TypeAdapter(list[_Clipping])


def read_questions(path: Path, check: Callable[[Path], None] = lambda _: None) -> QuestionSet:
    """`check` is given each document that a row names, before that is read."""
    if path.is_dir():
        return read_forecastbench(path)
    sheet = _open_sheet(path, _QUESTION)
    text, asked_column = _required(sheet, *_QUESTION), _required(sheet, *_ASKED)
    asked, outcomes = read_dates(sheet, asked_column), _outcomes(sheet)
    settled, crowd_column = _dates(sheet, *_SETTLED), sheet.find("crowd")
    crowd = _probabilities(sheet, crowd_column) if crowd_column is not None else None
    evidence_days, questions = _dates(sheet, "evidence date"), []
    for at, row in enumerate(sheet.rows):
        day, outcome, end = asked[at], outcomes[at], settled[at]
        if not row.cells[text] or day is None:
            raise sheet.refusal(row, asked_column if row.cells[text] else text, "is empty.")
        if end and end < day:
            raise sheet.refusal(row, asked_column, "is after the day on which it was settled.")
        if outcome is None:
            continue
        decision = _decision(sheet, row, path.parent, evidence_days[at])
        for document in decision.documents if decision else ():
            check(document)
        questions.append(
            KnownQuestion(
                id=f"{day}/{row.cells[text]}",
                group=decision.question if decision else row.cells[text],
                text=row.cells[text],
                background=f"The decision being weighed: {decision.question}" if decision else "",
                evidence=[*_documents(decision), *_evidence(sheet, row, evidence_days[at])],
                asked=day,
                settled=end,
                outcome=outcome,
                crowd=crowd[at] if crowd else None,
                decision=decision,
            )
        )
    open_ones = len(sheet.rows) - len(questions)
    return QuestionSet(questions=questions, skipped={"unresolved": open_ones} if open_ones else {})


def _open_sheet(path: Path, expected: tuple[str, ...]) -> Sheet:
    """Reads JSON as a table too, so that one reader judges dates and outcomes in both."""
    if path.suffix.lower() not in (".json", ".jsonl", ".ndjson"):
        return read_sheet(path, expected)
    records, place = list(json_values(read_text(path), str(path))), ""
    if len(records) == 1 and isinstance(records[0][1], list):
        records, place = list(enumerate(records[0][1], start=1)), "the list"
    for line, record in records:
        if not isinstance(record, dict):
            raise BadInput(f"{path}, {'item' if place else 'line'} {line} is not a JSON object.")
    columns = list(dict.fromkeys(name for _, record in records for name in record))
    rows = [Row(line, [_text(record.get(name)) for name in columns]) for line, record in records]
    return Sheet(str(path), columns, rows, place)


def _text(value: object) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return "; ".join(value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return StoredNumber.of(value)
    if isinstance(value, list | dict):
        return _Nested(json.dumps(value))
    return "" if value is None else str(value).strip()


def _cell(sheet: Sheet, row: Row, name: str) -> str:
    column = sheet.find(name)
    return "" if column is None else row.cells[column]


def _evidence(sheet: Sheet, row: Row, day: date | None) -> list[DatedText]:
    cell = _cell(sheet, row, "evidence")
    if not isinstance(cell, _Nested):
        return [DatedText(text=cell, day=day)] if cell else []
    try:
        clippings = _CLIPPINGS.validate_json(cell if cell.startswith("[") else f"[{cell}]")
    except ValidationError:
        shape = 'is not text, nor a list of {"date": "YYYY-MM-DD", "text": "…"}.'
        raise sheet.refusal(row, _required(sheet, "evidence"), shape) from None
    return [DatedText(text=each.text, day=each.day) for each in clippings]


def _dates(sheet: Sheet, *names: str) -> list[date | None]:
    column = sheet.find(*names)
    return [None] * len(sheet.rows) if column is None else read_dates(sheet, column)


def _decision(sheet: Sheet, row: Row, folder: Path, day: date | None) -> PastDecision | None:
    question = _cell(sheet, row, "decision")
    names = filter(None, map(str.strip, _cell(sheet, row, "documents").split(";")))
    documents = [(folder / name).absolute() for name in names]
    return (
        PastDecision(question=question, documents=documents, documents_day=day)
        if question
        else None
    )


def _documents(decision: PastDecision | None) -> list[DatedText]:
    """Every forecaster gets the documents, so that only the loop sets the council apart."""
    if decision is None or not decision.documents:
        return []
    texts = [each.text for file in read_documents(decision.documents) for each in file.passages]
    return [DatedText(text="\n\n".join(texts), day=decision.documents_day)]


def read_forecasts(path: Path, columns: Sequence[str], by: str | None) -> tuple[Groups, int]:
    """Returns the forecasts by group, column and question, and the number of empty ones."""
    sheet = _open_sheet(path, _OUTCOME_NAMES)
    question = _required(sheet, "question id", "question", "id")
    group = _required(sheet, by) if by else sheet.find("condition", "group")
    names = columns or [name for name in sheet.columns if _FORECAST.search(name)]
    if not names:
        raise BadInput(f"{path} has no column of probabilities. Name one with --column.")
    outcomes, settled, failed = _outcomes(sheet), dict[str, bool](), 0
    groups: Groups = {}
    for name in names:
        probabilities = _probabilities(sheet, _required(sheet, name))
        for row, outcome, probability in zip(sheet.rows, outcomes, probabilities, strict=True):
            key = row.cells[question]
            if outcome is not None and settled.setdefault(key, outcome) != outcome:
                raise sheet.refusal(row, question, "has another outcome on an earlier line.")
            failed += probability is None
            if outcome is not None and probability is not None:
                label = "all" if group is None else row.cells[group]
                panels = groups.setdefault(label, {}).setdefault(name, {})
                earlier = panels[key].probabilities if key in panels else []
                panels[key] = Panel([*earlier, probability], outcome)
    if not groups:
        raise BadInput(f"{path} has no forecast with an outcome.")
    return groups, failed


def _required(sheet: Sheet, *names: str) -> int:
    column = sheet.find(*names)
    if column is None:
        raise BadInput(
            f"{sheet.file} has no column {names[0]!r}. It has: {', '.join(sheet.columns)}."
        )
    return column


def _outcomes(sheet: Sheet) -> list[bool | None]:
    """Returns each row's outcome, or None for a question that is still open."""
    column = _required(sheet, *_OUTCOME_NAMES)
    for row in sheet.rows:
        if row.cells[column].lower() not in _OUTCOMES.keys() | MISSING:
            raise sheet.refusal(row, column, "is not yes or no, true or false, or 1 or 0.")
    return [_OUTCOMES.get(row.cells[column].lower()) for row in sheet.rows]


def _probabilities(sheet: Sheet, column: int) -> list[float | None]:
    """Reads the column as percentages if most values are above 1, and otherwise as fractions."""
    amounts = read_amounts(sheet, column)
    plain = [each.value for each in amounts if each and each.unit != "%"]
    scale = 100 if sum(v > 1 for v in plain) > sum(0 < v < 1 for v in plain) else 1
    shares = [each and each.value / (1 if each.unit == "%" else scale) for each in amounts]
    for row, share in zip(sheet.rows, shares, strict=True):
        if row.cells[column].lower() not in MISSING and (share is None or not 0 <= share <= 1):
            raise sheet.refusal(row, column, "is not a probability.")
    return shares
