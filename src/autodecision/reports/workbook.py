"""Writes a brief as an Excel workbook, whose decision model has live formulas."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from xlsxwriter import Workbook

from autodecision.analysis.decision_model.formula import COMPARISONS, Operation, parse
from autodecision.analysis.decision_model.program import CompiledModel
from autodecision.reports.brief.phrases import agreement, names, option, status
from autodecision.schemas.amounts import SHARE, amount
from autodecision.schemas.brief import Brief
from autodecision.schemas.decision_model import DecisionModel, Evaluation, ModelResult
from autodecision.schemas.loop.effects import PooledEffect

_MOST_CHARACTERS = 32_767
_MOST_IN_A_FORMULA = 8192
_TALLEST_ROW = 409
_CUT = "… [cut here: a cell holds no more]"
_INK, _RULE = "#1F3A5F", "#D5DAE1"
_BODY = {"valign": "top", "bottom": 1, "bottom_color": _RULE}
_EDITABLE = {"bg_color": "#FFF8DC", "font_color": "#0B3FBF"}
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
_ROWS_BETWEEN_TABLES = 2
_TEST, _SUM, _PRODUCT, _ATOM = range(4)
_BINDING = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT}
_SPELLINGS = {"==": "=", "!=": "<>", "log": "LN", "**": "POWER", "%": "MOD"}


@dataclass(frozen=True)
class Quantity:
    value: float
    unit: str = ""
    editable: bool = False
    formula: str = ""
    """With a formula, `value` is what viewers that do not calculate will show."""


Cell = str | Quantity


class SheetWriter:
    def __init__(self, book: Any, name: str, widths: Sequence[int]) -> None:
        self.row = 0
        self._book = book
        self._widths = widths
        self._styles: dict[str, Any] = {}
        self._sheet = book.add_worksheet(name)
        self._sheet.hide_gridlines(2)
        self._sheet.set_landscape()
        self._sheet.fit_to_pages(1, 0)
        for column, width in enumerate(widths):
            self._sheet.set_column(column, column, width)

    def title(self, text: str) -> None:
        self._across(text, 15, bold=True, font_color=_INK)

    def remark(self, text: str) -> None:
        self._across(text, 10, font_color="#555F6D")

    def table(self, columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
        """Writes a table unless it is empty. Its values start in row `self.row + 2`, from 0."""
        if not (rows := list(rows)):
            return
        self.row += 1
        self._fit(columns)
        for column, (text, first) in enumerate(zip(columns, rows[0], strict=True)):
            side = "left" if isinstance(first, str) else "right"
            style = {"bold": True, "font_color": "white", "bg_color": _INK, "text_wrap": True}
            self._text(column, text, self._style(align=side, indent=1, valign="vcenter", **style))
        for cells in rows:
            self.row += 1
            self._fit(cells)
            for column, cell in enumerate(cells):
                self._cell(column, cell)
        self.row += 1

    def listing(self, columns: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
        """Writes a sheet's only table, which can be sorted and filtered, under a frozen heading."""
        head = self.row + 1
        self.table(columns, rows)
        if rows:
            self._sheet.autofilter(head, 0, head + len(rows), len(columns) - 1)
            self._sheet.freeze_panes(head + 1, 0)
            self._sheet.repeat_rows(head)

    def _fit(self, cells: Sequence[Cell]) -> None:
        """Sets a row's height, since not every viewer grows a row to its wrapped text."""
        lines = max(
            len(textwrap.wrap(cell[:2000], width - 3)) if isinstance(cell, str) else 1
            for cell, width in zip(cells, self._widths, strict=False)
        )
        self._sheet.set_row(self.row, min(_TALLEST_ROW, 15 * max(lines, 1) + 3))

    def _across(self, text: str, size: int, **looks: object) -> None:
        style = self._style(font_size=size, text_wrap=True, valign="top", **looks)
        # Merged cells do not grow by themselves.
        lines = 1 + len(text) * size // (10 * sum(self._widths))
        self._sheet.set_row(self.row, min(_TALLEST_ROW, lines * size * 1.4 + 3))
        self._sheet.merge_range(self.row, 0, self.row, len(self._widths) - 1, "", style)
        self._text(0, text, style)
        self.row += 1

    def _cell(self, column: int, cell: Cell) -> None:
        if isinstance(cell, str):
            self._text(column, cell, self._style(text_wrap=True, align="left", indent=1, **_BODY))
            return
        looks = _BODY | (_EDITABLE if cell.editable else {})
        style = self._style(num_format=_number_format(cell), align="right", indent=1, **looks)
        if 0 < len(cell.formula) <= _MOST_IN_A_FORMULA:
            self._sheet.write_formula(self.row, column, cell.formula, style, cell.value)
        elif cell.formula:
            self._cell(column, "Too long for a spreadsheet")
        else:
            self._sheet.write_number(self.row, column, cell.value, style)

    def _text(self, column: int, text: str, style: Any) -> None:
        # A cell's limit counts UTF-16 units.
        units = text.encode("utf-16-le", errors="replace")
        if len(units) >= 2 * _MOST_CHARACTERS:
            text = units[: 2 * (_MOST_CHARACTERS - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
        # XlsxWriter would pass text between these two tags through as XML.
        text += " " if text.startswith("<r>") and text.endswith("</r>") else ""
        self._sheet.write_string(self.row, column, text, style)

    def _style(self, **looks: object) -> Any:
        if (key := repr(looks)) not in self._styles:
            self._styles[key] = self._book.add_format(looks)
        return self._styles[key]


def _number_format(cell: Quantity) -> str:
    if cell.unit == SHARE:
        return "0.0%"
    return "#,##0" if abs(cell.value) >= 1000 else "General" if cell.editable else _short(cell)


def _short(cell: Quantity) -> str:
    whole = cell.value.is_integer() and not cell.formula
    return "0" if whole else "General" if 0 < abs(cell.value) < 0.01 else "#,##0.00#"


def render_workbook(brief: Brief) -> bytes:
    """Returns the workbook. The same brief always gives the same bytes."""
    file = BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": brief.written.replace(tzinfo=None)})
        _write_summary(book, brief)
        result = brief.decision_model
        if result and result.model and result.evaluation:
            write_live_model(book, result.model, result.evaluation)
            write_results(book, result, result.model, result.evaluation)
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
        ([option(brief, h.hypothesis_id), h.description, status(h)] for h in brief.hypotheses),
    )


def _write_effects(book: Any, brief: Brief) -> None:
    sheet = SheetWriter(book, "Effects", list(_EFFECT_COLUMNS.values()))
    sheet.title("Effects")
    sheet.remark("A probability is the median of the personas that named the effect.")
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
    sheet = SheetWriter(book, "Sources", [15, 18, 50, 50, 36, 36])
    sheet.title("Sources")
    quotations = {
        fact.tag: fact.quotation if fact.verified else f"Unverified: {fact.flaw}"
        for fact in brief.facts
    }
    sheet.listing(
        ["Tag", "Type", "Claim", "Quotation", "Source", "Address"],
        [
            [r.tag, r.type, r.claim, quotations.get(r.tag, ""), r.source, r.url or ""]
            for r in brief.references
        ],
    )


def write_live_model(book: Any, model: DecisionModel, evaluation: Evaluation) -> None:
    """Writes the decision model as formulas, with names in column A and values in column B."""
    sheet = SheetWriter(book, "Model", [34, 18, 10, 56, 34, 10])
    sheet.title(model.name or "Decision model")
    sheet.remark(
        "Change a yellow cell and the rest follows. This is one scenario, with each input at its"
        " middle and each event at its likelier outcome; expected values are under Results."
    )
    values = {
        name: each.base if model.inputs[name].bernoulli is None else float(each.base >= 0.5)
        for name, each in evaluation.inputs.items()
    }
    cells: dict[str, str] = {}
    row = sheet.row + _ROWS_BETWEEN_TABLES + 1
    for group in (list(model.inputs), list(model.derived)):
        cells |= {name: f"$B${row + offset}" for offset, name in enumerate(group)}
        row += len(group) + _ROWS_BETWEEN_TABLES if group else 0
    program = CompiledModel(model)
    computed = program.run({name: np.asarray(value) for name, value in values.items()}).values

    def live(formula: str, slot: int) -> Quantity:
        shown = float(np.nan_to_num(computed[slot]))
        return Quantity(shown, formula=spreadsheet_formula(formula, cells))

    sheet.table(
        ["Input", "Value", "Unit", "What it is", "Range (10th to 90th percentile)", "Source"],
        (_input_row(model, evaluation, name, value) for name, value in values.items()),
    )
    sheet.table(
        ["Step", "Value", "", "Formula"],
        (
            [name, live(text, program.derived[name]), "", text]
            for name, text in model.derived.items()
        ),
    )
    sheet.table(
        ["Option", "Value", "Unit", "Formula"],
        (
            [model.option_label(name), live(text, program.options[name]), model.unit, text]
            for name, text in model.options.items()
        ),
    )


def _input_row(model: DecisionModel, evaluation: Evaluation, name: str, value: float) -> list[Cell]:
    each, found = model.inputs[name], evaluation.inputs[name]
    spread = f"{amount(found.low, each.unit)} to {amount(found.high, each.unit)}"
    if each.bernoulli is not None:
        spread = f"1 if it happens ({amount(found.base, SHARE)} likely), else 0"
    elif found.low == found.high:
        spread = "Fixed"
    unit = "" if each.unit == SHARE else each.unit
    return [name, Quantity(value, each.unit, editable=True), unit, each.about, spread, each.source]


def write_results(
    book: Any, result: ModelResult, model: DecisionModel, evaluation: Evaluation
) -> None:
    sheet = SheetWriter(book, "Results", [40, 16, 16, 22, 22, 16, 16])
    sheet.title(f"{model.name or 'Results'}{f' ({model.unit})' if model.unit else ''}")
    how = f"over {evaluation.draws:,} draws" if evaluation.draws else "exactly"
    sheet.remark(
        f"Computed {how}; {'less' if model.goal == 'minimize' else 'more'} is better. Knowing"
        f" every input would be worth {amount(evaluation.evpi, model.unit)}. These figures do not"
        " follow the Model sheet: for that, use autodecision evaluate with --set."
    )
    for note in [*result.notes, *evaluation.notes]:
        sheet.remark(note)
    sheet.table(
        ["Option", "Expected", "P10", "P50", "P90", "Chance best", "Expected regret"],
        (
            [
                model.option_label(name),
                *(Quantity(v, model.unit) for v in (each.expected, each.p10, each.p50, each.p90)),
                Quantity(each.p_best, SHARE),
                "" if each.expected_regret is None else Quantity(each.expected_regret, model.unit),
            ]
            for name, each in evaluation.options.items()
        ),
    )
    ranked = sorted(evaluation.inputs.items(), key=lambda pair: -pair[1].evppi)
    sheet.table(
        ["Input", "Worth of knowing it", "Swing of the best"],
        (
            [model.input_label(name), *(Quantity(v, model.unit) for v in (each.evppi, each.swing))]
            for name, each in ranked
        ),
    )
    sheet.table(
        ["The best option changes with", "Now", "At", "Best below", "Best above"],
        (
            [
                model.input_label(name),
                *(Quantity(value, model.input_unit(name)) for value in (each.base, switch.at)),
                *map(model.option_label, (switch.below, switch.above)),
            ]
            for name, each in ranked
            for switch in each.plausible_switches
        ),
    )


class _Piece(NamedTuple):
    text: str
    binding: int = _ATOM

    def number(self, binding: int = _SUM) -> str:
        if self.binding == _TEST:
            return f"IF({self.text},1,0)"
        return self.text if self.binding >= binding else f"({self.text})"

    def test(self) -> str:
        return self.text if self.binding == _TEST else f"{self.text}<>0"


def spreadsheet_formula(formula: str, cells: Mapping[str, str]) -> str:
    """Translates a model's formula into Excel's. `cells` has the reference of every name."""
    stack: list[_Piece] = []
    for each in parse(formula, "formula"):
        if isinstance(each, Operation):
            stack[-each.arity :] = [_operation(each.symbol, stack[-each.arity :])]
        elif isinstance(each, str):
            stack.append(_Piece(cells[each]))
        else:
            stack.append(_Piece(repr(each).removesuffix(".0").upper()))
    return f"={stack[0].number()}"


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
        case "pmt":
            return _Piece(f"PMT({numbers[0]},{numbers[1]},-{last.number(_ATOM)})")
        case "npv":
            rate, now, *later = numbers
            return _Piece(f"{now}+NPV({rate},{','.join(later) or 0})", _SUM)
    return _Piece(f"{spelled}({','.join(numbers)})")
