"""The paper within whole runs. The replies are scripted or random."""

import json
from dataclasses import replace

from autodecision.activities.look_ups.decision_model import tools_with_model
from autodecision.activities.look_ups.session import LookUps
from autodecision.analysis.paper.assembly import written_paper
from autodecision.schemas.case import CASE
from autodecision.schemas.look_ups import LookUp
from autodecision.schemas.loop.requests import Quick
from autodecision.schemas.model_results import MODEL_RESULT
from autodecision.schemas.paper import PAPER
from autodecision.verification.audit import Audit
from autodecision.verification.computed_facts import check_computed_facts
from autodecision.verification.explanation import explain_tag
from tests.support.defaults.paper import paper as scripted
from tests.support.defaults.sentence_check import verdicts
from tests.support.model_server import Failure, asking
from tests.support.notes import attach_notes
from tests.support.warehouse import paper_reply, warehouse_brief, warehouse_dossier

PAGE = "DECISION-PAPER.md"


def quick(world):
    world.server.awkward = 0
    asked = {"question": "Should we cut prices?", "search": "none", "ask": "until-blocked"}
    return world.finish(Quick(**asked, context=[attach_notes(world)]))


def test_a_papers_own_sum_is_kept_checked_and_explained(world):
    def writer(call):
        if len(world.server.titled("PaperReply")) == 1:
            return asking(("calculate", "{D1.1} * 12", "share"))
        return scripted(call, reasons="A year loses {Q1.1}. Churn doubled [D1].")

    world.server.on("PaperReply", writer)
    world.server.on(
        "SentenceCheckReply", lambda call: verdicts(call, lambda line: "doubled" in line)
    )
    world.server.on("MendedSentencesReply", {"sentences": []})
    run, client = quick(world), world.client

    paper, brief, text = world.client.paper(run.name), client.brief(run.name), world.read(run, PAGE)
    assert "A year loses 48%." in text and "(Not supported by its source) Churn doubled." in text
    assert (paper.option, paper.confidence) == (
        brief.recommendation.hypothesis_id,
        brief.confidence.level,
    )
    assert [each.tag for each in paper.facts] == ["Q1"] and "Q1" not in {f.tag for f in brief.facts}
    assert client.explain(run.name, "Q1").in_paper == ["48% is Q1.1"]
    assert client.verify(run.name).differences == []

    folder = world.home / "runs" / run.name
    (folder / PAGE).write_text(text.replace("48%", "84%"))
    stored = json.loads((folder / "paper.json").read_text())
    (folder / "paper.json").write_text(json.dumps(stored | {"action": "Do the opposite."}))
    assert {each.file for each in client.verify(run.name).differences} == {PAGE, "paper.json"}


def test_a_failed_call_leaves_a_paper_that_code_built(world):
    world.server.on("PaperReply", Failure(400))
    run = quick(world)
    assert not world.client.paper(run.name).by_writer
    assert "put together by code" in world.read(run, PAGE)
    assert world.client.verify(run.name).differences == []


async def test_what_the_model_is_asked_is_run_again_and_explained(step):
    dossier, context, folder = warehouse_dossier(), step.context(), step.folder
    brief, tools = warehouse_brief(dossier), tools_with_model(dossier.decision_model)
    look_ups = await LookUps.open(context, step.request.model, dossier.case, tools)
    asked = asking(
        ("what_if", "ebitda = 4600"),
        ("model_formula", "mortgage", "$k"),
        ("calculate", "{model.H1.cash.t9} - {model.H3.cash.t1}", "$"),
        ("what_if", "nonsense"),
    )
    shown = await look_ups.results("paper", 1, [LookUp(**each) for each in asked["look_ups"]])
    assert "its worst: 3.39x{Q1." in shown and "Not done: Write NAME = VALUE" in shown
    reply = paper_reply(reasons="Even then {Q1.5}, on {Q2.1}, or {Q3.1}; {model.H3.leverage.t6}.")
    case = dossier.case.model_copy(update={"facts": look_ups.known})
    paper = written_paper(replace(dossier, case=case), brief, reply)
    assert "$8.55M [Q2], or -$2.02M [Q3]" in paper.reasons
    for file, record in (
        (CASE, dossier.case),
        (MODEL_RESULT, dossier.decision_model),
        (PAPER, paper),
    ):
        await folder.save(file, record)

    found = await explain_tag(folder, "model.H3.leverage.t6", brief, "")
    assert found.figure.shown == "3.68x" and "mortgage = price * financed" in found.behind
    assert any(
        each.startswith("3.68x is model.H3.leverage.t6")
        for each in (await explain_tag(folder, "C3", brief, "")).in_paper
    )
    assert "mortgage = price * financed" in (await explain_tag(folder, "Q2.1", brief, "")).behind

    audit = Audit(folder, step.config, None)
    await check_computed_facts(audit)
    assert (audit.differences, audit.checked) == ([], ["Sums and queries, run again: 3"])
    await folder.save(MODEL_RESULT, warehouse_dossier(cash_floor=2500).decision_model)
    await check_computed_facts(audit)
    assert audit.differences and all("fact Q1" in each.place for each in audit.differences)


def test_a_run_ends_by_naming_the_paper_before_the_brief(world):
    lines = world.cli("quick", "Should we cut prices?", "--search", "none").stdout.splitlines()
    assert [each.rpartition("/")[2] for each in lines[-2:]] == [PAGE, "DECISION-BRIEF.md"]
