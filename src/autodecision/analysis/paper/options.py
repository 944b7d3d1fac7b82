"""The options side by side, and all else that a paper says of them whatever its writer says."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from autodecision.analysis.brief.figures import middle_key
from autodecision.analysis.brief.keys import KEY, read_keys
from autodecision.analysis.brief.limits import (
    breach_basis,
    breaches,
    has_downside,
    ruled_out,
    switches_of,
)
from autodecision.analysis.brief.tags import without_tags
from autodecision.analysis.brief.wording import Wording, spelled_out
from autodecision.analysis.paper.phrases import Say
from autodecision.schemas.brief import Brief
from autodecision.schemas.decision_model import (
    ConstraintVerdict,
    DecisionModel,
    Evaluation,
    ModelResult,
    Switch,
)
from autodecision.schemas.paper import Cell, Passage, Table

NOTHING = "–"
_OPTION_ID = re.compile(r"(?<![\w.{\[-])H\d+\b(?!\.\w|[ /-]20\d\d)")
_VERDICTS = {"holds": Say.HOLDS, "breaks": Say.BREAKS, "unclear": Say.UNCLEAR}


@dataclass(frozen=True)
class Options:
    brief: Brief
    wording: Wording
    short_names: Mapping[str, str]

    @cached_property
    def result(self) -> ModelResult:
        return self.brief.decision_model or ModelResult(status="declined")

    @cached_property
    def out(self) -> list[str]:
        return ruled_out(self.result)

    @cached_property
    def ids(self) -> list[str]:
        """The recommended option first, and those that are ruled out last."""
        chosen = self.brief.recommendation.hypothesis_id
        ranks = {
            h.hypothesis_id: h.standing.rank if h.standing else 99 for h in self.brief.hypotheses
        }
        return sorted(ranks, key=lambda each: (each != chosen, each in self.out, ranks[each]))

    def name(self, option: str) -> str:
        return self.short_names.get(option) or without_tags(self.brief.title_of(option)).rstrip(".")

    def named(self, text: str) -> str:
        """Puts names in the place of the options' ids. The "H1 2027" of a calendar stays."""
        return _OPTION_ID.sub(lambda id: self.name(id[0]) if id[0] in self.ids else id[0], text)

    def flagged(self, label: str) -> str:
        """Marks a row's or a column's label that names a ruled-out option."""
        out = {self.name(each).casefold() for each in self.out}
        is_out = without_tags(label).casefold() in out
        return f"{label} ({self.wording.say(Say.RULED_OUT)})" if is_out else label

    def cell(self, written: str, about: str) -> Cell:
        """Prints a writer's cell, and marks it if it cites a figure that is beyond its limit."""
        text = self.named(self.wording.of_cell(written, about)) or NOTHING
        if self._beyond.isdisjoint(KEY.findall(read_keys(written, self.wording.figures).text)):
            return Cell(text=text)
        return Cell(text=f"{text}: {self.wording.say(Say.BREAKS)}", breach=True)

    def table(self, added: Sequence[list[Cell]] = ()) -> Table:
        """`added` are the writer's rows, with their cells in the order of `ids`."""
        say, judged = self.wording.say, list(self._judged_rows())
        rows = [[Cell(text=say(Say.STANDING)), *map(self._standing, self.ids)], *added]
        if (model := self.result.model) and (evaluation := self.result.evaluation):
            rows += [*self._value_rows(model, evaluation), *self._limit_rows(model, evaluation)]
        rows += judged
        note = say(Say.VERDICTS) if any(v.basis == "judged" for v in self.result.verdicts) else ""
        head = [Cell(text=say(Say.OPTION)), *(Cell(text=self.name(each)) for each in self.ids)]
        if not self.short_names:  # Whole titles are too long to head columns.
            head, *rows = map(list, zip(head, *rows, strict=True))
        return Table(columns=[each.text for each in head], rows=rows, note=note)

    def why_ruled_out(self, option: str) -> str:
        say, found = self.wording.say, breaches(self.result, option)
        texts = [each.reason or each.constraint for each in found]
        texts += [say(Say.TO_ALLOW, change=each.to_allow) for each in found if each.to_allow]
        return self.named(" ".join(f"{each.rstrip('.')}." for each in texts))

    def thresholds(self) -> Iterator[Passage]:
        """Yields, for each input that only the asker knows, the value at which the choice turns."""
        model, evaluation, say = self.result.model, self.result.evaluation, self.wording.say
        if not (model and evaluation):
            return
        for name in (each for each in self.result.only_asker_knows if each in evaluation.inputs):
            key, switches = f"model.input.{name}", switches_of(self.result, name)
            turns = (
                self._turn(model, each, self._figure(f"{key}.switch{number}"))
                for number, each in enumerate(switches, start=1)
                if self._decides(each)
            )
            if told := list(dict.fromkeys(turns))[:2]:
                assumed = say(Say.ASSUMED, value=self._figure(f"{key}.assumed"))
                lead = say(Say.ONLY_YOU, input=_label(model.input_label(name)))
                yield Passage(lead=lead, text=" ".join([*told, assumed]), asks=True)

    def _decides(self, switch: Switch) -> bool:
        if switch.kind == "best":
            return bool(switch.below and switch.above)
        return switch.changes_best or switch.option == self.brief.recommendation.hypothesis_id

    def _turn(self, model: DecisionModel, switch: Switch, value: str) -> str:
        say = self.wording.say
        if switch.option and switch.measure:
            told = Say.BREAKS_ABOVE if switch.met == "below" else Say.BREAKS_BELOW
            measure = _label(model.measure_label(switch.measure))
            return say(told, value=value, option=self.name(switch.option), measure=measure)
        below, above = self.name(switch.below or ""), self.name(switch.above or "")
        return say(Say.BETTER_ABOVE, value=value, above=above, below=below)

    def _standing(self, option: str) -> Cell:
        say = self.wording.say
        if option in self.out:
            basis = Say(breach_basis(self.result, option))
            return Cell(text=f"{say(Say.RULED_OUT)} ({say(basis)})", breach=True)
        chosen = option == self.brief.recommendation.hypothesis_id
        return Cell(text=say(Say.RECOMMENDED if chosen else Say.POSSIBLE))

    def _value_rows(self, model: DecisionModel, evaluation: Evaluation) -> Iterator[list[Cell]]:
        say, found = self.wording.say, evaluation.options

        def row(label: str, keys: Mapping[str, str]) -> list[Cell]:
            texts = (self._figure(keys[o]) if o in keys else say(Say.NOT_VALUED) for o in self.ids)
            return [Cell(text=each) for each in (label, *texts)]

        label = _label(model.name) or say(Say.VALUE)
        tails = {o: f"model.{o}.tail" for o, each in found.items() if each.tail_mean is not None}
        uncertain = has_downside(evaluation)
        yield row(
            f"{label}, {say(Say.EXPECTED)}" if uncertain else label,
            {option: f"model.{option}.{middle_key(each)}" for option, each in found.items()},
        )
        if uncertain:
            yield row(say(Say.WORST), tails)

    def _limit_rows(self, model: DecisionModel, evaluation: Evaluation) -> Iterator[list[Cell]]:
        say = self.wording.say
        for name, measure in model.measures.items():
            found = {
                o: r.measures[name] for o, r in evaluation.options.items() if name in r.measures
            }
            limits = {
                each.limit: option for option, each in found.items() if each.limit is not None
            }
            if not limits:
                continue
            label = _label(model.measure_label(name))
            if len(limits) == 1 and None in (measure.at_least, measure.at_most):
                limit = self._figure(f"model.{next(iter(limits.values()))}.{name}.limit")
                side = Say.AT_LEAST if measure.at_most is None else Say.AT_MOST
                label += f" ({say(side, limit=limit)})"
            constraints = {each.constraint for each in self.result.verdicts if each.measure == name}
            cells = [Cell(text=label)]
            for option in self.ids:
                if (own := found.get(option)) is None:
                    cells.append(self._verdict(option, constraints))
                    continue
                text = self._figure(f"model.{option}.{name}.{middle_key(own)}")
                text += (
                    f" ({model.period_label(own.worst_period)})"
                    if own.worst_period and model.period_labels
                    else ""
                )
                verdict = say(Say.HOLDS if own.met else Say.BREAKS)
                if 0 < round(own.p_breach, 2) < 1:
                    risk = say(Say.RISK, chance=self._figure(f"model.{option}.{name}.breach"))
                    verdict += f", {risk}"
                cells.append(Cell(text=f"{text}: {verdict}", breach=not own.met))
            yield cells

    def _judged_rows(self) -> Iterator[list[Cell]]:
        """Constraints that every option is judged to keep share one row."""
        verdicts = self.result.verdicts
        computed = {each.constraint for each in verdicts if each.measure}
        judged = [each for each in verdicts if each.constraint not in computed]
        doubted = dict.fromkeys(each.constraint for each in judged if each.verdict != "holds")
        rows = {each.rstrip("."): {each} for each in doubted}
        if kept := {each.constraint for each in judged} - doubted.keys():
            alone = len(kept) == 1
            rows[min(kept).rstrip(".") if alone else self.wording.say(Say.OTHER_CONSTRAINTS)] = kept
        for label, constraints in rows.items():
            yield [Cell(text=self.named(label)), *(self._verdict(o, constraints) for o in self.ids)]

    def _verdict(self, option: str, constraints: set[str]) -> Cell:
        own = (
            v for v in self.result.verdicts if v.option == option and v.constraint in constraints
        )
        found: ConstraintVerdict | None = next(own, None)
        if found is None:
            return Cell(text=NOTHING)
        say, basis = self.wording.say, Say(found.basis)
        text = f"{say(_VERDICTS[found.verdict])} ({say(basis)})"
        return Cell(text=text, breach=found.verdict == "breaks")

    def _figure(self, key: str) -> str:
        return self._unchecked(f"{{{key}}}")

    @cached_property
    def _unchecked(self) -> Wording:
        """Code's own figures need no sentence check."""
        return replace(self.wording, meanings={})

    @cached_property
    def _beyond(self) -> set[str]:
        """The keys of the figures that are beyond their limits."""
        keys = set()
        for option, result in (
            self.result.evaluation.options if self.result.evaluation else {}
        ).items():
            for name, found in result.measures.items():
                parts = [f"t{each.period}" for each in found.periods if (each.headroom or 0) < 0]
                parts += [middle_key(found), "headroom"] * ((found.headroom or 0) < 0)
                keys |= {f"model.{option}.{name}.{part}" for part in parts}
        return keys


def _label(text: str) -> str:
    return spelled_out(without_tags(text)).rstrip(". ")
