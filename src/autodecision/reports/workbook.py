"""Writes a brief as an Excel workbook, whose decision model has live formulas."""

from io import BytesIO
from typing import Any

from xlsxwriter import Workbook

from autodecision.analysis.computed_facts import with_values
from autodecision.reports.brief.phrases import agreement, names, option, standing
from autodecision.reports.live_model import write_live_model
from autodecision.reports.sheets import Cell, Quantity, SheetWriter
from autodecision.schemas.amounts import SHARE
from autodecision.schemas.brief import Brief
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.evidence import Fact
from autodecision.schemas.loop.effects import PooledEffect
from autodecision.schemas.model_results import Evaluation, ModelResult, Spread

_EFFECT_COLUMNS = {
    "Hypothesis": 28,
    "Effect": 50,
    "Order": 10,
    "Probability": 15,
    "Lowest": 11,
    "Highest": 11,
    "Agreement": 15,
    "Direction": 13,
    "Size": 10,
    "Timeframe": 15,
    "Personas": 36,
}


def render_workbook(brief: Brief) -> bytes:
    """Returns the workbook. The same brief always gives the same bytes."""
    file = BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": brief.written.replace(tzinfo=None)})
        _write_summary(book, brief)
        result = brief.decision_model
        if result and result.model and result.evaluation:
            write_live_model(book, result.model, result.evaluation)
            _write_results(book, result, result.model, result.evaluation)
        _write_effects(book, brief)
        _write_sources(book, brief)
    return file.getvalue()


def _write_summary(book: Any, brief: Brief) -> None:
    sheet, result = SheetWriter(book, "Summary", [26, 80, 22]), brief.decision_model
    sheet.title(brief.question)
    sheet.remark(f"Run {brief.run}, {brief.written:%Y-%m-%d}. Models: {', '.join(brief.models)}.")
    unvalued = ", ".join(option(brief, each) for each in result.unvalued) if result else ""
    lines = [
        *(("Notice", notice) for notice in brief.notices),
        ("Recommendation", brief.recommendation.action),
        *(("Dissent", dissent) for dissent in brief.recommendation.dissent),
        ("Confidence", f"{brief.confidence.level}. {brief.confidence.reasoning}"),
        ("Dominant risk", brief.dominant_risk),
        ("Find out first", brief.find_out_first),
        ("No decision model", result.reason if result else "This run drafted none."),
        ("Not in the model", unvalued),
    ]
    sheet.table(["In short", "", ""], ([label, text, ""] for label, text in lines if text))
    sheet.table(
        ["Hypothesis", "Description", "Status"],
        (
            [option(brief, h.hypothesis_id), h.description, standing(brief, h)]
            for h in brief.hypotheses
        ),
    )


def _write_effects(book: Any, brief: Brief) -> None:
    sheet = SheetWriter(book, "Effects", list(_EFFECT_COLUMNS.values()))
    sheet.title("Effects")
    sheet.remark("A probability is the median of the personas' votes.")
    sheet.listing(list(_EFFECT_COLUMNS), [_effect_row(brief, each) for each in brief.effects])


def _effect_row(brief: Brief, effect: PooledEffect) -> list[Cell]:
    return [
        option(brief, effect.hypothesis_id),
        effect.description,
        Quantity(float(effect.order)),
        *(Quantity(each, SHARE) for each in (effect.probability, *effect.probability_range)),
        agreement(brief, effect),
        effect.direction,
        effect.size,
        effect.timeframe,
        names(brief, list(effect.votes)),
    ]


def _write_sources(book: Any, brief: Brief) -> None:
    sheet = SheetWriter(book, "Sources", [15, 18, 70, 60, 40, 30])
    sheet.title("Sources")
    facts = {fact.tag: fact for fact in brief.facts}
    sheet.listing(
        ["Tag", "Type", "Claim", "Context or working", "Source", "Address"],
        [
            [r.tag, r.type, r.claim, _behind(facts.get(r.tag)), r.source, r.url or ""]
            for r in brief.references
        ],
    )


def _behind(fact: Fact | None) -> str:
    if fact is None:
        return ""
    if fact.computation:
        return with_values(fact.computation)
    return fact.beside if fact.verified else f"Unverified: {fact.flaw}"


def _write_results(
    book: Any, result: ModelResult, model: DecisionModel, evaluation: Evaluation
) -> None:
    sheet = SheetWriter(book, "Results", [40, 18, 16, 22, 22, 16, 16, 16, 16])
    sheet.title(f"{model.name or 'Results'}{f' ({model.unit})' if model.unit else ''}")
    how = f"over {evaluation.draws:,} draws" if evaluation.draws else "exactly"
    sheet.remark(
        f"Computed {how}; {'less' if model.goal == 'minimize' else 'more'} is better. Knowing"
        f" every input would be worth {evaluation.shown(evaluation.evpi)}. These figures do not"
        " follow the Model sheet: for that, use autodecision evaluate with --set."
    )
    for note in [*result.notes, *evaluation.notes]:
        sheet.remark(note)
    _write_options(sheet, model, evaluation)
    _write_limits(sheet, model, evaluation)
    _write_inputs(sheet, model, evaluation)


def _figures(spread: Spread, unit: str) -> list[Cell]:
    expected = Quantity(spread.expected, unit) if spread.has_mean else "No mean"
    return [expected, *(Quantity(each, unit) for each in (spread.p10, spread.p50, spread.p90))]


def _if_any(value: float | None, unit: str) -> Cell:
    return "" if value is None else Quantity(value, unit)


def _write_options(sheet: SheetWriter, model: DecisionModel, evaluation: Evaluation) -> None:
    more = {"Expected regret": "expected_regret", "Worst 5%": "tail_mean"}
    more |= {"Certainty equivalent": "certainty_equivalent"} if model.risk_tolerance else {}
    sheet.table(
        ["Option", "Base case", "Expected", "P10", "P50", "P90", "Chance best", *more],
        (
            [
                model.option_label(name),
                _if_any(each.base, model.unit),
                *_figures(each, model.unit),
                Quantity(each.p_best, SHARE) if each.feasible else "Ruled out",
                *(_if_any(getattr(each, field), model.unit) for field in more.values()),
            ]
            for name, each in evaluation.options.items()
        ),
    )
    sheet.table(
        ["Later choice", "Worth of what is learned first"],
        (
            [
                f"{model.option_label(name)}: {each.rule}",
                _if_any(each.information_value, model.unit),
            ]
            for name, each in evaluation.options.items()
            if each.rule
        ),
    )


def _write_limits(sheet: SheetWriter, model: DecisionModel, evaluation: Evaluation) -> None:
    rows = []
    for name, measure in model.measures.items():
        for key in measure.by_option:
            each = evaluation.options[key].measures[name]
            period = each.worst_period or (each.periods[-1].period if each.periods else 0)
            when = f", in {model.period_label(period)}" if period else ""
            rows.append(
                [
                    f"{model.measure_label(name)}: {model.option_label(key)}{when}",
                    *_figures(each, measure.unit),
                    *(_if_any(value, measure.unit) for value in (each.limit, each.headroom)),
                    Quantity(each.p_breach, SHARE) if measure.has_limit else "",
                    ("Met" if each.met else "Breach") if measure.has_limit else "",
                ]
            )
    limit = ["Limit", "Headroom", "Chance of a breach", "Verdict"]
    sheet.table(["Measure", "Expected", "P10", "P50", "P90", *limit], rows)


def _write_inputs(sheet: SheetWriter, model: DecisionModel, evaluation: Evaluation) -> None:
    ranked = sorted(evaluation.inputs.items(), key=lambda pair: (-pair[1].evppi, -pair[1].swing))
    sheet.table(
        ["Input", "Worth of knowing it", "Swing of the best"],
        (
            [model.input_label(name), *(Quantity(v, model.unit) for v in (each.evppi, each.swing))]
            for name, each in ranked
            if each.evppi or each.swing
        ),
    )
    sheet.table(
        ["The best option changes with", "Now", "At", "Best below", "Best above"],
        (
            [
                model.input_label(name),
                *(Quantity(value, model.input_unit(name)) for value in (each.base, switch.at)),
                *(model.option_label(key or "") for key in (switch.below, switch.above)),
            ]
            for name, each in ranked
            for switch in each.plausible_switches
        ),
    )
    sheet.table(
        ["A broken limit is met with", "Now", "At", "Option", "Limit", "Then feasible"],
        (
            [
                model.input_label(name),
                *(
                    Quantity(v, model.input_unit(name))
                    for v in (evaluation.inputs[name].base, s.at)
                ),
                model.option_label(key),
                model.measure_label(measure),
                "Yes" if s.feasible else "No",
            ]
            for key, found in evaluation.options.items()
            for measure, each in found.measures.items()
            for name, s in ([] if each.met else evaluation.ways_to_meet(key, measure))
        ),
    )
