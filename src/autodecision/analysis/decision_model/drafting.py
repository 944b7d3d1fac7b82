"""Turns a drafter's replies, whatever they hold, into a model or the reason that there is none."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from autodecision.analysis.brief.wording import Wording
from autodecision.analysis.decision_model.evaluation import what_if
from autodecision.analysis.decision_model.foresight import foresight
from autodecision.analysis.decision_model.program import CompiledModel
from autodecision.analysis.decision_model.references import referenced_input
from autodecision.analysis.decision_model.setting import pinned
from autodecision.analysis.decision_model.text import checked_model
from autodecision.analysis.decision_model.verdicts import hard_constraints, is_computed
from autodecision.errors import BadInput
from autodecision.schemas.amounts import SHARE
from autodecision.schemas.case import Case
from autodecision.schemas.decision_model import MAX_PERIODS, DecisionModel, Estimate, ModelInput
from autodecision.schemas.evidence import tags_in
from autodecision.schemas.loop.hypotheses import Slate
from autodecision.schemas.model_results import ConstraintVerdict, HardConstraint, ReviewFinding
from autodecision.schemas.modelling import (
    AmendmentReply,
    DraftedChoice,
    DraftedInput,
    DraftedMeasure,
    Judgement,
    ModelDraft,
    ModelDraftReply,
    ModelReviewReply,
    Pins,
    VerdictsReply,
)
from autodecision.schemas.replies import Reply

BEYOND_REASON = 1e15
_TRIAL_DRAWS = 256
_NOT_OF_A_NAME = re.compile(r"\W+")
_NAMED = ("inputs", "derived", "series")


@dataclass(frozen=True)
class Context:
    """What a reply is read against."""

    case: Case
    slate: Slate

    @cached_property
    def wording(self) -> Wording:
        return Wording.of(self.case)

    @cached_property
    def titles(self) -> dict[str, str]:
        """The hypotheses' titles as `model.yaml` has them, by id."""
        return {h.hypothesis_id: self.wording.plain(h.title) for h in self.slate.hypotheses}

    @cached_property
    def constraints(self) -> dict[str, HardConstraint]:
        return hard_constraints(self.case)

    def unknown_tags(self, reply: Reply) -> list[str]:
        tags = set(tags_in(reply.model_dump_json()))
        return sorted(tags - {*self.titles, *(fact.tag for fact in self.case.facts)})


def read_draft(reply: ModelDraftReply, context: Context, pins: Pins | None = None) -> ModelDraft:
    """Builds the first draft."""
    empty = ModelDraft(reply=reply, pins=pins or {})
    if reply.has_numbers:
        return _Reading(empty, reply, context, replaces=True).draft()
    why = f"Numbers would be false precision. {context.wording.plain(reply.reasoning)}"
    declined = empty.model_copy(update={"reason": " ".join(why.split())})
    return _with_gaps(_judged(declined, reply.verdicts, context, replaces=True), reply, context)


def completed(
    draft: ModelDraft, reply: AmendmentReply | VerdictsReply, context: Context
) -> ModelDraft:
    """Adds the formulas and verdicts that the draft lacks. Nothing that it has is changed."""
    if isinstance(reply, AmendmentReply):
        return _Reading(draft, reply, context, replaces=False).draft()
    tested = [(each.constraint, each.measure) for each in reply.tested]
    draft = _judged(_tested(draft, tested, context), reply.verdicts, context, replaces=False)
    return _with_gaps(draft, reply, context, [] if draft.model else draft.flaws)


def reviewed(draft: ModelDraft, reply: ModelReviewReply, context: Context) -> ModelDraft:
    findings = [
        ReviewFinding(place=each.place, problem=context.wording(each.problem))
        for each in reply.findings
        if each.problem
    ]
    changes = {"reviewed": True, "findings": findings}
    return draft.model_copy(update=changes | {"unknown_tags": context.unknown_tags(reply)})


def mended(draft: ModelDraft, reply: AmendmentReply, context: Context) -> ModelDraft:
    """Applies the drafter's answer to the review. A finding is mended only if something changed."""
    reading = _Reading(draft, reply, context, replaces=True)
    new, findings = reading.draft(), list(draft.findings)
    parts = ("model", "judged", "tested", "only_asker_knows")
    is_whole = not (reading.failed or reading.lost_choices)
    changed = is_whole and any(getattr(new, p) != getattr(draft, p) for p in parts)
    for each in reply.answers:
        if 1 <= each.finding <= len(findings) and (changed or each.outcome != "mended"):
            said = {"outcome": each.outcome, "answer": context.wording(each.answer)}
            findings[each.finding - 1] = findings[each.finding - 1].model_copy(update=said)
    before, after = (each.model.inputs if each.model else {} for each in (draft, new))
    redefined = [n for n in after if n in before and _meaning(before[n]) != _meaning(after[n])]
    return new.model_copy(update={"findings": findings, "redefined": redefined})


def _meaning(each: ModelInput) -> tuple[object, ...]:
    bounds = (each.estimate.min, each.estimate.max) if each.estimate else None
    return each.about, each.unit, each.kind, bounds


def unvalued(draft: ModelDraft, options: Iterable[str]) -> list[str]:
    """Returns the options to which the drafter owes a formula."""
    model = None if draft.own else draft.model
    return [each for each in options if model and each not in model.options]


def unjudged(draft: ModelDraft, context: Context) -> dict[str, list[str]]:
    """Returns the options that lack a verdict, by the constraint's id."""
    said = {(each.constraint, each.option) for each in draft.judged}
    lacking = {
        label: [
            option
            for option in context.titles
            if (each.text, option) not in said and not is_computed(each, option, draft.model)
        ]
        for label, each in hard_constraints(context.case, draft.tested).items()
    }
    return {label: options for label, options in lacking.items() if options}


def with_pins(draft: ModelDraft, pins: Pins) -> ModelDraft:
    """Returns the draft with a person's values, which nobody estimates."""
    if (model := draft.model) is None:
        return draft
    notes = list(draft.notes)
    for name, given in pins.items():
        try:
            if isinstance(given, ModelInput) and name in model.inputs:
                model = model.model_copy(update={"inputs": model.inputs | {name: given}})
            else:  # It raises for a name that the model lacks.
                model = pinned(model, {name: given if isinstance(given, float | int) else 0})
            notes.append(f"{model.input_label(name)} was set by the user.")
        except BadInput as error:
            notes.append(str(error))
    lists = {"to_estimate": draft.to_estimate, "only_asker_knows": draft.only_asker_knows}
    kept = {key: [name for name in names if name not in pins] for key, names in lists.items()}
    changes = {"model": model, "pins": pins, "notes": list(dict.fromkeys(notes))}
    return draft.model_copy(update=changes | kept)


def _with_gaps(
    draft: ModelDraft, reply: Reply, context: Context, flaws: Collection[str] = ()
) -> ModelDraft:
    found = list(flaws)
    if missing := unvalued(draft, context.titles):
        found.append(f"options: there is no formula for {', '.join(missing)}.")
    # Without the model that it meant to give, a draft's own fault is what must be mended.
    for label, options in unjudged(draft, context).items() if draft.model or not flaws else ():
        found.append(
            f'verdicts: "{context.constraints[label].text}" has neither a measure with a limit'
            f" nor a verdict for {', '.join(options)}."
        )
    return draft.model_copy(update={"flaws": found, "unknown_tags": context.unknown_tags(reply)})


def _tested(draft: ModelDraft, pairs: Iterable[tuple[str, str]], context: Context) -> ModelDraft:
    """Notes which measure tests which constraint. `pairs` hold an id and a measure's name."""
    tested = dict(draft.tested)
    for label, measure in pairs:
        if (each := context.constraints.get(label)) and measure not in tested.get(each.text, []):
            tested[each.text] = [*tested.get(each.text, []), measure]
    return draft.model_copy(update={"tested": tested})


def _judged(
    draft: ModelDraft, given: Iterable[Judgement], context: Context, *, replaces: bool
) -> ModelDraft:
    new = {
        (constraint.text, option): ConstraintVerdict(
            option=option,
            constraint=constraint.text,
            source=constraint.source,
            verdict=each.verdict,
            basis="judged",
            reason=context.wording(each.reason),
            to_allow=context.wording(each.to_allow) if each.verdict == "breaks" else "",
        )
        # Of two verdicts on one option, a breach counts.
        for each in sorted(given, key=lambda each: each.verdict == "breaks")
        if (constraint := context.constraints.get(each.constraint))
        for option in each.hypotheses
        if option in context.titles
    }
    old = {(each.constraint, each.option): each for each in draft.judged}
    return draft.model_copy(update={"judged": [*(old | new if replaces else new | old).values()]})


@dataclass
class _Reading:
    """Lays a reply's parts over the model so far. If that gives no model, the old one stays."""

    base: ModelDraft
    reply: ModelDraftReply
    context: Context
    replaces: bool
    """The reply may change what is there, and not only add to it."""
    failed: bool = False
    errors: list[str] = field(default_factory=list)
    flaws: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    guessed: dict[str, DraftedInput] = field(default_factory=dict)
    written: set[str] = field(default_factory=set)
    chooses: dict[str, str] = field(default_factory=dict)
    used_choices: set[str] = field(default_factory=set)

    @cached_property
    def choices(self) -> dict[str, DraftedChoice]:
        return self.base.choices | {_name(each.name): each for each in self.reply.choices}

    @property
    def lost_choices(self) -> list[str]:
        """Those that the reply gives, and that no option takes up."""
        given = {_name(each.name): each for each in self.reply.choices}
        new = (name for name, each in given.items() if each != self.base.choices.get(name))
        return [name for name in new if name not in self.used_choices]

    def draft(self) -> ModelDraft:
        reply, context = self.reply, self.context
        draft = _judged(self.base, reply.verdicts, context, replaces=self.replaces)
        try:
            draft = with_pins(self._with_model(draft, self._tried(self._model())), draft.pins)
        except BadInput as error:
            self.failed, self.flaws = True, [str(error), *self.flaws]
            if draft.model is None:
                reason = f"The drafted model could not be evaluated: {error}"
                draft = draft.model_copy(update={"reason": reason})
        return _with_gaps(draft, reply, context, self.flaws)

    def _with_model(self, draft: ModelDraft, model: DecisionModel) -> ModelDraft:
        estimated, asked = (
            [name for name in model.inputs if name in names and name not in self.written]
            for names in (draft.to_estimate, draft.only_asker_knows)
        )
        for name, each in self.guessed.items():
            if name in model.inputs and not model.inputs[name].is_known:
                (asked if each.only_asker_knows else estimated).append(name)
        changes = {"model": model, "to_estimate": estimated, "only_asker_knows": asked}
        changes |= {"notes": [*draft.notes, *self.notes], "doubts": foresight(model)}
        choices = self.choices if self.replaces else self.choices | draft.choices
        changes |= {"choices": choices, "chooses": self.chooses}
        if self.replaces:
            given = {_name(each.name) for each in self.reply.measures if each.constraints}
            tested = {c: [m for m in ms if m not in given] for c, ms in draft.tested.items()}
            draft = draft.model_copy(update={"tested": tested})
        pairs = [(label, _name(m.name)) for m in self.reply.measures for label in m.constraints]
        return _tested(draft.model_copy(update=changes), pairs, self.context)

    def _model(self) -> DecisionModel:
        reply, plain = self.reply, self.context.wording.plain
        file: dict[str, Any] = {key: {} for key in (*_NAMED, "options", "measures", "descriptions")}
        file |= self.base.model.model_dump() if self.base.model else {}
        if self.replaces:
            file |= self._heading()
        for name, each in self._inputs():
            self._define(file, "inputs", name, each)
        for part, steps in (("derived", reply.derived), ("series", reply.series)):
            for step in steps:
                name = _name(step.name)
                if self._define(file, part, name, " ".join(step.formula.split())) and step.about:
                    file["descriptions"][name] = plain(step.about)
        self._options(file)
        if isinstance(reply, AmendmentReply) and self.replaces:
            for name in reply.removed_measures:
                file["measures"].pop(_name(name), None)
        for measure in reply.measures:
            self._measure(file, measure)
        if self.errors:
            raise BadInput(" ".join(self.errors))
        return checked_model(file)

    def _options(self, file: dict[str, Any]) -> None:
        reply, titles = self.reply, self.context.titles
        given = {
            each.hypothesis: " ".join(each.formula.split())
            for each in reversed(reply.options)
            if self._may_write(each.hypothesis)
        }
        # A choice that is sent again changes the options that name it.
        kept = {key: name for key, name in self.base.chooses.items() if key in file["options"]}
        self.chooses = {key: name for key, name in (kept | given).items() if name in self.choices}
        formulas = kept | given if self.replaces else given
        options = file["options"] | {key: self._option(each) for key, each in formulas.items()}
        self.flaws += [
            f"choices.{name}: no option has that name as its formula, so it was dropped."
            for name in self.lost_choices
        ]
        file["options"] = {key: options[key] for key in titles if key in options}
        file["labels"] = {key: titles[key] for key in file["options"]}
        if len(file["options"]) < 2:
            self.errors.append("options: fewer than two hypotheses have a formula.")

    def _heading(self) -> dict[str, Any]:
        reply = self.reply
        return {
            "name": self.context.wording.plain(reply.measure),
            "unit": reply.unit,
            "goal": reply.goal,
            "risk_tolerance": reply.risk_tolerance if reply.risk_tolerance > 0 else None,
            "periods": reply.periods if reply.periods > 0 else None,
            "period_labels": self._period_labels(),
        }

    def _period_labels(self) -> list[str]:
        reply, in_english = self.reply, self.context.case.language in ("", "English")
        if not (0 < reply.periods <= MAX_PERIODS and reply.first_day):
            return []
        try:
            first, periods = date.fromisoformat(reply.first_day), range(reply.periods)
            if days := {"day": 1, "week": 7}.get(reply.period_length):
                return [str(first + timedelta(days * each)) for each in periods]
            if not (months := {"month": 1, "quarter": 3, "year": 12}.get(reply.period_length)):
                return []
            return [_months(first, each * months, months, in_english) for each in periods]
        except (ValueError, OverflowError):
            self.flaws.append(f"first_day: {reply.first_day!r} is no date such as 2030-01-01.")
            return []

    def _may_write(self, option: str) -> bool:
        old = self.base.model.options if self.base.model else {}
        return option in self.context.titles and (self.replaces or option not in old)

    def _define(self, file: dict[str, Any], part: str, name: str, value: object) -> bool:
        """Enters a named part, and returns whether it was taken."""
        if name in self.written or (not self.replaces and any(name in file[p] for p in _NAMED)):
            if file[part].get(name) != value:
                self.flaws.append(f"{part}.{name}: that name is taken, so this one was dropped.")
            return False
        for other in _NAMED:
            if other != part:
                file[other].pop(name, None)
        file[part][name] = value
        self.written.add(name)
        return True

    def _inputs(self) -> Iterable[tuple[str, dict[str, Any]]]:
        wording = self.context.wording
        for sourced in self.reply.sourced:
            name, about = _name(sourced.name), wording.plain(sourced.about)
            try:
                found = referenced_input(sourced.reference, sourced.unit, about, wording)
                yield name, found.model_dump()
            except ValueError as error:
                self.errors.append(f"sourced.{name}: {error}.")
        for each in self.reply.inputs:
            name = _name(each.name)
            was_written = name in self.written
            yield name, self._guess(name, each).model_dump()
            if name in self.written and not was_written:
                self.guessed[name] = each

    def _guess(self, name: str, each: DraftedInput) -> ModelInput:
        plain = 0 if each.is_deviation else None
        kind, about = each.kind, self.context.wording.plain(each.about) or name.replace("_", " ")
        low, middle, high = sorted((each.low, each.middle, each.high))
        if max(-low, high) > BEYOND_REASON:
            self.errors.append(f"inputs.{name}: its values are beyond reason.")
        elif kind in ("share", "event") and not 0 <= low <= high <= 1:
            # Its formulas may have been written for this scale, so it cannot simply be rescaled.
            self.errors.append(f"inputs.{name}: a {kind} lies between 0 and 1 (0.05 for 5%).")
        elif kind == "event":
            return ModelInput(bernoulli=middle, plain=plain, about=about)
        is_fraction = kind == "share" or (each.unit == "%" and abs(middle) < 1)
        unit = SHARE if is_fraction else each.unit
        if low == high or self.errors:
            if low == high and each.only_asker_knows:
                self.flaws.append(f"inputs.{name}: only the asker knows it, so give a wide range.")
            return ModelInput(value=middle, unit=unit, about=about)
        least = None if kind == "signed" or low < 0 else 0
        most = 1 if kind == "share" else None
        spread = Estimate(p10=low, p50=middle, p90=high, min=least, max=most)
        return ModelInput(estimate=spread, plain=plain, unit=unit, about=about)

    def _option(self, formula: str, within: tuple[str, ...] = ()) -> object:
        """Returns the formula, or the later choice that it names."""
        name = " ".join(formula.split())
        choice = self.choices.get(name)
        if choice is None or name in within or len(within) > 3:
            return name
        self.used_choices.add(name)
        return {
            "knowing": [_name(each) for each in choice.knowing],
            "choose": {b.name: self._option(b.formula, (*within, name)) for b in choice.branches},
        }

    def _measure(self, file: dict[str, Any], each: DraftedMeasure) -> None:
        name, formulas = _name(each.name), dict[str, Any]()
        for given in each.by_option:
            option, formula = given.hypothesis, " ".join(given.formula.split())
            if not (self._may_write(option) and option in file["options"]):
                continue
            if not given.branch:
                formulas[option] = formula
            elif isinstance(formulas.setdefault(option, {}), dict):
                formulas[option][given.branch] = formula
        old = file["measures"].get(name, {})
        limits = {"at_most": each.at_most or None, "at_least": each.at_least or None}
        sources = (file["inputs"].get(limit, {}).get("source") for limit in limits.values())
        new = limits | {
            "about": self.context.wording.plain(each.about),
            "unit": SHARE if each.unit == "%" else each.unit,
            "source": next(filter(None, sources), ""),
            "when": each.when or None,
            "tolerance": each.tolerance,
        }
        by_option = {"by_option": old.get("by_option", {}) | formulas}
        if by_option["by_option"]:
            file["measures"][name] = (new if self.replaces else old or new) | by_option
        else:
            self.flaws.append(f"measures.{name}: it has no formula, so it was dropped.")

    def _tried(self, model: DecisionModel) -> DecisionModel:
        """Returns the model without its unused parts, once it gives a result."""
        used = CompiledModel(model).used_names()
        if used.isdisjoint(model.inputs):
            raise BadInput("no option's formula uses an input.")
        if unused := [name for part in _NAMED for name in getattr(model, part) if name not in used]:
            self.notes.append(f"Dropped, since no option or measure uses it: {', '.join(unused)}.")
        parts: Mapping[str, Mapping[str, object]] = {
            part: getattr(model, part) for part in (*_NAMED, "descriptions")
        }
        model = model.model_copy(
            update={p: {n: v for n, v in named.items() if n in used} for p, named in parts.items()}
        )
        what_if(model.model_copy(update={"draws": _TRIAL_DRAWS}), {})
        return model


def _name(written: str) -> str:
    return (
        written if written.isidentifier() else _NOT_OF_A_NAME.sub("_", written.lower()).strip("_")
    )


def _months(first: date, after: int, count: int, in_english: bool) -> str:
    """Names the period of `count` months that starts so many months after `first`."""
    start = first.year * 12 + first.month - 1 + after
    if count == 12 and first.month == 1:
        return str(start // 12)
    ends = (date(month // 12, month % 12 + 1, 1) for month in (start, start + count - 1))
    return " – ".join(dict.fromkeys(f"{d:%b %Y}" if in_english else f"{d:%m/%Y}" for d in ends))
