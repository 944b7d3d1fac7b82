"""The product's own part of each case, on recorded replies that were model-written and relayed.

After a change to that part: python -m scripts.recordings renew
"""

import asyncio
import re
from typing import NamedTuple

import pytest

from autodecision import Client
from autodecision.activities.tables import query_tables
from autodecision.analysis.computed_facts import calculate
from autodecision.schemas.base import File
from autodecision.schemas.look_ups import LookUpTurn
from autodecision.schemas.runs import CONFIG, EXAMPLE_NOTICE
from autodecision.settings import Settings
from tests.support.cases import CASES


class Expected(NamedTuple):
    recommended: str
    """A pattern for the option's title, as are those that are ruled out."""
    ruled_out: list[str]
    figures: list[str]
    """Of the key, as the paper prints them."""


EXPECTED = {
    "warehouse": Expected("renew", ["buy", "3PL"], ["$3.9M", "3.68x", "3.82x", "$905,000"]),
    "supplier": Expected("Velmark", ["Tessarin"], ["80,2 %", "17,65 €", "15.606 €", "935 €"]),
    "pricing": Expected("Business", ["every", "hold"], ["$19.05M", "21.4%", "$1.59M", "$2.79M"]),
}


@pytest.fixture(scope="module", params=CASES)
def opened(request, tmp_path_factory):
    case, home = CASES[request.param], tmp_path_factory.mktemp("home")

    def client():
        return Client.from_settings(Settings(home=home), person="reader")

    asyncio.run(client().import_archive(case.recording))
    return client(), case.run, EXPECTED[case.name]


async def test_verify_works_it_all_out_anew_and_finds_nothing(opened):
    client, run, _ = opened
    found = await client.verify(run)
    assert not found.differences, "Renew it: python -m scripts.recordings renew"
    assert any(each.startswith("The brief, assembled anew") for each in found.checked)


async def test_queries_and_sums_give_the_same_rows_again(opened):
    """`verify` has only those that a reply cites."""
    client, run, _ = opened
    folder = await client.session.folder(run)
    config = await folder.load(CONFIG)
    turns = [await folder.load(File(at, LookUpTurn)) for at in await folder.paths("look-ups")]
    facts = [fact for turn in turns for result in turn.results for fact in result.facts]
    computed = {fact.tag: fact.computation for fact in facts if fact.computation}
    assert any(each.kind == "query" for each in computed.values())
    for tag, stored in computed.items():
        if stored.kind == "query" and not stored.inputs:
            again = await query_tables(folder, config, stored.text)
        elif stored.kind == "sum":
            inputs = {each.key: each for each in stored.inputs}
            again = calculate(stored.text, inputs, next(iter(stored.units), ""))
        else:
            continue
        assert sorted(again.rows, key=repr) == sorted(stored.rows, key=repr), tag


async def test_the_paper_has_the_keys_advice_and_figures(opened):
    client, run, expected = opened
    paper, brief = await client.paper(run), await client.brief(run)
    assert re.search(expected.recommended, brief.title_of(paper.option), re.I)
    out = [brief.title_of(each) for each in brief.decision_model.ruled_out]
    assert paper.option not in brief.decision_model.ruled_out
    assert len(out) == len(expected.ruled_out)
    assert not [e for e in expected.ruled_out if not re.search(e, "\n".join(out), re.I)], out
    text = " ".join((await client.document(run, paper=True)).split())
    assert not [each for each in expected.figures if each not in text]
    assert EXAMPLE_NOTICE in text
