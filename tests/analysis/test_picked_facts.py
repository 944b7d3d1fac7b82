"""Facts picked by number, and how prompts show them. Picks are scripted."""

import json
import re
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

from autodecision.analysis.evidence import corrected, source_of, with_evidence
from autodecision.analysis.keyed_figures import figures_of, for_prompt
from autodecision.analysis.picked_facts import picked_facts
from autodecision.analysis.text.units import units_of
from autodecision.prompts.compose import Prompt, compose
from autodecision.schemas.case import Case
from autodecision.schemas.evidence import SOURCE, Evidence
from autodecision.schemas.gates import Corrections
from autodecision.schemas.models import Model
from autodecision.schemas.opening_replies import FactsReply, LinesReply
from autodecision.verification.evidence import problem_with
from tests.support.notes import notation, pick

THEN = datetime(2026, 3, 1, tzinfo=UTC)
LARGE = Model(provider="ollama", name="large", context_tokens=200_000)
SMALL = Model(provider="ollama", name="small", small=True)
CLAIMS = Path(__file__).parents[1] / "support" / "samples" / "claims.jsonl"
NOTE = "All amounts are in thousands of dollars."
ROWS = "Region: North; Revenue: 2500\nRegion: Total; Revenue: 4200"
PASSAGES = [
    source_of("document", "accounts.pdf", NOTE, THEN, place="page 1"),
    source_of("document", "accounts.pdf", ROWS, THEN, place="page 2, table 1, rows 2–3"),
]
IN_THOUSANDS = notation(2, 3, scale="thousands", unit="$", stated_in=[1])


def case_of(passages, *picks, notations=(), whole=False):
    reply = FactsReply(facts=picks, notations=notations)
    facts, _ = picked_facts(reply, units_of(passages))
    found = Evidence(facts=facts, passages=passages if whole else [])
    return with_evidence(Case(question="Cut prices by 20%?"), [found])


def prompt_of(case, model=LARGE):
    prompt = compose("challenge/adversary", case=case, model=model)
    return f"{prompt.shared}\n{prompt.task}"


@pytest.mark.parametrize("row", list(map(json.loads, CLAIMS.read_text("utf-8").splitlines())))
def test_seats_and_reader_get_the_sources_words_whatever_the_reading(row):
    """The reading is offered as format 1 would, since today's reply has no place for one."""
    source = source_of("document", "memo.txt", row["source"], THEN, place="lines 1–3")
    offered = {key: row[key] for key in ("quotation", "claim")} | {"bearing": "decisive"}
    facts, unknown = picked_facts(
        FactsReply.model_validate({"facts": [offered]}), units_of([source])
    )
    if row["kind"] == "not-there":
        assert (facts, unknown) == ([], [row["quotation"]])
        return
    lines = row["source"].splitlines()
    (at,) = (at for at, line in enumerate(lines) if row["quotation"] in line)
    (fact,) = facts
    assert (fact.claim, [each.text for each in fact.context]) == (lines[at], lines[:at])
    case = with_evidence(Case(question="Go?"), [Evidence(facts=facts)])
    for shown in (fact.in_full, prompt_of(case, SMALL), prompt_of(case)):
        assert all(line in shown for line in lines[:at])
        assert row["claim"] in row["source"] or row["claim"] not in shown
        assert "verified" not in shown
    assert lines[at] in prompt_of(case, SMALL)
    assert lines[at] in re.sub(r"\{D1\.\d\}(=[$\d.]+[M%]| \(read as .*?\))?", "", prompt_of(case))


def test_a_scale_from_an_earlier_page_sets_the_value_and_stands_beside_the_words():
    (fact,) = case_of(PASSAGES, pick(3), notations=[IN_THOUSANDS]).facts
    assert figures_of([fact])["D1.1"].value == 4_200_000
    assert for_prompt(fact).endswith(f"Revenue: 4200{{D1.1}}=$4.2M (Context: {NOTE})")


def test_a_translation_is_labelled_and_a_doubtful_point_is_shown_as_it_was_read():
    german = [source_of("document", "a.txt", "Wir liefern 1.200 Stück.", THEN)]
    picked = pick(1, translation="We deliver 1,200 pieces.")
    (fact,) = case_of(german, picked, notations=[notation(1, 1, decimal_mark="comma")]).facts
    assert (
        fact.in_full == "Wir liefern 1.200 Stück. (A model's translation: We deliver 1,200 pieces.)"
    )
    assert figures_of([fact])["D1.1"].value == 1200
    assert "1.200{D1.1} (read as 1.2)" in for_prompt(case_of(german, picked).facts[0])


def test_a_run_stays_in_its_passage_and_repeats_and_unknown_numbers_give_no_fact():
    picks = [pick(1, following=9), pick(2, following=1), pick(3), pick(7, context=[-1])]
    facts, unknown = picked_facts(FactsReply(facts=picks, notations=[]), units_of(PASSAGES))
    assert ([fact.quotation for fact in facts], unknown) == ([NOTE, ROWS], ["7"])


def test_lines_of_format_1_are_picks_and_lose_a_bullet_but_no_minus():
    source = source_of("document", "a.md", "- Churn is 4% a month\n\n-5% was the growth", THEN)
    facts, _ = picked_facts(LinesReply.model_validate({"lines": ["1", "2"]}), units_of([source]))
    assert [each.claim for each in facts] == ["Churn is 4% a month", "-5% was the growth"]


def test_the_same_row_in_two_offers_is_two_facts():
    offers = [source_of("document", "a.pdf", "Terms: 30 days", THEN, place=p) for p in "12"]
    assert len(case_of(offers, pick(1), pick(2)).facts) == 2


def test_documents_that_fit_are_shown_whole_and_once_with_tags_in_place():
    case = case_of(PASSAGES, pick(3), notations=[IN_THOUSANDS], whole=True)
    whole = prompt_of(case)
    assert "Revenue: 2500\n[D1]«Region: Total; Revenue: 4200{D1.1}=$4.2M»" in whole
    assert whole.count("Region: Total") == whole.count(NOTE) == 1
    assert "20%{U0.1}" in whole
    for model in (SMALL, LARGE.model_copy(update={"context_tokens": 200})):
        assert "Region: North" not in prompt_of(case, model)
    withdrawn = prompt_of(corrected(case, Corrections(removed_facts=["D1"])))
    assert "do not rely on it]«Region: Total; Revenue: 4200»" in withdrawn


def test_different_steps_begin_with_the_same_bytes_also_after_a_look_up():
    case = case_of(PASSAGES, pick(3), whole=True)
    later = case_of(PASSAGES, pick(2)).facts[0].model_copy(update={"tag": "D2", "looked_up": True})
    one = compose("challenge/adversary", case=case, model=LARGE)
    values = {"case": case.with_later([Evidence(facts=[later])]), "model": LARGE}
    other = compose("loop/hypothesize", **values, options={}, template=None)
    assert one.system == other.system
    common = one.shared[: one.shared.index("# Facts")]
    assert "Region: Total" in common and other.shared.startswith(common)
    assert "[D2]" in other.shared


def test_a_prompt_gives_the_runs_date_unless_it_has_its_own():
    day, asked = date(2026, 3, 1), date(2024, 5, 6)
    assert Prompt("", "", "").system_on(day) == "Today is 2026-03-01."
    assert Prompt("", "", "", today=asked).system_on(day) == "Today is 2024-05-06."


def test_verify_checks_words_context_and_figures():
    (fact,) = case_of(PASSAGES, pick(3), notations=[IN_THOUSANDS]).facts
    texts = {SOURCE.at(id=each.origin.id).path: each.text for each in PASSAGES}
    assert problem_with(fact, texts) is None
    changes = {
        "its quotation": {"quotation": "Region: North; Revenue: 2500"},
        "its claim": {"claim": "Revenue doubled"},
        "its context": {"context": [fact.context[0].model_copy(update={"text": "In millions"})]},
        "its figures": {"figures": [fact.figures[0].model_copy(update={"value": 42})]},
    }
    for problem, change in changes.items():
        assert problem_with(fact.model_copy(update=change), texts).startswith(problem)
