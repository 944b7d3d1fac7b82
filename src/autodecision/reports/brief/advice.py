"""The recommendation, and the steps that follow from it."""

from autodecision.reports.brief.page_one import why_not_higher
from autodecision.reports.brief.phrases import bullets_or, cell, claim, entry, option, sentences
from autodecision.reports.outline import Block, Grid, Prose, Section, labelled
from autodecision.schemas.brief import Brief, EffectForecast


def recommendation(brief: Brief) -> Section:
    advice, confidence = brief.recommendation, brief.confidence
    say = brief.say
    review = say("Review on {date} in any case", date=brief.review_date)
    blocks: list[Block] = [
        Prose(entry("Action", advice.action)),
        Prose(labelled("Confidence", confidence.level)),
        Prose(
            entry("Confidence reasoning", sentences(confidence.reasoning, why_not_higher(brief)))
        ),
        *_labelled_list("Depends on", [each.text for each in brief.load_bearing]),
        *_labelled_list("Monitor", advice.monitor),
        Prose(entry("Pre-mortem", advice.pre_mortem, say("None was written."))),
        Prose(entry("Review trigger", sentences(advice.review_trigger, review))),
    ]
    if brief.circumstances.mode == "quick" and advice.timeline:
        blocks.append(Section("First Steps", [_steps(brief)]))
    if brief.forecasts:
        lead = Prose(
            say("These will show how good this analysis was. Each presupposes its hypothesis.")
        )
        lines = [_forecast(brief, each) for each in brief.forecasts]
        blocks.append(Section("Forecasts", [lead, bullets_or(lines, "")]))
    if brief.run_notes:
        blocks.append(Section("About This Run", [bullets_or(brief.run_notes, "")]))
    return Section("Recommendation", blocks)


def decision_timeline(brief: Brief) -> Section:
    table = _steps(brief)
    unwritten = [] if table.rows else [Prose(brief.say("No timeline was written."))]
    return Section("Appendix A: Decision Timeline", [table, *unwritten])


def _steps(brief: Brief) -> Grid:
    say = brief.say
    rows = [[cell(text) for _, text in step] for step in brief.recommendation.timeline]
    for limit in brief.kill_criteria:
        turn = limit.winner and say(
            "Whether to turn to {option}", option=option(brief, limit.winner)
        )
        texts = [say("Throughout"), say("Watch this boundary"), "", turn or "", limit.text]
        rows.append(list(map(cell, texts)))
    return Grid(["When", "Action", "Depends On", "Decision Point", "Kill Criteria"], rows)


def _labelled_list(label: str, items: list[str]) -> list[Block]:
    if not items:
        return [Prose(entry(label, "", "Nothing was named."))]
    return [Prose(labelled(label)), bullets_or(items, "")]


def _forecast(brief: Brief, forecast: EffectForecast) -> str:
    effect = next(each for each in brief.effects if each.key == forecast.id)
    due = brief.say("by {date}", date=forecast.settles_on)
    return f"{forecast.hypothesis_id}, {due}: {claim(brief, effect)}."
