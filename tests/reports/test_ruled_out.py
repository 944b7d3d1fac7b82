"""The council's favourite breaks a limit here, and no document may call it the leader."""

from io import BytesIO

from python_calamine import CalamineWorkbook

from autodecision.analysis.brief.assembly import unadvised_brief
from autodecision.analysis.brief.wording import Wording
from autodecision.analysis.compare import comparison
from autodecision.analysis.revise import revision_diff
from autodecision.reports.compare import side_of
from autodecision.reports.workbook import render_workbook
from autodecision.schemas.compare import ComparisonReply
from tests.support.briefs import sample_brief
from tests.support.warehouse import warehouse_brief, warehouse_dossier


def test_a_comparison_says_that_its_course_is_ruled_out():
    brief = warehouse_brief(warehouse_dossier())
    asked_about = sorted(brief.hypotheses, key=lambda each: each.hypothesis_id != "H3")
    brief = brief.model_copy(update={"hypotheses": asked_about})
    side = side_of(brief, "A", (), shares_evidence=True)
    assert side.rows["Standing in its run"] == ["Ruled out (computed)"]
    reply = ComparisonReply(difference="Cash.", reasoning="It is cheaper.", tips=[], leaning="A")
    writer = warehouse_dossier().config.casting.role("writer")
    result = comparison([side], reply, writer, Wording([]), shares_evidence=True)
    assert result.leaning == "neither"
    assert "The writer leans to A, which breaks a hard constraint." in result.notices


def test_a_run_without_advice_is_compared_by_an_option_that_is_allowed():
    brief = unadvised_brief(warehouse_dossier(), "the run failed.")
    assert side_of(brief, "A", (), shares_evidence=False).title == brief.title_of("H1")


def test_the_workbook_says_so():
    data = render_workbook(warehouse_brief(warehouse_dossier()))
    rows = CalamineWorkbook.from_filelike(BytesIO(data)).get_sheet_by_index(0).to_python()
    assert [row[2] for row in rows if row[0].startswith("H3: ")] == ["Ruled out (computed)"]


def test_a_revision_says_so():
    after = warehouse_brief(warehouse_dossier())
    moved = revision_diff(sample_brief(), after, [], "simulate", 0.1).hypotheses
    assert ("leading", "ruled out") in [(each.before, each.after) for each in moved]
