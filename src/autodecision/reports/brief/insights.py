"""Writes the brief's stable and fragile insights, and its section on the decision model."""

from autodecision.analysis.brief.boundaries import input_label
from autodecision.analysis.brief.tags import COMPUTED, MEASURED, percent, under
from autodecision.analysis.brief.wording import spelled_out
from autodecision.reports.brief import phrases
from autodecision.reports.brief.phrases import listed, sentences
from autodecision.reports.outline import Block, Grid, Phrase, Prose, Section, tagged
from autodecision.schemas.amounts import amount
from autodecision.schemas.brief import Brief
from autodecision.schemas.decision_model import DecisionModel, Evaluation
from autodecision.schemas.loop.judge import Insight

_QUALITATIVE = "There is no decision model, so the sensitivity is qualitative alone."
_INPUTS_SHOWN = 12


def stable_insights(brief: Brief) -> Section:
    lines = [_stable(brief, each) for each in brief.insights if each.kind == "stable"]
    return Section(
        "Stable Insights", [listed(lines, brief.say("No effect has yet been shown to be stable."))]
    )


def fragile_insights(brief: Brief) -> Section:
    lines = [each.text for each in brief.boundaries]
    lines += [_fragile(brief, each) for each in brief.insights if each.kind == "fragile"]
    found = listed([phrases.sentence(line) for line in lines], brief.say("None was found."))
    return Section("Fragile Insights", [found, *_decision_model(brief)])


def _stable(brief: Brief, insight: Insight) -> str:
    effect = insight.effect
    held = "It has been through one iteration only"
    if insight.shift is not None:
        move = f"moved by {percent(insight.shift)[:-1]} points" if insight.shift else "did not move"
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


def _decision_model(brief: Brief) -> list[Block]:
    result, say = brief.decision_model, brief.say
    if result is None:
        return [Prose(say(_QUALITATIVE))]
    if not (result.model and result.evaluation):
        failed = "Its draft could not be evaluated" if result.status == "failed" else ""
        text = sentences(*map(say, (_QUALITATIVE, failed, spelled_out(result.reason))))
        return [Prose(tagged(under(MEASURED, text)))]
    model, evaluation = result.model, result.evaluation
    method = "exactly" if evaluation.method == "exact" else "from {number} draws"
    lead = sentences(
        model.name,
        say(f"Code evaluated it {method}", number=f"{evaluation.draws or 0:,}"),
        say("“Likely” spans the 10th to the 90th percentile"),
        say("Knowing every input would be worth {sum}", sum=amount(evaluation.evpi, model.unit)),
        say(f"It has no value for {', '.join(result.unvalued)}") if result.unvalued else "",
    )
    by_worth = sorted(evaluation.inputs, key=lambda name: -evaluation.inputs[name].evppi)
    rows = [_input(brief, model, evaluation, name) for name in by_worth[:_INPUTS_SHOWN]]
    blocks: list[Block] = [
        Prose(_computed(lead)),
        Grid(["Input", "Value", "From", "Worth of Knowing It"], rows),
        Prose(f"{say('To try other values')}: autodecision evaluate {brief.run} --set NAME=VALUE"),
    ]
    return [Section("Decision Model", blocks)]


def _input(brief: Brief, model: DecisionModel, evaluation: Evaluation, name: str) -> list[Phrase]:
    found, given, unit = evaluation.inputs[name], model.inputs[name], model.input_unit(name)
    value = amount(found.base, unit)
    if given.bernoulli is not None:
        value = brief.say("{percent} chance", percent=value)
    elif given.value is None:
        value += phrases.likely(brief, amount(found.low, unit), amount(found.high, unit))
    origin: Phrase = brief.say("Set in the model")
    if any(each.tag == given.source for each in brief.references):
        origin = tagged(f"[{given.source}]")
    elif brief.decision_model and (seats := brief.decision_model.estimates.get(name)):
        origin = brief.say(f"Estimates of {phrases.counted(len(seats), 'seat')}")
    worth = amount(found.evppi, model.unit)
    return [_computed(input_label(model, name)), _computed(value), origin, _computed(worth)]


def _computed(text: str) -> Phrase:
    return tagged(under(COMPUTED, spelled_out(text)))
