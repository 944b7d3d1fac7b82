"""Gathers the votes on each statement, and joins the statements that the reviewer finds alike."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import mode
from typing import TypeVar, get_args

from autodecision.analysis.council.seats import Lexicon, statements
from autodecision.analysis.council.vocabulary import words_of
from autodecision.schemas.loop.effects import (
    Direction,
    EffectSize,
    OtherWording,
    Pool,
    PooledEffect,
    SeatAnalysis,
    SeatEffect,
)
from autodecision.schemas.loop.hypotheses import EffectOrder, Slate, Timeframe

_RungT = TypeVar("_RungT")


@dataclass(frozen=True)
class Vote:
    probability: float
    timeframe: Timeframe
    direction: Direction
    size: EffectSize
    assumptions: Sequence[str]
    in_field: bool
    cause: str | None = None
    """The key of the effect that the seat has it follow from."""
    given_cause: float | None = None


@dataclass
class Tally:
    """What the seats said of one statement under one hypothesis."""

    hypothesis_id: str
    effect_id: str
    description: str
    offered: bool
    since: int
    named_by: list[str] = field(default_factory=list)
    other_wordings: list[OtherWording] = field(default_factory=list)
    carried: bool = False
    votes: dict[str, Vote] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return f"{self.hypothesis_id}.{self.effect_id}"

    @property
    def order(self) -> EffectOrder:
        direct = sum(vote.cause is None for vote in self.votes.values())
        return 1 if direct * 2 >= len(self.votes) else 2

    @property
    def timeframe(self) -> Timeframe:
        horizon: Timeframe = _middle(
            [v.timeframe for v in self.votes.values()], get_args(Timeframe)
        )
        return horizon

    @property
    def size(self) -> EffectSize:
        size: EffectSize = _middle([v.size for v in self.votes.values()], get_args(EffectSize))
        return size

    @property
    def direction(self) -> Direction:
        # A tie reads as bad, whichever seat spoke first.
        return mode(sorted(vote.direction for vote in self.votes.values()))

    @property
    def citations(self) -> Counter[str]:
        """How many of its voters cite each assumption."""
        return Counter(a for vote in self.votes.values() for a in dict.fromkeys(vote.assumptions))


class Tallies:
    """The tallies of an iteration, by key. Every vote in a tally has the same horizon."""

    def __init__(self, slate: Slate, analyses: Sequence[SeatAnalysis], before: Pool | None) -> None:
        self.lexicon = Lexicon(slate)
        self.tallies: dict[str, Tally] = {}
        self._iteration = slate.iteration
        self._earlier = {each.key: each for each in before.effects} if before else {}
        self._listed = {
            words_of(e.description) for h in slate.hypotheses for e in h.expected_effects
        }
        for analysis in analyses:
            self._count_votes(analysis)
            self._count_effects(analysis)
        self._carry({*statements(slate), *self.tallies}, [each.persona for each in analyses])
        for tally in self.tallies.values():
            horizon = tally.timeframe
            tally.votes = {seat: v for seat, v in tally.votes.items() if v.timeframe == horizon}

    def join(self, keys: Iterable[str]) -> None:
        """Joins effects into the one that was there first, or else the first that is named."""
        group = [self.tallies[key] for key in dict.fromkeys(keys) if key in self.tallies]
        group.sort(key=lambda tally: (tally.since, not tally.offered))
        for other in group[1:]:
            if _may_be_the_same(group[0], other):
                self._absorb(group[0], other)

    def remove_certain(self, key: str) -> None:
        """Takes out an effect that is certain. What follows from it becomes a direct effect."""
        self.tallies.pop(key, None)
        for tally, seat, vote in self._following(key):
            chance = vote.probability if vote.given_cause is None else vote.given_cause
            tally.votes[seat] = replace(vote, probability=chance, cause=None, given_cause=None)

    def _absorb(self, kept: Tally, other: Tally) -> None:
        wording = OtherWording(
            effect_id=other.effect_id,
            description=other.description,
            timeframe=other.timeframe,
            votes={seat: vote.probability for seat, vote in other.votes.items()},
        )
        kept.other_wordings += [wording, *other.other_wordings]
        # A seat that words it anew in a later iteration has seen it on the list.
        if other.since == kept.since:
            kept.named_by = list(dict.fromkeys([*kept.named_by, *other.named_by]))
        if other.timeframe == kept.timeframe:
            kept.votes |= {seat: v for seat, v in other.votes.items() if seat not in kept.votes}
        del self.tallies[other.key]
        for tally, seat, vote in self._following(other.key):
            tally.votes[seat] = replace(vote, cause=kept.key)

    def _following(self, cause: str) -> list[tuple[Tally, str, Vote]]:
        return [
            (tally, seat, vote)
            for tally in self.tallies.values()
            for seat, vote in tally.votes.items()
            if vote.cause == cause
        ]

    def _count_votes(self, analysis: SeatAnalysis) -> None:
        for key, chance in analysis.votes.items():
            if effect := self._earlier.get(key):
                held = [a for a in effect.assumptions if a not in analysis.doubted_assumptions]
                vote = replace(self._vote_on(effect, chance), assumptions=held)
                self._tally(effect.hypothesis_id, effect.effect_id).votes[analysis.persona] = vote

    def _count_effects(self, analysis: SeatAnalysis) -> None:
        """Seats are blind to each other, so what they coined is matched here."""
        persona = analysis.persona
        shared = {
            each.assumption_id: self.lexicon.assumption(persona, each.assumption_id, each.text)
            for each in analysis.new_assumptions
        }

        def vote(hypothesis: str, effect: SeatEffect, cause: str | None = None) -> str:
            known = self.lexicon.effect(persona, hypothesis, effect.effect_id, effect.description)
            assert known, "a stored effect has a text"
            tally = self._tally(hypothesis, known)
            if tally.since == self._iteration and persona not in tally.named_by:
                tally.named_by.append(persona)
            cast = Vote(
                probability=effect.probability,
                timeframe=effect.timeframe,
                direction=effect.direction,
                size=effect.size,
                assumptions=[shared.get(each) or each for each in effect.assumptions],
                in_field=effect.in_field,
                cause=cause,
                given_cause=effect.given_cause,
            )
            tally.votes.setdefault(persona, cast)
            return tally.key

        for hypothesis, effects in analysis.effects.items():
            # All of the first order first: of two mentions, the direct one is the vote.
            causes = [vote(hypothesis, effect) for effect in effects]
            for cause, effect in zip(causes, effects, strict=True):
                for child in effect.children:
                    vote(hypothesis, child, cause)

    def _carry(self, decided: set[str], seats: Sequence[str]) -> None:
        """Lets the earlier votes stand on what was not put to a vote, while its cause is there."""
        for effect in sorted(self._earlier.values(), key=lambda each: each.order):
            chances = effect.given_cause if effect.cause else effect.votes
            votes = {s: self._vote_on(effect, chances[s]) for s in seats if s in chances}
            caused = not effect.cause or f"{effect.hypothesis_id}.{effect.cause}" in self.tallies
            if votes and caused and effect.key not in decided:
                tally = self._tally(effect.hypothesis_id, effect.effect_id)
                tally.votes, tally.carried = votes, True

    def _vote_on(self, effect: PooledEffect, chance: float) -> Vote:
        cause = (
            self._earlier.get(f"{effect.hypothesis_id}.{effect.cause}") if effect.cause else None
        )
        return Vote(
            probability=round(chance * (cause.probability if cause else 1), 9),
            timeframe=effect.timeframe,
            direction=effect.direction,
            size=effect.size,
            assumptions=effect.assumptions,
            in_field=effect.tier == "specialist",
            cause=cause.key if cause else None,
            given_cause=chance if cause else None,
        )

    def _tally(self, hypothesis: str, effect_id: str) -> Tally:
        if (key := f"{hypothesis}.{effect_id}") not in self.tallies:
            text = self.lexicon.effects[hypothesis].texts[effect_id]
            tally = Tally(
                hypothesis, effect_id, text, words_of(text) in self._listed, self._iteration
            )
            if earlier := self._earlier.get(key):
                tally.offered, tally.since = earlier.offered, earlier.since
                tally.named_by = list(earlier.named_by or earlier.votes)
                tally.other_wordings = list(earlier.other_wordings)
            self.tallies[key] = tally
        return self.tallies[key]


def _may_be_the_same(one: Tally, other: Tally) -> bool:
    causes = {vote.cause for tally in (one, other) for vote in tally.votes.values()}
    alike = (one.hypothesis_id, one.direction) == (other.hypothesis_id, other.direction)
    return alike and causes.isdisjoint((one.key, other.key))


def _middle(values: list[_RungT], ladder: Sequence[_RungT]) -> _RungT:
    return sorted(values, key=ladder.index)[len(values) // 2]
