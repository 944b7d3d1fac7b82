"""Reads questions whose answers are known, and forecasts that were made elsewhere."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import Field, TypeAdapter, ValidationError

from autodecision.analysis.scoring import Panel
from autodecision.decoding import read_text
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
_MARKETS = ("manifold", "metaculus", "polymarket", "infer")
_Row = dict[str, Any]
_FORECAST = re.compile(r"prob|^p$|^(forecast|prediction)$", re.IGNORECASE)
Groups = dict[str, dict[str, dict[str, Panel]]]
OUTCOME_NAMES = ("outcome", "resolution", "resolved to", "answer", "result")
_OUTCOMES = dict.fromkeys(("yes", "y", "true", "t", "1", "1.0", "1,0", "1.00", "1,00"), True)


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
    sheet = open_sheet(path, _QUESTION)
    text, asked_column = required(sheet, *_QUESTION), required(sheet, *_ASKED)
    asked, outcomes = read_dates(sheet, asked_column), read_outcomes(sheet)
    settled, crowd_column = _dates(sheet, *_SETTLED), sheet.find("crowd")
    crowd = read_probabilities(sheet, crowd_column) if crowd_column is not None else None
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


def open_sheet(path: Path, expected: tuple[str, ...]) -> Sheet:
    """JSON Lines as a table too, so that one reader judges dates and outcomes in both."""
    if path.suffix.lower() not in (".jsonl", ".ndjson"):
        return read_sheet(path, expected)
    records = list(_records(path))
    columns = list(dict.fromkeys(name for _, record in records for name in record))
    rows = [Row(line, [_text(record.get(name)) for name in columns]) for line, record in records]
    return Sheet(str(path), columns, rows)


def _records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, text in enumerate(read_text(path).split("\n"), start=1):
        try:
            if text.strip():
                yield line, {**json.loads(text)}
        except (ValueError, TypeError, RecursionError):
            raise BadInput(f"{path}, line {line} is not a JSON object.") from None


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
        raise sheet.refusal(row, required(sheet, "evidence"), shape) from None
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


def read_forecastbench(folder: Path) -> QuestionSet:
    if not (folder / "question_sets").is_dir() or not (folder / "resolution_sets").is_dir():
        raise BadInput(f"{folder} lacks the folders question_sets and resolution_sets.")
    posed = {
        (due, row.get("source"), str(row.get("id"))): row
        for due, row in _rows(folder / "question_sets", "questions")
    }
    questions, skipped = [], Counter[str]()
    resolutions = _rows(folder / "resolution_sets", "resolutions")
    # An open market's row bears the day on which the set was made. A market that had settled by
    # then may still bear its planned closing day, which lies later.
    made = {
        due: str(row.get("resolution_date")) for due, row in resolutions if not row.get("resolved")
    }
    for due, row in resolutions:
        question = posed.get((due, row.get("source"), str(row.get("id"))))
        if row.get("direction") is not None or isinstance(row.get("id"), list):
            skipped["combined question"] += 1
        elif row.get("resolved") is not True or row.get("resolved_to") not in (0, 1):
            skipped["unresolved"] += 1
        elif question is None:
            skipped["no question for the resolution"] += 1
        else:
            try:
                questions.append(_question(due, question, row, made.get(due)))
            except (KeyError, TypeError, ValueError) as error:
                raise BadInput(f"{folder}: question {row['id']} of {due} is bad: {error}") from None
    return QuestionSet(questions=questions, skipped=skipped)


def _rows(folder: Path, field: str) -> list[tuple[str, _Row]]:
    rows: list[tuple[str, _Row]] = []
    for path in sorted(folder.glob("*.json")):
        # The published layout has a pointer to the newest set, and a human subset of one.
        if not path.name.startswith("latest") and not path.stem.endswith("human"):
            try:
                content = json.loads(read_text(path))
                rows += ((content["forecast_due_date"], dict(row)) for row in content[field])
            except (KeyError, TypeError, ValueError) as error:
                raise BadInput(f"{path} is not a ForecastBench file: {error!r}.") from None
    return rows


def _question(due: str, question: _Row, resolution: _Row, made: str | None) -> KnownQuestion:
    settled, market = resolution["resolution_date"][:10], question["source"] in _MARKETS

    def text(field: str) -> str:
        value = "" if question.get(field) in (None, "N/A") else str(question[field])
        # A market's date of resolution tells of its outcome; a series' is part of the question.
        value = value if market else value.replace("{resolution_date}", settled)
        return value.replace("{forecast_due_date}", due)

    frozen = text("freeze_datetime_value")
    background = [text("background"), text("market_info_resolution_criteria")]
    if frozen and not market:
        day, meaning = text("freeze_datetime")[:10], text("freeze_datetime_value_explanation")
        background.insert(0, f"Value on {day}: {frozen}. {meaning}")
    group = f"{question['source']}/{question['id']}"
    return KnownQuestion(
        id=f"{due}/{group}/{settled}",
        group=group,
        text=text("question"),
        background="\n\n".join(filter(None, background)),
        asked=date.fromisoformat(due),
        settled=date.fromisoformat(min(settled, made[:10]) if market and made else settled),
        outcome=bool(resolution["resolved_to"]),
        crowd=float(frozen) if market and frozen else None,
    )


def read_forecasts(path: Path, columns: Sequence[str], by: str | None) -> tuple[Groups, int]:
    """Forecasts by group, column and question, and the count of empty ones."""
    sheet = open_sheet(path, OUTCOME_NAMES)
    question = required(sheet, "question id", "question", "id")
    group = required(sheet, by) if by else sheet.find("condition", "group")
    names = columns or [name for name in sheet.columns if _FORECAST.search(name)]
    if not names:
        raise BadInput(f"{path} has no column of probabilities. Name one with --column.")
    outcomes, settled, failed = read_outcomes(sheet), dict[str, bool](), 0
    groups: Groups = {}
    for name in names:
        probabilities = read_probabilities(sheet, required(sheet, name))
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


_OUTCOMES |= dict.fromkeys(("no", "n", "false", "f", "0", "0.0", "0,0", "0.00", "0,00"), False)


def required(sheet: Sheet, *names: str) -> int:
    column = sheet.find(*names)
    if column is None:
        raise BadInput(
            f"{sheet.file} has no column {names[0]!r}. It has: {', '.join(sheet.columns)}."
        )
    return column


def read_outcomes(sheet: Sheet) -> list[bool | None]:
    """None for a question that is still open."""
    column = required(sheet, *OUTCOME_NAMES)
    for row in sheet.rows:
        if row.cells[column].lower() not in _OUTCOMES.keys() | MISSING:
            raise sheet.refusal(row, column, "is not yes or no, true or false, or 1 or 0.")
    return [_OUTCOMES.get(row.cells[column].lower()) for row in sheet.rows]


def read_probabilities(sheet: Sheet, column: int) -> list[float | None]:
    """From 0 to 1, or in percent if values above 1 outnumber fractions: one stray is refused."""
    amounts = read_amounts(sheet, column)
    plain = [each.value for each in amounts if each and each.unit != "%"]
    scale = 100 if sum(v > 1 for v in plain) > sum(0 < v < 1 for v in plain) else 1
    shares = [each and each.value / (1 if each.unit == "%" else scale) for each in amounts]
    for row, share in zip(sheet.rows, shares, strict=True):
        if row.cells[column].lower() not in MISSING and (share is None or not 0 <= share <= 1):
            raise sheet.refusal(row, column, "is not a probability.")
    return shares
