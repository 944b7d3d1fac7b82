"""The most confidence that a run supports. A stable map is not yet a right one."""

from collections.abc import Iterator

from autodecision.analysis.brief.tags import COMPUTED, percent
from autodecision.schemas.brief import Brief, Confidence
from autodecision.schemas.evidence import Evidence
from autodecision.schemas.loop.scrutiny import Level
from autodecision.schemas.runs import Thresholds

_LEVELS: tuple[Level, ...] = ("LOW", "MEDIUM", "HIGH")
_BEST_IN_DRAWS = 0.8
_MOST_CONTRADICTIONS = 1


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
    lesser = [
        *map(brief.say, [*_loop_limits(brief, thresholds, lost_seats), *_support_limits(brief)])
    ]
    lesser += _model_limits(brief)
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
    if len(brief.leaders) > 1:
        yield "the rankings end in a tie"
    elif score and score.same_leader is False:
        yield "the leader changed in the last iteration"
    # A lenient judge lets the loop end sooner. It does not make the result any surer.
    if score and score.contradictions > min(thresholds.contradictions, _MOST_CONTRADICTIONS):
        pairs = "one pair" if score.contradictions == 1 else f"{score.contradictions} pairs"
        yield f"{pairs} of effects contradict each other"


def _support_limits(brief: Brief) -> Iterator[str]:
    chosen = brief.recommendation.hypothesis_id
    if chosen and chosen not in brief.leaders:
        yield "the recommendation is not the council's first choice"
    verified = {fact.tag for fact in brief.facts if fact.verified}
    if any(a.sensitivity == "HIGH" and verified.isdisjoint(a.sources) for a in brief.assumptions):
        yield "a highly sensitive assumption has no source"
    if brief.circumstances.mode != "quick" and not any(a.sensitivity for a in brief.assumptions):
        yield "no assumption was tested"


def _model_limits(brief: Brief) -> Iterator[str]:
    chosen, say = brief.recommendation.hypothesis_id, brief.say
    if chosen and (evaluation := brief.evaluation):
        option = evaluation.options.get(chosen)
        if option is None:
            yield say("the decision model has no value for {option}", option=chosen)
        elif option.p_best < _BEST_IN_DRAWS - 1e-9:
            chance = f"{percent(option.p_best)} [{COMPUTED}]"
            yield say(
                "the decision model gives {option} only a {percent} chance of being best",
                option=chosen,
                percent=chance,
            )
