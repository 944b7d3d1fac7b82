"""Writes the brief's verdicts on the hard constraints, and its section on the decision model."""

from collections.abc import Sequence
from itertools import groupby

from autodecision.analysis.brief.boundaries import input_label
from autodecision.analysis.brief.limits import has_downside
from autodecision.analysis.brief.tags import COMPUTED, ESTIMATED, MEASURED, TAG, under
from autodecision.analysis.brief.wording import spelled_out
from autodecision.analysis.decision_model.readable import ModelTable, input_in_words, model_tables
from autodecision.reports.brief import phrases
from autodecision.reports.brief.phrases import NOTHING, entry, sentences
from autodecision.reports.outline import (
    Block,
    Bullets,
    Grid,
    Phrase,
    Prose,
    Section,
    inlines,
    joined,
    listed,
    tagged,
)
from autodecision.schemas.amounts import amount
from autodecision.schemas.brief import Brief
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.model_results import (
    BaseMeasure,
    ConstraintVerdict,
    Evaluation,
    MeasureResult,
    ModelResult,
)

_QUALITATIVE = "There is no decision model, so the sensitivity is qualitative alone."
_OUTCOMES = {"mended": "Mended", "disputed": "Disputed", "open": "Not answered"}


def limits_and_downside(brief: Brief) -> list[Block]:
    """Returns, for page one, the same verdicts and the same bad case for every option."""
    result, evaluation, blocks = brief.decision_model, brief.evaluation, list[Block]()
    if result and result.verdicts:
        ids = [each.hypothesis_id for each in brief.hypotheses]
        found = {(each.constraint, each.option): each for each in result.verdicts}
        rows = [
            [_written(brief, text), *(_verdict(brief, found.get((text, each))) for each in ids)]
            for text in dict.fromkeys(each.constraint for each in result.verdicts)
        ]
        blocks.append(Grid(["Hard Constraint", *ids], rows))
    if evaluation and has_downside(evaluation):
        tails = (
            f"{n} {e.shown('tail_mean', evaluation.unit)}" for n, e in evaluation.options.items()
        )
        text = brief.say(
            "The average of the worst twentieth of cases: {values}", values="; ".join(tails)
        )
        blocks.append(Prose(entry("Downside", under(COMPUTED, spelled_out(text), closing=True))))
    return blocks


def decision_model(brief: Brief) -> list[Block]:
    result, say = brief.decision_model, brief.say
    if result is None:
        return [Prose(say(_QUALITATIVE))]
    if not (result.model and result.evaluation):
        failed = "Its draft could not be evaluated" if result.status == "failed" else ""
        text = sentences(*map(say, (_QUALITATIVE, failed, spelled_out(result.reason))))
        return [
            Prose(tagged(under(MEASURED, text))),
            *_reasons(brief, result),
            *_review(brief, result),
        ]
    model, evaluation = result.model, result.evaluation
    method = "exactly" if evaluation.method == "exact" else "from {number} draws"
    lead = sentences(
        model.name,
        say(f"Code evaluated it {method}", number=f"{evaluation.draws or 0:,}"),
        say("“Likely” spans the 10th to the 90th percentile"),
        say("Knowing every input would be worth {sum}", sum=amount(evaluation.evpi, model.unit)),
        say(f"It has no value for {', '.join(result.unvalued)}") if result.unvalued else "",
    )
    blocks: list[Block] = [
        Prose(_computed(lead)),
        _inputs(brief, model, evaluation),
        Prose(f"{say('To try other values')}: autodecision evaluate {brief.run} --set NAME=VALUE"),
        *_reasons(brief, result),
        *_measures(model, evaluation),
        Section("Formulas", _formulas(brief, model)),
        *_review(brief, result),
    ]
    return [Section("Decision Model", blocks)]


def _verdict(brief: Brief, verdict: ConstraintVerdict | None) -> Phrase:
    if verdict and verdict.verdict == "breaks" and verdict.too_risky:
        return brief.say("Too risky (on estimates)")
    return brief.say(f"{verdict.verdict.capitalize()} ({verdict.basis})") if verdict else NOTHING


def _reasons(brief: Brief, result: ModelResult) -> list[Block]:
    """Gives each reason once, for all the constraints and options that share it."""
    told = [each for each in result.verdicts if each.verdict != "holds" or each.basis == "judged"]
    groups: list[tuple[list[str], list[Phrase]]] = []
    for constraint in dict.fromkeys(each.constraint for each in told):
        alike: dict[ConstraintVerdict, list[str]] = {}
        for each in (each for each in told if each.constraint == constraint):
            alike.setdefault(each.model_copy(update={"option": ""}), []).append(each.option)
        lines = [_reason(brief, verdict, options) for verdict, options in alike.items()]
        if same := next((texts for texts, theirs in groups if theirs == lines), None):
            same.append(constraint)
        else:
            groups.append(([constraint], lines))
    blocks: list[Block] = []
    for constraints, lines in groups:
        blocks += [*(Prose(_written(brief, each)) for each in constraints), Bullets(lines)]
    return [Section("Hard Constraints", blocks)] if blocks else []


def _reason(brief: Brief, verdict: ConstraintVerdict, options: Sequence[str]) -> Phrase:
    remedy = verdict.to_allow and brief.say("To allow it: {change}", change=verdict.to_allow)
    computed = verdict.basis == "computed"
    texts = (_written(brief, e, computed=computed) for e in (verdict.reason, remedy) if e)
    lead = inlines(f"{', '.join(options)}: ", _verdict(brief, verdict), ".")
    return joined([lead, *texts], " ")


def _measures(model: DecisionModel, evaluation: Evaluation) -> list[Block]:
    """Gives each measure with a limit its own table. The others share one."""
    blocks: list[Block] = []
    others: list[list[Phrase]] = []
    for name, measure in model.measures.items():
        label = _computed(model.measure_label(name))
        found = {option: each.measures.get(name) for option, each in evaluation.options.items()}
        if measure.has_limit:
            rows = [
                [option, *map(_computed, _against_limit(model, evaluation, each, measure.unit))]
                for option, each in found.items()
                if each
            ]
            columns = ["Option", "Base Case", "Expected", "Limit", "Headroom", "Chance of a Breach"]
            blocks += [Prose(label), Grid(columns, rows)]
        else:
            cells = (
                each and _base_and_expected(model, each, measure.unit) for each in found.values()
            )
            others.append([label, *(_computed(" / ".join(e)) if e else NOTHING for e in cells)])
    if others:
        blocks.append(Grid(["Measure: Base Case / Expected", *evaluation.options], others))
    return [Section("Measures and Limits", blocks)] if blocks else []


def _base_and_expected(model: DecisionModel, found: MeasureResult, unit: str) -> list[str]:
    """A measure over periods is shown where it comes nearest to its limit, or else at its end."""
    period = found.worst_period or (found.periods[-1].period if found.periods else None)
    value = found.shown("expected" if found.has_mean else "p50", unit)
    when = f", {model.period_label(period)}" if period else ""
    if found.base and found.base.value == found.expected and not when:
        return [value, value]  # Rounded in two ways, they would seem to differ.
    return [_base_case(found.base, unit), value + when]


def _against_limit(
    model: DecisionModel, evaluation: Evaluation, found: MeasureResult, unit: str
) -> list[str]:
    values = _base_and_expected(model, found, unit)
    if found.limit is None:
        return [*values, NOTHING, NOTHING, NOTHING]
    headroom = amount(found.headroom or 0, unit, found.standard_error)
    return [*values, amount(found.limit, unit), headroom, evaluation.shown_chance(found.p_breach)]


def _base_case(base: BaseMeasure | None, unit: str) -> str:
    return ", ".join(filter(None, [amount(base.value, unit), base.label])) if base else NOTHING


def _formulas(brief: Brief, model: DecisionModel) -> list[Block]:
    # Without their labels the options go by their ids, as in the rest of the brief.
    return [
        _measure_formulas(brief, table)
        if table.title == "Measures"
        else Grid(table.columns, [list(map(_name, row)) for row in table.rows])
        for table in model_tables(model.model_copy(update={"labels": {}}))
        if table.title != "Inputs"
    ]


def _measure_formulas(brief: Brief, table: ModelTable) -> Grid:
    """Names each measure and its limit once. Options with the same formula share a row."""
    rows: list[list[Phrase]] = []
    for (measure, limit, source), own in groupby(table.rows, lambda row: (row[0], *row[3:])):
        sharing: dict[str, list[str]] = {}
        for _, option, formula, *_ in own:
            sharing.setdefault(formula, []).append(option)
        named = _name(f"{measure}: {limit}" if limit else measure)
        for place, (formula, options) in enumerate(sharing.items()):
            first = "" if place else inlines(named, " ", _source(brief, source))
            rows.append([first, _name(", ".join(options)), _name(formula)])
    return Grid(["Measure", "Option", "Formula"], rows)


def _review(brief: Brief, result: ModelResult) -> list[Block]:
    say = brief.say
    lines = [
        sentences(f"{say(_OUTCOMES[each.outcome])} ({each.place}): {each.problem}", each.answer)
        for each in result.findings
    ]
    if result.model and not lines:
        told = "A second analyst found no fault in the formulas."
        lines = [say(told if result.reviewed else "No second analyst checked the formulas.")]
    faults = (tagged(under(MEASURED, spelled_out(each))) for each in result.unmended)
    return [
        *listed("Review of the Model", (_written(brief, each) for each in lines)),
        *listed("Faults That Remain", faults),
    ]


def _inputs(brief: Brief, model: DecisionModel, evaluation: Evaluation) -> Grid:
    """Lists first the inputs that are most worth knowing, and last those that are known."""
    found = evaluation.inputs
    order = sorted(found, key=lambda name: (-found[name].evppi, model.inputs[name].is_known))
    columns = ["Input", "Value", "From", "In Formulas"]
    rows = [_input(brief, model, evaluation, name) for name in order]
    if any(each.evppi for each in found.values()):
        columns.append("Worth of Knowing It")
        for row, worth in zip(rows, (found[name].evppi for name in order), strict=True):
            row.append(_computed(amount(worth, model.unit)) if worth else NOTHING)
    return Grid(columns, rows)


def _input(brief: Brief, model: DecisionModel, evaluation: Evaluation, name: str) -> list[Phrase]:
    found, given, unit = evaluation.inputs[name], model.inputs[name], model.input_unit(name)
    value = amount(found.base, unit)
    if given.bernoulli is not None:
        value = brief.say("{percent} chance", percent=value)
    elif given.by_period:
        value = input_in_words(given)
    elif given.value is None:
        value += phrases.likely(brief, amount(found.low, unit), amount(found.high, unit))
    origin = _source(brief, given.source)
    if not origin and brief.decision_model and (seats := brief.decision_model.estimates.get(name)):
        origin = brief.say(f"Estimates of {phrases.counted(len(seats), 'seat')}")
    if brief.decision_model and name in brief.decision_model.people:
        origin = brief.say("Pooled with colleagues' ranges")
    return [
        _computed(input_label(model, name)),
        _computed(value),
        origin or brief.say("Set in the model"),
        _name(name),
    ]


def _source(brief: Brief, source: str) -> Phrase:
    """Takes facts' tags or figures' keys, parted by commas."""
    tags = (each.strip().partition(".")[0] for each in source.split(","))
    known = {each.tag for each in brief.references}
    cited = " ".join(f"[{tag}]" for tag in tags if tag in known)
    return tagged(cited) if cited else ""


def _written(brief: Brief, text: str, *, computed: bool = False) -> Phrase:
    """A text that has tags was printed by an earlier step. Any other figure gets one here."""
    text, known = spelled_out(text), {each.tag for each in brief.references}
    if not computed and (tags := set(TAG.findall(text))) and tags <= known:
        return tagged(text)
    return tagged(under(COMPUTED if computed else ESTIMATED, text)) or NOTHING


def _name(text: str) -> Phrase:
    return _computed(text.replace("_", " ")) or NOTHING


def _computed(text: str) -> Phrase:
    return tagged(under(COMPUTED, spelled_out(text)))
