import csv
import json
import re
from datetime import date
from pathlib import Path

import pytest

from autodecision.cli.app import execute
from autodecision.documents.reading import read_document
from autodecision.documents.tables.dates import read_dates
from autodecision.documents.tables.reading import read_sheet
from autodecision.errors import BadInput
from tests.support.sample_files import workbook

SAMPLES = Path(__file__).parent / "spreadsheets"
YEARLY = ["2024 in", "2024 out", "2025 in", "2025 out"]
CLEAN = "day,city,sales\n2024-01-15,Zürich,1234.5\n2024-02-03,Málaga,-950\n"
GERMAN = "day;city;sales\n15.01.2024;Zürich;1.234,50 €\n03.02.2024;Málaga;-950,00 €\n"
COLUMNS = ["day", "city", "sales"]
ROWS = [["2024-01-15", "Zürich", 1234.5], ["2024-02-03", "Málaga", -950]]
SAVED = {
    "clean": CLEAN,
    **{name: GERMAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    "old line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "sep": "sep=|\r\n" + CLEAN.replace(",", "|"),
    "title and footer": f"Sales, 2024\n\n{GERMAN}\nSource: ERP, March\n",
    "padded title": f"Sales,,\nBy:,Finance,\n{CLEAN},,\nUnaudited,,\n",
    "blank rows and columns": "".join(f",{line},,\n\n" for line in CLEAN.splitlines()),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "units": CLEAN.replace("sales\n", "sales\n,-,$\n"),
    "underlined header": CLEAN.replace("sales\n", "sales\n---,,-\n"),
    "padded with NUL": CLEAN.replace("Zürich", "Zürich\0"),
    "fenced": f"```csv\n{CLEAN}```\n",
    "american": 'day,city,sales\n1/15/24,Zürich,"$1,234.50"\n2/3/24,Málaga,($950)\n',
    "month names": 'day,city,sales\n15-Jan-24,Zürich,1 234.5\n"Feb 3rd, 2024",Málaga,950-\n',
}


def text_of(document):
    return "\n".join(passage.text for passage in document.passages)


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_was_saved(content, read):
    document = read(content)
    [table] = document.tables
    assert (table.columns, table.rows) == (COLUMNS, ROWS)
    rows = (
        "day: 2024-01-15; city: Zürich; sales: 1234.5\nday: 2024-02-03; city: Málaga; sales: -950"
    )
    assert rows in text_of(document).replace("€", "").replace("$", "")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12%", "7,5 %"], [0.12, 0.075]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["1.234", "0.5"], [1.234, 0.5]),
        (["CHF 1'200", "−3", "n/a"], [1200, -3, None]),
        (["$4.2M", "$1,200", "1,00,000"], [4_200_000, 1200, 100_000]),
        (["1e3", "１２", "soon"], [1000, 12, "soon"]),
        (["00417", "10115"], ["00417", "10115"]),
        (["1.2.10", "5m"], ["1.2.10", "5m"]),
        (["TRUE", "false"], [True, False]),
        (["13/01/2024 2:30 PM", "01/02/2024"], ["2024-01-13 14:30:00", "2024-02-01"]),
    ],
)
def test_cells(cells, values, read):
    [table] = read("name;value\n" + "".join(f"x;{cell}\n" for cell in cells)).tables
    assert [row[1] for row in table.rows] == values


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a;b\nx;7\ny;1.234\n", r"line 3: '1.234' in column 'b' may be 1.234 or 1234\. Write"),
        ("a,b\nx,01/02/2024\n", "line 2: '01/02/2024' .* 2024-02-01 or 2024-01-02.*YYYY-MM-DD"),
        ("a,b\nx,13/1/2024\ny,1/13/2024\nz,1/2/2024\n", "line 4"),
        ("a,b\nx,5\ny,1,200\nz,6\n", "line 3: '200' lies past the header"),
        ('a,b\n"x,5\ny,6\n', "line 2: a quotation mark is not closed"),
    ],
)
def test_what_is_ambiguous_is_refused_by_line(content, message, read):
    with pytest.raises(BadInput, match=message):
        read(content)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.csv")), ids=lambda path: path.stem)
def test_a_table_gives_its_own_rows_and_no_computed_figure(path):
    header, *rows = csv.reader(path.read_text().splitlines())
    document = read_document(path)
    assert text_of(document).split("\n") == [
        "; ".join(f"{name}: {cell}" for name, cell in zip(header, row, strict=True)) for row in rows
    ]
    assert [list(map(str, row)) for row in document.tables[0].rows] == rows


def test_titles_footers_and_section_labels_go_with_every_passage(read):
    rows = "".join(f"{'r' * 60}{n},{n}\n" for n in range(90))
    text = "Long preface. " * 60 + "\nIn thousands\n\nitem,cost\nUnaudited,\n"
    text += f"North,\n{rows}South,\n{rows}"
    preface, *passages = read(text + "\nNote: in euros\n").passages
    assert preface.text.startswith("Long preface.")
    assert len(passages) > 4
    for passage in passages:
        assert passage.text.startswith("In thousands\n")
        assert passage.text.endswith("\nNote: in euros")
        assert "item: Unaudited" in passage.text
        assert len(passage.text) <= 2000
    assert "Above, in row 6: item: North" in passages[1].text
    assert "Above, in row 97: item: South" in passages[-1].text


def test_each_part_of_a_very_wide_row_keeps_the_scale(read):
    names = [f"shop {n}" for n in range(400)]
    passages = read(f"In thousands\n\n{','.join(names)}\n" + ("7," * 399 + "7\n") * 2).passages
    assert all(passage.text.startswith("In thousands\nshop ") for passage in passages)
    assert re.findall(r"(shop \d+): 7", "\n".join(each.text for each in passages)) == names * 2


def test_the_scale_at_the_top_goes_with_later_tables_and_a_tables_own_title_does_not(read):
    document = read("In thousands\n\n2025\na,b\nx,1\ny,2\n\n2024\na,b\nx,3\ny,4\n")
    assert [table.title for table in document.tables] == [
        "In thousands; 2025",
        "Top of the sheet: In thousands; 2024",
    ]


def test_a_label_and_value_below_a_table_is_filed_under_no_column(read):
    document = read(",2025,2026\nChurn,1,2\nRise,3,4\n\nRate for 2027,1.16,\n")
    assert text_of(document).endswith("2026: 4\nRate for 2027, 1.16")


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("item,2023,2024\nrent,5,6\n", [["item", "2023", "2024"]]),
        (",cost\nrent,5\nfood,6\n", [["Row", "cost"]]),
        (",A,,B,\nr,in,out,pay,rent\nN,7,2,9,4\n", [["r", "A in", "A out", "B pay", "B rent"]]),
        ("$k,A,,B,\nr,v,x,y,z\nN,7,2,9,4\n", [["$k r", "A v", "A x", "B y", "B z"]]),
        (",Unit,,Total\nr,price,n,cost\nN,7,2,14\n", [["r", "Unit price", "n", "Total cost"]]),
        ("rent,5\nfood,6\n", [["column 1", "column 2"]]),
        ("price\n1,5\n2,5\n", [["price"]]),
        ("Report,Q1\n\nregion,sales\nN,1\nS,3\n", [["region", "sales"]]),
        (",2024,,2025,\nr,in,out,in,out\nN,7,2,9,4\n", [["r", *YEARLY]]),
        ("r,2024,,2025,\n,in,out,in,out\nN,7,2,9,4\nS,8,2,6,4\n", [["r", *YEARLY]]),
        ("r,2024,2024,2025,2025\nr,in,out,in,out\nN,7,2,9,4\n", [["r", *YEARLY]]),
        ("a,,b,c\nx,,1,2\ny,,3,4\n", [["a", "b", "c"]]),
        ("a,b,,c,d\nx,1,,p,2\ny,3,,q,4\n", [["a", "b", "c", "d"]]),
        ("a,b,,c,d\nx,1,,p,2\ny,3,,,\n", [["a", "b"], ["c", "d"]]),
        ("a,b\nx,1\ny,2\n\na,b\nz,3\n", [["a", "b"]]),
        ("a,b\nx,1\ny,2\nSource: ERP\n\nc,d\nz,3\n", [["a", "b"], ["c", "d"]]),
        ("a,a\n1,2\n", [["a", "a (2)"]]),
        ("a,b\nx,1\ny,2\n\nCosts\nc,d\nz,3\n", [["a", "b"], ["c", "d"]]),
    ],
)
def test_headers(content, columns, read):
    assert [table.columns for table in read(content).tables] == columns


def test_every_row_of_a_short_table_stands_alone_in_a_small_passage(read):
    passages = read("n,cost\n" + "".join(f"r{n},{n}\n" for n in range(200))).passages
    lines = [line for passage in passages for line in passage.text.split("\n")]
    assert lines == [f"n: r{n}; cost: {n}" for n in range(200)]
    assert max(len(passage.text) for passage in passages) <= 2000
    assert passages[-1].place.endswith("–201")


def test_commands_get_raw_rows_with_their_lines(saved):
    rows = [["My list"], [], ["Question", "Asked on"], ["Go?", date(2024, 2, 1)], ["Stay?"]]
    text = "My list\n\nQuestion;Asked on\nGo?;45323\nStay?;\n"
    for path in (saved(workbook(Notes=[["hello"]], List=rows), "q.xlsx"), saved(text)):
        sheet = read_sheet(path, expected=["question"])
        assert [(row.line, row.cells[0]) for row in sheet.rows] == [(4, "Go?"), (5, "Stay?")]
        assert read_dates(sheet, sheet.find("asked_on")) == [date(2024, 2, 1), None]
        with pytest.raises(BadInput, match=r"4: 'Go\?' in column 'Question' is not a date"):
            read_dates(sheet, 0)


def test_one_column_of_sentences_is_not_split_at_their_commas(saved):
    assert read_sheet(saved("q\nA, B or C\n"), expected=["q"]).rows[0].cells == ["A, B or C"]
    sheet = read_sheet(saved("question\nBuild, or buy?\nHire, or wait?\n"))
    assert [row.cells for row in sheet.rows] == [["Build, or buy?"], ["Hire, or wait?"]]


def test_the_command(saved, capsys):
    assert execute(["read", str(saved(GERMAN)), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["tables"] == [{"columns": COLUMNS, "rows": ROWS}]
    assert execute(["read", "t.csv"]) == 0
    assert "[rows 2–3]\nday: 2024-01-15; city: Zürich; sales: €1234.5" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["version", "appVersion", "Release"])
def test_versions_stay_as_they_are_written(name, read):
    [table] = read(f"{name},users\n1.9,5\n1.10,6\n").tables
    assert table.rows == [["1.9", 5], ["1.10", 6]]


def test_semicolons_between_words_do_not_part_a_hand_typed_csv(read):
    [table] = read("name, cost, steps\nA, 1, Buy; Wait\nB, 2, Stay; Go\n").tables
    assert table.rows == [["A", 1, "Buy; Wait"], ["B", 2, "Stay; Go"]]
