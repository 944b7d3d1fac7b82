"""Reads the resolved questions of a copy of the ForecastBench data set."""

import json
from collections import Counter
from datetime import date
from pathlib import Path
from typing import Any

from autodecision.decoding import read_text
from autodecision.errors import BadInput
from autodecision.schemas.backtest import KnownQuestion, QuestionSet

_MARKETS = ("manifold", "metaculus", "polymarket", "infer")
_Row = dict[str, Any]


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
