"""Searching and reading the attached documents, also in a run that inherits them."""

from dataclasses import replace

import pytest

from autodecision.activities.look_ups.documents import READ_DOCUMENT, SEARCH_DOCUMENTS
from autodecision.activities.look_ups.sums import SQL
from autodecision.activities.look_ups.tool import Refused
from autodecision.analysis.evidence import passages_of, with_evidence
from autodecision.analysis.picked_facts import picked_facts
from autodecision.analysis.text.units import units_of
from autodecision.documents.reading import read_document
from autodecision.schemas.case import CASE, Case
from autodecision.schemas.documents import DOCUMENT, TABLES, Attachment, SqlTables
from autodecision.schemas.evidence import Evidence
from autodecision.schemas.look_ups import LookUp
from autodecision.schemas.opening import INHERITED_CASE
from autodecision.schemas.opening_replies import FactsReply
from autodecision.schemas.runs import CONFIG
from autodecision.store.runs import RunFolder, inheritance
from tests.support.notes import notation, pick

MEMO = """# Accounts, in thousands

The roof must be replaced at the tenant's cost.

| Region | Revenue |
|---|---|
| North | 2500 |
| South | 1700 |
"""


@pytest.fixture
async def attached(step, tmp_path):
    """A step of a run with one document, and the fact that was picked from it."""
    (path := tmp_path / "memo.md").write_text(MEMO)
    document = read_document(path)
    listed = Attachment(number=1, name="memo.md", sha256="a", characters=len(MEMO), tables=1)
    step.config = step.config.model_copy(update={"attachments": [listed]})
    await step.folder.save(CONFIG, step.config)
    await step.folder.save(DOCUMENT.at(number=1), document)
    await step.folder.save(TABLES.at(number=1), SqlTables(tables=document.sql_tables))
    units = units_of(passages_of("memo.md", document.passages, step.config.created))
    reply = FactsReply(facts=[pick(3)], notations=[notation(3, 4, scale="thousands", unit="$")])
    case = with_evidence(Case(question="Go?"), [Evidence(facts=picked_facts(reply, units)[0])])
    return step.context(), case.facts


async def run(tool, context, text, known=()):
    return await tool.run(context, LookUp(tool=tool.name, about="", text=text, units=[]), known)


async def test_a_search_gives_sentences_with_their_context_and_sources(attached):
    found = await run(SEARCH_DOCUMENTS, attached[0], "roofs replacement")
    (fact,) = found.facts
    assert fact.in_full == (
        "The roof must be replaced at the tenant's cost. (Context: # Accounts, in thousands)"
    )
    assert fact.source_ids <= {each.origin.id for each in found.sources}
    assert (await run(SEARCH_DOCUMENTS, attached[0], "zebra")).facts == []


async def test_a_read_row_has_its_tables_scale_and_a_known_row_keeps_its_tag(attached):
    context, known = attached
    north, south = (await run(READ_DOCUMENT, context, "Memo.md, table 1", known)).facts
    assert (north.tag, south.tag, south.figures[0].shown) == ("D1", "", "$1.7M")


async def test_what_a_person_withdrew_is_not_found_again(attached):
    context, known = attached
    await context.folder.save(CASE, Case(question="Go?", withdrawn=known))
    assert (await run(SEARCH_DOCUMENTS, context, "North")).facts == []


@pytest.mark.parametrize(
    ("text", "told"), [("other.md", "memo.md"), ("memo.md, page 9", "table 1")]
)
async def test_a_wrong_place_is_answered_with_the_right_ones(attached, text, told):
    with pytest.raises(Refused, match=told):
        await run(READ_DOCUMENT, attached[0], text)


async def test_a_revision_of_a_revision_has_the_documents_and_tables(attached):
    context, _ = attached
    config = context.config.model_copy(update={"attachments": []})
    for name in ("child", "grandchild"):
        files = await inheritance(context.folder, Case(question="Go?"))
        context = replace(context, config=config, folder=RunFolder(context.folder.store, name))
        await context.folder.save(CONFIG, config)
        for path, content in files.items():
            await context.folder.write(path, content)
    assert "roof" in (await context.folder.load(INHERITED_CASE)).passages[0].text
    assert len((await run(SEARCH_DOCUMENTS, context, "roof")).facts) == 1
    (total,) = (await run(SQL, context, "SELECT sum(Revenue) FROM t1_memo")).facts
    assert total.figures[0].value == 4200
