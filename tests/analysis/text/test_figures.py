import pytest
from hypothesis import given
from hypothesis import strategies as st

from autodecision.analysis.text.figures import find_figures, rounds_to, same_figure


def only(text):
    (figure,) = find_figures(text)
    return figure


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("$4.2M", "money", 4.2e6),
        ("USD 4.2 million", "money", 4.2e6),
        ("4,2 Mio €", "money", 4.2e6),
        ("1.200,50 €", "money", 1200.5),
        ("1\u202f200,50 €", "money", 1200.5),
        ("£1,200.50", "money", 1200.5),
        ("₹12,34,567", "money", 1234567),
        ("-$9k", "money", -9000),
        ("3億円", "money", 3e8),
        ("15 %", "percentage", 15),
        ("0,125%", "percentage", 0.125),
        (".5 percent", "percentage", 0.5),
        ("2.5x", "multiple", 2.5),
        ("3:1", "ratio", 3),
        ("1 in 4", "ratio", 0.25),
        ("1.234.567", "number", 1234567),
        ("10 000", "number", 10000),
    ],
)
def test_a_figure_is_read_with_its_span(text, kind, value):
    figure = only(f"about {text}, they say")
    assert (figure.kind, figure.value) == (kind, pytest.approx(value))
    assert (figure.start, figure.text) == (6, text)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("[G12] and [C1:optimist] in Q3", []),
        ("5 months, 3 men, 2 big boxes", [5, 3, 2]),
        ("10-20%", [10, 20]),
        ("Starter 29 120", [29, 120]),
        ("up 5 in 2024", [5, 2024]),
    ],
)
def test_what_only_looks_like_more(text, values):
    assert [figure.value for figure in find_figures(text)] == values


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("$4.2M", "4.2 million", True),
        ("$4.2M", "$4,200,000", True),
        ("$4.2M", "$42M", False),
        ("$4.2M", "$4.2B", False),
        ("$4.2M", "€4.2M", False),
        ("$20", "20%", False),
        ("3,5 %", "3.5%", True),
        ("1.200", "1,200", True),
        ("1,200", "1.2", False),
    ],
)
def test_same_figure(one, other, same):
    assert same_figure(only(one), only(other)) is same


def test_a_range_lends_its_scale_to_its_start():
    assert same_figure(find_figures("$4–5M")[0], only("$4M"))


def test_rounding():
    assert rounds_to(4_213_000, only("$4.2M"))
    assert not rounds_to(4_260_000, only("$4.2M"))


@given(st.text("0123456789٣.,'$€%x:-− \u00a0MkKſmilon", max_size=40))
def test_any_text_gives_figures_that_stand_in_it(text):
    assert all(text[each.start : each.end] == each.text for each in find_figures(text))
