"""Writes the brief's verdicts on the hard constraints, and its section on the decision model."""

from collections.abc import Sequence

from autodecision.analysis.brief.boundaries import input_label
from autodecision.analysis.brief.limits import has_downside
from autodecision.analysis.brief.tags import COMPUTED, ESTIMATED, MEASURED, TAG, under
from autodecision.analysis.brief.wording import spelled_out
from autodecision.analysis.decision_model.readable import input_in_words, model_tables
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
    by_worth = sorted(evaluation.inputs, key=lambda name: -evaluation.inputs[name].evppi)
    rows = [_input(brief, model, evaluation, name) for name in by_worth]
    blocks: list[Block] = [
        Prose(_computed(lead)),
        Grid(["Input", "Value", "From", "Worth of Knowing It", "In Formulas"], rows),
        Prose(f"{say('To try other values')}: autodecision evaluate {brief.run} --set NAME=VALUE"),
        *_reasons(brief, result),
        *_measures(model, evaluation),
        Section("Formulas", [*_formulas(brief, model)]),
        *_review(brief, result),
    ]
    return [Section("Decision Model", blocks)]


def _verdict(brief: Brief, verdict: ConstraintVerdict | None) -> Phrase:
    if verdict and verdict.verdict == "breaks" and verdict.too_risky:
        return brief.say("Too risky (on estimates)")
    return brief.say(f"{verdict.verdict.capitalize()} ({verdict.basis})") if verdict else NOTHING


def _reasons(brief: Brief, result: ModelResult) -> list[Block]:
    """Each constraint is said once, and options with the same verdict and reason share a line."""
    blocks: list[Block] = []
    told = [each for each in result.verdicts if each.verdict != "holds" or each.basis == "judged"]
    for constraint in dict.fromkeys(each.constraint for each in told):
        alike: dict[ConstraintVerdict, list[str]] = {}
        for each in (each for each in told if each.constraint == constraint):
            alike.setdefault(each.model_copy(update={"option": ""}), []).append(each.option)
        lines = [_reason(brief, verdict, options) for verdict, options in alike.items()]
        blocks += [Prose(_written(brief, constraint)), Bullets(lines)]
    return [Section("Hard Constraints", blocks)] if blocks else []


def _reason(brief: Brief, verdict: ConstraintVerdict, options: Sequence[str]) -> Phrase:
    remedy = verdict.to_allow and brief.say("To allow it: {change}", change=verdict.to_allow)
    computed = verdict.basis == "computed"
    texts = (_written(brief, e, computed=computed) for e in (verdict.reason, remedy) if e)
    lead = inlines(f"{', '.join(options)}: ", _verdict(brief, verdict), ".")
    return joined([lead, *texts], " ")


def _measures(model: DecisionModel, evaluation: Evaluation) -> list[Block]:
    """A measure over periods is shown where it comes nearest to its limit, or else at its end."""
    blocks: list[Block] = []
    for name, measure in model.measures.items():
        rows, columns = [], ["Option", "Base Case", "Expected"]
        if measure.at_least is not None or measure.at_most is not None:
            columns += ["Limit", "Headroom", "Chance of a Breach"]
        for option, found in ((o, e.measures.get(name)) for o, e in evaluation.options.items()):
            if found is None:
                continue
            period = found.worst_period or (found.periods[-1].period if found.periods else None)
            value = found.shown("expected" if found.has_mean else "p50", measure.unit)
            texts = [
                option,
                _base_case(found.base, measure.unit),
                value + (f", {model.period_label(period)}" if period else ""),
            ]
            if found.limit is None:
                texts += [NOTHING] * (len(columns) - len(texts))
            else:
                headroom = amount(found.headroom or 0, measure.unit, found.standard_error)
                texts += [
                    amount(found.limit, measure.unit),
                    headroom,
                    evaluation.shown_chance(found.p_breach),
                ]
            rows.append(list(map(_computed, texts)))
        blocks += [Prose(_computed(model.measure_label(name))), Grid(columns, rows)]
    return [Section("Measures and Limits", blocks)] if blocks else []


def _base_case(base: BaseMeasure | None, unit: str) -> str:
    return ", ".join(filter(None, [amount(base.value, unit), base.label])) if base else NOTHING


def _formulas(brief: Brief, model: DecisionModel) -> list[Block]:
    return [
        Grid(
            columns,
            [
                [
                    _source(brief, text) or NOTHING if column == "Source" else _name(text)
                    for column, text in zip(columns, row, strict=True)
                ]
                for row in rows
            ],
        )
        for title, columns, rows in model_tables(model)
        if title != "Inputs"
    ]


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
        _computed(amount(found.evppi, model.unit)) if found.evppi else NOTHING,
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
