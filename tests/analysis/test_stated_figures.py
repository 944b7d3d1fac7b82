import pytest

from autodecision.analysis.keyed_figures import question_figures
from autodecision.analysis.stated_figures import stated_figures
from autodecision.schemas.evidence import Notation

THOUSANDS, GERMAN = {"scale": 1e3, "unit": "$"}, {"decimal_mark": ","}


def read(text, *notations):
    stated = [Notation(start=0, end=len(text), **each) for each in notations]
    return [(each.value, each.shown) for each in stated_figures(text, stated)]


@pytest.mark.parametrize(
    ("text", "notation", "figures"),
    [
        ("Region: Total; Revenue: 4,200", THOUSANDS, [(4_200_000, "$4.2M")]),
        ("Rent: 60; Margin: 62%", THOUSANDS, [(60_000, "$60,000"), (0.62, "62%")]),
        ("Year: 2025; Revenue: 2025", THOUSANDS, [(2_025_000, "$2.025M")]),
        ("Item: Phase 2; Cost: 5", THOUSANDS, [(5000, "$5,000")]),
        ("Revenue € 48,210 and $3M", THOUSANDS, [(48_210_000, "€48.21M"), (3e6, "$3M")]),
        ("Loss (350)", THOUSANDS | {"brackets_negative": True}, [(-350_000, "-$350,000")]),
        ("Our staff (350) agree", {}, [(350, "350")]),
        ("Menge: 1.200 Stück", GERMAN, [(1200, "1,200")]),
        ("Es kostet 17,90 € oder 2.800 €.", GERMAN, [(17.9, "€17.90"), (2800, "€2,800")]),
        ("Der Kurs ist 1,085 und 12,5 %", GERMAN, [(1.085, "1.085"), (0.125, "12.5%")]),
        ("hasta 1.200 millones de euros", GERMAN | {"unit": "€"}, [(1.2e9, "€1.2B")]),
        ("Plan: A; Margin (%): 62", {"unit": "%"}, [(0.62, "62%")]),
        ("plan: A; churn: 0.031", {"unit": "share"}, [(0.031, "3.1%")]),
        ("Plan: A; Fee: 49", {"unit": "$ a month"}, [(49, "$49 a month")]),
        ("It is worth A$2 million.", {}, [(2e6, "A$2 million")]),
        ("Sales were $4.2\n  million.", {}, [(4.2e6, "$4.2 million")]),
        ("Set-up costs $4–5M.", {}, [(4e6, "$4M"), (5e6, "$5M")]),
        ("Discounts are 10-15%.", {}, [(0.1, "10%"), (0.15, "15%")]),
        ("売上高は3億5000万円だった。", {}, [(3.5e8, "3億5000万円")]),
        ("Growth: -5%", {}, [(-0.05, "-5%")]),
    ],
)
def test_a_value_keeps_its_scale_unit_and_sign(text, notation, figures):
    assert read(text, notation) == figures


def test_a_notation_that_names_a_column_holds_for_it_alone():
    row = "Month: 2026-01; Revenue: 4070; Orders: 900; Price: 1.25"
    named = [THOUSANDS | {"columns": ["revenue"]}, {"columns": ["Price"], "unit": "$"}]
    assert read(row, *named) == [(4_070_000, "$4.07M"), (900, "900"), (1.25, "$1.25")]


@pytest.mark.parametrize(
    "text",
    [
        "Signed on 2025-03-01, 09.11.2026, 30 June 2027 and December 21, 2026 for 24 months.",
        "Date: Mon, 04 Jan 2027 09:12:00 -0500, 24 left",
        "Section 7.1. From 1 April, GH-40 has 24 parts (note 1). See note 2.",
        "8.1 Changes in 2026 take 24 days.",
        "column 1: Stores; 2025: 24",
    ],
)
def test_dates_years_clauses_and_notes_get_no_key(text):
    assert read(text) == [(24, "24")]


def test_the_question_has_keys_of_its_own():
    keyed = question_figures("Cut prices by 20% in 2027, with $1.5M in cash?")
    assert {key: (each.tag, each.value) for key, each in keyed.items()} == {
        "U0.1": ("U0", 0.2),
        "U0.2": ("U0", 1.5e6),
    }
