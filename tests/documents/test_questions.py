import csv
import json
from datetime import date

import pytest

from autodecision.analysis.backtest_questions import choose
from autodecision.documents.questions import read_questions
from autodecision.errors import BadInput
from autodecision.schemas.backtest import Selection
from autodecision.schemas.models import Model

CLEAN = (
    "question,asked,outcome\nWill it rain?,2026-03-14,yes\nWill café sales grow?,2026-04-02,no\n"
)


def read(tmp_path, text, name="questions.csv", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return read_questions(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "name", "encoding"),
    [
        (
            "Our questions\r\n\r\nQuestion;Date asked;Outcome\r\nWill it rain?;14.03.2026;TRUE\r\n"
            "Will café sales grow?;02.04.2026;FALSE\r\n",
            "q.csv",
            "cp1252",
        ),
        (
            "question\tdate\toutcome\nWill it rain?\t3/14/2026\t1\n"
            "Will café sales grow?\t4/2/2026\t0",
            "q.tsv",
            "utf-16",
        ),
        (
            '{"question": "Will it rain?", "date_asked": "14 March 2026", "outcome": true}\n\n'
            '{"question": "Will café sales grow?", "date_asked": "2026-04-02", "outcome": 0}',
            "q.jsonl",
            "utf-8-sig",
        ),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text, name, encoding):
    clean = read(tmp_path, CLEAN)
    assert [(q.asked, q.outcome) for q in clean.questions] == [
        (date(2026, 3, 14), True),
        (date(2026, 4, 2), False),
    ]
    assert read(tmp_path, text, name, encoding) == clean


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Will it?,01/02/2026,yes", "line 4.*may be 2026-02-01 or 2026-01-02"),
        ("Will it?,2026-01-02,perhaps", "line 4.*'perhaps'"),
        ("Will it?,soon,yes", "line 4.*not a date"),
        (",2026-01-02,yes", "line 4.*empty"),
    ],
)
def test_a_bad_row_is_named_with_its_line(tmp_path, row, message):
    with pytest.raises(BadInput, match=message):
        read(tmp_path, CLEAN + row)


def test_questions_that_a_models_training_covers_are_left_out_or_marked(tmp_path):
    found, selection = read(tmp_path, CLEAN), Selection(path="q")

    def key(cutoff, **changes):
        model = Model(provider="openai", name="m", cutoff=cutoff)
        return choose(found, selection.model_copy(update=changes), [model]).key

    assert key(date(2026, 3, 31)).skipped == {"asked before the cutoff": 1}
    assert [r.maybe_known for r in key(date(2026, 3, 31), keep_known=True).rows] == [True, False]
    assert [row.maybe_known for row in key(None).rows] == [True, True]
    with pytest.raises(BadInput, match="asked after 2026-10-31"):
        key(date(2026, 10, 31))


def test_a_base_rate_uses_only_outcomes_known_before_the_question(tmp_path):
    rows = ["A,2026-01-01,2026-02-01,1", "B,2026-02-01,2026-02-02,0", "C,2026-03-01,2026-04-01,1"]
    found = read(tmp_path, "\n".join(["question,asked,settled,outcome", *rows]))
    key = choose(found, Selection(path="q", forecasters=["base-rate"]), []).key
    assert [row.base_rate for row in key.rows] == [None, None, 0.5]


def test_of_dated_evidence_only_what_came_in_time_is_shown(tmp_path):
    def posed(*evidence):
        row = {"question": "Q?", "asked": "2026-03-14", "outcome": 1, "evidence": evidence}
        found = read(tmp_path, json.dumps(row), "q.jsonl")
        return choose(found, Selection(path="q"), []).posed[0].material

    march, june = {"date": "2026-03-01", "text": "early"}, {"date": "2026-06-01", "text": "late"}
    assert posed(march, june) == "early"
    with pytest.raises(BadInput, match=r"line 1.*YYYY-MM-DD"):
        posed({"published": "2026-06-01", "text": "late"})


def test_one_stray_value_does_not_turn_a_column_into_percent(tmp_path):
    def prices(*values):
        rows = (f"Q{n}?,2026-03-14,yes,{value}" for n, value in enumerate(values))
        found = read(tmp_path, "\n".join(["question,asked,outcome,crowd", *rows]))
        return [each.crowd for each in found.questions]

    assert prices(40, 0.5, 70) == [0.4, 0.005, 0.7]
    with pytest.raises(BadInput, match=r"line 4.*not a probability"):
        prices(0.4, 0.5, 70)


def test_a_json_list_gives_the_same_questions_as_a_csv(tmp_path):
    records = json.dumps(list(csv.DictReader(CLEAN.splitlines())), indent=2)
    assert read(tmp_path, records, "q.json") == read(tmp_path, CLEAN)
