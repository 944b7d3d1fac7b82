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
from autodecision.schemas.decision_model import DecisionModel, ModelResult
from tests.support.briefs import hostile_brief, sample_brief
from tests.support.formulas import INPUTS, WORKED

MODEL_SHEET = "xl/worksheets/sheet2.xml"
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
        "sum",
        "room_under",
        "room_over",
    }


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_agrees_with_the_product(tmp_path):
    changes = {"same": {}, "changed": {"a": 3.5, "b": 4, "zero": 0.25, "event": 0}}
    data = render_workbook(with_model(EVERYTHING))
    rows = {row[0]: number for number, row in enumerate(sheets(data)["Model"], start=1)}
    for name, pins in changes.items():
        files = parts(data)
        # Without the stored results, every figure has to come from LibreOffice.
        sheet = re.sub(r"(?<=</f>)<v>.*?</v>", "", files[MODEL_SHEET])
        for pin, value in pins.items():
            sheet = re.sub(rf'(<c r="B{rows[pin]}"[^>]*><v>)[^<]*', rf"\g<1>{value}", sheet)
        with zipfile.ZipFile(tmp_path / f"{name}.xlsx", "w") as archive:
            for path, text in (files | {MODEL_SHEET: sheet}).items():
                archive.writestr(path, text)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out"]
    books = [f"{name}.xlsx" for name in changes]
    subprocess.run([*convert, *books], cwd=tmp_path, check=True, capture_output=True, timeout=220)
    for name, pins in changes.items():
        recalculated = (tmp_path / "out" / f"{name}.xlsx").read_bytes()
        assert option_values(recalculated) == expected_values(pinned(EVERYTHING, pins))
