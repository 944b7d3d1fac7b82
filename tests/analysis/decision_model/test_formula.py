import math
import random
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autodecision.analysis.decision_model.evaluation import evaluate, what_if
from autodecision.analysis.decision_model.formula import FUNCTIONS, MODEL_FUNCTIONS
from autodecision.errors import BadInput
from autodecision.schemas.decision_model import DecisionModel
from tests.support.formulas import INPUTS, WORKED


def value_of(formula, **derived):
    model = DecisionModel(inputs=INPUTS, derived=derived, options={"it": formula})
    return evaluate(model).options["it"].expected


@pytest.mark.parametrize(("formula", "expected"), WORKED.items())
def test_worked_formulas(formula, expected):
    assert value_of(formula) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("", "character 1: expected a number or a name, found the formula's end"),
        ("a +* b", "character 4: expected a number or a name, found '*'"),
        ("(a + b", "expected ')'"),
        ("a if b", "expected 'else'"),
        ("a = 2", "compare with =="),
        ("$5 * a", "without their unit"),
        ("1,000", "expected an operator, found ','"),
        ("min(a, 250,000)", "250,000 is not one number. Write 250000"),
        ("min(a,250,000)", "250,000 is not one number"),
        ("max(1,500, a)", "1,500 is not one number"),
        ("sum(a)", "sum takes a series, so the model needs `periods`"),
        ("t", "It counts the periods once the model has `periods`"),
        ("__import__('os')", "unknown function '__import__'"),
        ("a.real", "found '.'"),
        ("[a][0]", "found '['"),
        ("lambda: 1", "found ':'"),
        ("pmt(a, b)", "pmt takes 3 arguments, not 2"),
        ("yeild", "unknown name 'yeild'. Did you mean 'yield'?"),
        ("1e999", "too large"),
        ("(" * 900 + "1" + ")" * 900, "nested more than 60 deep"),
        ("-" * 1900 + "1", "nested more than 60 deep"),
        ("a<(" * 20 + "a" + ")<a" * 20, "too many comparisons"),
        ("9 ** 9 ** 9 ** 9", "not finite"),
        ("a / zero", "not finite when a = 2, zero = 0"),
        ("min(1 / zero, 5)", "not finite"),
        ("1 if log(-a) > 0 else 0", "not finite"),
        ("(-8) ** 0.5", "not finite"),
    ],
)
def test_a_bad_formula_is_refused_by_its_place(formula, message):
    with pytest.raises(BadInput, match=r"^options\.it") as refusal:
        value_of(formula)
    assert message in str(refusal.value)


def test_a_long_flat_formula_is_not_deep():
    assert value_of("+".join("a" * 1000)) == 2000


def test_derived_values_come_in_any_order_and_long_chains_are_cheap():
    doubling = {f"d{n}": f"(d{n + 1} + d{n + 1}) / 2" for n in range(1200)}
    assert value_of("d0", **doubling, d1200="a") == 2


@pytest.mark.parametrize(
    ("derived", "message"),
    [
        ({"x": "y + 1", "y": "x"}, r"derived\.x: a cycle, x -> y -> x"),
        ({"x": "1", "a": "2"}, r"derived\.a: an input has the same name"),
        ({"x": "y", "y": "sqrt(-a)"}, r"derived\.y: the result is not finite"),
        ({"x": "1"} | {f"d{n}": "+".join("a" * 1000) for n in range(21)}, "20,000 operations"),
    ],
)
def test_bad_derived_values_are_named(derived, message):
    with pytest.raises(BadInput, match=message):
        value_of("x", **derived)


WORDS = [
    *[
        "a",
        "b",
        "zero",
        "1",
        "0",
        ".5",
        "5%",
        "1e308",
        "+",
        "-",
        "*",
        "/",
        "//",
        "%",
        "**",
        "^",
        "<",
        "==",
        "(",
        ")",
        ",",
        "if",
        "else",
        "and",
        "or",
        "not",
    ]
]


@settings(max_examples=400)
@given(st.text(max_size=30) | st.lists(st.sampled_from([*WORDS, *FUNCTIONS])).map(" ".join))
def test_any_text_gives_a_finite_number_or_a_refusal(formula):
    with suppress(BadInput):
        assert math.isfinite(value_of(formula))


TIMED_WORDS = [*WORDS, *MODEL_FUNCTIONS, "t", "s", "given", "prev(s,", "sum(", "npv(a, 0,", "last("]
FRAMES = ["{}", "sum({})", "prev({}, {})", "npv(5%, 0, {})", "min({})", "last({})", "{} / {}"]
PHRASES = st.recursive(
    st.sampled_from(["a", "zero", "t", "s", "given", "1"])
    | st.lists(st.sampled_from(TIMED_WORDS), max_size=4).map(" ".join),
    lambda inner: st.builds(str.format, st.sampled_from(FRAMES), inner, inner),
    max_leaves=5,
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(PHRASES, st.sampled_from(["series", "options", "measures"]))
def test_any_formula_over_periods_gives_a_finite_number_or_a_refusal_with_its_place(text, part):
    model = DecisionModel(
        periods=3,
        inputs={"a": 2, "b": -3, "zero": 0, "given": {"by_period": [1, 0, 2]}},
        series={"s": text if part == "series" else "t"},
        options={"it": text if part == "options" else "sum(s)"},
        measures={"m": {"by_option": {"it": text if part == "measures" else "s"}, "at_most": 2}},
    )
    try:
        found = what_if(model, {}).options["it"]
    except BadInput as refusal:
        assert str(refusal).startswith(("series.s", "options.it", "measures.m.by_option.it"))
    else:
        assert math.isfinite(found.expected + found.measures["m"].expected)


SHAPES = [f"{{}} {sign} {{}}" for sign in ("+", "-", "*", "<", "==", ">=")]
SHAPES += ["({} if {} else {})", "max({}, {})", "-{}", "(not {})", "({})"]


def random_formula(rng, depth):
    if not depth:
        return rng.choice(["a", "b", "zero", "1", "2.5"])
    return rng.choice(SHAPES).format(*(random_formula(rng, rng.randrange(depth)) for _ in range(3)))


def test_formulas_mean_what_they_mean_in_python():
    for seed in range(200):
        formula = random_formula(random.Random(seed), 5)
        assert value_of(formula) == pytest.approx(float(eval(formula, dict(INPUTS)))), formula
