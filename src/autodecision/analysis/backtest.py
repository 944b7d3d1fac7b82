"""Scores a backtest's forecasts against its key, and says what the scores show."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

from autodecision.analysis.council.pooling import has_quorum, pooled_chance
from autodecision.analysis.scoring import Judged, Panel, difference, pool_all_ways, score
from autodecision.schemas.backtest import (
    EVEN_ODDS,
    FIRST_ROUND,
    AnswerKey,
    Attempt,
    Attempts,
    BacktestReport,
    ForecasterScore,
    OutsideReport,
    PoolingReport,
    Reused,
    Selection,
)
from autodecision.schemas.models import Spend
from autodecision.schemas.scores import Difference

FEW_QUESTIONS = 30
_IN_WORDS = {
    "council": "the council",
    "single": "one call",
    "samples": "repeated calls",
    "crowd": "the crowd",
    "base-rate": "the base rate",
    EVEN_ODDS: "always saying 50%",
}
"""In the order in which a verdict takes them."""


def pooled(attempt: Attempt) -> float | None:
    """Returns the median if a majority answered, and otherwise None. A failure is never a 50%."""
    given = [each for each in attempt.probabilities if each is not None]
    return pooled_chance(given) if has_quorum(len(given), len(attempt.probabilities)) else None


def backtest_report(
    selection: Selection,
    models: list[str],
    key: AnswerKey,
    attempts: Sequence[Attempts | None],
    decisions_cost: Spend,
    unreached: str,
    taken: Mapping[int, str],
) -> BacktestReport:
    """`attempts` has one entry for each row of the key: None counts as skipped, for `unreached`.

    `taken` has the run that paid for each reused question, by its number.
    """
    names: list[str] = list(dict.fromkeys(selection.forecasters))
    if "council" in names:
        names.insert(names.index("council") + 1, FIRST_ROUND)
    judged: dict[str, dict[str, Judged]] = {
        n: {} for n in (*names, "crowd", "base-rate", EVEN_ODDS)
    }
    failed = dict.fromkeys(names, 0)
    costs = {name: decisions_cost if name.startswith("council") else Spend() for name in names}
    saved, by_run = dict.fromkeys(names, Spend()), dict.fromkeys(taken.values(), Spend())
    for number, (row, made) in enumerate(zip(key.rows, attempts, strict=True), start=1):
        given = {"crowd": row.crowd, "base-rate": row.base_rate, EVEN_ODDS: 0.5}
        for name, attempt in made.by_forecaster.items() if made else ():
            given[name] = pooled(attempt)
            failed[name] += given[name] is None
            (saved if number in taken else costs)[name] += attempt.cost
            if number in taken and name != FIRST_ROUND:  # The council's cost includes it.
                by_run[taken[number]] += attempt.cost
        for name in judged:
            if (probability := given.get(name)) is not None:
                judged[name][str(number)] = Judged(probability, row.outcome, row.group)
    scores = {
        name: ForecasterScore(
            **dict(score(list(judged[name].values()))),
            failed=failed[name],
            cost_usd=costs[name].known_usd,
            reused_usd=saved[name].known_usd,
        )
        for name in names
    }
    left = sum(each is None for each in attempts)
    asked_for, counts = {name: judged[name] for name in names}, Counter(taken.values())
    return BacktestReport(
        verdict=_verdict(names, judged, key),
        source=selection.path,
        models=models,
        questions=len(key.rows),
        maybe_known=sum(row.maybe_known for row in key.rows),
        forecasters=scores,
        differences=_differences(asked_for),
        skipped=_skipped(key, asked_for, {unreached: left if selection.needs_model else 0}),
        cautions=[*key.cautions, *_cautions(key)],
        left_out=key.left_out,
        reused=[Reused(run=run, questions=counts[run], cost=by_run[run]) for run in sorted(by_run)],
        measured=_measured(has_decisions=bool(key.decisions)) if "council" in names else [],
    )


def _verdict(
    names: Sequence[str], judged: Mapping[str, Mapping[str, Judged]], key: AnswerKey
) -> str:
    """Sets the foremost forecaster against each other one, and against every baseline there is."""
    subject = next(name for name in _IN_WORDS if name in names)
    if not judged[subject]:
        return f"There is no verdict: no forecast by {_IN_WORDS[subject]} could be scored."
    rivals = [name for name in _IN_WORDS if name in judged and name != subject]
    sentences = [
        _comparison(each) for name in rivals if (each := difference(subject, name, judged))
    ]
    if known := sum(row.maybe_known for row in key.rows):
        sentences.append(f"A model may have known {known:,} of the answers.")
    return " ".join(sentences)


def _comparison(gap: Difference) -> str:
    first, second, span = _IN_WORDS[gap.first].capitalize(), _IN_WORDS[gap.second], gap.interval
    size = f"{abs(gap.brier):.4f} {'better' if gap.brier < 0 else 'worse'}"
    did, reading = (
        "did not clearly beat" if gap.brier < 0 else "did not beat",
        "which may be chance",
    )
    if span is None:
        reading = "too few to tell from chance"
    elif not span.low <= 0 <= span.high:
        did, reading = "beat" if gap.brier < 0 else "lost to", "which is more than chance"
    questions = "1 question" if gap.n == 1 else f"{gap.n:,} questions"
    if not gap.brier:
        return f"{first} did not beat {second}: the Brier score was the same on {questions}."
    return f"{first} {did} {second}: the Brier score was {size} on {questions}, {reading}."


def _measured(*, has_decisions: bool) -> list[str]:
    lines = [
        "The council votes on each question as a run's seats vote on a statement: the same"
        " personas, a blind first round, a second in which a seat has its own answer and the range"
        " of the votes, and the median of a majority.",
        "This does not measure the rest of a run: search and look-ups, finding the options and"
        " their effects, the decision model, the reviewer and the adversary (whose points a run"
        " adds to the second round), further iterations, or the recommendation.",
    ]
    if has_decisions:
        lines.append(
            "A past decision went through the whole loop, without search, and the seats read its"
            " conclusion in both rounds. That is scored only through their forecasts."
        )
    return lines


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
