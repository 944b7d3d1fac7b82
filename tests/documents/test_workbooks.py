"""`features.xls` and `features.ods` are `features.xlsx` as LibreOffice saves it."""

import io
import itertools
import random
from datetime import date, datetime, timedelta

import pytest
import xlsxwriter

from autodecision.documents.reading import read_document
from autodecision.documents.tables.formats import shown
from autodecision.documents.tables.grid import Grid, Merge, Style, write_grids
from autodecision.documents.tables.numbers import readings
from autodecision.errors import BadInput
from tests.documents.test_tables import SAMPLES, text_of
from tests.support.sample_files import edited, workbook

EXPECTED = {
    "comment-and-struck": """Deal: Alder; Value: 500 [comment: Includes a one-off grant of 400.]
        Deal: [struck out: Birch]; Value: [struck out: 300]
        Deal: Cedar; Value: 100""",
    "error-cells": """Deal: Alder; Value: 500
        Deal: Birch; Value: #REF!
        Deal: Cedar; Value: 100
        Sheet Sheet: cells hold an error in place of a value (B3).""",
    "formats": """Product: Bread; Margin: 62%; Price: $100
        Product: Cake; Margin: 55%; Price: €100
        Product: Pie; Margin: 48%; Price: ¥15000""",
    "hidden-rows": """Team: Sales; Cost: 100
        Team: Support; Cost: 200
        Team: Total; Cost: 300
        Sheet Sheet: hidden rows were left out (3).
        Sheet Sheet: hidden columns were left out (C).""",
    "hidden-sheet": """Deal: Alder; Value: 500
        Deal: Birch; Value: 300
        The hidden sheet Old was left out.""",
    "in-thousands": """Revenue by region
        (in thousands of US dollars)
        Region: North; Revenue: 2500
        Region: South; Revenue: 1700
        Region: Total; Revenue: 4200""",
    "merged-header": """\
        Region: North; 2024 Revenue: 100; 2024 Cost: 70; 2025 Revenue: 120; 2025 Cost: 80
        Region: South; 2024 Revenue: 200; 2024 Cost: 150; 2025 Revenue: 210; 2025 Cost: 160""",
    "merged-rows": """Region: North; Product: Bread; Sales: 100
        Region: North; Product: Cake; Sales: 200
        Region: South; Product: Bread; Sales: 300
        Region: South; Product: Cake; Sales: 400""",
    "pivot-groups": """Row Labels: North; Sum of Sales: 300
        Row Labels: Bread; Sum of Sales: 100
        Row Labels: Cake; Sum of Sales: 200
        Row Labels: South; Sum of Sales: 700
        Row Labels: Bread; Sum of Sales: 300
        Row Labels: Cake; Sum of Sales: 400
        Row Labels: Grand Total; Sum of Sales: 1000""",
    "scaled-format": """Region: North; Revenue ($M): 2.5 (2500000 in full)
        Region: South; Revenue ($M): 1.7 (1700000 in full)""",
    "side-by-side": """Month: Jan; Units: 10
        Month: Feb; Units: 20
        Month: Mar; Units: 30
        Month: Apr; Units: 40
        Month: May; Units: 50
        Month: Jun; Units: 60
        Supplier: Alder; Price: 5
        Supplier: Birch; Price: 6
        Supplier: Cedar; Price: 7""",
    "two-years-stacked": """In thousands of dollars, 2025
        Row: North; Sales: 100; Profit: 10
        Row: South; Sales: 200; Profit: 30
        Row: Total; Sales: 300; Profit: 40
        In thousands of dollars, 2024
        Row: North; Sales: 90; Profit: 8
        Row: South; Sales: 180; Profit: 25
        Row: Total; Sales: 270; Profit: 33""",
}


def sample(name):
    return read_document(SAMPLES / name)


def built(fill):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        fill(book.add_worksheet("S"))
    return buffer.getvalue()


@pytest.mark.parametrize("name", EXPECTED)
def test_a_workbook_reads_as_a_person_sees_it(name):
    document = sample(f"{name}.xlsx")
    lines = [line.strip() for line in EXPECTED[name].split("\n")]
    assert text_of(document).split("\n") + document.notes == lines
    assert not any("title and notes" in passage.place for passage in document.passages)


def test_the_values_of_a_table_keep_their_scale_unit_year_and_marks():
    assert sample("scaled-format.xlsx").tables[0].rows == [["North", 2.5], ["South", 1.7]]
    assert sample("formats.xlsx").tables[0].rows[1] == ["Cake", 0.55, 100, "€"]
    assert sample("error-cells.xlsx").tables[0].rows[1] == ["Birch", None]
    assert "struck out" in sample("comment-and-struck.xlsx").tables[0].rows[1][2]
    assert [table.title[-4:] for table in sample("two-years-stacked.xlsx").tables] == [
        "2025",
        "2024",
    ]


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_every_format_reads_alike(suffix):
    document = sample(f"features.{suffix}")
    rest = "2024 Margin: 62%; 2025 Sales: -€{}; 2025 Margin: 55.5%"
    assert [(passage.place, passage.text.split("\n")) for passage in document.passages] == [
        (
            "sheet Plan, rows 5–8",
            [
                "In thousands",
                "Region: North; 2024 Sales: $400 [comment: One-off grant.]; " + rest.format(4),
                "Region: North; 2024 Sales: $500; " + rest.format(5),
                "Region: [struck out: South]; 2024 Sales: $700; " + rest.format(7),
            ],
        ),
        (
            "sheet Cells, rows 2–10",
            [
                "Kind: scaled; Value: 2.5 (2500000 in full)",
                "Kind: weight [indent 1]; Value: 12 kg",
                "Kind: code; Value: 00417",
                "Kind: month; Value: 2026-03",
                "Kind: day; Value: 2026-03-02",
                "Kind: masked",
                "Kind: error; Value: #DIV/0!",
                "Kind: fee; Value: [struck out: $50] $75",
                "Kind: visitors; Value: 10^4",
            ],
        ),
    ]
    assert set(document.notes) == {
        "Sheet Plan: hidden rows were left out (7).",
        "Sheet Plan: hidden columns were left out (F).",
        "Sheet Cells: cells that their format hides were left out (B7).",
        "Sheet Cells: cells hold an error in place of a value (B8).",
        "Sheet Cells: 1 chart was not read.",
        "Sheet Cells: 1 picture was not read.",
        "The hidden sheet Old was left out.",
    }


@pytest.mark.parametrize(
    ("value", "code", "text", "number"),
    [
        (0.6234, "0%", "62.34%", 0.6234),
        (62, '0"%"', "62%", 0.62),
        (-0.05, "+0.0%;[Red]-0.0%", "-5%", -0.05),
        (-950, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"??_);_(@_)', "-$950", -950),
        (0, '"$"#,##0;("$"#,##0);"-"', "0", 0),
        (1.234, "#,##0.000\\ [$CHF-807]", "1.234 CHF", 1.234),
        (2_500_000, '$0.0,,"M"', "$2.5 M ($2500000 in full)", 2_500_000),
        (2500, "#,##0,", "2.5 (2500 in full)", 2.5),
        (3.2, "0.0x", "3.2 x", 3.2),
        (1234.5, "0.00E+00", "1234.5", 1234.5),
        (1234.5, "[$-409]#,##0", "1234.5", 1234.5),
        (1, '"Yes";;"No"', "Yes", None),
        (7, '"INV-"0000', "INV-0007", None),
        (date(2026, 3, 15), "mmm-yy", "2026-03-15", None),
        (datetime(2026, 3, 1, 9, 29, 59, 999_000), "General", "2026-03-01 09:30:00", None),
        (timedelta(hours=37.5), "[h]:mm", "37:30:00", None),
    ],
)
def test_number_formats(value, code, text, number):
    cell = shown(value, code)
    found = readings(cell)
    assert (cell, found and found.point.value) == (text, number)


def test_a_scale_in_a_text_box_or_page_header_goes_with_every_passage(read):
    def fill(sheet):
        for n in range(200):
            sheet.write_row(n, 0, [f"r{n}", n] if n else ["item", "cost"])
        sheet.insert_textbox("E2", "In thousands")
        sheet.set_header("&C&BEuros&RPage &P")
        sheet.write_comment("H9", "Ask finance.")

    *passages, last = read(built(fill), "a.xlsx").passages
    assert len(passages) > 1
    assert all(passage.text.startswith("Euros\nIn thousands\nitem: r") for passage in passages)
    assert last.text == "Comment on H9: Ask finance."


def test_a_figure_merged_over_rows_is_not_taken_for_two(read):
    def fill(sheet):
        sheet.merge_range("B2:B3", "")
        sheet.write_column("A1", ["shop", "Alder", "Birch"])
        sheet.write_column("B1", ["rent", 900])

    assert text_of(read(built(fill), "a.xlsx")).endswith("rent: 900 [merged with the row above]")


def test_the_zero_that_a_program_stores_for_a_formula_is_no_result(read):
    document = read(workbook(S=[["a", "b"], [4, "=A2*2"]]), "a.xlsx")
    assert document.tables[0].rows == [[4, None]]
    assert "no saved result read as empty (B2)" in document.notes[0]


def test_an_ambiguous_text_stays_as_written_and_the_rest_is_read(read):
    rows = [["a", "b", "c", "d"], ["Zu\u0308rich", "4.070", "1,200", 1.234]]
    document = read(workbook(S=rows), "a.xlsx")
    assert document.tables[0].rows == [["Zürich", "4.070", 1200, 1.234]]
    assert "may be 4.07 or 4070" in document.notes[0]


def test_a_merge_over_a_whole_sheet_costs_no_more_than_its_cells(read):
    data = built(lambda sheet: sheet.merge_range("A1:B1", "Title"))
    data = edited(
        data, "xl/worksheets/sheet1.xml", b'Cell ref="A1:B1"', b'Cell ref="A1:XFD1048576"'
    )
    assert text_of(read(data, "a.xlsx")) == "Title"


def ods_with(part, old, new):
    return edited((SAMPLES / "features.ods").read_bytes(), part, old, new)


REPEATED = (
    b'<table:table-row table:number-rows-repeated="1000000"><table:table-cell'
    b' table:number-columns-repeated="1000"><text:p>x</text:p></table:table-cell>'
    b"</table:table-row></table:table>"
)
ENCRYPTED = b"<manifest:encryption-data/></manifest:manifest>"


def locked_xls():
    """The record that follows the first becomes the one that says that the rest is encrypted."""
    data = (SAMPLES / "features.xls").read_bytes()
    at = data.index(b"\x09\x08\x10\x00\x00\x06\x05\x00") + 20
    return data[:at] + b"\x2f\x00" + data[at + 2 :]


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.xls", lambda: (SAMPLES / "features.xls").read_bytes()[:3000], "damaged"),
        ("a.xls", lambda: "words", "damaged"),
        ("a.xls", locked_xls, "locked"),
        ("a.ods", lambda: (SAMPLES / "features.ods").read_bytes()[:3000], "damaged"),
        ("a.ods", lambda: ods_with("content.xml", b"</table:table>", REPEATED), "limit"),
        ("a.ods", lambda: ods_with("META-INF/manifest.xml", ENCRYPTED[27:], ENCRYPTED), "locked"),
    ],
)
def test_an_unusable_workbook_gets_one_line(name, make, cause, read, capfd):
    with pytest.raises(BadInput, match=rf"\A{name}.*{cause}.*\Z"):
        read(make(), name)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("seed", [0, 1, 7, 41])
def test_no_layout_loses_a_visible_figure_or_shows_a_hidden_one(seed):
    draw = random.Random(seed)
    for _ in range(250):
        grid, figures = Grid("S"), {}
        for at in itertools.product(range(draw.randint(1, 12)), range(draw.randint(1, 6))):
            value = draw.choice(["", "", "a", "b", "Note: x", 2024, 2025, None, None])
            if value is None:
                value = figures[at] = 70_000 + 100 * at[0] + 7 * at[1]
            grid.put(*at, value, Style())
        grid.hidden_rows, grid.hidden_columns = {draw.randrange(20)}, {draw.randrange(12)}
        for blank in draw.sample(range(16), 3):
            grid.rows.pop(blank, None)
        top, left = draw.randrange(6), draw.randrange(6)
        grid.merges = [Merge(top, top + draw.randint(1, 3), left, left + draw.randint(1, 3))]
        unmerged = {
            (row, column): str(figure)
            for (row, column), figure in figures.items()
            if row in grid.rows and not (top <= row < top + 3 and left <= column < left + 3)
        }
        text = text_of(write_grids([grid], "t"))
        for (row, column), figure in unmerged.items():
            hidden = row in grid.hidden_rows or column in grid.hidden_columns
            assert (figure in text) != hidden
