"""Turns each reply of the drafter and the reviewer into the next draft of a run's decision model.

Any reply gives a draft. One without a model says why, and every draft lists what it lacks.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from autodecision.analysis.brief.wording import Wording
from autodecision.analysis.decision_model.builder import ModelBuilder, as_name
from autodecision.analysis.decision_model.constraints import hard_constraints, joined_constraints
from autodecision.analysis.decision_model.foresight import foresight
from autodecision.analysis.decision_model.setting import pinned
from autodecision.analysis.decision_model.verdicts import is_computed
from autodecision.errors import BadInput
from autodecision.schemas.case import Case
from autodecision.schemas.decision_model import DecisionModel, ModelInput
from autodecision.schemas.evidence import tags_in
from autodecision.schemas.loop.hypotheses import Slate
from autodecision.schemas.model_results import ConstraintVerdict, HardConstraint, ReviewFinding
from autodecision.schemas.modelling import (
    AmendmentReply,
    ModelDraft,
    ModelDraftReply,
    ModelReviewReply,
    Pins,
    VerdictsReply,
)
from autodecision.schemas.replies import Reply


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
        return _applied(empty, reply, context, replaces=True)[0]
    why = f"Numbers would be false precision. {context.wording.plain(reply.reasoning)}"
    declined = empty.model_copy(update={"reason": " ".join(why.split())})
    return _with_gaps(_judged(declined, reply, context, replaces=True), reply, context)


def completed(
    draft: ModelDraft, reply: AmendmentReply | VerdictsReply, context: Context
) -> ModelDraft:
    """Adds the formulas and verdicts that the draft lacks. Nothing that it has is changed."""
    if isinstance(reply, AmendmentReply):
        return _applied(draft, reply, context, replaces=False)[0]
    tested = [(each.constraint, each.measure) for each in reply.tested]
    draft = _judged(_tested(draft, tested, context), reply, context, replaces=False)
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
    new, is_whole = _applied(draft, reply, context, replaces=True)
    findings = list(draft.findings)
    parts = ("model", "judged", "tested", "repeats", "superseded", "only_asker_knows")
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
    constraints, judged = joined_constraints(context.case, draft)
    said = {(each.constraint, each.option) for each in judged}
    lacking = {
        label: [
            option
            for option in context.titles
            if (each.text, option) not in said and not is_computed(each, option, draft.model)
        ]
        for label, each in constraints.items()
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


def _applied(
    base: ModelDraft, reply: ModelDraftReply, context: Context, *, replaces: bool
) -> tuple[ModelDraft, bool]:
    """Returns the next draft, and whether it holds the reply's model and all its later choices.

    If the reply gives no model, the old one stays.
    """
    in_english = context.case.language in ("", "English")
    builder = ModelBuilder(base, reply, context.wording, context.titles, in_english, replaces)
    draft = _judged(base, reply, context, replaces=replaces)
    try:
        draft = with_pins(_with_model(draft, builder, context), draft.pins)
    except BadInput as error:
        if draft.model is None:
            reason = f"The drafted model could not be evaluated: {error}"
            draft = draft.model_copy(update={"reason": reason})
        return _with_gaps(draft, reply, context, [str(error), *builder.flaws]), False
    return _with_gaps(draft, reply, context, builder.flaws), not builder.lost_choices


def _with_model(draft: ModelDraft, builder: ModelBuilder, context: Context) -> ModelDraft:
    model, measures = builder.build(), builder.reply.measures
    estimated, asked = (
        [name for name in model.inputs if name in names and name not in builder.written]
        for names in (draft.to_estimate, draft.only_asker_knows)
    )
    for name, each in builder.guessed.items():
        if name in model.inputs and not model.inputs[name].is_known:
            (asked if each.only_asker_knows else estimated).append(name)
    changes = {"model": model, "to_estimate": estimated, "only_asker_knows": asked}
    changes |= {"notes": [*draft.notes, *builder.notes], "doubts": foresight(model)}
    choices = builder.choices if builder.replaces else builder.choices | draft.choices
    changes |= {"choices": choices, "chooses": builder.chooses}
    changes |= {"superseded": _superseded(draft, builder.reply, model, context)}
    if builder.replaces:
        given = {as_name(each.name) for each in measures if each.constraints}
        tested = {c: [m for m in ms if m not in given] for c, ms in draft.tested.items()}
        draft = draft.model_copy(update={"tested": tested})
    pairs = [(label, as_name(each.name)) for each in measures for label in each.constraints]
    return _tested(draft.model_copy(update=changes), pairs, context)


def _superseded(
    draft: ModelDraft, reply: ModelDraftReply, model: DecisionModel, context: Context
) -> dict[str, str]:
    """Only a computed fact can be superseded, and none on which the model itself rests."""
    case, named = context.case, {e.fact: context.wording.plain(e.reason) for e in reply.superseded}
    computed = {fact.tag for fact in case.facts if fact.computation}
    sources = tags_in(" ".join(each.source for each in model.inputs.values()))
    used = {fact.tag for fact in case.facts if fact.tag in sources}
    return {
        tag: reason
        for tag, reason in (draft.superseded | named).items()
        if tag in computed and used <= {fact.tag for fact in case.without([tag]).facts}
    }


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
    draft: ModelDraft, reply: ModelDraftReply | VerdictsReply, context: Context, *, replaces: bool
) -> ModelDraft:
    """Takes the reply's verdicts, and its word on which constraints are one limit."""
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
        for each in sorted(reply.verdicts, key=lambda each: each.verdict == "breaks")
        if (constraint := context.constraints.get(each.constraint))
        for option in each.hypotheses
        if option in context.titles
    }
    old = {(each.constraint, each.option): each for each in draft.judged}
    texts = {label: each.text for label, each in context.constraints.items()}
    repeats = {
        texts[each.constraint]: texts[each.same_as]
        for each in reply.repeats
        if each.constraint in texts and each.same_as in texts
    }
    changes = {
        "judged": [*(old | new if replaces else new | old).values()],
        "repeats": draft.repeats | repeats if replaces else repeats | draft.repeats,
    }
    return draft.model_copy(update=changes)
