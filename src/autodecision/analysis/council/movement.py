"""Measures what moved between two iterations, of the things on which the conclusion rests."""

from collections.abc import Collection, Iterator, Mapping
from statistics import fmean

from autodecision.analysis.council.scrutiny import distance
from autodecision.schemas.loop.effects import Pool, PooledEffect
from autodecision.schemas.loop.judge import MovingEffect, OptionValue
from autodecision.schemas.model_results import ModelResult


def effects_that_matter(before: Pool, now: Pool) -> list[tuple[PooledEffect, PooledEffect | None]]:
    """Pairs each direct effect that a majority had voted on with what has become of it."""
    current, certain = now.by_key, {each.key for each in now.certainties}
    pairs = (
        (each, current.get(each.key))
        for each in before.effects
        if each.order == 1 and len(each.votes) >= before.majority and each.key not in certain
    )
    return [(old, new) for old, new in pairs if not (new and new.carried)]


def vote_movement(before: Pool, now: Pool) -> float | None:
    """Averages how far each seat moved its own vote, since medians hide random voting."""
    moves = [
        distance(vote, new.votes[seat])
        for old, new in effects_that_matter(before, now)
        for seat, vote in old.votes.items()
        if new and seat in new.votes
    ]
    return round(fmean(moves), 9) if moves else None


def moving_effects(before: Pool, now: Pool, move: float) -> list[MovingEffect]:
    found = (
        MovingEffect(
            effect=(new or old).key, before=old.probability, now=new.probability if new else None
        )
        for old, new in effects_that_matter(before, now)
    )
    return sorted((each for each in found if shift(each) > move), key=shift, reverse=True)


def shift(moving: MovingEffect) -> float:
    """An effect that every seat has dropped has fallen to nothing."""
    return distance(moving.before, moving.now or 0)


def changed_effects(before: Pool, now: Pool, move: float) -> set[tuple[str, str]]:
    """The first-order effects added, removed or moved, each as its hypothesis and its id."""
    old, new = (
        {(e.hypothesis_id, e.effect_id): e.probability for e in pool.effects if e.order == 1}
        for pool in (before, now)
    )
    moved = {key for key in old.keys() & new.keys() if distance(old[key], new[key]) > move}
    return moved | (old.keys() ^ new.keys())


def assumption_stability(before: Pool, now: Pool, leaders: Collection[str]) -> float | None:
    """Returns the share of the leader's main assumptions that are still held, if any.

    To doubt what a rival needed confirms the conclusion, so those do not count.
    """
    effects = (each for each, _ in effects_that_matter(before, now))
    old = {a for e in effects if e.hypothesis_id in leaders for a in e.main_assumptions}
    held = {
        each for effect in now.effects if not effect.carried for each in effect.main_assumptions
    }
    return round(len(old & held) / len(old), 9) if old else None


def option_values(result: ModelResult | None) -> dict[str, OptionValue]:
    if not (result and (evaluation := result.evaluation)):
        return {}
    best = evaluation.leading
    return {
        name: OptionValue(expected=each.expected, width=each.p90 - each.p10, best=name in best)
        for name, each in evaluation.options.items()
    }


def moving_values(
    before: Mapping[str, OptionValue],
    now: Mapping[str, OptionValue],
    contenders: Collection[str],
    move: float,
) -> Iterator[str]:
    """Describes what changed in the decision model's results."""
    if not (before and now):
        return
    was, best = ({name for name, each in values.items() if each.best} for values in (before, now))
    if (was or best) and was.isdisjoint(best):
        yield "The decision model prefers another option than before"
    for name in contenders:
        if (old := before.get(name)) and (new := now.get(name)):
            scale = max(old.width, abs(old.expected))
            if abs(new.expected - old.expected) > move * scale:
                yield f"The decision model's value of {name} still moves"
