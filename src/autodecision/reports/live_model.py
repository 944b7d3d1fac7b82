"""Writes a decision model to a workbook as live formulas, for one scenario."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from autodecision.analysis.decision_model.base_case import base_inputs
from autodecision.analysis.decision_model.expressions import (
    PERIOD,
    Expression,
    Path,
    Previous,
    Whole,
)
from autodecision.analysis.decision_model.formula import COMPARISONS, Operation
from autodecision.analysis.decision_model.operations import slack
from autodecision.analysis.decision_model.program import CompiledModel, Measured
from autodecision.analysis.decision_model.sampling import Sample
from autodecision.reports.sheets import Cell, LiveText, Quantity, SheetWriter
from autodecision.schemas.amounts import SHARE, amount
from autodecision.schemas.decision_model import DecisionModel, branches
from autodecision.schemas.model_results import Evaluation

_ROWS_BETWEEN_TABLES = 2
_HEADING_ROWS = 2
"""A sheet's title and remark."""
_LEADING_COLUMNS = 2
"""Those before the first period's."""
_TEST, _SUM, _PRODUCT, _ATOM = range(4)
_BINDING = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT}
_SPELLINGS = {"==": "=", "!=": "<>", "log": "LN", "**": "POWER", "%": "MOD"}


def write_live_model(book: Any, model: DecisionModel, evaluation: Evaluation) -> None:
    """Writes the sheet Model, and Periods and Measures if the model has any."""
    live = _LiveModel(model, evaluation)
    live.write_model(book)
    if model.periods:
        live.write_periods(book)
    if model.measures:
        live.write_measures(book)


class _LiveModel:
    def __init__(self, model: DecisionModel, evaluation: Evaluation) -> None:
        self._model, self._evaluation = model, evaluation
        self._program = program = CompiledModel(model)
        self._read = read = program.expressions
        self._periods = range(1, (model.periods or 0) + 1)
        self._inputs = [name for name, each in model.inputs.items() if not each.by_period]
        self._limits = {
            (name, side): limit
            for name, measure in model.measures.items()
            for side, limit in (("at most", measure.at_most), ("at least", measure.at_least))
            if isinstance(limit, float)
        }
        self._cells: dict[object, str] = {}
        """By name, by a limit's measure and side, or by a branch's or a choice's path."""
        row = _HEADING_ROWS + _ROWS_BETWEEN_TABLES + 1
        ends = [path for path in program.branches if path[1:]]
        groups: list[list[object]] = [
            [*self._inputs],
            [("limit", key) for key in self._limits],
            [("choice", path) for path in program.choices],
            [*model.derived, *ends],
        ]
        for group in groups:
            self._cells |= {key: f"Model!$B${row + offset}" for offset, key in enumerate(group)}
            row += len(group) + _ROWS_BETWEEN_TABLES if group else 0
        given = [name for name, each in model.inputs.items() if each.by_period]
        computed = [name for name, each in read.named.items() if each.is_series]
        rows: list[object] = ["#period", *given, *computed]
        for each in program.measures:
            parts = ["value", "headroom"] if each.room is not None else ["value"]
            rows += [(each.name, each.option, part) for part in parts if each.periods[0]]
        first = _HEADING_ROWS + _ROWS_BETWEEN_TABLES + 1
        self._rows = {key: first + offset for offset, key in enumerate(rows)}
        if read.counts_periods:
            self._rows[PERIOD] = first
        self._values = self._scenario()

    def _scenario(self) -> dict[int, float]:
        inputs = {name: np.asarray(value) for name, value in base_inputs(self._model).items()}
        taken = dict.fromkeys(self._program.decisions, 0)
        for name, option in self._evaluation.options.items():
            if option.branches:
                taken[self._program.choices[name,].slot] = int(
                    np.argmax([*option.branches.values()])
                )
        slots = self._program.slots_for(Sample(inputs, 1))
        slots.decide = lambda slot, _: np.asarray(float(taken[slot]))
        slots.compute(self._program.nodes, {}, {})
        return {s: float(v) if np.isfinite(v) else 0.0 for s, v in slots.values.items()}

    def write_model(self, book: Any) -> None:
        """Names are in column A, and values in column B."""
        model, program = self._model, self._program
        sheet = SheetWriter(book, "Model", [34, 18, 10, 56, 34, 10])
        sheet.title(model.name or "Decision model")
        sheet.remark(
            "Change a yellow cell and the rest follows. This is the base case, with each"
            " uncertain input at its plain value or its middle; expected values are under Results."
        )
        sheet.table(
            ["Input", "Value", "Unit", "What it is", "Range (10th to 90th percentile)", "Source"],
            map(self._input_row, self._inputs),
        )
        sheet.table(["Limit", "Value", "Unit", "What it is"], self._limit_rows())
        sheet.table(["Later choice", "Branch", "", "Branches", "Rule"], self._choice_rows())
        sheet.table(["Step", "Value", "", "Formula", "What it is"], self._step_rows())
        sheet.table(
            ["Option", "Value", "Unit", "Formula"],
            (
                [
                    model.option_label(name),
                    self._live(self._option((name,)), program.options[name]),
                    model.unit,
                    option if isinstance(option, str) else "The branch that is chosen above",
                ]
                for name, option in model.options.items()
            ),
        )

    def _input_row(self, name: str) -> list[Cell]:
        each, found = self._model.inputs[name], self._evaluation.inputs[name]
        spread = f"{amount(found.low, each.unit)} to {amount(found.high, each.unit)}"
        if each.bernoulli is not None:
            spread = f"1 if it happens ({amount(found.base, SHARE)} likely), else 0"
        elif found.low == found.high:
            spread = "Fixed"
        value = Quantity(self._values[self._program.inputs[name]], each.unit, editable=True)
        return [name, value, _unit(each.unit), each.about, spread, each.source]

    def _limit_rows(self) -> Iterator[list[Cell]]:
        for (name, side), limit in self._limits.items():
            each = self._model.measures[name]
            value = Quantity(limit, each.unit, editable=True)
            yield [f"{name}: {side}", value, _unit(each.unit), each.about]

    def _choice_rows(self) -> Iterator[list[Cell]]:
        for path, choice in self._program.choices.items():
            numbered = ", ".join(f"{n}: {name}" for n, name in enumerate(choice.branches, start=1))
            taken = Quantity(self._values[choice.slot] + 1, editable=True)
            rule = "" if path[1:] else self._evaluation.options[path[0]].rule or ""
            yield [f"{self._path(path)}: which branch", taken, "", numbered, rule]

    def _step_rows(self) -> Iterator[list[Cell]]:
        model, program = self._model, self._program
        for name, text in model.derived.items():
            value = self._live(self._formula(self._read.named[name], 0), program.derived[name])
            yield [name, value, "", text, model.descriptions.get(name, "")]
        for name, option in model.options.items():
            for path, text in branches(option, (name,)):
                if path[1:]:
                    formula = self._formula(self._read.options[path], 0)
                    yield [
                        self._path(path),
                        self._live(formula, program.branches[path]),
                        "",
                        text,
                        "",
                    ]

    def _path(self, path: Path) -> str:
        return ", then ".join([self._model.option_label(path[0]), *path[1:]])

    def _option(self, path: Path) -> str:
        if choice := self._program.choices.get(path):
            return self._chosen(path, [self._option((*path, each)) for each in choice.branches])
        return self._cells[path] if path[1:] else self._formula(self._read.options[path], 0)

    def _chosen(self, path: Path, formulas: Sequence[str]) -> str:
        return f"CHOOSE({self._cells['choice', path]},{','.join(formulas)})"

    def write_periods(self, book: Any) -> None:
        sheet = SheetWriter(book, "Periods", [34, 44, *[12] * len(self._periods)])
        sheet.title("Period by period")
        sheet.remark("The scenario on the Model sheet, with a column for each period.")
        labels = [self._model.period_label(period) for period in self._periods]
        sheet.table(["Series", "Formula", *labels], self._series_rows())
        sheet.scroll_sideways(_HEADING_ROWS + _ROWS_BETWEEN_TABLES, 1)

    def _series_rows(self) -> Iterator[list[Cell]]:
        model, cells = self._model, self._program.cells
        yield ["Period", "", *(Quantity(float(period)) for period in self._periods)]
        for name, given in model.inputs.items():
            if given.by_period:
                about = ", ".join(filter(None, [given.about, _unit(given.unit), given.source]))
                values = given.over(len(self._periods))
                yield [name, about, *(Quantity(v, given.unit, editable=True) for v in values)]
        for name, each in self._read.named.items():
            if each.is_series:
                row = [self._live(self._formula(each, t), cells[name, t]) for t in self._periods]
                own = name in model.series
                yield [name if own else f"Part of {each.place}", model.series.get(name, ""), *row]
        for measured in self._program.measures:
            if measured.periods[0]:
                yield from self._measure_rows(measured)

    def _measure_rows(self, measured: Measured) -> Iterator[list[Cell]]:
        name, option = measured.name, measured.option
        label = f"{self._model.measure_label(name)}: {self._model.option_label(option)}"
        given, unit = self._model.measures[name].by_option[option], self._model.measures[name].unit
        values: dict[int, Cell] = {}
        rooms: dict[int, Cell] = {}
        for index, period in enumerate(measured.periods):
            values[period] = self._live(
                self._measure(name, (option,), period), measured.values[index], unit
            )
            if measured.room is not None:
                own = self._at((name, option, "value"), period)
                rooms[period] = self._headroom(measured, index, own)
        text = given if isinstance(given, str) else "That of the branch that is chosen"
        yield [label, text, *(values.get(period, "") for period in self._periods)]
        if rooms:
            yield [f"{label}, headroom", "", *(rooms.get(period, "") for period in self._periods)]

    def _measure(self, name: str, path: Path, period: int) -> str:
        if expression := self._read.measures[name].values.get(path):
            return self._formula(expression, period)
        later = self._program.choices[path].branches
        return self._chosen(path, [self._measure(name, (*path, each), period) for each in later])

    def _headroom(self, measured: Measured, index: int, cell: str) -> Quantity:
        read, value = self._read.measures[measured.name], self._values[measured.values[index]]
        rooms, formulas = [], []
        for side, limit, slots in (
            ("at most", read.at_most, measured.at_most),
            ("at least", read.at_least, measured.at_least),
        ):
            if limit:
                own = self._cells.get(("limit", (measured.name, side)))
                bound = own or self._formula(limit, measured.periods[index])
                room = self._values[slots[index]] - value
                room = 0 if abs(room) <= slack(np.asarray(value)) else room
                rooms.append(room if side == "at most" else -room)
                formulas.append(f"{bound}-{cell}" if side == "at most" else f"{cell}-{bound}")
        formula = formulas[0] if len(formulas) == 1 else f"MIN({','.join(formulas)})"
        return Quantity(
            min(rooms) + 0.0, self._model.measures[measured.name].unit, formula=f"={formula}"
        )

    def write_measures(self, book: Any) -> None:
        sheet = SheetWriter(book, "Measures", [36, 28, 14, 8, 14, 24, 14, 12])
        sheet.title("Measures and limits")
        sheet.remark(
            "The scenario on the Model sheet. A series is shown where its headroom is least, or"
            " without a limit in its last period. The chances of a breach are under Results."
        )
        first = _HEADING_ROWS + _ROWS_BETWEEN_TABLES + 1
        sheet.table(
            ["Measure", "Option", "Value", "Unit", "Period", "Limit", "Headroom", "Verdict"],
            (
                self._verdict_row(each, row)
                for row, each in enumerate(self._program.measures, first)
            ),
        )

    def _verdict_row(self, measured: Measured, row: int) -> list[Cell]:
        model, (name, option) = self._model, (measured.name, measured.option)
        measure, last = model.measures[name], measured.periods[-1]
        period: Cell = model.period_label(last) if last else ""
        value = (
            self._at((name, option, "value"), last) if last else self._measure(name, (option,), 0)
        )
        worst, verdict = -1, list[Cell]()
        if measured.room is not None:
            rooms = [self._headroom(measured, i, f"C{row}") for i in range(len(measured.periods))]
            worst = int(np.argmin([each.value for each in rooms]))
            room = rooms[worst]
            if last:
                span = self._span((name, option, "headroom"))
                room = Quantity(room.value, room.unit, formula=f"=MIN({span})")
                match = f"MATCH(G{row},{span},0)"
                value = f"INDEX({self._span((name, option, 'value'))},1,{match})"
                labels = f"=INDEX({self._span(None)},1,{match})"
                period = LiveText(model.period_label(measured.periods[worst]), labels)
            test = f'=IF(ROUND(G{row},9)>=0,"Met","Breach")'
            met = LiveText("Met" if room.value >= 0 else "Breach", test)
            verdict = [self._limit_in_words(name), room, met]
        return [
            model.measure_label(name),
            model.option_label(option),
            self._live(value, measured.values[worst], measure.unit),
            _unit(measure.unit),
            period,
            *(verdict or ["", "", ""]),
        ]

    def _limit_in_words(self, name: str) -> LiveText:
        measure, texts, formulas = self._model.measures[name], [], []
        for side, limit in (("at least", measure.at_least), ("at most", measure.at_most)):
            if isinstance(limit, float):
                texts.append(f"{side} {limit:.15g}")
                formulas.append(f'"{side} "&{self._cells["limit", (name, side)]}')
            elif limit:  # A name holds no quotation mark.
                texts.append(f"{side} {limit}")
                formulas.append(f'"{side} {limit}"')
        return LiveText(" and ".join(texts), "=" + '&" and "&'.join(formulas))

    def _live(self, formula: str, slot: int, unit: str = "") -> Quantity:
        return Quantity(self._values[slot], unit, formula=f"={formula}")

    def _at(self, row: object, period: int) -> str:
        return f"Periods!{xl_col_to_name(_LEADING_COLUMNS + period - 1)}${self._rows[row]}"

    def _span(self, row: object) -> str:
        """Returns the range of a row's periods, or with no row that of their labels."""
        number = self._rows["#period"] - 1 if row is None else self._rows[row]
        first, last = (xl_col_to_name(_LEADING_COLUMNS + i) for i in (0, len(self._periods) - 1))
        return f"Periods!${first}${number}:${last}${number}"

    def _formula(self, expression: Expression, period: int) -> str:
        """Translates a model's formula into Excel's, for one period if it is a series."""
        stack: list[_Piece] = []
        for step in expression.steps:
            if isinstance(step, Operation):
                stack[-step.arity :] = [_operation(step.symbol, stack[-step.arity :])]
            elif isinstance(step, str):
                is_series = step in self._read.series
                stack.append(_Piece(self._at(step, period) if is_series else self._cells[step]))
            elif isinstance(step, Whole):
                stack.append(_Piece(self._span(step.name)))
            elif not isinstance(step, Previous):
                stack.append(_Piece(repr(step).removesuffix(".0").upper()))
            elif period > 1:
                stack[-1] = _Piece(self._at(step.name, period - 1))
        return stack[0].number()


def _unit(unit: str) -> str:
    return "" if unit == SHARE else unit


class _Piece(NamedTuple):
    text: str
    binding: int = _ATOM

    def number(self, binding: int = _SUM) -> str:
        if self.binding == _TEST:
            return f"IF({self.text},1,0)"
        return self.text if self.binding >= binding else f"({self.text})"

    def test(self) -> str:
        return self.text if self.binding == _TEST else f"{self.text}<>0"


def _operation(symbol: str, pieces: list[_Piece]) -> _Piece:
    first, last = pieces[0], pieces[-1]
    numbers, spelled = [each.number() for each in pieces], _SPELLINGS.get(symbol, symbol.upper())
    if binding := _BINDING.get(symbol):
        return _Piece(f"{first.number(binding)}{symbol}{last.number(binding + 1)}", binding)
    if symbol in COMPARISONS:
        return _Piece(spelled.join(numbers), _TEST)
    if symbol in ("and", "or", "not"):
        # A spreadsheet's AND and OR would also compute the side that the first one guards.
        branches = {"and": f"{last.test()},FALSE()", "or": f"TRUE(),{last.test()}"}
        return _Piece(f"IF({first.test()},{branches.get(symbol, 'FALSE(),TRUE()')})", _TEST)
    match symbol:
        case "negate":
            return _Piece(f"-{first.number(_ATOM)}", _SUM)
        case "//":
            return _Piece(f"INT({first.number(_PRODUCT)}/{last.number(_ATOM)})")
        case "if":
            return _Piece(f"IF({pieces[1].test()},{numbers[0]},{numbers[2]})")
        case "last":
            return _Piece(f"INDEX({first.text},1,COLUMNS({first.text}))")
        case "pmt":
            return _Piece(f"PMT({numbers[0]},{numbers[1]},-{last.number(_ATOM)})")
        case "npv":
            rate, now, *later = numbers
            return _Piece(f"{now}+NPV({rate},{','.join(later) or 0})", _SUM)
    return _Piece(f"{spelled}({','.join(numbers)})")
