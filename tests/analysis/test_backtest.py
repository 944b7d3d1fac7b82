from datetime import date
from pathlib import Path

import pytest

from autodecision.analysis.backtest import backtest_report
from autodecision.analysis.backtest_questions import choose
from autodecision.journal.backtest_questions import SettledDecisions
from autodecision.journal.entries import entries_of
from autodecision.providers.credentials import MANAGED_OLLAMA
from autodecision.schemas.backtest import (
    AnswerKey,
    Attempt,
    Attempts,
    DatedText,
    KeyRow,
    KnownQuestion,
    PastDecision,
    QuestionSet,
    Selection,
)
from autodecision.schemas.journal import Chose, Resolved
from autodecision.schemas.models import Model, Spend
from tests.support.journals import BEGAN, decision

OFFICIAL, PRIVATE = "https://api.anthropic.com", "https://gateway.invalid"
OPENAI = "https://api.openai.com/v1"


def verdict(council, single, crowd=None):
    """Every question comes out yes."""
    rows = [
        KeyRow(
            id=str(n), group=str(n), outcome=True, crowd=crowd, base_rate=None, maybe_known=False
        )
        for n in range(len(council))
    ]
    attempts = [
        Attempts(
            by_forecaster={
                "council": Attempt(probabilities=[c]),
                "single": Attempt(probabilities=[s]),
            }
        )
        for c, s in zip(council, single, strict=True)
    ]
    key = AnswerKey(rows=rows, skipped={})
    return backtest_report(Selection(path="q"), [], key, attempts, Spend(), "", {}).verdict


def test_the_verdict_sets_the_council_against_one_call_and_every_baseline():
    assert verdict([0.8] * 20, [0.6] * 20, crowd=0.9) == (
        "The council beat one call: the Brier score was 0.1200 better on 20 questions, which is"
        " more than chance. The council lost to the crowd: the Brier score was 0.0300 worse on 20"
        " questions, which is more than chance. The council beat always saying 50%: the Brier"
        " score was 0.2100 better on 20 questions, which is more than chance."
    )


@pytest.mark.parametrize(
    ("council", "single", "words"),
    [
        ([0.9, 0.1] * 10, [0.0, 0.9] * 10, "0.0950 better on 20 questions, which may be chance."),
        ([0.9] * 3, [0.1] * 3, "0.8000 better on 3 questions, too few to tell from chance."),
        ([0.7] * 20, [0.7] * 20, "the same on 20 questions."),
    ],
)
def test_a_lead_that_may_be_chance_is_no_win(council, single, words):
    said = verdict(council, single).partition(" The council")[0]
    assert said.startswith("The council did not")
    assert words in said


@pytest.mark.parametrize(
    ("day", "keep_undated", "shown"),
    [
        (None, False, False),
        (None, True, True),
        (date(2026, 3, 1), False, True),
        (date(2026, 3, 2), True, False),
    ],
)
def test_a_past_decisions_documents_are_evidence_too(day, keep_undated, shown):
    question = KnownQuestion(
        id="q",
        group="q",
        text="Will it ship?",
        asked=date(2026, 3, 1),
        outcome=True,
        evidence=[DatedText(text="The memo", day=day)],
        decision=PastDecision(question="Ship?", documents=[Path("memo.md")], documents_day=day),
    )
    selection = Selection(path="q", keep_undated=keep_undated)
    chosen = choose(QuestionSet(questions=[question]), selection, [])
    ((past, _),) = chosen.decisions.values()
    assert (bool(past.documents), "The memo" in chosen.posed[0].material) == (shown, shown)
    assert [each.names for each in chosen.key.left_out] == ([] if shown else [["q"]])


@pytest.mark.parametrize(
    ("bound", "going", "sent"),
    [
        ({"anthropic": PRIVATE}, {"anthropic": PRIVATE}, True),
        ({"anthropic": PRIVATE}, {"anthropic": OFFICIAL}, False),
        ({"anthropic": OFFICIAL}, {"anthropic": PRIVATE}, False),
        ({"anthropic": PRIVATE}, {"anthropic": PRIVATE, "openai": OPENAI}, False),
        ({"anthropic": OFFICIAL}, {"openai": OPENAI}, True),
        ({"anthropic": PRIVATE}, {"ollama": MANAGED_OLLAMA}, True),
        ({"ollama": MANAGED_OLLAMA}, {"ollama": "http://far.invalid:11434"}, False),
        ({}, {"anthropic": PRIVATE}, True),
    ],
)
def test_a_decision_goes_only_where_its_binding_allows(bound, going, sent):
    about = {"entry": "cut.1", "run": "cut", "at": BEGAN}
    events = [
        decision("cut"),
        Chose(id="choice.1", hypothesis_id="H1", **about),
        Resolved(id="resolution.1", subject="H1.signups", result="yes", **about),
    ]
    models = [Model(provider=provider, name="m") for provider in going]
    settled = SettledDecisions(entries_of(events), {"cut": bound})
    found = settled.questions(models, going, confidential=False)
    assert (len(found.questions), found.skipped.get("bound to another endpoint", 0)) == (
        (1, 0) if sent else (0, 1)
    )
