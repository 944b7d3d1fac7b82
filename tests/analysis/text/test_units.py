from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autodecision.analysis.evidence import source_of
from autodecision.analysis.text.sentences import cut
from autodecision.analysis.text.tokens import count_tokens
from autodecision.analysis.text.units import parts_of, units_of, with_lead_in

THEN = datetime(2026, 3, 1, tzinfo=UTC)


def units(*passages):
    return units_of(source_of("document", "a.pdf", text, THEN, place=at) for at, text in passages)


def context(words, *passages):
    (unit,) = (each for each in units(*passages) if words in each.text)
    return [each.text for each in unit.needs if each is not unit]


@pytest.mark.parametrize(
    "pieces",
    [
        [
            "Sales in the north rose by 4.2%\nin the third quarter. ",
            "Costs fell by 1.5% in the south.",
        ],
        ["# Memo\n\n", "- One row\n", "- Another row"],
        ["The auditors of the group found no evidence that\nNorvale raised its prices by 15%."],
        ["The contract was signed by Dr. Meier of U.S. Steel for approx. USD 5 million in all."],
        ["Der Preis für das Gehäuse beträgt 17 Euro zzgl. Mehrwertsteuer ab dem 1. Januar 2027."],
        ["The tenant may break for $450,000. See note 1."],
        ["quarter: Q3; churn: 3%. It was high\n", "quarter: Q4; churn: 2%"],
        [
            "Statement (in thousands of dollars)\n",
            "Revenue 48,210 41,900\n",
            "Loss (3,150) (1,020)",
        ],
        ["From: The operations director of the group\n", "Date: 21 December 2026"],
        ["売上高は減少した。", "利益は増えた。"],
    ],
)
def test_sentences_and_rows_stay_whole(pieces):
    text = "".join(pieces)
    assert [text[start:end] for start, end in cut(text)] == [each.strip() for each in pieces]


@given(st.text("aB 1.:;*-#|\n\r。", max_size=300), st.sampled_from(["", "rows 1–2", "slide 1"]))
def test_cutting_loses_nothing_but_spaces(text, place):
    found = [each.text for each in units((place, text), (place, text))]
    assert "".join("".join(found).split()) == "".join(text.split()) * 2
    assert all(each and each == each.strip() for each in found)


def test_a_row_has_its_pages_title_and_its_footnote_from_other_passages():
    pages = [
        ("page 1", "Offer of Alder"),
        ("page 2", "Offer of Birch\n\n1. Term. Two years."),
        ("page 2, table 1, rows 1–2", "Item: Terms\nPrice: 17 (note 1)"),
        ("page 2", "1) Plus a surcharge of 2.\n\n2 / 2"),
    ]
    assert context("Price", *pages) == ["Offer of Birch", "1) Plus a surcharge of 2."]


def test_a_row_has_its_tables_titles_and_the_label_above_it():
    table = "Revenue\n(in thousands)\nItem: A; Sum: 1\nItem: Forecast\nItem: B; Sum: 2"
    assert context("B;", ("rows 3–5", table)) == ["Revenue", "(in thousands)", "Item: Forecast"]


def test_words_in_a_thread_have_their_own_speaker_and_date():
    mails = "From: Bank\nDate: 1 May\n\nWe might lend.\n\nFrom: Chief\nDate: 2 May\n\nI want it."
    assert context("I want", ("lines 1–9", mails)) == ["From: Chief", "Date: 2 May"]


def test_an_item_has_its_headings_and_the_words_that_open_its_list():
    earlier = ("lines 1–3", "# Plan\n## 2025\n## 2026")
    later = ("lines 4–6", "We will not:\n- hire\n- raise prices")
    assert context("raise", earlier, later) == ["# Plan", "## 2026", "We will not:"]


def test_a_sentence_that_a_page_break_cuts_has_its_other_half():
    pages = (
        ("page 1", "Done.\n\nWe found no evidence that\n\nPage 1 of 2"),
        ("page 2", "cuts help."),
    )
    assert context("cuts help", *pages) == ["We found no evidence that"]
    assert context("We found", *pages) == ["cuts help."]


def test_parts_fit_lose_nothing_and_begin_with_what_they_stand_under():
    rows = [f"Row {n} of the ledger was booked and checked." for n in range(300)]
    found = units(("lines 1–301", "\n".join(["# In thousands", *rows])))
    parts = parts_of(found, 500)
    assert [unit for part in parts for unit in part] == found
    assert max(sum(count_tokens(unit.text) for unit in part) for part in parts) <= 500
    assert with_lead_in(parts[-1], found, 30) == [found[0], *parts[-1]]


@pytest.mark.parametrize("file", ["row 5 notes.txt", "slide 2.txt", "notes.txt"])
def test_a_files_name_does_not_change_how_its_text_is_cut(file):
    first, second = "Sales in the north rose by 4.2%\nin the third quarter.", "Costs fell."
    found = units((f"{file}, lines 1–4", f"{first}\n\n{second}"))
    assert [each.text for each in found] == [first, second]


@pytest.mark.parametrize("suffix", ["txt", "TXT", "markdown"])
def test_a_speaker_does_not_reach_into_a_folders_next_file(suffix):
    mail = (f"a.{suffix}, lines 1–3", "From: Bank\n\nWe might lend.")
    assert context("I want", mail, (f"b.{suffix}, line 1", "I want it.")) == []
