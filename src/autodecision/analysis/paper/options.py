"""The options side by side, and all else that a paper says of them whatever its writer says."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from autodecision.analysis.brief.figures import middle_key
from autodecision.analysis.brief.keys import KEY
from autodecision.analysis.brief.limits import (
    breach_basis,
    breaches,
    ruled_out,
    switches_of,
)
from autodecision.analysis.brief.tags import percent, without_tags
from autodecision.analysis.brief.wording import OPTION_ID, Wording, as_label
from autodecision.analysis.paper.phrases import Say
from autodecision.schemas.brief import Brief
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.model_results import Evaluation, MeasureResult, ModelResult, Switch
from autodecision.schemas.paper import Cell, Passage, Table

NOTHING = "–"
_RISK_WORTH_TELLING = 0.05
_LOSS_WORTH_TELLING = 0.25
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
        return OPTION_ID.sub(lambda id: self.name(id[0]) if id[0] in self.ids else id[0], text)

    def flagged(self, label: str) -> str:
        """Marks a row's or a column's label that names a ruled-out option."""
        out = {self.name(each).casefold(): each for each in self.out}
        option = out.get(without_tags(label).casefold())
        return f"{label} ({self.why_out(option)})" if option else label

    def cell(self, written: str, about: str) -> Cell:
        """Prints a writer's cell, and marks it if it cites a figure that is beyond its limit."""
        text = self.named(self.wording.of_cell(written, about)) or NOTHING
        if self._beyond.isdisjoint(KEY.findall(self.wording.keyed_cell(written, about))):
            return Cell(text=text)
        return Cell(text=f"{text}: {self.wording.say(Say.BREAKS)}", breach=True)

    def table(self, added: Sequence[list[Cell]] = ()) -> Table:
        """`added` are the writer's rows, with their cells in the order of `ids`."""
        say = self.wording.say
        rows = [[Cell(text=say(Say.STANDING)), *map(self._standing, self.ids)], *added]
        if (model := self.result.model) and (evaluation := self.result.evaluation):
            rows += [] if _limit_is_on_value(evaluation) else [self._value_row(model, evaluation)]
            rows += self._limit_rows(model, evaluation)
        head = [Cell(text=say(Say.OPTION)), *(Cell(text=self.name(each)) for each in self.ids)]
        if not self.short_names:  # Whole titles are too long to head columns.
            head, *rows = map(list, zip(head, *rows, strict=True))
        return Table(columns=[each.text for each in head], rows=rows)

    def bad_cases(self) -> str:
        """Compares the options that are still possible in a bad case, if that is grave."""
        model, evaluation, say = self.result.model, self.result.evaluation, self.wording.say
        if not (model and evaluation):
            return ""
        chosen = evaluation.options.get(self.brief.recommendation.hypothesis_id or "")
        if chosen and chosen.tail_mean is not None:
            usual = chosen.p50 if chosen.base is None else chosen.base
            if abs(chosen.tail_mean - usual) < _LOSS_WORTH_TELLING * abs(usual):
                return ""
        cases = [
            f"{self.name(option)} {self._figure(f'model.{option}.tail')}"
            for option in self.ids
            if option not in self.out and (own := evaluation.options.get(option))
            if own.tail_mean is not None and not math.isclose(own.tail_mean, own.p50)
        ]
        swings = {name: each.swing for name, each in evaluation.inputs.items() if each.swing}
        main = max(swings, key=swings.__getitem__, default=None)
        # A bad case that comes from our guess at what the asker knows tells them nothing.
        if not (cases and main) or main in self.result.only_asker_knows:
            return ""
        estimate = as_label(model.input_label(main))
        return say(Say.BAD_CASES, values=", ".join(cases), estimate=estimate)

    def why_out(self, option: str) -> str:
        """An option that keeps every limit in the base case is out only on our estimates."""
        evaluation = self.result.evaluation
        own = evaluation.options.get(option) if evaluation else None
        risky = [each.too_risky for each in (own.measures.values() if own else ()) if not each.met]
        risky += [False for each in breaches(self.result, option) if each.basis == "judged"]
        return self.wording.say(Say.TOO_RISKY if risky and all(risky) else Say.RULED_OUT)

    def open_points(self) -> Iterator[Passage]:
        """Yields each constraint that an option which is still possible may or may not keep."""
        doubted: dict[str, list[str]] = {}
        for each in self.result.verdicts:
            if (
                each.verdict == "unclear"
                and not each.measure  # The table gives its risk.
                and each.option in self.ids
                and each.option not in self.out
            ):
                doubted.setdefault(each.constraint, []).append(f"“{self.name(each.option)}”")
        for constraint, names in doubted.items():
            lead = self.wording.say(Say.OPEN_POINT, options=", ".join(names))
            yield Passage(lead=lead, text=_as_sentence(self.named(constraint)))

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
            turns: dict[str, str] = {}
            for number, each in sorted(enumerate(switches, start=1), key=self._is_of_a_rival):
                if self._decides(each):
                    # The base case's value alone, since a second would contradict it in between.
                    kind = "switch" if each.base_at is None else "base_switch"
                    value = self._figure(f"{key}.{kind}{number}")
                    turns.setdefault(value, self._turn(each, value))
            if told := list(turns.values())[:2]:
                plain = f"{key}.base" if f"{key}.base" in self.wording.figures else f"{key}.assumed"
                value = self._figure(plain).replace(f" ({say(Say.ESTIMATE)})", "")
                left_out = model.inputs[name].plain == 0
                assumed = say(Say.LEFT_OUT) if left_out else say(Say.ASSUMED, value=value)
                lead = say(Say.ONLY_YOU, input=as_label(model.input_label(name)))
                yield Passage(lead=lead, text=" ".join([*told, assumed]), asks=True)

    def _decides(self, switch: Switch) -> bool:
        if switch.kind == "best":
            return bool(switch.below and switch.above)
        return switch.changes_best or switch.option == self.brief.recommendation.hypothesis_id

    def _is_of_a_rival(self, numbered: tuple[int, Switch]) -> bool:
        return numbered[1].option not in (None, self.brief.recommendation.hypothesis_id)

    def _untold_guesses(self) -> list[str]:
        """Returns what only the asker knows, if no threshold says that it is a guess."""
        if not ((model := self.result.model) and (evaluation := self.result.evaluation)):
            return []
        return [
            as_label(model.input_label(name))
            for name in self.result.only_asker_knows
            if name in evaluation.inputs
            and model.inputs[name].plain != 0
            and not any(map(self._decides, switches_of(self.result, name)))
        ]

    def _turn(self, switch: Switch, value: str) -> str:
        say = self.wording.say
        if switch.option and switch.measure:
            told = Say.BREAKS_ABOVE if switch.met == "below" else Say.BREAKS_BELOW
            limit = self._figure(f"model.{switch.option}.{switch.measure}.limit")
            return say(told, value=value, option=self.name(switch.option), limit=limit)
        below, above = self.name(switch.below or ""), self.name(switch.above or "")
        return say(Say.BETTER_ABOVE, value=value, above=above, below=below)

    def _standing(self, option: str) -> Cell:
        say = self.wording.say
        if option in self.out:
            text, judged = self.why_out(option), breach_basis(self.result, option) == "judged"
            return Cell(text=say(Say.JUDGED, verdict=text) if judged else text, breach=True)
        chosen = option == self.brief.recommendation.hypothesis_id
        return Cell(text=say(Say.RECOMMENDED if chosen else Say.POSSIBLE))

    def notes(self) -> Iterator[str]:
        """Yields what the table rests on, for the small print."""
        say = self.wording.say
        if guesses := self._untold_guesses():
            yield say(Say.GUESSED, inputs="; ".join(guesses))
        chosen, verdicts = self.brief.recommendation.hypothesis_id, self.result.verdicts
        judged = {v.verdict for v in verdicts if v.option == chosen and v.basis == "judged"}
        if chosen and judged == {"holds"}:
            yield say(Say.KEEPS_THE_REST, option=self.name(chosen))

    def _value_row(self, model: DecisionModel, evaluation: Evaluation) -> list[Cell]:
        """Gives the base case, which a reader can check by hand."""
        say = self.wording.say
        texts = {
            option: self._figure(
                f"model.{option}.{middle_key(own) if own.base is None else 'base'}"
            )
            for option, own in evaluation.options.items()
        }
        cells = (texts.get(option, say(Say.NOT_VALUED)) for option in self.ids)
        return [Cell(text=each) for each in (as_label(model.name) or say(Say.VALUE), *cells)]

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
            label = as_label(model.measure_label(name))
            if len(limits) == 1 and None in (measure.at_least, measure.at_most):
                limit = self._figure(f"model.{next(iter(limits.values()))}.{name}.limit")
                side = Say.AT_LEAST if measure.at_most is None else Say.AT_MOST
                label += f": {say(side, limit=limit)}"
            constraints = {each.constraint for each in self.result.verdicts if each.measure == name}
            cells = (
                self._limit_cell(model, o, name, found[o])
                if o in found
                else self._verdict(o, constraints)
                for o in self.ids
            )
            yield [Cell(text=label), *cells]

    def _limit_cell(self, model: DecisionModel, option: str, name: str, own: MeasureResult) -> Cell:
        """Gives the base case at its worst, then its first breach or else the risk of one."""
        say, key, base = self.wording.say, f"model.{option}.{name}", own.base
        text = self._figure(f"{key}.{'base' if base else middle_key(own)}")
        if period := base.period if base else own.worst_period:
            text = say(Say.IN_PERIOD, value=text, period=model.period_label(period))
        chance = self._figure(f"{key}.breach")
        risky = own.too_risky or (own.met and own.p_breach >= _RISK_WORTH_TELLING)
        if risky and option in self.out and self.why_out(option) == say(Say.RULED_OUT):
            # A plain breach rules it out, and a doubtful one beside that would only distract.
            return Cell(text=f"{text}: {say(Say.AT_RISK)}")
        if own.too_risky:
            accepted = percent(model.measures[name].tolerance)
            verdict = say(Say.RISK_TOO_HIGH, chance=chance, accepted=accepted)
        elif own.met:
            verdict = say(Say.RISK, chance=chance) if risky else say(Say.HOLDS)
            if risky and self._turns_on_asker(name):
                verdict = say(Say.DEPENDS)
        else:
            verdict = say(Say.BREAKS)
            if base and (first := base.first_breach) and first.period != base.period:
                verdict = say(Say.BREAKS_FROM, period=first.label)
        return Cell(text=f"{text}: {verdict}", breach=not own.met)

    def _turns_on_asker(self, measure: str) -> bool:
        """The chance of a breach would then only repeat our guess at what the asker knows."""
        inputs = self.result.evaluation.inputs if self.result.evaluation else {}
        asked = (inputs[name] for name in self.result.only_asker_knows if name in inputs)
        return any(each.measure == measure for one in asked for each in one.limit_switches)

    def _verdict(self, option: str, constraints: set[str]) -> Cell:
        """Gives the judgement on an option for which the limit was not computed."""
        say = self.wording.say
        for each in self.result.verdicts:
            if each.option == option and each.constraint in constraints:
                text = say(Say.JUDGED, verdict=say(_VERDICTS[each.verdict]))
                return Cell(text=text, breach=each.verdict == "breaks")
        return Cell(text=NOTHING)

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
                parts = [middle_key(found), "headroom"] * ((found.headroom or 0) < 0)
                if (base := found.base) and not base.met:
                    parts += ["base", "base_headroom", "first"]
                    parts += [f"t{each.period}" for each in base.periods if not each.met]
                keys |= {f"model.{option}.{name}.{part}" for part in parts}
        return keys


def _limit_is_on_value(evaluation: Evaluation) -> bool:
    """Says if a limit's row gives every option's value already, as that of a target does."""
    repeating = (
        {
            n
            for n, m in own.measures.items()
            if m.limit is not None and m.base and m.base.value == own.base
        }
        for own in evaluation.options.values()
    )
    return bool(set.intersection(*repeating))


def _as_sentence(text: str) -> str:
    return text + "." * (not without_tags(text).endswith("."))
