"""What may be recommended, what the data alone recommend, and who disagrees."""

from collections.abc import Iterator

from autodecision.analysis.brief.tags import COMPUTED, POOLED, percent, under
from autodecision.analysis.brief.wording import spelled_out
from autodecision.schemas.brief import Brief, Recommendation
from autodecision.schemas.loop.effects import PooledEffect
from autodecision.schemas.loop.scrutiny import Scenario

SEVERITY = {"HIGH": 9, "MEDIUM": 3, "LOW": 1}
_SIZE = {"large": 9, "medium": 3, "small": 1}
_FEW = 3


def candidates(brief: Brief) -> tuple[str, ...]:
    """The ranked hypotheses that were attacked. A quick run has no adversary, and says so."""
    quick = brief.circumstances.mode == "quick"
    ranked = [h.standing for h in brief.hypotheses if h.standing and (h.attacked or quick)]
    if all(each.status == "eliminated" for each in ranked):
        return ()
    return tuple(each.hypothesis_id for each in ranked)


def by_rankings(brief: Brief) -> Recommendation:
    """The leader, where there is one and it may be recommended."""
    leaders = brief.leaders
    if len(leaders) == 1 and leaders[0] in candidates(brief):
        reasoning = f"It leads the pooled rankings [{POOLED}]. No writer has weighed the findings."
        return from_data(brief, leaders[0]).model_copy(update={"reasoning": reasoning})
    if not leaders:
        why = "no council has weighed the hypotheses."
    elif len(leaders) > 1 and candidates(brief):
        why = f"{' and '.join(leaders)} tie in the rankings."
    else:
        why = f"the rankings favour {' and '.join(leaders)}, which the adversary has not attacked."
    return no_recommendation(brief, why)


def no_recommendation(brief: Brief, why: str) -> Recommendation:
    depends_on = [each.assumption_id for each in brief.assumptions[:_FEW]]
    return Recommendation(hypothesis_id=None, action=f"None: {why}", depends_on=depends_on)


def from_data(brief: Brief, chosen: str) -> Recommendation:
    """A recommendation of `chosen` in the words of earlier phases."""
    hypothesis = next(each for each in brief.hypotheses if each.hypothesis_id == chosen)
    used = {a for e in brief.effects if e.hypothesis_id == chosen for a in e.assumptions}
    used.update(hypothesis.assumptions)
    threats = _threats(brief, chosen)
    limits = (each.text for each in brief.boundaries if each.loser == chosen)
    return Recommendation(
        hypothesis_id=chosen,
        action=hypothesis.title,
        depends_on=[a.assumption_id for a in brief.assumptions if a.assumption_id in used][:_FEW],
        monitor=[each.early_sign for each in threats if each.early_sign][:_FEW],
        pre_mortem=threats[0].description if threats else "",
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
    worst = next(iter(_threats(brief, chosen)), None) or main_effect(brief, chosen, "bad")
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


def _threats(brief: Brief, chosen: str | None) -> list[Scenario]:
    against = (each for each in brief.adversary.scenarios if chosen in (None, each.hypothesis_id))
    return sorted(against, key=lambda each: -each.probability * SEVERITY[each.severity])


def _of_the_rankings(brief: Brief) -> Iterator[str]:
    chosen, leaders = brief.recommendation.hypothesis_id, brief.leaders
    if chosen and chosen not in leaders:
        first = ", ".join(f"{each} ({brief.title_of(each)})" for each in leaders)
        yield brief.say(
            "The rankings put {leader} first, and the writer recommends {option}.",
            leader=first,
            option=chosen,
        )
    elif chosen and len(leaders) > 1:
        yield brief.say(
            f"{' and '.join(leaders)} tie in the rankings, and the writer chose {chosen}."
        )


def _of_the_model(brief: Brief) -> Iterator[str]:
    evaluation = brief.evaluation
    chosen = brief.recommendation.hypothesis_id or next(iter(brief.leaders), None)
    if not (evaluation and evaluation.best) or chosen in (None, evaluation.best, *evaluation.tied):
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
