"""Tables, decision models and answers read an amount with one parser."""

import pytest

from autodecision.documents.tables.numbers import readings
from autodecision.schemas.written_amounts import read_amount, read_number


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1,200.50", 1200.5),
        ("1,000,000", 1e6),
        ("12,34,567", 1234567),
        ("1'200", 1200),
        ("1\u202f200", 1200),
        ("−$4.2M", -4.2e6),
        ("$-4.2mn", -4.2e6),
        ("3bn €", 3e9),
        ("$1,200", 1200),
        ("12 %", 0.12),
        ("1e-3", 0.001),
    ],
)
def test_an_amount_has_one_value_in_a_table_and_when_typed(text, value):
    assert readings(text).point.value == read_amount(text)[0] == value


@pytest.mark.parametrize(("text", "value"), [("1_000", 1000), ("5.", 5), (".5", 0.5), ("007", 7)])
def test_a_number_may_be_typed_as_in_code(text, value):
    assert read_number(text) == value


@pytest.mark.parametrize(
    "text", ["1,200", "1,5", "100 200", "1..2", "5-", "(5)", "$5", "5k", "nan"]
)
def test_a_models_number_that_may_mean_something_else_is_refused(text):
    with pytest.raises(ValueError, match="is not a number"):
        read_number(text)
