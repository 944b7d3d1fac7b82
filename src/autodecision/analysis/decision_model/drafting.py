"""Turns a drafter's reply, whatever it holds, into a model or the reason that there is none."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from autodecision.analysis.decision_model.program import CompiledModel
from autodecision.analysis.decision_model.result import usable_estimate
from autodecision.analysis.decision_model.setting import pinned
from autodecision.analysis.decision_model.text import checked_model
from autodecision.analysis.keyed_figures import figures_of
from autodecision.errors import BadInput
from autodecision.schemas.amounts import SHARE
from autodecision.schemas.decision_model import DecisionModel, ModelInput
from autodecision.schemas.evidence import Fact
from autodecision.schemas.modelling import (
    NO_SOURCE,
    DraftedInput,
    ModelDraft,
    ModelDraftReply,
    Quantity,
)

_NOT_OF_A_NAME = re.compile(r"\W+")


def read_draft(
    reply: ModelDraftReply,
    facts: Sequence[Fact],
    titles: Mapping[str, str],
    pins: Mapping[str, float],
) -> ModelDraft:
    """Builds a draft from the reply. `titles` are the hypotheses' titles, by id."""
    draft = ModelDraft(reply=reply, pins=dict(pins))
    if not reply.has_numbers:
        why = " ".join(reply.reasoning.split())
        return draft.model_copy(
            update={"reason": f"Numbers would be false precision. {why}".strip()}
        )
    reading = _Reading(reply, {fact.tag: fact for fact in facts if fact.verified}, titles)
    try:
        model = reading.pin(reading.model(), pins)
    except BadInput as error:
        reason = f"The drafted model could not be evaluated: {error}"
        return draft.model_copy(update={"reason": reason, "flaws": [str(error), *reading.flaws]})
    unknown = [
        name
        for name, each in model.inputs.items()
        if not each.source and name not in pins and each.value is None
    ]
    return draft.model_copy(
        update={
            "model": model,
            "to_estimate": unknown,
            "flaws": reading.flaws,
            "notes": reading.notes,
        }
    )


def _states(fact: Fact, value: float, kind: Quantity) -> bool:
    """Returns whether the fact's quotation holds this value. Only a signed one needs its sign."""
    for figure in figures_of([fact]).values():
        # A model may give a percentage that is no share, such as a growth rate, in points.
        in_points = "%" in figure.shown and kind not in ("share", "event")
        for stated in (figure.value, figure.value * 100) if in_points else (figure.value,):
            if math.isclose(*((stated, value) if kind == "signed" else (abs(stated), abs(value)))):
                return True
    return False


@dataclass
class _Reading:
    reply: ModelDraftReply
    facts: Mapping[str, Fact]
    titles: Mapping[str, str]
    flaws: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def model(self) -> DecisionModel:
        reply = self.reply
        # Read backwards, so that the first of two with one name counts.
        formulas = {each.hypothesis: each.formula for each in reversed(reply.options)}
        options = {key: " ".join(formulas[key].split()) for key in self.titles if key in formulas}
        if missing := [key for key in self.titles if key not in options]:
            self.flaws.append(f"There is no formula for {', '.join(missing)}.")
        if len(options) < 2:
            raise BadInput("fewer than two hypotheses have a formula.")
        inputs: dict[str, ModelInput] = {}
        for each in reply.inputs:
            if (name := _name(each.name)) and name not in inputs:
                inputs[name] = self._input(each)
        derived: dict[str, str] = {}
        for step in reply.derived:
            if name := _name(step.name):
                derived.setdefault(name, " ".join(step.formula.split()))
        model = _tried(
            checked_model(
                {"name": reply.measure, "unit": reply.unit, "goal": reply.goal}
                | {"inputs": inputs, "derived": derived, "options": options}
                | {"labels": {key: self.titles[key] for key in options}}
            )
        )
        given = len(reply.inputs) + len(reply.derived) + len(reply.options)
        if dropped := given - len(model.inputs) - len(model.derived) - len(model.options):
            self.notes.append(f"Unused or repeated parts of the draft were dropped: {dropped}.")
        return model

    def pin(self, model: DecisionModel, pins: Mapping[str, float]) -> DecisionModel:
        for name, value in pins.items():
            try:
                model = pinned(model, {name: value})
                self.notes.append(f"{model.input_label(name)} was set to {value:g} by the user.")
            except BadInput as error:
                self.notes.append(str(error))
        return model

    def _input(self, each: DraftedInput) -> ModelInput:
        kind, label = each.kind, each.about or each.name.replace("_", " ")
        if kind == "share" and not 0 <= each.middle <= 1:
            # Its formulas were written for this scale, so it cannot simply be rescaled.
            self.flaws.append(f"{each.name} is a share, so it must lie between 0 and 1.")
            kind = "amount"
        if kind == "amount" and min(each.low, each.middle, each.high) < 0:
            kind = "signed"
        fraction = kind in ("share", "event")
        own = usable_estimate(
            (each.low, each.middle, each.high),
            least=None if kind == "signed" else 0,
            most=1 if fraction else None,
        )
        if own is None:
            raise BadInput(f"inputs.{_name(each.name)}: its values are beyond reason.")
        fact = self.facts.get(each.source)
        source = fact.tag if fact and _states(fact, own.p50, kind) else ""
        if not source and each.source != NO_SOURCE:
            self.notes.append(
                f"The source named for {label} does not give its value, so it was estimated."
            )
        if kind == "event":
            return ModelInput(bernoulli=own.p50, about=label, source=source)
        unit = SHARE if fraction or (each.unit == "%" and abs(own.p50) < 1) else each.unit
        if source:
            return ModelInput(value=own.p50, unit=unit, about=label, source=source)
        return ModelInput(estimate=own, unit=unit, about=label)


def _name(written: str) -> str:
    return (
        written if written.isidentifier() else _NOT_OF_A_NAME.sub("_", written.lower()).strip("_")
    )


def _tried(model: DecisionModel) -> DecisionModel:
    """Returns the model without its unused parts, once it gives a result at its middle values."""
    program = CompiledModel(model)
    used = program.behind(program.options.values())
    inputs = {name: each for name, each in model.inputs.items() if program.inputs[name] in used}
    if not inputs:
        raise BadInput("no option's formula uses an input.")
    middles = {
        name: np.asarray(each.estimate.p50 if each.estimate else each.value)
        if each.bernoulli is None
        else np.array([0.0, 1.0])
        for name, each in model.inputs.items()
    }
    program.require_finite(program.run(middles))
    derived = {name: text for name, text in model.derived.items() if program.derived[name] in used}
    return model.model_copy(update={"inputs": inputs, "derived": derived})
