import json
import re
from datetime import date

import pytest

from autodecision.cli.app import execute
from autodecision.documents.tables.dates import read_dates
from autodecision.documents.tables.reading import read_sheet
from autodecision.errors import BadInput
from tests.support.sample_files import workbook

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
    "totals": CLEAN + "Total,,284.5\n",
    "unlabelled totals": CLEAN + ",,284.5\n",
    "units": CLEAN.replace("sales\n", "sales\n,-,$\n"),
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
    assert "sales: total 284.5," in text_of(document).replace("€", "").replace("$", "")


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


def test_subtotals_are_shown_and_not_counted_and_a_company_is_no_total(read):
    document = read("who,sales\na,10\nb,20\nNorth total,30\nTotal Wine,7\nGrand total,37\n")
    assert "sales: total 37, lowest 7, highest 20" in text_of(document)
    assert "who: North total; sales: 30" in text_of(document)


def test_mixed_currencies_years_and_rates_are_not_added(read):
    text = text_of(read("year,price,churn\n2023,$5,2%\n2024,€6,4%\n"))
    assert "price: no total" in text
    assert "year: lowest 2023, highest 2024\n" in text
    assert "churn: lowest 2%, highest 4%, mean 3%" in text
    text = text_of(read("plan,churn %,margin_pct,at 5% off\nA,2,70,$1\nB,4,80,$2\n"))
    assert re.findall("(.*): total", text) == ["at 5% off"]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("item,2023,2024\nrent,5,6\n", [["item", "2023", "2024"]]),
        (",cost\nrent,5\nfood,6\n", [["column 1", "cost"]]),
        ("rent,5\nfood,6\n", [["column 1", "column 2"]]),
        ("price\n1,5\n2,5\n", [["price"]]),
        ("Report,Q1\n\nregion,sales\nN,1\nS,3\n", [["region", "sales"]]),
        ("a,a\n1,2\n", [["a", "a (2)"]]),
        ("a,b\nx,1\ny,2\n\nCosts\nc,d\nz,3\n", [["a", "b"], ["c", "d"]]),
    ],
)
def test_headers(content, columns, read):
    assert [table.columns for table in read(content).tables] == columns


def test_every_row_of_a_long_table_stands_alone_in_a_small_passage(read):
    passages = read("n,cost\n" + "".join(f"r{n},{n}\n" for n in range(1000))).passages[1:]
    lines = [line for passage in passages for line in passage.text.split("\n")]
    assert lines == [f"n: r{n}; cost: {n}" for n in range(1000)]
    assert max(len(passage.text) for passage in passages) <= 2000
    assert passages[-1].place.endswith("–1001")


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


@pytest.mark.parametrize(
    "content",
    [
        "Item,Amount\nRevenue,1000\nCosts,600\nProfit,400\n",
        "Line,FY24\nNet sales,1000\nRent,600\nOperating income,400\n",
        "Metric,Value\nSeats,1200\nOffices,3\n",
    ],
)
def test_rows_that_are_different_measures_get_no_computed_figure(content, read):
    text = text_of(read(content))
    assert "no total, since its rows are different measures" in text
    assert not re.search("total \\d|mean|lowest", text)


@pytest.mark.parametrize(
    "content",
    [
        "Item,Amount\nRent,600\nOther costs,400\n",
        "Deal,Value\nAcme,600\nProfit Partners,400\n",
        "Team,paid\nSales,600\nSupport,400\n",
        "City,Metric,Value\nRome,Revenue,600\nOslo,Revenue,400\n",
    ],
)
def test_rows_of_one_measure_are_added(content, read):
    assert ": total 1000," in text_of(read(content))


@pytest.mark.parametrize("name", ["customerId", "CustomerID", "order-id", "Invoice number"])
def test_ids_are_not_added(name, read):
    assert f"{name}: lowest 7, highest 9\n" in text_of(read(f"{name},cost\n7,1\n9,2\n"))


@pytest.mark.parametrize("name", ["version", "appVersion", "Release"])
def test_versions_stay_as_they_are_written(name, read):
    [table] = read(f"{name},users\n1.9,5\n1.10,6\n").tables
    assert table.rows == [["1.9", 5], ["1.10", 6]]
