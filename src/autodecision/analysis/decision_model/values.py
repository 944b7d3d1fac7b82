"""Reads an input's value or range as a person wrote it. Workflows use it, so it has no numpy."""

import math
import re
from collections.abc import Sequence

from autodecision.schemas.amounts import SHARE, amount, currency_and_scale, tidy
from autodecision.schemas.decision_model import Estimate, ModelInput, Reach
from autodecision.schemas.written_amounts import (
    WrittenAmount,
    parse_typed_amount,
    read_amount,
    read_number,
)

Setting = float | str | Sequence[float | str]
"""A value, or a range: its 10th and 90th percentiles, with or without the median between them."""

_RANGE = re.compile(r"\s*\.\.\s*|\s+to\s+|\s*–\s*")


def read_setting(old: ModelInput, reach: Reach, given: Setting) -> ModelInput:
    """Returns the input with this value or range. Raises `ValueError` if that cannot be meant."""
    parts = given if isinstance(given, list | tuple) else _RANGE.split(str(given).strip())
    texts = [str(part).strip() for part in parts]
    if not 1 <= len(texts) <= 3:
        raise ValueError("a range is LOW..HIGH or LOW..MIDDLE..HIGH")
    if len(texts) > 1 and (old.bernoulli is not None or old.by_period):
        raise ValueError("it takes one value, not a range")
    first, last = parse_typed_amount(texts[0]), parse_typed_amount(texts[-1])
    if first and last and first.point and _is_scaled(last) and not _is_scaled(first):
        raise ValueError("write both ends of a range in full, as in 3%..5% or $9M..$11M")
    kept = ModelInput(value=0, unit=old.unit, about=old.about).model_copy(update={"value": None})
    if old.by_period:
        return kept.model_copy(update=_by_period(old, reach, texts[0]))
    values = [_value(old, reach, text) for text in texts]
    if old.bernoulli is not None:
        if not 0 <= values[0] <= 1:
            raise ValueError("it takes a probability, from 0 to 1")
        return kept.model_copy(update={"bernoulli": values[0]})
    return kept.model_copy(update=_quantity(old, reach, values))


def _is_scaled(written: WrittenAmount) -> bool:
    return bool(written.scale) or written.unit == "%"


def _quantity(old: ModelInput, reach: Reach, values: list[float]) -> dict[str, object]:
    least, most = reach.least, reach.most
    if least is not None and min(values) < least:
        raise ValueError(f"it is at least {amount(least, old.unit)}")
    if most is not None and max(values) > most:
        raise ValueError(f"it is at most {amount(most, old.unit)}")
    if len(values) == 1:
        return {"value": values[0]}
    if values != sorted(values):
        raise ValueError("a range goes from low to high")
    middle = values[1] if len(values) == 3 else tidy(math.fsum(values) / 2)
    return {"estimate": Estimate(p10=values[0], p50=middle, p90=values[-1], min=least, max=most)}


def _by_period(old: ModelInput, reach: Reach, text: str) -> dict[str, object]:
    if not text.endswith("%") or old.unit in (SHARE, "%"):
        return {"by_period": [_value(old, reach, text)], "then": "last"}
    scale = read_number(text)
    then = tidy(old.then * scale) if isinstance(old.then, float) else old.then
    return {"by_period": [tidy(each * scale) for each in old.by_period or []], "then": then}


def _value(old: ModelInput, reach: Reach, text: str) -> float:
    """Reads a number in the input's own unit: `$10.2M` is 10,200 where the unit is `$k`."""
    if text.lower() in ("true", "false"):
        return float(text.lower() == "true")
    currency, scale = currency_and_scale(old.unit)
    if text.endswith("%"):
        return _percentage(old, reach, text, currency)
    value, written = read_amount(text)
    if not (written.unit or written.scale):
        if old.unit == SHARE and abs(value) > 1 and reach.size <= 1 and old.bernoulli is None:
            raise ValueError(f"it is a share, so write {text}% or {value / 100:g}")
        return value
    if written.unit and (old.unit in (SHARE, "%") or currency not in ("", written.unit)):
        raise ValueError(f"its unit is {old.unit}, not {written.unit}")
    if written.scale and written.scale == old.unit:  # `5m`, where the unit is metres.
        return read_amount(text.replace(written.scale, ""))[0]
    return tidy(value / scale, 15)


def _percentage(old: ModelInput, reach: Reach, text: str, currency: str) -> float:
    if currency and old.bernoulli is None:
        raise ValueError(f"it is an amount in {old.unit}, not a percentage")
    if old.unit != "%" or old.bernoulli is not None:
        return read_number(text)
    points = read_number(text[:-1])
    if reach.size < 1:
        raise ValueError(
            "its unit is % but its value is under 1, so the scale is unclear. Write"
            f" {points / 100:g} if the formulas take a fraction, and otherwise {points:g}"
        )
    return points
