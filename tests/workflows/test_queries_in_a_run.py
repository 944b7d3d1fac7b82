"""SQL on a real export, from a model's turn to `explain` and `verify`. Replies are scripted."""

import pytest

from autodecision import Client
from autodecision.analysis.text.chunks import expected_parts
from autodecision.documents.sql import run_query
from autodecision.protocols.prepare import prepare
from autodecision.schemas.challenge import Challenge
from tests.support.cases import CASES
from tests.support.model_server import asking

INVOICES = CASES["pricing"].folder / "files" / "invoices-2024Q4-2026Q4.csv"
ARR = """SELECT 4 * sum(amount * if(currency = 'EUR', 1.16, 1)) AS arr,
count(DISTINCT customer_id) AS customers
FROM t1_invoices WHERE status <> 'void' AND invoice_date >= DATE '2026-10-01'"""
CHURN = """WITH q4 AS (SELECT DISTINCT year(invoice_date) AS y, customer_id, plan FROM t1_invoices
WHERE status <> 'void' AND quarter(invoice_date) = 4)
SELECT a.plan, a.y + 1 AS year, avg((b.y IS NULL)::INT) AS churn
FROM q4 a LEFT JOIN q4 b ON a.customer_id = b.customer_id AND b.y = a.y + 1
WHERE a.y < 2026 GROUP BY ALL ORDER BY ALL"""
FOR_EVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL FROM n) SELECT count(*) FROM n, t1_invoices"


def test_queries_give_the_right_figures_and_bad_ones_are_explained(
    world, command, tmp_path, monkeypatch
):
    monkeypatch.setitem(run_query.__kwdefaults__, "seconds", 2)
    (table := tmp_path / "invoices.csv").write_bytes(INVOICES.read_bytes())
    copy = tmp_path / "copy.csv"
    refused = {
        "no file or address can be read": ("sql", f"FROM '{table}'"),
        "read_csv() cannot be used": ("sql", f"FROM read_csv('{world.server.url}/a.csv')"),
        "Send one SELECT": ("sql", f"COPY t1_invoices TO '{copy}'"),
        "The query was stopped": ("sql", FOR_EVER),
        "one unit for each column, in order: plan, year, churn": ("sql", CHURN, "", "share"),
        "Give a fraction of one": ("sql", CHURN, "label", "label", "%"),
    }
    found = {"conflicts": [], "constraints": [], "unknowns": []}
    found["key_figures"] = ["ARR is {Q1.1}, from {Q1.2}.", "Starter churn went to {Q2.4}."]
    good = asking(("sql", ARR, "$", ""), ("sql", CHURN, "label", "label", "share"))
    turns = iter([asking(*refused.values()), good])
    world.server.on("ReconcileReply", lambda _: next(turns, found))
    run = world.finish(Challenge(action="Raise prices", search="none", context=[table]))

    assert not world.server.titled("FactsReply")
    told = world.server.titled("ReconcileReply")[1].prompt
    assert [reason for reason in refused if reason not in told] == []
    assert not copy.exists()
    page = world.read(run, "CHALLENGE.md")
    assert "ARR is $19.05M [Q1], from 1,241 [Q1]." in page
    assert "Starter churn went to 21.4% [Q2]." in page

    archive = tmp_path / "all.zip"
    world.client.export_archive(archive)
    world.client.delete(run.name)
    assert list(world.home.rglob("*.parquet")) == []
    assert not list((world.home / "runs" / run.name).glob("[lt]*/*.json"))
    world.client.import_archive(archive)

    arr, churn = (world.client.explain(run.name, tag).fact for tag in ("Q1", "Q2"))
    assert arr.figures[0].value == pytest.approx(19_047_272, abs=1)
    assert [each.value for each in churn.figures] == pytest.approx(
        [78 / 720, 31 / 726, 63 / 520, 114 / 533]
    )
    assert "LEFT JOIN q4 b" in command("explain", run.name, "Q2").out
    verified = world.client.verify(run.name)
    assert (verified.differences, "Sums and queries, run again: 2" in verified.checked) == (
        [],
        True,
    )


@pytest.mark.parametrize(("title", "calls"), [("", 0), ("Amounts exclude tax\n\n", 1)])
async def test_a_dry_run_counts_no_reading_of_a_long_table_without_notes(tmp_path, title, calls):
    rows = "".join(f"{n},item {n},{n * 3}\n" for n in range(5000))
    (table := tmp_path / "orders.csv").write_text(f"{title}id,item,amount\n{rows}")
    models = ["anthropic:claude-sonnet-4-5"]
    request = Challenge(action="Raise prices", search="none", context=[table], model=models)
    config = (await prepare(Client().session, request, install=False)).config
    assert expected_parts(config.attachments[0], config.casting.role("extractor")) == calls
