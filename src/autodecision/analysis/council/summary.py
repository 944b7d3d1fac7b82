"""Summarises an iteration for the next one's seats, without saying who said what."""

from collections.abc import Collection, Iterator
from itertools import chain, zip_longest

from autodecision.analysis.text.names import one_line
from autodecision.analysis.text.tokens import count_tokens
from autodecision.schemas.loop.effects import Pool
from autodecision.schemas.loop.picture import Picture

_LINE_CHARACTERS = 220


def summary(picture: Picture, most_tokens: int, ruled_out: Collection[str] = ()) -> str:
    """Takes a line of each kind in turn, so that no kind crowds out the others."""
    pool = picture.pools[-1]
    statuses: dict[str, str] = {each.hypothesis_id: each.status for each in pool.standings}
    statuses |= dict.fromkeys(pool.leaders_without(ruled_out), "leading")
    statuses |= dict.fromkeys(pool.passed_over(ruled_out), "ruled out")
    standing = ", ".join(f"{name} {status}" for name, status in statuses.items())
    text = f"After iteration {pool.iteration}: {standing}.\n"
    kinds = (_weak_points(picture), _disputes(pool), _objections(picture), _threats(picture))
    for line in filter(None, chain.from_iterable(zip_longest(*kinds))):
        if count_tokens(longer := f"{text}- {one_line(line, _LINE_CHARACTERS)}\n") > most_tokens:
            break
        text = longer
    return text


def range_of_votes(statement: str, low: float, high: float) -> str:
    """Gives the range and not the median, which seats would drift toward."""
    return f"Seats put {statement} anywhere from {low:.0%} to {high:.0%}."


def _weak_points(picture: Picture) -> Iterator[str]:
    for test in picture.sensitivity.assumptions if picture.sensitivity else ():
        if test.sensitivity == "HIGH":
            yield f"Much rests on {test.assumption_id}. {test.boundary}"


def _disputes(pool: Pool) -> Iterator[str]:
    for effect in sorted(pool.effects, key=lambda effect: -effect.spread):
        if effect.spread and effect.order == 1:
            yield range_of_votes(effect.key, *effect.probability_range)


def _objections(picture: Picture) -> Iterator[str]:
    if critique := picture.critique:
        spots = (f"Overlooked: {each}" for each in critique.blind_spots)
        flaws = (f"Flaw: {each}" for each in critique.flaws)
        yield from filter(None, chain.from_iterable(zip_longest(spots, flaws)))


def _threats(picture: Picture) -> Iterator[str]:
    order = [each.hypothesis_id for each in picture.pools[-1].standings]
    for each in sorted(picture.adversary.worst_cases, key=lambda s: order.index(s.hypothesis_id)):
        yield f"Worst case for {each.hypothesis_id}: {each.title}. {each.description}"
