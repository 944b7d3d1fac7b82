"""Ballots, and the standing of each hypothesis that follows from them."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

from autodecision.schemas.loop.effects import HypothesisStatus, Placing, SeatRanking


def ballot(given: Sequence[str], choices: Collection[str]) -> SeatRanking:
    """Marks a ranking as spoiled if it is empty, repeats a choice or invents one."""
    sound = bool(given) and len(set(given)) == len(given) and all(each in choices for each in given)
    return SeatRanking(given=list(given), spoiled=not sound)


def standings(ballots: Mapping[str, SeatRanking], hypotheses: Sequence[str]) -> list[Placing]:
    """Ranks the hypotheses by a Borda count. What a ballot leaves out comes last on it."""
    orders = {persona: each.order for persona, each in ballots.items() if each.order}
    rivals = len(hypotheses) - 1
    points = dict.fromkeys(hypotheses, 0)
    for order in orders.values():
        for position, hypothesis in enumerate(order):
            points[hypothesis] += rivals - position
    totals = list(points.values())
    return [
        Placing(
            hypothesis_id=hypothesis,
            rank=1 + sum(other > own for other in totals),
            points=own,
            status=_status(own, max(totals), rivals * len(orders)),
            tied=totals.count(own) > 1,
            first_choice_of=[seat for seat, order in orders.items() if order[0] == hypothesis],
        )
        for hypothesis, own in sorted(points.items(), key=lambda item: -item[1])
    ]


def flips(before: Sequence[str], after: Sequence[str]) -> int:
    """Counts the pairs that both rankings hold and that changed their order."""
    position = {each: n for n, each in enumerate(after)}
    shared = [position[each] for each in before if each in position]
    return sum(first > second for first, second in combinations(shared, 2))


def _status(points: int, best: int, possible: int) -> HypothesisStatus:
    if points == best:
        return "leading"
    if points == 0:
        return "eliminated"
    return "supported" if points * 2 >= possible else "weakened"
