"""The hypotheses of an iteration: the planner's for the first, then with what seats added."""

from collections.abc import Collection, Sequence

from autodecision.analysis.council.vocabulary import Vocabulary, as_id
from autodecision.schemas.loop.effects import Pool, PooledEffect
from autodecision.schemas.loop.hypotheses import (
    Assumption,
    Hypothesis,
    HypothesisOrigin,
    KnownEffect,
    Slate,
)
from autodecision.schemas.loop.replies import Baseline, HypothesesReply

MOST_PLANNED = 5
MOST_JOINING = 2
MOST_HYPOTHESES = 10
_VOTED_OF_A_CONTENDER, _VOTED_OF_THE_REST = (5, 2), (2, 0)
"""How many effects, and how many consequences, of a hypothesis are put to a vote."""

_UNPLANNED = Baseline(title="", description="", assumptions=[], expected_effects=[])


def option_labels(options: Sequence[str]) -> dict[str, str]:
    """Returns the pinned options, by the labels under which the planner sees them."""
    return {f"OPTION-{n}": option for n, option in enumerate(dict.fromkeys(options), start=1)}


def first_slate(reply: HypothesesReply, options: Sequence[str], tags: Collection[str]) -> Slate:
    """Builds the first hypotheses. Every pinned option is among them."""
    pinned, planned = option_labels(options), _Planned(tags)
    idle = {each.title or "Do nothing": each for each in reply.doing_nothing[:1]}
    titles = Vocabulary([*pinned.items(), *(("IDLE", title) for title in idle)])
    places = MOST_PLANNED - len(idle)
    for_pinned: dict[str, Baseline] = {}
    own: dict[str, Baseline] = {}
    for course in (reply.first_course, reply.second_course, *reply.further_courses):
        label = course.option if course.option in pinned else ""
        name = titles.enter("" if label in for_pinned else label, _title(course))
        if name and name in pinned and name not in for_pinned:
            for_pinned[name] = course
        elif name and name not in (*pinned, *own, "IDLE") and len(pinned | own) < places:
            own[name] = course
        else:
            planned.dropped += 1
    for label, option in pinned.items():
        planned.add(for_pinned.get(label, _UNPLANNED), option, "pinned")
    for each in own.values():
        planned.add(each, _title(each), "planner")
    for title, each in idle.items():
        planned.add(each, title, "doing-nothing")
    return Slate(
        hypotheses=planned.hypotheses,
        assumptions=list(planned.assumptions.values()),
        dropped=planned.dropped,
    )


def next_slate(slate: Slate, pool: Pool, summary: str) -> Slate:
    """Returns the same hypotheses with every id in use so far, and the best-backed proposals."""
    hypotheses = [
        each.model_copy(update={"new": False, "expected_effects": _known_effects(each, pool)})
        for each in slate.hypotheses
    ]
    places_left = max(0, min(MOST_JOINING, MOST_HYPOTHESES - len(hypotheses)))
    for proposal in pool.proposals[:places_left]:
        hypotheses.append(
            Hypothesis(
                hypothesis_id=f"H{len(hypotheses) + 1}",
                title=proposal.title,
                description=proposal.description,
                origin="proposed",
                proposed_by=proposal.personas,
                since=slate.iteration + 1,
                new=True,
            )
        )
    return Slate(
        iteration=slate.iteration + 1,
        hypotheses=hypotheses,
        assumptions=pool.assumptions,
        summary=summary,
    )


def _known_effects(hypothesis: Hypothesis, pool: Pool) -> list[KnownEffect]:
    pooled = [each for each in pool.effects if each.hypothesis_id == hypothesis.hypothesis_id]
    contends = hypothesis.hypothesis_id in pool.contenders
    voted = _to_vote(pooled, *(_VOTED_OF_A_CONTENDER if contends else _VOTED_OF_THE_REST))
    named = [
        KnownEffect(
            effect_id=each.effect_id,
            description=each.description,
            order=each.order,
            offered=each.offered,
            timeframe=each.timeframe,
            cause=each.cause,
            to_vote=each.effect_id in voted,
        )
        for each in pooled
    ]
    taken = {*pool.by_key, *(each.key for each in pool.certainties)}
    idle = [
        each.model_copy(update={"to_vote": False})
        for each in hypothesis.expected_effects
        if f"{hypothesis.hypothesis_id}.{each.effect_id}" not in taken
    ]
    return [*named, *idle]


def _to_vote(effects: Sequence[PooledEffect], most: int, most_following: int) -> list[str]:
    """Chooses by agreement, then size, so that an unlikely disaster is not passed over."""
    ranked = sorted(effects, key=lambda each: (-each.council_agreement, each.size != "large"))
    direct = [each.effect_id for each in ranked if each.order == 1][:most]
    following = [each.effect_id for each in ranked if each.cause in direct]
    return [*direct, *following[:most_following]]


def _title(course: Baseline) -> str:
    return course.title or course.description


class _Planned:
    """Collects the planner's courses, giving out the ids."""

    def __init__(self, tags: Collection[str]) -> None:
        self.hypotheses: list[Hypothesis] = []
        self.assumptions: dict[str, Assumption] = {}
        self.dropped = 0
        self._tags = tags
        self._vocabulary = Vocabulary()

    def add(self, course: Baseline, title: str, origin: HypothesisOrigin) -> None:
        names, effects = Vocabulary(), dict[str, KnownEffect]()
        for each in course.expected_effects:
            if name := names.coin(as_id(each.effect_id), each.description):
                text, horizon = names.texts[name], each.timeframe
                effects.setdefault(
                    name, KnownEffect(effect_id=name, description=text, timeframe=horizon)
                )
            else:
                self.dropped += 1
        self.hypotheses.append(
            Hypothesis(
                hypothesis_id=f"H{len(self.hypotheses) + 1}",
                title=title,
                description=course.description,
                origin=origin,
                assumptions=list(dict.fromkeys(self._assumptions_of(course))),
                expected_effects=list(effects.values()),
            )
        )

    def _assumptions_of(self, course: Baseline) -> list[str]:
        ids = []
        for each in course.assumptions:
            known = self._vocabulary.enter(as_id(each.assumption_id), each.text)
            if known is None:
                self.dropped += 1
                continue
            sources = [tag for tag in dict.fromkeys(each.sources) if tag in self._tags]
            self.assumptions.setdefault(
                known, Assumption(assumption_id=known, text=each.text, sources=sources)
            )
            ids.append(known)
        return ids
