import re
import shutil
import subprocess
import zipfile
from io import BytesIO
from xml.etree import ElementTree

import pytest
from python_calamine import CalamineWorkbook

from autodecision.analysis.decision_model.evaluation import evaluate
from autodecision.analysis.decision_model.formula import Operation, parse
from autodecision.analysis.decision_model.operations import OPERATIONS
from autodecision.analysis.decision_model.setting import pinned
from autodecision.reports.workbook import render_workbook
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.model_results import ModelResult
from tests.support.briefs import hostile_brief, sample_brief
from tests.support.example_models import example
from tests.support.formulas import INPUTS, WORKED

MODEL_SHEET = "xl/worksheets/sheet2.xml"
WAREHOUSE = example("warehouse", draws=500)
TIMED = DecisionModel(
    periods=3,
    inputs={"x": 2, "floor": {"by_period": [0, 9, 1]}, "cap": 50},
    derived={"peak": "max(stock * 2) + min(stock) + last(floor) + sum(x, 1) + sum(x)"},
    series={"stock": "prev(stock, 1) + x * t", "change": "stock - prev(stock + 1, x)"},
    options={
        "steady": "npv(0.1, -peak, change, 7)",
        "pilot": {"knowing": ["x"], "choose": {"go": "sum(stock)", "stop": 0}},
    },
    measures={
        "band": {"by_option": {"steady": "stock"}, "at_least": "floor", "at_most": "cap"},
        "spend": {"by_option": {"pilot": {"go": "x * 5", "stop": 1}}, "at_most": 4},
        "level": {"by_option": {"pilot": {"go": "stock", "stop": 0}, "steady": 3}},
    },
)
EVERYTHING = DecisionModel(
    inputs=INPUTS | {"event": {"bernoulli": 1}},
    derived={"later": "sooner * 2 if event else 0", "sooner": "a + 1"},
    options={f"case {n}": formula for n, formula in enumerate([*WORKED, "later - b"])},
)


def sheets(data):
    book = CalamineWorkbook.from_filelike(BytesIO(data))
    return {name: book.get_sheet_by_name(name).to_python() for name in book.sheet_names}


def parts(data):
    with zipfile.ZipFile(BytesIO(data)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def with_model(model):
    result = ModelResult(status="evaluated", model=model, evaluation=evaluate(model))
    return sample_brief().model_copy(update={"decision_model": result})


def option_values(data):
    return {row[0]: row[1] for row in sheets(data)["Model"] if row[0] in EVERYTHING.options}


def expected_values(model):
    return pytest.approx({name: each.expected for name, each in evaluate(model).options.items()})


def test_it_holds_the_model_the_effects_and_the_sources():
    brief = sample_brief()
    data = render_workbook(brief)
    found = sheets(data)
    assert list(found) == ["Summary", "Model", "Results", "Effects", "Sources"]
    assert [(row[1], row[3]) for row in found["Effects"][4:]] == [
        (each.description, each.probability) for each in brief.effects
    ]
    assert [row[0] for row in found["Sources"][3:]] == [each.tag for each in brief.references]
    assert render_workbook(brief) == data


def test_viewers_that_do_not_calculate_see_the_right_values():
    assert option_values(render_workbook(with_model(EVERYTHING))) == expected_values(EVERYTHING)


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        (None, "This run drafted none."),
        (ModelResult(status="declined", reason="It is about trust."), "It is about trust."),
    ],
)
def test_without_a_model_it_says_why(result, reason):
    found = sheets(render_workbook(sample_brief().model_copy(update={"decision_model": result})))
    assert list(found) == ["Summary", "Effects", "Sources"]
    assert ["No decision model", reason] in [row[:2] for row in found["Summary"]]


def test_hostile_text_stays_text():
    texts = ["=SUM(A1)", "{=1+1}", "https://example.com", "<r><t>&</r>", "📈" * 40_000]
    labels = dict(zip("abcde", texts, strict=True))
    model = DecisionModel(name="=1+1", options=dict.fromkeys(labels, "1"), labels=labels)
    result = with_model(model).decision_model
    data = render_workbook(hostile_brief().model_copy(update={"decision_model": result}))
    files = parts(data)
    assert all(ElementTree.fromstring(text) is not None for text in files.values())
    everything = "".join(files.values())
    assert set(re.findall(r"<f[ >].*?</f>", everything)) == {"<f>1</f>"}
    assert "<hyperlink" not in everything
    *short, long = [row[0].strip() for row in sheets(data)["Model"][-5:]]
    assert short == texts[:4]
    assert len(long.encode("utf-16-le")) <= 2 * 32_767
    assert long.endswith("a cell holds no more]")


def test_the_worked_formulas_use_every_operation():
    steps = [each for formula in WORKED for each in parse(formula, "")]
    assert {each.symbol for each in steps if isinstance(each, Operation)} == set(OPERATIONS) - {
        "pick",
        "room_under",
        "room_over",
    }


def live_figures(data):
    """Every number and verdict that the live sheets compute, by sheet and by the row's label."""
    found = sheets(data)
    measures = {(row[0], row[1]): row[2:] for row in found["Measures"][4:]}
    return {row[0]: row[1] for row in found["Model"]}, found["Periods"][3:], measures


def test_the_periods_are_columns_and_the_limits_are_tested():
    data = render_workbook(with_model(WAREHOUSE))
    assert list(sheets(data))[1:5] == ["Model", "Periods", "Measures", "Results"]
    _, periods, measures = live_figures(data)
    june = {row[0]: row[periods[0].index("Jun 2027")] for row in periods}
    assert june["Debt over trailing EBITDA: buy"] == pytest.approx(14_350 / 3900)
    assert june["Month-end cash: buy"] == pytest.approx(422)
    assert measures["Month-end cash", "renew"] == [
        *(2280, "$k", "Sep 2027", "at least 1500", 780, "Met")
    ]
    assert measures["Month-end cash", "buy"][-1] == "Breach"
    results = {row[0]: row for row in sheets(data)["Results"]}
    assert results["buy"][6] == "Ruled out"


def recalculated(folder, books):
    """`books` has, by name, a workbook and the values to type into its Model sheet."""
    for name, (data, pins) in books.items():
        rows = {row[0]: number for number, row in enumerate(sheets(data)["Model"], start=1)}
        # Without the stored results, every figure has to come from LibreOffice.
        files = {path: re.sub(r"(?<=</f>)<v>.*?</v>", "", x) for path, x in parts(data).items()}
        for pin, value in pins.items():
            cell = rf'(<c r="B{rows[pin]}"[^>]*><v>)[^<]*'
            files[MODEL_SHEET] = re.sub(cell, rf"\g<1>{value}", files[MODEL_SHEET])
        with zipfile.ZipFile(folder / f"{name}.xlsx", "w") as archive:
            for path, text in files.items():
                archive.writestr(path, text)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out"]
    names = [f"{name}.xlsx" for name in books]
    subprocess.run([*convert, *names], cwd=folder, check=True, capture_output=True, timeout=220)
    return {name: (folder / "out" / f"{name}.xlsx").read_bytes() for name in books}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_agrees_on_periods_limits_and_choices(tmp_path):
    certain = pinned(WAREHOUSE, {"inflation": 0.03, "resale": 11_400})
    cases = {
        "warehouse": (certain, {}),
        "cheap": (certain, {"price": 2500, "ebitda": 3000, "rate": 0.12}),
        "timed": (TIMED, {}),
        "stopped": (TIMED, {"x": -2}),
    }
    books = {n: (render_workbook(with_model(model)), pins) for n, (model, pins) in cases.items()}
    books["stopped"][1]["pilot: which branch"] = 2
    found = recalculated(tmp_path, books)
    del cases["stopped"][1]["pilot: which branch"]
    for name, (model, pins) in cases.items():
        values, periods, measures = live_figures(found[name])
        rows = {row[0]: row[2:] for row in periods}
        for option, result in evaluate(pinned(model, pins)).options.items():
            assert values[option] == pytest.approx(result.expected)
            for key, each in result.measures.items():
                value, _, period, _, headroom, verdict = measures[model.measure_label(key), option]
                assert value == pytest.approx(each.expected)
                if each.limit is not None:
                    assert headroom == pytest.approx(each.headroom)
                    assert verdict == ("Met" if each.met else "Breach")
                if each.worst_period:
                    assert period == model.period_label(each.worst_period)
                for one in each.periods:
                    row = rows[f"{model.measure_label(key)}: {option}"]
                    assert row[one.period - 1] == pytest.approx(one.expected)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_agrees_with_the_product(tmp_path):
    changes = {"same": {}, "changed": {"a": 3.5, "b": 4, "zero": 0.25, "event": 0}}
    data = render_workbook(with_model(EVERYTHING))
    found = recalculated(tmp_path, {name: (data, pins) for name, pins in changes.items()})
    for name, pins in changes.items():
        assert option_values(found[name]) == expected_values(pinned(EVERYTHING, pins))
