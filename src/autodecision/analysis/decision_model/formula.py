"""Formulas, parsed against a closed list into postfix order. Nothing here is given to `eval`."""

import difflib
import math
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from autodecision.errors import BadInput
from autodecision.schemas.decision_model import MAX_FORMULA_CHARACTERS, RESERVED_WORDS
from autodecision.schemas.written_amounts import read_number

MAX_DEPTH = 60
FUNCTIONS = {
    "min": (1, 250),
    "max": (1, 250),
    "abs": (1, 1),
    "exp": (1, 1),
    "log": (1, 1),
    "sqrt": (1, 1),
    "sin": (1, 1),
    "pmt": (3, 3),
    "npv": (2, 250),
    "sum": (1, 250),
}
"""The least and the most arguments of each."""
MODEL_FUNCTIONS = FUNCTIONS | {"last": (1, 1), "prev": (2, 2)}
"""With those that mean something only where there are periods."""
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")

_IF, _OR, _AND, _NOT, _COMPARE, _SUM, _PRODUCT, _SIGN, _POWER = range(1, 10)
_BINDING = {"if": _IF, "or": _OR, "and": _AND, "+": _SUM, "-": _SUM, "**": _POWER}
_BINDING |= dict.fromkeys(COMPARISONS, _COMPARE) | dict.fromkeys(("*", "/", "//", "%"), _PRODUCT)
_TRUTHS = {"true": 1.0, "True": 1.0, "false": 0.0, "False": 0.0}
_SPELLINGS = {"^": "**", "×": "*", "÷": "/", "−": "-", "≤": "<=", "≥": ">=", "≠": "!="}
_HINTS = {
    "=": "; compare with ==",
    "$": "; write amounts without their unit",
    ",": "; write numbers without commas",
}
_COMMAS_IN_DIGITS = re.compile(r"(?<![\w.])[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9_])")
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+(?:_[0-9]+)*\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
    # A percent sign before an operand is the remainder.
    r"(?:%(?!\s*(?!(?:if|else|and|or)\b)[\w(.]))?)"
    r"|(?P<word>[^\W\d]\w*)"
    r"|\*\*|//|[<>=!]=|\S"
)


class Operation(NamedTuple):
    """Takes the last `arity` values. `if` takes them as written: then, condition, else."""

    symbol: str
    arity: int


Postfix = list[float | str | Operation]
"""Numbers, names and operations."""


def parse(
    formula: str, place: str, functions: Mapping[str, tuple[int, int]] = FUNCTIONS
) -> Postfix:
    """Parses a formula. `place` says where it stands, for messages."""
    if len(formula) > MAX_FORMULA_CHARACTERS:
        raise BadInput(f"{place}: a formula has at most {MAX_FORMULA_CHARACTERS:,} characters.")
    postfix = _Parser(formula, place, functions).whole()
    for found in _COMMAS_IN_DIGITS.finditer(formula):
        # `max(1,200)` has two arguments, unless the formula's other commas are spaced.
        if ",0" in found[0] or ", " in formula:
            raise BadInput(
                f"{place}, character {found.start() + 1}: a comma parts arguments, so {found[0]} is"
                f" not one number. Write {found[0].replace(',', '')}, or space the arguments."
            )
    return postfix


def did_you_mean(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(known), n=1, cutoff=0.75)
    return f" Did you mean {close[0]!r}?" if close else ""


class _Token(NamedTuple):
    text: str
    kind: str | None
    start: int


class _Parser:
    def __init__(self, formula: str, place: str, functions: Mapping[str, tuple[int, int]]) -> None:
        tokens = [
            _Token(_SPELLINGS.get(found[0], found[0]), found.lastgroup, found.start())
            for found in _TOKEN.finditer(formula)
        ]
        self._tokens = [_Token("", None, len(formula)), *reversed(tokens)]
        self._place = place
        self._functions = functions
        self._postfix: Postfix = []

    def whole(self) -> Postfix:
        self._expression(_IF, 0)
        self._expect("", "an operator")
        return self._postfix

    def _expression(self, least: int, depth: int) -> None:
        """Parses an operand, and each later operator that binds at least as tightly as `least`."""
        if depth > MAX_DEPTH:
            raise self._error(f"the formula is nested more than {MAX_DEPTH} deep")
        self._operand(least, depth + 1)
        while (binding := _BINDING.get(self._tokens[-1].text, 0)) >= least:
            if binding == _COMPARE:
                self._comparisons(depth + 1)
            elif self._take("if"):
                self._expression(_OR, depth + 1)
                self._expect("else", "'else'")
                self._expression(_IF, depth + 1)
                self._postfix.append(Operation("if", 3))
            else:
                symbol = self._tokens.pop().text
                self._expression(_SIGN if binding == _POWER else binding + 1, depth + 1)
                self._postfix.append(Operation(symbol, 2))

    def _comparisons(self, depth: int) -> None:
        """`a < b < c` means `a < b and b < c`."""
        middle: Postfix = []
        while self._tokens[-1].text in COMPARISONS:
            # Repeating the middle doubles it at each level of nesting.
            if len(self._postfix) > 2 * MAX_FORMULA_CHARACTERS:
                raise self._error("too many comparisons are chained")
            symbol = self._tokens.pop().text
            self._postfix += middle
            start = len(self._postfix)
            self._expression(_SUM, depth)
            joining = [Operation("and", 2)] if middle else []
            middle = self._postfix[start:]
            self._postfix += [Operation(symbol, 2), *joining]

    def _operand(self, least: int, depth: int) -> None:
        token = self._tokens[-1]
        if self._take("("):
            self._expression(_IF, depth)
            self._expect(")", "')'")
        elif self._take("+"):
            self._expression(_SIGN, depth)
        elif self._take("-"):
            self._expression(_SIGN, depth)
            self._postfix.append(Operation("negate", 1))
        elif least <= _NOT and self._take("not"):
            self._expression(_NOT, depth)
            self._postfix.append(Operation("not", 1))
        elif token.kind == "number" or token.text in _TRUTHS:
            self._postfix.append(self._number())
        elif token.kind != "word" or token.text in RESERVED_WORDS:
            raise self._unexpected("a number or a name")
        elif self._tokens[-2].text == "(":
            self._call(depth)
        else:
            self._postfix.append(self._tokens.pop().text)

    def _number(self) -> float:
        text = self._tokens[-1].text
        if text not in _TRUTHS and math.isinf(float(text.rstrip("%"))):
            raise self._error("the number is too large")
        self._tokens.pop()
        return _TRUTHS[text] if text in _TRUTHS else read_number(text)

    def _call(self, depth: int) -> None:
        token = self._tokens[-1]
        name = token.text.lower()
        if name not in self._functions:
            known = ", ".join(self._functions)
            raise self._error(f"unknown function {token.text!r} (known: {known})")
        del self._tokens[-2:]
        count = 0
        while not count or self._take(","):
            self._expression(_IF, depth)
            count += 1
        self._expect(")", "',' or ')'")
        least, most = self._functions[name]
        if not least <= count <= most:
            takes = f"{least} to {most}" if least < most else str(least)
            plural = "" if most == 1 else "s"
            raise self._error(f"{name} takes {takes} argument{plural}, not {count}", token)
        self._postfix.append(Operation(name, count))

    def _take(self, text: str) -> bool:
        if found := self._tokens[-1].text == text:
            self._tokens.pop()
        return found

    def _expect(self, text: str, wanted: str) -> None:
        if not self._take(text):
            raise self._unexpected(wanted)

    def _unexpected(self, wanted: str) -> BadInput:
        text = self._tokens[-1].text
        found = repr(text[:40]) if text else "the formula's end"
        return self._error(f"expected {wanted}, found {found}{_HINTS.get(text, '')}")

    def _error(self, message: str, token: _Token | None = None) -> BadInput:
        start = (token or self._tokens[-1]).start
        return BadInput(f"{self._place}, character {start + 1}: {message}.")
