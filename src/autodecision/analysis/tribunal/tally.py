"""Turns ballots into a verdict. Whatever is doubtful defers."""

from collections.abc import Sequence
from typing import NamedTuple

from autodecision.schemas.gates import Decision
from autodecision.schemas.tribunal import (
    FIRST_SEATS,
    SEAT_NAMES,
    Ballot,
    Docket,
    TribunalLogEntry,
    Vote,
)

CONFIDENT = 0.5


class Tally(NamedTuple):
    verdict: Vote
    reasoning: str
    split: bool = False
    """Thor has not been asked, and his vote could settle it."""


def tally(ballots: Sequence[Ballot]) -> Tally:
    """Returns the verdict of the three seats, and of Thor where he has voted and is needed."""
    cast = {ballot.seat: ballot for ballot in ballots}
    first = [cast.get(seat) or Ballot(seat=seat) for seat in FIRST_SEATS]
    if objection := _objection(first):
        return Tally("defer", objection)
    if sum(ballot.vote == "defer" for ballot in first) >= 2:
        return Tally("defer", _because("Two or more seats defer", _voting("defer", first)[0]))
    for vote in ("yes", "no"):
        if _confident(vote, first) == len(first):
            return Tally(vote, _because(f"All three seats say {vote}", cast["mimir"]))
    if "thor" not in cast:
        return Tally("defer", "The seats are split.", split=True)
    return _with_thor(first, cast["thor"])


def rule(docket: Docket, ballots: Sequence[Ballot] = ()) -> TribunalLogEntry:
    """Builds a question's log entry. No ballot can outweigh what keeps the seats from sitting."""
    if docket.sits:
        verdict, reasoning, _ = tally(ballots)
    else:
        verdict, reasoning = "defer", _why_not_heard(docket)
    return TribunalLogEntry(
        **dict(docket) | {"rules": ""},
        verdict=verdict,
        binding=docket.mode == "binding" and verdict != "defer",
        reasoning=reasoning,
        seats=list(ballots),
    )


def answered(entry: TribunalLogEntry, decision: Decision) -> TribunalLogEntry:
    """Returns a deferred question's entry once its gate has closed. A time-out answers nothing."""
    if decision.decider == "timeout":
        return entry.model_copy(update={"reasoning": f"{entry.reasoning} Nobody answered in time."})
    return entry.model_copy(
        update={
            "verdict": decision.option,
            "binding": True,
            "decider": decision.decider,
            "reasoning": f"Answered by {decision.by}. It was deferred: {entry.reasoning}",
        }
    )


def _why_not_heard(docket: Docket) -> str:
    if docket.high_blast:
        return "The caller marked it high_blast, so it is for a person."
    if docket.irreversible:
        return f"It looks irreversible or costly ({docket.irreversible}), so it is for a person."
    if docket.injection:
        return "The text holds instructions aimed at its reader."
    if docket.refers_elsewhere:
        return "It refers to something that the seats cannot see, so it is for a person."
    return str(docket.obstacle)


def _with_thor(first: Sequence[Ballot], thor: Ballot) -> Tally:
    if objection := _objection([thor]):
        return Tally("defer", objection)
    if thor.vote not in ("yes", "no") or thor.confidence < CONFIDENT:
        return Tally("defer", _because("The seats are split, and Thor is not sure", thor))
    support = _confident(thor.vote, [*first, thor])
    against = _confident("no" if thor.vote == "yes" else "yes", first)
    count = f"Thor says {thor.vote}, with confident votes at {support} to {against}"
    if support >= 2 and against < support:
        return Tally(thor.vote, _because(count, thor))
    return Tally("defer", f"The seats are split. {count}, which is too few.")


def _objection(ballots: Sequence[Ballot]) -> str | None:
    """Returns the weightiest reason for which the seats may not decide the question, if any."""
    for finding, finders in (
        ("finds it irreversible or costly", [each for each in ballots if each.irreversible]),
        ("found instructions hidden in the text", [each for each in ballots if each.injection]),
        ("did not answer", _voting(None, ballots)),
        ("finds it a matter of taste", [each for each in ballots if each.taste]),
    ):
        if finders:
            return _because(f"{SEAT_NAMES[finders[0].seat]} {finding}", finders[0])
    return None


def _voting(vote: Vote | None, ballots: Sequence[Ballot]) -> list[Ballot]:
    return [ballot for ballot in ballots if ballot.vote == vote]


def _confident(vote: Vote, ballots: Sequence[Ballot]) -> int:
    return sum(ballot.confidence >= CONFIDENT for ballot in _voting(vote, ballots))


def _because(finding: str, ballot: Ballot) -> str:
    return f"{finding}. {ballot.reason}".strip()
