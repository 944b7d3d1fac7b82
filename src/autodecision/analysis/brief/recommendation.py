"""What may be recommended, what the data alone recommend, and who disagrees."""

from collections.abc import Iterator

from autodecision.analysis.brief.limits import (
    breaches,
    nearest_to_allowed,
    ruled_out,
)
from autodecision.analysis.brief.tags import COMPUTED, POOLED, percent, under
from autodecision.analysis.brief.wording import spelled_out
from autodecision.schemas.brief import Brief, Recommendation
from autodecision.schemas.loop.effects import PooledEffect
from autodecision.schemas.loop.scrutiny import Scenario
from autodecision.schemas.model_results import ModelResult

SEVERITY = {"HIGH": 9, "MEDIUM": 3, "LOW": 1}
_SIZE = {"large": 9, "medium": 3, "small": 1}
_FEW = 3


def candidates(brief: Brief) -> tuple[str, ...]:
    """The ranked hypotheses that are not ruled out and, but in a quick run, were attacked."""
    quick = brief.circumstances.mode == "quick"
    ranked = [h.standing for h in brief.hypotheses if h.standing and (h.attacked or quick)]
    if all(each.status == "eliminated" for each in ranked):
        return ()
    out = ruled_out(brief.decision_model)
    return tuple(each.hypothesis_id for each in ranked if each.hypothesis_id not in out)


def none_is_allowed(brief: Brief) -> bool:
    out = ruled_out(brief.decision_model)
    return bool(out) and all(each.hypothesis_id in out for each in brief.hypotheses)


def allowed_leaders(brief: Brief) -> list[str]:
    """The best ranked of the hypotheses that are not ruled out: several in a tie."""
    out = ruled_out(brief.decision_model)
    if not set(out) & set(brief.leaders):
        return brief.leaders
    ranks = {
        h.hypothesis_id: h.standing.rank
        for h in brief.hypotheses
        if h.standing and h.hypothesis_id not in out
    }
    return [each for each, rank in ranks.items() if rank == min(ranks.values())]


def by_rankings(brief: Brief) -> Recommendation:
    """The leader, where there is one and it may be recommended."""
    if brief.decision_model and none_is_allowed(brief):
        return no_recommendation(brief, _nearest(brief, brief.decision_model))
    leaders = allowed_leaders(brief)
    if len(leaders) == 1 and leaders[0] in candidates(brief):
        among = "" if leaders == brief.leaders else " among the options that are not ruled out"
        reasoning = (
            f"It leads the pooled rankings{among} [{POOLED}]. No writer has weighed the findings."
        )
        return from_data(brief, leaders[0]).model_copy(update={"reasoning": reasoning})
    if not leaders:
        why = "no council has weighed the hypotheses."
    elif len(leaders) > 1 and candidates(brief):
        why = f"{' and '.join(leaders)} tie in the rankings."
    else:
        why = f"the rankings favour {' and '.join(leaders)}, which the adversary has not attacked."
    return no_recommendation(brief, why)


def _nearest(brief: Brief, result: ModelResult) -> str:
    ranked = sorted(brief.hypotheses, key=lambda each: each.standing.rank if each.standing else 99)
    nearest = nearest_to_allowed(result, [each.hypothesis_id for each in ranked])
    text = brief.say(
        "every option breaks a hard constraint. The nearest is {option}.",
        option=f"{nearest} ({brief.title_of(nearest)})",
    )
    ways = " ".join(each.to_allow for each in breaches(result, nearest) if each.to_allow)
    return f"{text} {brief.say('To allow it: {change}', change=ways)}" if ways else text


def no_recommendation(brief: Brief, why: str) -> Recommendation:
    depends_on = [each.assumption_id for each in brief.assumptions[:_FEW]]
    return Recommendation(hypothesis_id=None, action=f"None: {why}", depends_on=depends_on)


def from_data(brief: Brief, chosen: str) -> Recommendation:
    """A recommendation of `chosen` in the words of earlier phases."""
    hypothesis = next(each for each in brief.hypotheses if each.hypothesis_id == chosen)
    used = {a for e in brief.effects if e.hypothesis_id == chosen for a in e.assumptions}
    used.update(hypothesis.assumptions)
    against = threats(brief, chosen)
    limits = (each.text for each in brief.boundaries if each.loser == chosen)
    return Recommendation(
        hypothesis_id=chosen,
        action=hypothesis.title,
        depends_on=[a.assumption_id for a in brief.assumptions if a.assumption_id in used][:_FEW],
        monitor=[each.early_sign for each in against if each.early_sign][:_FEW],
        pre_mortem=against[0].description if against else "",
        review_trigger=next(limits, ""),
    )


def dissent(brief: Brief, departure: str = "") -> list[str]:
    """Where the rankings or the decision model prefer another option, with the writer's reason."""
    lines = [*_of_the_rankings(brief), *_of_the_model(brief)]
    if lines and brief.recommendation.by_writer:
        reason = departure or brief.recommendation.reasoning
        told = "The writer's reason: {reason}" if reason else "The writer gave no reason."
        lines.append(brief.say(told, reason=reason))
    return lines


def dominant_risk(brief: Brief, chosen: str | None) -> str:
    worst = next(iter(threats(brief, chosen)), None) or main_effect(brief, chosen, "bad")
    if worst is None:
        return ""
    return worst.description if chosen else f"Under {worst.hypothesis_id}: {worst.description}"


def main_effect(brief: Brief, hypothesis: str | None, direction: str) -> PooledEffect | None:
    """The good or the bad effect that weighs most, by size, probability and agreement."""
    effects = (
        each
        for each in brief.effects
        if each.direction == direction and hypothesis in (None, each.hypothesis_id)
    )
    return max(effects, key=lambda each: each.weight * _SIZE[each.size], default=None)


def widest_range(brief: Brief) -> PooledEffect | None:
    widest = max(brief.effects, key=lambda effect: effect.spread, default=None)
    return widest if widest and widest.spread else None


def threats(brief: Brief, chosen: str | None) -> list[Scenario]:
    against = (each for each in brief.adversary.scenarios if chosen in (None, each.hypothesis_id))
    return sorted(against, key=lambda each: -each.probability * SEVERITY[each.severity])


def _of_the_rankings(brief: Brief) -> Iterator[str]:
    chosen, leaders = brief.recommendation.hypothesis_id, allowed_leaders(brief)
    by_writer = brief.recommendation.by_writer
    if chosen and (out := [each for each in brief.leaders if each not in leaders]):
        first = ", ".join(f"{each} ({brief.title_of(each)})" for each in out)
        yield brief.say("The rankings put {leader} first, which is ruled out.", leader=first)
    if chosen and chosen not in leaders:
        first = ", ".join(f"{each} ({brief.title_of(each)})" for each in leaders)
        yield brief.say(
            "The rankings put {leader} first, and the writer recommends {option}."
            if by_writer
            else "The rankings put {leader} first, and this brief recommends {option}.",
            leader=first,
            option=chosen,
        )
    elif chosen and by_writer and len(leaders) > 1:
        yield brief.say(
            f"{' and '.join(leaders)} tie in the rankings, and the writer chose {chosen}."
        )


def _of_the_model(brief: Brief) -> Iterator[str]:
    evaluation = brief.evaluation
    chosen = brief.recommendation.hypothesis_id or next(iter(allowed_leaders(brief)), None)
    if not (evaluation and evaluation.best) or chosen in (None, *evaluation.leading):
        return
    best, own = evaluation.options[evaluation.best], evaluation.options.get(chosen or "")
    rival = "against {value} for {option}," if own else "and has none for {option},"
    why = brief.say(
        "it expects a value of {top} " + rival + " and finds {best} best in {share} of its cases",
        top=best.shown(unit=evaluation.unit),
        value=own.shown(unit=evaluation.unit) if own else "",
        option=chosen,
        best=evaluation.best,
        share=percent(best.p_best),
    )
    preferred = f"{evaluation.best} ({brief.title_of(evaluation.best)})"
    lead = brief.say("The decision model prefers {option}", option=preferred)
    yield f"{lead}: {under(COMPUTED, spelled_out(why), closing=True)}."
