"""The most confidence that a run supports. A stable map is not yet a right one."""

from collections.abc import Iterator
from statistics import median

from autodecision.analysis.brief.recommendation import allowed_leaders
from autodecision.analysis.brief.tags import COMPUTED, percent
from autodecision.analysis.council.judge import WIDE_RANGE
from autodecision.analysis.people.phrases import OfPeople
from autodecision.schemas.brief import Brief, Confidence
from autodecision.schemas.evidence import Evidence
from autodecision.schemas.loop.scrutiny import Level
from autodecision.schemas.model_results import Evaluation
from autodecision.schemas.runs import Thresholds

_LEVELS: tuple[Level, ...] = ("LOW", "MEDIUM", "HIGH")
_BEST_IN_DRAWS = 0.8
_MOST_CONTRADICTIONS = 1
_CLEAR_LEAD = 2 / 3
"""Of the whole council's first choices."""
_LIKELY_ATTACK, _PROBABLE_ATTACK = 0.2, 0.5
_DOWNSIDE_TO_GAIN = 2
"""A normal spread that wins four times in five stays under 1.5, so this marks a fat tail."""


def confidence(
    brief: Brief,
    thresholds: Thresholds,
    *,
    unfit_model: bool,
    lost_seats: bool,
    writer: Level = "HIGH",
) -> Confidence:
    """The cap for this brief's recommendation, or the writer's level where that is lower."""
    grave = list(map(brief.say, _grave_limits(brief, unfit_model)))
    found = [
        *_loop_limits(brief, thresholds, lost_seats),
        *_council_limits(brief),
        *_people_limits(brief),
        *_support_limits(brief),
    ]
    lesser = [*map(brief.say, found), *_model_limits(brief)]
    cap: Level = "LOW" if grave else "MEDIUM" if lesser else "HIGH"
    return Confidence(level=min(cap, writer, key=_LEVELS.index), cap=cap, limits=grave + lesser)


def _grave_limits(brief: Brief, unfit_model: bool) -> Iterator[str]:
    if unfit_model:
        yield "the model is too small to advise"
    if brief.circumstances.ending.cut_short:
        yield "the run was cut short"
    if brief.recommended is None:
        yield "nothing can be recommended"
    if not Evidence(facts=brief.facts).has_sources:
        yield "no fact comes from a search or a document"
    if _severest_attack(brief) >= _PROBABLE_ATTACK:
        yield "a severe attack on the recommendation is as likely as not"
    # As grave as the worst that the model could have shown, or its failing would raise confidence.
    if brief.decision_model and brief.decision_model.status == "failed":
        yield "the decision model failed, so no value or limit was computed"
    elif brief.decision_model and brief.decision_model.unmended:
        yield "the decision model has faults that could not be mended"
    options = brief.evaluation.options if brief.evaluation else {}
    if (option := options.get(brief.recommendation.hypothesis_id or "")) and not option.feasible:
        yield "the recommendation breaks a limit in the decision model"


def _loop_limits(brief: Brief, thresholds: Thresholds, lost_seats: bool) -> Iterator[str]:
    score = brief.convergence[-1] if brief.convergence else None
    if brief.circumstances.mode == "quick":
        yield "one analyst worked alone, with no council and no adversary"
    elif score is None or score.state in ("single-pass", "baseline"):
        yield "convergence was not checked"
    elif not score.converged:
        yield "the council did not converge"
    if lost_seats:
        yield "a seat was lost"
    if len(allowed_leaders(brief)) > 1:
        yield "the rankings end in a tie"
    elif score and score.same_leader is False:
        yield "the leader changed in the last iteration"
    # A lenient judge lets the loop end sooner. It does not make the result any surer.
    if score and score.contradictions > min(thresholds.contradictions, _MOST_CONTRADICTIONS):
        pairs = "one pair" if score.contradictions == 1 else f"{score.contradictions} pairs"
        yield f"{pairs} of effects contradict each other"


def _people_limits(brief: Brief) -> Iterator[str]:
    if not ((view := brief.people) and (chosen := brief.recommendation.hypothesis_id)):
        return
    firsts = [each.ranking[0] for each in view.colleagues if each.ranking]
    if firsts.count(chosen) * 2 < len(firsts):
        yield OfPeople.PREFER
    if view.best_by_people != view.best_by_models:
        yield OfPeople.TURNS


def _council_limits(brief: Brief) -> Iterator[str]:
    chosen = brief.recommended
    if not (chosen and chosen.standing) or brief.circumstances.mode == "quick":
        return
    first, seats = len(chosen.standing.first_choice_of), len(brief.seats)
    if chosen.hypothesis_id in brief.leaders and first < _CLEAR_LEAD * seats - 1e-9:
        yield f"only {first} of {seats} seats put the recommendation first"
    spreads = [
        each.spread
        for each in brief.effects
        if each.hypothesis_id == chosen.hypothesis_id
        and each.order == 1
        and len(each.votes) * 2 > seats
    ]
    if not spreads:
        yield "no effect of the recommendation has the votes of a majority"
    elif median(spreads) > WIDE_RANGE:
        yield "the seats are far apart on the effects of the recommendation"
    if _LIKELY_ATTACK <= _severest_attack(brief) < _PROBABLE_ATTACK:
        yield "a severe attack on the recommendation is not unlikely"


def _severest_attack(brief: Brief) -> float:
    """Returns the chance of the likeliest attack that is severe or breaks a limit."""
    chances = (
        each.probability
        for each in brief.adversary.scenarios
        if each.hypothesis_id == brief.recommendation.hypothesis_id
        and (each.severity == "HIGH" or (each.computed and each.computed.breaches))
    )
    return max(chances, default=0)


def _support_limits(brief: Brief) -> Iterator[str]:
    chosen = brief.recommendation.hypothesis_id
    if chosen and chosen not in brief.leaders:
        yield "the recommendation is not the council's first choice"
    verdicts = brief.decision_model.verdicts if brief.decision_model else []
    if any(each.option == chosen and each.verdict == "unclear" for each in verdicts):
        yield "it is unclear whether the recommendation keeps a hard constraint"
    verified = {fact.tag for fact in brief.facts if fact.verified}
    sensitive = [each for each in brief.assumptions if each.sensitivity == "HIGH"]
    if any(verified.isdisjoint(each.sources) for each in sensitive):
        yield "a highly sensitive assumption has no source"
    elif any(each.fragility == "HIGH" for each in sensitive):
        yield "a highly sensitive assumption could easily prove false"
    if brief.circumstances.mode != "quick" and not any(a.sensitivity for a in brief.assumptions):
        yield "no assumption was tested"


def _model_limits(brief: Brief) -> Iterator[str]:
    chosen, say = brief.recommendation.hypothesis_id, brief.say
    if chosen and (evaluation := brief.evaluation):
        option = evaluation.options.get(chosen)
        if option is None:
            yield say("the decision model has no value for {option}", option=chosen)
            return
        if _has_fat_tail(evaluation, chosen):
            yield say(
                "the worst cases of {option} lose far more than it is expected to gain",
                option=chosen,
            )
        p_leads = evaluation.chance_of_leading(chosen)
        if option.feasible and p_leads < _BEST_IN_DRAWS - 1e-9:
            chance = f"{percent(p_leads)} [{COMPUTED}]"
            yield say(
                "the decision model gives {option} only a {percent} chance of being best",
                option=chosen,
                percent=chance,
            )


def _has_fat_tail(evaluation: Evaluation, chosen: str) -> bool:
    """Compares the option with the feasible rival whose worst cases are the mildest."""
    sign, own = 1 if evaluation.goal == "maximize" else -1, evaluation.options[chosen]
    rivals = [
        (sign * each.tail_mean, sign * each.expected)
        for name, each in evaluation.options.items()
        if name != chosen and each.feasible and each.tail_mean is not None
    ]
    if not rivals or own.tail_mean is None:
        return False
    tail, expected = max(rivals)
    return tail - sign * own.tail_mean > _DOWNSIDE_TO_GAIN * max(0, sign * own.expected - expected)
