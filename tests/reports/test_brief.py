import html
import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from autodecision.analysis.brief.assembly import digest, draft_brief, with_prose
from autodecision.reports.brief.document import markdown_files
from autodecision.schemas.evidence import Context
from autodecision.schemas.loop.effects import Proposal
from autodecision.schemas.loop.picture import Iteration, Picture
from autodecision.schemas.model_results import ModelResult
from tests.support.brief_rules import assert_well_formed, rows, sections
from tests.support.briefs import hostile_brief, sample_brief, sample_dossier, sample_reply
from tests.support.warehouse import warehouse_brief, warehouse_dossier


def markdown(brief):
    return markdown_files(brief)["DECISION-BRIEF.md"]


def written(**changes):
    dossier = replace(sample_dossier(), **changes)
    return with_prose(draft_brief(dossier), dossier, sample_reply())


@pytest.mark.parametrize("mode", ["full", "medium", "quick"])
def test_each_mode_has_its_headings_and_keeps_the_rules(mode):
    text = markdown(sample_brief(mode=mode))
    assert_well_formed(text, mode)
    assert ("### First-Order Effects" in text) == (mode == "quick")
    assert ("### Specialist Insights" in text) == (mode != "quick")
    assert "Models: openai:scripted-sample · Time: 3 minutes · Cost: $0.84" in text


def test_the_map_shows_the_top_fifteen_and_the_appendix_the_rest():
    brief = sample_brief()
    parts = sections(markdown(brief))
    rest = [row[0] for row in rows(parts["Appendix B: Complete Effects Map"])]
    shown = [each.description for each in brief.effects if each.description not in rest]
    assert shown[:15] == [each.description for each in brief.effects[:15]]
    assert parts["Effects Map"].count("\n- ") == len(shown) == len(brief.effects) - len(rest)
    assert "sign up: 70% (range 60–80%) [C1]" in parts["Effects Map"]
    assert "offered and endorsed by 5 of 5 seats" in parts["Effects Map"]
    assert "raised unprompted by Competitor Strategist" in parts["Effects Map"]
    assert parts["Adversarial Scenarios"].count("\n- ") == len(brief.adversary.scenarios)


def test_an_unverified_claim_is_labelled_wherever_it_stands():
    parts = sections(markdown(sample_brief()))
    assert "**Unverified claim:** The median gain in volume was 81%" in parts["Data Foundation"]
    assert ["[G2]", "Search, unverified"] in [row[:2] for row in rows(parts["Sources"])]


def test_hostile_text_stays_text():
    text = markdown(hostile_brief())
    assert_well_formed(text)
    page = MarkdownIt("commonmark").enable("table").render(text)
    assert html.escape("<img src=x onerror=alert(1)> </script> a | b ## c --> #let x = `y`") in page
    assert "<img" not in page and "=SUM(A1)" in page and text.count("-->") == 1


def test_a_run_cut_short_with_only_hypotheses_recommends_nothing_and_says_what_remains():
    dossier = sample_dossier(ending="budget", numbers=False)
    brief = draft_brief(replace(dossier, picture=Picture([Iteration(dossier.picture.slate)])))
    text = markdown(brief)
    assert_well_formed(text)
    top = text.partition("## Data Foundation")[0]
    assert "cut short: its budget was spent" in top
    assert "**What remains:** The council's analysis of each hypothesis" in top
    assert "**Recommendation:** None: no council has weighed" in top
    assert "**Confidence:** LOW" in top


def test_a_draft_that_could_not_be_evaluated_is_told():
    failed = ModelResult(status="failed", reason="options.H1: unknown name churn_rate.")
    text = markdown(written(decision_model=failed))
    assert_well_formed(text)
    assert "qualitative alone. Its draft could not be evaluated. options.H1" in text
    assert "| Main Gain |" in text and "| Expected Value |" in markdown(sample_brief())


def test_one_personas_winning_idea_and_unexamined_proposals():
    brief = sample_brief()
    assert "Minority-View Winners" not in markdown(brief)
    *others, winner = brief.hypotheses
    winner = winner.model_copy(update={"origin": "proposed", "proposed_by": ["customer"]})
    late = Proposal(title="Raise prices", description="", personas=["pessimist"])
    brief = brief.model_copy(update={"hypotheses": [*others, winner], "unexamined": [late]})
    parts = sections(markdown(brief))
    assert list(parts)[4:7] == ["Council Dynamics", "Minority-View Winners", "Stable Insights"]
    assert "Customer Advocate alone proposed it" in parts["Minority-View Winners"]
    assert "unexamined:**\n\n- Raise prices. From: Risk Pessimist" in parts["Hypotheses Explored"]


def test_a_quick_run_adds_appendix_c_and_a_file():
    files = markdown_files(written(quick_run=digest(sample_brief(mode="quick", name="glance"))))
    assert_well_formed(files["DECISION-BRIEF.md"])
    *_, (heading, appendix), _ = sections(files["DECISION-BRIEF.md"]).items()
    assert heading == "Appendix C: Quick Mode vs Full Loop Comparison"
    assert ["Adversarial scenarios", "0", "5"] in rows(appendix)
    assert "Hiring is paused" in appendix and "Gross margin holds" not in appendix
    assert appendix.strip() in files["COMPARISON-VS-QUICK.md"]


def test_a_question_of_ten_thousand_characters_leaves_page_one_a_page():
    dossier = sample_dossier()
    question = "Should we spend $5M on this, or 10% more on that? " * 200
    text = markdown(written(case=dossier.case.model_copy(update={"question": question})))
    assert_well_formed(text)
    assert len(text.partition("## Data Foundation")[0]) < 3500


def test_a_brief_that_is_dated_back_for_a_backtest_gives_no_time():
    config = sample_dossier().config
    policy = config.policy.model_copy(update={"background": True})
    text = markdown(written(config=config.model_copy(update={"policy": policy})))
    assert "Dated back, for a backtest" in text and "Time:" not in text


def test_a_single_vote_is_given_no_range():
    brief = sample_brief()
    assert any(len(each.votes) == 1 for each in brief.top_effects)
    assert not re.findall(r"\b([\d.]+)–\1% ?\)? \[C1:", markdown(brief))


def test_constraints_with_the_same_verdicts_share_their_reasons():
    brief = warehouse_brief(warehouse_dossier())
    result = brief.decision_model
    again = [e.model_copy(update={"constraint": f"Also: {e.constraint}"}) for e in result.verdicts]
    twice = result.model_copy(update={"verdicts": [*result.verdicts, *again]})
    once, both = (
        sections(markdown(each))["Fragile Insights"]
        for each in (brief, brief.model_copy(update={"decision_model": twice}))
    )
    assert "\nAlso: " in both
    assert both.count("Breaks (computed)") == once.count("Breaks (computed)") > 0


def test_the_formulas_name_each_measure_once_and_keep_every_formula():
    brief = warehouse_brief(warehouse_dossier())
    model = brief.decision_model.model
    table = rows("| Measure | Option |" + markdown(brief).partition("| Measure | Option |")[2])
    assert len([row for row in table if row[0]]) == len(model.measures)
    options = [option for row in table for option in row[1].split(", ")]
    assert sorted(options) == sorted(o for e in model.measures.values() for o in e.by_option)


def test_a_context_that_another_fact_quotes_is_pointed_to():
    brief = sample_brief()
    fact = next(each for each in brief.facts if each.kind == "document" and each.verified)
    note = "The roof has reached the end of its life and must be replaced."
    quoting = fact.model_copy(update={"quotation": note, "context": []})
    other = next(each.tag for each in brief.facts if each.tag != fact.tag)
    needing = fact.model_copy(update={"tag": other, "context": [Context(text=note, source="s")]})
    text = markdown(brief.model_copy(update={"facts": [quoting, needing]}))
    facts = sections(text)["Data Foundation"]
    assert facts.count("The roof has") == 1 and f"(Context: see {fact.tag})" in facts
