"""What code guarantees in a paper and in its brief, whatever a writer replies."""

import random
import re
from dataclasses import replace

import pytest

from autodecision.activities.loop.brief import phrases_needed
from autodecision.activities.loop.paper import paper_prompt, unchecked_paper
from autodecision.analysis.brief.assembly import draft_brief
from autodecision.analysis.brief.figures import figures_in, model_figures
from autodecision.analysis.brief.limits import switches_of
from autodecision.analysis.brief.recommendation import candidates
from autodecision.analysis.brief.sentence_check import SentenceCheck
from autodecision.analysis.brief.tags import TAG, every_figure
from autodecision.analysis.brief.tracing import behind_key
from autodecision.analysis.computed_facts import calculate
from autodecision.analysis.model_facts import formula_computation, what_if_computation
from autodecision.analysis.paper.assembly import plain_paper, written_paper
from autodecision.analysis.paper.flaws import paper_flaws, word_count
from autodecision.analysis.paper.phrases import Say
from autodecision.analysis.paper.printing import for_readers, safe_to_round
from autodecision.analysis.paper.sources import footnotes_for
from autodecision.analysis.text.locales import local_figure
from autodecision.calls.wire_schema import wire_schema
from autodecision.errors import BadInput
from autodecision.reports.brief.document import brief_outline
from autodecision.reports.brief.evidence import data_foundation
from autodecision.reports.brief.page_one import closing_lines, options_table
from autodecision.reports.markdown import to_markdown
from autodecision.reports.outline import Outline, plain
from autodecision.reports.paper import paper_outline
from autodecision.schemas.brief.phrasebook import Phrasebook
from autodecision.schemas.case import Case
from autodecision.schemas.evidence import Context, KeyedFigure
from autodecision.schemas.model_results import ConstraintVerdict
from autodecision.schemas.paper_reply import PaperReply
from tests.support.brief_rules import assert_well_formed
from tests.support.briefs import MODEL, sample_brief, sample_dossier
from tests.support.papers import paper_facts
from tests.support.random_replies import random_value
from tests.support.warehouse import (
    exhibit,
    paper_reply,
    warehouse_brief,
    warehouse_dossier,
    warehouse_result,
)


def written(dossier=None, **fields):
    dossier = dossier or warehouse_dossier()
    return written_paper(dossier, warehouse_brief(dossier), paper_reply(**fields))


def page(paper):
    return to_markdown(paper_outline(paper))


def cells(table):
    return [
        [TAG.sub("", cell.text).replace("  ", " ").replace(" )", ")").strip() for cell in row]
        for row in table.rows
    ]


def flaws(**fields):
    dossier, reply = warehouse_dossier(), paper_reply(**fields)
    found = paper_flaws(reply, written(**fields), dossier.case, dossier.wording, ["H1", "H2", "H3"])
    return "; ".join(found)


def test_page_one_has_every_option_with_its_verdict_limits_and_downside():
    paper = written()
    table = paper.opening[0]
    verdict, base, leverage, cash = cells(table)
    assert table.columns == ["Option", "Renew", "Buy", "Outsource"]
    assert verdict[1:] == ["Recommended", "Ruled out", "Ruled out"]
    shown = {each.key: each.shown for each in paper.figures}
    assert base[1] == shown["model.H1.base"]
    assert "the worst 5%" not in page(paper)
    assert re.fullmatch(r"1\.82\d?x in Sep 2027: met", leverage[1])
    assert leverage[2] == "4.00x in Sep 2027: not met from Jun 2027"
    assert [": not met" in each for each in cash[1:]] == [False, True, True]
    assert "**Buy: Ruled out.** Cash is lowest in September. To allow it: Borrow more." in page(
        paper
    )


def test_a_limit_on_the_value_itself_gives_one_row():
    evaluation = warehouse_dossier().decision_model.evaluation.model_copy(deep=True)
    for name, each in evaluation.options.items():
        evaluation.options[name] = each.model_copy(
            update={"base": each.measures["cash"].base.value}
        )
    assert len(written(warehouse_dossier(evaluation=evaluation)).opening[0].rows) == 3


def test_a_grave_bad_case_is_on_page_one_whatever_the_writer_says():
    evaluation = warehouse_dossier().decision_model.evaluation.model_copy(deep=True)
    chosen = evaluation.options["H1"]
    evaluation.options["H1"] = chosen.model_copy(update={"tail_mean": chosen.base * 2})
    paper = written(warehouse_dossier(evaluation=evaluation))
    (tail,) = (each.shown for each in paper.figures if each.key == "model.H1.tail")
    assert f"the worst 5% of outcomes average: Renew {tail}." in page(paper)


def test_an_option_that_fails_only_on_our_estimates_is_too_risky_and_no_breach():
    dossier = warehouse_dossier()
    evaluation = dossier.decision_model.evaluation.model_copy(deep=True)
    measures = evaluation.options["H2"].measures
    risky = {"met": False, "p_breach": 0.074}
    measures["cash"] = evaluation.options["H1"].measures["cash"].model_copy(update=risky)
    paper = written(warehouse_dossier(evaluation=evaluation))
    verdict, *_, cash = cells(paper.opening[0])
    assert verdict[-1] == "Too risky" and "**Outsource: Too risky.**" in page(paper)
    assert cash[-1].endswith("in Sep 2027: an estimated 7.4% risk, where 5% is allowed")


def test_an_estimate_is_called_one_once_and_a_paragraph_has_its_marks_at_its_end():
    text = page(written(basis="We estimate {model.input.inflation.assumed} a year."))
    assert "We estimate 3% a year" in text
    text = page(written(downside="It is large [D1]. It is growing [D1]. It is firm [C3]."))
    assert re.search(r"It is large\. It is growing\. It is firm\.[¹²³]˒[¹²³]\n", text)


def figure(key, value, shown):
    return KeyedFigure(key=key, tag=key.partition(".")[0], value=value, shown=shown)


def as_read(*figures, result=None):
    wording = warehouse_dossier().wording
    rounded = safe_to_round(figures, result)
    return [*map(for_readers(wording, result, "", {}, rounded).printed_as, figures)]


@pytest.mark.parametrize(
    ("value", "shown", "read"),
    [
        (27_402_732, "$27,402,732", "$27.4M"),
        (1_585_061, "$1,585,061 a year", "$1.59M a year"),
        (3_078_000, "$3.078M", "$3.08M"),
        (-995_327, "-$995,327", "-$995,000"),
        (999_700, "€999,700.40", "€1M"),
        (94_692, "$94,692", "$94,700"),
        (247_500, "$247,500", "$247,500"),
        (935.12, "$935.12", "$935.12"),
        (11_489, "11,489", "11,489"),
    ],
)
def test_computed_money_is_rounded_and_quoted_money_is_not(value, shown, read):
    assert as_read(figure("Q1.1", value, shown)) == [read]
    assert as_read(figure("D1.1", value, shown)) == [shown]


def test_a_quoted_amount_is_shortened_only_if_it_loses_nothing():
    assert as_read(figure("D1.1", 1_250_000, "$1,250,000")) == ["$1.25M"]
    assert as_read(figure("D1.1", 1_255_000, "$1,255,000")) == ["$1,255,000"]


def test_the_reasons_keep_their_paragraphs():
    assert "** It is allowed.\n\nBuying is not.\n\n| Option" in page(
        written(reasons="It is allowed.\n\nBuying is not.")
    )


def test_a_cell_under_a_rounded_label_is_checked_once():
    dossier, label = warehouse_dossier(), "Beside {model.H3.cash.t9}"
    reply = paper_reply(sections=[exhibit((label, "none", "{model.H1.cash.t9}"))])
    draft = unchecked_paper(dossier, warehouse_brief(dossier), reply)
    draft.write(draft.wording)
    assert len([each for each in draft.wording.citations if "Buy: {model.H1.cash.t9}" in each]) == 1


def test_a_switch_that_is_absurd_in_the_base_case_is_not_told():
    result = warehouse_dossier().decision_model.model_copy(deep=True)
    assert switches_of(result, "ebitda")
    switches = result.evaluation.inputs["ebitda"].switches
    switches[:] = [each.model_copy(update={"base_at": -2400.0}) for each in switches]
    assert not switches_of(result, "ebitda")


def test_rounding_never_hides_a_gap():
    near, limit = figure("Q1.1", 499_712, "$499,712"), figure("D1.1", 500_000, "$500,000")
    assert as_read(near) == ["$500,000"]
    assert as_read(near, limit) == ["$499,712", "$500,000"]
    result = warehouse_dossier().decision_model.model_copy(deep=True)
    assert as_read(near, result=result) == ["$500,000"]
    options, inputs = result.evaluation.options, result.model.inputs
    options["H2"] = options["H2"].model_copy(update={"base": options["H1"].base * 1.001})
    assert as_read(near, result=result) == ["$500,000"], "The totals hold guesses."
    inputs |= {name: each.model_copy(update={"plain": 0}) for name, each in inputs.items()}
    assert as_read(near, result=result) == ["$499,712"]


def test_our_guess_at_what_the_asker_knows_gives_no_risk_and_no_bad_case():
    evaluation = warehouse_dossier().decision_model.evaluation.model_copy(deep=True)
    chosen, ebitda = evaluation.options["H1"], evaluation.inputs["ebitda"]
    risky = chosen.measures["leverage"].model_copy(update={"p_breach": 0.26})
    evaluation.options["H1"] = chosen.model_copy(
        update={"tail_mean": chosen.base * 2, "measures": chosen.measures | {"leverage": risky}}
    )
    evaluation.inputs["ebitda"] = ebitda.model_copy(update={"swing": 1e12, "plausible": (0, 1e12)})
    ours = page(written(warehouse_dossier(evaluation=evaluation)))
    assert "26% risk" in ours and "the worst 5%" in ours
    theirs = page(written(warehouse_dossier(evaluation=evaluation, only_asker_knows=["ebitda"])))
    assert "met, provisionally" in theirs and "Only you know this" in theirs
    assert "26% risk" not in theirs and "the worst 5%" not in theirs


def test_a_footnote_gives_pages_in_the_readers_language():
    facts = [
        each.model_copy(update={"origin": each.origin.model_copy(update={"title": "offer.pdf"})})
        for each in paper_facts()
    ]
    say = Phrasebook(translations={Say.PAGES: "Seiten {at}"})
    (note,) = footnotes_for(["[D25] [D21] [D24]"], Case(question="?", facts=facts), say)
    assert note.source == "offer.pdf, Seiten 1, 3"


def test_a_cell_that_failed_the_check_is_mended_and_marked_anew():
    dossier = warehouse_dossier()
    reply = paper_reply(sections=[exhibit(("September", "none", "{model.H1.cash.t9}"))])
    draft = unchecked_paper(dossier, warehouse_brief(warehouse_dossier()), reply)
    draft.write(draft.wording)
    sentence = "Month, September, Buy: {model.H1.cash.t9}"
    assert draft.wording.citations[sentence].mendable
    for mended in ("{model.H3.cash.t9}", "Month, September, Buy: {model.H3.cash.t9}"):
        check = SentenceCheck(mended={sentence: mended})
        cell = draft.write(replace(draft.wording, check=check)).sections[0].blocks[0].rows[0][2]
        assert cell.breach and cell.text.startswith("-$")


def test_a_key_figure_may_be_mended_and_an_assumption_is_checked_once():
    wording = replace(warehouse_dossier().wording, citations={})
    assert wording.assumption("It stays at {D2.1}", ["D1", "D2"]) == (
        "It stays at 80% [D2]",
        ["D1", "D2"],
    )
    (cited,) = wording.citations.values()
    assert cited.printed == "(An assumption) It stays at 80% [D2] [D1]"
    check = SentenceCheck(mended={"Wrong [D1].": "It is {D2.1}.", "Worse [D1].": ""})
    assert replace(wording, check=check).findings(check.mended) == ["It is 80% [D2]."]


def test_the_brief_says_a_context_once_for_the_facts_that_share_it():
    brief = sample_brief()
    shared, own = (Context(text=each, source="s") for each in ("Quote of May", "Fees"))
    fact = next(each for each in brief.facts if each.kind == "document" and each.verified)
    contexts = [[shared], [shared, own], [shared, own]]
    facts = [fact.model_copy(update={"context": each}) for each in contexts]
    text = to_markdown(Outline("", [data_foundation(brief.model_copy(update={"facts": facts}))]))
    assert [text.count(each) for each in ("Quote of May", "Fees", "as above")] == [1, 1, 1]


def test_the_closing_lines_name_the_options():
    lines = closing_lines(draft_brief(warehouse_dossier()))
    assert "The rankings put “Add a cheaper starter plan” first, which is ruled out." in lines


def test_a_paper_has_footnotes_and_names_where_the_brief_has_tags_and_ids():
    paper = written()
    text = page(paper)
    assert "Renew costs $" in text and "3% (estimate) a year" in text
    assert not re.search(r"\b[HDQC]\d+\b|seat|hypothes|iteration", text)
    assert {tag for each in paper.footnotes for tag in each.tags} == set(
        TAG.findall(" ".join(paper.texts))
    )
    assert ("metrics.md", ["D1"]) in [(each.source, each.tags) for each in paper.footnotes]
    assert abs(word_count(paper) - len(re.findall(r"\S*[^\W_]\S*", text))) < 15


def test_a_writers_table_marks_breaches_and_drops_what_is_not_alike():
    september = ("September", "{model.H1.cash.t9}", "{model.H3.cash.t9}")
    unlike = ("Cost", "{model.H1.p10}", "{model.H3.p90}")
    sections = [exhibit(september, unlike, ("Short", "{model.H1.expected}"))]
    table = written(sections=sections).sections[0].blocks[0]
    assert table.columns == ["Month", "Renew", "Buy (Ruled out)"]
    assert [[cell.breach for cell in row] for row in table.rows] == [[False, False, True]]
    assert cells(table)[0][2].endswith("not met")
    assert "“Cost” gives different kinds" in flaws(sections=sections)
    assert "“Short” has 2 cells for 3 columns" in flaws(sections=sections)


def test_a_cell_is_checked_with_its_row_and_column():
    dossier = warehouse_dossier()
    brief, wording = warehouse_brief(dossier), replace(dossier.wording, citations={})
    reply = paper_reply(sections=[exhibit(("Margin", "{D2.1}", "none"))])
    written_paper(dossier.worded_by(wording), brief, reply)
    assert "(In a table) Month, Margin, Renew: 80% [D2]" in [
        e.printed for e in wording.citations.values()
    ]


def test_the_check_covers_a_writers_figure_of_the_model_and_not_codes_own():
    dossier = warehouse_dossier()
    reply = paper_reply(reasons="H1 costs {model.H3.expected}.", basis="")
    draft = unchecked_paper(dossier, warehouse_brief(warehouse_dossier()), reply)
    draft.write(draft.wording)
    (cited,) = draft.wording.citations.values()
    assert cited.printed == "H1 costs $17.8M [C3]."
    assert draft.wording.meanings["model.H3.expected"].startswith("H3 (Add a cheaper starter plan")
    failed = replace(draft.wording, check=SentenceCheck({cited.sentence: "It is another's."}))
    assert draft.write(failed).reasons.startswith("(Not supported by its source)")


def test_a_long_paper_and_an_invented_owner_are_sent_back():
    assert flaws() == ""
    assert "may have 1300" in flaws(dissent="Very long. " * 600)
    who = [("Counsel", "Jo Smith"), ("Finance", ""), ("", "")]
    steps = [{"action": "Sign", "owner": a, "person": b, "by": "May"} for a, b in who]
    assert flaws(steps=steps).count("no source names") == 1
    owners = [row[1] for row in cells(written(steps=steps).sections[-1].blocks[0])]
    assert owners == ["Counsel", "Finance", "You"]


def test_a_plain_number_needs_a_key_but_a_date_does_not():
    text = "3.68 by 29.01.2027 or 2027-01-29, in 12 weeks, for 420 pallets of GH-40 in 2027–34"
    assert [each.text for each in every_figure(text)] == ["3.68", "420"]
    assert "3.68 (model's estimate)" in written(reasons="Leverage is 3.68 then.").reasons


def test_a_judged_verdict_says_so():
    judged = ConstraintVerdict(
        option="H1", constraint="No layoffs", verdict="unclear", basis="judged"
    )
    dossier = warehouse_dossier(verdicts=[judged])
    assert "**Not yet certain for “Renew”:** No layoffs." in page(written(dossier))
    holds = judged.model_copy(update={"verdict": "holds"})
    paper = written(warehouse_dossier(verdicts=[holds]))
    assert "In our judgement, “Renew” also meets" in paper.basis
    assert "layoffs" not in str(paper.opening[0].rows)
    assert any("unclear whether" in each for each in warehouse_brief(dossier).confidence.limits)


def test_what_only_the_asker_knows_has_its_threshold_on_page_one():
    text = page(written(warehouse_dossier(only_asker_knows=["ebitda"]))).partition("\n## The")[0]
    assert "Only you know this: EBITDA over the last twelve months." in text
    assert "Below $2.37M, “Renew” no longer meets the requirement of 3.00x." in text


def test_unmended_faults_and_a_short_run_are_said_first_and_lower_confidence():
    assert warehouse_brief(warehouse_dossier()).confidence.cap == "MEDIUM"
    dossier = warehouse_dossier(unmended=["The rent is counted twice."])
    paper = written(dossier)
    assert "counted twice" in paper.notices[0] and paper.confidence == "LOW"
    assert "Faults That Remain" in to_markdown(brief_outline(warehouse_brief(dossier)))
    short = warehouse_dossier(ending="budget")
    assert plain_paper(short, draft_brief(short)).notices == [Say.CUT_SHORT]


def test_the_brief_never_recommends_the_ruled_out_leader():
    dossier = warehouse_dossier()
    brief = draft_brief(dossier)
    assert (brief.leaders, candidates(brief)) == (["H3"], ("H1",))
    assert brief.recommendation.hypothesis_id == plain_paper(dossier, brief).option == "H1"
    first = [plain(each) for each in options_table(brief).rows[0]]
    assert (first[1], first[3]) == ("Ruled out (computed)", "Ruled out")
    assert "model.H3.chance_best" not in dossier.wording.figures
    text = to_markdown(brief_outline(warehouse_brief(dossier)))
    assert_well_formed(text)
    for part in (
        "Breaks (computed)",
        "**Downside:**",
        "Headroom",
        "debt / ebitda",
        "No second analyst",
    ):
        assert part in text


def test_with_no_feasible_option_both_name_the_nearest():
    dossier = warehouse_dossier(cash_floor=2500)
    brief = draft_brief(dossier)
    assert brief.recommended is None and not candidates(brief)
    assert (
        "The nearest is H1 (Keep today's prices). To allow it: Borrow more"
        in brief.recommendation.action
    )
    paper = written_paper(dossier, brief, paper_reply())
    assert paper.action == "No option keeps every hard constraint. The nearest is “Renew”."
    assert "Recommended" not in page(paper)


def test_a_risk_that_is_shown_for_one_option_is_shown_for_its_rival():
    brief = sample_brief()
    theirs = next(e for e in brief.effects if e.effect_id == "base_revenue_falls")
    ours = theirs.model_copy(update={"hypothesis_id": "H1", "probability": 0.01, "size": "small"})
    rows = options_table(brief.model_copy(update={"effects": [*brief.effects, ours]})).rows
    risks = next(plain(row[-1]) for row in rows if plain(row[0]).startswith("H1"))
    assert "; Revenue from existing customers falls at renewal: 1%" in risks


@pytest.mark.parametrize(
    ("shown", "value", "german"),
    [
        ("€4.374M", 4_374_465, "4,374 Mio. €"),
        ("-$15,606", -15_606, "-15.606 $"),
        ("96.8%", 0.968, "96,8 %"),
        ("€17.10", 17.1, "17,10 €"),
        ("3.68x", 3.68, "3,68x"),
        ("2.400", 2400, "2.400"),
        ("17,10 €", 17.1, "17,10 €"),
        ("2027", 2027, "2027"),
    ],
)
def test_figures_take_the_readers_format(shown, value, german):
    figure = KeyedFigure(key="Q1.1", tag="Q1", value=value, shown=shown)
    assert local_figure(figure, "German").replace("\xa0", " ") == german
    assert local_figure(figure, "English") == shown


def test_all_of_codes_words_go_to_the_translator():
    dossier = warehouse_dossier(language="German")
    say = Phrasebook(translations={each: f"DE {each}" for each in phrases_needed(dossier)})
    text = page(written(replace(dossier, say=say)))
    assert all(each.startswith("DE ") for each in re.findall(r"^## (.+)", text, flags=re.M))
    assert re.search(r"DE 1,82\d?x in Sep 2027: DE met", text)


def test_sums_and_what_ifs_on_the_model_are_in_plain_units():
    result = warehouse_result()
    figures = {each.key: each for each in figures_in(model_figures(result))}
    gap = calculate("{model.H1.cash.limit} - {model.H3.cash.t1}", figures, "$")
    assert gap.rows == [[1_500_000 - 4_300_000]]
    found = what_if_computation(result.model, "ebitda = 2000")
    renew, label = dict(zip(found.columns, found.rows[0], strict=True)), "Debt over trailing EBITDA"
    assert renew[f"{label}, base case at its worst"] == pytest.approx(3.55)
    assert renew[f"{label}, limit"] == "broken"
    parts = formula_computation(result.model, "mortgage; sum(rent * (t == 10))", ["$k", "$k"])
    assert (parts.rows, parts.units) == ([["base case", 8_550_000, 82_500]], ["label", "$", "$"])
    with pytest.raises(BadInput, match="each period"):
        formula_computation(result.model, "rent", ["$k"])
    with pytest.raises(BadInput, match="no input 'ebit'"):
        what_if_computation(result.model, "ebit = 1")


def test_a_figure_of_the_model_is_traced_to_the_inputs_that_it_uses():
    result = warehouse_result()
    names = [line.split()[0] for line in behind_key(result, "model.H3.leverage.t6")]
    assert {"owed", "mortgage", "price", "financed", "ebitda", "covenant"} <= set(names)
    assert "resale" not in names
    assert all(behind_key(result, each.key) for each in figures_in(model_figures(result)))


def test_the_writer_is_shown_keys_verdicts_and_page_one():
    dossier = warehouse_dossier()
    task = paper_prompt(dossier, warehouse_brief(dossier), MODEL).task
    for part in ("H3 (RULED OUT)", "{model.H3.cash.t9}", "{model.H1.cash.headroom}", "Borrow more"):
        assert part in task


def test_a_plain_paper_without_a_model_uses_the_readers_words():
    dossier = sample_dossier(numbers=False)
    text = page(plain_paper(dossier, draft_brief(dossier)))
    assert "**Add a cheaper starter plan.**" in text and Say.NO_WRITER in text
    assert not re.search(r"\bH\d\b|seat|hypothes|iteration", text)


@pytest.mark.parametrize("seed", range(20))
def test_any_reply_that_fits_its_schema_gives_a_sound_paper(seed):
    schema = wire_schema(PaperReply, {"option": ["H1", "H2", "H3"]}, tight=False)
    paper = written(**random_value(schema, random.Random(seed), 0.3, (1, 3)))
    table = next(each for each in paper.opening if each.kind == "table")
    assert {len(row) for row in table.rows} == {len(table.columns)}
    assert sum(cell.text == "Ruled out" for row in table.rows for cell in row) == 2
    noted = {tag for each in paper.footnotes for tag in each.tags}
    assert noted == set(TAG.findall(" ".join(paper.texts))) and not TAG.search(page(paper))


def test_a_threshold_is_the_base_cases_alone():
    dossier = warehouse_dossier(only_asker_knows=["ebitda"])
    dossier = replace(dossier, decision_model=dossier.decision_model.model_copy(deep=True))
    switches = dossier.decision_model.evaluation.inputs["ebitda"].switches
    switches[:] = [each.model_copy(update={"base_at": 1500.0}) for each in switches]
    text = page(written(dossier))
    assert "Below $1.5M, “Renew” no longer meets" in text
    assert "$2.37M" not in text
    assert "The base case holds our guess, " in text
