"""Counts what the reviewer, the adversary and the sensitivity analysis found."""

import random
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import get_args

from autodecision.analysis.council.rankings import ballot
from autodecision.schemas.loop.effects import Pool, PooledEffect
from autodecision.schemas.loop.hypotheses import Assumption, Slate
from autodecision.schemas.loop.picture import Picture
from autodecision.schemas.loop.replies import (
    AdversaryReply,
    Attack,
    CritiqueReply,
    SensitivityReply,
    VariedAssumption,
)
from autodecision.schemas.loop.scrutiny import (
    Adversary,
    Assessment,
    AssumptionTest,
    Critique,
    EffectShift,
    Level,
    Opposition,
    PeerReview,
    Scenario,
    Sensitivity,
)

_LARGE_SHIFT, _MANY_SHIFTS = 0.2, 3
_NOTABLE_SHIFT = 0.1
_LEVELS: tuple[Level, ...] = get_args(Level)


def anonymous_letters(seats: Sequence[str], seed: int, iteration: int) -> dict[str, str]:
    """Gives each persona a random letter, so that a liking for what comes first favours nobody."""
    # Only `random()` is promised to give the same numbers in every version of Python.
    chance = random.Random(f"{seed} {iteration}")
    shuffled = sorted(sorted(seats), key=lambda _: chance.random())
    return dict(zip(ascii_uppercase, shuffled, strict=False))


def peer_review(reply: CritiqueReply, letters: Mapping[str, str]) -> PeerReview:
    cast = ballot(reply.ranking, letters)
    assessed = {each.analysis: each for each in reply.assessments if each.analysis in letters}
    return PeerReview(
        letters=dict(letters),
        ballot=cast,
        ranking=[letters[letter] for letter in cast.order],
        assessments=[
            Assessment(persona=letters[letter], strength=each.strength, flaw=each.flaw)
            for letter, each in assessed.items()
        ],
    )


def critique(reply: CritiqueReply, pool: Pool, tags: Collection[str]) -> Critique:
    """Keeps what names a pooled effect and, for a certainty, one of the verified `tags`."""
    keys = {effect.key for effect in pool.effects}
    pairs = [each for each in reply.opposed_effects if {each.first, each.second} <= keys]
    groups = [[key for key in dict.fromkeys(g.effects) if key in keys] for g in reply.same_effects]
    same = [group for group in groups if len(group) > 1]
    certain = {
        e.effect: e.source for e in reply.certain_effects if e.effect in keys and e.source in tags
    }
    written = len(reply.opposed_effects) + len(groups) + len(reply.certain_effects)
    return Critique(
        flaws=[each for each in dict.fromkeys(reply.flaws) if each],
        blind_spots=[each for each in dict.fromkeys(reply.blind_spots) if each],
        key_disagreement=reply.key_disagreement,
        oppositions=[Opposition(first=each.first, second=each.second) for each in pairs],
        same_effects=same,
        certain_effects=certain,
        iteration=pool.iteration,
        dropped=written - len(pairs) - len(same) - len(certain),
    )


def attack(reply: AdversaryReply, targets: Collection[str]) -> Adversary:
    """A hypothesis counts as attacked only if a scenario against it says something."""
    worst = _scenarios("worst_case", reply.worst_cases, targets)
    swans = _scenarios("black_swan", reply.black_swans, targets)
    actors = _scenarios("irrational_actor", reply.irrational_actors, targets)
    kept = [*worst, *swans, *actors]
    written = len(reply.worst_cases) + len(reply.black_swans) + len(reply.irrational_actors)
    return Adversary(
        attacked=list(dict.fromkeys(each.hypothesis_id for each in kept)),
        worst_cases=worst,
        black_swans=swans,
        irrational_actors=actors,
        dropped=written - len(kept),
    )


def _scenarios(kind: str, attacks: Sequence[Attack], targets: Collection[str]) -> list[Scenario]:
    scenarios, numbers = [], Counter[str]()
    for each in attacks:
        if each.hypothesis in targets and (each.title or each.description):
            numbers[each.hypothesis] += 1
            scenarios.append(
                Scenario(
                    scenario_id=f"{each.hypothesis.lower()}_{kind}_{numbers[each.hypothesis]}",
                    hypothesis_id=each.hypothesis,
                    title=each.title or each.description,
                    description=each.description,
                    early_sign=each.early_sign,
                    probability=each.probability / 100,
                    severity=each.severity,
                    settings={setting.input: setting.value for setting in each.settings},
                )
            )
    return scenarios


@dataclass(frozen=True)
class KeyAssumption:
    assumption: Assumption
    effects: list[str]
    """The keys of the effects that rest on it."""
    test: AssumptionTest | None = None


def distance(one: float, other: float) -> float:
    """Returns the difference, rounded so that 0.4 is exactly 0.1 from 0.3."""
    return round(abs(one - other), 9)


def assumptions_by_weight(slate: Slate, pool: Pool | None) -> list[KeyAssumption]:
    """Returns the assumptions in use: a leader's first, then those that carry the most."""
    resting: dict[str, list[PooledEffect]] = {
        each: [] for hypothesis in slate.hypotheses for each in hypothesis.assumptions
    }
    for effect in pool.effects if pool else ():
        for each in effect.assumptions:
            resting.setdefault(each, []).append(effect)
    leaders = pool.leaders if pool else []
    stated = {each for leader in leaders for each in slate.by_id[leader].assumptions}
    used = [each for each in (pool or slate).assumptions if each.assumption_id in resting]

    def load(assumption: Assumption) -> tuple[bool, float]:
        effects = resting[assumption.assumption_id]
        bears_leader = any(effect.hypothesis_id in leaders for effect in effects)
        return bears_leader or assumption.assumption_id in stated, sum(e.weight for e in effects)

    return [
        KeyAssumption(each, [effect.key for effect in resting[each.assumption_id]])
        for each in sorted(used, key=load, reverse=True)
    ]


def key_assumptions(picture: Picture) -> list[KeyAssumption]:
    """Ranks the tested assumptions by their sensitivity, then the rest by their load."""
    tested = picture.sensitivity.assumptions if picture.sensitivity else []
    used = {
        each.assumption.assumption_id: each
        for each in assumptions_by_weight(picture.slate, picture.pool)
    }
    known, ranked = picture.assumptions, []
    for test in tested:
        found = used.pop(test.assumption_id, None)
        ranked.append(
            KeyAssumption(known[test.assumption_id], found.effects if found else [], test)
        )
    return [*ranked, *used.values()]


def sensitivity(
    reply: SensitivityReply, pool: Pool, ruled_out: Collection[str] = ()
) -> Sensitivity:
    known = {each.assumption_id for each in pool.assumptions}
    probabilities = {effect.key: effect.probability for effect in pool.effects}
    tests: dict[str, AssumptionTest] = {}
    dropped = 0
    for varied in reply.assumptions:
        if varied.assumption in known and varied.assumption not in tests:
            tests[varied.assumption] = test = _test(varied, pool, probabilities, ruled_out)
            dropped += len(varied.shifts) - len(test.shifts)
        else:
            dropped += 1
    ranked = sorted(
        tests.values(),
        key=lambda t: (
            _LEVELS.index(t.sensitivity),
            not t.flips_leader,
            _LEVELS.index(t.fragility),
        ),
    )
    return Sensitivity(assumptions=ranked, passed_over=pool.passed_over(ruled_out), dropped=dropped)


def _test(
    varied: VariedAssumption, pool: Pool, now: Mapping[str, float], ruled_out: Collection[str]
) -> AssumptionTest:
    if_false = {each.effect: each.probability_if_false / 100 for each in varied.shifts}
    shifts = [
        EffectShift(effect=key, probability=now[key], probability_if_false=probability)
        for key, probability in if_false.items()
        if key in now
    ]
    named = any(each.hypothesis_id == varied.best_if_false for each in pool.standings)
    flips = named and varied.best_if_false not in pool.leaders_without(ruled_out)
    return AssumptionTest(
        assumption_id=varied.assumption,
        sensitivity=_level(flips, shifts),
        fragility=varied.fragility,
        boundary=varied.boundary,
        leader_if_false=varied.best_if_false if named else None,
        flips_leader=flips,
        shifts=shifts,
        supported_by=varied.supported_by if "supported_by" in varied.model_fields_set else None,
    )


def _level(flips_leader: bool, shifts: Sequence[EffectShift]) -> Level:
    moves = [distance(each.probability, each.probability_if_false) for each in shifts]
    if flips_leader or sum(move > _LARGE_SHIFT for move in moves) >= _MANY_SHIFTS:
        return "HIGH"
    return "MEDIUM" if any(move > _NOTABLE_SHIFT for move in moves) else "LOW"
