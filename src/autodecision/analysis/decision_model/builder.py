"""Builds a decision model from the inputs, formulas and measures in a drafter's reply."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from autodecision.analysis.brief.wording import Wording
from autodecision.analysis.decision_model.evaluation import what_if
from autodecision.analysis.decision_model.program import CompiledModel
from autodecision.analysis.decision_model.references import referenced_input
from autodecision.analysis.decision_model.text import checked_model
from autodecision.errors import BadInput
from autodecision.schemas.amounts import SHARE
from autodecision.schemas.decision_model import MAX_PERIODS, DecisionModel, Estimate, ModelInput
from autodecision.schemas.modelling import (
    AmendmentReply,
    DraftedChoice,
    DraftedInput,
    DraftedMeasure,
    ModelDraft,
    ModelDraftReply,
)

BEYOND_REASON = 1e15
_TRIAL_DRAWS = 256
_NOT_OF_A_NAME = re.compile(r"\W+")
_NAMED = ("inputs", "derived", "series")


@dataclass
class ModelBuilder:
    """Lays one reply's parts over the model of the draft so far, and notes what it drops."""

    base: ModelDraft
    reply: ModelDraftReply
    wording: Wording
    titles: Mapping[str, str]
    """The hypotheses' titles, by id."""
    in_english: bool
    replaces: bool
    """The reply may change what is there, and not only add to it."""
    errors: list[str] = field(default_factory=list)
    """Faults that leave no model."""
    flaws: list[str] = field(default_factory=list)
    """Faults that cost only a part."""
    notes: list[str] = field(default_factory=list)
    guessed: dict[str, DraftedInput] = field(default_factory=dict)
    written: set[str] = field(default_factory=set)
    """The names that this reply has defined."""
    chooses: dict[str, str] = field(default_factory=dict)
    used_choices: set[str] = field(default_factory=set)

    @cached_property
    def choices(self) -> dict[str, DraftedChoice]:
        return self.base.choices | {as_name(each.name): each for each in self.reply.choices}

    @property
    def lost_choices(self) -> list[str]:
        """Those that the reply gives, and that no option takes up."""
        given = {as_name(each.name): each for each in self.reply.choices}
        new = (name for name, each in given.items() if each != self.base.choices.get(name))
        return [name for name in new if name not in self.used_choices]

    def build(self) -> DecisionModel:
        """Raises `BadInput`, which names the place, if the parts give no model with a result."""
        return self._pruned_and_tried(self._model())

    def _model(self) -> DecisionModel:
        reply, plain = self.reply, self.wording.plain
        file: dict[str, Any] = {key: {} for key in (*_NAMED, "options", "measures", "descriptions")}
        file |= self.base.model.model_dump() if self.base.model else {}
        if self.replaces:
            file |= self._heading()
        for name, each in self._inputs():
            self._define(file, "inputs", name, each)
        for part, steps in (("derived", reply.derived), ("series", reply.series)):
            for step in steps:
                name = as_name(step.name)
                if self._define(file, part, name, " ".join(step.formula.split())) and step.about:
                    file["descriptions"][name] = plain(step.about)
        self._options(file)
        if isinstance(reply, AmendmentReply) and self.replaces:
            for name in reply.removed_measures:
                file["measures"].pop(as_name(name), None)
        for measure in reply.measures:
            self._measure(file, measure)
        if self.errors:
            raise BadInput(" ".join(self.errors))
        return checked_model(file)

    def _options(self, file: dict[str, Any]) -> None:
        reply, titles = self.reply, self.titles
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
            "name": self.wording.plain(reply.measure),
            "unit": reply.unit,
            "goal": reply.goal,
            "risk_tolerance": reply.risk_tolerance if reply.risk_tolerance > 0 else None,
            "periods": reply.periods if reply.periods > 0 else None,
            "period_labels": self._period_labels(),
        }

    def _period_labels(self) -> list[str]:
        reply, in_english = self.reply, self.in_english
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
        return option in self.titles and (self.replaces or option not in old)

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
        wording = self.wording
        for sourced in self.reply.sourced:
            name, about = as_name(sourced.name), wording.plain(sourced.about)
            try:
                found = referenced_input(sourced.reference, sourced.unit, about, wording)
                yield name, found.model_dump()
            except ValueError as error:
                self.errors.append(f"sourced.{name}: {error}.")
        for each in self.reply.inputs:
            name = as_name(each.name)
            was_written = name in self.written
            yield name, self._guess(name, each).model_dump()
            if name in self.written and not was_written:
                self.guessed[name] = each

    def _guess(self, name: str, each: DraftedInput) -> ModelInput:
        plain = 0 if each.is_deviation else None
        kind, about = each.kind, self.wording.plain(each.about) or name.replace("_", " ")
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
            "knowing": [as_name(each) for each in choice.knowing],
            "choose": {b.name: self._option(b.formula, (*within, name)) for b in choice.branches},
        }

    def _measure(self, file: dict[str, Any], each: DraftedMeasure) -> None:
        name, formulas = as_name(each.name), dict[str, Any]()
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
            "about": self.wording.plain(each.about),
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

    def _pruned_and_tried(self, model: DecisionModel) -> DecisionModel:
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


def as_name(written: str) -> str:
    """Returns a name that a formula can spell."""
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
