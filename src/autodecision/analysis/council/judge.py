"""Scores an iteration and says what the loop does next. The judge is code, not a model."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Literal

from autodecision.analysis.contract import PLANNED_ITERATIONS
from autodecision.analysis.council.movement import (
    assumption_stability,
    changed_effects,
    moving_effects,
    moving_values,
    shift,
    vote_movement,
)
from autodecision.analysis.council.rankings import flips
from autodecision.analysis.council.scrutiny import distance
from autodecision.schemas.contract import Contract
from autodecision.schemas.loop.effects import Pool
from autodecision.schemas.loop.ending import Ending, EndReason
from autodecision.schemas.loop.judge import Convergence, Insight, JudgeScore, OptionValue, Verdict
from autodecision.schemas.loop.picture import Picture
from autodecision.schemas.loop.requests import MAX_ITERATIONS
from autodecision.schemas.loop.scrutiny import Opposition
from autodecision.schemas.runs import Thresholds

Onward = Literal["go-on", "seek-approval", "offer-more"]
UNASKED_ITERATIONS = 2
_OPEN_ENDED = ("diminishing-returns", "budget")
WIDE_RANGE = 0.3


def judge(
    picture: Picture,
    thresholds: Thresholds,
    *,
    single_pass: bool = False,
    values: Mapping[str, OptionValue] | None = None,
    ruled_out: Collection[str] = (),
) -> JudgeScore:
    """Scores the picture's last iteration against the one before. All of them must be pooled.

    `values` and `ruled_out` are the decision model's, as they stand now.
    """
    now = picture.pools[-1]
    contradicting = contradictions(now, _nominated(picture))
    score = JudgeScore(
        iteration=now.iteration,
        state="single-pass" if single_pass else "baseline",
        converged=False,
        leaders=now.leaders_without(ruled_out),
        passed_over=now.passed_over(ruled_out),
        contradictions=len(contradicting),
        contradicting=contradicting,
        values=dict(values or {}),
    )
    if len(picture.iterations) == 1:
        return score
    past = Picture(picture.iterations[:-1])
    before = past.pools[-1]
    led_before = past.score.leaders if past.score else before.leaders
    new = {each.hypothesis_id for each in picture.slate.hypotheses if each.new}
    changed = changed_effects(before, now, thresholds.move)
    effective = sum(hypothesis not in new for hypothesis, _ in changed)
    stability = assumption_stability(before, now, led_before)
    flipped = _ranking_flips(picture)
    score = score.model_copy(
        update={
            "same_leader": len(score.leaders) == 1 and score.leaders == led_before,
            "vote_movement": vote_movement(before, now),
            "moving": moving_effects(before, now, thresholds.move),
        }
    )

    failures = list(_unsettled(score, led_before, past, now, thresholds.move))
    if effective > thresholds.effective_delta:
        failures.append(
            f"{effective} effects changed, over the cap of {thresholds.effective_delta}"
        )
    lessening = len(contradicting) < len(contradictions(before, _nominated(past)))
    if len(contradicting) > thresholds.contradictions and not lessening:
        failures.append(f"{len(contradicting)} contradictions stand, no fewer than before")
    state: Convergence = "not-converged" if failures else "converged"
    if stability is not None and stability <= thresholds.stability:
        state = "trending" if not failures and stability > thresholds.trending else "not-converged"
        failures.append(
            f"Assumption stability is {stability:.0%}, not over {thresholds.stability:.0%}"
        )
    warnings = []
    if len(changed) >= thresholds.effects_delta:
        warnings.append(f"{len(changed)} first-order effects were added, removed or moved")
    if flipped is not None and flipped > thresholds.ranking_flips:
        warnings.append(f"{flipped} pairs changed places in the peer review")
    return score.model_copy(
        update={
            "state": state,
            "converged": state == "converged",
            "effects_delta": len(changed),
            "effective_delta": effective,
            "assumption_stability": stability,
            "ranking_flips": flipped,
            "failures": failures,
            "warnings": warnings,
        }
    )


def _unsettled(
    score: JudgeScore, led_before: list[str], past: Picture, now: Pool, move: float
) -> Iterator[str]:
    """Describes what still changes in the conclusion itself."""
    contenders = list(dict.fromkeys([*now.contenders, *score.leaders]))
    if len(score.leaders) > 1:
        yield f"{' and '.join(score.leaders)} tie for the lead"
    elif not score.same_leader:
        yield f"The lead passed from {' and '.join(led_before)} to {score.leaders[0]}"
    if score.vote_movement is None:
        yield "No effect that a majority had voted on was voted on again"
    elif score.vote_movement > move:
        yield f"Seats moved their votes by {100 * score.vote_movement:.0f} points on average"
    for name in contenders:
        own = (each for each in score.moving if each.effect.startswith(f"{name}."))
        if count := sum(shift(each) > 2 * move for each in own):
            effects = "One main effect" if count == 1 else f"{count} main effects"
            yield f"{effects} of {name} moved by more than {200 * move:.0f} points"
    yield from moving_values(
        past.score.values if past.score else {}, score.values, contenders, move
    )


def verdict(
    picture: Picture, score: JudgeScore, thresholds: Thresholds, ruled_out: Collection[str]
) -> Verdict:
    still = score.effects_delta is not None and score.effects_delta < thresholds.effects_delta
    pool = picture.pools[-1]
    return Verdict(
        iteration=score.iteration,
        converged=score.converged,
        settled=still and bool(score.same_leader),
        unattacked=to_attack(picture, ruled_out),
        leaders=[each for each in pool.leaders_without(ruled_out) if each not in ruled_out],
        passed_over=pool.passed_over(ruled_out),
        failures=score.failures,
    )


def to_attack(picture: Picture, ruled_out: Collection[str]) -> list[str]:
    """Returns the hypotheses that may yet be recommended, once the adversary has attacked them.

    If all that the seats left standing is ruled out, those that they eliminated come back.
    """
    pool = picture.pool
    if pool is None or any(each not in ruled_out for each in pool.standing):
        return picture.unattacked
    passed = {*ruled_out, *picture.adversary.attacked}
    return [*picture.unattacked, *(each for each in picture.slate.by_id if each not in passed)]


def contradictions(pool: Pool, nominated: Iterable[Opposition]) -> list[Opposition]:
    """Returns the nominated pairs that the council cannot believe together.

    They are under one hypothesis, opposed, and each backed by two seats. Two outcomes that exclude
    each other are consistent while their chances add up to no more than one.
    """
    backed = {key: effect for key, effect in pool.by_key.items() if len(effect.votes) >= 2}
    found: dict[frozenset[str], Opposition] = {}
    for pair in nominated:
        one, other = backed.get(pair.first), backed.get(pair.second)
        if not one or not other or round(one.probability + other.probability, 9) <= 1:
            continue
        if one.hypothesis_id == other.hypothesis_id and one.direction != other.direction:
            found.setdefault(frozenset((one.key, other.key)), pair)
    return list(found.values())


def _nominated(picture: Picture) -> list[Opposition]:
    """A pair stays nominated, so that a reviewer who overlooks it does not resolve it."""
    critiques = (each.critique for each in picture.iterations if each.critique)
    return [pair for critique in critiques for pair in critique.oppositions]


def _ranking_flips(picture: Picture) -> int | None:
    now, before = picture.iterations[-1].review, Picture(picture.iterations[:-1]).review
    if now and before and now.ranking and before.ranking:
        return flips(before.ranking, now.ranking)
    return None


def planned_iterations(contract: Contract, asked_for: int | None) -> int:
    open_ended = contract.stopping in _OPEN_ENDED
    return asked_for or (MAX_ITERATIONS if open_ended else PLANNED_ITERATIONS[contract.effort])


def next_move(contract: Contract, asked_for: int | None, verdict: Verdict) -> Onward | EndReason:
    """Returns how the loop goes on, or the reason that it ends."""
    if verdict.followed:
        return "go-on"
    planned = planned_iterations(contract, asked_for)
    at_the_last = verdict.iteration >= planned
    if contract.stopping == "diminishing-returns" and verdict.settled:
        return "diminishing-returns"
    if verdict.converged and (at_the_last or contract.stopping not in _OPEN_ENDED):
        return "converged"
    if planned == 1 or verdict.iteration >= MAX_ITERATIONS:
        return "single-pass" if verdict.iteration == 1 else "last-iteration"
    if contract.wrap_up:
        return "wrap-up"
    if at_the_last:
        return "offer-more"
    return "go-on" if verdict.iteration < UNASKED_ITERATIONS else "seek-approval"


def is_full(before: Verdict | None) -> bool:
    """The first iteration is full, and so is one that follows a failed check."""
    return before is None or (before.iteration > 1 and not before.converged)


def what_remains(picture: Picture, ending: Ending) -> list[str]:
    """Lists the work that an unfinished run has left undone. A finished run has none."""
    if not ending.cut_short and ending.reason != "in-progress":
        return []
    phases = {
        "The council's analysis of each hypothesis": picture.pool,
        "The peer review of the analyses": picture.critique,
        "The sensitivity analysis of the assumptions": picture.sensitivity,
    }
    left = [phase for phase, result in phases.items() if result is None]
    if picture.unattacked:
        left.append(f"The adversary's attack on {', '.join(picture.unattacked)}")
    first, last = max(len(picture.pools), 1) + 1, ending.planned
    if picture.score and picture.score.converged and ending.cut_short:
        return left
    if first <= last:
        which = f"Iteration {first}" if first == last else f"Iterations {first} to {last}"
        left.append(f"{which}, to check that the picture holds")
    elif picture.score and picture.score.failures:
        left.append("A further iteration, since the picture has not converged")
    return left


def insights(picture: Picture, thresholds: Thresholds) -> list[Insight]:
    """Returns the stable and the fragile effects, the weightiest first.

    An effect that is not fragile is left out while it is new or still moving.
    """
    if (pool := picture.pool) is None:
        return []
    earlier = picture.pools[-2:-1]
    before = {effect.key: effect.probability for each in earlier for effect in each.effects}
    tested = picture.sensitivity.assumptions if picture.sensitivity else []
    found = []
    for effect in pool.effects:
        tests = [each for each in tested if each.assumption_id in effect.assumptions]
        high = [each.assumption_id for each in tests if each.sensitivity == "HIGH"]
        wide, lacks_majority = effect.spread > WIDE_RANGE, len(effect.votes) < pool.majority
        voted_again = effect.key in before and not effect.carried
        moved = distance(effect.probability, before[effect.key]) if voted_again else None
        steady = not earlier if moved is None else moved < thresholds.move or moved == 0
        fragile = bool(high) or wide or lacks_majority
        if fragile or steady:
            found.append(
                Insight(
                    effect=effect,
                    kind="fragile" if fragile else "stable",
                    shift=moved,
                    high_assumptions=high,
                    wide_range=wide,
                    lacks_majority=lacks_majority,
                    boundary=next((each.boundary for each in tests if each.boundary), ""),
                )
            )
    return found
