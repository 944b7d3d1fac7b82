"""How figures are printed for readers: in their language, rounded, and with estimates marked."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from autodecision.analysis.brief.tags import COMPUTED, POOLED
from autodecision.analysis.brief.wording import Wording
from autodecision.analysis.paper.phrases import Say
from autodecision.analysis.text.locales import local_figure
from autodecision.schemas.amounts import IN_FULL, amount, telling_apart, tidy
from autodecision.schemas.evidence import KeyedFigure
from autodecision.schemas.model_results import ModelResult
from autodecision.schemas.written_amounts import CURRENCY_SIGNS

_MONEY = re.compile(
    rf"(?<=[{CURRENCY_SIGNS}])(?P<digits>\d[\d,]*(?:\.\d+)?)(?P<millions>M?)(?![\w.,])"
)
_LEAST_ROUNDED = 10_000


def for_readers(
    wording: Wording,
    result: ModelResult | None,
    language: str,
    cited: dict[str, KeyedFigure],
    rounded: Collection[KeyedFigure] = (),
) -> Wording:
    """Returns the wording of a document for readers. It notes in `cited` each figure it prints."""
    inputs = result.model.inputs if result and result.model else {}
    guessed = {f"model.input.{name}.assumed" for name, each in inputs.items() if not each.is_known}

    def printed(figure: KeyedFigure) -> str:
        if figure in rounded:
            figure = figure.model_copy(update={"shown": _short(figure)})
        shown = local_figure(figure, language)
        cited[figure.key] = figure.model_copy(update={"shown": shown})
        is_estimate = figure.key in guessed or figure.tag.startswith(POOLED)
        return f"{shown} ({wording.say(Say.ESTIMATE)})" if is_estimate else shown

    return replace(wording, printed_as=printed, small_numbers=True)


def safe_to_round(figures: Sequence[KeyedFigure], result: ModelResult | None) -> list[KeyedFigure]:
    """Returns those of a paper's figures whose amounts of money can do with three digits.

    Quoted figures and limits must lose nothing by it. No amount may come to read the same as
    another, and all stay as they are if the options' totals need every digit to be told apart.
    """
    if result and _needs_every_digit(result):
        return []
    readings = Counter(text for text, _ in {(_short(e), tidy(e.value, 5)) for e in figures})
    return [
        each
        for each in figures
        if readings[_short(each)] == 1
        if _is_computed(each) or tidy(each.value, 3) == tidy(each.value)
    ]


def _needs_every_digit(result: ModelResult) -> bool:
    """Says if the options' totals are close, and rest on no guess that would blur the gap."""
    if not ((model := result.model) and (evaluation := result.evaluation)):
        return False
    moving = (model.inputs[name] for name, each in evaluation.inputs.items() if each.swing)
    if any(not each.is_known and each.plain is None for each in moving):
        return False
    totals = (each.base or 0 for each in evaluation.options.values())
    return telling_apart(totals, model.unit).endswith(IN_FULL)


def _is_computed(figure: KeyedFigure) -> bool:
    is_result = figure.tag == COMPUTED and not figure.key.endswith(".limit")
    return is_result or figure.tag.startswith("Q")


def _short(figure: KeyedFigure) -> str:
    return _MONEY.sub(_rounded, figure.shown, count=1)


def _rounded(money: re.Match[str]) -> str:
    size = float(money["digits"].replace(",", "")) * (1e6 if money["millions"] else 1)
    is_round = size < 1e6 and size == tidy(size, 4)
    if size < _LEAST_ROUNDED or is_round:
        return money[0]
    return amount(tidy(size, 3 if size < 1e7 else 4))
