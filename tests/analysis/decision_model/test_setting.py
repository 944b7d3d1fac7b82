import pytest

from autodecision.analysis.decision_model.readable import model_lines, model_tables
from autodecision.analysis.decision_model.setting import pinned
from autodecision.analysis.decision_model.text import read_model
from autodecision.errors import BadInput
from tests.support.example_models import example

MODEL = read_model("""
periods: 2
inputs:
  churn: {value: 0.03, unit: share}
  written: {value: 3%, unit: '%'}
  points: {value: 3, unit: '%'}
  unclear: {value: 0.03, unit: '%'}
  price: {value: 9e6, unit: $}
  thousands: {value: 9000, unit: $ thousands}
  millions: {value: 9, unit: $M}
  plain: 1
  capped: {estimate: {p10: 1, p50: 2, p90: 3, min: 0, max: 4}}
  event: {bernoulli: 0.5}
  cash: {by_period: [10, 20], unit: $k}
options: {a: 1}
""")


def after(setting):
    name, _, value = setting.partition("=")
    return pinned(MODEL, {name: value}).inputs[name]


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("churn=5%", 0.05),
        ("written=5%", 0.05),
        ("points=5%", 5),
        ("unclear=0.05", 0.05),
        ("price=$10.2M", 10.2e6),
        ("price=-$250,000", -250_000),
        ("thousands=$10.2M", 10_200),
        ("thousands=10200", 10_200),
        ("millions=$500k", 0.5),
        ("plain=1.5bn", 1.5e9),
        ("plain=5%", 0.05),
        ("capped=4", 4),
    ],
)
def test_a_value_is_read_in_the_inputs_unit(setting, value):
    assert after(setting).value == value


def test_ranges_keep_the_bounds():
    assert after("capped=2..3").estimate.model_dump() == {
        "p10": 2,
        "p50": 2.5,
        "p90": 3,
        "min": 0,
        "max": 4,
    }
    assert after("millions=$8M to $9M to $12M").estimate.p50 == 9
    assert after("churn=2%..6%").estimate.p50 == 0.04
    assert pinned(MODEL, {"plain": (-1, 3)}).inputs["plain"].estimate.p10 == -1


def test_a_series_is_scaled_or_held():
    assert (after("cash=90%").over(2), after("cash=$1M").over(2)) == ([9, 18], [1000, 1000])


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("churn=5", "write 5% or 0.05"),
        ("churn=150%", "at most 100%"),
        ("unclear=5%", "the scale is unclear"),
        ("capped=5", "at most 4"),
        ("capped=-1..2", "at least 0"),
        ("capped=3..2", "from low to high"),
        ("price=€5M", "its unit is \\$"),
        ("price=90%", "not a percentage"),
        ("price=9..11M", "both ends of a range in full"),
        ("event=0.1..0.2", "not a range"),
        ("plain=1,200", "not a number"),
        ("plain=", "not a number"),
    ],
)
def test_a_value_that_cannot_be_meant_is_refused(setting, message):
    with pytest.raises(BadInput, match=message):
        after(setting)


def test_a_model_is_written_out_for_readers():
    tables = {table.title: table.rows for table in model_tables(example("warehouse"))}
    assert list(tables) == ["Inputs", "Steps", "Options", "Measures"]
    values = {row[0]: row[2] for row in tables["Inputs"]}
    assert values["inflation"] == "3%, 80% likely between 2% and 4.5%"
    assert values["orders"].endswith("37,400; then repeated")
    assert tables["Measures"][1][1:4] == [
        "buy",
        "(debt + owed) / ebitda",
        "at most covenant (3.00x) when t <= 12 and t % 3 == 0, with up to a 5% chance of a breach",
    ]
    last = "- pilot | choose later, knowing signal: launch [demand - 5] or stop [-5]"
    assert model_lines(example("pilot"))[-1] == last
