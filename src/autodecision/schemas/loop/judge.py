"""What the judge measures, and what held from one iteration to the next."""

from typing import Literal

from pydantic import Field

from autodecision.schemas.base import File, Record, Stored, is_empty
from autodecision.schemas.loop.effects import PooledEffect
from autodecision.schemas.loop.scrutiny import Opposition

Convergence = Literal["single-pass", "baseline", "converged", "trending", "not-converged"]
"""The first two had no check: medium mode, and the first of several iterations."""


class MovingEffect(Record):
    effect: str
    """Its key."""
    before: float
    now: float | None
    """None if no seat voted on it again."""


class OptionValue(Record):
    """What the decision model gave for a hypothesis when the iteration was judged."""

    expected: float
    width: float
    """From the 10th to the 90th percentile."""
    best: bool


class JudgeScore(Stored):
    """A measure that compares two iterations is null in the first."""

    iteration: int
    state: Convergence
    converged: bool
    leaders: list[str]
    """The best ranked of the hypotheses that are not ruled out, or of all if every one is."""
    passed_over: list[str] = Field(default=[], exclude_if=is_empty)
    """Those that rank at least as high, and are ruled out."""
    same_leader: bool | None = None
    """One hypothesis leads alone, and it did so in the iteration before."""
    effects_delta: int | None = None
    effective_delta: int | None = None
    assumption_stability: float | None = None
    """From 0 to 1."""
    contradictions: int
    contradicting: list[Opposition] = []
    ranking_flips: int | None = None
    vote_movement: float | None = None
    """How far, on average, a seat moved its own vote on the effects that matter."""
    moving: list[MovingEffect] = []
    """The effects that matter and that moved by more than `move`, the furthest first."""
    values: dict[str, OptionValue] = {}
    failures: list[str] = []
    """Why it has not converged, each in a line. They hold no words of a model's."""
    warnings: list[str] = []


class Verdict(Record):
    """The little of an iteration that the workflow branches on."""

    iteration: int
    converged: bool
    settled: bool
    """It kept the leader, and its effects delta is under the threshold."""
    unattacked: list[str]
    """The hypotheses still standing that the adversary has yet to attack."""
    leaders: list[str] = []
    """Empty if every hypothesis is ruled out."""
    passed_over: list[str] = []
    failures: list[str] = []
    worth_finding_out: list[str] | None = None
    """Names what is still open. None in a run that does not find out."""
    followed: bool = False
    """The next iteration is stored already, as after a `retry`, whatever the contract now says."""


class Insight(Record):
    """An effect that can be leant on, or one that may give way."""

    effect: PooledEffect
    kind: Literal["stable", "fragile"]
    shift: float | None
    """How far its probability moved since the iteration before, if it was there."""
    high_assumptions: list[str] = []
    wide_range: bool = False
    lacks_majority: bool = False
    boundary: str = ""
    """Where the most sensitive of its assumptions breaks, if one was tested."""


JUDGE_SCORE = File("iteration-{iteration}/judge-score.json", JudgeScore)
CONVERGENCE_SUMMARY = "iteration-{iteration}/convergence-summary.md"
STILL_MOVING = "iteration-{iteration}/still-moving.md"
"""What the gate before another iteration shows."""
CONVERGENCE_LOG = "convergence-log.json"
"""An array of every iteration's `JudgeScore`. Empty in medium mode."""
