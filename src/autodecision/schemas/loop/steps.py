"""The signatures of the loop's steps."""

from autodecision.schemas.base import Record
from autodecision.schemas.brief import Circumstances
from autodecision.schemas.loop.judge import Verdict
from autodecision.schemas.runs import Outcome
from autodecision.schemas.steps import Nothing, Step

HYPOTHESIZE = Step("hypothesize", "hypothesize", Nothing, Nothing)
SIMULATE = Step("simulate", "simulate", Nothing, Nothing)
POOL = Step("pool", "simulate", Nothing, Nothing, local=True)
REVIEW = Step("critique", "critique", Nothing, Nothing)
ATTACK = Step("adversary", "adversary", Nothing, Nothing)
VARY_ASSUMPTIONS = Step("sensitivity", "sensitivity", Nothing, Nothing)
ATTACK_THE_REST = Step("adversary-rest", "adversary", Verdict, Nothing)
"""One call for each hypothesis that the verdict lists as unattacked."""
DECIDE = Step("decide", "decide", Circumstances, Outcome)
"""Asks the writer, then writes the brief. It runs alone, so it may hold all of the budget."""
BRIEF_SO_FAR = Step("brief-so-far", "decide", Circumstances, Outcome, local=True)
"""Writes the brief from the data alone, for a run that is cut short or still in progress."""


class Judging(Record):
    single_pass: bool
    """Only one iteration is planned."""
    pooled: bool = False
    """The pool is already stored, as in a full iteration."""


class Stock(Record):
    verdict: Verdict | None
    """Of the last iteration whose council reached a quorum."""


CONVERGE = Step("converge", "converge", Judging, Verdict, local=True)
TAKE_STOCK = Step("take-stock", "converge", Judging, Stock, local=True)
"""For a run that is cut short: pools and judges whatever has been paid for."""
