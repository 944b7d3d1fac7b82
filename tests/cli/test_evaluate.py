import json
from pathlib import Path

import pytest
import yaml

BUILDING = Path(__file__).parents[2] / "examples/building.yaml"
BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9))


def saved(text, name="model.yaml", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def test_the_terminal_shows_the_verdict_and_what_would_change_it(command):
    shown = command("evaluate", BUILDING).out
    assert "Best: large, with an expected $14.2M" in shown
    assert "chance of strong at 70% (now 80%): medium below, large above" in shown
    assert "Find out first: Demand is strong" in shown


def test_the_terminal_shows_the_limits_and_what_would_allow_an_option(command):
    words = ("evaluate", BUILDING.with_name("warehouse.yaml"), "--draws=500")
    shown = command(*words, "--set", "resale=$9M..$12M").out
    assert "Best within the limits: renew" in shown
    assert "ebitda above $5.2M (now $3.9M); it still breaks another limit" in shown
    assert shown.count("ruled out") == 2
    assert "No option meets the limits. Nearest: renew" in command(*words, "--set=ebitda=$2M").out


def test_the_terminal_shows_a_later_choice_and_a_mean_that_is_lacking(command):
    shown = command("evaluate", BUILDING.with_name("pilot.yaml"), "--draws=20000").out
    assert "pilot: launch if the signal is over 0, otherwise stop." in shown
    ratio = saved("inputs: {g: {normal: {mean: 1, sd: 1}}}\noptions: {a: 100/g, b: 80}")
    assert "No option can be named best" in command("evaluate", ratio).out


def test_json_has_the_public_fields(command):
    result = command("evaluate", BUILDING, "--json").json
    assert (result["best"], result["evpi"]) == ("large", 3.2)
    fields = {"expected", "p10", "p50", "p90", "p_best", "expected_regret"}
    assert fields <= set(result["options"]["small"])
    weak = result["inputs"]["large_if_weak"]
    assert (weak["evppi"], weak["swing"]) == (0, 0)
    assert weak["switches"] == [{"at": -19, "below": "medium", "above": "large"}]


@pytest.mark.parametrize(
    ("pins", "best", "large"),
    [
        (["strong=50%"], "medium", 5.5),
        (["strong=false"], "small", -9),
        (["strong=0.5", "large_if_weak=-1e1"], "medium", 5),
    ],
)
def test_set(command, pins, best, large):
    result = command("evaluate", BUILDING, *(f"--set={pin}" for pin in pins), "--json").json
    assert (result["best"], result["options"]["large"]["expected"]) == (best, large)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([BUILDING, "--set", "strong"], "NAME=VALUE"),
        ([BUILDING, "--set", "strnog=1"], "Did you mean 'strong'?"),
        ([BUILDING, "--set", "strong=2"], "a probability"),
        ([BUILDING, "--set", "large_if_weak=1e999"], "not a finite number"),
        ([BUILDING, "--draws", "5"], "draws"),
        (["missing.yaml"], "missing.yaml cannot be read"),
        (["missing"], "There is no run 'missing'"),
    ],
)
def test_bad_arguments(command, words, message):
    assert message in command("evaluate", *words, expect=1).err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_yaml_and_json_as_people_save_them(command, encoding):
    text, clean = BUILDING.read_text(), command("evaluate", BUILDING, "--json").json
    as_json = json.dumps(yaml.safe_load(text), indent="\t")
    for each in (text.replace("\n", "\r\n"), text.replace(": ", ":\xa0"), as_json):
        assert command("evaluate", saved(each, encoding=encoding), "--json").json == clean


def test_yamls_traps(command):
    text = """
name: 2027
inputs:
  on: &big {value: 1e6, source: [G1]}
  no: {<<: *big, value: 5%}
  null: 010
  size:
    value: 1,000,000
derived:
options:
  yes: on * no + null
  no: size
  1.10: 7
"""
    options = command("evaluate", saved(text), "--json").json["options"]
    expected = {name: each["expected"] for name, each in options.items()}
    assert expected == {"yes": 50_010, "no": 1e6, "1.10": 7}


def with_input(text):
    return f"inputs:\n  x: {text}\noptions: {{a: x}}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no decision model"),
        ("[1]", "no decision model"),
        ("options: {a: 1, a: 2}", "'a' is given twice"),
        ('{"options": {"a": 1, "a": 2}}', "'a' is given twice"),
        ("options:\n\ta: 1", "line 2, column 1"),
        ("option: {a: 1}", "option: unknown field"),
        ("format: 2\noptions: {a: 1}", "format"),
        ("options: !!python/object/apply:os.getcwd []", "options"),
        (BOMB, "aliases"),
        ("options: &loop {a: *loop}", "aliases"),
        ("[" * 5000, "nested too deeply"),
        (with_input("{value: 1, bernoulli: 0.5}"), "inputs.x: an input has exactly one of"),
        (with_input("{bernoulli: 1.2}"), "inputs.x.bernoulli"),
        (with_input("{value: .inf}"), "inputs.x.value"),
        (with_input("'1,200'"), "'1,200' is not a number"),
        (with_input("{value: 1,5}"), "inputs.x.5: unknown field"),
        (with_input("{uniform: {low: 2, high: 1}}"), "inputs.x.uniform: low <= high"),
        (with_input("{discrete: {values: [1, 2], probabilities: [0.9, 0.88]}}"), "sum to 1.78"),
        ("inputs: {unit cost: 1}\noptions: {a: 1}", "inputs.unit cost: a name is"),
        (f"options: {{a: {'1+' * 1000}1}}", "2000 characters"),
        (json.dumps({"inputs": {f"x{n}": 1 for n in range(201)}, "options": {"a": 1}}), "200"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_file_gets_one_line_that_names_the_cause(command, text, message):
    refusal = command("evaluate", saved(text), expect=1).err
    assert message in refusal
    assert refusal.count("\n") == 1
