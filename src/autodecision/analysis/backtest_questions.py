"""Chooses a backtest's models, questions and evidence, so that no answer can be known."""

import hashlib
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import accumulate

from autodecision.errors import BadInput
from autodecision.schemas.backtest import (
    ANSWER_KEY,
    ASKED_TOO_EARLY,
    MAX_QUESTIONS,
    POSED,
    AnswerKey,
    KeyRow,
    KnownQuestion,
    LeftOut,
    PastDecision,
    Posed,
    QuestionSet,
    Selection,
)
from autodecision.schemas.models import Model
from autodecision.schemas.personas import Persona
from autodecision.schemas.runs import ModelAssignment

_ADDRESS = re.compile(
    r"(?:\b[a-z]{2,8}://|\bwww\.|(?<![\w.-])(?:[\w-]{1,63}\.){1,6}[a-z]{2,10}/)[^\s<>\"\])]*", re.I
)
_KEEP_KNOWN, _KEEP_UNDATED = "--keep-known", "--keep-undated"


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


def with_known_cutoffs(
    selection: Selection,
    assignment: ModelAssignment,
    personas: Sequence[Persona],
    *,
    has_decisions: bool,
) -> tuple[ModelAssignment, list[str]]:
    """Takes out the models whose cutoff is unknown, and names them. Raises if none is left."""
    models = forecasting_models(selection, assignment, personas, has_decisions=has_decisions)
    undated = [model.id for model in models if model.cutoff is None]
    if selection.keep_known or not undated:
        return assignment, []
    if not (dated := [model for model in assignment.models if model.cutoff]):
        raise BadInput(
            f"The training cutoff of {', '.join(undated)} is unknown, so it may know any answer."
            f' Set `cutoff` under [catalog."{undated[0]}"] in the settings, or add {_KEEP_KNOWN}.'
        )
    kept = ModelAssignment(
        models=dated,
        roles={role: model for role, model in assignment.roles.items() if model.cutoff},
        seats={seat: model for seat, model in assignment.seats.items() if model.cutoff},
    )
    return kept, [model.id for model in assignment.everyone if model.cutoff is None]


def choose(
    found: QuestionSet,
    selection: Selection,
    models: Sequence[Model],
    undated_models: Sequence[str] = (),
) -> Chosen:
    """`undated_models` are those that `with_known_cutoffs` took out, for the key to name."""
    skipped, questions = Counter(found.skipped), found.questions
    cutoff = max((model.cutoff for model in models if model.cutoff), default=None)
    undated = [model.id for model in models if model.cutoff is None]

    def known(question: KnownQuestion) -> bool:
        return cutoff is not None and question.asked <= cutoff

    def keep(kept: list[KnownQuestion], reason: str) -> list[KnownQuestion]:
        skipped[reason] += len(questions) - len(kept)
        return kept

    if set(selection.forecasters) == {"crowd"}:
        questions = keep([q for q in questions if q.crowd is not None], "no crowd price")
    too_early = [] if selection.keep_known else [q.id for q in questions if known(q)]
    if too_early:
        questions = keep([q for q in questions if not known(q)], ASKED_TOO_EARLY)
        if not questions:
            raise BadInput(
                f"Every question was asked by {cutoff}, which the model's training covers."
                f" Use questions asked after {cutoff}, or add {_KEEP_KNOWN}."
            )
    if selection.limit:
        questions = keep(sorted(questions, key=_shuffle_key)[: selection.limit], "over the limit")
    _check_count(len(questions), selection, +skipped)
    left_out = [
        LeftOut(what="models with no known cutoff", names=list(undated_models), flag=_KEEP_KNOWN),
        LeftOut(
            what=f"questions asked by the cutoff of {cutoff}", names=too_early, flag=_KEEP_KNOWN
        ),
        *(_unseen_evidence(questions, selection) if selection.needs_model else ()),
    ]
    questions = [_as_of_its_day(q, selection) for q in questions]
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
            maybe_known=bool(undated) or known(q),
        )
        for q in questions
    ]
    cautions = [f"The training cutoff of {each} is unknown." for each in undated]
    if selection.needs_model and (count := sum(map(_has_undated_evidence, questions))):
        cautions.append(f"Undated evidence was shown for {count:,} of these questions.")
    key = AnswerKey(
        rows=rows,
        decisions=list(decisions),
        skipped=+skipped,
        cautions=cautions,
        left_out=[each for each in left_out if each.names],
    )
    posed = [_pose(q, selection) for q in questions] if selection.needs_model else []
    return Chosen(posed, key, decisions)


def without_addresses(text: str) -> str:
    """Removes web addresses, which can give the outcome away by their words or to a model."""
    return _ADDRESS.sub("(link removed)", text)


def _has_undated_evidence(question: KnownQuestion) -> bool:
    return any(each.day is None for each in question.evidence)


def _unseen_evidence(questions: Sequence[KnownQuestion], selection: Selection) -> list[LeftOut]:
    undated = [q.id for q in questions if _has_undated_evidence(q) and not selection.keep_undated]
    late = [q.id for q in questions if any(e.day and e.day > q.asked for e in q.evidence)]
    return [
        LeftOut(what="the undated evidence of questions", names=undated, flag=_KEEP_UNDATED),
        LeftOut(what="the later evidence of questions", names=late),
    ]


def _as_of_its_day(question: KnownQuestion, selection: Selection) -> KnownQuestion:
    """Takes out the evidence and the documents that may come from after the question."""

    def in_time(day: date | None) -> bool:
        return day <= question.asked if day else selection.keep_undated

    decision = question.decision
    if decision and not in_time(decision.documents_day):
        decision = PastDecision(question=decision.question)
    evidence = [each for each in question.evidence if in_time(each.day)]
    return question.model_copy(update={"evidence": evidence, "decision": decision})


def _pose(question: KnownQuestion, selection: Selection) -> Posed:
    texts = [question.background, *(each.text for each in question.evidence)]
    return Posed(
        text=without_addresses(question.text),
        material=without_addresses("\n\n".join(filter(None, texts))),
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
