"""The charts of a brief. Each function gives none where the brief lacks the data."""

from autodecision.analysis.brief.boundaries import input_label
from autodecision.analysis.brief.limits import ruled_out
from autodecision.analysis.brief.tags import COMPUTED, MEASURED, POOLED, percent, without_tags
from autodecision.analysis.brief.wording import spelled_out
from autodecision.reports.brief import phrases
from autodecision.reports.charts.kinds import RangeChart, RangeRow
from autodecision.reports.outline import tagged
from autodecision.reports.palette import Ink
from autodecision.schemas.amounts import SHARE, amount
from autodecision.schemas.brief import Brief
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.model_results import Evaluation, InputResult, OptionResult

_MOST_INPUTS = 8


def outcome_charts(brief: Brief) -> list[RangeChart]:
    if (found := brief.evaluation) is None:
        return []
    unit, lower_is_better = spelled_out(found.unit), found.goal == "minimize"
    barred, sign = set(ruled_out(brief.decision_model)), 1 if lower_is_better else -1

    def row(name: str, each: OptionResult) -> RangeRow:
        middle = "expected" if each.has_mean else "p50"
        notes = [f"{'Expected' if each.has_mean else 'Median'} {each.shown(middle, unit)}"]
        ink: Ink = "accent" if name == brief.recommendation.hypothesis_id else "neutral"
        if name in barred:
            notes, ink = ["Ruled out: it breaks a limit", *notes], "rule"
        elif _ranks_allowed_options(brief, found) and len(found.options.keys() - barred) > 1:
            notes.append(f"best in {found.shown_chance(each.p_best)} of cases")
        label = without_tags(phrases.option(brief, name))
        return RangeRow(label, " · ".join(notes), (each.p10, each.p90), each.expected, ink=ink)

    order = sorted(found.options, key=lambda n: (n in barred, sign * found.options[n].expected))
    has_means = all(each.has_mean for each in found.options.values())
    mark = "the expected value" if has_means else "the expected value or the median"
    caption = phrases.sentences(
        spelled_out(found.name) + (f" ({unit})" if unit else ""),
        "Lower is better" if lower_is_better else "",
        f"A bar spans the 10th to the 90th percentile; its mark is {mark} [{COMPUTED}]",
    )
    rows = [row(name, found.options[name]) for name in order]
    return [RangeChart("Each option's range of outcomes", tagged(caption), rows, unit, 0)]


def limit_charts(brief: Brief) -> list[RangeChart]:
    """Returns a chart for each measure with a limit: every option at its worst period."""
    model, found = brief.decision_model and brief.decision_model.model, brief.evaluation
    if not (model and found):
        return []
    charts = []
    for name, measure in model.measures.items():
        results = {n: o.measures[name] for n, o in found.options.items() if name in o.measures}
        if not (measure.has_limit and results):
            continue
        unit, rows = spelled_out(measure.unit), []
        limits = {each.limit for each in results.values()}
        # With two sides, or a limit that moves, the options may be held to different values.
        line = limits.pop() if len(limits) == 1 else None
        for option, each in results.items():
            when = f" in {model.period_label(each.worst_period)}" if each.worst_period else ""
            breach = "Too risky" if each.too_risky else "Breaks the limit"
            own_limit = each.limit if line is None else None
            notes = [
                "Within the limit" if each.met else breach,
                each.shown("expected" if each.has_mean else "p50", unit) + when,
                f"limit {amount(own_limit, unit)}" if own_limit is not None else "",
                f"{found.shown_chance(each.p_breach)} chance of a breach" if each.p_breach else "",
            ]
            label, note = (
                without_tags(phrases.option(brief, option)),
                " · ".join(filter(None, notes)),
            )
            ink: Ink = "neutral" if each.met else "harm"
            rows.append(RangeRow(label, note, (each.p10, each.p90), each.expected, ink=ink))
        caption = phrases.sentences(
            "" if line is None else f"The red line is the limit, {amount(line, unit)}",
            f"A bar spans the 10th to the 90th percentile, around the value named [{COMPUTED}]",
        )
        title = f"Limit: {without_tags(model.measure_label(name))}"
        charts.append(RangeChart(title, tagged(caption), rows, unit, line, baseline_ink="harm"))
    return charts


def _ranks_allowed_options(brief: Brief, found: Evaluation) -> bool:
    """Says whether there is a best option, and no ruled-out one took part in the ranking."""
    ranked = {name for name, each in found.options.items() if each.feasible}
    return found.best is not None and not ranked & set(ruled_out(brief.decision_model))


def tornado_charts(brief: Brief, most: int = _MOST_INPUTS) -> list[RangeChart]:
    model, found = brief.decision_model and brief.decision_model.model, brief.evaluation
    if not (model and found and _ranks_allowed_options(brief, found)):
        return []
    swings = {
        name: abs(each.lead_at_high - each.lead_at_low) for name, each in found.inputs.items()
    }
    moving = sorted(filter(swings.__getitem__, swings), key=swings.__getitem__, reverse=True)
    if not moving:
        return []
    rows = [_swing(model, name, found.inputs[name]) for name in moving[:most]]
    unit = spelled_out(found.unit)
    caption = phrases.sentences(
        f"The lead of {found.best} over its closest rival{f' ({unit})' if unit else ''}, as one"
        " input goes from low to high. The input's values stand at the ends of its bar. Left of"
        f" zero, another option is better [{COMPUTED}]",
        f"These are the {most} that move it most, of {len(moving)}" if len(moving) > most else "",
    )
    title = "What would change the decision"
    return [RangeChart(title, tagged(caption), rows, unit, 0, harm_below_zero=True)]


def probability_charts(brief: Brief, most: int | None = None) -> list[RangeChart]:
    if not brief.effects:
        return []
    alone = brief.circumstances.mode == "quick"
    numbers = {} if alone else {seat.id: n for n, seat in enumerate(brief.seats, start=1)}
    rows = [
        RangeRow(
            without_tags(f"{each.hypothesis_id}: {each.description}"),
            f"{without_tags(phrases.chance(brief, each))} · {each.size}"
            f" {'gain' if each.direction == 'good' else 'harm'}",
            span=(0, each.probability) if alone else each.probability_range,
            votes=[(numbers[seat], vote) for seat, vote in each.votes.items() if seat in numbers],
            ink="neutral" if not alone else "accent" if each.direction == "good" else "harm",
        )
        for each in brief.top_effects[:most]
    ]
    if alone:
        caption = "One analyst's judgement, if the effect's hypothesis is chosen."
        return [RangeChart("The probability of each effect", caption, rows, SHARE)]
    caption = (
        f"Each disc is a persona's vote on the effect. A long line is disagreement [{POOLED}]."
    )
    key = [without_tags(seat.name) for seat in brief.seats]
    title = "Each persona's probability per effect"
    return [RangeChart(title, tagged(caption), rows, SHARE, key=key)]


def convergence_charts(brief: Brief) -> list[RangeChart]:
    rows = []
    for score in brief.convergence:
        stability, state = score.assumption_stability, score.state.replace("-", " ")
        note = "Nothing before it to compare with"
        if stability is not None:
            moved = phrases.counted(score.effects_delta or 0, "effect")
            note = f"{percent(stability)} stable · {moved} changed"
        rows.append(
            RangeRow(
                f"Iteration {score.iteration}: {state}",
                note,
                span=None if stability is None else (0, stability),
                ink="accent" if score.converged else "neutral",
            )
        )
    caption = f"The share of assumptions that an iteration kept from the one before [{MEASURED}]."
    measured = any(row.span for row in rows)
    return [RangeChart("Convergence", tagged(caption), rows, SHARE)] if measured else []


def _swing(model: DecisionModel, name: str, found: InputResult) -> RangeRow:
    unit, is_event = model.input_unit(name), model.inputs[name].bernoulli is not None
    brief_unit = unit if unit == SHARE or len(unit) <= 3 else ""
    ends = (
        ("no", "yes")
        if is_event
        else (amount(found.low, brief_unit), amount(found.high, brief_unit))
    )
    switches = [
        f"{each.above} leads above" if each.at >= found.base else f"{each.below} leads below"
        for each in found.plausible_switches[:2]
    ]
    notes = [
        f"{words} {'a chance of ' * is_event}{amount(each.at, unit)}"
        for words, each in zip(switches, found.plausible_switches, strict=False)
    ]
    leads = (found.lead_at_low, found.lead_at_high)
    return RangeRow(
        input_label(model, name),
        spelled_out("; ".join(notes)) or "No switch within its reach",
        span=(min(leads), max(leads)),
        ends=ends if leads[0] <= leads[1] else (ends[1], ends[0]),
        ink="accent",
    )
