"""Writes the brief's stable and fragile insights."""

from autodecision.analysis.brief.tags import percent
from autodecision.reports.brief import phrases
from autodecision.reports.brief.numbers import decision_model
from autodecision.reports.brief.phrases import bullets_or, sentences
from autodecision.reports.outline import Section
from autodecision.schemas.brief import Brief
from autodecision.schemas.loop.judge import Insight


def stable_insights(brief: Brief) -> Section:
    lines = [_stable(brief, each) for each in brief.insights if each.kind == "stable"]
    return Section(
        "Stable Insights",
        [bullets_or(lines, brief.say("No effect has yet been shown to be stable."))],
    )


def fragile_insights(brief: Brief) -> Section:
    lines = [each.text for each in brief.boundaries]
    lines += [_fragile(brief, each) for each in brief.insights if each.kind == "fragile"]
    found = bullets_or([phrases.sentence(line) for line in lines], brief.say("None was found."))
    return Section("Fragile Insights", [found, *decision_model(brief)])


def _stable(brief: Brief, insight: Insight) -> str:
    effect = insight.effect
    held = "It has been through one iteration only"
    if insight.shift is not None:
        points = percent(insight.shift)[:-1]
        move = (
            f"moved by {points} point{'s' * (points != '1')}" if insight.shift else "did not move"
        )
        held = f"It {move} in the last iteration"
    named = brief.say(
        "{count} seats named it, and {votes} voted on it",
        count=phrases.agreement(brief, effect),
        votes=len(effect.votes),
    )
    return sentences(
        f"{effect.hypothesis_id}: {phrases.claim(brief, effect)}", named, brief.say(held)
    )


def _fragile(brief: Brief, insight: Insight) -> str:
    effect, texts = insight.effect, {each.assumption_id: each.text for each in brief.assumptions}
    beneath = [texts[a] for a in (*insight.high_assumptions, *effect.assumptions) if a in texts]
    named = f"{len(effect.votes)} of {len(brief.seats)}"
    weaknesses = {
        "it rests on a highly sensitive assumption": bool(insight.high_assumptions),
        "the seats are far apart": insight.wide_range,
        f"only {named} seats voted on it": insight.lacks_majority,
    }
    why, say = ", and ".join(text for text, holds in weaknesses.items() if holds), brief.say
    if insight.boundary:
        breaks = say("It breaks at: {point}", point=insight.boundary)
    elif beneath:
        breaks = say("It breaks if this fails: {assumption}", assumption=beneath[0])
    else:
        breaks = say("No boundary was tested")
    return sentences(
        f"{effect.hypothesis_id}: {phrases.claim(brief, effect)}",
        say(f"Fragile because {why}") if why else "",
        breaks,
    )
