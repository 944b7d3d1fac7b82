"""Reads what a person answers to a run's questions: a value, a range, words, or "I don't know"."""

import re
from collections.abc import Sequence

from autodecision.analysis.decision_model.values import read_setting
from autodecision.schemas.amounts import SHARE, amount, currency_and_scale
from autodecision.schemas.decision_model import ModelInput
from autodecision.schemas.gates import Answers, Question
from autodecision.schemas.written_amounts import parse_typed_amount

_DONT_KNOW = ("", "?", "i don't know", "don't know", "unknown")
_EVENT = {"yes": "true", "no": "false"}
_BETWEEN = re.compile(r"(?<=[\d%kmbn$€£¥₹]) ?(?:\.\.|–|-| to ) ?", re.IGNORECASE)
_BEYOND_A_SHARE, _BEYOND_AN_AMOUNT = 3, 100
"""A figure this many times the top of the guessed range was probably meant in another unit."""


def said_to(data: Answers, questions: Sequence[Question]) -> dict[str, str]:
    """Returns the answers by their questions' ids, without those that say "I don't know"."""
    ids, said = _ids(questions), {}
    for key, given in data.answers.items():
        text = f"{given:.15g}" if isinstance(given, float) else " ".join((given or "").split())
        if text.casefold().replace("’", "'").rstrip(".") not in _DONT_KNOW:
            said[ids[key]] = text
    return said


def value_in(text: str, question: Question) -> ModelInput | None:
    """Returns the input as the answer sets it, or None for words, which only a model can read.

    Raises `ValueError` for figures that cannot be meant.
    """
    if (old := question.input) is None or question.reach is None:
        return None
    if old.bernoulli is not None and text.casefold() in _EVENT:
        return read_setting(old, question.reach, _EVENT[text.casefold()])
    parts = _BETWEEN.split(text.removesuffix(f" {old.unit}"))
    written = list(filter(None, map(parse_typed_amount, parts)))
    if len(written) < len(parts) or len(parts) > 3:
        return None
    for each in written:
        if each.is_ambiguous and "." in each.digits and each.unit != "%" and not each.scale:
            whole = each.digits.replace(".", "")
            raise ValueError(f"{each.digits} is ambiguous: write {whole} or {each.digits}0")
    if parts[-1].endswith("%"):
        parts = [f"{each}%" if each[-1].isdigit() else each for each in parts]
    return read_setting(old, question.reach, parts)


def objection_to_answers(data: Answers, questions: Sequence[Question]) -> str | None:
    ids, by_id = _ids(questions), {each.id: each for each in questions}
    if unknown := [key for key in data.answers if key not in ids]:
        return f"Unknown question {unknown[0]!r}. Known: {', '.join(by_id) or 'none'}."
    for name, text in said_to(data, questions).items():
        try:
            _check_scale(text, by_id[name])
        except ValueError as error:
            return f"The answer to {name} cannot be taken: {error}."
    return None


def _check_scale(text: str, question: Question) -> None:
    """Raises `ValueError` as `value_in` does, and for figures that have a likelier reading."""
    value = value_in(text, question)
    if not (value and question.reach and question.reach.size) or value.bernoulli is not None:
        return
    ends = [value.estimate.p10, value.estimate.p90] if value.estimate else [value.value or 0]
    top, figures = max(map(abs, ends)), text.removesuffix(f" {value.unit}").casefold()
    times, is_bare = top / question.reach.size, not re.search(r"[%$€£¥₹kmb]", figures)
    if value.unit == SHARE:
        # The question asks for per cent, and a bare number is read as a fraction.
        if is_bare and (times > _BEYOND_A_SHARE or ends == [1]):
            raise ValueError(f"its scale is unclear, so write {top:g}% or {top * 100:g}%")
    elif times >= _BEYOND_AN_AMOUNT:
        currency, scale = currency_and_scale(value.unit)
        if is_bare and currency and scale > 1:
            raise ValueError(
                f"its unit is {value.unit}, so that is {amount(top, value.unit)}. Write the amount"
                f" that you mean with its sign, as in {currency}{top:,.15g}"
            )
        if not currency and figures.endswith("m") and value.unit.casefold().startswith("m"):
            raise ValueError(f"m is read as million, so write the number of {value.unit} alone")


def _ids(questions: Sequence[Question]) -> dict[str, str]:
    numbered = {str(number): each.id for number, each in enumerate(questions, start=1)}
    return numbered | {each.id: each.id for each in questions}
