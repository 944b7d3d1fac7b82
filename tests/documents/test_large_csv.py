"""DuckDB reads a large CSV. It must come out as the usual reader would have it."""

import random

import duckdb
import pytest

from autodecision.documents import reading
from autodecision.documents.tables import large_csv
from autodecision.documents.tables.delimited import delimited_sheets
from autodecision.documents.tables.writing import write_sheets
from autodecision.errors import BadInput

GERMAN = str.maketrans(",.", ".,")
CELLS = {
    "plain": lambda r: f"{r.uniform(-9999, 9999):.2f}".translate(GERMAN),
    "German": lambda r: f"{r.uniform(0, 99999):,.2f} €".translate(GERMAN),
    "pieces": lambda r: f"{r.randrange(3000):,}".translate(GERMAN),
    "share": lambda r: f"{r.uniform(0, 99):.1f} %".translate(GERMAN),
    "whole": lambda r: str(r.randrange(-50, 5000)),
    "mixed": lambda r: r.choice(["(${})", "£{}k", "{}e-2", "n/a", "", "{} USD", "ca. {}"]).format(
        r.randrange(900)
    ),
    "code": lambda r: f"{r.randrange(99999):05}",
    "day": lambda r: r.choice([f"{r.randint(1, 28)}/{r.randint(1, 12)}/2026"] * 9 + ["open"]),
    "time": lambda r: (
        f"2026-03-{r.randint(1, 9):02}T{r.randrange(24):02}:{r.randrange(60):02}"
        + r.choice([f":{r.randrange(60):02}.5Z", ":00+05:30", ""])
    ),
    "date": lambda r: f"2026{r.randint(1, 12):02}{r.randint(1, 28):02}",
    "paid": lambda r: r.choice(["TRUE", "false", ""]),
    "Paid": lambda r: r.choice(
        ['"a; ""b"""', '"two\nlines"', " padded\xa0", ' "a;b"', '5" disk', '="007"', "-", ""]
    ),
    "empty": lambda r: "",
}


@pytest.fixture(autouse=True)
def short_ends(monkeypatch):
    monkeypatch.setattr(large_csv, "_END", 700)


def ledger(middle="", end="", rows=600):
    lines = [f"r{n},{n * 7 % 113 + 200}.25,x{end}" for n in range(rows)]
    lines[rows // 2] += middle
    return "\n".join([f"name,cost,kind{end}", *lines])


def assert_same(text, tmp_path):
    quick, usual = large_csv.read_large_csv(text, "t"), write_sheets(delimited_sheets(text, "t"))
    assert quick.sql_tables[0].model_dump() == usual.sql_tables[0].model_dump()
    assert (quick.passages, quick.notes) == (usual.passages, usual.notes)
    rows = []
    for name, contents in {"quick": quick, "usual": usual}.items():
        (tmp_path / name).write_bytes(contents.sql_tables[0].parquet)
        rows.append(duckdb.read_parquet(str(tmp_path / name)).fetchall())
    assert rows[0] == rows[1]
    return rows[0]


def test_every_kind_of_cell(tmp_path):
    chance = random.Random(1)
    lines = [";".join(make(chance) for make in CELLS.values()) for _ in range(500)]
    text = "\n".join(["In thousands", "", ";".join(CELLS), *lines, "", "Source: the ledger", ""])
    assert len(assert_same(text, tmp_path)) == 500


def test_a_total_at_the_end_and_a_delimiter_after_each_row(tmp_path):
    total = sum(n * 7 % 113 + 200.25 for n in range(600))
    rows = assert_same(f"{ledger(end=',')}\nAll,{total},,\n", tmp_path)
    assert rows[-1] == (602, "All", total, None, "rows 2–601")


@pytest.mark.parametrize(
    "middle",
    ["\n", "\n,,", "\nname,cost,kind", "\nSouth,,", ",extra", '\nr,"1,x', '\nr,  "15",x'],
)
def test_irregular_rows_are_left_to_the_usual_reader(middle):
    assert large_csv.read_large_csv(ledger(middle), "t") is None


def test_an_ambiguous_cell_is_refused_with_its_line():
    text = ledger("\nr,1.234,x").replace(",", ";").replace(".25", "")
    with pytest.raises(BadInput, match=r"line 303: '1\.234' in column 'cost' may be"):
        large_csv.read_large_csv(text, "t")


def test_only_a_caller_that_needs_no_rows_goes_without_them(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "_LARGE_CSV", 1000)
    (path := tmp_path / "t.csv").write_text(ledger())
    whole, quick = reading.read_document(path), reading.read_document(path, keep_rows=False)
    assert (len(whole.tables[0].rows), quick.tables) == (600, [])
    assert quick.passages == whole.passages
