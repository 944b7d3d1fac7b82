"""Tables as queries see them: their figures, their descriptions, and the limits on a query."""

import socket
from functools import cache
from pathlib import Path

import pytest

from autodecision.analysis.text.tokens import count_tokens
from autodecision.documents import sql, sql_process
from autodecision.documents.reading import read_document
from autodecision.documents.sql import Query, QueryRefused, run_query
from autodecision.documents.tables.database import open_database
from autodecision.documents.tables.description import describe, name_tables
from autodecision.documents.tables.sums import sum_rows

HERE = Path(__file__).parent
NO_TOTALS = "WHERE _sum_of IS NULL"


def tables_of(*documents):
    return name_tables((each.name, table) for each in documents for table in each.sql_tables)


@cache
def sample(name):
    return tables_of(read_document(next(HERE.glob(f"*/{name}"))))


def ask(tables, query):
    """Queries without a process of its own, which takes half a second. `{0}` is the first table."""
    for number, each in enumerate(tables):
        Path(f"{number}.parquet").write_bytes(each.table.parquet)
    text = query.format(*(each.name for each in tables))
    with open_database(sql.MEMORY_MB) as database:
        return sql_process.answer(database, Query(sql=text, tables=tables, seconds=1))


@pytest.mark.parametrize(
    ("file", "query", "rows"),
    [
        ("pnl.csv", "SELECT \"2025\" FROM {0} WHERE Line = 'Net result'", [[300]]),
        ("balance-sheet.csv", f'SELECT sum("2025") FROM {{0}} {NO_TOTALS} AND _row < 6', [[1000]]),
        (
            "monthly-levels.csv",
            "SELECT sum(new_customers), arg_max(cash_balance, month), arg_max(MRR, month),"
            " arg_max(headcount, month), arg_max(price, month) FROM {0}",
            [[35, 420000, 54000, 14, 49]],
        ),
        ("quarter-subtotals.csv", f"SELECT sum(Revenue) FROM {{0}} {NO_TOTALS}", [[2100]]),
        ("nested-subtotals.csv", f"SELECT sum(Cost) FROM {{0}} {NO_TOTALS}", [[1000]]),
        ("of-which.csv", "SELECT sum(Sales) FROM {0} WHERE _row IN (2, 4)", [[1000]]),
        ("rounded-total.csv", f'SELECT sum("Sales ($M)") FROM {{0}} {NO_TOTALS}', [[12.5]]),
        (
            "currency-column.csv",
            "SELECT Currency, sum(Amount) FROM {0} GROUP BY 1",
            [["EUR", 900], ["JPY", 150000], ["USD", 1000]],
        ),
        ("years-and-ids.csv", "SELECT sum(Seats) FROM {0}", [[60]]),
        ("scenarios.csv", 'SELECT "Revenue 2026" FROM {0}', [[800], [1000], [1300]]),
        ("pivot-groups.xlsx", f'SELECT sum("Sum of Sales") FROM {{0}} {NO_TOTALS}', [[1000]]),
        (
            "two-years-stacked.xlsx",
            f"SELECT sum(Sales) FROM {{0}} {NO_TOTALS}"
            f" UNION ALL SELECT sum(Sales) FROM {{1}} {NO_TOTALS}",
            [[300], [270]],
        ),
        ("in-thousands.xlsx", f"SELECT 1000 * sum(Revenue) FROM {{0}} {NO_TOTALS}", [[4_200_000]]),
        (
            "merged-header.xlsx",
            'SELECT "2025 Revenue", "2024 Revenue" FROM {0} WHERE Region = \'North\'',
            [[120, 100]],
        ),
        (
            "merged-rows.xlsx",
            "SELECT Region, Sales FROM {0} WHERE Product = 'Cake'",
            [["North", 200], ["South", 400]],
        ),
        (
            "formats.xlsx",
            'SELECT Margin, "Price (unit)", Price FROM {0}',
            [[0.62, "$", 100], [0.55, "€", 100], [0.48, "¥", 15000]],
        ),
        ("scaled-format.xlsx", 'SELECT sum("Revenue ($M)") FROM {0}', [[4.2]]),
        ("hidden-rows.xlsx", f"SELECT _row, Cost FROM {{0}} {NO_TOTALS}", [[2, 100], [4, 200]]),
        (
            "comment-and-struck.xlsx",
            "SELECT Deal, _marks LIKE '%grant of 400%', _marks LIKE '%struck%' FROM {0}",
            [["Alder", True, False], ["Birch", False, True], ["Cedar", None, None]],
        ),
        ("side-by-side.xlsx", "SELECT sum(Units) FROM {0}", [[210]]),
        (
            "error-cells.xlsx",
            'SELECT Deal, "Value (text)" FROM {0} WHERE Value IS NULL',
            [["Birch", "#REF!"]],
        ),
        ("hidden-sheet.xlsx", "SELECT sum(Value) FROM {0}", [[800]]),
        ("late-row.docx", "SELECT Plan, Actual FROM {0} ORDER BY _row DESC LIMIT 1", [[200, 260]]),
        ("blank-cells.pdf", 'SELECT count(*) FROM {0} WHERE "2026" = 900', [[1]]),
    ],
)
def test_a_plain_query_gives_what_a_person_reads(file, query, rows):
    assert ask(sample(file), query).rows == rows


def test_a_scale_goes_with_the_description_and_with_every_result():
    tables = sample("in-thousands.xlsx")
    assert "Title or note: (in thousands of US dollars)" in describe(tables)
    assert "in thousands of US dollars" in ask(tables, "SELECT max(Revenue) FROM {0}").tables[0]
    years = ask(sample("two-years-stacked.xlsx"), "FROM {1}").tables
    assert years == ["two-years-stacked.xlsx, sheet Sheet (In thousands of dollars, 2024)"]


def test_a_sum_over_totals_says_so():
    tables = sample("quarter-subtotals.csv")
    [note] = ask(tables, "SELECT sum(Revenue) FROM {0}").notes
    assert note.startswith("3 of the rows") and "twice" in note
    assert ask(tables, f"SELECT sum(Revenue) FROM {{0}} {NO_TOTALS}").notes == []


def test_a_total_that_is_not_marked_is_in_plain_view():
    assert "3 | of which Germany | 250\n" in describe(sample("of-which.csv"))
    assert describe(sample("of-which.csv")).endswith("6 | Total | 1000")


@pytest.mark.parametrize(
    ("columns", "sums"),
    [
        ([[5, 7, 12]], {2: (0, 1)}),
        ([[100, 200, 300, 600]], {3: (0, 2)}),
        ([[12, 5, 7]], {0: (1, 2)}),
        ([[None, 5, 7, 12, None, 9, -9, 4, 4, 16]], {3: (1, 2), 8: (5, 7), 9: (1, 8)}),
        ([[5, 5, 5, 5]], {}),
        ([[1, 2, 3], [7, 9, 4], [8, 8, 8]], {}),
        ([[0, 0, 0], [None, None, None]], {}),
    ],
)
def test_sums_are_found_by_arithmetic(columns, sums):
    assert sum_rows(columns) == sums


def test_types_and_awkward_names(read):
    text = (
        'Nr;Tag;Preis;Anteil;preis;_row;"a ""b"""\n'
        "007;31.01.2026;1.234,5 €;62 %;true;1;x'y\n010;01.02.2026;-2 €;1,5 %;false;2;\n"
    )
    tables = tables_of(read(text, "Order; DROP.csv"))
    found = ask(tables, "FROM {0}")
    assert found.columns == [
        "_row",
        "Nr",
        "Tag",
        "Preis",
        "Anteil",
        "preis (2)",
        "_row (2)",
        'a "b"',
    ]
    assert found.rows == [
        [2, "007", "2026-01-31", 1234.5, 0.62, True, 1, "x'y"],
        [3, "010", "2026-02-01", -2, 0.015, False, 2, None],
    ]
    assert '"Preis" DOUBLE: in €' in describe(tables)
    assert '"Anteil" DOUBLE: percentages as fractions' in describe(tables)
    assert '"Tag" DATE' in describe(tables)


def test_tables_in_a_folder_keep_their_files_and_get_names_of_their_own(saved):
    Path("pack").mkdir()
    saved('[{"a": 1, "b": 2}, {"a": 3, "b": 4}]', "pack/x.json")
    saved("<table><tr><th>a<th>b<tr><td>k<td>10<tr><td>l<td>25</table>", "pack/y.html")
    tables = tables_of(read_document(Path("pack")))
    found = ask(tables, "SELECT (SELECT sum(b) FROM {0}) + (SELECT sum(b) FROM {1})")
    assert found.rows == [[41]]
    assert [label.split(", ")[1] for label in found.tables] == ["x.json", "y.html"]


def test_a_long_table_is_described_and_its_rows_are_queried(read):
    rows = "".join(f"I-{n},{'AB'[n % 2]},{n % 97 + 100}.10\n" for n in range(11_000))
    document = read(f"In thousands\n\ninvoice,plan,amount\n{rows}")
    [passage] = document.passages
    assert passage.place == "description of rows 4–11003"
    assert passage.text.startswith("In thousands\nA table of 11,000 rows")
    assert "'A' ×5,500, 'B' ×5,500" in passage.text
    tables = tables_of(document)
    assert count_tokens(describe(tables)) < 1000
    total = sum(n % 97 + 100 for n in range(11_000)) + 1100
    assert ask(tables, "SELECT sum(amount) FROM {0}").rows == [[total]]
    cut = ask(tables, "SELECT _row FROM {0}")
    assert (cut.rows, cut.truncated) == ([[4 + n] for n in range(sql.MAX_ROWS)], True)


def test_long_cells_and_results_are_cut():
    tables = sample("pnl.csv")
    found = ask(tables, "SELECT repeat('x', 5000) FROM range(100)")
    assert found.truncated and len(found.rows[0][0]) == sql.MAX_CELL_CHARACTERS + 1
    assert len(found.rows) < 20
    assert not ask(tables, f"FROM range({sql.MAX_ROWS})").truncated


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("SELECT * FROM 'secret.csv'", "no file or address"),
        ("SELECT * FROM read_text('secret.csv')", "no access to files"),
        ("SELECT (SELECT count(*) FROM glob('*'))", "no access to files"),
        ("FROM query('FROM ''secret.csv''')", "no access to files"),
        ("FROM duckdb_settings()", "no access to files, the network or settings"),
        ("FROM information_schema.tables", "no table"),
        ("COPY {0} TO 'out.csv'", "one SELECT"),
        ("DELETE FROM {0}", "one SELECT"),
        ("SELECT 1; SELECT 2", "one SELECT"),
        ("ATTACH 'out.db'", "one SELECT"),
        ("LOAD json", "one SELECT"),
        ("SET enable_external_access = true", "one SELECT"),
        ("PRAGMA database_list", "one SELECT"),
        ("DESCRIBE {0}", "one SELECT"),
        ("", "one SELECT"),
        ("SELECT random()", "same rows"),
        ("SELECT now()", "same rows"),
        ("SELECT current_date", "same rows"),
        ("SELECT age(DATE '2020-01-01')", "same rows"),
        ("SELECT current_setting('home_directory')", "same rows"),
        ("SELECT getenv('HOME')", "same rows"),
        ("FROM {0} USING SAMPLE 2", "differs each time"),
        ("FROM pnl", "The tables are t1_pnl"),
    ],
)
def test_refusals(query, reason, saved):
    saved("a,b\n1,2\n", "secret.csv")
    with pytest.raises(QueryRefused, match=reason):
        ask(sample("pnl.csv"), query)
    assert not list(Path().glob("out.*"))


def test_duckdb_is_locked_even_where_the_check_lets_a_query_pass(saved, monkeypatch):
    saved("a,b\n1,2\n", "secret.csv")
    monkeypatch.setattr(sql_process, "_check", lambda *_: set())
    with pytest.raises(QueryRefused, match="disabled by configuration"):
        ask(sample("pnl.csv"), "FROM read_csv('secret.csv')")


def test_the_network_is_not_reached():
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.csv"
        for query in (f"FROM '{address}'", f"FROM read_csv('{address}')"):
            with pytest.raises(QueryRefused, match=r"address|network"):
                ask(sample("pnl.csv"), query)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_typing_error_gets_duckdbs_own_advice():
    with pytest.raises(QueryRefused, match=r'Candidate bindings: "Line"'):
        run_query(sample("pnl.csv"), "SELECT Lines FROM t1_pnl")


@pytest.mark.slow
@pytest.mark.parametrize(
    "query",
    [
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT max(n) FROM r",
        "SELECT levenshtein(repeat('a', 1000000), repeat('b', 1000000))",
        "SELECT len(repeat('x', 2000000000))",
    ],
)
def test_a_query_without_end_or_bound_is_stopped(query):
    with pytest.raises(QueryRefused, match="was stopped"):
        run_query(sample("pnl.csv"), query, seconds=1)


def test_a_map_whose_keys_are_dates_is_a_result_like_any_other():
    query = "SELECT histogram(DATE '2026-01-31') FROM {0} WHERE _row = 2"
    assert ask(sample("pnl.csv"), query).rows == [['{"2026-01-31": 1}']]


def test_many_tables_are_described_within_the_characters_that_a_model_can_take():
    many = name_tables([("pnl.csv", sample("pnl.csv")[0].table)] * 200)
    text = describe(many, 4000)
    assert len(text) < 4300
    assert all(each in text for each in ("Columns:", " rows of ", "more tables"))
