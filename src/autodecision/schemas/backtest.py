"""Backtests: questions whose answers are known, the forecasts made of them, and the scores."""

from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import Field, create_model
from pydantic.json_schema import SkipJsonSchema

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.deletion import DELETED_MEMBER
from autodecision.schemas.models import Spend
from autodecision.schemas.replies import Percent, Reply, Sentence
from autodecision.schemas.requests import Request
from autodecision.schemas.runs import MEMBER_CONFIG, Outcome
from autodecision.schemas.scores import Difference, Score
from autodecision.schemas.steps import Nothing, Step, replies_of

Forecaster = Literal["council", "single", "samples", "crowd", "base-rate"]
MODEL_FORECASTERS: tuple[Forecaster, ...] = ("council", "single", "samples")
FIRST_ROUND = "council-round-1"
"""The council's blind first round, which is scored beside its second."""
EVEN_ODDS = "even-odds"
"""Always saying 50%: the baseline that every question has."""
JOURNAL = "journal"
ASKED_TOO_EARLY = "asked before the cutoff"
MAX_QUESTIONS = 10_000


class Selection(Record):
    """Which questions a backtest takes, and what it shows of them."""

    path: str
    """A ForecastBench folder, a CSV, xlsx or JSON Lines file, or "journal"."""
    forecasters: list[Forecaster] = Field(default=["council", "single"], min_length=1)
    limit: int | None = Field(default=None, ge=1)
    """Take this many, the same ones every time."""
    keep_known: bool = False
    """Keep, and mark, questions asked before a model's training cutoff, and models with none."""
    keep_undated: bool = False
    """Show evidence and documents that have no date."""
    show_crowd: bool = False

    @property
    def needs_model(self) -> bool:
        return any(each in MODEL_FORECASTERS for each in self.forecasters)

    def calls_per_question(self, seats: int) -> dict[str, int]:
        calls = {"council": 2 * seats, "single": 1, "samples": 2 * seats}
        return {name: calls[name] for name in self.forecasters if name in calls}


class Backtest(Request, Selection):
    """Forecasters answer questions whose outcomes are known, and are scored."""

    protocol = "backtest"

    at_once: int = Field(default=4, ge=1, le=50)


class LeftOut(Record):
    """What a backtest did not use, because it could give an answer away."""

    what: str
    names: list[str]
    flag: str | None = None
    """The flag that takes them in."""


class BacktestTerms(Record):
    selection: Selection
    seats: dict[str, str]
    at_once: int
    first_question: int = 1
    """Where this workflow goes on from, after a continue-as-new."""
    previous: str | None = None
    """An earlier backtest to report the change from."""
    undated_models: list[str] = []
    """Models that were asked for, and left out because their training cutoff is unknown."""


class DatedText(Record):
    text: str
    day: date | None = None


class PastDecision(Record):
    question: str
    documents: list[Path] = []
    documents_day: date | None = None


class KnownQuestion(Record):
    """A question as a file gives it."""

    id: str
    group: str
    """Equal for rows about the same question, which are resampled together."""
    text: str
    background: str = ""
    evidence: list[DatedText] = []
    asked: date
    settled: date | None = None
    outcome: bool
    crowd: float | None = None
    decision: PastDecision | None = None


class QuestionSet(Record):
    questions: list[KnownQuestion]
    skipped: dict[str, int] = {}


class Posed(Stored):
    """All that a forecaster is shown. The outcome is not in it, so it cannot slip out."""

    text: str
    material: str
    asked: date
    crowd: float | None = None
    decision: str | None = None
    """The seat of the member run that took this question's decision through the loop."""


class KeyRow(Record):
    id: str
    group: str
    outcome: bool
    crowd: float | None
    base_rate: float | None
    maybe_known: bool


class AnswerKey(Stored):
    """Row N belongs to question N + 1."""

    rows: list[KeyRow]
    decisions: list[str] = []
    skipped: dict[str, int]
    cautions: list[str] = []
    left_out: list[LeftOut] = []


class ForecastReply(Reply):
    """The skipped fields are asked for only of a council's seats, as in a run."""

    answer: SkipJsonSchema[Sentence] = ""
    reason: Sentence = Field(description="The base rate and the one consideration that moves it")
    probability: Percent = Field(description="The chance of yes, from 0 to 100")
    moved_by: SkipJsonSchema[Sentence] = ""


# They keep the name, since the ledger reads every forecast as a `ForecastReply`.
SeatForecastReply: type[ForecastReply] = create_model(
    "ForecastReply",
    __base__=ForecastReply,
    answer=(Sentence, Field("", description="To the question that you must answer")),
)
VotingForecastReply: type[ForecastReply] = create_model(
    "ForecastReply", __base__=SeatForecastReply, moved_by=(Sentence, "")
)


class Attempt(Record):
    """One forecaster on one question."""

    probabilities: list[float | None]
    """Of each seat or sample; null for one that failed."""
    cost: Spend = Spend()


class Attempts(Stored):
    by_forecaster: dict[str, Attempt]


class Reuse(Stored):
    """Which forecasts a scheduled backtest took from earlier ones, and which it can pass on."""

    own: dict[str, int]
    """The questions that it pays for: their numbers, by a digest of all that shapes a forecast."""
    taken: dict[int, str]
    """By the question's number, the run that paid."""
    decisions: list[str]
    """The past decisions that its own questions need."""


class Reused(Record):
    run: str
    questions: int
    cost: Spend
    """What that run paid for them."""


class ForecasterScore(Score):
    failed: int = 0
    cost_usd: float | None = 0
    """What this run paid."""
    reused_usd: float | None = 0
    """What earlier runs paid for the forecasts that it reused."""
    brier_change: float | None = None
    """Since the previous backtest of the same schedule."""


class BacktestReport(Stored):
    verdict: str = ""
    """Whether the council, or else the first forecaster, beat the others by more than chance."""
    source: str
    models: list[str]
    questions: int
    maybe_known: int
    """Questions that a model may have met in its training."""
    forecasters: dict[str, ForecasterScore]
    differences: list[Difference]
    skipped: dict[str, int]
    cautions: list[str]
    previous: str | None = None
    previous_questions: int | None = None
    left_out: list[LeftOut] = []
    reused: list[Reused] = []
    measured: list[str] = []
    """What of a run the council's score measures, and what it does not."""


class PoolingReport(Record):
    """One column of forecasts made elsewhere, pooled in several ways."""

    pools: dict[str, Score]
    against_median: list[Difference]
    adopted: str
    """The median, unless another rule beats it on questions that it was not fitted to."""


class OutsideReport(Record):
    groups: dict[str, dict[str, PoolingReport]]
    """By group, then by column."""
    differences: dict[str, list[Difference]]
    """Between the medians of each group's columns."""
    failed: int
    """Empty cells, which are left out."""


POSED = File("questions/{number}.json", Posed)
ANSWER_KEY = File("answer-key.json", AnswerKey)
ATTEMPTS = File("forecasts/{number}.json", Attempts)
REUSE = File("reuse.json", Reuse)
BACKTEST_REPORT = File("backtest.json", BacktestReport)


class Workload(Record):
    questions: int
    decisions: list[str]
    reused: list[int] = []
    """The numbers of the questions whose forecasts are there already."""


class QuestionTerms(Record):
    number: int
    forecasters: list[Forecaster]
    seats: dict[str, str]
    retry_seconds: float


class ForecastTerms(Record):
    number: int
    persona: str | None = None
    second_round: bool = False


class Forecast(Record):
    probability: float


class QuestionResult(Record):
    number: int
    attempts: Attempts


class Scoring(Record):
    unreached: str
    """Why a question may have no forecast."""


def forecast_seat(terms: ForecastTerms) -> str:
    """Returns the key of one seat's forecast in the ledger."""
    return f"{terms.number}-round-{1 + terms.second_round}-{terms.persona}"


COUNT_QUESTIONS = Step(
    "count-questions", "backtest", Nothing, Workload, reads=(ANSWER_KEY, REUSE), local=True
)
QUESTION = Step("question", "forecast", QuestionTerms, Nothing, child=True)
FORECAST = Step(
    "forecast",
    "forecast",
    ForecastTerms,
    Forecast,
    reads=(POSED, MEMBER_CONFIG, replies_of("forecast")),
    one_call=True,
)
"""A second round reads the first round's replies. No forecast may read the answer key."""
KEEP_FORECASTS = Step(
    "keep-forecasts", "forecast", QuestionResult, Nothing, writes=(ATTEMPTS,), local=True
)
SCORE = Step(
    "score",
    "score",
    Scoring,
    Outcome,
    reads=(ANSWER_KEY, ATTEMPTS, REUSE, MEMBER_CONFIG, DELETED_MEMBER),
    writes=(BACKTEST_REPORT,),
)
