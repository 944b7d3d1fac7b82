"""Writes the brief's first page: the notices, seven bullets and the options."""

from autodecision.analysis.brief.limits import ruled_out
from autodecision.analysis.brief.recommendation import main_effect, widest_range
from autodecision.analysis.brief.tags import COMPUTED, MEASURED, percent, under, without_tags
from autodecision.analysis.brief.wording import OPTION_ID, spelled_out
from autodecision.analysis.text.figures import find_figures
from autodecision.reports.brief import phrases
from autodecision.reports.brief.numbers import limits_and_downside
from autodecision.reports.brief.phrases import cell, counted, entry, sentence, sentences
from autodecision.reports.outline import Block, Bullets, Grid, Notice, Prose, Section, tagged
from autodecision.schemas.brief import Brief, WeighedHypothesis

_LIMITS_SHOWN = 2
_LONGEST_DECISION = 400


def masthead(brief: Brief) -> list[Block]:
    """Returns the notices, then who made the brief, in what time and at what cost."""
    notices: list[Block] = [Notice(tagged(each)) for each in brief.notices]
    if brief.remaining:
        notices.append(Notice(entry("What remains", sentences(*brief.remaining))))
    made = {
        "full": f"Full loop, {counted(brief.iterations, 'iteration')}",
        "medium": "Medium mode, one pass",
        "quick": "Quick mode, one analyst",
    }[brief.circumstances.mode]
    facts = [
        f"{brief.started:%Y-%m-%d}",
        brief.say(made),
        *([f"Tilt: {brief.tilt}"] if brief.tilt != "balanced" else []),
        f"Models: {', '.join(brief.models)}",
    ]
    if not brief.example:
        time = f"Time: {phrases.duration(brief.seconds)}"
        facts.append("Dated back, for a backtest" if brief.backdated else time)
        facts.append(f"Cost: {brief.circumstances.spent}")
    return [*notices, Prose(tagged(under(MEASURED, " · ".join(facts), closing=True)))]


def executive_summary(brief: Brief) -> Section:
    advice, widest = brief.recommendation, widest_range(brief)
    chosen = f"{advice.action.rstrip('.')} ({advice.hypothesis_id})" if brief.recommended else ""
    disagreement = brief.deepest_disagreement or (phrases.hotspot(brief, widest) if widest else "")
    bullets = [
        entry("Decision", shortened(brief.decision, _LONGEST_DECISION)),
        entry("Recommendation", sentences(chosen or advice.action, advice.reasoning)),
        entry(
            "Confidence", sentences(brief.confidence.level, why_not_higher(brief, _LIMITS_SHOWN))
        ),
        entry("Hypotheses explored", _explored(brief)),
        entry("Deepest disagreement", disagreement),
        entry("Dominant risk", brief.dominant_risk),
        entry("Load-bearing assumption", _load_bearing(brief)),
    ]
    blocks: list[Block] = [Bullets(bullets)]
    if advice.dissent:
        blocks.append(Notice(tagged(sentences(*advice.dissent))))
    blocks += [options_table(brief), *limits_and_downside(brief)]
    if brief.find_out_first:
        blocks.append(Prose(entry("Find out first", brief.find_out_first)))
    return Section("Executive Summary", blocks)


def options_table(brief: Brief) -> Grid:
    """Returns the options side by side, the best ranked first."""
    evaluation = brief.evaluation
    upside = ["Expected Value", "Chance of Being Best"] if evaluation else ["Main Gain"]
    rows = []
    for each in sorted(brief.hypotheses, key=lambda h: h.standing.rank if h.standing else 99):
        name = each.hypothesis_id
        gain = option_values(brief, name) if evaluation else [_main(brief, name, "good")]
        texts = [phrases.option(brief, name), _verdict(brief, each), *gain]
        rows.append([cell(text) for text in (*texts, _risks(brief, name))])
    if evaluation and evaluation.goal == "minimize":
        upside[0] += " (Lower Is Better)"
    return Grid(["Option", "Standing", *upside, "Main Risk"], rows)


def why_not_higher(brief: Brief, most: int | None = None) -> str:
    confidence = brief.confidence
    if confidence.level != confidence.cap:
        lowered = brief.say(f"The writer lowered it from {confidence.cap}")
        return lowered if most else sentences(lowered, _cap(brief, most))
    return _cap(brief, most)


def closing_lines(brief: Brief) -> list[str]:
    """Returns the result in a few lines, for a terminal."""
    lines = [
        *brief.notices,
        f"Recommendation: {sentence(brief.recommendation.action)}",
        f"Confidence: {sentences(brief.confidence.level, why_not_higher(brief, _LIMITS_SHOWN))}",
        *brief.recommendation.dissent[:1],
    ]
    if brief.dominant_risk:
        lines.append(f"Dominant risk: {sentence(brief.dominant_risk)}")
    return [shortened(without_tags(_with_titles(brief, line)), _LONGEST_DECISION) for line in lines]


def _with_titles(brief: Brief, line: str) -> str:
    """A terminal has no table in which to look an id up."""
    titles = {each.hypothesis_id: each.title for each in brief.hypotheses}
    for id, title in titles.items():
        line = line.replace(f"{id} ({title})", id)
    return OPTION_ID.sub(
        lambda id: f"“{titles[id[0]].rstrip('.')}”" if id[0] in titles else id[0], line
    )


def shortened(text: str, most: int) -> str:
    """Shortens a text without parting a figure from its scale or its tag."""
    if len(text) <= most:
        return text
    head = text[:most].rpartition(" ")[0] or text[:most]
    reach = len(head)
    for figure in find_figures(text[: most + 80]):
        if figure.start < reach:
            head = text[: max(len(head), figure.end)]
            # The 4 of "4 to 5 million" takes its scale from the next figure.
            if figure.other_value:
                reach = max(reach, figure.end + len(" and ") + 1)
    if (tag_end := text.find("]", len(head), most + 80)) >= 0:
        head = text[: tag_end + 1]
    return head if head == text else f"{head} …"


def _cap(brief: Brief, most: int | None) -> str:
    cap, limits = brief.confidence.cap, brief.confidence.limits[:most]
    if not limits:
        return brief.say("The run meets every condition for HIGH")
    return brief.say(f"It can be {cap} at most, because {{reasons}}", reasons="; ".join(limits))


def _explored(brief: Brief) -> str:
    attacked = sum(each.attacked for each in brief.hypotheses)
    text = f"{len(brief.hypotheses)}, of which the adversary attacked {attacked or 'none'}"
    if brief.unexamined:
        text += f"; {len(brief.unexamined)} more proposed and not examined"
    return brief.say(text)


def _load_bearing(brief: Brief) -> str:
    for each in brief.load_bearing[:1]:
        tags = "".join(f" [{tag}]" for tag in each.sources if f"[{tag}]" not in each.text)
        support = tags if each.sources else f" ({brief.say('no source')})"
        breaks = brief.say("It breaks at: {point}", point=each.boundary) if each.boundary else ""
        return sentences(each.text.rstrip(".") + support, breaks)
    return ""


def _verdict(brief: Brief, hypothesis: WeighedHypothesis) -> str:
    recommended = hypothesis.hypothesis_id == brief.recommendation.hypothesis_id
    return brief.say(phrases.standing(brief, hypothesis) + (", recommended" if recommended else ""))


def _main(brief: Brief, hypothesis_id: str, direction: str) -> str:
    effect = main_effect(brief, hypothesis_id, direction)
    return phrases.claim(brief, effect) if effect else ""


def _risks(brief: Brief, hypothesis_id: str) -> str:
    """Gives the option's main risk, and its own chance of each that is a rival's main risk."""
    worst = [main_effect(brief, each.hypothesis_id, "bad") for each in brief.hypotheses]
    shown = {each.effect_id for each in worst if each}
    own = [e for e in brief.effects if e.hypothesis_id == hypothesis_id and e.direction == "bad"]
    alike = sorted((e for e in own if e.effect_id in shown), key=lambda each: each not in worst)
    return "; ".join(phrases.claim(brief, each) for each in alike)


def option_values(brief: Brief, hypothesis_id: str) -> list[str]:
    """Returns what the decision model expects of an option, and the chance that it is the best."""
    evaluation = brief.evaluation
    if not evaluation or (result := evaluation.options.get(hypothesis_id)) is None:
        return [brief.say("Not valued"), ""]
    expected, low, high = (
        spelled_out(result.shown(each, evaluation.unit)) for each in ("expected", "p10", "p90")
    )
    spread = "" if low == high else phrases.likely(brief, low, high)
    return [
        under(COMPUTED, expected + spread, closing=True),
        brief.say("Ruled out")
        if hypothesis_id in ruled_out(brief.decision_model)
        else f"{percent(result.p_best)} [{COMPUTED}]",
    ]
