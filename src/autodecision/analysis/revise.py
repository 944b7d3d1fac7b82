"""Works out where a revision starts, and what it moved."""

import re
from collections.abc import Iterator, Mapping

from autodecision.analysis.brief.limits import ruled_out
from autodecision.analysis.brief.tags import percent, without_tags
from autodecision.analysis.council.vocabulary import Vocabulary
from autodecision.schemas.amounts import amount
from autodecision.schemas.brief import Brief
from autodecision.schemas.loop.effects import PooledEffect
from autodecision.schemas.loop.hypotheses import Slate
from autodecision.schemas.revise import (
    Change,
    ChangeKind,
    Movement,
    RestartPoint,
    Revise,
    RevisionDiff,
    RevisionTerms,
)

_CUES: dict[ChangeKind, re.Pattern[str]] = {
    "option": re.compile(
        r"(?:(?:add|new|another|an?|the)\s+)*(?:option|hypothesis|alternative)\s*:\s*(?P<rest>.+)",
        re.IGNORECASE | re.DOTALL,
    ),
    "data": re.compile(r"(?P<rest>new (?:data|evidence|facts?)\b.+)", re.IGNORECASE | re.DOTALL),
    "assumption": re.compile(r"(?P<rest>(?:assum|suppos)\w+\b.+)", re.IGNORECASE | re.DOTALL),
}


def change_in(request: Revise) -> Change | None:
    """Returns the change, of the kind stated, else told by its first words, else by the flags."""
    if not request.change:
        return None
    for kind, cue in _CUES.items():
        if request.change_kind in (None, kind) and (found := cue.fullmatch(request.change)):
            return Change(text=found["rest"], kind=kind)
    flagged = request.pins or request.tilt or request.context or request.decision_model
    return Change(
        text=request.change, kind=request.change_kind or ("assumption" if flagged else None)
    )


def restart_point(kind: ChangeKind | None, terms: RevisionTerms) -> RestartPoint:
    if terms.has_documents or kind == "data":
        return "ground"
    return "hypothesize" if kind == "option" or terms.has_new_options else "simulate"


def carried_slate(first: Slate, last: Slate) -> Slate:
    """Returns the planner's hypotheses and those that seats added, reset for a first iteration."""
    joined = [
        each.model_copy(update={"since": 1, "new": False, "expected_effects": []})
        for each in last.hypotheses[len(first.hypotheses) :]
    ]
    return first.model_copy(update={"hypotheses": [*first.hypotheses, *joined]})


def revision_diff(
    before: Brief, after: Brief, changes: list[str], restart: RestartPoint, least_move: float
) -> RevisionDiff:
    was, now = _courses(before, after)
    pairs = list(_paired_effects(before, after, was, now))
    moved = sorted(
        (pair for pair in pairs if not (pair[1] and pair[2]) or _shift(*pair[1:]) > least_move),
        key=lambda pair: (not (pair[1] and pair[2]), -_shift(*pair[1:])),
    )
    old, new = before.recommendation.hypothesis_id, after.recommendation.hypothesis_id
    known = {fact.claim for fact in before.facts}
    return RevisionDiff(
        parent=before.run,
        changes=changes,
        restart=restart,
        held=was[old] == now[new] if old and new else None,
        advice=_movements(_advice(before), _advice(after)),
        hypotheses=_movements(_standings(before, was), _standings(after, now)),
        values=_movements(_values(before, was), _values(after, now)),
        effects=[Movement(subject=s, before=_chance(a), after=_chance(b)) for s, a, b in moved],
        steady_effects=len(pairs) - len(moved),
        assumptions=[
            each
            for each in _movements(_sensitivities(before), _sensitivities(after))
            if each.before != each.after
        ],
        new_facts=[
            fact.in_full for fact in after.facts if fact.verified and fact.claim not in known
        ],
    )


def _courses(before: Brief, after: Brief) -> tuple[dict[str, str], dict[str, str]]:
    """Returns each brief's titles by hypothesis id. The same course has the same title in both."""
    was = {each.hypothesis_id: without_tags(each.title) for each in before.hypotheses}
    idle = [each.hypothesis_id for each in before.hypotheses if each.origin == "doing-nothing"]
    known, now = Vocabulary(was.items()), {}
    for each in after.hypotheses:
        title = without_tags(each.title)
        same = idle[0] if idle and each.origin == "doing-nothing" else known.enter("", title)
        now[each.hypothesis_id] = was.get(same or "", title)
    return was, now


def _paired_effects(
    before: Brief, after: Brief, was: Mapping[str, str], now: Mapping[str, str]
) -> Iterator[tuple[str, PooledEffect | None, PooledEffect | None]]:
    """Pairs the effects under the courses that both briefs have, by id or else by text."""
    for course in dict.fromkeys(title for title in now.values() if title in was.values()):
        old = {e.effect_id: e for e in before.effects if was[e.hypothesis_id] == course}
        known = Vocabulary((id, without_tags(each.description)) for id, each in old.items())
        for each in (e for e in after.effects if now[e.hypothesis_id] == course):
            text = without_tags(each.description)
            yield f"{course}: {text}", old.pop(known.enter(each.effect_id, text) or "", None), each
        yield from ((f"{course}: {without_tags(e.description)}", e, None) for e in old.values())


def _shift(old: PooledEffect | None, new: PooledEffect | None) -> float:
    return round(abs((new.probability if new else 0) - (old.probability if old else 0)), 9)


def _chance(effect: PooledEffect | None) -> str | None:
    if effect is None:
        return None
    low, high = map(percent, effect.probability_range)
    return percent(effect.probability) + (f" (range {low[:-1]}–{high})" if effect.spread else "")


def _movements(before: Mapping[str, str], after: Mapping[str, str]) -> list[Movement]:
    return [
        Movement(subject=subject, before=before.get(subject), after=after.get(subject))
        for subject in {**after, **before}
    ]


def _advice(brief: Brief) -> dict[str, str]:
    return {
        "Course": without_tags(brief.recommended.title) if brief.recommended else "None",
        "Action": without_tags(brief.recommendation.action),
        "Confidence": brief.confidence.level,
        "Dominant risk": without_tags(brief.dominant_risk),
    }


def _standings(brief: Brief, titles: Mapping[str, str]) -> dict[str, str]:
    found = {
        each.hypothesis_id: each.standing.status if each.standing else "not weighed"
        for each in brief.hypotheses
    }
    out = ruled_out(brief.decision_model)
    return {titles[name]: "ruled out" if name in out else each for name, each in found.items()}


def _values(brief: Brief, titles: Mapping[str, str]) -> dict[str, str]:
    if (evaluation := brief.evaluation) is None:
        return {}
    return {
        titles[name]: f"{amount(each.expected, evaluation.unit)}, best in {percent(each.p_best)}"
        for name, each in evaluation.options.items()
    }


def _sensitivities(brief: Brief) -> dict[str, str]:
    return {without_tags(a.text): a.sensitivity for a in brief.assumptions if a.sensitivity}
