"""Chooses a backtest's questions without leaks, and scores the forecasts against the key."""

import hashlib
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import accumulate, combinations
from statistics import median

from autodecision.analysis.scoring import Judged, Panel, difference, pool_all_ways, score
from autodecision.errors import BadInput
from autodecision.schemas.backtest import (
    ANSWER_KEY,
    FIRST_ROUND,
    MAX_QUESTIONS,
    POSED,
    AnswerKey,
    Attempt,
    Attempts,
    BacktestReport,
    ForecasterScore,
    KeyRow,
    KnownQuestion,
    OutsideReport,
    PastDecision,
    PoolingReport,
    Posed,
    QuestionSet,
    Selection,
)
from autodecision.schemas.models import Model, Spend
from autodecision.schemas.personas import Persona
from autodecision.schemas.runs import ModelAssignment
from autodecision.schemas.scores import Difference

_ADDRESS = re.compile(
    r"(?:\b[a-z]{2,8}://|\bwww\.|(?<![\w.-])(?:[\w-]{1,63}\.){1,6}[a-z]{2,10}/)[^\s<>\"\])]*", re.I
)
FEW_QUESTIONS = 30


@dataclass(frozen=True)
class Chosen:
    posed: list[Posed]
    key: AnswerKey
    decisions: dict[str, tuple[PastDecision, date]]

    def files(self) -> dict[str, bytes]:
        files = {POSED.at(number=n).path: each for n, each in enumerate(self.posed, start=1)}
        stored = {**files, ANSWER_KEY.path: self.key}
        return {path: record.model_dump_json().encode() for path, record in stored.items()}


def forecasting_models(
    selection: Selection,
    assignment: ModelAssignment,
    personas: Sequence[Persona],
    *,
    has_decisions: bool,
) -> list[Model]:
    """Returns the models behind the forecasts. Roles count only if the council sees decisions."""
    models = assignment.models[:1] if {"single", "samples"} & set(selection.forecasters) else []
    if "council" in selection.forecasters:
        models += [assignment.seat(each.id, position) for position, each in enumerate(personas)]
        if has_decisions:
            models += [assignment.models[0], *assignment.roles.values()]
    return list({model.id: model for model in models}.values())


def choose(found: QuestionSet, selection: Selection, models: Sequence[Model]) -> Chosen:
    skipped, questions = Counter(found.skipped), found.questions
    cutoff = max((model.cutoff for model in models if model.cutoff), default=None)
    undated = [model.id for model in models if model.cutoff is None]

    def known(question: KnownQuestion) -> bool:
        return cutoff is not None and (question.settled or question.asked) <= cutoff

    def keep(kept: list[KnownQuestion], reason: str) -> list[KnownQuestion]:
        skipped[reason] += len(questions) - len(kept)
        return kept

    if set(selection.forecasters) == {"crowd"}:
        questions = keep([q for q in questions if q.crowd is not None], "no crowd price")
    if questions and not selection.keep_known:
        questions = keep([q for q in questions if not known(q)], "settled before the cutoff")
        if not questions:
            raise BadInput(
                f"Every question was settled by {cutoff}, which the model's training covers."
                f" Use questions settled after {cutoff}, or add --keep-known."
            )
    if selection.limit:
        questions = keep(sorted(questions, key=_shuffle_key)[: selection.limit], "over the limit")
    _check_count(len(questions), selection, +skipped)
    base_rate = _base_rates(found.questions)
    seats = {_decision_seat(q): (q.decision, q.asked) for q in questions if q.decision}
    decisions = seats if "council" in selection.forecasters else {}
    rows = [
        KeyRow(
            id=q.id,
            group=q.group,
            outcome=q.outcome,
            crowd=q.crowd,
            base_rate=base_rate(q.asked),
            maybe_known=bool(undated) or (cutoff is not None and q.asked <= cutoff),
        )
        for q in questions
    ]
    cautions = [f"The training cutoff of {each} is unknown." for each in undated]
    key = AnswerKey(rows=rows, decisions=list(decisions), skipped=+skipped, cautions=cautions)
    posed = [_pose(q, selection) for q in questions] if selection.needs_model else []
    return Chosen(posed, key, decisions)


def without_addresses(text: str) -> str:
    """Removes web addresses, which can give the outcome away by their words or to a model."""
    return _ADDRESS.sub("(link removed)", text)


def _pose(question: KnownQuestion, selection: Selection) -> Posed:
    in_time = [each.text for each in question.evidence if (each.day or date.min) <= question.asked]
    return Posed(
        text=without_addresses(question.text),
        material=without_addresses("\n\n".join(filter(None, [question.background, *in_time]))),
        asked=question.asked,
        crowd=question.crowd if selection.show_crowd else None,
        decision=_decision_seat(question) if question.decision else None,
    )


def _base_rates(questions: Sequence[KnownQuestion]) -> Callable[[date], float | None]:
    settled = sorted((q.settled, q.outcome) for q in questions if q.settled)
    yeses = [0, *accumulate(int(outcome) for _, outcome in settled)]

    def before(day: date) -> float | None:
        count = bisect_left(settled, (day, False))
        return yeses[count] / count if count else None

    return before


def _check_count(count: int, selection: Selection, skipped: Counter[str]) -> None:
    if not count:
        reasons = ", ".join(f"{number} {reason}" for reason, number in skipped.items())
        raise BadInput(f"{selection.path} has no question to score ({reasons or 'it is empty'}).")
    if count > MAX_QUESTIONS and selection.needs_model:
        raise BadInput(f"{count:,} questions are over the limit of {MAX_QUESTIONS:,}. Add --limit.")


def _shuffle_key(question: KnownQuestion) -> str:
    return hashlib.sha256(question.id.encode()).hexdigest()


def _decision_seat(question: KnownQuestion) -> str:
    return hashlib.sha256(f"{question.decision} {question.asked}".encode()).hexdigest()[:10]


def pooled(attempt: Attempt) -> float | None:
    """Returns the median if a majority answered, and otherwise None. A failure is never a 50%."""
    given = [each for each in attempt.probabilities if each is not None]
    return median(given) if len(given) * 2 > len(attempt.probabilities) else None


def backtest_report(
    selection: Selection,
    models: list[str],
    key: AnswerKey,
    attempts: Sequence[Attempts | None],
    decisions_cost: Spend,
    unreached: str,
) -> BacktestReport:
    """`attempts` has one entry for each row of the key: None counts as skipped, for `unreached`."""
    names: list[str] = list(dict.fromkeys(selection.forecasters))
    if "council" in names:
        names.insert(names.index("council") + 1, FIRST_ROUND)
    judged: dict[str, dict[str, Judged]] = {name: {} for name in names}
    failed = dict.fromkeys(names, 0)
    costs = {name: decisions_cost if name.startswith("council") else Spend() for name in names}
    for number, (row, made) in enumerate(zip(key.rows, attempts, strict=True)):
        given = {"crowd": row.crowd, "base-rate": row.base_rate}
        for name, attempt in made.by_forecaster.items() if made else ():
            given[name] = pooled(attempt)
            failed[name] += given[name] is None
            costs[name] += attempt.cost
        for name in names:
            if (probability := given.get(name)) is not None:
                judged[name][str(number)] = Judged(probability, row.outcome, row.group)
    scores = {
        name: ForecasterScore(
            **dict(score(list(judged[name].values()))),
            failed=failed[name],
            cost_usd=costs[name].known_usd,
        )
        for name in names
    }
    left = sum(each is None for each in attempts)
    return BacktestReport(
        source=selection.path,
        models=models,
        questions=len(key.rows),
        maybe_known=sum(row.maybe_known for row in key.rows),
        forecasters=scores,
        differences=_differences(judged),
        skipped=_skipped(key, judged, {unreached: left if selection.needs_model else 0}),
        cautions=[*key.cautions, *_cautions(key)],
    )


def changed_since(report: BacktestReport, name: str, previous: BacktestReport) -> BacktestReport:
    scores = dict(report.forecasters)
    for forecaster, now in scores.items():
        before = previous.forecasters.get(forecaster)
        if before and before.brier is not None and now.brier is not None:
            change = round(now.brier - before.brier, 6)
            scores[forecaster] = now.model_copy(update={"brier_change": change})
    changes = {"forecasters": scores, "previous": name, "previous_questions": previous.questions}
    return report.model_copy(update=changes)


def outside_report(
    groups: Mapping[str, Mapping[str, Mapping[str, Panel]]], failed: int
) -> OutsideReport:
    """Scores forecasts that were made elsewhere, given by group, column and question."""
    reports: dict[str, dict[str, PoolingReport]] = {}
    differences = {}
    for group, columns in groups.items():
        pools = {column: pool_all_ways(panels) for column, panels in columns.items()}
        reports[group] = {column: _pooling_report(each) for column, each in pools.items()}
        differences[group] = _differences(
            {column: each["median"] for column, each in pools.items()}
        )
    return OutsideReport(groups=reports, differences=differences, failed=failed)


def _pooling_report(pools: Mapping[str, Mapping[str, Judged]]) -> PoolingReport:
    rivals = [
        each for name in pools if name != "median" and (each := difference(name, "median", pools))
    ]
    winners = [each for each in rivals if each.interval and each.interval.high < 0]
    return PoolingReport(
        pools={name: score(list(judged.values())) for name, judged in pools.items()},
        against_median=rivals,
        adopted=min(winners, key=lambda each: each.brier).first if winners else "median",
    )


def _differences(judged: Mapping[str, Mapping[str, Judged]]) -> list[Difference]:
    return [each for pair in combinations(judged, 2) if (each := difference(*pair, judged))]


def _skipped(
    key: AnswerKey, judged: Mapping[str, Mapping[str, Judged]], more: dict[str, int]
) -> dict[str, int]:
    skipped = key.skipped | more
    reasons = {"crowd": "no crowd price", "base-rate": "no earlier outcome for a base rate"}
    for name, reason in reasons.items():
        if name in judged:
            skipped[reason] = skipped.get(reason, 0) + len(key.rows) - len(judged[name])
    return {reason: count for reason, count in skipped.items() if count}


def _cautions(key: AnswerKey) -> list[str]:
    known, questions = sum(row.maybe_known for row in key.rows), {row.group for row in key.rows}
    cautions = []
    if known:
        cautions.append(f"A model may have met {known} of these questions in its training.")
    if len(questions) < FEW_QUESTIONS:
        cautions.append(f"With under {FEW_QUESTIONS} questions, these scores say little.")
    return cautions
